"""What this process may use of the machine."""

import os


def usable_cores(requested: int | None = None) -> int:
    """`requested`, clamped to the cores that this process is allowed to run on."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = allowed or 1
    return max(1, min(requested or cores, cores))


def limit_threads(requested: int | None) -> int:
    """Cap the threads of the BLAS and OpenMP libraries loaded so far, torch's among them."""
    from threadpoolctl import threadpool_limits

    threads = usable_cores(requested)
    threadpool_limits(threads)
    return threads
