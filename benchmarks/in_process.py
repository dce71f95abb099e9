"""Stages as plain calls, with no Snakemake and with the imports done."""

import kgcpipe
from benchmarks.harness import BenchmarkTask, Work
from kgcpipe.graph.catalogue import cooccurrence_needed, cooccurrence_path
from kgcpipe.graph.stages import write_cooccurrence


def cooccurrence(task: BenchmarkTask) -> Work:
    """The matrices that training reads, from the incidence files to files of their own."""

    def call() -> None:
        for motif in cooccurrence_needed(task.settings.motifs):
            path = cooccurrence_path(task.folder / "scratch", motif)
            write_cooccurrence(task.motif_folder, motif, path)

    return Work(call)


def table(task: BenchmarkTask) -> Work:
    """The stages that `commands.table` has Snakemake run."""
    settings = {"train": {"epochs": task.settings.train.epochs}, "device": task.device}
    return Work(lambda: kgcpipe.fit(task.dataset, models=["compgcn"], **settings).table())
