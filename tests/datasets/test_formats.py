import gzip

import pandas as pd
import pytest

from kgcpipe.datasets import columnar, rdf
from kgcpipe.datasets.lists import read_names, read_queries
from kgcpipe.datasets.reading import read_graph
from kgcpipe.errors import KgcError
from kgcpipe.settings.datasets import DatasetSettings

EX = "http://example.org/"
NT = f"""\
<{EX}v1.2> <{EX}ns#after> <{EX}v1.1> .
<{EX}v1.1> <{EX}ns#after> _:first .
<{EX}v1.1> <{EX}ns#size> "12" .
<{EX}v1.1> <http://www.w3.org/2000/01/rdf-schema#label> "Alt"@de .
<{EX}v1.1> <http://www.w3.org/2000/01/rdf-schema#label> "Old. One"@en .
"""


@pytest.mark.parametrize(
    ("name", "content"),
    [("g.nt", NT), ("g.NT", "\ufeff" + NT), ("g.nt.gz", gzip.compress(NT.encode()))],
    ids=["plain", "byte order mark", "gzip"],
)
def test_n_triples_keep_whole_iris_and_take_labels(name, content, write, read, monkeypatch):
    monkeypatch.setattr(rdf, "BATCH_TRIPLES", 1)
    path = write(content, name)
    assert read(path) == [
        (f"{EX}v1.1", f"{EX}ns#after", "_:first"),
        (f"{EX}v1.2", f"{EX}ns#after", f"{EX}v1.1"),
    ]
    graph = read_graph(DatasetSettings(path=path))
    assert list(graph.attributes.entities["label"]) == ["_:first", "Old. One", f"{EX}v1.2"]
    assert graph.summary["literals"] == 3


def test_turtle_names_anonymous_nodes_the_same_each_time(write, read):
    path = write(f"@prefix : <{EX}> .\n:a :r :b, [ :s :c ] .\n", "g.ttl")
    assert read(path) == [
        ("_:b0", f"{EX}s", f"{EX}c"),
        (f"{EX}a", f"{EX}r", "_:b0"),
        (f"{EX}a", f"{EX}r", f"{EX}b"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.nt", NT + "a b c .\n", "not valid N-Triples.*line 6"),
        ("g.ttl", ":a :r :b .\n", "not valid Turtle.*line 1"),
        ("g.nt", f'<{EX}a> <{EX}r> "b" .\n', "only literals"),
        ("g.parquet", "head,relation,tail\n", "as Parquet"),
    ],
)
def test_broken_files_name_the_cause(name, content, message, write, read):
    with pytest.raises(KgcError, match=message):
        read(write(content, name))


@pytest.fixture
def frame(tmp_path):
    def frame(**columns):
        pd.DataFrame(columns).to_parquet(tmp_path / "g.parquet", row_group_size=1)
        return tmp_path / "g.parquet"

    return frame


def test_parquet_columns_of_any_plain_type_are_names(frame, read):
    kinds = pd.Categorical([" r", "r"], categories=["unused", " r", "r"])
    path = frame(weight=[0.5, 2], object=[1.0, 1e15], predicate=kinds, subject=[7, 1])
    expected = [("1", "r", "1000000000000000"), ("7", "r", "1")]
    assert read(path) == expected
    assert read(path, columns={"head": 4, "relation": 3, "tail": 2}) == expected
    assert list(read_graph(DatasetSettings(path=path)).vocabulary.relations) == ["r"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"tail": ["b", None]}, "row 2: column 'tail' is empty"),
        ({"tail": [["b"], ["c"]]}, "not names"),
        ({"other": ["b", "c"]}, "3 columns .'head', 'relation', 'other'"),
    ],
)
def test_parquet_faults(columns, message, frame, read):
    with pytest.raises(KgcError, match=message):
        read(frame(head=["a", "b"], relation=["r", "r"], **columns))


def test_parquet_past_the_limit_is_refused(frame, read, monkeypatch):
    monkeypatch.setattr(columnar, "MAX_ROWS", 1)
    with pytest.raises(KgcError, match="limit of 1 rows"):
        read(frame(head=["a", "b"], relation=["r", "r"], tail=["b", "c"]))


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("id\tcategory\tname\n01\tx\tOne\nb\ty\t\nz\tx\tUnused\n01\tx\tUno\n", {}),
        ("01,One\nb,\n", {}),
        ("text;key\nOne;01\n", {"columns": {"name": "key", "label": "text"}}),
        ("01,One\n".encode("utf-16"), {"encoding": "utf-16"}),
    ],
)
def test_labels(content, options, write):
    labels = {"path": write(content, "nodes.txt"), **options}
    graph = read_graph(DatasetSettings(path=write("h,r,t\n01,to,b\nb,to,1\n"), labels=labels))
    assert list(graph.attributes.entities["label"]) == ["One", "1", "b"]


def test_labels_of_other_entities_are_refused(write):
    settings = DatasetSettings(path=write("h,r,t\na,to,b\n"), labels=write("x,X\n", "nodes.csv"))
    with pytest.raises(KgcError, match="labels none of the entities"):
        read_graph(settings)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a,r,?\n,r,b\n", {1: ["a", "r", ""], 2: ["", "r", "b"]}),
        (",r,b\n,s,b\n", {1: ["", "r", "b"], 2: ["", "s", "b"]}),
        ("head,relation,object\na,r,b\n", {2: ["a", "r", "b"]}),
        ("head,relation,note\na,r,b\n", {2: ["a", "r", ""]}),
        ("a\tr\n", {1: ["a", "r", ""]}),
        ("tail;relation\n\nb;r\n", {3: ["", "r", "b"]}),
        ("head,relation,tail\na,r\na,r,b\n", {2: ["a", "r", ""], 3: ["a", "r", "b"]}),
    ],
)
def test_queries(content, expected, write):
    assert read_queries(write(content)).T.to_dict("list") == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("head,tail\na,b\n", "needs a column `relation`"),
        ("head,relation,disease\na,r,b\n", "'disease' would not be read"),
        ("a,r,b,c\n", "needs head, relation and tail"),
        ("head,relation,tail_name\na,r,b\n", "'tail_name' would not be read"),
    ],
)
def test_queries_that_would_be_misread_are_refused(content, message, write):
    with pytest.raises(KgcError, match=message):
        read_queries(write(content))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Lyon, Rhône\n\nNew York\nname\n007\n007\n", ["Lyon, Rhône", "New York", "name", "007"]),
        ('name\n"Lyon, Rhône"\n', ["Lyon, Rhône"]),
        ("sep=,\nMy list,\nid,note\na,x\n", ["a"]),
        ("id,name\n01,One\n02,Two\n", ["01", "02"]),
    ],
)
def test_lists_of_names(content, expected, write):
    assert read_names(write(content)) == expected
