"""A trained model over another graph than its own, and carried over to one."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from kgcpipe.datasets.graph import Graph, Questions, both_directions
from kgcpipe.errors import KgcError
from kgcpipe.graph.catalogue import MOTIFS
from kgcpipe.kinds.carry import carry_over
from kgcpipe.kinds.kind import Compute
from kgcpipe.kinds.run import Run
from kgcpipe.models.network import Network, TrainingGraph
from kgcpipe.models.scorer import NeuralScorer, load_weights
from kgcpipe.ranking.metrics import mrr
from kgcpipe.ranking.ranks import rank_questions
from tests.toys import dataset_of, job_of, prepare, train
from tests.training.parts import toy_graph

QUERIES = np.arange(30), np.arange(30) % 6
CPU = Compute("cpu", 1)


@pytest.fixture(scope="module", params=["complex", "se-kgc-concat", "clgat"])
def run(request, toy_folder, tmp_path_factory):
    job = job_of(request.param, dim=8, encoder={"width": None}, train={"epochs": 2})
    return Run(train(toy_folder, tmp_path_factory.mktemp("run"), job))


def test_the_order_of_the_triples_changes_no_score(run):
    own = run.dataset.graph("train")
    stored, encoded = (run.model.on(g) for g in (own, replace(own, triples=own.triples[::-1])))
    assert encoded.scores(*QUERIES) == pytest.approx(stored.scores(*QUERIES), abs=1e-4)


def test_an_encoder_and_its_motifs_read_the_graph_that_is_given(run, tmp_path):
    larger = run.dataset.graph("train", "valid", "test")
    staged = prepare(replace(run.dataset, train=larger.triples), tmp_path)
    network = Network(run.settings, toy_graph(staged, run.settings.motifs), torch.device("cpu"))
    load_weights(network, run.tensors())
    random_state = torch.get_rng_state()
    scores = run.model.on(larger).scores(*QUERIES)
    assert torch.equal(torch.get_rng_state(), random_state)
    assert scores == pytest.approx(NeuralScorer.of(network).scores(*QUERIES), abs=1e-5)
    own = run.model.on(run.dataset.graph("train")).scores(*QUERIES)
    assert np.array_equal(scores, own) == network.is_shallow


def test_motifs_computed_on_the_spot_are_those_of_the_stages(run, toy_folder):
    computed = TrainingGraph.of(run.dataset.graph("train"), list(MOTIFS)).operators
    for motif, staged in toy_graph(toy_folder, MOTIFS).operators.items():
        assert (computed[motif].matrix != staged.matrix).nnz == 0
        assert np.array_equal(computed[motif].instances, staged.instances)


def test_a_new_entity_is_refused_by_name(run, tmp_path):
    grown = Graph(run.dataset.vocabulary.grown(["stranger"]), np.array([[30, 0, 1]]))
    for use in (run.model.on, lambda graph: carry_over(run, graph, tmp_path, CPU)):
        with pytest.raises(KgcError, match="none for 'stranger'"):
            use(grown)


def test_a_carry_over_repeats_and_changes_nothing_without_new_facts(run, tmp_path):
    def weights(name, *splits):
        carried = carry_over(run, run.dataset.graph(*splits), tmp_path / name, CPU)
        return (carried.folder / "model.safetensors").read_bytes()

    measured = (run.folder / "model.safetensors").read_bytes()
    assert weights("a", "train", "valid") == weights("b", "train", "valid") != measured
    assert weights("c", "train") == measured


def test_carried_scores_keep_the_measured_spread(run, tmp_path):
    own, larger = run.dataset.graph("train"), run.dataset.graph("train", "valid", "test")
    carried = carry_over(run, larger, tmp_path, CPU).model
    queries = both_directions(own.triples, 3).T[:2]
    expected = run.model.on(own).scores(*queries).std(axis=1).mean()
    for graph in (larger, replace(larger, triples=larger.triples[::-1])):
        scorer = carried.on(graph)
        scores = scorer.scores(*queries)
        assert scores.std(axis=1).mean() == pytest.approx(expected, rel=0.03)
        assert scorer.scores_among(*queries, np.arange(3)) == pytest.approx(scores[:, :3], abs=1e-4)


def test_a_carry_over_learns_the_new_facts_and_keeps_the_old(tmp_path):
    rng = np.random.default_rng(0)
    facts = rng.permutation(np.unique(rng.integers([60, 3, 60], size=(600, 3)), axis=0))
    dataset = dataset_of(facts[40:], facts[40:], facts[:40], 60, 3)
    job = job_of("complex", dim=64, train={"epochs": 60, "patience": 60, "batch_size": 32})
    measured = Run(train(prepare(dataset, tmp_path / "data"), tmp_path / "run", job))
    graph = dataset.graph("train", "test")
    carried = carry_over(measured, graph, tmp_path / "carried", CPU)

    def quality(run, triples):
        return mrr(rank_questions(run.model.on(graph), Questions(graph, triples, facts)))

    # The facts are random, so only training on them can raise their ranks.
    assert quality(carried, dataset.test) > 2 * quality(measured, dataset.test)
    assert quality(carried, dataset.train) > 0.95 * quality(measured, dataset.train)
