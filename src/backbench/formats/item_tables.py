"""A table of items with weights and perhaps values, as a spreadsheet saves it. Knapsack and loading share it.

First find the header, which gives each column's role and unit. Then read the rows under it, setting apart those that
state a capacity, and asking about any that may hold totals.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from typing import NamedTuple
from unicodedata import normalize

from backbench.core.errors import counted, nearest
from backbench.core.input_limits import MAX_ITEMS, within

from .numerals import Number, is_number, marks_shown, places_of, total
from .source import ALIGNED, DELIMITERS, HEAD_ROWS, FormatError, Reading, Row, Source
from .tables import BRACKETED, TOTALS, check_comments, count_titles, headings_of, title_remarks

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
    worded.sort(key=lambda column: len({row.words[column] for row in rows}) < len(rows))  # names that differ come first
    columns.update(zip(["name"], [*header.columns("name"), *worded]))
    words = {role: [row.words[column] for row in rows] for role, column in columns.items()}
    names = [normalize("NFC", name.replace("\n", " ")) for name in words.pop("name", ())]

    # A capacity is a weight, so it is read at the end of that column, and shares its unit and its marks.
    capacities.sort(key=lambda capacity: bool(SECOND_SHIP.search(capacity[1][:100])))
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
        is_sum = len(rows) > (2 if is_unnamed and columns[1:] else 3) and all(_is_sum(cells, end) for cells in columns)
        if is_sum or (end and is_unnamed and len(names) > 2 and all(names[:-1])):
            cause = "it is the sum of the other rows" if is_sum else "it alone has no name"
            options = ["--format table", f'--format "({order})*"']  # the second is for columns without a header
            raise source.error(rows[end].line, f"this may be a line of totals, as {cause}", *options)


def _is_sum(column: list[Number], index: int) -> bool:
    """Returns whether one number is the sum of the others, allowing for a spreadsheet's rounding of each cell."""
    places = max((places_of(number) for number in column[:100] if isinstance(number, Decimal)), default=0)
    slack = Decimal(min(len(column) // 2, 5)).scaleb(-min(places, 9)) if places > 1 else Decimal(0)
    return column[index] > 0 and -slack <= total(column) - 2 * column[index] <= slack
