rule expand_graph:
    """The training edges with their inverses and self-loops."""
    input:
        **dataset_files(),
    output:
        edges=EDGES,
    log:
        "logs/expand_graph/{dataset}.log",
    benchmark:
        "logs/expand_graph/{dataset}.tsv"
    conda:
        CONDA
    resources:
        **requests("graph"),
    message:
        "Expanding {wildcards.dataset}"
    script:
        "../scripts/expand_graph.py"
