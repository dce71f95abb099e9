from pathlib import Path

from kgcpipe.jobs.process import job

with job(snakemake.log[0], snakemake.threads) as threads:
    from kgcpipe.evidence.rules import write_rules
    from kgcpipe.settings.rerank import PathSettings

    write_rules(
        Path(snakemake.input.summary).parent,
        PathSettings(**snakemake.params.settings),
        Path(snakemake.output[0]),
        threads,
        sized_on=Path(snakemake.input.whole[0]).parent,
        replays=True,
    )
