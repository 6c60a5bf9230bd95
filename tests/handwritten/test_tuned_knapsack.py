from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from knapsack_support import best_value, drawn_from, published, sacks
from support import answer, brute_answer, run

from backbench.handwritten.tuned import knapsack as tuned
from backbench.handwritten.tuned import knapsack_kernels as kernels
from backbench.problems import knapsack
from backbench.problems.knapsack import Knapsack

CLASSES = (knapsack.uncorrelated, knapsack.weak, knapsack.strong, knapsack.inverse, knapsack.spanner)


def restless(sack, search):
    """The tuned solver, pausing after every stage and reviewing from the first."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"SLICE": 1, "FIRST_REVIEW": 1, "NODES_PER_ITEM": 0, "FIRST_ROWS": 2}.items():
            patch.setattr(tuned, name, value)
        tuned.solve(sack, search)


def unfillable(size, bits):
    """All but one item are equally dense and even, and the capacity is odd, so no bound ever cuts."""
    rng = Random(0)
    weights = [2 * rng.randrange(2**bits) for _ in range(size)]
    half = sum(weights) // 2 | 1
    return Knapsack((*weights, half), (*weights, 1), half)


@settings(max_examples=400)
@given(sacks(most_bits=59) | drawn_from(knapsack, st.integers(1, 12)))
def test_matches_brute_force(sack):
    assert answer("tuned", sack) == answer(restless, sack) == brute_answer(sack)


@settings(max_examples=25)
@given(drawn_from(knapsack, st.integers(13, 16)))
def test_matches_the_other_solvers(sack):
    assert len({answer(solver, sack) for solver in ("tuned", "textbook", "cpsat", "pyconstraint")}) == 1


@pytest.mark.parametrize("family", CLASSES)
@pytest.mark.parametrize("size", [31, 32, 33, 34, 63, 64, 65, 66, 300])
def test_matches_a_table_across_blocks_of_stages(family, size):
    for seed in range(6):
        sack = family(size, Random(seed), largest=200, fill=(seed + 1) / 8)
        assert answer("tuned", sack) == answer(restless, sack) == best_value(sack)


@pytest.mark.parametrize("size", [31, 32, 33, 64, 65, 200])
def test_matches_a_table_when_every_item_is_a_stage(size):
    sack = unfillable(size, 8)
    assert answer("tuned", sack) == answer(restless, sack) == best_value(sack)


@pytest.mark.parametrize("family", CLASSES)
def test_scaling_past_64_bit_products_changes_nothing(family):
    sack, scale = family(60, Random(1), largest=100), 2**48 + 1
    # The extra units add up to less than one scale: they break ties and the common divisor, and no more.
    weights = [weight * scale + item for item, weight in enumerate(sack.weights)]
    scaled = Knapsack(weights, [value * scale for value in sack.values], (sack.capacity + 1) * scale - 1)
    assert answer("tuned", scaled) == answer(restless, scaled) == best_value(sack) * scale


@pytest.mark.parametrize("family", [knapsack.strong, knapsack.inverse])
def test_counting_items_proves_what_the_states_cannot_hold(family):
    assert run("tuned", family(1000, Random(1), largest=10**7)).status == "solved"


def test_values_equal_to_weights_meet_in_the_middle():
    weights = knapsack.subset_sum(36, Random(0), largest=10**13).weights
    assert answer("tuned", Knapsack(weights, weights, sum(weights[::2]))) == sum(weights[::2])


def test_sums_up_to_the_limit():
    big = 2**62
    assert answer("tuned", Knapsack((big, big - 2), (big - 2, big), big)) == big
    assert answer("tuned", Knapsack((1, 2), (3, 4), 10**100)) == 7


@pytest.mark.parametrize(
    "sack",
    [
        Knapsack((2**62, 2**62 - 1), (1, 2), 2**62),
        Knapsack((1, 2), (2**62, 2**62 - 1), 2),
        Knapsack((2**63, 1), (1, 2), 2**64),
    ],
)
def test_declines_sums_past_the_limit(sack):
    done = run("tuned", sack)
    assert done.status == "unsupported"
    assert "2^63" in done.detail


@pytest.mark.parametrize(("limit", "bits"), [("MAX_STATES", 40), ("MAX_ARCHIVE", 8)])
def test_declines_when_memory_runs_out_and_keeps_a_solution(monkeypatch, limit, bits):
    monkeypatch.setattr(tuned, limit, 1000)
    done = run("tuned", unfillable(100, bits))
    assert (done.status, done.flaw) == ("unsupported", "")
    assert done.answer > 0


def test_a_time_out_keeps_a_solution():
    done = run("tuned", unfillable(20_000, 12), time_s=0.05)
    assert (done.status, done.flaw, done.node_unit) == ("timeout", "", "states")
    assert done.answer > 0


def test_warm_up_leaves_nothing_to_compile():
    tuned.warm_up()
    entries = (kernels.start, kernels.grow_core, kernels.pair_up, kernels.best_choice)
    assert [len(entry.signatures) for entry in entries] == [1] * 4
    answer(restless, knapsack.strong(50, Random(0)))
    assert [len(entry.signatures) for entry in entries] == [1] * 4


@pytest.mark.parametrize(
    ("pattern", "count"),
    [
        ("pisinger/knapPI*", 21),
        ("pisinger-csv/*.csv", 400),
        ("kplib/**/*.kp", 26),
        ("jooken/*_c_1000000_*/test.in", 7),
        ("jooken/*_c_10000000000_g_2_*/test.in", 1),
    ],
)
def test_public_files(data, pattern, count):
    assert [answer("tuned", sack) - optimum for sack, optimum in published(data, pattern)] == [0] * count
