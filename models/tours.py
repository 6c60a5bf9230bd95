"""A knight's tour as a cycle in a directed graph, which is how both libraries model it."""

from backbench.problems.knight import Knight


def tour_graph(board: Knight) -> list[list[int]]:
    """Where each square leads. An open tour goes from its last square to an extra vertex, then to the start.

    Every move changes colour, which neither library would find out in time. So a closed tour needs an even
    number of squares, and the colour of an open tour's last square is known.
    """
    if board.closed:
        return [[] for _ in range(board.squares)] if board.squares % 2 else board.successors()
    onward = [[target for target in moves if target != board.first] for moves in board.successors()]
    last_colour = (sum(board.start) + board.squares - 1) % 2
    # On an odd board the corners' colour has one square more, so a tour starts and ends on it.
    if board.squares % 2 == 0 or last_colour == 0:
        for square, targets in enumerate(onward):
            if sum(divmod(square, board.cols)) % 2 == last_colour:
                targets.append(board.squares)
    return [*onward, [board.first]]
