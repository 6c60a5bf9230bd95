"""Reads files and folders as cases to run, with a note of how each file was read.

A reader in `formats/` turns a file into fields. This module chooses the reader, adds the fields from --param, scales
decimals to whole numbers, and builds the instances. Last comes the listing of a folder's files.
"""

import os
import re
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import fields, replace
from decimal import Decimal
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from backbench.core.contract import Task
from backbench.core.errors import InputError, blaming, counted, unknown
from backbench.core.instances import with_floats
from backbench.core.problem import Problem
from backbench.core.records import STORE_NAME, Case, FileNote, Known, Notation
from backbench.core.values import as_number
from backbench.formats.detection import TrialReading, with_advice
from backbench.formats.json_text import is_json, read_json
from backbench.formats.layouts import Layout
from backbench.formats.numerals import CONVENTIONS, exact, places_of, shifted
from backbench.formats.source import FormatError, Reader, Reading, Source
from backbench.formats.tables import natural_order

from .known_values import COLUMNS


class CasesAndNotes(NamedTuple):
    cases: list[Case]
    notes: list[FileNote]


def read_files(
    problem: Problem[Any],
    task: Task,
    paths: Iterable[str],
    params: Mapping[str, Any],
    format: str | None = None,
    decimal: str | None = None,
) -> CasesAndNotes:
    """Reads every instance in the files and folders. One error names all the files that are bad."""
    if stray := [name for name in params if name not in problem.field_names]:
        raise unknown(f"field of {problem.name}", stray[0], problem.field_names)
    reader_for(problem, format)  # a bad --format is an error even if every file is JSON
    if decimal not in (None, *CONVENTIONS):
        raise unknown("--decimal", str(decimal), CONVENTIONS)
    listed, result, errors = list_files(paths), CasesAndNotes([], []), []
    among_others = sum(not skip_reason for skip_reason, _ in listed.values()) > 1
    for path, (skip_reason, family) in listed.items():
        if skip_reason:
            result.notes.append(FileNote(path, "", 0, skip_reason))
            continue
        try:
            with blaming(path):
                source = Source.open(path, params, format=format, decimal=decimal)
                cases, note = _read_file(problem, task, source, family, among_others)
            result.cases.extend(cases)
            result.notes.append(note)
        except InputError as error:
            traceback.clear_frames((error.__cause__ or error).__traceback__)  # they hold the whole file
            errors.append(error)
    if errors and among_others:
        causes = "\n  ".join(line for error in errors for line in str(error).split("\n"))
        fix = "Fix each, or move it away if it is no instance."
        raise InputError(f"{counted(len(errors), 'file')} cannot be read:\n  {causes}\n{fix}")
    if errors:
        raise errors[0]
    return result


def reader_for(problem: Problem[Any], format: str | None) -> Reader:
    """Returns the reader that --format names, or else the problem's own."""
    if format is None or format in problem.format_names:
        return (problem.formats.get(format) if format else problem.read) or read_json
    if not re.search(r"[\s*]", format) and format not in problem.field_names:
        raise unknown(f"format of {problem.name}", format, problem.format_names)
    lists = _list_fields(problem)
    return Layout(format, [name for name in problem.field_names if name not in lists], lists).format()


def _list_fields(problem: Problem[Any]) -> list[str]:
    return [field.name for field in fields(problem.instance) if re.search("tuple|list|seq", str(field.type), re.I)]


def _read_file(
    problem: Problem[Any], task: Task, source: Source, family: str, among_others: bool
) -> tuple[list[Case], FileNote]:
    """Returns a file's cases and its note. A file with several instances is a family of its own."""
    try:
        readings = _readings_among_others(problem, source) if among_others else _readings(problem, source)
    except FormatError as error:
        raise with_advice(error, source, partial(_try_reading, problem, among_others)) from None
    own = _own_fields(readings[0], source.params)
    if own and not among_others:  # among others, --param is for the files that lack the field
        cause = f"read as {readings[0].format}, the file has its own {own[0]}"
        raise source.error(None, f"{cause}; leave out --param {own[0]}")
    several, unique = len(readings) > 1, len({reading.label for reading in readings}) == len(readings)
    cases = []
    for number, reading in enumerate(readings, 1):
        name = f"{source.path}#{reading.label if unique else number}" if several else source.path
        with blaming(name):
            instance, places = _instance(problem, reading, source.params)
            problem.require_fields(instance, task)
        notation = Notation(reading.names, places, reading.drift)
        known = _optimum(problem, reading, notation) if task == "optimize" else None
        own_family, size = Path(source.path).name if several else family, problem.size_of(instance)
        cases.append(Case(task, instance, name, own_family, size, None, {}, known, notation))
    largest = max(cases, key=lambda case: case.size or 0)
    facts = f"size {largest.size}" if largest.size is not None else "one instance"
    if problem.describe:
        facts = problem.describe(largest.instance, largest.notation)
    if several:
        facts = f"{len(cases):,} instances" if largest.size is None else f"{len(cases):,} instances, up to {facts}"
    detail = "; ".join([facts, *(f"kept its own {name}" for name in own), *readings[0].remarks])
    return cases, FileNote(source.path, readings[0].format, len(cases), detail)


def _optimum(problem: Problem[Any], reading: Reading, notation: Notation) -> Known | None:
    """Returns the optimum that a file states. That of a real objective may have been rounded."""
    if reading.optimum is None:
        return None
    basis, places = "the optimum in the file", notation.places.get("answer", 0)
    if places or problem.goal.is_whole:
        return Known(shifted(reading.optimum, places), basis)
    return Known(as_number(reading.optimum), basis, str(reading.optimum))


def _readings(problem: Problem[Any], source: Source) -> list[Reading]:
    if not (readings := list(reader_for(problem, "json" if is_json(source) else source.format)(source))):
        raise source.error(None, "no instance in this file")
    return readings


def _readings_among_others(problem: Problem[Any], source: Source) -> list[Reading]:
    """Reads one of several files. --format may be meant for the others, so a file that needs none stays as it is."""
    named, clear = [], []
    with suppress(ValueError):
        clear = _readings(problem, replace(source, format=None)) if source.format else []
    with suppress(ValueError) if clear else nullcontext():
        named = _readings(problem, source)
    if clear and named and [reading.fields for reading in clear] != [reading.fields for reading in named]:
        cause = f"--format says {source.format}, but by its content or name this is {clear[0].format}"
        raise source.error(None, f"{cause}; run it apart from the other files, or give them a header")
    return named or clear


def _try_reading(problem: Problem[Any], among_others: bool, source: Source) -> TrialReading:
    """Returns what the options in `source` would give, or raises the error that the user would get."""
    reading, *others = _readings(problem, source)
    if _own_fields(reading, source.params) and not among_others:
        raise ValueError("the file contradicts --param")
    if not (missing := _missing_params(problem, reading, source.params)):
        _instance(problem, reading, source.params)
    values = {**source.params, **reading.fields}
    in_order = {name: values[name] for name in problem.field_names if name in values}
    return TrialReading(replace(reading, fields=in_order), 1 + len(others), missing)


def _own_fields(reading: Reading, params: Mapping[str, Any]) -> list[str]:
    """Returns the fields in which the file differs from --param."""
    stated = {name: list(value) if isinstance(value, tuple) else value for name, value in reading.fields.items()}
    return [name for name, value in params.items() if stated.get(name, value) != value]


def _missing_params(problem: Problem[Any], reading: Reading, params: Mapping[str, Any]) -> list[str]:
    needed = (field.name for field in fields(problem.instance) if field.init and field.default is field.default_factory)
    missing = (name for name in needed if name not in reading.fields and name not in params)
    return [f"--param {name}={'A,B' if name in _list_fields(problem) else 'VALUE'}" for name in missing]


def _instance(problem: Problem[Any], reading: Reading, params: Mapping[str, Any]) -> tuple[Any, dict[str, int]]:
    """Returns the instance with its decimals scaled to integers, and the places that each field was shifted by."""
    values = {**params, **reading.fields}
    if "directed" not in problem.field_names and values.get("directed") is False:
        del values["directed"]
    if stray := [name for name in values if name not in problem.field_names]:
        raise ValueError(str(unknown(f"field of {problem.name}", stray[0], problem.field_names)))
    if missing := _missing_params(problem, reading, params):
        raise ValueError(f"the file does not give every field; pass {' '.join(missing)}")
    places = {"answer": reading.places} if reading.places else {}
    for group in problem.decimals:
        given = {name: values[name] for name in group if name in values}
        if shift := _most_places(list(given.values())):
            values |= {name: _shifted(value, shift) for name, value in given.items()}
            places |= dict.fromkeys([*group, "answer"] if group is problem.decimals[0] else group, shift)
    for field in fields(problem.instance):
        if _may_hold_decimals(values.get(field.name)):
            is_whole = re.search(r"\bint\b", str(field.type)) or any(field.name in group for group in problem.decimals)
            convert = _whole_or_float if is_whole and "float" not in str(field.type) else float
            values[field.name] = with_floats(values[field.name], convert)
    return problem.instance(**values), places


def _whole_or_float(number: Decimal) -> float:
    """A program may write the whole number 8 as 8.0."""
    return value if isinstance(value := exact(str(number)), int) else float(value)


def _may_hold_decimals(value: Any) -> bool:
    """Looks through lists of any depth, a level at a time, which is quick even for millions of edges."""
    level = [value]
    while (kinds := set(map(type, level))) and kinds <= {list, tuple}:
        level = list(chain.from_iterable(level))
    return not kinds.isdisjoint({Decimal, list, tuple, dict})


def _most_places(values: Sequence[Any]) -> int:
    """Returns the most decimal places of any number, in lists of any depth."""
    inner = (_most_places(value) for value in values if isinstance(value, list | tuple))
    decimals = (Decimal(exact(str(number))) for number in {x for x in values if type(x) is Decimal})
    return max(chain(map(places_of, decimals), inner), default=0)


def _shifted(value: Any, places: int) -> Any:
    if isinstance(value, list | tuple):
        return [_shifted(item, places) for item in value]
    return shifted(value, places) if type(value) in (int, Decimal) else value


NOT_INSTANCES = {
    "hidden": r"(\.|~\$).*|__pycache__|__MACOSX|Thumbs\.db|desktop\.ini",
    "a backup": r".*(~|\.bak|\.orig)",
    "a document": r"(read[-_ ]?me|licen[cs]e|copying|notes?)(\..*)?|.*\.(md|rst|html?|pdf|docx?|pptx?|log)",
    "a solution": r".*\.(tour|sol|out|ans)",
    "a program": r"makefile|.*\.(py|pyc|ipynb|r|sh|c|cpp|h|java)",
    "a picture": r".*\.(png|svg|jpe?g|gif)",
    "a workbook; name an .xlsx file to have it read": r".*\.(xlsx?|ods|numbers)",
    "an archive; unpack it": r".*\.(zip|tgz|bz2|xz|7z|tar)",
}


def list_files(paths: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Returns, for each file, any reason to skip it and its family, which is the name of its folder."""
    listed: dict[str, tuple[str, str]] = {}
    for given in paths:
        is_folder = os.path.isdir(given)
        family = (Path(given) if is_folder else Path(given).parent).resolve().name or "files"
        found = list(_in_folder(given)) if is_folder else [(given, "")]
        if all(reason for _, reason in found):
            others = "".join(f"; skipped {path} ({reason})" for path, reason in found[:10])
            raise InputError(f"{given}: no instance files in this folder{others}")
        listed |= {path: (reason, family) for path, reason in found if path not in listed or not is_folder}
    return listed


def _in_folder(folder: str) -> Iterator[tuple[str, str]]:
    """Yields each path, in natural order, with the reason to skip it if there is one."""
    try:
        entries = list(os.scandir(folder))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    for entry in sorted(entries, key=lambda entry: natural_order(entry.name)):
        name = entry.name.lower().removesuffix(".gz")
        kind = next((kind for kind, pattern in NOT_INSTANCES.items() if re.fullmatch(pattern, name, re.I)), "")
        if not entry.is_dir():
            yield entry.path, kind or (_skip_reason(entry.path) if entry.is_file() else "not a plain file")
        elif kind == "hidden" or entry.is_symlink():
            yield entry.path, kind or "a link to a folder"
        elif Path(entry, STORE_NAME).exists():
            yield entry.path, "a results folder"
        else:
            yield from _in_folder(entry.path)


def _skip_reason(path: str) -> str:
    """A table for --known is often kept with its instances, and its two columns of numbers could pass for a map."""
    with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
        if {*COLUMNS} <= {*re.findall(r"[a-z]+", file.readline(1000).lower().replace("bound", ""))}:
            return "a table of best-known values"
    return ""
