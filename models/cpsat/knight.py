"""Knight's tour for CP-SAT: a circuit over the moves. An open tour returns through one extra vertex."""

from backbench.adapters.cpsat import run_cpsat
from backbench.core.contract import Search
from backbench.problems.knight import Knight

from ..tours import tour_graph
from .circuit import SETTINGS, Circuit


def solve(board: Knight, search: Search) -> None:
    circuit = Circuit(tour_graph(board))
    if board.closed:
        circuit.one_direction(board.first)
    run_cpsat(
        circuit.model,
        circuit.variables,
        search,
        lambda values: circuit.follow(board.first, values)[: board.squares],
        **SETTINGS,
    )
