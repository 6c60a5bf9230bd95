"""What the operating system tells about processes. Where only Linux offers a service, there is a stand-in."""

import os
import resource
import sys
import weakref
from contextlib import suppress
from functools import cache

# BACKBENCH_PORTABLE lets the tests take the other systems' path on Linux.
LINUX = sys.platform == "linux" and not os.environ.get("BACKBENCH_PORTABLE")


def adopt_orphans() -> None:
    """Keep every descendant in this process's tree, even a daemon. Only Linux can."""
    if LINUX:
        import ctypes

        ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER


def has_children() -> bool:
    """Whether this process has a child, without collecting one that has ended: the solver may want its status."""
    if not hasattr(os, "waitid"):  # macOS before Python 3.13
        import psutil

        return bool(psutil.Process().children())
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def children() -> set[int]:
    """Return the ids of this process's descendants."""
    if not has_children():
        return set()
    import psutil

    return {child.pid for child in psutil.Process().children(recursive=True)}


def thread_count() -> int:
    """Count this process's threads, native ones included. Only Linux tells; elsewhere it is 0."""
    return os.stat("/proc/self/task").st_nlink - 2 if LINUX else 0


def children_cpu() -> float:
    """The processor time of all this process's descendants, ended or not."""
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    return ended.ru_utime + ended.ru_stime + (tree_cpu(os.getpid(), with_root=False) if has_children() else 0)


def tree_cpu(root: int, *, with_root: bool) -> float:
    """The processor time of a process's living descendants, each with the children that it has collected."""
    import psutil

    total = 0.0
    with suppress(psutil.Error):
        parent = psutil.Process(root)
        for process in [*([parent] if with_root else []), *parent.children(recursive=True)]:
            with suppress(psutil.Error):
                times = process.cpu_times()
                total += times.user + times.system + times.children_user + times.children_system
    return total


def thread_ids(pid: int) -> list[int]:
    try:
        return list(map(int, os.listdir(f"/proc/{pid}/task")))
    except OSError:
        return []


class WaitCounter:
    """Reads for how many seconds a thread has been ready to run without getting a core. Only Linux tells."""

    def __init__(self, thread_id: int) -> None:
        self._descriptor: int | None = None
        if LINUX:
            with suppress(OSError):
                self._descriptor = os.open(f"/proc/{thread_id}/schedstat", os.O_RDONLY)
                weakref.finalize(self, os.close, self._descriptor)

    def read(self) -> float | None:
        try:
            return None if self._descriptor is None else int(os.pread(self._descriptor, 100, 0).split()[1]) / 1e9
        except OSError:  # the process has ended
            return None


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
    """The resident bytes now, and at the peak since the last reset. Without Linux, both are the bytes now."""
    if LINUX and (files := _proc_files()):
        words = os.pread(files[0], 1 << 16, 0).partition(b"VmHWM:")[2].split(None, 4)  # PEAK kB VmRSS: NOW
        return int(words[3]) << 10, int(words[0]) << 10
    import psutil

    now = psutil.Process().memory_info().rss
    return now, now
