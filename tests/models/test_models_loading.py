from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from knapsack_support import best_load, cargoes, drawn_from
from support import answer, brute_answer, run

from backbench.problems import loading
from backbench.problems.loading import Loading

models = pytest.mark.parametrize("model", ["cpsat", "pyconstraint"])
tasks = pytest.mark.parametrize("task", loading.PROBLEM.tasks)

TRAPS = {
    "no containers": (Loading((), (0, 0)), 0),
    "one container that fits neither ship": (Loading((5,), (4, 4)), "no"),
    "one container that fits both": (Loading((5,), (5, 5)), 5),
    "all on the second ship": (Loading((5, 6), (4, 11)), 0),
    "only weightless containers": (Loading((0, 0), (0, 0)), 0),
    "too little room in all": (Loading((4, 5), (4, 4)), "no"),
    "capacities past 64 bits": (Loading((1, 2), (10**100, 10**100)), 3),
    "loads that one float stands for": (Loading((2**54, 2**54 + 1, 2**54 + 3), (2**54 + 2, 2**56)), 2**54 + 1),
}


@models
@tasks
@given(cargoes(most_bits=53) | drawn_from(loading, st.integers(1, 12)))
def test_matches_brute_force(model, task, cargo):
    assert answer(model, cargo, task) == brute_answer(cargo, task)


@models
@pytest.mark.parametrize("trap", TRAPS)
def test_library_traps(model, trap):
    cargo, optimum = TRAPS[trap]
    assert answer(model, cargo) == optimum
    assert answer(model, cargo, "find") == ("no" if optimum == "no" else "yes")


@models
@pytest.mark.parametrize("seed", range(4))
def test_even_weights_need_no_exhaustive_search(model, seed):
    cargo = loading.even(100, Random(seed))
    assert answer(model, cargo) == best_load(cargo)


def test_only_cpsat_declines_large_sums():
    cargo = Loading((2**70, 2**70 + 1), (2**70, 2**71))
    assert run("cpsat", cargo).status == "unsupported"
    assert answer("pyconstraint", cargo) == 2**70
