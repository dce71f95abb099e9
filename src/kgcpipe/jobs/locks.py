"""Locks that a killed process left behind."""

import fcntl
import os
from pathlib import Path


def clear_stale(lock_folder: Path) -> None:
    """Empty the folder unless another process that called this function is still alive.

    Each caller holds a shared `flock` until it ends, which the kernel releases even after SIGKILL.
    """
    lock_folder.parent.mkdir(parents=True, exist_ok=True)
    alive = os.open(lock_folder.with_name("alive"), os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.flock(alive, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        pass
    except OSError:  # without flock on this file system, nobody can tell
        return
    else:
        for lock in lock_folder.glob("*.lock"):
            lock.unlink(missing_ok=True)
    fcntl.flock(alive, fcntl.LOCK_SH)
