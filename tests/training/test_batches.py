from collections import Counter

import numpy as np
import pytest
import torch

from kgcpipe.settings.neural import TrainSettings
from kgcpipe.training.batches import GraphExamples
from kgcpipe.training.neural import target_repeats
from tests.training.parts import toy_graph


@pytest.mark.parametrize("min_steps", [1, 7, 80, 10_000])
def test_batches_shrink_only_to_reach_the_steps_of_an_epoch(toy_folder, device, min_steps):
    graph = toy_graph(toy_folder)
    settings = TrainSettings(examples="triples", batch_size=32, min_steps=min_steps)
    batches, count = GraphExamples(settings, graph, device).batches(0), 2 * len(graph.triples)
    assert batches.steps >= min(min_steps, count // 2)
    assert (batches.size == 32) == (count >= 32 * min_steps)
    assert batches.size >= 2
    assert batches.shuffle(0, device).unique().tolist() == list(range(count))


@pytest.mark.parametrize(("targets", "times"), [(10_000, 1), (5000, 1), (100, 11), (1, 100)])
def test_only_a_small_target_is_repeated(targets, times):
    repeats = target_repeats(np.arange(10_000) < targets, share=0.1)
    assert repeats.tolist() == [times] * targets + [1] * (10_000 - targets)


@pytest.mark.parametrize("kind", ["triples", "queries"])
def test_an_epoch_asks_as_often_as_the_repeats_say(toy_folder, device, kind):
    graph = toy_graph(toy_folder)
    repeats = 1 + np.arange(len(graph.triples)) % 3
    examples = GraphExamples(TrainSettings(examples=kind, negatives=5), graph, device, repeats)
    expected = {}
    for (head, relation, tail), times in zip(graph.triples.tolist(), repeats, strict=True):
        for query in ((head, relation), (tail, relation + 3)):
            expected.setdefault(query, []).append(times)
    batch = examples.batch(torch.arange(examples.batches(0).count, device=device))
    asked = Counter(zip(batch.entities.tolist(), batch.relations.tolist(), strict=True))
    join = sum if kind == "triples" else max
    assert asked == {query: join(times) for query, times in expected.items()}
