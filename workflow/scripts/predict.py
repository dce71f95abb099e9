from pathlib import Path

from kgcpipe.jobs.process import job

with job(snakemake.log[0], snakemake.threads) as threads:
    from kgcpipe.prediction.stage import write_predictions
    from kgcpipe.settings.predict import PredictSettings

    write_predictions(
        [Path(path).parent for path in snakemake.input.metrics],
        PredictSettings.model_validate(snakemake.params.settings),
        Path(snakemake.output.links),
        Path(snakemake.output.facts),
        threads,
    )
