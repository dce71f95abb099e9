"""Links written in the format that a file's ending names."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from kgcpipe.datasets.graph import COLUMNS
from kgcpipe.errors import KgcError
from kgcpipe.files import atomic_path
from kgcpipe.prediction.graph_formats import to_kgx_lines, to_kgx_table, to_rdf
from kgcpipe.prediction.table_formats import to_delimited, to_excel, to_parquet

type Writer = Callable[[pd.DataFrame, Path], None]

PATH_SEPARATOR = " | "
TABLE_WRITERS: dict[str, Writer] = {
    ".csv": to_delimited,
    ".csv.gz": to_delimited,
    ".tsv": partial(to_delimited, separator="\t"),
    ".tsv.gz": partial(to_delimited, separator="\t"),
    ".parquet": to_parquet,
    ".xlsx": to_excel,
}
GRAPH_WRITERS: dict[str, Writer] = {
    ".nt": to_rdf,
    ".ttl": to_rdf,
    ".kgx.tsv": to_kgx_table,
    ".kgx_edges.tsv": to_kgx_table,  # the KGX toolkit wants `edges.tsv` in the name
    ".jsonl": to_kgx_lines,
}


def check_output(path: Path, *, links: bool = True) -> Writer:
    """The writer that the path's ending names. What is not `links` needs a table format."""
    writers = GRAPH_WRITERS | TABLE_WRITERS  # `.kgx.tsv` is tried before `.tsv`
    allowed = TABLE_WRITERS | GRAPH_WRITERS if links else TABLE_WRITERS
    ending = next(filter(path.name.lower().endswith, writers), "")
    if ending not in allowed:
        raise KgcError(f"Cannot write {path}: its name must end in one of {', '.join(allowed)}.")
    return allowed[ending]


def write_links(links: pd.DataFrame, path: Path) -> None:
    """Write links, marked as predicted, or any other table as it is. The index is left out."""
    are_links = set(COLUMNS) <= set(links)
    write = check_output(path, links=are_links)
    with atomic_path(path) as unfinished:
        write(marked(links) if are_links else links, unfinished)


def marked(links: pd.DataFrame) -> pd.DataFrame:
    """With a `status`, predicted or known, and the first of any `reasons` in words."""
    links = links.assign(status="predicted")
    if "known" in links:
        links["status"] = links["status"].mask(links["known"].fillna("").astype(bool), "known")
    if "reasons" in links:
        sentences = [each[0]["sentence"] if len(each) else "" for each in links["reasons"]]
        links = links.assign(reason=pd.array(sentences, dtype=str), reasons=links.pop("reasons"))
    return links


def write_csv(table: pd.DataFrame, path: Path) -> None:
    with atomic_path(path) as unfinished:
        to_delimited(table, unfinished)


def split_evidence(evidence: str) -> list[str]:
    """The reasons in a cell. Each ends with a count, whereas a name may hold the separator."""
    return re.split(rf"(?<=\d\)){re.escape(PATH_SEPARATOR)}", evidence) if evidence else []
