"""Existing code that knows nothing of backbench, and the two lines that connect it.

backbench compare knapsack --sizes 10,15 --with examples/bare_number.py
"""

from collections.abc import Sequence

from backbench import Search
from backbench.problems.knapsack import Knapsack


def best_value(weights: Sequence[int], values: Sequence[int], capacity: int) -> int:
    best_at = {0: 0}  # by total weight
    for weight, value in zip(weights, values):
        for load, total in list(best_at.items()):
            if load + weight <= capacity and total + value > best_at.get(load + weight, -1):
                best_at[load + weight] = total + value
    return max(best_at.values())


def solve(sack: Knapsack, search: Search) -> int:
    return best_value(sack.weights, sack.values, sack.capacity)
