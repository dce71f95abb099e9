rule predict:
    """New links with probability and evidence, from the model that is best on valid."""
    input:
        files=run_files(*RUN_FILES, models=COMPARED),
        metrics=run_files("metrics.json", models=COMPARED),
        queries=as_inputs(settings.predict.input_files()),
        summary=dataset_files()["summary"],
    output:
        links=report(
            "results/predictions/{dataset}.csv",
            caption="../captions/predictions.rst",
            category="{dataset}",
        ),
        facts="results/predictions/{dataset}.json",
    log:
        "logs/predict/{dataset}.log",
    benchmark:
        "logs/predict/{dataset}.tsv"
    conda:
        CONDA
    threads: graph_threads
    resources:
        **requests("scoring"),
    params:
        settings=settings.predict.model_dump(mode="json"),
        content=lambda w: contents(settings.predict.input_files()),
    message:
        "Writing {output.links}"
    script:
        "../scripts/predict.py"
