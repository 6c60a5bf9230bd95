"""The search over instances that both hunting and shrinking use, each with its own goal."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple, Protocol

from backbench.catalog.cases import to_json
from backbench.catalog.solvers import Solver
from backbench.core.records import Case

from .examiner import Examiner, Trial


class Candidate(NamedTuple):
    case: Case
    suspects: Sequence[Solver]
    time_limit_s: float


class Goal(Protocol):
    def candidates(self) -> Iterator[Candidate]:
        """Yield instances to try, given the best one so far, until there are none left or time is up."""

    def improves(self, trial: Trial) -> bool:
        """Record a trial, and return whether its instance is the new best."""


def search(examiner: Examiner, goal: Goal) -> None:
    """Try the goal's candidates in turn, asking for new ones after each improvement, until none improves."""
    tried_for_s: dict[int, float] = {}

    def improves(candidate: Candidate) -> bool:
        key = hash(to_json(examiner.problem, candidate.case.instance))
        if tried_for_s.get(key, 0) >= candidate.time_limit_s:
            return False
        trial = examiner.examine(*candidate)
        # Only an instance that ran out of time is worth another try, and only with more time.
        tried_for_s[key] = inf if trial.is_finished else candidate.time_limit_s
        return goal.improves(trial)

    while any(map(improves, goal.candidates())):
        pass
