"""`kgcpipe.load`."""

from os import PathLike
from pathlib import Path

from kgcpipe.prediction.choice import find_runs
from kgcpipe.prediction.predictor import Predictor


def load(folder: str | PathLike[str], model: str | None = None) -> Predictor:
    """Open a run folder, a model's folder of seeds, or a dataset's folder of models.

    Of several models, the one that is best on valid is opened, unless `model` names another.
    """
    return Predictor(find_runs(Path(folder), model))
