"""The motif stages against brute force and igraph, and at their limits."""

import csv
from itertools import combinations

import igraph
import numpy as np
import pytest
from scipy import sparse

from kgcpipe.errors import KgcError
from kgcpipe.graph import blocks, catalogue, census, stages
from kgcpipe.graph.catalogue import MOTIFS, SIZES, cooccurrence_path, incidence_path
from kgcpipe.graph.expand import expand
from kgcpipe.graph.operators import load_operator

# On four entities or fewer, the sorted degrees identify a graph.
DEGREES = {
    "edge": [1, 1],
    "wedge": [1, 1, 2],
    "triangle": [2, 2, 2],
    "cycle": [2, 2, 2, 2],
    "diamond": [2, 2, 3, 3],
    "clique": [3, 3, 3, 3],
}


class Folder:
    """Runs the stages on the graph of the given (head, tail) pairs."""

    def __init__(self, path, links, size):
        self.path = path
        self.edges = path / "edges.npz"
        train = np.insert(np.array(links, np.int64).reshape(-1, 2), 1, 0, axis=1)
        np.savez(self.edges, edges=expand(train, size, 1))

    def counts(self):
        stages.write_counts(self.edges, self.path / "counts.csv")
        rows = csv.DictReader((self.path / "counts.csv").read_text().splitlines())
        return {row["motif"]: int(row["instances"]) if row["instances"] else None for row in rows}

    def listable(self):
        return catalogue.listable_motifs(self.path / "counts.csv")

    def incidence(self, motif):
        stages.write_incidence(self.edges, motif, incidence_path(self.path, motif))
        return sparse.load_npz(incidence_path(self.path, motif))

    def cooccurrence(self, motif):
        for needed in catalogue.incidence_needed(motif):
            if not incidence_path(self.path, needed).exists():
                self.incidence(needed)
        stages.write_cooccurrence(self.path, motif, cooccurrence_path(self.path, motif))
        return sparse.load_npz(cooccurrence_path(self.path, motif))

    def operator(self, motif):
        for needed in catalogue.cooccurrence_needed([motif]):
            self.cooccurrence(needed)
        return load_operator(self.path, motif)


def brute_force(links, size, motif):
    linked = {frozenset(pair) for pair in links if pair[0] != pair[1]}
    return [
        group
        for group in combinations(range(size), SIZES[motif])
        if sorted(sum(frozenset((u, v)) in linked for v in group) for u in group) == DEGREES[motif]
    ]


def random_links(seed, size, count):
    """With repeats, both directions and self-loops."""
    return np.random.default_rng(seed).integers(size, size=(count, 2)).tolist()


def star(leaves):
    return [(0, leaf) for leaf in range(1, leaves + 1)]


SMALL = {
    "one entity": ([], 1),
    "edgeless": ([], 4),
    "self-loops only": ([(0, 0), (2, 2)], 3),
    "one edge": ([(2, 0)], 4),
    "star": (star(5), 6),
    "ring with a tail": ([(0, 1), (1, 2), (2, 3), (3, 0), (3, 4), (4, 5)], 7),
    "complete": (list(combinations(range(6), 2)), 6),
    "bipartite": ([(u, v) for u in range(3) for v in range(3, 7)], 7),
    **{f"random {count}": (random_links(count, 13, count), 14) for count in (20, 35, 60, 90, 150)},
}


@pytest.mark.parametrize("name", SMALL)
def test_every_output_equals_brute_force(name, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_STEPS", 50)
    links, size = SMALL[name]
    folder = Folder(tmp_path, links, size)
    counts = folder.counts()
    assert list(counts) == folder.listable() == list(MOTIFS)
    for motif in MOTIFS:
        expected = brute_force(links, size, motif)
        assert counts[motif] == len(expected)
        incidence = folder.incidence(motif).toarray()
        assert sorted(tuple(np.flatnonzero(column)) for column in incidence.T) == expected
        product = incidence @ incidence.T

        operator = folder.operator(motif)
        squared = 0 if operator.squared is None else (operator.squared @ operator.squared).toarray()
        np.testing.assert_array_equal(operator.matrix.toarray() + squared, product)
        np.testing.assert_array_equal(operator.instances, product.diagonal())

        matrix = folder.cooccurrence(motif)
        np.testing.assert_array_equal(matrix.toarray(), product)
        assert matrix.nnz == np.count_nonzero(product)


@pytest.mark.parametrize("seed", range(2))
def test_graphs_with_hubs_agree_with_igraph(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_STEPS", 5000)
    size = 400
    weights = np.random.default_rng(seed).pareto(1.5, size)
    links = np.random.default_rng(seed).choice(size, (2500, 2), p=weights / weights.sum())
    graph = igraph.Graph(size, links).simplify()
    found = {3: graph.motifs_randesu(3), 4: graph.motifs_randesu(4)}
    shapes = {
        "wedge": [(0, 1), (1, 2)],
        "triangle": [(0, 1), (1, 2), (2, 0)],
        "cycle": [(0, 1), (1, 2), (2, 3), (3, 0)],
        "diamond": [(0, 1), (1, 2), (2, 3), (3, 0), (0, 2)],
        "clique": list(combinations(range(4), 2)),
    }
    expected = {m: found[SIZES[m]][igraph.Graph(edges).isoclass()] for m, edges in shapes.items()}
    assert min(expected.values()) > 0

    folder = Folder(tmp_path, links, size)
    assert folder.counts() == {"edge": graph.ecount(), **expected}
    for motif in MOTIFS:
        incidence = folder.incidence(motif)
        assert (folder.cooccurrence(motif) != incidence @ incidence.T).nnz == 0


def test_star_of_10000_leaves_trains_on_all_motifs_but_does_not_list_wedges(tmp_path):
    folder = Folder(tmp_path, star(10_000), 10_001)
    assert folder.counts() == dict.fromkeys(MOTIFS, 0) | {"edge": 10_000, "wedge": 49_995_000}
    assert folder.listable() == [motif for motif in MOTIFS if motif != "wedge"]
    with pytest.raises(KgcError, match="49,995,000 wedges"):
        folder.incidence("wedge")
    assert not incidence_path(tmp_path, "wedge").exists()
    at_centre = [folder.operator(motif).instances[0] for motif in MOTIFS]
    assert at_centre == [10_000, 49_995_000, 0, 0, 0, 0]


def test_clique_of_100(tmp_path):
    folder = Folder(tmp_path, list(combinations(range(100), 2)), 100)
    expected = {"edge": 4950, "triangle": 161_700, "clique": 3_921_225}
    assert folder.counts() == dict.fromkeys(MOTIFS, 0) | expected
    assert folder.cooccurrence("clique")[0, 1] == 98 * 97 // 2
    assert folder.cooccurrence("cycle").nnz == folder.incidence("diamond").nnz == 0


def test_hubs_are_refused_with_a_motif_set_that_works(tmp_path):
    size = 70_002  # enough for more wedges at a hub than int32 holds
    folder = Folder(tmp_path, [(hub, leaf) for hub in (0, 1) for leaf in range(2, size)], size)
    assert folder.counts()["cycle"] == 70_000 * 69_999 // 2
    way_out = r"degrees up to 70,000.*`motifs: \[edge, wedge, triangle, diamond, clique\]`"
    with pytest.raises(KgcError, match=way_out):
        folder.cooccurrence("cycle")
    with pytest.raises(KgcError, match="Training does not need this file"):
        folder.cooccurrence("wedge")
    at_hub = [folder.operator(motif).instances[0] for motif in MOTIFS if motif != "cycle"]
    assert at_hub == [70_000, 70_000 * 69_999 // 2 + 70_000, 0, 0, 0]


def test_too_many_triangles_leave_counts_empty_and_edges_usable(tmp_path, monkeypatch):
    monkeypatch.setattr(catalogue, "MAX_INSTANCES", 10)
    folder = Folder(tmp_path, *SMALL["complete"])
    assert folder.counts() == dict.fromkeys(MOTIFS) | {"edge": 15, "wedge": 0, "triangle": 20}
    assert folder.listable() == ["edge", "wedge"]
    with pytest.raises(KgcError, match=r"20 triangles.*`motifs: \[edge\]`"):
        folder.incidence("triangle")
    assert folder.incidence("wedge").shape == (6, 0)
    assert folder.operator("edge").instances.tolist() == [5] * 6


def test_counts_that_cost_too_much_are_left_empty(tmp_path, monkeypatch):
    monkeypatch.setattr(census, "MAX_STEPS", 5)
    folder = Folder(tmp_path, *SMALL["complete"])
    assert folder.counts() == dict.fromkeys(MOTIFS) | {"edge": 15}
    with pytest.raises(KgcError, match="Counting triangles takes 20 steps"):
        folder.incidence("wedge")
