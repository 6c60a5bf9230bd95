"""The solver that a source file becomes: it gives the code an instance, and reports what the code claims."""

import ast
import dis
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from traceback import walk_tb
from typing import Any, Self

from backbench.core.errors import describe
from backbench.core.problem import Problem
from backbench.core.records import Case, Run
from backbench.core.solver import Loaded, Ship, Solver, WholeFileSolver
from backbench.judging.judge import references
from backbench.running.building import command_for, scratch_folder
from backbench.running.launcher import BackdatingSearch
from backbench.running.scripts import Call, names_read, parse_call

from .conventions import conventions_of
from .output import Output, as_plain_data
from .programs import Input, run_program
from .reading import Claim, Parts, Reader
from .reflection import RemoteCall, RemoteError

NOT_EXACT = re.compile(rb"(?m)^EXACT *= *False\b")
STACK_OVERFLOW = re.compile("RecursionError|StackOverflowError|Maximum call stack size")
MIN_SIZE_FOR_A_FULL_STACK = 17
UNREADABLE = "its output could not be read"
Runner = Callable[[Any, BackdatingSearch], Output]


@dataclass(frozen=True)
class WrittenSolver(WholeFileSolver):
    """Its settings say how to give it an instance and how to read its output. `understand` fills in what they lack."""

    function: str = ""
    """The function that the user named, if any."""
    doubt: str = field(default="", compare=False)
    """Why it cannot pass, even if no fault is found."""
    doubt_if_wrong: str = field(default="", compare=False)
    """Why a fault may be that of the call, so that it cannot be accused."""
    left_out: tuple[str, ...] = field(default=(), compare=False)
    """The other functions in its file that look like solvers."""
    suspicious: tuple[Case, ...] = field(default=(), compare=False)
    """The probes, if it got any of them wrong."""

    own_settings = (*Solver.own_settings, "call", "input", "task", *Parts._fields)

    @property
    def runs_in_worker(self) -> bool:  # type: ignore[override]
        return self.path.endswith(".py") and not self.setting("input")

    @property
    def parts(self) -> Parts:
        return Parts(*(str(self.setting(name, "")) for name in Parts._fields))

    @property
    def is_understood(self) -> bool:
        return bool(self.setting("task") and any(self.parts) and (self.setting("call") or self.setting("input")))

    def input(self, problem: Problem[Any]) -> Input:
        return _layout(problem, str(self.setting("input")))

    def told(self, problem: Problem[Any]) -> set[str]:
        """Return the facts about an instance that reach the code."""
        if not (call := self.setting("call")):
            return conventions_of(problem).facts_in(self.input(problem).names)
        steps = parse_call(str(call))
        in_files = (_layout(problem, notation).names for notation in _file_layouts(steps))
        return conventions_of(problem).facts_in(names_read(steps).union(*in_files))

    def load(self, problem: Problem[Any]) -> Loaded:
        conventions, run, told = conventions_of(problem), self.runner(problem), self.told(problem)

        def solve(instance: Any, search: Any) -> object:
            if untold := conventions.needs(instance) - told:
                search.decline(f"its interface has no place for {' or '.join(map(repr, sorted(untold)))}")
            size, reader = problem.size_of(instance), Reader(problem, conventions, search.task, told)
            with _stack_as_memory(size):
                output = run(instance, search)
            if search.task != "count" and size:  # only the last solution is read
                output = output.shortened(size)
            if not (claim := reader.claim(instance, output, self.parts)).is_readable:
                search.decline(f"{UNREADABLE}: {output.describe(100)}")
            return _report(claim, instance, reader, search, is_exact)

        # Code that lists all solutions also finds one.
        tasks = [self.setting("task"), *(["find"] if self.parts.solution and "find" in problem.tasks else [])]
        is_exact = self.setting("exact", not NOT_EXACT.search(Path(self.path).read_bytes()))
        return solve, {"TASKS": list(dict.fromkeys(tasks)), "EXACT": is_exact}

    def runner(self, problem: Problem[Any]) -> Runner:
        """Load or build the code. Only a worker calls this."""
        path, text = Path(self.path), str(self.setting("call", ""))
        if not text:
            command, layout = command_for(path), self.input(problem)
            return lambda instance, search: run_program(command, layout, instance, search)
        call = Call(path, text) if path.suffix == ".py" else RemoteCall(path, text)
        most = 1 if self.setting("task") == "find" and self.parts.solution.startswith("each ") else None
        converters = {name: load() for name, load in CONVERTERS.items() if name in call.names}
        layouts = {notation: _layout(problem, notation) for notation in _file_layouts(parse_call(text))}

        def as_file(instance: Any, files: ExitStack, notation: str) -> str:
            file = Path(files.enter_context(TemporaryDirectory()), "instance.txt")
            file.write_text(layouts[notation].text(instance))
            return str(file)

        def collect(value: Any) -> Any:
            """A generator searches as it is read, so each item is copied as it comes."""
            return list(map(as_plain_data, islice(value, most))) if isinstance(value, Iterator) else value

        def run(instance: Any, search: BackdatingSearch) -> Output:
            values = conventions_of(problem).values(problem, instance, call.names) | converters
            try:
                with ExitStack() as files:
                    values |= {"as_file": partial(as_file, instance, files)} if layouts else {}
                    if isinstance(call, RemoteCall):
                        return call.run(values, search)
                    search.built()
                    with chdir(scratch_folder()):
                        returned, printed = call.run(values, collect)
            except Exception as error:
                search.backdate(perf_counter())
                if not _is_deliberate(error, path) or _has_solution(problem, instance):
                    raise
                return Output(raised=describe(error))
            search.backdate(perf_counter())  # reading its output is our work
            return Output(as_plain_data(returned), printed)

        return run

    def files(self, problem: Problem[Any]) -> list[Path]:
        return [Path(self.path)]

    def entry_file(self, problem: Problem[Any]) -> Path | None:
        return Path(self.path) if self.path.endswith(".py") else None

    def shipped(self, ship: Ship) -> Self:
        return replace(self, path=ship(Path(self.path)))


@contextmanager
def _stack_as_memory(size: int | None) -> Iterator[None]:
    """A full stack is a lack of memory on a large instance. Recursion without end would show on a small one."""
    try:
        yield
    except Exception as error:
        if (size or 0) >= MIN_SIZE_FOR_A_FULL_STACK and STACK_OVERFLOW.search(f"{type(error).__name__} {error}"):
            raise MemoryError("its recursion is too deep for the stack") from None
        raise


def _layout(problem: Problem[Any], notation: str) -> Input:
    return Input(problem, notation, next(iter(conventions_of(problem).probes(problem.tasks[-1]))))


def _file_layouts(steps: list[ast.stmt]) -> Iterator[str]:
    """Yield the layout of each `as_file('n m jobs')` in a call."""
    for node in (node for step in steps for node in ast.walk(step)):
        match node:
            case ast.Call(func=ast.Name(id="as_file"), args=[ast.Constant(value=str(notation))]):
                yield notation


def _numpy_array() -> Callable[[Any], Any]:
    import numpy as np

    return np.array


def _networkx_graph() -> Callable[[Any], Any]:
    import networkx as nx

    return lambda neighbours: nx.Graph(dict(enumerate(neighbours)))


CONVERTERS = {"numpy_array": _numpy_array, "networkx_graph": _networkx_graph}
"""What a call may name besides the instance. Each is imported only for a call that does."""


def _is_deliberate(error: Exception, path: Path) -> bool:
    """Whether an exception comes from the file's own `raise` or `throw`."""
    if isinstance(error, RemoteError):
        return error.is_deliberate
    *_, (frame, _) = walk_tb(error.__traceback__)
    steps = dis.get_instructions(frame.f_code)
    is_raise = any(step.opname == "RAISE_VARARGS" and step.offset == frame.f_lasti for step in steps)
    return is_raise and frame.f_code.co_filename == str(path) and not isinstance(error, AssertionError)


def _has_solution(problem: Problem[Any], instance: Any) -> bool:
    """Whether a solution is known. If so, an exception is reported as the crash that it is, and not as a wrong no."""
    return any(run.answer == "yes" for run in references(problem, Case("find", instance)))


def _report(claim: Claim, instance: Any, reader: Reader, search: BackdatingSearch, is_exact: bool) -> object:
    """Pass a claim on to `search`, and return its bare answer."""
    if claim.malformed is not None:
        search.found(claim.malformed)
    for solution in claim.solutions:
        is_ours = reader.conventions.own_choice(instance, solution, reader.told) == instance
        if is_ours or reader.complaint(instance, solution):
            search.found(solution)
        elif search.task == "find":  # it solves the instance that it chose, which our checker would not accept
            return True
    if (slack := reader.conventions.rounding(instance, reader.told)) and (claim.answer or claim.solutions):
        # The best solution by its own measure need only be near the best by ours.
        best, worth = reader.optimum(instance), reader.worth(instance, claim)
        if best is None and not claim.solutions:
            search.decline("it measures distances itself, and gives no tour by which to allow for its rounding")
        if is_exact and worth is not None and (best is None or 0 < worth - best <= slack):
            search.disclaim()
            search.bound(worth - slack)
    return claim.answer


def own_task(solver: Solver) -> Any:
    """Return the task that code as written was found to do, or None."""
    return solver.setting("task") if isinstance(solver, WrittenSolver) else None


def what_is_checked(solver: Solver) -> str:
    """Return "the answer", "the solution" or "the answer and the solution"."""
    parts = ("answer", "solution") if isinstance(solver, WrittenSolver) else ()
    return " and ".join(f"the {part}" for part in parts if solver.setting(part))


def doubt_about(solver: Solver) -> str:
    """Say why the solver cannot pass even if no fault is found, or nothing."""
    return solver.doubt if isinstance(solver, WrittenSolver) else ""


def doubt_if_wrong(solver: Solver) -> str:
    """Say why the solver cannot be accused even if a fault is found, or nothing."""
    return solver.doubt_if_wrong if isinstance(solver, WrittenSolver) else ""


def suspicious_cases(solver: Solver) -> tuple[Case, ...]:
    """Return instances among which code as written has already been seen to fail. It must not pass without them."""
    return solver.suspicious if isinstance(solver, WrittenSolver) else ()


def was_unreadable(run: Run) -> bool:
    """Whether code as written was run, and we could not read what it gave."""
    return run.status == "unsupported" and run.detail.startswith(UNREADABLE)


def describe_interface(solver: Solver) -> str:
    """Say how code as written is run and read."""
    if not isinstance(solver, WrittenSolver):
        return ""
    answer, solution, form = solver.parts
    facts = {"called as": solver.setting("call"), "input layout": solver.setting("input"), "answer in": answer}
    facts["solution in"] = (
        f"{solution}, as {form}" if solution else answer and "not found, so only its answer is checked"
    )
    if solver.left_out:
        example = f"{Path(solver.path).name}:{solver.left_out[0].rpartition('.')[2]}"
        facts["left out"] = f"{', '.join(solver.left_out)}. To check one, name it, as in {example}"
    lines = (f"  {name:<14}{text}" for name, text in facts.items() if text)
    return "\n".join([f"How {solver.label} is run and read:", *lines])
