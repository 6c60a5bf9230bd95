"""Instances from files and from families, as cases to run."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import MISSING, fields, replace
from decimal import MAX_PREC, Decimal, localcontext
from pathlib import Path
from random import Random
from typing import Any

from backbench.contract import Task
from backbench.errors import InputError, blaming, unknown
from backbench.problem import Problem
from backbench.records import Case, Known, Notation
from backbench.source import Reading, Source

MAX_PLACES = 30
MAX_GENERATED_SIZE = 1_000_000
NOT_INSTANCES = re.compile(r"(readme|licen[cs]e|copying)\b.*|.*\.(md|py|pyc|tour|html|pdf|png|svg)", re.IGNORECASE)


def parse_params(typed: Mapping[str, str]) -> dict[str, Any]:
    return {name: parse_value(value) for name, value in typed.items()}


def parse_value(given: str) -> Any:
    """A parameter as typed: a number, true or false, a list such as 0,1 or [[0,1]], or else text."""
    typed = re.sub(r"(?<![\d.])\.(?=\d)", "0.", given.lower().translate(str.maketrans("()", "[]")))
    for candidate in (typed, f"[{typed}]" if "," in typed else ""):
        try:
            return json.loads(candidate, parse_float=Decimal, parse_constant=str)
        except ValueError:
            continue
    return given


def to_json(problem: Problem[Any], instance: Any) -> str:
    try:
        return json.dumps(problem.fields_of(instance))
    except TypeError as error:
        raise InputError(f"the fields of {problem.name} must be JSON values, such as tuples: {error}") from None


def to_text(problem: Problem[Any], instance: Any) -> str:
    return problem.text(instance) if problem.text else to_json(problem, instance) + "\n"


def generate(problem: Problem[Any], name: str, size: int, rng: Random, params: Mapping[str, Any]) -> Any:
    """One instance. Each of `params` is the family's parameter, or else replaces a field."""
    family = problem.families[name]
    with blaming(f"family {name} at size {size}"):
        if size > MAX_GENERATED_SIZE:
            raise ValueError(f"the size must be at most {MAX_GENERATED_SIZE:,}")
        own = {key: _like(family.parameters[key], key, v) for key, v in params.items() if key in family.parameters}
        instance = family.generate(size, rng, **own)
        overrides = {key: value for key, value in params.items() if key not in own}
        return replace(instance, **overrides) if overrides else instance


def _like(default: Any, name: str, value: Any) -> Any:
    """The value as the type of the parameter's default."""
    if type(default) in (int, float):
        if type(value) not in (int, Decimal) or value < 0 <= default or (type(default) is int and value % 1):
            kind = "a whole number" if type(default) is int else "a number"
            raise ValueError(f"{name} must be {kind} of 0 or more, not {value}")
        return type(default)(value)
    return float(value) if isinstance(value, Decimal) else value


def families_with(problem: Problem[Any], names: Iterable[str], params: Iterable[str]) -> list[str]:
    """Those of the named families that every one of `params` applies to."""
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
    instance = generate(problem, family, size, Random(f"{family}/{size}/{seed}"), {**params, **(swept or {})})
    name = f"{problem.name}/{task}/{family}-{size}" + f"-seed{seed}" * seeded
    name += "".join(f"-{key}={value}" for key, value in (swept or {}).items())
    return Case(task, instance, name, family, size, seed if seeded else None, swept or {})


def read_cases(problem: Problem[Any], task: Task, paths: Iterable[str], params: Mapping[str, Any]) -> list[Case]:
    """Every instance in the files and folders. A folder, or a file with several, is one family."""
    for param in params:
        if param not in problem.field_names:
            raise unknown(f"field of {problem.name}", param, problem.field_names)
    files: dict[str, str] = {}
    for given in paths:
        folder = Path(given) if Path(given).is_dir() else Path(given).parent
        for path in _files_in(given):
            files.setdefault(path, folder.resolve().name or "files")
    return [case for path, family in files.items() for case in _read_file(problem, task, path, family, params)]


def _files_in(given: str) -> list[str]:
    if not (folder := Path(given)).is_dir():
        return [given]
    inside = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    visible = [path for path in inside if not any(part.startswith((".", "~$")) for part in path.parts)]
    names = [f"{given.rstrip('/')}/{path}" for path in visible if not NOT_INSTANCES.fullmatch(path.name)]
    if not names:
        raise InputError(f"{given}: no instance files in this folder")
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))


def _read_file(problem: Problem[Any], task: Task, path: str, family: str, params: Mapping[str, Any]) -> Iterator[Case]:
    source = Source.open(path, params)
    with blaming(path):
        is_json = path.lower().endswith(".json") or re.match(r'\s*\{\s*"', source.text)
        readings = list(problem.read(source)) if problem.read and not is_json else [_read_json(source)]
    if not readings:
        raise source.error(None, "no instance in this file")
    several, unique = len(readings) > 1, len({reading.label for reading in readings}) == len(readings)
    for number, reading in enumerate(readings, 1):
        name = f"{path}#{reading.label if unique else number}" if several else path
        with blaming(name):
            values, places = _scaled(problem, _completed(problem, reading.fields, params))
            instance = problem.instance(**values)
        known = None
        if reading.optimum is not None and task == "optimize":
            known = Known(_shifted(reading.optimum, places.get("answer", 0)), "the optimum in the file")
        size = problem.size_of(instance)
        notation = Notation(reading.names, places)
        yield Case(task, instance, name, Path(path).name if several else family, size, None, {}, known, notation)


def _read_json(source: Source) -> Reading:
    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise source.error(None, "a field is given twice")
        return dict(pairs)

    def number(text: str) -> int | Decimal:
        if abs((value := Decimal(text)).adjusted()) > 200:
            raise source.error(None, f"the number {text[:40]} is out of range")
        return int(value) if value == int(value) else value

    try:
        data = json.loads(source.text, parse_float=number, object_pairs_hook=once_each)
    except json.JSONDecodeError as error:
        raise source.error(error.lineno, f"not valid JSON: {error.msg} (column {error.colno})") from None
    if not isinstance(data, dict):
        raise source.error(1, "expected one JSON object with the instance's fields")
    return Reading(data)


def _completed(problem: Problem[Any], given: dict[str, Any], params: Mapping[str, Any]) -> dict[str, Any]:
    for name in given:
        if name not in problem.field_names:
            raise ValueError(f"unknown field {name!r}; {problem.name} has {', '.join(problem.field_names)}")
        if name in params and params[name] != given[name]:
            raise ValueError(f"the file has its own {name}; --param sets only a field that a file lacks")
    values = {**params, **given}
    for each in fields(problem.instance):
        if each.init and each.name not in values and each.default is each.default_factory is MISSING:
            raise ValueError(f"no {each.name} in the file; add it, or pass --param {each.name}=VALUE")
    return values


def _scaled(problem: Problem[Any], values: dict[str, Any]) -> tuple[dict[str, Any], dict[str, int]]:
    """Decimals as integers, exactly, with the places that each field was shifted by."""
    places: dict[str, int] = {}
    for group in problem.decimals:
        given = {name: values[name] for name in group if name in values}
        numbers = [x for value in given.values() for x in (value if isinstance(value, list) else [value])]
        shift = max((len(f"{x:f}".partition(".")[2].rstrip("0")) for x in numbers if type(x) is Decimal), default=0)
        if shift > MAX_PLACES:
            raise ValueError(f"{group[0]} may have at most {MAX_PLACES} decimal places")
        values = values | {name: _shifted(value, shift) for name, value in given.items()}
        if shift:
            places |= dict.fromkeys([*group, "answer"] if group is problem.decimals[0] else group, shift)
    return values, places


def _shifted(value: Any, places: int) -> Any:
    if isinstance(value, list):
        return [_shifted(each, places) for each in value]
    if type(value) is Decimal:
        with localcontext(prec=MAX_PREC):
            return int(value.scaleb(places))
    return value * 10**places if type(value) is int else value
