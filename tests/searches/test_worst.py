"""The search for slow instances."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from random import Random

import pandas as pd
import pytest
from commands import EXAMPLES, backbench
from support import run

from backbench import InputError, worst
from backbench.catalog.problems import PROBLEMS, load_problem
from backbench.problems.graph import Graph

pytestmark = pytest.mark.slow

PAIRS = """
from dataclasses import dataclass
from backbench import Family, Problem

@dataclass(frozen=True)
class Numbers:
    values: tuple

PROBLEM = Problem(
    name="pairs",
    instance=Numbers,
    families={"any": Family(lambda size, rng: Numbers(tuple(rng.random() for _ in range(size))))},
    check=lambda numbers, pair: None if len(set(pair)) == 2 else "it is no pair",
)
"""


def test_the_climb_beats_the_families_and_its_command_reruns_it(here):
    result = worst("hamilton", "textbook", size=7, skip="directed", budget=3)
    graph = Graph(**json.loads(Path("results/worst/instance.json").read_text()))
    assert (graph.n, graph.directed) == (7, False)
    assert result.worst.score == run("textbook", graph, "find").nodes
    assert result.worst.score >= result.families_worst.score >= result.families_median.score
    # Six vertices all joined, and one more at the end of an edge: every order of five follows the root.
    assert result.worst.score >= 1 + 5 + 20 + 60 + 120 + 120
    assert Path("results/worst/instance.svg").read_text().startswith("<svg")
    assert f"tree nodes: {result.worst.score:,};" in backbench(*shlex.split(result.saved["rerun"])[1:])


def test_against_finds_where_one_solver_loses():
    def slow_when_roomy(sack, search):
        import time

        from backbench.problems.knapsack import brute_force

        time.sleep(0.05 * (sack.capacity > 40))
        search.found(*brute_force(sack))

    result = worst("knapsack", slow_when_roomy, against="textbook", size=6, family="exercise", budget=2, out=None)
    assert result.instance["capacity"] > 40
    assert "times as long" in str(result)


def test_a_wrong_answer_on_the_way_is_shrunk_and_saved(here):
    said = backbench("worst", "knapsack", EXAMPLES / "dividing_bound.py", "--size", 10, code=1)
    assert "is wrong on knapsack" in said
    assert list(here.glob("results/failures/*/test_*.py"))


def test_a_run_that_does_not_finish_is_the_worst_however_little_it_did():
    def stalls_on_zeros(sack, search):
        from backbench.handwritten.textbook.knapsack import solve

        while 0 in sack.weights:
            search.check_deadline()
        solve(sack, search)

    result = worst("knapsack", stalls_on_zeros, size=8, family="strong,zeros", time_limit=0.1, budget=1, out=None)
    assert (result.worst.run.status, result.edge_cases) == ("timeout", ["zeros"])
    assert "out of time" in str(result) and "--skip zeros" in str(result)


def test_the_budget_holds_when_nothing_can_be_scored():
    def declines(sack, search):
        search.decline("no")

    with pytest.raises(InputError, match="declines declined all"):
        worst("knapsack", declines, size=8, budget=0.2, out=None)
    with pytest.raises(InputError, match="declines finished none"):
        worst("knapsack", "textbook", against=declines, size=8, budget=0.2, out=None)


def test_no_nodes_is_an_amount_of_work_too():
    assert worst("knight", "cpsat", size=3, budget=0.2, out=None).families_median.score == 0


def test_the_runs_that_only_measure_are_judged_too():
    seen = set()

    def wrong_the_second_time(sack, search):
        is_known = sack in seen
        seen.add(sack)
        return sum(sack.values) + is_known

    result = worst("knapsack", wrong_the_second_time, size=3, family="weak", params={"fill": 1}, budget=1, out=None)
    assert result.fault.verdict == "wrong" and result.fault.earlier


def test_a_heuristic_can_be_the_rival_and_the_saved_command_keeps_labels_and_limits(here):
    rival = f"quick={EXAMPLES / 'greedy.py'}"
    result = worst("knapsack", "slow=textbook", against=rival, size=10, budget=0.5, time_limit=3)
    assert result.worst.rival_run.status == "unproved"
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    subprocess.run(["sh", "rerun.txt"], cwd=here / "results/worst", env=os.environ | {"PATH": path}, check=True)
    runs = pd.read_csv(here / "results/worst/results/runs.csv")
    assert (runs["solver"].tolist(), {*runs["time_limit_s"]}) == (["slow", "quick"], {3})


def test_a_mutation_that_returns_no_instance_is_refused(here):
    (here / "pairs.py").write_text(PAIRS.replace("    check=", "    mutate=lambda numbers, rng: None,\n    check="))
    with pytest.raises(InputError, match="mutate must return a Numbers, not NoneType"):
        worst("pairs.py", lambda numbers, search: search.found([0, 1]), size=5, budget=1, out=None)


def test_files_of_the_users_and_impossible_sizes_are_refused(here):
    with pytest.raises(InputError, match="no family of hamilton has an instance of size 5"):
        worst("hamilton", "textbook", size=5, family="cubic", out=None)
    with pytest.raises(InputError, match="limit"):
        worst("queens", "textbook", size=200_000, family="empty,completion", out=None)
    (here / "taken").touch()
    with pytest.raises(InputError, match="cannot write"):
        worst("queens", "textbook", size=5, out="taken")
    (here / "results/worst").mkdir(parents=True)
    (here / "results/worst/instance.json").write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        worst("queens", "textbook", size=5)


@pytest.mark.parametrize("problem", [*map(load_problem, PROBLEMS)], ids=PROBLEMS)
def test_mutations_keep_the_size_and_reach_new_instances(problem):
    rng = Random(0)
    for family in (each for each in problem.families.values() if each.has_size(6)):
        instances = [family.generate(6, rng)]
        for _ in range(40):
            instances.append(problem.mutate(instances[-1], rng))
        assert {*map(problem.size_of, instances)} == {problem.size_of(instances[0])}
        assert len({*map(repr, instances)}) > 5


def test_the_rival_s_solution_convicts_where_no_other_solver_runs(here):
    (here / "pairs.py").write_text(PAIRS)

    def never(numbers, search):
        return False

    def first_two(numbers, search):
        search.found([0, 1])

    fault = worst("pairs.py", never, against=first_two, size=5, budget=2, out=None).fault
    assert fault.verdict == "wrong"
    assert "first_two found the valid solution [0, 1]" in fault.evidence
