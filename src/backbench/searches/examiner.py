"""Tries solvers on one instance, and says whether one of them is at fault.

The solvers under test are the *suspects*. The judge holds their runs against brute force and known values. Where
those do not settle it, other solvers run as *witnesses*. The outcome is a `Trial`, which may hold a `Fault`. That one
record goes from here through shrinking to the verdict, the saved test and the store.
"""

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress
from math import inf
from pathlib import Path
from typing import Any

from backbench.core.instances import to_json
from backbench.core.problem import Problem
from backbench.core.records import Answer, Case, Limits, Notation, Ruling, Run, Verdict, word_refutation
from backbench.core.solver import Solver
from backbench.judging.judge import BRUTE_FORCE, judge
from backbench.running.brute_force import run_references
from backbench.running.supervisor import Supervisor

from .inputs import measures

WITNESS_LIMIT_S = 1.0
MAX_WITNESSES = 2
MAX_REMEMBERED = 10_000
TINY_SIZE, TINY_NUMBER = 5, 10_000
MAX_SHOWN = 1500
NOT_THE_BEST = "not the best"
PHRASES = {"wrong": "is wrong", "crashed": "crashes", "hangs": "hangs", "disputed": "is in a dispute"}


@dataclass(frozen=True)
class Fault:
    """An instance on which a solver fails, and how. It holds only JSON values, as the store keeps it."""

    problem: str
    task: str
    solver: str
    verdict: str
    """`wrong`, `crashed`, `hangs` or `disputed`."""
    instance: dict[str, Any]
    answer: str
    right_answer: str
    evidence: str
    found_on: str
    notes: list[str] = field(default_factory=list)
    kind: str = ""
    """How it failed, in terms that do not depend on the instance: the kind of evidence, or the cause of the crash."""
    lines: list[str] = field(default_factory=list)
    """For a model, the lines that are to blame, each as FILE:LINE."""
    was_shrunk: bool = False
    repeats: bool = True
    """Whether it also shows in a new process."""
    earlier: list[dict[str, Any]] = field(default_factory=list)
    """The instances that the same process must have been given before."""
    transcript: dict[str, str] = field(default_factory=dict)
    """For code as written, what it was given and what it gave. For a model, the solution and the lines' text."""
    folder: str = ""
    has_test: bool = False
    """Whether a test was saved, which was seen to fail."""
    rerun: str = ""
    """The command that runs that test, from the folder in which the fault was found."""

    @property
    def is_proved(self) -> bool:
        return self.verdict != "disputed"

    def with_note(self, note: str) -> "Fault":
        return replace(self, notes=[*self.notes, note])

    @property
    def headline(self) -> str:
        culprit = f"The engine of {self.solver}" if self.kind == "engine" else self.solver
        return f"{culprit} {PHRASES[self.verdict]} on {self.problem} ({self.task})"

    @property
    def facts(self) -> dict[str, str]:
        facts = {
            "first given": shorten(", then ".join(map(json.dumps, self.earlier))),
            "instance": shorten(json.dumps(self.instance)),
            **self.transcript,
            "its answer": self.answer or "none",
            "right answer": self.right_answer or "not known",
            "evidence": self.evidence,
            "shrunk from" if self.was_shrunk else "found on": self.found_on,
            "note": " ".join(self.notes),
            "saved in": self.folder,
            "rerun": self.rerun,
        }
        return {name: text for name, text in facts.items() if text}

    @property
    def facts_for_page(self) -> dict[str, str]:
        """The facts for a reader who does not know in which folder the command was run."""
        facts, folder = self.facts, f"failures/{Path(self.folder).name}"
        facts |= {"saved in": f"{folder}, in the results folder"} if self.folder else {}
        return facts | (
            {"rerun": f"backbench rerun {shlex.quote(folder)}", "run it in": "the results folder"}
            if self.has_test
            else {}
        )

    def __str__(self) -> str:
        return "\n".join([self.headline, *fact_lines(self.facts)])


def fact_lines(facts: dict[str, str], width: int = 14) -> list[str]:
    """Lay out facts in two columns, and leave out the empty ones."""
    lines = (f"  {name:<{width - 1}} {text}" for name, text in facts.items() if text)
    return [line.replace("\n", "\n  " + width * " ") for line in lines]


def shorten(text: str, most: int = MAX_SHOWN) -> str:
    return text if len(text) < most else text[:most] + " ..."


@dataclass(frozen=True)
class Trial:
    case: Case
    suspects: Sequence[Solver]
    runs: list[Run]
    """One for each suspect."""
    right_answer: Answer | None
    is_confirmed: bool
    """Whether each suspect's answer is confirmed by a solver, reference or solution that was not itself refuted."""
    is_heuristic: bool = False
    """Whether the suspects offer solutions without proof: they gave up, or use all their time even when it is easy."""
    fault: Fault | None = None
    """The first that is proved, or else the first dispute."""
    at_fault: int = 0
    """The position of that fault's suspect."""

    @property
    def culprit(self) -> Solver:
        return self.suspects[self.at_fault]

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
    spot_checks: float = 0
    """How many more confirmed answers to check with a witness anyway, as brute force may share the suspect's fault."""
    patience_s: float | None = None
    """A suspect hangs if it gives nothing within this time on a tiny instance. With None, it never does."""
    witness_limit_s: float = WITNESS_LIMIT_S
    waiting_s: float = inf
    """How much more time may be lost on witnesses that do not finish. After that, answers are judged without any."""
    refuted: dict[str, str] = field(default_factory=dict)
    """The references and witnesses that were proved wrong, each with the proof. They are not used again."""
    remembered: dict[int, list[Run]] = field(default_factory=dict)
    """The references of the latest instances, so that brute force runs once on each."""
    uses_all_time: bool = False
    shrinking_s: float = 10.0
    """How long to shrink each fault."""

    def for_shrinking(self, found: Trial) -> "Examiner":
        """Return an examiner that spends no time on other faults than this one."""
        return replace(self, patience_s=None)

    def files_to_save(self, trial: Trial) -> dict[str, str]:
        """Return the text of the files that show a trial's fault, by name. The first holds the instance."""
        return {"instance.json": to_json(self.problem, trial.case.instance) + "\n"}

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
        runs = list(done)
        runs += [self.supervisor.run(self.problem, solver, case, limits, warm=warm) for solver in suspects[len(done) :]]
        outside = self._references(case)
        is_tiny = any(run.ran_out for run in runs) and self._is_tiny(case, outside)
        if is_tiny and self.patience_s and self.patience_s > limits.time_s:
            patient = replace(limits, time_s=self.patience_s)
            runs = [
                self.supervisor.run(self.problem, solver, case, patient, warm=warm) if _is_stuck(run, outside) else run
                for solver, run in zip(suspects, runs)
            ]
        has_solutions = all(run.solution is not None for run in runs)
        self.uses_all_time |= is_tiny and has_solutions and all(run.ran_out for run in runs)
        is_heuristic = all(run.status == "unproved" for run in runs) or (self.uses_all_time and has_solutions)
        ruling = self._rule(case, suspects, runs, outside, limits)
        is_confirmed = all(verdict.confirmed for verdict in ruling.verdicts[: len(suspects)])
        trial = Trial(case, suspects, runs, ruling.right_answer, is_confirmed, is_heuristic)
        for index, (run, verdict) in enumerate(zip(runs, ruling.verdicts)):
            hangs = is_tiny and self.patience_s is not None and _is_stuck(run, outside)
            if failure := failure_of(case, run, verdict, hangs):
                fault = self.fault(trial, index, *failure)
                if not trial.fault or fault.is_proved > trial.fault.is_proved:
                    trial = replace(trial, fault=fault, at_fault=index)
        return trial

    def fault(self, trial: Trial, index: int, verdict: str, kind: str, evidence: str) -> Fault:
        """Describe a fault of the suspect at this position."""
        case, label = trial.case, trial.suspects[index].label
        answers = Notation().answer(trial.runs[index].answer), Notation().answer(trial.right_answer)
        notes = ["The instance shows the file's decimals scaled to integers."] if case.notation.places else []
        notes += ["Either side may be the one at fault."] if verdict == "disputed" else []
        instance = json.loads(to_json(self.problem, case.instance))
        return Fault(self.problem.name, case.task, label, verdict, instance, *answers, evidence, case.name, notes, kind)

    def _references(self, case: Case) -> list[Run]:
        key = hash((case.task, to_json(self.problem, case.instance), case.known, case.best_known))
        if key not in self.remembered:
            if len(self.remembered) == MAX_REMEMBERED:
                self.remembered.clear()
            self.remembered[key] = run_references(self.supervisor, self.problem, case, self.limits)
        return [run for run in self.remembered[key] if run.solver not in self.refuted]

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
            limits = replace(limits, time_s=min(limits.time_s, self.witness_limit_s))
            trusted = [other for other in self.witnesses if other not in suspects and other.label not in self.refuted]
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
        if not any(run.solver == BRUTE_FORCE for run in outside):
            return False
        numbers = measures(self.problem, case.instance)
        size, largest = max(numbers.get("n", [case.size or 0])), max(chain([0], *numbers.values()))
        return size <= TINY_SIZE and largest <= TINY_NUMBER

    def _refute(self, case: Case, name: str, proof: str) -> None:
        self.refuted[name] = f"On {case.name or 'a shrunk instance'}, {word_refutation([(name, proof)])}."


def _is_stuck(run: Run, outside: Sequence[Run]) -> bool:
    """Whether a run ran out with nothing to show.

    Where there is no solution, a heuristic may search until its time is up, as long as it stops then.
    """
    has_excuse = not run.is_exact and run.cause != "killed" and all(other.solution is None for other in outside)
    return run.ran_out and run.solution is None and not has_excuse


def failure_of(case: Case, run: Run, verdict: Verdict, hangs: bool) -> tuple[str, str, str] | None:
    """Return the verdict, the kind and the evidence of a run's fault, if it has one."""
    if verdict.verdict in ("wrong", "disputed"):
        is_valid = case.task == "optimize" and verdict.kind == "missed" and run.solution is not None
        return verdict.verdict, NOT_THE_BEST if is_valid else verdict.kind, verdict.detail
    if run.status == "crashed":
        return "crashed", run.cause, run.detail
    if hangs:
        what = run.detail if run.status == "memout" else f"it gave no answer in {run.time_s:.1f} s"
        return "hangs", "hangs", f"{what}, on an instance that brute force solves at once"
    return None


class OnceEach:
    """Examines each instance once. Only one that ran out of time is tried again, and only with more time."""

    def __init__(self, examiner: Examiner) -> None:
        self._examiner = examiner
        self._tried_for_s: dict[int, float] = {}

    def examine(self, case: Case, suspects: Sequence[Solver], time_limit_s: float) -> Trial | None:
        key = hash(to_json(self._examiner.problem, case.instance))
        if self._tried_for_s.get(key, 0) >= time_limit_s:
            return None
        trial = self._examiner.examine(case, suspects, time_limit_s)
        self._tried_for_s[key] = inf if trial.is_finished else time_limit_s
        return trial
