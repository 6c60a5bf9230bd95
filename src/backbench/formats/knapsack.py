"""Knapsack files: a table of items, Pisinger's plain and multi-instance forms, kplib and Jooken."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, compress, islice
from typing import Any

from backbench.core.input_limits import MAX_INSTANCES, MAX_ITEMS, within
from backbench.formats.numerals import Number, is_number, total
from backbench.formats.source import Reader, Reading, Row, Source

from .item_header import Header, commented_header, find_header, missing_column
from .item_table import read_items, unheaded

ROLES = ("weight", "value")
IF_ITEMS = "if these are just items, put a header such as 'weight,value' above them, or pass --format weight-value"
WEIGHT_FIRST = re.compile(r"([#%]|//).{0,80}\b(weights?|wt?)[\s,;]+(values?|profits?|val|[vp])\b", re.IGNORECASE)


def read(source: Source) -> Iterable[Reading]:
    if header := find_header(source, ROLES):
        return _table(source, header, "table")
    first, *rest = source.head
    if [row.words[0].lower() for row in rest[:2]] == ["n", "c"]:
        return read_pisinger_csv(source)
    has_count = first.words[0] in (str(source.length - 1), str(source.length - 2)) and source.delimiter in (None, "\t")
    if not is_number(first.words[0]) or (commented_header(source, ROLES) and not has_count):
        return read_table(source)
    if len(first.words) == 1 and rest:
        reader = read_kplib if len(rest[0].words) == 1 else read_jooken
    elif source.delimiter in (None, "\t") and len(first.words) == 2 and first.words[0].isdigit():
        reader = read_pisinger
    else:
        cure = "or --format value-weight; if the first line is 'n capacity', pass --format pisinger or contest"
        raise source.error(first.line, f"the columns have no names; {IF_ITEMS} {cure}")
    if comment := WEIGHT_FIRST.search(source.text[:10_000]):
        cause = "this comment has the weight first, but in the public formats the value comes first"
        raise source.error(source.line_at(comment), f"{cause}; {IF_ITEMS}. Under 'n capacity', pass --format contest")
    return reader(source)


def read_table(source: Source) -> Iterator[Reading]:
    if not (header := find_header(source, ROLES) or commented_header(source, ROLES)):
        cause = missing_column(source, ROLES) or f"the columns have no names; {IF_ITEMS} or --format value-weight"
        raise source.error(None, cause)
    return _table(source, header, "table")


def _read_unheaded(order: tuple[str, str], source: Source) -> Iterator[Reading]:
    return _table(source, unheaded(source, order), "-".join(order))


def _table(source: Source, header: Header, format: str) -> Iterator[Reading]:
    items = read_items(source, header, ROLES)
    fields: dict[str, Any] = {"weights": items.numbers["weight"], "values": items.numbers["value"]}
    for line, capacity in items.capacities:
        if fields.setdefault("capacity", capacity) != capacity:
            raise source.error(line, f"the capacity {capacity} differs from {fields['capacity']} above; keep one")
    yield Reading(fields, names=items.names, format=format, remarks=items.remarks)


def read_pisinger(source: Source) -> Iterator[Reading]:
    """`n capacity`, the items, and perhaps a best selection. It is also our text form."""
    rows = source.rows()
    first = next(rows)
    capacity = source.numbers(first, "n", "capacity")[1]
    last = source.text.rstrip().rpartition("\n")[2]
    has_selection = source.length > 2 and first.words[0] == str(source.length - 2) and not last.strip("01 \t")
    n = _count(source, first, source.length - 1 - has_selection)
    fields = _items(source, islice(rows, n), "value", "weight") | {"capacity": capacity}
    optimum = _worth(source, next(rows), fields) if has_selection else None
    lookalikes = [] if has_selection else ["contest"]
    remark = "value before weight" + " (for weight first, pass --format contest)" * bool(lookalikes)
    yield Reading(fields, optimum=optimum, format="pisinger", remarks=[remark], lookalikes=lookalikes)


def read_contest(source: Source) -> Iterator[Reading]:
    """As programming contests have it: like Pisinger's form, but with the weight first."""
    rows = source.rows()
    capacity = source.numbers(first := next(rows), "n", "capacity")[1]
    _count(source, first, source.length - 1)
    yield Reading(_items(source, rows, "weight", "value") | {"capacity": capacity}, format="contest")


def read_kplib(source: Source) -> Iterator[Reading]:
    """`n`, the capacity, the items."""
    rows = source.rows()
    source.words(first := next(rows), "n")
    _count(source, first, max(0, source.length - 2))
    (capacity,) = source.numbers(next(rows, Row(first.line + 1, [])), "capacity")
    fields = _items(source, rows, "value", "weight") | {"capacity": capacity}
    yield Reading(fields, format="kplib", remarks=["value before weight"])


def read_jooken(source: Source) -> Iterator[Reading]:
    """`n`, numbered items, the capacity."""
    rows = source.rows()
    source.words(first := next(rows), "n")
    if any(len(row.words) == 2 for row in source.head[1:2]):
        raise source.error(first.line, f"a count above two unnamed columns fits no public format; {IF_ITEMS}")
    n = _count(source, first, max(0, source.length - 2))
    fields = _items(source, islice(rows, n), "id", "value", "weight")
    (capacity,) = source.numbers(next(rows, Row(first.line + 1, [])), "capacity")
    yield Reading(fields | {"capacity": capacity}, format="jooken", remarks=["value before weight"])


def read_pisinger_csv(source: Source) -> Iterator[Reading]:
    """Instances one after another: a name, then n, c, z (the optimum) and time, and the items."""
    within(source.text.count("\nn "), MAX_INSTANCES, "instances")
    # Only its items have commas, so the first lines may not show them.
    rows = (Row(line, " ".join(words).replace(",", " ").split() or words) for line, words in source.rows())
    name = next(rows, None)
    while name:
        stated: dict[str, Number] = {}
        while (row := next(rows, None)) and (key := row.words[0].lower()) in ("n", "c", "z", "time"):
            stated[key] = source.number(row.line, source.words(row, key, "number")[1], key)
        if not stated.keys() >= {"n", "c"}:
            raise source.error(name.line, "expected a name, then the lines 'n ITEMS' and 'c CAPACITY'")
        n, items, following = within(int(stated["n"]), MAX_ITEMS, "items"), [], None
        for each in chain([row] if row else [], rows):
            if len(each.words) < 3 or not is_number(each.words[0]):
                following = each
                break
            items.append(each)
            if len(items) > n:
                raise source.error(each.line, f"{name} promises {n:,} items, but more follow; mend its count")
        source.expect_count(name.line + 1, n, len(items), "items")
        fields = _items(source, items, "index", "value", "weight", "chosen") | {"capacity": stated["c"]}
        yield Reading(fields, " ".join(name.words), stated.get("z"), format="pisinger-csv")
        name = following


def _count(source: Source, header: Row, found: int) -> int:
    """A table without a header looks the same, so a count that does not fit is no proof of a damaged file."""
    n = source.whole(header.line, header.words[0], "the number of items")
    otherwise = "" if source.format else f"{IF_ITEMS} or --format value-weight"
    if max(n, found) > MAX_ITEMS:
        cause = f"too many items: the limit is {MAX_ITEMS:,}"
        raise source.error(header.line, f"{cause}. Or, {otherwise}" if otherwise else cause)
    source.expect_count(header.line, n, found, "items", otherwise)
    return n


def _items(source: Source, rows: Iterable[Row], *columns: str) -> dict[str, Any]:
    weights, values = [], []
    weight, value = columns.index("weight"), columns.index("value")
    for row in rows:
        numbers = source.numbers(row, *columns)
        weights.append(numbers[weight])
        values.append(numbers[value])
    return {"weights": weights, "values": values}


def _worth(source: Source, selection: Row, fields: dict[str, Any]) -> Number:
    if len(selection.words) != len(fields["weights"]) or not set(selection.words) <= {"0", "1"}:
        raise source.error(selection.line, "this is an item too many, or a selection without a 0 or 1 for each item")
    chosen = [word == "1" for word in selection.words]
    if total(compress(fields["weights"], chosen)) > fields["capacity"]:
        raise source.error(selection.line, "this selection weighs more than the capacity")
    return total(compress(fields["values"], chosen))


FORMATS: dict[str, Reader] = {
    "table": read_table,
    "weight-value": partial(_read_unheaded, ("weight", "value")),
    "value-weight": partial(_read_unheaded, ("value", "weight")),
    "pisinger": read_pisinger,
    "pisinger-csv": read_pisinger_csv,
    "contest": read_contest,
    "kplib": read_kplib,
    "jooken": read_jooken,
}
