# The settings, and the names and helpers that the stages share.

import gc
import sys
from functools import cache, wraps
from pathlib import Path

from kgcpipe.datasets.catalogue import BUILTIN, FILES
from kgcpipe.datasets.sources import input_files
from kgcpipe.errors import KgcError
from kgcpipe.graph import catalogue as motif_catalogue
from kgcpipe.jobs import locks, messages, needs
from kgcpipe.jobs.checksum import checksum
from kgcpipe.machine import usable_cores
from kgcpipe.runs.layout import RUN_FILES
from kgcpipe.planning.config import parse_config
from kgcpipe.planning.lookup import plan_finder
from kgcpipe.settings.validation import unknown

# What is imported by now stays, so the collector need not walk it again and again.
gc.freeze()

DOWNLOAD = "results/downloads/{dataset}"
DATASET = "results/datasets/{dataset}"
EDGES = "results/graphs/{dataset}/edges.npz"
MOTIFS = "results/motifs/{dataset}"
# Named by its settings, so that a short trial cannot overwrite a long training.
TRAINING = "results/trainings/{dataset}/{kind}-{fingerprint}-seed{seed}"
RUN = "results/runs/{dataset}/{model}/seed{seed}"

CONDA = "../envs/kgcpipe.yaml"
IS_MODULE = not workflow.modifier.is_main_snakefile()


wildcard_constraints:
    # A dataset that a rule derives from another is named like `nations@holdout`.
    dataset="[^/]+",
    model="[^/]+",
    seed="0|[1-9][0-9]*",
    kind="neural|frequency|rerank",
    fingerprint="[0-9a-f]+",
    motif="|".join(motif_catalogue.MOTIFS),


def plain_errors(function):
    """End with the message alone, where Snakemake would print a traceback."""

    @wraps(function)
    def wrapper(*arguments):
        try:
            return function(*arguments)
        except KgcError as error:
            sys.exit(f"Error: {error}")

    return wrapper


settings = plain_errors(parse_config)(config)

# OpenMP jobs that share cores slow each other many times over. `nodes` is set on a cluster.
if workflow.nodes is None and workflow.resource_settings.cores:
    workflow.register_resource("_cores", usable_cores(workflow.cores))

if workflow.is_main_process:
    locks.clear_stale(Path(".snakemake/locks"))


def untracked(value):
    """A parameter that causes no rerun: Snakemake does not record those that take `output`."""
    return lambda wildcards, output: value


def files_in(folder, names):
    return [f"{folder}/{name}" for name in names]


def dataset_files(dataset="{dataset}"):
    folder = DATASET.format(dataset=dataset)
    return {
        "triples": f"{folder}/triples.parquet",
        "entities": f"{folder}/entities.parquet",
        "summary": f"{folder}/summary.json",
    }


# Datasets


@plain_errors
def own_settings(dataset):
    """The settings of one of the user's datasets; None for a built-in one."""
    if dataset not in settings.datasets and dataset not in BUILTIN:
        raise unknown("dataset", dataset, [*settings.datasets, *BUILTIN])
    return settings.datasets.get(dataset)


def source_settings(wildcards):
    own = own_settings(wildcards.dataset)
    return own and own.model_dump(mode="json")


@plain_errors
def own_files(wildcards):
    own = own_settings(wildcards.dataset)
    if own and IS_MODULE and not own.path.exists():
        return [own.path]
    return input_files(own) if own else []


def downloaded_files(wildcards):
    built_in = own_settings(wildcards.dataset) is None
    return files_in(DOWNLOAD.format(**wildcards), FILES) if built_in else []


# The user's files count by their content, as dates mislead after `touch`, `cp -p` or unzipping.
# They are inputs only in a module, where a rule of the outer workflow may write them.


def as_inputs(paths):
    return paths if IS_MODULE else []


@plain_errors
def contents(paths):
    return [checksum(path) for path in paths if path.exists() or not IS_MODULE]


# Motifs


def motif_files(dataset, motifs, matrix):
    folder = MOTIFS.format(dataset=dataset)
    return [f"{folder}/{motif}.{matrix}.npz" for motif in motifs]


def listable_incidence(wildcards):
    counts = checkpoints.count_motifs.get(dataset=wildcards.dataset).output.counts
    motifs = motif_catalogue.listable_motifs(Path(counts))
    return motif_files(wildcards.dataset, motifs, "incidence")


def motif_listing(wildcards):
    """Counts and incidence matrices come with the table if one of its models uses motifs."""
    used = any(model_plan(model).motifs for model in settings.models)
    return [f"{MOTIFS.format(**wildcards)}/listed.txt"] if used else []


# Trainings and runs


@cache
@plain_errors
def model_plan(model):
    return settings.plan(model)


find_plan = plain_errors(plan_finder(settings))


def training_plan(wildcards):
    """The plan behind a path that has the wildcards of TRAINING."""
    return find_plan(wildcards.fingerprint, int(wildcards.seed)).plan


def training_files(plan, dataset, seed):
    fingerprint = plan.fingerprint(int(seed))
    folder = TRAINING.format(dataset=dataset, kind=plan.kind, fingerprint=fingerprint, seed=seed)
    return files_in(folder, RUN_FILES)


# Predictions and the report weigh every model against the baseline.
COMPARED = list(
    dict.fromkeys(filter(None, ["frequency", *settings.models, settings.predict.model]))
)


def run_files(*names, models=settings.models):
    """An input function: these files of each model, for every seed in the config."""
    return lambda wildcards: collect(
        files_in(RUN, names),
        dataset=wildcards.dataset,
        model=models,
        seed=settings.seeds,
    )


# Resources. Snakemake asks again once a job's inputs exist, so the graph's size is known by then.


def graph_threads(wildcards, input):
    """For rules with the input `summary`."""
    return needs.threads(needs.read_size(Path(input.summary)), settings.cluster)


def training_threads(wildcards, input):
    return graph_threads(wildcards, input) if wildcards.kind == "neural" else 1


def requests(stage):
    """Memory and time for a rule with the input `summary`, by its entry in needs.STAGES."""

    def request(wildcards, input, attempt):
        size = needs.read_size(Path(input.summary))
        return needs.request(needs.STAGES[stage](size), attempt, settings.cluster)

    return as_resources(request)


def reading_request(wildcards, input, attempt):
    source_bytes = sum(path.stat().st_size for path in own_files(wildcards) if path.exists())
    return needs.request(needs.reading(source_bytes), attempt, settings.cluster)


def training_request(wildcards, input, attempt):
    size = needs.read_size(Path(input.summary))
    need = needs.training(training_plan(wildcards), size)
    return needs.request(need, attempt, settings.cluster)


def as_resources(request):
    return {
        "mem_mb": lambda w, input, attempt: request(w, input, attempt).megabytes,
        "runtime": lambda w, input, attempt: request(w, input, attempt).minutes,
    }


# What the user is told


def training_name(wildcards):
    """The first model, or else the first row of a study, with this training's settings."""
    return find_plan(wildcards.fingerprint, int(wildcards.seed)).name


def announce_trainings():
    trainings = [
        messages.Training(w.dataset, training_name(w), int(w.seed))
        for job in workflow.dag.needrun_jobs()
        if "kind" in (w := job.wildcards).keys()
    ]
    if trainings:
        print(messages.announcement(trainings), file=sys.stderr)


def show_results():
    def written(*names):
        jobs = workflow.dag.finished_jobs
        return sorted(job.output[0] for job in jobs if job.name in names)

    for table in written("table"):
        print(f"\n{table}\n{messages.aligned(Path(table))}\n")
    for table in map(Path, written("study")):
        print(f"\n{table}\n{messages.aligned(table, messages.SHOWN_OF_STUDY)}\n")
        print(table.with_suffix(".yaml").read_text("utf-8"))
    for path in written("predict", "report"):
        print(f"Wrote {path}")
    for path in map(Path, written("published_tables")):
        print(f"Wrote {path} and {path.with_suffix('.tex')}")


def repeat_errors():
    """With other jobs going on after a failure, its message has long scrolled away."""
    logs = sorted(Path(log) for job in workflow.scheduler.failed for log in job.log)
    if logs:
        print(messages.failures(logs), file=sys.stderr)
