"""Files and folders as cases to run, with a note of how each file was read."""

import os
import re
import traceback
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import MISSING, dataclass, field, fields
from decimal import Decimal
from pathlib import Path
from typing import Any

from backbench.contract import Task
from backbench.errors import InputError, blaming, unknown
from backbench.formats.json_text import is_json, read_json
from backbench.numerals import CONVENTIONS, places_of, shifted
from backbench.problem import Problem
from backbench.records import STORE_NAME, Case, FileNote, Known, Notation
from backbench.source import Reading, Source

NOT_INSTANCES = {
    "hidden": r"(\.|~\$).*|.*~|__pycache__|__MACOSX|Thumbs\.db|desktop\.ini",
    "a document": r"(read[-_ ]?me|licen[cs]e|copying|notes?)(\..*)?|.*\.(md|rst|html?|pdf|docx?|log)",
    "a solution": r".*\.(tour|sol)",
    "a program": r"makefile|.*\.(py|pyc|ipynb|sh|c|cpp|h|java)",
    "a picture": r".*\.(png|svg|jpe?g|gif)",
    "a workbook; save its sheet as CSV": r".*\.(xlsx?|ods|numbers)",
    "an archive; unpack it": r".*\.(zip|gz|tgz|bz2|xz|7z|tar)",
}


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
    files, errors, seen = Files(), [], set()
    for given in paths:
        is_folder = os.path.isdir(given)
        family = (Path(given) if is_folder else Path(given).parent).resolve().name or "files"
        listed = list(_in_folder(given)) if is_folder else [(given, "")]
        if all(reason for _, reason in listed):
            others = "".join(f"; passed over {path} ({reason})" for path, reason in listed[:10])
            errors.append(InputError(f"{given}: no instance files in this folder{others}"))
        for path, reason in listed:
            if path in seen:
                continue
            seen.add(path)
            if reason:
                files.notes.append(FileNote(path, "", 0, reason))
                continue
            try:
                with blaming(path):
                    source = Source.open(path, params, format=format, decimal=decimal)
                    cases, note = _read(problem, task, source, family)
            except InputError as error:
                traceback.clear_frames((error.__cause__ or error).__traceback__)  # they hold the whole file
                errors.append(error)
            else:
                files.cases += cases
                files.notes.append(note)
    if len(errors) > 1:
        raise InputError("\n  ".join([f"{len(errors):,} files cannot be read:", *map(str, errors)]))
    if errors:
        raise errors[0]
    return files


def _in_folder(folder: str) -> Iterator[tuple[str, str]]:
    """Each path, in natural order, with the reason to pass it over if there is one."""
    try:
        entries = list(os.scandir(folder))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    for entry in sorted(entries, key=lambda each: re.sub(r"\d+", lambda digits: digits[0].zfill(20), each.name)):
        kind = next((kind for kind, name in NOT_INSTANCES.items() if re.fullmatch(name, entry.name, re.I)), "")
        if not entry.is_dir():
            yield entry.path, kind or ("" if entry.is_file() else "not a plain file")
        elif kind == "hidden" or entry.is_symlink():
            yield entry.path, kind or "a link to a folder"
        elif Path(entry, STORE_NAME).exists():
            yield entry.path, "a results folder"
        else:
            yield from _in_folder(entry.path)


def _read(problem: Problem[Any], task: Task, source: Source, family: str) -> tuple[list[Case], FileNote]:
    """A file with several instances is a family of its own."""
    # JSON is never in doubt, so a folder may mix it with files that need --format.
    if source.format == "json" or is_json(source):
        readings = read_json(source)
    else:
        reader = problem.formats[source.format] if source.format else problem.read or read_json
        readings = list(reader(source))
    if not readings:
        raise source.error(None, "no instance in this file")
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
    return cases, _note(problem, source.path, readings[0], cases)


def _note(problem: Problem[Any], path: str, first: Reading, cases: list[Case]) -> FileNote:
    largest = max(cases, key=lambda case: case.size or 0)
    facts = f"size {largest.size}" if largest.size is not None else "one instance"
    if problem.describe:
        facts = problem.describe(largest.instance, largest.notation)
    if len(cases) > 1:
        facts = f"{len(cases):,} instances" + f", up to {facts}" * (largest.size is not None)
    return FileNote(path, first.format, len(cases), "; ".join([facts, *first.remarks]))


def _completed(problem: Problem[Any], reading: Reading, params: Mapping[str, Any]) -> dict[str, Any]:
    for name, value in reading.fields.items():
        if name not in problem.field_names:
            raise ValueError(str(unknown(f"field of {problem.name}", name, problem.field_names)))
        if name in params and params[name] != (list(value) if isinstance(value, tuple) else value):
            cause = f"read as {reading.format}, the file has its own {name}"
            raise ValueError(f"{cause}; leave out --param {name}, or name the right --format")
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
