"""The commands, as a user types them."""

import json
import os
import subprocess
import sys
import tomllib

import pytest
from commands import EXAMPLES, ROOT, backbench, start, table
from packaging.requirements import Requirement

from backbench import compare
from backbench.cli import main

QUICK = ("--solvers", "textbook,pyconstraint")
TEXTBOOK = ("--solver", "textbook")


def test_compare_py_writes_the_documented_tables(here):
    said = subprocess.check_output(
        [sys.executable, ROOT / "compare.py", "queens", "--family", "empty", "--sizes", "4..6", *QUICK], text=True
    )
    assert said.startswith("3 instances: 3 with answers that agree.")
    assert len(said.splitlines()) < 30
    header = "problem,task,family,size,seed,instance,solver,status,answer,verdict,"
    header += "nodes,node_unit,build_s,time_s,cpu_s,memory_mb,detail"
    assert (here / "results/runs.csv").read_text().startswith(header)
    assert table("agreement").iloc[:, 6:].astype(str).values.tolist() == [
        ["agree", n, "", n, n] for n in ("2", "10", "4")
    ]
    assert table("summary").query("solver == 'textbook'")["nodes_median"].tolist() == [17, 54, 153]


def test_answers_never_pass_through_a_float(here):
    compare(
        "knapsack",
        [ROOT / "tests/cases/knapsack/values-past-2-53.json", EXAMPLES / "knapsack/hiking.csv"],
        solvers="textbook",
    )
    assert table("runs")["answer"].tolist() == ["18014398509481985", "280.5"]


def test_repeats_are_interleaved():
    runs = compare("queens", family="empty", sizes=4, solvers="textbook,pyconstraint", repeat=3, out=None).runs
    assert ([name[0] for name in runs["solver"]], runs["repeat"].tolist()) == (list("tppttp"), [0, 0, 1, 1, 2, 2])


def test_automatic_sizes_grow_until_each_solver_gives_out():
    def up_to(largest):
        return lambda board, search: search.give_up() if board.n > largest else [4, 40, 92][board.n - 6]

    results = compare("queens", family="empty", sizes="auto", solvers={"a": up_to(6), "b": up_to(8)}, out=None)
    assert results.runs.groupby("solver")["size"].max().tolist() == [7, 9]
    assert results.scores["largest_size"].tolist() == [6, 8, 8]
    assert results.conclusions["lead"][0].startswith("b is first on large instances: it solves instances up to 8 q")


@pytest.mark.parametrize(
    "arguments, shown",
    [
        (("queens", "--size", 4), ". Q . .\n. . . Q\nQ . . .\n. . Q .\n\ntextbook: count 2"),
        (("knapsack", EXAMPLES / "knapsack/hiking.csv"), "total           5.75  280.5\ncapacity 6.5"),
        (("knapsack", f"{EXAMPLES}/knapsack/pisinger-multi.csv#second"), "optimum 9"),
        (("loading", ROOT / "tests/cases/loading/fits.json"), "second ship: 40 of 50"),
        (("knight", "--size", 5, "--param", "start=2,2"), " 1 "),
        (("knight", "--size", 4), "answer no"),
        (("knight", "--size", 8, "--time-limit", 0.05), "timeout"),
        (("hamilton", EXAMPLES / "hamilton/house.hcp"), "1 -> 2 -> 3 -> 5 -> 4 -> 1"),
    ],
)
def test_solve(arguments, shown):
    assert shown in backbench("solve", *arguments, *TEXTBOOK)


def test_solve_all_and_json():
    result = json.loads(backbench("solve", "queens", "--size", 6, "--all", "--json"))
    assert (result["answer"], len({tuple(each) for each in result["solutions"]})) == (4, 4)
    improving = backbench("solve", "knapsack", EXAMPLES / "knapsack/kplib.kp", "--all", *TEXTBOOK)
    assert [line.split()[-1] for line in improving.splitlines() if line.startswith("total")] == ["0", "23"]


def test_generate_gives_the_instance_that_compare_runs(here):
    backbench("generate", "knapsack", "--family", "weak", "--size", 12, "--seed", 1, "--out", "a.json")
    generated = compare("knapsack", family="weak", sizes=12, seeds=2, solvers="textbook", out=None).runs.iloc[1]
    read = compare("knapsack", "a.json", solvers="textbook", out=None).runs.iloc[0]
    assert (read["answer"], read["nodes"]) == (generated["answer"], generated["nodes"])
    (here / "a.json").write_text("mine")
    assert "has been edited" in backbench("generate", "queens", "--out", "a.json", code=2)


def test_generate_writes_a_layout_that_reads_back(here):
    layout, which = ("--format", "capacity n (weight value)*"), ("knapsack", "--family", "weak", "--size", 3)
    sack = json.loads(backbench("generate", *which))
    numbers = [sack["capacity"], 3, *(each for item in zip(sack["weights"], sack["values"]) for each in item)]
    backbench("generate", *which, *layout, "--out", "a.txt")
    assert (here / "a.txt").read_text().split() == list(map(str, numbers))
    assert backbench("solve", *which, *TEXTBOOK).split("textbook")[0] in backbench(
        "solve", "knapsack", "a.txt", *layout, *TEXTBOOK
    )


def test_solve_says_how_it_read_the_file_and_prints_its_names(here):
    (here / "cargo.csv").write_text("Name;Weight\ntea;1,250\nrice;2\n")
    options = ("loading", "cargo.csv", "--param", "capacities=1.5,2", "--decimal", "comma", *TEXTBOOK)
    said = backbench("solve", *options)
    assert said.startswith("Read cargo.csv as table: 2 containers, capacities 1.5 and 2; decimal commas.\n")
    assert "first ship: 1.25 of 1.5\n  containers (weight): tea (1.25)" in said
    result = json.loads(backbench("solve", *options, "--json"))
    assert (result["read"], result["names"], result["solution"]) == (said.splitlines()[0], ["tea", "rice"], [1, 0])


def test_compare_says_and_stores_how_it_read_a_folder(here):
    (here / "in").mkdir()
    (here / "in/<b>two").write_text("0 1\n1 0\n")
    (here / "in/README.md").touch()
    options = ("hamilton", "in", "--format", "matrix", "--param", "directed=true", "--solvers", "textbook")
    assert backbench("compare", *options).splitlines()[:3] == [
        "Read in/<b>two as matrix: 2 vertices, 2 arcs, directed.",
        "Skipped in/README.md: a document.",
        "1 instance: 1 with answers that agree. No wrong answer was found and nothing crashed.",
    ]
    backbench("compare", "--resume")
    assert table("runs")["answer"].tolist() == ["yes"]
    assert table("files").values.tolist() == [
        ["in/<b>two", "matrix", 1, "2 vertices, 2 arcs, directed"],
        ["in/README.md", "", 0, "a document"],
    ]
    assert "<td>in/&lt;b&gt;two<td>matrix" in (here / "results/report.html").read_text(encoding="utf-8")


def test_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert backbench("--version") == backbench("compare", "--version") == f"backbench {version}\n"


@pytest.mark.parametrize(
    "typed, offered",
    [
        ("c", "compare check"),
        ("solve kn", "knapsack knight"),
        ("compare knapsack --family s", "strong subset-sum spanner"),
        ("compare queens --task ", "count find"),
        ("solve loading a.csv --format ", "table weights text json"),
        ("check queens t", "tuned textbook"),
        ("compare --time", "--time-limit"),
    ],
)
def test_shell_completion(typed, offered):
    words = {"COMP_WORDS": f"backbench {typed}", "COMP_CWORD": str(typed.count(" ") + 1)}
    assert backbench(env=os.environ | words | {"_BACKBENCH_COMPLETE": "complete_bash"}).split() == offered.split()


@pytest.mark.parametrize("arguments", ["--help", "solve -h", "list knapsack", "compare queens --sizes 4 --seeds 1"])
def test_output_in_a_pipe_is_plain(here, arguments):
    said = backbench(*arguments.split(), env=os.environ | {"FORCE_COLOR": "1", "TERM": "xterm-256color"})
    assert said.isascii() and said.replace("\n", "").isprintable()


def test_a_closed_pipe_loses_nothing(here):
    with start("compare", "hamilton", EXAMPLES / "hamilton", "--solvers", "textbook") as command:
        command.stdout.close()
    assert (command.returncode, len(table("runs"))) == (0, 6)


@pytest.mark.parametrize("closed", [">&-", "2>&-", "<&- >&- 2>&-"])
def test_a_closed_stream_loses_nothing(here, closed):
    command = f"{sys.executable} -m backbench compare queens --family empty --sizes 4 --solvers textbook {closed}"
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert (done.returncode, done.stderr, table("runs")["answer"].tolist()) == (0, "", ["2"])


def test_solvers_after_a_command_are_not_dropped(here):
    backbench("compare", "queens", "--family", "empty", "--sizes", 4, "--solvers", "cmd:echo 2,textbook,pyconstraint")
    assert table("runs")["solver"].tolist() == ["echo", "textbook", "pyconstraint"]


def test_seeds_that_add_nothing_are_pointed_out(here):
    assert "--seeds adds nothing" in backbench(
        "compare", "queens", "--family", "empty", "--seeds", 9, "--sizes", 4, *QUICK
    )


def test_typer_is_new_enough_for_todays_click():
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (typer,) = [each for each in map(Requirement, needs) if each.name == "typer"]
    assert "0.17.5" not in typer.specifier


def test_a_script_is_not_named_after_its_interpreter(here):
    (here / "mine.py").write_text("print(2)")
    assert "mine: count 2" in backbench("solve", "queens", "--size", 4, "--solver", f"cmd:{sys.executable} mine.py")


def test_list(here):
    assert "petersen" in backbench("list")
    assert "density=1.0" in backbench("list", "hamilton")


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("compare quens", "(did you mean 'queens'?); choose from queens"),
        ("compar queens", "Did you mean 'compare'"),
        ("compare queens --size 4", "--sizes"),
        ("compare queens --solvers CPSAT", "did you mean 'cpsat'"),
        ("compare queens --family completon", "did you mean 'completion'"),
        ("compare --task optimise", "did you mean 'optimize'"),
        ("solve hamilton graph.txt --format edge", "did you mean 'edges'"),
        ("solve queens 8", "pass --size 8"),
        ("solve hamilton --format edges", "need one"),
        ("compare hamilton --decimal comma", "need some"),
        (f"solve {EXAMPLES}/knapsack/hiking.csv", "name the problem before the file"),
        (f"solve knapsack {EXAMPLES}/knapsack/pisinger-multi.csv#secnd", "pisinger-multi.csv#second'"),
        ("compare queens --task optimize", "choose from count, find"),
        ("compare queens --family full", "choose from empty"),
        ("compare queens --sizes 9..4", "--sizes"),
        ("compare queens --sizes 99999999", "past the limit"),
        ("compare queens --seeds 0", "--seeds"),
        ("compare queens --seeds 1000000", "limit for one experiment"),
        ("compare queens --solvers cplex", "unknown solver"),
        ("compare queens --with missing.py", "no such file"),
        ("compare queens --time-limit nan", "--time-limit"),
        ("compare queens --memory-limit 2", "--memory-limit"),
        ("compare queens --param share", "NAME=VALUE"),
        ("compare queens --param shar=1", "choose from share"),
        ("compare queens --param share=lots", "share must be a number"),
        ("compare queens missing.json", "missing.json: No such file"),
        ("compare hamilton --family cubic --sizes 5", "4, 6, 8"),
        ("compare hamilton --family cubic,threshold --sweep density=1,2", "unknown parameter"),
        (f"compare knapsack {EXAMPLES}/knapsack/hiking.csv --seeds 3", "does not go with files"),
        (f"solve knapsack {EXAMPLES}/knapsack/hiking.csv --seed 3", "but not both"),
        ("compare queens --sizes 4 --sizes=5", "--sizes is given twice"),
        ("solve queens --solver tuned --solver cpsat", "--solver is given twice"),
        ("solve queens --solver cmd:true,tuned", "name one solver"),
        ("check queens", "name a solver to check"),
        ("compare --sizes 4", "name a problem"),
        ("solve queens --picture a.bmp", ".svg or .png"),
        ("check queens textbook --budget 0", "--budget"),
        ("report", "no such store"),
    ],
)
def test_bad_input_exits_2_before_anything_runs(here, capsys, arguments, cause):
    with pytest.raises(SystemExit, match="2"):
        main(arguments.split())
    assert cause in capsys.readouterr().err
    assert not list(here.iterdir())


def test_only_workers_import_the_solver_libraries():
    script = (
        "import sys, backbench.cli; assert 'pandas' not in sys.modules\n"
        "import backbench; backbench.compare('queens', sizes=4, out=None)\n"
        "import backbench.testing; from backbench.catalog.engines import ENGINES\n"
        "print([name for each in ENGINES for name in each.libraries.values() if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
