"""Graphs as people type them or save them from a spreadsheet: an adjacency matrix, or a list of edges."""

import re
import unicodedata
from decimal import Decimal

from backbench.source import NUMBER, Reading, Row, Source

from .fields import MAX_SIZE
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
    (line, top), *body = rows
    n, widths = len(body), {len(row.words) for row in body}
    names = _names(top[-n:]) if n > 2 and len(top) in (n, n + 1) else ()
    if names and widths == {n + 1} and names == tuple(row.words[0] for row in body):
        if len(top) > n and NUMBER.fullmatch(top[0]):
            raise source.error(line, "this may be a row of the matrix, or its names; above names, empty the corner")
        rows = [Row(row.line, row.words[1:]) for row in body]
    elif widths == {n} and n > 2 and (top == [str(n)] or (names and (n > 3 or _is_binary(body)))):
        rows = body
    else:
        n, names, widths = len(rows), (), widths | {len(top)}
        # Two or three columns could be edges, so there only a square of zeros and ones is a matrix.
        if max(widths) <= 3 and not (widths == {n} and _is_binary(rows)):
            if widths == {n} == {3} and all(row.words[index] == "0" for index, row in enumerate(rows)):
                raise source.error(
                    line, "this may be a matrix, or three edges; add names, or the header 'from to cost'"
                )
            return None
    arcs = set()
    for u, (line, words) in enumerate(rows):
        if len(words) != n:
            raise source.error(line, f"an adjacency matrix of {n} rows needs {n} entries here, not {len(words)}")
        arcs |= {(u, v) for v, word in enumerate(words) if word != "0" and source.number(line, word, "an entry")}
    if all((v, u) in arcs for u, v in arcs) and not source.params.get("directed"):
        return Reading({"n": n, "edges": sorted((u, v) for u, v in arcs if u <= v)}, names=names)
    return Reading({"n": n, "edges": sorted(arcs), "directed": True}, names=names)


def _names(words: list[str]) -> tuple[str, ...]:
    """The words, if they can name vertices. Numbers can only if they count up from 0 or 1."""
    counting = [str(number) for number in range(len(words) + 1)]
    are_names = words in (counting[:-1], counting[1:]) or not all(map(NUMBER.fullmatch, words))
    return tuple(words) if are_names and len(set(words)) == len(words) else ()


def _is_binary(rows: list[Row]) -> bool:
    return all(word in ("0", "1") for row in rows for word in row.words)


def _counted_edges(source: Source, rows: list[Row]) -> Reading | None:
    """Edges under `n m directed`, which is our text form, or under `n m`, as contests have it."""
    header, *rest = rows
    if not all(word.isascii() and word.isdigit() for word in header.words):
        return None
    n, m = (source.whole(header.line, word, "a count") for word in (header.words * 2)[:2])
    vertices = {word for row in rest for word in row.words[:2]}
    largest = max((int(word) if word.isdecimal() else MAX_SIZE + 1 for word in vertices), default=0)
    if len(header.words) == 3 and (not rest or len(rest[0].words) == 2):
        n = vertex_count(source, header.line, header.words[0])
        source.expect_count(header.line, m, len(rest), "edges")
        edges = [read_edge(source, *row, n, 0) for row in rest]
        return Reading({"n": n, "edges": edges, "directed": int(header.words[2])})
    if not vertices or len(header.words) == 1 or largest > n:
        return None
    if m == len(rest) and (m <= n or len(header.words) == 3):
        cause = f"'{n} {m}' may be an edge, or the numbers of vertices and edges"
        raise source.error(header.line, f"{cause}; put the header 'from to' above an edge, or remove the counts")
    if m <= n or len(header.words) == 3:
        return None
    source.expect_count(header.line, m, len(rest), "edges")  # m is no vertex of any other edge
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
            if name.endswith(":"):
                raise source.error(line, "this looks like an adjacency list; write one edge on each line")
            # A vertex spelled in two ways would become two, and the answer would silently be no.
            key = str(Decimal(name).as_integer_ratio()) if NUMBER.fullmatch(name) else name.casefold().rstrip(".")
            if (other := spellings.setdefault(key if len(name) > 1 or name.isdigit() else name, name)) != name:
                raise source.error(line, f"{name!r} may be the vertex {other!r}; spell them alike, or more apart")
    names = list(spellings.values())
    if all(map(NUMBER.fullmatch, names)):
        names.sort(key=Decimal)
    index_of = {name: index for index, name in enumerate(names)}
    return Reading({"n": len(names), "edges": [(index_of[u], index_of[v]) for u, v in ends]}, names=tuple(names))
