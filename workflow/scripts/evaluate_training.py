from pathlib import Path

from kgcpipe.jobs.process import job

with job(snakemake.log[0], snakemake.threads) as threads:
    from kgcpipe.runs.evaluate import evaluate_run

    from kgcpipe.runs.layout import CHECKPOINT

    training = Path(snakemake.input[0]).parent
    evaluate_run(training, snakemake.params.hits, threads, Path(snakemake.output.metrics).parent)
    (training / CHECKPOINT).unlink(missing_ok=True)  # as publishing does
