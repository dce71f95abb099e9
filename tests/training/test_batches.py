import pytest

from kgcpipe.settings.neural import TrainSettings
from kgcpipe.training.batches import GraphExamples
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
