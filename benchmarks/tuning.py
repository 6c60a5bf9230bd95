"""What `tune` gains on a TSP script, and how its settings compare with those of cpsat-autotune.

`tuning:script` and `tuning:MODEL` measure one part, and `tuning:MODEL,SECONDS` gives it another budget. All settings
are timed afresh, with one thread, on instances that neither tool has seen.
"""

import json
import logging
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any
from unittest.mock import patch

from ortools.sat.python import cp_model

import backbench
from backbench.adapters import cpsat
from backbench.analysis.order import Sample, as_one_sample
from backbench.core.solver import write_grid

from . import tuning_models
from .targets import Target

MODELS = ("tsp", "jobshop", "knapsack", "coloring", "cover")
SCRIPT = Path(__file__).parents[1] / "examples/routing/routing.py"
GIVEN, FRESH = range(24), range(100, 112)
LIMIT_S = 1.0


def targets(part: str = "") -> Iterator[Target]:
    name, _, seconds = part.partition(",")
    if name in ("", "script"):
        yield _script(float(seconds or 120))
    if name == "script":
        return
    if not find_spec("cpsat_autotune"):
        yield Target("against cpsat-autotune", "", "skipped: install the extra bench", None)
        return
    as_fast = []
    for model in [name] if name else MODELS:
        sample, measured = _against_autotune(model, float(seconds or 45))
        times_s = {label: standing.mean_time_s for label, standing in sample.standings.items()}
        as_fast.append(times_s["ours"] <= 1.1 * times_s["theirs"])
        is_slower = sample.places["defaults"] < sample.places["ours"] and sample.lead("defaults", "ours").is_sure
        yield Target(model, "never surely slower than the defaults", measured, not is_slower)
    goal = "at least as fast on 4 of 5, where a mean time within 10% is a tie"
    yield Target(
        "against cpsat-autotune", goal, f"{sum(as_fast)} of {len(as_fast)}", None if name else sum(as_fast) >= 4
    )


def _script(budget: float) -> Target:
    def places(seed: int) -> dict[str, Any]:
        rng = Random(seed)
        return {"places": [[rng.randrange(1000), rng.randrange(1000)] for _ in range(35)]}

    with TemporaryDirectory() as folder:
        data, began = _written(Path(folder), map(places, GIVEN)), perf_counter()
        found = backbench.tune(SCRIPT, data, budget=budget, out=None)
    tuning_s, factor = perf_counter() - began, 1.0
    if found.better:  # with a longer limit than the tuning's own, which would hide most of the gain
        sample = _timed_afresh(str(SCRIPT), map(places, FRESH[:6]), {"defaults": {}, "ours": found.settings}, 6)
        factor = sample.standings["defaults"].mean_time_s / sample.standings["ours"].mean_time_s
    measured = f"{factor:.1f} times, with time-outs at the limit, after {tuning_s:.0f} s of tuning.\n{found}"
    return Target(f"a TSP script with 35 places, budget {budget:g} s", "10 times as fast", measured, factor >= 10)


def _written(folder: Path, instances: Any) -> Path:
    folder.mkdir(exist_ok=True)
    for number, fields in enumerate(instances):
        (folder / f"{number}.json").write_text(json.dumps(fields))
    return folder


def _timed_afresh(model: str, instances: Any, settings: dict[str, dict[str, Any]], limit_s: float) -> Sample:
    # A seed of its own makes each a different solver, even if two have the same settings.
    solvers = {label: model + write_grid(settings[label] | {"seed": seed}) for seed, label in enumerate(settings, 1)}
    with TemporaryDirectory() as folder:
        data = _written(Path(folder), instances)
        results = backbench.compare(model, data, solvers=solvers, time_limit=limit_s, out=None)
    assert results.ok, results
    return as_one_sample(results.runs)


def _against_autotune(name: str, budget: float) -> tuple[Sample, str]:
    model = f"{tuning_models.__file__}:{name}"
    with TemporaryDirectory() as folder:
        given, began = _written(Path(folder, "given"), ({"seed": seed} for seed in GIVEN)), perf_counter()
        ours = backbench.tune(model, given, budget=budget, time_limit=LIMIT_S, out=None).settings
    our_s, (theirs, their_s) = perf_counter() - began, _autotune(name, budget)
    solvers = {"defaults": {}, "ours": ours, "theirs": theirs}
    sample = _timed_afresh(model, ({"seed": seed} for seed in FRESH), solvers, 3 * LIMIT_S)
    times = ", ".join(f"{label} {sample.standings[label].mean_time_s:.4f} s" for label in solvers)
    return sample, f"{times}. Ours: {ours}, in {our_s:.0f} s. Theirs: {theirs}, in {their_s:.0f} s"


class _OneThread(cp_model.CpSolver):
    def __init__(self) -> None:
        super().__init__()
        self.parameters.num_workers = 1


def _autotune(name: str, budget: float) -> tuple[dict[str, Any], float]:
    """Run cpsat-autotune, with its own list of parameters. Return what it advises, and the time that it took.

    It tunes on one instance, so it gets a typical one: that of middle difficulty among five. It has no option for
    threads or for a budget, so both are patched in. Its closing report does not change what it returns, so that is
    left out, and its search has the whole budget. Its numbers of samples are cut to a third, to suit that budget.

    Version 0.6 predates OR-Tools 9.15, which takes no plain number for a named value, and has dropped three values of
    `binary_minimization_algorithm`. So its values are set as our own are, and it does without that one parameter.
    """
    import optuna

    tool = import_module("cpsat_autotune.tune")
    logging.disable(logging.WARNING)

    def default_time_s(model: cp_model.CpModel) -> float:
        (solver := _OneThread()).parameters.max_time_in_seconds = LIMIT_S
        solver.solve(model)
        return solver.wall_time

    model = sorted(map(getattr(tuning_models, name), GIVEN[:5]), key=default_time_s)[2]
    parameters = [name for name in tool.CPSAT_PARAMETER_SUGGESTIONS if name != "binary_minimization_algorithm"]
    optimize, began = optuna.Study.optimize, perf_counter()

    def within_budget(study: optuna.Study, objective: Any, n_trials: int) -> None:
        optimize(study, objective, timeout=max(budget - (perf_counter() - began), 0.1))

    with (
        patch.object(cp_model, "CpSolver", _OneThread),
        patch.object(optuna.Study, "optimize", within_budget),
        patch.object(tool, "ParameterEvaluator"),
        patch.object(tool, "print_results"),
        patch("cpsat_autotune.caching_solver.setattr", cpsat._set, create=True),
    ):
        advised = tool.tune_time_to_optimal(
            model, LIMIT_S, n_samples_for_trial=3, n_samples_for_verification=10, parameters=parameters
        )
    return advised, perf_counter() - began
