"""Adjacency matrices: a square of numbers, perhaps with names above and to the left, or under a line that holds n."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import compress, islice

from backbench.core.input_limits import MAX_EDGES, within
from backbench.formats.numerals import Number
from backbench.formats.source import Reading, Source

from .grid import TOTALS, count_up, grid, grid_head
from .matrix_layout import Square, find_square
from .vertices import Edge, undirected


def read_matrix(source: Source) -> Iterator[Reading]:
    head = grid_head(source)
    square = find_square(source, head) or Square(0, source.length)
    source.check_comments(head[square.above].line)
    names, arcs, has_blanks = _entries(source, square)
    is_symmetric = all(arcs.get((v, u)) == entry for (u, v), entry in arcs.items())
    directed = source.params.get("directed", not is_symmetric)
    is_triangle = all(u <= v for u, v in arcs) or all(u >= v for u, v in arcs)
    if has_blanks and is_triangle and not is_symmetric and "directed" not in source.params:
        cure = "pass --param directed=false if it mirrors the other, or --param directed=true"
        raise source.error(None, f"half of this matrix is empty; {cure}")
    titles = square.above - bool(square.names_above)
    edges = sorted(arcs if directed else set(map(undirected, arcs)))
    remarks = [f"skipped what is above line {head[titles].line}"] if titles else []
    remarks += ["any entry but 0 is an edge"] * any(entry != 1 for entry in arcs.values())
    remarks += ["not symmetric, so each row holds the arcs that leave its vertex"] * bool(directed and not is_symmetric)
    fields = {"n": square.n, "edges": edges, "directed": directed}
    yield Reading(fields, names=names, format="matrix", remarks=remarks)


def _entries(source: Source, square: Square) -> tuple[Sequence[str], dict[Edge, Number], bool]:
    """The names, the entries that are not 0, and whether any cell is empty."""
    n, left = square.n, square.has_names_left
    numbers: dict[str, Number] = {"-": 0}
    if left:  # only names show where a row of empty cells would be
        numbers[""] = 0
    rows: dict[str, tuple[array[int], list[Number]]] = {}
    lines: dict[str, int] = {}
    count, has_blanks = 0, False
    for row in islice(grid(source), square.above, None):
        name, words = row.words[0] if left else str(len(rows)), row.words[left:]
        if len(words) > n or (len(words) < n and not (left and source.delimiter)):
            cause = f"an adjacency matrix of {n:,} rows needs {n:,} entries in each, but this has {len(words):,}"
            raise source.error(row.line, cause)
        if name in rows:
            raise source.error(row.line, f"a second row is named {name[:40]!r}")
        lines[name] = row.line
        has_blanks = has_blanks or len(words) < n or "" in words
        for word in set(words).difference(numbers):
            numbers[word] = source.number(row.line, word, "an entry such as 0 or 1")
        entries = list(map(numbers.__getitem__, words))
        rows[name] = array("i", compress(range(n), entries)), list(filter(None, entries))
        count = within(count + len(rows[name][0]), MAX_EDGES, "entries that are edges")
    source.expect_count(0, n, len(rows), "rows")
    names, order = _names_and_order(source, square, lines)
    arcs = {(u, v): entry for u, name in enumerate(order) for v, entry in zip(*rows[name])}
    return names, arcs, has_blanks


def _names_and_order(source: Source, square: Square, lines: dict[str, int]) -> tuple[Sequence[str], Sequence[str]]:
    """The vertices' names, and the rows' own names in the order of the columns, as they may be sorted in another."""
    left, above = list(lines), square.names_above
    if (TOTALS.fullmatch(left[-1]) or left[-1] == "All") and not source.format:
        cause = f"{left[-1]!r} may be totals, or a vertex"
        raise source.error(lines[left[-1]], f"{cause}; remove its row and column, or pass --format matrix")
    if square.has_names_left and set(left) == set(above):
        return above, above
    if not above or count_up(above):
        return left if square.has_names_left or not above else above, left
    if not count_up(left) and [*map(str.lower, left)] != [*map(str.lower, above)]:
        stray = min(set(left) - set(above), key=lines.__getitem__)
        raise source.error(lines[stray], f"the row {stray[:40]!r} must have the name of a column")
    return above, left
