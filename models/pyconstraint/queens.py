"""N-queens for python-constraint: one variable per row, holding its queen's column."""

from collections.abc import Sequence
from random import Random

from constraint import Constraint, Domain, Problem

from backbench.adapters.pyconstraint import run_pyconstraint
from backbench.core.contract import Search
from backbench.problems.queens import Queens


class NoAttacks(Constraint):  # type: ignore[misc]
    """The constraint that no queens attack each other. It removes the squares the newest queen attacks from domains.

    This is twice as fast as a function for each pair of rows, which the library tries on every value.
    """

    def __call__(
        self, rows: Sequence[int], domains: dict[int, Domain], placed: dict[int, int], forwardcheck: object = True
    ) -> bool:
        row, column = next(reversed(placed.items()))
        for other in rows:
            if other not in placed:
                domain, distance = domains[other], other - row
                for attacked in (column - distance, column, column + distance):
                    if attacked in domain:
                        domain.hideValue(attacked)
                if not domain:
                    return False
        return True


def solve(board: Queens, search: Search) -> None:
    fixed = dict(board.fixed)
    if len(fixed) < len(board.fixed):
        return  # two queens share a row
    rows = range(board.n)
    problem = Problem()
    for row in rows:
        search.check_deadline()
        # Tried in order, the columns lead into dead ends that stall many boards above 80.
        problem.addVariable(row, [fixed[row]] if row in fixed else Random(row).sample(rows, board.n))
    problem.addConstraint(NoAttacks(), rows)
    run_pyconstraint(problem, rows, search)
