"""`backbench compare`: plans an experiment, runs it, shrinks its faults, and writes its tables."""

import shlex
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from backbench.analysis.order import check_rank_by
from backbench.as_written import understand_all
from backbench.catalog.cases import parse_params
from backbench.catalog.options import as_typed, many, memory_bytes, names, size_list, typed_params
from backbench.catalog.solver_names import SolverChoices, labelled_choice, read_choices
from backbench.core.errors import InputError
from backbench.experiments.job import Job
from backbench.experiments.plan import SUITE, Batch, Settings, plan, remarks
from backbench.experiments.store import Experiment, Store, open_store
from backbench.report.export import export, require_exportable
from backbench.report.page import chart_library
from backbench.report.results import Results, load_results
from backbench.running.supervisor import Supervisor
from backbench.searches.shrinking import FailedRun, shrink_failures

from .progress import Bar, progress_bar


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
    seeds: int | None = None,
    params: Mapping[str, Any] | None = None,
    sweep: Mapping[str, Iterable[Any]] | None = None,
    solvers: SolverChoices | None = None,
    with_solvers: SolverChoices | None = None,
    known: str | Path | None = None,
    time_limit: float | None = None,
    memory_limit: str | int = "2G",
    threads: int = 1,
    repeat: int = 1,
    jobs: int = 1,
    cluster: Any = None,
    resume: bool = False,
    reuse: bool = False,
    rank_by: str | None = None,
    out: str | Path | None = "results",
    command: str | None = None,
    has_options: bool = False,
    tell: Callable[[str], object] = lambda sentence: None,
) -> Results:
    """Run solvers on instances, judge their answers, and return the tables.

    The choices are those of the command line; `with_solvers` is its `--with`. In addition, a solver may be a
    function, a dictionary may give solvers their labels, `instances` may hold instances or dictionaries of their
    fields, `cluster` may be a Dask client, and with `out=None` nothing is written. `command` is what the report
    shows as the command, and `tell`, such as `print`, hears before anything runs how each file was read, and what
    is left out. `has_options` says that options were typed, so that `resume` does not take their default values for
    silence.
    """
    check_rank_by(rank_by)
    chosen, extra, given = solver_list(solvers), solver_list(with_solvers), list(instances)
    if seeds is not None and (many(files) or given):
        raise InputError("--seeds generates instances, so it does not go with files; --repeat times each file again")
    usual = SUITE if problem is None and not size_list(sizes) else Settings()
    settings = Settings(
        problem=None if problem is None else str(problem),
        files=[str(file).rstrip("/") or "/" for file in many(files)],
        format=format,
        decimal=decimal,
        task=task,
        family=names(family),
        sizes=size_list(sizes) or usual.sizes,
        seeds=usual.seeds if seeds is None else seeds,
        params=typed_params(params),
        sweep={name: list(map(as_typed, names(values))) for name, values in (sweep or {}).items()},
        solvers=list(map(str, read_choices(chosen))),
        with_solvers=list(map(str, read_choices(extra))),
        time_limit=usual.time_limit if time_limit is None else time_limit,
        memory_limit=memory_bytes(memory_limit),
        threads=threads,
        repeat=repeat,
        jobs=jobs,
        cluster=cluster is not None,
        known=None if known is None else str(known),
        reuse=reuse,
    )
    folder = None if out is None else Path(out)
    if folder:
        require_exportable(folder)
    # With nothing but --resume, the settings are those of the latest experiment.
    if resume and not has_options and replace(settings, cluster=False) == SUITE:
        with open_store(folder) as store:
            settings = replace(Settings(**store.experiment().settings), cluster=settings.cluster)
        chosen, extra = list(settings.solvers), list(settings.with_solvers)
    batches = ready_plan(settings, chosen, extra, given, has_seeds=seeds is not None, tell=tell)
    command = command or f"backbench.compare() in {shlex.quote(Path(sys.argv[0]).name)}"
    return _run_and_publish(Job(settings, batches, command, cluster, resume, tell), folder, rank_by)


def ready_plan(
    settings: Settings,
    chosen: list[Any],
    extra: list[Any],
    given: list[Any],
    *,
    has_seeds: bool,
    tell: Callable[[str], object],
) -> list[Batch]:
    """Plan an experiment, work out how to run any code as written, and tell the user how the files were read."""
    batches = plan(settings, chosen, extra, given)
    # With a named problem, all batches have one task, so code as written is probed once.
    if settings.problem:
        ready = understand_all(batches[0].problem, batches[0].solvers, batches[0].task, settings.limits, tell)
        batches = [replace(batch, solvers=ready) for batch in batches]
    for remark in remarks(settings, batches, has_seeds=has_seeds):
        tell(remark)
    return batches


def solver_list(solvers: SolverChoices | None) -> list[Any]:
    """List the choices. Text stays whole, as only the problem's own solvers show where a command ends."""
    return [labelled_choice(*pair) for pair in solvers.items()] if isinstance(solvers, Mapping) else many(solvers)


def _run_and_publish(job: Job, folder: Path | None, rank_by: str | None) -> Results:
    """Run the job, and write the tables of what has finished, however it ends."""
    with open_store(folder, create=True) as store:
        try:
            with progress_bar(job.planned_runs) as bar:
                if folder:
                    chart_library()  # now, so that Ctrl-C need not wait for it
                with job.run(store, bar.advance) as supervisor:
                    _finish(job, store, supervisor, folder, bar)
        except KeyboardInterrupt:
            if job.experiment:
                raise Interrupted(_publish(store, job.experiment, folder, rank_by)) from None
            raise
        except InputError:
            if job.experiment:
                with suppress(InputError):  # the first error is the one to tell
                    _publish(store, job.experiment, folder, rank_by)
            raise
        assert job.experiment
        return _publish(store, job.experiment, folder, rank_by)


def _finish(job: Job, store: Store, supervisor: Supervisor, folder: Path | None, bar: Bar) -> None:
    """Shrink the faults, and mark the experiment as finished."""
    assert job.experiment
    if not job.experiment.finished:
        bar.describe("shrinking faults")
        failures = []
        for position, label, kind, repeat in store.failures(job.experiment.id):
            problem, case, solvers = job.lineups[position]
            # The fault may show only with that round's seed.
            seeded = [solver.with_setting("seed", solver.seed(repeat)) for solver in solvers] if repeat else solvers
            failures.append(FailedRun(problem, case, seeded, label, kind))
        faults = shrink_failures(failures, supervisor, job.settings.limits, folder, parse_params(job.settings.params))
        store.finish(job.experiment.id, list(map(asdict, faults)))


def _publish(store: Store, experiment: Experiment, folder: Path | None, rank_by: str | None) -> Results:
    store.flush()
    results = replace(load_results(store, experiment.id, folder), rank_by=rank_by)
    if folder:
        export(results, folder)
    return results
