"""The parent of one worker. It runs no solver, so it can always end the worker and all that it started.

Standard input is a lifeline from the supervisor. A byte on it, or its closing, which the kernel does even
when the supervisor is killed, ends everything. The keeper exits as a shell does: 128 + N for signal N.
"""

import os
import shutil
import signal
import sys
import threading
from contextlib import suppress

import psutil

from . import measuring


def main(channel: int, clock: int, reports: str = "") -> None:
    measuring.adopt_orphans()
    if (worker := os.fork()) == 0:
        os.setpgid(0, 0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        from .worker import serve

        serve(channel, clock)
        os._exit(0)

    killing, abandoned = threading.Lock(), threading.Event()

    def end_on_signal() -> None:
        if not os.read(0, 1):
            abandoned.set()
        with killing, suppress(ProcessLookupError):
            if not measuring.LINUX:  # once the worker is dead, nothing leads to children outside its group
                _kill_descendants()
            os.kill(worker, signal.SIGKILL)

    threading.Thread(target=end_on_signal, daemon=True).start()
    code = os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
    killing.acquire()  # the worker may only be the first of several that the other thread is killing
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(worker, signal.SIGKILL)
    while _reap_children():
        _kill_descendants()
    if abandoned.is_set() and reports:  # nobody is left to read them
        shutil.rmtree(reports, ignore_errors=True)
    os._exit(code if code >= 0 else 128 - code)


def _reap_children() -> bool:
    """Collect the children that have ended, and say whether any is left."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _kill_descendants() -> None:
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            process.kill()


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), *sys.argv[3:])
