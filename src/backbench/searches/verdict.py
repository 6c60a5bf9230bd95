"""The result of checking one solver, as text for its author and as rows for a table."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple

from backbench.core.errors import counted

from .fault import Fault, cut, fact_lines
from .hunt import Tally
from .scope import ORDINARY

NO_PROOF = "This is evidence, not a proof that the solver is right."
NOT_IN_NOTES = ("tried", "shrunk from", "found on", "saved in")
HOW = {"wrong": "", "crashed": " (it crashes)", "hangs": " (it hangs)"}


class Row(NamedTuple):
    """A row of checks.csv."""

    solver: str
    inputs: str
    verdict: str
    tried: int
    instance: str
    evidence: str


@dataclass(frozen=True)
class Line:
    """How a solver did on one kind of input."""

    inputs: str
    tally: Tally
    fault: Fault | None = None
    within: str = ""
    """Ranges within which the fault did not show."""

    @property
    def verdict(self) -> str:
        if self.fault:
            return "unchecked" if self.fault.verdict == "disputed" else self.fault.verdict
        return "ok" if self.tally.checked and not self.tally.unread else "unchecked"

    @property
    def example(self) -> str:
        """The instance of the fault, or else the shortest on which the output could not be read, as JSON."""
        if self.fault:
            return json.dumps(self.fault.instance)
        return min(self.tally.unread, key=len, default="")

    @property
    def evidence(self) -> str:
        if self.fault or self.verdict == "ok":
            return self.fault.evidence if self.fault else ""
        if self.tally.unread:
            return f"no answer was found in its output on {counted(len(self.tally.unread), 'instance')}"
        if self.tally.declined:
            return self.tally.declined.most_common(1)[0][0]
        if self.tally.unfinished:
            return "it ran out of time or memory"
        return "no answer could be confirmed" if self.tally.unconfirmed else "the options leave no such instance"


@dataclass(frozen=True)
class CheckResult:
    solver: str
    subject: str = ""
    """The problem and the task."""
    lines: list[Line] = field(default_factory=list)
    """Ordinary input first, and then each edge case."""
    refuted: list[str] = field(default_factory=list)
    """The proof against each brute force, known value or other solver that turned out to be wrong itself."""
    interface: str = ""
    """For code as written, how it was run and read."""
    error: str = ""
    """Why a submission could not be checked at all."""

    @property
    def faults(self) -> list[Fault]:
        return [line.fault for line in self.lines if line.fault]

    @property
    def fault(self) -> Fault | None:
        """The fault that matters most."""
        return min(self.faults, key=lambda each: each.verdict == "disputed", default=None)

    @property
    def tally(self) -> Tally:
        return sum((line.tally for line in self.lines), Tally())

    @property
    def passed(self) -> bool:
        """Whether no fault was found, in the solver or in what checks it, and ordinary input was checked.

        Edge cases stand in for ordinary input only if the options leave none.
        """
        if self.error or self.faults or self.refuted:
            return False
        first = self.lines[0]
        return any(line.verdict == "ok" for line in (self.lines if first.tally.is_empty else [first]))

    @property
    def rows(self) -> list[Row]:
        if self.error:
            return [Row(self.solver, ORDINARY, "unchecked", 0, "", self.error)]
        return [
            Row(
                self.solver,
                line.inputs,
                line.verdict,
                line.tally.checked.total() + bool(line.fault),
                line.example,
                line.evidence,
            )
            for line in self.lines
        ]

    @property
    def verdict(self) -> str:
        if self.error:
            return "not checked"
        first = self.lines[0]
        if first.verdict in HOW:
            return f"wrong on ordinary input{HOW[first.verdict]}"
        if first.fault:
            return "in a dispute on ordinary input"
        if first.verdict == "ok":
            return "no fault on ordinary input"
        return f"{'only partly' if first.tally.checked else 'not'} checked on ordinary input"

    @property
    def note(self) -> str:
        """What can be handed back to the solver's author: the faults, without our options and names."""
        return self._text(is_note=True)

    def __str__(self) -> str:
        return self._text(is_note=False)

    def _text(self, is_note: bool) -> str:
        if self.error:
            return f"{self.solver}: not checked\n{self.error}"
        first, *edges = self.lines
        facts = {name: text for name, text in _ordinary(first).items() if not (is_note and name in NOT_IN_NOTES)}
        paragraphs = [[f"{self.solver}: {self.verdict}, for {self.subject}", *fact_lines(facts)]]
        if edges:
            paragraphs.append(["Edge cases:", *fact_lines({line.inputs: _edge_case(line, is_note) for line in edges})])
        paragraphs += [[NO_PROOF] if self.passed else []] if is_note else [self.interface.splitlines(), self._remarks()]
        return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)

    def _remarks(self) -> list[str]:
        tally, remarks = self.tally, []
        if self.refuted:
            remarks += ["What it was checked against is wrong. Fix that first.", *self.refuted]
        elif not self.faults and not tally.checked:
            remarks.append(f"Nothing is known about {self.solver}: no answer could be checked.")
        if tally.unproved:
            remarks.append(f"On {tally.unproved:,} instances it claimed no proof, so only its solutions were checked.")
        if tally.unconfirmed:
            remarks.append(f"Not counted: {tally.unconfirmed:,} answers with no other answer to compare with.")
        if declined := sum(
            (line.tally.declined for line in self.lines if line.verdict != "unchecked" or line.tally.unread),
            Tally().declined,
        ):
            remarks.append(f"Declined: {declined.total():,} ({'; '.join(why for why, _ in declined.most_common(3))}).")
        if tally.unread and not self.faults:
            remarks.append("Where its answer was not found, say where it is with --answer, or rule that input out.")
        if tally.unfinished:
            late = f"{len(tally.unfinished)}, first on {tally.unfinished[0]}"
            remarks.append(f"Out of time or memory, which is no fault: {late}.")
        if saved := [fault for fault in self.faults if fault.has_test]:
            remarks.append(f"This test fails until the solver is fixed: {saved[0].rerun}")
            remarks += ["The other faults have their tests beside it."] if len(saved) > 1 else []
        return [*remarks, NO_PROOF] if self.passed else remarks


def _ordinary(line: Line) -> dict[str, str]:
    tally = line.tally
    if not line.fault:
        tried = ", ".join(f"{name} (to size {tally.largest[name]})" for name in tally.checked)
        tried = f"{counted(tally.checked.total(), 'instance')} in {tally.seconds:.1f} s: {tried}"
        facts = {"tried": tried if tally.checked else "", "reason": line.evidence, "such as": cut(line.example)}
        return {name: text for name, text in facts.items() if text}
    facts = {name: text for name, text in line.fault.facts.items() if name not in ("rerun", "saved in")}
    facts |= {} if line.fault.has_test or not line.fault.folder else {"saved in": line.fault.folder}
    if line.within:
        facts["limit"] = f"No fault showed with --within {line.within}. It may have a fixed array or limit."
    return facts


def _edge_case(line: Line, is_note: bool) -> str:
    if not (fault := line.fault):
        if line.verdict == "ok":
            return f"ok on {line.tally.checked.total():,}"
        example = f", such as {cut(line.example, 200)}" if line.example else ""
        return f"{'partly ' if line.tally.checked else ''}unchecked: {line.evidence}{example}"
    where = cut(line.example, 200) + (" after earlier calls" if fault.earlier else "")
    return f"{fault.verdict} on {where}: {fault.evidence}" + (
        "" if is_note else f". To rule it out: --skip {line.inputs}"
    )
