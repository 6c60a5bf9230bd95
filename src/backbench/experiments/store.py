"""The SQLite store: every experiment made in one folder, written as runs finish."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

from backbench.core.errors import InputError
from backbench.core.records import FileNote, Ruling, Run
from backbench.core.text import printable

from . import store_rows as rows
from .store_file import connect
from .store_rows import Setup, StoredInstance

# A commit waits for the disk, which takes longer than many runs, so quick runs share one.
COMMIT_EVERY_S = 0.2


def _insert(table: str, *columns: str) -> str:
    return f"INSERT OR REPLACE INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"


# Each can be run twice, as happens when Ctrl-C comes just after a commit.
OF_INSTANCE = "WHERE experiment = ? AND position = ?"
INSERT_INSTANCE = _insert("instances", "experiment", "position", *rows.INSTANCE, *rows.JUDGED_INSTANCE)
INSERT_RUN = _insert("runs", "experiment", "position", "turn", *rows.RUN, *rows.JUDGED_RUN)
UPDATE_INSTANCE = f"UPDATE instances SET {' = ?, '.join(rows.JUDGED_INSTANCE)} = ? {OF_INSTANCE}"
UPDATE_RUN = f"UPDATE runs SET {' = ?, '.join(rows.JUDGED_RUN)} = ? {OF_INSTANCE} AND turn = ?"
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
        judged, verdicts = rows.ruling_row(ruling, notation), list(map(rows.verdict_row, ruling.verdicts))
        keeps_lists = not complete or ruling.verdict == "disagree"  # they may be the evidence
        if stored:
            statements.append((UPDATE_INSTANCE, (*judged, *key)))
            statements += [(UPDATE_RUN, (*each, *key, turn)) for turn, each in enumerate(verdicts[:stored])]
            if not keeps_lists and instance.case.task == "count":
                statements.append((DROP_LISTS, key))
        else:
            statements.append((INSERT_INSTANCE, (*key, *rows.instance_row(instance), *judged)))
        for turn, run in enumerate(runs[stored:], stored):
            row = rows.run_row(run, notation, with_list=keeps_lists)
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
            query = f"SELECT {', '.join(rows.RUN)} FROM runs {OF_INSTANCE} ORDER BY turn"
            return list(map(rows.read_run, self.connection.execute(query, key)))

    def stored_instances(self, experiment: int) -> Iterator[tuple[int, StoredInstance]]:
        """Each instance with its position."""
        query = f"SELECT position, {', '.join(rows.INSTANCE)} FROM instances WHERE experiment = ? ORDER BY position"
        return ((row[0], rows.read_instance(row[1:])) for row in self.connection.execute(query, (experiment,)))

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
