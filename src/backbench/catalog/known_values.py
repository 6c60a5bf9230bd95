"""Reads tables of best-known values, with the columns `instance,lower,upper`, and matches their rows to cases."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from backbench.core.errors import InputError, counted
from backbench.core.problem import Problem
from backbench.core.records import BestKnown, Case, FileNote
from backbench.formats.numerals import EXACT, Number, is_number, marks_shown
from backbench.formats.source import HEAD_ROWS, Row, Source

COLUMNS = ("instance", "lower", "upper")
UNKNOWN = re.compile(r"|[-–—?]|n/?a|nan|none|null|[+-]?inf(inity)?", re.IGNORECASE)  # noqa: RUF001


class Entry(NamedTuple):
    line: int
    lower: Number | None
    upper: Number | None


def with_known_values(
    problem: Problem[Any], cases: Sequence[Case], path: str, decimal: str | None = None
) -> tuple[list[Case], FileNote]:
    """Return the cases, with the values that the table has for them, and a note of how many that is."""
    source = Source.open(path, {}, decimal=decimal)
    table, result = _read_table(source), []
    matched: dict[str, Case] = {}
    for case in cases:
        if name := next((each for each in _names(case) if each in table), None):
            if (other := matched.setdefault(name, case)).instance != case.instance:
                cause = f"{name} names both {other.name} and {case.name}; write more of each path"
                raise source.error(table[name].line, cause)
            case = replace(case, best_known=_best_known(problem, case, table[name], source))
        result.append(case)
    if not matched:
        example = f", such as {cases[0].name}" if cases else ""
        raise InputError(f"{path} names none of the instances{example}; give a file's stem, name or path")
    count = sum(case.best_known is not None for case in result)
    return result, FileNote(path, "best-known values", 0, f"for {count:,} of {counted(len(cases), 'instance')}")


def _names(case: Case) -> Iterator[str]:
    """Yield what a table may call the case, the most exact first: the ends of its path, without extensions too."""
    path, mark, label = case.name.partition("#")
    parts = path.lower().split("/")
    for start in range(len(parts)):
        name = "/".join(parts[start:])
        # Only one extension goes, as ft10.small.txt is not ft10. The 1 of DSJC125.1 is none.
        stem = re.sub(r"\.[a-z][a-z0-9]*$", "", name.removesuffix(".gz"))
        yield from (each + mark + label.lower() for each in (name, name.removesuffix(".gz"), stem))
    if label:
        yield label.lower()


def _read_table(source: Source) -> dict[str, Entry]:
    rows = source.cells(source.delimiter)
    header = next((row for _, row in zip(range(HEAD_ROWS), rows) if {*COLUMNS} <= {*_headings(row)}), None)
    if header is None or any(_headings(header).count(name) > 1 for name in COLUMNS):
        raise source.error(None, f"a table of best-known values needs a header with {', '.join(COLUMNS)}, once each")
    places, body = [_headings(header).index(name) for name in COLUMNS], []
    for row in rows:
        if len(row.words) <= max(places) or any(row.words[len(header.words) :]):
            raise source.error(row.line, f"expected {len(header.words)} cells, as in the header, but found {row}")
        if not row.words[places[0]]:
            raise source.error(row.line, "this row names no instance")
        if _headings(row) != _headings(header):
            body.append(Row(row.line, [row.words[place] for place in places]))
    numbers = [word.lstrip("-") for row in body for word in row.words[1:]]
    marks = source.marks if source.decimal else marks_shown([numbers], source.marks, source.delimiter)

    def number(line: int, word: str) -> Number | None:
        if UNKNOWN.fullmatch(word):
            return None
        if not is_number(word.removeprefix("-")):
            raise source.error(line, f"expected a bound, or an empty cell if none is known, but found {word[:40]!r}")
        size = source.number(line, word.removeprefix("-"), "a bound", marks)
        return (-size if isinstance(size, int) else size.copy_negate()) if word.startswith("-") else size

    table: dict[str, Entry] = {}
    for line, (name, lower, upper) in body:
        entry = Entry(line, number(line, lower), number(line, upper))
        first = table.setdefault(name.lower().replace("\\", "/").removeprefix("./"), entry)
        if first[1:] != entry[1:]:
            raise source.error(line, f"{name} has other values in line {first.line}")
        if entry.lower is not None and entry.upper is not None and entry.lower > entry.upper:
            raise source.error(line, f"the lower bound of {name}, {lower}, is above its upper bound, {upper}")
    return table


def _headings(row: Row) -> list[str]:
    return [re.sub(r"[ _-]?bound$", "", word.lower()) for word in row.words]


def _best_known(problem: Problem[Any], case: Case, entry: Entry, source: Source) -> BestKnown | None:
    """Scale an entry like the instance. Objectives are whole there, so a fraction is rounded inward."""
    places = case.notation.places.get("answer", 0)

    def slack(number: Number) -> int:
        """Return half a unit of the last digit of a decimal that has fewer places than the instance, so was rounded."""
        shown = 0 if isinstance(number, int) else -int(number.as_tuple().exponent)
        return int(10 ** (places - shown) // 2) if 0 < shown < places else 0

    lower = None if entry.lower is None else math.ceil(EXACT.scaleb(entry.lower, places)) - slack(entry.lower)
    upper = None if entry.upper is None else math.floor(EXACT.scaleb(entry.upper, places)) + slack(entry.upper)
    if lower is not None and upper is not None and lower > upper:
        raise source.error(entry.line, f"no objective of {case.name} can lie from {entry.lower} to {entry.upper}")
    value, bound = (upper, lower) if problem.minimize else (lower, upper)
    return None if value is None and bound is None else BestKnown(value, bound, f"the table {source.path}")
