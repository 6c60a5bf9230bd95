"""A warm process that loads one solver and runs it on request.

Requests are ("load", problem, solver, import path) and ("run", problem, task, fields, limits, wants). Replies
are ("loaded",), ("failed", reason), ("progress", run, solution) and ("done", run, spoiled).
"""

import gc
import os
import pickle
import resource
import socket
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from backbench.adapters.python_files import load_file
from backbench.catalog.names import Solver, load_problem
from backbench.core.contract import Search, Solution, Solve, Task
from backbench.core.errors import InputError, describe
from backbench.core.records import Limits, Run
from backbench.problems.definition import Problem

from . import system
from .channel import Channel
from .recorder import Recorder

RECURSION_LIMIT = 200_000
STACK_BYTES = 120 << 20  # Linux keeps 128 MB free below the stack, so it can grow this far without an exec


class Loaded(NamedTuple):
    problem: Problem[Any]
    solve: Solve
    tasks: tuple[str, ...]


def serve(descriptor: int) -> None:
    os.set_inheritable(descriptor, False)
    system.adopt_orphans()
    sys.setrecursionlimit(RECURSION_LIMIT)
    with suppress(ValueError, OSError):  # the hard limit may be lower
        resource.setrlimit(resource.RLIMIT_STACK, (STACK_BYTES, resource.getrlimit(resource.RLIMIT_STACK)[1]))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    worker = Worker(Channel(socket.socket(fileno=descriptor)))
    with suppress(EOFError, ConnectionError):
        while True:
            request, *arguments = worker.channel.receive()
            getattr(worker, request)(*arguments)


class Worker:
    def __init__(self, channel: Channel) -> None:
        self.channel, self.home, self.pid = channel, os.getcwd(), os.getpid()
        self.loaded: dict[str, Loaded] = {}
        self.warm_bytes = self.warm_threads = 0

    def send(self, *message: object) -> None:
        if os.getpid() != self.pid:  # the solver forked, and its child came back here
            os._exit(0)
        self.channel.send(*message)

    def load(self, reference: str, solver: Solver, import_path: list[str]) -> None:
        try:
            problem = load_problem(reference)
            sys.path += import_path
            solve, scope = _find(problem, solver)
            scope.get("warm_up", lambda: None)()
            tasks = scope.get("TASKS", problem.tasks)
            self.loaded[reference] = Loaded(problem, solve, (tasks,) if isinstance(tasks, str) else tuple(tasks))
        except BaseException as error:
            self.send("failed", str(error) if isinstance(error, InputError) else describe(error))
            return
        gc.freeze()  # a collection during a run must not walk the libraries' objects
        self.warm_bytes, self.warm_threads = system.resident_memory()[0], threading.active_count()
        self.send("loaded")

    def run(self, reference: str, task: Task, fields: bytes, limits: Limits, wants: dict[str, bool]) -> None:
        problem, solve, tasks = self.loaded[reference]
        if task not in tasks:
            self.send("done", Run(status="unsupported", detail=f"it supports only {', '.join(tasks)}"), False)
            return

        def tell(run: Run, solution: Solution | None) -> None:
            self.send("progress", run, solution)

        os.chdir(self.home)
        # The checker has a copy of its own, so a solver that alters its instance fools nobody.
        ours, theirs = unpack(problem, fields), unpack(problem, fields)
        system.reset_peak_memory()
        children_before = _children_cpu()
        try:
            run = Recorder(problem, ours, task, limits, listener=tell, **wants).record(solve, theirs)
        except InputError as error:
            self.send("failed", str(error))
            return
        run.cpu_s = (run.cpu_s or 0) + _children_cpu() - children_before
        now, peak = system.resident_memory()
        run.memory_mb = peak / 2**20
        try:
            sys.stdout.flush()
            damaged = False
        except (OSError, ValueError, AttributeError):  # the solver closed it
            damaged = True
        # What a run leaves behind would be charged to the next, so that gets a new worker.
        leaked = now - self.warm_bytes > limits.memory_bytes // 16
        spoiled = damaged or leaked or system.has_children() or threading.active_count() > self.warm_threads
        self.send("done", run, spoiled)


def pack(problem: Problem[Any], instance: Any) -> bytes:
    """An instance without its class, which a problem file defines anew in each process."""
    return pickle.dumps(problem.fields_of(instance))


def unpack(problem: Problem[Any], fields: bytes) -> Any:
    return problem.instance(**pickle.loads(fields))


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _find(problem: Problem[Any], solver: Solver) -> tuple[Solve, dict[str, Any]]:
    """The solver's function, and the names in its file."""
    if solver.kind == "function":
        function, beside = pickle.loads(solver.pickled)
        return function, beside
    if solver.kind == "command":
        from backbench.adapters.program import run_program
        from backbench.catalog.generating import to_text

        command = solver.command

        def solve(instance: Any, search: Search) -> object:
            return run_program(command, to_text(problem, instance), search)

        return solve, {}
    if solver.kind == "file":
        sys.dont_write_bytecode = True  # stale bytecode of a neighbour would hide a quick edit
        sys.argv = [solver.path]
        scope = vars(load_file(Path(solver.path)))
    elif isinstance(listed := problem.solvers[solver.name], str):
        scope = vars(import_module(listed))
    else:
        return listed, {}
    if not callable(scope.get(solver.function)):
        raise InputError(f"it has no function {solver.function}(instance, search)")
    return scope[solver.function], scope
