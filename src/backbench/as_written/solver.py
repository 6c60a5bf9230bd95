"""The kinds of solver that know nothing of our contract: a call on a Python file, and a program's source file."""

import re
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple, Self

from backbench.as_written.conventions import conventions_of
from backbench.as_written.inputs import Input
from backbench.as_written.output import Output, as_plain_data
from backbench.as_written.program import run_as_written
from backbench.as_written.reading import Claim, Reader, Reading
from backbench.as_written.script import Call, names_in, parse_call
from backbench.core.problem import Problem
from backbench.core.records import Run
from backbench.core.solver import Loaded, Ship, Solver, WholeFileSolver
from backbench.running.building import command_for
from backbench.running.launcher import BackdatingSearch

NOT_EXACT = re.compile(rb"(?m)^EXACT *= *False\b")
UNREADABLE = "its answer was not found in its output"
Runner = Callable[[Any, BackdatingSearch], Output]


class Interface(NamedTuple):
    """How a solver is given an instance: by a `call`, or as `input`."""

    setting: str
    text: str


@dataclass(frozen=True)
class PlainSolver(WholeFileSolver):
    """Its settings say how to give it an instance and how to read its output. Probing fills in what they lack."""

    function: str = ""
    """The function that the user named, if any."""
    own_settings = (*Solver.own_settings, "call", "input", "task", *Reading._fields)

    @abstractmethod
    def runner(self, problem: Problem[Any]) -> Runner:
        """Load or build the code. Only a worker calls this."""

    @abstractmethod
    def told(self, problem: Problem[Any]) -> set[str]:
        """Return the facts about an instance that reach the code."""

    @property
    def reading(self) -> Reading:
        return Reading(*(str(self.setting(name, "")) for name in Reading._fields))

    @property
    def is_understood(self) -> bool:
        return bool(self.setting("task") and any(self.reading) and (self.setting("call") or self.setting("input")))

    def given(self, interface: Interface) -> "PlainSolver":
        kind = CallSolver if interface.setting == "call" else SourceSolver
        return kind(self.label, self.spec, self.path, self.function, settings=self.settings).with_setting(*interface)

    def load(self, problem: Problem[Any]) -> Loaded:
        conventions, run, told = conventions_of(problem), self.runner(problem), self.told(problem)

        def solve(instance: Any, search: Any) -> object:
            if untold := conventions.needs(instance) - told:
                search.decline(f"its interface has no place for {' or '.join(map(repr, sorted(untold)))}")
            output = run(instance, search)
            reader = Reader(problem, conventions, search.task, told)
            return _report(reader.claim(instance, output, self.reading), instance, reader, search)

        # Code that lists all solutions also finds one.
        tasks = [self.setting("task"), *(["find"] if self.reading.solution and "find" in problem.tasks else [])]
        return solve, {"TASKS": list(dict.fromkeys(tasks)), "EXACT": not NOT_EXACT.search(Path(self.path).read_bytes())}

    def files(self, problem: Problem[Any]) -> list[Path]:
        return [Path(self.path)]

    def entry_file(self, problem: Problem[Any]) -> Path | None:
        return Path(self.path) if self.path.endswith(".py") else None

    def shipped(self, ship: Ship) -> Self:
        return replace(self, path=ship(Path(self.path)))


@dataclass(frozen=True)
class CallSolver(PlainSolver):
    def told(self, problem: Problem[Any]) -> set[str]:
        return conventions_of(problem).facts_in(names_in(parse_call(str(self.setting("call")))))

    def runner(self, problem: Problem[Any]) -> Runner:
        conventions, call = conventions_of(problem), Call(Path(self.path), str(self.setting("call")))
        most = 1 if self.setting("task") == "find" and self.reading.solution.startswith("each ") else None

        def run(instance: Any, search: BackdatingSearch) -> Output:
            values = conventions.values(problem, instance, call.names)
            search.built()
            output = call.run(values, most)
            search.backdate(perf_counter())  # reading its output is our work
            return replace(output, returned=as_plain_data(output.returned))

        return run


@dataclass(frozen=True)
class SourceSolver(PlainSolver):
    runs_in_worker = False

    def input(self, problem: Problem[Any]) -> Input:
        conventions = conventions_of(problem)
        example = next(iter(conventions.probes(problem.tasks[-1])))
        return Input(problem, conventions, str(self.setting("input")), example)

    def told(self, problem: Problem[Any]) -> set[str]:
        return conventions_of(problem).facts_in(self.input(problem).names)

    def runner(self, problem: Problem[Any]) -> Runner:
        command, layout = command_for(Path(self.path)), self.input(problem)

        def run(instance: Any, search: BackdatingSearch) -> Output:
            arguments, text = layout.arguments_and_text(instance)
            return run_as_written([*command, *arguments], text, search)

        return run


def as_written(label: str, spec: str, path: str, function: str = "", *, is_program: bool = False) -> Solver:
    """Return the solver for a source file. It is ready to run once `understand` has seen it."""
    return (SourceSolver if is_program or not path.endswith(".py") else CallSolver)(label, spec, path, function)


def was_unreadable(run: Run) -> bool:
    """Whether code as written was run, and we could not read what it gave."""
    return run.status == "unsupported" and run.detail.startswith(UNREADABLE)


def doubt_about(solver: Solver) -> str:
    """Say why the solver cannot pass even if no fault is found, or nothing."""
    return ""


def own_task(solver: Solver) -> Any:
    """Return the task that plain code was found to do, or None."""
    return solver.setting("task") if isinstance(solver, PlainSolver) else None


def _report(claim: Claim, instance: Any, reader: Reader, search: BackdatingSearch) -> object:
    """Pass a claim on to `search`, and return its bare answer."""
    if not claim.is_readable:
        search.decline(UNREADABLE)
    if claim.malformed is not None:
        search.found(claim.malformed)
    for solution in claim.solutions:
        if reader.conventions.own_choice(instance, solution, reader.told) == instance or reader.complaint(
            instance, solution
        ):
            search.found(solution)
        elif search.task == "find":  # it solves the instance that it chose, which our checker would not accept
            return True
    return claim.answer
