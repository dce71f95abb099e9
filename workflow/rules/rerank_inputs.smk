# Names and inputs of the re-ranker's stages. Paths spell out the settings that a stage reads.

from kgcpipe.settings.rerank import HoldoutSettings, PathSettings

HOLDOUT = "{dataset}@holdout-{share}-{most}-seed{seed}"
PATHS = "results/paths/{dataset}/{max_length}-{per_entity}-{total}.safetensors"


def settings_in_path(kind):
    return lambda wildcards: {name: wildcards[name] for name in kind.model_fields}


@plain_errors
def rerank_settings(wildcards):
    first, *others = training_plan(wildcards).by_size.values()
    if any(other != first for other in others):
        raise KgcError("A re-ranker's settings follow from the graph; they take no by_size.")
    return first


def rerank_sources(wildcards, part, dataset):
    """A dataset, and the path statistics and bases fitted on it, as named inputs."""
    plan, chosen = training_plan(wildcards), rerank_settings(wildcards)
    bases = [training_files(plan.bases[name], dataset, wildcards.seed) for name in chosen.bases]
    return {
        f"{part}_dataset": list(dataset_files(dataset).values()),
        f"{part}_rules": PATHS.format(dataset=dataset, **chosen.paths.model_dump()),
        f"{part}_bases": [file for files in bases for file in files],
    }


def ranker_inputs(wildcards):
    chosen = rerank_settings(wildcards)
    inputs = rerank_sources(wildcards, "whole", wildcards.dataset)
    if chosen.fit_on == "train":
        holdout = HOLDOUT.format(**wildcards, **chosen.holdout.model_dump())
        inputs |= rerank_sources(wildcards, "holdout", holdout)
    return inputs
