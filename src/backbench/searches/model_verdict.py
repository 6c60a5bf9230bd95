"""Words what `check` found out about a model, and what `why` did. We can say that it agrees, never that it is right."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from backbench.core.errors import counted
from backbench.core.records import ANSWERS_ONLY, Notation
from backbench.core.solver import Solver
from backbench.modeling.blame import Blamed, Reason

from .examiner import shorten
from .hunt import Round
from .inputs import CUT
from .models import ModelTrial, blamed_lines, place_of, solution_lines


def opening(suspect: Solver, rounds: Sequence[Round], passed: Sequence[ModelTrial]) -> str:
    """Word the verdict, unless it is one that any problem could have, such as a crash."""
    for round_ in rounds:
        if round_.fault:
            is_diagnosed = isinstance(round_.found, ModelTrial) and round_.found.what
            return "\n".join(_fault(round_)) if is_diagnosed else ""
    has_claims = suspect.is_model and passed and not passed[0].is_heuristic
    return "\n".join(_agreement(suspect, passed)) if has_claims else ""


def _fault(round_: Round) -> Iterator[str]:
    found, shrunk, fault = round_.found, round_.failure, round_.fault
    assert isinstance(found, ModelTrial) and isinstance(shrunk, ModelTrial) and found.finding and fault
    finding, label, data = found.finding, found.culprit.label, found.case.instance
    where = f" on {_name(found)}" if data.files or data.params else ""
    if finding.kind == "engine":
        yield f"The engine is at fault{where}, and {label} is not: {found.detail}."
    else:
        yield f"{label} {found.what}{where}: {found.detail}."
    yield f"It rejects this solution, which {found.standard} accepts:" if finding.kind == "fewer" else "The solution:"
    yield from _indented(solution_lines(finding.solution))
    if finding.lines:
        yield "The objectives:" if finding.kind == "objective" else _rejected_by(finding.lines)
        yield from _indented(blamed_lines(finding.lines))

    files = sorted(os.listdir(fault.folder)) if fault.folder else []
    saved = ", ".join(os.path.join(fault.folder, file) for file in files if file.startswith(("data.", "instance.")))
    if fault.was_shrunk:
        changed = (
            f"{name} = {size} in place of {was}"
            for name, size in shrunk.sizes.items()
            if (was := found.sizes.get(name, size)) != size
        )
        smaller = ", ".join(changed) or "less data"
        yield f"The same happens with {smaller}: {saved or shorten(json.dumps(fault.instance))}"
    elif saved and where:
        yield f"The data is saved as {saved}"
    yield from (f"For a bug report: {os.path.join(fault.folder, file)}" for file in files if file.startswith("for_"))
    yield from (note for note in fault.notes if note.startswith("No test"))
    if finding.kind == "too weak" and finding.lines:
        places = ",".join(
            f"{os.path.basename(line.file)}:{line.line}" if line.is_included else str(line.line)
            for line in finding.lines
        )
        yield f"If the solution is valid, and {found.standard} only breaks a symmetry there, pass --relax {places}."
    if round_.inputs == CUT:
        yield "If the models are not meant for such data, pass --skip cut."


def _agreement(suspect: Solver, trials: Sequence[ModelTrial]) -> Iterator[str]:
    proved, tried = [trial for trial in trials if trial.is_confirmed], sum(trial.tried for trial in trials)
    if not proved:
        failed = (run for trial in trials for run in trial.runs if run.status in ("unsupported", "crashed"))
        no_proof = "no two runs ended with a proof. Raise --time-limit, or remove any gap limit"
        why = next((f"{run.solver}: {run.detail}" for run in failed), no_proof)
        yield f"{suspect.label} is not checked: {why}."
    else:
        others = dict.fromkeys(run.solver for trial in proved for run in trial.runs[1:] if run.status == "solved")
        standard = proved[0].standard
        witnesses = (
            (" and with ".join(others) or "its own check") if proved[0].is_alone else f"the reference, {standard},"
        )
        cuts = sum(trial.case.family == CUT for trial in proved)
        details = "; ".join(filter(None, [_sizes(proved), f"{cuts:,} cut from the data" if cuts else ""]))
        instances = counted(len(proved), "instance") + (f" ({details})" if details else "")
        yield f"{suspect.label} agrees with {witnesses} on {instances}."
        if none := sum(trial.runs[0].answer in ("no", 0) and trial.runs[0].solution is None for trial in proved):
            yield f"There is no solution on {none:,} of {len(proved):,}. For the reason, run `backbench why`."
    if any(trial.runs[0].cause == ANSWERS_ONLY for trial in trials):
        yield "They share no variable, so only their answers were compared."
    elif tried:
        yield f"Solutions of one model that were tried in the other: {tried:,}. None showed a fault."
    for trial in [trial for trial in proved if trial.finding][:1]:
        assert trial.finding
        yield f"It has fewer solutions on {_name(trial)}, which is no fault. This removes some:"
        yield from _indented(blamed_lines(trial.finding.lines) or [trial.finding.said])


def _name(trial: ModelTrial) -> str:
    if trial.case.family == CUT:
        return f"data cut from {os.path.basename(trial.case.name)} ({_sizes([trial])})"
    return os.path.basename(trial.case.name) if trial.case.instance.files else _sizes([trial]) or "the given data"


def _sizes(trials: Sequence[ModelTrial]) -> str:
    words = []
    for name in dict.fromkeys(name for trial in trials for name in trial.sizes):
        sizes = [trial.sizes[name] for trial in trials if name in trial.sizes]
        words.append(f"{name} = {min(sizes)}" + (f" to {max(sizes)}" if max(sizes) > min(sizes) else ""))
    return ", ".join(words)


def _rejected_by(lines: Sequence[Blamed]) -> str:
    return "This line rejects it:" if len(lines) == 1 else "These lines reject it:"


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"  {line}" for line in lines]


@dataclass(frozen=True)
class WhyResult:
    """What `why` found. As text, it is what the command prints."""

    model: str
    reason: Reason
    is_of_solution: bool

    @property
    def status(self) -> str:
        """`yes` if the model has a solution, or accepts the given one, `no` if it does not, or else `unknown`."""
        return (
            "yes"
            if self.reason.outcome.solutions
            else "no"
            if self.reason.outcome.status == "unsatisfiable"
            else "unknown"
        )

    @property
    def lines(self) -> list[str]:
        """The lines that say no, each as FILE:LINE."""
        return list(dict.fromkeys(map(place_of, self.reason.lines)))

    def __str__(self) -> str:
        return "\n".join(self._text())

    def _text(self) -> Iterator[str]:
        outcome, lines, is_minimal = self.reason
        if self.status == "unknown":
            yield f"{self.model} did not settle it: {outcome.complaint or 'the time ran out. Raise --time-limit'}."
        elif self.status == "no" and self.is_of_solution:
            yield f"{self.model} rejects the solution" + (
                f". {_rejected_by(lines)}" if lines else f": {outcome.complaint}."
            )
        elif self.status == "no":
            together = "This line allows none:" if len(lines) == 1 else "Together, these lines allow none:"
            yield f"{self.model} has no solution" + (
                f". {together}" if lines else f", even with no constraint. {outcome.complaint}".rstrip()
            )
        else:
            solution, value = outcome.solutions[-1]
            worth = "" if value is None else f", worth {Notation().answer(value)}"
            yield f"{self.model} {'accepts the' if self.is_of_solution else 'has a'} solution{worth}:"
            yield from _indented(solution_lines(solution))
            yield from ["It is valid, but the model's symmetry breaking removes it:"] if lines else []
        yield from _indented(blamed_lines(lines, most=len(lines)))
        if lines and self.status == "no" and not self.is_of_solution:
            yield (
                "Each of them is needed for this conflict. The model may have others too."
                if is_minimal
                else "Some searches ran out of time, so fewer lines may be enough."
            )
