"""`backbench check`: hunts for faults in a solver, shrinks them, and saves them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from backbench.as_written import describe_interface, own_task, transcript, understand
from backbench.catalog.cases import parse_params
from backbench.catalog.options import checked_limits, names, seconds, typed_params
from backbench.catalog.problems import choose_task, load_problem
from backbench.catalog.solver_names import SolverChoice, choose_solver, choose_solvers, with_interface
from backbench.catalog.solvers import Solver
from backbench.core.contract import Task
from backbench.report.checks import require_checks_savable, save_checks
from backbench.running.supervisor import Supervisor
from backbench.searches.examiner import Examiner
from backbench.searches.fault import Fault
from backbench.searches.rounds import Round, Rounds
from backbench.searches.saving import write_up
from backbench.searches.scope import ORDINARY, Scope
from backbench.searches.shrink import Shrunk
from backbench.searches.supply import Supply, supply_and_scope
from backbench.searches.verdict import CheckResult, Line

from .progress import Bar, progress_bar

SPOT_CHECKS = 30
PATIENCE_S = 5.0
Names = str | Iterable[str] | None


@dataclass(kw_only=True)
class Checker:
    """The options of `check`. Making one checks them, so that a bad option is never blamed on a solver."""

    problem: str | Path
    task: str | None = None
    budget: float = 10.0
    family: Names = None
    params: Mapping[str, Any] | None = None
    skip: Names = None
    within: Names = None
    call: str | None = None
    input: str | None = None
    answer: str | None = None
    seed: int = 0
    time_limit: float = 2.0
    memory_limit: str | int = "2G"
    out: str | Path | None = "results"
    folder: Path | None = field(init=False)

    def __post_init__(self) -> None:
        self.definition, self.limits = load_problem(self.problem), checked_limits(self.time_limit, self.memory_limit)
        self.budget, self.folder = seconds("--budget", self.budget), None if self.out is None else Path(self.out)
        self.family, self.skip, self.within = names(self.family), names(self.skip), names(self.within)
        self.supply_and_scope(choose_task(self.definition, self.task))

    @property
    def patience_s(self) -> float:
        return max(PATIENCE_S, self.limits.time_s)

    def supply_and_scope(self, task: Task) -> tuple[Supply, Scope]:
        values, families = parse_params(typed_params(self.params)), names(self.family)
        return supply_and_scope(
            self.definition, task, families, values, self.seed, names(self.skip), names(self.within)
        )

    def ready(self, choice: SolverChoice) -> tuple[Solver, Task]:
        """Return the solver and its task. Without --task, plain code is checked on the one that it does."""
        problem = self.definition
        solver = choose_solver(problem, with_interface(choice, call=self.call, input=self.input, answer=self.answer))
        solver = understand(problem, solver, choose_task(problem, self.task) if self.task else None, self.limits)
        return solver, choose_task(problem, self.task or own_task(solver))

    def witnesses(self, suspect: Solver) -> list[Solver]:
        """Return the problem's solvers that do not share the suspect's source."""
        listed = choose_solvers(self.definition, self.definition.solvers)
        return [each for each in listed if each.origin != suspect.origin]

    def check(self, suspect: Solver, task: Task, bar: Bar) -> CheckResult:
        problem = self.definition
        witnesses = self.witnesses(suspect)
        with Supervisor() as supervisor:
            for each in [suspect, *witnesses[:1]]:
                bar.describe(f"loading {each.label}")
                supervisor.prepare(problem, each, task, self.limits)
            examiner = Examiner(problem, supervisor, self.limits, witnesses, SPOT_CHECKS, self.patience_s)
            rounds = Rounds(examiner, suspect, *self.supply_and_scope(task), self.budget, bar.describe, bar.spend)
            lines = list(map(self._line, rounds))
        refuted = list(examiner.refuted.values())
        return CheckResult(suspect.label, f"{problem.name} ({task})", lines, refuted, describe_interface(suspect))

    def write_up(self, shrunk: Shrunk, *, with_transcript: bool) -> Fault:
        """Describe a fault and save it. The transcript shows what code as written was given, and what it gave."""
        fault, finding = write_up(self.definition, shrunk, self.limits, self.folder), shrunk.finding
        if with_transcript and not fault.earlier:
            return replace(fault, transcript=transcript(self.definition, finding.solver, finding.case, self.limits))
        return fault

    def _line(self, found: Round) -> Line:
        fault = self.write_up(found.shrunk, with_transcript=found.inputs == ORDINARY) if found.shrunk else None
        return Line(found.inputs, found.tally, fault, found.within)


def check(problem: str | Path, solver: SolverChoice, **options: Any) -> CheckResult:
    """Hunt for faults on ordinary input and on each edge case, shrink them, and save them unless `out` is None.

    The options are those of the command, and the fields of `Checker`.
    """
    checker = Checker(problem=problem, **options)
    if checker.folder:
        require_checks_savable(checker.folder)
    with progress_bar(checker.budget, counted=False) as bar:
        result = checker.check(*checker.ready(solver), bar)
    if checker.folder:
        save_checks([result], checker.folder)
    return result
