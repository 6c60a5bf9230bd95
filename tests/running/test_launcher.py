"""The one way in which programs are started, read and ended."""

import psutil
import pytest

from backbench import InputError
from backbench.catalog.problems import load_problem
from backbench.core.records import Limits
from backbench.running.launcher import Program
from backbench.running.supervisor import Supervisor, WorkerDied


def next_line(program):
    return next(line for _, line in program.lines() if line)


def test_a_program_gets_its_input_folder_and_environment(tmp_path):
    script = 'cat; basename "$PWD"; printf $WORD; echo "fatal: no" >&2; exit 3'
    with Program(["sh", "-c", script], "given\n", folder=tmp_path, environment={"WORD": "last"}) as program:
        assert program.output() == f"given\n{tmp_path.name}\nlast"
    assert str(program.failure()) == "it exited with code 3: fatal: no"


def test_the_deadline_ends_its_children_too():
    with Program(["sh", "-c", "sleep 100 & echo $!; wait"]) as program:
        child = psutil.Process(int(next_line(program)))
        program.deadline = 0
        assert program.output() == "" and program.was_killed
    assert not child.is_running() or child.status() == psutil.STATUS_ZOMBIE


def test_with_grace_it_has_a_last_word():
    script = "trap 'echo goodbye; exit' INT; echo ready; while :; do sleep 0.01; done"
    with Program(["sh", "-c", script], grace_s=60) as program:
        assert next_line(program) == "ready"
        program.deadline = 0
        assert program.output() == "goodbye" and program.was_killed


def test_one_program_answers_many_requests_of_any_length():
    with Program(["cat"], None) as program:
        program.send("one\ntwo\n", 60)
        assert [next_line(program), next_line(program)] == ["one", "two"]
        program.send("x" * 1_000_000 + "\n", 60)
        assert len(next_line(program)) == 1_000_000


def test_a_call_in_a_worker_returns_fails_or_meets_a_limit(tmp_path):
    (tmp_path / "slow.py").write_text(
        "import dataclasses, time, backbench\n"
        "class Slow(backbench.Problem):\n    def __len__(self): time.sleep(100)\n"
        "PROBLEM = Slow(name='slow', instance=dataclasses.make_dataclass('Nothing', []), check=print)\n"
    )
    problem = load_problem(tmp_path / "slow.py")
    with Supervisor() as supervisor:
        assert supervisor.call(problem, None, Limits(), getattr, "name") == "slow"
        with pytest.raises(InputError, match="AttributeError"):
            supervisor.call(problem, None, Limits(), getattr, "nothing")
        with pytest.raises(WorkerDied, match=r"it took more than 0\.1 s"):
            supervisor.call(problem, None, Limits(0.1), len)
