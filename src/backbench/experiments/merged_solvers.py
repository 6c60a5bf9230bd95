"""Tells apart the versions of the solvers in several experiments, and gives each version one label."""

from collections import defaultdict
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from backbench.core.records import Run

from .imports import distant_files
from .store import Experiment, Store


def last_started(experiment: Experiment) -> str:
    """Return when the experiment began or, for a merged one, its latest part."""
    return max(str(record.get("started", experiment.started)) for record in experiment.solvers)


class MergedSolvers:
    """The solvers of experiments that are given latest first."""

    def __init__(self, experiments: Sequence[tuple[Store, Experiment]]) -> None:
        self.remarks: set[str] = set()
        self.records: dict[tuple[str, str], dict[str, Any]] = {}
        """The record of each version, by problem and hash."""
        self._labels: dict[tuple[int, str, str, str], tuple[str, str]] = {}
        self._kin: dict[str, frozenset[str]] = {}
        found = []
        for number, (store, experiment) in enumerate(experiments):
            libraries = defaultdict[tuple[str, str], dict[str, set[tuple[str, str]]]](dict)
            records = {(each["problem"], each["solver"]): each for each in experiment.solvers}
            for each in store.solvers_run(experiment.id):
                libraries[each.problem, each.label].setdefault(each.identity, set()).update(each.libraries)
                self._relate(each.source, records[each.problem, each.label])
            for key, record in records.items():
                dated = {"started": experiment.started} | record
                found += [(dated, number, identity, own) for identity, own in libraries[key].items()]
        for record, number, identity, own in sorted(found, key=lambda each: each[0]["started"], reverse=True):
            files = sorted(distant_files(own))
            version = sha256(ascii((identity, files)).encode()).hexdigest() if files else identity
            label = self._label(record, version)
            self._labels[number, record["problem"], record["solver"], identity] = label, record["started"]

    def label_and_date(self, number: int, problem: str, run: Run) -> tuple[str, str]:
        """Return the one label of a run's solver, and when it started in the experiment at that index."""
        return self._labels[number, problem, run.solver, run.identity]

    def witness(self, run: Run) -> str:
        """Name a run's solver for the judge. Its versions share their faults, so they cannot confirm each other."""
        return min(self._kin[run.source])

    def _relate(self, source: str, record: dict[str, Any]) -> None:
        """Take sources for versions of one solver if they had the same label or file."""
        names = (record["solver"].partition("@")[0], record["spec"])
        own = {source, *(f"{record['problem']} {name.partition('[')[0]}" for name in names if name)}
        kin = frozenset(own).union(*(self._kin.get(name, ()) for name in own))
        self._kin |= dict.fromkeys(kin, kin)

    def _label(self, record: dict[str, Any], version: str) -> str:
        """Return a version's label. If a later one has taken its own, a hash tells them apart."""
        problem, own = record["problem"], record["solver"]
        if (problem, version) not in self.records:
            if any((each["problem"], each["solver"]) == (problem, own) for each in self.records.values()):
                record = record | {"solver": f"{own}@{version[:6]}"}
                self.remarks.add(f"{record['solver']} is an earlier {own}, with other code or settings.")
            self.records[problem, version] = record
        label = str(self.records[problem, version]["solver"])
        if label.partition("@")[0] != own.partition("@")[0]:
            self.remarks.add(f"{own} has the code and settings of {label}, and is joined with it.")
        return label
