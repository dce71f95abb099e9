"""What jobs ask a cluster for. None of it changes a result, so none of it causes a rerun."""

from pydantic import PositiveFloat, PositiveInt

from kgcpipe.settings.base import Settings


class ClusterSettings(Settings):
    gpu: bool = True  # neural trainings ask for one GPU, unless `device` is cpu
    max_threads: PositiveInt = 16
    max_memory_gb: PositiveFloat | None = None  # a node's memory: no request grows past it
    max_hours: PositiveFloat = 24  # the partition's time limit: no request grows past it
