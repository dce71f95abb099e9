from pathlib import Path

from kgcpipe.jobs.process import job

with job(snakemake.log[0], snakemake.threads):
    from kgcpipe.reporting.report import write_report

    write_report(
        snakemake.wildcards.dataset,
        Path(snakemake.input.summary).parent,
        [Path(path).parent for path in snakemake.input.metrics],
        Path(snakemake.input.facts),
        Path(snakemake.output.page),
    )
