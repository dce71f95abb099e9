"""Each setting that a message offers is pasted in, and must give the right reading."""

import re
import shlex
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from kgcpipe.cli import app
from kgcpipe.datasets.lists import read_names, read_queries
from kgcpipe.datasets.reading import read_graph
from kgcpipe.errors import KgcError
from kgcpipe.settings.datasets import DatasetSettings
from tests.datasets.forms import FACTS, HEADER, PAIRS, named, text, with_column

LINKED = [(head, "linked_to", tail) for head, tail in PAIRS]
ODD = FACTS[1::2]
ACCENTS = [*FACTS, ("é", "rel", "p1")]
QUOTED = [*FACTS, ('"d', "rel", "p1")]
NUMBERED = [(f"a{i}", str(i // 55), f"b{i % 9}") for i in range(120)]
SWAPPED = [(h, t, r) for h, r, t in FACTS]


def weighted(weight, header=()):
    return text([header] * bool(header) + [(*p, weight(i)) for i, p in enumerate(PAIRS)])


# A file, the settings that it already has, and the facts that each hint must give, in their order.
EDGES = {
    "unknown header": (text([("who", "does", "what"), *FACTS]), {}, FACTS),
    "unknown header, relation last": (text([("who", "what", "how"), *SWAPPED]), {}, FACTS),
    "awkward names": (text([("a: b", "no", "{it's}"), *FACTS]), {}, FACTS),
    "header of numbers": (text([(10, 11, 12), *FACTS]), {}, FACTS),
    "numbers under a header": (
        text([("who", "what", "how"), *SWAPPED]),
        {"columns": {"head": 1, "relation": 3, "tail": 2}},
        FACTS,
    ),
    "relation last": (text([(h, t, "r") for h, t in PAIRS]), {}, [(h, "r", t) for h, t in PAIRS]),
    "index of pandas": (
        text([("", "drug", "effect", "state"), *((i, *f) for i, f in enumerate(FACTS))]),
        {},
        FACTS,
    ),
    "frame without names": (
        text([("", 0, 1, 2), *((i, *f) for i, f in enumerate(FACTS))]),
        {},
        FACTS,
    ),
    "types under an unknown header": (
        text([("a", "a_type", "link", "b", "b_type"), *((h, 1, r, t, "p") for h, r, t in FACTS)]),
        {},
        FACTS,
    ),
    "index without a header": (text((i, *f) for i, f in enumerate(FACTS)), {}, FACTS),
    "weights after triples": (with_column("", [0.5, 2], ()), {}, FACTS),
    "unknown header and truth": (with_column("label", [0, 1], ("a", "b", "c")), {}, ODD),
    "unknown relation column": (
        text([("source", "note", "verb", "target"), *((h, h + t, r, t) for h, r, t in FACTS)]),
        {},
        FACTS,
    ),
    "type and label": (
        text([("Source", "Target", "Type", "Label"), *((*row, "x") for row in SWAPPED)]),
        {},
        FACTS,
        [(h, "x", t) for h, _, t in FACTS],
    ),
    "pairs": (text(PAIRS), {}, LINKED),
    "pairs with a header": (text([("from", "to"), *PAIRS]), {}, LINKED),
    "pairs with an unknown header": (
        text([("who", "whom"), *PAIRS]),
        {"relation": "linked_to"},
        LINKED,
    ),
    "fractions": (weighted(lambda i: i / 7), {}, LINKED),
    "scores": (weighted(lambda i: 900 + i, ("protein1", "protein2", "score")), {}, LINKED),
    "weights with gaps": (weighted(lambda i: {4: "NA", 9: ""}.get(i, i / 7)), {}, LINKED),
    "ratings": (weighted(lambda i: 2 + i % 3), {}, LINKED),
    "p-values": (weighted(lambda i: i / 99, ("source", "target", "p")), {}, LINKED),
    "weight in the middle": (text((h, 0.5, t) for h, t in PAIRS), {}, LINKED),
    "pairs with labels": (weighted(lambda i: i % 2, ("src", "dst", "label")), {}, LINKED[1::2]),
    "relation given twice": (
        text([HEADER, *((h, "r", t) for h, t in PAIRS)]),
        {"relation": "linked_to"},
        LINKED,
    ),
    "flags without a header": (with_column("", [-1, 1], ()), {}, ODD, FACTS),
    "pairs with dates": (
        text((*p, f"2001-01-{i + 1:02}") for i, p in enumerate(PAIRS)),
        {},
        LINKED,
    ),
    "NetworkX": (weighted(lambda i: {"weight": i}), {}, LINKED),
    "dates after triples": (with_column("", ["2014-01-31", "2014-02-01"], ()), {}, FACTS),
    "numbered relations, sorted": (
        text([("src", "dst", "label"), *((h, t, r) for h, r, t in NUMBERED)]),
        {},
        NUMBERED,
    ),
    "negation among other words": (with_column("status", ["negated", "ok"]), {}, ODD, FACTS),
    "NOT in another qualifier": (with_column("go_qualifier", ["NOT|a", "a"]), {}, ODD, FACTS),
    "false rows below the sample": (
        text([(*HEADER, "label"), *((*f, "" if i < 110 else 0) for i, f in enumerate(NUMBERED))]),
        {},
        NUMBERED[:110],
        NUMBERED,
    ),
    "signs": (with_column("sign", [-1, 1]), {}, ODD, FACTS),
    "truth given as negated": (with_column("ok", [-1, 1]), {"columns": {"negated": "ok"}}, ODD),
    "classes": (with_column("class", [0, 1, 2]), {}, FACTS),
    "counts named negative": (with_column("negative", [3, 12]), {}, FACTS),
    "all denied": (with_column("label", [0]), {}, FACTS),
    "numbered split": (with_column("split", [0, 1, 2]), {}, FACTS),
    "split without valid": (with_column("split", ["train", "test"]), {}, FACTS),
    "split without a header": (with_column("", ["train", "test"], ()), {}, FACTS),
    "own columns are kept": (
        with_column("split", [0], ("tail", "relation", "head")),
        {"columns": {"head": "tail", "tail": "head"}},
        FACTS,
    ),
    "commented out": (text([*FACTS, ("#d1", "rel", "p8")]), {}, FACTS),
    "windows-1252": (text(ACCENTS).encode("cp1252"), {}, ACCENTS),
    "utf-16": (text(ACCENTS, "\t").encode("utf-16"), {}, ACCENTS),
    "stray quote": ("\n".join(map("\t".join, QUOTED)), {}, QUOTED),
    "two delimiters": (
        "a,b;r,s;c\n" * 2,
        {},
        [("a", "b;r", "s;c")],
        [("a,b", "r,s", "c")],
    ),
}
# Each must label d1 "Zoé".
NODES = {
    "encoding": "id,name\nd1,Zoé\n".encode("cp1252"),
    "quotes": 'd1\tZoé\nd2\t"Two\n',
    "unknown header": "row,code,text\n1,d1,Zoé\n2,d2,Two\n",
    "label first": "Zoé,d1\nTwo,d2\n",
    "other ids": "id,name,code\n1,Zoé,d1\n2,Two,d2\n",
}


def offered(error):
    """The hints of a message. Settings that are joined by "with" are one hint."""
    hint = r"`(?:--|\w+: )[^`]+`"
    hints = re.findall(f"{hint}(?: with {hint})*", str(error))
    assert hints, error
    return [re.findall("`([^`]+)`", hint) for hint in hints]


def by_config(settings):
    with pytest.raises(KgcError) as error:
        read_graph(DatasetSettings(**settings))
    return [settings | yaml.safe_load("\n".join(hint)) for hint in offered(error.value)]


def by_init(settings):
    command = ["init", str(settings["path"]), "--force"]
    for key in settings.keys() & {"relation", "labels"}:
        command += [f"--{key}", str(settings[key])]
    for role, column in settings.get("columns", {}).items():
        command += ["--column", f"{role}={column}"]
    written = []
    for [options] in offered(CliRunner().invoke(app, command).exception):
        CliRunner().invoke(app, command + shlex.split(options), catch_exceptions=False)
        written += yaml.safe_load(Path("config.yaml").read_text("utf-8"))["datasets"].values()
    return written


@pytest.fixture(params=[by_config, by_init])
def pasted(request, tmp_path, monkeypatch):
    """The reading that each hint gives."""
    monkeypatch.chdir(tmp_path)
    return lambda **settings: [read_graph(DatasetSettings(**s)) for s in request.param(settings)]


@pytest.mark.parametrize("form", EDGES)
def test_hints_for_edges(form, write, pasted):
    content, settings, *expected = EDGES[form]
    graphs = pasted(path=write(content), **settings)
    assert [named(graph, graph.parts[0]) for graph in graphs] == [*map(sorted, expected)]


@pytest.mark.parametrize("form", NODES)
def test_hints_for_nodes(form, write, pasted):
    [graph] = pasted(path=write(text(FACTS)), labels=write(NODES[form], "my nodes.txt"))
    assert graph.attributes.entities["label"][1] == "Zoé"


@pytest.mark.parametrize(
    ("read", "content", "option", "expected"),
    [
        (read_names, "é\n".encode("cp1252"), "--encoding windows-1252", ["é"]),
        (read_names, '"a\nb\n', "--no-quotes", ['"a', "b"]),
        (read_queries, "é\tr\n".encode("utf-16"), "--encoding utf-16", ["é"]),
    ],
)
def test_hints_for_the_files_of_predict(read, content, option, expected, write):
    with pytest.raises(KgcError) as error:
        read(write(content))
    [options], [setting] = offered(error.value)
    [file] = yaml.safe_load(setting).values()
    assert options == option
    assert list(read(file) if read is read_names else read(file)["head"]) == expected
