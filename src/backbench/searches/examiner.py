"""Runs and judges the solvers under test (suspects) on one instance, adding other solvers (witnesses) as needed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress
from math import inf
from typing import Any

from backbench.catalog.solvers import Solver
from backbench.core.problem import Problem
from backbench.core.records import Answer, Case, Limits, Ruling, Run, word_refutation
from backbench.judging.judge import BRUTE_FORCE, judge
from backbench.running.brute_force import run_references
from backbench.running.supervisor import Supervisor

from .scope import measures

WITNESS_LIMIT_S = 1.0
MAX_WITNESSES = 2
TINY_SIZE, TINY_NUMBER = 5, 10_000


@dataclass(frozen=True)
class Finding:
    """A solver that was wrong or disputed, crashed or hung on an instance."""

    solver: Solver
    case: Case
    run: Run
    verdict: str
    kind: str
    """How it failed, in terms that do not depend on the instance: the kind of evidence, or the cause of the crash."""
    evidence: str
    right_answer: Answer | None


@dataclass(frozen=True)
class Trial:
    case: Case
    runs: list[Run]
    """The suspects' runs."""
    findings: list[Finding]
    corroborated: bool
    """Whether each suspect's answer is confirmed by a solver, reference or solution that was not itself refuted."""
    is_heuristic: bool = False
    """Whether the suspects offer solutions without proof: they gave up, or use all their time even when it is easy."""

    @property
    def is_finished(self) -> bool:
        return not any(run.ran_out for run in self.runs)


@dataclass
class Examiner:
    problem: Problem[Any]
    supervisor: Supervisor
    limits: Limits
    witnesses: Sequence[Solver]
    """Other solvers, run in this order when nothing else confirms an answer."""
    spot_checks: int = 0
    """How many more confirmed answers to check with a witness anyway, as brute force may share the suspect's fault."""
    patience_s: float | None = None
    """A suspect hangs if it gives nothing within this time on a tiny instance. With None, it never does."""
    refuted: dict[str, str] = field(default_factory=dict)
    """The references and witnesses that were proved wrong, each with the proof. They are not used again."""
    waiting_s: float = inf
    """How much more time may be lost on witnesses that do not finish. After that, answers are judged without any."""
    _uses_all_time: bool = False

    def examine(
        self,
        case: Case,
        suspects: Sequence[Solver],
        time_limit_s: float | None = None,
        *,
        warm: bool = True,
        done: Sequence[Run] = (),
    ) -> Trial:
        """Run the suspects and judge them. `done` holds the runs that the first of them have made already."""
        limits = replace(self.limits, time_s=time_limit_s or self.limits.time_s)
        runs = [
            *done,
            *(self.supervisor.run(self.problem, each, case, limits, warm=warm) for each in suspects[len(done) :]),
        ]
        outside = [
            each
            for each in run_references(self.supervisor, self.problem, case, self.limits)
            if each.solver not in self.refuted
        ]
        is_tiny = any(run.ran_out for run in runs) and self._is_tiny(case, outside)
        if is_tiny and self.patience_s and self.patience_s > limits.time_s:
            patient = replace(limits, time_s=self.patience_s)
            runs = [
                self.supervisor.run(self.problem, solver, case, patient, warm=warm) if _is_stuck(run) else run
                for solver, run in zip(suspects, runs)
            ]
        has_solutions = all(run.solution is not None for run in runs)
        self._uses_all_time |= is_tiny and has_solutions and all(run.ran_out for run in runs)
        is_heuristic = all(run.status == "unproved" for run in runs) or (self._uses_all_time and has_solutions)
        ruling = self._rule(case, suspects, runs, outside, limits)

        findings = []
        for solver, run, verdict in zip(suspects, runs, ruling.verdicts):
            if verdict.verdict in ("wrong", "disputed"):
                findings.append(
                    Finding(solver, case, run, verdict.verdict, verdict.kind, verdict.detail, ruling.right_answer)
                )
            elif run.status == "crashed":
                findings.append(Finding(solver, case, run, "crashed", run.cause, run.detail, ruling.right_answer))
            elif is_tiny and self.patience_s and _is_stuck(run):
                what = run.detail if run.status == "memout" else f"it gave no answer in {run.time_s:.1f} s"
                evidence = f"{what}, on an instance that brute force solves at once"
                findings.append(Finding(solver, case, run, "hangs", "hangs", evidence, ruling.right_answer))
        corroborated = all(verdict.confirmed for verdict in ruling.verdicts[: len(suspects)])
        return Trial(case, runs, findings, corroborated, is_heuristic)

    def _rule(
        self, case: Case, suspects: Sequence[Solver], runs: list[Run], outside: Sequence[Run], limits: Limits
    ) -> Ruling:
        """Judge the suspects' runs, with those of witnesses if nothing else confirms them."""
        ruling = judge(self.problem, case, runs, outside)
        claims = (run.status == "solved" or run.bound is not None for run in runs)
        answered = list(compress(ruling.verdicts, claims))
        is_wanted = answered and (self.spot_checks > 0 or not all(verdict.confirmed for verdict in answered))
        if is_wanted and self.waiting_s >= 0:
            self.spot_checks -= 1
            limits = replace(limits, time_s=min(limits.time_s, WITNESS_LIMIT_S))
            trusted = [each for each in self.witnesses if each not in suspects and each.label not in self.refuted]
            for witness in trusted[:MAX_WITNESSES]:
                runs = [*runs, run := self.supervisor.run(self.problem, witness, case, limits)]
                self.waiting_s -= run.time_s if run.ran_out else 0
                ruling = judge(self.problem, case, runs, outside)
                if ruling.verdicts[-1].verdict == "wrong":
                    self._refute(case, witness.label, ruling.verdicts[-1].detail)
                elif run.status == "solved":
                    break
        for name, proof in ruling.refuted:
            self._refute(case, name, proof)
        return ruling

    def _is_tiny(self, case: Case, outside: Sequence[Run]) -> bool:
        """Whether any method at all would finish: brute force has, and both the size and the numbers are small."""
        numbers = measures(self.problem, case.instance)
        size, largest = max(numbers.get("n", [case.size or 0])), max(chain([0], *numbers.values()))
        is_settled = any(run.solver == BRUTE_FORCE for run in outside)
        return is_settled and size <= TINY_SIZE and largest <= TINY_NUMBER

    def _refute(self, case: Case, name: str, proof: str) -> None:
        self.refuted[name] = f"On {case.name or 'a shrunk instance'}, {word_refutation([(name, proof)])}."


def _is_stuck(run: Run) -> bool:
    """Whether a run ran out with nothing to show. An inexact solver may well search on where there is no solution."""
    return run.ran_out and run.solution is None and run.is_exact
