checkpoint count_motifs:
    """The counts tell which incidence matrices are within the size limit."""
    input:
        edges=EDGES,
        summary=dataset_files()["summary"],
    output:
        counts=f"{MOTIFS}/counts.csv",
    log:
        "logs/count_motifs/{dataset}.log",
    benchmark:
        "logs/count_motifs/{dataset}.tsv"
    conda:
        CONDA
    resources:
        **requests("motifs"),
    message:
        "Counting the motifs of {wildcards.dataset}"
    script:
        "../scripts/count_motifs.py"


rule incidence:
    """B, entities × instances of one motif."""
    input:
        edges=EDGES,
        summary=dataset_files()["summary"],
    output:
        matrix=f"{MOTIFS}/{{motif}}.incidence.npz",
    log:
        "logs/incidence/{dataset}/{motif}.log",
    benchmark:
        "logs/incidence/{dataset}/{motif}.tsv"
    conda:
        CONDA
    resources:
        **requests("motifs"),
    message:
        "Listing each {wildcards.motif} of {wildcards.dataset}"
    script:
        "../scripts/incidence.py"


rule cooccurrence:
    """B·Bᵀ of one motif, from the edges and triangles alone."""
    input:
        incidence=lambda w: motif_files(
            w.dataset, motif_catalogue.incidence_needed(w.motif), "incidence"
        ),
        summary=dataset_files()["summary"],
    output:
        matrix=f"{MOTIFS}/{{motif}}.cooccurrence.npz",
    log:
        "logs/cooccurrence/{dataset}/{motif}.log",
    benchmark:
        "logs/cooccurrence/{dataset}/{motif}.tsv"
    conda:
        CONDA
    resources:
        **requests("motifs"),
    message:
        "Computing {wildcards.motif} co-occurrence in {wildcards.dataset}"
    script:
        "../scripts/cooccurrence.py"


rule list_motifs:
    """Every incidence matrix within the size limit."""
    input:
        listable_incidence,
    output:
        f"{MOTIFS}/listed.txt",
    log:
        "logs/list_motifs/{dataset}.log",
    localrule: True
    conda:
        CONDA
    message:
        "Noting the incidence matrices of {wildcards.dataset}"
    shell:
        "printf '%s\\n' {input:q} >{output:q} 2>{log:q}"
