"""When two runs are runs of the same solver.

A solver's `Identity` hashes what the user named: its own files, its problem and its settings. What it imports, links
or opens shows only as it runs, so each run records that in `Run.libraries`. Two runs are of the same solver if their
identities are equal and nothing that they used differs. Labels and folders do not matter.

That one rule stops an experiment whose code is edited (`Watch`), decides what `--reuse` and `--resume` may keep
(`changes`), and tells versions apart in `merge` (`MergedSolvers`).
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from backbench.core.errors import InputError
from backbench.core.problem import Problem
from backbench.core.records import STORE_NAME, Run
from backbench.core.solver import Solver
from backbench.running.building import SUFFIXES
from backbench.running.python_files import package_folder
from backbench.running.solvers import NAME_IN_ARGUMENT
from backbench.running.used_files import SEARCH_PATH, UNKNOWN, Versions, digest, is_own_file, version_of

from .store import Experiment, Store

CODE_SUFFIXES = (*SUFFIXES, ".h", ".hpp", ".so", ".class", ".jar", ".mzn", ".sh")


class Identity(NamedTuple):
    source: str
    """A hash of the solver's code and its problem's. All settings of one source are one witness for the judge."""
    whole: str
    """A hash of that and the settings."""


def identify(problem: Problem[Any], solver: Solver) -> Identity:
    def without_folder(name: re.Match[str]) -> str:
        return os.path.basename(name[0]) if os.path.isfile(name[0]) else name[0]

    origin = os.fsencode(NAME_IN_ARGUMENT.sub(without_folder, solver.origin))
    source = digest(origin, *(version_of(file).encode() for file in named_files(problem, solver)))
    return Identity(source, digest(source.encode(), ascii(solver.settings).encode(), solver.pickled_code))


def named_files(problem: Problem[Any], solver: Solver) -> list[str]:
    """List the files that are known before the solver runs: its own, those that `uses` states, and its problem's."""
    is_file = os.path.isfile(problem.reference) and not problem.reference.isidentifier()
    definition = problem.reference if is_file else package_folder("backbench.problems") / f"{problem.name}.py"
    stated = [file for path in solver.stated_paths for file in _files_under(path)]
    return [os.path.abspath(file) for file in (*solver.files(problem), *stated, *(problem.files or [definition]))]


def _files_under(path: Path) -> Iterator[Path]:
    """Yield a file, or those in a folder at any depth, without results, logs and hidden files."""
    if path.is_file():
        yield path
    elif path.is_dir() and not (path / STORE_NAME).exists():
        for inner in sorted(path.iterdir()):
            is_loop = inner.is_symlink() and path.resolve().is_relative_to(inner.resolve())
            if not (inner.name.startswith((".", "__pycache__")) or inner.suffix == ".log" or is_loop):
                yield from _files_under(inner)


def own_files(used: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
    """Return the name and hash of each of the user's files, without its folder."""
    return {(os.path.basename(name), version) for name, version in used if is_own_file(name)}


def unknowns(used: Versions) -> list[str]:
    """Name the programs and files that keep us from knowing which code a run used."""
    return [os.path.basename(name) for name, version in used if version == UNKNOWN]


def changes(used: Versions, loaded: Versions) -> list[str]:
    """Name what has changed since a run that `used` these things. Loading its solver now has used `loaded`."""
    loaded = tuple(found for found in loaded if found[1] != UNKNOWN)  # a program may still be starting
    then, now = dict(used), dict(loaded)
    files_then, files_now = own_files(used), own_files(loaded)
    # A file that only a run brings in is looked for where it was. After a move, the same name may lead elsewhere.
    has_moved = then.pop(SEARCH_PATH, "") != now.pop(SEARCH_PATH, "")

    def is_unchanged(name: str, version: str) -> bool:
        if not is_own_file(name):
            return version == (now.get(name) or version_of(name))
        return (os.path.basename(name), version) in files_now or (not has_moved and version_of(name) == version)

    def is_new(name: str, version: str) -> bool:
        return (os.path.basename(name), version) not in files_then if is_own_file(name) else name not in then

    changed = {name for name, version in then.items() if version == UNKNOWN or not is_unchanged(name, version)}
    return sorted(changed | {name for name, version in now.items() if is_new(name, version)})


class Watch:
    """Stops an experiment if a solver's code changes, so that one label never stands for two versions in it."""

    def __init__(self, solvers: Iterable[tuple[Problem[Any], Solver]]) -> None:
        self._versions = defaultdict[Solver, dict[str, str]](dict)
        for problem, solver in solvers:
            self._versions[solver] |= {file: version_of(file) for file in named_files(problem, solver)}
        self._yet_to_run = {solver for solver in self._versions if not solver.runs_in_worker}

    def add(self, solver: Solver, used: Versions) -> None:
        """Watch the code among what a solver has used too. A data file may be its own cache."""
        for name, version in used:
            if is_own_file(name) and version != UNKNOWN and _is_code(name):
                self._versions[solver].setdefault(name, version)

    def check(self, solver: Solver, used: Versions = ()) -> None:
        """Raise InputError if one of the solver's files is not as it was when first seen."""
        self.add(solver, used)
        versions = self._versions[solver]
        for file in [file for file, version in list(versions.items()) if version_of(file) != version]:
            # A file that changes in a program's first run is taken for its output.
            is_output = solver in self._yet_to_run and not (_is_code(file) or Path(file).stem == solver.label)
            if is_output or file.endswith(".log"):
                versions.pop(file, None)
            else:
                raise InputError(
                    f"{os.path.relpath(file)}, which {solver.label} uses, changed during the experiment. "
                    "The runs before that are kept: restore the file and add --resume, or start anew. "
                    "If the solver itself writes that file, remove it before you start"
                )
        self._yet_to_run.discard(solver)


def _is_code(file: str) -> bool:
    return file.endswith(CODE_SUFFIXES) or ".so." in file or os.access(file, os.X_OK)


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
        self._files = defaultdict[str, list[tuple[str, set[tuple[str, str]]]]](list)
        found = []
        for number, (store, experiment) in enumerate(experiments):
            files = defaultdict[tuple[str, str], dict[str, set[tuple[str, str]]]](dict)
            records = {(record["problem"], record["solver"]): record for record in experiment.solvers}
            for ran in store.solvers_run(experiment.id):
                files[ran.problem, ran.label].setdefault(ran.identity, set()).update(own_files(ran.libraries))
                self._relate(ran.source, records[ran.problem, ran.label])
            for key, record in records.items():
                dated = {"started": experiment.started} | record
                found += [(dated, number, identity, own) for identity, own in files[key].items()]
        for record, number, identity, own in sorted(found, key=lambda solver: solver[0]["started"], reverse=True):
            label = self._label(record, self._version(identity, own))
            self._labels[number, record["problem"], record["solver"], identity] = label, record["started"]

    def _version(self, identity: str, files: set[tuple[str, str]]) -> str:
        """Return the hash of a version. Runs on other instances may have used more or fewer files of the same one."""
        for version, known in self._files[identity]:
            if files <= known or known <= files:
                known |= files
                return version
        version = digest(ascii((identity, sorted(files))).encode())
        self._files[identity].append((version, set(files)))
        return version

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
            if any((later["problem"], later["solver"]) == (problem, own) for later in self.records.values()):
                record = record | {"solver": f"{own}@{version[:6]}"}
                self.remarks.add(f"{record['solver']} is an earlier {own}, with other code or settings.")
            self.records[problem, version] = record
        label = str(self.records[problem, version]["solver"])
        if label.partition("@")[0] != own.partition("@")[0]:
            self.remarks.add(f"{own} has the code and settings of {label}, and is joined with it.")
        return label
