"""The formats of loading files: a table of containers, bare weights, and our text form."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from .detection import Format, by_name, detect
from .item_header import ONE_COLUMN, Header, assumed_header, check_headings, commented_header, find_header
from .item_table import read_items
from .layouts import Layout
from .numerals import is_number
from .source import DECIMAL_OPTIONS, Reading, Source

ROLES = ("weight",)
_layout = partial(Layout, singles=(), lists=("weights", "capacities"))


def _header(source: Source) -> Header | None:
    return find_header(source, ROLES) or commented_header(source, ROLES)


def _is_text(source: Source) -> bool:
    first = source.head[0].words
    return len(first) == 3 and source.delimiter in (None, "\t") and first[0] == str(len(source.all_words[0]) - 3)


def _read_table(source: Source) -> Iterator[Reading]:
    if not (header := _header(source)):
        check_headings(source, ROLES)
        # In "box 1,5", the weight may be 5 or 1.5.
        if source.delimiter == "," and any(is_number(word) for row in source.head for word in row.words[:-1]):
            cause = "it is unclear which number is the weight; put a header such as 'name,weight' above the columns"
            raise source.error(source.head[0].line, cause, *(DECIMAL_OPTIONS if len(source.head[0].words) == 2 else ()))
    is_one_cell = header and header.delimiter == ONE_COLUMN and source.length == len(header.above) + 2
    if is_one_cell and source.delimiter and not source.decimal:
        raise source.error(source.head[-1].line, "this may be one weight, or several on a line", *DECIMAL_OPTIONS)
    reading = read_items(source, header or assumed_header(source, ROLES), ROLES)
    if len(reading.fields["capacities"]) != 2 and reading.fields.pop("capacities"):
        reading = replace(reading, remarks=[*reading.remarks, "ignored the table's capacity, as there must be two"])
    yield reading


CANDIDATES = [
    Format("table", _read_table, _header),
    _layout("weight*").format("weights", otherwise="offer"),
    _layout("n c1 c2 weight*").format("text", _is_text),
    *(_layout(notation).format(otherwise="offer") for notation in ("n weight*", "n weight* c1 c2")),
]
FORMATS = by_name(CANDIDATES)
read = partial(detect, formats=CANDIDATES, needed="capacities")
