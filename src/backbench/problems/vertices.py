"""Numbered vertices in graph files."""

from backbench.source import Row, Source

from .fields import MAX_SIZE


def read_edge(source: Source, line: int, words: list[str], n: int, first: int) -> tuple[int, int]:
    u, v = source.wholes(Row(line, words), "vertex", "vertex")
    for vertex in (u, v):
        if not first <= vertex < n + first:
            raise source.error(line, f"vertex {vertex} is outside {first} to {n + first - 1}")
    return u - first, v - first


def vertex_count(source: Source, line: int, word: str) -> int:
    if not 1 <= (n := source.whole(line, word, "the number of vertices")) <= MAX_SIZE:
        raise source.error(line, f"the number of vertices must be from 1 to {MAX_SIZE:,}, not {n}")
    return n


def from_one(n: int) -> tuple[str, ...]:
    return tuple(map(str, range(1, n + 1)))
