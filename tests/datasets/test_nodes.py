import pandas as pd
import pytest

from kgcpipe.datasets.build import build_dataset
from kgcpipe.datasets.dataset import load_dataset
from kgcpipe.errors import KgcError
from kgcpipe.settings.datasets import DatasetSettings

EDGES = "h,r,t\na,to,b\nb,to,c\n"


def test_a_kgx_nodes_file_has_no_quoting(reading):
    nodes = (
        "id\tcategory\tname\tdescription\tsynonym\txref\tiri\n"
        'a\tbiolink:Disease|biolink:Thing\t"Glass" bones\t"Opens\tOI|brittle; bones\tX:1\ti\n'
        'b\t\t"B"\tCloses"\t\t\ti\n'
    )
    graph = reading(EDGES, nodes)
    assert graph.attributes.entities.to_dict("list") == {
        "label": ['"Glass" bones', '"B"', "c"],
        "types": [["biolink:Disease", "biolink:Thing"], [], []],
        "aliases": [["OI", "brittle; bones", "X:1"], [], []],
        "description": ['"Opens', 'Closes"', ""],
    }
    assert graph.summary["unused_label_columns"] == ["iri"]


def test_a_kgx_header_over_cells_that_pandas_quoted(reading):
    nodes = pd.DataFrame({"id": ["a", "b"], "category": "x", "name": ['5" disk', "two\nlines"]})
    labels = reading(EDGES, nodes.to_csv(sep="\t", index=False)).attributes.entities["label"]
    assert list(labels) == ['5" disk', "two lines", "c"]


@pytest.mark.parametrize(
    "nodes",
    [
        "id,kind\na,x\na,y\n",
        "Name;Type\na;x|y\n",
        ":ID,:LABEL\na,x;y\n",
        "node_id,node_type\na,\"['x', 'y']\"\n",
    ],
)
def test_types_without_labels(nodes, reading):
    table = reading(EDGES, nodes).attributes.entities
    assert table.to_dict("list") == {"label": ["a", "b", "c"], "types": [["x", "y"], [], []]}


@pytest.mark.parametrize("nodes", ["id,symbol\na,entity\n", "a,entity\nb,b\n"])
def test_the_second_of_two_columns_is_the_label(nodes, reading):
    table = reading(EDGES, nodes).attributes.entities
    assert table.to_dict("list") == {"label": ["entity", "b", "c"]}


def test_columns_by_setting_and_lists_in_parquet_are_saved(write, tmp_path):
    nodes = {"key": ["a"], "sort": [["x", "y"]], "text": ["On\ntwo lines"], "type": ["no"]}
    pd.DataFrame(nodes).to_parquet(tmp_path / "nodes.parquet")
    columns = {"name": "key", "type": "sort", "description": "text"}
    labels = {"path": tmp_path / "nodes.parquet", "columns": columns}
    build_dataset(DatasetSettings(path=write(EDGES), labels=labels), tmp_path / "built")
    first = load_dataset(tmp_path / "built").attributes.entities.iloc[0]
    assert (list(first["types"]), first["description"]) == (["x", "y"], "On two lines")


def test_a_second_label_is_an_alias_and_is_reported(reading):
    graph = reading(EDGES, "id,name\na,Uno\na,One\na,One\nb,Two\nb,Two\n")
    assert graph.attributes.entities.iloc[0].tolist() == ["One", ["Uno"]]
    assert graph.summary["several_labels"] == [["a", "One", "Uno"]]
    assert "a / One / Uno" in graph.notes[0]


def test_two_labels_with_two_types_are_refused(reading):
    with pytest.raises(KgcError, match="line 3: the id 'a' has a second label and a second type"):
        reading(EDGES, "id,name,type\na,Aspirin,drug\na,Asthma,disease\n")


TURTLE = """@prefix : <x:> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
:a a :Drug, :Thing; :treats :b; skos:prefLabel "A"@en, "Ah"@de; skos:altLabel "a1";
    skos:definition "The first." .
"""


def test_rdf_gives_types_whose_triples_are_then_not_measured(write, reading):
    graph = reading(write(TURTLE, "g.ttl"))
    about = graph.attributes.entities.iloc[graph.vocabulary.entities.get_loc("x:a")]
    assert about.tolist() == ["A", ["x:Drug", "x:Thing"], ["Ah", "a1"], "The first."]
    assert list(graph.vocabulary.relations[graph.attributes.target]) == ["x:treats"]
    assert "types" not in reading(write(TURTLE, "g.ttl"), target="type").attributes.entities
    assert "types" in reading(write(TURTLE, "g.ttl"), target="has_phenotype").attributes.entities
    as_nodes = reading("h,r,t\nx:a,r,x:b\n", labels=write(TURTLE, "g.ttl"))
    assert as_nodes.attributes.entities.iloc[0].tolist() == about.tolist()


def test_held_out_triples_give_no_types(write, reading):
    files = {"train": "a,rdf:type,A\na,r,b", "valid": "b,r,a", "test": "b,rdf:type,B"}
    folder = [write(f"s,p,o\n{rows}", f"g/{name}.csv") for name, rows in files.items()][-1].parent
    assert reading(folder).attributes.entities["types"].tolist() == [[], [], ["A"], []]
