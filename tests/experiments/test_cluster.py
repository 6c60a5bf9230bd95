"""Experiments on a real Dask scheduler with two workers, on loopback."""

import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from commands import EXAMPLES, SOLVERS, backbench, start, stored_runs, table, wait_for

from backbench import InputError, compare, tune
from backbench.catalog.problems import load_problem
from backbench.catalog.solver_names import choose_solver

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.slow
FACTS = ["instance", "solver", "status", "answer", "verdict", "nodes"]


# Starts Dask as on a machine where backbench is not installed.
WITHOUT_BACKBENCH = "import sys; sys.modules['backbench'] = None; from dask.__main__ import main; main()"
# What Dask's nanny sets for its workers.
NANNY = {"PYTHONHASHSEED": "6640", "OMP_NUM_THREADS": "1", "MALLOC_TRIM_THRESHOLD_": "65536"}


@contextmanager
def dask_cluster(folder, workers, workers_have_backbench=True):
    """A client, and the processes of the scheduler and the workers. They start in a folder without the user's files."""

    def dask(*arguments, has_backbench):
        start = ["-m", "dask"] if has_backbench else ["-c", WITHOUT_BACKBENCH]
        common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        return subprocess.Popen(
            [sys.executable, *start, *arguments, *common, "--scheduler-file", "at.json"],
            cwd=folder,
            env=os.environ | NANNY | {"TMPDIR": str(folder)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    processes = [dask("scheduler", "--port", "0", has_backbench=False)]
    for _ in range(workers):
        processes.append(dask("worker", "--nthreads", "1", "--no-nanny", has_backbench=workers_have_backbench))
    try:
        wait_for(lambda: (folder / "at.json").exists() and (folder / "at.json").read_text().endswith("}"))
        with distributed.Client(
            json.loads((folder / "at.json").read_text())["address"], set_as_default=False
        ) as client:
            client.wait_for_workers(workers, timeout=60)
            yield client, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def cluster(tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("cluster"), 2) as (client, processes):
        yield client, processes[1:]


def descendants(workers):
    return [
        child
        for worker in workers
        if worker.poll() is None
        for child in psutil.Process(worker.pid).children(recursive=True)
    ]


def test_losing_a_worker_and_the_command_changes_no_result(here, cluster):
    client, workers = cluster
    (here / "helper.py").write_text("from backbench.handwritten.textbook.knapsack import solve\n")
    (here / "mine.py").write_text(
        "import time, helper\ndef solve(sack, search):\n    time.sleep(0.05)\n    helper.solve(sack, search)\n"
    )
    experiment = (
        "compare",
        "knapsack",
        "--family",
        "weak",
        "--sizes",
        20,
        "--seeds",
        100,
        "--solvers",
        "mine.py,pyconstraint",
    )
    remotely = (*experiment, "--cluster", client.scheduler.address)

    command = start(*remotely)
    wait_for(lambda: stored_runs() >= 30)
    command.kill()
    command.communicate()
    command = start(*remotely, "--resume")
    wait_for(lambda: stored_runs() >= 100)
    orphans = descendants(workers[:1])
    workers[0].kill()
    assert "100 with answers that agree" in command.communicate()[0]

    backbench(*experiment, "--out", "unbroken", "--jobs", 2)
    assert table("runs")[FACTS].equals(table("runs", "unbroken")[FACTS])
    assert set(table("runs")["host"]) == {socket.gethostname()}
    assert orphans
    wait_for(
        lambda: (
            not descendants(workers) and not any(each.is_running() and each.status() != "zombie" for each in orphans)
        ),
        20,
    )


def threads_for_openmp(board, search):
    search.add_nodes(int(os.environ.get("OMP_NUM_THREADS", 0)))
    return True


def test_a_client_takes_any_solver_and_survives_a_crash(here, cluster):
    client, workers = cluster
    Path("nine.sh").write_text("echo 9")
    solvers = [f"{SOLVERS}/unruly.py:segfaults", lambda sack, search: 9, "cmd:sh nine.sh"]
    sack = {"weights": [2, 3, 4], "values": [3, 4, 6], "capacity": 6}
    runs = compare("knapsack", instances=[sack], solvers=solvers, cluster=client, out=None).runs
    assert runs[["status", "answer"]].values.tolist() == [["crashed", "3"], ["solved", "9"], ["solved", "9"]]
    results = compare(EXAMPLES / "bin_packing.py", sizes=8, solvers="textbook,pyconstraint", cluster=client, out=None)
    assert set(results.agreement["verdict"]) == {"agree"}
    for solver, options in ((SOLVERS / "set_order.py", {}), (threads_for_openmp, {"threads": 2, "repeat": 2})):
        options |= {"task": "find", "family": "empty", "sizes": "8..10", "solvers": solver, "out": None}
        assert compare("queens", cluster=client, **options).runs[FACTS].equals(compare("queens", **options).runs[FACTS])
    assert [worker.poll() for worker in workers] == [None, None]
    assert descendants(workers) == []


def test_a_bad_address_is_a_clear_error():
    with pytest.raises(InputError, match="cannot reach a Dask scheduler"):
        compare("queens", sizes=4, solvers="textbook", cluster="nonsense://127.0.0.1:1", out=None)


def test_a_worker_without_backbench_is_a_clear_error(here):
    with dask_cluster(here, 1, workers_have_backbench=False) as (client, _):
        options = ("--sizes", 4, "--solvers", "textbook", "--cluster", client.scheduler.address)
        assert "worker lacks this version of backbench" in backbench("compare", "queens", *options, code=2)


def test_a_scheduler_lost_during_quick_runs_keeps_what_finished(here):
    with dask_cluster(here, 1) as (client, (scheduler, _)):
        options = ("--family", "tiny", "--sizes", 8, "--seeds", 5000, "--solvers", "textbook")
        command = start("compare", "knapsack", *options, "--cluster", client.scheduler.address)
        client.close()
        wait_for(lambda: stored_runs() >= 30)
        scheduler.kill()
        said = command.communicate(timeout=120)[0]
    assert (command.returncode, len(said.splitlines())) == (2, 1), said
    assert "scheduler was lost" in said
    assert 30 <= len(table("runs")) == stored_runs() < 5000


def test_a_source_file_travels_with_what_it_includes(here):
    from backbench.experiments.cluster import OnCluster  # which needs Dask

    (here / "app").mkdir()
    (here / "app/main.c").write_text('#include "../shared.h"')
    (here / "shared.h").touch()
    solver = choose_solver(load_problem("queens"), "app/main.c")
    runner = OnCluster(None, load_problem("queens"), [solver], None, None)
    assert runner.solvers[solver].path == "./files0/app/main.c"
    assert set(runner.shipment.files) == {"files0/app/main.c", "files0/shared.h"}


def test_tuning_on_a_cluster(cluster, here):
    solver = f"{SOLVERS / 'tunable.py'}[skip=[0,5],hurry=[false,true]]"
    found = tune("knapsack", solver=solver, family="weak", sizes=8, budget=600, cluster=cluster[0])
    assert found.settings == {"hurry": True} and found.rejections[0].settings == "[skip=5]"
    assert set(found.results.runs["jobs"]) == {2}
