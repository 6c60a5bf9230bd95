"""The two services that only Linux has, each with its portable stand-in."""

import os
import sys
from functools import cache

# BACKBENCH_PORTABLE lets the tests take the other systems' path on Linux.
LINUX = sys.platform == "linux" and not os.environ.get("BACKBENCH_PORTABLE")


def adopt_orphans() -> None:
    """Keep every descendant in this process's tree, even a daemon. Elsewhere the process group must do."""
    if LINUX:
        import ctypes

        ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER


def has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


@cache
def _proc_files() -> tuple[int, int] | None:
    try:
        return os.open("/proc/self/status", os.O_RDONLY), os.open("/proc/self/clear_refs", os.O_WRONLY)
    except OSError:
        return None


def reset_peak_memory() -> None:
    if LINUX and (files := _proc_files()):
        os.write(files[1], b"5")


def resident_memory() -> tuple[int, int]:
    """Bytes now, and at the peak since the last reset. Elsewhere only the supervisor's samples see a peak."""
    if LINUX and (files := _proc_files()):
        words = os.pread(files[0], 1 << 16, 0).partition(b"VmHWM:")[2].split(None, 4)  # PEAK kB VmRSS: NOW
        return int(words[3]) << 10, int(words[0]) << 10
    import psutil

    now = psutil.Process().memory_info().rss
    return now, now
