"""Gaps, and what is concluded from them, against figures worked out by hand."""

import re
from math import comb
from operator import le, lt

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import LIMIT, files, found, runs, swept, through_csv, together

from backbench import analysis
from backbench.analysis.changes import changes
from backbench.analysis.gaps import gap, gap_curve, primal_integral

FAST, SLOW, OUT = [0.01] * 6, [1.0] * 6, ["timeout"] * 6


def said(table, column="quality"):
    (text,) = analysis.conclusions(table)[column]
    return text


@pytest.mark.parametrize(
    "value, best, expected",
    [(136, 100, 0.36), (75, 100, 0.25), (0, 0, 0), (3, 0, 3), (-90, -100, 0.1), (5, -5, 2), (2**80 + 1, 2**80, 2**-80)],
)
def test_the_gap(value, best, expected):
    assert gap(value, best) == expected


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


@settings(max_examples=15)
@given(st.lists(st.tuples(*[st.sampled_from([0, 0.1, 2.5, None, "proved"])] * 3), min_size=1, max_size=9))
def test_a_named_winner_has_the_solutions_to_show_for_it(instances):
    gaps = dict(zip("abc", zip(*instances)))
    loss = {name: [{None: np.inf, "proved": 0}.get(each, each) for each in own] for name, own in gaps.items()}
    text = said(found(**gaps))
    for first, second, better, worse in re.findall(r"(\w) is better than (\w) on (\d) of \d and worse on (\w+)", text):
        assert int(better) == sum(map(lt, loss[first], loss[second]))
        assert int(worse.replace("none", "0")) == sum(map(lt, loss[second], loss[first]))
    unbeaten = [a for a in loss if all(loss[a] != loss[b] and all(map(le, loss[a], loss[b])) for b in loss if b != a)]
    assert re.findall(r"^(\w) (?:found|finds)", text) == unbeaten or " finds the best" in text[:17]


@pytest.mark.parametrize("read", [together, through_csv])
def test_without_proofs_the_better_solutions_win(read):
    table = read(found(hgreedy=[0.36] * 6, hanneal=[0.01] * 6, exact=[0.1] * 5 + [0.5]))
    assert said(table, "lead") == "nobody proves an optimum"
    assert said(table) == (
        "hanneal finds the best solutions; hanneal is better than exact on 6 of 6 and worse on none; "
        "exact is better than hgreedy on 5 of 6 and worse on 1 (not significant)"
    )
    ranking = analysis.ranking(table)
    assert ranking["solver"].tolist() == ["hanneal", "exact", "hgreedy"]
    assert ranking["mean_rank"].tolist() == pytest.approx([1, 13 / 6, 17 / 6])
    assert ranking["mean_gap"].tolist() == pytest.approx([0.01, 1 / 6, 0.36])
    assert analysis.overview(table).query("wins")[["solver", "measure"]].values.tolist() == [["hanneal", "gap"]]


def test_an_unproved_run_keeps_its_time_and_is_never_called_slower():
    table = found(h=[0.2] * 6, exact=["proved"] * 6)
    assert (said(table, "lead"), said(table, "margin")) == ("only exact proves an optimum", "")
    assert analysis.speed_ratios(table)[["pairs", "faster", "worse"]].values.tolist() == [[0, "undecided", 6]]
    assert analysis.summary(table)[["time_median_s", "lower_bound", "unproved"]].values[0].tolist() == [0.001, False, 6]
    assert analysis.medians(table)[["time_s", "time_is_bound"]].values[0].tolist() == [0.001, False]
    assert analysis.ranking(table)["time_s"].tolist() == [1, 0.001]
    assert analysis.scores(table)["par2_s"].isna().tolist() == [True, False, False]


def test_a_known_optimum_earns_credit_without_a_proof():
    table = found(h=[0, 0, 0.1, 0], exact=["proved", "proved", "proved", 0])
    assert said(table).endswith("a known optimum is reached without proof by h on 2")
    assert analysis.ranking(table)[["solved", "optimal", "best"]].values.tolist() == [[3, 3, 4], [0, 2, 3]]


def test_proofs_that_decide_need_no_word_on_quality():
    assert said(found(a=["proved"] * 6, b=["proved"] * 6)) == ""
    assert said(found(a=[0] * 6, b=[0] * 6)) == "all find equally good solutions"


def test_no_solution_is_worse_than_any():
    ranking = analysis.ranking(found(a=[None, None, None], b=[3, 0.1, None]))
    assert ranking[["solver", "found", "mean_gap"]].values.tolist() == [["b", 2, 1.55], ["a", 0, 3.5]]


def test_a_file_that_nobody_solves_counts_in_the_mean_gap_if_it_has_a_known_value():
    table = found(h=[0.0, None, None, None]).assign(best_known="7")
    assert analysis.ranking(table)["mean_gap"].tolist() == [0.75]


def test_files_that_a_rival_never_ran_win_nothing():
    table = files(a=["timeout", "timeout", 1.0, 1.0, 1.0, 1.0], b=[1.0, 1.0])
    assert not analysis.overview(table)["wins"].any()
    assert analysis.ranking(table)["solver"].tolist() == ["b", "a"]


def test_seeds_are_not_instances_but_a_clean_split_is_told():
    table = found(a=[[0, 0.01, 0.02] * 7] * 2, b=[[0.03, 0.04, 0.05] * 7] * 2, c=[[0.03, 0.2, 0.3] * 7] * 2)
    assert said(table).startswith(
        "a found the best solutions (from too few differences to be sure); "
        "the worst seed of a beats the best seed of every other solver on 2 of 2 instances; "
        "a is better than b on 2 of 2 and worse on none (not significant)"
    )
    assert analysis.ranking(table)[["instances", "seeds"]].values.tolist() == [[2, 21]] * 3
    assert "worst seed" not in said(found(a=[[0, 0.03]], b=[[0.03, 0.2]]))
    assert "worst seed" not in said(found(a=[[0, 0], [0.1, 0.1], [0, 0]], b=[[0.1, 0.1], [0, 0], [0, 0]]))


@pytest.mark.parametrize(
    "b, lead",
    [
        (
            [1.2, 1.22, 1.21, 1.2],
            "a was fastest at n = 10 (from one instance, but its slowest seed beats every other's",
        ),
        ([1.2, 1.22, 1.21, 1.0], "no clear lead"),
        ([1.2, 1.22, 1.21], "no clear lead"),  # one time in ten, by chance
    ],
)
def test_a_clean_split_of_times_is_told(b, lead):
    table = together(*(runs(repeat=n, a=[1 + n / 100], b=[time]) for n, time in enumerate(b)))
    assert said(table, "lead").startswith(lead)


def test_the_order_of_seeds_makes_no_difference():
    assert said(found(a=[[0.1, 0.2, 0.3]] * 6, b=[[0.3, 0.2, 0.1]] * 6, c=[[0.2] * 5] * 6)).startswith("all find eq")


@pytest.mark.parametrize("differences", [5, 6, 9])
def test_the_exact_chance_of_a_false_winner_is_at_most_5_percent(differences):
    def is_called(wins):
        own = [0.1] * wins + [0.3] * (differences - wins) + [0.2] * 10
        return said(found(a=own, b=[0.2] * len(own))).startswith(("a finds", "b finds"))

    chances = [comb(differences, wins) / 2**differences for wins in range(differences + 1) if is_called(wins)]
    assert sum(chances) <= 0.05 < sum(chances) + 2 * comb(differences, len(chances) // 2) / 2**differences


def test_a_wrong_solver_has_no_place():
    table = together(found(a=[0] * 6, b=[0.1] * 6, c=[0.2] * 6), runs(a=["wrong"]))
    assert analysis.conclusions(table)["quality"][1].startswith("b finds the best")
    assert analysis.ranking(table)["place"].fillna(0).tolist() == [1, 2, 0, 0]
    assert analysis.overview(table).query("wins")["solver"].tolist() == ["b"]


def test_the_curve_of_gaps_ends_at_the_mean_gap():
    table = found(a=[[0.1, 0.3], None], b=[0, 0])
    first, second = table["instance"].unique()
    events = [(first, "a", 0, 1, 0.5), (first, "a", 0, 4, 0.1), (first, "a", 1, 4, 0.3), (second, "b", 0, 2, 0)]
    curve = gap_curve(table, pd.DataFrame(events, columns=["instance", "solver", "repeat", "time_s", "gap"]))
    own = curve[curve["solver"] == "a"]
    assert np.interp([0.7, 2, LIMIT], own["time_s"], own["gap"]) == pytest.approx([1, 0.875, 0.6])
    assert analysis.ranking(table)["mean_gap"].tolist() == pytest.approx([0, 0.6])


def overview(*tables):
    table = analysis.overview(together(*tables)).fillna({"score": 0})
    return table[["solver", "measure", "score", "at_least", "decided_by"]].values.tolist()


def test_the_solver_that_reaches_furthest_wins():
    grown = runs(1, a=FAST, b=SLOW, c=OUT), runs(2, a=FAST[:3] + OUT[:3], b=SLOW), runs(3, b=SLOW)
    assert overview(*grown) == [
        ["a", "reach", 1, False, ""],
        ["b", "reach", 3, True, "reach"],
        ["c", "reach", 0, False, ""],
    ]


def test_a_lead_of_one_size_is_in_doubt():
    close = runs(10, a=SLOW, b=SLOW), runs(20, a=OUT, b=SLOW)
    assert analysis.overview(together(*close))["doubt"].tolist() == ["", "by one size"]
    assert analysis.overview(together(*close, runs(40, b=OUT)))["doubt"].tolist() == ["", "by one size"]
    assert analysis.overview(together(*close, runs(40, b=SLOW)))["doubt"].tolist() == ["", ""]


def test_an_equal_reach_is_decided_by_speed_or_left_a_tie():
    assert overview(runs(1, a=SLOW, b=FAST), runs(2, a=OUT, b=OUT)) == [
        ["a", "reach", 1, False, ""],
        ["b", "reach", 1, False, "speed"],
    ]
    assert overview(runs(a=SLOW, b=SLOW)) == [["a", "time", 1, False, "speed"], ["b", "time", 1, False, "speed"]]


def test_a_wrong_or_disputed_solver_wins_nothing():
    assert [row[-1] for row in overview(runs(1, a=["wrong"], b=[1]), runs(2, a=[1], b=["timeout"]))] == ["", "reach"]
    assert [row[-1] for row in overview(runs(1, a=[1], b=[5]), runs(2, a=["disputed"], b=["disputed"]))] == ["", ""]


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

    assert said(failing(h=[0.1] * 6, b=[None] * 6)) == ""
    table = failing(h=[0.1] * 6, b=[None] * 6, c=[0.2] * 6)
    assert said(table) == "h finds the best solutions; h is better than c on 6 of 6 and worse on none"
    assert analysis.ranking(table)["place"].fillna(0).tolist() == [1, 2, 0]
    assert analysis.overview(table)["mark"].tolist() == ["unproved", "no result", ""]
    assert said(failing(h=[0.1] * 6, b=[0] * 6)).startswith("b finds the best")  # what it found before still counts


def test_nobody_wins_without_a_solution():
    table = found(a=[None] * 6, b=[None] * 6).assign(best_known="7")
    assert said(table) == "" and not analysis.overview(table)["wins"].any()
