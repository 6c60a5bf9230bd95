"""`backbench compare` from Python: plan, run, shrink the faults, and write the tables."""

import shlex
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from backbench.api.progress import Bar, progress_bar
from backbench.catalog.names import SolverChoice
from backbench.core.errors import InputError
from backbench.experiments import provenance
from backbench.experiments.conduct import Conductor
from backbench.experiments.plan import Series, plan
from backbench.experiments.runners import InTurn, Runner, SideBySide
from backbench.experiments.settings import Settings, as_typed, many, memory_bytes, names, size_list, typed_params
from backbench.experiments.store import Experiment, Store, open_store, storable
from backbench.faults.review import review
from backbench.report.export import export
from backbench.report.page import chart_library
from backbench.report.results import Results, load_results
from backbench.running.supervisor import Supervisor


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during an experiment. The tables so far are written, and `results` holds them."""

    def __init__(self, results: Results) -> None:
        super().__init__("finished runs are kept; repeat the call with resume=True to go on")
        self.results = results


def compare(
    problem: str | Path | None = None,
    files: str | Path | Iterable[str | Path] | None = None,
    *,
    instances: Iterable[Any] = (),
    format: str | None = None,
    decimal: str | None = None,
    task: str | None = None,
    family: str | Iterable[str] | None = None,
    sizes: str | int | Iterable[int] | None = None,
    seeds: int = Settings.seeds,
    params: Mapping[str, Any] | None = None,
    sweep: Mapping[str, Iterable[Any]] | None = None,
    solvers: SolverChoice | Iterable[SolverChoice] | None = None,
    with_solvers: SolverChoice | Iterable[SolverChoice] | None = None,
    time_limit: float = Settings.time_limit,
    memory_limit: str | int = "2G",
    threads: int = 1,
    repeat: int = 1,
    jobs: int = 1,
    cluster: Any = None,
    resume: bool = False,
    out: str | Path | None = "results",
    command: str | None = None,
    tell: Callable[[str], object] = lambda sentence: None,
) -> Results:
    """Run solvers on instances, judge their answers, and return the tables.

    The choices are those of the command line; `with_solvers` is its `--with`. In addition, a solver may be a
    function, `instances` may hold instances or dictionaries of their fields, `cluster` may be a Dask client,
    and with `out=None` nothing is written. `command` is what the report shows as the command, and `tell`,
    such as `print`, hears how each file was read before anything runs.
    """
    chosen, extra, given = names(solvers), many(with_solvers), list(instances)
    settings = Settings(
        problem=None if problem is None else str(problem),
        files=[str(file).rstrip("/") or "/" for file in many(files)],
        format=format,
        decimal=decimal,
        task=task,
        family=names(family),
        sizes=size_list(sizes),
        seeds=seeds,
        params=typed_params(params),
        sweep={name: list(map(as_typed, names(values))) for name, values in (sweep or {}).items()},
        solvers=list(map(_label, chosen)),
        with_solvers=list(map(_label, extra)),
        time_limit=time_limit,
        memory_limit=memory_bytes(memory_limit),
        threads=threads,
        repeat=repeat,
        jobs=jobs,
        cluster=cluster is not None,
    )
    folder = None if out is None else Path(out)
    if resume and replace(settings, cluster=False) == Settings():  # nothing but --resume: as it was asked then
        with open_store(folder) as store:
            settings = replace(Settings(**store.experiment().settings), cluster=settings.cluster)
        chosen, extra = list(settings.solvers), list(settings.with_solvers)
    series = plan(settings, chosen, extra, given)
    notes = [note for each in series for note in each.notes]
    for note in notes:
        tell(str(note))
    described = {
        "settings": settings.as_json(),
        "fingerprints": provenance.fingerprints(series, [*chosen, *extra]),
        "versions": provenance.versions(),
    }
    runs = sum(len(each.cases) * len(each.solvers) for each in series) * settings.repeat
    with open_store(folder, create=True) as store:
        experiment = _to_resume(store.experiments(), described) if resume else None
        try:
            with ExitStack() as stack, progress_bar(runs or None) as bar:
                supervisors = [stack.enter_context(Supervisor()) for _ in range(settings.jobs)]
                _load_solvers(supervisors[0], series, settings, bar)
                if folder:
                    chart_library()  # now, so that Ctrl-C need not wait for it
                runner = _runner(stack, supervisors, series, settings, cluster)
                said = storable(command or f"backbench.compare() in {shlex.quote(Path(sys.argv[0]).name)}")
                experiment = experiment or store.begin(said, notes, machine=provenance.machine(), **described)
                conductor = Conductor(store, experiment.id, runner, settings.repeat, resume, bar.advance)
                conductor.conduct(series)
                if not experiment.finished:
                    bar.describe("shrinking faults")
                    faults = review(
                        store.failures(experiment.id),
                        [(each.problem, case, each.solvers) for each, case in conductor.met],
                        supervisors[0],
                        settings.limits,
                        folder,
                    )
                    store.finish(experiment.id, list(map(asdict, faults)))
        except KeyboardInterrupt:
            if experiment is None:
                raise
            raise Interrupted(_publish(store, experiment, folder)) from None
        return _publish(store, experiment, folder)


def _label(choice: SolverChoice) -> str:
    return f"function {getattr(choice, '__name__', '')}" if callable(choice) else str(choice)


def _to_resume(stored: list[Experiment], described: Mapping[str, Mapping[str, Any]]) -> Experiment | None:
    """The latest experiment with these settings, if going on with it would measure the same things."""
    if not stored:  # the command was killed before it began
        return None
    experiment = ([each for each in stored if each.settings == described["settings"]] or stored)[-1]
    changed = []
    for part, now in described.items():
        then = getattr(experiment, part)
        for name in {**then, **now}:
            if then.get(name) != now.get(name):
                was = f"{name.replace('_', ' ')} (was {then.get(name)}, is {now.get(name)})"
                changed.append(name if part == "fingerprints" else was)
        if changed:
            raise InputError(
                f"cannot resume experiment {experiment.id}, because this changed: {'; '.join(changed[:8])}. "
                "Restore it, give --resume alone, or leave it out to start anew"
            )
    return experiment


def _load_solvers(supervisor: Supervisor, plan: Sequence[Series], settings: Settings, bar: Bar) -> None:
    """A solver that will not load stops the command before anything runs."""
    for series in plan:
        for solver in series.solvers:
            if solver.kind != "listed" or not settings.cluster:
                bar.describe(f"loading {solver.name} for {series.problem.name} (the first time, this compiles)")
                supervisor.prepare(series.problem, solver, series.task, settings.limits)


def _runner(
    stack: ExitStack, supervisors: list[Supervisor], plan: Sequence[Series], settings: Settings, cluster: Any
) -> Runner:
    if settings.cluster:
        from backbench.experiments.cluster import on_cluster

        solvers = list(dict.fromkeys(solver for series in plan for solver in series.solvers))
        return stack.enter_context(on_cluster(cluster, plan[0].problem.reference, solvers, settings.limits))
    if settings.jobs > 1:
        return SideBySide(supervisors, settings.limits)
    return InTurn(supervisors[0], settings.limits)


def _publish(store: Store, experiment: Experiment, folder: Path | None) -> Results:
    results = load_results(store, experiment.id, folder)
    if folder:
        export(results, folder)
    return results
