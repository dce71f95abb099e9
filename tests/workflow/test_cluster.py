import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from kgcpipe.jobs import needs
from kgcpipe.planning.config import parse_config
from kgcpipe.runs.folder import read_record
from kgcpipe.settings.cluster import ClusterSettings
from tests.workflow.project import KGCPIPE

NATIONS, WN18RR = needs.Size(14, 1592), needs.Size(40_943, 86_835)


def test_requests_follow_the_graph_and_the_model():
    plan = parse_config({}).plan
    frequency, plain, motifs = (
        needs.training(plan(model), WN18RR) for model in ("frequency", "compgcn", "se-kgc-concat")
    )
    assert frequency.megabytes < plain.megabytes < motifs.megabytes
    assert needs.training(plan("compgcn"), NATIONS).minutes < plain.minutes
    paper = parse_config({"recipe": "paper"}).plan("compgcn")
    assert needs.training(paper, WN18RR).minutes > plain.minutes
    cluster = ClusterSettings(max_threads=4)
    assert (needs.threads(NATIONS, cluster), needs.threads(WN18RR, cluster)) == (1, 4)


def test_requests_double_with_each_attempt_up_to_the_limits_of_the_site():
    cluster = ClusterSettings(max_memory_gb=10, max_hours=1)
    requests = [needs.request(needs.Need(3000, 20), attempt, cluster) for attempt in (1, 2, 3)]
    assert requests == [(3000, 20), (6000, 40), (10_000, 60)]


@pytest.mark.parametrize(
    ("config", "gpus"), [({}, 1), ({"cluster": {"gpu": False}}, 0), ({"device": "cpu"}, 0)]
)
def test_only_neural_training_asks_for_a_gpu_and_one_setting_turns_that_off(config, gpus):
    assert needs.gpus("neural", parse_config(config)) == gpus
    assert needs.gpus("frequency", parse_config(config)) == 0


@pytest.mark.skipif(
    not shutil.which("slurmctld") or os.geteuid() != 0, reason="needs Slurm's daemons, and root"
)
def test_a_training_that_slurm_stops_is_submitted_again_with_more_and_resumes(project):
    pytest.importorskip("snakemake_executor_plugin_slurm")
    slow = {"extends": "complex", "dim": 64, "train": {"epochs": 100, "patience": 100}}
    project.configure(variants={"slow": slow}, train={"checkpoint_seconds": 0})
    run = project / "results/runs/nations/slow/seed0"
    arguments = ["run", "--slurm", "results/runs/nations/slow/seed0/settings.json"]
    arguments += [
        "--slurm-init-seconds-before-status-checks=1",
        "--seconds-between-status-checks=1",
    ]
    script = f"""
        set -e
        {shlex.join([*KGCPIPE, *arguments])} &
        until compgen -G 'results/trainings/nations/*/checkpoint.safetensors'
        do kill -0 $!; sleep 0.05; done
        scancel 1
        wait $!
        squeue --states=all --sort=i --noheader --Format=State,TimeLimit,MinMemory,tres-per-job
    """
    output = project.call(Path(__file__).with_name("one-node-slurm"), "bash", "-c", script)

    # Publishing is local, so Slurm saw the two attempts at training and nothing else.
    first, second = re.findall(r"^([A-Z]+) +(\d+):00 +(\d+)M +(\S+)", output, re.MULTILINE)
    assert (first[0], second[0]) == ("CANCELLED", "COMPLETED")
    assert [int(amount) for amount in second[1:3]] == [2 * int(amount) for amount in first[1:3]]
    assert first[3].endswith("gpu:1")
    assert read_record(run)["resumed_from_epoch"] > 0
