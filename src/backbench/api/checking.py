"""`backbench check`, `worst`, `rerun` and `why`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from backbench.catalog.cases import parse_params
from backbench.catalog.models import is_model, read_model, read_solution
from backbench.catalog.options import check_count, checked_limits, many, names, typed_params
from backbench.catalog.solver_names import SolverChoice, submissions
from backbench.core.errors import InputError
from backbench.core.input_limits import MAX_SIZE, MAX_THREADS
from backbench.modeling.problem import relaxing
from backbench.report.checks import require_checks_savable, save_checks, save_notes
from backbench.searches.checking import Checker, check_class
from backbench.searches.model_verdict import WhyResult
from backbench.searches.models import find_reason
from backbench.searches.shrinking import run_saved_test
from backbench.searches.slow_inputs import WorstResult, find_worst
from backbench.searches.verdict import CheckResult, ClassResult

from .progress import progress_bar


def check(problem: str | Path, solver: SolverChoice | None = None, **options: Any) -> CheckResult:
    """Hunt for instances on which a solver fails, shrink them, and save them as tests.

    If the problem is a model, the solver may be another model, and without one it is held to itself.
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


def why(
    model: str | Path,
    data: str | Path | Iterable[str | Path] | None = None,
    *,
    solution: str | Path | None = None,
    params: Mapping[str, Any] | None = None,
    relax: int | str | Iterable[int | str] | None = None,
    time_limit: float = 10.0,
    memory_limit: str | int = "2G",
) -> WhyResult:
    """Name a minimal set of a model's lines that leave no solution, or those that reject the solution in a file."""
    if not is_model(model):
        raise InputError(f"{model} is no model; name a .mzn file, or a CP-SAT or CPMpy script")
    limits, values = checked_limits(time_limit, memory_limit), read_solution(solution) if solution else None
    reference, paths = relaxing(str(model), list(map(str, names(relax)))), list(map(str, many(data)))
    problem, cases, _ = read_model(reference, paths, limits, params=parse_params(typed_params(params)))
    if len(cases) > 1:
        raise InputError(f"that is {len(cases):,} instances; name one, such as {cases[0].name}")
    return WhyResult(problem.name, find_reason(problem, cases[0].instance, values, limits), values is not None)


def rerun(folder: str | Path) -> str | None:
    """Run the test that was saved in a fault's folder. Return what is still wrong, or None."""
    return run_saved_test(Path(folder))
