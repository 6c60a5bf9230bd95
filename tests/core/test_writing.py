"""The one rule for writing files: ours and unedited is replaced, and nothing else ever is."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from commands import backbench
from hypothesis import given
from hypothesis import strategies as st

from backbench import InputError, check, solve
from backbench.api.generating import generate, write_cases
from backbench.core.writing import remove_stale, require_replaceable, write_file

STEPS = st.tuples(st.sampled_from(["write", "edit", "delete", "tidy"]), st.sampled_from(["a", "b c", "d/a"]))


@given(st.lists(STEPS, max_size=12), st.booleans())
def test_only_what_we_wrote_last_is_replaced(steps, is_results_folder):
    with TemporaryDirectory() as scratch:
        results, expected = Path(scratch) if is_results_folder else None, {}
        Path(scratch, "d").mkdir()
        for number, (step, name) in enumerate(steps):
            path = Path(scratch, name)
            is_users = expected.get(path, "").startswith("edit")
            if step == "edit":
                path.write_text(f"edit {number}")
                expected[path] = f"edit {number}"
            elif step == "delete":
                path.unlink(missing_ok=True)
                expected.pop(path, None)
            elif step == "tidy":
                remove_stale(path, results)
                if not is_users:
                    expected.pop(path, None)
            elif is_users:
                with pytest.raises(InputError, match="is in the way"):
                    write_file(path, f"write {number}", results)
            else:
                write_file(path, f"write {number}", results)
                expected[path] = f"write {number}"
        files = [path for path in Path(scratch).rglob("*") if path.is_file()]
        assert {path: path.read_text() for path in files if not (results and path.name[0] == ".")} == expected


def test_a_results_folder_can_be_moved_but_a_copy_of_a_file_is_the_users(here):
    write_file(Path("old/runs.csv"), "1", Path("old"))
    shutil.move("old", "new")
    shutil.copy("new/runs.csv", "new/kept.csv")
    write_file(Path("new/runs.csv"), "2", Path("new"))
    with pytest.raises(InputError, match="did not write"):
        write_file(Path("new/kept.csv"), "2", Path("new"))


def test_links_and_folders_are_not_replaced(here):
    write_file(Path("ours"), "1")
    Path("link").symlink_to("ours")
    Path("broken").symlink_to("nowhere")
    Path("folder").mkdir()
    for name in ("link", "broken", "folder"):
        with pytest.raises(InputError, match="is in the way"):
            require_replaceable([Path(name)])
    with pytest.raises(InputError, match="not a folder"):
        require_replaceable([Path("ours/inside")])


def test_the_files_of_an_earlier_release_are_kept_aside(here, caplog):
    old = {
        "report.html": "<title>backbench: experiment 1",
        "runs.csv": "perhaps edited",
        "charts/overview.svg": "<svg>",
    }
    (here / "results/charts").mkdir(parents=True)
    for name, text in old.items():
        (here / "results" / name).write_text(text)
    for text in ("new", "newer"):
        for name in old:
            write_file(Path("results", name), text, Path("results"))
    assert {name: (here / "results/earlier" / name).read_text() for name in old} == old
    assert (here / "results/runs.csv").read_text() == "newer"
    assert len(caplog.messages) == 1


def test_pictures_and_instances_leave_nothing_else_in_the_users_folder(here):
    for size in (4, 5):
        generate("queens", None, False, "board.json", size=size)
        solve("queens", "board.json", solver="textbook", picture="board.svg")
    assert {path.name for path in here.iterdir()} == {"board.json", "board.svg"}
    (here / "board.svg").write_text("my own drawing")
    with pytest.raises(InputError, match="has been edited"):
        solve("queens", "board.json", solver="textbook", picture="board.svg")


def test_a_smaller_set_of_cases_leaves_none_of_the_larger(here):
    for count in (3, 2):
        write_cases("knapsack", count, Path("judge"))
    assert {path.name for path in (here / "judge").iterdir()} == {"01.in", "01.out", "02.in", "02.out"}


@pytest.mark.slow
def test_an_edited_test_outlives_a_second_check(here):
    (here / "never.py").write_text("def solve(board, search):\n    return False\n")
    options = {"task": "find", "family": "empty", "within": "n=4", "budget": 0.2}
    (test,) = Path(check("queens", "never.py", **options).fault.folder).glob("test_*.py")
    test.write_text(edited := test.read_text() + "# mine\n")
    assert "has been edited" in str(check("queens", "never.py", **options))
    assert test.read_text() == edited


@pytest.mark.slow
def test_charts_and_trees_of_the_users_are_kept(here):
    backbench("compare", "queens", "--family", "empty", "--sizes", 4, "--solvers", "textbook")
    (here / "results/charts").mkdir()
    for name, command in {"charts/overview.svg": "report --charts svg", "tree.svg": "explain queens --size 4"}.items():
        (here / "results" / name).write_text("mine")
        assert "did not write" in backbench(*command.split(), code=2)
        assert (here / "results" / name).read_text() == "mine"
