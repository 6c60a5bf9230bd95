"""Right code is never accused on a guess, nothing unchecked passes, and being wrong is no reason to go unchecked."""

import shutil
from pathlib import Path

import pytest
from samples import PLACEMENTS, TABLE, WALK

from backbench import InputError, check
from backbench.as_written import doubt_about, understand, what_is_checked
from backbench.catalog.problems import load_problem
from backbench.catalog.solver_names import choose_solver
from backbench.core.records import Limits
from backbench.running.supervisor import Supervisor
from backbench.testing import assert_solves

INPUTS = Path(__file__).parent / "inputs"
TOOLS = {".java": "javac", ".mjs": "node"}
SHORTEST = """
import itertools, math
def shortest_tour(points):
    def length(tour):
        return sum(ROUND(math.dist(points[u], points[v])) for u, v in zip(tour, [*tour[1:], 0]))
    best = min(([0, *rest] for rest in itertools.permutations(range(1, len(points)))), key=length)
"""
# The best tour by true distances, or rounded up or down, is not the best when they are rounded to the nearest.
NEAR_TIE = {"points": [[4, 2], [0, 6], [4, 0], [0, 5], [6, 3]]}


def checked(problem, file, **options):
    if (tool := TOOLS.get(Path(file).suffix)) and not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    return check(problem, str(INPUTS / file), **{"budget": 0.5, "out": None} | options)


def understood(problem, path, code):
    path.write_text(code)
    return understand(load_problem(problem), choose_solver(load_problem(problem), path), None, Limits())


@pytest.mark.slow
@pytest.mark.parametrize(
    "problem, file, first_line",
    [
        ("tsp", "takes_points.py", "the answer and the solution"),
        ("knapsack", "global_capacity.py", "the answer"),
        ("queens", "raises_for_none.py", "the solution"),
        ("queens", "queens.mjs", "the answer"),
    ],
)
def test_right_code_passes(problem, file, first_line):
    result = checked(problem, file, within="capacity=..500" if problem == "knapsack" else "n=..7")
    assert result.passed
    assert str(result).splitlines()[0].endswith(first_line)


@pytest.mark.slow
@pytest.mark.parametrize(
    "problem, file, skip, evidence",
    [
        ("coloring", "says_yes_with_zeros.py", "tiny,multigraph", "it answers yes"),
        ("jobshop", "starts_in_a_dict.py", "empty,tiny,zeros,irregular,large-numbers", "solution"),
        ("tsp", "no_way_home.py", "tiny,zeros,asymmetric,large-numbers", "by brute force the answer is"),
        ("tsp", "nearest_neighbour.py", "tiny,zeros,asymmetric,large-numbers", "[exact=false]"),
        ("knapsack", "Solution.java", "tiny,zeros,empty,large-numbers", "by brute force the answer is"),
    ],
)
def test_wrong_code_is_called_wrong(problem, file, skip, evidence):
    result = checked(problem, file, skip=skip, budget=20)
    assert (result.fault.verdict, result.passed) == ("wrong", False)
    assert evidence in str(result)


@pytest.mark.slow
def test_a_heuristic_that_never_ends_hangs():
    result = checked("tsp", "endless_two_opt.py[exact=false]", family="asymmetric", within="n=4..5", budget=20)
    assert result.fault.verdict == "hangs"


def test_code_that_the_instance_never_reaches_is_not_accused():
    with pytest.raises(InputError, match="does not seem to reach it") as refusal:
        checked("jobshop", "local_data.py", call="jobs_data = jobs; main()")
    assert "Optimal makespan: 6" in str(refusal.value)
    assert "--answer" not in str(refusal.value) and "with --call" not in str(refusal.value)


@pytest.mark.slow
def test_code_that_always_hangs_is_told_so_if_the_names_settle_the_call(tmp_path):
    (path := tmp_path / "mine.py").write_text("def count_queens(n):\n    while n:\n        pass")
    assert checked("queens", path, skip="tiny,fixed-queens", budget=20).fault.verdict == "hangs"


@pytest.mark.slow
@pytest.mark.parametrize("rounding", ["float", "int", "math.ceil"])
@pytest.mark.parametrize("result", ["best, length(best)", "length(best)", "[points[city] for city in best]"])
def test_code_that_takes_points_may_round_as_it_likes(tmp_path, rounding, result):
    (path := tmp_path / "mine.py").write_text(f"{SHORTEST}    return {result}".replace("ROUND", rounding))
    assert_solves("tsp", path, NEAR_TIE)


@pytest.mark.slow
def test_code_with_another_metric_is_not_accused(tmp_path):
    code = SHORTEST.replace("ROUND(math.dist(", "(manhattan(") + "    return best\n"
    with pytest.raises(InputError, match="straight lines"):
        understood("tsp", tmp_path / "mine.py", code + "manhattan = lambda p, q: abs(p[0] - q[0]) + abs(p[1] - q[1])")


@pytest.mark.parametrize(
    "solution",
    [
        "return worth, [f'item {chr(65 + i)}' for i in taken]",
        "print('Chosen:', *(bin(i) for i in taken)); return worth",
    ],
)
@pytest.mark.slow
def test_a_solution_that_cannot_be_read_is_no_pass(tmp_path, solution):
    code = f"def pack(weights, values, capacity):\n    worth, taken = _fill(weights, values, capacity)\n    {solution}"
    path = tmp_path / "mine.py"
    assert "looks like a solution" in doubt_about(understood("knapsack", path, TABLE + code))
    with pytest.raises(AssertionError, match="looks like a solution"):
        assert_solves("knapsack", path, {"weights": [2, 3], "values": [1, 2], "capacity": 3})


@pytest.mark.slow
def test_a_returned_table_is_no_solution(tmp_path):
    code = "def pack(weights, values, capacity):\n    return _fill(weights, values, capacity)[0], [[7] * 20] * 5"
    solver = understood("knapsack", tmp_path / "mine.py", TABLE + code)
    assert (what_is_checked(solver), doubt_about(solver)) == ("the answer", "")


def test_a_returned_value_outranks_a_printed_one(tmp_path):
    code = "def pack(weights, values, capacity):\n    print(best := _fill(weights, values, capacity)[0])\n"
    solver = understood("knapsack", tmp_path / "mine.py", f"{TABLE}{code}    return best + best % 2")
    assert solver.setting("answer") == "result"


def test_a_number_that_only_repeats_the_instance_is_no_answer(tmp_path):
    code = "def queens(n):\n    print('Solutions for', n)\n    for placed in _place(n, []):\n        print('-', placed)"
    assert what_is_checked(understood("queens", tmp_path / "mine.py", PLACEMENTS + code)) == "the solution"


@pytest.mark.slow
def test_an_exception_where_there_is_a_solution_is_a_crash(tmp_path):
    (path := tmp_path / "mine.py").write_text(
        (INPUTS / "raises_for_none.py").read_text().replace("if not (", "if n == 8 or not (")
    )
    with pytest.raises(AssertionError, match="ValueError: 8 queens"):
        assert_solves("queens", path, {"n": 8})


def test_the_other_solvers_in_a_file_are_named(tmp_path):
    code = "def knapsack_NAME(weights, values, capacity):\n    return _fill(weights, values, capacity)[0]\n"
    both = TABLE + code.replace("NAME", "greedy") + code.replace("NAME", "table")
    assert understood("knapsack", tmp_path / "mine.py", both).left_out == ("knapsack_greedy",)


def test_an_error_in_loading_ends_the_probing(tmp_path):
    code = f"open({str(tmp_path / 'runs')!r}, 'a').write('.')\nimport a_missing_module\nprint(input())"
    with pytest.raises(InputError, match=r"will not load: .*a_missing_module"):
        understood("knapsack", tmp_path / "mine.py", code)
    assert (tmp_path / "runs").read_text() == "."


READS_MATRIX = """
import itertools, sys
numbers = list(map(int, sys.stdin.read().split()))
n = numbers[0]
matrix = [numbers[-n * n :][row * n : row * n + n] for row in range(n)]
def is_proper(colours):
    return not any(matrix[u][v] and colours[u] == colours[v] for u in range(n) for v in range(u))
best = next(c for k in range(1, n + 1) for c in itertools.product(range(k), repeat=n) if is_proper(c))
"""


def test_one_fixed_solution_is_not_taken_for_a_wrong_answer(tmp_path):
    (path := tmp_path / "mine.py").write_text("def load(weights, c1):\n    return [0]")
    with pytest.raises(InputError, match="does not seem to reach it"):
        check("loading", f"{path}", task="find", call="load(weights, c1)", out=None)


@pytest.mark.parametrize(
    "printing",
    [
        "for v in range(len(best)): print(f'v({v + 1}): c({best[v] + 1})')",
        "print(dict(enumerate(best)))",
        "print({v: 'abcdefg'[colour] for v, colour in enumerate(best)})",
    ],
)
@pytest.mark.slow
def test_printed_colours_are_read_and_the_vertices_numbers_are_not(tmp_path, printing):
    # It is seldom the best, so a numbering of the vertices, which is always valid, could pass for its colouring.
    code = f"""
def colouring(matrix):
    best = []
    for row in matrix:
        best.append(min({{*range(len(row))}} - {{colour for colour, edge in zip(best, row) if edge}}))
    {printing}
"""
    understood("coloring", path := tmp_path / "mine.py", code)
    assert_solves("coloring", path, {"n": 4, "edges": [[0, 1], [1, 2], [2, 3]]}, expected=2)


@pytest.mark.slow
def test_a_number_that_a_program_ignores_is_not_taken_for_the_colours(tmp_path):
    (path := tmp_path / "mine.py").write_text(READS_MATRIX + "assert len(numbers) == n * n + 2\nprint(*best)")
    with pytest.raises(InputError, match="was not checked"):
        check("coloring", str(path), task="find", out=None)


@pytest.mark.slow
def test_solutions_with_a_line_for_each_queen_are_read(tmp_path):
    code = "def queens(n):\n    for placed in _place(n, []):\n        for row, column in enumerate(placed):\n"
    code += "            print('Queen', row, 'is in column', column)"
    solver = understood("queens", tmp_path / "mine.py", PLACEMENTS + code)
    assert (solver.setting("task"), what_is_checked(solver)) == ("count", "the solution")
    assert_solves("queens", tmp_path / "mine.py", {"n": 1}, expected=1)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("javac"), reason="javac is not installed")
def test_java_from_an_online_judge_needs_no_imports(tmp_path):
    code = "class Solution { int totalNQueens(int n) { return List.of(1, 0, 0, 2, 10, 4, 40).get(n - 1); } }"
    assert understood("queens", tmp_path / "Solution.java", code).setting("task") == "count"


NEAREST_NEIGHBOUR = """
def tsp(matrix):
    tour = [0]
    while left := [city for city in range(len(matrix)) if city not in tour]:
        tour.append(min(left, key=matrix[tour[-1]].__getitem__))
    return sum(matrix[u][v] for u, v in zip(tour, [*tour[1:], 0])), tour
"""


@pytest.mark.slow
@pytest.mark.parametrize("within, has_fault", [("n=3..", True), ("n=3", False)])
def test_a_fault_that_probing_saw_is_reported_however_short_the_budget(tmp_path, monkeypatch, within, has_fault):
    monkeypatch.setattr("backbench.searches.hunt.MIN_INSTANCES", 0)  # or the hunt itself would find it
    (path := tmp_path / "mine.py").write_text(NEAREST_NEIGHBOUR)
    ordinary = check("tsp", str(path), budget=0.001, within=within, out=None).rounds[0]
    assert bool(ordinary.fault) == has_fault


@pytest.mark.slow
def test_a_tour_whose_last_square_keeps_its_zero_is_not_accused(tmp_path):
    code = "def tour(n):\n    path = _walk(n, [(0, 0)])\n"
    code += "    return path and [[(path.index((r, c)) + 1) % n**2 for c in range(n)] for r in range(n)]"
    (path := tmp_path / "mine.py").write_text(WALK + code)
    assert_solves("knight", path, {"rows": 5, "cols": 5, "start": [0, 0]}, task="find")


@pytest.mark.slow
def test_a_probe_can_be_run_again_as_after_a_stall(tmp_path, monkeypatch):
    run = Supervisor.run
    monkeypatch.setattr(Supervisor, "run", lambda *args, **options: [run(*args, **options) for _ in range(2)][-1])
    solver = understood("tsp", tmp_path / "mine.py", NEAREST_NEIGHBOUR)
    assert what_is_checked(solver) == "the answer and the solution"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
@pytest.mark.parametrize("default", ["if (!memo) memo = new Map();", "memo = memo || new Map();"])
def test_a_parameter_that_javascript_fills_in_is_left_out(tmp_path, default):
    code = """function knapsack(weights, values, capacity, n, memo) {
      DEFAULT
      if (n === 0) return 0;
      const key = `${n} ${capacity}`, rest = (room) => knapsack(weights, values, room, n - 1, memo);
      const room = capacity - weights[n - 1];
      if (!memo.has(key)) memo.set(key, Math.max(rest(capacity), room < 0 ? 0 : values[n - 1] + rest(room)));
      return memo.get(key);
    }"""
    solver = understood("knapsack", tmp_path / "mine.js", code.replace("DEFAULT", default))
    assert solver.setting("call") == "knapsack(weights, values, capacity, n)"


@pytest.mark.slow
def test_jobs_beside_their_routes_are_the_durations(tmp_path):
    code = """
def schedule(jobs, machine_order):
    free, starts = {}, []
    for times, machines in zip(jobs, machine_order):
        now = 0
        for time, machine in zip(times, machines):
            starts.append(max(now, free.get(machine, 0)))
            now = free[machine] = starts[-1] + time
    return max(free.values()), starts
"""
    assert understood("jobshop", tmp_path / "mine.py", code).setting("call") == "schedule(durations, routes)"
