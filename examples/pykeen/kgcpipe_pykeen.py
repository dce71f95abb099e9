"""An example plug-in: PyKEEN's embedding models as a kind of kgcpipe's."""

from collections.abc import Mapping
from typing import Any

from pydantic import PositiveFloat, PositiveInt

# Every command reads this file, and only training and scoring should wait for these.
lazy import torch
lazy from pykeen.models import ERModel, model_resolver
lazy from pykeen.training import LCWATrainingLoop
lazy from pykeen.triples import CoreTriplesFactory

from kgcpipe.kinds.kind import Fitted, Kind, Model, Task
from kgcpipe.settings.base import ModelSettings
lazy from kgcpipe.datasets.graph import Graph, Ids, both_directions
lazy from kgcpipe.kinds.run import Run
lazy from kgcpipe.ranking.scorer import Scores


class PyKeenSettings(ModelSettings):
    model: str = "TuckER"
    dim: PositiveInt = 64
    epochs: PositiveInt = 50
    learning_rate: PositiveFloat = 0.01


class PyKeen(Kind[PyKeenSettings]):
    settings = PyKeenSettings

    def models(self) -> dict[str, dict[str, Any]]:
        return {"pykeen-tucker": {}, "pykeen-quate": {"model": "QuatE"}}

    def configure(self, raw: dict[str, Any], shared: Mapping[str, Any]) -> dict[str, Any]:
        return raw | {key: v for key, v in shared["train"].items() if key == "epochs"}

    def fit(self, task: Task[PyKeenSettings]) -> Fitted:
        settings, triples = task.settings, _triples(task.graph)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(task.seed)
            network = _network(settings, triples)
            optimizer = torch.optim.Adam(network.parameters(), settings.learning_rate)
            loop = LCWATrainingLoop(model=network, triples_factory=triples, optimizer=optimizer)
            size = min(256, len(triples.mapped_triples[:, :2].unique(dim=0)))  # at least one batch
            losses = loop.train(
                triples, settings.epochs, batch_size=size, use_tqdm=False, pin_memory=False
            )
        tensors = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
        return Fitted(tensors, [{"epoch": n, "loss": loss} for n, loss in enumerate(losses, 1)])

    def load(self, run: Run) -> Model:
        with torch.random.fork_rng(devices=[]):
            network = _network(run.settings, _triples(run.dataset.graph("train")))
        network.load_state_dict({name: torch.tensor(x) for name, x in run.tensors().items()})
        return PyKeenModel(network.eval())


class PyKeenModel(Model):
    """It has learned the graph by heart, so it is its own scorer over any graph."""

    def __init__(self, network: ERModel) -> None:
        self._network = network

    def on(self, graph: Graph) -> PyKeenModel:
        return self

    def scores(self, entities: Ids, relations: Ids) -> Scores:
        queries = torch.stack([torch.tensor(entities), torch.tensor(relations)], dim=1)
        with torch.no_grad():
            return torch.cat([self._network.score_t(part) for part in queries.split(256)]).numpy()


def _triples(graph: Graph) -> CoreTriplesFactory:
    """With kgcpipe's own inverses, so that every query asks for a tail."""
    triples = torch.tensor(both_directions(graph.triples, graph.num_relations))
    return CoreTriplesFactory(triples, graph.num_entities, 2 * graph.num_relations)


def _network(settings: PyKeenSettings, triples: CoreTriplesFactory) -> ERModel:
    return model_resolver.make(
        settings.model, triples_factory=triples, embedding_dim=settings.dim, loss="CrossEntropy"
    )
