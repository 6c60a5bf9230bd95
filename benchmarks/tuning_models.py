"""Five ordinary CP-SAT models for the tuning benchmark. Each function builds the random instance of a seed."""

import math
from itertools import combinations, pairwise, permutations
from random import Random

from ortools.sat.python import cp_model


def tsp(seed, n=22):
    rng, model = Random(seed), cp_model.CpModel()
    places = [(rng.randrange(1000), rng.randrange(1000)) for _ in range(n)]
    drives = {(a, b): model.new_bool_var(f"drives[{a},{b}]") for a, b in permutations(range(n), 2)}
    model.add_circuit([(a, b, drives[a, b]) for a, b in drives])
    model.minimize(sum(round(math.dist(places[a], places[b])) * drives[a, b] for a, b in drives))
    return model


def jobshop(seed, n=9):
    rng, model = Random(seed), cp_model.CpModel()
    makespan, on_machine = model.new_int_var(0, 100 * n * n, "makespan"), [[] for _ in range(n)]
    for job in range(n):
        steps = []
        for step, machine in enumerate(rng.sample(range(n), n)):
            start = model.new_int_var(0, 100 * n * n, f"start[{job},{step}]")
            steps.append(model.new_fixed_size_interval_var(start, rng.randint(1, 99), ""))
            on_machine[machine].append(steps[-1])
        for earlier, later in pairwise(steps):
            model.add(earlier.end_expr() <= later.start_expr())
        model.add(steps[-1].end_expr() <= makespan)
    for steps in on_machine:
        model.add_no_overlap(steps)
    model.minimize(makespan)
    return model


def knapsack(seed, n=40, resources=5):
    rng, model = Random(seed), cp_model.CpModel()
    takes = [model.new_bool_var(f"takes[{item}]") for item in range(n)]
    weights = [[rng.randint(1, 1000) for _ in takes] for _ in range(resources)]
    for row in weights:
        model.add(sum(weight * take for weight, take in zip(row, takes)) <= sum(row) // 2)
    model.maximize(sum((sum(own) // resources + rng.randint(1, 500)) * take for take, *own in zip(takes, *weights)))
    return model


def coloring(seed, n=31, colours=10):
    rng, model = Random(seed), cp_model.CpModel()
    colour = [model.new_int_var(1, min(vertex + 1, colours), f"colour[{vertex}]") for vertex in range(n)]
    for a, b in combinations(colour, 2):
        if rng.random() < 0.5:
            model.add(a != b)
    model.add_max_equality(used := model.new_int_var(1, colours, "used"), colour)
    model.minimize(used)
    return model


def cover(seed, n=90, elements=40):
    rng, model = Random(seed), cp_model.CpModel()
    picks = [model.new_bool_var(f"picks[{number}]") for number in range(n)]
    for _ in range(elements):
        model.add_bool_or(rng.sample(picks, 6))
    model.minimize(sum(rng.randint(1, 100) * pick for pick in picks))
    return model
