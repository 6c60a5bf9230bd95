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
from backbench.core.solver import split_settings, write_grid
from backbench.core.values import Assignment, assignment
from backbench.modeling.kinds import model_at
from backbench.modeling.minizinc_text import from_json, read_assignments
from backbench.modeling.problem import Instances, model_problem, read_instances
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
    tried, lacking = _tried_by_solvers(reference, solvers), dict[str, Any]()
    with Supervisor() as supervisor:
        while True:
            try:
                arguments = files, named, lacking | params, sweep or {}, instances, supervisor, limits
                problem, cases, notes = read_instances(reference, *arguments)
                break
            except InputError as error:
                # A parameter may get its only values from the reference's own runs.
                names = [name for name in tried.keys() - lacking if f"`{name}' must be defined" in str(error)]
                if not names:
                    raise
                lacking |= {name: tried[name] for name in sorted(names)}
        is_on = {name for case in cases for name in tried if case.instance.parameters.get(name) is True}
        if switches := tuple(name for name in sorted(is_on) if tried[name] is False):
            path, settings = split_settings(problem.reference)
            problem = model_problem(path + write_grid(settings | {"switches": switches}))
        values = [f"{name}={str(value).lower()}" for name, value in lacking.items()]
        if values := values + [f"{name} off or on" for name in switches]:
            notes[0] = notes[0]._replace(detail=f"{notes[0].detail}; solutions are checked with {', '.join(values)}")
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


def _tried_by_solvers(reference: str, solvers: list[SolverChoice]) -> dict[str, Any]:
    """Return one value of each setting that the reference has as a solver.

    Of true and false it takes false, as such a switch mostly adds constraints.
    """
    path, tried = os.path.abspath(split_settings(reference)[0]), dict[str, Any]()
    for choice in read_choices(solvers):
        for name, given in choice.settings.items() if os.path.abspath(str(choice.source)) == path else ():
            for value in given if isinstance(given, tuple) else (given,):
                tried[name] = False if value is False else tried.get(name, value)
    return tried
