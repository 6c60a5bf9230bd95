"""Graph colouring as a problem in one file: colour the vertices, neighbours differently, with fewest colours.

backbench compare examples/coloring.py
backbench solve examples/coloring.py examples/coloring-graphs/wheel.col
"""

from dataclasses import dataclass
from itertools import combinations, product
from random import Random
from typing import Any

from backbench import Family, Problem, Search
from backbench.formats.dimacs import read_dimacs
from backbench.problems.graph import Graph, shrink


@dataclass(frozen=True)
class SimpleGraph(Graph):
    def __post_init__(self) -> None:
        super().__post_init__()
        if any(u == v for u, v in self.edges):
            raise ValueError("each edge must join two different vertices")


def random_graph(size: int, rng: Random, *, density: float = 0.5) -> Graph:
    """Each pair of vertices is joined with probability `density`."""
    return SimpleGraph(size, tuple(pair for pair in combinations(range(size), 2) if rng.random() < density))


def check(graph: Graph, colours: tuple[int, ...]) -> str | None:
    if len(colours) != graph.n:
        return f"it colours {len(colours)} of {graph.n} vertices"
    return next((f"{u} and {v} have one colour" for u, v in graph.edges if colours[u] == colours[v]), None)


def brute_force(graph: Graph) -> list[tuple[int, ...]] | None:
    """Every proper colouring in which vertex v has a colour up to v, as some best one does."""
    if graph.n > 7:
        return None
    return [colours for colours in product(*(range(v + 1) for v in range(graph.n))) if not check(graph, colours)]


def neighbours_and_clique(graph: Graph) -> tuple[list[set[int]], list[int]]:
    """A clique needs a colour for each vertex, so colouring one first loses nothing, and gives a lower bound."""
    near: list[set[int]] = [set() for _ in range(graph.n)]
    for u, v in graph.edges:
        near[u].add(v)
        near[v].add(u)

    def grown(clique: list[int], common: set[int]) -> list[int]:
        vertex = max(common, key=lambda v: len(near[v] & common), default=None)
        return clique if vertex is None else grown([*clique, vertex], common & near[vertex])

    return near, max((grown([v], near[v]) for v in range(graph.n)), key=len, default=[])


def textbook(graph: Graph, search: Search) -> None:
    """DSATUR: colour next the vertex that sees most colours, with a used colour or the first new one."""
    near, clique = neighbours_and_clique(graph)
    colours = {vertex: colour for colour, vertex in enumerate(clique)}
    best = graph.n + 1

    def extend(used: int) -> None:
        nonlocal best
        search.node(len(colours) - len(clique))
        seen = {v: {colours[u] for u in near[v] if u in colours} for v in range(graph.n) if v not in colours}
        if not seen:
            best = used
            search.found(colours[v] for v in range(graph.n))
            return
        vertex = max(seen, key=lambda v: (len(seen[v]), len(near[v])))
        for colour in range(used + 1):
            if colour not in seen[vertex] and max(used, colour + 1) < best:
                colours[vertex] = colour
                extend(max(used, colour + 1))
                del colours[vertex]

    extend(len(clique))


# The libraries are imported inside the solvers, so that only the worker that needs one loads it.


def cpsat(graph: Graph, search: Search) -> None:
    from ortools.sat.python import cp_model

    from backbench.adapters.cpsat import run_cpsat

    near, clique = neighbours_and_clique(graph)
    most = max(map(len, near), default=0) + 1  # a greedy colouring never needs more
    model = cp_model.CpModel()
    colours = [model.new_int_var(0, most - 1, f"colour{v}") for v in range(graph.n)]
    used = model.new_int_var(len(clique), most, "used")
    for u, v in graph.edges:
        model.add(colours[u] != colours[v])
    for colour in colours:
        model.add(colour < used)
    for index, vertex in enumerate(clique):
        model.add(colours[vertex] == index)
    model.minimize(used)
    run_cpsat(model, colours, search, cp_model_presolve=True, linearization_level=0)


def pyconstraint(graph: Graph, search: Search) -> None:
    import constraint

    from backbench.adapters.pyconstraint import run_pyconstraint

    near, clique = neighbours_and_clique(graph)
    allowed = max(map(len, near), default=0) + 1

    class Proper(constraint.Constraint):
        """One constraint on all vertices, so that the next is always the one with fewest colours left."""

        def __call__(self, vertices: Any, domains: Any, given: dict[int, int], forwardcheck: Any = False) -> bool:
            vertex, colour = next(reversed(given.items()))
            earlier = max((c for v, c in given.items() if v != vertex), default=-1)
            # New colours are alike, so only the first is tried.
            if max(colour, earlier, len(clique) - 1) >= allowed or colour > max(earlier + 1, len(clique)):
                return False
            for other in near[vertex]:
                if other not in given and colour in domains[other]:
                    domains[other].hideValue(colour)
                    domains[other].sort(reverse=True)  # values are tried from the end
                    if not any(c < allowed for c in domains[other]):
                        return False
            return True

    def tighten(colours: list[int]) -> None:
        nonlocal allowed
        allowed = len(set(colours)) - 1

    problem = constraint.Problem()
    for vertex in range(graph.n):
        problem.addVariable(vertex, [clique.index(vertex)] if vertex in clique else list(range(allowed))[::-1])
    problem.addConstraint(Proper())
    run_pyconstraint(problem, range(graph.n), search, tighten=tighten)


PROBLEM = Problem(
    name="coloring",
    instance=SimpleGraph,
    families={"random": Family(random_graph, sizes=(10, 20, 30))},
    check=check,
    solvers={"textbook": textbook, "cpsat": cpsat, "pyconstraint": pyconstraint},
    tasks=("optimize",),
    objective=lambda graph, colours: len(set(colours)),
    minimize=True,
    size=lambda graph: graph.n,
    read=read_dimacs,
    brute_force=brute_force,
    trivial=lambda graph: [range(graph.n)],
    shrink=shrink,
)
