"""Opens a store's SQLite file safely: checks its format, migrates an older one, and keeps other writers out.

The file has a rollback journal and no write-ahead log, which needs memory shared between all its users. So it is
safe on a network file system, and can be read in a read-only folder.
"""

import fcntl
import json
import shutil
import sqlite3
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from backbench.core.errors import InputError
from backbench.core.records import STORE_NAME

APPLICATION_ID = int.from_bytes(b"bbch")
# Step N leads from format version N to N + 1. A new store takes them all. None may ever change.
MIGRATIONS = (
    f"""
    PRAGMA application_id = {APPLICATION_ID};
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
    """,
    "CREATE TABLE files (experiment INTEGER, file TEXT, format TEXT, instances INTEGER, detail TEXT);",
    # Versions 1 and 2 held these facts only in their wording.
    """
    ALTER TABLE runs RENAME COLUMN exhibits TO reported;
    ALTER TABLE runs ADD COLUMN confirmed INTEGER DEFAULT 0;
    ALTER TABLE runs ADD COLUMN cause TEXT DEFAULT '';
    ALTER TABLE runs ADD COLUMN waited_s REAL;
    ALTER TABLE instances ADD COLUMN generated INTEGER;
    ALTER TABLE instances ADD COLUMN refuted TEXT DEFAULT '';
    UPDATE runs SET cause = CASE
        WHEN status = 'crashed' THEN substr(detail, 1, instr(detail || ':', ':') - 1)
        WHEN detail LIKE 'stopped early:%' THEN 'slow-checking'
        WHEN detail LIKE 'killed:%' THEN 'killed'
        WHEN detail LIKE 'gave up%' THEN 'gave-up'
        ELSE '' END
    WHERE status IN ('timeout', 'crashed');
    UPDATE runs SET confirmed = verdict = 'ok' AND (
        (experiment, position) IN (SELECT experiment, position FROM instances WHERE verdict = 'agree')
        OR (experiment, position) IN (
            SELECT experiment, position FROM runs WHERE verdict = 'ok'
            GROUP BY experiment, position HAVING count(DISTINCT solver) > 1
        )
    );
    UPDATE instances SET generated = instr(instance, problem || '/' || task || '/' || family || '-') = 1, refuted = (
        SELECT coalesce(min(evidence), '') FROM runs
        WHERE (experiment, position) = (instances.experiment, instances.position)
        AND evidence LIKE '% is itself at fault: %'
    );
    """,
    # Bounds, best solutions and seeds, and what it takes to reuse a run or to judge it again elsewhere.
    """
    ALTER TABLE experiments ADD COLUMN solvers TEXT NOT NULL DEFAULT '[]';
    ALTER TABLE runs ADD COLUMN bound TEXT DEFAULT '';
    ALTER TABLE runs ADD COLUMN bounds TEXT;
    ALTER TABLE runs ADD COLUMN solution TEXT;
    ALTER TABLE runs ADD COLUMN listed TEXT;
    ALTER TABLE runs ADD COLUMN solver_seed INTEGER;
    ALTER TABLE runs ADD COLUMN source TEXT;
    ALTER TABLE runs ADD COLUMN identity TEXT DEFAULT '';
    ALTER TABLE runs ADD COLUMN libraries TEXT;
    ALTER TABLE runs ADD COLUMN reused INTEGER;
    ALTER TABLE instances ADD COLUMN minimize INTEGER;
    ALTER TABLE instances ADD COLUMN best_known TEXT DEFAULT '';
    ALTER TABLE instances ADD COLUMN known_bound TEXT DEFAULT '';
    ALTER TABLE instances ADD COLUMN outside TEXT;
    ALTER TABLE instances ADD COLUMN machine TEXT;
    ALTER TABLE instances ADD COLUMN time_limit_s REAL;
    ALTER TABLE instances ADD COLUMN memory_limit INTEGER;
    ALTER TABLE instances ADD COLUMN threads INTEGER;
    ALTER TABLE instances ADD COLUMN jobs INTEGER;
    UPDATE runs SET source = solver;
    UPDATE runs SET status = 'unproved', cause = '', detail = '' WHERE status = 'timeout' AND cause = 'gave-up';
    UPDATE runs SET
        solution = json_extract(reported, '$[1]'), listed = json_extract(reported, '$[6]'),
        reported = json_remove(reported, '$[6]', '$[1]')
    WHERE reported IS NOT NULL;
    UPDATE instances SET (machine, time_limit_s, memory_limit, threads, jobs) = (
        SELECT json_extract(machine, '$.host'), json_extract(settings, '$.time_limit'),
            json_extract(settings, '$.memory_limit'), json_extract(settings, '$.threads'),
            json_extract(settings, '$.jobs')
        FROM experiments WHERE id = experiment
    );
    CREATE TEMP TABLE directions AS
        SELECT id AS experiment,
        CASE WHEN coalesce(json_extract(settings, '$.problem'), '') NOT LIKE '%.py' THEN 0 ELSE (
            SELECT max(json_extract(trace, '$[1][1]') < json_extract(trace, '$[0][1]')) FROM runs WHERE experiment = id
        ) END AS minimize FROM experiments;
    UPDATE instances SET minimize = (SELECT minimize FROM directions WHERE experiment = instances.experiment);
    DROP TABLE directions;
    """,
    # Copies of an instance, real objectives, and what it takes to merge in stages. To save space, a run's `libraries`
    # and `parameters` are hashes of rows in `texts`, and new long JSON is a blob, compressed by zlib.
    """
    ALTER TABLE experiments ADD COLUMN unfinished_parts TEXT NOT NULL DEFAULT '[]';
    ALTER TABLE instances ADD COLUMN content TEXT;
    ALTER TABLE instances ADD COLUMN tolerance REAL DEFAULT 0;
    ALTER TABLE instances ADD COLUMN known_margin REAL DEFAULT 0;
    ALTER TABLE runs ADD COLUMN started TEXT DEFAULT '';
    ALTER TABLE runs ADD COLUMN superseded INTEGER DEFAULT 0;
    ALTER TABLE runs ADD COLUMN solutions_reported INTEGER;
    ALTER TABLE runs ADD COLUMN solutions_checked INTEGER;
    ALTER TABLE runs ADD COLUMN parameters TEXT;
    CREATE TABLE texts (hash TEXT PRIMARY KEY, text TEXT NOT NULL);
    INSERT OR IGNORE INTO texts SELECT short_hash(libraries), libraries FROM runs WHERE libraries IS NOT NULL;
    UPDATE runs SET libraries = short_hash(libraries) WHERE libraries IS NOT NULL;
    UPDATE instances SET content = short_hash(task || ' ' || data);
    """,
)
FORMAT_VERSION = len(MIGRATIONS)


def short_hash(text: str) -> str:
    """Stores hold these hashes, so this may never change."""
    return sha256(text.encode()).hexdigest()[:16]


def content_hash(task: str, data: str) -> str:
    """Return what all copies of an instance have in common, given its task and its JSON."""
    return short_hash(f"{task} {data}")


@contextmanager
def connect(folder: Path | None, *, create: bool, lock: bool) -> Iterator[sqlite3.Connection]:
    """Open the folder's store, or one in memory, in the present format. Without `create` the file stays as it is."""
    path = folder / STORE_NAME if folder else None
    if path and not create and not path.is_file():
        raise InputError(f"{path}: no such store; run 'backbench compare' first")
    with ExitStack() as stack, _explained(path):
        if folder and (lock or create):
            stack.enter_context(_locked(folder))
        is_old = path is not None and path.is_file() and _is_of_an_older_format(path)
        if is_old:
            # A copy takes the migration for a reader. For a writer it shows any damage before the file is touched.
            copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), STORE_NAME)
            for ending in ("", "-wal", "-journal"):
                with suppress(FileNotFoundError):
                    shutil.copyfile(f"{path}{ending}", f"{copy}{ending}")
            connection = stack.enter_context(_opened(copy, path, create))
        if create or not is_old:
            connection = stack.enter_context(_opened(path, path, create))
        yield connection


def _is_of_an_older_format(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return int.from_bytes(file.read(64)[60:]) < FORMAT_VERSION  # SQLite's header has user_version there
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


@contextmanager
def _opened(file: Path | None, name: Path | None, create: bool) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(file or ":memory:", timeout=30, check_same_thread=False)) as connection:

        def ask(query: str) -> Any:
            return connection.execute(query).fetchone()[0]

        # In this mode an older store's write-ahead log needs no shared memory.
        if file and file.exists() and _is_of_an_older_format(file):
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        version, tables = ask("PRAGMA user_version"), ask("SELECT count(*) FROM sqlite_master")
        if tables and ask("PRAGMA application_id") != APPLICATION_ID:
            raise InputError(f"{name} is not a backbench store. It was left as it is; choose another --out")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{name} has format version {version}, from a newer backbench; this one reads up to "
                f"version {FORMAT_VERSION}. Upgrade, or choose another --out"
            )
        if not tables and not create:
            raise InputError(f"{name} holds no experiment yet")
        if version < FORMAT_VERSION:
            connection.execute("PRAGMA journal_mode = DELETE")
            connection.execute("PRAGMA locking_mode = NORMAL")
        # SQLite itself misses only a last page that is cut short, which it fills with zeros.
        if file and file.stat().st_size % ask("PRAGMA page_size"):
            raise sqlite3.DatabaseError("it is cut short")
        if create and (report := ask("PRAGMA quick_check(1)")) != "ok":
            raise sqlite3.DatabaseError(report.splitlines()[-1])
        if tables:
            for row in connection.execute("SELECT settings, fingerprints, versions, machine, faults FROM experiments"):
                json.loads(f"[{','.join(row)}]")
        if version < FORMAT_VERSION:
            connection.create_function("short_hash", 1, short_hash)
            steps = "".join(MIGRATIONS[version:])
            connection.executescript(f"BEGIN; {steps} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")
        yield connection


@contextmanager
def _explained(path: Path | None) -> Iterator[None]:
    """Turn SQLite's errors into messages that say what to do."""
    try:
        yield
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):  # ours, not the file's
        raise
    except (sqlite3.DatabaseError, json.JSONDecodeError, zlib.error) as error:
        code = getattr(error, "sqlite_errorname", "SQLITE_ERROR")
        if isinstance(error, sqlite3.OperationalError) and code != "SQLITE_ERROR":
            raise InputError(
                f"{path}: {error}. Is the disk full or read-only? Finished runs are kept. "
                "Fix that and repeat the command, adding --resume if it was compare"
            ) from None
        raise InputError(f"{path} is damaged ({error}). It was left as it is; choose another --out") from None


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            fcntl.flock(stack.enter_context((folder / ".lock").open("a")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another command is writing to {folder}; wait, or choose another --out") from None
        except OSError as error:
            raise InputError(f"cannot write to the folder {folder}: {error.strerror}; choose another --out") from None
        yield
