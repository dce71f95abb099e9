"""A model's settings for every size of graph, known before any graph is read."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any, Literal

from kgcpipe.settings.base import Settings
from kgcpipe.settings.neural import NeuralSettings
from kgcpipe.settings.rerank import RerankSettings


class FrequencySettings(Settings):
    kind: Literal["frequency"] = "frequency"


ModelSettings = NeuralSettings | FrequencySettings | RerankSettings
KINDS: dict[str, type[ModelSettings]] = {
    "neural": NeuralSettings,
    "frequency": FrequencySettings,
    "rerank": RerankSettings,
}

SIZES = ("tiny", "small", "sparse", "dense", "huge")
# CLGAT-KGC prints a set-up of its own for this graph. Only `paper` recipes may name it.
FB15K_237 = "fb15k-237"


def size_class(num_entities: int, num_triples: int) -> str:
    """The class of a graph with this many entities and training triples."""
    if num_entities > 100_000 or num_triples > 1_000_000:
        return "huge"
    if num_entities <= 500 and num_triples <= 20_000:
        return "tiny"
    if num_entities <= 5_000 and num_triples <= 100_000:
        return "small"
    return "sparse" if num_triples < 5 * num_entities else "dense"


def settings_for(job: dict[str, Any], num_entities: int, num_triples: int) -> ModelSettings:
    """The settings that `Plan.job()` holds for a graph of this size."""
    raw = job[size_class(num_entities, num_triples)]
    if (num_entities, num_triples) == (14_541, 272_115):
        raw = job.get(FB15K_237, raw)
    return KINDS[raw["kind"]].model_validate(raw)


def deciding(settings: ModelSettings) -> dict[str, Any]:
    """The settings that identify a training.

    A neural model's values come from its recipe, and its classes' defaults never change. Leaving
    those out lets a release add a setting without discarding anyone's trainings.
    """
    sparing = isinstance(settings, NeuralSettings)
    return settings.model_dump(mode="json", exclude_defaults=sparing) | {"kind": settings.kind}


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Plan:
    recipe: str
    by_size: dict[str, ModelSettings]
    bases: dict[str, "Plan"] = field(default_factory=dict)

    @property
    def kind(self) -> str:
        return self.by_size[SIZES[0]].kind

    @property
    def motifs(self) -> list[str]:
        neural = [each for each in self.by_size.values() if isinstance(each, NeuralSettings)]
        return list(dict.fromkeys(motif for each in neural for motif in each.motifs))

    def job(self) -> dict[str, Any]:
        """All that decides the result, as a plain key-sorted dict."""
        job: dict[str, Any] = {size: deciding(settings) for size, settings in self.by_size.items()}
        if self.bases:
            job["bases"] = {name: digest(base.job()) for name, base in self.bases.items()}
        return json.loads(json.dumps(job, sort_keys=True))

    def fingerprint(self, seed: int) -> str:
        return digest([self.job(), seed])
