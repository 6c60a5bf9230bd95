"""Finds the stored runs that need not be made again: those that `--reuse` takes, and those that `--resume` keeps."""

import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import cache
from typing import Any

from backbench.core.errors import InputError
from backbench.core.records import Run
from backbench.running.used_files import UNKNOWN, Versions, is_own_file, version_of

from .identity import Identity, changes, own_files, unknowns
from .plan import Settings
from .store import Experiment, Setup, Store
from .store_file import content_hash

Key = tuple[str, str]
"""A problem's name and a solver's label."""


class EarlierRuns:
    """The runs of a store that were made on this machine under these limits, by the content of their instances."""

    def __init__(
        self, store: Store, setup: Setup, identities: Mapping[Key, Identity], loaded: Mapping[Key, Versions]
    ) -> None:
        """`loaded` has what loading each solver has used today."""
        self._store, self._identities, self._loaded, self._changes = store, identities, loaded, cache(changes)
        self._places = defaultdict[str, list[tuple[int, int]]](list)
        for experiment, position, content in store.instances_under(setup):
            self._places[content].append((experiment, position))

    def find(self, problem: str, task: str, data: str, labels: list[str], repeat: int) -> list[Run]:
        """Return the latest run on this instance of each of these solvers that has one."""
        found: dict[str, Run] = {}
        for place in reversed(self._places.get(content_hash(task, data), [])):
            for run in self._store.runs_of(place):
                fitting = [label for label in labels if run.repeat == repeat and self._fits(run, (problem, label))]
                # Of two labels for one solver only one gets a run, as a copy would be no second measurement.
                if fitting and not found.keys() & fitting:
                    found[fitting[-1]] = replace(run, solver=fitting[-1], reused=run.reused or place[0])
            if len(found) == len(labels):
                break
        return [found[label] for label in labels if label in found]

    def _fits(self, run: Run, key: Key) -> bool:
        if run.identity != self._identities[key].whole or run.status == "crashed":  # perhaps for want of a file
            return False
        return not self._changes(run.libraries, self._loaded[key])


def experiment_to_resume(stored: list[Experiment], described: Mapping[str, Mapping[str, Any]]) -> Experiment | None:
    """Find the latest experiment with these settings. Raises InputError if what it measured has changed since."""
    if not stored:  # the command was killed before it began
        return None
    stored = [replace(old, settings=asdict(Settings()) | old.settings) for old in stored]  # for older stores
    experiment = ([earlier for earlier in stored if earlier.settings == described["settings"]] or stored)[-1]
    changed = []
    for part, now in described.items():
        then = getattr(experiment, part)
        # A restarted container has another name, and for a cluster nothing is timed here.
        timed_on = [] if experiment.settings["cluster"] else ["processor"]
        for name in timed_on if part == "machine" else {**then, **now}:
            if then.get(name) != now.get(name):
                was = f"{name.replace('_', ' ')} (was {then.get(name)}, is {now.get(name)})"
                changed.append(name if part == "fingerprints" else was)
        if changed:
            raise _refusal(experiment, changed)
    return experiment


def solvers_to_run_again(store: Store, experiment: Experiment, loaded: Mapping[Key, Versions]) -> dict[Key, list[str]]:
    """Return the solvers whose stored runs may have used any code, each with the programs that keep us from knowing.

    Raises InputError if something that a stored run is known to have used has changed.
    """
    uncertain = {}
    for ran in store.solvers_run(experiment.id):
        key, known = (ran.problem, ran.label), tuple(used for used in ran.libraries if used[1] != UNKNOWN)
        if unknown := unknowns(ran.libraries):
            uncertain[key] = unknown
        find_changes = _changes_seen_from_here if experiment.settings["cluster"] else changes
        changed = find_changes(known, loaded.get(key, ())) if known else []
        if changed := [name for name in changed if os.path.basename(name) not in unknown]:
            raise _refusal(experiment, [f"{name}, which {ran.label} uses" for name in changed])
    return uncertain


def _changes_seen_from_here(used: Versions, loaded: Versions) -> list[str]:
    """Name what has changed of the files that a run on a cluster used, as far as this machine has them."""
    edited = [name for name, version in used if is_own_file(name) and version_of(name) not in ("", version)]
    return edited or sorted(name for name, _ in own_files(loaded) - own_files(used))


def _refusal(experiment: Experiment, changed: list[str]) -> InputError:
    return InputError(
        f"cannot resume experiment {experiment.id}, because this changed: {'; '.join(changed[:8])}. "
        "Restore it, give --resume alone, or leave it out to start anew"
    )
