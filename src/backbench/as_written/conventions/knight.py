"""How knight's tour solvers are called, and what they give back."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from backbench.problems.knight import Knight

from .definition import Argument, Conventions
from .forms import NO_SOLUTION, Decoded, Form, numbers, pairs, table
from .queens import SIDE


def _needs(board: Knight) -> set[str]:
    facts = {"side": True, "cols": board.rows != board.cols, "start": board.start != (0, 0), "closed": board.closed}
    return {fact for fact, is_needed in facts.items() if is_needed}


def _steps(board: Knight, data: Any) -> Decoded:
    """A grid with the number of the move on each square, from 0 or from 1."""
    cells = table(data, board.rows, board.cols) or [None]
    steps = numbers([int(cell) if isinstance(cell, str) and cell.lstrip("-").isdecimal() else cell for cell in cells])
    if steps is None or max(steps) > board.squares:  # a corner of a larger board
        return None
    if min(steps) < 0 or steps.count(0) > 1 or (0 in steps and max(steps) == 1 < board.squares - 1):
        return NO_SOLUTION  # it has unvisited squares
    return sorted(range(board.squares), key=steps.__getitem__)


def _squares(first: int, step: int) -> Form:
    def decode(board: Knight, data: Any) -> Decoded:
        squares = [square[::step] for square in pairs(data, board.squares) or ()]
        if squares and all(0 <= row - first < board.rows and 0 <= col - first < board.cols for row, col in squares):
            return [(row - first) * board.cols + col - first for row, col in squares]
        return None

    return decode


def _numbered(board: Knight, data: Any) -> Decoded:
    tour = numbers(data, board.squares)
    return tour if tour and sorted(tour) == list(range(board.squares)) else None


def _own_start(board: Knight, tour: Sequence[int], told: set[str]) -> Knight:
    is_free = "start" not in told and 0 <= tour[0] < board.squares
    return replace(board, start=divmod(tour[0], board.cols)) if is_free else board


CONVENTIONS = Conventions(
    words=r"knight|tour|kt|warnsdorf",
    arguments=[
        Argument("n", SIDE, r"m|k"),
        Argument("rows", r"(n|num)?rows|height", r"n|m|r|h"),
        Argument("cols", r"(n|num)?(cols|columns)|width", r"n|m|c|w"),
        Argument("start", r"start(ing)?(pos|position|square|cell)?|pos|position"),
        Argument("row", r"(start|s|init|initial)?(row|r|x)(0|start)?"),
        Argument("column", r"(start|s|init|initial)?(col|column|c|y)(0|start)?"),
        Argument("closed", r"(is)?closed"),
    ],
    needs=_needs,
    views={"n": lambda board: board.rows, "row": lambda board: board.start[0], "column": lambda board: board.start[1]},
    conveys={"n": {"side"}, "rows": {"side"}, "column": {"start"}},
    layouts=["n", "args: n", "n row column", "n row+1 column+1", "rows cols", "rows cols row column"],
    forms={
        "a grid of moves": _steps,
        **{f"squares from {first}": _squares(first, 1) for first in (0, 1)},
        **{f"squares from {first}, column first": _squares(first, -1) for first in (0, 1)},
        "squares' numbers": _numbered,
    },
    grid=lambda board: (board.rows, board.cols),
    own_choice=_own_start,
    probes=lambda task: [
        *(Knight(side, side) for side in (5, 4, 3)),
        *(Knight(5, 5, start) for start in ((2, 2), (0, 4))),
        *(Knight(rows, cols) for rows, cols in ((3, 4), (4, 3), (6, 6))),
    ],
)
