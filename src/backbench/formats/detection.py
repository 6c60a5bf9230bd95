"""Decides which format a file has by parsing it strictly in each, and tries any advice before it is given."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from backbench.core.errors import InputError, counted

from .source import FormatError, Reader, Reading, Source
from .tables import count_titles

OPTION = re.compile(r'--(param )?(\w+)[ =]"?([^"]*)')
Signature = Callable[[Source], object]
Otherwise = Literal["read", "offer", "skip"]
Attempt = Callable[[Source], tuple[Reading, list[str]]]
"""Reads a file as the command would. Returns its first instance, and any --param that this still needs."""


@dataclass(frozen=True)
class Format:
    """A reader with its name for --format."""

    name: str
    read: Reader
    signature: Signature | None = None  # whether a file identifies itself, as by a header; then nothing else is tried
    otherwise: Otherwise = "read"  # for other files: read one that fits, only offer this format for it, or do not try
    write: Callable[[Mapping[str, Any]], str] | None = None

    @property
    def option(self) -> str:
        return f'--format "{self.name}"' if " " in self.name else f"--format {self.name}"

    def __call__(self, source: Source) -> list[Reading]:
        return [replace(reading, format=self.name) for reading in self.read(source)]


def by_name(formats: Iterable[Format]) -> dict[str, Format]:
    """Returns the formats that have a name other than their layout."""
    return {format.name: format for format in formats if "*" not in format.name}


def detect(source: Source, formats: Sequence[Format], needed: str = "") -> list[Reading]:
    """Reads a file if the formats that accept it agree. One that lacks the field `needed` is no rival to others."""
    for format in formats:
        if format.signature and format.signature(source):
            return format(source)
    accepted: dict[Format, list[Reading]] = {}
    errors: dict[Format, FormatError] = {}
    for format in (format for format in formats if format.otherwise != "skip"):
        try:
            accepted[format] = format(source)
        except FormatError as error:
            errors[format] = error.with_traceback(None)
    questions = [error for error in errors.values() if error.options]
    complete = [format for format in accepted if needed in accepted[format][0].fields]
    rivals = list(accepted) if needed in source.params or not complete else complete
    chosen = [format for format in rivals if format.otherwise == "read"]
    if questions:
        cause = questions[0]
    elif chosen and all(accepted[rival][0].fields == accepted[chosen[0]][0].fields for rival in rivals):
        return accepted[chosen[0]]
    elif chosen or complete:
        cause = source.error(None, "the file can be read in more than one way")
    else:  # the nearest format is the one that got furthest, or the first if none got past one row
        first_line = source.head[count_titles(source.head)].line
        nearest = (errors[format] for format in errors if format.otherwise == "read")
        cause = max(nearest, key=lambda error: max(error.reached, first_line))
    offered = [format.option for format in accepted]
    cause.options = [*offered, *(option for error in questions for option in error.options)]
    raise cause


def with_advice(error: FormatError, source: Source, attempt: Attempt) -> InputError:
    """Returns the error with each of its options that works, and the instance which that option gives."""
    offers: dict[int, str] = {}
    for options, reading in sorted(_try_options(error, source, attempt, {}), key=lambda offer: len(offer[0])):
        instance = hash(repr(sorted({"directed": False, **reading.fields}.items())))
        offers.setdefault(instance, f"\n  {' '.join(options)}\n      {_summary(reading)}")
    return InputError(f"{error}. Pass the option that fits:{''.join(offers.values())}") if offers else error


def _try_options(
    error: FormatError, source: Source, attempt: Attempt, given: dict[str, str]
) -> Iterator[tuple[list[str], Reading]]:
    """Yields each set of options under which the file is read. One option may lead to a second question."""
    for option in dict.fromkeys(error.options):
        is_param, name, value = OPTION.findall(option)[0]
        change: Any = {"params": {**source.params, name: json.loads(value)}} if is_param else {name: value}
        try:
            if name not in given:
                reading, needed = attempt(replace(source, **change))
                yield [*given.values(), option, *needed], reading
        except FormatError as further:
            yield from _try_options(further, replace(source, **change), attempt, {**given, name: option})
        except ValueError:
            continue


def _summary(reading: Reading) -> str:
    """Returns the start of each field, as in `3 weights (30, 50, 60), capacity = 8`."""
    parts, link = [], ">" if reading.fields.get("directed") else "-"
    for field, value in reading.fields.items():
        if isinstance(value, list):
            shown = [str(item)[:30] for item in value[:5]]
            if field == "edges":
                shown = [link.join(str(reading.names[v] if reading.names else v)[:20] for v in e) for e in value[:5]]
            parts.append(f"{counted(len(value), field[:-1], field)} ({', '.join(shown)}{', ...' if value[5:] else ''})")
        elif field != "directed":
            parts.append(f"{field} = {str(value)[:30]}")
    return ", ".join(parts)
