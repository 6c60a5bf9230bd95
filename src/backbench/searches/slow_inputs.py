"""`worst`: searches for the instance of one size on which a solver does most work, or does worst against a rival.

The `Climb` samples the families, and then mutates the worst instance of each. The highest of many timings is a lucky
one, so the winner is measured afresh before it is reported and saved. Every answer on the way is judged, and a fault
ends the search, as the time of a wrong answer means nothing.
"""

import json
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from math import inf
from pathlib import Path
from random import Random
from time import monotonic
from typing import Any, NamedTuple

from backbench.as_written import describe_interface
from backbench.catalog.problems import relative_reference
from backbench.catalog.solver_names import LABEL, SolverChoice
from backbench.core.errors import InputError, blaming, counted
from backbench.core.instances import to_json
from backbench.core.records import RESOLUTION_S, Case, Run
from backbench.core.solver import Solver
from backbench.core.writing import remove_stale, require_replaceable, write_file
from backbench.running.supervisor import Supervisor

from .checking import Checker
from .examiner import Examiner, Fault, OnceEach, Trial, fact_lines, shorten
from .hunt import Progress
from .inputs import Scope, Supply, edge_cases
from .shrinking import shrink

FAMILY_SHARE, FAMILY_SEEDS = 0.2, 30
WAITING_SHARE = 0.2  # of the time, for witnesses that do not finish
MAX_MISSES = 2000
# While climbing, a rival counts as no quicker than this. Otherwise the climb seeks instances that both solve at once.
QUICK_S = 0.02
FINALISTS, TIMINGS = 3, 3
SAVED = ("rerun.txt", "instance.json", "instance.svg")


class Work(NamedTuple):
    """A solver's run on an instance, and perhaps its rival's."""

    case: Case
    run: Run
    rival_run: Run | None
    in_nodes: bool
    limit_s: float

    @property
    def time_s(self) -> float:
        """The solver's time. A run that runs out of memory, however soon, has not finished within the limit."""
        return max(self.run.time_s, self.limit_s) if self.run.ran_out else self.run.time_s

    @property
    def score(self) -> float:
        """The ratio of the times, or else the nodes or the time."""
        if self.rival_run:
            return self.time_s / self.rival_run.time_s
        return (self.run.nodes or 0) if self.in_nodes else self.time_s

    def rank(self, least_rival_s: float = RESOLUTION_S) -> tuple[bool, float]:
        """Return a key that sorts the worst last. A run that did not finish is worse than any that did."""
        if self.rival_run:
            return self.rival_run.has_finished, self.time_s / max(self.rival_run.time_s, least_rival_s)
        return self.run.ran_out, self.score

    def __str__(self) -> str:
        run, bound = self.run, "at least " if self.run.ran_out else ""
        if rival := self.rival_run:
            ratio = f"{self.score:,.0f}" if self.score >= 100 else f"{self.score:.3g}"
            times = f"{_time(run)}, against {_time(rival)}"
            return f"{bound}{ratio} times as long ({times})" if rival.has_finished else f"no ratio ({times})"
        if self.in_nodes and run.nodes is not None:
            return f"{bound}{run.nodes:,} {run.node_unit} ({_time(run)})"
        return _time(run)


def _time(run: Run) -> str:
    ending = {"timeout": "out of time after ", "memout": "out of memory after "}.get(run.status, "")
    return f"{ending}{run.time_s * 1000:,.2f} ms" + (f", {run.status}" if not ending and run.status != "solved" else "")


@dataclass
class Effort:
    """Counts of the instances that a climb tried."""

    generated: int = 0
    mutated: int = 0
    families: set[str] = field(default_factory=set)
    unconfirmed: int = 0
    """How many complete answers nothing confirmed."""
    declined: int = 0
    """These are in none of the other counts."""

    def add(self, case: Case, run: Run, is_confirmed: bool) -> None:
        if run.status == "unsupported":
            self.declined += 1
            return
        self.generated += case.generated
        self.mutated += not case.generated
        self.families.add(case.family)
        self.unconfirmed += run.status == "solved" and not is_confirmed

    def __str__(self) -> str:
        drawn = f"{counted(self.generated, 'instance')} of {counted(len(self.families), 'family', 'families')}"
        parts = [f"{drawn}, and {counted(self.mutated, 'mutation')}"]
        parts += [f"it declined {self.declined:,} more"] if self.declined else []
        parts += [f"no other answer confirmed {self.unconfirmed:,} of its answers"] if self.unconfirmed else []
        return "; ".join(parts)


@dataclass(frozen=True)
class WorstResult:
    """What `worst` found. As text, it is what the command prints."""

    subject: str
    effort: Effort
    fault: Fault | None = None
    """A wrong answer, a crash or a hang on the way, which ends the search."""
    worst: Work | None = None
    families_worst: Work | None = None
    families_median: Work | None = None
    instance: dict[str, Any] | None = None
    edge_cases: list[str] = field(default_factory=list)
    """Those that the fault's instance, or the worst one, belongs to."""
    can_skip: bool = False
    """Whether any instances are left if those are ruled out."""
    was_interrupted: bool = False
    saved: dict[str, str] = field(default_factory=dict)
    refuted: dict[str, str] = field(default_factory=dict)
    """The proof against each brute force, known value or other solver that turned out to be wrong itself."""
    interface: str = ""
    """For code as written, how it was run and read."""

    @property
    def tried(self) -> int:
        return self.effort.generated + self.effort.mutated

    def __str__(self) -> str:
        names = ",".join(self.edge_cases)
        kind = {"edge case": f"To rule it out: --skip {names}" if self.can_skip else names}
        if self.worst and self.families_worst:
            facts = {
                "worst found": str(self.worst),
                "families' worst": f"{self.families_worst}, on {self.families_worst.case.name}",
                "families' median": str(self.families_median),
                "tried": str(self.effort),
                "instance": shorten(json.dumps(self.instance)),
            }
            how = "interrupted, so not measured again" if self.was_interrupted else "measured afresh"
            lines = [f"{self.subject}, {how}", *fact_lines(facts | kind | self.saved, 18)]
        else:
            lines = [str(self.fault), *fact_lines(kind)]
        return "\n\n".join(filter(None, ("\n".join(lines), self.interface, *self.refuted.values())))


def _height(work: Work) -> tuple[bool, float]:
    return work.rank(QUICK_S)


@dataclass
class Climb:
    examiner: Examiner
    solver: Solver
    rival: Solver | None
    supply: Supply
    scope: Scope
    size: int
    budget_s: float
    progress: Progress
    failure: Trial | None = None
    sampled: list[Work] = field(default_factory=list)
    effort: Effort = field(default_factory=Effort)
    _leaders: dict[str, Work] = field(default_factory=dict)
    _in_nodes: bool | None = None
    """Whether work is measured in nodes. The first run that finishes, or reports any, decides it."""

    @property
    def leaders(self) -> list[Work]:
        """For each family, the worst instance that it or its mutations gave, worst first."""
        return sorted(self._leaders.values(), key=_height, reverse=True)

    def run(self) -> None:
        """Climb until the budget is spent, no new instance turns up, or a solver fails."""
        started = last = monotonic()
        once_each, begun, misses = OnceEach(self.examiner), set(), 0
        for case in self._cases(started):
            self.progress.spend(took_s := monotonic() - last)
            self.examiner.waiting_s += WAITING_SHARE * took_s
            last, misses = monotonic(), misses + 1
            # With nothing to show yet, each family still gets its first turn.
            is_first_round = not self.sampled and case.family not in begun
            begun.add(case.family)
            if self.failure or (last - started > self.budget_s and not is_first_round) or misses > MAX_MISSES:
                return
            fits = self.supply.problem.size_of(case.instance) in (None, self.size) and self.scope.admits(case.instance)
            if fits and (trial := once_each.examine(case, [self.solver], self.examiner.limits.time_s)):
                misses = 0
                self._record(trial)

    def _cases(self, started: float) -> Iterator[Case]:
        problem, rng = self.supply.problem, Random(self.supply.seed)
        families = [name for name in self.supply.families if problem.families[name].has_size(self.size)]
        for number in count() if families else ():
            is_enough = number >= FAMILY_SEEDS or monotonic() - started > FAMILY_SHARE * self.budget_s
            if problem.mutate and self._leaders and is_enough:
                break
            for family in families.copy():
                try:
                    yield self.supply.draw(family, self.size, number)
                except InputError:  # a parameter or the size need not suit every family
                    if len(families) == 1:
                        raise
                    families.remove(family)
        # Without a rival, nothing can be shown to be worse than a run that did not finish.
        while (ranked := self.leaders) and (self.rival or not ranked[0].run.ran_out):
            # Mostly the best line goes on, but another may have further to climb.
            parent = ranked[min(int(rng.expovariate(0.8)), len(ranked) - 1)].case
            instance = self._mutated(parent.instance, rng)
            yield replace(parent, instance=instance, name=f"a mutation of {parent.family}", generated=False)

    def _mutated(self, instance: Any, rng: Random) -> Any:
        problem = self.supply.problem
        assert problem.mutate
        with blaming(f"mutating an instance of {problem.name}"):
            for _ in range(rng.choice((1, 1, 1, 2, 2, 4))):
                with suppress(ValueError):  # a mutation may pass a limit on input
                    instance = problem.mutate(instance, rng)
                if not isinstance(instance, problem.instance):
                    raise ValueError(f"mutate must return a {problem.instance.__name__}, not {type(instance).__name__}")
        return instance

    def _record(self, trial: Trial) -> None:
        case, (run,) = trial.case, trial.runs
        self._note(trial)
        self.effort.add(case, run, trial.is_confirmed)
        if self.failure or run.status == "unsupported":
            return
        if self._in_nodes is None and (run.has_finished or run.nodes is not None):
            self._in_nodes = not self.rival and run.nodes is not None
        leader = self._leaders.get(case.family)
        if work := self._with_rival(self._work(case, run), None if case.generated else leader):
            if not (work.in_nodes or run.ran_out or (leader and _height(work) <= _height(leader))):
                work = self._timed_again(work)
            if case.generated:
                self.sampled.append(work)
            if not leader or _height(work) >= _height(leader):  # an equal height moves the climb across a plateau
                self._leaders[case.family] = work

    def measure(self, case: Case, timings: int) -> Work:
        """Run an instance afresh, judge all the runs, and return those of median time."""
        solvers: list[Solver] = []
        runs: list[Run] = []
        medians = []
        for solver in filter(None, (self.solver, self.rival)):
            own = [self._run_afresh(solver, case)]
            while len(own) < timings and own[-1].has_finished:
                own.append(self._run_afresh(solver, case))
            solvers, runs = solvers + [solver] * len(own), runs + own
            medians.append(sorted(own, key=lambda run: (run.ran_out, run.time_s))[len(own) // 2])
        self._examine(case, solvers, runs)
        return self._work(case, *medians)

    def _work(self, case: Case, run: Run, rival_run: Run | None = None) -> Work:
        return Work(case, run, rival_run, bool(self._in_nodes), self.examiner.limits.time_s)

    def _with_rival(self, work: Work, leader: Work | None) -> Work | None:
        """Add the rival's run, if there is one. Return None if it fails, or is too slow for the leader to be beaten."""
        if not self.rival:
            return work
        if (needed_s := work.time_s / _height(leader)[1] if leader else work.limit_s) < QUICK_S and leader:
            return None
        rival_run = self._examine(work.case, [self.solver, self.rival], [work.run], min(work.limit_s, 2 * needed_s))
        return work._replace(rival_run=rival_run) if rival_run.has_finished else None

    def _timed_again(self, work: Work) -> Work:
        """Take the lesser of two timings, as one that was long by chance would block its line."""
        again = self._examine(work.case, [self.solver])
        if again.time_s < work.run.time_s / 2:  # it may have remembered the answer. A new worker costs more, but cannot
            again = self._examine(work.case, [self.solver], [self._run_afresh(self.solver, work.case)])
        return work._replace(run=again) if again.has_finished and again.time_s < work.run.time_s else work

    def _run_afresh(self, solver: Solver, case: Case) -> Run:
        return self.examiner.supervisor.run(self.supply.problem, solver, case, self.examiner.limits, repeat=0)

    def _examine(
        self, case: Case, solvers: Sequence[Solver], done: Sequence[Run] = (), limit_s: float | None = None
    ) -> Run:
        """Judge the solvers' runs, making those that are not `done`, and return the last."""
        self._note(trial := self.examiner.examine(case, solvers, limit_s, done=done))
        return trial.runs[-1]

    def _note(self, trial: Trial) -> None:
        self.failure = self.failure or (trial if trial.fault else None)


class SearchInterrupted(KeyboardInterrupt):
    """Ctrl-C during the search. `result` holds the worst instance so far, which has been saved."""

    def __init__(self, result: WorstResult) -> None:
        super().__init__("the worst instance so far is kept")
        self.result = result


def find_worst(
    checker: Checker, choice: SolverChoice, against: SolverChoice | None, size: int, progress: Progress
) -> WorstResult:
    if checker.model:
        raise InputError("worst needs a problem with families of instances, which a model lacks")
    if folder := checker.folder:
        require_replaceable((folder / "worst" / name for name in SAVED), folder)
    problem, limits, (solver, task) = checker.definition, checker.limits, checker.ready(choice)
    rival = replace(checker, task=task, call=None, input=None, answer=None).ready(against)[0] if against else None
    witnesses, (supply, scope) = checker.witnesses(solver, task), checker.supply_and_scope(task)
    scope = replace(scope, skipped=scope.skipped.union(problem.remarks))
    subject = f"{solver.label}{f' against {rival.label}' if rival else ''} on {problem.name} ({task}), size {size}"
    with Supervisor() as supervisor:
        for party in (parties := dict.fromkeys(filter(None, (solver, rival, *witnesses[:1])))):
            progress.describe(f"loading {party.label}")
            supervisor.prepare(problem, party, task, limits)
        examiner = Examiner(problem, supervisor, limits, witnesses, patience_s=checker.patience_s, waiting_s=0)
        climb = Climb(examiner, solver, rival, supply, scope, size, checker.budget, progress)
        result = WorstResult(subject, climb.effort, refuted=examiner.refuted, interface=describe_interface(solver))
        try:
            progress.describe("climbing")
            climb.run()
            progress.describe("measuring")
            found = result if climb.failure else _measured(climb, result)
            picture = _picture(climb, found.worst, witnesses) if found.worst and folder else None
        except KeyboardInterrupt:
            if climb.failure or not climb.sampled or not climb.leaders:
                raise
            found = _so_far(climb, result)
            raise SearchInterrupted(_saved(climb, found, _picture(climb, climb.leaders[0], []), folder)) from None
        if failure := climb.failure:
            others = [party for party in parties if party != failure.culprit]
            shrunk = shrink(replace(examiner, waiting_s=inf), failure, others, supply, scope)
            return _with_instance(
                climb, replace(result, fault=checker.save(examiner, shrunk, with_transcript=True)), shrunk.case
            )
        return _saved(climb, found, picture, folder)


def _measured(climb: Climb, result: WorstResult) -> WorstResult:
    """Add the worst instance, and the families' worst and median, all measured afresh."""
    if not climb.sampled:
        raise InputError(_why_nothing(climb))
    ranked = sorted(climb.sampled, key=Work.rank, reverse=True)
    of_families, typical = _greatest(climb, ranked), climb.measure(ranked[len(ranked) // 2].case, TIMINGS)
    mutations = [work for work in climb.leaders if not work.case.generated]
    found = max(of_families, _greatest(climb, mutations), key=Work.rank) if mutations else of_families
    result = replace(result, worst=found, families_worst=of_families, families_median=typical)
    return _with_instance(climb, result, found.case)


def _so_far(climb: Climb, result: WorstResult) -> WorstResult:
    """Add the same figures as the climb measured them."""
    ranked, found = sorted(climb.sampled, key=_height, reverse=True), climb.leaders[0]
    result = replace(result, worst=found, families_worst=ranked[0], families_median=ranked[len(ranked) // 2])
    return _with_instance(climb, replace(result, was_interrupted=True), found.case)


def _with_instance(climb: Climb, result: WorstResult, case: Case) -> WorstResult:
    problem, scope = climb.supply.problem, climb.scope
    kinds = edge_cases(problem, case.instance)
    can_skip = bool(kinds and climb.supply.sizes_for(replace(scope, skipped=scope.skipped.union(kinds))))
    return replace(result, instance=problem.fields_of(case.instance), edge_cases=kinds, can_skip=can_skip)


def _greatest(climb: Climb, ranked: list[Work]) -> Work:
    """Pick the worst case by one measurement and report another, as the highest of several timings is a lucky one."""
    best = max((climb.measure(work.case, 1) for work in ranked[:FINALISTS]), key=Work.rank)
    climb.examiner.waiting_s = max(0.0, climb.examiner.waiting_s)  # what is reported gets its witnesses
    return climb.measure(best.case, TIMINGS)


def _why_nothing(climb: Climb) -> str:
    name, effort = climb.supply.problem.name, climb.effort
    if climb.rival and effort.generated:
        return f"{climb.rival.label} finished none of the {effort.generated:,} instances of size {climb.size}"
    if effort.declined:
        return f"{climb.solver.label} declined all {effort.declined:,} instances of size {climb.size}"
    return f"no family of {name} has an instance of size {climb.size} that is within the options"


def _saved(climb: Climb, result: WorstResult, svg: str | None, results: Path | None) -> WorstResult:
    if not (results and result.worst):
        return result
    folder = results / "worst"
    rerun, file, picture = (folder / name for name in SAVED)
    command = _command(climb, file)
    go_back = f'cd "$(dirname "$0")"/{shlex.quote(os.path.relpath(Path.cwd(), folder.resolve()))}'
    script = (
        f"{go_back}\n{command}" if command else "# No command can name a function that is not at the top of a file."
    )
    write_file(rerun, f"{script}\n", results)
    write_file(file, f"{to_json(climb.supply.problem, result.worst.case.instance)}\n", results)
    remove_stale(picture, results)
    if svg:
        write_file(picture, svg, results)
    saved = {"saved as": f"{file}, with {picture.name}" if svg else str(file)}
    return replace(result, saved=saved | ({"rerun": command} if command else {}))


def _command(climb: Climb, file: Path) -> str:
    """Return the command that runs the solvers on the file under the same limits, if they can be named."""
    problem, limits, solvers = climb.supply.problem, climb.examiner.limits, [*filter(None, (climb.solver, climb.rival))]
    if not all(solver.relative_spec for solver in solvers):
        return ""
    words = ["backbench", "compare" if climb.rival else "solve", relative_reference(problem), str(file)]
    words += ["--task", climb.supply.task]
    if climb.rival:
        words += ["--solvers", ",".join(map(_labelled, solvers)), "--out", str(file.with_name("results"))]
    else:
        words += ["--solver", climb.solver.relative_spec]
    return shlex.join([*words, "--time-limit", f"{limits.time_s:g}", "--memory-limit", f"{limits.memory_bytes >> 20}M"])


def _labelled(solver: Solver) -> str:
    is_label = solver.label != solver.relative_spec and LABEL.fullmatch(f"{solver.label}=")
    return f"{solver.label}={solver.relative_spec}" if is_label else solver.relative_spec


def _picture(climb: Climb, found: Work, witnesses: Sequence[Solver]) -> str | None:
    """Draw the instance with a solution, if it has one or a witness finds one, or else alone."""
    examiner, case = climb.examiner, found.case
    problem, solutions = examiner.problem, [run.solution for run in (found.run, found.rival_run) if run]
    for witness in () if any(solutions) else witnesses[:1]:
        task = "find" if case.task == "count" and "find" in problem.tasks else case.task
        solutions.append(examiner.supervisor.run(problem, witness, replace(case, task=task), examiner.limits).solution)
    with blaming(f"drawing an instance of {problem.name}"):
        if problem.draw and (solution := next(filter(None, solutions), None)):
            return problem.draw(case.instance, solution, case.notation)
        return problem.sketch(case.instance) if problem.sketch else None
