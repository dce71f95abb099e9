"""The triples and labels of an N-Triples or Turtle file."""

from codecs import BOM_UTF8
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa
from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, parse

from kgcpipe.datasets.graph import COLUMNS
from kgcpipe.datasets.limits import MAX_ROWS, check_limit, check_text_size, open_bytes
from kgcpipe.datasets.names import clean_name
from kgcpipe.datasets.table import Table, cleaned
from kgcpipe.errors import KgcError

BATCH_TRIPLES = 1 << 14
LABEL_PREDICATES = [  # best first
    "http://www.w3.org/2000/01/rdf-schema#label",
    "http://www.w3.org/2004/02/skos/core#prefLabel",
    "http://schema.org/name",
    "https://schema.org/name",
    "http://xmlns.com/foaf/0.1/name",
]


def read_rdf(path: Path, *, turtle: bool) -> Table:
    """The triples between resources. Literals give labels and are otherwise only counted."""
    check_text_size(path, short_lines=not turtle)
    blanks: dict[str, str] = {}

    def name(term: object) -> str:
        if isinstance(term, NamedNode):
            return term.value
        if not isinstance(term, BlankNode):
            raise KgcError(f"{path}: a triple inside a triple cannot be an entity: {term}")
        # The parser names Turtle's `[]` at random, which would change the split on each reading.
        return blanks.setdefault(term.value, f"_:b{len(blanks)}") if turtle else str(term)

    batches = []
    labels: dict[str, tuple[bool, int, str]] = {}
    literals = count = 0
    try:
        with open_bytes(path) as file:
            if file.read(len(BOM_UTF8)) != BOM_UTF8:
                file.seek(0)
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
                    if relation in LABEL_PREDICATES:
                        foreign = (tail.language or "en").partition("-")[0] != "en"
                        label = (foreign, LABEL_PREDICATES.index(relation), tail.value)
                        labels[head] = min(label, labels.get(head, label))
                count += len(cells) // 3
                check_limit(path, count + literals, MAX_ROWS, "triples")
                columns = [pa.array(cells[i::3], pa.large_string()) for i in range(3)]
                batches.append(pa.record_batch(columns, names=COLUMNS))
    except (SyntaxError, MemoryError) as error:  # MemoryError: a token past the parser's buffer
        raise KgcError(f"{path} is not valid {syntax.name}: {error}") from error
    table = pa.Table.from_batches(batches, pa.schema(dict.fromkeys(COLUMNS, pa.large_string())))
    best = {clean_name(resource): label[-1] for resource, label in labels.items()}
    return Table(path, cleaned(table), "triple", literals=literals, labels=best)
