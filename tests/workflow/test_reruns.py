"""A test for each row of the table of changes in docs/workflow.md."""

import os
import re
import shutil

import pandas as pd
import pytest
import yaml

from kgcpipe.planning.config import DEFAULT_MODELS
from tests.workflow.project import TABLE, jobs_in, write_edges

PREDICTIONS = "Writing results/predictions/nations.csv"
REPORT = "Writing results/reports/nations.html"
SUMMARIES = {f"Writing {TABLE}", PREDICTIONS, REPORT}


def run_of(model, seed=0):
    verbs = ("Training", "Publishing", "Evaluating")
    return {f"{verb} {model} on nations, seed {seed}" for verb in verbs}


def reversed_keys(value):
    if not isinstance(value, dict):
        return value
    return {key: reversed_keys(value[key]) for key in reversed(value)}


def test_a_second_call_does_nothing(project, targets):
    assert "Nothing to be done" in project.kgcpipe("run", *targets)


def test_how_and_where_jobs_run_changes_nothing(project, targets):
    path = project / "config.yaml"
    path.write_text(
        yaml.safe_dump(reversed_keys(yaml.safe_load(path.read_text())), sort_keys=False)
    )
    project.configure(device="cpu", mirror="elsewhere", cluster={"gpu": False, "max_threads": 1})
    (project / "edges.csv").touch()
    arguments = ["--cores", "1", "--config", "train={checkpoint_seconds: 1, epochs: 2}"]
    assert project.planned(*targets, *arguments) == set()


def test_another_profile_changes_nothing(project, targets):
    pytest.importorskip("snakemake_executor_plugin_slurm")
    assert project.planned("--slurm", *targets) == set()


def test_an_added_model_brings_its_run_and_the_tables(project, targets):
    variants = {"narrow": {"extends": "complex", "dim": 8}}
    project.configure(variants=variants, models=[*DEFAULT_MODELS, "narrow"])
    assert project.planned(*targets) == run_of("narrow") | SUMMARIES


def test_an_added_seed_brings_its_runs_and_the_tables(project, targets):
    project.configure(seeds=[0, 1])
    jobs = project.planned(*targets)
    assert jobs >= SUMMARIES.union(*(run_of(model, seed=1) for model in DEFAULT_MODELS))
    assert all(re.search("seed ?1", job) for job in jobs - SUMMARIES)


def test_a_setting_reruns_its_model_and_going_back_trains_nothing(project):
    def run_with(**setting):
        project.configure(variants={"mine": {"extends": "complex", **setting}})
        jobs = jobs_in(project.kgcpipe("run", TABLE))
        return jobs, pd.read_csv(project / TABLE, index_col="model").mrr

    project.configure(models=["frequency", "complex", "mine"])
    jobs, mrr = run_with(dim=8)
    assert jobs == run_of("mine") | {f"Writing {TABLE}"}
    assert mrr["mine"] != mrr["complex"]

    # These are the settings of `complex`, whose training it shares.
    jobs, same = run_with()
    assert jobs == run_of("mine") - {"Training mine on nations, seed 0"} | {f"Writing {TABLE}"}
    assert same["mine"] == same["complex"]

    jobs, again = run_with(dim=8)
    assert not any(job.startswith("Training") for job in jobs)
    assert again.equals(mrr)

    project.configure(variants={"mine": {"extends": "complex", "dim": 16}})
    assert project.planned(TABLE) == run_of("mine") | {f"Writing {TABLE}"}


def test_a_setting_of_a_base_reruns_the_reranker(project):
    project.configure(train={"epochs": 3, "batch_size": 512})
    jobs = project.planned(TABLE)
    assert jobs >= run_of("complex") | run_of("rerank")
    assert not jobs & run_of("frequency")


def test_the_motif_set_reruns_se_kgc_only(project, targets):
    project.configure(motifs=["edge", "triangle"])
    runs = [run_of(model) for model in DEFAULT_MODELS if model.startswith("se-kgc")]
    assert project.planned(*targets) == SUMMARIES.union(*runs)


def test_an_evaluation_setting_trains_nothing(project, targets):
    project.configure(evaluate={"hits": [1, 5]})
    verbs = [job.split()[0] for job in project.planned(*targets) - SUMMARIES]
    assert verbs == ["Evaluating"] * (len(DEFAULT_MODELS) + 1)


def test_a_prediction_setting_trains_nothing(project, targets):
    project.configure(predict={"k": 5})
    assert project.planned(*targets) == {PREDICTIONS, REPORT}


def test_new_content_reruns_its_dataset_alone_whatever_its_date(project, targets):
    write_edges(project / "edges.csv", entities=31)
    os.utime(project / "edges.csv", (0, 0))
    jobs = project.planned(*targets)
    assert all(re.search(r"\bmine\b", job) for job in jobs)
    verbs = {job.split()[0] for job in jobs}
    assert verbs == {"Reading", "Expanding", "Training", "Publishing", "Evaluating"}


def test_without_snakemakes_records_only_what_changed_is_trained(empty):
    table = "results/tables/mine.csv"
    write_edges(empty / "edges.csv")
    empty.configure(datasets={"mine": "edges.csv"}, models=["frequency"])
    everything = jobs_in(empty.kgcpipe("run", table))
    shutil.rmtree(empty / ".snakemake")
    assert {job.split()[0] for job in empty.planned(table)} == {
        "Publishing",
        "Evaluating",
        "Writing",
    }

    empty.configure(variants={"frequency": {"extends": "complex"}})
    assert "Training frequency on mine, seed 0" in empty.planned(table)

    empty.configure(variants={})
    write_edges(empty / "edges.csv", entities=31)
    os.utime(empty / "edges.csv", (0, 0))
    assert empty.planned(table) == everything
