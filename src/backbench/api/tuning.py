"""`backbench tune`: searches for better settings, and then tests them once against the user's own."""

import json
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter
from typing import Any

from backbench.analysis.order import check_rank_by
from backbench.analysis.tuning import gain
from backbench.catalog.models import is_model
from backbench.catalog.options import as_typed, many, memory_bytes, names, seconds, size_list, typed_params
from backbench.catalog.solver_names import Choice, SolverChoices, read_choices
from backbench.core.errors import InputError
from backbench.core.input_limits import MAX_SEED
from backbench.core.solver import split_settings, write_grid
from backbench.core.writing import require_replaceable
from backbench.experiments.job import Job
from backbench.experiments.plan import Batch, Settings
from backbench.experiments.store import Store, open_store
from backbench.experiments.trials import Trials
from backbench.modeling.problem import OUR_SETTINGS
from backbench.report.export import export, require_exportable
from backbench.report.page import chart_library
from backbench.report.results import load_results
from backbench.report.tuning import TUNING_FILE, Tuning
from backbench.searches.tuning import Tuner, changed, hold_back
from backbench.searches.tuning_space import Choices, Space, split_space

from .comparing import ready_plan, solver_list
from .progress import Bar, progress_bar

SEEDS = 18
"""Enough to search on half of them, even of one family at one size."""
NEW_SEEDS = 1000
"""The final comparison starts this far past the seeds of the search."""


def tune(
    problem: str | Path,
    files: str | Path | Iterable[str | Path] | None = None,
    *,
    solver: SolverChoices | None = None,
    budget: float = 120,
    rank_by: str | None = None,
    instances: Iterable[Any] = (),
    format: str | None = None,
    decimal: str | None = None,
    task: str | None = None,
    family: str | Iterable[str] | None = None,
    sizes: str | int | Iterable[int] | None = None,
    seeds: int | None = None,
    params: Mapping[str, Any] | None = None,
    sweep: Mapping[str, Iterable[Any]] | None = None,
    known: str | Path | None = None,
    time_limit: float | None = None,
    memory_limit: str | int = "2G",
    threads: int = 1,
    repeat: int = 1,
    jobs: int = 1,
    cluster: Any = None,
    resume: bool = False,
    out: str | Path | None = "results",
    command: str | None = None,
    spent: float = 0,
    tell: Callable[[str], object] = lambda sentence: None,
) -> Tuning:
    """Look for better settings of a solver or model within `budget` seconds, and test them against its own.

    Lists and ranges in the solver's brackets say what to try. For a function, give them with its label, as in
    `{"mine[depth=1..9]": mine}`. The other choices are those of `compare`. The result has `better`, the advised
    `settings`, and the `results` of the final comparison. `spent` is how much of the budget is gone already.
    """
    began, given = perf_counter() - spent, list(instances)
    budget = seconds("--budget", budget)
    check_rank_by(rank_by)
    if not find_spec("optuna"):
        raise InputError("tune needs Optuna, which is not installed; to get it, run: pip install optuna")
    if seeds is not None and (many(files) or given):
        raise InputError("--seeds generates instances, so it does not go with files")
    if size_list(sizes) == "auto":
        raise InputError("tune needs fixed sizes, not --sizes auto")
    if time_limit is not None and seconds("--time-limit", time_limit) > budget / 4:
        tell(f"The time limit is lowered to {(time_limit := budget / 4):g} s, a quarter of the budget.")
    reference, chosen, choices = _read_solver(str(problem), solver)
    settings = Settings(
        problem=reference,
        files=[str(file).rstrip("/") or "/" for file in many(files)],
        format=format,
        decimal=decimal,
        task=task,
        family=names(family),
        sizes=size_list(sizes),
        seeds=SEEDS if seeds is None else seeds,
        params=typed_params(params),
        sweep={name: list(map(as_typed, names(values))) for name, values in (sweep or {}).items()},
        solvers=[str(chosen)],
        time_limit=float(f"{budget / 60:.2g}") if time_limit is None else time_limit,
        memory_limit=memory_bytes(memory_limit),
        threads=threads,
        repeat=repeat,
        jobs=jobs,
        cluster=cluster is not None,
        known=None if known is None else str(known),
        tuning={"budget": budget, "rank_by": rank_by, "space": repr(choices)},
    )
    if folder := None if out is None else Path(out):
        require_exportable(folder)
        require_replaceable([folder / TUNING_FILE], folder)
        chart_library()
    batches = ready_plan(settings, [chosen], [], given, has_seeds=False, tell=tell)
    command = command or f"backbench.tune() in {shlex.quote(Path(sys.argv[0]).name)}"
    job = Job(settings, batches, command, cluster, resume, tell)
    with open_store(folder, create=True) as store, progress_bar(budget, counted=False) as bar:
        final, deadline = _search(job, Space(batches[0].solvers[0], batches[0].task, choices), folder, began, bar)
        assert final.settings.tuning
        final.settings.tuning["earlier_tests"] = _earlier_tests(store, final.settings)
        same = [stored for stored in store.experiments() if stored.settings == asdict(final.settings)]
        final.resume = resume and bool(same)
        # A finished test is never taken further, as a second look would give chance a second try.
        final.experiment = same[-1] if final.resume and same[-1].finished else None
        if not final.experiment:
            if final.resume:
                done = load_results(store, same[-1].id).runs
                deadline -= (done["time_s"] / done["jobs"]).sum()
            with suppress(_BudgetUsed), final.run(store, partial(_advance, bar, deadline, budget)):
                pass
            assert final.experiment
            store.flush()
            store.finish(final.experiment.id, [])
        results = replace(load_results(store, final.experiment.id, folder), rank_by=rank_by)
        if folder:
            export(results, folder)
    return Tuning(results)


def _read_solver(problem: str, solver: SolverChoices | None) -> tuple[str, Choice, Choices]:
    """Return the problem and the solver with their fixed settings, and the lists and ranges of the solver."""
    if solver is None:
        if not is_model(problem):
            raise InputError(f"say which solver of {problem} to tune, with --solver")
        path, settings = split_settings(problem)
        fixed, choices = split_space(settings, never=OUR_SETTINGS)
        return path + write_grid(fixed), Choice("", path, {}), choices
    first, *others = read_choices(solver_list(solver))
    if others:
        raise InputError(f"name one solver to tune, not {solver}")
    fixed, choices = split_space(first.settings)
    return problem, replace(first, settings=fixed), choices


def _search(job: Job, space: Space, folder: Path | None, began: float, bar: Bar) -> tuple[Job, float]:
    """Run the search. Return the final comparison, and the last moment at which it may start a run."""
    settings, problem, solver = job.settings, job.plan[0].problem, space.solver
    assert settings.tuning
    budget_s, rank_by = settings.tuning["budget"], settings.tuning["rank_by"]
    budget_s -= min(3, budget_s / 10)  # for the last checks and the report
    searched, held_back = hold_back(problem, [case for batch in job.plan for case in batch.cases])

    with (
        open_store(folder and folder / "search", create=True) as store,
        job.start(store, lambda _, doing: bar.describe(doing)) as (execution, supervisor),
    ):
        if space.given.keys() - {"engine"}:  # a mistyped name shows at once
            firsts = tuple((name, values[0]) for name, values in space.given.items() if name != "engine")
            supervisor.load(problem, changed(solver, firsts), settings.limits)
        trials = Trials(execution, problem, solver.label, began)
        tuner = Tuner(
            problem,
            space,
            searched,
            held_back,
            trials,
            partial(gain, problem.goal if space.task == "optimize" else None, settings.time_limit, rank_by),
            budget_s,
            settings.time_limit,
            settings.repeat,
            may_cap=rank_by not in ("nodes", "integral"),
            show=lambda doing: bar.reach(trials.spent_s, doing),
        )
        record = tuner.tune()
        search = {"search": execution.experiment, "began": store.experiment(execution.experiment).started}
        store.finish(execution.experiment, [])

    rivals = dict.fromkeys([solver, replace(changed(solver, tuner.best), label=f"{solver.label} (new settings)")])
    seeded = [rival.with_setting("seed", solver.seed(NEW_SEEDS) % MAX_SEED) for rival in rivals]
    found = {**record._asdict(), "labels": [rival.label for rival in rivals]}
    found = json.loads(json.dumps(settings.tuning | search | found))
    # With nothing to test, a few runs will do for the report.
    cases, rounds = (tuner.final_cases(), tuner.rounds) if tuner.best else (tuner.final_cases()[:3], 1)
    final = replace(settings, solvers=[rival.relative_spec for rival in seeded], repeat=rounds, tuning=found)
    batch = Batch(problem, space.task, seeded, cases, notes=job.plan[0].notes)
    return replace(job, settings=final, plan=[batch], experiment=None), trials.began + budget_s - settings.time_limit


def _earlier_tests(store: Store, settings: Settings) -> int:
    """Count the tunings before this one that tested their advice on the same instances."""
    own = asdict(settings)
    return sum(
        bool(tuning["changes"]) and tuning["search"] < own["tuning"]["search"]
        for stored in store.experiments()
        if stored.finished and (tuning := stored.settings.get("tuning"))
        if all(stored.settings[name] == own[name] for name in ("problem", "files", "family", "sizes", "params"))
    )


class _BudgetUsed(Exception):
    pass


def _advance(bar: Bar, deadline: float, budget: float, runs: int, doing: str) -> None:
    bar.reach(budget - (deadline - perf_counter()), f"the final comparison: {doing}")
    if runs and perf_counter() > deadline:
        raise _BudgetUsed
