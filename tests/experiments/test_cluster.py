"""Experiments on a real Dask scheduler with two workers, on loopback."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from commands import EXAMPLES, SOLVERS, backbench, start, stored_runs, table, wait_for

from backbench import InputError, compare

distributed = pytest.importorskip("distributed")
FACTS = ["instance", "solver", "status", "answer", "verdict", "nodes"]


@pytest.fixture
def cluster(tmp_path_factory):
    """A client, and the workers' processes. They start in a folder that holds none of the user's files."""
    folder = tmp_path_factory.mktemp("cluster")

    def dask(*arguments):
        common = [
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            "at.json",
        ]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *common],
            cwd=folder,
            env=os.environ | {"TMPDIR": str(folder)},
            **quiet,
        )

    processes = [dask("scheduler", "--port", "0"), *(dask("worker", "--nthreads", "1", "--no-nanny") for _ in range(2))]
    try:
        address = wait_for(
            lambda: (
                (folder / "at.json").exists()
                and (folder / "at.json").read_text().endswith("}")
                and json.loads((folder / "at.json").read_text())["address"]
            )
        )
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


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
    assert "100 agree" in command.communicate()[0]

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


def test_a_client_takes_any_solver_and_survives_a_crash(here, cluster):
    client, workers = cluster
    Path("nine.sh").write_text("echo 9")
    solvers = [f"{SOLVERS}/unruly.py:segfaults", lambda sack, search: 9, "cmd:sh nine.sh"]
    sack = {"weights": [2, 3, 4], "values": [3, 4, 6], "capacity": 6}
    runs = compare("knapsack", instances=[sack], solvers=solvers, cluster=client, out=None).runs
    assert runs[["status", "answer"]].values.tolist() == [["crashed", "3"], ["solved", "9"], ["solved", "9"]]
    results = compare(EXAMPLES / "coloring.py", sizes=8, solvers="textbook,pyconstraint", cluster=client, out=None)
    assert set(results.agreement["verdict"]) == {"agree"}
    assert [worker.poll() for worker in workers] == [None, None]
    assert descendants(workers) == []


def test_a_bad_address_is_a_clear_error():
    with pytest.raises(InputError, match="cannot reach a Dask scheduler"):
        compare("queens", sizes=4, solvers="textbook", cluster="nonsense://127.0.0.1:1", out=None)
