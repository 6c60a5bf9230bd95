"""A right knapsack solver whose eight idle children share one 300 MB table."""

import multiprocessing
import time

TABLE = b"x" * 300_000_000


def solve(sack, search):
    with multiprocessing.get_context("fork").Pool(8) as pool:
        pool.map(time.sleep, [0.4] * 8)
    best = [0] * (sack.capacity + 1)
    for weight, value in zip(sack.weights, sack.values):
        for room in range(sack.capacity, weight - 1, -1):
            best[room] = max(best[room], best[room - weight] + value)
    return best[-1]
