"""Job shop: tabu search for good schedules, in turns with branching for the proof. A node is a move or a branch.

`evolving.py` feeds the tabu search (`tabu.py`) with blends of its best schedules. `branching.py` looks for a schedule
that beats the best one; if there is none, that is optimal. A second tree raises the bound by refuting lower limits.

Limits: the durations sum to less than 2^61. Past a million pairs of operations that share a machine there is no
branching, so a schedule is proved optimal only if it meets the simple bound.
"""

from functools import partial

from backbench.core.contract import Search
from backbench.problems.jobshop import JobShop

from ..memory import has_room
from . import branching
from .evolving import Evolution
from .prover import Prover, count_cells
from .shop import all_starts, as_arrays, simple_bound

MAX_CELLS = 2_000_000
SLICE = 2_000_000  # operations or cells visited between two looks at the clock


def solve(shop: JobShop, search: Search) -> None:
    search.node_unit = "moves and branches"
    search.add_nodes(1)
    durations = [duration for job in shop.jobs for _, duration in job]
    if sum(durations) >= 2**61:
        search.decline("the durations must sum to less than 2^61")
    if any(durations):
        Scheduler(shop, search).run()
    else:
        search.found(durations)


class Scheduler:
    """Closes the gap between `lower` and the makespan of `best`."""

    def __init__(self, given: JobShop, search: Search) -> None:
        self.given, self.search, self.shop = given, search, as_arrays(given)
        self.evolution = Evolution(self.shop, search.seed)
        self.lower, self.best = simple_bound(self.shop), self.evolution.current
        self.moves = self.moves_to_best = 0
        search.found(all_starts(given, self.best.heads))
        search.bound(self.lower)

    @property
    def is_open(self) -> bool:
        return self.lower < self.best.makespan

    def run(self) -> None:
        operations, cells = len(self.shop.job), count_cells(self.shop)
        self.improve(operations**2 // 4)
        while self.is_open and cells > MAX_CELLS:
            self.improve(operations)
        if not self.is_open:
            return
        proof, probe = (Prover(self.shop, partial(has_room, self.search)) for _ in range(2))
        self.bisect(probe)
        turn, moves_per_branch = 20 * operations, 1 + (cells // operations) ** 2 // 10  # which take about as long
        while self.is_open:
            # Tabu search gets most of the time while it makes progress, and branching once it has stalled.
            share = 3 if self.moves < 4 * self.moves_to_best else 1 / 3
            self.branch(proof, self.best.makespan - 1, turn // moves_per_branch + 1)
            if not self.lower <= probe.limit < self.best.makespan:
                probe.aim(self.lower + (self.best.makespan - self.lower) // 8)
            self.branch(probe, probe.limit, turn // moves_per_branch // 8 + 1)
            self.improve(int(share * turn))

    def improve(self, moves: int) -> None:
        stop = self.moves + moves
        while self.moves < stop and self.is_open:
            made = self.evolution.advance(min(stop - self.moves, SLICE // len(self.shop.job) + 1), self.lower)
            self.moves += max(made, 1)
            self.search.add_nodes(made)
            self.report()

    def bisect(self, prover: Prover) -> None:
        """Raise `lower` past every limit that propagation alone refutes."""
        high = self.best.makespan
        while self.lower < high:
            self.branch(prover, middle := (self.lower + high) // 2, 1)
            high = high if self.lower > middle else middle

    def branch(self, prover: Prover, limit: int, nodes: int) -> None:
        """Look on for a makespan of at most `limit`. Finding one improves `best`, and refuting it raises `lower`."""
        prover.aim(limit)
        while nodes > 0 and self.lower <= limit < self.best.makespan:
            outcome, made = prover.advance(self.best.heads, min(nodes, SLICE // len(prover.tree.bounds) + 1))
            nodes -= made
            self.search.add_nodes(made)
            if outcome == branching.FOUND:
                self.evolution.begin(prover.heads)
            elif outcome == branching.EXHAUSTED:
                self.lower = limit + 1
                self.search.bound(self.lower)
            self.report()

    def report(self) -> None:
        if (current := self.evolution.current).makespan < self.best.makespan:
            self.best, self.moves_to_best = current, self.moves
            self.search.found(all_starts(self.given, current.heads))
        if self.is_open:
            self.search.check_deadline()


def warm_up() -> None:
    shop = as_arrays(JobShop((((0, 1), (1, 2)), ((1, 1), (0, 2)))))
    evolution, prover = Evolution(shop, 0), Prover(shop, lambda size: True)
    evolution.advance(1, 0)
    prover.aim(9)
    prover.advance(evolution.current.heads, 1)
