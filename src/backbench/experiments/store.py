"""The SQLite store: every experiment made in one folder, written as runs finish."""

import fcntl
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from backbench.core.errors import InputError
from backbench.core.records import STORE_NAME, Case, FileNote, Ruling, Run

FORMAT_VERSION = 2
APPLICATION_ID = int.from_bytes(b"bbch")
SCHEMA = """
CREATE TABLE experiments (
    id INTEGER PRIMARY KEY, started TEXT NOT NULL, finished TEXT, command TEXT NOT NULL,
    settings TEXT NOT NULL, fingerprints TEXT NOT NULL, versions TEXT NOT NULL, machine TEXT NOT NULL,
    faults TEXT NOT NULL DEFAULT '[]'
);
CREATE TABLE instances (
    experiment INTEGER, position INTEGER, problem TEXT, task TEXT, family TEXT, size INTEGER, seed INTEGER,
    instance TEXT, swept TEXT, places INTEGER, verdict TEXT, answer TEXT, culprits TEXT, data TEXT,
    PRIMARY KEY (experiment, position)
) WITHOUT ROWID;
CREATE TABLE runs (
    experiment INTEGER, position INTEGER, turn INTEGER, solver TEXT, repeat INTEGER, status TEXT, answer TEXT,
    nodes INTEGER, node_unit TEXT, build_s REAL, time_s REAL, cpu_s REAL, memory_mb REAL, detail TEXT,
    host TEXT, jobs INTEGER, trace TEXT, verdict TEXT, evidence TEXT, kind TEXT, exhibits TEXT,
    PRIMARY KEY (experiment, position, turn)
) WITHOUT ROWID;
"""
# Version 2 added this table to the ones above.
FILES_TABLE = "TABLE files (experiment INTEGER, file TEXT, format TEXT, instances INTEGER, detail TEXT)"
# What the judge needs of a run. It is kept only until the instance's last run is in.
EXHIBITS = ("answer", "solution", "value", "flaw", "flaw_kind", "distinct", "listed", "digest")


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


@contextmanager
def open_store(folder: Path | None, *, create: bool = False, write: bool = False) -> Iterator["Store"]:
    """The folder's store, or one in memory. To write, hold the folder against other commands."""
    path = folder / STORE_NAME if folder else None
    with ExitStack() as stack:
        if path and not create and not path.is_file():
            raise InputError(f"{path}: no such store; run 'backbench compare' first")
        if folder and (write or create):
            stack.enter_context(_locked(folder))
        try:
            store = Store(stack.enter_context(closing(sqlite3.connect(path or ":memory:", timeout=30))))
            store.check_format(path, create)
            yield store
        except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
            if (
                isinstance(error, sqlite3.OperationalError)
                and getattr(error, "sqlite_errorname", "SQLITE_ERROR") != "SQLITE_ERROR"
            ):
                raise InputError(
                    f"{path}: {error}. Is the disk full or read-only? Finished runs are kept: "
                    "mend that, then repeat the command with --resume"
                ) from None
            if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):  # ours, not the file's
                raise
            raise InputError(f"{path} is damaged ({error}). It was left as it is; choose another --out") from None


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / ".lock").open("a")
    except OSError as error:
        raise InputError(f"cannot write to the folder {folder}: {error.strerror}") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another command is writing to {folder}; wait, or choose another --out") from None
        yield


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def check_format(self, path: Path | None, create: bool) -> None:
        queries = ("PRAGMA application_id", "PRAGMA user_version", "SELECT count(*) FROM sqlite_master")
        application, version, tables = (self.connection.execute(query).fetchone()[0] for query in queries)
        if tables and application != APPLICATION_ID:
            raise InputError(f"{path} is not a backbench store. It was left as it is; choose another --out")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version}, from a newer backbench; this one reads up to "
                f"version {FORMAT_VERSION}. Upgrade, or choose another --out"
            )
        if not tables and not create:
            raise InputError(f"{path} holds no experiment yet")
        if not tables:  # each run writes whole pages to the log, so they are small
            stamp = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 1;"
            self.connection.executescript(
                f"PRAGMA page_size = 1024; PRAGMA journal_mode = WAL; BEGIN; {SCHEMA} {stamp} COMMIT;"
            )
        # With a write-ahead log this survives any kill; only a power cut can lose the last runs.
        self.connection.execute("PRAGMA synchronous = NORMAL")
        self.connection.execute("PRAGMA wal_autocheckpoint = 16000")
        self.experiments()  # damage here must show before anything is added
        if version < 2 and create:
            self.connection.executescript(f"BEGIN; CREATE {FILES_TABLE}; PRAGMA user_version = 2; COMMIT;")
        elif version < 2:  # reading leaves the file as it is
            self.connection.execute(f"CREATE TEMP {FILES_TABLE}")

    def experiments(self) -> list[Experiment]:
        columns = "id, started, finished, command, settings, fingerprints, versions, machine, faults"
        rows = self.connection.execute(f"SELECT {columns} FROM experiments ORDER BY id")
        return [Experiment(*row[:4], *map(json.loads, row[4:])) for row in rows]

    def experiment(self, number: int | None = None) -> Experiment:
        """The latest by default."""
        stored = self.experiments()
        for each in reversed(stored):
            if number in (None, each.id):
                return each
        if not stored:
            raise InputError("the store holds no experiment yet")
        raise InputError(f"no experiment {number}; the store holds 1 to {stored[-1].id}")

    def begin(self, command: str, notes: Iterable[FileNote], **described: dict[str, Any]) -> Experiment:
        """`described` holds the settings, fingerprints, versions and machine."""
        values = {"started": _now(), "command": command} | {k: json.dumps(v) for k, v in described.items()}
        with self.connection:
            marks = ", ".join("?" * len(values))
            insert = f"INSERT INTO experiments ({', '.join(values)}) VALUES ({marks})"
            number = self.connection.execute(insert, [*values.values()]).lastrowid
            rows = [(number, storable(file), format, count, storable(detail)) for file, format, count, detail in notes]
            self.connection.executemany("INSERT INTO files VALUES (?, ?, ?, ?, ?)", rows)
        return self.experiment()

    def finish(self, experiment: int, faults: list[dict[str, Any]]) -> None:
        with self.connection:
            update = "UPDATE experiments SET finished = ?, faults = ? WHERE id = ?"
            self.connection.execute(update, (_now(), json.dumps(faults), experiment))

    def record(
        self,
        key: tuple[int, int],
        problem: str,
        case: Case,
        data: str,
        runs: Sequence[Run],
        ruling: Ruling,
        *,
        stored: int,
        complete: bool,
        jobs: int,
    ) -> None:
        """Add the runs after the first `stored`, and the ruling so far, in one transaction.

        `key` is the experiment and the instance's position in it; `data` is the instance as JSON.
        """
        execute, answer = self.connection.execute, case.notation.answer
        verdict = (ruling.verdict, answer(ruling.answer), ", ".join(ruling.culprits))
        with self.connection:
            if stored:
                where = "WHERE experiment = ? AND position = ?"
                execute(f"UPDATE instances SET verdict = ?, answer = ?, culprits = ? {where}", (*verdict, *key))
                self.connection.executemany(
                    f"UPDATE runs SET verdict = ?, evidence = ?, kind = ? {where} AND turn = ?",
                    [(*each, *key, turn) for turn, each in enumerate(ruling.verdicts[:stored])],
                )
                if complete:
                    execute(f"UPDATE runs SET exhibits = NULL {where}", key)
            else:
                origin = (problem, case.task, storable(case.family), case.size, case.seed, storable(case.name))
                swept = json.dumps(case.swept, default=float) if case.swept else None
                row = (*key, *origin, swept, case.notation.places.get("answer", 0), *verdict, data)
                execute(f"INSERT INTO instances VALUES ({', '.join('?' * 14)})", row)
            for turn, run in enumerate(runs[stored:], stored):
                outcome = (run.solver, run.repeat, run.status, answer(run.answer), run.nodes, run.node_unit)
                costs = (run.build_s, run.time_s, run.cpu_s, run.memory_mb, storable(run.detail), run.host, jobs)
                trace = json.dumps(run.trace) if run.trace else None
                exhibits = None if complete else json.dumps([getattr(run, name) for name in EXHIBITS])
                values = (*key, turn, *outcome, *costs, trace, *ruling.verdicts[turn], exhibits)
                execute(f"INSERT INTO runs VALUES ({', '.join('?' * 21)})", values)

    def runs_of(self, key: tuple[int, int]) -> list[Run]:
        """An instance's runs so far, with what the judge needs if more are to come."""
        query = "SELECT solver, repeat, status, exhibits FROM runs WHERE experiment = ? AND position = ? ORDER BY turn"
        runs = []
        for solver, repeat, status, exhibits in self.connection.execute(query, key):
            run = Run(solver, repeat, status, **dict(zip(EXHIBITS, json.loads(exhibits or "[]"))))
            run.solution = None if run.solution is None else tuple(run.solution)
            run.listed = [tuple(solution) for solution in run.listed]
            runs.append(run)
        return runs

    def instances(self, experiment: int) -> Iterator[tuple[str, str]]:
        """The name and JSON of each."""
        return self.connection.execute("SELECT instance, data FROM instances WHERE experiment = ?", (experiment,))

    def run_counts(self) -> dict[int, int]:
        return dict(self.connection.execute("SELECT experiment, count(*) FROM runs GROUP BY experiment"))

    def failures(self, experiment: int) -> list[tuple[int, str, str, str]]:
        """Position, solver, kind of evidence and detail of each failed run, smallest first."""
        query = """
            SELECT position, solver, kind, detail FROM runs JOIN instances USING (experiment, position)
            WHERE experiment = ? AND (runs.verdict IN ('wrong', 'disputed') OR status = 'crashed')
            ORDER BY length(data), position, turn"""
        return self.connection.execute(query, (experiment,)).fetchall()


def storable(text: str) -> str:
    """A file name or an error message may hold bytes that are not text."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
