"""A merge is whole or absent, and loses nothing: not by stages, and not by a run that was made twice."""

import json
import shutil
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
from commands import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st

from backbench import compare, merge
from backbench.core.records import Case, Run
from backbench.core.values import Assignment, Goal
from backbench.experiments import merging
from backbench.experiments.store import JudgedInstance, Setup, StoredInstance, open_store
from backbench.judging.judge import judge
from backbench.report.results import load_results

SETUP = Setup("here", 10, 2**30, 1, 1)
SETTINGS = {"problem": "pick", "params": {}, "sweep": {}, "sizes": [], "repeat": 1}


@pytest.fixture(autouse=True)
def no_files(here, monkeypatch):
    monkeypatch.setattr("backbench.api.merging.export", lambda results, folder: None)


def finds(solver, value, library="1"):
    """A heuristic's run."""
    run = Run(solver, status="unproved", answer=value, solution=(value,), value=value, trace=[(0.1, value)])
    return named(run, library)


def claims(solver, optimum, library="1"):
    return named(Run(solver, status="solved", answer=optimum), library)


def crashes(solver):
    return named(Run(solver, status="crashed"), "1")


def named(run, library):
    run.source, run.identity, run.libraries = run.solver, run.solver, (("engine", library),)
    return run


def stored(folder, day, *instances, outside=(), tolerance=0):
    """Store an experiment of a problem to maximise. Each instance is given as its runs, and may have none."""
    labels = {run.solver for runs in instances for run in runs}
    solvers = [{"problem": "pick", "solver": label, "spec": label, "engine": "", "lines": 1} for label in labels]
    rows = []
    for number, runs in enumerate(instances):
        case = Case("optimize", None, f"file{number}", "given")
        instance = StoredInstance("pick", Goal(False, tolerance), case, json.dumps({"n": number}), outside, SETUP)
        rows += [JudgedInstance(instance, runs, judge(instance, case, runs, outside))] if runs else []
    with pytest.MonkeyPatch.context() as patch, open_store(Path(folder), create=True) as store:
        patch.setattr("backbench.experiments.store._now", lambda: f"2026-01-{day:02} 00:00:00 UTC")
        described = {"fingerprints": {"solvers": sorted(labels)}, "versions": {}, "machine": {}}
        store.add_whole("test", [], rows, settings=SETTINGS, solvers=solvers, **described)
    return folder


def outcome(results):
    runs = results.runs[["instance", "solver", "status", "answer", "verdict", "best_known"]]
    return sorted(runs.values.tolist()), sorted(results.solutions[["instance", "value"]].values.tolist())


def leave_unfinished(folder):
    with closing(sqlite3.connect(f"{folder}/backbench.sqlite")) as store, store:
        store.execute("UPDATE experiments SET finished = NULL")


@pytest.mark.parametrize("out", ["new", "a"])
def test_an_interrupted_merge_adds_nothing(monkeypatch, out):
    stored("a", 1, *([finds("x", value)] for value in range(5)))
    calls = count()

    def interrupted(*arguments):
        if next(calls) == 3:
            raise KeyboardInterrupt
        return judge(*arguments)

    monkeypatch.setattr("backbench.experiments.store.COMMIT_EVERY_S", -1)
    monkeypatch.setattr(merging, "judge", interrupted)
    with pytest.raises(KeyboardInterrupt):
        merge(["a"], out)
    with open_store(Path(out)) as store:
        assert (len(store.experiments()), store.run_counts()) == ((1, {1: 5}) if out == "a" else (0, {}))
    assert len(merge(["a"], out).runs) == 5


def test_a_merge_that_is_interrupted_once_it_is_stored_says_how_to_get_its_tables(monkeypatch):
    def interrupted(results, folder):
        raise KeyboardInterrupt

    monkeypatch.setattr("backbench.api.merging.export", interrupted)
    told = []
    with pytest.raises(KeyboardInterrupt):
        merge([stored("a", 1, [finds("x", 1)])], "all", tell=told.append)
    assert told[-1].startswith("Experiment 1 is stored whole") and told[-1].endswith("backbench report all")


def test_a_large_merge_into_a_folder_that_it_reads():
    """It writes more than SQLite's cache holds, while it is still reading the same file."""
    noise = [Run("x", detail=f"{number} " * 20_000) for number in range(100, 160)]
    stored("a", 1, *([named(run, "1")] for run in noise))
    assert len(merge(["a"], "a").runs) == 60


def test_an_unfinished_part_is_named_by_every_later_merge_unless_it_was_made_again():
    leave_unfinished(stored("cut", 1, [finds("x", 1)]))
    stored("other", 2, [finds("y", 1)], [finds("y", 2)])
    for folders, out in (["cut", "other"], "first"), (["first"], "second"):
        assert merge(folders, out).verdict.startswith(
            "Some runs are missing, because this merges what was unfinished: cut#1."
        )
    stored("again", 3, [finds("x", 1)], [finds("x", 2)])
    assert merge(["cut", "other", "again"], "whole").verdict.startswith("2 instances")


def test_a_dispute_between_two_runs_of_one_solver_survives_another_merge():
    merge([stored("a", 1, [claims("x", 9)]), stored("b", 2, [claims("x", 10)])], "both")
    assert merge(["both"], "again").runs["verdict"].tolist() == ["disputed"]
    convicted = merge(["again", stored("c", 3, [finds("y", 10)])], "all").runs
    assert convicted[["solver", "answer", "verdict"]].values.tolist() == [["y", "10", ""], ["x", "9", "wrong"]]


def test_a_crash_is_not_hidden_by_a_later_run():
    results = merge([stored("a", 1, [crashes("x")]), stored("b", 2, [finds("x", 1)])], "both")
    assert results.runs["status"].tolist() == ["crashed"] and not results.ok


def test_the_best_solution_is_kept_when_its_run_gives_way():
    results = merge([stored("a", 1, [finds("x", 10)]), stored("b", 2, [finds("x", 8)])], "both")
    assert results.runs[["value", "best_known", "gap"]].values.tolist() == [["8", "10", 0.2]]
    assert (results.solutions["solution"].tolist(), results.improvements["value"].tolist()) == (["[10]"], ["8"])
    assert not results.news


def test_a_corrected_table_counts_even_if_the_wrong_one_was_merged_with_something_later():
    def table(value):
        return [Run("known.csv", status="unproved", answer=value)]

    merge([stored("a", 1, [claims("x", 10)], outside=table(100)), stored("c", 3, [finds("y", 1)])], "odd")
    assert merge(["odd", stored("b", 2, [claims("x", 10)], outside=table(10))], "all").ok


def runs_of(solver):
    value, library = st.integers(1, 3), st.sampled_from("112")
    made = st.builds(finds, st.just(solver), value, library) | st.builds(claims, st.just(solver), value, library)
    return st.lists(made | st.builds(crashes, st.just(solver)), max_size=1)


INSTANCES = st.builds(list.__add__, runs_of("x"), runs_of("y"))
EXPERIMENTS = st.lists(INSTANCES, min_size=2, max_size=2).filter(any)


@pytest.mark.slow
@settings(max_examples=40)
@given(st.lists(EXPERIMENTS, min_size=3, max_size=3), st.permutations(range(3)))
def test_merging_in_stages_gives_what_merging_at_once_does(tmp_path_factory, experiments, order):
    root = tmp_path_factory.mktemp("stages")
    folders = [stored(root / str(day), day, *instances) for day, instances in enumerate(experiments, 1)]
    first, second, third = (folders[index] for index in order)
    merge([first, second], root / "stage")
    assert outcome(merge([root / "stage", third], root / "staged")) == outcome(merge(folders, root / "direct"))


def test_merging_again_stores_no_more_runs():
    stored("a", 1, [finds("x", 1)])
    stored("a", 2, [finds("x", 2)])
    for _ in range(3):
        latest = merge(["a"], "a").experiment.id
    with open_store(Path("a")) as store:
        assert [run.value for run in store.runs_of((latest, 0), with_superseded=True)] == [2, 1]


def test_named_solutions_and_real_objectives_survive_a_merge():
    run = finds("x", 2.5)
    run.solution = Assignment(start=(0, 1.5), open=frozenset({2, 1}))
    parts = (
        stored("a", 1, [run, claims("close", 2.499)], tolerance=1e-3),
        stored("b", 1, [claims("far", 2.4)], tolerance=1e-3),
    )
    results = merge(parts, "both")
    assert dict(results.runs[["solver", "verdict"]].values) == {"x": "", "close": "ok", "far": "wrong"}
    assert json.loads(results.solutions["solution"][0]) == {"start": [0, 1.5], "open": {"set": [1, 2]}}


def test_a_version_4_store_is_merged_with_its_verdicts():
    shutil.copytree(ROOT / "tests/stores/version-4", "old")
    runs = merge(["old"], "new").runs
    assert dict(runs[["solver", "verdict"]].values) == {"textbook": "ok", "greedy": "", "tight": "wrong"}


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_an_older_store_takes_a_new_experiment_and_merges_with_a_new_store(version, monkeypatch):
    monkeypatch.setattr("backbench.api.comparing.export", lambda *_, **__: None)
    shutil.copytree(ROOT / f"tests/stores/version-{version}", "old")
    shutil.copytree(ROOT / "tests/stores/version-5", "new")

    def runs_in(folder):
        with open_store(Path(folder)) as store:
            return [load_results(store, experiment.id, None).runs for experiment in store.experiments()]

    before, said = runs_in("old"), []
    compare("queens", family="empty", sizes=4, solvers="textbook", out="old")
    *after, added = runs_in("old")
    assert [runs.to_csv() for runs in after] == [runs.to_csv() for runs in before]

    merged = merge(["old", "new"], "both", tell=said.append).runs
    parts = [added, merge(["new"], "alone").runs, *(before if version == 4 else [])]
    facts = ["problem", "status", "answer", "verdict"]
    assert {*map(tuple, merged[facts].values)} == {tuple(row) for runs in parts for row in runs[facts].values}
    assert sum(sentence.startswith("Left out old#") for sentence in said) == (0 if version == 4 else len(before))
