"""The instance of the travelling salesman problem."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from backbench.core.errors import unknown
from backbench.core.input_limits import MAX_MATRIX_ROWS, MAX_POINTS, within

from .fields import freeze, listed, whole, wholes
from .metrics import METRICS

MAX_COORDINATE = 10**14  # times the scale. Doubles then still hold every whole distance
BLOCK = 64  # rows measured at once, which keeps the arrays in between small


@dataclass(frozen=True)
class Cities:
    """Either a matrix, with the distance from each row's city to each column's, or points with a metric.

    The length between two points is multiplied by `scale`, and then rounded. From a city to itself it is 0.
    """

    matrix: tuple[tuple[int, ...], ...] = ()
    points: tuple[tuple[float, ...], ...] = ()
    metric: str = "EUC_2D"
    scale: int = 1

    def __post_init__(self) -> None:
        rows, points = listed("matrix", self.matrix), listed("points", self.points)
        if bool(rows) == bool(points):
            raise ValueError("give either matrix or points, with at least one city")
        if not isinstance(self.metric, str) or (metric := self.metric.upper()) not in METRICS:
            raise ValueError(str(unknown("metric", str(self.metric), METRICS)))
        scale = whole("scale", self.scale, 1, MAX_COORDINATE)
        if rows and (metric, scale) != (Cities.metric, Cities.scale):
            raise ValueError("metric and scale are for points, and this is a matrix")
        within(len(rows), MAX_MATRIX_ROWS, "cities in a matrix")
        within(len(points), MAX_POINTS, "cities")
        matrix = tuple(_row(city, row, len(rows)) for city, row in enumerate(rows))
        places = tuple(_point(point, metric, scale) for point in points)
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
        """Return the full matrix as a new array. Raises OverflowError if a distance needs more than 63 bits."""
        if self.matrix:
            return np.array(self.matrix, np.int64)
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
