"""Copies of one instance count once, so they never pass a test of significance."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from commands import ROOT, SOLVERS

from backbench import analysis, compare, merge
from backbench.experiments.store import open_store
from backbench.report.results import load_results

PROBLEM = SOLVERS / "same_every_seed.py"

ONE_COUNTED = "1 instance: 1 with answers that agree. Identical instances count once, which leaves out"


@pytest.fixture(autouse=True)
def no_files(here, monkeypatch):
    for module in ("comparing", "merging"):
        monkeypatch.setattr(f"backbench.api.{module}.export", lambda results, folder: None)
    monkeypatch.setattr("backbench.api.comparing.chart_library", lambda: None)


def loaded(folder):
    with open_store(Path(folder)) as store:
        return load_results(store)


def evidence(results):
    """The number of pairs and the sure winner, once `slow` is made far slower on every instance."""
    runs = results.runs.assign(time_s=results.runs["solver"].map({"quick": 0.01, "slow": 1.0}))
    (ratio,) = analysis.speed_ratios(runs).to_dict("records")
    return ratio["pairs"], ratio["faster"]


def test_a_family_that_ignores_its_seed_has_one_instance():
    for results in compare(PROBLEM), merge(["results"], "merged"):
        assert results.verdict.startswith(f"{ONE_COUNTED} 5.")
        assert len(results.runs) == 12
        assert evidence(results) == (1, "undecided")


@pytest.mark.parametrize(
    "sizes, expected", [([5] * 6, (1, "undecided")), ([5, 5, 6, 7, 8, 9], (5, "undecided")), (range(6), (6, "quick"))]
)
def test_files_count_once_for_each_content(sizes, expected):
    Path("files").mkdir()
    for number, size in enumerate(sizes):
        Path(f"files/{number}.json").write_text('{"n":' + " " * number + f"{size}}}")
    assert evidence(compare(PROBLEM, "files", out=None)) == expected


def test_an_instance_that_ran_under_two_limits_is_still_one():
    for limit in (5, 10):
        compare(PROBLEM, seeds=1, time_limit=limit)
    assert merge(["results"], "merged").verdict.startswith(f"{ONE_COUNTED} 1.")


def test_a_fault_on_any_copy_counts():
    def wrong_on_its_third_call(board, search):
        with open("calls", "a") as calls:
            calls.write("." * (board.n == 6))
        return 5 if board.n == 6 and Path("calls").read_text() == "..." else {4: 2, 6: 4}.get(board.n)

    results = compare("queens", instances=[{"n": 6}] * 3, solvers={"flaky": wrong_on_its_third_call}, out=None)
    assert results.verdict.startswith("1 instance: 1 with answers that disagree.")
    assert results.scores.set_index("solver").loc["flaky", ["instances", "wrong"]].tolist() == [1, 1]


def test_copies_in_an_older_store_count_once():
    shutil.copytree(ROOT / "tests/stores/version-4", "old")
    with closing(sqlite3.connect("old/backbench.sqlite")) as store, store:
        for table, change in (("instances", ", instance = 'copy.csv'"), ("runs", "")):
            store.execute(f"CREATE TEMP TABLE copy AS SELECT * FROM {table}")
            store.execute(f"UPDATE copy SET position = 1{change}")
            store.execute(f"INSERT INTO {table} SELECT * FROM copy")
            store.execute("DROP TABLE copy")
    results = loaded("old")
    assert (len(results.runs), results.copies) == (6, ["copy.csv"])
    assert set(results.scores["instances"]) == {1}
