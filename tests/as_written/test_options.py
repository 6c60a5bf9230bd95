"""Stating an interface, refusing to guess, checking a class, and plain code in the other commands."""

import shutil
import subprocess
import sys

import pytest
from commands import backbench, table
from samples import C_KNAPSACK, PYTHON, TABLE, TOO_STRICT

from backbench import InputError, check, check_all, compare
from backbench.as_written import follows_contract
from backbench.as_written.output import Printed
from backbench.as_written.programs import Input
from backbench.catalog.problems import load_problem
from backbench.problems.graph import Graph
from backbench.running.launcher import failure_line

QUICK = {"skip": "tiny,zeros,empty,large-numbers", "within": "n=..5", "budget": 0.2}
PLAIN = PYTHON["w is the weights"].code
ODD = TABLE + "def f(spec):\n    return {'x': _fill(spec['a'], spec['b'], spec['c'])[0]}\n"
needs_c = pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")


@pytest.mark.slow
def test_what_cannot_be_understood_is_not_accused_until_its_call_is_stated(here):
    (here / "odd.py").write_text(ODD.replace(*TOO_STRICT))
    assert "--call" in backbench("check", "knapsack", "odd.py", code=2)
    assert not (here / "results/failures").exists()
    fault = check(
        "knapsack", "odd.py", call="f({'a': weights, 'b': values, 'c': capacity})", **QUICK | {"budget": 30}
    ).fault
    assert (fault.verdict, fault.transcript) == ("wrong", {"it returned": "{'x': 0}", "it printed": ""})
    test = [sys.executable, "-m", "pytest", "-q", fault.folder]
    assert subprocess.run(test, capture_output=True).returncode == 1
    (here / "odd.py").write_text(ODD)
    assert subprocess.run(test, capture_output=True).returncode == 0


@pytest.mark.slow
def test_a_working_helper_or_reference_does_not_stand_in_for_a_broken_solver(here):
    reference = "\ndef brute_force(weights, values, capacity):\n    return _fill(weights, values, capacity)[0]\n"
    (here / "mine.py").write_text(TABLE + "def knapsack(weights, values, capacity):\n    return typo" + reference)
    with pytest.raises(InputError, match="NameError"):
        check("knapsack", "mine.py", **QUICK)
    assert check("knapsack", "mine.py", call="knapsack(weights, values, capacity)", **QUICK).fault.verdict == "crashed"
    assert check("knapsack", "mine.py:brute_force", **QUICK).passed


@pytest.mark.slow
def test_a_script_that_ignores_its_input_is_not_accused(here):
    (here / "eight.py").write_text("import sys\nsys.stdin.read()\nprint('Total solutions: 2')\n")
    with pytest.raises(InputError, match="was not checked"):
        check("queens", "eight.py")


@pytest.mark.slow
def test_a_program_with_one_board_built_in_is_not_accused(here):
    board = (
        "import sys, time\nsys.stdin.read()\nfor c in (0, 2, 4, 1, 3):\n    print(*(int(c == x) for x in range(5)))\n"
    )
    (here / "five.py").write_text(board + "print('Took', time.time(), 'seconds to solve it\\nBye')")
    with pytest.raises(InputError, match="was not checked"):
        check("queens", "five.py")


@pytest.mark.slow
def test_an_index_that_is_one_off_is_no_convention_where_the_file_shows_its_call(here):
    code = "def knap(W, wt, val, n):\n    return _fill([wt[i] for i in range(n + 1)], val, W)[0]\nknap(5, [1], [2], 1)"
    (here / "mine.py").write_text(TABLE + code)
    assert "IndexError" in check("knapsack", "mine.py", **QUICK).fault.evidence


@pytest.mark.slow
def test_a_heading_is_not_a_placement(here):
    (here / "mine.py").write_text("n = int(input())\nprint('Solution', 1)\nprint('took', n, 'steps')\n")
    with pytest.raises(InputError, match="was not checked"):
        check("queens", "mine.py")


@needs_c
@pytest.mark.slow
def test_a_program_that_wants_more_input_is_not_accused_until_its_layout_is_stated(here):
    wants_more = C_KNAPSACK.replace('printf("\\nMax', 'int drop = 1; scanf("%d", &drop); n -= drop; printf("\\nMax')
    (here / "mine.c").write_text(wants_more)
    with pytest.raises(InputError, match="--input"):
        check("knapsack", "mine.c", **QUICK)
    assert check(
        "knapsack", "mine.c", input="capacity n (value weight)* 0", answer=r"profit is ([\d.]+)", **QUICK
    ).passed


@needs_c
@pytest.mark.slow
def test_a_class_gets_one_table_and_a_note_each(here):
    files = {"ann/main.py": PLAIN, "bob/main.py": PLAIN.replace(*TOO_STRICT), "=cy.c": "int main() { return x; }"}
    files |= {"di/main.py": "from table import _fill\n" + PLAIN.removeprefix(TABLE), "di/table.py": TABLE}
    for name, code in files.items():
        (here / "class" / name).parent.mkdir(parents=True, exist_ok=True)
        (here / "class" / name).write_text(code)
    graded = check_all("knapsack", "class", jobs=2, **QUICK | {"budget": 1})
    checks = table("checks")
    verdicts = {"'=cy.c": "unchecked", "ann/main.py": "ok", "bob/main.py": "wrong", "di/main.py": "ok"}
    assert dict(zip(checks["solver"], checks["verdict"])) == verdicts
    assert "undeclared" in checks["evidence"][0]
    assert list(graded.times) == ["ann/main.py", "di/main.py"]
    (note,) = (here / "results/notes").glob("bob*")
    assert note.read_text().startswith("bob/main.py: wrong on ordinary input")
    note.write_text(note.read_text() + "See me after class.")
    with pytest.raises(InputError, match="has been edited"):
        check_all("knapsack", "class")


@pytest.mark.slow
def test_plain_code_runs_in_compare_and_solve(here):
    (here / "mine.py").write_text(PLAIN)
    (here / "one.py").write_text(PYTHON["one board, or False"].code)
    results = compare("knapsack", family="weak", sizes=8, solvers="textbook", with_solvers="mine.py", out=None)
    assert results.agreement["verdict"].tolist() == ["agree"] * 6
    assert "solve(weights, values, capacity)" in backbench("solve", "knapsack", "--solver", "mine.py")
    with pytest.raises(InputError, match="pass --task find"):
        compare("queens", solvers="one.py", out=None)
    runs = compare("queens", task="find", sizes=8, seeds=1, solvers="one.py", out=None).runs
    assert dict(zip(runs["family"], runs["status"])) == {"empty": "solved", "completion": "unsupported"}


def test_a_layout_may_hold_constants_and_arguments():
    problem, graph = load_problem("hamilton"), Graph(3, ((0, 1),))
    layout = Input(problem, "args: n 2 m (u+1 v+1)* 'y'", graph)
    assert layout.arguments_and_text(graph, None) == (["3"], "2\n1\n1 2\ny\n")


@pytest.mark.slow
def test_cases_for_an_online_judge(here):
    backbench("generate", "knapsack", "--cases", 12, "--format", "capacity n weight* value*", "--out", "judge")
    exec(TABLE, scope := {})
    texts = {each.read_text(): each.with_suffix(".out").read_text() for each in (here / "judge").glob("*.in")}
    assert len(texts) == 12
    for text, answer in texts.items():
        capacity, n, *numbers = map(int, text.split())
        assert answer == f"{scope['_fill'](numbers[:n], numbers[n:], capacity)[0]}\n"
    (here / "judge/01.out").write_text("mine")
    assert "has been edited" in backbench("generate", "knapsack", "--cases", 1, "--out", "judge", code=2)
    assert "ask for fewer" in backbench("generate", "queens", "--cases", 2, "--size", 6, "--out", "few", code=2)


@pytest.mark.parametrize(
    "code, expected",
    [
        ("def solve(a, b): return 1", True),
        ("def solve(s, _): return helper(s.weights)", True),
        ("from other import solve", True),
        ("import functools\nsolve = functools.partial(max)", True),
        ("def solve(items, capacity): return len(items)", False),
        ("def solve(n): return n", False),
        ("def knapsack(w, v, c): return 0", False),
    ],
)
def test_the_contract_is_told_from_plain_code(tmp_path, code, expected):
    (path := tmp_path / "mine.py").write_text(code)
    assert follows_contract(path, "solve") == expected


@pytest.mark.parametrize(
    "text",
    [
        "Enter n: 0 1 0 0\n0 0 0 1\n1 0 0 0\n0 0 1 0\n",
        "[[0, 1, 0, 0], [0, 0, 0, 1], [1, 0, 0, 0], [0, 0, 1, 0]]",
        "[\n  [\n    0, 1, 0,\n    0\n  ],\n  [\n    0, 0, 0,\n    1\n  ],\n  [ 1, 0, 0, 0 ],\n  [ 0, 0, 1, 0 ]\n]",
        "Solution 1\n.Q..\n...Q\nQ...\n..Q.\n----\n",
        "+---+---+---+---+\n".join(
            ["", "|   | Q |   |   |\n", "|   |   |   | Q |\n", "| Q |   |   |   |\n", "|   |   | Q |   |\n"]
        ),
        "  1 2 3 4\n1 - Q - -\n2 - - - Q\n3 Q - - -\n4 - - Q -\n",
        "\x1b[1m. Q . .\x1b[0m\n\n. . . Q\n\nQ . . .\n\n. . Q .",
    ],
)
def test_a_printed_board_is_found(text):
    (board,) = Printed(text).select("boards", (4, 4))
    assert [[cell in (1, "Q") for cell in row].index(True) for row in board] == [1, 3, 0, 2]


@pytest.mark.parametrize(
    "errors, line",
    [
        ('Exception in thread "main" java.lang.StackOverflowError\n\tat A.f(A.java:3)\n', "StackOverflowError"),
        ("/a.js:1\nthrow new Error('x')\n^\n\nTypeError: x is odd\n    at f\n\nNode.js v20.1.0\n", "TypeError: x"),
        ("Traceback (most recent call last):\n  File 'a'\n    raise ValueError\nKeyError: 3\n", "KeyError: 3"),
        ("a: a.c:3: main: Assertion `n' failed.\nAborted\n", "Assertion `n' failed"),
    ],
)
def test_evidence_shows_the_line_that_names_the_failure(errors, line):
    assert line in failure_line(errors)
