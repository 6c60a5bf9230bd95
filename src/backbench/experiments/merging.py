"""Joins experiments into one, and judges all their runs together.

Instances and solvers are matched by their content, not by their names. A run that was made several times is shown
once, but every time is judged and stored, so merging in stages gives what merging all at once does. Runs from
different machines or under different limits are judged together, and their times are kept apart.

`Merger` first lists where each instance is stored, and then reads the runs of one instance at a time.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from backbench.core.errors import InputError
from backbench.core.records import Case, FileNote, Ruling, Run, Verdict
from backbench.core.values import Goal
from backbench.judging.judge import judge
from backbench.running.used_files import SEARCH_PATH

from .identity import MergedSolvers, last_started
from .store import Experiment, JudgedInstance, Setup, Store, StoredInstance, open_store, split_name
from .store_file import content_hash

SETUP = "conditions"
"""The swept parameter that keeps machines and limits apart. A family might well have one called "setup"."""


class Contribution(NamedTuple):
    """One of the experiments to join."""

    name: str
    store: Store
    experiment: Experiment


@contextmanager
def open_parts(names: Iterable[str], tell: Callable[[str], object]) -> Iterator[list[Contribution]]:
    """Open every experiment of each folder, or the one that FOLDER#NUMBER names. `tell` hears which are left out."""
    parts = []
    with ExitStack() as stack:
        for folder, number in map(split_name, names):
            store = stack.enter_context(open_store(Path(folder)))
            run_counts = store.run_counts()
            for experiment in store.experiments() if number is None else [store.experiment(number)]:
                name = f"{folder}#{experiment.id}"
                if not experiment.solvers:
                    tell(f"Left out {name}: an older backbench made it, and kept no solutions to judge by.")
                elif experiment.id not in run_counts:
                    tell(f"Left out {name}: it has no runs.")
                else:
                    parts.append(Contribution(name, store, experiment))
        if not parts:
            raise InputError("there is nothing to merge")
        yield parts


@dataclass
class _Joined:
    """One instance, and where the parts have it."""

    case: Case
    params: Mapping[str, str]
    """Those of its family, if it was generated."""
    places: list[tuple[int, int]] = field(default_factory=list)
    """The index of each part that has it, with its position there."""
    setups: set[Setup] = field(default_factory=set)


class Merger:
    """Joins experiments. Of two that began in the same second, the one that is given last is the later."""

    def __init__(self, parts: Sequence[Contribution]) -> None:
        self._parts = sorted(parts, key=lambda part: last_started(part.experiment))[::-1]
        self._solvers = MergedSolvers([(part.store, part.experiment) for part in self._parts])
        self.remarks = set(self._solvers.remarks)
        self._instances: dict[Hashable, _Joined] = {}
        self._notes: dict[FileNote, None] = {}
        self._problem_files: dict[str, str] = {}
        for index, part in enumerate(self._parts):
            self._list_instances(index, part)

    def _list_instances(self, index: int, part: Contribution) -> None:
        _, store, experiment = part
        self._notes |= dict.fromkeys(store.notes(experiment.id))
        copies = Counter[Hashable]()
        for position in store.positions(experiment.id):
            instance = store.instance((experiment.id, position))
            self._require_one_definition(instance.problem, experiment)
            content = instance.problem, content_hash(instance.case.task, instance.data)
            # Copies within one experiment keep their own names and rows. The statistics count them once.
            copies[content, instance.setup] += 1
            params = experiment.settings["params"] if instance.case.generated else {}
            key = content, copies[content, instance.setup]
            joined = self._instances.setdefault(key, _Joined(instance.case, params))
            joined.places.append((index, position))
            joined.setups.add(instance.setup)

    def _require_one_definition(self, problem: str, experiment: Experiment) -> None:
        hashes = experiment.fingerprints
        digest = hashes.get("the problem file") or hashes.get(f"the problem file of {problem}", "")
        if self._problem_files.setdefault(problem, digest) != digest:
            raise InputError(
                f"the experiments define {problem} in different ways, so their answers may mean different things. "
                "Pick those of one version, each as DIR#NUMBER"
            )

    def write(self, store: Store, command: str) -> Experiment:
        """Add the joined experiment to a store, whole or not at all."""
        experiments = [part.experiment for part in self._parts]
        instances = list(self._instances.values())
        cases, setup_names = _cases(instances), _setup_names(instances)
        if setup_names:
            names = "; ".join(sorted(setup_names.values()))
            self.remarks.add(f"Times are compared only under the same conditions: {names}.")
        chosen = [experiment.settings for experiment in experiments]
        settings: dict[str, Any] = chosen[0] | {
            "problem": _if_one(own["problem"] for own in chosen),
            "sizes": "suite" if all(own["sizes"] == "suite" for own in chosen) else [],
            "sweep": {name: [] for name in [*cases[0].swept, *([SETUP] if setup_names else [])]},
            "repeat": max(own["repeat"] for own in chosen),
            "tuning": None,  # its test holds only for its own runs
        }
        return store.add_whole(
            command,
            self._notes,
            (row for joined, case in zip(instances, cases) for row in self._judge(joined, case, setup_names)),
            settings=settings,
            fingerprints={f"the problem file of {name}": digest for name, digest in self._problem_files.items()},
            versions=_side_by_side([experiment.versions for experiment in experiments]),
            machine=_side_by_side([experiment.machine for experiment in experiments]),
            solvers=list(self._solvers.records.values()),
            unfinished_parts=_unfinished(self._parts),
        )

    def _judge(self, joined: _Joined, case: Case, setup_names: Mapping[Setup, str]) -> Iterator[JudgedInstance]:
        """Judge all the runs of an instance together, and yield it once for each setup, with the runs made there."""
        instance, made = self._read(joined)
        current = {slot: self._with_latest_libraries(runs) for slot, runs in made.items()}
        # Another version of a library may have had other faults, but a checked solution stays a fact.
        evidence = [
            Run(f"another run of {run.solver}", solution=run.solution, value=run.value, distinct=run.distinct)
            for slot, runs in made.items()
            for run in runs
            if run.solution is not None and run not in current[slot]
        ]
        judged = [replace(run, source=self._solvers.witness(run)) for runs in current.values() for run in runs]
        ruling = judge(instance, case, judged, [*instance.outside, *evidence])

        verdicts = iter(ruling.verdicts)
        shown, superseded = defaultdict[Setup, list[tuple[Run, Verdict]]](list), defaultdict[Setup, list[Run]](list)
        for slot, runs in current.items():
            kept, verdict = max(zip(runs, verdicts), key=lambda pair: _gravity(*pair))
            shown[slot.setup].append((kept, verdict))
            superseded[slot.setup] += [run for run in made[slot] if run is not kept]

        for setup, pairs in shown.items():
            own_runs, own_verdicts = zip(*pairs)
            elsewhere = [run for slot, runs in made.items() if slot.setup != setup for run in runs]
            own_ruling = _with_best_of(elsewhere, replace(ruling, verdicts=own_verdicts), instance.goal)
            own_case = _under(case, setup_names[setup]) if setup_names else case
            yield JudgedInstance(instance._replace(case=own_case, setup=setup), own_runs, own_ruling, superseded[setup])

    def _read(self, joined: _Joined) -> tuple[StoredInstance, dict["_Slot", list[Run]]]:
        """Return an instance with all its references, and the times that each run was made, latest first."""
        latest, references = None, list[Run]()
        made = defaultdict[_Slot, list[Run]](list)
        for index, position in joined.places:
            _, store, experiment = self._parts[index]
            instance = store.instance((experiment.id, position))
            latest = latest or instance
            references += [replace(run, started=run.started or last_started(experiment)) for run in instance.outside]
            for run in store.runs_of((experiment.id, position), with_superseded=True):
                label, started = self._solvers.label_and_date(index, instance.problem, run)
                slot = _Slot(instance.setup, label, run.repeat)
                run = replace(run, solver=label, reused=None, started=run.started or started)
                made[slot] = _latest_of_each([*made[slot], run], _claims)
        assert latest
        return latest._replace(outside=_latest_of_each(references, _reference)), made

    def _with_latest_libraries(self, runs: list[Run]) -> list[Run]:
        """Of the times that a run was made, latest first, return those with the libraries of the latest."""
        latest = {name: version for name, version in runs[0].libraries if name != SEARCH_PATH}
        own = [run for run in runs if all(latest.get(name, version) == version for name, version in run.libraries)]
        if len(own) < len(runs):
            self.remarks.add(f"{runs[0].solver} ran with two versions of what it imports. The later runs count.")
        return own


class _Slot(NamedTuple):
    """The place of one run among those of an instance. Several parts may each have a run for it."""

    setup: Setup
    solver: str
    repeat: int


def _latest_of_each(runs: Iterable[Run], key: Callable[[Run], Hashable]) -> list[Run]:
    """Return the latest run for each key, latest first."""
    latest: dict[Hashable, Run] = {}
    for run in sorted(runs, key=attrgetter("started"), reverse=True):
        latest.setdefault(key(run), run)
    return list(latest.values())


def _claims(run: Run) -> Hashable:
    """Return all that the judge reads of a run. A second run with the same claims adds nothing."""
    found = run.solution, run.distinct, run.digest, len(run.listed)
    return run.libraries, run.status, run.cause, run.answer, run.bound, run.flaw, found


def _reference(run: Run) -> Hashable:
    """Tell references apart. A table's claim gives way to that table's later one, but a checked solution stays."""
    return run.solver, run.solution


def _gravity(run: Run, verdict: Verdict) -> tuple[bool, ...]:
    """Say which of several runs to show. A solver that fails only now and then still fails."""
    return verdict.verdict == "wrong", verdict.verdict == "disputed", run.status == "crashed"


def _with_best_of(runs: Iterable[Run], ruling: Ruling, goal: Goal) -> Ruling:
    """Count the solutions of these runs as known, so that gaps are measured from them too."""
    for value in (run.value for run in runs if run.value is not None):
        if ruling.best_known is None or goal.beats(value, ruling.best_known, ruling.known_margin):
            ruling = replace(ruling, best_known=value, given=("", ruling.given[1]), known_margin=0)
    return ruling


def _unfinished(parts: Sequence[Contribution]) -> list[str]:
    """Name the parts that lack runs. One that was made again in full lacks none."""
    whole = [(part.experiment.settings, part.experiment.fingerprints) for part in parts if part.experiment.finished]
    names = {name for part in parts for name in part.experiment.unfinished_parts}
    names |= {name for name, _, experiment in parts if (experiment.settings, experiment.fingerprints) not in whole}
    return sorted(names)


def _cases(instances: Sequence[_Joined]) -> list[Case]:
    """Give each instance a name of its own, and a swept value for each parameter in which the instances differ."""
    params = {name: None for joined in instances for name in joined.params}
    columns = [name for name in params if len({joined.params.get(name) for joined in instances}) > 1]
    columns += [name for joined in instances for name in joined.case.swept if name != SETUP]
    columns, taken, cases = list(dict.fromkeys(columns)), Counter[str](), []
    for joined in instances:
        case = joined.case
        name = re.sub(f"-{SETUP}=.*", "", case.name) if SETUP in case.swept else case.name
        taken[name] += 1
        name += f" ({taken[name]})" if taken[name] > 1 else ""
        swept = {column: case.swept.get(column, joined.params.get(column)) for column in columns}
        cases.append(replace(case, name=name, swept=swept))
    return cases


def _under(case: Case, setup_name: str) -> Case:
    return replace(case, name=f"{case.name}-{SETUP}={setup_name}", swept={**case.swept, SETUP: setup_name})


def _setup_names(instances: Sequence[_Joined]) -> dict[Setup, str]:
    """Name each setup by what tells it from the others. Return no names if all times can be pooled."""
    setups = {setup for joined in instances for setup in joined.setups}
    # Machines may share the instances out, as in a cluster: each pair of times is then still from one machine.
    if len({setup[1:] for setup in setups}) == 1 and all(len(joined.setups) == 1 for joined in instances):
        return {}
    hosts = {setup.machine: setup.machine.partition(" (")[0] for setup in setups}
    words = {
        setup: (
            hosts[setup.machine] if len({*hosts.values()}) == len(hosts) else setup.machine,
            *(f"{setup.time_limit_s:g} s", f"{setup.memory_limit >> 20} MB"),
            *(f"threads {setup.threads}", f"jobs {setup.jobs}"),
        )
        for setup in setups
    }
    varies = [len(set(column)) > 1 for column in zip(*words.values())]
    return {setup: ", ".join(word for word, shown in zip(own, varies) if shown) for setup, own in words.items()}


def _if_one(values: Iterable[Any]) -> Any:
    first, *others = dict.fromkeys(values)
    return None if others else first


def _side_by_side(described: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Join descriptions, listing the values in which they differ."""
    values = defaultdict[str, dict[Any, None]](dict)
    for description in described:
        for name, value in description.items():
            values[name][value] = None
    return {name: next(iter(own)) if len(own) == 1 else " / ".join(map(str, own)) for name, own in values.items()}
