"""The travelling salesman for CP-SAT: the shortest circuit over all arcs."""

from functools import partial
from typing import Any

from ortools.sat.python import cp_model

from backbench.adapters.cpsat import require_small_sums, run_cpsat
from backbench.core.contract import Search
from backbench.problems.tsp import Cities

from .circuit import Circuit

# Only the full linear relaxation has the subtour cuts, without which the bound is too weak to prove much. The rest
# costs more on a complete graph than it gains.
SETTINGS: dict[str, Any] = {
    "linearization_level": 2,
    "cp_model_presolve": False,
    "add_cg_cuts": False,
    "add_mir_cuts": False,
    "cp_model_probing_level": 0,
    "symmetry_level": 0,
    "use_sat_inprocessing": False,
}


def solve(cities: Cities, search: Search) -> None:
    n, distance = cities.n, cities.distances()
    if n == 1:
        return search.found([0])
    require_small_sums(search, map(sum, distance))
    circuit = Circuit([[v for v in range(n) if v != u] for u in range(n)])
    lengths = [distance[u][v] for u, v in circuit.arcs]
    circuit.model.minimize(cp_model.LinearExpr.weighted_sum(circuit.variables, lengths))
    run_cpsat(circuit.model, circuit.variables, search, partial(circuit.follow, 0), objective_unit=1, **SETTINGS)
