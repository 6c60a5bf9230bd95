"""Graph colouring for SAT: one variable for each vertex and colour, and one for each limit on the colours."""

from backbench.adapters.sat import Formula, run_sat
from backbench.core.contract import Search
from backbench.problems.coloring import Coloring

from ..palette import Palette


def solve(graph: Coloring, search: Search) -> int | None:
    palette = Palette(graph, search)
    if palette.is_too_small:
        return None
    formula, k, fixed = Formula(), palette.size, len(palette.clique)
    has = [[formula.new_variable() for _ in range(k)] for _ in range(graph.n)]
    for options in has:
        search.check_deadline()
        formula.exactly(1, options)
    for color, vertex in enumerate(palette.clique):
        formula.add([has[vertex][color]])

    at_most = {limit: formula.new_variable() for limit in range(fixed, k + 1)}
    formula.add([at_most[k]])
    for limit in range(fixed, k):
        formula.add([-at_most[limit], at_most[limit + 1]])
        for options in has:
            formula.add([-at_most[limit], -options[limit]])

    for clique in palette.cliques():
        for color in range(k):
            formula.at_most(1, holders := [has[vertex][color] for vertex in clique])
            if color < len(clique) and len(clique) in at_most:  # with no colour to spare, the clique has them all
                formula.add([-at_most[len(clique)], *holders])
    for vertex, color, earlier in palette.precedences():
        formula.add([-has[vertex][color], *(has[other][color - 1] for other in earlier)])

    run_sat(formula, [variable for options in has for variable in options], search, palette.decode, goals=at_most)
    return palette.answer()
