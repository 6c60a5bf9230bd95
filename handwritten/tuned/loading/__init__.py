"""Two-ship loading as subset sum: find the heaviest load for the first ship, provided the rest fits the second.

A table (`tables.py`) gives the best load that the lightest containers can make within any room. The other
containers are decided one by one, heaviest first, aiming to leave a room of half the weight in the table, where its
loads are densest. With many containers a small table then fills the ship exactly, which is optimal. Otherwise a
depth-first search tries other choices for a while, the table grows, and the search starts again. A search that runs
to its end has the optimum. It is left to do so once the table holds all the containers, or the memory is full.

A node is one container decided, or one unit of the table's own work.
Limit: the weights sum to less than 2^63 - 1.
"""

from collections.abc import Iterator

import numpy as np

from backbench.core.contract import Search
from backbench.problems.loading import Loading

from ..arrays import Flags, Numbers, as_array, packed
from ..compiling import kernel
from ..memory import has_room
from . import tables
from .rounding import round_down
from .tables import Bitset, Halves, Table

# Most searches end before their table is so large. Only the others round the capacity, and get some steps for free.
HARD_SIZE, FREE_CREDIT = 24, 1 << 17
# A word of a bitset holds 64 loads, and costs less than an entry of a list. A few words beat any list.
BITS_PER_ENTRY, FEW_BITS = 128, 512
# Between two growths, the search may do an eighth of the last one's work. Each of its steps counts as so many nodes.
GROWTH_PER_SEARCH, STEP_NODES = 8, 500


def solve(cargo: Loading, search: Search) -> None:
    load_ships(cargo.weights, *cargo.capacities, search)


def load_ships(containers: tuple[int, ...], first: int, second: int, search: Search) -> None:
    search.node_unit = "partial loads"
    search.add_nodes(1)
    n, total = len(containers), sum(containers)
    if total <= first:
        search.found([1] * n)
        return
    if total > first + second:
        return
    if total >= 2**63 - 1:
        search.decline("the weights must sum to less than 2^63 - 1")
    given = as_array(packed(containers))
    useful = np.flatnonzero((given > 0) & (given <= first))
    order = useful[given[useful].argsort()]
    # Every load is a multiple of the weights' common divisor, so count in that unit.
    unit = int(np.gcd.reduce(given[order])) or 1
    weights, least = given[order] // unit, max(0, -((second - total) // unit))
    most = min(first // unit, int(weights.sum()))
    search.bound(most * unit)
    for chosen in _heavier_loads(weights, least, most, search):
        on_first = np.zeros(n, np.uint8)
        on_first[order] = chosen
        search.found(on_first)


def _heavier_loads(weights: Numbers, least: int, capacity: int, search: Search) -> Iterator[Flags]:
    """Yield ever heavier choices that weigh from `least` to `capacity`. The last is optimal. `weights` must ascend."""
    n, sums = len(weights), running_sums(weights)
    lists = Halves(weights, sums, capacity, search)
    table: Table = lists
    chosen, flipped = np.zeros(n, np.bool_), np.zeros(n, np.bool_)
    size = 0
    while least <= capacity:
        reach = min(capacity, int(sums[size]))
        if not 0 < reach < max(FEW_BITS, BITS_PER_ENTRY * lists.length_at(table.size)):
            table = lists
        elif table is lists and has_room(search, tables.BYTES_PER_BIT * capacity):
            table = Bitset(weights, capacity)
        credit = FREE_CREDIT if size >= HARD_SIZE else 0
        for nodes in table.grow(size, least):
            credit += nodes
            search.add_nodes(nodes)
            search.check_deadline()
        is_last = table.size == n or table.size < size
        undecided, room = n, capacity
        while is_last or credit >= 0:
            room = steer(sums, chosen, flipped, undecided, table.size, room)
            filling, nodes = table.fill(room, chosen)
            search.add_nodes(nodes := nodes + undecided - table.size)
            if (load := capacity - room + filling) >= least:
                least = load + 1
                yield chosen
            if least > capacity:
                return
            search.check_deadline()
            undecided, room = backtrack(sums, chosen, flipped, table.size, room, capacity - least)
            if undecided < 0:
                return
            credit -= GROWTH_PER_SEARCH * (nodes + STEP_NODES)
        if size == HARD_SIZE:
            capacity = round_down(capacity, weights.tolist())
        size = min(n, size + max(8, size // 4))


@kernel
def running_sums(weights: Numbers) -> Numbers:
    """Return the weight of the first k containers, for k from 0 to n."""
    sums = np.zeros(len(weights) + 1, np.int64)
    for container in range(len(weights)):
        sums[container + 1] = sums[container] + weights[container]
    return sums


@kernel
def steer(sums: Numbers, chosen: Flags, flipped: Flags, undecided: int, in_table: int, room: int) -> int:
    """Decide the containers from `undecided - 1` down to `in_table`, and unmark the table's. Return the room left.

    A container goes aboard if it fits and that leaves the room nearer to half the weight of the lighter ones. It also
    does if as many of the heaviest fit as of the lightest, since those are then the best load.
    """
    count = undecided  # of the lightest containers that fit together
    for container in range(undecided):
        chosen[container] = flipped[container] = False
    for container in range(undecided - 1, in_table - 1, -1):
        lighter, weight = sums[container], sums[container + 1] - sums[container]
        while count > container + 1 or sums[count] > room:
            count -= 1
        heaviest = sums[container + 1] - sums[container + 1 - count]
        if weight <= room and (room - weight > lighter - room or heaviest <= room):
            chosen[container] = True
            room -= weight
    return room


@kernel
def backtrack(
    sums: Numbers, chosen: Flags, flipped: Flags, in_table: int, room: int, allowed_waste: int
) -> tuple[int, int]:
    """Flip the latest decision whose alternative is untried and could do better.

    An alternative cannot do better if the container does not fit, or if the lighter ones must leave more room than
    `allowed_waste`. No more of them fit than of the very lightest, so they weigh at most what that many of the
    heaviest do. Returns how many containers are undecided again (-1 at the end), and the room.
    """
    count = 0
    for container in range(in_table, len(chosen)):
        weight = sums[container + 1] - sums[container]
        other_room = room + weight if chosen[container] else room - weight
        if not flipped[container] and other_room >= 0:
            while count < container and sums[count] < other_room:
                count += 1
            while sums[count] > other_room:
                count -= 1
            if other_room - (sums[container] - sums[container - count]) <= allowed_waste:
                chosen[container], flipped[container] = not chosen[container], True
                return container, other_room
        room = max(room, other_room)
    return -1, room


def warm_up() -> None:
    weights, chosen = np.ones(1, np.int64), np.zeros(1, np.bool_)
    steer(running_sums(weights), chosen, chosen, 1, 0, 1)
    backtrack(running_sums(weights), chosen, chosen, 0, 1, 0)
    bitset, loads, made_by = Bitset(weights, 1), np.zeros(1, np.int64), np.zeros(1, np.int32)
    tables.shift_in(bitset.words, bitset.made_by, weights, 0, 1, 0)
    tables.highest_bit(bitset.words, bitset.made_by, weights, 1, chosen)
    tables.merge_in(loads, made_by, loads.repeat(2), made_by.repeat(2), 1, 0, 1)
    tables.best_pair(loads, loads, 1)
    tables.least_pair(loads, loads, 1)
    tables.flip_subset(loads, made_by, weights, 0, chosen)
