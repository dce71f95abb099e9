from pathlib import Path

from kgcpipe.jobs.process import job

with job(snakemake.log[0], snakemake.threads):
    from kgcpipe.studies.tables import write_tables

    write_tables(
        snakemake.wildcards.dataset,
        snakemake.params.built_in,
        Path(snakemake.input.table),
        Path(snakemake.output.markdown),
        Path(snakemake.output.latex),
    )
