"""A table of items, as a spreadsheet saves it. Knapsack and loading share it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from unicodedata import normalize

from backbench.limits import MAX_ITEMS, within
from backbench.numerals import Marks, Number, is_number, marks_shown, total
from backbench.source import Row, Source

from .item_header import Header, is_capacity, unit_of

TOTALS = re.compile(
    r"((grand|sub) ?-?)?totals?|sum|average|summe|gesamt|totaal|totale|totalt|suma|somme|\u03c3|∑", re.I
)
UNIT = re.compile(r"^[$€£¥₹]\s?(?=\d)|(?<=\d)\s?([$€£¥₹]|[A-Za-z]{1,3})$")


@dataclass
class Items:
    numbers: dict[str, list[Number]] = field(default_factory=dict)
    """By role: the weights, and perhaps the values."""
    names: list[str] = field(default_factory=list)
    capacities: list[tuple[int, Number]] = field(default_factory=list)
    """Each that the table states, with its line."""
    remarks: list[str] = field(default_factory=list)


def unheaded(source: Source, roles: Sequence[str]) -> Header:
    """Columns in the order of `roles`, perhaps after one of names."""
    first = next(source.cells(source.delimiter))
    has_names = len([word for word in first.words if word]) > len(roles) and not is_number(first.words[0])
    return Header(source.delimiter, [], ["name"] * has_names + list(roles))


def read_items(source: Source, header: Header, roles: Sequence[str]) -> Items:
    within(source.length - len(header.above), MAX_ITEMS, "items")
    top = header.above[-1].line if header.above else 1
    source.check_comments(top)
    columns = {role: _only_column(source, header, role, top) for role in roles}
    stated = list(_capacities_above(source, header, columns))
    name_column = _name_column(source, header)
    lines: list[int] = []
    names: list[str] = []
    words: dict[str, list[str]] = {role: [] for role in roles}
    for line, cells in _item_rows(source, header, stated):
        lines.append(line)
        for role, column in columns.items():
            words[role].append(cells[column])
        if name_column is not None:
            names.append(normalize("NFC", cells[name_column].replace("\n", " ")))
    if not lines:
        raise source.error(top, "expected items under the header")

    units = {role: _strip_unit(source, lines, words[role]) for role in roles}
    stated = [(line, word.replace(units["weight"], "")) for line, word in stated]
    every_word = (word for column in (*words.values(), [word for _, word in stated]) for word in column)
    marks = source.marks if source.decimal else marks_shown(set(every_word), source.marks)
    items = Items(names=names, capacities=[(at, source.number(at, word, "a capacity", marks)) for at, word in stated])
    for role in roles:
        items.numbers[role] = _numbers(source, lines, words.pop(role), f"a {role}", marks)
    if not source.format:
        _refuse_unlabelled_totals(source, lines, items)
    items.remarks = _remarks(header, {**columns, "name": name_column}, marks)
    return items


def _only_column(source: Source, header: Header, role: str, line: int) -> int:
    first, *others = header.columns(role)
    if others:
        both = f"{header.headings[first][:40]!r} and {header.headings[others[0]][:40]!r}"
        raise source.error(line, f"both {both} could hold the {role}; rename one")
    return first


def _name_column(source: Source, header: Header) -> int | None:
    """The one headed so, or else the first with words in it."""
    first = next(islice(source.cells(header.delimiter), len(header.above), None), Row(0, []))
    taken = {column for role in ("weight", "value", "capacity") for column in header.columns(role)}
    worded = (i for i, word in enumerate(first.words[: len(header.headings)]) if re.match(r"[^\W\d]", word))
    return next((column for column in (*header.columns("name"), *worded) if column not in taken), None)


def _capacities_above(source: Source, header: Header, columns: dict[str, int]) -> Iterator[tuple[int, str]]:
    for row in header.above[:-1]:
        if capacities := _capacity_row(source, header, row):
            yield from capacities
        elif all(column < len(row.words) and is_number(row.words[column]) for column in columns.values()):
            raise source.error(row.line, "this looks like an item above the header; move it below, or remove it")


def _capacity_row(source: Source, header: Header, row: Row) -> list[tuple[int, str]]:
    """What a row such as `capacity, 10` states."""
    label, *words = [word for word in row.words if word] or [""]
    if not is_capacity(label):
        return []
    _check_units(source, header, row.line, label)
    return [(row.line, word) for word in words]


def _check_units(source: Source, header: Header, line: int, label: str) -> None:
    weights, capacity = unit_of(header.headings[header.columns("weight")[0]]), unit_of(label)
    if weights and capacity and weights != capacity:
        raise source.error(line, f"the weights are in {weights}, but the capacity is in {capacity}; use one unit")


def _item_rows(source: Source, header: Header, stated: list[tuple[int, str]]) -> Iterator[Row]:
    """The rows that are items, as wide as the header. Capacities that they state are added to `stated`."""
    width = max(index for index, heading in enumerate(header.headings) if heading) + 1
    capacities, quantities, names = (header.columns(role) for role in ("capacity", "quantity", "name"))
    for column in capacities:
        _check_units(source, header, header.above[-1].line, header.headings[column])
    for row in islice(source.cells(header.delimiter), len(header.above), None):
        line, cells = row
        label = next(filter(None, cells), "")
        if is_capacity(label):
            stated += _capacity_row(source, header, row)
            continue
        if len(cells) > width and any(cells[width:]):
            cure = "quote a cell that holds " + ("a comma" if header.delimiter == "," else "a space or the separator")
            raise source.error(line, f"{row} has more cells than the {width} columns; {cure}")
        cells += [""] * (width - len(cells))
        if TOTALS.fullmatch(label.rstrip(":")) or (names and TOTALS.fullmatch(cells[names[0]].rstrip(":"))):
            raise source.error(line, "this looks like a line of totals, not an item; remove it, or rename it")
        for column in capacities:
            if cells[column]:
                stated.append((line, cells[column]))
        for column in quantities:
            if cells[column] not in ("", "1", "1.0"):
                cause = f"{header.headings[column][:40]!r} is {cells[column][:20]!r}, but a row is one item"
                raise source.error(line, f"{cause}; give each piece a row, or rename the column to have it ignored")
        yield row


def _strip_unit(source: Source, lines: list[int], words: list[str]) -> str:
    """Takes the $ or kg off each word, if the first has one, and returns it."""
    if not (first := UNIT.search(words[0])):
        return ""
    for index, word in enumerate(words):
        if not (unit := UNIT.search(word)) or unit[0].strip() != first[0].strip():
            raise source.error(lines[index], f"{word[:40]!r} is not in the unit of {first.string[:40]!r}; use one unit")
        words[index] = word.replace(unit[0], "")
    return first[0]


def _numbers(source: Source, lines: list[int], words: list[str], what: str, marks: Marks) -> list[Number]:
    parsed: dict[str, Number] = {}  # a long column repeats itself
    for line, word in zip(lines, words):
        if word not in parsed:
            parsed[word] = source.number(line, word, what, marks)
    return [parsed[word] for word in words]


def _refuse_unlabelled_totals(source: Source, lines: list[int], items: Items) -> None:
    names, others = items.names, len(lines) - 1
    for end in (-1, 0) if others > 1 else ():
        name = names[end] if names else ""
        adds_up = all(0 < total(column) == total([column[end]] * 2) for column in items.numbers.values())
        # Of three named items, one may well weigh as much as the other two.
        if adds_up and (others > 2 or not name or TOTALS.search(name)):
            cause = "it is the sum of the other rows"
        elif end and names and not name and all(names[:-1]):
            cause = "it alone has no name"
        else:
            continue
        cure = "remove it, or pass --format table if it is an item"
        raise source.error(lines[end], f"this may be a line of totals, as {cause}; {cure}")


def _remarks(header: Header, columns: dict[str, int | None], marks: Marks) -> list[str]:
    used = {*columns.values(), *header.columns("capacity")}
    taken = [
        f"{role}s from {header.headings[column][:40]!r}"
        for role, column in columns.items()
        if column is not None and header.headings[column].lower() not in (role, "")
    ]
    ignored = [repr(heading[:40]) for index, heading in enumerate(header.headings) if heading and index not in used]
    titles = [row for row in header.above[:-1] if not any(map(is_capacity, row.words))]
    remarks = [
        ", ".join(taken),
        f"ignored {', '.join(ignored[:10])}" * bool(ignored),
        f"skipped the title above line {header.above[-1].line}" if titles else "",
        "decimal commas" * (marks.decimal == ","),
    ]
    return list(filter(None, remarks))
