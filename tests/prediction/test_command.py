import csv
import io
import json
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import kgcpipe
from kgcpipe.cli import app
from kgcpipe.errors import KgcError
from kgcpipe.files import checksum
from kgcpipe.prediction.choice import open_predictor
from kgcpipe.prediction.command import predict_command
from kgcpipe.prediction.export import split_evidence, write_csv, write_links
from kgcpipe.prediction.stage import write_predictions
from kgcpipe.prediction.terminal import readable
from kgcpipe.settings.predict import PredictSettings
from tests.prediction.town import FORMULA, KNOWS, all_runs

WIDE = {"min_probability": 0, "include_excluded": True}


def read(source):
    return pd.read_csv(source, dtype=str, keep_default_na=False)


def test_stage_command_and_python_agree(results):
    links, summary = Path("links.csv"), Path("links.json")
    write_predictions(all_runs(results), PredictSettings(), links, summary)
    assert list(read(links))[:6] == ["head", "relation", "tail", "score", "probability", "evidence"]
    assert len(read(links)) > 10
    assert json.loads(summary.read_bytes())["model"] == "small"

    command = CliRunner().invoke(app, ["predict"])
    assert command.stdout == links.read_text("utf-8")
    assert "Answers from all" in command.stderr
    model = open_predictor(Path("results/runs/town"))
    write_links(model.predict(k=50, explain=True), Path("python.csv"))
    assert Path("python.csv").read_bytes() == links.read_bytes()


@pytest.mark.parametrize(
    "text",
    [
        "head,relation,tail\nNA,lives in,?\n,lives in,city2\n007,in,city3\n",
        "\ufeffTail;Relation;Head\r\n;lives in;NA\r\ncity2;lives in;?\r\ncity3; in ;007\r\n;;\r\n",
        "NA\tlives in\t?\n?\tlives in\tcity2\n007\tin\tcity3\n",
    ],
)
def test_files_of_queries_and_candidates(results, capsys, text):
    Path("queries.csv").write_text(text, "utf-8", newline="")
    Path("allowed.txt").write_text("7\n")
    predict_command("town", queries="queries.csv", candidates="allowed.txt", **WIDE)
    links = read(io.StringIO(capsys.readouterr().out))
    expected = [["NA", "lives in", "7"], ["7", "lives in", "city2"], ["007", "in", "city3"]]
    assert links[["head", "relation", "tail"]].to_numpy().tolist() == expected


def test_reading_options_reach_each_file(results):
    Path("queries.txt").write_text("Zoë!lives in!?\n", "utf-16-le")
    Path("allowed.txt").write_text("Zoë\n7\n", "utf-16-le")
    files = "--queries queries.txt --tails allowed.txt -o links.parquet --include-known"
    reading = "--encoding utf-16-le --delimiter ! --no-header --no-quotes"
    CliRunner().invoke(app, f"predict {files} {reading}".split(), catch_exceptions=False)
    links = pd.read_parquet("links.parquet")
    assert (set(links["head"]), set(links["tail"])) == ({"Zoë"}, {"Zoë", "7"})


@pytest.mark.parametrize("option", ["output", "embeddings"])
def test_no_input_is_overwritten(results, option):
    for name in ("edges.csv", "unbuilt.csv", "nodes.tsv", "names.csv"):
        Path(name).write_text("NA\n")
    config = "datasets: {other: {path: unbuilt.csv, labels: {path: nodes.tsv}}}"
    Path("config.yaml").write_text(config)
    source = {"config_entry": None, "files": {"edges.csv": checksum(Path("edges.csv"))}}
    (results / "datasets/town/source.json").write_text(json.dumps(source))
    Path("soft.csv").symlink_to("config.yaml")
    Path("hard.csv").hardlink_to("edges.csv")
    Path("run").symlink_to(results / "runs/town/frequency/seed0")
    inputs = "edges.csv unbuilt.csv nodes.tsv names.csv soft.csv hard.csv run/history.csv"
    for path in map(Path, [*inputs.split(), "results/datasets/town/triples.parquet"]):
        before = path.read_bytes()
        with pytest.raises(KgcError, match="would overwrite"):
            predict_command(None, candidates="names.csv", **{option: path})
        assert path.read_bytes() == before


def test_queries_without_an_answer_are_named(results, caplog):
    Path("queries.csv").write_text("head,relation,tail\nNA,lives in,?\n7,lives in,?\n")
    Path("allowed.txt").write_text("7\n")  # which the second query would need as a self-loop
    predict_command("town", queries="queries.csv", candidates="allowed.txt", **WIDE)
    predict_command("town", head="7", relation="lives in", candidates="allowed.txt", **WIDE)
    assert [message.partition(" --")[0] for message in caplog.messages[-2:]] == [
        "No new link fits 1 of the queries in queries.csv, the first on line 3.",
        "No new link fits the query.",
    ]


def test_predictions_can_be_given_back_as_queries(results):
    first, second = Path("first.csv"), Path("second.csv")
    predict_command(None, head=FORMULA, relation=KNOWS, k=3, output=first, **WIDE)
    predict_command(None, queries=first, output=second)
    same = ["head", "relation", "tail", "probability", "evidence"]
    assert read(second)[same].equals(read(first)[same])


def test_no_cell_starts_a_formula(results, capsys):
    predict_command(None, head=FORMULA, relation=KNOWS, k=200, include_known=True)
    predict_command(None, embeddings=Path("vectors.csv"))
    links, vectors = read(io.StringIO(capsys.readouterr().out)), read("vectors.csv")
    assert set(links["head"]) == {f"'{FORMULA}"}
    assert "'@home" in set(links["tail_label"])
    assert links["evidence"].str.startswith("'=").any()
    assert links["score"].astype(float).min() < 0
    assert f"'{FORMULA}" in set(vectors["name"])
    assert vectors.shape == (102, 25)


@pytest.mark.parametrize("text", ["=1+1", "+1", "-A1", "@SUM(1)", "\t=1", "a\r=1", 'a",=1'])
def test_text_stays_one_cell_of_text(tmp_path, text):
    write_csv(pd.DataFrame({"name": [text], "score": [-1.5]}), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        _, row = csv.reader(file)
    assert row == [text.replace("\r", "\n") if text[0] == "a" else f"'{text}", "-1.5"]


def test_a_terminal_shows_paths_beneath_each_link_and_no_control_code(results):
    links = kgcpipe.load("results/runs/town").predict("Ada", KNOWS, k=1, explain=True, **WIDE)
    first, *paths = readable(links.assign(tail_label="\x1b[2J")).splitlines()
    assert first.startswith(f"Ada -[{KNOWS}]-> \\x1b[2J   (probability 0.")
    assert [path.strip() for path in paths] == split_evidence(links["evidence"][0])
    assert paths


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("twon", {}, "twon is neither a dataset nor a folder. results/runs has town"),
        (None, {"model": "smal"}, "no run of the model 'smal'"),
        (None, {"queries": "q.csv", "head": "NA"}, "give either queries"),
        (None, {"queries": "missing.csv"}, "missing.csv"),
        (None, {"queries": "q.csv", "output": Path("q.csv")}, "would overwrite"),
        (None, {"output": Path("links.xls")}, "must end in"),
        (None, {"embeddings": Path("vectors.ttl")}, "must end in"),
        (None, {"embeddings": Path("a.csv"), "output": Path("b.csv")}, "either --output"),
        (None, {"encoding": "latin-1"}, "--encoding is for a file"),
        (None, {"head": " "}, "Bad setting 'head'"),
        (None, {"k": 0}, "Bad setting 'k'"),
    ],
)
def test_bad_options_name_their_fault(results, source, options, message):
    with pytest.raises(KgcError, match=message):
        predict_command(source, **options)
