rule report:
    """One self-contained page."""
    input:
        **dataset_files(),
        files=run_files("ranks.parquet", "history.csv", "settings.json", models=COMPARED),
        metrics=run_files("metrics.json", models=COMPARED),
        facts="results/predictions/{dataset}.json",
    output:
        page=report(
            "results/reports/{dataset}.html",
            caption="../captions/report.rst",
            category="{dataset}",
        ),
    log:
        "logs/report/{dataset}.log",
    benchmark:
        "logs/report/{dataset}.tsv"
    localrule: True
    conda:
        CONDA
    message:
        "Writing {output.page}"
    script:
        "../scripts/report.py"
