"""Stages as plain calls, with no Snakemake and with the imports done."""

import shutil

from kgcpipe.runs.evaluate import evaluate_run
from kgcpipe.training.run import train_run

from benchmarks.harness import Task, Work
from kgcpipe.datasets.build import build_dataset
from kgcpipe.datasets.download import download
from kgcpipe.graph.catalogue import cooccurrence_needed, cooccurrence_path
from kgcpipe.graph.expand import write_edges
from kgcpipe.graph.stages import write_cooccurrence
from kgcpipe.planning.config import parse_config
from kgcpipe.reporting.table import write_table
from kgcpipe.runs.folder import publish_run
from kgcpipe.settings.datasets import DatasetSettings


def cooccurrence(task: Task) -> Work:
    """The matrices that training reads, from the incidence files to files of their own."""

    def call() -> None:
        for motif in cooccurrence_needed(task.settings.motifs):
            path = cooccurrence_path(task.folder / "scratch", motif)
            write_cooccurrence(task.motif_folder, motif, path)

    return Work(call)


def table(task: Task) -> Work:
    """The stages that `commands.table` has Snakemake run."""
    config = parse_config({"train": {"epochs": task.settings.train.epochs}})
    plan, folder = config.plan("compgcn"), task.folder / "scratch"
    raw, dataset, edges, training, run = (
        folder / name for name in ("raw", "dataset", "edges.npz", "training", "run")
    )

    def call() -> None:
        shutil.rmtree(folder, ignore_errors=True)
        download(task.dataset, raw)
        build_dataset(DatasetSettings(path=raw), dataset)
        write_edges(dataset, edges)
        train_run(
            plan.job(),
            0,
            dataset,
            edges,
            folder,
            training,
            device=task.device,
            threads=task.threads,
        )
        publish_run(training, run, model="compgcn", recipe=plan.recipe)
        evaluate_run(run, config.evaluate.hits, task.threads)
        write_table([run], folder / "table.csv")

    return Work(call)
