"""Tours as cycles in a directed graph, which is how both libraries model them."""

from collections.abc import Mapping, Sequence

from backbench.problems.knight import Knight


def follow(first: int, after: Mapping[int, int] | Sequence[int]) -> list[int]:
    """Return a cycle's vertices in order from `first`, given each vertex's successor."""
    order = [first]
    while after[order[-1]] != first:
        order.append(after[order[-1]])
    return order


def tour_graph(board: Knight) -> list[list[int]]:
    """Return each square's successors. An open tour goes from its last square to an extra vertex, then to the start.

    Starts and ends that counting arguments rule out are removed, since a search can take exponential time on them.
    """
    # A closed tour is also an open one from every square.
    ends = range(board.squares) if board.closed else [board.first]
    if not all(_can_end(board, square) for square in ends):
        return [[] for _ in range(board.squares)]
    if board.closed:
        return board.successors()
    onward = [[target for target in moves if target != board.first] for moves in board.successors()]
    last_colour = (sum(board.start) + board.squares - 1) % 2
    for square, targets in enumerate(onward):
        if sum(divmod(square, board.cols)) % 2 == last_colour and _can_end(board, square):
            targets.append(board.squares)
    return [*onward, [board.first]]


def _can_end(board: Knight, square: int) -> bool:
    """Return False if a counting argument shows that no open tour can start or end on the square."""
    row, column = divmod(square, board.cols)
    # Every move changes colour, and an odd board has one more square of the corners' colour.
    if board.squares % 2 and (row + column) % 2:
        return False
    # With four rows (or columns), the outer two hold half the squares and no move joins two of those. From an inner
    # row a tour would have to visit an outer square at every second step, and so would reach only those of one colour.
    return not ((board.rows == 4 and row in (1, 2)) or (board.cols == 4 and column in (1, 2)))
