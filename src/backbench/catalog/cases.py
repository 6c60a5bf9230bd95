"""Makes a case from a family's name and parameters or from given fields, and writes it in a named format."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from random import Random
from typing import Any

from backbench.catalog.instance_files import reader_for
from backbench.core.contract import Task
from backbench.core.errors import InputError, blaming, unknown
from backbench.core.instances import generate, to_json
from backbench.core.problem import Problem
from backbench.core.records import Case
from backbench.formats.detection import Format
from backbench.formats.json_text import loads


def parse_params(typed: Mapping[str, str]) -> dict[str, Any]:
    return {name: parse_value(name, value) for name, value in typed.items()}


def parse_value(name: str, given: str) -> Any:
    """Parse a parameter's text as a number, true or false, a list such as 0,1 or [[0,1]], or else text."""
    typed = re.sub(r"(?<![\d.])\.(?=\d)", "0.", given.lower().translate(str.maketrans("()", "[]")))
    with blaming(f"the parameter {name}"):
        for candidate in (typed, f"[{typed}]" if "," in typed else ""):
            with suppress(json.JSONDecodeError):
                return loads(candidate)
    return given


def write_instance(problem: Problem[Any], instance: Any, format: str) -> str:
    """Return the instance as text in a layout, or in a named format that can be written."""
    if format == "json":
        return to_json(problem, instance) + "\n"
    if format == "text" and problem.text:
        return problem.text(instance)
    if not isinstance(reader := reader_for(problem, format), Format) or not reader.write:
        raise InputError(f"the format {format} is only read; to write, name a layout or a format that is one")
    with blaming(f"writing {format}"):
        return reader.write(problem.fields_of(instance))


def families_with(problem: Problem[Any], names: Iterable[str], params: Iterable[str]) -> list[str]:
    """Return the named families that every one of `params` applies to."""
    names = list(dict.fromkeys(names))
    for name in names:
        if name not in problem.families:
            raise unknown(f"family of {problem.name}", name, problem.families)
    for param in params:
        fitting = [name for name in names if param in (*problem.families[name].parameters, *problem.field_names)]
        if not fitting:
            offered = [key for name in names for key in problem.families[name].parameters]
            raise unknown("parameter", param, dict.fromkeys([*offered, *problem.field_names]))
        names = fitting
    return names


def generated_case(
    problem: Problem[Any],
    task: Task,
    family: str,
    size: int,
    seed: int,
    params: Mapping[str, Any],
    swept: Mapping[str, Any] | None = None,
) -> Case:
    seeded = problem.families[family].seeded
    unset = {field: None for field, tasks in problem.task_fields.items() if task not in tasks}
    instance = generate(problem, family, size, Random(f"{family}/{size}/{seed}"), {**unset, **params, **(swept or {})})
    with blaming(f"family {family}"):
        problem.require_fields(instance, task)
    name = f"{problem.name}/{task}/{family}-{size}" + (f"-seed{seed}" if seeded else "")
    name += "".join(f"-{key}={value}" for key, value in (swept or {}).items())
    return Case(task, instance, name, family, size, seed if seeded else None, swept or {}, generated=True)


def given_case(problem: Problem[Any], task: Task, given: Any, name: str) -> Case:
    """Build a case from an instance, or from a dictionary of its fields."""
    with blaming(name):
        instance = problem.instance(**(given if isinstance(given, Mapping) else problem.fields_of(given)))
        problem.require_fields(instance, task)
    return Case(task, instance, name, "given", problem.size_of(instance))
