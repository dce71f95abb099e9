from pathlib import Path

from kgcpipe.jobs.process import job

with job(snakemake.log[0], snakemake.threads):
    from kgcpipe.datasets.build import build_dataset
    from kgcpipe.datasets.sources import SOURCE_DIGEST
    from kgcpipe.files import atomic_path
    from kgcpipe.planning.plan import digest
    from kgcpipe.settings.datasets import DatasetSettings

    folder = Path(snakemake.output.summary).parent
    settings = snakemake.params.settings or {"path": Path(snakemake.input[0]).parent}
    build_dataset(DatasetSettings.model_validate(settings), folder)
    with atomic_path(folder / SOURCE_DIGEST) as partial:
        partial.write_text(digest([snakemake.params.settings, snakemake.params.content]), "utf-8")
