"""The training stage: from a dataset and settings to a run folder."""

import hashlib
import time
from pathlib import Path
from typing import Any

from kgcpipe.datasets.dataset import Dataset, load_dataset
from kgcpipe.datasets.split import require_split
from kgcpipe.graph.expand import read_edges
from kgcpipe.graph.operators import load_operator
from kgcpipe.models.frequency import count_answers
from kgcpipe.planning.plan import deciding, digest, settings_for
from kgcpipe.runs.folder import exclusive, write_run
from kgcpipe.runs.layout import CHECKPOINT
from kgcpipe.settings.neural import NeuralSettings


def train_run(
    job: dict[str, Any],
    seed: int,
    dataset_folder: Path,
    edges_path: Path,
    motif_folder: Path,
    folder: Path,
    *,
    device: str = "auto",
    threads: int | None = None,
    checkpoint_seconds: float = 120,
    title: str = "model",
    sized_for: int | None = None,
) -> None:
    """Train, or continue from the checkpoint in `folder`.

    The last checkpoint stays until the run is published. If the workflow dies before it learns
    of this job's success and asks again, the run is written from there without training.
    A hold-out is `sized_for` all training triples, so that it keeps its dataset's size class.
    """
    dataset = load_dataset(dataset_folder)
    require_split(dataset)
    settings = settings_for(job, dataset.num_entities, sized_for or len(dataset.train))
    with exclusive(folder):
        if isinstance(settings, NeuralSettings):
            # Only neural models pay for importing torch.
            from kgcpipe.models.network import TrainingGraph
            from kgcpipe.training.checkpoint import Checkpoint
            from kgcpipe.training.neural import fit_neural

            operators = {motif: load_operator(motif_folder, motif) for motif in settings.motifs}
            edges = read_edges(edges_path)
            identity = digest([deciding(settings), seed, _data_digest(dataset)])
            fitted = fit_neural(
                settings,
                seed,
                dataset,
                TrainingGraph(dataset.num_entities, dataset.num_relations, edges, operators),
                Checkpoint(folder / CHECKPOINT, identity),
                title=title,
                device_name=device,
                threads=threads,
                checkpoint_seconds=checkpoint_seconds,
            )
        else:
            started = time.monotonic()
            fitted = {"tensors": count_answers(dataset.train, dataset.num_relations), "history": []}
            fitted["train_seconds"] = round(time.monotonic() - started, 3)
        write_run(folder, dataset, kind=settings.kind, settings=settings, seed=seed, **fitted)


def _data_digest(dataset: Dataset) -> list[Any]:
    splits = [hashlib.sha256(ids.tobytes()).hexdigest() for ids in (dataset.train, dataset.valid)]
    return [dataset.num_entities, dataset.num_relations, *splits]
