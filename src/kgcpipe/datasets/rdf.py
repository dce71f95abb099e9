"""The triples of an N-Triples or Turtle file, and what its literals say of the entities."""

from codecs import BOM_UTF8
from itertools import chain, islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, parse

from kgcpipe.datasets.graph import COLUMNS
from kgcpipe.datasets.limits import MAX_ROWS, check_limit, check_text_size, open_bytes
from kgcpipe.datasets.names import clean_name
from kgcpipe.datasets.sheet import Sheet, cleaned
from kgcpipe.errors import KgcError

BATCH_TRIPLES = 1 << 14
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_SKOS = "http://www.w3.org/2004/02/skos/core#"
_OBO = "http://www.geneontology.org/formats/oboInOwl#"
TEXTS = {  # best first
    "label": [
        f"{_RDFS}label",
        f"{_SKOS}prefLabel",
        "http://schema.org/name",
        "https://schema.org/name",
        "http://xmlns.com/foaf/0.1/name",
    ],
    "aliases": [f"{_SKOS}altLabel", f"{_OBO}hasExactSynonym", f"{_OBO}hasDbXref"],
    "description": [
        f"{_SKOS}definition",
        "http://purl.obolibrary.org/obo/IAO_0000115",
        "http://schema.org/description",
        "https://schema.org/description",
        "http://purl.org/dc/terms/description",
        f"{_RDFS}comment",
    ],
}
_ROLES = {iri: (role, rank) for role, iris in TEXTS.items() for rank, iri in enumerate(iris)}


def read_rdf(path: Path, scope: str, *, turtle: bool) -> Sheet:
    """The triples between resources. A blank node belongs to its file, so its name has `scope`."""
    check_text_size(path, short_lines=not turtle)
    blanks: dict[str, str] = {}

    def name(term: object) -> str:
        if isinstance(term, NamedNode):
            return term.value
        if not isinstance(term, BlankNode):
            raise KgcError(f"{path}: a triple inside a triple cannot be an entity: {term}")
        # The parser names Turtle's `[]` at random, which would change the split on each reading.
        own = blanks.setdefault(term.value, f"b{len(blanks)}") if turtle else term.value
        return f"_:{scope}{own}"

    batches = []
    texts: dict[str, list[tuple[bool, int, str, str]]] = {role: [] for role in TEXTS}
    literals = count = 0
    try:
        with open_bytes(path) as file:
            if file.peek(len(BOM_UTF8)).startswith(BOM_UTF8):
                file.read(len(BOM_UTF8))
            syntax = RdfFormat.TURTLE if turtle else RdfFormat.N_TRIPLES
            quads = parse(file, syntax, base_iri="file:///")  # type: ignore[arg-type]
            for first in quads:
                cells: list[str] = []
                for quad in chain([first], islice(quads, BATCH_TRIPLES)):
                    head, relation, tail = name(quad.subject), quad.predicate.value, quad.object
                    if not isinstance(tail, Literal):
                        cells += head, relation, name(tail)
                        continue
                    literals += 1
                    if relation in _ROLES:
                        role, rank = _ROLES[relation]
                        foreign = (tail.language or "en").partition("-")[0] != "en"
                        texts[role].append((foreign, rank, tail.value, clean_name(head)))
                count += len(cells) // 3
                check_limit(path, count + literals, MAX_ROWS, "triples")
                columns = [pa.array(cells[i::3], pa.large_string()) for i in range(3)]
                batches.append(pa.record_batch(columns, names=COLUMNS))
    except (SyntaxError, MemoryError) as error:  # MemoryError: a token past the parser's buffer
        raise KgcError(f"{path} is not valid {syntax.name}: {error}") from error
    table = pa.Table.from_batches(batches, pa.schema(dict.fromkeys(COLUMNS, pa.large_string())))
    about = {role: _best_first(found) for role, found in texts.items()}
    # An entity has one label. Its others, as in other languages, are aliases.
    later = about["label"].index.duplicated()
    about["aliases"] = pd.concat([about["label"][later], about["aliases"]])
    about["label"] = about["label"][~later]
    return Sheet(path, cleaned(table), "triple", literals=literals, about=about)


def _best_first(texts: list[tuple[bool, int, str, str]]) -> pd.Series:
    texts.sort()
    names = pd.Index([name for *_, name in texts], dtype=str)
    return pd.Series([clean_name(text) for *_, text, _ in texts], names, dtype=str)
