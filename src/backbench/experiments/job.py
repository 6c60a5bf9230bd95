"""Takes a planned experiment from loading its solvers to storing its last run."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from operator import methodcaller
from typing import Any

from backbench.running.supervisor import Supervisor

from . import provenance
from .execution import Execution, InTurn, Lineup, Runner, SideBySide, threads_for
from .imports import Distant, distant_files
from .plan import Series, Settings, solvers_in
from .resuming import experiment_to_resume, require_same_imports
from .reusing import EarlierRuns
from .source_watch import SourceWatch
from .store import Experiment, Store


@dataclass
class Job:
    settings: Settings
    plan: list[Series]
    command: str
    cluster: Any
    resume: bool
    experiment: Experiment | None = None
    """Set as soon as the store has it."""
    entries: dict[int, Lineup] = field(default_factory=dict)

    @property
    def planned_runs(self) -> int | None:
        """None if a family grows, as nobody knows how far."""
        if any(series.growth for series in self.plan):
            return None
        return sum(len(series.cases) * len(series.solvers) for series in self.plan) * self.settings.repeat

    @contextmanager
    def run(self, store: Store, advance: Callable[[int, str], None]) -> Iterator[Supervisor]:
        """Do the missing runs, and then lend a supervisor whose workers are still warm."""
        watch = SourceWatch(self.plan)
        described = {
            "settings": asdict(self.settings),
            "fingerprints": provenance.fingerprints(self.plan),
            "versions": provenance.versions(),
            "machine": provenance.machine(),
        }
        hashes = provenance.solver_hashes(self.plan)
        self.experiment = experiment_to_resume(store.experiments(), described) if self.resume else None
        with ExitStack() as stack:
            supervisors = [stack.enter_context(Supervisor(check_source=watch.check)) for _ in range(self.settings.jobs)]
            earlier = store.solvers_run() if self.settings.reuse else []
            # Only loading a solver tells which distant files it imports today.
            proven = {each.identity for each in earlier}
            proven -= {each.identity for each in earlier if distant_files(each.libraries)}
            new = {key for key, (_, identity) in hashes.items() if identity not in proven}
            distant = self._load_solvers(new, supervisors, watch, advance)
            if self.experiment:
                require_same_imports(store, self.experiment, distant)
            runner = self._runner(stack, supervisors, watch)
            if not self.experiment:
                notes = [note for series in self.plan for note in series.notes]
                solvers = provenance.solver_records(self.plan)
                self.experiment = store.begin(self.command, notes, solvers=solvers, **described)
            setup = provenance.setup(self.settings, self.experiment.started)
            reusable = EarlierRuns(store, setup, distant) if self.settings.reuse else None
            execution = Execution(
                store,
                self.experiment.id,
                runner,
                stack.enter_context(Supervisor()),
                self.settings.limits,
                self.settings.repeat,
                self.resume,
                setup,
                hashes,
                reusable,
                advance,
            )
            execution.run(self.plan)
            self.entries = execution.entries
            yield supervisors[0]

    def _load_solvers(
        self,
        new: set[tuple[str, str]],
        supervisors: list[Supervisor],
        watch: SourceWatch,
        advance: Callable[[int, str], None],
    ) -> dict[tuple[str, str], Distant]:
        """Load the `new` solvers, and return their distant files. One that will not load stops the command at once."""
        distant = {}
        for series in self.plan:
            for solver in series.solvers:
                is_remote = solver.is_listed and self.settings.cluster and not solver.settings
                if (series.problem.name, solver.label) in new and not is_remote:
                    advance(0, f"loading {solver.label} for {series.problem.name} (the first time, this compiles)")
                    supervisors[0].load(series.problem, solver, self.settings.limits)  # alone, as it may compile
                    prepare = methodcaller("prepare", series.problem, solver, series.task, self.settings.limits)
                    with threads_for(needed := supervisors[: max(1, len(series.cases))]) as threads:
                        list(threads.map(prepare, needed))
                    if solver.runs_in_worker:
                        watch.check(solver)
                    watch.add(solver, libraries := supervisors[0].imports(solver))
                    distant[series.problem.name, solver.label] = distant_files(libraries)
        return distant

    def _runner(self, stack: ExitStack, supervisors: list[Supervisor], watch: SourceWatch) -> Runner:
        limits = self.settings.limits
        if self.settings.cluster:
            from .cluster import on_cluster

            reference, solvers = self.plan[0].problem.reference, list(solvers_in(self.plan))
            return stack.enter_context(on_cluster(self.cluster, reference, solvers, limits, watch))
        return SideBySide(supervisors, limits) if len(supervisors) > 1 else InTurn(supervisors[0], limits)
