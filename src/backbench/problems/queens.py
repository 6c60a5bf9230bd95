"""N-queens: place n queens so that none attacks another. A solution gives each row's column."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import permutations
from random import Random

from backbench.core.contract import Solution, Task
from backbench.core.input_limits import MAX_QUEENS
from backbench.core.problem import Family, Problem
from backbench.core.records import Known, Notation
from backbench.formats.boards import QUEENS_FORMATS
from backbench.formats.detection import by_name, detect

from .fields import freeze, listed, pair, whole
from .pictures import draw_queens
from .steps import lower, replaced, spans, without

# OEIS A000170, from n = 1.
COUNTS = (1, 0, 0, 2, 10, 4, 40, 92, 352, 724, 2680, 14200, 73712, 365596, 2279184, 14772512, 95815104, 666090624)


@dataclass(frozen=True)
class Queens:
    n: int
    fixed: tuple[tuple[int, int], ...] = ()
    """The (row, column) of each queen already placed. If two attack each other, there is no solution."""

    def __post_init__(self) -> None:
        n = whole("n", self.n, 1, MAX_QUEENS)
        squares = (pair("a fixed queen", square, n, n) for square in listed("fixed", self.fixed))
        freeze(self, n=n, fixed=tuple(dict.fromkeys(squares)))


def check(board: Queens, columns: Solution) -> str | None:
    if len(columns) != board.n:
        return f"it has {len(columns)} queens for {board.n} rows"
    holder: dict[tuple[str, int], int] = {}
    for row, column in enumerate(columns):
        if not 0 <= column < board.n:
            return f"the queen of row {row} is off the board"
        for line in (("column", column), ("diagonal", row + column), ("diagonal", row - column - board.n)):
            if holder.setdefault(line, row) != row:
                return f"the queens of rows {holder[line]} and {row} share a {line[0]}"
    for row, column in board.fixed:
        if columns[row] != column:
            return f"it lacks the fixed queen at row {row}, column {column}"
    return None


@cache
def _placements(n: int) -> list[Solution]:
    return [
        columns
        for columns in permutations(range(n))
        if len({c + r for r, c in enumerate(columns)}) == n == len({c - r for r, c in enumerate(columns)})
    ]


def brute_force(board: Queens) -> list[Solution] | None:
    if board.n > 8:
        return None
    return [columns for columns in _placements(board.n) if all(columns[row] == column for row, column in board.fixed)]


def known(board: Queens, task: Task) -> Known | None:
    if board.fixed or board.n > len(COUNTS):
        return None
    count = COUNTS[board.n - 1]
    return Known(count if task == "count" else "yes" if count else "no", "the published count (OEIS A000170)")


def trivial(board: Queens) -> Iterator[Solution]:
    """Place the queens in the odd columns and then the even ones. So adjusted, it solves any empty board from 4."""
    odd, even = list(range(1, board.n, 2)), list(range(0, board.n, 2))
    if board.n % 6 == 2:
        even = [2, 0, *even[3:], 4]
    elif board.n % 6 == 3:
        odd, even = [*odd[1:], 1], [*even[2:], 0, 2]
    yield (*odd, *even)


def empty(size: int, rng: Random) -> Queens:
    """An empty board."""
    return Queens(size)


def completion(size: int, rng: Random, *, share: float = 0.25) -> Queens:
    """A share of the rows hold queens that do not attack each other. There may be no solution."""
    if not 0 <= share <= 1:
        raise ValueError("share must be from 0 to 1")
    fixed = []
    free, sums, differences = list(range(whole("n", size, 1, MAX_QUEENS))), set(), set()
    for row in rng.sample(range(size), max(round(share * size), share > 0)):
        offset = rng.randrange(len(free))
        for index in range(offset - len(free), offset):
            column = free[index]
            if row + column not in sums and row - column not in differences:
                fixed.append((row, free.pop(index)))
                sums.add(row + column)
                differences.add(row - column)
                break
    return Queens(size, tuple(sorted(fixed)))


def scattered(size: int, rng: Random) -> Queens:
    """Up to three queens anywhere, in any order. They may attack each other."""
    return Queens(size, tuple((rng.randrange(size), rng.randrange(size)) for _ in range(rng.randint(1, 3))))


def shrink(board: Queens) -> Iterator[Queens]:
    for span in spans(len(board.fixed)):
        yield Queens(board.n, without(board.fixed, span))
    for n in range(1, board.n):
        yield Queens(n, tuple(square for square in board.fixed if max(square) < n))
        if board.fixed:
            yield Queens(n, tuple((min(row, n - 1), min(column, n - 1)) for row, column in board.fixed))
    for index, (row, column) in enumerate(board.fixed):
        for square in [*((less, column) for less in lower(row)), *((row, less) for less in lower(column))]:
            yield Queens(board.n, replaced(board.fixed, index, square))


def mutate(board: Queens, rng: Random) -> Queens:
    """Add, remove or move a fixed queen."""
    fixed, step = list(board.fixed), rng.randrange(3)
    if step and fixed:
        del fixed[rng.randrange(len(fixed))]
    return Queens(board.n, tuple(fixed + ([(rng.randrange(board.n), rng.randrange(board.n))] if step < 2 else [])))


def text(board: Queens) -> str:
    fixed = "".join(f"{row} {column}\n" for row, column in board.fixed)
    return f"{board.n}\n" + (f"{len(board.fixed)}\n{fixed}" if fixed else "")


def show(board: Queens, columns: Solution, notation: Notation) -> str:
    if board.n > 100:
        return "columns, row by row: " + " ".join(map(str, columns))
    return "\n".join(". " * column + "Q" + " ." * (board.n - column - 1) for column in columns)


PROBLEM = Problem(
    name="queens",
    instance=Queens,
    tasks=("count", "find"),
    families={
        "empty": Family(empty, {"count": (6, 8, 9, 10, 11), "find": (8, 12, 16, 20, 23)}, seeded=False),
        "completion": Family(completion, {"count": (10, 12, 14, 16), "find": (16, 24, 28, 32)}),
        "scattered": Family(scattered),
    },
    check=check,
    size=lambda board: board.n,
    brute_force=brute_force,
    known=known,
    trivial=trivial,
    shrink=shrink,
    mutate=mutate,
    quirks=lambda board: {"tiny": board.n < 4, "fixed-queens": bool(board.fixed)},
    read=partial(detect, formats=QUEENS_FORMATS),
    formats=by_name(QUEENS_FORMATS),
    describe=lambda board, notation: f"{board.n:,} x {board.n:,}, {len(board.fixed):,} fixed",
    text=text,
    show=show,
    draw=lambda board, columns, notation: draw_queens(board.n, enumerate(columns), board.fixed),
    sketch=lambda board: draw_queens(board.n, board.fixed, board.fixed),
)
