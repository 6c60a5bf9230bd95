"""`backbench check`, `worst` and `rerun`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from backbench.catalog.options import check_count, many
from backbench.catalog.solver_names import SolverChoice, submissions
from backbench.core.input_limits import MAX_SIZE, MAX_THREADS
from backbench.report.checks import require_checks_savable, save_checks, save_notes
from backbench.searches.checking import Checker, check_class
from backbench.searches.shrinking import run_saved_test
from backbench.searches.slow_inputs import WorstResult, find_worst
from backbench.searches.verdict import CheckResult, ClassResult

from .progress import progress_bar


def check(problem: str | Path, solver: SolverChoice, **options: Any) -> CheckResult:
    """Hunt for instances on which a solver fails, shrink them, and save them as tests.

    The options are those of the command, with `params` as a dictionary. With `out=None` nothing is written.
    """
    checker = Checker(problem=problem, **options)
    if checker.folder:
        require_checks_savable(checker.folder)
    with progress_bar(checker.budget, counted=False) as bar:
        result = checker.check(*checker.ready(solver), bar)
    if checker.folder:
        save_checks([result], checker.folder)
    return result


def check_all(
    problem: str | Path, solvers: SolverChoice | Iterable[SolverChoice], *, jobs: int = 1, **options: Any
) -> ClassResult:
    """Check each solver, and each source file in a folder, with the options of `check`. `jobs` run side by side."""
    check_count("--jobs", jobs, MAX_THREADS)
    checker = Checker(problem=problem, **options)
    choices = submissions(many(solvers), checker.definition.solvers)
    if checker.folder:
        require_checks_savable(checker.folder, choices)

    def keep(results: list[CheckResult]) -> None:
        if checker.folder:
            save_checks(results, checker.folder)
            save_notes(results, checker.folder)
        bar.describe("timing")

    with progress_bar(len(choices)) as bar:
        return check_class(checker, choices, jobs, lambda label: bar.advance(1, f"checked {label}"), keep)


def worst(
    problem: str | Path, solver: SolverChoice, *, size: int, against: SolverChoice | None = None, **options: Any
) -> WorstResult:
    """Find the instance of a size on which a solver does most work, or is slowest relative to another.

    The other options are those of the command. After Ctrl-C, the KeyboardInterrupt has the best so far as `result`.
    """
    check_count("--size", size, MAX_SIZE)
    checker = Checker(problem=problem, **{"budget": 20.0, **options})
    with progress_bar(checker.budget, counted=False) as bar:
        return find_worst(checker, solver, against, size, bar)


def rerun(folder: str | Path) -> str | None:
    """Run the test that was saved in a fault's folder. Return what is still wrong, or None."""
    return run_saved_test(Path(folder))
