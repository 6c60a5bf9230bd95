"""TSPLIB's travelling salesman files, symmetric or not."""

from collections.abc import Callable, Iterator
from itertools import chain, islice

from backbench.core.input_limits import MAX_MATRIX_ROWS, MAX_POINTS, within

from .points import read_point
from .source import Reading, Row, Source
from .tsplib import COMMON, KEYWORD, Keywords, check_keyword

# The columns that each form lists for row u of n. In a symmetric matrix, going down the columns of one half is going
# along the rows of the other.
FORMS: dict[str, Callable[[int, int], range]] = {
    "FULL_MATRIX": lambda u, n: range(n),
    **dict.fromkeys(("UPPER_ROW", "LOWER_COL"), lambda u, n: range(u + 1, n)),
    **dict.fromkeys(("LOWER_ROW", "UPPER_COL"), lambda u, n: range(u)),
    **dict.fromkeys(("UPPER_DIAG_ROW", "LOWER_DIAG_COL"), lambda u, n: range(u, n)),
    **dict.fromkeys(("LOWER_DIAG_ROW", "UPPER_DIAG_COL"), lambda u, n: range(u + 1)),
}
METRICS = ("EUC_2D", "EUC_3D", "CEIL_2D", "MAN_2D", "MAN_3D", "MAX_2D", "MAX_3D", "ATT", "GEO")
KEYWORDS: Keywords = {
    **dict.fromkeys((*COMMON, "NODE_COORD_TYPE", "NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION"), ()),
    "TYPE": ("TSP", "ATSP"),
    "EDGE_WEIGHT_TYPE": ("EXPLICIT", *METRICS),
    "EDGE_WEIGHT_FORMAT": ("FUNCTION", *FORMS),
}


def read_tsplib_distances(source: Source) -> Iterator[Reading]:
    settings: dict[str, str] = {}
    sections: dict[str, list[tuple[int, str]]] = {}
    key, n = "", 0
    for line, text in source.lines():
        if keyword := KEYWORD.match(text):
            key, value = keyword[1].upper(), keyword[2].partition("(")[0].strip().upper()  # "TSP (M.~Hofmeister)"
            check_keyword(source, line, key, value, settings, KEYWORDS)
            settings[key] = value
            if key == "DIMENSION":
                n = within(source.whole(line, value, "the number of cities"), MAX_POINTS, "cities")
        elif key.endswith("_SECTION"):
            sections.setdefault(key, []).append((line, text))
        else:
            raise source.error(line, f"found {Row(line, text.split())} outside a section")
    metric = settings.get("EDGE_WEIGHT_TYPE") or source.params.get("metric")
    if not (n and metric):
        raise source.error(None, "expected a DIMENSION of 1 or more, and a line such as EDGE_WEIGHT_TYPE : EUC_2D")
    if metric == "EXPLICIT":
        matrix = _matrix(source, sections.get("EDGE_WEIGHT_SECTION", []), settings.get("EDGE_WEIGHT_FORMAT", ""), n)
        yield Reading({"matrix": matrix}, names=range(1, n + 1))
    elif "EDGE_WEIGHT_SECTION" in settings:
        raise source.error(None, "an EDGE_WEIGHT_SECTION needs EDGE_WEIGHT_TYPE : EXPLICIT")
    else:
        points = _points(source, sections.get("NODE_COORD_SECTION", []), "xyz" if "3D" in str(metric) else "xy", n)
        yield Reading({"points": [points[city] for city in sorted(points)], "metric": metric}, names=sorted(points))


def _matrix(source: Source, lines: list[tuple[int, str]], form: str, n: int) -> list[list[object]]:
    within(n, MAX_MATRIX_ROWS, "cities in a matrix")
    if form not in FORMS:
        raise source.error(None, f"expected EDGE_WEIGHT_FORMAT : {' or '.join(FORMS)}")
    needed, found = sum(len(FORMS[form](u, n)) for u in range(n)), sum(len(text.split()) for _, text in lines)
    if needed != found:
        cause = f"{form} for {n:,} cities has {needed:,} numbers, but the EDGE_WEIGHT_SECTION has {found:,}"
        raise source.error(lines[-1][0] if lines else None, cause)
    words = chain.from_iterable(((line, word) for word in text.split()) for line, text in lines)
    matrix: list[list[object]] = [[0] * n for _ in range(n)]
    for u in range(n):
        columns = FORMS[form](u, n)
        for v, (line, word) in zip(columns, islice(words, len(columns))):
            if u != v:
                matrix[u][v] = source.number(line, word, "a distance")
                if form != "FULL_MATRIX":
                    matrix[v][u] = matrix[u][v]
    return matrix


def _points(source: Source, lines: list[tuple[int, str]], axes: str, n: int) -> dict[int, list[float]]:
    if len(lines) != n:
        cause = f"the DIMENSION is {n:,}, but the NODE_COORD_SECTION has {len(lines):,} lines"
        raise source.error(lines[-1][0] if lines else None, cause)
    points: dict[int, list[float]] = {}
    for line, text in lines:
        number, *words = source.words(Row(line, text.split()), "city", *axes)
        if (city := source.whole(line, number, "a city")) in points:
            raise source.error(line, f"a second line for city {city}")
        points[city] = read_point(source, Row(line, words))
    return points
