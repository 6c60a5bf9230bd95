"""Decides which format a file has.

A file that identifies itself, as by a header, is read in that format. Any other is parsed strictly in every format. If
those that accept it differ, the user is asked, and each option is tried before it is offered.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from backbench.core.errors import InputError, counted

from .source import FormatError, Reader, Reading, Source
from .tables import count_titles

OPTION = re.compile(r'--(param )?(\w+)[ =]"?([^"]*)')
Signature = Callable[[Source], object]
Otherwise = Literal["read", "offer", "skip"]


class TrialReading(NamedTuple):
    """What reading a file with some options gives."""

    first: Reading
    instances: int
    needed: list[str]  # each --param that is still missing


Attempt = Callable[[Source], TrialReading]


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
    """Reads a file if the formats that accept it agree. Otherwise raises an error with the options to try.

    A format that gives the field `needed`, such as a capacity, is preferred to one that would need --param for it.
    """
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
    elif chosen and all(_fields(accepted[rival]) == _fields(accepted[chosen[0]]) for rival in rivals):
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


def _fields(readings: list[Reading]) -> list[dict[str, Any]]:
    return [reading.fields for reading in readings]


def with_advice(error: FormatError, source: Source, attempt: Attempt) -> InputError:
    """Returns the error with each of its options that works, and the instance which that option gives."""
    offers: dict[int, str] = {}
    for options, (reading, instances, _) in sorted(
        _try_options(error, source, attempt, {}), key=lambda offer: len(offer[0])
    ):
        instance = hash(repr((instances, sorted({"directed": False, **reading.fields}.items()))))
        several = f"{instances:,} instances, the first with " if instances > 1 else ""
        offers.setdefault(instance, f"\n  {' '.join(options)}\n      {several}{_summary(reading)}")
    return InputError(f"{error}. Pass the option that fits:{''.join(offers.values())}") if offers else error


def _try_options(
    error: FormatError, source: Source, attempt: Attempt, given: dict[str, str]
) -> Iterator[tuple[list[str], TrialReading]]:
    """Yields each set of options under which the file is read. One option may lead to a second question."""
    for option in dict.fromkeys(error.options):
        is_param, name, value = OPTION.findall(option)[0]
        change: Any = {"params": {**source.params, name: json.loads(value)}} if is_param else {name: value}
        try:
            if name not in given:
                outcome = attempt(replace(source, **change))
                yield [*given.values(), option, *outcome.needed], outcome
        except FormatError as further:
            yield from _try_options(further, replace(source, **change), attempt, {**given, name: option})
        except ValueError:
            continue


def _summary(reading: Reading) -> str:
    """Returns the start of each field, as in `3 weights (30, 50, 60), capacity = 8`."""
    parts, link = [], ">" if reading.fields.get("directed") else "-"
    for field, value in reading.fields.items():
        if isinstance(value, list):
            shown = [re.sub(r"Decimal\('(.*?)'\)", r"\1", str(item))[:30] for item in value[:5]]
            if field == "edges":
                shown = [link.join(str(reading.names[v] if reading.names else v)[:20] for v in e) for e in value[:5]]
            count = counted(len(value), field.removesuffix("s"), field)
            parts.append(f"{count} ({', '.join(shown)}{', ...' if value[5:] else ''})")
        elif field not in ("directed", "scale"):
            parts.append(f"{field} = {str(value)[:30]}")
    return ", ".join(parts)
