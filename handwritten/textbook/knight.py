"""Knight's tour: try the eight moves in a fixed order. A node is a path from the starting square.

With `lookahead=true` it cuts a path that strands a square.
"""

from backbench.core.contract import Search
from backbench.problems.knight import Knight

from .depth import allow_depth
from .paths import report_cycle, strands


def solve(board: Knight, search: Search, *, lookahead: bool = False) -> None:
    squares, moves = board.squares, board.successors()
    names = [f"{row},{column}" for row in range(board.rows) for column in range(board.cols)]
    path = [board.first]
    visited = [square == board.first for square in range(squares)]

    def extend(square: int, depth: int) -> None:
        search.node(depth, names[square])
        if depth == squares - 1:
            if not board.closed:
                search.found(path)
            elif board.first in moves[square]:
                report_cycle(path, search)
            return
        if lookahead and strands(moves, visited, square):
            search.pruned(depth + 1)
            return
        for target in moves[square]:
            if not visited[target]:
                visited[target] = True
                path.append(target)
                extend(target, depth + 1)
                path.pop()
                visited[target] = False

    allow_depth(squares)
    extend(board.first, 0)
