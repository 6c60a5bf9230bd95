"""Checks a solver on ordinary input first, and then on each edge case apart."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from backbench.catalog.solvers import Solver

from .examiner import Examiner
from .hunt import Hunt, Tally
from .scope import ORDINARY, Scope, edge_case_names, measures
from .shrink import Shrunk, shrink
from .supply import Supply

ORDINARY_SHARE = 0.6
SMALLEST_ARRAY, SMALLEST_INFINITY = 8, 99
MAX_LIMITS = 4


@dataclass(frozen=True)
class Round:
    inputs: str
    """`ordinary`, or the name of an edge case."""
    tally: Tally
    shrunk: Shrunk | None = None
    within: str = ""
    """Ranges within which the fault did not show, as `--within` takes them."""


@dataclass
class Rounds:
    examiner: Examiner
    suspect: Solver
    supply: Supply
    scope: Scope
    budget_s: float
    describe: Callable[[str], None]
    advance: Callable[[float], None]

    def __iter__(self) -> Iterator[Round]:
        names = edge_case_names(self.supply.problem, self.supply.sample[0].instance) if self.supply.sample else []
        edges = [name for name in names if self.supply.sizes_for(replace(self.scope, kind=name))]
        ordinary = replace(self.scope, kind=ORDINARY)
        share = (ORDINARY_SHARE if edges else 1) if self.supply.sizes_for(ordinary) else 0
        first, passing = self._ordinary(ordinary, share * self.budget_s)
        yield first
        # An instance counts for the last of its edge cases, and is tried only if its others have passed.
        failed: list[str] = []
        for name in edges:
            skipped = self.scope.skipped.union(failed, names[names.index(name) + 1 :])
            scope = replace(passing, kind=name, skipped=skipped)
            found = self._round(scope, (1 - share) * self.budget_s / len(edges))
            failed += [name] if found.shrunk or not found.tally.checked else []
            yield found

    def _ordinary(self, scope: Scope, budget_s: float) -> tuple[Round, Scope]:
        """Hunt on ordinary input, and return the scope that is left for the edge cases.

        A fault that needs a large number may be a fixed array. It could hide a worse one, so the hunt goes on below it.
        """
        found, narrowed = self._round(scope, budget_s), scope
        for _ in range(MAX_LIMITS):
            if not found.shrunk or not (limit := self._possible_limit(found.shrunk)):
                break
            narrowed = narrowed.below(*limit)
            below = self._round(narrowed, max(budget_s - found.tally.seconds, budget_s / 2))
            if not below.shrunk:
                within = narrowed.within if below.tally.checked and not below.tally.unread else ""
                passing = narrowed if below.tally.checked else scope
                return Round(ORDINARY, found.tally + below.tally, found.shrunk, within), passing
            found = replace(below, tally=found.tally + below.tally)
        return found, narrowed

    def _possible_limit(self, shrunk: Shrunk) -> tuple[str, int] | None:
        """Return the largest number of a shrunk instance, if it could fill an array or pass for infinity."""
        problem, instance = self.supply.problem, shrunk.finding.case.instance
        lists = {name for name, value in problem.fields_of(instance).items() if isinstance(value, list | tuple)}
        large = {
            name: max(numbers)
            for name, numbers in measures(problem, instance).items()
            if max(numbers, default=0) >= (SMALLEST_INFINITY if name in lists else SMALLEST_ARRAY)
            and name not in self.scope.pinned
        }
        return max(large.items(), key=lambda each: each[1]) if large and shrunk.repeats and not shrunk.earlier else None

    def _round(self, scope: Scope, budget_s: float) -> Round:
        self.describe(f"hunting: {scope.kind}")
        hunt = Hunt(self.examiner, self.suspect, self.supply, scope, budget_s, self.advance)
        hunt.run()
        if not hunt.finding:
            return Round(scope.kind, hunt.tally)
        if hunt.finding.verdict == "hangs":  # now that it is known to hang, there is no need to wait so long again
            self.examiner.patience_s = self.examiner.limits.time_s
        self.describe(f"shrinking: {scope.kind}")
        shrunk = shrink(self.examiner, hunt.finding, self.examiner.witnesses[:1], self.supply, scope)
        return Round(scope.kind, hunt.tally, shrunk)
