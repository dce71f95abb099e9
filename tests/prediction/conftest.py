import shutil

import pytest

from tests.prediction.town import build_results


@pytest.fixture
def results(tmp_path_factory, tmp_path, monkeypatch):
    """A copy of the town's results to write to, as results/ in the working directory."""
    # Built once: pytest would build a session fixture again for each folder that imports it.
    built = tmp_path_factory.getbasetemp() / "town"
    if not built.exists():
        build_results(tmp_path_factory.mktemp("building")).rename(built)
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(built, tmp_path / "results")
