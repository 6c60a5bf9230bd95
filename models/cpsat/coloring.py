"""Graph colouring for CP-SAT: one Boolean for each vertex and colour, and one for each colour that is in use."""

from itertools import pairwise

from ortools.sat.python import cp_model

from backbench.adapters.cpsat import run_cpsat
from backbench.core.contract import Search
from backbench.problems.coloring import Coloring

from ..palette import Palette

# Presolve, the linear relaxation, probing and symmetry detection cost more here than they save.
SETTINGS = {"cp_model_presolve": False, "linearization_level": 0, "cp_model_probing_level": 0, "symmetry_level": 0}


def solve(graph: Coloring, search: Search) -> int | None:
    palette = Palette(graph, search)
    if palette.is_too_small:
        return None
    model, colors = cp_model.CpModel(), range(palette.size)
    has = [[model.new_bool_var("") for _ in colors] for _ in range(graph.n)]
    used = [model.new_bool_var("") for _ in colors]
    for options in has:
        search.check_deadline()
        model.add_exactly_one(options)
    model.add_bool_and(has[vertex][color] for color, vertex in enumerate(palette.clique))
    for clique in palette.cliques():
        for color in colors:
            holders = [has[vertex][color] for vertex in clique]
            model.add_at_most_one([*holders, ~used[color]])
            if color < len(clique) <= palette.size:  # with no colour to spare, the clique has them all
                model.add_bool_or([*holders, *used[len(clique) : len(clique) + 1]])
    for vertex, color, earlier in palette.precedences():
        model.add_bool_or([~has[vertex][color], *(has[other][color - 1] for other in earlier)])
    if search.task == "optimize":
        for lower, higher in pairwise(used):
            model.add_implication(higher, lower)
        model.minimize(sum(used))
    else:
        model.add_bool_and(used)
    variables = [variable for options in has for variable in options]
    run_cpsat(model, variables, search, palette.decode, objective_unit=1, **SETTINGS)
    return palette.answer()
