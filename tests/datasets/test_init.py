import re
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from kgcpipe.cli import app
from kgcpipe.errors import KgcError
from kgcpipe.planning.config import parse_config
from tests.datasets.forms import FACTS, text, with_column


@pytest.fixture
def init(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(app, ["init", *words], catch_exceptions=False).output


def written(uncomment=False):
    config = Path("config.yaml").read_text("utf-8")
    config = re.sub(r"# (target|split):", r"\1:", config) if uncomment else config
    return parse_config(yaml.safe_load(config)).datasets["edges"]


def test_relations_are_listed_with_their_types_and_offers_are_ready_to_use(write, init):
    write(with_column("year", [2001, 2002, 2003]))
    names = {name for fact in FACTS for name in fact[::2]}
    write(text([("id", "name", "kind"), *((n, n.upper(), n[0]) for n in names)]), "nodes.csv")
    shown = init("edges.csv", "--labels", "nodes.csv")
    assert "24 triples, 16 entities, 2 relations" in shown
    assert "d0 (D0) --[rel]--> p0 (P0)" in shown
    assert re.search(r"\nsel +12 +d -> p\n", shown)
    assert "--target" in shown and "`split: {by: year}`" in shown
    assert (written().target, written().split.by) == ([], None)
    assert (written(True).target, written(True).split.by) == (["rel"], "year")


def test_options_become_settings(write, init):
    write(with_column("when", [2001, 2002, 2003]))
    write("key;text\nd0;Zoé\n".encode("cp1252"), "nodes.csv")
    nodes = (
        "--labels nodes.csv --labels-encoding cp1252 --labels-column name=key --no-labels-quotes"
    )
    shown = init("edges.csv", "--target", "sel", "--split-by", "when", *nodes.split())
    assert "(Zoé)" in shown and re.search(r"\nsel +12 +yes\n", shown)
    assert (written().target, written().split.by) == (["sel"], "when")
    assert written().labels.quotes is False


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--target sell", "did you mean 'sel'"),
        ("--column negated", "ROLE=COLUMN"),
        ("--column negate=4", "did you mean 'negated'"),
        ("--labels-encoding utf-16", "--labels FILE"),
    ],
)
def test_bad_options_write_nothing(options, message, write, init):
    write(text(FACTS))
    with pytest.raises(KgcError, match=message):
        init("edges.csv", *options.split())
    assert not Path("config.yaml").exists()


def test_a_graph_too_small_to_split_is_still_shown(write, init):
    write("a,r,b\nb,r,c\n")
    shown = init("edges.csv")
    assert "b --[r]--> c" in shown and "Cannot split 2 triples" in shown
