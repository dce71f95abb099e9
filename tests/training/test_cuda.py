import pytest
import torch

from tests.toys import job_of
from tests.training.parts import stepper_of

pytestmark = pytest.mark.cuda


def on_card(folder, model, **changes):
    return stepper_of(folder, job_of(model, **changes).settings(30, 150), torch.device("cuda"))


@pytest.mark.parametrize("model", ["complex", "compgcn", "clgat", "se-kgc-concat"])
@pytest.mark.parametrize("captures", [False, True])
def test_steps_never_wait_for_the_card(toy_folder, model, captures):
    stepper, order = on_card(toy_folder, model, train={"batch_size": 8})
    stepper._captures &= captures
    for number in range(5):
        stepper.step(order[number], number)
    torch.cuda.set_sync_debug_mode("error")
    try:
        losses = [stepper.step(order[number], number) for number in range(5, 10)]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert torch.stack(losses).isfinite().all()


def test_a_captured_step_follows_the_plain_one(toy_folder):
    def losses(captures):
        train = {"batch_size": 8, "precision": "float32", "epochs": 1}
        changes = {"encoder": {"dropout": 0}, "decoder": {"name": "distmult"}, "train": train}
        stepper, order = on_card(toy_folder, "compgcn", **changes)
        stepper._captures = captures
        return [stepper.step(order[number], number).item() for number in range(10)]

    assert losses(True) == pytest.approx(losses(False), rel=1e-2)
