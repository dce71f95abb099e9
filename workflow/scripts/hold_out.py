from pathlib import Path

from kgcpipe.jobs.process import job

with job(snakemake.log[0], snakemake.threads):
    from kgcpipe.reranking.holdout import write_holdout
    from kgcpipe.settings.rerank import HoldoutSettings

    write_holdout(
        Path(snakemake.input.summary).parent,
        HoldoutSettings(**snakemake.params.settings),
        int(snakemake.wildcards.seed),
        Path(snakemake.output.summary).parent,
    )
