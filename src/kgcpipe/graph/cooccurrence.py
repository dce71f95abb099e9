"""C = B·Bᵀ of each motif, from edges and triangles alone. docs/motifs.md derives the algebra."""

import numpy as np
from scipy import sparse

from kgcpipe.graph.blocks import (
    Integers,
    Matrix,
    blocks,
    entry_rows,
    mapped,
    masked_product,
    pairs,
    pattern,
    product_blocks,
    product_steps,
)
from kgcpipe.graph.catalogue import MAX_ENTRIES, MAX_STEPS, MOTIFS, SIZES
from kgcpipe.graph.census import TooLarge
from kgcpipe.graph.operators import diagonal, off_diagonal, wedge_operator
from kgcpipe.graph.simple import SimpleGraph, Triangles


def edge_cooccurrence(graph: SimpleGraph) -> Matrix:
    return _with_diagonal(graph.adjacency, "edge")


def cooccurrence(triangles: Triangles, motif: str) -> Matrix:
    """C of any motif but the edge: [u, v] counts the instances that hold both u and v."""
    _require_affordable(triangles, motif)
    formula = {
        "wedge": _wedge,
        "triangle": _triangle,
        "cycle": _cycle,
        "diamond": _diamond,
        "clique": _clique,
    }[motif]
    return _with_diagonal(formula(triangles), motif)


def _with_diagonal(matrix: Matrix, motif: str) -> Matrix:
    """Set the diagonal from the other entries: an instance adds size − 1 to each member's row."""
    present = matrix.diagonal()
    result = matrix + diagonal((matrix.sum(axis=1) - present) // (SIZES[motif] - 1) - present)
    result.sort_indices()
    return result


def _wedge(triangles: Triangles) -> Matrix:
    adjacency = triangles.graph.adjacency
    return adjacency @ adjacency + wedge_operator(adjacency, _triangle(triangles)).matrix


def _triangle(triangles: Triangles) -> Matrix:
    return triangles.graph.on_edges(triangles.per_edge)


def _clique(triangles: Triangles) -> Matrix:
    closers = triangles.closers
    return masked_product(closers.T.tocsr(), closers, triangles.graph.adjacency)


def _diamond(triangles: Triangles) -> Matrix:
    shared, chorded = _shared_edges(triangles)
    return shared + (chorded - 6 * (shared * triangles.graph.adjacency))


def _cycle(triangles: Triangles) -> Matrix:
    graph = triangles.graph
    inner = _without_leaves(graph)
    # Most pairs have one common neighbour and drop out here, block by block.
    parts = [mapped(block, lambda s: s - 1) for _, block in product_blocks(inner, inner)]
    spare = off_diagonal(sparse.vstack(parts, format="csr"))
    del parts
    shared, chorded = _shared_edges(triangles)
    rings = graph.on_edges(_rings_through_edges(graph, spare))
    on_edges = rings - chorded + 3 * (shared * graph.adjacency)
    spare.data = pairs(spare.data + 1)
    return spare - (shared - on_edges)


def _shared_edges(triangles: Triangles) -> tuple[Matrix, Matrix]:
    """Q, the edges on which two entities both close a triangle, and H, on each edge the pairs of
    triangles with a common side that hold it."""
    counts = triangles.per_edge
    others = counts[triangles.sides] - 1
    as_rim = np.zeros_like(counts)
    np.add.at(as_rim, triangles.sides, others.sum(axis=1, keepdims=True) - others)
    shared = triangles.closers.T.tocsr() @ triangles.closers
    return shared, triangles.graph.on_edges(pairs(counts) + as_rim)


def _rings_through_edges(graph: SimpleGraph, spare: Matrix) -> Integers:
    """(spare·A)[higher, lower] of each edge, summed over the lower end's neighbours: the fewer."""
    spare.sort_indices()
    size = np.int64(graph.num_entities)
    # A last key above all others keeps every search inside the arrays.
    keys = np.append(entry_rows(spare) * size + spare.indices, size * size)
    values = np.append(spare.data, 0)
    rings = np.zeros(len(graph.edges), np.int64)
    order = graph.edges[:, 1].argsort(kind="stable")  # searches in one row stay in the cache
    for block in blocks(graph.degrees[graph.edges[order, 0]]):
        lower, higher = graph.edges[order[block]].T
        onward = graph.adjacency[lower]
        wanted = higher[entry_rows(onward)] * size + onward.indices
        found = keys.searchsorted(wanted)
        onward.data = values[found] * (keys[found] == wanted)
        rings[order[block]] = onward.sum(axis=1)
    return rings


def _without_leaves(graph: SimpleGraph) -> Matrix:
    """The adjacency matrix less the entities of degree 1, which lie on no ring."""
    lower, higher = graph.edges[graph.degrees[graph.edges[:, 0]] > 1].T
    return pattern(np.r_[lower, higher], np.r_[higher, lower], graph.shape)


def _require_affordable(triangles: Triangles, motif: str) -> None:
    if not (excess := _excess(triangles, motif)):
        return
    # Training applies the wedge's C without forming it.
    usable = [m for m in MOTIFS if m == "wedge" or not _excess(triangles, m)]
    advice = (
        "Training does not need this file."
        if motif == "wedge"
        else f"To train without it, set `motifs: [{', '.join(usable)}]`."
    )
    degree = triangles.graph.degrees.max()
    raise TooLarge(
        f"The {motif} co-occurrence matrix is too large: with degrees up to {degree:,}, it"
        f" {excess}. {advice}"
    )


def _excess(triangles: Triangles, motif: str) -> str | None:
    """Which limit the motif's matrix breaks, judged from degrees and triangles per edge."""
    graph = triangles.graph
    if motif == "wedge":
        entries = steps = product_steps(graph.adjacency, graph.adjacency)
    elif motif == "cycle":
        inner = _without_leaves(graph)
        walks = product_steps(inner, inner)
        entries = walks // 2  # opposite corners are joined by two walks
        steps = walks + triangles.closers.T @ triangles.per_edge
    elif motif in ("diamond", "clique"):
        steps = triangles.closers.T @ triangles.per_edge
        entries = steps if motif == "diamond" else graph.degrees
    else:
        return None
    if (bound := np.minimum(entries, graph.num_entities).sum()) > MAX_ENTRIES:
        return f"may have {bound:,} entries, and the limit is {MAX_ENTRIES:,}"
    if steps.sum() > MAX_STEPS:
        return f"takes {steps.sum():,} steps, and the limit is {MAX_STEPS:,}"
    return None
