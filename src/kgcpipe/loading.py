"""`kgcpipe.load`."""

from os import PathLike
from pathlib import Path

from kgcpipe.prediction.choice import open_predictor
from kgcpipe.prediction.predictor import Predictor


def load(folder: str | PathLike[str], model: str | None = None) -> Predictor:
    """Open a run folder, a model's folder of seeds, or a dataset's folder of models.

    Of several models, the one that is best on valid is opened, unless `model` names another.
    A dataset's folder answers from all facts, and the others are the models as measured.
    """
    return open_predictor(Path(folder), model)
