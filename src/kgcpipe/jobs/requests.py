"""The memory and time that a job asks a cluster for."""

import math

from kgcpipe.kinds.kind import Resources
from kgcpipe.settings.cluster import ClusterSettings


def request(estimate: Resources, attempt: int, cluster: ClusterSettings) -> Resources:
    """Twice as much with each attempt, up to the limits of the site."""
    megabytes, minutes = (amount * 2 ** (attempt - 1) for amount in estimate)
    if cluster.max_memory_gb:
        megabytes = min(megabytes, math.ceil(cluster.max_memory_gb * 1000))
    return Resources(megabytes, min(minutes, math.ceil(cluster.max_hours * 60)))
