"""What the queens searches share: a partial placement, and the progress of a count."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from backbench.problems.queens import Queens

Integers = NDArray[np.int64]
Placement = NDArray[np.int64]
"""The column of each row's queen, or -1 for a free row. No two of its queens attack each other."""


class Progress(NamedTuple):
    """The solutions and nodes counted in one slice of work."""

    solutions: int
    nodes: int


Job = Iterator[Progress]
"""An independent part of a count, which runs one slice at each step."""


def fixed_placement(board: Queens) -> Placement | None:
    """Return the fixed queens as a placement, or None if two attack each other."""
    rows = {row for row, _ in board.fixed}
    others = ({column + slope * row for row, column in board.fixed} for slope in (-1, 0, 1))
    if any(len(lines) < len(board.fixed) for lines in (rows, *others)):
        return None
    placement = np.full(board.n, -1, np.int64)
    for row, column in board.fixed:
        placement[row] = column
    return placement
