"""Distances between cities: a matrix, half of one, or a table with a row for each pair."""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations

from backbench.core.input_limits import MAX_MATRIX_ROWS, within

from .columns import Columns
from .matrix import Square
from .numerals import Number, marks_shown
from .points import has_point_header
from .source import Reading, Row, Source
from .tables import counts_up, table_head, title_remarks
from .vertices import Vertices

BLANKS = ("", "-", "\u2013", "\u2014")
LEG_HEADINGS = {
    "from": ("from", "source", "origin", "start", "city1", "from city"),
    "to": ("to", "target", "destination", "end", "city2", "to city"),
    "distance": ("distance", "dist", "length", "cost", "weight", "km", "miles", "time", "minutes", "duration"),
}


def is_distance_matrix(source: Source) -> bool:
    """Returns whether the file names its rows as it does its columns, or is a square with nothing on its diagonal."""
    square = Square(source)
    rows = [square.entries(row) for row in square.head]
    is_hollow = all("".join(row[city : city + 1]).strip("0.,") in BLANKS for city, row in enumerate(rows))
    is_square = max(map(len, rows)) == square.n and not has_point_header(source)
    return (is_hollow and is_square) or (square.has_names_left and square.head[0].words[0] in square.names_above)


def read_distance_matrix(source: Source) -> Iterator[Reading]:
    square = Square(source)
    n, top = square.n, table_head(source)[len(square.titles)]
    if max(len(row.words) for row in square.head) > 4:  # with fewer, the file may be a long list of points
        within(n, MAX_MATRIX_ROWS, "cities in a matrix")
    named = dict(square.rows(may_end_early=True))
    if max(len(row.words) for row in named.values()) < n - bool(square.names_above):
        if len(top.words) == 1 and top.words[0].isdecimal() and not square.has_count:
            source.expect_count(top.line, source.whole(top.line, top.words[0], "a count"), n - 1, "rows")
        raise source.error(None, f"expected {n:,} columns for a matrix, or a header such as 'name,x,y'")
    order, names = square.order_and_names({name: row.line for name, row in named.items()})
    rows = [Row(named[name].line, (named[name].words + [""] * n)[:n]) for name in order]
    diagonal = {row.words[city] for city, row in enumerate(rows)}
    if square.has_names_left and counts_up(square.names_above) and top.words[0] in diagonal - {""}:
        raise source.error(top.line, "these may be names or distances; empty the corner, or make the diagonal 0")
    if len({word.strip("0.,") for word in diagonal}) > 1 and not source.format:
        options = ["--format matrix"] if n > 3 else []  # a smaller one may be points
        raise source.error(rows[0].line, f"as a {n} x {n} matrix, this has an uneven diagonal", *options)
    remarks = title_remarks(square.titles)
    for half in (combinations(range(n), 2), combinations(reversed(range(n)), 2)) if n > 1 else ():
        cells = list(half)
        words = {rows[u].words[v] for u, v in cells}
        if words.issubset(BLANKS):
            for u, v in cells:
                rows[u].words[v] = rows[v].words[u]
            remarks.append("the empty half mirrors the other")
        elif n > 2 and not "".join(words).strip("0.,") and not (source.format or square.has_count):
            raise source.error(None, "half of this matrix is 0; empty it if it mirrors the other", "--format matrix")
    yield Reading({"matrix": _numbers(source, rows)}, names=names, remarks=remarks)


def _numbers(source: Source, rows: Sequence[Row]) -> list[list[Number]]:
    """Reads a square of words, each distinct one once. The diagonal may hold anything, and is read as 0."""
    for city, row in enumerate(rows):
        row.words[city] = "0"
    marks = marks_shown([list(set(chain(*(row.words for row in rows))))], source.marks, source.delimiter)
    numbers: dict[str, Number] = {}
    for line, words in rows:
        new = (word for word in dict.fromkeys(words) if word not in numbers)
        numbers |= {word: source.number(line, word, "a distance", marks) for word in new}
    return [list(map(numbers.__getitem__, row.words)) for row in rows]


def has_leg_header(source: Source) -> bool:
    return Columns.find(source, LEG_HEADINGS, ("from", "to")) is not None


def read_legs(source: Source) -> Iterator[Reading]:
    """Reads rows of `from, to, distance`. A pair that is listed one way only is as far the other way."""
    if not (columns := Columns.find(source, LEG_HEADINGS, tuple(LEG_HEADINGS))):
        raise source.error(source.head[0].line, "expected a header such as 'from,to,distance'")
    within(source.length - columns.above, MAX_MATRIX_ROWS**2, "distances")
    cities, lines, pairs, words = Vertices(source), [], [], []
    for line, (start, end, word) in columns.rows(*LEG_HEADINGS):
        lines.append(line)
        pairs.append((cities.index(line, start), cities.index(line, end)))
        words.append("0" if start == end else word)
        within(len(cities.names), MAX_MATRIX_ROWS, "cities in a matrix")
    names, pairs = cities.renumbered(pairs, len(cities.names))
    numbers = source.column(lines, words, "a distance", marks_shown([words], source.marks, source.delimiter))
    legs: dict[tuple[int, int], Number] = {(city, city): 0 for city in range(len(names))}
    for line, pair, number in zip(lines, pairs, numbers):
        if legs.setdefault(pair, number) != number:
            raise source.error(line, f"this pair already has the distance {legs[pair]}")

    def distance(u: int, v: int) -> Number:
        if (number := legs.get((u, v), legs.get((v, u)))) is None:
            pair = f"{str(names[u])[:40]!r} and {str(names[v])[:40]!r}"
            raise source.error(None, f"there is no distance between {pair}; every pair needs one")
        return number

    matrix = [[distance(u, v) for v in range(len(names))] for u in range(len(names))]
    yield Reading({"matrix": matrix}, names=names, remarks=title_remarks(columns.titles))
