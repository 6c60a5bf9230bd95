"""Capacities that a table of items states, in a column or in a row such as `capacity, 10`."""

import re
from typing import NamedTuple

from backbench.source import Row, Source

from .item_header import UNITS, Header, is_capacity, unit_of

IN_ONE_CELL = re.compile(r"(.*apacit\w+[^:=]*)[:=] ?(\d.*)", re.IGNORECASE)
SECOND = re.compile(r"(?<![a-z\d])(2|b|second)(?![a-z\d])", re.IGNORECASE)


class Stated(NamedTuple):
    is_second: bool
    """Whether its label names the second ship, which may be listed first."""
    line: int
    word: str


def stated(source: Source, header: Header, line: int, label: str, word: str) -> Stated:
    weights, own = unit_of(header.headings[header.columns("weight")[0]]), unit_of(label)
    if weights and own and weights != own:
        raise source.error(line, f"the weights are in {weights}, but the capacity is in {own}; use one unit")
    return Stated(bool(SECOND.search(label)), line, word)


def in_row(source: Source, header: Header, row: Row) -> list[Stated]:
    label, *words = [word for word in row.words if word] or [""]
    if not words and (both := IN_ONE_CELL.fullmatch(label[:100])):
        label, words = both[1], [both[2]]
    if len(words) > 1 and words[-1].lower() in UNITS:
        label += f" ({words.pop()})"
    return [stated(source, header, row.line, label, word) for word in words] if is_capacity(label) else []
