from pathlib import Path

from kgcpipe.kinds.run import Run
from kgcpipe.ranking.scorer import Scorer


def load_scorer(folder: Path) -> Scorer:
    run = Run(folder)
    return run.model.on(run.dataset.graph("train"))
