"""What this process may use of the machine."""

import ctypes
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # malloc.h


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


def keep_freed_memory() -> None:
    """Otherwise glibc returns each large array to the system, and the next is page-faulted anew."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)
