"""Runs a python-constraint model under the solver contract. A node is one value tried for one variable."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any

import constraint

from backbench.core.contract import Search

from .guards import note_parameters, settings_for

if not hasattr(constraint, "OptimizedBacktrackingSolver"):
    raise ImportError(
        "the old python-constraint has overwritten python-constraint2; run "
        "'pip uninstall -y python-constraint' and then 'pip install --force-reinstall python-constraint2'"
    )


def run_pyconstraint(
    problem: constraint.Problem,
    variables: Sequence[Hashable],
    search: Search,
    decode: Callable[[list[Any]], Iterable[int]] = tuple,
    *,
    tighten: Callable[[list[Any]], object] | None = None,
    fixed_order: bool = False,
    forward_check: bool = True,
) -> None:
    """Solve `problem`, and report each solution as `decode` applied to the values of `variables`.

    The library has no objective. To optimise, pass `tighten`: it gets the values of each solution, and
    raises the bound in one of the model's constraints, so that a single pass proves the optimum.
    The next variable is the one with the most constraints and then the fewest values left, or with
    `fixed_order` follows an order chosen at the start.
    """
    # The other solvers are incomplete, or bypass the hook that counts nodes and notices the deadline.
    base = constraint.OptimizedBacktrackingSolver if fixed_order else constraint.BacktrackingSolver

    def count(*_: object) -> bool:
        search.node()
        return True

    class Counting(base):  # type: ignore[misc, valid-type]
        def getSolutionIter(self, domains: Any, constraints: Any, by_variable: Any) -> Iterator[Any]:
            # The order of variables depends on how many constraints each has, so every variable gets the hook.
            hooked = {variable: [(count, ()), *own] for variable, own in by_variable.items()}
            return super().getSolutionIter(domains, constraints, hooked)  # type: ignore[no-any-return]

    settings_for("python-constraint", (), search)
    note_parameters(search, "python-constraint", {"solver": base.__name__, "forwardcheck": forward_check})
    problem.setSolver(Counting(forward_check))
    search.node_unit = "assignments"
    search.add_nodes(0)
    search.built()
    # A problem without variables has one solution, the empty one, but the library finds none.
    for assignment in problem.getSolutionIter() if variables else [{}]:
        values = [assignment[variable] for variable in variables]
        search.found(decode(values))
        if tighten:
            tighten(values)
