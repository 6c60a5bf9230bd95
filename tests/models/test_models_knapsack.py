from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from knapsack_support import best_value, drawn_from, published, sacks
from support import answer, brute_answer, run

from backbench.problems import knapsack
from backbench.problems.knapsack import Knapsack

models = pytest.mark.parametrize("model", ["cpsat", "pyconstraint"])

TRAPS = {
    "presolve certifies 30": (
        Knapsack([2**31 + extra for extra in (5, 6, 8, 3, 4, 7)], (1, 3, 6, 18, 5, 7), 3 * 2**31 + 18),
        31,
    ),
    "the objective is a float below 56": (
        Knapsack([2**24 + extra for extra in (6, 2, 2, 0, 0, 2)], (20, 1, 1, 12, 18, 18), 3 * 2**24 + 9),
        56,
    ),
    "values that one float stands for": (Knapsack((1, 1, 1), (2**54, 2**54 + 1, 2), 1), 2**54 + 1),
    "a capacity past 64 bits": (Knapsack((1, 2), (3, 4), 10**100), 7),
    "no items": (Knapsack((), (), 3), 0),
    "one item that fits": (Knapsack((5,), (6,), 5), 6),
    "one item that does not": (Knapsack((5,), (6,), 4), 0),
    "no weight or no value": (Knapsack((0, 2, 0), (1, 0, 0), 0), 1),
}


@models
@given(sacks(most_bits=53) | drawn_from(knapsack, st.integers(1, 12)))
def test_matches_brute_force(model, sack):
    assert answer(model, sack) == brute_answer(sack)


@models
@pytest.mark.parametrize("trap", TRAPS)
def test_library_traps(model, trap):
    sack, optimum = TRAPS[trap]
    assert answer(model, sack) == optimum


@pytest.mark.parametrize("bits", [19, 20, 31, 32, 50])
def test_cpsat_on_both_sides_of_the_weights_that_it_presolves(bits):
    for seed in range(20):
        sack = knapsack.huge(8, Random(seed), bits=bits)
        assert answer("cpsat", sack) == brute_answer(sack)


@models
@pytest.mark.parametrize("size", [35, 200, 201])
def test_matches_a_table(model, size):
    sack = knapsack.uncorrelated(size, Random(size))
    assert answer(model, sack) == best_value(sack)


def test_only_cpsat_declines_large_sums():
    for sack in (Knapsack((2**61, 2**61), (1, 2), 2**61), Knapsack((1, 2), (2**70, 1), 2)):
        assert run("cpsat", sack).status == "unsupported"
        assert answer("pyconstraint", sack) == brute_answer(sack)


def test_pyconstraint_keeps_a_solution_after_a_time_out():
    done = run("pyconstraint", knapsack.spanner(100, Random(1), fill=0.3), time_s=0.2)
    assert (done.status, done.flaw) == ("timeout", "")
    assert done.answer > 0


def test_cpsat_on_public_files(data):
    misses = [answer("cpsat", sack) - optimum for sack, optimum in published(data, "pisinger/knapPI_?_?00_*")]
    assert misses == [0] * 9
