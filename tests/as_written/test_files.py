"""Programs and functions that take the instance in a file, and the layouts in which it is written."""

import shutil

import pytest
from test_rules import understood

from backbench import check
from backbench.as_written.conventions import BUILT_IN
from backbench.as_written.programs import Input, layout_writer
from backbench.catalog.problems import load_problem
from backbench.problems.coloring import Coloring
from backbench.problems.tsp import Cities
from backbench.testing import assert_solves

PATH = Coloring(3, ((0, 1), (1, 2)), colors=2)
FEWEST_COLOURS = """
import itertools, sys
def fewest(name):
    head, *rows = [line.split() for line in open(name)]
    n, edges = int(head[2]), [(int(u) - 1, int(v) - 1) for _, u, v in rows]
    tries = (c for k in range(1, n + 1) for c in itertools.product(range(k), repeat=n))
    return next(c for c in tries if all(c[u] != c[v] for u, v in edges))
"""


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_usual_layout_can_be_written(name):
    problem = load_problem(name)
    instance = PATH if name == "coloring" else list(BUILT_IN[name].probes(problem.tasks[0]))[-1]
    assert all(Input(problem, layout, instance).text(instance).strip() for layout in BUILT_IN[name].layouts)


@pytest.mark.parametrize(
    "layout, text",
    [
        ("n matrix colors", "3\n0 1 0\n1 0 1\n0 1 0\n2\n"),
        ("n m 1 (u v)*", "3 2\n1\n0 1\n1 2\n"),
        ("dimacs", "p edge 3 2\ne 1 2\ne 2 3\n"),
    ],
)
def test_a_layout_may_go_on_after_a_table_or_a_constant(layout, text):
    assert Input(load_problem("coloring"), layout, PATH).text(PATH) == text


@pytest.mark.parametrize(
    "layout, text",
    [
        ("n upper", "3\n5 6\n7\n"),
        ("off_diagonal", "5 6\n5 7\n6 7\n"),
        ("n m arcs_from_1", "3 6\n1 2 5\n1 3 6\n2 1 5\n2 3 7\n3 1 6\n3 2 7\n"),
    ],
)
def test_distances_can_be_written_in_part_or_as_arcs(layout, text):
    cities = Cities(matrix=((0, 5, 6), (5, 0, 7), (6, 7, 0)))
    assert Input(load_problem("tsp"), layout, cities).text(cities) == text


def test_half_a_matrix_has_no_place_for_one_way_distances():
    one_way = Cities(matrix=((0, 5), (6, 0)))
    assert layout_writer(load_problem("tsp"), "n upper", one_way)(one_way) is None


def test_layouts_can_be_joined(tmp_path):
    layout = Input(load_problem("coloring"), "file in/g.txt: n m (u v)*; args: 'in/g.txt' 7; colors", PATH)
    assert layout.arguments_and_text(PATH, tmp_path) == (["in/g.txt", "7"], "2\n")
    layout = Input(load_problem("coloring"), "args: 'a' 'b' / n (u v)* '0 0'", PATH)
    assert layout.arguments_and_text(PATH, tmp_path) == (["a", "b"], "3\n0 1\n1 2\n0 0\n")
    assert (tmp_path / "in/g.txt").read_text() == "3 2\n0 1\n1 2\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    "ending, setting, text",
    [
        ("print(*fewest('graph.txt'))", "input", "file graph.txt: dimacs"),
        ("print(*fewest(sys.argv[1]), file=open(sys.argv[2], 'w'))", "input", "files: dimacs"),
        ("def colouring(filename):\n    return fewest(filename)", "call", "colouring(as_file('dimacs'))"),
    ],
)
def test_a_file_is_offered_to_code_that_reads_one(tmp_path, ending, setting, text):
    solver = understood("coloring", tmp_path / "mine.py", FEWEST_COLOURS + ending)
    assert (solver.setting(setting), solver.suspicious) == (text, ())


@pytest.mark.slow
def test_a_function_does_not_write_over_the_users_files(here):
    (here / "output.txt").write_text("mine")
    (here / "mine.py").write_text(
        "def count_queens(n):\n    open('output.txt', 'w')\n    return [1, 0, 0, 2, 10, 4, 40][n - 1]"
    )
    assert_solves("queens", here / "mine.py", {"n": 6}, task="count", expected=4)
    assert (here / "output.txt").read_text() == "mine"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("cc"), reason="cc is not installed")
def test_a_c_program_is_given_the_number_that_it_reads_last(tmp_path):
    # Without it, it keeps its 9 colours, and would look like a poor search for the fewest.
    (path := tmp_path / "mine.c").write_text(r"""
#include <stdio.h>
int n, m = 9, g[99][99], c[99];
int paint(int v) {
    if (v == n) return 1;
    for (c[v] = 1; c[v] <= m; c[v]++) {
        int u = 0;
        while (u < v && !(g[u][v] && c[u] == c[v])) u++;
        if (u == v && paint(v + 1)) return 1;
    }
    return 0;
}
int main() {
    scanf("%d", &n);
    for (int i = 0; i < n * n; i++) scanf("%d", &g[i / n][i % n]);
    scanf("%d", &m);
    if (!paint(0)) return !puts("No solution");
    for (int v = 0; v < n; v++) printf("%d ", c[v]);
}""")
    result = check("coloring", str(path), budget=0.2, within="n=..7", skip="tiny,multigraph,loops", out=None)
    assert result.passed
    assert "n matrix colors" in result.interface
