"""What all tables share, whether they hold items, edges, cities or operations.

`table_rows` gives the cells, and `count_titles` tells the titles above them from the data. `Columns` is a table whose
columns are found by their headings. `Square` is a matrix, perhaps with names above it and to its left.
"""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product

from backbench.core.errors import counted

from .numerals import PLAIN, Marks, is_number
from .source import HEAD_ROWS, Row, Source

TOTALS = re.compile(r"\b(((grand|sub) ?-?)?total[set]?|sum(me|a)?|average|mean|gesamt\w*|totaal|somme|\u03c3)\b", re.I)
PROSE = re.compile(r"[^{]*?[^\W\d][^{]*?([^\W\d]|= ?\d)[^{]*")  # two letters or "n=4", and no set
ARROW = re.compile(r"(\w+)(?: ?(?:->|→|--?) ?(?<! -)| to )(\w+)")
AMOUNT = re.compile(r"[^\w\s]?-?\.?\d")  # a number, perhaps with a sign or a unit
BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
MINUS = "-\u2212"
ROW_OR_COMMENT = re.compile(r"\n[#%][^\s#%][^\n,;\t]*+[,;\t]")


def table_rows(source: Source) -> Iterator[Row]:
    """Yields the rows without empty columns to the left and empty cells to the right. `a-b` is two cells."""
    head = list(islice(source.cells(source.delimiter), HEAD_ROWS))
    filled = ([index for index, word in enumerate(row.words) if word] for row in head)
    left = min((columns[0] for columns in filled if len(columns) > 1), default=0)
    has_arrows = not source.delimiter and ARROW.fullmatch(" ".join(head[-1].words)[:200])
    for row in source.cells(source.delimiter):
        words = row.words
        if has_arrows and (arrow := ARROW.fullmatch(" ".join(words)[:200])):
            words[:] = arrow.groups()
        if left and not any(words[:left]):
            del words[: min(left, len(words) - 1)]
        if len(words) > 2 and words[2].startswith(("{}", "{'")):  # networkx's dictionary of an edge's attributes
            del words[2:]
        while len(words) > 1 and not words[-1]:
            words.pop()
        yield row


def table_head(source: Source) -> list[Row]:
    return list(islice(table_rows(source), HEAD_ROWS))


def count_titles(head: list[Row]) -> int:
    """Returns how many of the first rows are titles. A row that looks like the data, or shares its names, is data."""
    data = head[-1].words
    numbers = sum(map(is_number, data[:100]))
    has_names = not all(is_number(row.words[0]) for row in head[len(head) // 2 :])
    for index, (_, words) in enumerate(head):
        names = {word for word in words[:100] if word and not is_number(word)}
        ends_alike = numbers and all(map(is_number, words[-numbers:]))
        is_shaped_alike = len(words) == len(data) and sum(map(bool, map(AMOUNT.match, words[:100]))) + 1 >= numbers
        is_like_data = is_number(words[0]) or ((ends_alike or is_shaped_alike) and not words[0].endswith(":"))
        shares_names = has_names and any(names.intersection(row.words) for row in head[index + 1 :])
        if is_like_data or shares_names or not PROSE.fullmatch(" ".join(words[:20])[:80]):
            break
    return index if index <= max(1, len(head) // 2) else 0  # if most rows differ from the last, that is the odd one


def title_remarks(titles: Sequence[Row]) -> list[str]:
    return [f"skipped the title above line {titles[-1].line + 1}"] if titles else []


def counts_up(words: Sequence[str]) -> bool:
    """Returns whether the words count from 0 or from 1, as the numbers of rows or vertices do."""
    counting = [str(number) for number in range(len(words) + 1)]
    return list(words) in (counting[:-1], counting[1:])


def natural_order(name: str) -> str:
    """A key for sorting, by which step 9 comes before step 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def headings_of(source: Source, header: Row, body: list[Row]) -> list[str]:
    """Returns the header's cells, after an empty one if R or pandas numbered the rows without a heading."""
    is_wider = all(len(row.words) == len(header.words) + 1 for row in body)
    is_no_decimal_comma = source.delimiter != "," or '\n"1",' in source.text[:10_000]
    has_index = body and is_wider and is_no_decimal_comma and counts_up([row.words[0] for row in body])
    return ["", *header.words] if has_index else header.words


def check_comments(source: Source, after: int) -> None:
    """Raises an error if a row such as `#1,tent,5`, below line `after`, would vanish as a comment."""
    for match in deque(ROW_OR_COMMENT.finditer(source.text), maxlen=1):
        if (line := source.line_at(match)) > after:
            fix = "quote a row's first cell, or put a space after a comment's mark"
            raise source.error(line, f"this may be a row or a comment; {fix}")


def read_point(source: Source, row: Row, marks: Marks | None = None) -> list[float]:
    point = []
    for word in row.words:
        is_negative = word.startswith(tuple(MINUS))
        if not is_number(digits := word[is_negative:]):
            raise source.error(row.line, f"expected a coordinate, but found {repr(word[:40]) if word else 'none'}")
        # A program writes the cosine of a right angle as 6.123233995736766e-17, which has too many places to be exact.
        is_float = "e" in digits.lower() and PLAIN.fullmatch(digits)
        size = float(digits if is_float else source.number(row.line, digits, "a coordinate", marks))
        point.append(-size if is_negative else size)
    return point


@dataclass(frozen=True)
class Columns:
    source: Source
    places: Mapping[str, int]
    """The column of each role that has one."""
    headings: Sequence[str]
    titles: Sequence[Row]
    above: int
    """How many rows are titles, a header or a count."""

    @classmethod
    def find(cls, source: Source, headings: Mapping[str, Sequence[str]], needed: Sequence[str]) -> "Columns | None":
        """Finds the first row with a heading for each needed role. Of a role's headings, an earlier one wins."""
        head = table_head(source)
        for index, row in enumerate(head):
            cells = headings_of(source, row, head[index + 1 :])
            words = [*map(_plain, cells)]
            found = {role: _matches(words, headings[role]) for role in headings}
            if not all(found[role] for role in needed):
                continue
            if twice := next((role for role in needed if found[role][1:]), None):
                raise source.error(row.line, f"two columns are headed {twice!r}; rename one")
            if stray := next((title for title in head[:index] if sum(map(is_number, title.words)) > 1), None):
                fix = "put the header first, or start it with #"
                raise source.error(stray.line, f"this may be a row or a title; {fix}")
            places = {role: columns[0] for role, columns in found.items() if columns}
            return cls(source, places, cells, head[:index], index + 1)
        return None

    def rows(self, *roles: str) -> Iterator[Row]:
        """Yields the cells of these roles in each row of data."""
        source, width, line = self.source, len(self.headings), 0
        for row in islice(table_rows(source), self.above, None):
            if not line:
                check_comments(source, row.line - 2 if self.above else row.line)
            line, cells = row
            # Between spaces, an empty cell or one of two words shifts the columns.
            if len(cells) > width or (len(cells) < width and not source.delimiter):
                fix = "separate cells by commas, and quote any that holds one"
                raise source.error(line, f"{row} has {counted(len(cells), 'cell')} for {width} columns; {fix}")
            cells += [""] * width
            yield Row(line, [cells[self.places[role]] for role in roles])
        if not line:
            raise source.error(None, "expected rows under the header")

    def ignored(self, *roles: str) -> list[str]:
        """Returns a remark that names any columns other than those of these roles."""
        used = {self.places[role] for role in roles}
        others = [repr(heading[:40]) for column, heading in enumerate(self.headings) if heading and column not in used]
        return [f"ignored {', '.join(others[:10])}"] if others else []


def _plain(heading: str) -> str:
    """Returns a heading in lower case, without punctuation or a unit in brackets."""
    return " ".join(re.findall(r"[^\W_]+", BRACKETED.sub("", heading[:100]).lower()))


def _matches(words: list[str], headings: Sequence[str]) -> list[int]:
    """Returns the columns under the first of `headings` that occurs. Failing that, a word may follow: "x coord"."""
    for shown, heading in product((words, [word.rpartition(" ")[0] for word in words]), headings):
        if heading in shown:
            return [index for index, word in enumerate(shown) if word == heading]
    return []


ZERO_OR_ONE = re.compile(r"-?|[01]([.,]0*)?(e\+0+)?")


class Square:
    """Where a matrix's names and entries are. n is the number of rows below any titles, names or count."""

    def __init__(self, source: Source) -> None:
        self.source, head = source, table_head(source)
        fullest = max(reversed(head), key=lambda row: sum(map(is_number, row.words[:100])))
        # Titles are told from the last row, which in half a matrix may be empty.
        titles = above = count_titles([*head, fullest] if len(head[-1].words) == 1 < len(fullest.words) else head)
        self.names_above: Sequence[str] = ()
        for index, (_, top) in enumerate(head[: min(titles + 1, len(head) - 1)]):
            n, first = source.length - index - 1, head[index + 1].words
            corner, names = top[:-n], top[-n:]
            if corner:  # the next row starts with a name, and ends early if its last cells are empty
                is_heading = len(corner) == 1 and not is_number(top[0].rstrip(":"))
                # In "inf 10 15" above "10 inf 35", the corner is the start of the diagonal.
                is_diagonal = corner == first[1:2] and all(map(is_number, names)) and not counts_up(names)
                are_names = is_heading and not is_diagonal and (len(first) > n or first[0] in names)
            else:
                are_names = len(first) >= n and (not any(map(is_number, names)) or (n > 2 and counts_up(names)))
            is_count = top in ([str(n)], [str(n)] * 2)
            if is_count or (are_names and 1 < n == len(set(names) - {""})):
                titles, above, self.names_above = index, index + 1, () if is_count else names
                break
        self.has_count = above > titles and not self.names_above
        self.titles, self.head, self.n = head[:titles], head[above:], source.length - above
        is_wider = bool(self.names_above) and max(len(row.words) for row in head[titles:]) > self.n
        left = [row.words[0] for row in self.head]
        self.has_names_left = is_wider or not any(word in ("", "-") or is_number(word) for word in left)
        rows = [self.entries(row) for row in self.head]
        self.is_binary = all(ZERO_OR_ONE.fullmatch(word) for row in rows for word in set(row))
        self.has_even_diagonal = len({"".join(row[index : index + 1]) for index, row in enumerate(rows)}) == 1

    def entries(self, row: Row) -> list[str]:
        words = row.words[1:] if self.has_names_left else row.words
        return list(words[0]) if len(words) == 1 and len(words[0]) == self.n and not words[0].strip("01") else words

    def rows(self, may_end_early: bool) -> Iterator[tuple[str, Row]]:
        """Yields each row's name and entries."""
        source, n, seen = self.source, self.n, set[str]()
        check_comments(source, self.head[0].line)
        for row in islice(table_rows(source), source.length - n, None):
            name, words = row.words[0] if self.has_names_left else str(len(seen)), self.entries(row)
            if len(words) > n or (len(words) < n and not may_end_early) or name in seen:
                cause = f"a matrix of {n:,} rows needs one row of {n:,} entries for each vertex"
                raise source.error(row.line if seen else None, cause)
            if (TOTALS.fullmatch(name) or name == "All") and not source.format:
                raise source.error(row.line, f"{name!r} may be totals, or a vertex", "--format matrix")
            seen.add(name)
            yield name, Row(row.line, words)
        source.expect_count(0, n, len(seen), "rows")

    def order_and_names(self, lines: Mapping[str, int]) -> tuple[Sequence[str], Sequence[str]]:
        """Returns the rows' names in the order of the columns, and the names to show, given each row's line."""
        left, above = list(lines), self.names_above
        order = above if self.has_names_left and set(left) == set(above) else left
        if above and not (counts_up(above) or counts_up(left) or [*map(str.lower, order)] == [*map(str.lower, above)]):
            stray = next(name for name in left if name not in above)
            raise self.source.error(lines[stray], f"the row {stray[:40]!r} must have the name of a column")
        return order, order if not above or (self.has_names_left and counts_up(above)) else above
