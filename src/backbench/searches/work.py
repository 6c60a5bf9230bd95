"""What an instance costs a solver, and the result of the search for the costliest."""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from backbench.core.errors import counted
from backbench.core.records import RESOLUTION_S, Case, Run

from .fault import Fault, cut, fact_lines


class Work(NamedTuple):
    """A solver's run on an instance, and perhaps its rival's."""

    case: Case
    run: Run
    rival_run: Run | None
    in_nodes: bool
    limit_s: float

    @property
    def time_s(self) -> float:
        """The solver's time. A run that runs out of memory, however soon, has not finished within the limit."""
        return max(self.run.time_s, self.limit_s) if self.run.ran_out else self.run.time_s

    @property
    def score(self) -> float:
        """The ratio of the times, or else the nodes or the time."""
        if self.rival_run:
            return self.time_s / self.rival_run.time_s
        return (self.run.nodes or 0) if self.in_nodes else self.time_s

    def rank(self, least_rival_s: float = RESOLUTION_S) -> tuple[bool, float]:
        """Return a key that sorts the worst last. A run that did not finish is worse than any that did."""
        if self.rival_run:
            return self.rival_run.has_finished, self.time_s / max(self.rival_run.time_s, least_rival_s)
        return self.run.ran_out, self.score

    def __str__(self) -> str:
        run, bound = self.run, "at least " if self.run.ran_out else ""
        if rival := self.rival_run:
            ratio = f"{self.score:,.0f}" if self.score >= 100 else f"{self.score:.3g}"
            times = f"{_time(run)}, against {_time(rival)}"
            return f"{bound}{ratio} times as long ({times})" if rival.has_finished else f"no ratio ({times})"
        if self.in_nodes and run.nodes is not None:
            return f"{bound}{run.nodes:,} {run.node_unit} ({_time(run)})"
        return _time(run)


def _time(run: Run) -> str:
    ending = {"timeout": "out of time after ", "memout": "out of memory after "}.get(run.status, "")
    return f"{ending}{run.time_s * 1000:,.2f} ms" + (f", {run.status}" if not ending and run.status != "solved" else "")


@dataclass
class Effort:
    """Counts of the instances that a climb tried."""

    generated: int = 0
    mutated: int = 0
    families: set[str] = field(default_factory=set)
    unconfirmed: int = 0
    """How many complete answers nothing confirmed."""
    declined: int = 0
    """These are in none of the other counts."""

    def add(self, case: Case, run: Run, is_confirmed: bool) -> None:
        if run.status == "unsupported":
            self.declined += 1
            return
        self.generated += case.generated
        self.mutated += not case.generated
        self.families.add(case.family)
        self.unconfirmed += run.status == "solved" and not is_confirmed

    def __str__(self) -> str:
        drawn = f"{counted(self.generated, 'instance')} of {counted(len(self.families), 'family', 'families')}"
        parts = [f"{drawn}, and {counted(self.mutated, 'mutation')}"]
        parts += [f"it declined {self.declined:,} more"] if self.declined else []
        parts += [f"no other answer confirmed {self.unconfirmed:,} of its answers"] if self.unconfirmed else []
        return "; ".join(parts)


@dataclass(frozen=True)
class WorstResult:
    subject: str
    effort: Effort
    fault: Fault | None = None
    """A wrong answer, a crash or a hang on the way, which ends the search."""
    worst: Work | None = None
    families_worst: Work | None = None
    families_median: Work | None = None
    instance: dict[str, Any] | None = None
    edge_cases: list[str] = field(default_factory=list)
    """Those that the fault's instance, or the worst one, belongs to."""
    saved: dict[str, str] = field(default_factory=dict)
    refuted: dict[str, str] = field(default_factory=dict)
    """The proof against each brute force, known value or other solver that turned out to be wrong itself."""
    interface: str = ""
    """For code as written, how it was run and read."""

    @property
    def tried(self) -> int:
        return self.effort.generated + self.effort.mutated

    def __str__(self) -> str:
        kind = {"edge case": f"To rule it out: --skip {','.join(self.edge_cases)}"} if self.edge_cases else {}
        if self.worst and self.families_worst:
            facts = {
                "worst found": str(self.worst),
                "families' worst": f"{self.families_worst}, on {self.families_worst.case.name}",
                "families' median": str(self.families_median),
                "tried": str(self.effort),
                "instance": cut(json.dumps(self.instance)),
            }
            lines = [f"{self.subject}, measured afresh", *fact_lines(facts | kind | self.saved, 18)]
        else:
            lines = [str(self.fault), *fact_lines(kind)]
        return "\n\n".join(filter(None, ("\n".join(lines), self.interface, *self.refuted.values())))
