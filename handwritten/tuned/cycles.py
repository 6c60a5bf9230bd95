"""Finds or counts cycles by letting two complete methods take turns. The first to finish has the answer.

Branching is quick wherever cycles are plentiful or choices are forced. The sweep is quick on narrow graphs,
however many cycles or dead ends they have. Turns are measured in work, not time, so node counts are reproducible.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from backbench.core.contract import Search

from .cycle_branching import branch
from .cycle_network import Flags, Ints, Method, Network, Report, network, vertex_order
from .cycle_order import narrow_order
from .cycle_sweep import sweep


def solve_cycles(
    net: Network, search: Search, start: int, decode: Callable[[Ints], Ints], order: Ints | None = None
) -> int:
    """Return the number of cycles. Each solution is `decode` applied to a cycle's vertices from `start`.

    `order` is an order for the sweep, where the caller knows a good one.
    """

    def report(on_cycle: Flags) -> None:
        search.found(decode(vertex_order(net, on_cycle, start)))

    if search.task == "find":
        methods = deque([branch(net, report, retreats=True), _sweep(net, order, report)])
    elif search.wants_all:
        methods = deque([branch(net, report, retreats=False)])
    else:
        methods = deque([branch(net, None, retreats=False), _sweep(net, order, None)])
    search.add_nodes(0)
    while True:
        search.check_deadline()
        try:
            search.add_nodes(next(methods[0]))
            methods.rotate(-1)
        except StopIteration as end:
            if end.value is not None:
                return int(end.value)
            methods.popleft()
        except OverflowError:
            search.decline("the count is 2^63 or more")


def _sweep(net: Network, order: Ints | None, report: Report | None) -> Method:
    yield 0  # skip a turn, so that an easy instance is solved before any time goes on planning
    if order is None:
        order = yield from narrow_order(net)
    return None if order is None else (yield from sweep(net, order, report))


def warm_up() -> None:
    triangle = network(3, np.array([[0, 1], [1, 2], [2, 0]], np.int32))
    vertex_order(triangle, np.ones(3, np.bool_), 0)
    list(branch(triangle, None, retreats=False))
    list(_sweep(triangle, None, None))
