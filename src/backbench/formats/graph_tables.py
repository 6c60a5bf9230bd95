"""Graphs as people type them: edge lists, adjacency lists and adjacency matrices.

`Vertices` numbers the vertices that a file names. None of these formats identifies itself, and one false edge can
change the answer, so each reader asks about any row that may be a title, a header or a count.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import chain, compress, islice
from typing import Any, NamedTuple
from unicodedata import normalize

from backbench.core.input_limits import MAX_EDGES, MAX_FILE_MB, MAX_VERTICES, within

from .numerals import PLAIN, Number, exact, is_number
from .source import HEAD_ROWS, Reading, Row, Source
from .tables import (
    TOTALS,
    Square,
    check_comments,
    count_titles,
    counts_up,
    headings_of,
    table_head,
    table_rows,
    title_remarks,
)

Edge = tuple[int, int]
DIRECTION_OPTIONS = ("--param directed=true", "--param directed=false")
# What is left of an arrow, of another separator, of a bracketed pair, or of a missing value.
NO_NAME = re.compile(
    r"(?i)[-=<>→\u2013\u2014.*?{}]*|.*(:|: .*|[;\t].*)|[\d\s.]+\s[\d.]+|[(\[{][^)\]}]*|[^(\[{]*[)\]}]|nan|n/a|#.*[!?A]"
)


def undirected(edge: Edge) -> Edge:
    """Returns the edge with its lower vertex first."""
    return min(edge), max(edge)


def vertex_range(source: Source, line: int | None, n: object, first: int) -> range:
    if not isinstance(n, int) or n < 1:
        raise source.error(line, "a graph needs a whole number of vertices, and at least one")
    return range(first, first + within(n, MAX_VERTICES, "vertices"))


def read_edge(source: Source, row: Row, vertices: range) -> Edge:
    """Reads two of `vertices`, and numbers them from 0."""
    u, v = source.wholes(row, "a vertex", "another")
    if u not in vertices or v not in vertices:
        raise source.error(row.line, f"vertex {v if u in vertices else u} is outside {vertices[0]} to {vertices[-1]}")
    return u - vertices.start, v - vertices.start


def matrix_fields(source: Source, n: int, entries: Mapping[Edge, object]) -> dict[str, Any]:
    """Returns the graph of a matrix's non-zero entries. Unless --param says, an asymmetric one is directed."""
    directed = source.params.get("directed", any(entries.get((v, u)) != x for (u, v), x in entries.items()))
    return {"n": n, "edges": sorted(entries if directed else set(map(undirected, entries))), "directed": directed}


class Vertices(dict[str, int]):
    """Gives each word for a vertex an index, in the order of first mention, and notices two spellings of one."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.names: list[str] = []
        self.lines: list[int] = []
        self.by_key: dict[str | Number, int] = {}  # by its number, or by its name without letter case

    def index(self, line: int, word: str) -> int:
        if word not in self:
            name, key = self._name_and_key(line, word)
            self[word] = index = self.by_key.setdefault(key, len(self.names))
            if index == len(self.names):
                self.names.append(name)
                self.lines.append(line)
            elif name != (other := self.names[index]):
                cause = f"{name[:40]!r} may be the vertex {other[:40]!r} of line {self.lines[index]}; spell them alike"
                raise self.source.error(line, cause, "--format edges")
        return self[word]

    def _name_and_key(self, line: int, word: str) -> tuple[str, str | Number]:
        if PLAIN.fullmatch(word):  # a spreadsheet may write 2 as 2.0
            number = int(word) if word.isdigit() and len(word) < 20 else exact(word)
            return str(number) if isinstance(number, int) else word, number
        name = " ".join(normalize("NFC", word).split())
        if NO_NAME.fullmatch(name[:200]):
            raise self.source.error(line, f"{word[:40]!r} is no name for a vertex" if word else "a cell is empty")
        is_exact = len(name) == 1 or self.source.format  # a and A may well be two vertices
        return name, name if is_exact else normalize("NFKC", name).casefold().rstrip(".")

    def renumbered(self, edges: list[Edge], n: object) -> tuple[Sequence[object], list[Edge]]:
        """Returns the names and edges, with numbered vertices in their order. A larger `n` adds isolated ones."""
        numbers = [key for key in self.by_key if not isinstance(key, str)]
        if len(numbers) < len(self.names):
            return self.names, edges
        names: Sequence[Number] = sorted(numbers)
        place = {number: index for index, number in enumerate(names)}
        if n != len(names) and all(isinstance(number, int) and number >= 0 for number in names):
            first = 0 if 0 in place else 1
            needed = int(max(names, default=0)) + 1 - first
            if type(n) is int and n >= needed:
                names, place = vertex_range(self.source, None, n, first), {x: int(x) - first for x in names}
            elif needed > len(names) and (names[0] <= 1 or needed < 2 * len(names)) and not (self.source.format or n):
                gap = next(number for number in range(first, needed + 1) if number not in place)
                cause = f"no edge has vertex {gap}, so it is unclear whether the graph has it"
                raise self.source.error(None, cause, f"--param n={needed}", "--format edges")
        new = [place[number] for number in numbers]
        return names, [(new[u], new[v]) for u, v in edges]


NOUN = r"(node|vertex|city|town|id|name|label)"
TAIL = re.compile(rf"(source|src|from|start|tail|origin)({NOUN})*|[ui]|({NOUN}|v)[1a]")
HEAD = re.compile(rf"(target|dst|to|end|head|dest|destination)({NOUN})*|[vj]|({NOUN}|v)[2b]")
COORDINATES = (["x", "y"], ["lat", "lon"], ["latitude", "longitude"])
STATED_COUNT = re.compile(
    r"(?im)(?:\b(nodes|vertices|edges|[nm]) ?[:=]|\bof (nodes|vertices|edges)|^(?= ?\d+[,;\t ]*$)) ?(\d{1,20})\b"
    r"(?![,.-]\d| to)|(?<![\d,.-])\b(\d{1,20}) (nodes|vertices|edges)\b(?! per| on| each)"
)
SAYS_DIRECTED = re.compile(r"(?<![A-Za-z])(?:[Dd]irected|DIRECTED|[Dd]igraph|% asym)\b|(?<=\w) ?(->|→)")
CAPTION = re.compile(rf"({TOTALS.pattern}).*|graph|example|exercise|fig(ure)?|test|case|table|.* # .*", re.IGNORECASE)
NO, YES = {"0", "false", "no", "n"}, {"1", "true", "yes", "y"}
MOST_SPELLINGS = 100_000  # pairs of names to compare. A larger graph was not typed by hand
EDGE_OR_HEADER = ("--format edges", "--format headed-edges")


class Top(NamedTuple):
    """How many rows are above the edges, the headings in the last of them, and the two columns of the edges."""

    length: int
    headings: Sequence[str] = ()
    ends: tuple[int, int] = (0, 1)


def find_edge_header(source: Source) -> Top | None:
    """Finds a header such as `source, target`, or any header over a column of row numbers and two more."""
    head = table_head(source)
    titles = count_titles(head)
    for index, row in enumerate(head[: titles + 2]):
        body = head[index + 1 :]
        words = headings_of(source, row, body)
        if not source.delimiter and body and len(words) != len(body[0].words):
            continue  # between spaces, "From node" is two cells
        plain = [re.sub(r"[^\w#]|_", "", word[:40].lower()) for word in words[:100]]
        tails, heads = ([i for i, word in enumerate(plain) if end.fullmatch(word)] for end in (TAIL, HEAD))
        if len(tails) == len(heads) == 1 and (index <= titles or plain[tails[0]] in ("from", "source")):
            return Top(index + 1, words, (tails[0], heads[0]))
        if plain[0] and plain[1:3] in COORDINATES and any(map(is_number, head[-1].words)):
            raise source.error(row.line, "these are coordinates of points; a graph needs its edges, under 'from,to'")
        is_index = plain[0] in ("", "#", "id", "index", "no", "nr", "row", "edge") and len(row.words) in (3, 4)
        if is_index and words == row.words and body and body[0].words[2:] and counts_up([r.words[0] for r in body]):
            is_pair = plain[1][:-1] == plain[2][:-1]  # as "a" and "b" are
            if plain[0] == "id" and not is_pair and {r.words[0] for r in body} >= {"".join(r.words[1:2]) for r in body}:
                raise source.error(row.line, "'id' may be a vertex or a row's number; head two columns 'from' and 'to'")
            return Top(index + 1, words, (1, 2))
    return None


def read_edges(source: Source) -> Iterator[Reading]:
    """Reads a list in which every row is an edge, apart from titles and a header that names the columns."""
    head = table_head(source)
    above = count_titles(head)
    if len(head[above].words) == 1 and head[above].words[0].isdecimal():  # the number of vertices
        above += 1
    is_tagged = all(row[0] in ("e", "E") and row[2:] and "".join(row[1:3]).isdecimal() for _, row in head[above:])
    top = find_edge_header(source) or Top(above, (), (1, 2) if is_tagged else (0, 1))
    vertices, edges = _edges(source, top)
    if max(top.ends) < 2 and any(word in vertices for word in top.headings[:2]):
        if not source.format:
            raise source.error(head[top.length - 1].line, "this may be a header or an edge", *EDGE_OR_HEADER)
        vertices, edges = _edges(source, top := Top(top.length - 1))
    if not edges:
        raise source.error(head[-1].line, "expected edges under the header")
    if not source.format:
        _check_rows(source, head[top.length :], top, vertices, edges)
    yield _reading(source, top, head[: top.length - bool(top.headings)], vertices, edges, source.params.get("n"))


def read_headed_edges(source: Source) -> Iterator[Reading]:
    """Reads a list whose first row is a header, whatever it says."""
    head = table_head(source)
    titles = next(index for index, row in enumerate(head) if len(row.words) == len(head[-1].words))
    top = find_edge_header(source) or Top(titles + 1, head[titles].words)
    yield _reading(source, top, head[: top.length - 1], *_edges(source, top), source.params.get("n"))


def read_counted_edges(source: Source) -> Iterator[Reading]:
    """Reads `n m`, on one line or two, and then the edges."""
    head = table_head(source)
    titles = count_titles(head)
    top = Top(titles + (2 if len(head[titles].words) == 1 else 1))
    counts = Row(head[titles].line, [word for row in head[titles : top.length] for word in row.words])
    n, m = source.wholes(counts, "vertices", "edges")
    source.expect_count(counts.line, m, source.length - top.length, "edges")
    reading = _reading(source, top, head[:titles], *_edges(source, top), n)
    source.expect_count(counts.line, n, reading.fields["n"], "vertices")
    yield reading


def _edges(source: Source, top: Top) -> tuple[Vertices, list[Edge]]:
    within(source.length - top.length, MAX_EDGES, "edges")
    (tail, head), vertices, edges = top.ends, Vertices(source), []
    rows = islice(table_rows(source), top.length, None)
    if not (first := next(rows, None)):
        return vertices, []
    check_comments(source, table_head(source)[top.length - 1].line if top.headings else first.line)
    least, most = max(top.ends) + 1, len(top.headings) or 1000
    if not top.headings and source.format != "edges":
        # A further cell must be a weight, and on every line: otherwise it may be half of a name.
        least = most = least + 1 if len(first.words) == least + 1 and is_number(first.words[least]) else least
    tag = first.words[0] if tail and not top.headings else None
    for row in chain([first], rows):
        line, words = row
        is_header = words == top.headings and len(words[0]) > 2  # but "u v" may also be an edge
        if is_header or not least <= len(words) <= most or (tag and words[0] != tag):
            fix = "write one edge on each line, start a title with #, and name further columns, as in 'from,to,cost'"
            raise source.error(line, f"expected an edge, or a row of a square matrix, but found {row}; {fix}")
        edges.append((vertices.index(line, words[tail]), vertices.index(line, words[head])))
    return vertices, edges


def _reading(source: Source, top: Top, titles: list[Row], vertices: Vertices, edges: list[Edge], n: object) -> Reading:
    for title in titles:
        has_vertex = not top.headings and any(word in vertices and not is_number(word) for word in title.words)
        if has_vertex or (title.words[1:] and all(map(is_number, title.words))):
            raise source.error(title.line, f"{title} may be a title or part of the graph; fix it, or start it with #")
    names, edges = vertices.renumbered(edges, n)
    mentions = Counter(chain.from_iterable(edges if names is vertices.names else ()))  # a mistyped name occurs once
    rare = [repr(str(names[vertex])[:40]) for vertex, count in mentions.items() if count == 1]
    remarks = [f"named only once: {', '.join(rare[:5])}"] if rare else []
    remarks += title_remarks([title for title in titles if not title.words[0].isdecimal()])
    if ignored := [repr(word[:40]) for i, word in enumerate(top.headings[:12]) if word and i not in top.ends]:
        remarks.append(f"ignored {', '.join(ignored)}")
    elif len(table_head(source)[-1].words) > 2:
        remarks.append(f"edges from columns {top.ends[0] + 1} and {top.ends[1] + 1}")
    if "directed" not in source.params:
        if hint := SAYS_DIRECTED.search(source.text):
            raise source.error(source.line_at(hint), f"{hint[0].strip()!r} suggests arcs", *DIRECTION_OPTIONS)
        remarks.append("for arcs, pass --param directed=true")
    return Reading({"n": len(names), "edges": edges}, names=names, remarks=remarks)


def _check_rows(source: Source, head: list[Row], top: Top, vertices: Vertices, edges: list[Edge]) -> None:
    """Raises an error if a row that parses as an edge may be none. One false edge can change the answer."""
    mentions = Counter(chain.from_iterable(map(set, edges)))
    if not top.headings and len(edges) > 1:
        _check_first_row(source, head[0], [mentions[vertex] == 1 for vertex in edges[0]], vertices, len(edges) - 1)
    has_numbers = not all(isinstance(key, str) for key in vertices.by_key)
    for key, index in reversed(vertices.by_key.items()):
        if isinstance(key, str):
            is_list = "," in key and all(part.strip() in vertices for part in vertices.names[index].split(","))
            is_odd = is_list or key in ("na", "null", "none")
            is_odd |= mentions[index] == 1 and bool(has_numbers or CAPTION.fullmatch(key[:100]))
        else:  # a contest may end its input with "0 0"
            is_odd = key in (0, -1) and mentions[index] == 1 and edges[-1] == (index, index) and len(edges) > 1
        if is_odd:
            cause = f"{vertices.names[index][:40]!r} may be no vertex, but a title, a total, a list or a missing value"
            raise source.error(vertices.lines[index], cause, *EDGE_OR_HEADER[: 2 if index < 2 else 1])
    _check_spelling(source, vertices, mentions)
    for column, words in enumerate(zip(*(row.words for row in head))):
        said = {word.lower() for word in words}
        if column not in top.ends and said & NO and said <= NO | YES and not (column == 0 and counts_up(words)):
            raise source.error(head[0].line, f"column {column + 1} may say whether the edge is there", "--format edges")
    for match in STATED_COUNT.finditer(source.text, 0, 10_000):  # as in SNAP's "# Nodes: 5 Edges: 7"
        what, stated = (match[1] or match[2] or match[5] or "n").lower(), int(match[3] or match[4])
        is_edges, line = what in ("edges", "m"), source.line_at(match)
        if line < head[0].line and is_edges and 2 * stated != len(edges):  # an edge listed both ways may count once
            source.expect_count(line, stated, len(edges), "edges", "--format edges")
        elif line < head[0].line and not is_edges and "n" not in source.params:
            source.expect_count(line, stated, len(mentions), "vertices", f"--param n={stated}", "--format edges")


def _check_spelling(source: Source, vertices: Vertices, mentions: Counter[int]) -> None:
    """Raises an error if a word that is on one line only is nearly another vertex's name."""
    words = {name: index for index, name in enumerate(vertices.names) if name.isalpha() and len(name) < 40}
    rare = [name for name, index in words.items() if mentions[index] == 1]
    for name in rare if len(rare) * len(words) < MOST_SPELLINGS else ():
        for other in get_close_matches(name, words.keys() - {name}, 1, cutoff=0.85):
            cause = f"{name!r} is on this line only, and may be the vertex {other!r}; spell them alike"
            raise source.error(vertices.lines[words[name]], f"{cause}, or pass --format edges if they are two")


def _check_first_row(source: Source, row: Row, is_new: list[bool], vertices: Vertices, found: int) -> None:
    """Raises an error if the first row may be a header or the counts. `is_new` marks its ends that no other row has."""
    are_numbers = all(word.isdecimal() and len(word) < 20 for word in row.words[:2])
    is_pandas_header = (
        source.delimiter and row.words[0] == "0" and counts_up(row.words) and (row.line == 1 or is_new[0])
    )
    if is_pandas_header or (all(is_new) and not are_numbers):
        raise source.error(row.line, "this may be a header or an edge", *EDGE_OR_HEADER)
    n, m = map(int, row.words[:2]) if are_numbers else (0, 0)
    others = len(vertices.names) - sum(is_new[: len({n, m})])
    cause = f"{row} may be an edge, or the numbers of vertices and edges; {found:,} edges follow"
    # If it counts the rows exactly, and as an edge is a loop or apart from the rest, it can only be the counts.
    if m == found and n >= others and (n == m or all(is_new) or (is_new[1] and m > n + 1)) and not row.words[2:]:
        raise source.error(row.line, f"{cause}. If it holds those numbers, remove any line above it")
    if n + 1 >= others and m >= n - 1 > 1 and (is_new[1] or n == m or (n > 3 and abs(m - found) <= 2)):
        raise source.error(row.line, cause, "--format edges")


def has_colons(source: Source) -> bool:
    return all(re.fullmatch(r"[^:{,;\t]+:[^:]*", line) for _, line in list(islice(source.lines(), HEAD_ROWS))[-2:])


def read_adjacency(source: Source) -> Iterator[Reading]:
    original, is_marked = source, has_colons(source)
    if is_marked:
        mark = "," if any("," in line for _, line in islice(source.lines(), HEAD_ROWS) if ":" in line) else " "
        source = replace(source, text=re.sub(r"[][]", "", source.text).replace(":", mark))
    head = table_head(source)
    above = count_titles(head)
    # Among named vertices, a word on its own may be a title or a vertex without neighbours.
    title = next(islice(original.lines(), above - 1, None))[1].strip() if above else ""
    is_lone_word = re.fullmatch(r"[^\s:]+|.*:", title) and not is_number(head[-1].words[0])
    if is_lone_word and source.format:
        above -= 1
    if above + 1 < len(head) and head[above].words == [str(source.length - above - 1)]:  # the number of vertices
        above += 1
    for line, text in islice(original.lines(), above, None) if is_marked else ():
        if ":" not in text:
            raise source.error(line, "expected a vertex, a colon and its neighbours")
    is_certain = is_marked or source.format
    if not is_certain and len({len(row.words) for row in head[above:]}) == 1 and len(head[-1].words) < 3:
        raise source.error(None, "this is an edge list, or a single column")
    vertices, arcs, listed = Vertices(source), list[Edge](), set()
    for line, words in islice(table_rows(source), above, None):
        within(len(arcs) + len(words) - 1, MAX_EDGES, "edges")
        vertex, *neighbours = (vertices.index(line, word) for word in words)
        if not is_certain and (vertex in listed or len(set(words)) < len(words)):
            raise source.error(None, "a vertex is repeated, so this is no adjacency list")
        if vertex in listed:
            raise source.error(line, f"{words[0][:40]!r} has a second line; save each graph in a file of its own")
        listed.add(vertex)
        arcs += [(vertex, neighbour) for neighbour in neighbours]
    if not source.format and (unlisted := set(vertices.values()) - listed):
        cause = f"the neighbour {vertices.names[min(unlisted)][:40]!r} has no line of its own"
        raise source.error(vertices.lines[min(unlisted)], cause, *(["--format adjacency"] if is_marked else []))
    if is_lone_word and not source.format:
        raise source.error(
            head[above - 1].line, "this may be a vertex or a title; start a title with #", "--format adjacency"
        )
    names, arcs = vertices.renumbered(arcs, source.params.get("n", len(vertices.names)))
    fields = matrix_fields(source, len(names), dict.fromkeys(arcs, 1))
    if fields["directed"] and "directed" not in source.params:
        raise source.error(None, "as an adjacency list, this has edges at only one of their ends", *DIRECTION_OPTIONS)
    yield Reading(fields, names=names, remarks=title_remarks(head[:above]))


def is_matrix(source: Source) -> bool:
    """Returns whether the file is a square of zeros and ones, or a larger one with names and an even diagonal."""
    square = Square(source)
    is_square = len(square.entries(square.head[0])) == square.n
    is_named = square.names_above and square.has_even_diagonal and square.n + square.has_names_left > 3
    return bool((is_named and (is_square or source.delimiter)) or (square.is_binary and is_square and square.n > 2))


def read_matrix(source: Source) -> Iterator[Reading]:
    square = Square(source)
    n, top, above = square.n, square.head[0], square.names_above
    may_be_blank = bool(square.has_names_left and above and source.delimiter)  # only names show a row of empty cells
    numbers: dict[str, Number] = {"-": 0, "": 0} if may_be_blank else {"-": 0}
    rows: dict[str, list[Number]] = {}
    lines, count, has_blanks = {}, 0, False
    for name, (line, words) in square.rows(may_be_blank):
        has_blanks = has_blanks or len(words) < n or "" in words
        numbers |= {word: source.number(line, word, "an entry") for word in set(words).difference(numbers)}
        rows[name], lines[name] = list(map(numbers.__getitem__, words)), line
        count = within(count + len(words) - rows[name].count(0), MAX_EDGES, "entries that are edges")
    order, names = square.order_and_names(lines)
    entries = {(u, v): rows[name][v] for u, name in enumerate(order) for v in compress(range(n), rows[name])}
    if not source.format and not square.has_names_left:
        if n > 3 and counts_up(top.words[1:]) and all(row.words[0] == x for row, x in zip(square.head, top.words)):
            raise source.error(top.line, "this may be a row, or names with a corner to empty", "--format matrix")
        if not (square.is_binary or square.has_even_diagonal):  # as in a square of weighted edges
            options = ["--format matrix", "--format edges"] if n > 3 else []
            raise source.error(top.line, f"as a {n} x {n} matrix, this has an uneven diagonal", *options)
    if not source.format and re.fullmatch("9{3,}", largest := str(max(entries.values(), default=0))):
        cause = f"{largest[:40]} may stand for no edge; if so, write 0 there"
        line = max(lines[name] for name, row in rows.items() if int(largest) in row)
        raise source.error(line, f"{cause}. If it is an edge's weight, pass --format matrix")
    fields, remarks = matrix_fields(source, n, entries), title_remarks(square.titles)
    if set(entries.values()) - {1}:
        remarks.append("any entry but 0 is an edge")
    if fields["directed"] and "directed" not in source.params:
        is_half = all(u <= v for u, v in entries) or all(u >= v for u, v in entries)
        if is_half and (has_blanks or (n > 2 and not source.format)):
            raise source.error(None, "half of this matrix is empty, and may mirror the other", *DIRECTION_OPTIONS)
        remarks.append("not symmetric, so each row holds the arcs that leave its vertex")
    yield Reading(fields, names=names, remarks=remarks)


def write_matrix(graph: Mapping[str, Any], has_count: bool = False) -> str:
    n, arcs = graph["n"], {*graph["edges"], *((v, u) for u, v in graph["edges"] if not graph.get("directed"))}
    within(2 * n * n >> 20, MAX_FILE_MB, "megabytes")
    rows = "".join(" ".join("1" if (u, v) in arcs else "0" for v in range(n)) + "\n" for u in range(n))
    return f"{n}\n{rows}" if has_count else rows
