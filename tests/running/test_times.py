"""A time is never less than the solver took, owes nothing to an earlier run, and is redone if it was disturbed."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from commands import SOLVERS, start, table, wait_for

from backbench import compare
from backbench.problems.queens import Queens, brute_force

pytestmark = pytest.mark.slow

BURN = "import time\nwhile time.process_time() < {}: pass"
# Queens, with a checker that takes 5 ms for each solution.
SLOW_CHECKER = """
import ctypes, threading, time
from dataclasses import replace
from backbench.problems import queens

def slow_check(board, columns):
    time.sleep(0.005)
    return queens.check(board, columns)

PROBLEM = replace(queens.PROBLEM, check=slow_check, brute_force=None)

def beside_a_thread(board, search):
    worker = threading.Thread(target=time.sleep, args=[0.3])
    worker.start()
    for columns in queens.brute_force(board):
        search.found(columns)
    worker.join()

def beside_a_native_thread(board, search):
    libc, thread = ctypes.CDLL(None), ctypes.c_void_p()
    libc.pthread_create(ctypes.byref(thread), None, libc.usleep, ctypes.c_void_p(300_000))
    for columns in queens.brute_force(board):
        search.found(columns)
    libc.pthread_join(thread, None)

def warm_up():
    queens.brute_force(queens.Queens(8))
"""


def one_run(solver, problem="queens", **options):
    options = {"family": "empty", "sizes": 8} | options if "instances" not in options else options
    return compare(problem, solvers=solver, out=None, **options).runs.iloc[0]


def test_threads_may_all_list_solutions():
    run = one_run(SOLVERS / "threaded_queens.py", sizes=12, time_limit=30)
    assert (run.answer, run.verdict) == ("14200", "ok")


def test_no_node_is_lost_between_threads():
    def count_nodes(board, search):
        def work(_):
            for _ in range(50_000):
                search.node()
                search.add_nodes(1)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(4)))
        return 92

    assert one_run(count_nodes, time_limit=60).nodes == 400_000


def test_checking_gives_no_time_to_another_thread(here):
    (here / "slow.py").write_text(SLOW_CHECKER)
    run = one_run("slow.py:beside_a_thread", "slow.py")
    assert (run.answer, run.verdict) == ("92", "ok")
    assert run.time_s >= 0.3


@pytest.mark.skipif(not os.path.exists("/proc/self/task"), reason="the system does not tell")
def test_checking_gives_no_time_to_a_native_thread(here):
    (here / "slow.py").write_text(SLOW_CHECKER)
    assert one_run("slow.py:beside_a_native_thread", "slow.py").time_s >= 0.3


def test_a_program_does_not_pay_for_checking(here):
    (here / "slow.py").write_text(SLOW_CHECKER.replace("0.005", "0.02"))
    (here / "list.txt").write_text("".join(f"solution {' '.join(map(str, s))}\n" for s in brute_force(Queens(8))))
    run = one_run("cmd:cat list.txt", "slow.py", time_limit=1)  # checking takes 1.8 s
    assert (run.status, run.answer, run.verdict) == ("solved", "92", "ok")


@pytest.mark.parametrize("afterwards", ["sleep 600", "while :; do echo busy >&2; done", "yes"])
def test_a_programs_solution_counts_when_it_comes(afterwards):
    run = one_run(f"cmd:sh -c 'echo solution 0 4 7 5 2 6 1 3; echo nodes 7; {afterwards}'", task="find", time_limit=2)
    assert (run.status, run.answer, run.nodes) == ("solved", "yes", 7)


def test_checking_gives_no_time_to_a_program(here):
    (here / "slow.py").write_text(SLOW_CHECKER)
    (here / "list.txt").write_text("".join(f"solution {' '.join(map(str, s))}\n" for s in brute_force(Queens(8))))
    program = "cmd:sh -c 'cat list.txt; sleep 0.4'"
    assert one_run(program, "slow.py").time_s >= 0.4
    assert one_run(program, "slow.py", time_limit=0.35).status == "timeout"


@pytest.mark.parametrize("last, verdict", [("", "ok"), ("[0] * 11", "wrong"), ("[lambda: 0] * 11", "wrong")])
def test_solutions_that_wait_are_all_checked(here, last, verdict):
    (here / "mine.py").write_text(
        "import threading\nfrom backbench.handwritten.textbook import queens\n"
        f"def work(board, search):\n    {last and f'search.found({last})'}\n    queens.solve(board, search)\n"
        "def solve(*given):\n    (thread := threading.Thread(target=work, args=given)).start()\n    thread.join()\n"
    )
    run = one_run("mine.py", sizes=11, time_limit=60)
    assert (run.status, run.verdict, int(run.answer)) == ("solved", verdict, 2680 + bool(last))


def test_a_solution_from_one_thread_stands_while_another_runs_on():
    def finds_and_hangs(board, search):
        import threading

        threading.Thread(target=search.found, args=[[0, 4, 7, 5, 2, 6, 1, 3]]).start()
        time.sleep(600 * (board.n == 8))

    run = one_run(finds_and_hangs, task="find", time_limit=0.5)
    assert (run.status, run.answer, run.verdict) == ("solved", "yes", "ok")


def in_a_child(work):
    import multiprocessing

    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join()


@pytest.mark.parametrize("report", [lambda s: s.found([1, 3, 0, 2]), lambda s: s.give_up(), lambda s: s.decline("no")])
def test_a_report_from_a_forked_child_is_a_clear_error(report):
    run = one_run(lambda board, search: in_a_child(lambda: report(search)), sizes=4)
    assert (run.status, run.verdict) == ("crashed", "")
    assert "forked child" in run.detail


def test_nodes_in_a_forked_child_leave_no_false_count():
    runs = compare(
        "queens",
        family="empty",
        sizes=4,
        solvers=lambda board, search: search.node() or in_a_child(search.node) or 2,
        out=None,
    ).runs
    assert (runs["verdict"][0], runs["nodes"].isna()[0]) == ("ok", True)


def remembering(instance, search, seen=set()):  # noqa: B006
    """Counts a node only when it has to work."""
    search.add_nodes(instance not in seen)
    seen.add(instance)
    time.sleep(0.001)
    search.give_up()


@pytest.mark.parametrize(
    "options",
    [
        {"family": "completion", "sizes": 8, "seeds": 2, "repeat": 3},
        {"family": "completion", "sizes": 8, "seeds": 3, "repeat": 2, "jobs": 2},
        {"family": "completion", "sizes": 8, "seeds": 3, "params": {"share": 0}},
        {"family": "empty", "sizes": [4, 5]},
    ],
    ids=["repeats", "side by side", "equal instances", "the warm-up instance"],
)
def test_no_run_profits_from_an_earlier_one(options):
    assert set(compare("queens", solvers=remembering, out=None, **options).runs["nodes"]) == {1}


@pytest.mark.parametrize("whole_machine", [True, False], ids=["a closed lid", "Ctrl-Z"])
def test_a_suspended_run_is_done_again(here, whole_machine):
    (here / "mine.py").write_text(
        "import os, time\ndef solve(board, search):\n    if board.n == 8 and not os.path.exists('begun'):\n"
        "        open('begun', 'w').close()\n        time.sleep(30)\n    return 92\n"
    )
    command = start("compare", "queens", "--family", "empty", "--sizes", 8, "--solvers", "mine.py", "--time-limit", 1)
    wait_for((here / "begun").exists)
    main = psutil.Process(command.pid)
    stopped = [main, *(main.children(recursive=True) if whole_machine else [])]
    for sent in (signal.SIGSTOP, signal.SIGCONT):
        for process in stopped:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(sent)
        time.sleep(2 * (sent == signal.SIGSTOP))
    command.communicate()
    assert table("runs")[["status", "answer"]].values.tolist() == [["solved", "92"]]


@pytest.mark.parametrize("as_program", [True, False])
def test_the_cpu_time_of_a_killed_run_includes_its_children(here, as_program):
    (here / "burn.py").write_text(BURN.format(0.3) + "\nopen('burnt', 'w').close()\ntime.sleep(60)")
    (here / "mine.py").write_text(
        "import subprocess, sys\ndef solve(board, search):\n"
        "    board.n == 8 and subprocess.run([sys.executable, 'burn.py'])\n"
    )
    run = one_run(f"cmd:sh -c '{sys.executable} burn.py; true'" if as_program else "mine.py", time_limit=2)
    assert (run.status, (here / "burnt").exists()) == ("timeout", True)
    assert 0.27 < run.cpu_s < 1


@pytest.mark.skipif(not os.path.exists("/proc/self/schedstat"), reason="the system does not tell")
@pytest.mark.parametrize("in_a_thread", [False, True])
def test_waiting_for_a_core_is_recorded_and_told(in_a_thread):
    core = min(os.sched_getaffinity(0))

    def on_one_core(board, search):
        os.sched_setaffinity(0, [core])
        started = time.process_time()
        while board.n == 8 and time.process_time() < started + 0.3:
            pass
        return 92

    def threaded(board, search):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(on_one_core, board, search).result()

    solvers = [threaded if in_a_thread else on_one_core, "textbook"]
    with subprocess.Popen([sys.executable, "-c", BURN.format(60)]) as rival:
        os.sched_setaffinity(rival.pid, [core])
        try:
            results = compare("queens", family="empty", sizes=8, solvers=solvers, out=None)
        finally:
            rival.kill()
    run = results.runs.iloc[0]
    assert run.waited_s == pytest.approx(run.time_s - run.cpu_s, abs=0.1) and run.waited_s > 0.05
    assert "busy" in results.conclusions.to_csv()


def test_shared_pages_count_once():
    run = one_run(SOLVERS / "forked_pool.py", "knapsack", family="strong", sizes=5, seeds=1, memory_limit="600M")
    assert run.status == "solved"
    assert 286 < run.memory_mb < 400


def test_the_memory_of_separate_children_adds_up():
    def three_hogs(board, search):
        hog = [sys.executable, "-c", f"import time; hoard = b'x' * (100 << 20); time.sleep({60 * (board.n == 8)})"]
        for child in [subprocess.Popen(hog) for _ in range(3)]:
            child.wait()

    assert one_run(three_hogs, memory_limit="250M").status == "memout"


def test_a_large_instance_earns_no_longer_grace(here):
    def outstays(sack, search):
        if sack.capacity == 1:
            time.sleep(3)  # the kill is due at 0.4 s; a grace that grew with the instance made it 5 s
            os.mkdir("survived")

    sack = {"weights": [10**9] * 500_000, "values": [10**9] * 500_000, "capacity": 1}
    run = one_run(outstays, "knapsack", instances=[sack], time_limit=0.2)
    assert (run.status, (here / "survived").exists()) == ("timeout", False)
