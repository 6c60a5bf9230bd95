"""The store: every experiment that was made in one folder, in one SQLite file.

An experiment has instances, each at a position, and an instance has runs, each with a turn. `Store` writes them as
runs finish, and reads them back. The functions after it turn them into rows and back again. An instance is stored
with all that the judge needs, so that `merge` can judge it again without its problem's code.

`store_file.py` has the tables, and opens the file.
"""

import json
import sqlite3
import threading
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from operator import attrgetter, itemgetter
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

from backbench.core.errors import InputError
from backbench.core.records import Case, FileNote, Notation, Ruling, Run, Verdict
from backbench.core.text import printable
from backbench.core.values import AnySolution, Goal, from_plain, to_plain

from .store_file import connect, content_hash, short_hash

# A commit waits for the disk, which takes longer than many runs, so quick runs share one.
COMMIT_EVERY_S = 0.2
LONGEST_PLAIN_JSON = 1000
"""An instance or a solution with more characters is compressed."""

Key = tuple[int, int]
"""The number of an experiment, and the position of an instance in it."""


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
    unfinished_parts: list[str]
    """For a merged experiment, those that it joins and that were unfinished, each as FOLDER#NUMBER."""


class Setup(NamedTuple):
    """Where, and under which limits, runs were made. Times can be paired only within one."""

    machine: str
    time_limit_s: float
    memory_limit: int
    threads: int
    jobs: int


class StoredInstance(NamedTuple):
    problem: str
    goal: Goal
    case: Case
    data: str
    """The instance as JSON."""
    outside: Sequence[Run]
    """Brute force and known values."""
    setup: Setup


class JudgedInstance(NamedTuple):
    instance: StoredInstance
    runs: Sequence[Run]
    ruling: Ruling
    superseded: Sequence[Run] = ()
    """Runs that `merge` found more than once, and does not show. A later `merge` judges them again."""


class SolverRun(NamedTuple):
    """A solver, as its stored runs describe it."""

    problem: str
    label: str
    source: str
    identity: str
    libraries: tuple[tuple[str, str], ...]


# The fields of a run that are columns as they are, and those that only the judge needs, which share one column.
PLAIN = (
    *("solver", "repeat", "status", "nodes", "build_s", "time_s", "cpu_s", "memory_mb", "waited_s", "host", "jobs"),
    *("source", "identity", "reused", "started", "solutions_reported", "solutions_checked"),
)
TEXT = ("node_unit", "detail", "cause")
REPORTED = ("answer", "value", "flaw", "flaw_kind", "distinct", "digest", "bound")
_plain, _text, _reported = attrgetter(*PLAIN), attrgetter(*TEXT), attrgetter(*REPORTED)

JSON = ("reported", "trace", "bounds", "solution", "listed")
SHARED = ("libraries", "parameters")
"""Texts that many runs have in common. The table `texts` holds each once, and a run holds its hash."""
RUN = (*PLAIN, *TEXT, "solver_seed", "answer", "bound", *JSON, *SHARED)
VERDICT = ("verdict", "evidence", "kind", "confirmed")
INSTANCE = (
    *("content", "problem", *Goal._fields, "task", "family", "size", "seed", "instance", "swept", "places"),
    *("generated", "data", "outside", *Setup._fields),
)
RULING = ("verdict", "answer", "culprits", "refuted", "best_known", "known_bound", "known_margin")


def _select(*columns: str) -> str:
    values = (f"(SELECT text FROM texts WHERE hash = {name})" if name in SHARED else name for name in columns)
    return ", ".join(values)


def _insert(table: str, *columns: str) -> str:
    return f"INSERT OR REPLACE INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"


# Each can be run twice, as happens when Ctrl-C comes just after a commit.
OF_INSTANCE = "WHERE experiment = ? AND position = ?"
INSERT_TEXT = "INSERT OR IGNORE INTO texts VALUES (?, ?)"
INSERT_INSTANCE = _insert("instances", "experiment", "position", *INSTANCE, *RULING)
INSERT_RUN = _insert("runs", "experiment", "position", "turn", *RUN, *VERDICT, "superseded")
UPDATE_INSTANCE = f"UPDATE instances SET {' = ?, '.join(RULING)} = ? {OF_INSTANCE}"
UPDATE_RUN = f"UPDATE runs SET {' = ?, '.join(VERDICT)} = ? {OF_INSTANCE} AND turn = ?"
DROP_LISTS = f"UPDATE runs SET listed = NULL {OF_INSTANCE}"
# A row is inserted once, and then only updated, so they can be run in batches in this order.
STATEMENTS = (INSERT_TEXT, INSERT_INSTANCE, INSERT_RUN, UPDATE_INSTANCE, UPDATE_RUN, DROP_LISTS)
Change = tuple[str, tuple[Any, ...]]
"""One of the statements, with its values."""


@contextmanager
def open_store(folder: Path | None, *, create: bool = False, write: bool = False) -> Iterator["Store"]:
    """Open the folder's store, or one in memory. With `create` or `write`, hold the folder against other commands."""
    with connect(folder, create=create, lock=write) as connection:
        store = Store(connection)
        try:
            yield store
        finally:
            store.flush()


def split_name(name: str) -> tuple[str, int | None]:
    """Split FOLDER#NUMBER. The number is None if there is none, or if the whole name is that of a folder."""
    folder, sign, number = name.rpartition("#")
    return (folder, int(number)) if sign and number.isdecimal() and not Path(name).is_dir() else (name, None)


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self._pending: list[Change] = []
        self._lock, self._flushed_at = threading.Lock(), 0.0
        self._timer: threading.Timer | None = None

    def begin(self, command: str, notes: Iterable[FileNote], **described: object) -> Experiment:
        """Add an experiment that has no runs yet. `described` holds the fields of `Experiment` that are JSON."""
        with self.connection:
            return self._add_experiment(command, notes, described)

    def record(self, key: Key, judged: JudgedInstance, *, stored: int = 0, complete: bool = True) -> None:
        """Add the runs after the first `stored`, and the ruling so far. They reach the disk together, and soon."""
        changes = list(_changes(key, judged, stored, complete))
        with self._lock:
            self._pending += changes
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
                    self.connection.executemany(statement, [row for sql, row in self._pending if sql is statement])
            self._pending.clear()
            self._flushed_at = monotonic()

    def finish(self, experiment: int, faults: list[dict[str, Any]]) -> None:
        with self.connection:
            update = "UPDATE experiments SET finished = ?, faults = ? WHERE id = ?"
            self.connection.execute(update, (_now(), json.dumps(faults), experiment))

    def forget_runs(self, experiment: int, problem: str, solver: str) -> None:
        """Delete a solver's runs, which leaves the experiment unfinished until they are made again."""
        with self.connection as connection:
            query = "SELECT position FROM instances WHERE experiment = ? AND problem = ?"
            for (position,) in connection.execute(query, (experiment, problem)).fetchall():
                key = experiment, position
                connection.execute(f"DELETE FROM runs {OF_INSTANCE} AND solver = ?", (*key, solver))
                turns = connection.execute(f"SELECT turn FROM runs {OF_INSTANCE} ORDER BY turn", key).fetchall()
                renumbered = [(new, *key, old) for new, (old,) in enumerate(turns)]
                connection.executemany(f"UPDATE runs SET turn = ? {OF_INSTANCE} AND turn = ?", renumbered)
                if not turns:
                    connection.execute(f"DELETE FROM instances {OF_INSTANCE}", key)
            connection.execute("UPDATE experiments SET finished = NULL, faults = '[]' WHERE id = ?", (experiment,))

    def add_whole(
        self, command: str, notes: Iterable[FileNote], instances: Iterable[JudgedInstance], **described: object
    ) -> Experiment:
        """Add a finished experiment in one transaction, so that an interruption leaves nothing of it."""
        # `instances` may be read from this very file, which SQLite would lock as soon as it wrote a page.
        self.connection.execute("PRAGMA cache_spill = OFF")
        with self.connection:
            number = self._add_experiment(command, notes, described).id
            for position, judged in enumerate(instances):
                for change in _changes((number, position), judged, stored=0, complete=True):
                    self.connection.execute(*change)
            self.finish(number, [])
        return self.experiment(number)

    def _add_experiment(self, command: str, notes: Iterable[FileNote], described: dict[str, object]) -> Experiment:
        values = {"started": _now(), "command": printable(command)}
        values |= {name: json.dumps(value) for name, value in described.items()}
        number = self.connection.execute(_insert("experiments", *values), [*values.values()]).lastrowid
        files = [(number, printable(file), format, count, printable(detail)) for file, format, count, detail in notes]
        self.connection.executemany("INSERT INTO files VALUES (?, ?, ?, ?, ?)", files)
        return self.experiment(number)

    def _flush_late(self) -> None:
        with suppress(sqlite3.Error):  # the next `record` meets the same error, and reports it
            self.flush()

    def experiments(self) -> list[Experiment]:
        columns = ", ".join(Experiment.__dataclass_fields__)
        rows = self.connection.execute(f"SELECT {columns} FROM experiments ORDER BY id")
        return [Experiment(*row[:4], *map(json.loads, row[4:])) for row in rows]

    def experiment(self, number: int | None = None) -> Experiment:
        """The experiment with that number, or the latest."""
        stored = self.experiments()
        for experiment in reversed(stored):
            if number in (None, experiment.id):
                return experiment
        if not stored:
            raise InputError("the store holds no experiment yet")
        raise InputError(f"no experiment {number}; the store holds 1 to {stored[-1].id}")

    def positions(self, experiment: int) -> dict[int, str]:
        """The position of each instance, in order, with its name."""
        query = "SELECT position, instance FROM instances WHERE experiment = ? ORDER BY position"
        return dict(self.connection.execute(query, (experiment,)))

    def instance(self, key: Key) -> StoredInstance:
        with self._lock:
            (row,) = self.connection.execute(f"SELECT {_select(*INSTANCE)} FROM instances {OF_INSTANCE}", key)
        return _read_instance(row)

    def runs_of(self, key: Key, *, with_superseded: bool = False) -> list[Run]:
        """An instance's committed runs."""
        with self._lock:
            query = f"SELECT {_select(*RUN)} FROM runs {OF_INSTANCE} AND superseded <= ? ORDER BY turn"
            return list(map(_read_run, self.connection.execute(query, (*key, with_superseded))))

    def solution_json(self, key: Key, turn: int) -> str:
        ((solution,),) = self.connection.execute(f"SELECT solution FROM runs {OF_INSTANCE} AND turn = ?", (*key, turn))
        return _unpack(solution)

    def instances_under(self, setup: Setup) -> Iterator[tuple[int, int, str]]:
        """The experiment, position and `content_hash` of each instance that ran under this setup, oldest first."""
        same = " AND ".join(f"{name} = ?" for name in Setup._fields)
        query = f"SELECT experiment, position, content FROM instances WHERE {same} ORDER BY experiment"
        return self.connection.execute(query, setup)

    def solvers_run(self, experiment: int | None = None) -> list[SolverRun]:
        """Each solver that ran in the experiment, or in any, once for each set of libraries that it had."""
        query = f"""
            SELECT DISTINCT problem, solver, source, identity, {_select("libraries")}
            FROM runs JOIN instances USING (experiment, position) WHERE experiment = coalesce(?, experiment)"""
        found = self.connection.execute(query, (experiment,))
        return [SolverRun._make((*row, _read_libraries(libraries))) for *row, libraries in found]

    def parameters(self, experiment: int) -> dict[str, list[str]]:
        """For each solver, the parameters of its engine that it changed. If they varied, each set says where it ran."""
        query = f"""
            SELECT DISTINCT solver, {_select("parameters")}, problem || ' (' || task || ')'
            FROM runs JOIN instances USING (experiment, position)
            WHERE experiment = ? AND parameters IS NOT NULL AND NOT superseded"""
        places: dict[str, dict[str, list[str]]] = {}
        for solver, text, place in self.connection.execute(query, (experiment,)):
            places.setdefault(solver, {}).setdefault(text, []).append(place)
        return {
            solver: [f"On {', '.join(own[text])}: {text}" if len(own) > 1 else text for text in own]
            for solver, own in places.items()
        }

    def notes(self, experiment: int) -> list[FileNote]:
        query = f"SELECT {', '.join(FileNote._fields)} FROM files WHERE experiment = ? ORDER BY rowid"
        return [FileNote(*row) for row in self.connection.execute(query, (experiment,))]

    def run_counts(self) -> dict[int, int]:
        query = "SELECT experiment, count(*) FROM runs WHERE NOT superseded GROUP BY experiment"
        return dict(self.connection.execute(query))

    def failures(self, experiment: int) -> list[tuple[int, str, str, int]]:
        """The position, solver, kind of failure and round of each failed run, smallest instance first."""
        query = """
            SELECT position, solver, coalesce(nullif(kind, ''), cause), repeat
            FROM runs JOIN instances USING (experiment, position)
            WHERE experiment = ? AND (runs.verdict IN ('wrong', 'disputed') OR status = 'crashed')
            ORDER BY typeof(data) = 'blob', length(data), position, turn"""
        return self.connection.execute(query, (experiment,)).fetchall()


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")


def _changes(key: Key, judged: JudgedInstance, stored: int, complete: bool) -> Iterator[Change]:
    """Yield what brings an instance up to date in a store that has its first `stored` runs."""
    instance, runs, ruling, superseded = judged
    notation = instance.case.notation
    # A count's list of solutions is long, so it is kept only while it may be needed as evidence.
    keeps_lists = not complete or ruling.verdict == "disagree"
    if not stored:
        yield INSERT_INSTANCE, (*key, *_instance_row(instance), *_ruling_row(ruling, notation))
    else:
        yield UPDATE_INSTANCE, (*_ruling_row(ruling, notation), *key)
        if not keeps_lists and instance.case.task == "count":
            yield DROP_LISTS, key
    verdicts = [*ruling.verdicts, *[Verdict("")] * len(superseded)]
    for turn, (run, verdict) in enumerate(zip([*runs, *superseded], verdicts, strict=True)):
        if turn < stored:
            yield UPDATE_RUN, (*_verdict_row(verdict), *key, turn)
        else:
            hashes, inserts = _shared_texts(run.libraries, run.parameters)
            yield from inserts
            row = (*_run_row(run, notation, with_list=keeps_lists), *hashes)
            yield INSERT_RUN, (*key, turn, *row, *_verdict_row(verdict), turn >= len(runs))


def _instance_row(instance: StoredInstance) -> tuple[Any, ...]:
    """Return the columns `INSTANCE`."""
    case = instance.case
    references = [
        (run.solver, run.status, to_plain(run.solution), _reported(run), run.started, run.given, run.drift)
        for run in instance.outside
    ]
    return (
        *(content_hash(case.task, instance.data), instance.problem, *instance.goal),
        *(case.task, printable(case.family), case.size, case.seed, printable(case.name)),
        json.dumps(case.swept, default=float) if case.swept else None,
        *(case.notation.places.get("answer", 0), case.generated),
        *(_pack(instance.data), _pack(json.dumps(references)), *instance.setup),
    )


def _read_instance(row: Sequence[Any]) -> StoredInstance:
    columns = dict(zip(INSTANCE, row))
    task, name, family, size, seed = itemgetter("task", "instance", "family", "size", "seed")(columns)
    swept, notation = _load(columns["swept"]) or {}, Notation(places={"answer": columns["places"]})
    case = Case(task, None, name, family, size, seed, swept, notation=notation, generated=bool(columns["generated"]))
    goal = Goal(bool(columns["minimize"]), columns["tolerance"])
    outside = [_read_reference(*fields) for fields in _load(columns["outside"]) or ()]
    setup = Setup._make(columns[name] for name in Setup._fields)
    return StoredInstance(columns["problem"], goal, case, _unpack(columns["data"]), outside, setup)


def _read_reference(
    solver: str, status: Any, solution: Any, reported: Any, started: str = "", given: Any = ("", ""), drift: float = 0
) -> Run:
    claims: dict[str, Any] = dict(zip(REPORTED, reported), given=tuple(given), drift=drift)
    return Run(solver, status=status, solution=_solution(solution), started=started, **claims)


def _run_row(run: Run, notation: Notation, *, with_list: bool) -> tuple[Any, ...]:
    """Return the columns `RUN`, up to those that are `SHARED`."""
    return (
        *_plain(run),
        *map(printable, _text(run)),
        *(run.seed, notation.answer(run.answer), notation.answer(run.bound)),
        json.dumps(_reported(run)),
        json.dumps(run.trace) if run.trace else None,
        json.dumps(run.bounds) if run.bounds else None,
        None if run.solution is None else _pack(json.dumps(to_plain(run.solution))),
        _pack(json.dumps(to_plain(run.listed))) if with_list and run.listed else None,
    )


def _read_run(row: Sequence[Any]) -> Run:
    columns = dict(zip(RUN, row))
    reported, trace, bounds, solution, listed = (_load(columns[name]) for name in JSON)
    return Run(
        **{name: columns[name] for name in (*PLAIN, *TEXT)},
        **dict(zip(REPORTED, reported or ())),
        seed=columns["solver_seed"],
        libraries=_read_libraries(columns["libraries"]),
        parameters=columns["parameters"] or "",
        trace=list(map(tuple, trace or ())),
        bounds=list(map(tuple, bounds or ())),
        solution=_solution(solution),
        listed=list(map(from_plain, listed or ())),
    )


def _ruling_row(ruling: Ruling, notation: Notation) -> tuple[Any, ...]:
    """Return the columns `RULING`."""
    known = [
        text or notation.answer(value) for text, value in zip(ruling.given, (ruling.best_known, ruling.known_bound))
    ]
    culprits, refutation = printable(", ".join(ruling.culprits)), printable(ruling.refutation)
    return ruling.verdict, notation.answer(ruling.answer), culprits, refutation, *known, ruling.known_margin


def _verdict_row(verdict: Verdict) -> tuple[Any, ...]:
    """Return the columns `VERDICT`."""
    return verdict.verdict, printable(verdict.detail), verdict.kind, verdict.confirmed


@cache
def _shared_texts(libraries: tuple[tuple[str, str], ...], parameters: str) -> tuple[list[str | None], list[Change]]:
    """Return the columns `SHARED`, and what stores their texts."""
    texts = json.dumps(dict(libraries)) if libraries else "", printable(parameters)
    hashes = [short_hash(text) if text else None for text in texts]
    return hashes, [(INSERT_TEXT, (digest, text)) for digest, text in zip(hashes, texts) if text]


@cache
def _read_libraries(text: str | None) -> tuple[tuple[str, str], ...]:
    return tuple(json.loads(text or "{}").items())


def _solution(plain: Any) -> AnySolution | None:
    return None if plain is None else from_plain(plain)


def _pack(text: str) -> str | bytes:
    return zlib.compress(text.encode()) if len(text) > LONGEST_PLAIN_JSON else text


def _unpack(stored: str | bytes) -> str:
    return zlib.decompress(stored).decode() if isinstance(stored, bytes) else stored


def _load(stored: str | bytes | None) -> Any:
    return None if stored is None else json.loads(_unpack(stored))
