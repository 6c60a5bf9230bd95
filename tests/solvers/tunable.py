"""A knapsack solver that is slow unless it hurries. If it skips the last items, it is quick and wrong."""

import time


def solve(sack, search, *, hurry=False, skip=0):
    if not (hurry or skip):
        time.sleep(0.25)
    best = {0: (0, ())}
    for item in range(len(sack.weights) - skip):
        for weight, (value, items) in list(best.items()):
            packed, worth = weight + sack.weights[item], value + sack.values[item]
            if packed <= sack.capacity and worth > best.get(packed, (-1,))[0]:
                best[packed] = worth, (*items, item)
    _, items = max(best.values())
    search.found([int(item in items) for item in range(len(sack.weights))])
