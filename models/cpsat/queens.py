"""N-queens for CP-SAT (CSPLib 54), in two formulations: integers count faster, and Booleans find faster."""

from collections import defaultdict

from ortools.sat.python import cp_model

from backbench.adapters.cpsat import run_cpsat
from backbench.core.contract import Search
from backbench.problems.queens import Queens

# Along a diagonal or a column, column + slope * row is constant.
SLOPES = (-1, 0, 1)
# Presolve, the linear relaxation, probing and symmetry detection cost more here than they save.
PLAIN_SEARCH = {"cp_model_presolve": False, "linearization_level": 0, "cp_model_probing_level": 0, "symmetry_level": 0}


def solve(board: Queens, search: Search) -> None:
    (by_rows if search.task == "count" else by_squares)(board, search)


def by_rows(board: Queens, search: Search) -> None:
    """Solve with one variable per row, holding its queen's column. A fixed search order enumerates these fastest."""
    model = cp_model.CpModel()
    columns = [model.new_int_var(0, board.n - 1, f"row{row}") for row in range(board.n)]
    for slope in SLOPES:
        model.add_all_different(column + slope * row for row, column in enumerate(columns))
    for row, column in board.fixed:
        model.add(columns[row] == column)
    middle_first = [columns[row] for row in sorted(range(board.n), key=lambda row: abs(2 * row - board.n))]
    model.add_decision_strategy(middle_first, cp_model.CHOOSE_MIN_DOMAIN_SIZE, cp_model.SELECT_MEDIAN_VALUE)
    run_cpsat(model, columns, search, tuple, search_branching=cp_model.FIXED_SEARCH, **PLAIN_SEARCH)


def by_squares(board: Queens, search: Search) -> None:
    """Solve with one Boolean per square that can hold a queen. CP-SAT's own search places these fastest."""
    model = cp_model.CpModel()
    fixed = dict(board.fixed)
    attacked = {(slope, column + slope * row) for row, column in board.fixed for slope in SLOPES}
    queens = {square: model.new_bool_var("") for square in board.fixed}
    for row in range(board.n):
        search.check_deadline()
        for column in () if row in fixed else range(board.n):
            if attacked.isdisjoint((slope, column + slope * row) for slope in SLOPES):
                queens[row, column] = model.new_bool_var("")

    rows, lines = defaultdict(list), defaultdict(list)
    for (row, column), queen in queens.items():
        rows[row].append(queen)
        for slope in SLOPES:
            lines[slope, column + slope * row].append(queen)
    for index in range(board.n):
        model.add_exactly_one(rows[index])
        model.add_exactly_one(lines.pop((0, index), []))
    for diagonal in lines.values():
        model.add_at_most_one(diagonal)
    model.add_bool_and(queens[square] for square in board.fixed)

    def columns(values: list[int]) -> list[int]:
        return [column for _, column in sorted(square for square, held in zip(queens, values) if held)]

    run_cpsat(model, list(queens.values()), search, columns, **PLAIN_SEARCH)
