"""Knapsack by branch and bound, with a slip that turns up in tutorials. Can you see it?

backbench check knapsack examples/dividing_bound.py
"""

from fractions import Fraction

from backbench import Search
from backbench.problems.knapsack import Knapsack


def solve(sack: Knapsack, search: Search) -> int:
    free = sum(value for weight, value in zip(sack.weights, sack.values) if weight == 0)
    items = [(weight, value) for weight, value in zip(sack.weights, sack.values) if weight > 0]
    items.sort(key=lambda item: Fraction(item[1], item[0]), reverse=True)
    best = 0

    def bound(start: int, room: int, total: int) -> int:
        for weight, value in items[start:]:
            if weight > room:
                return total + room * (value // weight)
            room -= weight
            total += value
        return total

    def decide(index: int, room: int, total: int) -> None:
        nonlocal best
        search.node(index)
        if index == len(items):
            best = max(best, total)
            return
        weight, value = items[index]
        if weight <= room:
            decide(index + 1, room - weight, total + value)
        if bound(index + 1, room, total) > best:
            decide(index + 1, room, total)

    decide(0, sack.capacity, 0)
    return free + best
