"""The threads, memory and time that a job asks for.

The estimates are generous rather than exact: a retry doubles them, and training resumes.
"""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from kgcpipe.planning.config import Config
from kgcpipe.planning.plan import Plan
from kgcpipe.settings.cluster import ClusterSettings

TRIPLES_PER_THREAD = 10_000  # below this, jobs side by side beat threads within one


class Size(NamedTuple):
    entities: int
    triples: int  # of train


class Need(NamedTuple):
    megabytes: int
    minutes: int


def read_size(summary: Path) -> Size:
    """An empty graph until the dataset is built."""
    if not summary.exists():
        return Size(0, 0)
    counts = json.loads(summary.read_text("utf-8"))
    return Size(counts["entities"], counts["train"])


def threads(size: Size, cluster: ClusterSettings) -> int:
    """From the graph alone, never from what else runs: the count can change a sum's rounding."""
    return min(1 + size.triples // TRIPLES_PER_THREAD, cluster.max_threads)


def gpus(kind: str, config: Config) -> int:
    return int(kind == "neural" and config.cluster.gpu and config.device != "cpu")


def request(need: Need, attempt: int, cluster: ClusterSettings) -> Need:
    megabytes, minutes = (amount * 2 ** (attempt - 1) for amount in need)
    if cluster.max_memory_gb:
        megabytes = min(megabytes, math.ceil(cluster.max_memory_gb * 1000))
    return Need(megabytes, min(minutes, math.ceil(cluster.max_hours * 60)))


def reading(source_bytes: int) -> Need:
    return Need(1000 + source_bytes // 25_000, 10 + source_bytes // 50_000_000)


def training(plan: Plan, size: Size) -> Need:
    if plan.kind == "frequency":
        return STAGES["graph"](size)
    megabytes = 2000 + size.entities // 20 + size.triples // 100
    if plan.motifs:
        megabytes += size.triples // 50
    minutes = 20 + size.triples // 1000
    return Need(megabytes, minutes * (10 if plan.recipe == "paper" else 1))


STAGES: dict[str, Callable[[Size], Need]] = {
    "graph": lambda size: Need(1000 + size.triples // 1000, 10),
    "motifs": lambda size: Need(2000 + min(size.triples // 40, 14_000), 20),
    "reranking": lambda size: Need(
        3000 + size.entities // 50 + min(size.triples // 40, 5000), 30 + size.triples // 10_000
    ),
    "scoring": lambda size: Need(
        2000 + size.entities // 50 + size.triples // 50, 20 + size.triples // 5000
    ),
}
