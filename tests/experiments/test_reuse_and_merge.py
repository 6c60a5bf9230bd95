"""Running only what is missing, and joining stores by content."""

import shutil
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
from commands import ROOT

from backbench import InputError, compare, merge
from backbench.experiments import provenance
from backbench.experiments.store import open_store

# Past the reach of brute force and of the simple guesses. The optimum is 10, by the last two items.
SACK = '{"weights": [6' + ", 11" * 40 + ', 5, 5], "values": [7' + ", 1" * 40 + ', 5, 5], "capacity": 10}'
FINDS = """
from helper import TAKEN
def solve(sack, search, *, depth=1):
    open("calls", "a").write(".")
    search.found([0] * (len(sack.weights) - 2) + TAKEN) if len(sack.weights) > 9 else search.give_up()
"""


@pytest.fixture(autouse=True)
def files(here, monkeypatch):
    for module in ("comparing", "merging"):  # the page takes longer than all else
        monkeypatch.setattr(f"backbench.api.{module}.export", lambda results, folder: None)
    monkeypatch.setattr("backbench.api.comparing.chart_library", lambda: None)
    (here / "sack.json").write_text(SACK)
    (here / "finds.py").write_text(FINDS)
    (here / "helper.py").write_text("TAKEN = [1, 1]\n")
    (here / "claims.py").write_text(
        "def solve(sack, search):\n    return 7 if len(sack.weights) > 9 else search.give_up()\n"
    )


def new_runs(solvers, file="sack.json", **options):
    experiment = compare("knapsack", file, solvers=solvers, reuse=True, **options).experiment.id
    with open_store(Path("results")) as store:
        return [(run.solver, run.repeat) for run in store.runs_of((experiment, 0)) if not run.reused]


def test_adding_a_solver_runs_only_that_one_and_all_are_judged_together(here):
    assert compare("knapsack", "sack.json", solvers="finds.py").ok
    (here / "calls").unlink()
    (here / "sack.json").rename("moved.json")
    assert new_runs("renamed=finds.py,textbook", "moved.json") == [("textbook", 0)]
    assert not (here / "calls").exists()
    runs = compare("knapsack", "moved.json", solvers="claims.py,finds.py", reuse=True).runs
    assert runs.set_index("solver")["verdict"].to_dict() == {"claims": "wrong", "finds": "ok"}


@pytest.mark.slow
def test_what_changed_runs_again(here, monkeypatch):
    again = [("finds", 0)]
    assert new_runs("finds.py") == again
    assert new_runs("finds.py", repeat=2) == [("finds", 1)]
    assert new_runs("finds.py,x=finds.py[depth=2]") == [("x", 0)]
    assert new_runs("finds.py", time_limit=9) == again
    (here / "helper.py").write_text("TAKEN = [1, 1]  # edited\n")
    assert new_runs("finds.py") == again
    (here / "sack.json").write_text(SACK.replace("[6", "[7"))
    assert new_runs("finds.py") == again
    monkeypatch.setattr("socket.gethostname", lambda: "elsewhere")
    assert new_runs("finds.py") == again


@pytest.mark.slow
def test_a_library_or_a_distant_file_that_changed_runs_again(here, monkeypatch):
    (here / "far").mkdir()
    (here / "far/distant.py").write_text("")
    late = "def solve(sack, search):\n    import iniconfig, distant\n    return 10\n"
    (here / "far_user.py").write_text(f"import sys\nsys.path.append('far')\n{late}")
    assert (len(new_runs("far_user.py")), len(new_runs("far_user.py"))) == (1, 0)
    (here / "far/distant.py").write_text("# edited\n")
    assert len(new_runs("far_user.py")) == 1
    with closing(sqlite3.connect("results/backbench.sqlite")) as store, store:
        store.execute("UPDATE texts SET text = json_replace(text, '$.iniconfig', '0.1')")
    assert len(new_runs("far_user.py")) == 1


def test_a_function_runs_again_if_a_value_that_it_uses_changed():
    def last(sack, search, values):
        return values[-1]

    assert [len(new_runs(partial(last, values=[first, 10]))) for first in (1, 1, 2)] == [1, 0, 1]


def test_merge_joins_by_content_and_judges_across_machines(here, monkeypatch):
    compare("knapsack", "sack.json", solvers="claims.py", out="a")
    (here / "sack.json").rename("moved.json")
    compare("knapsack", "moved.json", solvers="finds.py", out="b")
    together = merge(["a", "b", "b"], "c")
    assert together.runs[["instance", "solver", "verdict"]].values.tolist() == [
        ["moved.json", "finds", "ok"],
        ["moved.json", "claims", "wrong"],
    ]
    monkeypatch.setattr("socket.gethostname", lambda: "elsewhere")
    compare("knapsack", "moved.json", solvers="finds.py", time_limit=5, out="d")
    for folders in (["a", "d"], ["e", "e#1"]):  # merging again changes nothing
        runs = merge(folders, "e").runs.set_index("solver")
        assert runs["verdict"].to_dict() == {"claims": "wrong", "finds": "ok"}
        assert runs["conditions"]["finds"] == "elsewhere, 5 s" and runs["conditions"]["claims"].endswith(", 10 s")
        assert runs["instance"]["finds"] == "moved.json-conditions=elsewhere, 5 s"


def test_merge_keeps_apart_what_only_shares_a_name(here):
    options = {"family": "completion", "sizes": 6, "seeds": 1, "solvers": "mine.py"}
    for share in (0, 0.5):
        (here / "mine.py").write_text(f"def solve(board, search):\n    search.give_up()  # {share}\n")
        compare("queens", params={"share": share}, **options)
    told = []
    runs = merge(["results"], "c", tell=told.append).runs
    assert (runs["share"].tolist(), runs["instance"].nunique(), runs["solver"][0]) == (["0.5", "0"], 2, "mine")
    assert told == [f"{runs['solver'][1]} is an earlier mine, with other code or settings."]


def test_merge_keeps_a_verdict_that_only_a_list_of_solutions_proves():
    ring = [(vertex, (vertex + 1) % 40) for vertex in range(40)]
    two_cycles = {"n": 40, "edges": [*ring, (0, 2), (2, 1), (1, 3)], "directed": True}
    solvers = {
        "a": lambda graph, search: search.found(range(40)),
        "b": lambda graph, search: search.found([0, 2, 1, *range(3, 40)]) or search.give_up(),
    }
    compare("hamilton", instances=[two_cycles], task="count", solvers=solvers)
    assert "which it does not list" in merge(["results"], "c").runs["detail"][0]


def test_merge_says_why_it_cannot_use_an_older_store(here):
    shutil.copytree(ROOT / "tests/stores/version-2", here / "old")
    told = []
    with pytest.raises(InputError, match="nothing to merge"):
        merge(["old"], "c", tell=told.append)
    assert "Left out old#1" in told[0] and not (here / "c").exists()


def test_merge_keeps_the_solution_of_a_run_that_was_made_again(here):
    (here / "lucky.py").write_text(
        "import os\nEXACT = False\ndef solve(sack, search):\n"
        "    search.found([0] * (len(sack.weights) - 2) + [1, int(os.path.exists('luck') and len(sack.weights) > 9)])\n"
    )
    (here / "luck").touch()
    compare("knapsack", "sack.json", solvers="claims.py,lucky.py")
    (here / "luck").unlink()
    compare("knapsack", "sack.json", solvers="lucky.py")
    runs = merge(["results"], out="both").runs.set_index("solver")
    assert (runs["verdict"]["claims"], runs["answer"]["lucky"]) == ("wrong", "5")


def bare(answer):
    """A solver that gives a bare number for the sack, and nothing when it is warmed up."""
    return f"def solve(sack, search):\n    return {answer} if len(sack.weights) > 9 else search.give_up()\n"


def verdicts(results):
    return results.runs.set_index("solver")["verdict"].to_dict()


@pytest.fixture
def twins(here):
    """Two copies of one file, each of which imports its own distant file. The second is wrong."""
    for name, answer in (("v1", 10), ("v2", 9)):
        (here / name / "src").mkdir(parents=True)
        (here / name / "src/algo.py").write_text(bare(answer))
        (here / name / "run.py").write_text(
            "import os, sys\nsys.path.insert(0, os.path.dirname(__file__) + '/src')\nfrom algo import solve\n"
        )


def test_solvers_that_differ_only_in_a_distant_file_are_two(here, twins):
    compare("knapsack", "sack.json", solvers="v1=v1/run.py")
    (here / "v1").rename("moved")
    shutil.copytree("moved", "v1")
    both = compare("knapsack", "sack.json", solvers="v1=moved/run.py,v2=v2/run.py", reuse=True)
    assert both.runs[["solver", "answer", "reused"]].fillna(0).values.tolist() == [["v1", "10", 1], ["v2", "9", 0]]
    assert verdicts(merge(["results"], "c")) == {"v1": "disputed", "v2": "disputed"}


def test_resuming_notices_another_distant_file(here, twins):
    def resume():
        return compare("knapsack", "sack.json", solvers="v1/run.py", resume=True)

    assert (resume().experiment.id, resume().experiment.id) == (1, 1)
    (here / "v1/src/algo.py").write_text(bare(8))
    with pytest.raises(InputError, match=r"v1/src/algo\.py, which run uses"):
        resume()
    (here / "v1/src/algo.py").write_text(bare(10))
    (here / "v1/src").rename("unchanged")
    (here / "v1/src").symlink_to(here / "v2/src")
    with pytest.raises(InputError, match=r"algo\.py, which run uses"):
        resume()


def test_resuming_is_refused_on_another_processor_but_not_under_another_name(monkeypatch):
    compare("knapsack", "sack.json", solvers="claims.py")
    monkeypatch.setattr("socket.gethostname", lambda: "elsewhere")
    assert compare(resume=True).experiment.id == 1
    other = provenance.machine() | {"processor": "abacus"}
    monkeypatch.setattr(provenance, "machine", lambda: other)
    with pytest.raises(InputError, match=r"processor \(was .*, is abacus\)"):
        compare(resume=True)


def test_a_run_that_was_made_twice_is_judged_both_times(here):
    (here / "flaky.py").write_text("import os\n" + bare("10 - os.path.exists('flake')"))
    compare("knapsack", "sack.json", solvers="flaky.py,finds.py", out="before")
    (here / "flake").touch()
    assert compare("knapsack", "sack.json", solvers="flaky.py", out="flaked").ok
    (here / "flake").unlink()
    compare("knapsack", "sack.json", solvers="flaky.py", out="after")
    for folders in (["before", "flaked"], ["before", "flaked", "after"], ["after", "flaked", "before"], ["c"]):
        assert verdicts(merge(folders, "c")) == {"flaky": "wrong", "finds": "ok"}
    assert verdicts(merge(["flaked", "after"], "d")) == {"flaky": "disputed"}


def test_a_corrected_table_replaces_the_one_before(here):
    for lower in (100, 10):
        (here / "known.csv").write_text(f"instance,lower,upper\nsack,{lower},\n")
        compare("knapsack", "sack.json", solvers="finds.py", known="known.csv")
    assert merge(["results"], "c").ok


def test_versions_keep_their_order_when_merged_again_and_confirm_nothing(here, monkeypatch):
    def on_day(day):
        monkeypatch.setattr("backbench.experiments.store._now", lambda: f"2026-01-0{day} 00:00:00 UTC")

    for day, solver in enumerate(["mine.py", "mine.py", "claims.py"], 1):
        on_day(day)
        (here / "mine.py").write_text(f"{bare(10)}# {day}\n")
        compare("knapsack", "sack.json", solvers=solver, out=f"day{day}")
    on_day(4)
    both = merge(["day1", "day2"], "both")
    assert both.agreement["verdict"].tolist() == ["single"] and not both.runs["confirmed"].any()
    merge(["day1", "day3"], "odd")
    again = merge(["day2", "odd"], "all")
    dates = {each["solver"][:5]: each["started"][9] for each in again.experiment.solvers}
    assert dates == {"claim": "3", "mine": "2", "mine@": "1"}
