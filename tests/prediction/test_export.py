import csv
import gzip
import json
from urllib.parse import unquote

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest
import rdflib
from openpyxl.utils.escape import unescape
from rdflib import RDF, RDFS

from kgcpipe.errors import KgcError
from kgcpipe.prediction import table_formats
from kgcpipe.prediction.export import GRAPH_WRITERS, TABLE_WRITERS, check_output, write_links

TERM = rdflib.Namespace("urn:kgcpipe:term:")
NAMES = [
    *("http://example.org/é#a", "MONDO:0005148", "007", "=1+1", "#N/A", "_:b0", "a b", "a%20b"),
    *('say "hi", <x>', "tab\there", "two\nlines", "bell\x07\x00", "_x0041_", "😀", "NA"),
    "urn:kgcpipe:name:007",
]
FACT = {"head": "Zoë", "relation": "knows", "tail": "b", "source": None}
REASONS = [{"kind": "path", "sentence": "Zoë knows b.", "entities": ["Zoë", "b"], "facts": [FACT]}]


@pytest.fixture
def links():
    """The last link is a known one, and has no probability, votes or reasons."""
    most = len(NAMES) - 1
    return pd.DataFrame(
        {
            "head": NAMES,
            "relation": "treats well",
            "tail": "http://example.org/flu",
            "score": np.float32(-1.5),
            "probability": [0.25] * most + [np.nan],
            "head_label": "Label",
            "seeds_agree": pd.array([2] * most + [None], dtype="Int64"),
            "known": [""] * most + ["train"],
            "reasons": [REASONS] * most + [[]],
        }
    ).set_axis([7] * len(NAMES))


def written(table, path):
    write_links(table, path)
    return path


@pytest.mark.parametrize(
    ("name", "opened", "separator"),
    [("x.csv", open, ","), ("X.TSV", open, "\t"), ("x.tsv.gz", gzip.open, "\t")],
)
def test_delimited_files_hold_the_names_and_no_formula(links, tmp_path, name, opened, separator):
    with opened(written(links, tmp_path / name), "rt", newline="", encoding="utf-8") as file:
        first, *_, last = rows = list(csv.DictReader(file, delimiter=separator))
    assert [row["head"] for row in rows] == [name.replace("=", "'=") for name in NAMES]
    assert (first["status"], first["score"], first["reason"]) == (
        "predicted",
        "-1.5",
        "Zoë knows b.",
    )
    assert json.loads(first["reasons"]) == REASONS
    assert (last["status"], last["probability"]) == ("known", "")


def test_parquet_holds_the_names_unchanged_and_the_reasons_as_data(links, tmp_path):
    table = pq.read_table(written(links, tmp_path / "x.parquet")).to_pydict()
    assert list(table) == [*links.columns[:-1], "status", "reason", "reasons"]
    assert (table["head"], table["status"][0]) == (NAMES, "predicted")
    assert table["reasons"] == list(links["reasons"])


def test_excel_holds_names_as_text_and_numbers_as_numbers(links, tmp_path):
    sheet = openpyxl.load_workbook(written(links, tmp_path / "x.XLSX")).active
    columns = {header.value: cells for header, *cells in sheet.columns}
    assert [unescape(cell.value) for cell in columns["head"]] == NAMES
    assert {cell.data_type for cell in columns["head"]} == {"s"}
    assert [cell.value for cell in columns["probability"][-2:]] == [0.25, None]
    assert [cell.value for cell in columns["status"][-2:]] == ["predicted", "known"]


def test_an_overlong_cell_shows_that_it_was_cut(tmp_path):
    path = written(pd.DataFrame({"name": ["a" * 32_767, "a" + "😀" * 20_000]}), tmp_path / "x.xlsx")
    _, (whole,), (cut,) = openpyxl.load_workbook(path).active.values
    assert (whole, cut) == ("a" * 32_767, "a" + "😀" * 16_382 + "…")


@pytest.mark.parametrize(("name", "syntax"), [("x.nt", "nt"), ("x.TTL", "turtle")])
def test_rdf_describes_each_link_and_asserts_none(links, tmp_path, name, syntax):
    graph = rdflib.Graph().parse(written(pd.concat([links, links]), tmp_path / name), format=syntax)

    def name_of(node):
        _, encoded, rest = str(node).partition("urn:kgcpipe:name:")
        return unquote(rest) if encoded else str(node)

    nodes = graph.subjects(RDF.type, RDF.Statement)
    statements = {name_of(graph.value(node, RDF.subject)): node for node in nodes}
    assert sorted(statements) == sorted(NAMES)
    assert set(graph.subjects(RDF.type, TERM.PredictedLink)) == set(map(statements.get, NAMES[:-1]))
    first, head = statements[NAMES[0]], rdflib.URIRef(NAMES[0])
    assert name_of(graph.value(first, RDF.predicate)) == "treats well"
    assert graph.value(first, RDF.object) == rdflib.URIRef("http://example.org/flu")
    assert graph.value(first, TERM.probability).toPython() == 0.25
    assert json.loads(graph.value(first, TERM.reasons)) == REASONS
    assert list(graph.predicate_objects(head)) == [(RDFS.label, rdflib.Literal("Label"))]


def test_a_kgx_table_has_no_quoting_and_says_who_made_each_edge(links, tmp_path):
    with written(links, tmp_path / "x.kgx.tsv").open(newline="", encoding="utf-8") as file:
        first, *_, last = edges = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    plain = [name.replace("\t", r"\t").replace("\n", r"\n").replace("=", "'=") for name in NAMES]
    assert [edge["subject"] for edge in edges] == plain
    assert len({edge["id"] for edge in edges}) == len(NAMES)
    assert (first["knowledge_level"], first["agent_type"]) == ("prediction", "computational_model")
    assert (last["knowledge_level"], last["has_confidence_score"]) == ("not_provided", "")


def test_kgx_lines_leave_out_what_is_missing(links, tmp_path):
    lines = written(links, tmp_path / "x_edges.jsonl").read_text().splitlines()
    first, *_, last = edges = [json.loads(line) for line in lines]
    assert [edge["subject"] for edge in edges] == NAMES
    assert (first["knowledge_level"], first["reasons"]) == ("prediction", REASONS)
    assert first["has_confidence_score"] == 0.25
    assert not {"has_confidence_score", "seeds_agree"} & set(last)


@pytest.mark.parametrize("ending", TABLE_WRITERS | GRAPH_WRITERS)
def test_every_format_takes_no_links_and_bare_ones(links, tmp_path, ending):
    for table in (links, links[["head", "relation", "tail"]]):
        sizes = [written(table[:rows], tmp_path / f"x{ending}").stat().st_size for rows in (0, 9)]
        assert sizes[0] < sizes[1]


@pytest.mark.parametrize(
    ("name", "read"),
    [("x.csv", pd.read_csv), ("x.parquet", pd.read_parquet), ("x.xlsx", pd.read_excel)],
)
def test_a_plain_table_is_written_as_it_is(tmp_path, name, read):
    vectors = pd.DataFrame({"name": ["a"], 0: np.float32([0.5])})
    assert read(written(vectors, tmp_path / name)).to_dict("records") == [{"name": "a", "0": 0.5}]


def test_a_refused_write_leaves_the_old_file(links, tmp_path, monkeypatch):
    with pytest.raises(KgcError, match=r"must end in one of \.csv, .* \.ttl"):
        check_output(tmp_path / "x.xls")
    with pytest.raises(KgcError, match=r"\.xlsx\.$"):
        write_links(links[["score"]], tmp_path / "x.kgx.tsv")
    old = written(links, tmp_path / "x.xlsx").read_bytes()
    monkeypatch.setattr(table_formats, "EXCEL_ROWS", 3)
    with pytest.raises(KgcError, match="holds 3 rows"):
        write_links(links, tmp_path / "x.xlsx")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [old]
