"""Finds a file as it was at a git revision, as in `model.mzn@HEAD~1`.

The file is copied to our cache with what it may need: a model with its includes, and a script with its folder and the
repository's other Python files. That goes through an index of our own, so the working tree and what is staged are left
alone. The copy has the revision in its name, as in `model@HEAD~1.mzn`, so its label differs from that of today's file.
"""

import json
import os
import re
import shutil
import subprocess
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from backbench.core.errors import InputError

AT_REVISION = re.compile(r"(.+?\.(?:mzn|py))@([^\s:\[\]-][^:\[\]]*)(:\w+|\[.*\])?")
INCLUDE = re.compile(r'\binclude\s*"([^"\n]*)"')
ORIGIN = "origin.json"


def checked_out(name: str) -> str:
    """Return the path of the copy, if the name has a revision, with any function or settings. Else return the name."""
    if os.path.exists(name) or not (match := AT_REVISION.fullmatch(name)):
        return name
    path, revision = Path(match[1]).resolve(), match[2]
    folder = next(parent for parent in path.parents if parent.is_dir())  # the file may be gone by now
    root = Path(_git(folder, "rev-parse", "--show-toplevel", failure=f"{match[1]} is in no git repository"))
    commit = _git(root, "rev-parse", "--verify", f"{revision}^{{commit}}", failure=f"git has no revision {revision}")
    inner = path.relative_to(root)
    _git(root, "cat-file", "-e", f"{commit}:{inner.as_posix()}", failure=f"there is no {match[1]} at {revision}")
    home = _cache() / sha256(ascii((str(path), commit, revision)).encode()).hexdigest()[:16]
    copy = inner.with_stem(f"{inner.stem}@{revision.replace('/', '-')}")
    if not home.exists():
        try:
            home.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=home.parent) as scratch:
                _copy_files(root, commit, inner, copy, draft := Path(scratch, "draft"))
                (draft / ORIGIN).write_text(json.dumps([str(root), revision, commit, str(copy), str(inner)]))
                with suppress(OSError):  # another command may have made it meanwhile
                    draft.rename(home)
        except OSError as error:
            raise InputError(f"cannot copy {name} to {home.parent}: {error.strerror}") from None
    return f"{home / 'files' / copy}{match[3] or ''}"


def _copy_files(root: Path, commit: str, inner: Path, copy: Path, draft: Path) -> None:
    (files := draft / "files").mkdir(parents=True)
    index = draft.with_name("index")
    _git(root, "read-tree", commit, index=index)
    tracked = set(filter(None, _git(root, "ls-files", "-z", index=index).split("\0")))
    checker = inner.with_suffix(".mzc.mzn")
    if inner.suffix == ".py":
        wanted = {name for name in tracked if name.endswith(".py") or Path(name).is_relative_to(inner.parent)}
    else:
        wanted = {str(inner), str(checker)} & tracked
    while wanted:
        _git(root, "checkout-index", "-z", "--stdin", f"--prefix={files}/", index=index, given="\0".join(wanted))
        tracked -= wanted
        wanted = tracked & {
            included for name in wanted if inner.suffix == ".mzn" for included in _includes(files, name)
        }
    shutil.copy(files / inner, files / copy)
    if (files / checker).is_file():
        shutil.copy(files / checker, (files / copy).with_suffix(".mzc.mzn"))


def _includes(files: Path, name: str) -> list[str]:
    """Name the files that one includes, or that it is a link to."""
    file, folder = files / name, os.path.dirname(name)
    targets = [os.readlink(file)] if file.is_symlink() else INCLUDE.findall(file.read_text(errors="replace"))
    return [os.path.normpath(os.path.join(folder, target)) for target in targets]


def as_named(path: str, *, pinned: bool = False) -> str:
    """Return the name that a user would type for a file, from the current folder.

    `pinned` gives a copy its commit, which stays the same when `HEAD` moves on.
    """
    if not (file := Path(path).absolute()).is_relative_to(_cache()):
        return _near(path)
    home, _, *parts = file.relative_to(_cache()).parts
    root, revision, commit, copy, inner = json.loads((_cache() / home / ORIGIN).read_text())
    original = Path(root, inner) if Path(*parts) == Path(copy) else Path(root, *parts)
    return f"{os.path.relpath(original) if pinned else _near(original)}@{commit[:12] if pinned else revision}"


def _near(path: str | Path) -> str:
    """Return a path from the current folder, unless the full one is shorter."""
    return min(os.path.relpath(path), os.path.abspath(path), key=len)


def pinned_spec(spec: str) -> str:
    """Name the commit in place of the copy's path, in a name that may go on with a function or settings."""
    match = re.match(r".*?@[^/]*?\.(?:mzn|py)(?=$|:|\[)", spec)
    is_copy = match and Path(os.path.abspath(match[0])).is_relative_to(_cache())
    return as_named(os.path.abspath(match[0]), pinned=True) + spec[match.end() :] if match and is_copy else spec


def _cache() -> Path:
    return user_cache_path("backbench").resolve() / "revisions"


def _git(folder: Path, *arguments: str, failure: str = "", index: Path | None = None, given: str = "") -> str:
    environment = os.environ | ({"GIT_INDEX_FILE": str(index)} if index else {})
    try:
        command = ["git", "-C", str(folder), *arguments]
        done = subprocess.run(command, input=os.fsencode(given), capture_output=True, env=environment)
    except FileNotFoundError:
        raise InputError("a revision needs git, which is not installed") from None
    if done.returncode:
        raise InputError(failure or f"git failed: {done.stderr.decode(errors='replace').strip()}")
    return os.fsdecode(done.stdout).removesuffix("\n")
