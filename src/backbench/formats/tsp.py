"""The formats of travelling salesman files: tables of points, matrices of distances, and lists of legs.

Solvers work in whole numbers, so distances between points are scaled up and then rounded.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import chain, combinations
from typing import Any
from unicodedata import normalize

from backbench.core.input_limits import MAX_MATRIX_ROWS, MAX_POINTS, within

from .detection import Format
from .graph_tables import Vertices
from .numerals import Number, is_number, marks_shown
from .source import Reading, Row, Source
from .tables import MINUS, TOTALS, Columns, Square, count_titles, counts_up, read_point, table_head, title_remarks
from .tsplib import is_tsplib, read_tsplib_distances

HEADINGS = {
    "x": ("x", "xcoord", "easting"),
    "y": ("y", "ycoord", "northing"),
    "z": ("z", "zcoord"),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon", "lng", "long"),
    "name": ("name", "city", "town", "place", "location", "stop", "label", "id", "node"),
}
PLANE, GLOBE = ("x", "y"), ("latitude", "longitude")
DIGITS = 5  # that the width of the map has, once it is scaled


def has_point_header(source: Source) -> bool:
    return any(Columns.find(source, HEADINGS, axes) for axes in (PLANE, GLOBE))


def read_points(source: Source) -> Iterator[Reading]:
    on_plane, on_globe = (Columns.find(source, HEADINGS, axes) for axes in (PLANE, GLOBE))
    if on_plane and on_globe:
        raise source.error(None, "there are columns for x and y, and for latitude and longitude; rename one pair")
    columns = on_plane or on_globe or _assumed_columns(source)
    within(source.length - columns.above, MAX_POINTS, "cities")
    axes = GLOBE if on_globe else [axis for axis in "xyz" if axis in columns.places]
    rows = list(columns.rows(*axes))
    unsigned = [word.lstrip(MINUS) for word in chain(*(row.words for row in rows))]
    marks = marks_shown([unsigned], source.marks, source.delimiter)
    points = [read_point(source, row, marks) for row in rows]
    metric = str(source.params.get("metric", "GREAT_CIRCLE" if on_globe else f"EUC_{len(axes)}D")).upper()
    fields: dict[str, Any] = {"points": points, "metric": source.params.get("metric", metric)}
    remarks = title_remarks(columns.titles)
    # TSPLIB's rounding to whole numbers would make all points in a unit square 0 or 1 apart.
    if "scale" not in source.params and (metric == "GREAT_CIRCLE" or "metric" not in source.params):
        lengths, places = ("kilometres", 3) if metric == "GREAT_CIRCLE" else ("straight lines", _places(points))
        fields["scale"] = Decimal(f"1.{'0' * places}")  # its places are the answer's
        remarks.append(f"{lengths}, each rounded to {Decimal(1).scaleb(-places):f}")
    yield Reading(fields, names=_names(columns), remarks=remarks)


def _assumed_columns(source: Source) -> Columns:
    """Returns the columns `x y` or `name x y`, below any titles and a line with the count."""
    head = table_head(source)
    above = titles = count_titles(head)
    if len(head[above].words) == 1 and head[above].words[0].isdecimal() and head[above + 1 :]:
        above += 1
        stated = source.whole(head[titles].line, head[titles].words[0], "the number of points")
        source.expect_count(head[titles].line, stated, source.length - above, "points")
    first, left = head[above], [row.words[0] for row in head[above:]]
    has_names = len(first.words) == 3 and (counts_up(left) or not all(map(is_number, left)))
    if len(first.words) != 2 + has_names:
        raise source.error(first.line, f"expected 'x y', 'name x y' or a header such as 'name,x,y', but found {first}")
    roles = ["name", *PLANE] if has_names else PLANE
    return Columns(source, {role: place for place, role in enumerate(roles)}, len(roles), head[:titles], above)


def _names(columns: Columns) -> list[str]:
    """Returns the names under such a heading, or else in a first column that has no other use."""
    source, places = columns.source, columns.places
    if "name" not in places and 0 in places.values():
        return []
    rows = list(Columns(source, {"name": 0, **places}, columns.width, (), columns.above).rows("name"))
    for line, (name,) in rows:
        if TOTALS.fullmatch(name.rstrip(":")) and not source.format:
            raise source.error(line, f"{name!r} may be a line of totals, or a city", "--format points")
    return [normalize("NFC", " ".join(name.split())) for _, (name,) in rows]


def _places(points: Sequence[Sequence[float]]) -> int:
    width = max(max(axis) - min(axis) for axis in zip(*points))
    return min(9, max(0, DIGITS - 1 - Decimal(width).adjusted())) if width else 0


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


def tsp_formats(write_matrix: Callable[[Mapping[str, Any]], str]) -> list[Format]:
    """Returns the formats. `write_matrix` writes the distances of an instance's fields, which may be points."""

    def write_counted(fields: Mapping[str, Any]) -> str:
        rows = write_matrix(fields)
        return f"{len(rows.splitlines())}\n{rows}"

    return [
        Format("tsplib", read_tsplib_distances, is_tsplib, "skip"),
        Format("legs", read_legs, has_leg_header, "skip"),
        Format("matrix", read_distance_matrix, is_distance_matrix, write=write_matrix),
        Format("points", read_points, has_point_header),
        *(Format(name, read_distance_matrix, None, "skip", write_counted) for name in ("text", "n matrix")),
    ]
