"""Tabu search usually finds the optimum before branching starts, so branching is also tested without it."""

import csv
from random import Random

import numpy as np
import pytest
from files import read_path
from support import answer, run

from backbench.handwritten.tuned import jobshop as tuned
from backbench.handwritten.tuned.jobshop import branching, prover, tabu
from backbench.handwritten.tuned.jobshop.evolving import Evolution
from backbench.handwritten.tuned.jobshop.shop import all_starts, as_arrays
from backbench.problems import jobshop
from backbench.problems.jobshop import JobShop


def odd_shop(seed, most=6):
    """Jobs that revisit machines, with many ties, some zeros, or durations of very different sizes."""
    rng = Random(seed)
    durations = rng.choice([(1, 2, 3), range(10), range(1, 100), (1, 2, 10**6, 10**6 + 1)])
    machines, lengths = rng.randint(2, 5), [rng.randint(3, most) for _ in range(rng.randint(3, most))]
    return JobShop([[(rng.randrange(machines), rng.choice(durations)) for _ in range(n)] for n in lengths])


def aimed(shop, limit):
    search = prover.Prover(as_arrays(shop), lambda size: True)
    search.aim(limit)
    return search


def within(shop, limit, guide_seed=0):
    """The schedule that branching alone finds within the limit, or None."""
    search = aimed(shop, limit)
    guide = np.random.default_rng(guide_seed).permutation(len(search.members))
    while (outcome := search.advance(guide, 7)[0]) in (branching.PAUSED, branching.FULL):
        pass
    return all_starts(shop, search.heads) if outcome == branching.FOUND else None


def assert_is_the_least_limit(shop, optimum, seed):
    starts = within(shop, optimum, seed)
    assert (jobshop.check(shop, starts), jobshop.makespan(shop, starts)) == (None, optimum)
    assert within(shop, optimum - 1, seed) is None


def test_branching_agrees_with_brute_force():
    rng = Random(0)
    for seed in range(150):
        jobs, machines = rng.choice([(3, 3), (4, 2), (3, 4)])
        shop = rng.choice([jobshop.flow, jobshop.tall])(jobs, rng, machines=machines)
        assert_is_the_least_limit(shop, jobshop.makespan(shop, *jobshop.brute_force(shop)), seed)


def test_a_search_that_outgrows_its_arrays_gets_longer_ones(monkeypatch):
    monkeypatch.setattr(prover, "FIRST_ROWS", 2)
    for seed in range(5):
        shop = jobshop.flow(6, Random(seed))
        assert_is_the_least_limit(shop, answer("cpsat", shop), seed)


@pytest.mark.parametrize("seed", range(40))
def test_branching_finds_cpsats_optimum_and_nothing_better(seed):
    shop = odd_shop(seed) if seed % 2 else jobshop.flow(5, Random(seed), machines=4)
    optimum = answer("cpsat", shop)
    assert_is_the_least_limit(shop, optimum, seed)
    done = run("tuned", shop, seed=seed)
    assert (done.status, done.flaw, done.answer) == ("solved", "", optimum)
    assert done.bound <= optimum


@pytest.mark.parametrize("seed, optimum", [(9, 908), (10, 944)])
def test_flow_shops_whose_proof_needs_nogoods(seed, optimum):
    """`worst` found this kind, on which plain branching reorders the wrong jobs for ever. The optima are CP-SAT's."""
    assert answer("tuned", jobshop.flow(15, Random(seed))) == optimum


def test_short_operations_beside_long_ones_agree_with_cpsat():
    """Times creep round a cycle of the short ones, so its dead end is explained by the cycle's orders."""
    for seed in range(30):
        rng = Random(seed)
        shop = JobShop([[(each, rng.choice((1, 1, 2, 1000))) for each in rng.sample(range(4), 4)] for _ in range(6)])
        assert_is_the_least_limit(shop, answer("cpsat", shop), seed)


def test_a_cycle_of_short_operations_under_a_long_limit_ends():
    shop = JobShop([[(0, 1), (1, 1), (2, 1)], [(2, 1), (1, 1), (0, 1)], [(1, 1), (0, 1), (2, 1)], [(3, 2**58)]])
    assert all(jobshop.check(shop, within(shop, 2**59, seed)) is None for seed in range(20))


@pytest.mark.parametrize("seed", range(20))
def test_every_move_leaves_a_valid_schedule(seed):
    shop = odd_shop(seed, most=9)
    arrays = as_arrays(shop)
    evolution = Evolution(arrays, seed)
    for _ in range(100):
        evolution.advance(1, 0)
        starts = all_starts(shop, (evolution.walk.end[0] - arrays.duration)[:-1])
        assert jobshop.check(shop, starts) is None
        assert jobshop.makespan(shop, starts) == evolution.walk.counters[tabu.MAKESPAN] == evolution.walk.end[1].max()


def test_a_time_out_keeps_a_schedule_and_a_bound():
    done = run("tuned", jobshop.square(25, Random(1)), time_s=0.3)
    assert (done.status, done.flaw) == ("timeout", "")
    assert 0 < done.bound < done.answer


def test_a_shop_too_large_for_branching_is_proved_only_by_the_simple_bound(monkeypatch):
    monkeypatch.setattr(tuned, "MAX_CELLS", 0)
    assert answer("tuned", JobShop([[(0, 3), (1, 1)], [(0, 1), (1, 3)]])) == 5
    done = run("tuned", JobShop([[(0, 1), (1, 4), (2, 4), (3, 1)], [(0, 4), (1, 1), (2, 1), (3, 4)]]), time_s=0.2)
    assert (done.status, done.answer, done.bound) == ("timeout", 12, 11)


def test_the_limit_on_durations():
    half = 2**60 - 2
    assert answer("tuned", JobShop([[(0, half), (1, 1)], [(0, half), (1, 2)]])) == 2 * half + 1
    assert run("tuned", JobShop([[(0, 2**61)]])).status == "unsupported"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ft06", "ft10", "ft20", "abz5", "la03", "la19", "la37", "la39", "orb05", "orb07"])
def test_published_optima(data, name):
    rows = csv.DictReader((data / "known/jobshop.csv").read_text().splitlines())
    optimum = next(int(row["upper"]) for row in rows if row["instance"] == name)
    shop = read_path("jobshop", data / "jobshop/classic" / name).cases[0].instance
    done = run("tuned", shop)
    assert (done.status, done.flaw, done.answer) == ("solved", "", optimum)
    # Guided by an optimal schedule, branching goes straight to it, unless propagation cuts too much.
    search, guide = aimed(shop, optimum), np.compress([each.duration for each in shop.operations], done.solution)
    assert search.advance(guide, 10**6)[0] == branching.FOUND
    assert search.tree.counters[branching.DEAD_ENDS] == 0
    # Guided badly, it learns many nogoods on the way, none of which may shut out every optimum.
    if len(shop.operations) <= 100:
        assert jobshop.makespan(shop, within(shop, optimum)) == optimum
