"""The supervisor's end of one worker: starts it, talks to it and ends it."""

import os
import pickle
import select
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from time import perf_counter
from typing import Any, NamedTuple

import psutil

from backbench.core.contract import Task
from backbench.core.errors import InputError
from backbench.core.records import Limits
from backbench.core.solver import Solver

from .channel import Channel
from .clock import CLOCK_BYTES, Clock
from .libraries import versions_of
from .usage import Usage


class Request(NamedTuple):
    problem: str
    task: Task
    fields: bytes
    limits: Limits
    seed: int = 1
    wants_all: bool = False
    wants_tree: bool = False

    @property
    def key(self) -> int:
        """The same for any two requests of one task on one instance."""
        return hash((self.task, self.fields))


class WorkerDied(Exception):
    """A worker ended without a reply, by a crash or at a limit."""


def _environment(threads: int) -> dict[str, str]:
    """Return a worker's environment, with the variables that affect results fixed. Dask sets them all otherwise."""
    inherited = {name: value for name, value in os.environ.items() if name != "MALLOC_TRIM_THRESHOLD_"}
    pools = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), str(threads))
    # With a fixed seed, sets of strings iterate alike in every worker, so node counts repeat.
    return inherited | pools | {"PYTHONHASHSEED": "0"}


class WorkerProcess:
    usage: Usage
    """There once something is loaded."""

    def __init__(self, folder: str | None, echo: bool, threads: int) -> None:
        ours, theirs = socket.socketpair()
        output = 2 if echo else subprocess.DEVNULL
        with theirs, tempfile.TemporaryFile() as shared:
            shared.write(bytes(CLOCK_BYTES))
            shared.flush()
            self.clock, descriptors = Clock(shared.fileno()), [theirs.fileno(), shared.fileno()]
            # A new interpreter, not multiprocessing, which would run the user's script again.
            self._keeper = subprocess.Popen(
                [sys.executable, "-P", "-m", "backbench.running.keeper", *map(str, descriptors)],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                bufsize=0,
                pass_fds=descriptors,
                cwd=folder,
                env=_environment(threads),
                start_new_session=True,
            )
        self._channel = Channel(ours)
        self._poll = select.poll()
        self._poll.register(ours, select.POLLIN)
        self.ready: set[tuple[str, str]] = set()
        """The problems that are loaded, each with "" and with the tasks that are warmed up."""
        self.is_exact: dict[str, bool] = {}
        self.libraries: tuple[tuple[str, str], ...] = ()
        self.seen: set[int] = set()
        """Hashes of the tasks and instances on which a solver's cache could save a measurable time."""
        self.repeat: int | None = None
        self.is_closed = False

    def load(self, problem: str, solver: Solver, limit_s: int) -> str:
        """Load a solver for a problem. Returns why that failed, or nothing."""
        self._send("load", problem, solver)
        # Second by second, so that a suspension counts as one.
        reply = next(filter(None, (self.receive(1) for _ in range(limit_s))), None)
        if not reply or reply[0] == "failed":
            return reply[1] if reply else f"it was still loading after {limit_s} s"
        try:
            self.usage = Usage(reply[1])
        except psutil.NoSuchProcess:
            raise WorkerDied from None
        self.ready.add((problem, ""))
        self.is_exact[problem] = reply[2]
        return ""

    def begin(self, request: Request) -> None:
        """Start a run. It is sent in built-in types, as pickle imports each class's module, which a quick run feels."""
        problem, task, fields, limits, *options = request
        self._send("run", problem, task, fields, vars(limits), *options)

    def call(self, problem: str, function: Callable[..., object], arguments: tuple[Any, ...], limits: Limits) -> Any:
        self.usage.reset()
        self._send("call", problem, function, arguments)
        deadline = perf_counter() + limits.time_s
        while not (reply := self.receive(0.02)):
            self.usage.sample()
            if self.usage.peak_bytes > limits.memory_bytes:
                raise WorkerDied(f"it held more than {limits.memory_bytes >> 20} MB")
            if perf_counter() > deadline:
                raise WorkerDied(f"it took more than {limits.time_s:g} s")
        if reply[0] == "failed":
            raise InputError(reply[1])
        return reply[1]

    def could_remember(self, request: Request, repeat: int) -> bool:
        """Whether the run could profit from an earlier one here. For fairness, a new round always could."""
        return self.repeat not in (None, repeat) or request.key in self.seen

    def _send(self, *request: object) -> None:
        with suppress(ConnectionError):  # `receive` will find out why
            self._channel.send(*request)

    def receive(self, timeout_s: float) -> tuple[Any, ...] | None:
        try:
            if not (self._channel.has_unread or self._poll.poll(timeout_s * 1000)):
                return None
            reply: tuple[Any, ...] = self._channel.receive()
        except (EOFError, OSError, pickle.UnpicklingError):
            raise WorkerDied from None
        if reply[0] == "imported":
            self.libraries = tuple(versions_of(*reply[1:]).items())
            return self.receive(timeout_s)
        return reply

    def is_idle(self) -> bool:
        """False if it has died or sent anything since its last run."""
        return not (self._channel.has_unread or self._poll.poll(0))

    def interrupt(self) -> None:
        """Tell the keeper to end everything. Safe from any thread."""
        assert self._keeper.stdin
        with suppress(OSError, ValueError):
            self._keeper.stdin.write(b"x")

    def close(self) -> int:
        """End everything. Returns the worker's exit code, or the negative of its signal."""
        assert self._keeper.stdin
        self.interrupt()
        code, self.is_closed = self._keeper.wait(), True
        self._keeper.stdin.close()
        self._channel.socket.close()
        return 128 - code if code > 128 else code
