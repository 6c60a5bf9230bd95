"""Capacities that a table of items states, in a column or in a row such as `capacity, 10`."""

import re
from typing import NamedTuple

from backbench.formats.source import Row

from .item_header import is_capacity
from .item_units import SPELLINGS

IN_ONE_CELL = re.compile(r"(.*apacit\w+[^:=,;]*)([:=,;]) ?(\d.*)", re.IGNORECASE)
SECOND = re.compile(r"(?<![a-z\d])(2|b|second)(?![a-z\d])", re.IGNORECASE)


class Stated(NamedTuple):
    line: int
    label: str
    word: str

    @property
    def is_second(self) -> bool:
        """Whether it is the second ship's, which may be listed first."""
        return bool(SECOND.search(self.label[:100]))


def in_row(row: Row) -> list[Stated]:
    label, *words = [word for word in row.words if word] or [""]
    if not words and (parts := IN_ONE_CELL.fullmatch(label[:100])):
        label, words = parts[1], parts[3].split(parts[2])
    if len(words) > 1 and words[-1].lower() in SPELLINGS:
        label += f" ({words.pop()})"
    return [Stated(row.line, label, word.strip()) for word in words] if is_capacity(label) else []
