from pathlib import Path

from kgcpipe.jobs.process import job

with job(snakemake.log[0], snakemake.threads):
    from kgcpipe.datasets.build import build_dataset
    from kgcpipe.settings.datasets import DatasetSettings

    settings = snakemake.params.settings or {"path": Path(snakemake.input[0]).parent}
    build_dataset(DatasetSettings.model_validate(settings), Path(snakemake.output.summary).parent)
