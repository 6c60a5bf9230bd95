"""Makes a fault small, and saves it as a regression test.

`shrink` takes simpler instances for as long as the same solver fails on them in the same way. It then makes sure that
the fault also shows in a new process. `save` writes a test only after `first_complaint`, which is what the test
calls, has been seen to fail. `check` does this for each fault that it finds, and `compare` for its failed runs.
"""

import json
import os
import re
import runpy
import shlex
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import chdir
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from time import monotonic
from types import SimpleNamespace
from typing import Any, NamedTuple

from backbench.as_written import doubt_about, was_unreadable
from backbench.catalog.problems import relative_reference
from backbench.catalog.solver_names import choose_solver, choose_solvers
from backbench.core.errors import InputError, blaming
from backbench.core.instances import to_json
from backbench.core.problem import Problem
from backbench.core.records import Case, Known, Limits
from backbench.core.solver import Solver
from backbench.core.writing import write_file
from backbench.problems.steps import spans, without
from backbench.running.supervisor import Supervisor

from .examiner import Examiner, Fault, OnceEach, Trial, shorten
from .inputs import Scope, Supply

BUDGET_S = 10.0  # for each fault
EXPERIMENT_BUDGET_S = 60.0
SEEDS = 10
MAX_EARLIER_CALLS = 300
TEST_LIMIT_S = 10.0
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
{options}    )
'''


def shrink(examiner: Examiner, found: Trial, rivals: Sequence[Solver], supply: Supply, scope: Scope) -> Trial:
    """Shrink a trial's fault within its kind of input and `scope`. `rivals` are the solvers that it may dispute."""
    assert found.fault
    if found.fault.verdict == "hangs":  # its instance is tiny already, and each step would cost a wait
        return found
    examiner, scope = replace(examiner, patience_s=None), scope.around(found.case.instance)
    parties, deadline = [found.culprit, *rivals], monotonic() + BUDGET_S
    with blaming(f"shrinking an instance of {examiner.problem.name}"):
        best = _smallest(examiner, found, parties, supply, scope, deadline)
    assert best.fault
    was_shrunk = best.case.instance != found.case.instance
    shrunk = replace(best.fault, found_on=found.case.name, was_shrunk=was_shrunk)
    unfinished = "It could not be shrunk to the end."
    note = unfinished if monotonic() > deadline else "" if supply.problem.shrink else "The problem has no `shrink`."

    suspects = _suspects(best, parties)
    if _first_failure(examiner, suspects, [best.case]):
        return replace(best, fault=shrunk.with_note(note) if note else shrunk)
    if _first_failure(examiner, suspects, [found.case]):
        return replace(found, fault=found.fault.with_note(unfinished))
    others = [case for case in supply.sample if scope.admits(case.instance)][:MAX_EARLIER_CALLS]
    if stateful := _after_fewest_calls(examiner, suspects, [*others, found.case, best.case]):
        return stateful
    fault = replace(shrunk, repeats=False).with_note("In a new process it did not fail again, so it may be random.")
    return replace(best, fault=fault)


def _smallest(
    examiner: Examiner, best: Trial, parties: Sequence[Solver], supply: Supply, scope: Scope, deadline: float
) -> Trial:
    """Take the first simpler instance that keeps the fault, again and again."""
    run, once_each = best.runs[best.at_fault], OnceEach(examiner)
    # A step that makes the solver much slower is not worth waiting for.
    limit_s = min(examiner.limits.time_s, max(1.0, 3 * run.time_s))
    if run.status == "timeout":  # it was at fault before its time was up, and would use all that it gets
        limit_s = min(limit_s, run.time_s)
    simpler = _simpler(best.case, supply)
    while monotonic() <= deadline and (case := next(simpler, None)):
        if case.instance != best.case.instance and scope.admits(case.instance):
            trial = once_each.examine(case, _suspects(best, parties), limit_s)
            if trial and _keeps(trial.fault, best.fault):
                best, simpler = trial, _simpler(case, supply)
    return best


def _suspects(best: Trial, parties: Sequence[Solver]) -> Sequence[Solver]:
    """Return the solvers to run: all those in a dispute, or only the failing one once it is known."""
    return [best.culprit] if best.fault and best.fault.is_proved else parties


def _keeps(new: Fault | None, old: Fault | None) -> bool:
    """Whether a fault is the same as before, or settles its dispute."""
    if not (new and old):
        return False
    return (new.kind, new.lines) == (old.kind, old.lines) or (old.verdict, new.verdict) == ("disputed", "wrong")


def _simpler(case: Case, supply: Supply) -> Iterator[Case]:
    problem = supply.problem
    if case.generated and problem.families[case.family].parameters.keys() & supply.params:
        # Only the family knows what its parameters mean, so it must make the smaller instances too.
        smaller = [size for size in supply.sizes(case.family) if size < (case.size or 0)]
        yield from supply.cases(case.family, smaller, SEEDS)
    elif problem.shrink:
        yield from (Case(case.task, step, size=problem.size_of(step)) for step in problem.shrink(case.instance))


def _first_failure(
    examiner: Examiner, suspects: Sequence[Solver], cases: Sequence[Case]
) -> tuple[Sequence[Case], Trial] | None:
    """Run the cases in turn in a new process. Return the first trial with a fault, after the cases before it."""
    for solver in suspects:
        examiner.supervisor.retire(solver)
    deadline = monotonic() + BUDGET_S
    for index, case in enumerate(cases):
        if (trial := examiner.examine(case, suspects, warm=False)).fault:
            return cases[:index], trial
        if monotonic() > deadline:
            break
    return None


def _after_fewest_calls(examiner: Examiner, suspects: Sequence[Solver], cases: Sequence[Case]) -> Trial | None:
    """Look for a fault that needs earlier calls, and drop all of those calls that it can do without."""
    deadline = monotonic() + BUDGET_S
    if not (failure := _first_failure(examiner, suspects, cases)):
        return None
    earlier, trial = failure
    while monotonic() < deadline:
        shorter = [[*without(earlier, span), trial.case] for span in spans(len(earlier))]
        tries = (_first_failure(examiner, suspects, calls) for calls in shorter if monotonic() < deadline)
        if not (failure := next(filter(None, tries), None)):
            break
        earlier, trial = failure
    assert trial.fault
    fault = replace(trial.fault, earlier=[json.loads(to_json(examiner.problem, case.instance)) for case in earlier])
    note = "It fails only after those earlier calls, so it keeps state from one call to the next."
    return replace(trial, fault=fault.with_note(note) if earlier else fault)


def save(problem: Problem[Any], trial: Trial, limits: Limits, out: Path | None, against: str = "") -> Fault:
    """Save a trial's fault in the results folder, if there is one. `against` names a witness that the test needs."""
    assert trial.fault
    if not out:
        return trial.fault
    fault, spec = trial.fault, trial.culprit.relative_spec
    written = json.dumps(fault.instance)
    # The hash keeps one fault from replacing another, and makes the test modules' names unique.
    digest = sha256(ascii((spec, fault.task, written, fault.earlier)).encode()).hexdigest()[:8]
    label = re.sub(r"[^a-z0-9]+", "_", f"{problem.name}_{fault.solver}".lower())[:60] + f"_{digest}"
    folder = out / "failures" / label
    try:
        write_file(folder / "instance.json", written + "\n", out)
        fault = replace(fault, folder=str(folder))
        if not fault.is_proved:  # no test can say which side must be fixed
            return fault
        options = _failing_options(problem, trial, limits, against)
        test = TEST.format(
            label=label,
            folder=os.path.relpath(Path.cwd(), folder.resolve()),
            problem=relative_reference(problem),
            solver=spec,
            options="".join(f"        {name}={value!r},\n" for name, value in options.items()),
        )
        write_file(folder / f"test_{label}.py", test, out)
    except InputError as error:
        return fault.with_note(f"No test was saved: {error}.")
    return replace(fault, has_test=True, rerun=f"backbench rerun {shlex.quote(str(folder))}")


def _failing_options(problem: Problem[Any], trial: Trial, limits: Limits, against: str) -> dict[str, object]:
    """Return the options with which `assert_solves` was seen to fail, or raise InputError if there are none."""
    fault, spec = trial.fault, trial.culprit.relative_spec
    assert fault
    if not spec:
        raise InputError("it needs a top-level function in a file that can be imported")
    if fault.verdict != "hangs":  # a test that waits for a hang should not wait longer than the hunt did
        limits = replace(limits, time_s=max(limits.time_s, TEST_LIMIT_S))
    known = None if trial.right_answer is None else Known(trial.right_answer, "this test")
    earlier = [Case(trial.case.task, problem.instance(**fields)) for fields in fault.earlier]
    witnesses = choose_solvers(problem, [against] if against else [])
    solver, case = choose_solver(problem, spec), replace(trial.case, known=known)
    if not fault.repeats or not first_complaint(problem, solver, [case], limits, earlier, witnesses):
        raise InputError("it would not fail every time")
    options = {"task": fault.task, "expected": trial.right_answer, "time_limit": limits.time_s}
    optional = {"threads": limits.threads, "after": fault.earlier, "against": against}
    return options | {name: value for name, value in optional.items() if value}


def first_complaint(
    problem: Problem[Any],
    solver: Solver,
    cases: Sequence[Case],
    limits: Limits,
    earlier: Sequence[Case] = (),
    against: Sequence[Solver] = (),
) -> str | None:
    """Run a solver in a new process, on the `earlier` cases first. Say why it does not pass on one of `cases`."""
    witnesses = [*against, *choose_solvers(problem, problem.solvers)]
    with Supervisor() as supervisor:
        examiner = Examiner(problem, supervisor, limits, witnesses, witness_limit_s=limits.time_s)
        for case in earlier:
            supervisor.run(problem, solver, case, limits, warm=False)
        for case in cases:
            if complaint := _complaint(examiner.examine(case, [solver], warm=False), examiner.refuted):
                return f"{solver.label} fails on {shorten(to_json(problem, case.instance))}: {complaint}"
    return f"{solver.label} could not be checked: {doubt}" if (doubt := doubt_about(solver)) else None


def _complaint(trial: Trial, refuted: Container[str]) -> str:
    (run,), known = trial.runs, trial.case.known
    if trial.fault:
        return trial.fault.evidence
    if was_unreadable(run):
        return run.detail
    if not (trial.is_finished or trial.is_heuristic):
        return f"it runs out of {'memory' if run.status == 'memout' else 'time'}"
    if run.status == "solved" and known and known.basis in refuted and run.answer != known.answer:
        return f"it answers {run.answer}, not {known.answer}"
    if run.status == "solved" and not trial.is_confirmed and run.solution is None:
        return f"it answers {run.answer}, and nothing confirms that. Give the right answer as `expected`"
    return ""


def run_saved_test(folder: Path) -> str | None:
    """Run the test that `save` wrote in a folder, without pytest. Return its complaint, or None if it passes."""
    files = [folder] if folder.is_file() else sorted(folder.glob("test_*.py"))
    with blaming(str(folder)), chdir("."):
        scopes = [runpy.run_path(str(file.resolve())) for file in files if file.suffix == ".py"]
        if not (tests := [test for scope in scopes for name, test in scope.items() if name.startswith("test_")]):
            raise InputError(f"there is no saved test in {folder}; name a folder under failures/ in the results folder")
        try:
            for test in tests:
                test(SimpleNamespace(chdir=os.chdir))  # all that it uses of pytest's monkeypatch
        except AssertionError as complaint:
            return str(complaint) or "an assertion fails"
    return None


class FailedRun(NamedTuple):
    problem: Problem[Any]
    case: Case
    solvers: list[Solver]
    """All the solvers that ran on the instance."""
    label: str
    kind: str


def shrink_failures(
    failures: Iterable[FailedRun], supervisor: Supervisor, limits: Limits, out: Path | None, params: Mapping[str, Any]
) -> list[Fault]:
    """Shrink and save one of an experiment's failures for each solver and kind. They come smallest instance first."""
    smallest: dict[tuple[str, ...], tuple[FailedRun, list[str]]] = {}
    for run in failures:
        culprit = "" if run.kind == "disputed" else run.label
        first, labels = smallest.setdefault((run.problem.name, run.case.task, culprit, run.kind), (run, []))
        if first.case is run.case:
            labels.append(run.label)

    faults: dict[str, Fault] = {}
    deadline = monotonic() + EXPERIMENT_BUDGET_S
    for (problem, case, solvers, _, kind), labels in smallest.values():
        if monotonic() > deadline:
            break
        suspects = [solver for solver in solvers if solver.label in labels]
        others = [solver for solver in solvers if solver not in suspects]
        witnesses = list(dict.fromkeys([*others, *choose_solvers(problem, problem.solvers)]))
        examiner = Examiner(problem, supervisor, limits, witnesses)
        # Any of the others may hold the evidence against a wrong answer, so they run once more too.
        trial = examiner.examine(case, suspects + others if kind in ("missed", "overstated", "bound") else suspects)
        if trial.fault and trial.culprit in suspects:
            rivals = [solver for solver in suspects if solver != trial.culprit]
            fault = save(problem, shrink(examiner, trial, rivals, *_origin(problem, case, params)), limits, out)
            faults.setdefault(repr((fault.solver, fault.task, fault.instance)), fault)
    return list(faults.values())


def _origin(problem: Problem[Any], case: Case, params: Mapping[str, Any]) -> tuple[Supply, Scope]:
    """Return the family that a case came from, or for a file the first one, and the fields that must stay."""
    if not case.generated:  # a field that a file lacks was given to complete it, not to narrow anything
        return Supply(problem, case.task, list(problem.families)[:1], {}), Scope(problem)
    params = {**params, **case.swept}
    pinned = {name: getattr(case.instance, name) for name in params if name in problem.field_names}
    return Supply(problem, case.task, [case.family], params), Scope(problem, pinned=pinned)
