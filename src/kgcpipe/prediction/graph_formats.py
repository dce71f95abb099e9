"""Links as RDF and as KGX edges, which a graph store can load without taking them for facts."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote
from uuid import NAMESPACE_URL, uuid5

import pandas as pd
lazy from pyoxigraph import Literal, NamedNode, RdfFormat, Triple, serialize

from kgcpipe.datasets.graph import COLUMNS
from kgcpipe.prediction.table_formats import flat, records, without_formulas

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
TERMS, NAMES = "urn:kgcpipe:term:", "urn:kgcpipe:name:"
STATEMENT_PARTS = dict(zip(COLUMNS, ("subject", "predicate", "object"), strict=True))
KGX_COLUMNS = STATEMENT_PARTS | {
    "head_label": "subject_label",
    "tail_label": "object_label",
    "probability": "has_confidence_score",
    "reason": "description",
    "evidence": "evidence_paths",
}
KGX_ESCAPES = str.maketrans({"\t": r"\t", "\n": r"\n"})


def to_rdf(links: pd.DataFrame, path: Path) -> None:
    """Each link is an `rdf:Statement`, which describes a triple and does not assert it."""
    links = _identified(links)
    triples = (triple for link in records(flat(links)) for triple in _statement(link))
    syntax = RdfFormat.TURTLE if path.suffix.lower() == ".ttl" else RdfFormat.N_TRIPLES
    prefixes = {"rdf": RDF, "rdfs": RDFS, "kgcpipe": TERMS}
    serialize([*triples, *_labels(links)], path, syntax, prefixes=prefixes)


def to_kgx_table(links: pd.DataFrame, path: Path) -> None:
    """KGX has no quoting, so tabs and line breaks in a cell become \\t and \\n."""
    table = without_formulas(_kgx_edges(links)).astype(str).fillna("")
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for row in [table.columns, *table.to_numpy()]:
            print(*(cell.translate(KGX_ESCAPES) for cell in row), sep="\t", file=file)


def to_kgx_lines(links: pd.DataFrame, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{json.dumps(edge)}\n" for edge in records(_kgx_edges(links)))


def _iri(name: str) -> NamedNode:
    """An IRI stays as it is. Any other name is percent-encoded after NAMES."""
    if not name.startswith(NAMES):
        with suppress(ValueError):
            return NamedNode(name)
    return NamedNode(NAMES + quote(name, safe=""))


def _identified(links: pd.DataFrame) -> pd.DataFrame:
    """Each link once, however many queries it answers, with an `id` that is the same each time."""
    links = links.drop_duplicates(list(COLUMNS))
    triples = links[list(COLUMNS)].to_numpy().tolist()
    links.insert(0, "id", [uuid5(NAMESPACE_URL, TERMS + json.dumps(each)).urn for each in triples])
    return links


def _statement(link: dict[str, Any]) -> Iterator[Triple]:
    node = NamedNode(link.pop("id"))
    for kind in (f"{RDF}Statement", f"{TERMS}{link.pop('status').title()}Link"):
        yield Triple(node, NamedNode(f"{RDF}type"), NamedNode(kind))
    for column, cell in link.items():
        if column in STATEMENT_PARTS:
            yield Triple(node, NamedNode(RDF + STATEMENT_PARTS[column]), _iri(cell))
        elif not column.endswith("_label"):
            yield Triple(node, NamedNode(TERMS + quote(column, safe="")), Literal(cell))


def _labels(links: pd.DataFrame) -> Iterator[Triple]:
    labels: dict[str, str] = {}
    for end in ("head", "tail"):
        labels.update(zip(links[end], links.get(f"{end}_label", links[end]), strict=True))
    for name, label in labels.items():
        if label != (node := _iri(name)).value:
            yield Triple(node, NamedNode(f"{RDFS}label"), Literal(label))


def _kgx_edges(links: pd.DataFrame) -> pd.DataFrame:
    edges = _identified(links).rename(columns=KGX_COLUMNS)
    predicted = edges.pop("status") == "predicted"
    return edges.assign(
        knowledge_level=predicted.map({True: "prediction", False: "not_provided"}),
        agent_type=predicted.map({True: "computational_model", False: "not_provided"}),
        primary_knowledge_source="infores:kgcpipe",
    )
