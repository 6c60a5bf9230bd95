"""Checks solvers where a model defines the problem, and says which line is wrong.

The `ModelExaminer` stands in for the usual one, so the hunt, the shrinker and the saved test work as for any problem.
It adds three things. It has the reference read each cut of the data. It turns a conflict between runs into a diagnosis
with lines. And where the runs agree, it tries varied solutions of each model in the other, as a missing constraint
often leaves the optimum as it was. The work on the models themselves is in `modeling.blame`, and is done by a worker.

A model that is checked alone is held to itself: without its marked constraints, and on other engines and settings.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

from backbench.catalog.revisions import as_named
from backbench.core.errors import InputError, counted
from backbench.core.instances import to_json
from backbench.core.problem import Problem
from backbench.core.records import ANSWERS_ONLY, Case, Limits, Notation, Run
from backbench.core.solver import Solver, write_settings
from backbench.core.values import Assignment, solution_text, to_plain
from backbench.judging.judge import judge
from backbench.modeling import blame, cutting
from backbench.modeling.blame import Blamed, Finding, Reason, Unmarked
from backbench.modeling.cutting import Cutter, Party
from backbench.modeling.model import Data
from backbench.modeling.problem import model_of, model_problem, relaxed_lines, relaxing
from backbench.modeling.solvers import ModelSolver
from backbench.running.supervisor import Supervisor, WorkerDied

from .examiner import Examiner, Fault, Trial, failure_of, shorten
from .inputs import CUT

T = TypeVar("T")

CALL_S = 120.0
ITSELF = "the model without its marked constraints"
UNMARKED_SYMMETRY = 'If those lines only break a symmetry, mark them so, or name the problem as "MODEL[relax=LINE]".'
MAX_LINES_SHOWN, MAX_VARIABLES_SHOWN, MAX_WIDTH = 8, 12, 200


@dataclass(frozen=True)
class ModelTrial(Trial):
    finding: Finding | None = None
    """The evidence for the fault. Without a fault, a solution that the suspect lacks, which does no harm."""
    what: str = ""
    """The fault in a few words, as in "loses the optimum"."""
    detail: str = ""
    tried: int = 0
    """How many solutions were tried in both models."""
    sizes: Mapping[str, int] = field(default_factory=dict)
    standard: str = ""
    """Names what the solver at fault, or else the suspect, is held to."""

    @property
    def is_alone(self) -> bool:
        return self.standard == ITSELF


def examiner_for(
    problem: Problem[Any],
    supervisor: Supervisor,
    limits: Limits,
    suspect: Solver,
    witnesses: Sequence[Solver],
    cases: Sequence[Case],
    **options: Any,
) -> Examiner:
    """Return the examiner for a kind of problem. Its `problem` is the one to go on with, as a model's gains cuts."""
    if not (reference := model_of(problem)):
        return Examiner(problem, supervisor, limits, witnesses, **options)
    model = reference[0]
    if is_alone := _party(suspect) == reference:
        has_marks = model.unmarked_settings() or relaxed_lines(problem)
        unmarked = [Unmarked(f"{suspect.label} without its marked constraints", "", model)] if has_marks else []
        variations = [tuple(sorted(variation.items())) for variation in model.variations()]
        varied = [replace(suspect, label=model.label + write_settings(own), settings=own) for own in variations]
        witnesses = [*unmarked, *witnesses, *varied]
        problem = model_problem(relaxing(problem.reference, ["redundant"])) if has_marks else problem
    longer = replace(limits, time_s=CALL_S)
    try:
        supervisor.call(problem, None, longer, blame.require_relaxed, cases[0].instance)
        cutter = Cutter(
            model, supervisor.call(problem, None, longer, cutting.indexing_of, reference, cases[0].instance)
        )
    except WorkerDied as error:
        raise InputError(f"{model.label} cannot be loaded: {error}") from None
    problem = replace(problem, shrink=cutter.cuts) if cutter.sizes(cases[0].instance) else problem
    parties = [*witnesses, suspect]
    return ModelExaminer(
        problem, supervisor, limits, parties, cutter=cutter, uncut=cases[0].instance, is_alone=is_alone, **options
    )


def _party(solver: Solver) -> Party | None:
    return (solver.model, solver.model_settings) if isinstance(solver, ModelSolver) else None


def _reference(problem: Problem[Data]) -> Party:
    reference = model_of(problem)
    assert reference
    return reference


@dataclass(kw_only=True)
class ModelExaminer(Examiner):
    """Its witnesses may be at fault too, so every trial has them among its suspects."""

    cutter: Cutter
    uncut: Data
    """Some of the given data, which shows its format, and the warnings that are nothing new."""
    is_alone: bool
    """Whether the suspect is the reference itself."""
    shrinking_s: float = 20.0
    exploring_s: float | None = None
    """How long to try varied solutions on an instance, beyond the first few. With None, none are tried."""
    seed: int = 0
    suggested: dict[str, Assignment] = field(default_factory=dict)
    """For an instance, as JSON, a solution that has shown a fault."""
    passed: list[ModelTrial] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)
    """What kept a worker from comparing the models."""

    @property
    def removing(self) -> list[str]:
        """The first lines that were seen to remove solutions without harm."""
        findings = (trial.finding for trial in self.passed if trial.finding)
        return next((list(dict.fromkeys(map(place_of, finding.lines))) for finding in findings), [])

    def for_shrinking(self, found: Trial) -> "ModelExaminer":
        # These two show in the runs. For the others, a cut may need a fresh solution.
        is_in_runs = found.fault and found.fault.kind in ("too strong", "engine")
        return replace(self, exploring_s=None if is_in_runs or self.exploring_s is None else 0, passed=[])

    def examine(
        self,
        case: Case,
        suspects: Sequence[Solver],
        time_limit_s: float | None = None,
        *,
        warm: bool = True,
        done: Sequence[Run] = (),
    ) -> ModelTrial:
        parties = list(dict.fromkeys([*suspects, *self.witnesses]))
        if not (data := self._read(case.instance, parties)):
            return ModelTrial(case, suspects, [Run(status="unsupported", cause=CUT)], None, False)
        case, limits = replace(case, instance=data), replace(self.limits, time_s=time_limit_s or self.limits.time_s)
        key = to_json(self.problem, data)
        outside = [*self._references(case), *self._as_runs(case, self.suggested.get(key))]
        trial = self._run(case, parties, len(suspects), limits, outside)
        if not trial.fault and (suspect := _party(parties[0])) and trial.runs[0].status != "unsupported":
            trial = self._explored(trial, suspect, self.suggested.get(key))
        trial = replace(trial, sizes=self.cutter.sizes(data), standard=self._standard(trial.culprit))
        if trial.fault and trial.finding:
            self.suggested[key] = trial.finding.solution
        elif not trial.fault:
            self.passed.append(trial)
        return trial

    def _run(self, case: Case, parties: list[Solver], least: int, limits: Limits, outside: list[Run]) -> ModelTrial:
        """Run the first few parties, and then more until a fault shows, or the first one's claim is settled."""
        runs: list[Run] = []
        for solver in parties:
            if self.is_alone and not runs and isinstance(solver, ModelSolver):  # to meet what its author meets
                solver = replace(solver, model=replace(solver.model, is_guarded=False))
            runs.append(self.supervisor.run(self.problem, solver, case, limits))
            ruling = judge(self.problem, case, runs, outside)
            failures = {
                index: failure
                for index, (run, verdict) in enumerate(zip(runs, ruling.verdicts))
                if (failure := failure_of(case, run, verdict, hangs=False))
                and (index < least or failure[0] != "crashed")  # a witness that crashes only confirms nothing
            }
            has_claim = runs[0].status == "solved" or runs[0].bound is not None
            is_settled = runs[-1].status == "solved" and runs[-1].source != runs[0].source
            if len(runs) >= least and (failures or is_settled or not has_claim):
                break
        # To the judge, two runs of one model are one witness. Here they are what is asked about.
        has_second = runs[0].status == "solved" and any(run.status == "solved" for run in runs[1:])
        is_confirmed = ruling.verdicts[0].confirmed or has_second
        is_heuristic = not runs[0].is_exact or (runs[0].status == "unproved" and not parties[0].is_model)
        trial = ModelTrial(case, parties[: len(runs)], runs, ruling.right_answer, is_confirmed, is_heuristic)
        if not failures:
            return trial
        index = min(failures, key=lambda index: failures[index][0] == "disputed")
        trial = replace(trial, at_fault=index, fault=self._with_inputs(trial, index, *failures[index]))
        finding = self._conflict(trial, [*outside, *runs]) if failures[index][0] == "wrong" else None
        return self._diagnosed(trial, finding) if finding else trial

    def _conflict(self, trial: ModelTrial, runs: Sequence[Run]) -> Finding | None:
        """Fix the solution that convicts a run in both models, to see what is to blame."""
        run, party, data = trial.runs[trial.at_fault], _party(trial.culprit), trial.case.instance
        if run.rejected is not None:
            return self._call(blame.compare_on, data, party, run.rejected, "reported")
        if not party or (run.flaw and run.solution is None):
            return None
        if run.flaw:
            return self._call(blame.compare_on, data, party, run.solution, "")
        others = [other for other in runs if other is not run and other.solution is not None]
        others.sort(key=lambda other: other.value or 0, reverse=not self.problem.minimize)
        missed = [other.solution for other in others]
        if trial.case.task == "count":
            listed = set(run.listed) if run.digest is not None and len(run.listed) == run.answer else None
            missed = [found for other in others for found in other.listed if listed is not None and found not in listed]
        return self._call(blame.compare_on, data, party, missed[0], "impossible") if missed else None

    def _explored(self, trial: ModelTrial, suspect: Party, suggested: Assignment | None) -> ModelTrial:
        has_nothing_to_try = suspect == _reference(self.problem) and not any(
            isinstance(witness, Unmarked) for witness in self.witnesses
        )
        if has_nothing_to_try or trial.runs[0].cause == ANSWERS_ONLY or (self.exploring_s is None and not suggested):
            return trial
        best = [run.solution for run in trial.runs[1:2] if run.solution is not None]
        arguments = trial.case.instance, suspect, [suggested] if suggested else best, self.exploring_s, self.seed
        finding, tried = self._call(blame.explore, *arguments) or (None, 0)
        trial = replace(trial, finding=finding, tried=tried)
        is_fault = finding and (finding.kind != "fewer" or trial.case.task == "count")
        return self._diagnosed(trial, finding) if finding and is_fault else trial

    def _diagnosed(self, trial: ModelTrial, finding: Finding) -> ModelTrial:
        kind = "too strong" if finding.kind == "fewer" else finding.kind
        what, detail = self._in_words(trial, finding)
        fault = self._with_inputs(trial, trial.at_fault, "wrong", kind, f"it {what}: {detail}")
        transcript = {
            "solution": "\n".join(solution_lines(finding.solution)),
            "lines": "\n".join(blamed_lines(finding.lines)),
        }
        fault = replace(fault, lines=list(dict.fromkeys(map(place_of, finding.lines))), transcript=transcript)
        if kind == "too weak" and finding.lines:
            fault = fault.with_note(UNMARKED_SYMMETRY)
        return replace(trial, fault=fault, finding=finding, what=what, detail=detail)

    def _in_words(self, trial: ModelTrial, finding: Finding) -> tuple[str, str]:
        """Return what the fault is, and the detail that shows it."""
        reference = self._standard(trial.culprit)
        run, shown = trial.runs[trial.at_fault], Notation().answer
        value, worth = shown(finding.value), f", worth {shown(finding.value)}" if finding.value is not None else ""
        claim = f"nothing beats {shown(run.limit)}" if trial.case.task == "optimize" else "there is no other solution"
        claim = "there is no solution" if run.limit in ("no", 0) and run.solution is None else claim
        match finding.kind:
            case "engine" if run.rejected is not None:
                return "meets a fault in its engine", f"{finding.said} gives a solution that the model rejects"
            case "engine":
                detail = f"{finding.said} says that {claim}, yet it accepts a solution{worth}, once that is fixed"
                return "meets a fault in its engine", detail
            case "too weak":
                what = "is too weak" if trial.culprit.is_model else "gives an invalid solution"
                reason = f": {finding.said}" if finding.said and not finding.lines else ""
                return what, f"{reference} rejects a solution that it gives{reason}"
            case "objective":
                detail = f"it values a solution at {shown(finding.other_value)}, where {reference} has {value}"
                return "has another objective", detail
            case _ if trial.case.task == "count":
                return "loses solutions", f"it rejects one that {reference} accepts"
            case _ if run.limit == "no":
                return "loses every solution", f"it has none, where {reference} has one{worth}"
            case _:
                return "loses the optimum", f"{shown(run.limit)}, where {reference} has {value}"

    def _standard(self, solver: Solver) -> str:
        """Name what a solver is held to."""
        party, reference = _party(solver), _reference(self.problem)
        return (
            ITSELF
            if party == reference or (self.is_alone and party and party[0] == reference[0])
            else self.problem.name
        )

    def _with_inputs(self, trial: Trial, index: int, verdict: str, kind: str, evidence: str) -> Fault:
        """Describe a fault, with the parameters in place of the files' text."""
        data = trial.case.instance
        inputs = self.cutter.inputs(data) or dict(data.parameters)
        return replace(self.fault(trial, index, verdict, kind, evidence), instance=inputs)

    def _read(self, data: Data, solvers: Sequence[Solver]) -> Data | None:
        """Return the data as the reference reads it, or None if it is a cut that a model does not take."""
        if data.shapes:
            return data
        reference = _reference(self.problem)
        others = {party[0]: party for party in map(_party, solvers) if party and party[0] != reference[0]}
        limits, arguments = replace(self.limits, time_s=CALL_S), ([reference, *others.values()], data, self.uncut)
        with suppress(InputError, WorkerDied):
            return cast(Data | None, self.supervisor.call(self.problem, None, limits, cutting.read_cut, *arguments))
        return None

    def _as_runs(self, case: Case, solution: Assignment | None) -> list[Run]:
        """Return a solution as evidence for the judge, if the reference accepts it."""
        checked = self._call(blame.checked, case.instance, solution) if solution else None
        if not checked or case.task == "count":
            return []
        return [Run("the saved solution", solution=checked[0], value=checked[1] if case.task == "optimize" else None)]

    def _call(self, function: Callable[..., T], *arguments: Any) -> T | None:
        """Have a worker do something with the models. A failure gives None, and is noted."""
        try:
            longer = replace(self.limits, time_s=CALL_S)
            return cast(T, self.supervisor.call(self.problem, None, longer, function, *arguments))
        except (InputError, WorkerDied) as error:
            self.obstacles.append(str(error))
            return None

    def files_to_save(self, trial: Trial) -> dict[str, str]:
        data = trial.case.instance
        file = tuple(data.files[0]) if len(data.files) == 1 and not data.params else None
        # A cut is JSON, and the given data may be spread over files and --param.
        is_as_given = file and self.uncut.files and file[0] == self.uncut.files[-1][0]
        if not is_as_given and (names := list(self.cutter.inputs(data))):
            file = self._call(cutting.in_own_format, _reference(self.problem), data, names) or file
        files = {f"data{file[0]}": file[1]} if file else {"instance.json": to_json(self.problem, data) + "\n"}
        if isinstance(trial, ModelTrial) and (finding := trial.finding):
            files["solution.json"] = json.dumps(to_plain(finding.solution)) + "\n"
            files |= {f"for_the_engine{finding.exported[0]}": finding.exported[1]} if finding.exported else {}
        return files


def find_reason(problem: Problem[Data], data: Data, solution: Assignment | None, limits: Limits) -> Reason:
    """Say why the model has no solution, or rejects this one. The time limit is for each of its many searches."""
    longer = replace(limits, time_s=CALL_S + 25 * limits.time_s)
    question = (blame.why_no_solution, data) if solution is None else (blame.why_rejected, data, solution)
    with Supervisor() as supervisor:
        try:
            supervisor.call(problem, None, longer, blame.require_relaxed, data)
            return cast(Reason, supervisor.call(problem, None, longer, *question, limits.time_s))
        except WorkerDied as error:
            raise InputError(f"{problem.name} could not be examined: {error}") from None


def place_of(line: Blamed) -> str:
    return f"{as_named(line.file)}:{line.line}"


def blamed_lines(lines: Sequence[Blamed], most: int = MAX_LINES_SHOWN) -> list[str]:
    """Show each line with its place, and below it the values for which it fails."""
    shown, width = [], max((len(place_of(line)) for line in lines[:most]), default=0) + 2
    for line in lines[:most]:
        shown.append(f"{place_of(line):<{width}}{shorten(line.text, MAX_WIDTH)}")
        shown += [f"{'':<{width}}fails for {line.breach}"] if line.breach else []
    return shown + ([f"and {' '.join(map(place_of, lines[most:]))}"] if len(lines) > most else [])


def solution_lines(solution: Assignment) -> list[str]:
    lines = [shorten(line, MAX_WIDTH) for line in solution_text(solution).splitlines()]
    more = len(lines) - MAX_VARIABLES_SHOWN
    return lines[:MAX_VARIABLES_SHOWN] + ([f"and {counted(more, 'more variable')}"] if more > 0 else [])
