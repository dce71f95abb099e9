rule download:
    """The files of a built-in dataset. Local, as compute nodes often have no network."""
    output:
        files_in(DOWNLOAD, FILES),
    log:
        "logs/download/{dataset}.log",
    benchmark:
        "logs/download/{dataset}.tsv"
    localrule: True
    conda:
        CONDA
    params:
        mirror=untracked(settings.mirror),
    message:
        "Fetching {wildcards.dataset}"
    script:
        "../scripts/download.py"


rule dataset:
    """Read, clean and split a graph."""
    input:
        downloaded_files,
        lambda w: as_inputs(own_files(w)),
        rerun_unrecorded(dataset_files()["summary"], has_same_source),
    output:
        **dataset_files(),
    log:
        "logs/dataset/{dataset}.log",
    benchmark:
        "logs/dataset/{dataset}.tsv"
    wildcard_constraints:
        dataset="[^/@]+",
    conda:
        CONDA
    resources:
        **as_resources(reading_request),
    params:
        settings=source_settings,
        content=lambda w: contents(own_files(w)),
    message:
        "Reading {wildcards.dataset}"
    script:
        "../scripts/dataset.py"
