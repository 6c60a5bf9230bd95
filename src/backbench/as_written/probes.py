"""The small instances on which a guess at an interface is tried.

On them, a misread interface must be unlikely to give the right answer.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from random import Random

from backbench.core.contract import Task
from backbench.problems import coloring, hamilton, knapsack, loading, tsp
from backbench.problems.graph import Graph, random_edges


def knapsack_probes(task: Task) -> Iterator[knapsack.Knapsack]:
    """Each optimum leaves out an item, takes two or more, and differs from every number in the instance."""
    rng = Random(0)
    for n in (3, 3, 3, 4, 3, 3, 4, 5, 4, 3, 5, 4, 6, 4, 5, 6):
        while True:
            weights, values = rng.sample(range(3, 10), n), rng.sample(range(21, 99), n)
            sack = knapsack.Knapsack(tuple(weights), tuple(values), rng.randint(9, 17))
            (best,) = knapsack.brute_force(sack) or []
            if 1 < sum(best) < n and knapsack.objective(sack, best) not in values:
                break
        yield sack


def loading_probes(task: Task) -> Iterator[loading.Loading]:
    """Under `optimize`, no best load is a number of the instance. Under `find`, every other one has no solution."""
    for index, rng in enumerate(map(Random, count())):
        weights = tuple(rng.sample(range(5, 40), rng.randint(3, 6)))
        first = rng.randint(sum(weights) // 2, sum(weights) - 5)
        second = sum(weights) - first - 1 if task == "find" and index % 2 else sum(weights)
        cargo = loading.Loading(weights, (first, second))
        if all(loading.first_load(cargo, best) not in (*weights, first) for best in loading.brute_force(cargo) or ()):
            yield cargo


def hamilton_probes(task: Task) -> Iterator[Graph]:
    """Two graphs with a cycle to each without, so sparse that an order of the vertices is seldom one by chance."""
    found = 0
    for rng in map(Random, count()):
        n = rng.randint(6, 7)
        graph = Graph(n, tuple(random_edges(n, rng.randint(n, n + 4), rng)))
        is_telling = all(graph.successors()) and hamilton.check(graph, tuple(range(n))) is not None
        if is_telling and bool(hamilton.brute_force(graph)) == (found % 3 < 2):
            found += 1
            yield graph


def coloring_probes(task: Task) -> Iterator[coloring.Coloring]:
    """Graphs that need 2 to 5 colours equally often. Where `colors` is needed, it may be one too many or too few.

    Their sizes say little about their answers, or a vertex's number could pass for the answer.
    """
    rng = Random(0)
    for index in range(16):
        graph, fewest = coloring.Coloring(1, ()), 2 + index % 4
        while len({*(coloring.brute_force(graph) or [()])[0]}) != fewest or not all(graph.successors()):
            n = rng.randint(fewest + 2, 7)
            graph = coloring.Coloring(n, tuple(random_edges(n, rng.randint(n - 1, n * (n - 1) // 2), rng)))
        yield graph if task == "optimize" else replace(graph, colors=fewest + (0, 1, -1)[index % 3])


def tsp_probes(task: Task) -> Iterator[tsp.Cities]:
    """Matrices, and then points for code that takes no matrix. The cities' own order is never the shortest."""
    rng = Random(0)
    for draw in (partial(tsp.random, largest=60), partial(tsp.uniform, side=300)):
        for n in (4, 4, 5, 5, 4, 6) * 3:
            while True:
                cities = draw(n, rng)
                (best,) = tsp.brute_force(cities) or []
                if tsp.length(cities, best) + n < tsp.length(cities, tuple(range(n))):
                    break
            yield cities
