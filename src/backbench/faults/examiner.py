"""Runs and judges the solvers under test (suspects) on one instance, adding other solvers (witnesses) as needed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from backbench.catalog.solvers import Solver
from backbench.core.records import Answer, Case, Limits, Run, word_refutation
from backbench.judging.judge import judge, references
from backbench.problems.definition import Problem
from backbench.running.supervisor import Supervisor

WITNESS_LIMIT_S = 1.0
MAX_WITNESSES = 2


@dataclass(frozen=True)
class Finding:
    """A solver that was wrong, disputed or crashed on an instance."""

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

    @property
    def is_finished(self) -> bool:
        return not any(run.status in ("timeout", "memout") for run in self.runs)


@dataclass
class Examiner:
    problem: Problem[Any]
    supervisor: Supervisor
    limits: Limits
    witnesses: Sequence[Solver]
    """Other solvers, run in this order when nothing else confirms an answer."""
    spot_checks: int = 0
    """How many more confirmed answers to check with a witness anyway, as brute force may share the suspect's fault."""
    refuted: dict[str, str] = field(default_factory=dict)
    """The references and witnesses that were proved wrong, each with the proof. They are not used again."""

    def examine(
        self, case: Case, suspects: Sequence[Solver], time_limit_s: float | None = None, *, warm: bool = True
    ) -> Trial:
        limits = replace(self.limits, time_s=time_limit_s or self.limits.time_s)
        runs = [self.supervisor.run(self.problem, solver, case, limits, warm=warm) for solver in suspects]
        outside = [each for each in references(self.problem, case) if each.solver not in self.refuted]
        ruling = judge(self.problem, case, runs, outside)
        answered = [verdict for run, verdict in zip(runs, ruling.verdicts) if run.status == "solved"]
        if answered and (self.spot_checks > 0 or not all(verdict.confirmed for verdict in answered)):
            self.spot_checks -= 1
            limits = replace(limits, time_s=min(limits.time_s, WITNESS_LIMIT_S))
            trusted = [each for each in self.witnesses if each not in suspects and each.label not in self.refuted]
            for witness in trusted[:MAX_WITNESSES]:
                runs.append(self.supervisor.run(self.problem, witness, case, limits))
                ruling = judge(self.problem, case, runs, outside)
                if ruling.verdicts[-1].verdict == "wrong":
                    self._refute(case, witness.label, ruling.verdicts[-1].detail)
                elif runs[-1].status == "solved":
                    break
        for name, proof in ruling.refuted:
            self._refute(case, name, proof)

        findings = []
        for solver, run, verdict in zip(suspects, runs, ruling.verdicts):
            if verdict.verdict in ("wrong", "disputed"):
                findings.append(
                    Finding(solver, case, run, verdict.verdict, verdict.kind, verdict.detail, ruling.right_answer)
                )
            elif run.status == "crashed":
                findings.append(Finding(solver, case, run, "crashed", run.cause, run.detail, ruling.right_answer))
        corroborated = all(verdict.confirmed for verdict in ruling.verdicts[: len(suspects)])
        return Trial(case, runs[: len(suspects)], findings, corroborated)

    def _refute(self, case: Case, name: str, proof: str) -> None:
        self.refuted[name] = f"On {case.name or 'a shrunk instance'}, {word_refutation([(name, proof)])}."
