"""Loading files: a table of containers, bare weights, and our text form."""

from collections.abc import Iterator
from typing import Any

from backbench.core.input_limits import MAX_ITEMS, within
from backbench.formats.numerals import Number, is_number
from backbench.formats.source import Reading, Row, Source

from .item_header import ONE_COLUMN, Header, commented_header, find_header, missing_column
from .item_table import read_items, unheaded

ROLES = ("weight",)
IF_WEIGHTS = "if every number is a weight, pass --format weights"
ADD_HEADER = "put a header such as 'name,weight' above the columns"


def read(source: Source) -> Iterator[Reading]:
    if header := find_header(source, ROLES) or commented_header(source, ROLES):
        return _table(source, header)
    first, last = source.head[0], source.head[-1]
    if not is_number(first.words[0]):
        if cause := missing_column(source, ROLES):
            raise source.error(None, cause)
        # In "box 1,5", the weight may be 5 or 1.5.
        if source.delimiter == "," and any(is_number(word) for row in source.head for word in row.words[1:-1]):
            raise source.error(first.line, f"it is unclear which number is the weight; {ADD_HEADER}")
    elif len(first.words) == 3 and source.delimiter in (None, "\t"):
        return read_text(source)
    elif len(first.words) > 1:
        cure = f"{ADD_HEADER}, or, {IF_WEIGHTS}"
        if source.delimiter == "," and is_number(",".join(first.words)):
            cure += ". If each line is one number, pass --decimal comma or --decimal point"
        raise source.error(first.line, f"the columns have no names; {cure}")
    else:
        # It may count the lines below, or those after two capacities.
        counts = {source.length - 1, *[source.length - 3] * ("capacities" not in source.params)}
        if first.words[0] in map(str, counts) or len(last.words) > 1:
            raise source.error(first.line, f"{first} may be a weight or their number; remove a count, or, {IF_WEIGHTS}")
    return _table(source, unheaded(source, ROLES))


def read_table(source: Source) -> Iterator[Reading]:
    header = find_header(source, ROLES) or commented_header(source, ROLES)
    if not header and (cause := missing_column(source, ROLES)):
        raise source.error(None, cause)
    return _table(source, header or unheaded(source, ROLES))


def _table(source: Source, header: Header) -> Iterator[Reading]:
    is_one_cell = header.delimiter == ONE_COLUMN and source.length == len(header.above) + 1
    if is_one_cell and source.delimiter and not source.decimal:
        cure = "put each weight on a line of its own, or pass --decimal if it is one"
        raise source.error(source.head[-1].line, f"this may be one weight or several; {cure}")
    items = read_items(source, header, ROLES)
    fields: dict[str, Any] = {"weights": items.numbers["weight"]}
    if len(items.capacities) == 2:
        fields["capacities"] = [capacity for _, capacity in items.capacities]
    elif items.capacities:
        items.remarks.append("ignored the table's capacity, as there must be two")
    yield Reading(fields, names=items.names, format="table", remarks=items.remarks)


def read_weights(source: Source) -> Iterator[Reading]:
    yield Reading({"weights": _weights(source, source.rows())}, format="weights")


def read_text(source: Source) -> Iterator[Reading]:
    """`n c1 c2`, then the weights."""
    rows = source.rows()
    _, *capacities = source.numbers(header := next(rows), "n", "capacity1", "capacity2")
    n = within(source.whole(header.line, header.words[0], "n"), MAX_ITEMS, "items")
    weights = _weights(source, rows)
    source.expect_count(header.line, n, len(weights), "weights", "" if source.format else IF_WEIGHTS)
    yield Reading({"weights": weights, "capacities": capacities})


def _weights(source: Source, rows: Iterator[Row]) -> list[Number]:
    within(source.length - 1, MAX_ITEMS, "items")
    weights: list[Number] = []
    for line, words in rows:
        within(len(weights) + len(words), MAX_ITEMS, "items")
        weights += [source.number(line, word, "a weight") for word in words]
    return weights


FORMATS = {"table": read_table, "weights": read_weights, "text": read_text}
