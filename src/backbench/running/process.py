"""The supervisor's end of one worker: starting it, talking to it, weighing it and ending it."""

import os
import pickle
import select
import socket
import subprocess
import sys
from contextlib import suppress
from typing import Any

import psutil

from .channel import Channel

# Sets of strings iterate alike in every worker, so node counts repeat. Idle BLAS threads would spin.
ENVIRONMENT = {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"}


class WorkerDied(Exception):
    pass


class WorkerProcess:
    def __init__(self, folder: str | None, echo: bool) -> None:
        ours, theirs = socket.socketpair()
        output = 2 if echo else subprocess.DEVNULL
        # A new interpreter, not multiprocessing, which would run the user's script again.
        with theirs:
            self._keeper = subprocess.Popen(
                [sys.executable, "-P", "-m", "backbench.running.keeper", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                bufsize=0,
                pass_fds=[theirs.fileno()],
                cwd=folder,
                env=ENVIRONMENT | dict(os.environ),
                start_new_session=True,
            )
        self._channel = Channel(ours)
        self._poll = select.poll()
        self._poll.register(ours, select.POLLIN)
        self._tree: list[psutil.Process] = []
        self._weighings = 0
        self.ready: set[tuple[str, str]] = set()
        """The problems that are loaded, each with "" and with the tasks that are warmed up."""

    def send(self, *request: object) -> None:
        with suppress(ConnectionError):  # `receive` will find out why
            self._channel.send(*request)
        self._weighings = 0

    def receive(self, timeout_s: float) -> tuple[Any, ...] | None:
        try:
            return self._channel.receive() if self._channel.has_unread or self._poll.poll(timeout_s * 1000) else None
        except (EOFError, OSError, pickle.UnpicklingError):
            raise WorkerDied from None

    def is_idle(self) -> bool:
        """False if it died, or spoke out of turn, since its last run."""
        return not (self._channel.has_unread or self._poll.poll(0))

    def resident_bytes(self) -> int:
        """Of the worker and all its descendants."""
        self._weighings += 1
        # Listing them takes a core from the solver for milliseconds, which a short run would feel.
        if self._weighings % 5 == 0 or not self._tree:
            with suppress(psutil.NoSuchProcess):
                self._tree = psutil.Process(self._keeper.pid).children(recursive=True)
        total = 0
        for process in self._tree:
            with suppress(psutil.Error):
                total += process.memory_info().rss
        return total

    def interrupt(self) -> None:
        """Tell the keeper to end everything. Safe from any thread."""
        assert self._keeper.stdin
        with suppress(OSError, ValueError):
            self._keeper.stdin.write(b"x")

    def close(self) -> int:
        """End everything. Returns the worker's exit code, or the negative of its signal."""
        assert self._keeper.stdin
        self.interrupt()
        code = self._keeper.wait()
        self._keeper.stdin.close()
        self._channel.socket.close()
        return 128 - code if code > 128 else code
