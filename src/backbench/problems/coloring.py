"""Graph colouring: give each vertex a colour, so that no edge joins two of one colour. A loop leaves no solution.

With `colors`, the colours are 0 to colors - 1, and renaming them gives another solution. Without it they may be any
numbers from 0. The objective is how many different colours a solution uses.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations
from math import perm
from random import Random

from backbench.core.contract import Solution, Task
from backbench.core.errors import counted
from backbench.core.input_limits import MAX_EDGES, MAX_VERTICES, within
from backbench.core.problem import Family, Problem
from backbench.core.records import Known, Notation
from backbench.formats.detection import by_name, detect
from backbench.formats.graph_tables import Edge, undirected
from backbench.formats.graphs import COLORING_FORMATS

from .fields import freeze, whole
from .graph import Graph, greedy_coloring, mutate_graph, random_edges
from .graph import shrink as shrink_graph
from .pictures import draw_coloring, sketch_graph
from .steps import lower

# OEIS A088202: the colours that the queen graph needs, from side 1.
QUEEN_COLORS = (1, 4, 5, 5, 5, 7, 7, 9, 10, 11, 11, *range(12, 27))


@dataclass(frozen=True)
class Coloring(Graph):
    directed: bool = field(default=False, init=False, repr=False)
    colors: int | None = None
    """How many colours there are. `find` and `count` need it, and under `optimize` it is an optional limit."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.colors is not None:
            freeze(self, colors=whole("colors", self.colors, 1, MAX_VERTICES))

    @property
    def has_loop(self) -> bool:
        return any(u == v for u, v in self.edges)

    @property
    def palette(self) -> int:
        """The number of colours to choose from. Where there is no limit, one for each vertex is enough."""
        return self.colors or self.n


def check(graph: Coloring, colors: Solution) -> str | None:
    if len(colors) != graph.n:
        return f"it has {len(colors)} entries for {graph.n} vertices"
    for vertex, color in enumerate(colors):
        if color < 0 or (graph.colors and color >= graph.colors):
            allowed = f"0 to {graph.colors - 1}" if graph.colors else "numbered from 0"
            return f"vertex {vertex} has colour {color}, but the colours are {allowed}"
    for u, v in graph.edges:
        if colors[u] == colors[v]:
            return f"vertex {u} has a loop" if u == v else f"the neighbours {u} and {v} both have colour {colors[u]}"
    return None


def brute_force(graph: Coloring) -> list[Solution] | None:
    """Return every colouring. Without `colors` they are endless, so return one that has the fewest colours."""
    if graph.n > 12:
        return None
    if graph.has_loop:
        return []
    if graph.colors:
        return _extensions(graph, graph.colors, renamings=True)
    attempts = (_extensions(graph, colors, renamings=False) for colors in range(1, graph.n + 1))
    found = next(attempt for attempt in attempts if attempt != [])
    return found and found[:1]


def _extensions(graph: Coloring, colors: int, renamings: bool) -> list[Solution] | None:
    """Return the colourings, or None if that would be slow. Without `renamings`, colours come in order."""
    found: list[Solution] = [()]
    for v in range(graph.n):
        if len(found) * colors > 4000:
            return None
        found = [
            (*start, color)
            for start in found
            for color in range(colors if renamings else min(colors, len(set(start)) + 1))
            if not any(start[u] == color and graph.has_edge(u, v) for u in range(v))
        ]
    return found


def known(graph: Coloring, task: Task) -> Known | None:
    if graph.has_loop:
        return Known(0 if task == "count" else "no", "the rule that a loop leaves no colouring")
    if task == "count" and (by_formula := _known_count(graph)):
        return by_formula
    if not (published := _known_fewest(graph)):
        return None
    fewest, basis = published
    if fewest > graph.palette:
        return Known(0 if task == "count" else "no", basis)
    return None if task == "count" else Known("yes" if task == "find" else fewest, basis)


def _known_fewest(graph: Coloring) -> tuple[int, str] | None:
    n, m = graph.n, len(graph.edges)
    if 5 <= n <= 1000 and graph.edges == mycielski_edges(n):
        # The graphs have 5, 11, 23, ... vertices. Until the next is complete, the new vertices need no new colour.
        return ((n + 1) // 3).bit_length() + 1, "Mycielski's theorem"
    for side, fewest in enumerate(QUEEN_COLORS, 1):
        if n == side * side and graph.edges == queen_edges(side):
            return fewest, "the published value for the queen graph (OEIS A088202)"
    if m >= n * (n - 1) // 2 == len(set(map(undirected, graph.edges))):
        return n, "the rule for a complete graph"
    return None


def _known_count(graph: Coloring) -> Known | None:
    import networkx

    n, k = graph.n, graph.palette
    if n > 200:
        return None
    shape = networkx.from_dict_of_lists(dict(enumerate(graph.successors())))
    if 2 * len(shape.edges) == n * (n - 1):
        return Known(perm(k, n), "the formula for a complete graph")
    if networkx.is_forest(shape):
        return Known(k ** (n - len(shape.edges)) * (k - 1) ** len(shape.edges), "the formula for a forest")
    if networkx.is_connected(shape) and all(len(shape[v]) == 2 for v in shape):
        return Known((k - 1) ** n + (-1) ** n * (k - 1), "the formula for a cycle")
    return None


def geometric_edges(n: int, radius: float, rng: Random) -> list[Edge]:
    """Return the pairs of n random points in the unit square that are within `radius` of each other."""
    from scipy.spatial import KDTree

    points = KDTree([(rng.random(), rng.random()) for _ in range(n)])
    within((points.count_neighbors(points, radius) - n) // 2, MAX_EDGES, "edges")
    return sorted(points.query_pairs(radius))


def mycielski_edges(n: int) -> tuple[Edge, ...]:
    """Return the edges among the first n vertices of Mycielski's graphs, each of which starts with the one before.

    A step gives every vertex a twin with the same neighbours, and joins the twins to one more vertex.
    """
    steps = (n // 3).bit_length()
    within((7 * 3**steps + 1) // 2 - 3 * 2**steps, MAX_EDGES, "edges")
    size, edges = 2, [(0, 1)] if n > 1 else []
    while size < n:
        to_twins = [(u, size + v) for edge in edges for u, v in (edge, edge[::-1]) if size + v < n]
        edges += to_twins + [(size + v, 2 * size) for v in range(size) if 2 * size < n]
        size = 2 * size + 1
    return tuple(sorted(edges))


def queen_edges(side: int) -> tuple[Edge, ...]:
    """Return the pairs of squares in one row, column or diagonal. A square's number is row * side + column."""
    within(side * (side - 1) * (5 * side - 1) // 3, MAX_EDGES, "edges")
    lines: dict[tuple[int, int], list[int]] = {}
    for square in range(side * side):
        row, column = divmod(square, side)
        for line in enumerate((row, column, row + column, row - column)):
            lines.setdefault(line, []).append(square)
    return tuple(sorted(pair for squares in lines.values() for pair in combinations(squares, 2)))


def _with_few_colors(n: int, edges: Iterable[Edge], rng: Random) -> Coloring:
    """Return the graph with as many colours as a greedy colouring uses, or a few less, which may be too few."""
    graph = Coloring(n, tuple(edges))
    greedy = max(greedy_coloring(graph.successors())) + 1
    return replace(graph, colors=greedy - rng.randint(0, (greedy + 2) // 4))


def random_graph(size: int, rng: Random, *, density: float = 0.5) -> Coloring:
    """A random graph in which the share `density` of all pairs of vertices is joined."""
    return _with_few_colors(size, random_edges(size, density * size * (size - 1) / 2, rng), rng)


def planted(size: int, rng: Random, *, classes: int = 4, degree: float = 9.0) -> Coloring:
    """A hidden colouring with `classes` colours, and about `degree` edges at each vertex."""
    whole("classes", classes, 2)
    hidden = [place % classes for place in rng.sample(range(size), size)]
    drawn = random_edges(size, degree * size / 2 * classes / (classes - 1), rng)
    return Coloring(size, tuple((u, v) for u, v in drawn if hidden[u] != hidden[v]), colors=classes)


def geometric(size: int, rng: Random, *, radius: float = 0.4) -> Coloring:
    """Random points in the unit square, joined if they are within `radius` of each other."""
    return _with_few_colors(size, geometric_edges(size, radius, rng), rng)


def mycielski(size: int, rng: Random) -> Coloring:
    """No triangles, yet one more colour is needed at 5, 11, 23, 47, ... vertices. `colors` is one too few."""
    return Coloring(size, mycielski_edges(size), colors=max(1, ((size + 1) // 3).bit_length()))


def queen(size: int, rng: Random) -> Coloring:
    """The squares of a board with side `size`, joined by queen's moves. `colors` is the side."""
    return Coloring(size * size, queen_edges(size), colors=size)


def any_density(size: int, rng: Random) -> Coloring:
    """A graph without loops or repeats, from no edges to all, with each edge either way round and in any order."""
    edges = [rng.choice([(u, v), (v, u)]) for u, v in random_edges(size, rng.random() * size * size / 2, rng)]
    graph = _with_few_colors(size, rng.sample(edges, len(edges)), rng)
    return replace(graph, colors=graph.palette + rng.choice((0, 0, 0, 1, 2)))


def multigraph(size: int, rng: Random) -> Coloring:
    """A graph with repeated edges, and sometimes a loop."""
    graph = any_density(size, rng)
    repeats = [rng.choice([(u, v), (v, u)]) for u, v in graph.edges if rng.random() < 0.5]
    loops = [(rng.randrange(size),) * 2] if not repeats or rng.random() < 0.25 else []
    return replace(graph, edges=(*graph.edges, *repeats, *loops))


def shrink(graph: Coloring) -> Iterator[Coloring]:
    """Yield smaller graphs, and fewer colours. A vertex that is joined to all others can go only with its colour."""
    yield from shrink_graph(graph)
    if graph.colors and graph.colors > 1:
        yield from (replace(graph, colors=fewer + 1) for fewer in lower(graph.colors - 1))
        yield from shrink_graph(replace(graph, colors=graph.colors - 1))


def describe(graph: Coloring, notation: Notation) -> str:
    facts = [counted(graph.n, "vertex", "vertices"), counted(len(graph.edges), "edge")]
    if graph.colors:
        facts.append(counted(graph.colors, "colour"))
    if graph.has_loop:
        looped = next(u for u, v in graph.edges if u == v)
        facts.append(f"and a loop at vertex {notation.name(looped)[:40]}, which leaves no colouring")
    return ", ".join(facts)


def text(graph: Coloring) -> str:
    return f"{graph.n} {len(graph.edges)} {graph.colors or 0}\n" + "".join(f"{u} {v}\n" for u, v in graph.edges)


def show(graph: Coloring, colors: Solution, notation: Notation) -> str:
    classes = defaultdict(list)
    for vertex, color in enumerate(colors):
        classes[color].append(notation.name(vertex))
    return "\n".join(f"Colour {color}: {', '.join(classes[color])}" for color in sorted(classes))


PROBLEM = Problem(
    name="coloring",
    instance=Coloring,
    tasks=("optimize", "find", "count"),
    task_fields={"colors": ("find", "count")},
    families={
        "random": Family(random_graph, {"optimize": (10, 15, 20, 24), "find": (8, 12, 16), "count": (6, 8, 10)}),
        "planted": Family(planted, {"optimize": (15, 20, 25, 30), "find": (20, 25, 30), "count": (12, 16, 20)}),
        "geometric": Family(geometric, {"optimize": (9, 12, 15), "find": (8, 10, 12), "count": (4, 6, 8)}),
        "mycielski": Family(mycielski, {"optimize": (5, 11, 23), "find": (5, 11, 23)}, seeded=False),
        "queen": Family(queen, {"optimize": (3, 4, 5, 6), "find": (3, 4, 5), "count": (3, 4, 5)}, seeded=False),
        "any-density": Family(any_density),
        "multigraph": Family(multigraph),
    },
    check=check,
    objective=lambda graph, colors: len(set(colors)),
    minimize=True,
    tolerance=0,
    size=lambda graph: graph.n,
    brute_force=brute_force,
    known=known,
    trivial=lambda graph: [greedy_coloring(graph.successors())],
    shrink=shrink,
    mutate=mutate_graph,
    quirks=lambda graph: {"tiny": graph.n < 3, "multigraph": graph.is_multigraph, "loops": graph.has_loop},
    remarks=("loops",),
    read=partial(detect, formats=COLORING_FORMATS),
    formats=by_name(COLORING_FORMATS),
    describe=describe,
    text=text,
    show=show,
    draw=lambda graph, colors, notation: draw_coloring(colors, graph.edges, [*map(notation.name, range(graph.n))]),
    sketch=sketch_graph,
)
