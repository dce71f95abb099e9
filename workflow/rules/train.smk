rule train:
    """One model, on one dataset, with one seed. The checkpoint is no output, so it outlives a kill."""
    input:
        **dataset_files(),
        edges=EDGES,
        motifs=lambda w: motif_files(
            w.dataset,
            motif_catalogue.cooccurrence_needed(training_plan(w).motifs),
            "cooccurrence",
        ),
    output:
        files_in(TRAINING, RUN_FILES),
    log:
        "logs/train/{dataset}/{kind}-{fingerprint}-seed{seed}.log",
    benchmark:
        "logs/train/{dataset}/{kind}-{fingerprint}-seed{seed}.tsv"
    wildcard_constraints:
        kind="neural|frequency",
    conda:
        CONDA
    threads: training_threads
    resources:
        **as_resources(training_request),
        gpu=lambda w: needs.gpus(w.kind, settings),
    params:
        job=lambda w: training_plan(w).job(),
        name=lambda w, output: training_name(w),
        device=untracked(settings.device),
        checkpoint_seconds=untracked(settings.checkpoint_seconds),
    message:
        "Training {params.name} on {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../scripts/train.py"


rule publish:
    """Copy the training that a model's present settings name into results/runs."""
    input:
        lambda w: training_files(model_plan(w.model), w.dataset, w.seed),
        rerun_unrecorded(f"{RUN}/settings.json"),
    output:
        files_in(RUN, RUN_FILES),
    log:
        "logs/publish/{dataset}/{model}-seed{seed}.log",
    priority: 1
    localrule: True
    conda:
        CONDA
    params:
        recipe=lambda w: model_plan(w.model).recipe,
    message:
        "Publishing {wildcards.model} on {wildcards.dataset}, seed {wildcards.seed}"
    script:
        "../scripts/publish.py"
