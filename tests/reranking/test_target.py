"""Types, metapaths and a target relation."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import log_softmax

from kgcpipe.datasets.graph import both_directions
from kgcpipe.evidence.adjacency import build_adjacency
from kgcpipe.evidence.rules import mine_rules
from kgcpipe.ranking.metrics import mrr
from kgcpipe.ranking.ranks import rank_split
from kgcpipe.reranking import stage
from kgcpipe.reranking.families.family import BaseScorer, FamilyInputs
from kgcpipe.reranking.features import FeatureExtractor, plan_features
from kgcpipe.reranking.fit import fit_ranker
from kgcpipe.runs.folder import read_record, read_tensors
from kgcpipe.settings.rerank import PathSettings, RerankSettings
from tests.toys import dataset_of, scorer_of

BINDS, CAUSES, RESEMBLES, TREATS = range(4)
TYPES = np.repeat(["drug", "gene", "disease"], [60, 30, 30])


@pytest.fixture(scope="module")
def clinic():
    """A drug treats the diseases that its genes cause. Resemblance is noise."""
    rng = np.random.default_rng(0)
    genes = {drug: rng.choice(30, 2, replace=False) + 60 for drug in range(60)}
    facts = [[drug, BINDS, gene] for drug in genes for gene in genes[drug]]
    facts += [[gene, CAUSES, gene + 30] for gene in range(60, 90)]
    facts += [[drug, RESEMBLES, other] for drug, other in rng.integers(60, size=(90, 2))]
    treats = rng.permutation([[drug, TREATS, gene + 30] for drug in genes for gene in genes[drug]])
    dataset = dataset_of([*facts, *treats[24:]], treats[:12], treats[12:24], 120, 4)
    dataset.attributes.entities["types"] = [[name] for name in TYPES]
    dataset.attributes.relations["target"] = np.arange(4) == TREATS
    return dataset


class EvenScorer:
    def scores(self, entities, directions):
        return np.zeros((len(entities), 120), np.float32)


def described(dataset, entity, direction):
    """A query's candidates, and its columns by name."""
    rules = mine_rules(build_adjacency(dataset.train, 120, 4), PathSettings(max_length=3))
    bases = [BaseScorer(EvenScorer(), None)]
    inputs = FamilyInputs(dataset.graph("train"), dataset.attributes, rules, bases)
    plan = plan_features(inputs, RerankSettings())
    # Behind other queries, so that its row in the batch matters.
    queries = np.array([0, 1, entity]), np.array([BINDS, direction, direction])
    *_, (shortlist, _) = FeatureExtractor(inputs, plan, 128).shortlists(*queries)
    return shortlist.candidates, dict(zip(plan.features, shortlist.features.T, strict=True))


@pytest.mark.parametrize(("entity", "direction"), [(7, TREATS), (95, TREATS + 4)])
def test_metapath_columns_are_products_of_degree_weighted_matrices(clinic, entity, direction):
    edges = np.zeros((8, 120, 120))
    starts, directions, ends = both_directions(clinic.train, 4).T
    edges[directions, starts, ends] = 1
    candidates, columns = described(clinic, entity, direction)
    names = [name for name in columns if name.startswith("metapath_")]
    assert {"metapath_3_0_1", "metapath_3_0_4_3", "metapath_3_2+6_3"} <= set(names)
    for name in names:
        counts = np.eye(120)
        for step in name.split("_")[2:]:
            matrix = edges[list(map(int, step.split("+")))].sum(axis=0)
            counts = counts @ (matrix / np.sqrt(np.outer(matrix.sum(1), matrix.sum(0)).clip(1)))
        expected = counts[entity, candidates] if direction == TREATS else counts[candidates, entity]
        assert columns[name] == pytest.approx(expected, abs=1e-6)


def test_only_entities_of_a_fitting_type_are_candidates(clinic):
    candidates, columns = described(clinic, 7, TREATS)
    treats = clinic.train[clinic.train[:, 1] == TREATS]
    assert set(candidates) == set(range(90, 120)) - set(treats[treats[:, 0] == 7, 2])
    assert columns["type_rate"] == pytest.approx(len(treats) / 31)
    assert columns["type_pair"] == pytest.approx(len(treats) / (len(treats) + 1))
    assert not columns["type_like_query"].any()


@pytest.mark.parametrize(("entity", "direction"), [(7, TREATS), (95, TREATS + 4), (3, CAUSES)])
def test_type_columns_with_several_types_or_none_are_dense_products(clinic, entity, direction):
    has = np.random.default_rng(1).random((120, 4)) < 0.4
    entities = clinic.attributes.entities.assign(types=[list(np.flatnonzero(row)) for row in has])
    mixed = replace(clinic, attributes=replace(clinic.attributes, entities=entities))
    candidates, columns = described(mixed, entity, direction)

    types = has.astype(float)
    votes = types / types.sum(1, keepdims=True).clip(1)
    triples = both_directions(clinic.train, 4)
    askers, _, answers = triples[triples[:, 1] == direction].T
    known, rates = answers[askers == entity], types[answers].sum(0) / (types.sum(0) + 1)
    after_own = votes[entity] @ votes[askers].T @ types[answers]
    expected = {
        "type_rate": votes @ rates,
        "type_rate_most": (types * rates).max(1),
        "type_pair": votes @ after_own / (after_own.max() + 1),
        "type_like_query": types @ votes[entity],
        "type_like_known": votes @ types[known].sum(0) / (len(known) + 1),
    }
    for name, column in expected.items():
        assert columns[name] == pytest.approx(column[candidates], abs=1e-5), name


def test_types_bar_nobody_where_known_answers_often_do_not_fit(clinic):
    strays = [[0, TREATS, 60], [1, TREATS, 60], [2, TREATS, 61], [3, TREATS, 61]]
    candidates, columns = described(
        replace(clinic, train=np.vstack([clinic.train, strays])), 7, TREATS
    )
    assert set(TYPES[candidates]) == {"drug", "gene", "disease"}
    assert np.array_equal(columns["type_fits"], TYPES[candidates] == "disease")


def test_a_targets_ranker_learns_its_relation_and_leaves_the_others_to_the_base(rerank, clinic):
    run = rerank(clinic)
    assert {"types", "metapaths"} <= set(read_record(run)["families"])
    trained = read_tensors(run)["members.0.by_relation"].any(axis=1)
    assert np.flatnonzero(trained).tolist() == [TREATS, TREATS + 4]
    scorer, base = scorer_of(run), scorer_of(run / "bases/0")
    assert mrr(rank_split(scorer, clinic, "test")) > 0.9 > 2 * mrr(rank_split(base, clinic, "test"))
    queries = np.array([3, 3, 70]), np.array([BINDS, TREATS, CAUSES])
    assert np.allclose(
        scorer.scores(*queries)[::2], log_softmax(base.scores(*queries), 1)[::2], atol=1e-5
    )


def test_further_holdouts_hide_what_has_seen_their_answers(rerank, clinic, monkeypatch):
    given = []
    monkeypatch.setattr(stage, "fit_ranker", lambda *args: given.extend(args) or fit_ranker(*args))
    names = read_record(rerank(clinic))["features"]
    _, train, valid = given
    blank = train.features[:, 0].isnan().numpy()
    further = blank.any(axis=1)
    assert 3 * (~further).sum() < further.sum() < len(further)
    assert (blank[further] == [name.startswith(("base", "path_")) for name in names]).all()
    assert valid.features.isfinite().all()
