from pathlib import Path

from kgcpipe.jobs.process import job

with job(snakemake.log[0], snakemake.threads) as threads:
    from kgcpipe.runs.evaluate import evaluate_run

    evaluate_run(Path(snakemake.output.metrics).parent, snakemake.params.hits, threads)
