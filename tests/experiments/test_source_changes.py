"""No run is stored under the fingerprint of other code."""

import subprocess
import sys

import pytest
from commands import table

from backbench import InputError, compare

EMPTY = {"problem": "queens", "family": "empty"}


@pytest.mark.parametrize("edited", ["mine.py", "helper.py", "far/distant.py"])
def test_an_edited_file_is_not_loaded_into_the_same_experiment(here, edited):
    (here / "helper.py").write_text("COUNTS = {4: 2, 5: 10, 7: 40}\n")
    (here / "far").mkdir()
    (here / "far/distant.py").touch()
    (here / "mine.py").write_text(
        "import os, sys\nsys.path.append('far')\nimport distant\n"
        "from helper import COUNTS\ndef solve(board, search):\n    if board.n == 6:\n"
        f"        open({edited!r}, 'a').write('COUNTS = {{7: 0}}\\n')\n        os._exit(1)\n"
        "    return COUNTS[board.n]\n"
    )
    with pytest.raises(InputError, match=f"{edited}, which mine uses, changed"):
        compare(**EMPTY, sizes="5..7", solvers="mine.py")
    assert table("runs")["answer"].tolist() == ["10"]


def test_a_functions_neighbour_is_watched_too(here):
    (here / "helper.py").write_text("COUNT = 10\n")
    (here / "script.py").write_text(
        "import os, backbench, helper\ndef solve(board, search):\n    if board.n == 6:\n"
        "        open('helper.py', 'w').write('COUNT = 0')\n        os._exit(1)\n    return helper.COUNT\n"
        "backbench.compare('queens', family='empty', sizes='5..7', solvers=solve)\n"
    )
    assert (
        "helper.py, which solve uses"
        in subprocess.run([sys.executable, "script.py"], capture_output=True, text=True).stderr
    )
    assert table("runs")["answer"].tolist() == ["10"]


def test_a_program_that_is_edited_meanwhile(here):
    (here / "mine.sh").write_text("read n; [ $n = 6 ] && echo 0 > $1; cat $1")
    (here / "count.txt").write_text("10")
    with pytest.raises(InputError, match=r"count\.txt, which mine uses, changed"):
        compare(**EMPTY, sizes="5..7", solvers="cmd:sh mine.sh count.txt")
    assert len(table("runs")) == 1


def test_a_program_may_write_to_a_file_that_it_names(here):
    (here / "mine.sh").write_text("echo ran >> $1; echo unsupported")
    (here / "log.txt").touch()
    assert len(compare(**EMPTY, sizes="5..7", solvers="cmd:sh mine.sh log.txt").runs) == 3


@pytest.mark.slow
@pytest.mark.parametrize(
    "command, file",
    [
        ("sh run.sh --config=settings.txt", "settings.txt"),
        ("sh -c 'sh run.sh'", "run.sh"),
        ("sh -c 'sh <run.sh'", "run.sh"),
        (f"{sys.executable} -m mine", "mine.py"),
        (f"{sys.executable} -m pack.mine", "pack/mine.py"),
        (f"{sys.executable} mine.py", "helper.py"),
    ],
)
def test_resuming_notices_an_edit_to_any_file_that_a_command_names(here, command, file):
    for name, text in {
        "run.sh": "echo 2",
        "settings.txt": "",
        "mine.py": "import helper",
        "helper.py": "print(2)",
    }.items():
        (here / name).write_text(text)
    (here / "pack").mkdir()
    (here / "pack/mine.py").write_text("print(2)")
    options = EMPTY | {"sizes": 4, "solvers": f"cmd:{command}"}
    assert compare(**options).ok and compare(**options, resume=True).experiment.id == 1
    (here / file).write_text((here / file).read_text() + " # edited")
    with pytest.raises(InputError, match=f"the source of|{file}, which mine uses"):
        compare(**options, resume=True)
