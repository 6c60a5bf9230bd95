"""Finds the header of a table of items, and each column's role and unit."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from backbench.core.errors import nearest

from .delimiters import ALIGNED, DELIMITERS
from .numerals import is_number
from .source import HEAD_ROWS, FormatError, Row, Source
from .tables import count_titles, headings_of

# For each role, its headings. One in an earlier group wins; two in the same group are ambiguous.
HEADINGS: dict[str, list[tuple[str, ...]]] = {
    "weight": [("weight", "weights"), ("w", "wt", "w i")],
    "value": [("value", "profit", "values", "profits"), ("v", "p", "val", "v i", "p i")],
    "name": [("name", "names"), ("item", "items", "container", "label"), ("id",)],
    "capacity": [("capacity", "capacities", "max capacity")],
    "unit": [("unit", "weight unit")],
    "quantity": [("quantity", "qty", "count", "copies", "pieces", "pcs", "units", "number items")],
}
SPELLINGS = "kg kgs kilos kilograms,g grams,t tons tonnes,lb lbs pounds,oz,$ usd dollars,€ eur euros,£ gbp"
UNITS = {word: words.split()[0] for words in SPELLINGS.split(",") for word in words.split()}
FILLERS = {"item", "container", "ship", "knapsack", "available", "needed", "in", "of", "first", "second", "a", "b"}
BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
RATE = re.compile(r"\bper\b|(?<!weight)(?<!weight )/(?! ?[$€£])", re.IGNORECASE)  # "Value ($/kg)", but not "Weight/kg"
AMOUNT = re.compile(r"([A-Z]{3} |[A-Z]{0,2}\W)?\s?[\d.,]+([eE][+-]?\d+)?\s?[^\d,;]{0,9}")
ONE_COLUMN = "\x1f"  # a delimiter that no file uses


class Header(NamedTuple):
    delimiter: str | None
    headings: Sequence[str]
    above: Sequence[Row] = ()
    line: int = 0  # 0 if the headings come from a comment or from --format

    def columns(self, role: str) -> list[int]:
        """Returns the columns that could have the role."""
        keywords = [keyword(heading) for heading in self.headings]
        groups = ([index for index, word in enumerate(keywords) if word in group] for group in HEADINGS[role])
        return next(filter(None, groups), [])


def keyword(heading: str) -> str:
    """Returns a heading without units and fillers: "Item weight (kg)" is a weight, but "weight limit" is not."""
    words = [] if RATE.search(heading[:100]) else _words(heading)
    return " ".join([word for word in words if word not in FILLERS and word not in UNITS] or words[:1])


def unit_in(heading: str) -> str:
    """Returns the kg of "Weight (kg)" or "weight_kg"."""
    bracketed = [text.strip().lower() for text in BRACKETED.findall(heading[:100])]
    known = (UNITS[word] for word in (*bracketed, *_words(heading)) if word in UNITS)
    return next(known, bracketed[0] if bracketed and len(bracketed[0]) <= 3 else "")


def _words(heading: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", BRACKETED.sub(" ", heading[:100])).lower())


def find_header(source: Source, roles: Sequence[str]) -> Header | None:
    """Finds the first row that names a column for each role, preferring a delimiter that puts a number under it."""
    if not any("w" in line.lower() for _, line in islice(source.lines(), HEAD_ROWS)):
        return None  # which spares a long line of numbers being split in every way
    fallback = None  # its rows will show what is wrong
    for delimiter in dict.fromkeys((source.delimiter, ONE_COLUMN, *DELIMITERS, None, ALIGNED)):
        head = _head(source, delimiter)
        for index, row in enumerate(head):
            body, is_usual = head[index + 1 :], delimiter == source.delimiter
            headings = headings_of(source, row, body) if is_usual else row.words
            header = Header(delimiter, headings, head[:index], row.line)
            if all(map(header.columns, roles)) and not _is_split_wrongly(row.words, delimiter):
                under = body[0].words if body else []
                has_amount = AMOUNT.fullmatch("".join(under[header.columns(roles[0])[0] :][:1]))
                # Between spaces, two words in a cell shift the columns. Under a single heading, 1,5 is one number.
                is_shifted = delimiter in (None, ALIGNED) and body and max(len(r.words) for r in body) != len(headings)
                if has_amount and not is_shifted and not len(headings) == 1 < len(under):
                    return header
                fallback = fallback or (header if is_usual and not is_shifted else None)
    return fallback


def _is_split_wrongly(cells: list[str], delimiter: str | None) -> bool:
    """Returns True for `item,weight` as one cell, and for `weight, kg` or `weight (kg)` as two."""
    first, *rest = cells if len(cells) > 1 else re.split(f"[{DELIMITERS}]", cells[0][:100])
    ends_in_unit = bool(first and rest) and rest[-1].lower().strip("()[] ") in UNITS
    if len(cells) == 1:
        return bool(rest) and not ends_in_unit
    return len(cells) == 2 and ends_in_unit and delimiter in (",", None)


def commented_header(source: Source, roles: Sequence[str]) -> Header | None:
    """Finds a header as numpy writes it: `# weight,value`, just above the first row."""
    comment = ["", *source.text[:10_000].split("\n")[: source.head[0].line - 1]][-1]
    header = Header(source.delimiter, [word.strip() for word in comment[1:].split(source.delimiter)])
    is_as_wide = len(header.headings) == len(next(source.cells(source.delimiter)).words)
    return header if is_as_wide and all(map(header.columns, roles)) else None


def assumed_header(source: Source, roles: Sequence[str]) -> Header:
    """Returns a header for columns in the order of `roles`, perhaps after one of names."""
    if header := find_header(source, roles):
        raise source.error(header.line, "this file has a header, which names its columns", "--format table")
    head = _head(source, source.delimiter) or source.head
    first = head[titles := count_titles(head)].words
    has_names = len([*filter(None, first)]) > len(roles) and not is_number(first[0])
    return Header(source.delimiter, ["name", *roles] if has_names else roles, head[:titles])


def check_headings(source: Source, roles: Sequence[str], *options: str) -> None:
    """Raises an error that says what is wrong, if the file seems to have a header."""
    rows = _head(source, source.delimiter)
    if all(map(Header(None, [row.words[0] for row in rows]).columns, roles)):
        raise source.error(None, "the headings are in the first column; transpose the table, so that a row is an item")
    for row in reversed(rows):
        missing = [role for role in roles if not Header(None, row.words).columns(role)]
        if not missing:
            raise source.error(row.line, "the rows do not have one cell for each heading; separate them by commas")
        if len(row.words) == len(rows[-1].words) and not any(map(is_number, row.words)):
            guess = f"; if {close[:40]!r} is the one, rename it" if (close := nearest(missing[0], row.words)) else ""
            raise source.error(row.line, f"no column is headed {missing[0]!r} in {row}{guess}", *options)


def _head(source: Source, delimiter: str | None) -> list[Row]:
    head: list[Row] = []
    with suppress(FormatError):  # if this is the delimiter, reading the items will meet the error again
        head.extend(islice(source.cells(delimiter), HEAD_ROWS))
    return head
