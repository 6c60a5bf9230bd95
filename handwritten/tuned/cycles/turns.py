"""Finds or counts cycles by letting exact methods take turns. The first to finish has the answer.

- `branching` is quick wherever cycles are plentiful or choices are forced.
- `sweep` is quick on long, narrow graphs, however many cycles or dead ends they have.
- `prices` refutes graphs in which the obstacle is a matter of counting.
- `elimination` is quick on graphs that are narrow but branch like a tree.
- `rules` is quick where cycles are rare and the same dead ends recur.

Branching always stays; the others drop out where they do not fit. The last three cost more to start, so they join
only once an instance has proved hard. Turns are measured in work, not time, so node counts are reproducible.
"""

from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import repeat

import numpy as np

from backbench.core.contract import Search

from .. import learning
from ..memory import HasRoom, has_room
from .branching import branch
from .elimination import eliminate
from .network import Flags, Ints, Method, Network, Report, network, vertex_order
from .order import narrow_order
from .prices import refute
from .rules import learn
from .sweep import sweep

HEAD_START, EDGES_PER_TURN = 2, 1000
"""The costly methods wait for two turns, and one more for every thousand edges."""


def solve_cycles(
    net: Network, search: Search, start: int, decode: Callable[[Ints], Ints], order: Ints | None = None
) -> int:
    """Return the number of cycles. Each solution is `decode` applied to a cycle's vertices from `start`.

    `order` is an order for the sweep, where the caller knows a good one.
    """

    def report(on_cycle: Flags) -> None:
        search.found(decode(vertex_order(net, on_cycle, start)))

    room = partial(has_room, search)
    finds, wait = search.task == "find", HEAD_START + len(net.ends) // EDGES_PER_TURN
    lists = search.wants_all and not finds
    methods = deque([branch(net, report if finds or lists else None, retreats=finds), _after(wait, refute(net))])
    if not lists:
        first = report if finds else None
        methods.insert(1, _after(1, _sweep(net, order, first, room)))
        methods.append(_after(wait, eliminate(net, first, room)))
        methods.append(_after(wait, learn(net, first, room)))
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


def _after(turns: int, method: Method) -> Method:
    yield from repeat(0, turns)
    return (yield from method)


def _sweep(net: Network, order: Ints | None, report: Report | None, room: HasRoom) -> Method:
    if order is None:
        order = yield from narrow_order(net)
    return None if order is None else (yield from sweep(net, order, report, room))


def warm_up() -> None:
    triangle = network(3, np.array([[0, 1], [1, 2], [2, 0]], np.int32))
    vertex_order(triangle, np.ones(3, np.bool_), 0)
    list(branch(triangle, None, retreats=False))
    list(_sweep(triangle, None, None, lambda size: True))
    list(refute(triangle))
    list(eliminate(triangle, None, lambda size: True))
    list(learn(triangle, None, lambda size: True))
    learning.warm_up()
