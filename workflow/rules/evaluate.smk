rule evaluate:
    """Filtered ranks of the valid and test triples, and their metrics."""
    input:
        files_in(RUN, RUN_FILES),
        summary=dataset_files()["summary"],
    output:
        ranks=f"{RUN}/ranks.parquet",
        metrics=f"{RUN}/metrics.json",
    log:
        "logs/evaluate/{dataset}/{model}-seed{seed}.log",
    benchmark:
        "logs/evaluate/{dataset}/{model}-seed{seed}.tsv"
    priority: 1
    conda:
        CONDA
    threads: graph_threads
    resources:
        **requests("scoring"),
    params:
        hits=list(settings.evaluate.hits),
    message:
        "Evaluating {wildcards.model} on {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../scripts/evaluate.py"


rule table:
    """A row a model: mean and spread over the seeds."""
    input:
        metrics=run_files("metrics.json"),
        motifs=motif_listing,
    output:
        table=report(
            "results/tables/{dataset}.csv",
            caption="../captions/table.rst",
            category="{dataset}",
        ),
    log:
        "logs/table/{dataset}.log",
    localrule: True
    conda:
        CONDA
    params:
        rows=list(settings.models),  # Snakemake ignores the order of inputs
    message:
        "Writing {output.table}"
    script:
        "../scripts/table.py"
