"""Edges and vertices, as every graph format needs them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any
from unicodedata import normalize

from backbench.core.input_limits import MAX_VERTICES, within

from .numerals import PLAIN, Number, exact
from .source import Row, Source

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
        is_exact = len(name) == 1 or self.source.format  # mathematicians do tell a from A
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
