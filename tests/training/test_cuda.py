import pytest
import torch

from kgcpipe.graph.expand import read_edges
from kgcpipe.graph.operators import load_operator
from kgcpipe.models.network import TrainingGraph
from kgcpipe.training.step import Trainer
from tests.toys import job_of

pytestmark = pytest.mark.cuda


def trainer_of(folder, model, **changes):
    settings = job_of(model, **changes).settings(30, 150)
    operators = {motif: load_operator(folder, motif) for motif in settings.motifs}
    graph = TrainingGraph(30, 3, read_edges(folder / "edges.npz"), operators)
    trainer = Trainer(settings, graph, 0, torch.device("cuda"))
    trainer.objective.start_epoch()
    return trainer


@pytest.mark.parametrize("model", ["complex", "compgcn", "clgat", "se-kgc-concat"])
@pytest.mark.parametrize("captures", [False, True])
def test_steps_never_wait_for_the_card(toy_folder, model, captures):
    trainer = trainer_of(toy_folder, model, train={"batch_size": 8})
    trainer._captures &= captures
    order = trainer.examples.shuffle(0, 0)
    for number in range(5):
        trainer.step(order[number], number)
    torch.cuda.set_sync_debug_mode("error")
    try:
        losses = [trainer.step(order[number], number) for number in range(5, 10)]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert torch.stack(losses).isfinite().all()


def test_a_captured_step_follows_the_plain_one(toy_folder):
    def losses(captures):
        train = {"batch_size": 8, "precision": "float32", "epochs": 1}
        changes = {"encoder": {"dropout": 0}, "decoder": {"name": "distmult"}, "train": train}
        trainer = trainer_of(toy_folder, "compgcn", **changes)
        trainer._captures = captures
        order = trainer.examples.shuffle(0, 0)
        return [trainer.step(order[number], number).item() for number in range(10)]

    assert losses(True) == pytest.approx(losses(False), rel=1e-2)
