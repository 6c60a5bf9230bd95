"""The travelling salesman: find the shortest round trip. A solution lists the cities in order, from 0.

One city is a trip of length 0. With two, the trip goes there and back.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations, pairwise, permutations
from random import Random

import numpy as np

from backbench.core.contract import Solution
from backbench.core.errors import counted
from backbench.core.input_limits import MAX_MATRIX_ROWS, MAX_POINTS, within
from backbench.core.problem import Family, Problem
from backbench.core.records import Notation
from backbench.formats.detection import by_name, detect
from backbench.formats.tsp import tsp_formats

from .choices import LARGEST_ORDINARY, near_a_word_limit
from .cities import Cities as Cities  # its public name is backbench.problems.tsp.Cities
from .fields import whole
from .mutations import nudged
from .route_picture import draw_route
from .steps import lower, replaced, spans, without


def check(cities: Cities, tour: Solution) -> str | None:
    if sorted(tour) != list(range(cities.n)):
        return f"it does not list each of the {cities.n} cities once"
    return "it does not start at city 0" if tour[0] else None


def length(cities: Cities, tour: Solution) -> int:
    return sum(cities.legs(tour))


def brute_force(cities: Cities) -> list[Solution] | None:
    """Return a shortest of all the orders."""
    if cities.n > 8:
        return None
    distance = cities.distances()
    tours = ((0, *rest) for rest in permutations(range(1, cities.n)))
    return [min(tours, key=lambda tour: sum([distance[u][v] for u, v in pairwise((*tour, 0))]))]


def trivial(cities: Cities) -> Iterator[list[int]]:
    """Yield the cities in their own order, and the tour that always goes to the nearest."""
    yield list(range(cities.n))
    if cities.n <= 200:
        distance, tour, left = cities.distances(), [0], set(range(1, cities.n))
        while left:
            tour.append(min(left, key=distance[tour[-1]].__getitem__))
            left.remove(tour[-1])
        yield tour


def uniform(size: int, rng: Random, *, side: int = 1000) -> Cities:
    """Points anywhere in a square."""
    within(size, MAX_POINTS, "cities")
    return Cities(points=tuple((rng.randint(0, side), rng.randint(0, side)) for _ in range(size)))


def clustered(size: int, rng: Random, *, side: int = 1000, cluster: int = 10) -> Cities:
    """Points scattered around random centres, about `cluster` of them around each."""
    within(size, MAX_POINTS, "cities")
    centres = uniform(max(2, size // whole("cluster", cluster, 1)), rng, side=side).points
    spread = side / (10 * len(centres) ** 0.5)
    return Cities(points=tuple(tuple(round(rng.gauss(x, spread)) for x in rng.choice(centres)) for _ in range(size)))


def _drawn(size: int, draw: Callable[[], int], is_symmetric: bool = True) -> Cities:
    within(size, MAX_MATRIX_ROWS, "cities in a matrix")
    matrix = [[0] * size for _ in range(size)]
    for u, v in combinations(range(size), 2):
        matrix[u][v] = draw()
        matrix[v][u] = matrix[u][v] if is_symmetric else draw()
    return Cities(tuple(map(tuple, matrix)))


def random(size: int, rng: Random, *, largest: int = 99) -> Cities:
    """A symmetric matrix of distances from 1 to `largest`, in which a detour may be shorter."""
    return _drawn(size, partial(rng.randint, 1, whole("largest", largest, 1)))


def asymmetric(size: int, rng: Random, *, largest: int = 99) -> Cities:
    """A matrix of distances from 1 to `largest`, drawn anew for the way back."""
    return _drawn(size, partial(rng.randint, 1, whole("largest", largest, 1)), is_symmetric=False)


def ties(size: int, rng: Random) -> Cities:
    """Positive one-digit distances, so that many tours are equally long."""
    return random(size, rng, largest=rng.choice((2, 3, 5, 9)))


def zeros(size: int, rng: Random) -> Cities:
    """Some cities are no distance apart."""
    return _drawn(size, partial(rng.choice, (0, 0, 1, 2, 3, 5, 9)))


def word_limits(size: int, rng: Random) -> Cities:
    """Distances of five to seven digits, or near 2^31, 2^53 and the like."""
    if rng.random() < 0.4:
        return random(size, rng, largest=10 ** rng.randint(5, 7))
    return _drawn(size, partial(rng.choice, near_a_word_limit(20, rng)))


def shrink(cities: Cities) -> Iterator[Cities]:
    """Points stay points, because a solver may read them."""
    return _shrink_matrix(cities) if cities.matrix else _shrink_points(cities)


def _shrink_points(cities: Cities) -> Iterator[Cities]:
    points = cities.points
    yield from (replace(cities, points=without(points, span)) for span in spans(cities.n) if len(span) < cities.n)
    yield replace(cities, scale=1)
    for divisor in (100, 10, 3, 2, 1):
        yield replace(cities, points=tuple(tuple(int(x / divisor) for x in point) for point in points))
    for city, point in enumerate(points):
        for axis, x in enumerate(point):
            for less in lower(int(abs(x))):
                yield replace(cities, points=replaced(points, city, replaced(point, axis, less if x > 0 else -less)))


def _shrink_matrix(cities: Cities) -> Iterator[Cities]:
    matrix, n = cities.matrix, cities.n
    for span in spans(n):
        if len(span) < n:
            yield Cities(tuple(without(row, span) for row in without(matrix, span)))
    yield Cities(tuple(tuple(map(min, row, column)) for row, column in zip(matrix, zip(*matrix))))
    # Every tour has n legs, so taking the same from each distance keeps the tours in their order.
    spare = min((x for row in matrix for x in row if x), default=1) - 1
    yield Cities(tuple(tuple(max(0, x - spare) for x in row) for row in matrix))
    for divisor in (1000, 10, 3, 2):
        yield Cities(tuple(tuple(-(-x // divisor) for x in row) for row in matrix))
    is_symmetric = cities.is_symmetric
    for u, v in combinations(range(n), 2) if is_symmetric else permutations(range(n), 2):
        for less in lower(matrix[u][v]):
            rows = replaced(matrix, u, replaced(matrix[u], v, less))
            yield Cities(replaced(rows, v, replaced(rows[v], u, less)) if is_symmetric else rows)


def mutate(cities: Cities, rng: Random) -> Cities:
    """Move a point, or change one distance. A symmetric matrix stays so."""
    u, v, matrix = rng.randrange(cities.n), rng.randrange(cities.n), cities.matrix
    if cities.points:
        moved = tuple(nudged(int(x), rng, [int(near)]) for x, near in zip(cities.points[u], cities.points[v]))
        return replace(cities, points=replaced(cities.points, u, moved))
    distance = nudged(matrix[u][v], rng, matrix[u])
    rows = replaced(matrix, u, replaced(matrix[u], v, distance))
    return Cities(replaced(rows, v, replaced(rows[v], u, distance)) if cities.is_symmetric else rows)


def quirks(cities: Cities) -> dict[str, bool]:
    table = np.array(cities.matrix, float) if cities.matrix else cities.array()
    return {
        "tiny": cities.n < 3,
        "zeros": bool(np.count_nonzero(table) < cities.n * (cities.n - 1)),
        "asymmetric": not cities.is_symmetric,
        "large-numbers": bool(table.max() > LARGEST_ORDINARY),
    }


def describe(cities: Cities, notation: Notation) -> str:
    kind = f"metric {cities.metric}" if cities.points else "symmetric" if cities.is_symmetric else "asymmetric"
    return f"{counted(cities.n, 'city', 'cities')}, {kind}"


def show(cities: Cities, tour: Solution, notation: Notation) -> str:
    return " -> ".join(map(notation.name, (*tour, 0)))


def matrix_text(cities: Cities) -> str:
    return "".join(" ".join(map(str, row)) + "\n" for row in cities.distances())


FORMATS = tsp_formats(lambda fields: matrix_text(Cities(**fields)))
PROBLEM = Problem(
    name="tsp",
    instance=Cities,
    tasks=("optimize",),
    families={
        "uniform": Family(uniform, (6, 9, 12, 14)),
        "clustered": Family(clustered, (6, 8, 10, 12)),
        "random": Family(random, (6, 9, 12, 15)),
        "asymmetric": Family(asymmetric, (6, 9, 12, 15)),
        "ties": Family(ties),
        "zeros": Family(zeros),
        "word-limits": Family(word_limits),
    },
    check=check,
    objective=length,
    minimize=True,
    size=lambda cities: cities.n,
    brute_force=brute_force,
    trivial=trivial,
    shrink=shrink,
    mutate=mutate,
    quirks=quirks,
    read=partial(detect, formats=FORMATS),
    formats=by_name(FORMATS),
    describe=describe,
    decimals=(("matrix", "scale"),),
    text=lambda cities: f"{cities.n}\n{matrix_text(cities)}",
    show=show,
    draw=draw_route,
)
