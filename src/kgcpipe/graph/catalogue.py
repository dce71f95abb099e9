"""The motifs, their size limits and what each is computed from. Light enough for the DAG."""

import csv
from collections.abc import Iterable
from pathlib import Path

from kgcpipe.settings.motifs import MOTIFS

# Entities in one instance. Instances are induced subgraphs of the simple undirected graph.
SIZES = {"edge": 2, "wedge": 3, "triangle": 3, "cycle": 4, "diamond": 4, "clique": 4}

MAX_INSTANCES = 10_000_000  # columns of an incidence matrix
MAX_ENTRIES = 200_000_000  # stored values of a co-occurrence matrix, 12 bytes each
MAX_STEPS = 2_000_000_000  # multiplications of one sparse product


def fits(motif: str, instances: int) -> bool:
    """Whether the incidence matrix is written. Edges always are: they cannot outgrow the input."""
    return motif == "edge" or instances <= MAX_INSTANCES


def listable_motifs(counts_path: Path) -> list[str]:
    """The motifs of a counts.csv whose incidence matrix is within the limit."""
    with counts_path.open(encoding="utf-8", newline="") as file:
        counts = {row["motif"]: row["instances"] for row in csv.DictReader(file)}
    return [motif for motif, count in counts.items() if count and fits(motif, int(count))]


def incidence_needed(motif: str) -> list[str]:
    """The incidence matrices that the motif's co-occurrence is computed from."""
    return ["edge"] if motif == "edge" else ["edge", "triangle"]


def cooccurrence_needed(motifs: Iterable[str]) -> list[str]:
    """The co-occurrence matrices that training reads. The wedge operator needs none of its own."""
    needed = set(motifs)
    if "wedge" in needed:
        needed = needed - {"wedge"} | {"edge", "triangle"}
    return [motif for motif in MOTIFS if motif in needed]


def incidence_path(motif_folder: Path, motif: str) -> Path:
    return motif_folder / f"{motif}.incidence.npz"


def cooccurrence_path(motif_folder: Path, motif: str) -> Path:
    return motif_folder / f"{motif}.cooccurrence.npz"
