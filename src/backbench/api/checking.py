"""`backbench check`: hunts for a fault in one solver, shrinks it, and saves it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from backbench.api.progress import progress_bar
from backbench.catalog.cases import families_with, parse_params
from backbench.catalog.options import checked_limits, names, seconds, typed_params
from backbench.catalog.problems import choose_task, load_problem
from backbench.catalog.solver_names import SolverChoice, choose_solver, choose_solvers
from backbench.core.records import Case
from backbench.faults.examiner import Examiner
from backbench.faults.fault import Fault, write_up
from backbench.faults.hunt import Hunt, Tally
from backbench.faults.shrink import shrink
from backbench.problems.definition import Problem
from backbench.running.supervisor import Supervisor

SPOT_CHECKS = 30


@dataclass(frozen=True)
class CheckResult:
    subject: str
    fault: Fault | None
    tally: Tally
    refuted: list[str]
    """The proof against each brute force, known value or other solver that turned out to be wrong itself."""

    @property
    def passed(self) -> bool:
        """Whether no fault was found, in the solver or in what checks it, and at least one answer was confirmed."""
        return self.fault is None and not self.refuted and self.tally.checked.total() > 0

    def __str__(self) -> str:
        tally = self.tally
        tried = f"{tally.checked.total():,} instances in {tally.seconds:.1f} s"
        if self.fault:
            lines = [str(self.fault), f"Found after {tried}."]
        elif self.passed:
            families = ", ".join(f"{name} {n:,} (to size {tally.largest[name]})" for name, n in tally.checked.items())
            lines = [f"No fault found in {self.subject}: {tried}.", f"Tried: {families}."]
        elif self.refuted:
            lines = [f"No fault found in {self.subject}, but what it was checked against is wrong. Fix that first."]
        else:
            lines = [f"Nothing is known about {self.subject}: no answer could be checked."]
        lines += self.refuted
        if tally.unconfirmed:
            lines.append(f"Not counted: {tally.unconfirmed:,} answers with no other answer to compare with.")
        if tally.declined:
            reasons = "; ".join(reason for reason, _ in tally.declined.most_common(3))
            lines.append(f"Declined: {tally.declined.total():,} ({reasons}).")
        if tally.unfinished:
            lines.append(
                f"Out of time or memory, which is no fault: {len(tally.unfinished)}, first on {tally.unfinished[0]}."
            )
        if self.passed:
            lines.append("This is evidence, not a proof that the solver is right.")
        return "\n".join(lines)


def check(
    problem: str | Path,
    solver: SolverChoice,
    *,
    task: str | None = None,
    budget: float = 10.0,
    family: str | Iterable[str] | None = None,
    params: Mapping[str, Any] | None = None,
    seed: int = 0,
    time_limit: float = 2.0,
    memory_limit: str | int = "2G",
    out: str | Path | None = "results",
) -> CheckResult:
    """Hunt for a fault for `budget` seconds, shrink it, and save it under `out` unless that is None."""
    limits = checked_limits(time_limit, memory_limit)
    budget, definition = seconds("--budget", budget), load_problem(problem)
    chosen_task, suspect = choose_task(definition, task), choose_solver(definition, solver)
    values = parse_params(typed_params(params))
    families = families_with(definition, names(family) or definition.families, values)
    witnesses = [each for each in choose_solvers(definition, definition.solvers) if each != suspect]
    with Supervisor() as supervisor, progress_bar(budget, counted=False) as bar:
        for each in [suspect, *witnesses[:1]]:
            bar.describe(f"loading {each.label}")
            supervisor.prepare(definition, each, chosen_task, limits)
        examiner = Examiner(definition, supervisor, limits, witnesses, SPOT_CHECKS)
        bar.describe("hunting")
        hunt = Hunt(examiner, suspect, chosen_task, families, values, budget, seed, bar.move_to)
        hunt.run()
        fault = None
        if finding := hunt.finding:
            bar.describe("shrinking")
            shrunk = shrink(examiner, finding, witnesses[:1], _scope(definition, finding.case, bool(family), values))
            fault = write_up(definition, shrunk, limits, None if out is None else Path(out))
    subject = f"{suspect.label} on {definition.name} ({chosen_task})"
    return CheckResult(subject, fault, hunt.tally, list(examiner.refuted.values()))


def _scope(problem: Problem[Any], case: Case, has_families: bool, params: Mapping[str, Any]) -> Callable[[Any], bool]:
    """Return a predicate for whether an instance is within what the user asked to have checked.

    Shrinking must stay within that scope, or the saved test could still fail after the fault is fixed.
    """

    def quirks(instance: Any) -> set[str]:
        if not (problem.quirks and has_families):
            return set()
        return {name for name, has in problem.quirks(instance).items() if has}

    pinned = {name: getattr(case.instance, name) for name in params if name in problem.field_names}
    allowed = quirks(case.instance)
    return lambda instance: quirks(instance) <= allowed and all(getattr(instance, k) == v for k, v in pinned.items())
