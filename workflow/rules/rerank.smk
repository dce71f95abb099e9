include: "rerank_inputs.smk"


rule hold_out:
    """A dataset without some of train, on which the ordinary rules train the re-ranker's bases."""
    input:
        **dataset_files(),
    output:
        **dataset_files(HOLDOUT),
    log:
        f"logs/hold_out/{HOLDOUT}.log",
    benchmark:
        f"logs/hold_out/{HOLDOUT}.tsv"
    wildcard_constraints:
        dataset="[^/@]+",
        share="[0-9.e-]+",
        most="[0-9]+",
    conda:
        CONDA
    resources:
        **requests("graph"),
    params:
        settings=settings_in_path(HoldoutSettings),
    message:
        "Holding out training triples of {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../scripts/hold_out.py"


rule path_statistics:
    """How often each sequence of relations leads to an answer of each relation."""
    input:
        **dataset_files(),
        whole=lambda w: list(dataset_files(w.dataset.partition("@")[0]).values()),
    output:
        PATHS,
    log:
        "logs/path_statistics/{dataset}/{max_length}-{per_entity}-{total}.log",
    benchmark:
        "logs/path_statistics/{dataset}/{max_length}-{per_entity}-{total}.tsv"
    conda:
        CONDA
    threads: graph_threads
    resources:
        **requests("reranking"),
    params:
        settings=settings_in_path(PathSettings),
    message:
        "Counting paths in {wildcards.dataset}"
    script:
        "../scripts/path_statistics.py"


rule ranker:
    """Fit the ranker, and gather it with its bases and path statistics in one folder."""
    input:
        unpack(ranker_inputs),
        summary=dataset_files()["summary"],
    output:
        files_in(TRAINING, RUN_FILES),
    log:
        "logs/train/{dataset}/{kind}-{fingerprint}-seed{seed}.log",
    benchmark:
        "logs/train/{dataset}/{kind}-{fingerprint}-seed{seed}.tsv"
    wildcard_constraints:
        kind="rerank",
    conda:
        CONDA
    threads: graph_threads
    resources:
        **requests("reranking"),
    params:
        settings=lambda w: rerank_settings(w).model_dump(mode="json"),
        name=lambda w, output: training_name(w),
    message:
        "Training {params.name} on {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../scripts/ranker.py"
