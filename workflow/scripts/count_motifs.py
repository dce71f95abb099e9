from pathlib import Path

from kgcpipe.jobs.process import job

with job(snakemake.log[0], snakemake.threads):
    from kgcpipe.graph.stages import write_counts

    write_counts(Path(snakemake.input.edges), Path(snakemake.output.counts))
