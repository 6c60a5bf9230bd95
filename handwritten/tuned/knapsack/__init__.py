"""Knapsack by two dynamic programs that take turns, and share their best solution.

`core.py` decides the items in order of density, and ends most searches within a millisecond. `refining.py` decides the
heaviest first, which suits weights of very different sizes. It joins once the first has had a head start, and goes on
alone if the first outgrows its share of the memory. Either one's end proves the best solution optimal.

A node is one state looked at in one stage. Limit: the weights, and the values, sum to less than 2^63 - 1.
"""

from backbench.core.contract import Search
from backbench.problems.knapsack import Knapsack

from .. import loading
from ..arrays import as_array, packed
from ..memory import spare_bytes
from . import core, refining
from .core import Core, CoreSearch
from .core_kernels import LARGEST
from .refining import Refinement

HEAD_START = 300_000
# A stage of the refinement costs as much as some hundred states, and a pass has a stage for each item.
HEAD_START_PER_ITEM = 1000


def solve(sack: Knapsack, search: Search) -> None:
    if sack.weights == sack.values:
        # Equally dense items defeat the bounds. But this is loading, with room for all on the second ship.
        loading.load_ships(sack.weights, sack.capacity, sum(sack.weights), search)
        return
    search.node_unit = "states"
    try:
        weights, values, capacity = packed(sack.weights), packed(sack.values), min(sack.capacity, LARGEST)
        if core.solve_at_once(weights, values, capacity, search):
            return
        first = CoreSearch(Core(as_array(weights), as_array(values), capacity), search)
    except OverflowError:
        search.decline("the weights, and the values, must sum to less than 2^63 - 1")
    head_start = HEAD_START + HEAD_START_PER_ITEM * len(sack.weights)
    if first.run_until(head_start):
        return
    first.round_limits()
    second = Refinement(sack, first.capacity, search, spare_bytes(search) * 3 // 4)
    for work in second.turns():
        search.check_deadline()
        if first.run_until(head_start + work):
            return


def warm_up() -> None:
    core.warm_up()
    refining.warm_up()
    loading.warm_up()
