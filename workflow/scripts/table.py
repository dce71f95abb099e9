from pathlib import Path

from kgcpipe.jobs.process import job

with job(snakemake.log[0], snakemake.threads):
    from kgcpipe.reporting.table import write_table

    write_table(
        [Path(path).parent for path in snakemake.input.metrics], Path(snakemake.output.table)
    )
