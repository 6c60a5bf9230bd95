"""Describes a shrunk fault for the user, and saves it as an instance file and a regression test."""

import json
import os
import re
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from backbench.catalog.cases import to_json
from backbench.catalog.problems import PROBLEMS
from backbench.core.errors import InputError
from backbench.core.records import Limits, Notation
from backbench.problems.definition import Problem

from .shrink import Shrunk

TEST = '''"""A fault that backbench found. This test fails until the solver is fixed."""

from pathlib import Path

from backbench.testing import assert_solves

HERE = Path(__file__).resolve().parent


def test_{label}(monkeypatch):
    monkeypatch.chdir(HERE / {folder!r})
    assert_solves(
        {problem!r},
        {solver!r},
        HERE / "instance.json",
        task={task!r},
        expected={expected!r},
        time_limit={time_limit!r},
        threads={threads!r},
    )
'''


@dataclass(frozen=True)
class Fault:
    problem: str
    task: str
    solver: str
    verdict: str
    """`wrong`, `crashed` or `disputed`."""
    instance: dict[str, Any]
    answer: str
    right_answer: str
    evidence: str
    found_on: str
    notes: list[str]
    folder: str = ""
    has_test: bool = False

    @property
    def headline(self) -> str:
        phrase = {"wrong": "is wrong", "crashed": "crashes", "disputed": "is in a dispute"}[self.verdict]
        return f"{self.solver} {phrase} on {self.problem} ({self.task})"

    @property
    def facts(self) -> dict[str, str]:
        written = json.dumps(self.instance)
        facts = {
            "instance": written if len(written) < 1500 else written[:1500] + " ...",
            "its answer": self.answer or "none",
            "right answer": self.right_answer or "not known",
            "evidence": self.evidence,
            "found on": self.found_on,
            "note": " ".join(self.notes),
            "saved in": self.folder,
        }
        return {name: text for name, text in facts.items() if text}

    def __str__(self) -> str:
        return "\n".join([self.headline, *(f"  {name:<14}{text}" for name, text in self.facts.items())])


def write_up(problem: Problem[Any], shrunk: Shrunk, limits: Limits, out: Path | None) -> Fault:
    """Describe the fault and, given a results folder, save it there."""
    finding, notes = shrunk.finding, []
    if finding.case.notation.places:
        notes.append("The instance shows the file's decimals scaled to integers.")
    if not shrunk.minimal:
        notes.append("Shrinking ran out of time." if problem.shrink else "The problem has no shrinking steps.")
    if not shrunk.repeats:
        notes.append("In a new process it does not fail: it may keep state from earlier calls, or be random.")
    if finding.verdict == "disputed":
        notes.append("Either side may be the one at fault.")
    fault = Fault(
        problem.name,
        finding.case.task,
        finding.solver.label,
        finding.verdict,
        json.loads(to_json(problem, finding.case.instance)),
        Notation().answer(finding.run.answer),
        Notation().answer(finding.right_answer),
        finding.evidence,
        shrunk.original.name,
        notes,
    )
    try:
        return _save(problem, shrunk, fault, limits, out) if out else fault
    except OSError as error:
        raise InputError(f"{fault}\nIt could not be saved in {out}: {error.strerror}") from None


def _save(problem: Problem[Any], shrunk: Shrunk, fault: Fault, limits: Limits, out: Path) -> Fault:
    finding, written = shrunk.finding, json.dumps(fault.instance)
    # The hash keeps one fault from replacing another, and makes the test modules' names unique.
    digest = sha256(ascii((finding.solver.relative_spec, fault.task, written)).encode()).hexdigest()[:8]
    label = re.sub(r"[^a-z0-9]+", "_", f"{problem.name}_{fault.solver}".lower())[:60] + f"_{digest}"
    folder = out / "failures" / label
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "instance.json").write_text(written + "\n")
    fault = replace(fault, folder=str(folder))
    if finding.verdict == "disputed":  # no test can say which side must be fixed
        return fault
    if not finding.solver.relative_spec:
        return replace(
            fault,
            notes=[*fault.notes, "No test was saved: it needs a top-level function in a file that can be imported."],
        )
    solver = finding.solver
    test = TEST.format(
        label=label,
        folder=os.path.relpath(Path.cwd(), folder.resolve()),
        problem=problem.reference if problem.reference in PROBLEMS else os.path.relpath(problem.reference),
        solver=solver.relative_spec,
        task=fault.task,
        expected=finding.right_answer,
        time_limit=max(limits.time_s, 10.0),
        threads=limits.threads,
    )
    (folder / f"test_{label}.py").write_text(test, encoding="utf-8")
    return replace(fault, has_test=True)
