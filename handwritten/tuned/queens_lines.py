"""Completes a board of any size by branching on the row or column with the fewest safe squares.

Every free row and every free column needs a queen, so trying each safe square of any one of them loses
nothing, and a line without a safe square ends the branch. The number of safe squares on each line is kept up
to date, at a cost for each queen that is linear in the free rows. Rows and columns are treated alike, as
*axes* 0 and 1.

A node is a queen put on a safe square.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .compiling import kernel
from .queens_board import Integers, Job, Placement, Progress

SLICE_EFFORT = 500_000
"""Effort is counted in lines looked at, which unlike nodes take about the same time on any board."""
GUESSES_PER_ROW = 64

# `taken[kind, index]` says whether a queen stands on a line.
COLUMN, SUM, DIFFERENCE = range(3)
# The trail has for each depth: the axis of the line branched on, the place in `lines` that this line came
# from, and the place of the crossing line now being tried.
AXIS, ORIGIN, CROSSING = range(3)
# The cursor: how many rows have had their safe squares counted, the depth, and whether it was just entered.
SURVEYED, DEPTH, ENTERED = range(3)

Taken = NDArray[np.bool_]


class Slice(NamedTuple):
    solutions: int
    nodes: int
    finished: bool


class LineSearch:
    """A search that can be paused. `lines[axis, :depth]` hold its queens, and the rest are still free."""

    def __init__(self, placement: Placement, rng: np.random.Generator | None = None) -> None:
        """Start a search from `placement`. With `rng`, ties between lines and the order of squares are random."""
        self._placement = placement.copy()
        self._taken = np.zeros((3, 2 * len(placement)), np.bool_)
        self._lines = _free_lines(placement, self._taken)
        if rng:
            rng.permuted(self._lines, axis=1, out=self._lines)
        self._safe = np.zeros((2, len(placement)), np.int64)
        self._trail = np.empty((self._lines.shape[1], 3), np.int64)
        self._cursor = np.array([0, 0, 1], np.int64)

    def guess(self, spare: int) -> int:
        """Before searching, fix queens at random in all but about `spare` rows, and return how many.

        This may lose solutions, so the search then proves nothing by failing.
        """
        guessed = _guess(self._lines, self._taken, self._placement, spare)
        self._lines = self._lines[:, guessed:].copy()
        return guessed

    def advance(self, effort: int, *, pause_at_solution: bool) -> Slice:
        state = self._lines, self._taken, self._safe, self._trail, self._cursor
        return Slice(*_advance(*state, effort, pause_at_solution))

    def solution(self) -> Placement:
        """Return the solution at which the search has paused."""
        self._placement[self._lines[0]] = self._lines[1]
        return self._placement


def line_jobs(placement: Placement) -> Iterator[Job]:
    """Return a counting job for each safe square of the first free row, which `placement` must have."""
    taken = np.zeros((3, 2 * len(placement)), np.bool_)
    rows, columns = _free_lines(placement, taken).tolist()
    return (_count(placement, rows[0], column) for column in columns if _clear(taken, rows[0], column))


def _count(placement: Placement, row: int, column: int) -> Job:
    extended = placement.copy()
    extended[row] = column
    lines, finished = LineSearch(extended), False
    yield Progress(0, 1)
    while not finished:
        solutions, nodes, finished = lines.advance(SLICE_EFFORT, pause_at_solution=False)
        yield Progress(solutions, nodes)


@kernel
def _mark(taken: Taken, row: int, column: int, value: bool) -> None:
    n = taken.shape[1] // 2
    taken[COLUMN, column] = taken[SUM, row + column] = taken[DIFFERENCE, n + row - column] = value


@kernel
def _clear(taken: Taken, row: int, column: int) -> bool:
    """Return whether both diagonals through a square are free."""
    n = taken.shape[1] // 2
    return not (taken[SUM, np.uint64(row + column)] | taken[DIFFERENCE, np.uint64(n + row - column)])


@kernel
def _swap(lines: Integers, axis: int, first: int, second: int) -> None:
    lines[axis, first], lines[axis, second] = lines[axis, second], lines[axis, first]


@kernel
def _free_lines(placement: Placement, taken: Taken) -> Integers:
    """Mark the lines of the queens, and list the free rows and the free columns."""
    free = len(placement)
    for row, column in enumerate(placement):
        if column >= 0:
            _mark(taken, row, column, True)
            free -= 1
    lines = np.empty((2, free), np.int64)
    rows = columns = 0
    for line in range(len(placement)):
        if placement[line] < 0:
            lines[0, rows] = line
            rows += 1
        if not taken[COLUMN, line]:
            lines[1, columns] = line
            columns += 1
    return lines


@kernel
def _guess(lines: Integers, taken: Taken, placement: Placement, spare: int) -> int:
    """Give each row the first safe one of the next few free columns, and move both to the front."""
    free = lines.shape[1]
    placed = crossing = 0
    for place in range(free):
        if free - placed <= spare:
            break
        row = lines[0, place]
        for _ in range(GUESSES_PER_ROW):
            crossing = crossing + 1 if placed <= crossing + 1 < free else placed
            column = lines[1, crossing]
            if _clear(taken, row, column):
                _mark(taken, row, column, True)
                placement[row] = column
                _swap(lines, 0, placed, place)
                _swap(lines, 1, placed, crossing)
                placed += 1
                break
    return placed


@kernel
def _recount(lines: Integers, taken: Taken, safe: Integers, depth: int, change: int) -> None:
    """Add `change` to the counts of the lines through each safe square that the queen of `depth` attacks.

    The queen must be unmarked. Its own two lines keep their counts, which hold again once it is removed.
    """
    n = safe.shape[1]
    queen_row, queen_column = lines[0, depth], lines[1, depth]
    for place in range(depth + 1, lines.shape[1]):
        row, column = lines[0, place], lines[1, place]
        safe[1, column] += change * _clear(taken, queen_row, column)
        attacked = int(_clear(taken, row, queen_column))
        for diagonal in (queen_column + row - queen_row, queen_column - row + queen_row):
            if 0 <= diagonal < n and not taken[COLUMN, diagonal]:
                was_safe = _clear(taken, row, diagonal)
                safe[1, diagonal] += change * was_safe
                attacked += was_safe
        safe[0, row] += change * attacked


@kernel
def _choose_line(lines: Integers, safe: Integers, trail: Integers, depth: int) -> None:
    """Move the free line with the fewest safe squares to `depth`, with no square tried yet."""
    fewest, best_axis, best_place = safe.shape[1] + 1, 0, depth
    for axis in range(2):
        for place in range(depth, lines.shape[1]):
            if safe[axis, lines[axis, place]] < fewest:
                fewest, best_axis, best_place = safe[axis, lines[axis, place]], axis, place
    _swap(lines, best_axis, depth, best_place)
    trail[depth, AXIS], trail[depth, ORIGIN], trail[depth, CROSSING] = best_axis, best_place, depth - 1


@kernel
def _place_next(lines: Integers, taken: Taken, safe: Integers, trail: Integers, depth: int) -> bool:
    """Put a queen on the next safe square of the chosen line, if it has one."""
    axis = trail[depth, AXIS]
    line = lines[axis, depth]
    for crossing in range(trail[depth, CROSSING] + 1, lines.shape[1]):
        other = lines[1 - axis, crossing]
        row, column = (other, line) if axis else (line, other)
        if _clear(taken, row, column):
            trail[depth, CROSSING] = crossing
            _swap(lines, 1 - axis, depth, crossing)
            _recount(lines, taken, safe, depth, -1)
            _mark(taken, row, column, True)
            return True
    return False


@kernel
def _lift(lines: Integers, taken: Taken, safe: Integers, trail: Integers, depth: int) -> None:
    """Undo `_place_next`, the order of `lines` included, so that no square is tried twice or missed."""
    _mark(taken, lines[0, depth], lines[1, depth], False)
    _recount(lines, taken, safe, depth, 1)
    _swap(lines, 1 - trail[depth, AXIS], depth, trail[depth, CROSSING])


@kernel
def _advance(
    lines: Integers,
    taken: Taken,
    safe: Integers,
    trail: Integers,
    cursor: Integers,
    effort: int,
    pause_at_solution: bool,
) -> tuple[int, int, bool]:
    """Search until `effort` is spent. Return the new solutions and nodes, and whether the search is over."""
    free = lines.shape[1]
    while cursor[SURVEYED] < free and effort > 0:
        row = lines[0, cursor[SURVEYED]]
        squares = 0
        for column in lines[1]:
            is_safe = _clear(taken, row, column)
            safe[1, column] += is_safe
            squares += is_safe
        if not squares:
            return 0, 0, True
        safe[0, row] = squares
        cursor[SURVEYED] += 1
        effort -= free // 4  # a square costs less than a line

    depth, entered = cursor[DEPTH], cursor[ENTERED]
    solutions = nodes = 0
    while depth >= 0 and effort > 0:
        effort -= free - depth + 1
        if depth == free and entered:
            solutions, entered = solutions + 1, 0
            if pause_at_solution:
                break
        if depth < free:
            if entered:
                _choose_line(lines, safe, trail, depth)
            else:
                _lift(lines, taken, safe, trail, depth)
            if _place_next(lines, taken, safe, trail, depth):
                depth, entered, nodes = depth + 1, 1, nodes + 1
                continue
            _swap(lines, trail[depth, AXIS], depth, trail[depth, ORIGIN])
        depth, entered = depth - 1, 0
    cursor[DEPTH], cursor[ENTERED] = depth, entered
    return solutions, nodes, depth < 0
