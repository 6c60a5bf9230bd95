"""The header of a table of items: which row it is, and what each column holds."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from backbench.core.errors import InputError, nearest
from backbench.formats.delimiters import ALIGNED, DELIMITERS
from backbench.formats.numerals import is_number
from backbench.formats.source import HEAD_ROWS, Row, Source

from .grid import lacks_index_heading
from .item_units import SPELLINGS, words_of

# For each role, its headings. One in an earlier group wins; two in the same group are ambiguous.
HEADINGS = {
    "weight": [{"weight", "weights"}, {"w", "wt", "w i"}],
    "value": [{"value", "values", "profit", "profits"}, {"v", "p", "val", "v i", "p i"}],
    "name": [{"name", "names"}, {"item", "items", "container", "label"}, {"id"}],
    "capacity": [{"capacity", "capacities", "max capacity"}],
    "unit": [{"unit", "weight unit"}],
    "quantity": [{"quantity", "qty", "count", "copies", "pieces", "pcs", "units", "number items"}],
}
FILLERS = {"item", "container", "ship", "knapsack", "available", "needed", "in", "of", "first", "second", "a", "b"}
RATE = re.compile(r"\bper\b|(?<!weight)(?<!weight )/(?! ?[$€£])", re.IGNORECASE)  # "Value ($/kg)", but not "Weight/kg"
AMOUNT = re.compile(r"([A-Z]{3} |[A-Z]{0,2}\W)?\s?[\d.,]+([eE][+-]?\d+)?\s?[^\d,;]{0,9}")
ONE_COLUMN = "\x1f"  # a delimiter that no file uses


@dataclass(frozen=True)
class Header:
    delimiter: str | None
    above: list[Row]
    """The rows that are no items, the header last. None at all if the user named the columns with --format."""
    headings: list[str]

    def columns(self, role: str) -> list[int]:
        """Those that could have the role."""
        cores = [_core(heading) for heading in self.headings]
        groups = ([index for index, core in enumerate(cores) if core in group] for group in HEADINGS[role])
        return next(filter(None, groups), [])

    def rows_below(self, source: Source) -> Iterator[Row]:
        return islice(source.cells(self.delimiter), len(self.above), None)


def find_header(source: Source, roles: Sequence[str]) -> Header | None:
    """The first row that names a column for each role, and has numbers under it. A title has none."""
    if not any("w" in line.lower() for _, line in islice(source.lines(), HEAD_ROWS)):
        return None  # which spares a long line of numbers being split in every way
    doubtful = None  # its rows will show what is wrong
    for delimiter in dict.fromkeys((source.delimiter, ONE_COLUMN, *DELIMITERS, None, ALIGNED)):
        head = _head(source, delimiter)
        for index, row in enumerate(head):
            body = head[index + 1 :]
            has_index = delimiter == source.delimiter and lacks_index_heading(source, row, body)
            header = Header(delimiter, head[: index + 1], [""] * has_index + row.words)
            if all(map(header.columns, roles)) and not _is_unsplit(row):
                column, under = header.columns(roles[0])[0], body[0].words if body else []
                # Under a single heading, 1,5 is one number.
                is_split = len(header.headings) == 1 < len(under) or _is_unit(row.words[1:], delimiter)
                if column < len(under) and AMOUNT.fullmatch(under[column]) and not is_split and _fits(header, body):
                    return header
                if delimiter == source.delimiter:
                    doubtful = doubtful or (header, body)
    if doubtful and not _fits(*doubtful):
        cause = "the rows do not have one cell for each heading"
        raise source.error(doubtful[0].above[-1].line, f"{cause}; part the columns by commas, or by two spaces or more")
    return doubtful and doubtful[0]


def _fits(header: Header, body: list[Row]) -> bool:
    """Between spaces, a heading or a name of two words would shift the columns."""
    widths = [len(row.words) for row in body]
    return header.delimiter not in (None, ALIGNED) or max(widths, default=len(header.headings)) == len(header.headings)


def commented_header(source: Source, roles: Sequence[str]) -> Header | None:
    """As numpy writes it: `# weight,value`, just above the first row."""
    above = source.text[:10_000].split("\n")[: source.head[0].line - 1]
    if not above or not above[-1].startswith(("#", "%")):
        return None
    header = Header(source.delimiter, [], [word.strip() for word in above[-1][1:].split(source.delimiter)])
    is_as_wide = len(header.headings) == len(next(source.cells(source.delimiter)).words)
    return header if is_as_wide and all(map(header.columns, roles)) else None


def missing_column(source: Source, roles: Sequence[str]) -> str:
    """What a row that looks like a header lacks."""
    rows = _head(source, source.delimiter)
    if all(map(Header(None, [], [row.words[0] for row in rows]).columns, roles)):
        return "the headings are in the first column; transpose the table, so that each row is an item"
    head = [row for row in rows if not any(map(is_number, row.words))]
    headers = [Header(source.delimiter, [row], row.words) for row in head]
    if not (best := max(headers, key=lambda h: (sum(map(bool, map(h.columns, roles))), len(h.headings)), default=None)):
        return ""
    role = min(roles, key=lambda role: len(best.columns(role)))
    names = " or ".join(repr(name) for name in sorted(HEADINGS[role][0], reverse=True) if not name.endswith("s"))
    close = nearest(role, best.headings)
    cure = f"if {close[:40]!r} is the one, rename it" if close else "rename the one that holds it"
    return f"no column is headed {names} in {best.above[0]} on line {best.above[0].line}; {cure}"


def is_capacity(label: str) -> bool:
    return _core(label) in HEADINGS["capacity"][0]


def _head(source: Source, delimiter: str | None) -> list[Row]:
    head: list[Row] = []
    with suppress(InputError):  # if this is the delimiter, reading the items will meet the error again
        head.extend(islice(source.cells(delimiter), HEAD_ROWS))
    return head


def _core(heading: str) -> str:
    """Both "Item weight (kg)" and "weight_kg" are a weight, but "value/weight" and "weight limit" are not."""
    words = [] if RATE.search(heading[:100]) else words_of(heading)
    return " ".join([word for word in words if word not in FILLERS and word not in SPELLINGS] or words[:1])


def _is_unit(rest: list[str], delimiter: str | None) -> bool:
    """Whether the rest of a header is only the end of `weight, kg` or `weight (kg)`."""
    return delimiter in (",", None) and len(rest) == 1 and rest[0].lower().strip("()[]") in SPELLINGS


def _is_unsplit(row: Row) -> bool:
    """`item,weight` in one cell is two headings under the wrong delimiter, but `weight, kg` is one."""
    first, *rest = re.split(f"[{DELIMITERS}]", row.words[0][:100].lower())
    return len(row.words) == 1 and bool(rest) and not (first and rest[-1].strip() in SPELLINGS)
