"""Graph files: TSPLIB HCP, DIMACS, graph6, an adjacency matrix, an edge list, and our plain text form."""

import re
from collections import Counter
from collections.abc import Iterator

from backbench.source import NUMBER, Reading, Row, Source

from .fields import MAX_SIZE

GRAPH6 = re.compile(r"(>>graph6<<)?[?-~]+")
TSPLIB_KEY = re.compile(r"\s*(NAME|TYPE|COMMENT|DIMENSION)\s*:", re.IGNORECASE)
EDGE_HEADINGS = re.compile(
    r"(source|src|from|start|tail|origin) (target|dst|to|end|head|dest|destination)|u v"
    r"|(node|vertex|city|v) ?_?(1|a) \4 ?_?(2|b)"
)


def read(source: Source) -> Iterator[Reading]:
    rows = source.rows
    if TSPLIB_KEY.match(source.lines[0][1]):
        yield _tsplib(source)
    elif any(row.words[0].lower() == "p" and len(row.words) > 2 and row.words[-1].isdigit() for row in rows) and rows[
        0
    ].words[0].lower() in ("c", "p"):
        yield read_dimacs(source)
    elif GRAPH6.fullmatch(source.lines[0][1].strip()) and len(rows[-1].words) == 1:
        yield from _graph6(source)
    else:
        cells = _without_margins(source.cells)
        yield _matrix(source, cells) or _counted_edges(source, cells) or _named_edges(source, cells)


def _edge(source: Source, line: int, words: list[str], n: int, first: int) -> tuple[int, int]:
    u, v = source.wholes(Row(line, words), "vertex", "vertex")
    for vertex in (u, v):
        if not first <= vertex < n + first:
            raise source.error(line, f"vertex {vertex} is outside {first} to {n + first - 1}")
    return u - first, v - first


def _vertex_count(source: Source, line: int, word: str) -> int:
    if not 1 <= (n := source.whole(line, word, "the number of vertices")) <= MAX_SIZE:
        raise source.error(line, f"the number of vertices must be from 1 to {MAX_SIZE:,}, not {n}")
    return n


def _from_one(n: int) -> tuple[str, ...]:
    return tuple(map(str, range(1, n + 1)))


def _tsplib(source: Source) -> Reading:
    n, adjacency, section = 0, False, None
    edges: list[tuple[int, int]] = []
    fixed: dict[tuple[int, int], int] = {}
    for line, text in source.lines:
        key, *rest = text.upper().replace(":", " ").split() or [""]
        if key == "TYPE" and rest != ["HCP"]:
            raise source.error(line, f"expected TYPE : HCP but found {text.strip()[:60]!r}")
        if key == "DIMENSION":
            n = _vertex_count(source, line, " ".join(rest))
        elif key == "EDGE_DATA_FORMAT":
            adjacency = rest == ["ADJ_LIST"]
        elif key in ("EDGE_DATA_SECTION", "FIXED_EDGES", "FIXED_EDGES_SECTION"):
            if not n:
                raise source.error(line, "expected a DIMENSION line before the edges")
            section = key
        elif key in ("-1", "EOF"):
            section = section and "ended"
        elif section == "EDGE_DATA_SECTION":
            pairs = [[key, word] for word in rest if word != "-1"] if adjacency else [[key, *rest]]
            edges += [_edge(source, line, words, n, 1) for words in pairs]
        elif section in ("FIXED_EDGES", "FIXED_EDGES_SECTION"):
            fixed[_edge(source, line, [key, *rest], n, 1)] = line
        elif section or key.isdigit():
            raise source.error(line, f"found {text.strip()[:60]!r} outside a section")
    if section != "ended":
        raise source.error(source.lines[-1][0], "expected an EDGE_DATA_SECTION that ends in -1; is it cut short?")
    # Every cycle uses both edges of a vertex of degree two, so fixing such an edge changes nothing.
    distinct = {frozenset(edge) for edge in edges if edge[0] != edge[1]} if fixed else set()
    degree = Counter(vertex for edge in distinct for vertex in edge)
    for (u, v), line in fixed.items():
        if frozenset((u, v)) not in distinct or min(degree[u], degree[v]) > 2:
            raise source.error(line, "a fixed edge is supported only where every cycle must use it anyway")
    return Reading({"n": n, "edges": edges, "directed": False}, names=_from_one(n))


def read_dimacs(source: Source) -> Reading:
    """`p edge VERTICES EDGES`, with or without the word, then `e U V` for an edge or `a U V` for an arc."""
    rows = [row for row in source.rows if row.words[0].lower() != "c"]
    if not rows or rows[0].words[0].lower() != "p" or len(rows[0].words) not in (3, 4):
        raise source.error((rows or source.rows)[0].line, "expected 'p edge VERTICES EDGES'")
    header, *rest = rows
    n = _vertex_count(source, header.line, header.words[-2])
    kind = "a" if rest and rest[0].words[0].lower() == "a" else "e"
    for line, words in rest:
        if words[0].lower() != kind or len(words) not in (3, 4):
            raise source.error(line, f"expected '{kind} U V' but found {' '.join(words)[:60]!r}")
    edges = [_edge(source, line, words[1:3], n, 1) for line, words in rest]
    stated = source.whole(header.line, header.words[-1], "the number of edges")
    # Files that list each edge in both directions differ on whether they count it twice.
    if stated != len({frozenset(edge) for edge in edges}):
        source.expect_count(header.line, stated, len(edges), "edges")
    return Reading({"n": n, "edges": edges} | ({"directed": True} if kind == "a" else {}), names=_from_one(n))


def _graph6(source: Source) -> Iterator[Reading]:
    import networkx

    for line, text in source.lines:
        try:
            if not GRAPH6.fullmatch(text.strip()):
                raise ValueError("it has a character outside ? to ~")
            graph = networkx.from_graph6_bytes(text.strip().encode())
        except (networkx.NetworkXError, ValueError, IndexError) as error:
            raise source.error(line, f"not a graph in graph6: {error}") from None
        yield Reading({"n": len(graph), "edges": list(graph.edges), "directed": False}, str(line))


def _without_margins(rows: list[Row]) -> list[Row]:
    """The rows without the empty columns that a spreadsheet leaves to the left and right."""
    used = [index for row in rows for index, word in enumerate(row.words) if word] or [0]
    left = min(used)
    trimmed = [Row(row.line, row.words[left:]) for row in rows]
    for row in trimmed:
        while not row.words[-1]:
            row.words.pop()
    return trimmed


def _matrix(source: Source, rows: list[Row]) -> Reading | None:
    """A square of numbers, perhaps with names above and to the left, or under a line that holds n."""
    n, names = len(rows) - 1, tuple(word for word in rows[0].words if word)
    if (
        n > 2
        and all(len(row.words) == n + 1 for row in rows[1:])
        and names[-n:] == tuple(row.words[0] for row in rows[1:])
        and len(set(names[-n:])) == n
    ):
        names, rows = names[-n:], [Row(row.line, row.words[1:]) for row in rows[1:]]
    elif (
        n > 2
        and all(len(row.words) == n for row in rows[1:])
        and (names == (str(n),) or (len(set(names)) == len(names) == n and n > 3))
    ):
        names, rows = names if len(names) == n else (), rows[1:]
    else:
        n, names = len(rows), ()
        width = max(len(row.words) for row in rows)
        # Two or three columns could be edges, so there only a square of zeros and ones is a matrix.
        if width <= 3 and not all(len(row.words) == n and set(row.words) <= {"0", "1"} for row in rows):
            return None
        if _edge_header(rows) is not None:
            return None
    for row in rows:
        if len(row.words) != n:
            raise source.error(
                row.line, f"an adjacency matrix of {n} rows needs {n} entries here, not {len(row.words)}"
            )
    arcs = {
        (u, v)
        for u, row in enumerate(rows)
        for v, word in enumerate(row.words)
        if source.number(row.line, word, "an entry")
    }
    if all((v, u) in arcs for u, v in arcs) and not source.params.get("directed"):
        return Reading({"n": n, "edges": sorted((u, v) for u, v in arcs if u <= v)}, names=names)
    return Reading({"n": n, "edges": sorted(arcs), "directed": True}, names=names)


def _counted_edges(source: Source, rows: list[Row]) -> Reading | None:
    """Edges under `n m directed`, which is our text form, or under `n m`, as contests have it."""
    header, *rest = rows
    if not all(word.isascii() and word.isdigit() for word in header.words):
        return None
    if len(header.words) == 3 and (not rest or len(rest[0].words) == 2):
        _, m, directed = source.wholes(header, "n", "m", "directed")
        n = _vertex_count(source, header.line, header.words[0])
        source.expect_count(header.line, m, len(rest), "edges")
        return Reading({"n": n, "edges": [_edge(source, *row, n, 0) for row in rest], "directed": directed})
    if len(header.words) != 2:
        return None
    n, m = source.wholes(header, "n", "m")
    vertices = {word for row in rest for word in row.words[:2]}
    if m != len(rest) or not vertices or not all(word.isdecimal() and int(word) <= n for word in vertices):
        return None
    if m <= n:
        cause = f"'{n} {m}' may be an edge, or the numbers of vertices and edges"
        raise source.error(header.line, f"{cause}; put the header 'from to' above an edge, or remove the counts")
    first = 0 if "0" in vertices else 1
    n = _vertex_count(source, header.line, header.words[0])
    edges = [_edge(source, row.line, row.words[:2], n, first) for row in rest]
    return Reading({"n": n, "edges": edges}, names=_from_one(n) if first else ())


def _edge_header(rows: list[Row]) -> tuple[int, int] | None:
    """The row and column at which a header such as `source, target` starts."""
    for index, row in enumerate(rows[:10]):
        for column in range(len(row.words) - 1):
            if EDGE_HEADINGS.fullmatch(" ".join(row.words[column : column + 2]).lower()):
                # Among vertices named by letters, "u v" is an edge like any other.
                headings = set(row.words[column : column + 2])
                if not any(headings.intersection(other.words) for other in rows[index + 1 :]):
                    return index, column
    return None


def _named_edges(source: Source, rows: list[Row]) -> Reading:
    """Two vertices on each line. A third number, a weight, is ignored."""
    column, width = 0, 2
    if header := _edge_header(rows):
        index, column = header
        width, rows = len(rows[index].words), rows[index + 1 :]
    elif (
        len(rows) > 1
        and not any(map(NUMBER.fullmatch, rows[0].words))
        and all(NUMBER.fullmatch(row.words[0]) for row in rows[1:])
    ):
        rows = rows[1:]  # words above columns of numbers are a header, whatever they say
    if not rows:
        raise source.error(None, "expected edges under the header")
    if not header and len(rows[0].words) == 3 and (NUMBER.fullmatch(rows[0].words[2]) or rows[0].words[2] == "{}"):
        width = 3
    ends = []
    for line, words in rows:
        two = words[column : column + 2]
        if len(two) < 2 or not all(two) or len(words) > width or (not header and len(words) < width):
            raise source.error(line, f"expected an edge, as two vertices, but found {' '.join(words)[:60]!r}")
        ends.append(two)
    names = list(dict.fromkeys(name for two in ends for name in two))
    numeric = [name for name in names if NUMBER.fullmatch(name)]
    if len(numeric) == len(names):
        names.sort(key=float)
    index_of = {name: index for index, name in enumerate(names)}
    return Reading({"n": len(names), "edges": [(index_of[u], index_of[v]) for u, v in ends]}, names=tuple(names))
