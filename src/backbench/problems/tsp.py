"""The travelling salesman: find the shortest round trip. A solution lists the cities in order, from 0.

One city is a trip of length 0. With two, the trip goes there and back. Distances are whole numbers, given as a matrix
or measured between points. All the metrics but the last are TSPLIB's, and round as its specification says.
"""

import reprlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from itertools import combinations, pairwise, permutations
from math import cos, radians
from numbers import Real
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from backbench.core.contract import Solution
from backbench.core.errors import TooLargeError, counted, unknown
from backbench.core.input_limits import MAX_COORDINATE, MAX_MATRIX_ROWS, MAX_MEASURED_POINTS, MAX_POINTS, within
from backbench.core.problem import Family, Problem
from backbench.core.records import Notation
from backbench.formats.detection import by_name, detect
from backbench.formats.tsp import tsp_formats

from .choices import LARGEST_ORDINARY, near_a_word_limit
from .fields import freeze, listed, whole, wholes
from .pictures import Point, draw_round_trip
from .steps import lower, nudged, replaced, spans, without

Floats = NDArray[np.float64]
"""For points, the first axis runs over the coordinates."""


class Metric(NamedTuple):
    dimensions: int
    length: Callable[[Floats, Floats], Floats]
    rounded: Callable[[Floats], Floats] = lambda length: np.floor(length + 0.5)
    is_on_globe: bool = False
    """Whether a point is a latitude and a longitude."""


def _squared(a: Floats, b: Floats) -> Floats:
    return np.asarray(((a - b) ** 2).sum(axis=0))


def _straight(a: Floats, b: Floats) -> Floats:
    return np.sqrt(_squared(a, b))


def _manhattan(a: Floats, b: Floats) -> Floats:
    return np.asarray(abs(a - b).sum(axis=0))


def _maximum(a: Floats, b: Floats) -> Floats:
    return np.asarray(abs(a - b).max(axis=0))


def _geo(a: Floats, b: Floats) -> Floats:
    """Kilometres between points in degrees and minutes: 16.47 is 16° 47'."""
    # The published optima rest on this value of pi, and on degrees that are truncated, not rounded.
    a, b = (3.141592 * (np.trunc(x) + 5 * (x - np.trunc(x)) / 3) / 180 for x in (a, b))
    across, apart, together = np.cos(a[1] - b[1]), np.cos(a[0] - b[0]), np.cos(a[0] + b[0])
    return np.asarray(6378.388 * np.arccos(np.clip(0.5 * ((1 + across) * apart - (1 - across) * together), -1, 1)))


def _great_circle(a: Floats, b: Floats) -> Floats:
    """Kilometres between points in decimal degrees, by the haversine formula on a sphere of the Earth's mean radius."""
    north, east = np.sin(np.radians(abs(a - b)) / 2) ** 2
    haversine = north + east * (np.cos(np.radians(a[0])) * np.cos(np.radians(b[0])))
    return np.asarray(2 * 6371.0 * np.arcsin(np.sqrt(np.clip(haversine, 0, 1))))


METRICS = {
    "EUC_2D": Metric(2, _straight),
    "EUC_3D": Metric(3, _straight),
    "CEIL_2D": Metric(2, _straight, np.ceil),
    "MAN_2D": Metric(2, _manhattan),
    "MAN_3D": Metric(3, _manhattan),
    "MAX_2D": Metric(2, _maximum),
    "MAX_3D": Metric(3, _maximum),
    "ATT": Metric(2, lambda a, b: np.sqrt(_squared(a, b) / 10), np.ceil),
    "GEO": Metric(2, _geo, lambda length: np.floor(length + 1), is_on_globe=True),
    "GREAT_CIRCLE": Metric(2, _great_circle, is_on_globe=True),
}


BLOCK = 64  # rows measured at once, which keeps the arrays in between small


@dataclass(frozen=True)
class Cities:
    """Either a matrix, with the distance from each row's city to each column's, or points with a metric.

    The length between two points is multiplied by `scale`, and then rounded. From a city to itself it is 0.
    """

    matrix: tuple[tuple[int, ...], ...] = ()
    points: tuple[tuple[float, ...], ...] = ()
    metric: str = ""  # EUC_2D, unless it is given
    scale: int = 1

    def __post_init__(self) -> None:
        rows, points = listed("matrix", self.matrix), listed("points", self.points)
        if bool(rows) == bool(points):
            raise ValueError("give either matrix or points, with at least one city")
        if not isinstance(self.metric, str) or (metric := self.metric.upper() or "EUC_2D") not in METRICS:
            raise ValueError(str(unknown("metric", str(self.metric), METRICS)))
        scale = whole("scale", self.scale, 1, MAX_COORDINATE)
        if rows and (metric, scale) != ("EUC_2D", 1):
            raise ValueError("metric and scale are for points, and this is a matrix")
        within(len(rows), MAX_MATRIX_ROWS, "cities in a matrix")
        within(len(points), MAX_POINTS, "cities")
        matrix = tuple(_row(city, row, len(rows)) for city, row in enumerate(rows))
        places = tuple(_point(point, metric, scale) for point in points)
        if not self.metric and scale == 1 and any(x % 1 for point in places for x in point):
            fix = "give a scale such as 1000, or the metric EUC_2D to round as TSPLIB does"
            raise ValueError(f"these points have decimals, but distances are rounded to whole numbers; {fix}")
        freeze(self, matrix=matrix, points=places, metric=metric, scale=scale)

    @property
    def n(self) -> int:
        return len(self.matrix or self.points)

    @property
    def is_symmetric(self) -> bool:
        return self.matrix == tuple(zip(*self.matrix))

    def distances(self) -> list[list[int]]:
        """Return the full matrix, as new lists."""
        return [list(row) for row in self.matrix] or self.array().tolist()

    def array(self) -> NDArray[np.int64]:
        """Return the full matrix as a new array. Raises OverflowError if a distance needs more than 63 bits.

        Past the limit on a matrix of points, asking for it ends the run as `unsupported`.
        """
        if self.matrix:
            return np.array(self.matrix, np.int64)
        if self.n > MAX_MEASURED_POINTS:
            raise TooLargeError(f"a matrix of distances is needed, and its limit is {MAX_MEASURED_POINTS:,} cities")
        table, points = np.empty((self.n, self.n), np.int64), np.array(self.points, float).T.copy()
        for top in range(0, self.n, BLOCK):
            table[top : top + BLOCK] = self._between(points[:, top : top + BLOCK, None], points[:, None])
        np.fill_diagonal(table, 0)
        return table

    def legs(self, tour: Sequence[int]) -> list[int]:
        """Return the distance from each city of a round trip to the next."""
        onward = [*tour[1:], tour[0]]
        if self.matrix:
            return [self.matrix[u][v] for u, v in zip(tour, onward)]
        points = np.array(self.points, float).T
        return self._between(points[:, list(tour)], points[:, onward]).tolist() if len(tour) > 1 else [0]

    def _between(self, a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.int64]:
        metric = METRICS[self.metric]
        return metric.rounded(self.scale * metric.length(a, b)).astype(np.int64)


def _row(city: int, given: Any, n: int) -> tuple[int, ...]:
    row = listed("a row of matrix", given, n)
    row[city] = 0  # files put anything there, such as 9999 or -1
    return wholes("the distances", row)


def _point(given: Any, metric: str, scale: int) -> tuple[float, ...]:
    point = listed(f"a point under {metric}", given, METRICS[metric].dimensions)
    if not all(isinstance(x, Real | Decimal) and not isinstance(x, bool) and x == x for x in point):
        raise ValueError(f"a point must hold numbers, not {reprlib.repr(point)}")
    if max(map(abs, point)) * scale > MAX_COORDINATE:
        raise ValueError("a coordinate, times the scale, is past the limit of 10^14")
    if metric == "GREAT_CIRCLE" and (abs(point[0]) > 90 or abs(point[1]) > 360):
        raise ValueError(f"{point[0]}, {point[1]} is not a latitude and a longitude in degrees")
    return tuple(int(x) if x == int(x) else float(x) for x in point)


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
    n = cities.n
    if n > MAX_MEASURED_POINTS:  # in sorted order, points in one place are neighbours, and the way home spans the map
        distances = np.array(cities.legs(sorted(range(n), key=cities.points.__getitem__)))
    else:
        distances = (np.array(cities.matrix, float) if cities.matrix else cities.array())[~np.eye(n, dtype=bool)]
    return {
        "tiny": n < 3,
        "zeros": not distances.all(),
        "asymmetric": not cities.is_symmetric,
        "large-numbers": bool(distances.max(initial=0) > LARGEST_ORDINARY),
    }


def describe(cities: Cities, notation: Notation) -> str:
    kind = f"metric {cities.metric}" if cities.points else "symmetric" if cities.is_symmetric else "asymmetric"
    return f"{counted(cities.n, 'city', 'cities')}, {kind}"


def show(cities: Cities, tour: Solution, notation: Notation) -> str:
    return " -> ".join(map(notation.name, (*tour, 0)))


def _on_map(cities: Cities, tour: Solution) -> list[Point]:
    """Return the cities' places with north at the top. A third coordinate is left out."""
    points = [cities.points[city] for city in tour]
    if not METRICS[cities.metric].is_on_globe:
        return [(x, -y) for x, y, *_ in points]
    narrowing = cos(radians(sum(latitude for latitude, _ in points) / len(points)))
    return [(narrowing * longitude, -latitude) for latitude, longitude in points]


def draw_route(cities: Cities, tour: Solution, notation: Notation) -> str:
    return draw_round_trip(tour, cities.legs(tour), _on_map(cities, tour) if cities.points else (), notation)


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
