"""Rows of a table that may be no items. Each is an error until --format table vouches for the file."""

import re
from collections.abc import Sequence
from decimal import Decimal

from backbench.formats.numerals import Number, places_of, total
from backbench.formats.source import Source

from .grid import TOTALS

NO_ITEM = re.compile(
    rf"{TOTALS.pattern}|capacit(y|ies)|limit$|^max\w* (weight|load)"
    r"|^(count|packed|selected|chosen|used|(first |second )?ship( \w)?)$",
    re.IGNORECASE,
)


def check_label(source: Source, line: int, label: str) -> None:
    if NO_ITEM.search(label):
        if TOTALS.fullmatch(label.rstrip(":")):
            raise source.error(line, "this looks like a line of totals, not an item; remove it, or rename it")
        if source.format != "table":
            cause = f"{label[:40]!r} may be a line of totals or a capacity"
            raise source.error(line, f"{cause}; remove it, or pass --format table if it is an item")


def check_ends(source: Source, lines: list[int], names: list[str], columns: Sequence[list[Number]], cure: str) -> None:
    """Totals may also have no label, or one in any language."""
    others = len(lines) - 1
    for end in (-1, 0):
        name = names[end] if names else ""
        # A short list of single numbers often holds the sum of its others by chance.
        enough = 2 if end and len(columns) > 1 and not name else 3
        if others >= enough and (end or names) and all(_is_sum(column, end) for column in columns):
            cause = "it is the sum of the other rows"
        elif end and others > 1 and names and not name and all(names[:-1]):
            cause = "it alone has no name"
        else:
            continue
        raise source.error(
            lines[end], f"this may be a line of totals, as {cause}; remove it, or, if it is an item, {cure}"
        )


def _is_sum(column: list[Number], index: int) -> bool:
    """A spreadsheet adds floats, and rounds each cell on its own."""
    excess = Decimal(total(column) - 2 * column[index]).copy_abs()
    places = max((places_of(number) for number in column[:100] if isinstance(number, Decimal)), default=0)
    slack = Decimal(min(len(column) // 2, 5)).scaleb(-min(places, 9)) if places > 1 else Decimal(0)
    return column[index] > 0 and excess <= slack
