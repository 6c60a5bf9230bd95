"""What code prints or returns is read as its author means it, or else it accuses nobody."""

import shutil

import pytest
from samples import PLACEMENTS, TABLE
from test_rules import READS_MATRIX, SHORTEST, understood

from backbench import InputError, check
from backbench.as_written import doubt_about, what_is_checked
from backbench.testing import assert_solves


@pytest.mark.slow
@pytest.mark.parametrize(
    "code",
    [
        "print('Enter a count:')\n    for placed in _place(n, []):\n        print(*(c + 1 for c in placed), sep='')",
        "for placed in _place(n, []):\n        print('[', *(c + 1 for c in placed), end='] ')",
        "for method in range(2):\n        print(*_place(n, []), sep='\\n')",
    ],
    ids=["a prompt that says count", "all on one line", "all twice"],
)
def test_listed_solutions_are_not_misread(tmp_path, code):
    (path := tmp_path / "mine.py").write_text(f"{PLACEMENTS}def queens(n):\n    {code}")
    assert_solves("queens", path, {"n": 5}, task="count", expected=10)


@pytest.mark.slow
def test_an_exact_result_is_not_mixed_up_with_an_estimate_that_follows_it(tmp_path):
    code = """
import itertools
def tsp(matrix):
    tours = [(0, *rest, 0) for rest in itertools.permutations(range(1, len(matrix)))]
    lengths = {tour: sum(matrix[u][v] for u, v in itertools.pairwise(tour)) for tour in tours}
    for name, tour in ("Exact", min(tours, key=lengths.get)), ("Rough", tours[0]):
        print(name, *tour, "\\nCost is", lengths[tour])
"""
    solver = understood("tsp", tmp_path / "mine.py", code)
    assert (solver.parts[:2], solver.suspicious) == (("first number after: cost is", "rows after: exact"), ())


@pytest.mark.slow
@pytest.mark.parametrize("tour", ["[points[city] for city in best]", "' -> '.join(chr(65 + city) for city in best)"])
def test_a_printed_tour_is_checked_beside_a_right_length(tmp_path, tour):
    code = f"{SHORTEST}    print(length(best))\n    best[:2] = best[1::-1]\n    print('Tour:', {tour})"
    (path := tmp_path / "mine.py").write_text(code.replace("ROUND", "round"))
    with pytest.raises(AssertionError, match="worth"):
        assert_solves("tsp", path, {"points": [[0, 0], [0, 90], [50, 120], [90, 90], [90, 0]]})


@pytest.mark.slow
def test_a_count_of_cycles_in_both_directions_is_a_yes(tmp_path):
    code = """
import itertools
def count_cycles(matrix):
    orders = itertools.permutations(range(1, len(matrix)))
    return sum(all(matrix[u][v] for u, v in itertools.pairwise([0, *rest, 0])) for rest in orders)
"""
    solver = understood("hamilton", tmp_path / "mine.py", code)
    assert (solver.setting("task"), solver.suspicious) == ("find", ())


@pytest.mark.slow
def test_a_dummy_item_in_the_files_own_data_shows_that_it_counts_from_one(tmp_path):
    code = """
def knapsack(items, capacity):
    return _fill([item["weight"] for item in items[1:]], [item["value"] for item in items[1:]], capacity)[0]
items = [{"value": 0, "weight": 0}, {"value": 5, "weight": 5}]
"""
    (path := tmp_path / "mine.py").write_text(TABLE + code)
    assert_solves("knapsack", path, {"weights": [1, 1, 1], "values": [2, 1, 1], "capacity": 1}, expected=2)


@pytest.mark.slow
@pytest.mark.parametrize(
    "printing",
    [
        "print('Selected items:', *(f'Item {i + 1}' for i in taken), sep='\\n')",
        "print(*(f'x{i} = {int(i in taken)}' for i in reversed(range(len(weights)))), sep='\\n')",
    ],
    ids=["below the same words", "each with 0 or 1"],
)
def test_chosen_items_are_told_from_the_list_of_all(tmp_path, printing):
    code = f"""
def knapsack(weights, values, capacity):
    for i, weight in enumerate(weights):
        print("Item", i + 1, "weighs", weight)
    worth, taken = _fill(weights, values, capacity)
    {printing}
    return worth
"""
    solver = understood("knapsack", tmp_path / "mine.py", TABLE + code)
    assert (what_is_checked(solver), solver.suspicious) == ("the answer and the solution", ())


@pytest.mark.slow
def test_a_line_that_runs_on_from_its_heading_accuses_nobody(tmp_path):
    code = """
def knapsack(weights, values, capacity):
    worth, taken = _fill(weights, values, capacity)
    print("A ' 1 ' means included", "\\n".join(f"{i} = {int(i in taken)}" for i in range(len(weights))[::-1]))
    return worth
"""
    assert what_is_checked(understood("knapsack", tmp_path / "mine.py", TABLE + code)) == "the answer"


@pytest.mark.slow
def test_a_path_that_is_marked_as_no_cycle_accuses_nobody(tmp_path):
    code = """
import itertools
def hamiltonian(matrix):
    orders = ([0, *rest] for rest in itertools.permutations(range(1, len(matrix))))
    paths = [path for path in orders if all(matrix[u][v] for u, v in itertools.pairwise(path))]
    return [(path, bool(matrix[path[-1]][0])) for path in paths[:3]]
"""
    with pytest.raises(InputError, match="was not checked"):
        understood("hamilton", tmp_path / "mine.py", code)


@pytest.mark.slow
def test_a_function_that_is_never_right_may_not_be_the_solver(tmp_path):
    code = "def knapsack_weight(weights, values, capacity):\n    return sum(weights) - capacity\n"
    code += "def knapsack_value(weights, values, capacity):\n    return _fill(weights, values, capacity)[0]\n"
    with pytest.raises(InputError, match=r"name one, as in mine\.py:knapsack_value"):
        understood("knapsack", tmp_path / "mine.py", TABLE + code)


@pytest.mark.slow
def test_code_that_crashes_on_its_own_data_too_is_told_so(tmp_path):
    code = "def tsp(graph):\n    return graph[len(graph)]\n"
    with pytest.raises(InputError, match="was not checked"):
        understood("tsp", tmp_path / "unsure.py", code)
    (path := tmp_path / "mine.py").write_text(code + "print(tsp([[0, 1], [1, 0]]))")
    with pytest.raises(AssertionError, match="IndexError"):
        assert_solves("tsp", path, CROSSED)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_the_numbers_round_a_printed_table_are_no_solution(tmp_path):
    code = """function queens(n, placed = []) {
      if (placed.length === n) return !console.table(placed.map((at) => placed.map((_, c) => +(c === at))));
      const isFree = (c) => placed.every((at, row) => at !== c && Math.abs(at - c) !== placed.length - row);
      return [...Array(n).keys()].some((c) => isFree(c) && queens(n, [...placed, c]));
    }"""
    solver = understood("queens", tmp_path / "mine.js", code)
    assert (solver.setting("solution"), solver.suspicious) == ("boards", ())


@pytest.mark.slow
def test_numbered_colourings_with_a_line_for_each_vertex_are_read(tmp_path):
    code = """
import itertools
def colourings(matrix, m):
    pairs = [(u, v) for u, row in enumerate(matrix) for v in range(u) if row[v]]
    proper = (c for c in itertools.product(range(m), repeat=len(matrix)) if all(c[u] != c[v] for u, v in pairs))
    for number, colours in enumerate(itertools.islice(proper, 8), 1):
        print("Colouring", number, *(f"\\nNode {v} : Colour {colour}" for v, colour in enumerate(colours)))
"""
    (path := tmp_path / "mine.py").write_text(code)
    assert_solves("coloring", path, {"n": 3, "edges": [], "colors": 2}, task="find", expected="yes")


PRINTS_TOURS = """
import itertools
def tsp(matrix):
    tours = [(0, *rest, 0) for rest in itertools.permutations(range(1, len(matrix)))]
    lengths = {tour: sum(matrix[u][v] for u, v in itertools.pairwise(tour)) for tour in tours}
    best = min(tours, key=lengths.get)
    print("Minimum cost:", lengths[best])
    """
CROSSED = {"matrix": [[0, 9, 1, 4], [9, 0, 2, 3], [1, 2, 0, 8], [4, 3, 8, 0]]}  # by 0, 2, 1, 3: 10


@pytest.mark.slow
@pytest.mark.parametrize("printing", ["print(*tours[-1])", "print('Best path:', [0])", "print('Tour:', *best[:-2])"])
def test_a_wrong_tour_beside_the_right_length_is_a_fault(tmp_path, printing):
    (path := tmp_path / "mine.py").write_text(PRINTS_TOURS + printing)
    with pytest.raises(AssertionError, match=r"worth|invalid"):
        assert_solves("tsp", path, CROSSED)


@pytest.mark.slow
@pytest.mark.parametrize("printing", ["print('Best route:', best[1:-1])", "print('Path:', *best, '\\n1. Again')"])
def test_a_tour_may_leave_out_its_start_or_run_into_a_menu(tmp_path, printing):
    (path := tmp_path / "mine.py").write_text(PRINTS_TOURS + printing)
    assert_solves("tsp", path, CROSSED, expected=10)


@pytest.mark.slow
@pytest.mark.parametrize(
    "printing", ["print('Initial tour:', list(range(len(matrix))))", "for tour in tours: print('Path:', *tour)"]
)
def test_tours_that_are_no_claim_accuse_nobody(tmp_path, printing):
    solver = understood("tsp", tmp_path / "mine.py", PRINTS_TOURS + printing)
    assert what_is_checked(solver) == "the answer"


@pytest.mark.slow
def test_a_no_after_solutions_is_no_pass(tmp_path):
    code = "def queens(n):\n    print(*_place(n, []), 'No solution exists', sep='\\n')"
    assert "even after a solution" in doubt_about(understood("queens", tmp_path / "mine.py", PLACEMENTS + code))
    with pytest.raises(AssertionError, match="it answers"):
        assert_solves("queens", f"{tmp_path / 'mine.py'}[answer='last words']", {"n": 4})


@pytest.mark.slow
def test_showing_only_the_first_few_solutions_is_no_count(tmp_path):
    code = "def queens(n):\n    print(*list(_place(n, []))[:3], sep='\\n')"
    assert understood("queens", tmp_path / "mine.py", PLACEMENTS + code).setting("task") == "find"


@pytest.mark.slow
def test_a_colouring_that_was_wiped_before_it_was_printed_is_wrong(tmp_path):
    code = (
        READS_MATRIX.replace("numbers[-n * n :]", "numbers[1:]")
        + "print(*[0] * n if max(best) < numbers[-1] else ['No'])"
    )
    (path := tmp_path / "mine.py").write_text(code)
    with pytest.raises(AssertionError, match="both have colour"):
        assert_solves(
            "coloring", f"{path}[input='n matrix colors']", {"n": 2, "edges": [[0, 1]], "colors": 2}, task="find"
        )


@pytest.mark.slow
def test_a_full_stack_on_a_large_instance_is_no_fault(tmp_path):
    code = "def pack(weights, values, capacity):\n    if len(weights) > 20:\n        pack(weights, values, capacity)\n"
    (path := tmp_path / "mine.py").write_text(f"{TABLE}{code}    return _fill(weights, values, capacity)[0]")
    result = check("knapsack", str(path), within="n=20..21,capacity=..300", family="exercise", budget=0.3, out=None)
    assert not result.fault and result.tally.unfinished
