"""Co-occurrence matrices in the form that training multiplies by."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kgcpipe.graph.catalogue import cooccurrence_path


@dataclass(frozen=True)
class MotifOperator:
    """C = matrix + squared @ squared. Both parts are symmetric int64 CSR, entities × entities."""

    matrix: sparse.csr_array
    squared: sparse.csr_array | None
    instances: NDArray[np.int64]  # diag(C): the instances that hold each entity


def load_operator(motif_folder: Path, motif: str) -> MotifOperator:
    def load(name: str) -> sparse.csr_array:
        return sparse.load_npz(cooccurrence_path(motif_folder, name))

    if motif == "wedge":
        return wedge_operator(off_diagonal(load("edge")), off_diagonal(load("triangle")))
    matrix = load(motif)
    return MotifOperator(matrix, None, matrix.diagonal())


def wedge_operator(adjacency: sparse.csr_array, triangles: sparse.csr_array) -> MotifOperator:
    """The wedge's C with A·A left as two products, since hubs make that matrix nearly full.

    `triangles` is T, the triangles on each edge. C = A·A + A∘(D − 2) − 3T off the diagonal.
    """
    degrees = adjacency.sum(axis=1)
    on_edges = adjacency.copy()
    on_edges.data = degrees.repeat(degrees) + degrees[adjacency.indices] - 2
    on_edges = on_edges - 3 * triangles
    instances = (on_edges.sum(axis=1) + adjacency @ (degrees - 1)) // 2
    return MotifOperator(on_edges + diagonal(instances - degrees), adjacency, instances)


def diagonal(values: NDArray[np.int64]) -> sparse.csr_array:
    return sparse.diags_array(values, format="csr", dtype=np.int64)


def off_diagonal(matrix: sparse.csr_array) -> sparse.csr_array:
    return matrix - diagonal(matrix.diagonal())
