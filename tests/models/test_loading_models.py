from random import Random

import pytest
from knapsack_support import best_load
from support import answer, run

from backbench.problems import loading
from backbench.problems.loading import Loading

models = pytest.mark.parametrize("model", ["cpsat", "pyconstraint"])


@models
@pytest.mark.parametrize("seed", range(4))
def test_even_weights_need_no_exhaustive_search(model, seed):
    cargo = loading.even(100, Random(seed))
    assert answer(model, cargo) == best_load(cargo)


def test_only_cpsat_declines_large_sums():
    cargo = Loading((2**70, 2**70 + 1), (2**70, 2**71))
    assert run("cpsat", cargo).status == "unsupported"
    assert answer("pyconstraint", cargo) == 2**70
