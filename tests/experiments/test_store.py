"""Nothing finished is lost: interruptions, resuming, damaged and older stores, and diff."""

import ctypes
import os
import resource
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path
from random import Random

import pytest
from commands import EXAMPLES, ROOT, backbench, processes_in, start, stored_runs, table, wait_for

from backbench import InputError, compare
from backbench.experiments import identity
from backbench.experiments.store import open_store

pytestmark = pytest.mark.slow

FACTS = ["instance", "solver", "status", "answer", "verdict", "nodes", "detail"]
# Slow enough to be interrupted, and now and then wrong, which only the other solver's list can show.
SOLVER = """
import time
from backbench.handwritten.textbook import queens
from helper import PAUSE

def solve(board, search):
    time.sleep(PAUSE)
    with open("calls", "a") as calls:
        calls.write(".")
    return 0 if board.fixed[0] == (0, 3) else queens.solve(board, search)
"""
EXPERIMENT = (
    "compare",
    "queens",
    "--family",
    "completion",
    "--sizes",
    9,
    "--seeds",
    100,
    "--solvers",
    "mine.py,textbook",
)
SMALL = {"problem": "queens", "family": "completion", "sizes": 6, "seeds": 2, "solvers": ["mine.py"]}


@pytest.fixture
def mine(here):
    (here / "mine.py").write_text(SOLVER)
    (here / "helper.py").write_text("PAUSE = 0.01\n")


def assert_same_as_unbroken():
    backbench(*EXPERIMENT, "--out", "unbroken", code=1)
    assert table("runs")[FACTS].equals(table("runs", "unbroken")[FACTS])
    assert table("agreement").equals(table("agreement", "unbroken"))


def test_killed_at_twenty_moments(here, mine):
    rng = Random(0)
    for kill, runs in enumerate([0, *sorted(rng.sample(range(1, 190), 19))]):
        command = start(*EXPERIMENT, *["--resume"] * (kill > 0))
        wait_for(lambda: stored_runs() >= runs and len(processes_in(here)) > 1)  # noqa: B023
        command.kill()
        command.communicate()
        wait_for(lambda: not processes_in(here), 10)
    backbench(*EXPERIMENT, "--resume", code=1)
    assert stored_runs() == 200
    assert_same_as_unbroken()


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_writes_the_tables_and_says_how_to_go_on(here, mine, jobs):
    command = start(*EXPERIMENT, "--jobs", jobs)
    wait_for(lambda: stored_runs() > 5)
    command.send_signal(signal.SIGINT)
    said = command.communicate()[0]
    assert (command.returncode, processes_in(here)) == (130, [])
    assert said.endswith(f"--jobs {jobs} --resume\n")
    assert 5 < len(table("runs")) == stored_runs() < 200
    assert "unfinished" in backbench("diff", code=2)
    backbench("compare", "--resume", code=1)
    assert set(table("runs")["jobs"]) == {jobs}
    assert_same_as_unbroken()


def test_a_full_disk_loses_nothing(here, mine):
    said = backbench(*EXPERIMENT, code=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (45_000,) * 2))
    assert "--resume" in said
    assert 0 < stored_runs() < 200
    backbench(*EXPERIMENT, "--resume", code=1)
    assert_same_as_unbroken()


def test_resuming_repeats_nothing_and_a_new_run_measures_anew(here, mine):
    compare(**SMALL)
    (here / "calls").write_text("")
    assert compare(**SMALL, resume=True).experiment.id == 1
    assert (here / "calls").read_text() == "."  # the warm-up
    assert compare(**SMALL | {"seeds": 3}).experiment.id == 2
    assert [line.split()[4] for line in backbench("list", "results").splitlines()[1:]] == ["2", "3"]
    backbench("report", "results", "--experiment", 1, "--out", "first")
    assert (len(table("runs", "first")), len(table("runs"))) == (2, 3)


def test_resume_names_what_changed(here, mine, monkeypatch):
    def refuses(cause, **changes):
        with pytest.raises(InputError, match=cause):
            compare(**{"problem": "queens", "files": "a.txt", "solvers": "mine.py", "resume": True} | changes)

    (here / "a.txt").write_text("6\n1\n0 1\n")
    compare("queens", "a.txt", solvers="mine.py")
    refuses(r"time limit \(was 10.0, is 5\)", time_limit=5)
    with monkeypatch.context() as patch:
        patch.setattr("backbench.experiments.provenance.versions", lambda: {"ortools": "1.0"})
        refuses(r"ortools \(was 9.*, is 1.0\)")
    (here / "helper.py").write_text("PAUSE = 0.02\n")
    refuses(r"helper\.py, which mine uses")
    (here / "a.txt").write_text("6\n1\n0 2\n")
    refuses("the instances of a.txt")


def test_resume_notices_an_edit_to_what_the_models_share(here, monkeypatch):
    compare("knight", family="corner", sizes=3, solvers="pyconstraint")
    version_of = identity.version_of
    monkeypatch.setattr(identity, "version_of", lambda file: version_of(file) + "edited" * file.endswith("/tours.py"))
    with pytest.raises(InputError, match="the source of pyconstraint"):
        compare("knight", family="corner", sizes=3, solvers="pyconstraint", resume=True)


def test_a_second_command_leaves_a_busy_folder_alone(here):
    with open_store(Path("results"), create=True):
        assert "another command" in backbench("compare", "queens", code=2)


def test_a_csv_that_cannot_be_replaced(here, mine, monkeypatch):
    def put_in_the_way(*_):  # as if it came while the solvers ran
        (here / "results/runs.csv/in the way").mkdir(parents=True, exist_ok=True)

    monkeypatch.setattr("backbench.report.export.require_replaceable", put_in_the_way)
    with pytest.raises(InputError, match=r"results/runs\.csv is in the way.*backbench report results"):
        compare(**SMALL)
    assert len(table("agreement")) == 2
    shutil.rmtree(here / "results/runs.csv")
    backbench("report", "results")
    assert len(table("runs")) == 2


@pytest.fixture
def version_1(here):
    """A store as format version 1 wrote it. Every later version must open it whole."""
    shutil.copytree(ROOT / "tests/stores/version-1", here / "results")
    return here / "results/backbench.sqlite"


def test_a_version_1_store_opens_whole(version_1):
    backbench("report", "--experiment", 1)
    runs = table("runs")
    assert runs[["size", "share", "answer", "nodes"]].query("share == 0")[["answer", "nodes"]].values.tolist() == [
        ["4", 153],
        ["92", 2057],
    ]
    assert "wrong" in backbench("report").lower()
    assert table("runs")[["solver", "answer", "verdict"]].values.tolist() == [
        ["textbook", "1", "ok"],
        ["dividing_bound", "0", "wrong"],
    ]
    assert runs[["confirmed", "generated"]].all(axis=None) and not table("runs")["generated"].any()
    assert "dividing_bound is wrong" in (version_1.parent / "report.html").read_text()


def test_a_version_1_store_is_migrated_only_by_a_new_experiment(version_1):
    content = version_1.read_bytes()
    backbench("report")
    before = table("runs")
    assert version_1.read_bytes() == content
    compare("knapsack", EXAMPLES / "knapsack/kplib.kp", solvers="textbook")
    assert table("files")["format"].tolist() == ["kplib"]
    backbench("report", "--experiment", 2)
    assert table("runs").equals(before) and table("files").empty


def test_a_version_2_store_opens_whole(here):
    shutil.copytree(ROOT / "tests/stores/version-2", here / "results")
    backbench("report")
    assert table("runs")[["instance", "answer", "verdict"]].values.tolist() == [["in/hiking.csv", "280.5", "ok"]]
    assert table("files").values.tolist() == [
        ["in/README.md", "", 0, "a document"],
        ["in/hiking.csv", "table", 1, "6 items, capacity 6.5"],
    ]


@pytest.mark.parametrize("damage", ["newer", "foreign", "garbage", "cut short", "zeroed"])
def test_a_store_that_cannot_be_read_is_named_and_left_alone(version_1, damage):
    with closing(sqlite3.connect(version_1)) as store:
        store.execute({"newer": "PRAGMA user_version = 99", "foreign": "PRAGMA application_id = 7"}.get(damage, ""))
    content = {"garbage": b"not a database" * 99, "cut short": version_1.read_bytes()[:5000]}.get(
        damage, version_1.read_bytes()
    )
    content = content.replace(b'"time_limit"', bytes(12)) if damage == "zeroed" else content
    version_1.write_bytes(content)
    cause = {"newer": "has format version 99", "foreign": "is not a backbench store"}.get(damage, "is damaged")
    assert f"results/backbench.sqlite {cause}" in backbench("compare", "queens", code=2)
    assert version_1.read_bytes() == content


@pytest.mark.parametrize("version", [1, 2, 3, 4, 5])
def test_a_store_cut_short_by_one_byte_is_refused(here, version):
    shutil.copytree(ROOT / f"tests/stores/version-{version}", here / "results")
    (store := here / "results/backbench.sqlite").write_bytes(content := store.read_bytes()[:-1])
    for command in (("compare", "queens", "--sizes", 4, "--solvers", "textbook"), ("report",)):
        assert "is damaged" in backbench(*command, code=2)
    assert store.read_bytes() == content


def test_a_store_with_a_lost_page_is_not_written_to(here):
    shutil.copytree(ROOT / "tests/stores/version-3", here / "results")
    with closing(sqlite3.connect(store := here / "results/backbench.sqlite")) as connection:
        (page,) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'runs'").fetchone()
    content = bytearray(store.read_bytes())
    content[(page - 1) * 4096 : page * 4096] = bytes(4096)
    store.write_bytes(content)
    assert "is damaged" in backbench("compare", "queens", "--sizes", 4, "--solvers", "textbook", code=2)
    assert store.read_bytes() == content


def test_resume_drops_no_option_that_has_its_default_value(here):
    compare("queens", family="empty", sizes=4, solvers="textbook", repeat=2)
    assert "repeat (was 2, is 1)" in backbench("compare", "--resume", "--repeat", 1, code=2)


def obey_permissions():
    if os.geteuid() == 0:
        ctypes.CDLL(None).prctl(24, 1, 0, 0, 0)  # PR_CAPBSET_DROP, CAP_DAC_OVERRIDE


@pytest.mark.parametrize("version", [1, 2, 3, 4, 5])
def test_a_read_only_folder_can_be_listed_reported_and_diffed(here, version):
    shutil.copytree(ROOT / f"tests/stores/version-{version}", folder := here / "results")
    (folder / "backbench.sqlite").chmod(0o444)
    folder.chmod(0o555)
    try:
        assert "finished" in backbench("list", "results", preexec_fn=obey_permissions)
        assert "Changes: 0" in backbench("diff", "results", "results", preexec_fn=obey_permissions)
        backbench("report", "results", "--out", "copy", preexec_fn=obey_permissions)
        assert len(table("runs", "copy"))
        assert "another --out" in backbench("report", "results", code=2, preexec_fn=obey_permissions)
    finally:
        folder.chmod(0o755)


@pytest.mark.parametrize("is_old", [False, True])
def test_a_store_in_use_needs_no_shared_memory(here, is_old):
    """A write-ahead log does, and a network file system cannot give it."""
    if is_old:
        shutil.copytree(ROOT / "tests/stores/version-2", here / "results")

    def looks_around(board, search):
        search.decline(" ".join(sorted(name for name in os.listdir("results") if name.endswith(("-shm", "-wal")))))

    assert compare("queens", family="empty", sizes=4, solvers=looks_around).runs["detail"].tolist() == [""]
    with closing(sqlite3.connect("results/backbench.sqlite")) as store:
        assert store.execute("PRAGMA journal_mode").fetchone() == ("delete",)


def test_runs_that_an_older_release_left_in_its_log_are_kept(here):
    shutil.copytree(ROOT / "tests/stores/version-2", here / "live")
    with closing(sqlite3.connect("live/backbench.sqlite")) as store:
        store.execute("UPDATE runs SET status = 'timeout', detail = 'stopped early: it reports solutions faster'")
        store.commit()
        shutil.copytree("live", "results")  # as a kill leaves it
    for _ in range(2):
        backbench("report", "--experiment", 1)
        assert table("runs")[["status", "cause"]].values.tolist() == [["timeout", "slow-checking"]]
        compare("queens", family="empty", sizes=4, solvers="textbook")


def test_a_quick_run_is_stored_while_the_next_one_takes_long(here):
    (here / "mine.py").write_text("import time\ndef solve(board, search):\n    time.sleep(600 * (board.n == 8))\n")
    with start("compare", "queens", "--family", "empty", "--sizes", "1,2,3,8", "--solvers", "mine.py") as command:
        try:
            wait_for(lambda: stored_runs() == 3, 9)
        finally:
            command.kill()
    assert stored_runs() == 3


def test_a_version_3_store_opens_whole(here):
    shutil.copytree(ROOT / "tests/stores/version-3", here / "results")
    assert "wrong" in backbench("report").lower()
    assert table("runs")[["solver", "answer", "verdict", "confirmed", "generated"]].values.tolist() == [
        ["textbook", "1", "ok", True, False],
        ["dividing_bound", "0", "wrong", False, False],
    ]


def test_a_version_4_store_opens_whole(here):
    shutil.copytree(ROOT / "tests/stores/version-4", here / "results")
    assert "wrong" in backbench("report").lower()
    assert table("runs")[["solver", "status", "answer", "verdict"]].values.tolist() == [
        ["textbook", "solved", "280.5", "ok"],
        ["greedy", "unproved", "280.5", ""],
        ["tight", "unproved", "", "wrong"],
    ]
    with open_store(here / "results") as store:
        instance, (textbook, greedy, _) = store.instance((1, 0)), store.runs_of((1, 0))
    assert (instance.goal.minimize, instance.outside[-1].bound, instance.setup.time_limit_s) == (False, 3000, 10)
    assert (textbook.solution, greedy.bound, greedy.seed, dict(greedy.libraries)["backbench"]) == (
        (1, 1, 1, 0, 1, 0),
        2992,
        1,
        "0.1.0",
    )


def test_an_older_store_learns_what_its_runs_meant(here):
    shutil.copytree(ROOT / "tests/stores/version-3", here / "results")
    with closing(sqlite3.connect("results/backbench.sqlite")) as old, old:
        old.execute("UPDATE experiments SET settings = json_set(settings, '$.problem', 'mine.py')")
        reported = f'[{2**70}, [0, 1], {2**70}, "", "", 1, [[1, 0]], {2**130 + 1}]'
        old.execute("UPDATE runs SET status = 'timeout', cause = 'gave-up', trace = '[[0, 9], [1, 7]]'")
        old.execute("UPDATE runs SET reported = ?", (reported,))
    with open_store(here / "results") as store:
        instance, run = store.instance((1, 0)), store.runs_of((1, 0))[0]
    assert (instance.goal.minimize, instance.setup.time_limit_s, run.status, run.cause) == (True, 10, "unproved", "")
    assert (run.value, run.solution, run.listed, run.digest) == (2**70, (0, 1), [(1, 0)], 2**130 + 1)


def test_diff(here):
    def measure(body, **options):
        (here / "mine.py").write_text(f"import time\ndef solve(board, search):\n    {body}\n")
        compare("queens", family="empty", sizes=4, solvers="mine.py", **options)

    measure("return 2")
    assert "only one experiment" in backbench("diff", code=2)
    measure("return 1 + 1")
    assert "Changes: 0" in backbench("diff")
    measure("return 3")
    assert "REGRESSION  changed answer" in backbench("diff", code=1)
    measure("return time.sleep(0.3) or 2", out="other")
    assert "slower" in backbench("diff", "results#1", "other", code=1)
    with closing(sqlite3.connect("other/backbench.sqlite")) as store, store:
        store.execute("UPDATE runs SET host = 'elsewhere'")
    assert "different machines" in backbench("diff", 1, "other")
    measure("return 2", params={"n": 5})
    assert "no instance and solver in common" in backbench("diff", code=2)
