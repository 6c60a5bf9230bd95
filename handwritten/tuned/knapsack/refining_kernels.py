"""The kernels of the search from the heaviest item down, which is explained in `refining.py`.

`items` has a row (weight, value) for each item, densest first, and `stages` says at which stage each is decided.
A state is a row (weight, value, trail, bound), and states ascend in weight and in value. The low bits of a trail say
which items of the present block of stages it took. The high bits say which state it was when the block began.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe import numbers

from ..arrays import Numbers
from ..compiling import kernel

BLOCK = 32
WEIGHT, VALUE, TRAIL, BOUND = range(4)
# More than the six roundings in a fraction's value can take away, so that it is never too low.
ROUND_UP = 1 + 2.0**-49

_leading_zeros: Any = numbers.leading_zeros


@kernel
def decide(
    items: Numbers,
    stages: Numbers,
    item: int,
    states: Numbers,
    merged: Numbers,
    greedy: Numbers,
    envelope: Numbers,
    capacity: int,
    best: int,
    are_real: bool,
) -> tuple[int, int, int, int, int]:
    """Run one stage: merge the states with their copies that take `item`, and keep those that may beat `best`.

    A state that weighs no less than another and is worth no more is dropped, since whatever completes it completes
    the other. The undecided items can add no more than their fractional bound, nor than the last row of `envelope`
    that fits. `greedy` carries the greedy filling from stage to stage: its weight, its value, and the row it ends at.

    Returns how many states are kept; the best value, with the trail of the real state and the end of the filling
    that make it; and the node count.
    """
    count, stage, nodes = len(states), stages[item], 2 * len(states)
    more_weight, more_value, bit = items[item, WEIGHT], items[item, VALUE], 1 << stage % BLOCK
    fill_weight, fill_value, end = greedy[0], greedy[1], greedy[2]
    if item < end:
        fill_weight, fill_value = fill_weight - more_weight, fill_value - more_value
    without = with_it = kept = best_trail = best_end = 0
    highest_value, fitting, density, next_weight, next_value = -1, len(envelope) - 1, 0.0, 0, 0
    for _ in range(2 * count):
        if with_it == count or (without < count and states[without, WEIGHT] <= states[with_it, WEIGHT] + more_weight):
            weight, value, trail = states[without, WEIGHT], states[without, VALUE], states[without, TRAIL]
            without += 1
        else:
            weight, value = states[with_it, WEIGHT] + more_weight, states[with_it, VALUE] + more_value
            trail = states[with_it, TRAIL] | bit
            with_it += 1
        room = capacity - weight
        if room < 0:
            break
        if value <= highest_value:
            continue
        if highest_value < 0 or fill_weight > room:
            # The filling grows for the first state, and shrinks for the heavier ones.
            before = end
            while end < len(items) and fill_weight <= room:
                if stages[end] > stage:
                    fill_weight, fill_value = fill_weight + items[end, WEIGHT], fill_value + items[end, VALUE]
                end += 1
            while fill_weight > room:
                end -= 1
                if stages[end] > stage:
                    next_weight, next_value = items[end, WEIGHT], items[end, VALUE]
                    fill_weight, fill_value = fill_weight - next_weight, fill_value - next_value
            density = next_value / max(next_weight, 1) * ROUND_UP
            nodes += abs(end - before) // 4
        highest_value = value
        if are_real and value + fill_value > best:
            best, best_trail, best_end = value + fill_value, trail, end
        fraction = (room - fill_weight) * density
        gain = fill_value + (int(fraction) if fraction < next_value else next_value)
        if len(envelope):
            while fitting >= 0 and envelope[fitting, WEIGHT] > room:
                fitting -= 1
            if fitting < 0:
                break
            gain = min(gain, envelope[fitting, VALUE])
        if value + gain > best:
            if kept and merged[kept - 1, WEIGHT] == weight:
                kept -= 1
            merged[kept, WEIGHT], merged[kept, VALUE] = weight, value
            merged[kept, TRAIL], merged[kept, BOUND] = trail, value + gain
            kept += 1
    greedy[0], greedy[1], greedy[2] = fill_weight, fill_value, end
    return kept, best, best_trail, best_end, nodes


@kernel
def thin(states: Numbers, width: int, are_real: bool) -> int:
    """Leave one state for all whose weights differ only in the last few bits. Return how many are left.

    Of real states the most promising is left, so the pass proves nothing. Otherwise the one left has the least weight
    and the greatest value of them all, so whatever completes any of them completes it, to no lower value.

    It ignores the fewest bits that leave three quarters of `width`, so that the next stage need not thin again.
    """
    joined_by = np.zeros(65, np.int64)  # how many neighbours become alike with each further bit ignored
    for state in range(1, len(states)):
        joined_by[64 - _leading_zeros(states[state, WEIGHT] ^ states[state - 1, WEIGHT])] += 1
    bits, left = 0, len(states)
    while left > width - width // 4:
        bits += 1
        left -= joined_by[bits]
    last = 0
    for state in range(1, len(states)):
        is_new = states[state, WEIGHT] >> bits != states[last, WEIGHT] >> bits
        last += is_new
        if is_new or (are_real and states[state, BOUND] >= states[last, BOUND]):
            for column in range(4):
                states[last, column] = states[state, column]
        elif not are_real:
            states[last, VALUE] = states[state, VALUE]
    return last + 1
