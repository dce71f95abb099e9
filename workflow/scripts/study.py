from pathlib import Path

from kgcpipe.jobs.process import job

with job(snakemake.log[0], snakemake.threads):
    from kgcpipe.studies.stage import Runs, write_study

    trainings = [Path(path).parent for path in snakemake.input.records]
    evaluations = [Path(path).parent for path in snakemake.input.metrics]
    seeds = snakemake.params.seeds
    write_study(
        snakemake.wildcards.study,
        snakemake.wildcards.dataset,
        snakemake.params.job,
        [
            Runs(trainings[first : first + seeds], evaluations[first : first + seeds])
            for first in range(0, len(trainings), seeds)
        ],
        snakemake.params.built_in,
        Path(snakemake.output.table),
    )
