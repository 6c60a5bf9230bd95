"""N-queens for python-constraint: one variable per row, holding its queen's column."""

from collections.abc import Sequence

from constraint import Constraint, Domain, Problem

from backbench.adapters.pyconstraint import run_pyconstraint
from backbench.contract import Search
from backbench.problems.queens import Queens


class NoAttacks(Constraint):  # type: ignore[misc]
    """Hides the squares that the newest queen attacks, so every value left in a domain is safe."""

    def __call__(
        self,
        rows: Sequence[int],
        domains: dict[int, Domain],
        placed: dict[int, int],
        forwardcheck: object = True,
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
        return  # two queens share a row, and the library rejects an empty domain
    rows = range(board.n)
    problem = Problem()
    for row in rows:
        problem.addVariable(row, [fixed[row]] if row in fixed else list(rows))
    problem.addConstraint(NoAttacks(), rows)
    run_pyconstraint(problem, rows, search)
