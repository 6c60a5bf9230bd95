"""Files and folders as cases to run, with a note of how each file was read."""

import os
import traceback
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import MISSING, dataclass, field, fields, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from backbench.catalog.folders import in_folder
from backbench.core.contract import Task
from backbench.core.errors import InputError, blaming, counted, unknown
from backbench.core.records import Case, FileNote, Known, Notation
from backbench.formats.json_text import is_json, read_json
from backbench.formats.numerals import CONVENTIONS, places_of, shifted
from backbench.formats.source import Reading, Source
from backbench.problems.definition import Problem


@dataclass
class Files:
    cases: list[Case] = field(default_factory=list)
    notes: list[FileNote] = field(default_factory=list)


def read_files(
    problem: Problem[Any],
    task: Task,
    paths: Iterable[str],
    params: Mapping[str, Any],
    format: str | None = None,
    decimal: str | None = None,
) -> Files:
    """Every instance in the files and folders. One error names all the files that are bad."""
    for param in params:
        if param not in problem.field_names:
            raise unknown(f"field of {problem.name}", param, problem.field_names)
    if format not in (None, *problem.format_names):
        raise unknown(f"format of {problem.name}", str(format), problem.format_names)
    if decimal not in (None, *CONVENTIONS):
        raise unknown("--decimal", str(decimal), CONVENTIONS)
    listed, files, errors = _listed(paths), Files(), []
    among_others = sum(not reason for reason, _ in listed.values()) > 1
    for path, (reason, family) in listed.items():
        if reason:
            files.notes.append(FileNote(path, "", 0, reason))
            continue
        try:
            with blaming(path):
                source = Source.open(path, params, format=format, decimal=decimal)
                readings = _among_others(problem, source) if among_others else _readings(problem, source)
                cases, note = _cases(problem, task, source, readings, family, among_others)
        except InputError as error:
            traceback.clear_frames((error.__cause__ or error).__traceback__)  # they hold the whole file
            errors.append(error)
        else:
            files.cases += cases
            files.notes.append(note)
    if errors and among_others:
        lines = [f"{counted(len(errors), 'file')} cannot be read:", *(f"  {error}" for error in errors)]
        raise InputError("\n".join([*lines, "Mend each, or move it away if it is no instance."]))
    if errors:
        raise errors[0]
    return files


def _listed(paths: Iterable[str]) -> dict[str, tuple[str, str]]:
    """For each file, any reason to pass it over, and its family, which is the name of its folder."""
    listed: dict[str, tuple[str, str]] = {}
    for given in paths:
        is_folder = os.path.isdir(given)
        family = (Path(given) if is_folder else Path(given).parent).resolve().name or "files"
        found = list(in_folder(given)) if is_folder else [(given, "")]
        if all(reason for _, reason in found):
            others = "".join(f"; passed over {path} ({reason})" for path, reason in found[:10])
            raise InputError(f"{given}: no instance files in this folder{others}")
        listed |= {path: (reason, family) for path, reason in found if path not in listed or not is_folder}
    return listed


def _readings(problem: Problem[Any], source: Source) -> list[Reading]:
    if source.format == "json" or is_json(source):
        return read_json(source)
    return list((problem.formats[source.format] if source.format else problem.read or read_json)(source))


def _among_others(problem: Problem[Any], source: Source) -> list[Reading]:
    """--format may be meant for other files, so it must not turn a clear file into another instance."""
    named, clear = None, None
    with suppress(ValueError):
        clear = _readings(problem, replace(source, format=None)) if source.format else None
    with suppress(ValueError) if clear else nullcontext():
        named = _readings(problem, source)
    differ = clear and named and [each.fields for each in clear] != [each.fields for each in named]
    if clear and differ and source.format not in clear[0].lookalikes:
        cause = f"--format says {source.format}, but by its content this is {clear[0].format}"
        raise source.error(None, f"{cause}; run it apart from the other files, or give them a header")
    return named or clear or []


def _cases(
    problem: Problem[Any], task: Task, source: Source, readings: list[Reading], family: str, among_others: bool
) -> tuple[list[Case], FileNote]:
    """A file with several instances is a family of its own."""
    if not readings:
        raise source.error(None, "no instance in this file")
    own = _own_fields(readings[0], source.params)
    if own and not among_others:  # among others, --param is for the files that lack the field
        cause = f"read as {readings[0].format}, the file has its own {own[0]}"
        raise source.error(None, f"{cause}; leave out --param {own[0]}, or name the right --format")
    several, unique = len(readings) > 1, len({reading.label for reading in readings}) == len(readings)
    cases = []
    for number, reading in enumerate(readings, 1):
        name = f"{source.path}#{reading.label if unique else number}" if several else source.path
        with blaming(name):
            values, places = _scaled(problem, _completed(problem, reading, source.params))
            instance = problem.instance(**values)
        known = None
        if reading.optimum is not None and task == "optimize":
            known = Known(shifted(reading.optimum, places.get("answer", 0)), "the optimum in the file")
        own_family, size = Path(source.path).name if several else family, problem.size_of(instance)
        cases.append(Case(task, instance, name, own_family, size, None, {}, known, Notation(reading.names, places)))
    return cases, _note(problem, source.path, readings[0], cases, [f"kept its own {name}" for name in own])


def _own_fields(reading: Reading, params: Mapping[str, Any]) -> list[str]:
    """Those in which the file differs from --param."""
    stated = {name: list(value) if isinstance(value, tuple) else value for name, value in reading.fields.items()}
    return [name for name, value in params.items() if stated.get(name, value) != value]


def _note(problem: Problem[Any], path: str, first: Reading, cases: list[Case], remarks: list[str]) -> FileNote:
    largest = max(cases, key=lambda case: case.size or 0)
    facts = f"size {largest.size}" if largest.size is not None else "one instance"
    if problem.describe:
        facts = problem.describe(largest.instance, largest.notation)
    if len(cases) > 1:
        facts = f"{len(cases):,} instances" + f", up to {facts}" * (largest.size is not None)
    return FileNote(path, first.format, len(cases), "; ".join([facts, *remarks, *first.remarks]))


def _completed(problem: Problem[Any], reading: Reading, params: Mapping[str, Any]) -> dict[str, Any]:
    for name in reading.fields:
        if name not in problem.field_names:
            raise ValueError(str(unknown(f"field of {problem.name}", name, problem.field_names)))
    values = {**params, **reading.fields}
    for each in fields(problem.instance):
        if each.init and each.name not in values and each.default is each.default_factory is MISSING:
            example = "A,B" if str(each.type).startswith(("tuple", "list")) else "VALUE"
            raise ValueError(f"no {each.name} in the file; pass --param {each.name}={example}")
    return values


def _scaled(problem: Problem[Any], values: dict[str, Any]) -> tuple[dict[str, Any], dict[str, int]]:
    """Decimals as integers, exactly, with the places that each field was shifted by."""
    places: dict[str, int] = {}
    for group in problem.decimals:
        given = {name: values[name] for name in group if name in values}
        numbers = (x for value in given.values() for x in (value if isinstance(value, list) else [value]))
        if shift := max(map(places_of, {x for x in numbers if type(x) is Decimal}), default=0):
            values = values | {name: _shifted(value, shift) for name, value in given.items()}
            places |= dict.fromkeys([*group, "answer"] if group is problem.decimals[0] else group, shift)
    return values, places


def _shifted(value: Any, places: int) -> Any:
    if isinstance(value, list):
        return [_shifted(each, places) for each in value]
    return shifted(value, places) if type(value) in (int, Decimal) else value
