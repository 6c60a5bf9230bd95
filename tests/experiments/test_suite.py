"""The default suite: what it plans, what it shows, and how it resumes."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from backbench import InputError, compare
from backbench.catalog.problems import PROBLEMS, load_problem
from backbench.experiments.plan import HEADLINES, SUITE, plan


def planned(**settings):
    """The problem, task and family of the series that grow, and of the others."""
    series = plan(replace(SUITE, **settings), [], [], [])
    grown = [(each.problem.name, each.task, each.growth.family) for each in series if each.growth]
    return grown, [(each.problem.name, each.task, each.cases[0].family) for each in series if each.cases]


def test_each_problem_grows_once_and_every_usual_family_runs_once_under_every_task():
    grown, small = planned()
    assert grown == [(name, load_problem(name).tasks[0], HEADLINES[name]) for name in PROBLEMS]
    assert sorted(grown + small) == sorted(
        (problem.name, task, name)
        for problem in map(load_problem, PROBLEMS)
        for task in problem.tasks
        for name, family in problem.families.items()
        if family.default_sizes(task)
    )
    assert sorted(planned(sizes="auto")[0]) == sorted(grown + small)


def test_a_task_grows_the_same_families():
    grown, small = planned(task="count")
    assert grown == [(name, "count", HEADLINES[name]) for name in ("queens", "knight", "hamilton", "coloring")]
    assert {task for _, task, _ in small} == {"count"}


def test_a_task_that_no_chosen_solver_does_is_refused():
    with pytest.raises(InputError, match="no problem of mip has the task count"):
        compare(task="count", solvers="mip", out=None)


def test_the_suite_shows_what_it_grew_and_resumes_only_as_itself(here):
    options = {"task": "count", "solvers": "textbook", "time_limit": 0.02}
    results = compare(**options)
    assert results.ok
    assert [(series.name["problem"], series.name["family"]) for series in results.answer.headlines][::3] == [
        ("queens", "empty"),
        ("coloring", "random"),
    ]
    assert set(results.runs["seed"].dropna()) == {0, 1, 2}
    assert results.runs.query("problem == 'queens' and family == 'empty'")["status"].iloc[-1] == "timeout"

    with closing(sqlite3.connect("results/backbench.sqlite")) as store, store:
        store.execute("DELETE FROM runs WHERE position = 0")
        store.execute("DELETE FROM instances WHERE position = 0")
    assert compare(resume=True).runs["instance"].tolist() == results.runs["instance"].tolist()

    # Version 0.1.0 ran each family at all its default sizes, and stored none.
    with closing(sqlite3.connect("results/backbench.sqlite")) as store, store:
        store.execute("UPDATE experiments SET settings = json_set(settings, '$.sizes', json('[]'))")
    for again in (options, {}):
        with pytest.raises(InputError, match="cannot resume experiment 1"):
            compare(resume=True, **again)
