"""What the searches for a path through every vertex share."""

from collections.abc import Sequence

from backbench.core.contract import Search


def report_cycle(path: list[int], search: Search, is_directed: bool = False) -> None:
    """Report a path that closes. An undirected cycle is met in both directions, and a count cuts one of them."""
    if is_directed or search.task == "find" or len(path) == 1 or path[1] < path[-1]:
        search.found(path)
    else:
        search.pruned(len(path), "reverse")


def strands(successors: Sequence[Sequence[int]], visited: list[bool], end: int) -> bool:
    """Whether some unvisited vertex has no way in. The path can enter it only from its end or from an unvisited one."""
    unvisited = [vertex for vertex, is_visited in enumerate(visited) if not is_visited]
    ways_in = {target for vertex in (end, *unvisited) for target in successors[vertex]}
    return not ways_in.issuperset(unvisited)
