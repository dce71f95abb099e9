from pathlib import Path

from kgcpipe.jobs.process import job

with job(snakemake.log[0], snakemake.threads):
    from kgcpipe.runs.folder import publish_run

    publish_run(
        Path(snakemake.input[0]).parent,
        Path(snakemake.output[0]).parent,
        model=snakemake.wildcards.model,
        recipe=snakemake.params.recipe,
    )
