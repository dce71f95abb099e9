COUNTS = Parts(data.motif_counts)
INCIDENCE = Parts(data.incidence)
COOCCURRENCE = Parts(data.cooccurrence)


checkpoint count_motifs:
    """The counts tell which incidence matrices are within the size limit."""
    input:
        COUNTS.input,
    output:
        counts="results/motifs/{dataset}/counts.csv",
    log:
        "logs/count_motifs/{dataset}.log",
    benchmark:
        "logs/count_motifs/{dataset}.tsv"
    conda:
        same_environment
    threads: COUNTS.threads
    resources:
        **COUNTS.resources,
    params:
        **COUNTS.params,
    message:
        "{params.title}"
    shell:
        JOB


rule incidence:
    """B, entities × instances of one motif."""
    input:
        INCIDENCE.input,
    output:
        "results/motifs/{dataset}/{motif}.incidence.npz",
    log:
        "logs/incidence/{dataset}/{motif}.log",
    benchmark:
        "logs/incidence/{dataset}/{motif}.tsv"
    conda:
        same_environment
    threads: INCIDENCE.threads
    resources:
        **INCIDENCE.resources,
    params:
        **INCIDENCE.params,
    message:
        "{params.title}"
    shell:
        JOB


rule cooccurrence:
    """B·Bᵀ of one motif, from the edges and triangles alone."""
    input:
        COOCCURRENCE.input,
    output:
        "results/motifs/{dataset}/{motif}.cooccurrence.npz",
    log:
        "logs/cooccurrence/{dataset}/{motif}.log",
    benchmark:
        "logs/cooccurrence/{dataset}/{motif}.tsv"
    conda:
        same_environment
    threads: COOCCURRENCE.threads
    resources:
        **COOCCURRENCE.resources,
    params:
        **COOCCURRENCE.params,
    message:
        "{params.title}"
    shell:
        JOB


rule list_motifs:
    """Every incidence matrix within the size limit."""
    input:
        listable_incidence,
    output:
        "results/motifs/{dataset}/listed.txt",
    log:
        "logs/list_motifs/{dataset}.log",
    localrule: True
    conda:
        same_environment
    resources:
        local_cores=1,
    message:
        "Noting the incidence matrices of {wildcards.dataset}"
    shell:
        "printf '%s\\n' {input:q} >{output:q} 2>{log:q}"
