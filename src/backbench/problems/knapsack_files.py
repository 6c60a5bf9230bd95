"""Knapsack files: Pisinger's plain and multi-instance forms, kplib, Jooken, and a CSV of items."""

import re
from collections.abc import Iterator
from decimal import MAX_PREC, Decimal, localcontext
from itertools import compress, pairwise
from typing import Any

from backbench.source import NUMBER, Reading, Row, Source

HEADINGS = {
    "weights": {"weight", "weights", "w"},
    "values": {"value", "values", "profit", "profits", "v", "p"},
    "capacity": {"capacity"},
    "names": {"name", "item", "item name", "id"},
}


def read(source: Source) -> Iterator[Reading]:
    rows = source.rows
    if NUMBER.fullmatch(rows[0].words[0]) and not _find_header(source):
        yield _plain(source)
    elif len(rows) > 2 and [row.words[0].lower() for row in rows[1:3]] == ["n", "c"]:
        starts = [index - 1 for index, row in enumerate(rows) if row.words[0].lower() == "n"]
        for start, end in pairwise([*starts, len(rows)]):
            yield _block(source, rows[start:end])
    else:
        yield _table(source)


def _items(source: Source, rows: list[Row], *columns: str) -> dict[str, Any]:
    table = [source.numbers(row, *columns) for row in rows]
    return {f"{name}s": [item[columns.index(name)] for item in table] for name in ("weight", "value")}


def _plain(source: Source) -> Reading:
    first, *rest = source.rows
    n = source.whole(first.line, first.words[0], "the number of items")
    columns: tuple[str, ...] = ("value", "weight")
    selection = None
    if len(first.words) > 1 or not rest:  # Pisinger: n and the capacity, the items, perhaps a best selection
        capacity = source.numbers(first, "n", "capacity")[1]
        if len(rest) == n + 1 and len(rest[-1].words) == n and set(rest[-1].words) <= {"0", "1"}:
            selection = rest.pop()
    elif len(rest[0].words) == 1:  # kplib: n, the capacity, the items
        (capacity,) = source.numbers(rest.pop(0), "capacity")
    else:  # Jooken: n, numbered items, the capacity
        (capacity,) = source.numbers(rest.pop(), "capacity")
        columns = ("id", *columns) if rest and len(rest[0].words) > 2 else columns
    fields = _items(source, rest, *columns) | {"capacity": capacity}
    source.expect_count(first.line, n, len(rest), "items")
    return Reading(fields, optimum=None if selection is None else _worth(source, selection, fields))


def _worth(source: Source, selection: Row, fields: dict[str, Any]) -> Decimal:
    chosen = [word == "1" for word in selection.words]
    with localcontext(prec=MAX_PREC):
        if sum(compress(fields["weights"], chosen)) > fields["capacity"]:
            raise source.error(selection.line, "this selection weighs more than the capacity")
        return Decimal(sum(compress(fields["values"], chosen)))


def _block(source: Source, rows: list[Row]) -> Reading:
    """Pisinger's multi-instance form: a name, then n, c, z (the optimum) and time, the items, and dashes."""
    name, *body = (row for row in rows if row.words[0].strip("-"))
    stated = {}
    while body and (key := body[0].words[0].lower()) in ("n", "c", "z", "time"):
        row = body.pop(0)
        stated[key] = source.number(row.line, source.words(row, key, "number")[1], key)
    if not stated.keys() >= {"n", "c"}:
        raise source.error(name.line, "expected a name, then the lines 'n ITEMS' and 'c CAPACITY'")
    fields = _items(source, body, "index", "value", "weight", "chosen") | {"capacity": stated["c"]}
    source.expect_count(rows[1].line, int(stated["n"]), len(body), "items")
    return Reading(fields, " ".join(name.words), stated.get("z"))


def _find_header(source: Source) -> tuple[int, dict[str, list[int]]] | None:
    """The index of the header among the first rows, and the columns that could be each field."""
    for index, row in enumerate(source.cells[:20]):
        # "Weight (kg)" and "weight_kg" are both a weight.
        headings = [re.split(r"\s*[(\[]|_", word.lower())[0] for word in row.words]
        columns = {field: [i for i, h in enumerate(headings) if h in names] for field, names in HEADINGS.items()}
        if columns["weights"] and columns["values"]:
            return index, columns
    return None


def _table(source: Source) -> Reading:
    if not (found := _find_header(source)):
        cause = "expected 'n capacity', or a header with a weight and a value column"
        raise source.error(source.rows[0].line, f"{cause}, but found {source.lines[0][1][:60]!r}")
    index, columns = found
    header, *rows = source.cells[index:]
    for field in ("weights", "values", "capacity"):
        if len(columns[field]) > 1:
            raise source.error(header.line, f"more than one column could hold the {field}; rename the others")
    for row in rows:
        if any(row.words[len(header.words) :]):
            raise source.error(row.line, f"more cells than the header's {len(header.words)}; quote any commas")
        if any(word.lower().rstrip(":") in ("total", "totals", "sum", "grand total") for word in row.words):
            raise source.error(row.line, "this looks like a row of totals, not an item; remove or rename it")

    def cells(field: str) -> list[tuple[int, str]]:
        column = columns[field][0]
        return [(row.line, row.words[column] if column < len(row.words) else "") for row in rows]

    fields: dict[str, Any] = {
        f"{name}s": [source.number(line, word, f"a {name}") for line, word in cells(f"{name}s")]
        for name in ("weight", "value")
    }
    stated = cells("capacity") if columns["capacity"] else []
    for row in source.cells[:index]:
        words = [word for word in row.words if word]
        if len(words) == 2 and words[0].lower().rstrip(":") == "capacity":
            stated.append((row.line, words[1]))
    for line, word in stated:
        if word and fields.setdefault("capacity", room := source.number(line, word, "a capacity")) != room:
            raise source.error(line, f"the capacity {room} differs from {fields['capacity']} elsewhere")
    return Reading(fields, names=tuple(word for _, word in cells("names")) if columns["names"] else ())
