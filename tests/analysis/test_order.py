"""The one order, on made-up runs whose truth is known."""

import pandas as pd
import pytest
from made_up import LIMIT, files, found, runs, together

from backbench import InputError, analysis
from backbench.analysis.order import as_one_sample

FAST, SLOW, OUT = [0.01] * 6, [1.0] * 6, ["timeout"] * 6


def order(table, rank_by=None):
    return "".join(analysis.ranking(table, rank_by).dropna(subset="place")["solver"])


def test_solving_more_comes_before_being_faster_in_every_table():
    table = files(b=[0.1] * 7 + ["timeout"], a=[1.0] * 8)
    assert order(table) == "ab"
    assert analysis.overview(table).query("wins")["solver"].tolist() == ["a"]
    assert analysis.leaders(table)[["first", "leader"]].values.tolist() == [["a", ""]]
    assert analysis.conclusions(table)[["first", "sure"]].values.tolist() == [["a", False]]


def test_the_mean_time_is_the_shifted_geometric_mean_with_the_limit_for_an_unsolved_instance():
    (mean,) = analysis.ranking(runs(a=[0.0003, "timeout"]))["mean_time_s"]
    assert mean == pytest.approx((0.0004 * (LIMIT + 0.0001)) ** 0.5 - 0.0001)


@pytest.mark.parametrize(
    "rank_by, expected", [(None, "abc"), ("gap", "cab"), ("solved", "bca"), ("time", "cba"), ("integral", "bac")]
)
def test_another_key_may_come_first(rank_by, expected):
    table = found(a=[0.01] * 3, b=["proved", "proved", 0.5], c=["proved", None, None])
    table.loc[(table["solver"] == "c") & (table["status"] == "solved"), "time_s"] = 0.001
    assert order(table.assign(primal_integral=table["solver"].map({"a": 2, "b": 1, "c": 3})), rank_by) == expected


def test_nodes_are_ranked_only_within_one_unit():
    table = together(runs(nodes=900, a=FAST), runs(nodes=20, b=SLOW))
    assert (order(table), order(table, "nodes")) == ("ab", "ba")
    assert analysis.leaders(table, "nodes")["leader"].tolist() == ["b"]
    mixed = table.assign(node_unit=table["solver"])
    assert order(mixed, "nodes") == "ab"
    assert "do not count nodes in one unit" in analysis.conclusions(mixed, "nodes")["caveats"][0]


def test_a_time_out_does_not_pass_for_few_nodes():
    table = together(runs(nodes=900, a=SLOW), runs(nodes=1000, b=SLOW[:1] + OUT[1:]), runs(nodes=5, c=OUT))
    table.loc[table["status"] == "timeout", "nodes"] = 5
    assert order(table, "nodes") == "abc"


def test_an_unknown_key_is_refused():
    with pytest.raises(InputError, match="--rank-by must be gap, solved, time, integral or nodes, not 'speed'"):
        order(runs(a=FAST), "speed")


def test_solvers_are_compared_on_the_files_that_all_ran():
    table = files(a=["timeout", "timeout", 1.0, 1.0, 1.0, 1.0], b=[1.0, 1.0])
    assert analysis.ranking(table)[["solver", "instances", "solved"]].values.tolist() == [["b", 2, 2], ["a", 2, 0]]
    assert order(together(files("x", a=FAST), files("y", b=SLOW)).query("seed != seed").assign(family="x")) == ""


def test_copies_of_an_instance_count_once_unless_one_shows_a_fault():
    table = runs(a=FAST, b=SLOW, c=[*SLOW[1:], "wrong"]).assign(content="same")
    assert analysis.leaders(table)[["instances", "first", "leader"]].values.tolist() == [[1, "a", ""]]
    assert analysis.ranking(table)["wrong"].tolist() == [0, 0, 1]
    twice = together(files("x", a=FAST[:3], b=SLOW[:3]), files("y", a=FAST[:3], b=SLOW[:3]))
    assert analysis.leaders(twice.assign(content=twice["size"].astype(str)))["instances"].tolist() == [3]


def overview(*tables):
    table = analysis.overview(together(*tables)).fillna({"score": 0})
    return table[["solver", "measure", "score", "at_least", "decided_by"]].values.tolist()


def test_a_solver_that_gave_out_stands_behind_those_that_went_on():
    grown = runs(1, a=FAST, b=SLOW, c=OUT), runs(2, a=FAST[:3] + OUT[:3], b=SLOW), runs(3, b=SLOW)
    assert overview(*grown) == [
        ["b", "reach", 3, True, "reach"],
        ["a", "reach", 1, False, ""],
        ["c", "reach", 0, False, ""],
    ]


def test_the_largest_size_with_a_result_decides():
    rows = overview(runs(1, a=SLOW, b=FAST), runs(2, a=OUT, b=OUT))
    assert [(row[0], row[-1]) for row in rows] == [("b", "time"), ("a", "")]


def test_a_heuristic_does_not_win_by_going_on_alone():
    small, large = found(h=[0.3] * 6, exact=[0] * 6).assign(size=1), found(h=[0] * 6).assign(size=2)
    table = together(small, large.assign(instance=large["instance"] + "-large")).assign(generated=True)
    assert analysis.conclusions(table)["first"].tolist() == ["exact"]


def test_a_wrong_solver_has_no_place_and_a_dispute_leaves_nobody_one():
    assert order(together(runs(1, a=["wrong"], b=[1]), runs(2, a=[0.1], b=[1]))) == "bb"
    assert order(together(runs(1, a=["disputed"], b=["disputed"]), runs(2, a=[1], b=[5]))) == ""


def test_any_table_of_runs_can_be_one_sample():
    table = pd.concat([runs(size, a=[size / 100] * 2, b=[size / 10] * 2) for size in (1, 2, 3)])
    sample = as_one_sample(table)
    assert (sample.order, sample.first, sample.is_sure, sample.standings["b"].solved) == (["a", "b"], "a", True, 6)
    assert not as_one_sample(table.query("size < 3")).is_sure
