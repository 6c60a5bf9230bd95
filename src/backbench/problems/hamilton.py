"""Hamiltonian cycle: visit every vertex once and return. A solution lists the vertices, starting at 0.

One vertex is a cycle. Two are one only in a directed graph with both arcs.
"""

from collections import Counter
from functools import partial
from itertools import pairwise
from math import factorial, log
from random import Random

from backbench.core.contract import Solution, Task
from backbench.core.input_limits import MAX_EDGES, within
from backbench.core.problem import Family, Problem
from backbench.core.records import Known, Notation
from backbench.formats.detection import by_name, detect
from backbench.formats.graph_tables import Edge, undirected
from backbench.formats.graphs import graph_formats

from .graph import Graph as Graph  # its public name is backbench.problems.hamilton.Graph
from .graph import describe, every_path, mutate_graph, one_direction, random_edges, shrink
from .pictures import draw_cycle, sketch_graph


def check(graph: Graph, cycle: Solution) -> str | None:
    if sorted(cycle) != list(range(graph.n)):
        return f"it does not list each of the {graph.n} vertices once"
    if cycle[0] != 0:
        return "it does not start at vertex 0"
    if graph.n == 2 and not graph.directed:
        return "it uses one edge twice"
    for u, v in pairwise((*cycle, 0)):
        if graph.n > 1 and not graph.has_edge(u, v):
            return f"there is no edge from {u} to {v}"
    return None


def canonical(graph: Graph, cycle: Solution) -> Solution:
    return cycle if graph.directed else one_direction(cycle)


def brute_force(graph: Graph) -> list[Solution] | None:
    paths = every_path(graph.n, 0, graph.has_edge, most=6000) if graph.n <= 12 else None
    if paths is None:
        return None
    if graph.n <= 2:
        return [path for path in paths if check(graph, path) is None]
    return [path for path in paths if graph.has_edge(path[-1], 0) and (graph.directed or path[1] < path[-1])]


def known(graph: Graph, task: Task) -> Known | None:
    k = graph.n // 2
    if k >= 5 and len(graph.edges) == 3 * k and graph == petersen(k, Random()):
        basis = "the theorem that GP(k, 2) has a cycle unless k is 5 modulo 6"
        if task == "find":
            return Known("no" if k % 6 == 5 else "yes", basis)
        return Known(0, basis) if k % 6 == 5 else None
    if (
        task == "count"
        and 3 <= graph.n <= 60
        and all(graph.has_edge(u, v) for u in range(graph.n) for v in range(graph.n) if u != v)
    ):
        return Known(factorial(graph.n - 1) // (1 if graph.directed else 2), "the formula for a complete graph")
    return None


def _ring(n: int, rng: Random) -> list[Edge]:
    order = rng.sample(range(n), n)
    return list(zip(order, order[1:] + order[:1]))


def threshold(size: int, rng: Random, *, density: float = 1.0) -> Graph:
    """A random graph with density * n (ln n + ln ln n) / 2 edges. Cycles appear around density 1."""
    degree = log(size) + log(log(size)) if size > 2 else 1
    return Graph(size, tuple(random_edges(size, density * size * degree / 2, rng)))


def planted(size: int, rng: Random, *, extra: float = 1.0) -> Graph:
    """A hidden cycle, and about `extra` more edges for each vertex."""
    within(round(min(size + extra * size, size * size / 2)), MAX_EDGES, "edges")
    ring = map(undirected, _ring(size, rng))
    return Graph(size, tuple(sorted({*ring, *random_edges(size, extra * size, rng)})))


def cubic(size: int, rng: Random) -> Graph:
    """A random graph with three edges at every vertex. The size must be even."""
    import networkx

    edges = networkx.random_regular_graph(3, size, seed=rng).edges
    return Graph(size, tuple(sorted(map(undirected, edges))))


def directed(size: int, rng: Random, *, density: float = 1.0) -> Graph:
    """A random directed graph with density * n (ln n + 1) arcs, about where cycles appear."""
    return Graph(size, tuple(random_edges(size, density * size * (log(size) + 1), rng, True)), True)


def petersen(size: int, rng: Random) -> Graph:
    """GP(size, 2), on 2 * size vertices. It has a cycle unless size is 5 modulo 6."""
    within(3 * size, MAX_EDGES, "edges")
    outer = [(i, (i + 1) % size) for i in range(size)]
    inner = [(size + i, size + (i + 2) % size) for i in range(size)]
    return Graph(2 * size, (*outer, *((i, size + i) for i in range(size)), *inner))


def any_density(size: int, rng: Random) -> Graph:
    """An undirected graph without loops or repeats, from no edges to six for each vertex."""
    return Graph(size, tuple(random_edges(size, rng.random() * size * min(size, 12) / 2, rng)))


def untidy(size: int, rng: Random) -> Graph:
    """Directed or not, in any order, with loops, repeated edges and perhaps an isolated vertex."""
    within(5 * size, MAX_EDGES, "edges")
    reached = size - (size > 1 and rng.random() < 0.2)
    edges = [(rng.randrange(reached), rng.randrange(reached)) for _ in range(rng.randint(0, 3 * size))]
    edges += _ring(reached, rng) * rng.randint(0, 2)
    return Graph(size, tuple(rng.sample(edges, len(edges))), rng.random() < 0.5)


def quirks(graph: Graph) -> dict[str, bool]:
    return {"tiny": graph.n < 3, "directed": graph.directed, "multigraph": graph.is_multigraph}


def text(graph: Graph) -> str:
    return f"{graph.n} {len(graph.edges)} {int(graph.directed)}\n" + "".join(f"{u} {v}\n" for u, v in graph.edges)


def show(graph: Graph, cycle: Solution, notation: Notation) -> str:
    return " -> ".join(map(notation.name, (*cycle, 0)))


def unavoidable_edges(edges: list[Edge]) -> set[Edge]:
    """Returns the edges at vertices of degree two, which every cycle uses."""
    distinct = {undirected(edge) for edge in edges if edge[0] != edge[1]}
    degree = Counter(vertex for edge in distinct for vertex in edge)
    return {(u, v) for u, v in distinct if min(degree[u], degree[v]) <= 2}


FORMATS = graph_formats(unavoidable_edges)
PROBLEM = Problem(
    name="hamilton",
    instance=Graph,
    tasks=("find", "count"),
    families={
        "threshold": Family(threshold, {"find": (10, 15, 20, 22), "count": (8, 12, 16, 20)}),
        "planted": Family(planted, {"find": (10, 20, 25, 30), "count": (10, 14, 18, 22)}),
        "cubic": Family(cubic, {"find": (20, 30, 40, 44), "count": (10, 20, 26, 32)}, smallest=4, step=2),
        "directed": Family(directed, {"find": (10, 15, 20, 22), "count": (9, 12, 15, 18)}),
        "petersen": Family(petersen, {"find": (5, 8, 11, 14, 17), "count": (5, 8, 11, 14, 17)}, 5, seeded=False),
        "any-density": Family(any_density),
        "untidy": Family(untidy),
    },
    check=check,
    size=lambda graph: graph.n,
    canonical=canonical,
    brute_force=brute_force,
    known=known,
    trivial=lambda graph: [range(graph.n)] if len(graph.edges) >= graph.n else [],
    shrink=shrink,
    mutate=mutate_graph,
    quirks=quirks,
    read=partial(detect, formats=FORMATS),
    formats=by_name(FORMATS),
    describe=describe,
    text=text,
    show=show,
    draw=lambda graph, cycle, notation: draw_cycle(cycle, graph.edges, [*map(notation.name, range(graph.n))]),
    sketch=sketch_graph,
)
