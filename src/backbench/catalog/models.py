"""Resolves a model that is named as the problem, with its data, into a problem and its cases."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from backbench.core.errors import InputError
from backbench.core.records import Limits
from backbench.core.solver import split_settings
from backbench.core.values import Assignment, assignment
from backbench.modeling.kinds import model_at
from backbench.modeling.minizinc_text import from_json, read_assignments
from backbench.modeling.problem import Instances, read_instances
from backbench.modeling.solvers import describe_models
from backbench.running.supervisor import Supervisor

from .instance_files import list_files
from .problems import choose_task
from .revisions import checked_out
from .solver_names import SolverChoice, choose_solvers, read_choices


def is_model(problem: object) -> bool:
    """Whether what is named as the problem is a model's file, perhaps with settings."""
    return model_at(split_settings(checked_out(str(problem)))[0]) is not None


def read_model(
    model: object,
    paths: Sequence[str],
    limits: Limits,
    *,
    task: str | None = None,
    params: Mapping[str, Any] | None = None,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    instances: Sequence[Any] = (),
    solvers: Iterable[SolverChoice] = (),
) -> Instances:
    """Read the model and its data. The notes say what was understood, also of the models among `solvers`."""
    reference, params, solvers = checked_out(str(model)), dict(params or {}), list(solvers)
    files, named = list_files(paths), [path for path in paths if not os.path.isdir(path)]
    with Supervisor() as supervisor:

        def read_with(values: Mapping[str, Any]) -> Instances:
            return read_instances(reference, files, named, values, sweep or {}, instances, supervisor, limits)

        try:
            problem, cases, notes = read_with(params)
        except InputError as error:
            if not (lacking := _set_by_solvers(reference, solvers, str(error))):
                raise
            problem, cases, notes = read_with(lacking | params)
            values = ", ".join(f"{name}={str(value).lower()}" for name, value in lacking.items())
            notes[0] = notes[0]._replace(detail=f"{notes[0].detail}; solutions are checked with {values}")
        notes += describe_models(problem, choose_solvers(problem, solvers), cases[0], supervisor, limits)
    notes[0] = notes[0]._replace(file=split_settings(str(model))[0])
    chosen_task = choose_task(problem, task)
    return Instances(problem, [replace(case, task=chosen_task) for case in cases], notes)


def read_solution(path: str | Path) -> Assignment:
    """Read values by name: JSON, as `solve --json` prints it too, or the last solution in MiniZinc's output."""
    try:
        text = Path(path).read_text("utf-8-sig", "replace")
        last = [part for part in re.split(r"(?m)^(?:-{5,}|={5}.*)\s*$", text) if re.search(r"(?m)^\s*[^%\s]", part)][
            -1:
        ]
        if not last:
            raise ValueError("it holds no solution")
        values = from_json(json.loads(last[0])) if last[0].lstrip().startswith("{") else read_assignments(last[0])
        return assignment(values["solution"] if values.keys() >= {"solution", "solver", "verdict"} else values)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: {error}; a solution is values by name, as JSON or as in a .dzn file") from None


def _set_by_solvers(reference: str, solvers: list[SolverChoice], complaint: str) -> dict[str, Any]:
    """Return a value for each parameter that the reference lacks, and that only its own settings give.

    Of true and false it takes false, as such a switch mostly adds constraints.
    """
    path, lacking = os.path.abspath(split_settings(reference)[0]), dict[str, Any]()
    for choice in read_choices(solvers):
        for name, given in choice.settings.items() if os.path.abspath(str(choice.source)) == path else ():
            values = given if isinstance(given, tuple) else (given,)
            if values and re.search(rf"`{re.escape(name)}' must be defined", complaint):
                is_off = any(value is False for value in values)
                lacking[name] = False if is_off else lacking.get(name, values[0])
    return lacking
