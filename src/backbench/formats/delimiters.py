"""Finds the delimiter between cells. csv.Sniffer is misled by titles and by decimal commas."""

import re
from collections.abc import Iterable
from itertools import groupby

from .numerals import GROUPED, LONGEST, is_number

DELIMITERS = ";\t,|"  # a comma may also be a decimal mark, so it loses a tie
ALIGNED = "  "  # stands for tabs, or two spaces or more
# Marks in these say nothing: quotes, networkx's attributes, a comment, the end of a MATLAB row.
IGNORED = re.compile(r'(")[^"]*"|\{.*|(?<=\d) +# .*|(?<=\d);$')


def find_delimiter(first_lines: Iterable[str], decimal: str | None) -> str | None:
    """Returns the mark on the longest run of lines, or None for white space."""
    head = [IGNORED.sub(r"\1", line[:10_000]).strip(" ") for line in first_lines]

    def longest_run(mark: str) -> int:
        return max(sum(run) for _, run in groupby(mark in line for line in head))

    # A title may hold any mark, so it takes one of the last lines to propose it.
    mark = max((mark for mark in DELIMITERS if mark in "".join(head[-2:])), key=longest_run, default=None)
    rows = [line.partition(" #")[0].split() for line in head]
    is_aligned_by_hand = len({line.count("\t") for line in head}) > len({*map(len, rows)}) == 1
    if (mark == "\t" and is_aligned_by_hand) or (mark == "," and _commas_are_in_numbers(rows, decimal)):
        return None
    return mark


def _commas_are_in_numbers(rows: list[list[str]], decimal: str | None) -> bool:
    """Returns True if spaces separate the numbers, or if --decimal says so."""
    words = [word for row in rows for word in row]
    if not all(is_number(word) and word == word.strip(",") for word in words):
        return False
    if decimal == "comma" or all(len(row) > 1 for row in rows):
        return True
    return decimal == "point" and all(GROUPED.fullmatch(word[:LONGEST]) for word in words if "," in word)
