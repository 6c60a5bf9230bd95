"""Words what a check found: for the terminal, as a note for the solver's author, and as rows of checks.csv."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import mean
from typing import NamedTuple

from backbench.core.errors import counted

from .examiner import TINY_SIZE, Fault, fact_lines, shorten
from .hunt import Round, Tally
from .inputs import CUT, GIVEN, ORDINARY

NO_PROOF = "This is evidence, not a proof that the solver is right."
NOT_IN_NOTES = ("tried", "shrunk from", "found on", "saved in", "advice")
HOW = {"wrong": "", "crashed": " (it crashes)", "hangs": " (it hangs)"}
INPUTS = {ORDINARY: "ordinary input", GIVEN: "the given data", CUT: "cut data"}


class CheckRow(NamedTuple):
    """A row of checks.csv."""

    solver: str
    inputs: str
    verdict: str
    tried: int
    instance: str
    evidence: str
    lines: str = ""


@dataclass(frozen=True)
class CheckResult:
    """What `check` found out about one solver. As text, it is what the command prints."""

    solver: str
    subject: str = ""
    """The problem and the task."""
    rounds: list[Round] = field(default_factory=list)
    """Ordinary input and then each edge case, or the given data and then what was cut from it."""
    refuted: list[str] = field(default_factory=list)
    """The proof against each brute force, known value or other solver that turned out to be wrong itself."""
    what_was_checked: str = ""
    """The answer, the solution, or both."""
    interface: str = ""
    """For code as written, how it was run and read."""
    doubt: str = ""
    """Why it cannot pass, even if no fault was found."""
    has_witness: bool = True
    """Whether there was another solver to confirm its answers."""
    opening: str = ""
    """For a model, the verdict in its own words."""
    removing: Sequence[str] = ()
    """For a model with fewer solutions and no fault, the lines that remove some, each as FILE:LINE."""
    error: str = ""
    """Why a submission could not be checked at all."""

    @property
    def faults(self) -> list[Fault]:
        """The shrunk fault of each kind of input that has one."""
        return [round_.fault for round_ in self.rounds if round_.fault and not round_.is_remark]

    @property
    def fault(self) -> Fault | None:
        """The fault that matters most."""
        return max(self.faults, key=lambda fault: fault.is_proved, default=None)

    @property
    def tally(self) -> Tally:
        return sum((round_.tally for round_ in self.rounds), Tally())

    @property
    def passed(self) -> bool:
        """Whether no fault was found, in the solver or in what checks it, and enough was checked to say so."""
        if self.error or self.faults or self.refuted:
            return False
        first = self.rounds[0]
        # Edge cases stand in for ordinary input if the options leave none, and cut data for data that is too hard.
        may_stand_in = first.tally.is_empty or (first.inputs == GIVEN and not first.tally.unread)
        return any(self.verdict_on(round_) == "ok" for round_ in (self.rounds if may_stand_in else [first]))

    def verdict_on(self, round_: Round) -> str:
        """Return `ok`, `wrong`, `crashed`, `hangs`, `remark` or `unchecked`."""
        if fault := round_.fault:
            return "unchecked" if not fault.is_proved else "remark" if round_.is_remark else fault.verdict
        return "ok" if round_.tally.checked and not (round_.tally.unread or self.doubt) else "unchecked"

    def _evidence(self, round_: Round) -> str:
        """Say why a round did not pass."""
        tally = round_.tally
        if round_.fault or self.verdict_on(round_) == "ok":
            return round_.fault.evidence if round_.fault else ""
        if tally.unread:
            return f"on {counted(len(tally.unread), 'instance')}, {_shortest_unread(tally)[1]}"
        if tally.checked:
            return self.doubt
        if tally.unconfirmed:
            why = "no other solver finished" if self.has_witness else "there is no other solver"
            return f"nothing confirms its answers: no brute force settles them, and {why}"
        if tally.unfinished:
            return "it ran out of time or memory"
        if tally.declined:
            return tally.declined.most_common(1)[0][0]
        is_blocked = any(other.fault for other in self.rounds[1:])
        return f"the options {'and the faults above ' if is_blocked else ''}leave no such instance"

    @property
    def rows(self) -> list[CheckRow]:
        if self.error:
            return [CheckRow(self.solver, ORDINARY, "unchecked", 0, "", self.error)]
        return [
            CheckRow(
                round_.fault.solver if self.opening and round_.fault else self.solver,
                round_.inputs,
                self.verdict_on(round_),
                round_.tally.checked.total() + bool(round_.fault),
                _example(round_),
                self._evidence(round_),
                " ".join(round_.fault.lines if round_.fault else self.removing if round_ is self.rounds[0] else ()),
            )
            for round_ in self.rounds
        ]

    @property
    def verdict(self) -> str:
        if self.error:
            return "not checked"
        first = self.rounds[0]
        verdict, inputs = self.verdict_on(first), INPUTS[first.inputs]
        if verdict in HOW:
            how = " (its solutions are valid, but not always the best)" if first.gaps else HOW[verdict]
            return f"wrong on {inputs}{how}"
        if first.fault:
            return f"in a dispute on {inputs}"
        if verdict == "ok":
            return f"no fault on {inputs}"
        if first.inputs == GIVEN and self.passed:
            return f"no fault on {INPUTS[CUT]}, but not checked on {inputs}"
        return f"{'only partly' if first.tally.checked else 'not'} checked on {inputs}"

    @property
    def note(self) -> str:
        """What can be handed back to the solver's author: the faults, without our advice on options."""
        return self._text(is_note=True)

    def __str__(self) -> str:
        return self._text(is_note=False)

    def _text(self, is_note: bool) -> str:
        if self.error:
            return f"{self.solver}: not checked\n{self.error}"
        first, *others = self.rounds
        headline = f"{self.solver}: {self.verdict}, for {self.subject}"
        headline += f". Checked: {self.what_was_checked}" if self.what_was_checked else ""
        facts = {name: text for name, text in self._facts(first).items() if not (is_note and name in NOT_IN_NOTES)}
        paragraphs = [[headline, *fact_lines(facts)]]
        if self.opening:
            paragraphs = [
                [self.opening, *([f"It does not pass, as {self.doubt}."] if self.doubt and not self.faults else [])]
            ]
        elif others:
            heading = "Smaller instances, cut from the data:" if first.inputs == GIVEN else "Edge cases:"
            paragraphs.append([heading, *fact_lines({other.inputs: self._brief(other, is_note) for other in others})])
        paragraphs += [self.interface.splitlines(), [] if is_note else self._remarks()]
        paragraphs[-1] += [NO_PROOF] if self.passed else []
        return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)

    def _facts(self, first: Round) -> dict[str, str]:
        """Describe the first round in full."""
        tally, fault = first.tally, first.fault
        if not fault:
            sizes = (f"{name} (to size {size})" if size else name for name, size in tally.largest.items())
            tried = f"{counted(tally.checked.total(), 'instance')} in {tally.seconds:.1f} s: {', '.join(sizes)}"
            facts = {"tried": tried if tally.checked else "", "reason": self._evidence(first)}
            facts["such as"] = shorten(_example(first))
            if tally.checked and (size := min((size for *_, size in tally.unread), default=0)) > TINY_SIZE:
                facts["advice"] = f"To check only the sizes on which it could be read, pass --within n=..{size - 1}"
            return facts
        facts = fault.facts | ({"saved in": "", "rerun": ""} if fault.has_test else {})
        if first.gaps:
            worse = sum(gap > 0 for gap in first.gaps)
            facts["mean gap"] = (
                f"{mean(first.gaps):.1%} from the best, over {counted(len(first.gaps), 'instance')}. "
                f"Every solution was valid, and {worse:,} {'was' if worse == 1 else 'were'} not the best."
            )
            facts["advice"] = "If it is meant as a heuristic, check it as one: add [exact=false] to its name."
        if first.within:
            facts["limit"] = f"No fault showed with --within {first.within}."
        if first.has_limit:
            facts["limit"] += " Most instances past that fail: look for a fixed array, or a small value for infinity."
        return facts

    def _brief(self, round_: Round, is_note: bool) -> str:
        """Describe a later round in one line."""
        example = shorten(_example(round_), 200)
        if not (fault := round_.fault):
            if self.verdict_on(round_) == "ok":
                return f"ok on {round_.tally.checked.total():,}"
            partly = "partly " if round_.tally.checked else ""
            return f"{partly}unchecked: {self._evidence(round_)}" + (f", such as {example}" if example else "")
        said = f"{fault.verdict} on {example}{' after earlier calls' if fault.earlier else ''}: {fault.evidence}"
        if round_.is_remark:
            return f"a remark, as most solvers are not meant for such input: {said}"
        # Ruling it out helps only if the rest could then pass.
        is_advised = not is_note and self.verdict_on(self.rounds[0]) == "ok"
        return f"{said}. To rule it out: --skip {round_.inputs}" if is_advised else said

    def _remarks(self) -> list[str]:
        tally, remarks = self.tally, []
        if self.refuted:
            remarks += ["What it was checked against is wrong. Fix that first.", *self.refuted]
        elif not (self.faults or tally.checked or self.opening):
            remarks.append(f"Nothing is known about {self.solver}: no answer could be checked.")
        if tally.unproved:
            remarks.append(f"On {tally.unproved:,} instances it claimed no proof, so only its solutions were checked.")
        if tally.unconfirmed:
            advice = "" if self.has_witness else " Name a second solver with --against."
            remarks.append(f"Not counted: {counted(tally.unconfirmed, 'answer')} that nothing confirmed.{advice}")
        # Where all instances were declined, the round's own line has said why.
        told = (round_.tally for round_ in self.rounds if round_.fault or round_.tally.checked)
        if declined := sum((other.declined for other in told), Counter[str]()):
            remarks.append(f"Declined: {declined.total():,} ({'; '.join(why for why, _ in declined.most_common(3))}).")
        if tally.unfinished:
            late = f"{len(tally.unfinished)}, first on {tally.unfinished[0]}"
            remarks.append(f"Out of time or memory, which is no fault: {late}.")
        if tally.not_reached:
            remarks.append(f"Not tried: the largest {tally.not_reached:,} of the given instances. Raise --budget.")
        if saved := [fault for fault in self.faults if fault.has_test]:
            remarks.append(f"This test fails until the solver is fixed: {saved[0].rerun}")
            remarks += ["The other faults have their tests beside it."] if len(saved) > 1 else []
        return remarks


def _shortest_unread(tally: Tally) -> tuple[str, str, int]:
    return min(tally.unread, key=lambda unread: len(unread[0]), default=("", "", 0))


def _example(round_: Round) -> str:
    """Return the instance of the fault, or else the shortest on which the output could not be read, as JSON."""
    return json.dumps(round_.fault.instance) if round_.fault else _shortest_unread(round_.tally)[0]


@dataclass(frozen=True)
class ClassResult:
    """What `check` found out about several solvers."""

    results: list[CheckResult]
    times: dict[str, str]
    """For each solver without a fault on ordinary input, its median time on the instances that `timed_on` names."""
    timed_on: str

    @property
    def passed(self) -> bool:
        return all(result.passed for result in self.results)

    @property
    def table(self) -> list[tuple[str, ...]]:
        rows: list[tuple[str, ...]] = [("solver", "verdict", "time", "faults on edge cases", "smallest counterexample")]
        for result in self.results:
            edges = ", ".join(round_.inputs for round_ in result.rounds[1:] if round_.fault and not round_.is_remark)
            example = json.dumps(result.fault.instance) if result.fault else result.error.partition("\n")[0]
            if result.rounds and not (first := result.rounds[0]).fault and first.tally.unread:
                example = f"its output could not be read on {_example(first)}"
            time = self.times.get(result.solver, "")
            rows.append((result.solver, result.verdict, time, edges, shorten(example or result.doubt, 200)))
        return rows
