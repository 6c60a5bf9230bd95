"""The SQLite store: every experiment made in one folder, written as runs finish."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from operator import attrgetter
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

from backbench.core.errors import InputError
from backbench.core.records import Case, FileNote, Notation, Ruling, Run, Verdict
from backbench.core.text import printable

from .store_file import connect

# The fields of a run that are columns as they are, and those that only the judge needs, which share one column.
PLAIN = (
    *("solver", "repeat", "status", "nodes", "build_s", "time_s", "cpu_s", "memory_mb", "waited_s", "host", "jobs"),
    *("source", "identity", "reused"),
)
TEXT = ("node_unit", "detail", "cause")
REPORTED = ("answer", "value", "flaw", "flaw_kind", "distinct", "digest", "bound")
_plain, _text, _reported = attrgetter(*PLAIN), attrgetter(*TEXT), attrgetter(*REPORTED)

JUDGED_RUN = ("verdict", "evidence", "kind", "confirmed")
JSON = ("reported", "libraries", "trace", "bounds", "solution", "listed")
RUN = (*PLAIN, *TEXT, "solver_seed", "answer", "bound", *JSON)
JUDGED_INSTANCE = ("verdict", "answer", "culprits", "refuted", "best_known", "known_bound")
INSTANCE = (
    *("problem", "minimize", "task", "family", "size", "seed", "instance", "swept", "places", "generated"),
    *("data", "outside", "machine", "time_limit_s", "memory_limit", "threads", "jobs"),
)


class Setup(NamedTuple):
    """Where, and under which limits, runs were made. Times can be paired only within one."""

    machine: str
    time_limit_s: float
    memory_limit: int
    threads: int
    jobs: int


class StoredInstance(NamedTuple):
    """An instance with all that it takes to judge it again, even without its problem's code."""

    problem: str
    minimize: bool
    case: Case
    data: str
    """The instance as JSON."""
    outside: Sequence[Run]
    """Brute force and known values."""
    setup: Setup

    def is_better(self, value: int, than: int) -> bool:
        return value < than if self.minimize else value > than


def instance_row(instance: StoredInstance) -> tuple[Any, ...]:
    problem, minimize, case, data, outside, setup = instance
    origin = (case.task, printable(case.family), case.size, case.seed, printable(case.name))
    swept = json.dumps(case.swept, default=float) if case.swept else None
    references = json.dumps([(each.solver, each.status, each.solution, _reported(each)) for each in outside])
    places = case.notation.places.get("answer", 0)
    return problem, minimize, *origin, swept, places, case.generated, data, references, *setup


def read_instance(row: Sequence[Any]) -> StoredInstance:
    problem, minimize, task, family, size, seed, name, swept, places, generated, data, references, *setup = row
    notation, swept = Notation(places={"answer": places}), json.loads(swept or "{}")
    case = Case(task, None, name, family, size, seed, swept, notation=notation, generated=bool(generated))
    outside = [
        Run(solver, status=status, solution=_tuple(solution), **dict(zip(REPORTED, reported)))
        for solver, status, solution, reported in json.loads(references or "[]")
    ]
    return StoredInstance(problem, bool(minimize), case, data, outside, Setup(*setup))


def run_row(run: Run, notation: Notation, *, with_list: bool) -> tuple[Any, ...]:
    """Return the columns `RUN`. A count's list of solutions is long, so it is kept only while it is needed."""
    return (
        *_plain(run),
        *map(printable, _text(run)),
        *(run.seed, notation.answer(run.answer), notation.answer(run.bound)),
        json.dumps(_reported(run)),
        _libraries_json(run.libraries),
        json.dumps(run.trace) if run.trace else None,
        json.dumps(run.bounds) if run.bounds else None,
        None if run.solution is None else json.dumps(run.solution),
        json.dumps(run.listed) if with_list and run.listed else None,
    )


def read_run(row: Sequence[Any]) -> Run:
    columns = dict(zip(RUN, row))
    reported, libraries, trace, bounds, solution, listed = (json.loads(columns[name] or "null") for name in JSON)
    return Run(
        **{name: columns[name] for name in (*PLAIN, *TEXT)},
        **dict(zip(REPORTED, reported or ())),
        seed=columns["solver_seed"],
        libraries=tuple((libraries or {}).items()),
        trace=list(map(tuple, trace or ())),
        bounds=list(map(tuple, bounds or ())),
        solution=_tuple(solution),
        listed=list(map(tuple, listed or ())),
    )


def ruling_row(ruling: Ruling, notation: Notation) -> tuple[str, ...]:
    """Return the columns `JUDGED_INSTANCE`."""
    known = notation.answer(ruling.best_known), notation.answer(ruling.known_bound)
    culprits = printable(", ".join(ruling.culprits))
    return ruling.verdict, notation.answer(ruling.answer), culprits, printable(ruling.refutation), *known


def verdict_row(verdict: Verdict) -> tuple[Any, ...]:
    """Return the columns `JUDGED_RUN`."""
    return verdict.verdict, printable(verdict.detail), verdict.kind, verdict.confirmed


@cache
def _libraries_json(libraries: tuple[tuple[str, str], ...]) -> str | None:
    return json.dumps(dict(libraries)) if libraries else None


def _tuple(solution: list[int] | None) -> tuple[int, ...] | None:
    return None if solution is None else tuple(solution)


# A commit waits for the disk, which takes longer than many runs, so quick runs share one.
COMMIT_EVERY_S = 0.2


def _insert(table: str, *columns: str) -> str:
    return f"INSERT OR REPLACE INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"


# Each can be run twice, as happens when Ctrl-C comes just after a commit.
OF_INSTANCE = "WHERE experiment = ? AND position = ?"
INSERT_INSTANCE = _insert("instances", "experiment", "position", *INSTANCE, *JUDGED_INSTANCE)
INSERT_RUN = _insert("runs", "experiment", "position", "turn", *RUN, *JUDGED_RUN)
UPDATE_INSTANCE = f"UPDATE instances SET {' = ?, '.join(JUDGED_INSTANCE)} = ? {OF_INSTANCE}"
UPDATE_RUN = f"UPDATE runs SET {' = ?, '.join(JUDGED_RUN)} = ? {OF_INSTANCE} AND turn = ?"
DROP_LISTS = f"UPDATE runs SET listed = NULL {OF_INSTANCE}"
# A row is inserted once, and then only updated, so they can be run in batches in this order.
STATEMENTS = (INSERT_INSTANCE, INSERT_RUN, UPDATE_INSTANCE, UPDATE_RUN, DROP_LISTS)


@dataclass(frozen=True)
class Experiment:
    id: int
    started: str
    finished: str | None
    command: str
    settings: dict[str, Any]
    fingerprints: dict[str, str]
    """A hash of each solver's source and of each file or family of instances."""
    versions: dict[str, str]
    machine: dict[str, Any]
    faults: list[dict[str, Any]]
    solvers: list[dict[str, Any]]
    """For each problem and label: how the solver is named, its engine and its lines of code."""


class SolverRun(NamedTuple):
    """A solver, as its stored runs describe it."""

    problem: str
    label: str
    source: str
    identity: str
    libraries: tuple[tuple[str, str], ...]


@contextmanager
def open_store(folder: Path | None, *, create: bool = False, write: bool = False) -> Iterator["Store"]:
    """Open the folder's store, or one in memory. With `create` or `write`, hold the folder against other commands."""
    with connect(folder, create=create, lock=write) as connection:
        store = Store(connection)
        try:
            yield store
        finally:
            store.flush()


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self._pending: list[tuple[str, tuple[Any, ...]]] = []
        self._lock, self._flushed_at = threading.Lock(), 0.0
        self._timer: threading.Timer | None = None

    def experiments(self) -> list[Experiment]:
        columns = "id, started, finished, command, settings, fingerprints, versions, machine, faults, solvers"
        found = self.connection.execute(f"SELECT {columns} FROM experiments ORDER BY id")
        return [Experiment(*row[:4], *map(json.loads, row[4:])) for row in found]

    def experiment(self, number: int | None = None) -> Experiment:
        """The experiment with that number, or the latest."""
        stored = self.experiments()
        for each in reversed(stored):
            if number in (None, each.id):
                return each
        if not stored:
            raise InputError("the store holds no experiment yet")
        raise InputError(f"no experiment {number}; the store holds 1 to {stored[-1].id}")

    def begin(self, command: str, notes: Iterable[FileNote], **described: object) -> Experiment:
        """Add an experiment. `described` holds the settings, fingerprints, versions, machine and solvers."""
        values = {"started": _now(), "command": printable(command)} | {k: json.dumps(v) for k, v in described.items()}
        with self.connection:
            number = self.connection.execute(_insert("experiments", *values), [*values.values()]).lastrowid
            files = [
                (number, printable(file), format, count, printable(detail)) for file, format, count, detail in notes
            ]
            self.connection.executemany("INSERT INTO files VALUES (?, ?, ?, ?, ?)", files)
        return self.experiment()

    def finish(self, experiment: int, faults: list[dict[str, Any]]) -> None:
        with self.connection:
            update = "UPDATE experiments SET finished = ?, faults = ? WHERE id = ?"
            self.connection.execute(update, (_now(), json.dumps(faults), experiment))

    def record(
        self,
        key: tuple[int, int],
        instance: StoredInstance,
        runs: Sequence[Run],
        ruling: Ruling,
        *,
        stored: int = 0,
        complete: bool = True,
    ) -> None:
        """Add the runs after the first `stored`, and the ruling so far. They reach the disk together, and soon.

        `key` is the experiment and the instance's position in it.
        """
        notation, statements = instance.case.notation, list[tuple[str, tuple[Any, ...]]]()
        judged, verdicts = ruling_row(ruling, notation), list(map(verdict_row, ruling.verdicts))
        keeps_lists = not complete or ruling.verdict == "disagree"  # they may be the evidence
        if stored:
            statements.append((UPDATE_INSTANCE, (*judged, *key)))
            statements += [(UPDATE_RUN, (*each, *key, turn)) for turn, each in enumerate(verdicts[:stored])]
            if not keeps_lists and instance.case.task == "count":
                statements.append((DROP_LISTS, key))
        else:
            statements.append((INSERT_INSTANCE, (*key, *instance_row(instance), *judged)))
        for turn, run in enumerate(runs[stored:], stored):
            row = run_row(run, notation, with_list=keeps_lists)
            statements.append((INSERT_RUN, (*key, turn, *row, *verdicts[turn])))
        with self._lock:
            self._pending += statements
        if monotonic() - self._flushed_at > COMMIT_EVERY_S:
            self.flush()
        elif not self._timer:  # the next run may be a long one
            self._timer = threading.Timer(2 * COMMIT_EVERY_S, self._flush_late)
            self._timer.start()

    def flush(self) -> None:
        """Commit what `record` was given. If that fails, it is all still pending."""
        with self._lock:
            if self._timer:
                self._timer.cancel()
            self._timer = None
            with self.connection:
                for statement in STATEMENTS:
                    self.connection.executemany(statement, [row for each, row in self._pending if each is statement])
            self._pending.clear()
            self._flushed_at = monotonic()

    def _flush_late(self) -> None:
        with suppress(sqlite3.Error):  # the next `record` meets the same error, and reports it
            self.flush()

    def runs_of(self, key: tuple[int, int]) -> list[Run]:
        """An instance's committed runs."""
        with self._lock:
            query = f"SELECT {', '.join(RUN)} FROM runs {OF_INSTANCE} ORDER BY turn"
            return list(map(read_run, self.connection.execute(query, key)))

    def references_of(self, key: tuple[int, int]) -> Sequence[Run]:
        """A committed instance's brute force and known values."""
        with self._lock:
            query = f"SELECT {', '.join(INSTANCE)} FROM instances {OF_INSTANCE}"
            return read_instance(self.connection.execute(query, key).fetchone()).outside

    def stored_instances(self, experiment: int) -> Iterator[tuple[int, StoredInstance]]:
        """Each instance with its position."""
        query = f"SELECT position, {', '.join(INSTANCE)} FROM instances WHERE experiment = ? ORDER BY position"
        return ((row[0], read_instance(row[1:])) for row in self.connection.execute(query, (experiment,)))

    def instances_under(self, setup: Setup) -> Iterator[tuple[int, int, str, str]]:
        """The experiment, position, task and JSON of each instance that was run under this setup, oldest first."""
        same = " AND ".join(f"{name} = ?" for name in Setup._fields)
        query = f"SELECT experiment, position, task, data FROM instances WHERE {same} ORDER BY experiment"
        return self.connection.execute(query, setup)

    def solvers_run(self, experiment: int | None = None) -> list[SolverRun]:
        """Each solver that ran in the experiment, or in any, once for each set of libraries that it had."""
        query = """
            SELECT DISTINCT problem, solver, source, identity, libraries
            FROM runs JOIN instances USING (experiment, position) WHERE experiment = coalesce(?, experiment)"""
        found = self.connection.execute(query, (experiment,))
        return [SolverRun._make((*row, tuple(json.loads(libraries or "{}").items()))) for *row, libraries in found]

    def notes(self, experiment: int) -> list[FileNote]:
        query = f"SELECT {', '.join(FileNote._fields)} FROM files WHERE experiment = ? ORDER BY rowid"
        return [FileNote(*row) for row in self.connection.execute(query, (experiment,))]

    def instances(self, experiment: int) -> Iterator[tuple[str, str]]:
        """The name and JSON of each instance."""
        return self.connection.execute("SELECT instance, data FROM instances WHERE experiment = ?", (experiment,))

    def run_counts(self) -> dict[int, int]:
        return dict(self.connection.execute("SELECT experiment, count(*) FROM runs GROUP BY experiment"))

    def failures(self, experiment: int) -> list[tuple[int, str, str, int]]:
        """The position, solver, kind of failure and round of each failed run, smallest instance first."""
        query = """
            SELECT position, solver, coalesce(nullif(kind, ''), cause), repeat
            FROM runs JOIN instances USING (experiment, position)
            WHERE experiment = ? AND (runs.verdict IN ('wrong', 'disputed') OR status = 'crashed')
            ORDER BY length(data), position, turn"""
        return self.connection.execute(query, (experiment,)).fetchall()


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
