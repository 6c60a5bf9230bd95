"""A warm process that loads one solver and runs it on request.

A request is "load", "run" or "call", with that method's arguments. Replies are ("loaded", process id, is exact),
("failed", reason), ("progress", run, solution), ("done", run, whether the worker is fit for another) and
("returned", value).
"""

import gc
import os
import pickle
import resource
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from backbench.core.contract import Solve, Task
from backbench.core.errors import InputError, describe
from backbench.core.problem import Problem
from backbench.core.records import Limits, Run
from backbench.core.solver import Solver

from . import measuring
from .measuring import Clock
from .python_files import distrust_bytecode, problem_at
from .recorder import Recorder
from .settings import apply_settings

PREFIX = 8
RECURSION_LIMIT = 200_000
STACK_BYTES = 120 << 20  # Linux keeps 128 MB free below the stack, so it can grow this far without an exec


class Channel:
    """Carries messages between a supervisor and its worker: pickles on a socket, each after its length.

    multiprocessing's Connection does the same, at twice the system calls, which a run of microseconds feels.
    """

    def __init__(self, connected: socket.socket) -> None:
        self.socket = connected
        self._unread = bytearray()

    @property
    def has_unread(self) -> bool:
        return bool(self._unread)

    def send(self, *message: object) -> None:
        data = pickle.dumps(message)
        self.socket.sendall(len(data).to_bytes(PREFIX) + data)

    def receive(self) -> Any:
        """Waits for a whole message. Raises EOFError if the other end is gone."""
        unread = self._unread
        while len(unread) < (end := PREFIX + int.from_bytes(unread[:PREFIX])):
            if not (chunk := self.socket.recv(1 << 16)):
                raise EOFError
            unread += chunk
        message = pickle.loads(unread[PREFIX:end])
        del unread[:end]
        return message


class NoSolver(Solver):
    """Stands in for a solver in a worker that only answers calls."""

    def load(self, problem: Problem[Any]) -> tuple[Solve, dict[str, Any]]:
        return lambda instance, search: None, {}

    def files(self, problem: Problem[Any]) -> list[Path]:
        return []


class Loaded(NamedTuple):
    problem: Problem[Any]
    solver: Solver
    solve: Solve
    tasks: tuple[str, ...]
    exact: bool
    settings: dict[str, Any]
    """Those for its engine."""


def serve(descriptor: int, clock_descriptor: int) -> None:
    clock = Clock(clock_descriptor)
    os.close(clock_descriptor)
    os.set_inheritable(descriptor, False)
    measuring.adopt_orphans()
    distrust_bytecode()
    sys.setrecursionlimit(RECURSION_LIMIT)
    with suppress(ValueError, OSError):  # the hard limit may be lower
        resource.setrlimit(resource.RLIMIT_STACK, (STACK_BYTES, resource.getrlimit(resource.RLIMIT_STACK)[1]))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    worker = Worker(Channel(socket.socket(fileno=descriptor)), clock)
    with suppress(EOFError, ConnectionError):
        while True:
            request, *arguments = worker.channel.receive()
            getattr(worker, request)(*arguments)


class Worker:
    def __init__(self, channel: Channel, clock: Clock) -> None:
        self.channel, self.clock, self.home = channel, clock, os.getcwd()
        self.loaded: dict[str, Loaded] = {}
        self.warm_children: set[int] = set()
        self.warm_bytes = self.warm_threads = 0

    def load(self, reference: str, solver: Solver) -> None:
        try:
            problem = problem_at(reference)
            solve, scope = solver.load(problem)
            scope.get("warm_up", lambda: None)()
            solve, settings = apply_settings(solve, dict(solver.settings), solver.own_settings, scope.get("ENGINE"))
            tasks, exact = scope.get("TASKS", problem.tasks), solver.setting("exact", scope.get("EXACT", True))
            self.loaded[reference] = Loaded(
                problem,
                solver,
                solve,
                (tasks,) if isinstance(tasks, str) else tuple(tasks),
                bool(exact),
                settings,
            )
        except BaseException as error:
            self.channel.send("failed", str(error) if isinstance(error, InputError) else describe(error))
            return
        gc.freeze()  # a collection during a run must not walk the libraries' objects
        self.warm_bytes, self.warm_threads = measuring.resident_memory()[0], threading.active_count()
        self.warm_children = measuring.children()  # a solver may keep a program running between runs
        self.channel.send("loaded", os.getpid(), bool(exact))

    def run(
        self, reference: str, task: Task, fields: bytes, allowed: Any, seed: int, wants_all: bool, wants_tree: bool
    ) -> None:
        limits = Limits(**allowed)
        problem, solver, solve, tasks, exact, settings = self.loaded[reference]
        if task not in tasks:
            self.channel.send("done", Run(status="unsupported", detail=f"it supports only {', '.join(tasks)}"), True)
            return
        os.chdir(self.home)
        # The checker has a copy of its own, so a solver that alters its instance fools nobody.
        ours, theirs = unpack(problem, fields), unpack(problem, fields)
        listener = partial(self.channel.send, "progress")
        recorder = Recorder(
            problem,
            ours,
            task,
            limits,
            seed=seed,
            settings=settings,
            exact=exact,
            wants_all=wants_all,
            wants_tree=wants_tree,
            listener=listener,
            clock=self.clock,
        )
        measuring.reset_peak_memory()
        try:
            # For a program, this process only reads its output.
            run = recorder.record(solve, theirs, counts_own_cpu=solver.runs_in_worker)
        except InputError as error:
            self.channel.send("failed", str(error))
            return
        now, peak = measuring.resident_memory()
        run.memory_mb = peak / 2**20
        try:
            sys.stdout.flush()
            damaged = False
        except (OSError, ValueError, AttributeError):  # the solver closed it
            damaged = True
        # What a run leaves behind would be charged to the next, so that gets a new worker.
        leaked = now - self.warm_bytes > limits.memory_bytes // 16
        has_leftovers = (
            leaked or measuring.children() != self.warm_children or threading.active_count() > self.warm_threads
        )
        self.channel.send("done", run, not (damaged or has_leftovers))

    def call(self, reference: str, function: Callable[..., object], arguments: tuple[Any, ...]) -> None:
        try:
            self.channel.send("returned", function(self.loaded[reference].problem, *arguments))
        except Exception as error:
            self.channel.send("failed", str(error) if isinstance(error, InputError) else describe(error))


def pack(problem: Problem[Any], instance: Any) -> bytes:
    """Pickle an instance without its class, which a problem file defines anew in each process."""
    return pickle.dumps(problem.fields_of(instance))


def unpack(problem: Problem[Any], fields: bytes) -> Any:
    return problem.instance(**pickle.loads(fields))
