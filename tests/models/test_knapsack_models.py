from random import Random

import pytest
from knapsack_support import best_value, published
from support import answer, brute_answer, run

from backbench.problems import knapsack
from backbench.problems.knapsack import Knapsack

models = pytest.mark.parametrize("model", ["cpsat", "pyconstraint"])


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
