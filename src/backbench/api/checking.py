"""`backbench check` from Python."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from backbench.api.progress import progress_bar
from backbench.catalog.generating import families_with, parse_params
from backbench.catalog.names import SolverChoice, choose_solvers, choose_task, load_problem
from backbench.core.records import Case
from backbench.experiments.settings import checked_limits, names, seconds, typed_params
from backbench.faults.fault import Fault, write_up
from backbench.faults.hunt import Tally, hunt
from backbench.faults.shrink import shrink
from backbench.faults.trial import Bench
from backbench.problems.definition import Problem
from backbench.running.supervisor import Supervisor


@dataclass(frozen=True)
class CheckResult:
    subject: str
    fault: Fault | None
    tally: Tally

    @property
    def passed(self) -> bool:
        """No fault was found, and at least one answer was really checked."""
        return self.fault is None and self.tally.checked.total() > 0

    def __str__(self) -> str:
        tally = self.tally
        tried = f"{tally.checked.total():,} instances in {tally.seconds:.1f} s"
        if self.fault:
            lines = [str(self.fault), f"Found after {tried}."]
        elif self.passed:
            families = ", ".join(f"{name} {n:,} (to size {tally.largest[name]})" for name, n in tally.checked.items())
            lines = [f"No fault found in {self.subject}: {tried}.", f"Tried: {families}."]
        else:
            lines = [f"Nothing is known about {self.subject}: no answer could be checked."]
        if tally.unconfirmed:
            lines.append(f"Not counted: {tally.unconfirmed:,} answers with no other answer to compare with.")
        if tally.declined:
            reasons = "; ".join(reason for reason, _ in tally.declined.most_common(3))
            lines.append(f"Declined: {tally.declined.total():,} ({reasons}).")
        if tally.unfinished:
            lines.append(
                f"Out of time or memory, which is no fault: {len(tally.unfinished)}, first on {tally.unfinished[0]}."
            )
        return "\n".join(lines + ["This is evidence, not a proof that the solver is right."] * self.passed)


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
    budget, posed = seconds("--budget", budget), load_problem(problem)
    chosen_task, (suspect,) = choose_task(posed, task), choose_solvers(posed, [solver])
    values = parse_params(typed_params(params))
    families = families_with(posed, names(family) or posed.families, values)
    witnesses = [each for each in choose_solvers(posed, posed.solvers) if each != suspect]
    with Supervisor() as supervisor, progress_bar(budget, counted=False) as bar:
        for each in [suspect, *witnesses[:1]]:
            bar.describe(f"loading {each.name}")
            supervisor.prepare(posed, each, chosen_task, limits)
        bench = Bench(posed, supervisor, limits, witnesses)
        bar.describe("hunting")
        finding, tally = hunt(
            bench, suspect, chosen_task, families, values, budget_s=budget, seed=seed, advance=bar.move_to
        )
        fault = None
        if finding:
            bar.describe("shrinking")
            shrunk = shrink(bench, finding, witnesses[:1], _like(posed, finding.case, bool(family), values))
            fault = write_up(posed, shrunk, limits, None if out is None else Path(out))
    return CheckResult(f"{suspect.name} on {posed.name} ({chosen_task})", fault, tally)


def _like(problem: Problem[Any], case: Case, has_families: bool, params: Mapping[str, Any]) -> Callable[[Any], bool]:
    """Keeps shrinking within what the user asked to have checked, or the saved test could outlast the mend."""

    def quirks(instance: Any) -> set[str]:
        if not (problem.quirks and has_families):
            return set()
        return {name for name, has in problem.quirks(instance).items() if has}

    pinned = {name: getattr(case.instance, name) for name in params if name in problem.field_names}
    allowed = quirks(case.instance)
    return lambda instance: quirks(instance) <= allowed and all(getattr(instance, k) == v for k, v in pinned.items())
