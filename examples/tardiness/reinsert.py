"""Starts with the earliest due date first, and moves one job at a time while that lowers the cost."""

from itertools import accumulate, permutations

EXACT = False


def solve(n, hours, due, penalty, search):
    def cost(order):
        finishes = accumulate(hours[job] for job in order)
        return sum(penalty[job] * max(0, finish - due[job]) for job, finish in zip(order, finishes))

    def moved(order, source, target):
        others = order[:source] + order[source + 1 :]
        return [*others[:target], order[source], *others[target:]]

    order = sorted(range(n), key=lambda job: due[job])
    while True:
        search.found({"order": [job + 1 for job in order]})  # the model numbers jobs from 1
        best = min((moved(order, *move) for move in permutations(range(n), 2)), key=cost, default=order)
        if cost(best) >= cost(order):
            return
        order = best
