"""The motif stages, from files to files."""

import logging
from pathlib import Path

from scipy import sparse

from kgcpipe.files import atomic_path
from kgcpipe.graph.catalogue import MOTIFS, incidence_path
from kgcpipe.graph.census import Census, TooLarge
from kgcpipe.graph.cooccurrence import cooccurrence, edge_cooccurrence
from kgcpipe.graph.expand import read_edges
from kgcpipe.graph.incidence import incidence, members_of
from kgcpipe.graph.simple import SimpleGraph, Triangles

logger = logging.getLogger(__name__)


def write_counts(edges_path: Path, path: Path) -> None:
    """A count that costs too much to take is left empty: no model depends on it."""
    census = _read_census(edges_path)
    lines = ["motif,instances\n"]
    for motif in MOTIFS:
        try:
            lines.append(f"{motif},{census.count(motif)}\n")
        except TooLarge as error:
            logger.warning("The %ss are not counted. %s", motif, error)
            lines.append(f"{motif},\n")
    with atomic_path(path) as partial:
        partial.write_text("".join(lines), "utf-8")


def write_incidence(edges_path: Path, motif: str, path: Path) -> None:
    try:
        matrix = incidence(_read_census(edges_path), motif)
    except TooLarge as error:
        advice = (
            "All other motifs but the edge are built on it; to train, set `motifs: [edge]`."
            if motif == "triangle"
            else "Training does not need this file."
        )
        raise TooLarge(f"The {motif} incidence matrix is not written. {error} {advice}") from None
    _save(matrix, path)


def write_cooccurrence(motif_folder: Path, motif: str, path: Path) -> None:
    edges = sparse.load_npz(incidence_path(motif_folder, "edge"))
    graph = SimpleGraph(members_of(edges, "edge"), edges.shape[0])
    if motif == "edge":
        matrix = edge_cooccurrence(graph)
    else:
        triangles = sparse.load_npz(incidence_path(motif_folder, "triangle"))
        matrix = cooccurrence(Triangles(graph, members_of(triangles, "triangle")), motif)
    _save(matrix, path)


def _read_census(edges_path: Path) -> Census:
    ends = read_edges(edges_path)[:, [0, 2]]
    # Every entity has a self-loop, so the last one is there.
    return Census(SimpleGraph(ends, int(ends.max(initial=-1)) + 1))


def _save(matrix: sparse.sparray, path: Path) -> None:
    with atomic_path(path) as partial:
        sparse.save_npz(partial, matrix, compressed=False)  # zlib would take most of the stage
    logger.info("Wrote %s: %d × %d, %d values", path, *matrix.shape, matrix.nnz)
