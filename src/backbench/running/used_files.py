"""Finds which files and libraries a solver really used, by asking whatever loaded them.

A worker's environment tells each process in it to write a report into one folder, as it goes:

- Python reports what it imports or opens, and the programs that it starts (`reporters/sitecustomize.py`);
- Node.js reports its modules (`reporters/node.cjs`), and Java its classes;
- the system's loader reports every program and shared library;
- `building` passes on what the compiler read, through `note_used`.

The supervisor reads the reports, so they outlast a worker that is killed. An interpreter that does not report, such
as a shell, may have run any file. It gets the version `UNKNOWN`, which never counts as unchanged, unless
the user states the solver's files by its setting `uses`.
"""

import os
import platform
import re
import shutil
import site
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from hashlib import file_digest, sha256
from pathlib import Path
from time import time_ns
from typing import Any
from urllib.parse import unquote

import psutil

from backbench.core.problem import Problem
from backbench.core.solver import Solver

Versions = tuple[tuple[str, str], ...]
"""The version of each library, by name, and the hash of each file, by its absolute path."""

UNKNOWN = "unknown"
SEARCH_PATH = "search path"
"""The entry of `Versions` for all that decides which file a name leads to."""
SEARCH_VARIABLES = ("PYTHONPATH", "NODE_PATH", "CLASSPATH", "LD_LIBRARY_PATH", "LD_PRELOAD")
REPORTS = "BACKBENCH_REPORTS"
UNWATCHED = {REPORTS: "", "LD_DEBUG": ""}
"""The environment for a tool of ours that is no part of the solver."""

REPORTERS = Path(__file__).with_name("reporters")
SYSTEM = (
    *("/bin/", "/sbin/", "/lib/", "/lib64/", "/etc/", "/System/", f"{sys.base_prefix}/lib/", sys.executable),
    *(f"/usr/{folder}/" for folder in ("bin", "sbin", "lib", "lib64", "libexec", "include", "share")),
)
IGNORED = ("/proc/", "/sys/", f"{Path(__file__).parents[1]}/", f"{sysconfig.get_path('stdlib')}/")
INTERPRETER = re.compile(r"(python|pypy|lua|perl|ruby|php)[\d.]*|node|java|julia|R|Rscript|dotnet|(ba|da|z)?sh|env")
REPORTING_PROGRAM = re.compile(r"(python|pypy)[\d.]*|node(js)?|java")
OWN_REPORTS = ("python", "node", "java")
# These load no code that we miss. A MiniZinc model's files are read by its solver, in Python.
PLAIN_TOOL = re.compile(r"env|timeout|nice|taskset|stdbuf|time|cat|sleep|uname|lscpu|ldconfig|minizinc|fzn-.*")
MAX_KEPT_REPORTS = 8
LOADER_LINE = re.compile(r"\t(calling init|initialize program): (.+)")
JAVA_LINE = re.compile(r"(\S+) source: (?:jar:)?file:(/[^!\n]*)")


def note_used(paths: Iterable[str | Path]) -> None:
    """Report files that a tool has read for the solver in this worker."""
    _report("".join(f"code {os.path.abspath(path)}\0" for path in paths))


def note_version(name: str, version: str) -> None:
    """Report the version of an engine that is no Python library. Call this while the solver loads."""
    _report(f"version {name}={version}\0")


def _report(text: str) -> None:
    if folder := os.environ.get(REPORTS):
        with open(os.open(f"{folder}/python.{os.getpid()}", os.O_WRONLY | os.O_APPEND | os.O_CREAT), "wb") as report:
            report.write(os.fsencode(text))


class UsedFiles:
    """The supervisor's side: a folder for one worker's reports, and what they have said so far."""

    def __init__(self, home: str, problem: Problem[Any], solver: Solver) -> None:
        self._home, self.folder = home, tempfile.mkdtemp(prefix="backbench-reports-")
        self._is_vouched_for = bool(solver.stated_paths)
        self._bytes_read: dict[str, int] = {}
        self._written: set[str] = set()
        self._awaited: dict[tuple[int, tuple[str, ...]], str] = {}
        """The programs that have yet to report, by their process and the reports that would do."""
        self._begun_ns = time_ns()
        places = [home, *map(os.path.abspath, solver.files(problem)), *map(os.environ.get, SEARCH_VARIABLES)]
        self._found = {name: version_of(name) for name in ("python", "backbench")}
        self._found[SEARCH_PATH] = digest(ascii(places).encode())

    def environment(self) -> dict[str, str]:
        """Return the variables that make processes report."""

        def before_own(name: str, value: str, separator: str = " ") -> dict[str, str]:
            return {name: separator.join(filter(None, [value, os.environ.get(name)]))}

        return {
            REPORTS: self.folder,
            "LD_DEBUG": "files",
            "LD_DEBUG_OUTPUT": f"{self.folder}/loader",
            "WATCH_REPORT_DEPENDENCIES": "1",
            **before_own("PYTHONPATH", str(REPORTERS), os.pathsep),
            **before_own("NODE_OPTIONS", f'--require "{REPORTERS}/node.cjs"'),
            **before_own("JDK_JAVA_OPTIONS", f'"-Xlog:class+load:file={self.folder}/java.%p:none"'),
        }

    def close(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def begin(self) -> None:
        """Mark the start of a load or a run. A file that changes from now on may have been used in either form."""
        self._begun_ns = time_ns()

    def versions(self, worker_id: int) -> Versions:
        """Read what is new in the reports, and return all that the worker and its children have used."""
        sizes = {}
        with suppress(FileNotFoundError):  # a solver may clear the temporary folder
            sizes = {report.name: report.stat().st_size for report in os.scandir(self.folder)}
        for name, size in sizes.items():
            if size > self._bytes_read.get(name, 0):
                self._read(name, worker_id)
        for process_id, reporters in list(self._awaited):
            if any(f"{reporter}.{process_id}" in sizes for reporter in reporters):
                del self._awaited[process_id, reporters]
            elif not psutil.pid_exists(process_id):
                self._add_unknown(self._awaited.pop((process_id, reporters)))
        for name in sizes if len(sizes) > MAX_KEPT_REPORTS else ():
            if not psutil.pid_exists(int(name.split(".")[1])):
                os.unlink(f"{self.folder}/{name}")
                self._bytes_read.pop(name, None)
        silent = {} if self._is_vouched_for else dict.fromkeys(self._awaited.values(), UNKNOWN)
        return tuple(sorted((self._found | silent).items()))

    def _read(self, name: str, worker_id: int) -> None:
        reporter, process_id = name.split(".")[0], int(name.split(".")[1])
        with open(f"{self.folder}/{name}", "rb") as report:
            report.seek(start := self._bytes_read.get(name, 0))
            whole, end, _ = report.read().rpartition(b"\n" if reporter in ("loader", "java") else b"\0")
        self._bytes_read[name], text = start + len(whole + end), os.fsdecode(whole)
        if reporter == "java":
            for class_name, source in JAVA_LINE.findall(text):
                is_folder = source.endswith("/")
                self._add(unquote(source) + (f"{class_name.replace('.', '/')}.class" if is_folder else ""))
        elif reporter == "loader":
            for event, path in LOADER_LINE.findall(text):
                if process_id == worker_id and path.startswith(SYSTEM):
                    continue  # Python and its libraries have versions of their own
                if event == "initialize program":
                    self._add_program(process_id, path)
                else:
                    self._add(os.path.join(self._home, path), must_exist=not os.path.isabs(path))
        else:
            for record in text.split("\0"):
                self._take(*record.partition(" ")[::2])

    def _take(self, kind: str, text: str) -> None:
        if kind == "code" or (kind == "read" and text not in self._written and not text.startswith(SYSTEM)):
            self._add(text)
        elif kind == "wrote":  # the solver's own output, or its cache
            self._written.add(text)
            if not text.endswith(".py"):
                self._found.pop(text, None)
        elif kind == "version":
            self._found.update([text.partition("=")[::2]])
        elif kind == "started":
            process_id, _, name = text.partition(" ")
            self._add(path := os.path.join(self._home, shutil.which(name) or name))
            if _is_static(path):  # so the loader will not tell of it
                self._add_program(int(process_id), name)
            elif not PLAIN_TOOL.fullmatch(os.path.basename(name)):
                self._awaited[int(process_id), ("loader", *OWN_REPORTS)] = os.path.basename(name)

    def _add_program(self, process_id: int, name: str) -> None:
        """Add a program. Unless it is the user's own build or we know it, it may be an interpreter."""
        short = os.path.basename(name)
        path = os.path.normpath(os.path.join(self._home, name if os.sep in name else shutil.which(name) or name))
        if REPORTING_PROGRAM.fullmatch(short):
            self._add(path)
            self._awaited[process_id, OWN_REPORTS] = short
        elif PLAIN_TOOL.fullmatch(short) or _libraries_of(path):
            self._add(path)
        elif INTERPRETER.fullmatch(short) or path.startswith(SYSTEM) or path == shutil.which(short):
            self._add_unknown(short)
        else:
            self._add(path, must_exist=True)

    def _add(self, path: str, *, must_exist: bool = False) -> None:
        if libraries := _libraries_of(path):
            self._found |= {library: version_of(library) for library in libraries}
        elif not os.path.isfile(path):
            if must_exist:  # it was named from some other folder
                self._add_unknown(os.path.basename(path))
        elif not _is_ignored(path := os.path.normpath(path)):
            version = version_of(path)
            with suppress(OSError):
                self._found[path] = version if os.stat(path).st_ctime_ns <= self._begun_ns else UNKNOWN

    def _add_unknown(self, name: str) -> None:
        if not self._is_vouched_for:
            self._found[name] = UNKNOWN


def _is_static(program: str) -> bool:
    """Whether a file is a Linux program that names no loader, and so has no shared libraries."""
    with suppress(OSError), open(program, "rb") as file:
        return (start := file.read(4096)).startswith(b"\x7fELF") and b"/ld" not in start
    return False


def _is_ignored(path: str) -> bool:
    """Whether a file is Python's or ours, or is only made from others that are reported."""
    is_made = "/__pycache__/" in path or path.endswith((".nbi", ".nbc")) or "/backbench/builds/" in path
    return is_made or (path.startswith(IGNORED) and "-packages/" not in path) or ".dist-info/" in path


def is_own_file(name: str) -> bool:
    """Whether a name in `Versions` is a file of the user's, rather than a library or a file of the system."""
    return os.path.isabs(name) and not name.startswith(SYSTEM)


def version_of(name: str) -> str:
    """Return the present version of a library or a file, or an empty string if it is gone."""
    if not os.path.isabs(name):
        return _installed_version(name)
    with suppress(OSError):
        status = os.stat(name)
        if name.startswith(SYSTEM):  # these are many or large, and only an installation changes them
            return f"{status.st_size}-{int(status.st_mtime)}"
        # A file's times have a coarse step, so an edit that closely follows another may leave them as they were.
        is_fresh = time_ns() - status.st_ctime_ns < 2e9
        return (_hash_file.__wrapped__ if is_fresh else _hash_file)(name, status.st_ctime_ns, status.st_ino)
    return ""


def digest(*parts: bytes) -> str:
    return sha256(b"".join(sha256(part).digest() for part in parts)).hexdigest()[:16]


@lru_cache(maxsize=10_000)
def _hash_file(path: str, changed_ns: int, inode: int) -> str:
    with open(path, "rb") as file:
        return file_digest(file, "sha256").hexdigest()[:16]


@cache
def _installed_version(library: str) -> str:
    from importlib import metadata  # slow, and a worker has no use for it

    if library == "python":
        return platform.python_version()
    with suppress(metadata.PackageNotFoundError):
        installed = metadata.distribution(library)
        origin = installed.read_text("direct_url.json") or ""
        if not origin or '"editable"' in origin or library == "backbench":
            return installed.version
        # Installed from a folder or a repository, its code can change while its number stays.
        return f"{installed.version}+{digest((installed.read_text('RECORD') or '').encode())}"
    return ""


def _libraries_of(path: str) -> list[str]:
    """Name the libraries that installed a file for this Python, if any did."""
    folder, separator, inside = path.partition("-packages/")
    if not separator or f"{folder}-packages" not in _site_folders():
        return []
    return _libraries_by_module().get(re.split(r"[./]", inside)[0], [])


@cache
def _site_folders() -> set[str]:
    return {*site.getsitepackages(), site.getusersitepackages()}


@cache
def _libraries_by_module() -> Mapping[str, list[str]]:
    from importlib import metadata

    return metadata.packages_distributions()
