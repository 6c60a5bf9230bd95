"""Tours as cycles in a graph, which is how every library models them."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from backbench.problems.knight import Knight


def follow(first: int, after: Mapping[int, int] | Sequence[int]) -> list[int]:
    """Return a cycle's vertices in order from `first`, given each vertex's successor."""
    order = [first]
    while after[order[-1]] != first:
        order.append(after[order[-1]])
    return order


def starting_at(first: int, cycle: list[int]) -> list[int]:
    place = cycle.index(first)
    return cycle[place:] + cycle[:place]


def cycles_of(n: int, links: Iterable[tuple[int, int]], directed: bool) -> list[list[int]]:
    """Return the cycles that the arcs or edges form. Two of them must meet at each vertex."""
    ahead: list[list[int]] = [[] for _ in range(n)]
    for u, v in links:
        ahead[u].append(v)
        if not directed:
            ahead[v].append(u)
    cycles = []
    for first in range(n):
        cycle, previous, vertex = [], -1, first
        while options := ahead[vertex]:
            cycle.append(vertex)
            ahead[vertex] = []
            previous, vertex = vertex, options[-1] if options[0] == previous else options[0]
        if cycle:
            cycles.append(cycle)
    return cycles


def join_cycles(cycles: list[list[int]], successors: Sequence[Collection[int]], directed: bool) -> list[list[int]]:
    """Join each cycle, shortest first, to another if exchanging two arcs does it (2-opt). Return those left."""
    before, after, owner = ([0] * len(successors) for _ in range(3))
    for index, cycle in enumerate(cycles):
        for u, v in zip(cycle, cycle[1:] + cycle[:1]):
            after[u], before[v], owner[u] = v, u, index
    members = dict(enumerate(map(list, cycles)))
    for index in sorted(members, key=lambda each: len(members[each]))[:-1]:
        # The arcs a -> b here and c -> d there become a -> d and c -> b. Without directions, this cycle may turn round.
        exchanges = (
            (a, b, before[d], d)
            for a in members[index]
            for d in successors[a]
            if owner[d] != index
            for b in ((after[a],) if directed else (after[a], before[a]))
            if b in successors[before[d]]
        )
        if exchange := next(exchanges, None):
            a, b, c, d = exchange
            turns = b != after[a]
            for vertex in members[index]:
                owner[vertex] = owner[d]
                if turns:
                    before[vertex], after[vertex] = after[vertex], before[vertex]
            after[a], before[d], after[c], before[b] = d, a, b, c
            members[owner[d]] += members.pop(index)
    return [follow(cycle[0], after) for cycle in members.values()]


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
