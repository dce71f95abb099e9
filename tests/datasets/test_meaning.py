"""Columns and files that change what a row says."""

import json
import random

import pandas as pd
import pytest

from kgcpipe.datasets.build import make_dataset
from kgcpipe.datasets.reading import read_graph
from kgcpipe.datasets.sources import input_files
from kgcpipe.errors import KgcError
from kgcpipe.settings.datasets import DatasetSettings
from tests.datasets.forms import FACTS, HEADER, PAIRS, named, text, with_column

KEPT = sorted(fact for i, fact in enumerate(FACTS) if i % 4)


@pytest.mark.parametrize(
    ("name", "denied", "stated"),
    [
        ("negated", "True", ["False", "", "NA"]),
        ("Negated", "TRUE", ["FALSE"]),
        ("is_negated", "1.0", ["0.0", ""]),
        ("isNegated:boolean", "yes", ["no"]),
        ("NEGATION", "WAHR", ["FALSCH"]),
        ("negated", "x", [""]),
        ("qualifier", "NOT", ["", "contributes_to"]),
        ("Qualifiers", "NOT|colocalizes_with", ["", "notable"]),
        ("predicate_modifier", "Not", [""]),
        ("anything", "NOT", [""]),
        ("label", "-1", ["1", "+1"]),
        ("Label", "0.0", ["1.0"]),
        ("y", "0.00E+00", ["1e0", "１"]),
        ("is_true", "f", ["t"]),
        ("class", "negative", ["positive"]),
        ("biolink:negated", "True", [""]),
        ("Negated? (y/n)", "y", ["n"]),
        ("is_negative_sample", "1", ["0"]),
        ("qualifiers", "['NOT']", ["[]"]),
        ("qualifier", "NOT_contributes_to", [""]),
        ("edge_label", "0", ["1"]),
        ("y_true", "0", [""]),
        ("True/False", "F", ["T"]),
        ("Label", "REFUTES", ["SUPPORTS"]),
    ],
)
def test_denied_rows_are_no_facts(name, denied, stated, reading):
    graph = reading(with_column(name, [denied, *(stated * 3)[:3]]))
    assert named(graph, graph.parts[0]) == KEPT
    assert named(graph, graph.attributes.denied) == sorted(FACTS[::4])
    assert graph.summary["denied"] == 6
    assert graph.first_rows.iloc[0].tolist() == list(FACTS[1])


def test_a_denial_below_the_sample_or_in_the_relation_is_found(reading):
    rows = [(f"a{i}", "enables", "b", "") for i in range(150)]
    rows += [("a0", "enables", "a1", "true"), ("a0", "NOT|enables", "a2", "")]
    graph = reading(text([(*HEADER, "negated"), *rows]))
    assert len(graph.parts[0]) == 150
    assert [tail for *_, tail in named(graph, graph.attributes.denied)] == ["a1", "a2"]


@pytest.mark.parametrize("seed", range(10))
def test_denials_and_sources_agree_with_sets(seed, reading):
    rng = random.Random(seed)
    rows = [
        (
            f"e{rng.randrange(4)}",
            rng.choice("qr"),
            f"e{int(rng.expovariate(0.2))}",
            rng.random() < 0.3,
            rng.choice(["", "x", "y"]),
        )
        for _ in range(60)
    ]
    graph = reading(text([(*HEADER, "negated", "provided_by"), *rows]))
    denied = {row[:3] for row in rows if row[3]}
    facts = {row[:3] for row in rows} - denied
    names = {name for head, _, tail in facts for name in (head, tail)}
    assert named(graph, graph.parts[0]) == sorted(facts)
    assert list(graph.vocabulary.entities) == sorted(names)
    assert named(graph, graph.attributes.denied) == sorted(d for d in denied if {*d[::2]} <= names)
    assert graph.summary["contradicted"] == len(denied & {row[:3] for row in rows if not row[3]})
    table = graph.attributes.facts[~graph.attributes.facts["denied"]]
    found = {named(graph, [row[:3]])[0]: row.source for row in table.itertuples(index=False)}
    sources = {fact: sorted({r[4] for r in rows if r[:3] == fact} - {""}) for fact in facts}
    assert found == {fact: "|".join(own) for fact, own in sources.items() if own}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("reviewed", ["true", "false"]),
        ("label", ["first", "second"]),
        ("label", [""]),
        ("weight", ["1", "0"]),
        ("sex_qualifier", ["F", "F", "M"]),
        ("subset", ["rare", "common"]),
    ],
)
def test_other_columns_are_only_listed(name, values, reading):
    graph = reading(with_column(name, values))
    assert named(graph, graph.parts[0]) == sorted(FACTS)
    assert graph.summary["unused_columns"] == [name]


@pytest.mark.parametrize(
    ("name", "header", "words"),
    [
        ("split", HEADER, ["train", "valid", "test"]),
        ("Fold", HEADER, ["TRAINING", "Dev", "Test"]),
        ("", (), ["train", "validation", "test"]),
    ],
)
def test_a_split_column_is_followed(name, header, words, reading):
    graph = reading(with_column(name, [words[0], *words], header))
    parts = [named(graph, part) for part in graph.parts]
    assert parts == [sorted(FACTS[::4] + FACTS[1::4]), sorted(FACTS[2::4]), sorted(FACTS[3::4])]


@pytest.mark.parametrize(
    "header",
    [
        "head_type,head,relation,tail_type,tail",
        "Source Type,Source,Relation,Target Type,Target",
        "subject_category,subject_id,predicate,object_category,object_id",
        "sourceKind,head,relation,targetKind,tail",
        "type1,node1,relation,type2,node2",
        "subj_type,subject,relation,obj_type,object",
    ],
)
def test_an_id_of_several_types_is_several_entities(header, reading):
    rows = "drug,1,treats,disease,1\nDisease,1,involves,protein,1\ndrug,2,treats,disease,flu\n"
    nodes = "id,name,type\n1,Aspirin,drug\n1,Pain,disease\n2,Gout,disease\nflu,Flu,illness\n"
    graph = reading(f"{header}\n{rows}", nodes)
    entities = graph.attributes.entities.set_axis(graph.vocabulary.entities)
    assert entities.T.to_dict("list") == {
        "Disease::1": ["Pain", ["disease"]],
        "drug::1": ["Aspirin", ["drug"]],
        "drug::2": ["drug::2", ["drug"]],
        "flu": ["Flu", ["illness", "disease"]],
        "protein::1": ["protein::1", ["protein"]],
    }


def test_labels_of_the_ends_are_types_only_if_many_ids_share_one(reading):
    def entities(label):
        rows = [(h[1], label(h), r, t[1], label(t)) for h, r, t in FACTS]
        header = ["source", "source_label", "relation", "target", "target_label"]
        return reading(text([header, *rows])).vocabulary.entities

    assert len(entities(lambda name: name[0])) == 7 + 9
    assert len(entities(lambda name: name[1] + name[0])) == 9


def test_a_curie_of_several_types_is_one_entity(reading):
    rows = "subject,subject_category,predicate,object\nN:1,Gene,r,N:2\nN:1,Protein|Thing,r,N:3\n"
    assert reading(rows).attributes.entities["types"].tolist() == [
        ["Gene", "Protein", "Thing"],
        [],
        [],
    ]


def test_neo4j_headers_and_id_spaces(reading):
    edges = "personId:START_ID(Person),role:string,:END_ID(Movie),:TYPE\n1,Neo,1,IN\n2,Cop,1,IN\n"
    nodes = "movieId:ID(Movie),title:string,:LABEL\n1,Matrix,Movie;Classic\n2,Other,Movie\n"
    graph = reading(edges, nodes)
    assert named(graph, graph.parts[0]) == [(f"Person::{n}", "IN", "Movie::1") for n in (1, 2)]
    assert graph.attributes.entities.to_dict("list") == {
        "label": ["Matrix", "Person::1", "Person::2"],
        "types": [["Movie", "Classic"], ["Person"], ["Person"]],
    }
    graph = reading("personId:START_ID,movieId:END_ID,:TYPE\nkeanu,matrix,IN\n")
    assert named(graph, graph.parts[0]) == [("keanu", "IN", "matrix")]


def test_an_apoc_export_has_nodes_above_its_edges(reading):
    graph = reading("_id,_labels,_start,_end,_type\n1,:P,,,\n2,:P,,,\n,,1,2,KNOWS\n")
    assert named(graph, graph.parts[0]) == [("1", "KNOWS", "2")]


def test_the_config_adds_to_what_the_file_says_of_a_relation(write):
    rows = [(*pair, "Undirected", "qrs"[i % 3]) for i, pair in enumerate(PAIRS)]
    path = write(text([("Source", "Target", "Type", "Label"), *rows]))
    logic = {"q": {"transitive": False}, "r": {"symmetric": False}}
    settings = DatasetSettings(path=path, logic=logic)
    dataset, _ = make_dataset(read_graph(settings), settings)
    assert [*map(json.loads, dataset.attributes.relations["logic"])] == [
        {"symmetric": True, "transitive": False},
        {"symmetric": False},
        {"symmetric": True},
    ]


def test_gephi(reading):
    def read(header, *cells):
        graph = reading(text([header.split(), *((*pair, *cells) for pair in PAIRS)]))
        assert [triple[::2] for triple in named(graph, graph.parts[0])] == sorted(PAIRS)
        return graph.vocabulary.relations[0], graph.attributes.relations["logic"].dropna().tolist()

    assert read("Source Target Type Label Weight", "Undirected", "", 1.0) == (
        "linked_to",
        ['{"symmetric":true}'],
    )
    assert read("Source Target Type Label", "Directed", "knows") == ("knows", [])
    mixed = reading("source,target,type\na,b,directed\nb,c,undirected\n")
    assert ["".join(triple[::2]) for triple in named(mixed, mixed.parts[0])] == ["ab", "bc", "cb"]


def test_dates_are_offered_and_a_repeated_fact_has_its_earliest(reading):
    edges = "s,p,o,Year\na,r,b,2010\na,r,b,999\nb,r,c,\nc,r,a,2001\n"
    assert "`split: {by: Year}`" in reading(edges).notes[-1]
    facts = reading(edges, split={"by": "year"}).attributes.facts
    assert dict(zip(facts["head"], map(int, facts["date"]), strict=True)) == {0: 999, 2: 2001}


def test_numbers_as_tails_are_names_unless_the_file_lists_pairs(reading):
    rows = [(head, relation, f"19{tail[1]}0") for head, relation, tail in FACTS]
    graph = reading(text(rows))
    assert named(graph, graph.parts[0]) == sorted(rows)
    rows = [(str(i % 19), str(i % 2), str(100 + i % 7)) for i in range(40)]  # users and items
    graph = reading(text(rows))
    assert named(graph, graph.parts[0]) == sorted(rows)
    graph = reading("1 2 2\n2 3 1\n3 1 2\n", relation="r")
    assert named(graph, graph.parts[0]) == [("1", "r", "2"), ("2", "r", "3"), ("3", "r", "1")]


def test_pairs_under_a_header_of_two_rows(reading):
    header = [("Proteins", "", "Values"), ("first", "second", "score")]
    graph = reading(text(header + [(*pair, 0.5) for pair in PAIRS]), relation="r")
    assert [triple[::2] for triple in named(graph, graph.parts[0])] == sorted(PAIRS)


def test_comments_are_skipped_and_hashtags_are_not(reading):
    rows = [*FACTS[:5], ("# d1", "rel", "p8"), ("#tag", "rel", "p1"), ("# 1", "rel", "# 1")]
    graph = reading(text(rows, "\t"))
    assert named(graph, graph.parts[0]) == sorted(rows[:5] + rows[6:])
    assert graph.summary["skipped_lines"] == 1
    assert len(reading(text(rows), comments=False).parts[0]) == 8


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ("s,p,o\n5,r,7.0\n7,r,8.0\n", {}, "line 2: column 'o' has '7.0'.*two entities"),
        ("s,p,o\na,r,b\nb,r,#N/A\n#REF!,r,a\n", {}, "line 3: .*spreadsheet's error.*#N/A"),
        ("s,p,o\n1,r,1.23457E+11\n", {}, "line 2: .*rounded"),
        (with_column("negated", ["no", "maybe"]), {}, "line 3: column 'negated' has 'maybe'"),
        (with_column("label", ["1", "0", ""]), {}, "line 4: column 'label' has ''"),
        (with_column("split", ["train", ""]), {}, "line 3: .*not train, valid or test"),
        (with_column("partition", ["train", "eval", "test"]), {}, "line 3: .*has 'eval'"),
        (with_column("year", ["1"]), {"split": {"by": "date"}}, "no column 'date'"),
        (with_column("x", ["1"]), {"columns": {"negated": "no"}}, "no column 'no'"),
        ("s,s_type,p,o\n1,a,r,1\n1,b,r,2\n", {}, "'1' stands for entities of several types"),
        ("a,0.5\nb,0.7\n", {"relation": "r"}, "no header that says"),
        (text(FACTS), {"relation": "r"}, "`relation` is for a list of pairs"),
    ],
)
def test_rows_that_cannot_be_trusted_are_refused(content, settings, message, reading):
    with pytest.raises(KgcError, match=message):
        reading(content, **settings)


@pytest.fixture
def folder(write):
    for name, rows in {"train": FACTS[:10], "valid": FACTS[20:22], "test": FACTS[22:]}.items():
        path = write(text(rows, "\t"), f"graph/{name}.txt")
    return path.parent


def test_a_folder_gives_facts_and_negatives_and_names_the_rest(folder, write, reading):
    write(text(FACTS[10:18], "\t"), "graph/facts.txt")
    write(text(FACTS[18:20], "\t"), "graph/test_negatives.txt")
    write(text(FACTS[:18], "\t"), "graph/all.txt")
    write("d1\tA disease\n", "graph/entity2text.txt")
    write("", "graph/figure.png")
    graph = reading(folder)
    assert named(graph, graph.parts[0]) == sorted(FACTS[:18])
    assert named(graph, graph.attributes.denied) == sorted(FACTS[18:20])
    assert graph.summary["unused_files"] == ["all.txt", "entity2text.txt"]
    assert len(input_files(DatasetSettings(path=folder))) == 7
    for extra in ("d1\trel\tp5\n", "d1\trel\tp5\t0.5\n", "d1\trel\tp5\nd2\trel\t\n"):
        write(extra, "graph/extra.tsv")
        with pytest.raises(KgcError, match=r"extra\.tsv holds triples.*facts\.tsv"):
            reading(folder)


def test_a_file_in_another_order_than_train_is_refused(folder, write, reading):
    write(text((h, t, r) for h, r, t in FACTS[22:]), "graph/test.txt")
    with pytest.raises(KgcError, match=r"test\.txt, line 1: .*another order than train\.txt"):
        reading(folder)


def test_a_split_column_must_agree_with_its_file(folder, write, reading):
    write(text([(*FACTS[22], "train"), (*FACTS[23], "test")]), "graph/test.txt")
    with pytest.raises(KgcError, match=r"test\.txt has rows of other splits") as error:
        reading(folder)
    [fix] = error.value.fixes
    graph = reading(folder, **fix)
    assert named(graph, graph.parts[2]) == sorted(FACTS[22:])


def test_a_folder_that_cannot_be_listed(folder, reading, monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(type(folder), "iterdir", refuse)
    with pytest.raises(KgcError, match=r"Cannot read .*graph: Permission denied"):
        reading(folder)


def test_a_numbered_folder_gives_names(write, reading):
    files = {
        "entity2id": "3\nNew York\t2\nb\t0\n7\t1\n",
        "relation2id": "2\nr\t1\ns\t0\n",
        "train2id": "2\n2 0 1\n0 1 0\n",
        "valid2id": "1\n1 2 1\n",
        "test2id": "2 1 0\n",
    }
    folder = [write(content, f"graph/{name}.txt") for name, content in files.items()][-1].parent
    graph = reading(folder)
    assert [named(graph, part) for part in graph.parts] == [
        [("New York", "r", "b"), ("b", "s", "7")],
        [("7", "r", "New York")],
        [("New York", "s", "7")],
    ]
    for content, message in [("2\n2 1 0\n", "1 rows, but says '2'"), ("2 9 0\n", "'9', which")]:
        write(content, "graph/test2id.txt")
        with pytest.raises(KgcError, match=message):
            reading(folder)


@pytest.mark.parametrize("ending", ["ttl", "nt"])
def test_a_blank_node_belongs_to_its_file(ending, write, reading):
    for split, blank in {"train": "alice", "valid": "alice", "test": "bob"}.items():
        path = write(f"_:{blank} <x:r> <x:{split}> .\n", f"graph/{split}.{ending}")
    assert len({part[0, 0] for part in reading(path.parent).parts}) == 3


def test_frames_are_read_as_their_files_are(reading):
    edges = pd.DataFrame(
        {
            "Source": [1, 2, 3, 1, 2],
            "relation": pd.Categorical([" r", "r", "s", "s", "s"]),
            "Target": [2.0, "3", 1, "x", 1],
            "negated": [None, False, None, None, True],
            "split": ["train", "train", "valid", "test", "train"],
            "weight": [0.5, None, 1, 2, 3],
        },
        index=[9, 9, 3, 2, 1],
    )
    nodes = pd.DataFrame({"id": [1.0, 2.0], "name": ["One", None], "category": [["a", "b"], []]})
    before = edges.copy()
    graph = read_graph(DatasetSettings(path="edges"), edges, nodes.set_index("id"))
    saved = edges.assign(Target=[2, 3, 1, "x", 1]).to_csv(index=False)
    files = reading(saved, "id,name,category\n1,One,a|b\n2,,\n")
    assert graph.summary == files.summary
    assert [named(graph, p) for p in graph.parts] == [named(files, p) for p in files.parts]
    assert graph.attributes.entities.equals(files.attributes.entities)
    assert graph.attributes.facts.equals(files.attributes.facts)
    assert edges.equals(before)


def test_frames_without_names_or_with_faults():
    settings = DatasetSettings(path="edges")
    graph = read_graph(settings, pd.DataFrame(FACTS))
    assert named(graph, graph.parts[0]) == sorted(FACTS)
    for frame, message in [
        (pd.DataFrame([*FACTS[:2], ("a", "r", None)], columns=HEADER), "edges, row 3: .*empty"),
        (pd.DataFrame(FACTS, columns=["a", "b", "c"]), "`columns: {head: a, relation: b"),
        (pd.DataFrame(columns=HEADER), "no triples"),
        (pd.DataFrame(), "is empty"),
    ]:
        with pytest.raises(KgcError, match=message):
            read_graph(settings, frame)
