"""What `tune` gains on a TSP script, and how its settings compare with those of cpsat-autotune.

`tuning:script` and `tuning:MODEL` measure one part, and `tuning:MODEL,SECONDS` gives it another budget. All settings
are timed afresh, with one thread, on instances that neither tool has seen.
"""

import json
import logging
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from importlib.util import find_spec
from multiprocessing import get_context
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
LIMIT_S, PLACES = 1.0, 40
TIE = 1.1


def targets(part: str = "") -> Iterator[Target]:
    name, _, seconds = part.partition(",")
    ratios: list[float] = []
    for model in [name] if name else ("script", *MODELS):
        try:
            yield _script(float(seconds or 120)) if model == "script" else _model(model, float(seconds or 35), ratios)
        except Exception as error:  # the other rows are still worth having
            yield Target(model, "it runs", f"{type(error).__name__}: {error}", False)
    if not name:
        as_fast, faster = sum(ratio <= TIE for ratio in ratios), sum(ratio < 1 / TIE for ratio in ratios)
        goal = "at least as fast on 4 of 5, where a mean time within 10% is a tie"
        measured = f"faster on {faster}, tied on {as_fast - faster}, slower on {len(ratios) - as_fast}"
        yield Target("against cpsat-autotune", goal, measured, as_fast >= 4 if ratios else None)


def _script(budget: float) -> Target:
    def places(seed: int) -> dict[str, Any]:
        rng = Random(seed)
        return {"places": [[rng.randrange(1000), rng.randrange(1000)] for _ in range(PLACES)]}

    with TemporaryDirectory() as folder:
        data, began = _written(Path(folder), map(places, GIVEN)), perf_counter()
        found = backbench.tune(SCRIPT, data, budget=budget, out=None)
    tuning_s, factor, measured = perf_counter() - began, 1.0, "no gain"
    if found.better:  # with a longer limit than the tuning's own, which would hide most of the gain
        sample = _timed_afresh(str(SCRIPT), map(places, FRESH[:8]), [{}, found.settings], 10)
        old, new = (sample.standings[_label(settings)] for settings in ({}, found.settings))
        factor = old.mean_time_s / new.mean_time_s if new.solved == new.instances else 0
        measured = f"{'at least ' * (old.solved < old.instances)}{factor:.1f} times" if factor else "no ratio"
        measured += f" (defaults {_time(sample, {})}; ours {_time(sample, found.settings)})"
    measured += f", after {tuning_s:.0f} s of tuning.\n{found}"
    return Target(f"a TSP script, {PLACES} places, budget {budget:g} s", "10 times as fast", measured, factor >= 10)


def _model(name: str, budget: float, ratios: list[float]) -> Target:
    """Tune a model with both tools, and add the ratio of our mean time to theirs to `ratios`."""
    if not find_spec("cpsat_autotune"):
        return Target(name, "", "skipped: install the extra bench", None)
    model = f"{tuning_models.__file__}:{name}"
    with TemporaryDirectory() as folder:
        given, began = _written(Path(folder), ({"seed": seed} for seed in GIVEN)), perf_counter()
        ours = backbench.tune(model, given, budget=budget, time_limit=LIMIT_S, out=None).settings
    our_s = perf_counter() - began
    # It solves in its own process, which some parameters can crash.
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        theirs, their_s = process.submit(_autotune, name, budget).result()
    sample = _timed_afresh(model, ({"seed": seed} for seed in FRESH), [{}, ours, theirs], 2 * LIMIT_S)
    defaults, our_label, their_label = map(_label, ({}, ours, theirs))
    ratios.append(sample.standings[our_label].mean_time_s / sample.standings[their_label].mean_time_s)
    is_slower = sample.places[defaults] < sample.places[our_label] and sample.lead(defaults, our_label).is_sure
    measured = (
        f"defaults {_time(sample, {})}\n"
        f"           ours {_time(sample, ours)}, with {ours}, tuned in {our_s:.0f} s\n"
        f"           theirs {_time(sample, theirs)}, with {theirs}, tuned in {their_s:.0f} s"
    )
    return Target(name, "never surely slower than the defaults", measured, not is_slower)


def _written(folder: Path, instances: Any) -> Path:
    folder.mkdir(exist_ok=True)
    for number, fields in enumerate(instances):
        (folder / f"{number}.json").write_text(json.dumps(fields))
    return folder


def _timed_afresh(model: str, instances: Any, settings: list[dict[str, Any]], limit_s: float) -> Sample:
    """Time each setting with the same new seed. Equal settings are run once, so that noise cannot part them."""
    solvers = {_label(own): model + write_grid(own | {"seed": 5000}) for own in settings}
    with TemporaryDirectory() as folder:
        data = _written(Path(folder), instances)
        results = backbench.compare(model, data, solvers=solvers, time_limit=limit_s, out=None)
    if not results.ok:
        raise ValueError(f"a run was wrong or crashed:\n{results.failures[['solver', 'instance', 'detail']]}")
    return as_one_sample(results.runs)


def _label(settings: dict[str, Any]) -> str:
    return " ".join(f"{name} {value}" for name, value in sorted(settings.items())) or "defaults"


def _time(sample: Sample, settings: dict[str, Any]) -> str:
    standing = sample.standings[_label(settings)]
    return f"{standing.mean_time_s:.4f} s, {standing.solved:g} of {standing.instances} solved"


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
