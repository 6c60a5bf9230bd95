"""Builds a source file if its language needs that, and gives the command that runs it."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from platformdirs import user_cache_path

from backbench.core.errors import InputError

from .launcher import failure_line

C_SUFFIXES = (".c", ".cpp", ".cc", ".cxx")
SUFFIXES = (*C_SUFFIXES, ".java", ".js", ".py")
# Many courses still teach Turbo C's header, only to clear the screen and to wait for a key.
CONIO = "static inline int getch(void) { return 0; }\nstatic inline void clrscr(void) {}\n"
VOID_MAIN = re.compile(rb"\bvoid\s+main\s*\(")
JAVA_MAIN = b"([Ljava/lang/String;)V"


def command_for(path: Path) -> list[str]:
    if path.suffix == ".py":
        return [sys.executable, "-B", str(path)]
    if path.suffix == ".js":
        return [_tool("node"), str(path)]
    if path.suffix == ".java":
        classes = _built(path, _build_java)
        return [_tool("java"), "-Xss256m", "-cp", str(classes), (classes / "main").read_text()]
    return [str(_built(path, _build_c) / "program")]


def sources_of(path: Path) -> list[Path]:
    """List a source file and the files beside it that it includes or, in Java, names."""
    found = [path]
    for file in found if path.suffix in (*C_SUFFIXES, ".java") else ():
        text = file.read_text(errors="replace")
        names = re.findall(r'#\s*include\s*"([^"\0]{1,200})"', text)
        if path.suffix == ".java":
            names = [f"{word}.java" for word in {*re.findall(r"\b[A-Z]\w{0,99}", text)} if f"class {word}" not in text]
        beside = {(file.parent / name).resolve() for name in names if os.path.isfile(file.parent / name)}
        found += sorted(beside - {*found})
    return found


def _built(path: Path, build: Callable[[Path, Path], None]) -> Path:
    """Return the folder with a file's build. It is cached by content, so nothing is written beside the file."""
    sources = [path.name.encode(), Path(__file__).read_bytes(), *(each.read_bytes() for each in sources_of(path))]
    folder = user_cache_path("backbench") / "builds" / sha256(repr(sources).encode()).hexdigest()[:24]
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            (draft := Path(scratch, "build")).mkdir()
            build(path, draft)
            with suppress(OSError):  # another worker was quicker
                draft.rename(folder)
    return folder


def _build_c(path: Path, folder: Path) -> None:
    (folder / "conio.h").write_text(CONIO)
    source, is_c = path.read_bytes(), path.suffix == ".c"
    if not is_c and VOID_MAIN.search(source):  # which C++ compilers refuse
        source = VOID_MAIN.sub(b"void their_main(", source)
        source += b"\nint main() { their_main(); }\n"
    (copy := folder / path.name).write_bytes(source)
    # The old standard keeps newer compilers from refusing what older ones accept, such as an undeclared function.
    command = [_tool("cc"), "-std=gnu11", "-Wno-implicit", "-fcommon"] if is_c else [_tool("c++"), "-std=gnu++20"]
    command += ["-fwrapv", "-iquote", str(path.parent), "-I.", f"./{copy.name}", "-o", "program", "-lm"]
    try:
        _compile([*command, "-O2", *([] if is_c else ["-Werror=return-type"])], folder)
    except InputError:  # optimised, a C++ function that lacks its `return` crashes, though it works for its author
        _compile([*command, "-O0"], folder)


def _build_java(path: Path, folder: Path) -> None:
    text = path.read_text(errors="replace")
    public = re.search(r"^\s*public\s+(?:final\s+)?class\s+(\w+)", text, re.MULTILINE)
    (copy := folder / f"{public[1] if public else 'Submission'}.java").write_text(text, encoding="utf-8")
    _compile([_tool("javac"), "-encoding", "UTF-8", "-sourcepath", str(path.parent), "-d", ".", copy.name], folder)
    for name in re.findall(r"\bclass\s+(\w+)", text):
        for file in folder.rglob(f"{name}.class"):
            if JAVA_MAIN in file.read_bytes():
                (folder / "main").write_text(".".join(file.relative_to(folder).with_suffix("").parts))
                return
    raise InputError("it has no method main, so it cannot be run as a program")


def _compile(command: list[str], folder: Path) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise InputError(f"it does not compile: {failure_line(done.stderr).removeprefix('./')}")


def _tool(name: str) -> str:
    if not (found := shutil.which(name)):
        raise InputError(f"it needs the program {name}, which is not installed")
    return found
