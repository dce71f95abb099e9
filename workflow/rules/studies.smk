include: "studies_inputs.smk"


rule evaluate_training:
    """A training's ranks and metrics, once for all the studies that have it."""
    input:
        files_in("results/trainings/{dataset}/{training}", RUN_FILES),
        rerun_unrecorded(f"{EVALUATION}/metrics.json"),
        summary=dataset_files()["summary"],
    output:
        ranks=f"{EVALUATION}/ranks.parquet",
        metrics=f"{EVALUATION}/metrics.json",
    log:
        "logs/evaluate_training/{dataset}/{training}.log",
    benchmark:
        "logs/evaluate_training/{dataset}/{training}.tsv"
    wildcard_constraints:
        training="[^/]+",
    priority: 1
    conda:
        CONDA
    threads: graph_threads
    resources:
        **requests("scoring"),
    params:
        hits=list(settings.evaluate.hits),
    message:
        "Evaluating {wildcards.training} on {wildcards.dataset}"
    script:
        "../scripts/evaluate_training.py"


rule study:
    """A row a variant, a figure, and the settings that are best on valid."""
    input:
        unpack(study_runs),
    output:
        table=f"{STUDY}.csv",
        figure=f"{STUDY}.png",
        best=f"{STUDY}.yaml",
    log:
        "logs/study/{study}/{dataset}.log",
    wildcard_constraints:
        study="[^/]+",
    localrule: True
    conda:
        CONDA
    params:
        job=lambda w: chosen_study(w).job(),
        seeds=len(settings.seeds),
        built_in=lambda w: w.study not in settings.studies and w.dataset not in settings.datasets,
    message:
        "Writing {output.table}"
    script:
        "../scripts/study.py"


rule published_tables:
    """The result table beside published figures, as Markdown and LaTeX."""
    input:
        table="results/tables/{dataset}.csv",
    output:
        markdown="results/tables/{dataset}.md",
        latex="results/tables/{dataset}.tex",
    log:
        "logs/published_tables/{dataset}.log",
    localrule: True
    conda:
        CONDA
    params:
        built_in=lambda w: w.dataset not in settings.datasets,
    message:
        "Writing {output.markdown} and {output.latex}"
    script:
        "../scripts/published_tables.py"
