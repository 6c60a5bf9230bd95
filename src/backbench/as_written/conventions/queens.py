"""How N-queens solvers are called, and what they give back."""

from typing import Any

from backbench.problems.queens import Queens

from .definition import Argument, Conventions
from .forms import NO_SOLUTION, Decoded, Form, numbers, pairs, table

SIDE = r"n|(board|grid)?(size|dim|dimension|side|length)|(number|num|n|no)(of)?(queens|rows)|queens"
MARKS = ("Q", "q", "♛", "♕", "👑", "1", "True", "R", "D", "X", "x", "#", "*", "O", "@", "0")


def _placement(n: int, squares: list[list[int]]) -> Decoded:
    """Return each row's column. If two queens share a row, the list is short, which the checker reports."""
    columns = {square[0]: square[1] for square in squares}
    is_on_board = all(0 <= place < n for square in squares for place in square)
    return [columns[row] for row in sorted(columns)] if is_on_board else None


def _board(board: Queens, data: Any) -> Decoded:
    if (cells := table(data, board.n, board.n)) is None:
        return None
    texts = [str(int(cell > 0) if isinstance(cell, int | float) else cell) for cell in cells]
    if len({*texts}) > 3:  # one for a queen, and one for each colour of square
        return None
    mark = next((mark for mark in MARKS if texts.count(mark) == board.n), None)
    if not mark and (crowd := next((mark for mark in MARKS[:6] if texts.count(mark) > board.n), None)):
        return [index % board.n for index, text in enumerate(texts) if text == crowd]  # fewer may be a step on the way
    squares = [list(divmod(index, board.n)) for index, text in enumerate(texts) if text == mark]
    return _placement(board.n, squares) if mark else NO_SOLUTION


def _columns(first: int) -> Form:
    def decode(board: Queens, data: Any) -> Decoded:
        if (columns := numbers(data, board.n)) is None:
            return None
        if all(column < first for column in columns):
            return NO_SOLUTION
        return _placement(board.n, [[row, column - first] for row, column in enumerate(columns)])

    return decode


def _squares(first: int) -> Form:
    def decode(board: Queens, data: Any) -> Decoded:
        squares = pairs(data, board.n)
        return _placement(board.n, [[row - first, column - first] for row, column in squares]) if squares else None

    return decode


CONVENTIONS = Conventions(
    words=r"queen|nq|reina",
    arguments=[
        Argument("n", SIDE, r"k|m|a|x|num"),
        Argument("fixed", r"fixed\w*|preplaced\w*"),
        Argument("0", hints=r"row|col|column|r|c|i|k"),
        Argument("[[0] * n for _ in range(n)]", hints=r"board|grid"),
        Argument("[-1] * n", hints=r"board|cols|columns|positions|x"),
        Argument("[]", hints=r"board|cols|columns|positions|placed|state"),
    ],
    needs=lambda board: {"n", "fixed"} if board.fixed else {"n"},
    layouts=["n", "args: n", "1 / n"],
    forms={
        "a board": _board,
        **{f"columns from {first}": _columns(first) for first in (0, 1)},
        **{f"squares from {first}": _squares(first) for first in (0, 1)},
    },
    grid=lambda board: (board.n, board.n),
    probes=lambda task: map(Queens, (4, 5, 6, 7, 3, 2, 1)),
)
