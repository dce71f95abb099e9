import pytest

from kgcpipe.datasets.reading import read_graph
from kgcpipe.settings.datasets import DatasetSettings


@pytest.fixture
def write(tmp_path):
    def write(content, name="edges.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read():
    """The triples of a file by name, sorted."""

    def read(path, **settings):
        graph = read_graph(DatasetSettings(path=path, **settings))
        entities, relations = graph.vocabulary.entities, graph.vocabulary.relations
        return [(entities[h], relations[r], entities[t]) for h, r, t in graph.parts[0]]

    return read
