"""Graphs as people type them or save them from a spreadsheet: an adjacency matrix, or a list of edges."""

import re
import unicodedata
from decimal import Decimal

from backbench.source import NUMBER, Reading, Row, Source

from .vertices import from_one, read_edge, vertex_count

TAIL = re.compile(r"source|src|from|start|tail|origin|u|(node|vertex|city|v)[ _]?[1a]", re.IGNORECASE)
HEAD = re.compile(r"target|dst|to|end|head|dest|destination|v|(node|vertex|city|v)[ _]?[2b]", re.IGNORECASE)


def read_table(source: Source) -> Reading:
    rows = _without_margins(source.cells)
    if header := _edge_header(rows):
        index, tail, head = header
        return _named_edges(source, rows[index + 1 :], (tail, head), range(max(tail, head), len(rows[index].words)))
    return _matrix(source, rows) or _counted_edges(source, rows) or _bare_edges(source, rows)


def _without_margins(rows: list[Row]) -> list[Row]:
    """The rows without the empty columns that a spreadsheet leaves to the left and right."""
    used = [[index for index, word in enumerate(row.words) if word] for row in rows]
    left = min(columns[0] for columns in used)
    return [Row(row.line, row.words[left : columns[-1] + 1]) for row, columns in zip(rows, used)]


def _edge_header(rows: list[Row]) -> tuple[int, int, int] | None:
    """The row and the two columns of a header such as `source, target`."""
    for index, (_, words) in enumerate(rows[:10]):
        tails, heads = ([i for i, word in enumerate(words) if end.fullmatch(word)] for end in (TAIL, HEAD))
        if tails and heads:
            # Among vertices named by letters, "u v" is an edge like any other.
            headings = {words[tails[0]], words[heads[0]]}
            if not any(headings.intersection(other.words) for other in rows[index + 1 :]):
                return index, tails[0], heads[0]
    return None


def _matrix(source: Source, rows: list[Row]) -> Reading | None:
    """A square of numbers, perhaps with names above and to the left, or under a line that holds n."""
    (_, top), *body = rows
    n, widths = len(body), {len(row.words) for row in body}
    names = tuple(top[-n:]) if n > 2 and len(set(top[-n:])) == n else ()
    if names and widths == {n + 1} and names == tuple(row.words[0] for row in body):
        rows = [Row(row.line, row.words[1:]) for row in body]
    elif widths == {n} and n > 2 and (top == [str(n)] or (names and (n > 3 or _is_binary(body)))):
        rows = body
    else:
        n, names = len(rows), ()
        # Two or three columns could be edges, so there only a square of zeros and ones is a matrix.
        if max(widths | {len(top)}) <= 3 and not (widths | {len(top)} == {n} and _is_binary(rows)):
            return None
    arcs = set()
    for u, (line, words) in enumerate(rows):
        if len(words) != n:
            raise source.error(line, f"an adjacency matrix of {n} rows needs {n} entries here, not {len(words)}")
        arcs |= {(u, v) for v, word in enumerate(words) if word != "0" and source.number(line, word, "an entry")}
    if all((v, u) in arcs for u, v in arcs) and not source.params.get("directed"):
        return Reading({"n": n, "edges": sorted((u, v) for u, v in arcs if u <= v)}, names=names)
    return Reading({"n": n, "edges": sorted(arcs), "directed": True}, names=names)


def _is_binary(rows: list[Row]) -> bool:
    return all(word in ("0", "1") for row in rows for word in row.words)


def _counted_edges(source: Source, rows: list[Row]) -> Reading | None:
    """Edges under `n m directed`, which is our text form, or under `n m`, as contests have it."""
    header, *rest = rows
    if not all(word.isascii() and word.isdigit() for word in header.words):
        return None
    if len(header.words) == 3 and (not rest or len(rest[0].words) == 2):
        _, m, directed = source.wholes(header, "n", "m", "directed")
        n = vertex_count(source, header.line, header.words[0])
        source.expect_count(header.line, m, len(rest), "edges")
        return Reading({"n": n, "edges": [read_edge(source, *row, n, 0) for row in rest], "directed": directed})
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
    n = vertex_count(source, header.line, header.words[0])
    edges = [read_edge(source, row.line, row.words[:2], n, first) for row in rest]
    return Reading({"n": n, "edges": edges}, names=from_one(n) if first else ())


def _bare_edges(source: Source, rows: list[Row]) -> Reading:
    """Two vertices on each line, under no header that we know. A third number, a weight, is ignored."""
    (line, top), *body = rows
    if body and not any(map(NUMBER.fullmatch, top)):
        if all(NUMBER.fullmatch(row.words[0]) for row in body):
            rows = body  # words above columns of numbers are a header, whatever they say
        elif not any(word in row.words for row in body for word in top):
            cause = f"{' '.join(top)[:60]!r} may be a header, or an edge apart from all the others"
            raise source.error(line, f"{cause}; make the header 'from, to'")
    last = rows[0].words[-1]
    weighted = len(rows[0].words) == 3 and bool(NUMBER.fullmatch(last) or last == "{}")
    return _named_edges(source, rows, (0, 1), range(1 + weighted, 2 + weighted))


def _named_edges(source: Source, rows: list[Row], columns: tuple[int, int], last_column: range) -> Reading:
    if not rows:
        raise source.error(None, "expected edges under the header")
    ends = []
    spellings: dict[str, str] = {}
    for line, words in rows:
        if len(words) - 1 not in last_column or not all(words[column] for column in columns):
            raise source.error(line, f"expected an edge, as two vertices, but found {' '.join(words)[:60]!r}")
        ends.append([unicodedata.normalize("NFKC", words[column]) for column in columns])
        for name in ends[-1]:
            # A vertex spelled in two ways would become two, and the answer would silently be no.
            key = str(Decimal(name).as_integer_ratio()) if NUMBER.fullmatch(name) else name.casefold().rstrip(".")
            if (other := spellings.setdefault(key if len(name) > 1 or name.isdigit() else name, name)) != name:
                raise source.error(line, f"{name!r} may be the vertex {other!r}; spell them alike, or more apart")
    names = list(spellings.values())
    if all(map(NUMBER.fullmatch, names)):
        names.sort(key=Decimal)
    index_of = {name: index for index, name in enumerate(names)}
    return Reading({"n": len(names), "edges": [(index_of[u], index_of[v]) for u, v in ends]}, names=tuple(names))
