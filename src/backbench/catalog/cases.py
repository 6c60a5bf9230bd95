"""Generates instances from families and parameters, and converts them to text for the store or for a program."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from random import Random
from typing import Any

from backbench.catalog.instance_files import reader_for
from backbench.core.contract import Task
from backbench.core.errors import InputError, blaming, unknown
from backbench.core.input_limits import MAX_SIZE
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


def to_json(problem: Problem[Any], instance: Any) -> str:
    try:
        return json.dumps(problem.fields_of(instance))
    except TypeError as error:
        raise InputError(f"the fields of {problem.name} must be JSON values, such as tuples: {error}") from None


def to_text(problem: Problem[Any], instance: Any) -> str:
    return problem.text(instance) if problem.text else to_json(problem, instance) + "\n"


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


def generate(problem: Problem[Any], name: str, size: int, rng: Random, params: Mapping[str, Any]) -> Any:
    """Generate one instance of a family. Any of `params` that the family does not take replaces a field."""
    family = problem.families[name]
    with blaming(f"family {name} at size {size}"):
        if size > MAX_SIZE:
            raise ValueError(f"the size is past the limit of {MAX_SIZE:,}")
        own = {key: _cast(family.parameters[key], key, v) for key, v in params.items() if key in family.parameters}
        instance = family.generate(size, rng, **own)
        overrides = {key: value for key, value in params.items() if key not in own}
        return replace(instance, **overrides) if overrides else instance


def _cast(default: Any, name: str, value: Any) -> Any:
    """Convert a parameter's value to the type of its default."""
    if type(default) in (int, float):
        if type(value) not in (int, Decimal) or value < 0 <= default or (type(default) is int and value % 1):
            kind = "a whole number" if type(default) is int else "a number"
            raise ValueError(f"{name} must be {kind} of 0 or more, not {value}")
        return type(default)(value)
    return float(value) if isinstance(value, Decimal) else value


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
