import os
import signal

import pytest

from tests.workflow.project import KGCPIPE, TABLE, jobs_in, wait_for, write_edges

RUN = "results/runs/nations/slow/seed0"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--config", "modles=[complex]"], "'modles'; did you mean 'models'?"),
        (["results/runs/nations/clgt/seed0/metrics.json"], "'clgt'; did you mean 'clgat'?"),
        (["results/tables/natons.csv"], "'natons'; did you mean 'nations'?"),
        (["--config", "datasets={mine: gone.csv}"], "no file or folder gone.csv"),
    ],
)
def test_a_mistake_gives_one_line_before_any_job(empty, arguments, message):
    output = empty.kgcpipe("run", *arguments, fails=True)
    [line] = [line for line in output.splitlines() if "Error" in line]
    assert message in line
    assert "Traceback" not in output
    assert not (empty / "results").exists()


def test_a_diverged_model_is_reported_plainly_and_spares_the_others(project):
    wild = {"extends": "complex", "train": {"learning_rate": 1e6}}
    project.configure(variants={"wild": wild}, models=["wild", "frequency"], seeds=[5])
    (project / TABLE).unlink()
    output = project.kgcpipe("run", TABLE, "--cores", "1", fails=True)
    assert "Traceback" not in output
    assert "diverged" in output.partition("Failed jobs")[2]
    [log] = (project / "logs/train/nations").glob("neural-*-seed5.log")
    assert "diverged" in log.read_text()
    assert (project / "results/runs/nations/frequency/seed5/metrics.json").exists()
    assert not (project / "results/runs/nations/wild").exists()
    assert not (project / TABLE).exists()


def test_the_same_command_continues_after_each_kind_of_kill(project):
    slow = {"extends": "complex", "dim": 64, "train": {"epochs": 100, "patience": 100}}
    project.configure(variants={"slow": slow}, train={"checkpoint_seconds": 0})
    command = [*KGCPIPE, "run", f"{RUN}/metrics.json"]

    def saves():
        found = (project / "results/trainings").glob("*/*/checkpoint.safetensors")
        return {path.stat().st_mtime_ns for path in found}

    # SIGKILL of Snakemake alone orphans its job; the others reach the whole process group.
    for kill, number in [
        (os.kill, signal.SIGKILL),
        (os.killpg, signal.SIGTERM),
        (os.killpg, signal.SIGKILL),
    ]:
        before = saves()
        process = project.start(*command)
        wait_for(lambda: saves() - before or process.poll() is not None)  # noqa: B023
        kill(process.pid, number)
        output, _ = process.communicate()  # returns once the job, too, has ended
        assert "epoch 100/100" not in output
        assert process.returncode, output

    project.call(*command)
    metrics = project.metrics("slow")
    assert metrics["epochs"] == 100 and metrics["resumed_from_epoch"] > 0


def test_the_lock_of_a_living_workflow_is_respected(project):
    endless = {"extends": "complex", "train": {"epochs": 10**6, "patience": 10**6}}
    project.configure(variants={"slow": endless}, train={})
    earlier = set(project.folder.glob("results/trainings/*/*/.lock"))
    first = project.start(*KGCPIPE, "run", f"{RUN}/settings.json")
    try:
        wait_for(lambda: set(project.folder.glob("results/trainings/*/*/.lock")) - earlier)
        assert "Another call is" in project.kgcpipe("run", f"{RUN}/settings.json", fails=True)
        project.configure(
            datasets={"nations": "edges.csv"}
        )  # which would change it under the first
        assert "Another call" in project.kgcpipe(
            "run", "results/datasets/nations/summary.json", fails=True
        )
        project.configure(datasets={})
        project.kgcpipe("run", "results/runs/nations/frequency/seed3/metrics.json")
    finally:
        os.killpg(first.pid, signal.SIGKILL)
        first.communicate()


def test_a_repeated_key_is_refused(empty):
    (empty / "config.yaml").write_text("seeds: [0]\nseeds: [1]\n")
    assert "'seeds' twice" in empty.kgcpipe("run", fails=True)


@pytest.mark.parametrize("dataset", ["nations", "mine"])
def test_a_misspelt_relation_is_found_before_training_and_costs_no_predictions(project, dataset):
    target = f"results/predictions/{dataset}.csv"
    before = {path: path.read_bytes() for path in project.folder.glob("results/predictions/*")}
    project.configure(predict={"relation": "embasy1"}, seeds=[9])
    write_edges(project / "edges.csv", entities=31)
    output = project.kgcpipe("run", target, fails=True)
    assert "'embasy1'" in output and "Traceback" not in output
    assert not any(job.startswith("Training") for job in jobs_in(output))
    assert before and all(path.read_bytes() == content for path, content in before.items())


def test_a_folder_that_cannot_be_written_gives_one_line(empty):
    (empty / ".snakemake").mkdir()
    (empty / ".snakemake/kgcpipe").touch()  # root can write to any folder, but not below a file
    output = empty.kgcpipe("run", TABLE, fails=True)
    assert "Cannot write" in output and "Traceback" not in output
