# From a knowledge graph to result tables, explained new links and a report (docs/workflow.md).

from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

CONFIG = Path("config.yaml")


configfile: CONFIG if CONFIG.exists() else f"{workflow.current_basedir}/config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/unrecorded.smk"
include: "workflow/rules/datasets.smk"
include: "workflow/rules/graph.smk"
include: "workflow/rules/motifs.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/rerank.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/predict.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/studies.smk"


rule all:
    """Table, predictions and report of each dataset in the config; without any, of Kinship."""
    default_target: True
    input:
        collect(
            [
                "results/tables/{dataset}.csv",
                "results/predictions/{dataset}.csv",
                "results/reports/{dataset}.html",
            ],
            dataset=list(settings.datasets) or ["kinship"],
        ),


onstart:
    announce_trainings()


onsuccess:
    show_results()


onerror:
    repeat_errors()
