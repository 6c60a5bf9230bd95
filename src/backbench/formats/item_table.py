"""A table of items, as a spreadsheet saves it. Knapsack and loading share it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from unicodedata import normalize

from backbench.core.errors import counted
from backbench.core.input_limits import MAX_ITEMS, within
from backbench.formats.numerals import TWO_WAY, Marks, Number, is_number, marks_shown
from backbench.formats.source import Row, Source

from .item_capacities import Stated, in_row
from .item_doubts import check_ends, check_label
from .item_header import Header
from .item_units import in_heading, strip_unit

COMMENTED_ROW = re.compile(r"\n(?:[#%] |//)[^\n,;\t]*+[,;\t] ?\d")


class Items(NamedTuple):
    numbers: dict[str, list[Number]]
    """By role: the weights, and perhaps the values."""
    names: list[str]
    capacities: list[tuple[int, Number]]
    """Each that the table states, with its line."""
    remarks: list[str]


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
    capacities = list(_capacities_above(source, header, columns))
    name_column = _name_column(source, header)
    lines: list[int] = []
    names: list[str] = []
    words: dict[str, list[str]] = {role: [] for role in roles}
    for line, cells in _item_rows(source, header, capacities):
        lines.append(line)
        for role, column in columns.items():
            words[role].append(cells[column])
        if name_column is not None:
            names.append(normalize("NFC", cells[name_column].replace("\n", " ")))
    if not lines:
        raise source.error(top, "expected items under the header")

    # A capacity is a weight, so the two share their unit.
    capacities.sort(key=lambda each: each.is_second)
    count, every_line = len(lines), lines + [each.line for each in capacities]
    words["weight"] += [each.word for each in capacities]
    named = {role: [(top, in_heading(header.headings[column]))] for role, column in columns.items()}
    named["weight"] += [*((each.line, in_heading(each.label)) for each in capacities), *_unit_column(source, header)]
    units = {role: strip_unit(source, every_line, words[role], named[role], count) for role in roles}
    marks = _marks(source, list(words.values()))
    numbers = {role: _numbers(source, every_line, words.pop(role), f"a {role}", marks) for role in roles}
    rooms = list(zip(every_line[count:], numbers["weight"][count:]))
    del numbers["weight"][count:]
    if source.format != "table":
        cure = "pass --format table" if header.above or len(roles) == 1 else "move it between the others"
        check_ends(source, lines, names, list(numbers.values()), cure)
    remarks = [f"{role}s in {unit}" for role, unit in units.items() if unit]
    return Items(numbers, names, rooms, remarks + _remarks(source, header, {**columns, "name": name_column}, marks))


def _only_column(source: Source, header: Header, role: str, line: int) -> int:
    first, *others = header.columns(role)
    if others:
        both = f"{header.headings[first][:40]!r} and {header.headings[others[0]][:40]!r}"
        raise source.error(line, f"both {both} could hold the {role}; rename one")
    return first


def _name_column(source: Source, header: Header) -> int | None:
    """The one headed so, or else the first with words in it."""
    first = next(header.rows_below(source), Row(0, []))
    taken = {column for role in ("weight", "value", "capacity") for column in header.columns(role)}
    worded = (i for i, word in enumerate(first.words[: len(header.headings)]) if re.match(r"[^\W\d]", word))
    return next((column for column in (*header.columns("name"), *worded) if column not in taken), None)


def _unit_column(source: Source, header: Header) -> Iterator[tuple[int, str]]:
    """The units of weight that a column beside the weights gives, with their lines."""
    for column in header.columns("unit"):
        for line, cells in header.rows_below(source):
            yield line, in_heading("".join(cells[column : column + 1]))


def _capacities_above(source: Source, header: Header, columns: dict[str, int]) -> Iterator[Stated]:
    for row in header.above[:-1]:
        if capacities := in_row(row):
            yield from capacities
        elif all(column < len(row.words) and is_number(row.words[column]) for column in columns.values()):
            raise source.error(row.line, "this may be an item or a title; put the header first, or start it with #")


def _item_rows(source: Source, header: Header, capacities: list[Stated]) -> Iterator[Row]:
    """The rows that are items, as wide as the header. Any capacities that they state are added to the list."""
    headings, width = header.headings, len(header.headings)
    rooms, quantities, names = (header.columns(role) for role in ("capacity", "quantity", "name"))
    for row in header.rows_below(source):
        line, cells = row
        label = next(filter(None, cells), "")
        if "apacit" in label.lower() and (own := in_row(row)):
            capacities += own
            continue
        if len(cells) > width and any(cells[width:]):
            cure = "give each column a heading, and quote a cell that holds the separator"
            raise source.error(line, f"{row} has {len(cells)} cells for {counted(width, 'column')}; {cure}")
        cells += [""] * (width - len(cells))
        for each in {label, cells[names[0]]} if names else [label]:
            check_label(source, line, each)
        capacities += [Stated(line, headings[i], cells[i]) for i in rooms if cells[i]]
        for column in quantities:
            if cells[column] not in ("", "1", "1.0"):
                cause = f"{headings[column][:40]!r} is {cells[column][:20]!r}, but a row is one item"
                raise source.error(line, f"{cause}; give each piece a row, or rename the column to have it ignored")
        yield row


def _marks(source: Source, columns: list[list[str]]) -> Marks:
    if source.decimal:
        return source.marks
    distinct = [set(column) for column in columns]
    # A spreadsheet that writes 800 would write the decimal 1.200 as 1.2, so there the point may part thousands.
    is_padded = source.delimiter != "," and any(
        any(map(str.isdigit, words)) and any(word[-1:] == "0" and TWO_WAY.fullmatch(word) for word in words)
        for words in distinct
    )
    return marks_shown(set().union(*distinct), Marks() if is_padded else source.marks)


def _numbers(source: Source, lines: list[int], words: list[str], what: str, marks: Marks) -> list[Number]:
    parsed: dict[str, Number] = {}  # a long column repeats itself
    for line, word in zip(lines, words):
        if word not in parsed:
            parsed[word] = source.number(line, word, what, marks)
    return [parsed[word] for word in words]


def _remarks(source: Source, header: Header, columns: dict[str, int | None], marks: Marks) -> list[str]:
    used = {*columns.values(), *header.columns("capacity")}
    taken = [
        f"{role}s from {header.headings[column][:40]!r}"
        for role, column in columns.items()
        if column is not None and header.headings[column].lower() not in (role, "")
    ]
    ignored = [repr(heading[:40]) for index, heading in enumerate(header.headings) if heading and index not in used]
    titles = [row for row in header.above[:-1] if not in_row(row)]
    comments = len(COMMENTED_ROW.findall(source.text)) if header.above else 0
    remarks = [
        ", ".join(taken),
        f"ignored {', '.join(ignored[:10])}" * bool(ignored),
        f"skipped the title above line {header.above[-1].line}" if titles else "",
        f"skipped {counted(comments, 'comment')} with cells" * bool(comments),
        "decimal commas" * (marks.decimal == ","),
    ]
    return list(filter(None, remarks))
