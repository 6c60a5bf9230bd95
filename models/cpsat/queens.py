"""N-queens for CP-SAT: one variable per row, holding its queen's column."""

from ortools.sat.python import cp_model

from backbench.adapters.cpsat import run_cpsat
from backbench.contract import Search
from backbench.problems.queens import Queens


def solve(board: Queens, search: Search) -> None:
    model = cp_model.CpModel()
    columns = [model.new_int_var(0, board.n - 1, f"row{row}") for row in range(board.n)]
    # Along a column or a diagonal, column + slope * row is constant.
    for slope in (-1, 0, 1):
        model.add_all_different(column + slope * row for row, column in enumerate(columns))
    for row, column in board.fixed:
        model.add(columns[row] == column)
    model.add_decision_strategy(columns, cp_model.CHOOSE_MIN_DOMAIN_SIZE, cp_model.SELECT_MIN_VALUE)
    run_cpsat(model, columns, search, search_branching=cp_model.FIXED_SEARCH)
