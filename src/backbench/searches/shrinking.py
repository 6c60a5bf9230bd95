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

from backbench.as_written import doubt_about, own_task, understand, was_unreadable
from backbench.catalog.cases import given_case
from backbench.catalog.instance_files import read_files
from backbench.catalog.models import is_model, read_model, read_solution
from backbench.catalog.options import many
from backbench.catalog.problems import choose_task, load_problem, relative_reference
from backbench.catalog.revisions import pinned_spec
from backbench.catalog.solver_names import SolverChoice, choose_solver, choose_solvers
from backbench.core.errors import InputError, blaming
from backbench.core.instances import to_json
from backbench.core.problem import Problem
from backbench.core.records import Answer, Case, Known, Limits
from backbench.core.solver import Solver
from backbench.core.writing import write_file
from backbench.problems.steps import spans, without
from backbench.running.supervisor import Supervisor

from .examiner import Examiner, Fault, OnceEach, Trial, shorten
from .inputs import Scope, Supply
from .models import ModelExaminer, examiner_for

REPLAYING_S = 10.0
EXPERIMENT_BUDGET_S = 60.0
SEEDS = 10
MAX_EARLIER_CALLS = 300
REPLAYS = 3  # to tell kept state from chance
TEST_LIMIT_S = 10.0
SOLUTION = "solution.json"
TEST = '''"""A fault that backbench found. This test fails until the solver is fixed."""

from pathlib import Path

from backbench.testing import assert_solves

HERE = Path(__file__).resolve().parent


def test_{label}(monkeypatch):
    monkeypatch.chdir(HERE / {folder!r})
    assert_solves(
        {problem!r},
        {solver!r},
        HERE / {instance!r},
{options}    )
'''


def shrink(examiner: Examiner, found: Trial, rivals: Sequence[Solver], supply: Supply, scope: Scope) -> Trial:
    """Shrink a trial's fault within its kind of input and `scope`. `rivals` are the solvers that it may dispute."""
    assert found.fault
    if found.fault.verdict == "hangs":  # its instance is tiny already, and each step would cost a wait
        return found
    examiner, scope = examiner.for_shrinking(found), scope.around(found.case.instance)
    parties, deadline = [found.culprit, *rivals], monotonic() + examiner.shrinking_s
    with blaming(f"shrinking an instance of {examiner.problem.name}"):
        best = _smallest(examiner, found, parties, supply, scope, deadline)
    assert best.fault
    was_shrunk = best.case.instance != found.case.instance
    shrunk = replace(best.fault, found_on=found.case.name, was_shrunk=was_shrunk)
    unfinished = "It could not be shrunk to the end."
    has_steps = supply.problem.shrink or supply.problem.complete  # a model's are ours to find
    note = unfinished if monotonic() > deadline else "" if has_steps else "The problem has no `shrink`."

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
                best, simpler = trial, _simpler(trial.case, supply)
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
    deadline = monotonic() + REPLAYING_S
    for index, case in enumerate(cases):
        if (trial := examiner.examine(case, suspects, warm=False)).fault:
            return cases[:index], trial
        if monotonic() > deadline:
            break
    return None


def _after_fewest_calls(examiner: Examiner, suspects: Sequence[Solver], cases: Sequence[Case]) -> Trial | None:
    """Look for a fault that needs earlier calls, and drop all of those calls that it can do without."""
    deadline = monotonic() + REPLAYING_S
    if not (failure := _first_failure(examiner, suspects, cases)):
        return None
    earlier, trial = failure
    while monotonic() < deadline:
        shorter = [[*without(earlier, span), trial.case] for span in spans(len(earlier))]
        tries = (_first_failure(examiner, suspects, calls) for calls in shorter if monotonic() < deadline)
        if not (failure := next(filter(None, tries), None)):
            break
        earlier, trial = failure
    if earlier and not _needs_earlier_calls(examiner, suspects, earlier, trial.case):
        return None
    assert trial.fault
    fault = replace(trial.fault, earlier=[json.loads(to_json(examiner.problem, case.instance)) for case in earlier])
    note = "It failed only after those earlier calls, so it seems to keep state from one call to the next."
    return replace(trial, fault=fault.with_note(note) if earlier else fault)


def _needs_earlier_calls(examiner: Examiner, suspects: Sequence[Solver], earlier: Sequence[Case], case: Case) -> bool:
    """Whether a case fails every time after those calls, and never alone. A random solver seldom does both."""
    for _ in range(REPLAYS):
        again = _first_failure(examiner, suspects, [*earlier, case])
        if not again or len(again[0]) < len(earlier) or _first_failure(examiner, suspects, [case]):
            return False
    return True


def save(examiner: Examiner, trial: Trial, out: Path | None, against: str = "") -> Fault:
    """Save a trial's fault in the results folder, if there is one. `against` names a witness that the test needs."""
    assert trial.fault
    if not out:
        return trial.fault
    fault, spec, files = trial.fault, pinned_spec(trial.culprit.relative_spec), examiner.files_to_save(trial)
    # The hash keeps one fault from replacing another, and makes the test modules' names unique.
    reference = relative_reference(examiner.problem)
    digest = sha256(ascii((reference, spec, fault.task, files, fault.earlier)).encode()).hexdigest()[:8]
    label = re.sub(r"[^a-z0-9]+", "_", f"{fault.problem}_{fault.solver}".lower())[:60] + f"_{digest}"
    folder = out / "failures" / label
    try:
        for name, text in files.items():
            write_file(folder / name, text.encode(errors="surrogateescape"), out)
        fault = replace(fault, folder=str(folder))
        if not fault.is_proved:  # no test can say which side must be fixed
            return fault
        if not spec:
            raise InputError("it needs a top-level function in a file that can be imported")
        instance, options = next(iter(files)), _test_options(trial, examiner.limits, against, SOLUTION in files)
        solution = folder / SOLUTION if SOLUTION in files else None
        if not fault.repeats or not first_complaint(reference, spec, folder / instance, solution=solution, **options):
            raise InputError("it would not fail every time")
        arguments = [f"{name}={value!r}" for name, value in options.items()]
        arguments += [f"solution=HERE / {SOLUTION!r}"] if solution else []
        test = TEST.format(
            label=label,
            folder=os.path.relpath(Path.cwd(), folder.resolve()),
            problem=reference,
            solver=spec,
            instance=instance,
            options="".join(f"        {argument},\n" for argument in arguments),
        )
        write_file(folder / f"test_{label}.py", test, out)
    except InputError as error:
        return fault.with_note(f"No test was saved: {error}.")
    return replace(fault, has_test=True, rerun=f"backbench rerun {shlex.quote(str(folder))}")


def _test_options(trial: Trial, limits: Limits, against: str, has_solution: bool) -> dict[str, Any]:
    assert trial.fault
    # A test that waits for a hang should not wait longer than the hunt did.
    time_limit = limits.time_s if trial.fault.verdict == "hangs" else max(limits.time_s, TEST_LIMIT_S)
    expected = {} if has_solution else {"expected": trial.right_answer}
    optional = {"threads": limits.threads, "after": trial.fault.earlier, "against": pinned_spec(against)}
    options = {"task": trial.fault.task, **expected, "time_limit": time_limit}
    return options | {name: value for name, value in optional.items() if value}


def first_complaint(
    problem: str | Path,
    solver: SolverChoice,
    instance: str | Path | Mapping[str, Any],
    *,
    task: str | None = None,
    expected: Answer | None = None,
    time_limit: float = TEST_LIMIT_S,
    threads: int = 1,
    after: Iterable[Mapping[str, Any]] = (),
    against: SolverChoice | None = None,
    solution: str | Path | None = None,
) -> str | None:
    """Run a solver in a new process, and say why it does not pass. The arguments are those of `assert_solves`."""
    limits, paths = Limits(time_limit, threads=threads), [str(instance)] if isinstance(instance, str | Path) else []
    given = [] if paths else [instance]
    read = read_model(problem, paths, limits, task=task, instances=given) if is_model(problem) else None
    definition = read.problem if read else load_problem(problem)
    suspect = choose_solver(definition, solver)
    suspect = understand(definition, suspect, choose_task(definition, task) if task else None, limits)
    chosen = choose_task(definition, task or own_task(suspect))
    if read:
        cases = read.cases
    else:
        cases = (
            read_files(definition, chosen, paths, {}).cases
            if paths
            else [given_case(definition, chosen, instance, "the instance")]
        )
    cases = cases if expected is None else [replace(case, known=Known(expected, "this test")) for case in cases]
    witnesses = [understand(definition, other, chosen, limits) for other in choose_solvers(definition, many(against))]
    witnesses += choose_solvers(definition, definition.solvers)
    with Supervisor() as supervisor:
        examiner = examiner_for(definition, supervisor, limits, suspect, witnesses, cases, witness_limit_s=time_limit)
        if isinstance(examiner, ModelExaminer):
            examiner.exploring_s = None if solution else 0
            examiner.suggested = {
                to_json(definition, case.instance): read_solution(solution) for case in cases if solution
            }
        for fields in after:
            supervisor.run(
                definition, suspect, given_case(definition, chosen, fields, "an earlier instance"), limits, warm=False
            )
        for case in cases:
            trial = examiner.examine(case, [suspect], warm=False)
            if complaint := _complaint(trial, examiner.refuted):
                shown = (
                    json.dumps(trial.fault.instance)
                    if trial.fault
                    else case.name
                    if read
                    else to_json(definition, case.instance)
                )
                return f"{trial.culprit.label} fails on {shorten(shown)}: {complaint}"
    return f"{suspect.label} could not be checked: {doubt}" if (doubt := doubt_about(suspect)) else None


def _complaint(trial: Trial, refuted: Container[str]) -> str:
    run, known = trial.runs[0], trial.case.known
    if trial.fault:
        return trial.fault.evidence + (f" ({' '.join(trial.fault.lines)})" if trial.fault.lines else "")
    if was_unreadable(run):
        return run.detail
    if (run.ran_out or run.status == "unproved") and not trial.is_heuristic:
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
        examiner = examiner_for(problem, supervisor, limits, suspects[0], witnesses, [case])
        # Any of the others may hold the evidence against a wrong answer, so they run once more too.
        trial = examiner.examine(case, suspects + others if kind in ("missed", "overstated", "bound") else suspects)
        if trial.fault and trial.culprit in suspects:
            rivals = [solver for solver in suspects if solver != trial.culprit]
            fault = save(examiner, shrink(examiner, trial, rivals, *_origin(examiner.problem, case, params)), out)
            faults.setdefault(repr((fault.solver, fault.task, fault.instance)), fault)
    return list(faults.values())


def _origin(problem: Problem[Any], case: Case, params: Mapping[str, Any]) -> tuple[Supply, Scope]:
    """Return the family that a case came from, or for a file the first one, and the fields that must stay."""
    if not case.generated:  # a field that a file lacks was given to complete it, not to narrow anything
        return Supply(problem, case.task, list(problem.families)[:1], {}), Scope(problem)
    params = {**params, **case.swept}
    pinned = {name: getattr(case.instance, name) for name in params if name in problem.field_names}
    return Supply(problem, case.task, [case.family], params), Scope(problem, pinned=pinned)
