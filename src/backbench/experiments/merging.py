"""Joins experiments by the content of their instances and solvers, and judges all their runs together."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import Any

from backbench.core.errors import InputError
from backbench.core.records import FileNote, Ruling, Run
from backbench.judging.judge import judge

from .merged_solvers import MergedSolvers, last_started
from .reusing import content_key
from .store import Experiment, Setup, Store, StoredInstance

SETUP = "conditions"
"""The swept parameter that keeps machines and limits apart. A family might well have one called "setup"."""
GRAVITY = {"disputed": 1, "wrong": 2}


@dataclass
class _Joined:
    """One instance, with its runs."""

    instance: StoredInstance
    params: Mapping[str, str]
    outside: list[Run] = field(default_factory=list)
    runs: dict[Setup, dict[tuple[str, int], list[tuple[str, Run]]]] = field(default_factory=dict)
    """By setup, and by label and round, each time that the run was made, with its date."""

    def add_outside(self, earlier: Sequence[Run]) -> None:
        """Add references. A checked solution is a fact, but a table's claim gives way to that table's later one."""
        names = {each.solver for each in self.outside}
        self.outside += [
            each
            for each in earlier
            if each.solver not in names or (each.solution is not None and each not in self.outside)
        ]


class Merger:
    """Joins experiments. Of two that began in the same second, the one that is given last is the later."""

    def __init__(self, experiments: Sequence[tuple[Store, Experiment]]) -> None:
        latest_first = sorted(experiments, key=lambda each: last_started(each[1]))[::-1]
        self.experiments = [experiment for _, experiment in latest_first]
        self._solvers = MergedSolvers(latest_first)
        self.remarks = set(self._solvers.remarks)
        self._instances: dict[Hashable, _Joined] = {}
        self._notes: dict[FileNote, None] = {}
        self._problem_files: dict[str, str] = {}
        for number, (store, experiment) in enumerate(latest_first):
            self._add(number, store, experiment)

    def _add(self, number: int, store: Store, experiment: Experiment) -> None:
        self._notes |= dict.fromkeys(store.notes(experiment.id))
        seen = Counter[Hashable]()
        for position, instance in store.stored_instances(experiment.id):
            self._require_one_definition(instance.problem, experiment)
            content = instance.problem, content_key(instance.case.task, instance.data)
            seen[content, instance.setup] += 1  # two seeds may give one instance, and both count
            key = content, seen[content, instance.setup]
            joined = self._instances.setdefault(key, _Joined(instance, experiment.settings["params"]))
            joined.add_outside(instance.outside)
            runs = joined.runs.setdefault(instance.setup, {})
            for run in store.runs_of((experiment.id, position)):
                label, date = self._solvers.label_and_date(number, instance.problem, run)
                runs.setdefault((label, run.repeat), []).append((date, replace(run, solver=label, reused=None)))

    def write(self, store: Store, command: str) -> Experiment:
        """Add the joined experiment to a store."""
        rows = list(self._judged())
        settings: dict[str, Any] = self.experiments[0].settings | {
            "problem": _if_one(each.settings["problem"] for each in self.experiments),
            "sizes": "suite" if all(each.settings["sizes"] == "suite" for each in self.experiments) else [],
            "sweep": {name: [] for name in rows[0][0].case.swept},
            "repeat": max(each.settings["repeat"] for each in self.experiments),
        }
        experiment = store.begin(
            command,
            self._notes,
            settings=settings,
            fingerprints={f"the problem file of {name}": digest for name, digest in self._problem_files.items()},
            versions=_side_by_side([each.versions for each in self.experiments]),
            machine=_side_by_side([each.machine for each in self.experiments]),
            solvers=list(self._solvers.records.values()),
        )
        for position, row in enumerate(rows):
            store.record((experiment.id, position), *row)
        store.flush()
        store.finish(experiment.id, [])
        return experiment

    def _require_one_definition(self, problem: str, experiment: Experiment) -> None:
        hashes = experiment.fingerprints
        digest = hashes.get("the problem file") or hashes.get(f"the problem file of {problem}", "")
        if self._problem_files.setdefault(problem, digest) != digest:
            raise InputError(
                f"the experiments define {problem} in different ways, so their answers may mean different things. "
                "Pick those of one version, each as DIR#NUMBER"
            )

    def _judged(self) -> Iterator[tuple[StoredInstance, list[Run], Ruling]]:
        """Yield the rows of each instance, with the names and swept values that keep unlike runs apart."""
        instances = list(self._instances.values())
        setups = {setup for each in instances for setup in each.runs}
        # Machines may share the instances out, as in a cluster: each pair of times is then still from one machine.
        must_split = len({setup[1:] for setup in setups}) > 1 or any(len(each.runs) > 1 for each in instances)
        setup_names = _name_setups(setups) if must_split else {}
        if must_split:
            self.remarks.add(
                f"Times are compared only under the same conditions: {'; '.join(sorted(setup_names.values()))}."
            )
        values = [(each.params if each.instance.case.generated else {}, each.instance.case.swept) for each in instances]
        params = {name: None for own, _ in values for name in own}
        columns = [name for name in params if len({own.get(name) for own, _ in values}) > 1]
        columns += [name for _, swept in values for name in swept if name != SETUP]
        columns, taken = list(dict.fromkeys(columns)), Counter[str]()
        for joined, (own, swept) in zip(instances, values):
            case = joined.instance.case
            name = re.sub(f"-{SETUP}=.*", "", case.name) if SETUP in swept else case.name
            taken[name] += 1
            name += f" ({taken[name]})" if taken[name] > 1 else ""
            case = replace(case, name=name, swept={each: swept.get(each, own.get(each)) for each in columns})
            by_setup, ruling = self._rule(joined)
            yield from _rows(joined.instance._replace(case=case, outside=joined.outside), by_setup, ruling, setup_names)

    def _rule(self, joined: _Joined) -> tuple[dict[Setup, list[Run]], Ruling]:
        """Judge all of an instance's runs together, and then keep one of each that was made several times."""
        made = [
            (setup, [run for _, run in sorted(dated, key=itemgetter(0), reverse=True)])
            for setup, runs in joined.runs.items()
            for dated in runs.values()
        ]
        rivals = [self._with_latest_libraries(runs) for _, runs in made]
        for (_, runs), own in zip(made, rivals):
            joined.add_outside(_evidence(run for run in runs if run not in own))
        everyone = [replace(run, source=self._solvers.witness(run)) for own in rivals for run in own]
        ruling = judge(joined.instance, joined.instance.case, everyone, joined.outside)
        by_setup, verdicts, given = defaultdict[Setup, list[Run]](list), [], iter(ruling.verdicts)
        for (setup, _), own in zip(made, rivals):
            # A solver that is wrong only now and then is still wrong.
            kept, verdict = max(zip(own, given), key=lambda each: GRAVITY.get(each[1].verdict, 0))
            by_setup[setup].append(kept)
            verdicts.append(verdict)
            joined.add_outside(_evidence(run for run in own if _shown(run) != _shown(kept)))
        return by_setup, replace(ruling, verdicts=tuple(verdicts))

    def _with_latest_libraries(self, runs: list[Run]) -> list[Run]:
        """Of the times that a run was made, latest first, return those with the libraries of the latest."""
        latest = dict(runs[0].libraries)
        own = [run for run in runs if all(latest.get(name, version) == version for name, version in run.libraries)]
        if len(own) < len(runs):
            self.remarks.add(f"{runs[0].solver} ran with two versions of what it imports. The later runs count.")
        return own


def _shown(run: Run) -> Hashable:
    return run.solution is None, run.value, run.distinct


def _evidence(runs: Iterable[Run]) -> list[Run]:
    """Keep the solutions of runs that give way, as they may be the only evidence against another."""
    return [
        Run(f"another run of {run.solver}", solution=run.solution, value=run.value, distinct=run.distinct)
        for run in runs
        if run.solution is not None
    ]


def _rows(
    instance: StoredInstance, by_setup: Mapping[Setup, list[Run]], ruling: Ruling, setup_names: Mapping[Setup, str]
) -> Iterator[tuple[StoredInstance, list[Run], Ruling]]:
    """Yield a row for each setup, with its share of the ruling."""
    case, everyone, first = instance.case, [run for runs in by_setup.values() for run in runs], 0
    for setup, runs in by_setup.items():
        if setup_names:
            name = setup_names[setup]
            case = replace(
                instance.case, name=f"{instance.case.name}-{SETUP}={name}", swept={**case.swept, SETUP: name}
            )
        last = first + len(runs)
        elsewhere = [ruling.best_known, *(run.value for run in everyone[:first] + everyone[last:])]
        best = (min if instance.minimize else max)((each for each in elsewhere if each is not None), default=None)
        own = replace(ruling, verdicts=ruling.verdicts[first:last], best_known=best)
        yield instance._replace(case=case, setup=setup), everyone[first:last], own
        first = last


def _name_setups(setups: set[Setup]) -> dict[Setup, str]:
    """Name each setup by what tells it from the others."""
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
    values = {
        name: [*dict.fromkeys(each[name] for each in described if name in each)] for one in described for name in one
    }
    return {name: own[0] if len(own) == 1 else " / ".join(map(str, own)) for name, own in values.items()}
