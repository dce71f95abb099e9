from pathlib import Path

from kgcpipe.jobs.process import job

with job(snakemake.log[0], snakemake.threads):
    from kgcpipe.graph.expand import write_edges

    write_edges(Path(snakemake.input.summary).parent, Path(snakemake.output.edges))
