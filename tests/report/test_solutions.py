"""The columns of quality, from a run to its CSV file, against figures worked out by hand."""

from pathlib import Path

import pytest
from commands import table
from pages import PROBLEM, scripted

from backbench import compare
from backbench.api.differences import difference
from backbench.cli.closing import say_closing

COLUMNS = ["value", "bound", "best_known", "gap", "bound_gap", "optimal", "time_to_best_s", "primal_integral"]


def figures(results):
    return {run["solver"]: [run[name] for name in COLUMNS] for run in results.runs.fillna(-1).to_dict("records")}


def test_minimising(here):
    scripts = {"a": [0, 1, ("bound", 80)], "b": [0, 1, 2, "proved"], "c": [2], "d": []}
    results = scripted({"x.json": [200, 125, 100]}, scripts, minimize=True)
    assert figures(results) == {
        "a": ["125", "80", "100", 0.25, 0.2, False, 2, pytest.approx(1 + 0.5 + 8 * 0.2)],
        "b": ["100", "100", "100", 0, 0, True, 3, pytest.approx(1 + 0.5 + 0.2)],
        "c": ["100", "", "100", 0, -1, True, 1, 1],
        "d": ["", "", "100", -1, -1, False, -1, 10],
    }
    assert table("solutions").values.tolist() == [["x.json", "c", 0, 100, True, "[100]"]]
    events = table("improvements").query("solver == 'a'")[["value", "bound"]].astype(str)
    assert sorted(events.values.tolist()) == [["", "80"], ["125", ""], ["200", ""]]


def test_maximising_with_a_known_value_that_is_beaten(here, capsys):
    Path("known.csv").write_text("instance,lower,upper\nx,90,120\n")
    scripts = {"a": [0, 1, ("bound", 150)], "b": [2]}
    results = scripted({"x.json": [50, 75, 100]}, scripts, minimize=False, known="known.csv")
    assert figures(results) == {
        "a": ["75", "150", "100", 0.25, 0.5, False, 2, 1 + 0.5 + 8 * 0.25],
        "b": ["100", "", "100", 0, -1, False, 1, 1],
    }
    say_closing(results)
    assert "New best on x.json: b found 100, where the best known was 90." in capsys.readouterr().out
    assert results.ok


def test_a_known_optimum_of_zero_and_a_solution_after_the_limit(here):
    Path("known.csv").write_text("instance,lower,upper\nx,0,0\n")
    scripts = {"a": [1], "b": [2], "late": [0, 1, 2]}
    results = scripted({"x.json": [9, 3, 0]}, scripts, minimize=True, known="known.csv", time_limit=2)
    assert figures(results) == {
        "a": ["3", "", "0", 3, -1, False, 1, 2],
        "b": ["0", "", "0", 0, -1, True, 1, 1],
        "late": ["3", "", "0", 3, -1, False, 2, 2],
    }
    assert results.ranking.query("solver == 'b'")[["optimal", "solved"]].values.tolist() == [[1, 0]]
    assert not results.news


def test_decimals_and_a_number_without_its_solution(here):
    def rough(sack, search):
        search.found([1, 0])
        search.give_up()

    Path("items.csv").write_text("weight,value\n1,0.75\n1,0.25\n")
    solvers = {"rough": rough, "bare[exact=false]": lambda sack, search: 100, "textbook": "textbook"}
    results = compare("knapsack", "items.csv", params={"capacity": 2}, solvers=solvers, out=None)
    assert [own[:4] for own in figures(results).values()] == [
        ["0.75", "", "1", 0.25],
        ["", "", "1", -1],
        ["1", "1", "1", 0],
    ]
    assert results.answer.notes[0].endswith("some runs of bare count as finding no solution.")


def test_the_claim_of_a_solver_that_is_wrong_elsewhere_is_no_best_known_value(here):
    Path("known.csv").write_text("instance,lower,upper\nx,5,5\n")
    scripts = {"boaster": [("claim", 1)], "honest": [1]}
    runs = scripted({"x.json": [7, 5], "y.json": [7, 6]}, scripts, minimize=True, known="known.csv").runs
    assert runs[["verdict", "best_known"]].values.tolist() == [["wrong", "5"], ["", "5"], ["ok", "6"], ["", "6"]]


def test_diff_finds_a_worse_solution_and_pairs_no_times_across_limits(here):
    for index, limit in ((1, 10), (0, 20)):
        scripted({"x.json": [7, 5]}, {"a": [index]}, minimize=True, time_limit=limit)
    found = difference([], Path("results"))
    assert found.changes.values.tolist() == [[True, "worse solution", "a", "x.json", "5", "7"]]
    assert found.notes == ["Times are not compared: --time-limit differs."]


@pytest.mark.parametrize("found, is_record", [(592.0611, False), (592.056, False), (592.054, True)])
def test_a_record_must_beat_a_published_value_by_more_than_its_rounding(here, found, is_record):
    Path("known.csv").write_text("instance,lower,upper\nx,,592.06\n")
    Path("x.json").write_text('{"values": [0, 1]}')
    objective = f"pick, solution: [{found}, 600.5][solution[0]]"
    Path("real.py").write_text(PROBLEM.format(minimize=True).replace("pick, solution: solution[0]", objective))
    solvers = {
        "a[exact=false]": lambda pick, search: search.found([0]),
        "b[exact=false]": lambda pick, search: search.found([1]),
    }
    results = compare("real.py", "x.json", solvers=solvers, known="known.csv", out=None)
    news = [f"New best on x.json: a found {found}, where the best known was 592.06."]
    assert list(results.news) == (news if is_record else [])
    assert set(results.runs["best_known"]) == {str(found) if is_record else "592.06"}
    assert results.runs["gap"].tolist() == [0, pytest.approx(600.5 / found - 1)]
