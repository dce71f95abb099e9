"""What this process may use of the machine."""

import os


def usable_cores(requested: int | None = None) -> int:
    """`requested`, clamped to the cores that this process is allowed to run on."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = allowed or 1
    return max(1, min(requested or cores, cores))
