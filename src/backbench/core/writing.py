"""Writes files by one rule: a file that we wrote and nobody has edited is replaced, and no other file ever is.

To tell them apart, a record lists the name and the hash of each file written. A results folder holds its own record,
so that it can be moved or copied. The record of a user's own folder, where `--picture` may point, is in our cache.

A results folder without a record, such as one from an earlier release, is known by a few of its files. Nothing shows
whether they were edited, so each is moved to `earlier/` when its place is needed.

A command calls `require_replaceable` before its long work, and `write_file` after it.
"""

import json
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from hashlib import file_digest, sha256
from itertools import count
from pathlib import Path
from secrets import token_hex

from platformdirs import user_cache_path

from backbench.core.errors import InputError

RECORD = ".backbench-files"
# A file that shows a folder to be ours, some text near its start, and the files that were written with it.
SIGNS = (
    ("report.html", b"<title>backbench: experiment ", ("*.csv", "charts/*", "tables/*", "failures/*/*")),
    ("checks.csv", b"solver,inputs,verdict,tried,instance,evidence", ("notes/*", "failures/*/*")),
    ("worst/rerun.txt", b'cd "$(dirname "$0")"/', ("worst/instance.*",)),
    ("tree.svg", b'fill="#999999">depth</text>', ()),
)


def require_replaceable(paths: Iterable[Path], results: Path | None = None) -> None:
    """Raise InputError unless all the paths may be written. `results` is their results folder, if any."""
    for path in paths:
        with _explaining(path):
            _Record(path, results).require_replaceable()


def write_file(path: Path, content: str | bytes, results: Path | None = None) -> None:
    """Write a file, whole or not at all. Raises InputError if another is in its place that may not be replaced."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    with _explaining(path):
        if path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data:
            return
        record = _Record(path, results)
        record.require_replaceable()
        record.add(data)  # first, so that an interruption never leaves a file of ours that is not in the record
        record.set_aside_if_unsure()
    replace_file(path, data)


def remove_stale(path: Path, results: Path | None = None) -> None:
    """Remove a file of ours that no longer belongs with those beside it. Any other file stays."""
    with _explaining(path):
        record = _Record(path, results)
        record.set_aside_if_unsure()
        if record.lists("written"):
            path.unlink()


def replace_file(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, whatever is in its place. This is for our cache only."""
    draft = path.with_name(f".draft-{token_hex(8)}")
    with _explaining(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            os.replace(draft, path)
        finally:
            draft.unlink(missing_ok=True)


class _Record:
    """What the record says of one path. It has a line for each file: `written` or `unsure`, its hash and its name."""

    def __init__(self, path: Path, results: Path | None) -> None:
        self.path, self.folder = path, results or path.parent
        self.is_cached = results is None
        cached = user_cache_path("backbench") / "written" / sha256(bytes(self.folder.resolve())).hexdigest()
        self.file = results / RECORD if results else cached
        self.is_new = not self.file.is_file()
        self.text = "".join(self._unsure_lines()) if self.is_new else self.file.read_text(errors="replace")

    def lists(self, state: str) -> bool:
        return _is_plain_file(self.path) and self._line(state, _hash(self.path), self.path) in self.text

    def require_replaceable(self) -> None:
        path = self.path
        parent = next(folder for folder in path.absolute().parents if folder.exists())
        if not parent.is_dir() or not os.access(parent, os.W_OK):
            raise InputError(f"cannot write {path}: {parent} is {'read-only' if parent.is_dir() else 'not a folder'}")
        is_free = not os.path.lexists(path) or (_is_plain_file(path) and not path.stat().st_size)
        if not (is_free or self.lists("written") or self.lists("unsure")):
            was_ours = _is_plain_file(path) and f" {self._name(path)}\n" in self.text
            why = "it has been edited since backbench wrote it" if was_ours else "backbench did not write it"
            raise InputError(f"{path} is in the way, and {why}. Move it or delete it, or write somewhere else")

    def add(self, content: bytes) -> None:
        """Lines are only ever appended, so commands that run side by side lose none of each other's."""
        if (line := self._line("written", sha256(content).hexdigest(), self.path)) in self.text:
            return
        # Without a cache the file can still be written. It will just not be replaced later.
        with suppress(OSError) if self.is_cached else nullcontext():
            self.file.parent.mkdir(parents=True, exist_ok=True)
            with self.file.open("a") as file:
                file.write(self.text + line if self.is_new else line)

    def set_aside_if_unsure(self) -> None:
        if self.lists("unsure") and not self.lists("written"):
            folders = (self.folder / ("earlier" if number == 1 else f"earlier-{number}") for number in count(1))
            name = self.path.relative_to(self.folder)
            folder = next(folder for folder in folders if not os.path.lexists(folder / name))
            if not folder.exists():
                logging.getLogger("backbench").warning(
                    "Older files in %s may have been edited, so they are kept in %s.", self.folder, folder
                )
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            self.path.rename(folder / name)

    def _unsure_lines(self) -> Iterator[str]:
        for name, text, patterns in SIGNS:
            if (sign := self.folder / name).is_file() and text in _start_of(sign):
                files = [sign, *(file for pattern in patterns for file in self.folder.glob(pattern))]
                yield from (self._line("unsure", _hash(file), file) for file in files if _is_plain_file(file))

    def _line(self, state: str, digest: str, path: Path) -> str:
        return f"{state} {digest} {self._name(path)}\n"

    def _name(self, path: Path) -> str:
        return json.dumps(path.relative_to(self.folder).as_posix())


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1 << 14)


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
