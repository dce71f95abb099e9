import numpy as np
import pandas as pd

from kgcpipe.datasets.dataset import save_dataset
from kgcpipe.graph.expand import read_edges, write_edges
from tests.toys import named_dataset


def test_edges_are_train_then_inverses_then_a_loop_for_every_entity(tmp_path):
    names = pd.Index(["a", "b", "c", "only in test"])
    train = np.array([[0, 1, 2], [1, 0, 1]])
    valid, test = np.array([[0, 0, 1]]), np.array([[3, 1, 0]])
    save_dataset(named_dataset(names, ["r", "r_inverse"], train, valid, test), tmp_path)

    write_edges(tmp_path, tmp_path / "edges.npz")

    inverses = [[2, 3, 0], [1, 2, 1]]
    loops = [[entity, 4, entity] for entity in range(4)]
    assert read_edges(tmp_path / "edges.npz").tolist() == train.tolist() + inverses + loops
