"""Knight's tours: every start on small boards, a large board, a count, and the models."""

from collections.abc import Iterable, Iterator
from itertools import product

from backbench.problems.knight import Knight

from .runs import decided, measure
from .targets import Target


def targets() -> Iterator[Target]:
    rectangles = _every_start(product(range(1, 13), repeat=2))
    runs = measure("knight", ["tuned"], instances=rectangles)
    yield decided("knight: tuned decides every start up to 12 x 12, open and closed", runs)
    squares = _every_start((side, side) for side in range(1, 31))
    runs = measure("knight", ["tuned"], instances=squares)
    yield decided("knight: tuned decides every start on square boards up to 30, open and closed", runs)
    large = [Knight(500, 500), Knight(500, 500, (123, 321)), Knight(500, 500, closed=True)]
    runs = measure("knight", ["tuned"], instances=large)
    yield decided("knight: tuned finds open and closed tours of 500 x 500", runs, "yes")
    runs = measure("knight", ["tuned"], "count", instances=[Knight(6, 6)], repeat=3)
    yield decided("knight: tuned counts the 524,486 tours from a corner of 6 x 6", runs, "524486")
    runs = measure("knight", ["cpsat"], instances=[Knight(24, 24, closed=True)], repeat=3)
    yield decided("knight: cpsat finds a closed 24 x 24 tour", runs, "yes")
    runs = measure("knight", ["pyconstraint"], instances=[Knight(8, 8)], repeat=3)
    yield decided("knight: pyconstraint finds an open 8 x 8 tour", runs, "yes")


def _every_start(shapes: Iterable[tuple[int, ...]]) -> list[Knight]:
    return [
        Knight(rows, cols, (row, column), closed)
        for rows, cols in shapes
        for row, column, closed in product(range(rows), range(cols), (False, True))
    ]
