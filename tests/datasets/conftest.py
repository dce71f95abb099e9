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


@pytest.fixture
def reading(write):
    """The reading of a path, or of text saved as edges.csv. `nodes` is saved as its labels."""

    def reading(edges, nodes=None, **settings):
        labels = {"labels": write(nodes, "nodes.txt")} if nodes else {}
        path = write(edges) if isinstance(edges, str) else edges
        return read_graph(DatasetSettings(path=path, **labels, **settings))

    return reading
