"""The one search over instances. Hunting and shrinking differ only in their goal."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple, Protocol

from backbench.catalog.generating import to_json
from backbench.catalog.solvers import Solver
from backbench.core.records import Case

from .examiner import Examiner, Trial


class Candidate(NamedTuple):
    case: Case
    suspects: Sequence[Solver]
    time_limit_s: float


class Goal(Protocol):
    def candidates(self) -> Iterator[Candidate]:
        """Propose what to try from the best instance so far, until there is nothing left or time is up."""

    def improves(self, trial: Trial) -> bool:
        """Take note of a trial, and say whether it is the new best."""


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
