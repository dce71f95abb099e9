from pathlib import Path

from kgcpipe.jobs.process import job

with job(snakemake.log[0], snakemake.threads):
    from kgcpipe.datasets.download import download

    download(snakemake.wildcards.dataset, Path(snakemake.output[0]).parent, snakemake.params.mirror)
