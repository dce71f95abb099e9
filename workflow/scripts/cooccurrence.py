from pathlib import Path

from kgcpipe.jobs.process import job

with job(snakemake.log[0], snakemake.threads):
    from kgcpipe.graph.stages import write_cooccurrence

    matrix = Path(snakemake.output.matrix)
    write_cooccurrence(matrix.parent, snakemake.wildcards.motif, matrix)
