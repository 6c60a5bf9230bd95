"""Finds the experiment that `--resume` goes on with."""

import os
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from backbench.core.errors import InputError
from backbench.running.libraries import version_of

from .imports import Distant, distant_files
from .plan import Settings
from .store import Experiment, Store


def experiment_to_resume(stored: list[Experiment], described: Mapping[str, Mapping[str, Any]]) -> Experiment | None:
    """Find the latest experiment with these settings. Raises InputError if what it measured has changed since."""
    if not stored:  # the command was killed before it began
        return None
    stored = [replace(each, settings=asdict(Settings()) | each.settings) for each in stored]  # for older stores
    experiment = ([each for each in stored if each.settings == described["settings"]] or stored)[-1]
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


def require_same_imports(store: Store, experiment: Experiment, distant: Mapping[tuple[str, str], Distant]) -> None:
    """Raise InputError unless each solver imports what its stored runs did. `distant` is as for `EarlierRuns`."""
    stored: dict[tuple[str, str], set[tuple[str, str]]] = {}
    for each in store.solvers_run(experiment.id):
        if each.libraries:
            stored.setdefault((each.problem, each.label), set()).update(each.libraries)
    for (problem, label), libraries in stored.items():
        now = distant.get((problem, label), frozenset())
        # A file may have moved with its solver, or be imported only on some instances.
        changed = [
            name for name, was in libraries if (os.path.basename(name), was) not in now and version_of(name) != was
        ]
        if experiment.settings["cluster"]:  # of what its workers import, only shared files can be seen from here
            changed = list(filter(os.path.isfile, changed))
        elif not changed:
            changed = [name for name, _ in now - distant_files(libraries)]
        if changed:
            raise _refusal(experiment, [f"{name}, which {label} imports" for name in sorted(set(changed))])


def _refusal(experiment: Experiment, changed: list[str]) -> InputError:
    return InputError(
        f"cannot resume experiment {experiment.id}, because this changed: {'; '.join(changed[:8])}. "
        "Restore it, give --resume alone, or leave it out to start anew"
    )
