"""N-queens, tuned. A node is a queen put on a safe square.

A bare count up to n = 32 uses bitmasks and the board's symmetries (`queens_blocks`). Everything else
branches on the row or column with the fewest safe squares (`queens_lines`). The known formula for a placement on an
empty board is not used, because it would say nothing about search.
"""

import numpy as np

from backbench.core.contract import Search
from backbench.problems.queens import Queens

from .queens_blocks import MAX_N, block_jobs
from .queens_board import Placement, fixed_placement
from .queens_lines import SLICE_EFFORT, LineSearch, line_jobs
from .queens_threads import add_up

FIRST_SPARE_ROWS = 64


def solve(board: Queens, search: Search) -> int | None:
    search.add_nodes(1)  # the root
    placement = fixed_placement(board)
    if placement is None:
        return None
    if search.task == "find":
        _find(placement, search)
    elif search.wants_all or len(board.fixed) == board.n:
        lines = LineSearch(placement)
        while not _explore(lines, SLICE_EFFORT, search):
            pass
    elif board.n <= MAX_N:
        return add_up(block_jobs(placement, search.threads), search)
    else:
        return add_up(line_jobs(placement), search)
    return None


def _find(placement: Placement, search: Search) -> None:
    """Find a placement by alternating a complete search with ever longer probes, which cannot prove there is none.

    A probe guesses all but a few queens, which takes linear time, and searches for the rest in a fresh random
    order. That reaches large boards, and escapes an early mistake that would hold up the complete search.
    """
    rng = np.random.default_rng(0)
    complete, spare = LineSearch(placement, rng), FIRST_SPARE_ROWS
    while not _explore(complete, effort := 4 * spare**2, search):
        probe = LineSearch(placement, rng)
        search.add_nodes(probe.guess(spare))
        _explore(probe, effort, search)
        spare += spare // 4


def _explore(lines: LineSearch, effort: int, search: Search) -> bool:
    """Spend up to `effort`, reporting solutions, and return whether the search is over."""
    for left in range(effort, 0, -SLICE_EFFORT):
        solutions, nodes, finished = lines.advance(min(left, SLICE_EFFORT), pause_at_solution=True)
        search.add_nodes(nodes)
        if solutions:
            search.found(lines.solution())
        if finished:
            return True
        search.check_deadline()
    return False


def warm_up() -> None:
    placement = np.full(4, -1, np.int64)
    for job in (*block_jobs(placement, 1), *line_jobs(placement)):
        list(job)
    LineSearch(placement, np.random.default_rng(0)).guess(2)
