"""Finds the stored runs that `--reuse` takes in place of new ones."""

import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from backbench.core.records import Run
from backbench.running.libraries import version_of

from .imports import Distant, distant_files
from .store import Setup, Store
from .store_file import content_hash


class EarlierRuns:
    """The runs of a store that were made on this machine under these limits, by the content of their instances."""

    def __init__(self, store: Store, setup: Setup, distant: Mapping[tuple[str, str], Distant]) -> None:
        """`distant` has the distant files that each solver imports today, by problem and label."""
        self._store, self._distant, self._if_current = store, distant, cache(_distant_if_current)
        self._keys = defaultdict[str, list[tuple[int, int]]](list)
        for experiment, position, content in store.instances_under(setup):
            self._keys[content].append((experiment, position))

    def find(self, problem: str, task: str, data: str, identities: Mapping[str, str], repeat: int) -> list[Run]:
        """Return the latest run on this instance of each solver in `identities`, whose keys are labels."""
        found: dict[str, Run] = {}
        wanted = defaultdict[tuple[str, Distant | None], list[str]](list)
        for label, identity in identities.items():
            wanted[identity, self._distant.get((problem, label), frozenset())].append(label)
        for key in reversed(self._keys.get(content_hash(task, data), [])):
            for run in self._store.runs_of(key):
                # Of two labels for one solver only one gets a run, as a copy would be no second measurement.
                if run.repeat == repeat and (labels := wanted.pop((run.identity, self._if_current(run.libraries)), [])):
                    found[labels[-1]] = replace(run, solver=labels[-1], reused=run.reused or key[0])
            if not wanted:
                break
        return [found[label] for label in identities if label in found]


def _distant_if_current(libraries: tuple[tuple[str, str], ...]) -> Distant | None:
    """Return a run's distant files, or None if an installed library has changed, or its solver did not load."""
    is_current = libraries and all(os.path.isabs(name) or version_of(name) == was for name, was in libraries)
    return distant_files(libraries) if is_current else None
