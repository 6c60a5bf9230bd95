"""Whatever a solver does, it costs its own row, with the true status."""

import subprocess
import sys
import time

import pytest
from commands import SOLVERS, backbench, processes_in, start, wait_for

from backbench import InputError, compare
from backbench.catalog.problems import load_problem
from backbench.catalog.solver_names import choose_solvers
from backbench.core.records import Case, Limits
from backbench.problems.knapsack import Knapsack
from backbench.running.supervisor import Supervisor

KNAPSACK = load_problem("knapsack")
THREE, TWO = Knapsack((2, 3, 4), (3, 4, 6), 6), Knapsack((2, 3), (3, 4), 4)


@pytest.fixture(params=["linux", "portable"])
def system(request, monkeypatch):
    monkeypatch.setenv("BACKBENCH_PORTABLE", "1" * (request.param == "portable"))
    return request.param


def runs_of(solver, *instances, time_s=20.0):
    (chosen,) = choose_solvers(KNAPSACK, [solver])
    with Supervisor() as supervisor:
        return [
            supervisor.run(KNAPSACK, chosen, Case("optimize", each), Limits(time_s, 200 << 20)) for each in instances
        ]


@pytest.mark.slow
@pytest.mark.parametrize(
    "name, status, answer, detail",
    [
        ("hangs_in_native_code", "timeout", 3, "killed"),
        ("floods_output", "timeout", None, "killed"),
        ("floods_solutions", "timeout", 3, ""),
        ("swallows_the_deadline", "timeout", 3, ""),
        ("hangs_with_children", "timeout", None, "killed"),
        ("segfaults", "crashed", 3, "SIGSEGV"),
        ("exits", "crashed", None, "exited with code 0"),
        ("exits_politely", "crashed", None, "SystemExit"),
        ("raises", "crashed", None, ": return sack.weights[3])"),
        ("reads_input", "crashed", None, "EOFError"),
        ("hogs_memory", "memout", None, "limit of 200 MB"),
        ("child_hogs_memory", "memout", None, "limit of 200 MB"),
        *((name, "solved", 9, "") for name in ("leaves_a_child", "leaves_a_daemon", "leaves_a_thread", "forks")),
        ("closes_its_output", "solved", 9, ""),
        ("changes_folder", "solved", 9, ""),
        ("recurses_deeply", "solved", 9, ""),
    ],
)
def test_misbehaviour_costs_one_row(here, system, name, status, answer, detail):
    if (name, system) == ("leaves_a_daemon", "portable"):
        pytest.skip("only Linux can follow a daemon")
    bad, following = runs_of(f"{SOLVERS}/unruly.py:{name}", THREE, TWO, time_s=0.3 if status == "timeout" else 20)
    assert (bad.status, bad.answer) == (status, answer)
    assert detail in bad.detail
    assert (following.status, following.answer) == ("solved", 4)
    wait_for(lambda: not processes_in(here), 5)


def test_the_checker_does_not_see_an_altered_instance():
    assert "over the capacity of 6" in runs_of(f"{SOLVERS}/unruly.py:alters_its_instance", THREE)[0].flaw


def test_nothing_outlives_a_killed_command(here, system):
    command = start(
        "compare",
        "knapsack",
        "--sizes",
        3,
        "--time-limit",
        600,
        "--solvers",
        f"{SOLVERS}/unruly.py:hangs_with_children",
    )
    wait_for(lambda: sum(process.name() == "sleep" for process in processes_in(here)) == 2)
    command.kill()
    command.communicate()
    wait_for(lambda: not processes_in(here), 10)


@pytest.mark.slow
def test_import_warm_up_and_checking_are_not_timed(here):
    (here / "sleepy.py").write_text(
        "import time\nfrom dataclasses import replace\nfrom functools import cache\n"
        "from backbench.problems.queens import PROBLEM\n"
        "time.sleep(0.5)\nfirst_call = cache(lambda: time.sleep(0.5))\n"
        "def solve(board, search):\n    first_call()\n    search.found([1, 3, 0, 2])\n"
        "PROBLEM = replace(PROBLEM, check=lambda *_: time.sleep(0.5), brute_force=None, solvers={'mine': solve})\n"
    )
    runs = compare("sleepy.py", task="find", family="empty", sizes=4, time_limit=0.45, out=None).runs
    assert runs["status"].tolist() == ["solved"]


def test_a_late_answer_is_a_time_out():
    (run,) = runs_of(lambda sack, search: time.sleep(0.25) or 9, THREE, time_s=0.2)
    assert (run.status, run.answer) == ("timeout", None)


def test_a_file_may_import_neighbours_print_and_name_its_tasks(here):
    (here / "mine").mkdir()
    (here / "mine/helper.py").write_text("COUNT = 2\n")
    (here / "mine/json.py").write_text(
        "import helper\nTASKS = ['count']\ndef solve(b, s):\n    print('hi')\n    return helper.COUNT\n"
    )
    for task, status in (("count", "solved"), ("find", "unsupported")):
        runs = compare("queens", task=task, family="empty", sizes=4, solvers="mine/json.py", out=None).runs
        assert runs[["solver", "status"]].values.tolist() == [["json", status]]


@pytest.mark.slow
@pytest.mark.parametrize(
    "source, cause",
    [
        ("def solve(:\n", "SyntaxError"),
        ("import nowhere\n", "mine.py, line 1"),
        ("x = 1\n", "no function solve"),
        ("import os\nos._exit(3)", "code 3"),
    ],
)
def test_a_file_that_will_not_load_exits_2(here, source, cause):
    (here / "mine.py").write_text(source)
    assert cause in backbench("compare", "queens", "--solvers", "mine.py", code=2)
    assert not (here / "results/runs.csv").exists()


@pytest.mark.parametrize(
    "script, status, answer, nodes, detail",
    [
        ("read n capacity; echo $((n + capacity))", "solved", 9, None, ""),
        ("echo Solution found:; echo nodes visited; echo solution 1 0 1; echo nodes 42", "solved", 9, 42, ""),
        ("sleep 600 & echo 9", "solved", 9, None, ""),
        ("echo unsupported $BACKBENCH_TASK", "unsupported", None, None, "optimize"),
        ("echo solution 1 0 0; sleep 600", "timeout", 3, None, ""),
        ("yes noise", "timeout", None, None, ""),
        ("echo 9; echo oops >&2; exit 3", "crashed", None, None, "exited with code 3: oops"),
        ("kill -SEGV $$", "crashed", None, None, "SIGSEGV"),
        ("echo Best: 9", "crashed", None, None, "'Best: 9'"),
        ("echo 9; echo 8", "crashed", None, None, "second answer"),
    ],
)
def test_external_programs(here, script, status, answer, nodes, detail):
    (here / "program.sh").write_text(script)
    (run,) = runs_of("cmd:sh program.sh", THREE, time_s=0.5 if status == "timeout" else 20)
    assert (run.solver, run.status, run.answer, run.nodes) == ("program", status, answer, nodes)
    assert detail in run.detail
    wait_for(lambda: not processes_in(here), 5)


def test_a_command_runs_without_a_shell(here):
    assert runs_of("cmd:echo 9 > file; touch other", THREE)[0].status == "crashed"
    assert not list(here.iterdir())
    with pytest.raises(InputError, match="no such program"):
        runs_of("cmd:./missing", THREE)


def test_a_script_without_a_main_guard_may_pass_its_own_function(here):
    (here / "script.py").write_text(
        "import backbench\nprint('started')\nCOUNT = 2\n"
        "results = backbench.compare('queens', sizes=4, family='empty', solvers=lambda board, search: COUNT)\n"
        "print(results.agreement['verdict'][0])\n"
    )
    assert subprocess.check_output([sys.executable, "script.py"], text=True) == "started\nagree\n"
