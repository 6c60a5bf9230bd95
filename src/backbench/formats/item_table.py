"""Reads a table of items, as a spreadsheet saves it. Knapsack and loading share it."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import islice
from unicodedata import normalize

from backbench.core.errors import counted
from backbench.core.input_limits import MAX_ITEMS, within

from .item_header import HEADINGS, UNITS, Header, keyword, unit_in
from .numerals import Number, is_number, marks_shown, places_of, total
from .source import Reading, Row, Source
from .tables import TOTALS, check_comments, title_remarks

Capacity = tuple[int, str, str]  # its line, its label and the number as written
CAPACITY_IN_ONE_CELL = re.compile(r"(.*apacit\w+[^:=,;]*)([:=,;]) ?(\d.*)", re.IGNORECASE)
SECOND_SHIP = re.compile(r"(?<![a-z\d])(2|b|second)(?![a-z\d])", re.IGNORECASE)
UNIT_IN_CELL = re.compile(r"^([A-Z]{0,2}[$€£¥₹]|[A-Z]{3}(?=\s))\s?(?=\d)|(?<=\d)\s?([$€£¥₹]|[^\W\d_]{1,9})$")
NO_ITEM = re.compile(
    rf"(?i){TOTALS.pattern}|capacit(y|ies)|limit$|^max\w* (weight|load)"
    r"|^(count|packed|selected|chosen|used|(first |second )?ship( \w)?)$"
)


def read_items(source: Source, header: Header, roles: Sequence[str]) -> Reading:
    """Reads a field for each role, such as `weights`, and the list `capacities` of any that the table states."""
    for role in roles:
        if len(rivals := [repr(header.headings[column][:40]) for column in header.columns(role)]) > 1:
            raise source.error(header.line, f"both {rivals[0]} and {rivals[1]} could hold the {role}; rename one")
    columns = {role: header.columns(role)[0] for role in roles}
    capacities: list[Capacity] = []
    if not (rows := list(_item_rows(source, header, list(columns.values()), capacities))):
        raise source.error(header.line, "expected items under the header")
    used = {*columns.values(), *header.columns("capacity")}
    worded = [i for i, word in enumerate(rows[0].words) if re.match(r"[^\W\d]", word) and i not in used]
    columns.update(zip(["name"], [*header.columns("name"), *worded]))
    words = {role: [row.words[column] for row in rows] for role, column in columns.items()}
    names = [normalize("NFC", name.replace("\n", " ")) for name in words.pop("name", ())]

    # A capacity is a weight, so it is read at the end of that column, and shares its unit and its marks.
    capacities.sort(key=lambda each: bool(SECOND_SHIP.search(each[1][:100])))
    lines = [row.line for row in rows] + [line for line, _, _ in capacities]
    words["weight"] += [word for _, _, word in capacities]
    labels = {role: {header.headings[columns[role]]: header.line} for role in roles}
    labels["weight"] |= {label: line for line, label, _ in capacities}
    labels["weight"] |= {row.words[column]: row.line for column in header.columns("unit") for row in rows}
    units = {role: _strip_unit(source, lines, words[role], labels[role], len(rows)) for role in roles}
    marks = source.marks if source.decimal else marks_shown(words.values(), source.marks, source.delimiter)
    numbers = {role: source.column(lines, words[role], f"a {role}", marks) for role in roles}
    fields = {f"{role}s": numbers[role][: len(rows)] for role in roles}
    if source.format != "table":
        _check_totals(source, rows, names, list(fields.values()), " ".join(header.headings))

    shown = {column: repr(heading[:40]) for column, heading in enumerate(header.headings) if heading}
    taken = [f"{role}s from {shown[i]}" for role, i in columns.items() if header.headings[i].lower() not in (role, "")]
    ignored = [shown[column] for column in shown if column not in used and column != columns.get("name")]
    comments = len(re.findall(r"\n(?:[#%] |//)[^\n,;\t]*+[,;\t] ?\d", source.text)) if header.line else 0
    remarks = [
        *(f"{role}s in {unit}" for role, unit in units.items() if unit),
        ", ".join(taken),
        f"ignored {', '.join(ignored[:10])}" if ignored else "",
        *title_remarks([row for row in header.above if row.line not in lines[len(rows) :]]),
        f"skipped {counted(comments, 'comment')} with cells" if comments else "",
        "decimal commas" if marks.decimal == "," else "",
    ]
    fields["capacities"] = numbers["weight"][len(rows) :]
    return Reading(fields, names=names, remarks=list(filter(None, remarks)))


def _item_rows(source: Source, header: Header, columns: list[int], capacities: list[Capacity]) -> Iterator[Row]:
    """Yields the rows that are items, as wide as the header, and adds the capacities that it meets to the list."""
    headings, above = header.headings, len(header.above) + bool(header.line)
    count = within(source.length - above, MAX_ITEMS, "items")
    check_comments(source, header.line or 1)
    for row in header.above:
        words = " ".join(row.words).split()
        if stated := _capacities_in(row):
            capacities += stated
        elif len(words) == len(columns) == 2 and words[0] == str(count) and words[1].isdecimal() and count > 1:
            capacities.append((row.line, "", words[1]))  # the line "n capacity"
        elif all(is_number("".join(row.words[i : i + 1])) for i in columns):
            raise source.error(row.line, "this may be an item or a title; put the header first, or start it with #")
    rooms, quantities, names = (header.columns(role) for role in ("capacity", "quantity", "name"))
    for row in islice(source.cells(header.delimiter), above, None):
        line, cells = row
        label = next(filter(None, cells), "")
        if "apacit" in label.lower() and (stated := _capacities_in(row)):
            capacities += stated
            continue
        if any(cells[len(headings) :]):
            fix = "give each column a heading, and quote a cell that holds the separator"
            raise source.error(line, f"{row} has {len(cells)} cells for {counted(len(headings), 'column')}; {fix}")
        cells[:] = (cells + [""] * len(headings))[: len(headings)]
        for name in {label, cells[names[0]]} if names else [label]:
            if NO_ITEM.search(name) and (source.format != "table" or TOTALS.fullmatch(name.rstrip(":"))):
                cause = f"{name[:40]!r} may be a line of totals or a capacity; remove it, or rename it"
                raise source.error(line, cause, "--format table")
        for column in quantities:
            if cells[column] not in ("", "1", "1.0"):
                cause = f"{headings[column][:40]!r} is {cells[column][:20]!r}, but a row is one item"
                raise source.error(line, f"{cause}; give each piece a row, or rename the column to have it ignored")
        capacities += [(line, headings[i], cells[i]) for i in rooms if cells[i]]
        yield row


def _capacities_in(row: Row) -> list[Capacity]:
    """Returns the numbers of a row such as `capacity, 10`."""
    label, *words = [word for word in row.words if word] or [""]
    if not words and (parts := CAPACITY_IN_ONE_CELL.fullmatch(label[:100])):
        label, words = parts[1], parts[3].split(parts[2])
    if len(words) > 1 and words[-1].lower() in UNITS:
        label += f" ({words.pop()})"
    return [(row.line, label, word.strip()) for word in words] if keyword(label) in HEADINGS["capacity"][0] else []


def _strip_unit(source: Source, lines: list[int], words: list[str], labels: dict[str, int], items: int) -> str:
    """Removes the unit from each word, and returns it. None is converted, so the words and labels must keep to one."""
    units = {unit: line for label, line in labels.items() if (unit := unit_in(label))}
    in_cells = ""
    matches = [None if word.isdigit() else UNIT_IN_CELL.search(word[:250]) for word in words]
    if not units and any(matches[:items]) and None in matches[:items]:
        units["no unit"] = lines[matches.index(None)]
    for index, match in enumerate(matches):
        if match:
            in_cells, words[index] = match[0].strip(), words[index].replace(match[0], "")
            units.setdefault(UNITS.get(in_cells.lower(), in_cells), lines[index])
    if len(units) > 1:
        first, second, *_ = sorted(units, key=units.__getitem__)
        raise source.error(units[second], f"there are amounts in {first[:20]} and in {second[:20]}; use one unit")
    return in_cells


def _check_totals(source: Source, rows: list[Row], names: list[str], columns: list[list[Number]], order: str) -> None:
    """Raises an error if the first or last row may hold totals, with no label or one in any language."""
    for end in (-1, 0) if names else (-1,):
        is_unnamed = not (names and names[end])
        # A short list of single numbers often holds the sum of its others by chance.
        is_sum = len(rows) > (2 if is_unnamed and columns[1:] else 3) and all(_is_sum(each, end) for each in columns)
        if is_sum or (end and is_unnamed and len(names) > 2 and all(names[:-1])):
            cause = "it is the sum of the other rows" if is_sum else "it alone has no name"
            options = ["--format table", f'--format "({order})*"']  # the second is for columns without a header
            raise source.error(rows[end].line, f"this may be a line of totals, as {cause}", *options)


def _is_sum(column: list[Number], index: int) -> bool:
    """Returns whether one number is the sum of the others, allowing for a spreadsheet's rounding of each cell."""
    places = max((places_of(number) for number in column[:100] if isinstance(number, Decimal)), default=0)
    slack = Decimal(min(len(column) // 2, 5)).scaleb(-min(places, 9)) if places > 1 else Decimal(0)
    return column[index] > 0 and -slack <= total(column) - 2 * column[index] <= slack
