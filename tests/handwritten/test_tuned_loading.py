from itertools import product
from operator import mul
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from knapsack_support import best_load, cargoes, drawn_from
from support import answer, brute_answer, run

import backbench
from backbench.handwritten.tuned import loading as tuned
from backbench.handwritten.tuned.loading import rounding, tables
from backbench.handwritten.tuned.loading.rounding import round_down
from backbench.problems import loading
from backbench.problems.choices import subset_sums
from backbench.problems.loading import Loading

TASKS = st.sampled_from(loading.PROBLEM.tasks)


def limited(half=2**30):
    """The tuned solver with no memory for a bitset, and enough for lists of `half` loads."""

    def solve(cargo, search):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(tuned, "has_room", lambda search, size: False)
            patch.setattr(tables, "has_room", lambda search, size: size <= half * tables.BYTES_PER_LOAD)
            tuned.solve(cargo, search)

    return solve


@pytest.fixture
def unrounded(monkeypatch):
    """Without this, the solver sees why `unfillable` ships cannot be filled, and needs no large table."""
    monkeypatch.setattr(tuned, "round_down", lambda limit, numbers: limit)


def nearly_multiples(size, rng):
    divisor = rng.choice((2, 3, 10, 97))
    return [divisor * rng.randint(1, 40) + rng.choice((0,) * 5 + (1, 2)) for _ in range(size)]


def nearly_equal(size, rng):
    return [100 + rng.randint(0, 6) for _ in range(size)]


def with_giants(size, rng, largest=9):
    return [rng.randint(1, largest) for _ in range(size - 4)] + [rng.randint(1, 2 * size * largest) for _ in range(4)]


def unfillable(size, largest):
    """Every load is 0 or 1 modulo 3, and the capacity is 2, so no early fit ends the search."""
    rng = Random(size)
    weights = [1, *(3 * rng.randint(1, largest // 3) for _ in range(size - 1))]
    return Loading(weights, (sum(weights) // 6 * 3 + 2, sum(weights)))


@settings(max_examples=400)
@given(cargoes(most_bits=59) | drawn_from(loading, st.integers(1, 12)), TASKS, st.sampled_from((1, 2, 8, 64)))
def test_matches_brute_force_however_small_the_table(cargo, task, half):
    cramped = limited(half)
    assert answer("tuned", cargo, task) == answer(cramped, cargo, task) == brute_answer(cargo, task)


@pytest.mark.parametrize("family", [nearly_multiples, nearly_equal, with_giants])
def test_cuts_match_brute_force_where_they_are_tight(family, monkeypatch):
    monkeypatch.setattr(tuned, "HARD_SIZE", 0)
    monkeypatch.setattr(tuned, "FREE_CREDIT", 0)
    for seed in range(100):
        rng = Random(seed)
        weights = family(rng.randint(5, 10), rng)
        first = max(0, rng.choice(subset_sums(weights)) + rng.randint(-1, 1))
        cargo = Loading(weights, (first, max(0, sum(weights) - first + rng.choice((0, 1, 2, first)))))
        assert answer("tuned", cargo) == answer(limited(1), cargo) == answer(limited(4), cargo) == brute_answer(cargo)


def test_scans_of_two_lists_miss_no_pair():
    for seed in range(40):
        lists = [np.array([0, *sorted(Random(seed + side).sample(range(1, 14), seed % 5))]) for side in (0, 99)]
        sums = [one + other for one, other in product(*lists)]
        for limit in range(28):
            assert sum(tables.best_pair(*lists, limit)[:2]) == max(load for load in sums if load <= limit)
            one, other, _ = tables.least_pair(*lists, limit)
            assert (one + other if one >= 0 else None) == min((load for load in sums if load >= limit), default=None)


def test_rounding_passes_no_sum():
    lowered = 0
    for seed in range(40):
        numbers = nearly_multiples(seed % 8, Random(seed))
        sums = subset_sums(numbers)
        for limit in {max(0, total + step) for total in sums[::5] for step in (-1, 0, 1)}:
            rounded = round_down(limit, numbers)
            assert max(total for total in sums if total <= limit) <= rounded <= limit
            lowered += rounded < limit
    assert lowered > 100


def test_rounding_gives_up_on_too_many_remainders(monkeypatch):
    monkeypatch.setattr(rounding, "GROUPS", 31)
    assert round_down(2**30 - 1, [2**40, *(2**power for power in range(30))]) == 2**30 - 1


@settings(max_examples=25)
@given(drawn_from(loading, st.integers(13, 15)), TASKS)
def test_matches_the_other_solvers(cargo, task):
    solvers = ("tuned", "textbook", "cpsat", "pyconstraint")
    assert len({answer(solver, cargo, task) for solver in solvers}) == 1


@pytest.mark.parametrize("size", [7, 8, 9, 16, 17, 24, 25, 33, 100])
@pytest.mark.parametrize("largest", [63, 66, 129, 1000, 30_000])
def test_both_tables_match_the_set_of_all_loads(size, largest, unrounded):
    cargo = unfillable(size, largest)
    assert answer("tuned", cargo) == answer(limited(), cargo) == best_load(cargo)


@given(st.lists(st.sampled_from((1, 63, 64, 65, 127, 128, 129, 192)), min_size=12, max_size=30), st.data())
def test_shifts_across_words(weights, data):
    cargo = Loading(weights, (data.draw(st.integers(0, sum(weights))), sum(weights)))
    assert answer("tuned", cargo) == best_load(cargo)


@given(st.lists(st.integers(1, 3000), min_size=9, max_size=40), st.integers(1, 4000), st.integers(0, 50), TASKS)
def test_lists_of_what_is_left_behind_lose_no_load(weights, excess, spare, task):
    cargo = Loading(weights, (max(0, sum(weights) - excess), excess + spare))
    best = best_load(cargo)
    assert answer(limited(), cargo, task) == ("yes" if task == "find" and best != "no" else best)


def test_many_large_weights_that_nearly_all_fit():
    rng = Random(1)
    weights = sorted(rng.randrange(10**13) for _ in range(60))
    total, excess = sum(weights), weights[7] + 1
    # Leaving container 8 is enough, so a better choice leaves only some of the lighter ones.
    left = min(weight for weight in (weights[8], *subset_sums(weights[:8])) if weight >= excess)
    done = run("tuned", Loading(weights, (total - excess, total)))
    assert (done.status, done.answer) == ("solved", total - left)
    assert done.nodes < 10**5


def quick_answer(cargo, task=None):
    assert run("tuned", cargo, task).nodes < 10**6
    return answer("tuned", cargo, task)


def test_a_small_second_ship_keeps_the_table_small():
    # As `worst` found: a bitset of what goes aboard would have millions of loads.
    weights = [2490, 4284, 5048, *Random(0).sample(range(14_000, 100_000), 47)]
    assert quick_answer(Loading(weights, (sum(weights) - 11_823, 13_274)), "find") == "no"
    assert quick_answer(Loading(weights, (sum(weights) - 11_822, 13_274)), "find") == "yes"


def test_few_distinct_weights_need_no_bitset():
    kinds = (61_234_567, 73_456_789, 97_654_321)
    loads = {sum(map(mul, kinds, counts)) for counts in product(range(5), repeat=3)}
    assert quick_answer(Loading(kinds * 33, (2 * 10**8, 10**10))) == max(load for load in loads if load <= 2 * 10**8)


def test_giants_are_tried_before_the_table_holds_them():
    small, giant = Random(0).sample(range(10**9), 70), 10**12
    weights = [*small, 4 * giant, 6 * giant, 7 * giant, 9 * giant]
    for first, best in ((12 * giant, 11 * giant), (15 * giant - 1, 13 * giant), (19 * giant - 1, 17 * giant)):
        assert quick_answer(Loading(weights, (first, sum(weights)))) == best + sum(small)
        assert quick_answer(Loading(weights, (first, sum(weights) - first + 10**9)), "find") == "no"


def test_nearly_equal_weights_are_counted():
    weights = sorted(Random(0).sample(range(10**12, 10**12 + 10**9), 100))
    assert quick_answer(Loading(weights, (41 * 10**12, sum(weights)))) == sum(weights[-40:])


def test_a_common_divisor_with_exceptions():
    weights = [1, 1001, *(10 * weight for weight in Random(0).sample(range(10**6), 98))]
    load = sum(weights[:50])  # it ends in 2, and no load ends in 3 to 9
    assert quick_answer(Loading(weights, (load + 7, sum(weights)))) == load


def test_the_bitset_pauses_and_resumes(unrounded):
    cargo = unfillable(2000, 1000)
    assert run("tuned", cargo).nodes > 2 * tables.SLICE
    assert answer("tuned", cargo) == best_load(cargo)


@pytest.mark.parametrize("size", [36, 10_000])
def test_finds_a_planted_split_of_large_weights(size):
    weights = loading.tight(size, Random(0), digits=12).weights
    first = sum(weights[::2])
    assert answer("tuned", Loading(weights, (first, sum(weights) - first))) == first


@pytest.mark.parametrize("spare", [0, 2])
def test_many_even_weights(spare):
    weights = loading.even(10_000, Random(0)).weights
    first = sum(weights) // 2 | 1
    cargo = Loading(weights, (first, sum(weights) - first + spare))
    assert answer("tuned", cargo) == (first - 1 if spare else "no")


def test_sums_on_both_sides_of_the_limit():
    big = 2**62
    assert answer("tuned", Loading((big, big - 2), (big - 1, 10**100))) == big - 2
    done = run("tuned", Loading((big, big - 1), (big, big)))
    assert done.status == "unsupported"
    assert "2^63" in done.detail


@pytest.mark.parametrize("largest", [1000, 10**15])
def test_a_time_out_keeps_a_solution(largest, unrounded):
    done = run("tuned", unfillable(20_000 if largest == 1000 else 100, largest), time_s=0.05)
    assert (done.status, done.flaw) == ("timeout", "")
    assert done.answer > 0


@pytest.mark.slow
def test_keeps_within_the_memory_that_it_is_given():
    options = {"solvers": ["tuned"], "time_limit": 2, "memory_limit": "250M", "out": None}
    runs = backbench.compare("loading", instances=[unfillable(70, 10**16)], **options).runs
    assert list(runs.status) == ["timeout"]


def test_warm_up_leaves_nothing_to_compile():
    tuned.warm_up()
    entries = (tuned.running_sums, tuned.steer, tuned.backtrack, tables.shift_in, tables.highest_bit)
    entries += (tables.merge_in, tables.best_pair, tables.least_pair, tables.flip_subset)
    assert {len(entry.signatures) for entry in entries} == {1}
    for solver in ("tuned", limited(64)):
        answer(solver, unfillable(16, 100))
    assert {len(entry.signatures) for entry in entries} == {1}
