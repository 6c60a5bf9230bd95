"""TSPLIB's files: keywords and sections that hold a graph (HCP), or cities with their distances (TSP and ATSP)."""

import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from itertools import chain, islice

from backbench.core.input_limits import MAX_EDGES, MAX_MATRIX_ROWS, MAX_POINTS, within

from .graph_tables import Edge, read_edge, undirected, vertex_range
from .source import Reading, Row, Source
from .tables import read_point

Keywords = Mapping[str, Sequence[str]]
"""The keywords of one kind of file, each with the values that it may have, if they are restricted."""
COMMON = ("NAME", "COMMENT", "DIMENSION", "DISPLAY_DATA_TYPE", "DISPLAY_DATA_SECTION", "EOF")
# Anything else in the format describes distances, demands or tours, and so asks another question.
GRAPH: Keywords = {
    **dict.fromkeys((*COMMON, "EDGE_DATA_SECTION", "FIXED_EDGES", "FIXED_EDGES_SECTION"), ()),
    "TYPE": ("HCP",),
    "EDGE_DATA_FORMAT": ("EDGE_LIST", "ADJ_LIST"),
}
DATA_SECTIONS = ("EDGE_DATA_SECTION", "NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION")
KEYWORD = re.compile(r"\s*([A-Za-z_]+)\s*:?(.*)")

Unavoidable = Callable[[list[Edge]], set[Edge]]


def is_tsplib(source: Source) -> bool:
    starts = {row.words[0].upper().partition(":")[0] for row in source.head}
    return not starts.isdisjoint(DATA_SECTIONS) or starts >= {"TYPE", "DIMENSION"}


def read_tsplib(source: Source, unavoidable: Unavoidable | None = None) -> Iterator[Reading]:
    """Reads a graph. Its fixed edges are ignored, but must be among any that `unavoidable` returns for the graph."""
    within(source.length - len(re.findall(r"\n *(?:[A-Za-z]|-1)", f"\n{source.text}")), MAX_EDGES, "edges")
    settings: dict[str, str] = {}
    vertices, section, is_whole = range(0), "", False
    edges: list[Edge] = []
    fixed: dict[Edge, int] = {}
    for line, text in source.lines():
        row = Row(line, text.split())
        if keyword := KEYWORD.match(text):
            key, value = keyword[1].upper(), keyword[2].strip().upper()
            check_keyword(source, line, key, value, settings, GRAPH)
            is_whole |= section == "EDGE_DATA_SECTION" and key == "EOF"
            section, settings[key] = key, value
            if key == "DIMENSION":
                vertices = vertex_range(source, line, source.whole(line, value, "the number of vertices"), 1)
        elif row.words == ["-1"]:
            is_whole, section = is_whole or section == "EDGE_DATA_SECTION", ""
        elif section == "EDGE_DATA_SECTION" and settings.get("EDGE_DATA_FORMAT") == "ADJ_LIST":
            tail, *heads = row.words
            if heads[-1:] != ["-1"]:
                raise source.error(line, "expected a vertex, its neighbours and -1, all on one line")
            within(len(edges) + len(heads) - 1, MAX_EDGES, "edges")
            edges += [read_edge(source, Row(line, [tail, head]), vertices) for head in heads[:-1]]
        elif section == "EDGE_DATA_SECTION":
            edges.append(read_edge(source, row, vertices))
        elif section.startswith("FIXED_EDGES"):
            fixed[undirected(read_edge(source, row, vertices))] = line
        elif section != "DISPLAY_DATA_SECTION":
            raise source.error(line, f"found {row} outside a section")
    if not is_whole:
        raise source.error(None, "expected an EDGE_DATA_SECTION that ends in -1; is the file cut short?")
    if fixed and unavoidable and (others := fixed.keys() - unavoidable(edges)):
        cause = "FIXED_EDGES asks for a solution with this edge, which the solvers cannot be asked"
        fix = "remove the section, or put a new vertex in the middle of the edge"
        raise source.error(min(map(fixed.__getitem__, others)), f"{cause}; {fix}")
    remarks = [f"its {len(fixed):,} fixed edges change nothing"] if fixed else []
    yield Reading({"n": len(vertices), "edges": edges, "directed": False}, names=vertices, remarks=remarks)


def check_keyword(source: Source, line: int, key: str, value: str, seen: Container[str], keywords: Keywords) -> None:
    if key not in keywords:
        raise source.error(line, f"{key[:40]} is not supported; remove it if it does not change the question")
    if key in seen and key not in ("COMMENT", "EOF"):
        raise source.error(line, f"a second {key}; a file holds one instance")
    if keywords[key] and value not in keywords[key]:
        raise source.error(line, f"expected {key} : {' or '.join(keywords[key])}, but found {value[:40]!r}")
    if key.endswith(("_SECTION", "_EDGES")) and (value or "DIMENSION" not in seen):
        raise source.error(line, f"expected a DIMENSION line above {key}, and the data on the lines below it")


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
