"""Describes a shrunk fault for the user."""

import json
from dataclasses import dataclass, field
from typing import Any

from backbench.catalog.cases import to_json
from backbench.core.problem import Problem
from backbench.core.records import Notation

from .shrink import Shrunk

PHRASES = {"wrong": "is wrong", "crashed": "crashes", "hangs": "hangs", "disputed": "is in a dispute"}
MAX_SHOWN = 1500


@dataclass(frozen=True)
class Fault:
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
    notes: list[str]
    folder: str = ""
    has_test: bool = False
    """Whether a test was saved, which was seen to fail."""
    earlier: list[dict[str, Any]] = field(default_factory=list)
    """The instances that the same process must have been given before."""
    was_shrunk: bool = False
    rerun: str = ""
    """A command that shows the fault again."""
    transcript: dict[str, str] = field(default_factory=dict)
    """For code as written: what it was given, and what it returned or printed."""

    @property
    def headline(self) -> str:
        return f"{self.solver} {PHRASES[self.verdict]} on {self.problem} ({self.task})"

    @property
    def facts(self) -> dict[str, str]:
        facts = {
            "first given": cut(", then ".join(map(json.dumps, self.earlier))),
            "instance": cut(json.dumps(self.instance)),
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

    def __str__(self) -> str:
        return "\n".join([self.headline, *fact_lines(self.facts)])


def fact_lines(facts: dict[str, str], width: int = 14) -> list[str]:
    return [f"  {name:<{width}}{text}".replace("\n", "\n  " + width * " ") for name, text in facts.items()]


def cut(text: str, most: int = MAX_SHOWN) -> str:
    return text if len(text) < most else text[:most] + " ..."


def describe_fault(problem: Problem[Any], shrunk: Shrunk) -> Fault:
    finding, notes = shrunk.finding, []
    if finding.case.notation.places:
        notes.append("The instance shows the file's decimals scaled to integers.")
    if shrunk.earlier:
        notes.append("It fails only after those earlier calls, so it keeps state from one call to the next.")
    elif not shrunk.repeats:
        notes.append("In a new process it did not fail again, so it may be random.")
    elif not shrunk.minimal:
        notes.append("It could not be shrunk to the end." if problem.shrink else "The problem has no shrinking steps.")
    if finding.verdict == "disputed":
        notes.append("Either side may be the one at fault.")
    instance, *earlier = (json.loads(to_json(problem, case.instance)) for case in (finding.case, *shrunk.earlier))
    return Fault(
        problem.name,
        finding.case.task,
        finding.solver.label,
        finding.verdict,
        instance,
        Notation().answer(finding.run.answer),
        Notation().answer(finding.right_answer),
        finding.evidence,
        shrunk.original.name,
        notes,
        earlier=earlier,
        was_shrunk=finding.case.instance != shrunk.original.instance,
    )
