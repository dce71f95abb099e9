import pytest

from tests.workflow.project import TABLE, Project, write_edges


@pytest.fixture
def empty(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def targets():
    """Everything of Nations, and one run on a graph of the user's."""
    mine = "results/runs/mine/frequency/seed0/metrics.json"
    return [TABLE, "results/reports/nations.html", mine]


@pytest.fixture(scope="session")
def built(tmp_path_factory, targets):
    """All default models at two epochs. Tests that change it take `project`, a copy."""
    project = Project(tmp_path_factory.mktemp("built"))
    write_edges(project / "edges.csv")
    project.configure(
        datasets={"mine": {"path": "edges.csv", "split": {"seed": 1, "test": 0.2}}},
        train={"epochs": 2, "batch_size": 512},
    )
    (project / "output.txt").write_text(project.kgcpipe("run", *targets, "--cores", "64"))
    return project


@pytest.fixture
def project(built, tmp_path):
    return built.copy(tmp_path / "project")
