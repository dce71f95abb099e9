from pathlib import Path

from kgcpipe.jobs.process import job

with job(snakemake.log[0], snakemake.threads):
    from kgcpipe.graph.stages import write_incidence

    write_incidence(
        Path(snakemake.input.edges), snakemake.wildcards.motif, Path(snakemake.output.matrix)
    )
