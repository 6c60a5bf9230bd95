"""Tries suspects on one instance, with as many witnesses as the verdict needs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from backbench.catalog.names import Solver
from backbench.core.records import Answer, Case, Limits, Run
from backbench.judging.judge import judge, references
from backbench.problems.definition import Problem
from backbench.running.supervisor import Supervisor

WITNESS_LIMIT_S = 1.0


@dataclass(frozen=True)
class Finding:
    """A solver that was wrong, disputed or crashed on an instance."""

    solver: Solver
    case: Case
    run: Run
    verdict: str
    way: str
    """How it failed, without the particulars of the instance."""
    evidence: str
    right_answer: Answer | None


@dataclass(frozen=True)
class Trial:
    runs: list[Run]
    """The suspects' runs."""
    findings: list[Finding]
    corroborated: bool
    """Whether anything but the suspects had a complete answer."""


def way_of_failing(kind: str, detail: str) -> str:
    """The kind of evidence or, for a crash, the type of error and the line it came from."""
    line = re.search(r" \([^()]*, line \d+", detail)
    return kind or re.sub(r"\d+", "N", detail.partition(":")[0]) + (f"{line[0]})" if line else "")


@dataclass
class Bench:
    problem: Problem[Any]
    supervisor: Supervisor
    limits: Limits
    witnesses: Sequence[Solver]
    """Asked in order, until one finishes, where neither brute force nor a known value gives the answer."""

    def examine(self, case: Case, suspects: Sequence[Solver], *, warm: bool = True) -> Trial:
        runs = [self.supervisor.run(self.problem, solver, case, self.limits, warm=warm) for solver in suspects]
        outside, testimony = references(self.problem, case), []
        if not outside and any(run.status == "solved" for run in runs):
            limits = replace(self.limits, time_s=min(self.limits.time_s, WITNESS_LIMIT_S))
            for witness in [each for each in self.witnesses if each not in suspects][:2]:
                testimony.append(self.supervisor.run(self.problem, witness, case, limits))
                if testimony[-1].status == "solved":
                    break
        ruling = judge(self.problem, case, runs + testimony, outside)
        right = outside[0].answer if outside and ruling.verdict == "unsolved" else ruling.answer
        findings = []
        for solver, run, (verdict, evidence, kind) in zip(suspects, runs, ruling.verdicts):
            if verdict in ("wrong", "disputed"):
                findings.append(Finding(solver, case, run, verdict, kind, evidence, right))
            elif run.status == "crashed":
                way = way_of_failing("", run.detail)
                findings.append(Finding(solver, case, run, "crashed", way, run.detail, right))
        return Trial(runs, findings, any(run.status == "solved" for run in outside + testimony))
