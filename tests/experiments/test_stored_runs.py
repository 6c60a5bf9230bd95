"""What goes into the store comes out again, and an experiment that lacks runs says so."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from commands import ROOT
from hypothesis import given
from hypothesis import strategies as st

from backbench import InputError, compare
from backbench.api.differences import difference
from backbench.api.reporting import report
from backbench.core.records import Case, Ruling, Run, Verdict
from backbench.core.values import Goal, assignment
from backbench.experiments.store import JudgedInstance, Setup, StoredInstance, open_store, split_name
from backbench.experiments.store_file import FORMAT_VERSION
from backbench.report.results import load_results

NUMBERS = st.integers(-(10**30), 10**30) | st.floats(-1e9, 1e9)
LISTS = st.tuples(st.lists(st.integers(), max_size=5), st.sampled_from([1, 500])).map(
    lambda pair: (*pair[0],) * pair[1]
)
NAMED = st.dictionaries(st.sampled_from("xyz"), LISTS | st.booleans() | st.frozensets(st.integers())).map(assignment)
RUNS = st.builds(
    Run,
    solver=st.sampled_from("ab"),
    answer=NUMBERS | st.sampled_from(["yes", "no", None]),
    solution=st.none() | LISTS | NAMED,
    listed=st.lists(LISTS | NAMED, max_size=2),
    trace=st.lists(st.tuples(st.floats(0, 9), NUMBERS), max_size=2),
    libraries=st.sampled_from([(), (("numpy", "2"),), (("numpy", "1"), ("/a.py", "f0"))]),
    parameters=st.sampled_from(["", "CP-SAT: num_workers=1"]),
    solutions_checked=st.none() | st.integers(0, 9),
)


def change_store(statement):
    with closing(sqlite3.connect("results/backbench.sqlite")) as store, store:
        store.execute(statement)


@given(
    st.lists(RUNS, min_size=1, max_size=3),
    st.sampled_from(["{}", f'{{"n": {[7] * 900}}}']),
    st.none() | st.floats(0, 1),
)
def test_runs_and_instances_come_back_as_they_were(runs, data, tolerance):
    table = Run("known.csv", answer=2.5, given=("2.50", ""), solution=runs[0].solution)
    case, setup = Case("optimize", None, "x", "given"), Setup("here", 1, 2, 3, 4)
    instance = StoredInstance("p", Goal(True, tolerance), case, data, [table], setup)
    ruling = Ruling("disagree", None, (), (Verdict(""),) * len(runs))
    with open_store(None, create=True) as store:
        store.record((1, 0), JudgedInstance(instance, runs, ruling))
        assert store.runs_of((1, 0)) == runs
        assert store.instance((1, 0))._replace(case=case) == instance


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_version_of_the_store_opens_with_all_its_runs(here, version):
    shutil.copytree(ROOT / f"tests/stores/version-{version}", "results")
    with closing(sqlite3.connect("results/backbench.sqlite")) as old:
        rows = old.execute("SELECT experiment, count(*) FROM runs GROUP BY experiment").fetchall()
    with open_store(Path("results")) as store:
        for number, count in rows:
            keys = [(number, position) for position in store.positions(number)]
            assert sum(len(store.runs_of(key, with_superseded=True)) for key in keys) == count
            assert load_results(store, number).runs["content"].str.len().eq(16).all()


def test_a_version_5_store_opens_whole(here):
    """Its last experiment merges two of a problem with named solutions, and an unfinished one of CP-SAT."""
    shutil.copytree(ROOT / "tests/stores/version-5", "results")
    with open_store(Path("results")) as store:
        results, instance = load_results(store), store.instance((4, 1))
        answers = [run.answer for run in store.runs_of((4, 1), with_superseded=True)]
    assert results.runs.query("instance == 'a.json'")[
        ["solver", "answer", "verdict", "best_known"]
    ].values.tolist() == [
        ["packed", "25.0625", "ok", "25.06"],
        ["loose", "25.1875", "wrong", "25.06"],
    ]
    assert answers == [401 / 16, 403 / 16, 402 / 16]
    assert (instance.goal, json.loads(instance.data)) == (Goal(True, 1e-9), {"lengths": [1] * 399 + [2]})
    assert json.loads(results.solutions["solution"][1]) == {"start": list(range(400)), "late": {"set": [0]}}
    assert (results.copies, results.experiment.unfinished_parts) == (["b.json"], ["results#3"])
    assert "num_workers=1" in results.parameters["cpsat"][0]


def test_a_long_solution_is_stored_small_and_exported_whole(here):
    tour = compare("knight", family="corner", sizes=100, solvers="tuned").solutions["solution"][0]
    assert sorted(map(int, tour.strip("[]").split(","))) == list(range(10_000))
    with closing(sqlite3.connect("results/backbench.sqlite")) as store:
        assert store.execute("SELECT length(solution) FROM runs").fetchone()[0] < len(tour) / 2

    change_store("UPDATE runs SET solution = substr(solution, 1, 100)")
    with pytest.raises(InputError, match="is damaged"):
        report(Path("results"))


def test_an_unfinished_experiment_says_so_wherever_it_is_shown(here):
    for _ in range(2):
        compare("queens", family="empty", sizes=4, solvers="textbook")
    change_store("UPDATE experiments SET finished = NULL WHERE id = 1")
    warning = "Experiment 1 is unfinished, so these results are incomplete."
    assert report(Path("results"), 1).verdict.startswith(warning)
    assert warning in Path("results/report.html").read_text()
    assert any(warning in note for note in difference([], Path("results")).notes)
    assert "unfinished" not in report(Path("results"), 2).verdict

    change_store("UPDATE experiments SET command = 'backbench merge a b --out results'")
    assert report(Path("results"), 1).unfinished.endswith("Merge again.")


@pytest.mark.slow
def test_a_resumed_family_may_grow_further_without_mixing_up_instances(here):
    options = {"family": "empty,completion", "sizes": "auto", "seeds": 1, "solvers": "textbook", "time_limit": 0.05}
    first = compare("queens", **options).runs
    # As if the first family had stopped after one size, which gave the later instances other positions.
    change_store(
        "DELETE FROM runs WHERE position IN (SELECT position FROM instances WHERE family = 'empty' AND size > 6)"
    )
    change_store("DELETE FROM instances WHERE family = 'empty' AND size > 6")
    for table in ("runs", "instances"):
        change_store(f"UPDATE {table} SET position = position + 1000 WHERE position > 1")
    again = compare("queens", resume=True, **options).runs
    assert again["instance"].is_unique
    kept = first[first["family"] == "completion"]
    assert again[again["family"] == "completion"]["time_s"].tolist() == kept["time_s"].tolist()
    assert dict(again[again["family"] == "empty"][["size", "answer"]].values[:2]) == {6: "4", 7: "40"}


def test_forgotten_runs_are_made_again(here):
    options = {"family": "empty", "sizes": [4, 5], "solvers": {"a": "textbook", "b": "textbook[seed=2]"}}
    first = compare("queens", **options).runs
    with open_store(Path("results"), create=True) as store:
        store.forget_runs(1, "queens", "a")
        assert (store.run_counts(), store.experiment().finished) == ({1: 2}, None)
    again = compare("queens", resume=True, **options).runs
    assert again[["solver", "answer"]].values.tolist() == [["b", "2"], ["a", "2"], ["b", "10"], ["a", "10"]]
    assert again.query("solver == 'b'")["time_s"].tolist() == first.query("solver == 'b'")["time_s"].tolist()


def test_a_folder_may_have_a_number_sign_in_its_name(here):
    Path("run#2").mkdir()
    assert list(map(split_name, ["run#2", "run#3", "run#2#1", "7"])) == [
        ("run#2", None),
        ("run", 3),
        ("run#2", 1),
        ("7", None),
    ]
