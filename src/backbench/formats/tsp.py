"""The formats of travelling salesman files: tables of points, matrices of distances, and lists of legs.

Solvers work in whole numbers, so distances between points are scaled up and then rounded.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import chain, combinations
from typing import Any
from unicodedata import normalize

from backbench.core.input_limits import MAX_MATRIX_ROWS, MAX_POINTS, within

from .detection import Format
from .graph_tables import Vertices
from .json_text import read_json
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
POINTS_EXPECTED = "two coordinates on each line, or a header such as 'name,x,y' or 'name,latitude,longitude'"
DEGREE_OPTIONS = ("--format latitude-longitude", "--format longitude-latitude")
DIGITS = 5  # distances are scaled until the width of the map has this many
OPEN_SEA = 4  # within this many degrees of latitude and longitude 0 there is no land, so such points are flat

BLANKS = ("", "-", "\u2013", "\u2014")
LEG_HEADINGS = {
    "from": ("from", "source", "origin", "start", "city1", "from city"),
    "to": ("to", "target", "destination", "end", "city2", "to city"),
    "distance": ("distance", "dist", "length", "cost", "weight", "km", "miles", "time", "minutes", "duration"),
}

Points = Sequence[Sequence[float]]


def has_point_header(source: Source) -> bool:
    return any(Columns.find(source, HEADINGS, axes) for axes in (PLANE, GLOBE))


def read_points(source: Source, degrees: Sequence[str] = ()) -> Iterator[Reading]:
    """Reads a row for each city. `degrees` gives the order of latitude and longitude, where no header does."""
    on_plane, on_globe = (Columns.find(source, HEADINGS, axes) for axes in (PLANE, GLOBE))
    if on_plane and on_globe:
        raise source.error(None, "there are columns for x and y, and for latitude and longitude; rename one pair")
    columns = on_plane or on_globe or _assumed_columns(source)
    within(source.length - columns.above, MAX_POINTS, "cities")
    axes = GLOBE if on_globe else [axis for axis in "xyz" if axis in columns.places]
    rows = list(columns.rows(*(axes[::-1] if degrees == GLOBE[::-1] and not on_globe else axes)))
    unsigned = [word.lstrip(MINUS) for word in chain(*(row.words for row in rows))]
    marks = marks_shown([unsigned], source.marks, source.delimiter)
    points = [read_point(source, row, marks) for row in rows]
    reading = Reading({"points": points}, names=_names(columns, axes), remarks=title_remarks(columns.titles))
    if not (on_globe or source.format):
        if on_plane and str(source.params.get("metric")).upper() == "GREAT_CIRCLE":
            raise source.error(None, "x may be the latitude or the longitude", *DEGREE_OPTIONS)
        if not on_plane and "metric" not in source.params and _may_be_degrees(points):
            cause = "these may be latitudes and longitudes in degrees, or points on a flat map"
            raise source.error(rows[0].line, cause, *DEGREE_OPTIONS, "--format points")
    yield _with_rounding(source, reading, points, is_on_globe=bool(on_globe or degrees))


def read_json_cities(source: Source) -> Iterator[Reading]:
    """Reads JSON, and measures its points as those of a table are, unless it gives a metric or a scale."""
    (reading,) = read_json(source)
    try:
        points = [[float(str(x)) for x in point] for point in reading.fields["points"]]
    except (KeyError, TypeError, ValueError):
        points = []
    if set(map(len, points)) not in ({2}, {3}):  # it is a matrix, or building the instance will say what is wrong
        yield reading
        return
    if "metric" not in {**source.params, **reading.fields} and _may_be_degrees(points):
        reading = replace(reading, remarks=["for latitudes and longitudes, pass --param metric=GREAT_CIRCLE"])
    yield _with_rounding(source, reading, points, is_on_globe=False)


def _with_rounding(source: Source, reading: Reading, points: Points, is_on_globe: bool) -> Reading:
    """Adds a metric, and a scale that keeps fractions of a distance. A TSPLIB metric, if stated, is not scaled."""
    stated = {**source.params, **reading.fields}
    metric = stated.get("metric", "GREAT_CIRCLE" if is_on_globe else f"EUC_{len(points[0])}D")
    fields, is_great_circle = {**reading.fields, "metric": metric}, str(metric).upper() == "GREAT_CIRCLE"
    if "scale" in stated or ("metric" in stated and not is_great_circle):
        return replace(reading, fields=fields)
    width = max(max(axis) - min(axis) for axis in zip(*points))
    places = 3 if is_great_circle else max(0, DIGITS - 1 - Decimal(width).adjusted()) if width else 0
    lengths = "kilometres" if is_great_circle else "straight lines on a flat map"
    remark = f"{lengths}, each rounded to {Decimal(1).scaleb(-places):f}"
    fields["scale"], drift = 10**places, len(points) / 2  # rounding moves each leg by up to half a unit
    return replace(reading, fields=fields, remarks=[*reading.remarks, remark], places=places, drift=drift)


def _may_be_degrees(points: Points) -> bool:
    """Returns whether the points have fractions, and fit on the globe in either order."""
    extents = sorted(max(map(abs, axis)) for axis in zip(*points))
    fits = len(extents) == 2 and extents[0] <= 90 and OPEN_SEA < extents[1] <= 180
    return fits and any(x % 1 for point in points for x in point)


def _assumed_columns(source: Source) -> Columns:
    """Returns the two columns of numbers, beside any of names, below any titles and a line with the count."""
    head = table_head(source)
    above = titles = count_titles(head)
    if len(head[above].words) == 1 and head[above].words[0].isdecimal() and head[above + 1 :]:
        above += 1
        stated = source.whole(head[titles].line, head[titles].words[0], "the number of points")
        source.expect_count(head[titles].line, stated, source.length - above, "points")
    first, left = head[above], [row.words[0] for row in head[above:]]
    numeric = [column for column, word in enumerate(first.words[:100]) if is_number(word.lstrip(MINUS))]
    if len(numeric) == 3 and numeric[0] == 0 and (counts_up(left) or not all(map(is_number, left))):
        del numeric[0]
    if len(numeric) != 2:
        raise source.error(first.line, f"expected {POINTS_EXPECTED}, but found {first}")
    return Columns(source, dict(zip(PLANE, numeric)), [""] * len(first.words), head[:titles], above)


def _names(columns: Columns, axes: Sequence[str]) -> list[str]:
    """Returns the cities' names. Where the column of names repeats one, another column of words may tell them apart."""
    source, taken = columns.source, {columns.places[axis] for axis in axes}
    others = [column for column in range(min(len(columns.headings), 100)) if column not in taken]
    if not others:
        return []

    def cells(column: int) -> list[Row]:
        return list(replace(columns, places={"name": column}).rows("name"))

    def tidy(rows: list[Row]) -> list[str]:
        return [normalize("NFC", " ".join(row.words[0].split())) for row in rows]

    rows = cells(column := columns.places.get("name", others[0]))
    for line, (name,) in rows:
        if TOTALS.fullmatch(name.rstrip(":")) and not source.format:
            raise source.error(line, f"{name!r} may be a line of totals, or a city", "--format points")
    names = tidy(rows)
    if column and "name" not in columns.places and (not all(names) or any(map(is_number, names))):
        return []  # a further column without such a heading holds demands, notes or the like
    repeated = {name for name, count in Counter(names).items() if name and count > 1}
    for words in (tidy(cells(other)) for other in others) if repeated else ():
        if len(set(words) - {""}) == len(words) and not any(map(is_number, words)):
            return words
    return [f"{name} (line {row.line})" if name in repeated else name for name, row in zip(names, rows)]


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
    if max(len(row.words) for row in square.head) > 10:  # with fewer, the file may be a long list of points
        within(n, MAX_MATRIX_ROWS, "cities in a matrix")
    named = dict(square.rows(may_end_early=True))
    if max(len(row.words) for row in named.values()) < n - bool(square.names_above):
        if len(top.words) == 1 and top.words[0].isdecimal() and not square.has_count:
            source.expect_count(top.line, source.whole(top.line, top.words[0], "a count"), n - 1, "rows")
        raise source.error(None, f"expected {n:,} columns for a matrix, or {POINTS_EXPECTED}")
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
    matrix = _numbers(source, rows)
    for city, row in (
        enumerate(matrix) if not (source.format or square.has_count) else ()
    ):  # under n, it is our text form
        # Two cities that are no distance apart are equally far from every other. Comparing one pair a row is enough.
        other = next((other for other, distance in enumerate(row) if not distance and other != city), city)
        if row != matrix[other]:
            cause = "a 0 off the diagonal may mean that there is no road; if so, write a very long distance there"
            raise source.error(rows[city].line, f"{cause}. If it is a distance, pass --format matrix")
    yield Reading({"matrix": matrix}, names=names, remarks=remarks)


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
    """Reads rows of `from, to, distance`. Unless some way back differs, a pair need only be listed one way."""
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

    is_symmetric = all(legs.get((v, u), number) == number for (u, v), number in legs.items())

    def distance(u: int, v: int) -> Number:
        if (number := legs.get((u, v), legs.get((v, u)) if is_symmetric else None)) is None:
            start, end = (repr(str(names[city])[:40]) for city in (u, v))
            if is_symmetric:
                raise source.error(None, f"there is no distance between {start} and {end}; every pair needs one")
            raise source.error(None, f"there is no distance from {start} to {end}, and other ways back differ")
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
        *(
            Format("-".join(order), partial(read_points, degrees=order), otherwise="skip")
            for order in (GLOBE, GLOBE[::-1])
        ),
        *(Format(name, read_distance_matrix, None, "skip", write_counted) for name in ("text", "n matrix")),
        Format("json", read_json_cities, otherwise="skip"),
    ]
