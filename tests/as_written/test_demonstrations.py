"""Code is checked through its own demonstration, and a call that rests on made-up values accuses nobody."""

import shutil

import pytest
from samples import PLACEMENTS, WALK
from test_rules import understood

from backbench import InputError, check
from backbench.as_written import what_is_checked
from backbench.testing import assert_solves

pytestmark = pytest.mark.slow
FOUR_CITIES = {"matrix": [[0, 1, 9, 4], [1, 0, 2, 8], [9, 2, 0, 3], [4, 8, 3, 0]]}  # round the outside: 10
PATH = {"n": 4, "edges": [[0, 3], [1, 2], [2, 3]]}  # taken in order, its vertices get three colours
JAVA_TSP = """
public class Trip {
    static int walk(int[][] graph, boolean[] seen, int at, int left) {
        int best = left == 0 ? graph[at][0] : Integer.MAX_VALUE;
        for (int to = 0; to < seen.length; to++) {
            if (seen[to]) continue;
            seen[to] = true;
            best = Math.min(best, graph[at][to] + walk(graph, seen, to, left - 1));
            seen[to] = false;
        }
        return best;
    }
    public static void main(String[] args) {
        int n = 3, unused = 0;
        int graph[][] = {{0, 5, 6},
                         {5, 0, 7},
                         {6, 7, 0}};
        boolean[] seen = new boolean[n];
        seen[0] = true;
        System.out.println("Cost: " + walk(graph, seen, 0, n - 1));
    }
}
"""
JS_WALK = """
function walk(graph, seen, at) {
  const next = [...graph.keys()].filter((to) => !seen.includes(to));
  return next.length ? Math.min(...next.map((to) => graph[at][to] + walk(graph, [...seen, to], to))) : graph[at][0];
}
"""
JS_DEMONSTRATION = "const graph = [[0, 5, 6], [5, 0, 7], [6, 7, 0]];\nconsole.log('Cost:', walk(graph, [0], 0));\n"
JAVA_CONSTRUCTOR = """
public class Trip {
    int n, cost[][];
    boolean[] seen;
    Trip() {
        n = 3;
        cost = new int[][] {{0, 5, 6}, {5, 0, 7}, {6, 7, 0}};
        seen = new boolean[n];
    }
    int tsp() { seen[0] = true; return walk(0, n - 1); }
    int walk(int at, int left) {
        int best = left == 0 ? cost[at][0] : Integer.MAX_VALUE;
        for (int to = 0; to < n; to++) {
            if (seen[to]) continue;
            seen[to] = true;
            best = Math.min(best, cost[at][to] + walk(to, left - 1));
            seen[to] = false;
        }
        return best;
    }
}
"""
FILLS_COLOURS = """
def paint(graph, m, colours, v):
    if v == len(graph):
        return True
    for colours[v] in range(1, m + 1):
        if not any(graph[u][v] and colours[u] == colours[v] for u in range(v)) and paint(graph, m, colours, v + 1):
            return True
    return False
"""


@pytest.mark.parametrize(
    "file, tool, code",
    [
        ("Trip.java", "javac", JAVA_TSP),
        ("Trip.java", "javac", "\ufeff" + JAVA_CONSTRUCTOR),
        ("trip.js", "node", JS_WALK + JS_DEMONSTRATION),
        ("trip.js", "node", f"{JS_WALK}function main() {{\n{JS_DEMONSTRATION}}}\nmain();\n"),
    ],
    ids=["main in Java", "a constructor", "a script", "main in JavaScript"],
)
def test_the_instance_takes_the_place_of_the_data(tmp_path, file, tool, code):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    (path := tmp_path / file).write_text(code)
    assert_solves("tsp", path, FOUR_CITIES, expected=10)


def test_a_wrong_demonstration_is_accused(tmp_path):
    if not shutil.which("node"):
        pytest.skip("node is not installed")
    (path := tmp_path / "trip.js").write_text(JS_WALK.replace(": graph[at][0]", ": 0") + JS_DEMONSTRATION)
    with pytest.raises(AssertionError, match="it answers 6"):
        assert_solves("tsp", path, FOUR_CITIES)


def test_a_size_that_is_left_in_the_code_makes_a_fault_a_doubt(tmp_path):
    code = "N = 8\ndef queens():\n    return next(_place(N, []), [])[:8]\n"
    (path := tmp_path / "mine.py").write_text(PLACEMENTS + code)
    with pytest.raises(InputError, match=r"(?s)was not checked.*\"n\": 9.*--call 'N = n; queens\(\)'"):
        check("queens", str(path), within="n=8..9", skip="fixed-queens", out=None)
    confirmed = check("queens", str(path), call="N = n; queens()", within="n=8..9", skip="fixed-queens", out=None)
    assert confirmed.fault.verdict == "wrong"


def test_a_search_that_is_started_wrongly_is_not_accused(tmp_path):
    # Its caller marks the first square, which a made-up board lacks.
    code = """
def knight(board, row, col):
    path = _walk(len(board), [(row, col)]) or []
    for step, (r, c) in enumerate(path[1:], board[row][col] + 1):
        board[r][c] = step if board[row][col] > 0 else 1
    return bool(path)
def main(n):
    board = [[int(r == c == 0) for c in range(n)] for r in range(n)]
    print(*board if knight(board, 0, 0) else ["No tour"], sep="\\n")
"""
    (path := tmp_path / "mine.py").write_text(WALK + code)
    assert_solves("knight", path, {"rows": 5, "cols": 5, "start": [0, 0]}, task="find")


def test_a_list_that_the_function_fills_is_checked(tmp_path):
    assert (
        what_is_checked(understood("coloring", tmp_path / "right.py", FILLS_COLOURS)) == "the answer and the solution"
    )
    (path := tmp_path / "wrong.py").write_text(
        FILLS_COLOURS.replace("len(graph):\n", "len(graph):\n        colours[-1] = 1\n")
    )
    with pytest.raises(AssertionError, match="both have colour"):
        assert_solves("coloring", path, {"n": 2, "edges": [[0, 1]], "colors": 2}, task="find")


def test_a_parameter_called_n_may_be_the_number_of_colours(tmp_path):
    code = "def colouring(graph, n):\n    return colours if paint(graph, n, colours := [0] * len(graph), 0) else None"
    assert (
        understood("coloring", tmp_path / "mine.py", FILLS_COLOURS + code).setting("call")
        == "colouring(matrix, colors)"
    )


def test_a_number_of_colours_that_we_cannot_find_is_no_fault(tmp_path):
    code = "def colouring(graph):\n    return colours if paint(graph, 3, colours := [0] * len(graph), 0) else None"
    with pytest.raises(InputError, match="was not checked"):
        understood("coloring", tmp_path / "mine.py", FILLS_COLOURS + code)


def test_a_graph_of_the_files_own_class_is_built_and_passed(tmp_path):
    code = """
class Graph:
    def __init__(self, n):
        self.rows = [[0] * n for _ in range(n)]
    def add_edge(self, u, v):
        self.rows[u][v] = self.rows[v][u] = 1
def colouring(graph, m):
    return colours if paint(graph.rows, m, colours := [0] * len(graph.rows), 0) else None
"""
    (path := tmp_path / "mine.py").write_text(FILLS_COLOURS + code)
    assert_solves("coloring", path, PATH | {"colors": 2}, task="find", expected="yes")


def test_always_saying_no_is_wrong_once_the_call_is_stated(tmp_path):
    (path := tmp_path / "mine.py").write_text("def has_cycle(graph):\n    return len(graph) < 0")
    with pytest.raises(InputError, match="was not checked"):
        check("hamilton", str(path), out=None)
    result = check("hamilton", str(path), call="has_cycle(matrix)", skip="tiny,directed,multigraph", out=None)
    assert "it answers no" in result.fault.evidence
