"""What this process may use of the machine."""

__lazy_modules__ = ["threadpoolctl"]

import ctypes
import os
import platform
from contextlib import AbstractContextManager

import threadpoolctl

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # malloc.h


def usable_cores(requested: int | None = None) -> int:
    """`requested`, clamped to the cores that this process is allowed to run on."""
    cores = getattr(os, "process_cpu_count", os.cpu_count)() or 1  # `make gpu` runs on 3.12
    return min(requested or cores, cores)


def limited_threads(requested: int | None) -> AbstractContextManager[object]:
    """Within the block, cap the threads of the BLAS and OpenMP libraries loaded so far."""
    return threadpoolctl.threadpool_limits(usable_cores(requested))


def keep_freed_memory() -> None:
    """Otherwise glibc returns each large array to the system, and the next is page-faulted anew."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)
