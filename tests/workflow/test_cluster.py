import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from kgcpipe.jobs.requests import request
from kgcpipe.kinds.kind import Resources
from kgcpipe.runs.folder import read_record
from kgcpipe.settings.cluster import ClusterSettings
from tests.workflow.project import KGCPIPE


def test_requests_double_with_each_attempt_up_to_the_limits_of_the_site():
    cluster = ClusterSettings(max_memory_gb=10, max_hours=1)
    requests = [request(Resources(3000, 20), attempt, cluster) for attempt in (1, 2, 3)]
    assert requests == [(3000, 20), (6000, 40), (10_000, 60)]


def minutes(limit):
    hours, _, rest = limit.rpartition(":")
    return 60 * int(hours or 0) + int(rest)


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

    # Publishing is local, so Slurm saw two attempts at training, and the evaluation.
    first, second, evaluation = re.findall(
        r"^([A-Z]+) +([\d:]+):00 +(\d+)M +(\S+)", output, re.MULTILINE
    )
    assert (first[0], second[0]) == ("CANCELLED", "COMPLETED")
    assert minutes(second[1]) == 2 * minutes(first[1]) and int(second[2]) == 2 * int(first[2])
    assert first[3].endswith("gpu:1") and "gpu" not in evaluation[3]
    assert read_record(run)["resumed_from_epoch"] > 0
