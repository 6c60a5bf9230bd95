"""A table of points: `x` and `y` on a plane, or `latitude` and `longitude`, perhaps with names."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import chain
from typing import Any
from unicodedata import normalize

from backbench.core.input_limits import MAX_POINTS, within

from .columns import Columns
from .numerals import Marks, is_number, marks_shown
from .source import Reading, Row, Source
from .tables import TOTALS, count_titles, counts_up, table_head, title_remarks

HEADINGS = {
    "x": ("x", "xcoord", "easting"),
    "y": ("y", "ycoord", "northing"),
    "z": ("z", "zcoord"),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon", "lng", "long"),
    "name": ("name", "city", "town", "place", "location", "stop", "label", "id", "node"),
}
PLANE, GLOBE = ("x", "y"), ("latitude", "longitude")
MINUS = "-\u2212"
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


def read_point(source: Source, row: Row, marks: Marks | None = None) -> list[float]:
    point = []
    for word in row.words:
        is_negative = word.startswith(tuple(MINUS))
        if not is_number(digits := word[is_negative:]):
            raise source.error(row.line, f"expected a coordinate, but found {repr(word[:40]) if word else 'none'}")
        size = float(source.number(row.line, digits, "a coordinate", marks))
        point.append(-size if is_negative else size)
    return point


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
