from pathlib import Path

from kgcpipe.jobs.process import job

with job(snakemake.log[0], snakemake.threads) as threads:
    from kgcpipe.reranking.stage import Sources, fit_run
    from kgcpipe.runs.layout import RUN_FILES
    from kgcpipe.settings.rerank import RerankSettings

    def sources(part):
        inputs = snakemake.input
        return Sources(
            Path(inputs[f"{part}_dataset"][0]).parent,
            Path(inputs[f"{part}_rules"]),
            [Path(file).parent for file in inputs[f"{part}_bases"][:: len(RUN_FILES)]],
        )

    settings = RerankSettings(**snakemake.params.settings)
    fit_run(
        settings,
        int(snakemake.wildcards.seed),
        sources("whole"),
        sources("holdout") if settings.fit_on == "train" else None,
        Path(snakemake.output[0]).parent,
        threads,
    )
