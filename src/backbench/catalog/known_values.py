"""Reads tables of best-known values, with the columns `instance,lower,upper`, and matches their rows to cases."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from backbench.core.errors import InputError, counted
from backbench.core.problem import Problem
from backbench.core.records import BestKnown, Case, FileNote
from backbench.core.values import Number, as_number
from backbench.formats.numerals import EXACT, is_number, marks_shown
from backbench.formats.source import HEAD_ROWS, Row, Source

COLUMNS = ("instance", "lower", "upper")
UNKNOWN = re.compile(r"|[-–—?]|n/?a|nan|none|null|[+-]?inf(inity)?", re.IGNORECASE)  # noqa: RUF001


class _Limits(NamedTuple):
    line: int
    lower: Decimal | None
    upper: Decimal | None


def with_known_values(
    problem: Problem[Any], cases: Sequence[Case], path: str, decimal: str | None = None
) -> tuple[list[Case], FileNote]:
    """Return the cases, with the values that the table has for them, and a note of how many that is."""
    source = Source.open(path, {}, decimal=decimal)
    table, result = _read_table(source), []
    matched: dict[str, Case] = {}
    for case in cases:
        if name := next((alias for alias in _names(case) if alias in table), None):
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
        yield from (file + mark + label.lower() for file in (name, name.removesuffix(".gz"), stem))
    if label:
        yield label.lower()


def _read_table(source: Source) -> dict[str, _Limits]:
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

    def number(line: int, word: str) -> Decimal | None:
        if UNKNOWN.fullmatch(word):
            return None
        if not is_number(word.removeprefix("-")):
            raise source.error(line, f"expected a bound, or an empty cell if none is known, but found {word[:40]!r}")
        digits = word.removeprefix("-")
        size = Decimal(source.number(line, digits, "a bound", marks))
        # Zeros at the end show how exact a number is, but reading drops them.
        if "e" in digits.lower():
            size = Decimal(digits.replace(",", "."))
        elif digits.endswith("0"):
            size = size.quantize(Decimal(source.number(line, f"{digits[:-1]}1", "a bound", marks)), context=EXACT)
        return size.copy_negate() if word.startswith("-") else size

    table: dict[str, _Limits] = {}
    for line, (name, lower, upper) in body:
        limits = _Limits(line, number(line, lower), number(line, upper))
        first = table.setdefault(name.lower().replace("\\", "/").removeprefix("./"), limits)
        if first[1:] != limits[1:]:
            raise source.error(line, f"{name} has other values in line {first.line}")
        if limits.lower is not None and limits.upper is not None and limits.lower > limits.upper:
            raise source.error(line, f"the lower bound of {name}, {lower}, is above its upper bound, {upper}")
    return table


def _headings(row: Row) -> list[str]:
    return [re.sub(r"[ _-]?bound$", "", word.lower()) for word in row.words]


def _best_known(problem: Problem[Any], case: Case, limits: _Limits, source: Source) -> BestKnown | None:
    """Scale a row's numbers like the instance. If objectives are whole and exact there, round a fraction inward."""

    def scaled(number: Decimal | None, inward: Callable[[Decimal], int]) -> Number | None:
        if number is None:
            return None
        exact = EXACT.scaleb(number, case.notation.places.get("answer", 0))
        return inward(exact) if problem.goal.is_whole and not case.notation.drift else as_number(Fraction(exact))

    lower, upper = scaled(limits.lower, math.ceil), scaled(limits.upper, math.floor)
    if lower is not None and upper is not None and lower > upper:
        raise source.error(limits.line, f"no objective of {case.name} can lie from {limits.lower} to {limits.upper}")
    if lower is None and upper is None:
        return None
    low, high = ("" if number is None else str(number).lower() for number in limits[1:])
    basis = f"the table {source.path}"
    return (
        BestKnown(upper, lower, basis, (high, low)) if problem.minimize else BestKnown(lower, upper, basis, (low, high))
    )
