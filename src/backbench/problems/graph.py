"""What the graph problems share: the instance, random edges, steps that change it, and brute force over paths."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import isqrt
from random import Random
from typing import TypeVar

from backbench.core.contract import Solution
from backbench.core.errors import counted
from backbench.core.input_limits import MAX_EDGES, MAX_VERTICES, within
from backbench.core.records import Notation
from backbench.formats.graph_tables import Edge

from .fields import flag, freeze, listed, pair, whole
from .steps import spans, without


@dataclass(frozen=True)
class Graph:
    n: int
    edges: tuple[Edge, ...]
    """The edges as given. Loops and repeated edges are allowed."""
    directed: bool = False

    def __post_init__(self) -> None:
        n, edges = whole("n", self.n, 1, MAX_VERTICES), listed("edges", self.edges)
        within(len(edges), MAX_EDGES, "edges")
        frozen = tuple([pair("an edge", edge, n, n) for edge in edges])
        freeze(self, n=n, edges=frozen, directed=flag("directed", self.directed))

    def successors(self) -> list[list[int]]:
        """Return each vertex's successors in ascending order, without loops or repeats."""
        onward: list[set[int]] = [set() for _ in range(self.n)]
        for u, v in self.edges:
            if u != v:
                onward[u].add(v)
                if not self.directed:
                    onward[v].add(u)
        return list(map(sorted, onward))

    @cached_property
    def _edge_set(self) -> frozenset[Edge]:
        return frozenset(self.edges)

    def has_edge(self, u: int, v: int) -> bool:
        return (u, v) in self._edge_set or (not self.directed and (v, u) in self._edge_set)

    @property
    def is_multigraph(self) -> bool:
        """Whether it has a loop or a repeated edge."""
        distinct = {edge if self.directed else frozenset(edge) for edge in self.edges if edge[0] != edge[1]}
        return len(distinct) < len(self.edges)


AnyGraph = TypeVar("AnyGraph", bound=Graph)


def random_edges(n: int, count: float, rng: Random, is_directed: bool = False) -> list[Edge]:
    """Return `count` different random edges, or all possible edges if there are fewer."""
    possible = n * (n - 1) // (1 if is_directed else 2)
    picks = rng.sample(range(possible), within(round(min(count, possible)), MAX_EDGES, "edges"))
    if is_directed:
        return sorted((u, v + 1 if v >= u else v) for u, v in (divmod(pick, n - 1) for pick in picks))
    highs = ((1 + isqrt(1 + 8 * pick)) // 2 for pick in picks)
    return sorted((pick - high * (high - 1) // 2, high) for pick, high in zip(picks, highs))


def shrink(graph: AnyGraph) -> Iterator[AnyGraph]:
    """Yield smaller graphs: drop vertices, contract an edge, drop edges or direction. A subclass keeps its fields."""

    def renumbered(edges: list[Edge], gone: range) -> AnyGraph:
        number = [v - len(gone) if v >= gone.stop else v for v in range(graph.n)]
        kept = tuple((number[u], number[v]) for u, v in edges if u not in gone and v not in gone)
        return replace(graph, n=graph.n - len(gone), edges=kept)

    if graph.n > 1:
        yield from (renumbered(list(graph.edges), span) for span in spans(graph.n))
    # Contracting an edge keeps a cycle that uses it, which dropping a vertex does not.
    for low, high in (sorted(edge) for edge in graph.edges if edge[0] != edge[1]):
        merged = [(low if u == high else u, low if v == high else v) for u, v in graph.edges]
        yield renumbered([edge for edge in merged if edge != (low, low)], range(high, high + 1))
    for span in spans(len(graph.edges)):
        yield replace(graph, edges=without(graph.edges, span))
    if graph.directed:
        yield replace(graph, directed=False)


def mutate_graph(graph: AnyGraph, rng: Random) -> AnyGraph:
    """Add or remove an edge, move one, give a vertex the neighbours of another, or exchange two vertices' numbers."""
    if graph.n < 2:
        return graph
    (u, v), step = rng.sample(range(graph.n), 2), rng.random()
    edges = {(a, b) if graph.directed or a < b else (b, a) for a, b in graph.edges if a != b}
    if step < 0.1:
        number = {u: v, v: u}
        edges = {(number.get(a, a), number.get(b, b)) for a, b in edges}
    elif step < 0.25:
        edges = {edge for edge in edges if u not in edge}
        edges |= {(u if a == v else a, u if b == v else b) for a, b in edges if v in (a, b)}
    else:
        if step < 0.55 and edges:
            edges.remove(rng.choice(sorted(edges)))
        if step > 0.4:
            edges.add((u, v))
    return replace(graph, edges=tuple(sorted({edge if graph.directed else (min(edge), max(edge)) for edge in edges})))


def greedy_coloring(neighbours: Sequence[Sequence[int]]) -> list[int]:
    """Give each vertex the lowest colour that no neighbour has, taking those with the most neighbours first."""
    colors = [-1] * len(neighbours)
    for vertex in sorted(range(len(neighbours)), key=lambda v: -len(neighbours[v])):
        taken = {colors[other] for other in neighbours[vertex]}
        colors[vertex] = min(set(range(len(taken) + 1)) - taken)
    return colors


def describe(graph: Graph, notation: Notation) -> str:
    edges = counted(len(graph.edges), "arc" if graph.directed else "edge")
    return f"{counted(graph.n, 'vertex', 'vertices')}, {edges}, {'directed' if graph.directed else 'undirected'}"


def every_path(n: int, start: int, joined: Callable[[int, int], bool], most: int) -> list[Solution] | None:
    """Return all paths from `start` through all n vertices, or None if some length has over `most` partial paths."""
    onward = [[v for v in range(n) if joined(u, v)] for u in range(n)]
    paths: list[Solution] = [(start,)]
    for _ in range(n - 1):
        paths = [(*path, v) for path in paths for v in onward[path[-1]] if v not in path]
        if len(paths) > most:
            return None
    return paths


def one_direction(cycle: Solution) -> Solution:
    """Return the lexicographically smaller of a cycle and its reverse, keeping the first vertex."""
    return min(cycle, cycle[:1] + cycle[:0:-1])
