"""Takes a planned experiment from loading its solvers to storing its last run."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from operator import methodcaller
from pathlib import Path
from typing import Any

from backbench.catalog.problems import PROBLEMS
from backbench.core.instances import to_json
from backbench.core.problem import Problem
from backbench.core.solver import Solver
from backbench.running.code_files import lines_of_code
from backbench.running.supervisor import Supervisor
from backbench.running.used_files import Versions, digest, is_own_file
from backbench.running.worker import NoSolver

from . import provenance
from .execution import Execution, InTurn, Lineup, Runner, SideBySide, threads_for
from .identity import Identity, Watch, identify
from .plan import Batch, Settings, solvers_in
from .reusing import EarlierRuns, Key, experiment_to_resume, solvers_to_run_again
from .store import Experiment, Store


@dataclass
class Job:
    settings: Settings
    plan: list[Batch]
    command: str
    cluster: Any
    resume: bool
    tell: Callable[[str], object]
    experiment: Experiment | None = None
    """Set as soon as the store has it."""
    lineups: dict[int, Lineup] = field(default_factory=dict)

    @property
    def planned_runs(self) -> int | None:
        """None if a family grows, as nobody knows how far."""
        if any(batch.growth for batch in self.plan):
            return None
        return sum(len(batch.cases) * len(batch.solvers) for batch in self.plan) * self.settings.repeat

    @contextmanager
    def run(self, store: Store, advance: Callable[[int, str], None]) -> Iterator[Supervisor]:
        """Do the missing runs, and then lend a supervisor whose workers are still warm."""
        with self.start(store, advance) as (execution, supervisor):
            execution.run(self.plan)
            self.lineups = execution.lineups
            yield supervisor

    @contextmanager
    def start(self, store: Store, advance: Callable[[int, str], None]) -> Iterator[tuple[Execution, Supervisor]]:
        """Load the solvers, and begin or resume the experiment, without making any run."""
        solvers = {
            (batch.problem.name, solver.label): (batch.problem, solver)
            for batch in self.plan
            for solver in batch.solvers
        }
        watch = Watch(solvers.values())
        identities = {key: identify(problem, solver) for key, (problem, solver) in solvers.items()}
        described = {
            "settings": asdict(self.settings),
            "fingerprints": _solver_hashes(identities) | self._problem_hash() | _instance_hashes(self.plan),
            "versions": provenance.versions(),
            "machine": provenance.machine(),
        }
        self.experiment = experiment_to_resume(store.experiments(), described) if self.resume else None
        with ExitStack() as stack:
            supervisors = [stack.enter_context(Supervisor(watch=watch.check)) for _ in range(self.settings.jobs)]
            earlier = {ran.identity for ran in store.solvers_run()} if self.settings.reuse else set()
            new = {key for key, identity in identities.items() if identity.whole not in earlier}
            loaded = self._load_solvers(new, supervisors, watch, advance)
            if self.experiment:
                for (problem, label), unknown in solvers_to_run_again(store, self.experiment, loaded).items():
                    self.tell(_why_again(label, unknown))
                    store.forget_runs(self.experiment.id, problem, label)
                self.experiment = store.experiment(self.experiment.id)
            runner = self._runner(stack, supervisors, watch)
            if not self.experiment:
                notes = [note for batch in self.plan for note in batch.notes]
                records = [_record(problem, solver, self.plan[0].added) for problem, solver in solvers.values()]
                self.experiment = store.begin(self.command, notes, solvers=records, **described)
            setup = provenance.setup(self.settings, self.experiment.started)
            reusable = EarlierRuns(store, setup, identities, loaded) if self.settings.reuse else None
            execution = Execution(
                store,
                self.experiment.id,
                runner,
                stack.enter_context(Supervisor()),
                self.settings.limits,
                self.settings.repeat,
                self.resume,
                setup,
                identities,
                reusable,
                advance,
            )
            yield execution, supervisors[0]

    def _load_solvers(
        self,
        new: set[Key],
        supervisors: list[Supervisor],
        watch: Watch,
        advance: Callable[[int, str], None],
    ) -> dict[Key, Versions]:
        """Load the solvers, and warm up the `new` ones. One that will not load stops the command at once.

        Returns what loading each has used.
        """
        loaded: dict[Key, Versions] = {}
        for batch in self.plan:
            for solver in batch.solvers:
                if solver.is_listed and self.settings.cluster and not solver.settings:
                    continue
                advance(0, f"loading {solver.label} for {batch.problem.name} (the first time, this compiles)")
                worker = supervisors[0].load(batch.problem, solver, self.settings.limits)  # alone, as it may compile
                loaded.setdefault(key := (batch.problem.name, solver.label), worker.used_to_load)
                if key in new:
                    prepare = methodcaller("prepare", batch.problem, solver, batch.task, self.settings.limits)
                    with threads_for(needed := supervisors[: max(1, len(batch.cases))]) as threads:
                        list(threads.map(prepare, needed))
                watch.add(solver, worker.used)
                if solver.runs_in_worker:
                    watch.check(solver)
        return loaded

    def _problem_hash(self) -> dict[str, str]:
        """Hash a user's problem, with every file that loading it uses."""
        if (problem := self.plan[0].problem).reference in PROBLEMS:
            return {}
        with Supervisor(watch=lambda solver, used: None) as supervisor:
            used = supervisor.load(problem, NoSolver(problem.name, problem.name), self.settings.limits).used
        files = sorted({*map(str, problem.files or [problem.reference]), *filter(is_own_file, dict(used))})
        return {"the problem file": sha256(b"\0".join(Path(file).read_bytes() for file in files)).hexdigest()[:16]}

    def _runner(self, stack: ExitStack, supervisors: list[Supervisor], watch: Watch) -> Runner:
        limits = self.settings.limits
        if self.settings.cluster:
            from .cluster import on_cluster

            problem, solvers = self.plan[0].problem, list(solvers_in(self.plan))
            return stack.enter_context(on_cluster(self.cluster, problem, solvers, limits, watch))
        return SideBySide(supervisors, limits) if len(supervisors) > 1 else InTurn(supervisors[0], limits)


def _why_again(label: str, unknown: list[str]) -> str:
    return (
        f"All runs of {label} are made again, as we cannot tell which code it ran through {', '.join(unknown)}. "
        "To avoid this in a new experiment, say where its code is, by adding [uses=FOLDER] to the solver."
    )


def _solver_hashes(identities: Mapping[Key, Identity]) -> dict[str, str]:
    by_label = defaultdict[str, list[bytes]](list)
    for (_, label), identity in identities.items():
        by_label[label].append(identity.whole.encode())
    return {f"the source of {label}": digest(*hashes) for label, hashes in by_label.items()}


def _instance_hashes(plan: Sequence[Batch]) -> dict[str, str]:
    """Hash the instances of each file and each family."""
    hashes = defaultdict[str, Any](sha256)
    for batch in plan:
        for case in batch.cases:
            origin = case.name.partition("#")[0] if case.seed is None else case.family
            content = f"{case.name} {to_json(batch.problem, case.instance)} {case.known} {case.notation.places}"
            content += f" {case.best_known}" if case.best_known else ""
            hashes[f"the instances of {origin}"].update(content.encode(errors="replace"))
    return {origin: so_far.hexdigest()[:16] for origin, so_far in hashes.items()}


def _record(problem: Problem[Any], solver: Solver, added: Sequence[str]) -> dict[str, Any]:
    """Describe a solver for the report."""
    return {
        "problem": problem.name,
        "solver": solver.label,
        "spec": solver.relative_spec,
        "engine": solver.spec if solver.is_listed and problem.reference in PROBLEMS else "",
        "lines": lines_of_code(entry) if (entry := solver.entry_file(problem)) else None,
        "added": solver.label in added,
        "witness": digest(os.fsencode(solver.origin)),
        **({"kind": "model"} if solver.is_model else {}),
    }
