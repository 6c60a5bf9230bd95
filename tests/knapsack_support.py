"""Instances and independent answers for the knapsack and loading tests."""

import csv

import numpy as np
from hypothesis import strategies as st

from backbench.formats.source import Source
from backbench.problems import knapsack, loading


def drawn_from(module, sizes):
    """Instances of every family of a problem."""
    makers = [getattr(module, name.replace("-", "_")) for name in module.PROBLEM.families]
    return st.builds(
        lambda make, size, rng: make(size, rng),
        st.sampled_from(makers),
        sizes,
        st.randoms(use_true_random=True),
    )


def numbers(most_bits):
    """Strategies for numbers, either all over a range or crowded around its top."""
    return st.sampled_from([bits for bits in (2, 6, 12, 31, 32, 53, 59) if bits <= most_bits]).flatmap(
        lambda bits: st.sampled_from((st.integers(0, 2**bits), st.integers(2**bits - 3, 2**bits + 3)))
    )


@st.composite
def near_a_sum(draw, weights):
    return max(0, sum(weight for weight in weights if draw(st.booleans())) + draw(st.integers(-2, 2)))


@st.composite
def sacks(draw, most_bits):
    weights = draw(st.lists(draw(numbers(most_bits)), max_size=12))
    values = draw(st.lists(draw(numbers(most_bits)), min_size=len(weights), max_size=len(weights)))
    return knapsack.Knapsack(weights, values, draw(near_a_sum(weights)))


@st.composite
def cargoes(draw, most_bits):
    weights = draw(st.lists(draw(numbers(most_bits)), max_size=12))
    first = draw(near_a_sum(weights))
    spare = draw(st.sampled_from((-1, 0, 1, 2, first)))
    return loading.Loading(weights, (first, max(0, sum(weights) - first + spare)))


def best_value(sack):
    """Bellman's table over every capacity."""
    best = np.zeros(sack.capacity + 1, np.int64)
    for weight, value in zip(sack.weights, sack.values):
        if weight <= sack.capacity:
            best[weight:] = np.maximum(best[weight:], best[: len(best) - weight] + value)
    return int(best[-1])


def best_load(cargo):
    """From the set of all loads, held in the bits of one integer."""
    (first, second), loads = cargo.capacities, 1
    for weight in cargo.weights:
        loads |= loads << weight
    load = (loads % (2 << first)).bit_length() - 1
    return load if sum(cargo.weights) - load <= second else "no"


def published(data, pattern):
    """The knapsacks in the matching files, each with its optimum in `expected.csv`."""
    with (data / "expected.csv").open() as file:
        rows = list(csv.DictReader(file))
    for path in sorted(data.glob(f"knapsack/{pattern}")):
        optima = [int(row["expected"]) for row in rows if data / row["path"] == path]
        readings = knapsack.PROBLEM.read(Source.open(str(path), {}))
        for reading, optimum in zip(readings, optima, strict=True):
            yield knapsack.Knapsack(**reading.fields), optimum
