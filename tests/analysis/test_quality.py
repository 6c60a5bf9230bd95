"""Gaps, and what is concluded from them, against figures worked out by hand."""

from math import comb

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import LIMIT, files, found, runs, swept, through_csv, together

from backbench import analysis
from backbench.analysis.changes import changes
from backbench.analysis.statistics import gap_curve, primal_integral
from backbench.core.values import Goal

FAST, SLOW, OUT = [0.01] * 6, [1.0] * 6, ["timeout"] * 6


def said(table, column="lead"):
    (text,) = analysis.conclusions(table)[column]
    return text


@pytest.mark.parametrize(
    "value, best, expected",
    [(136, 100, 0.36), (75, 100, 0.25), (0, 0, 0), (3, 0, 3), (-90, -100, 0.1), (5, -5, 2), (2**80 + 1, 2**80, 2**-80)],
)
def test_the_gap(value, best, expected):
    assert Goal(minimize=True).gap(value, best) == expected


@pytest.mark.parametrize(
    "trace, best, expected",
    [
        ([(1, 50), (3, 90), (4, 100)], 100, 1 + 2 * 0.5 + 1 * 0.1),  # maximising
        ([(2, 200), (4, 125)], 100, 2 + 2 * 0.5 + 6 * 0.2),  # minimising: the larger value divides
        ([(1, 7), (3, 0)], 0, 3),
        ([(1, -5), (2, 4)], 5, 2 + 8 * 0.2),
        ([(5, 50), (11, 100)], 100, 5 + 5 * 0.5),  # after the limit
        ([], 100, 10),
    ],
)
def test_the_primal_integral(trace, best, expected):
    assert primal_integral(trace, best, 10) == pytest.approx(expected)


@given(st.dictionaries(st.integers(0, 12), st.integers(1, 50)), st.booleans())
def test_the_primal_integral_is_the_sum_over_each_second(found_at, minimize):
    values = sorted(found_at.values(), reverse=minimize)
    trace, best = list(zip(sorted(found_at), values)), 1 if minimize else 50
    held = [[value for time, value in trace if time <= second][-1:] for second in range(10)]
    expected = sum(1 - min(value[0], best) / max(value[0], best) if value else 1 for value in held)
    assert primal_integral(trace, best, 10) == pytest.approx(expected)


@pytest.mark.parametrize("read", [together, through_csv])
def test_without_proofs_the_better_solutions_win(read):
    table = read(found(hgreedy=[0.36] * 6, hanneal=[0.01] * 6, exact=[0.1] * 5 + [0.5]))
    assert said(table) == (
        "hanneal is first: its mean gap to the best known value is 1.00%, against 16.7% for exact; "
        "this lead is statistically sure."
    )
    ranking = analysis.ranking(table)
    assert ranking["solver"].tolist() == ["hanneal", "exact", "hgreedy"]
    assert ranking["mean_gap"].tolist() == pytest.approx([0.01, 1 / 6, 0.36])
    assert analysis.overview(table).query("wins")[["solver", "measure"]].values.tolist() == [["hanneal", "gap"]]


def test_an_unproved_run_keeps_its_time_and_is_never_called_slower():
    table = found(h=[0.2] * 6, exact=["proved"] * 6)
    assert analysis.speed_ratios(table)[["pairs", "faster", "worse"]].values.tolist() == [[0, "undecided", 6]]
    assert analysis.summary(table)[["time_median_s", "lower_bound", "unproved"]].values[0].tolist() == [0.001, False, 6]
    assert analysis.medians(table)[["time_s", "time_is_bound"]].values[0].tolist() == [0.001, False]
    assert analysis.ranking(table)["time_s"].tolist() == [1, 0.001]
    assert analysis.scores(table)["par2_s"].isna().tolist() == [True, False, False]


def test_a_known_optimum_earns_credit_without_a_proof():
    table = found(h=[0, 0, 0.1, 0], exact=["proved", "proved", "proved", 0])
    assert analysis.ranking(table)[["solved", "optimal", "best"]].values.tolist() == [[3, 3, 4], [0, 2, 3]]


def test_a_missing_solution_is_counted_and_adds_nothing_to_the_gap():
    table = found(a=[0.05, 0.056, None], b=[3, 0.1, 0.2], c=[None] * 3).assign(best_known="7")
    ranking = analysis.ranking(table).fillna({"mean_gap": -1})
    assert ranking[["solver", "found", "mean_gap"]].values.tolist() == [["b", 3, 1.1], ["a", 2, 0.053], ["c", 0, -1]]
    assert said(table).startswith("b is first: it found a solution on 3 of 3 instances, against 2 of 3 for a;")


def test_seeds_are_not_instances():
    table = found(a=[[0, 0.01, 0.02] * 7] * 2, b=[[0.03, 0.04, 0.05] * 7] * 2)
    assert said(table).endswith("cannot be tested statistically on only 2 instances.")
    assert analysis.ranking(table)[["instances", "seeds"]].values.tolist() == [[2, 21]] * 2


@pytest.mark.parametrize(
    "b, fastest",
    [([1.2, 1.22, 1.21, 1.2], "a"), ([1.2, 1.22, 1.21, 1.0], ""), ([1.2, 1.22, 1.21], "")],  # the last 1 time in 10
)
def test_a_clean_split_of_seeds_makes_a_small_lead_indicative(b, fastest):
    table = together(*(runs(repeat=n, a=[1 + n / 100], b=[time]) for n, time in enumerate(b)))
    assert analysis.leaders(table)[["first", "leader", "fastest"]].values.tolist() == [["a", "", fastest]]


def test_the_order_of_seeds_makes_no_difference():
    table = found(a=[[0.1, 0.2, 0.3]] * 6, b=[[0.3, 0.2, 0.1]] * 6, c=[[0.2] * 5] * 6)
    assert said(table) == "a, b and c tie for first place."


@pytest.mark.parametrize("differences", [5, 6, 9])
def test_the_exact_chance_of_a_false_winner_is_at_most_5_percent(differences):
    def is_called(wins):
        own = [0.1] * wins + [0.3] * (differences - wins) + [0.2] * 10
        return said(found(a=own, b=[0.2] * len(own)), "sure")

    chances = [comb(differences, wins) / 2**differences for wins in range(differences + 1) if is_called(wins)]
    assert sum(chances) <= 0.05 < sum(chances) + 2 * comb(differences, len(chances) // 2) / 2**differences


def test_the_curve_of_gaps_holds_no_penalty_and_ends_at_the_mean_gap():
    table = found(a=[[0.1, 0.3], None], b=[0, 0])
    first, second = table["instance"].unique()
    events = [(first, "a", 0, 1, 0.5), (first, "a", 1, 2, 0.3), (first, "a", 0, 4, 0.1)]
    events += [(first, "b", 0, 2, 0), (second, "b", 0, 2, 0)]
    curve = gap_curve(table, pd.DataFrame(events, columns=["instance", "solver", "repeat", "time_s", "gap"]))
    own = curve[curve["solver"] == "a"]
    assert own["time_s"].min() == pytest.approx(2, rel=0.05)
    assert np.interp([3, LIMIT], own["time_s"], own["gap"]) == pytest.approx([0.4, 0.2])
    assert analysis.ranking(table)["mean_gap"].tolist() == pytest.approx([0, 0.2])


def test_files_under_two_limits_are_never_pooled():
    both = together(files("x", a=FAST[:3], b=SLOW[:3]), files("y", a=FAST[:3], b=SLOW[:3]))
    table = together(swept(both, "setup", "here"), swept(both.assign(time_limit_s=60), "setup", "there"))
    assert analysis.leaders(table)[["setup", "instances"]].values.tolist() == [["here", 6], ["there", 6]]


def valued(status, *answers, minimize=True):
    return together(*(runs(repeat=n, a=[status]).assign(answer=str(each)) for n, each in enumerate(answers))).assign(
        task="optimize", minimize=minimize
    )


@pytest.mark.parametrize(
    "before, after, minimize, expected",
    [
        ([10], [11], True, [[True, "worse solution", "10", "11"]]),
        ([10], [11], False, [[False, "better solution", "10", "11"]]),
        ([2**60 + 1], [2**60], False, [[True, "worse solution", str(2**60 + 1), str(2**60)]]),
        (["10.5"], ["9.75"], True, [[False, "better solution", "10.5", "9.75"]]),
        ([10], [""], True, [[True, "worse solution", "10", "none"]]),
        ([10, 20], [21, 11], True, [[True, "worse solution", "10 to 20", "11 to 21"]]),
        ([10, 20], [9, 22], True, [[False, "worse solution", "10 to 20", "9 to 22"]]),
        ([10, 20], [20, 10], True, []),
    ],
)
def test_a_worse_solution_is_a_regression(before, after, minimize, expected):
    table = changes(*(valued("unproved", *each, minimize=minimize) for each in (before, after)))
    assert table[["regression", "change", "before", "after"]].values.tolist() == expected


@pytest.mark.parametrize("found_s, regression", [(1, True), (9, False)])
def test_a_time_out_may_miss_a_late_solution_by_bad_luck(found_s, regression):
    before = valued("timeout", 10)
    trace = before[["instance", "solver", "repeat"]].assign(time_s=found_s, value="10")
    assert changes(before, valued("timeout", 11), improvements=trace)["regression"].tolist() == [regression]


def test_a_heuristic_that_got_slower_is_a_regression():
    before = valued("unproved", 10)
    assert changes(before, before.assign(time_s=1.0))[["regression", "change"]].values.tolist() == [[True, "slower"]]
    assert changes(before, valued("timeout", 10))[["regression", "change"]].values.tolist() == [[True, "new time-out"]]


@pytest.mark.parametrize("status", ["unsupported", "crashed", "memout"])
def test_a_solver_that_fails_everywhere_is_not_ranked(status):
    def failing(**gaps):
        table = found(**gaps)
        return table.assign(status=table["status"].mask(table["solver"] == "b", status))

    assert said(failing(h=[0.1] * 6, b=[None] * 6)).startswith("h is the only solver that can be ranked,")
    table = failing(h=[0.1] * 6, b=[None] * 6, c=[0.2] * 6)
    assert analysis.ranking(table)["place"].fillna(0).tolist() == [1, 2, 0]
    assert analysis.overview(table)["mark"].tolist() == ["unproved", "", "no result"]
    assert said(failing(h=[0.1] * 6, b=[0] * 6), "first") == "b"  # what it found before still counts


def test_nobody_wins_without_a_solution():
    table = found(a=[None] * 6, b=[None] * 6).assign(best_known="7")
    assert said(table) == "Nobody is ranked, because nobody solved an instance."
    assert not analysis.overview(table)["wins"].any()
