"""The travelling salesman for HiGHS, after Dantzig, Fulkerson and Johnson: one binary for each edge or arc."""

from itertools import combinations, permutations
from typing import Any

import networkx

from backbench.adapters.mip import Rows, new_model, require_small_numbers, run_mip
from backbench.core.contract import Search
from backbench.problems.tsp import Cities

# These heuristics solve smaller models, whose solutions mostly have subtours. Without them a proof takes 40% less time.
# The feasibility jump costs a small model more than the whole search.
HEURISTICS = ("rins", "rens", "root_reduced_cost", "feasibility_jump")
SETTINGS: dict[str, Any] = {f"mip_heuristic_run_{name}": False for name in HEURISTICS}


def solve(cities: Cities, search: Search) -> None:
    n, distance, is_symmetric = cities.n, cities.distances(), cities.is_symmetric
    if n <= 2:
        return search.found(range(n))
    require_small_numbers(search, costs=map(max, distance))
    # Undirected edges halve the model, and leave no mirror image of each tour to rule out.
    pairs, graph_of = (combinations, networkx.Graph) if is_symmetric else (permutations, networkx.DiGraph)
    model, legs = new_model(), list(pairs(range(n), 2))
    used = dict(zip(legs, model.addBinaries(len(legs), obj=[distance[u][v] for u, v in legs])))
    for city in range(n):
        leaving = model.qsum(used[city, v] for v in range(n) if (city, v) in used)
        entering = model.qsum(used[u, city] for u in range(n) if (u, city) in used)
        model.addConstrs([leaving + entering == 2] if is_symmetric else [leaving == 1, entering == 1])

    def subtour_cuts(values: list[float]) -> Rows:
        """A tour crosses the border of any group of cities twice, so it has fewer legs than cities within it."""
        support: networkx.Graph[int] = networkx.Graph()
        for (u, v), x in zip(legs, values):
            if x > 1e-6:
                support.add_edge(u, v, weight=x + support.get_edge_data(u, v, {"weight": 0})["weight"])
        groups = list(networkx.connected_components(support))
        if len(groups) == 1 and support.size() > n:
            crossings, sides = networkx.stoer_wagner(support)
            groups = [*map(set, sides)] if crossings < 1.999 else []
        smaller = (sorted(group) for group in groups if 2 * len(group) <= n)
        return [model.qsum(used[leg] for leg in pairs(group, 2)) <= len(group) - 1 for group in smaller]

    def tour(values: list[int]) -> list[int]:
        return list(networkx.dfs_preorder_nodes(graph_of([leg for leg, x in zip(legs, values) if x]), 0))

    run_mip(model, used.values(), search, tour, cuts=subtour_cuts, objective_unit=1, **SETTINGS)
