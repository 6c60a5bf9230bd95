"""Builds a source file if its language needs that, and gives the command that runs it.

Builds are kept in the user's cache, so nothing is written beside the source. The compiler says which files it read,
and a build is used again only while all of them are unchanged.
"""

import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from time import time_ns

from platformdirs import user_cache_path

from backbench.core.errors import InputError

from .launcher import Program, failure_line
from .used_files import UNWATCHED, digest, is_own_file, note_used, version_of

C_SUFFIXES = (".c", ".cpp", ".cc", ".cxx", ".C", ".CPP")
JAVASCRIPT_SUFFIXES = (".js", ".mjs", ".cjs")
SUFFIXES = (*C_SUFFIXES, ".java", *JAVASCRIPT_SUFFIXES, ".py")
# Many courses still teach Turbo C's header, only to clear the screen and to wait for a key.
CONIO = "static inline int getch(void) { return 0; }\nstatic inline void clrscr(void) {}\n"
VOID_MAIN = re.compile(rb"\bvoid\s+main\s*\(")
JAVA_MAIN = b"([Ljava/lang/String;)V"
INCLUDE_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")
INPUTS = "inputs.json"

Build = Callable[[Path, bytes, Path], list[str]]
"""Compiles a file's text in an empty folder, and returns the files that the compiler read."""


def command_for(path: Path) -> list[str]:
    if path.suffix == ".py":
        return [sys.executable, "-B", str(path)]
    if path.suffix in JAVASCRIPT_SUFFIXES:
        return [tool("node"), str(path)]
    if path.suffix == ".java":
        classes = java_classes(path)
        return [tool("java"), "-Xss256m", "-cp", str(classes), _main_class(path, classes)]
    return [str(_built(path, path.read_bytes(), _build_c) / "program")]


def java_classes(path: Path, text: str | None = None) -> Path:
    """Compile a Java file, or `text` in its place, with the helpers that it needs. Returns the folder of classes."""
    text = path.read_text(errors="replace") if text is None else text
    return _built(path, text.removeprefix("\ufeff").encode(), _build_java)  # javac refuses a byte order mark


@cache
def scratch_folder() -> Path:
    """Return a folder in which to call a stranger's function, so that its output.txt does not replace the user's."""
    (folder := user_cache_path("backbench") / "scratch").mkdir(parents=True, exist_ok=True)
    return folder


def tool(name: str) -> str:
    if not (found := shutil.which(name)):
        raise InputError(f"it needs the program {name}, which is not installed")
    return found


def _built(path: Path, source: bytes, build: Build) -> Path:
    """Return the folder of a current build, which is made if there is none."""
    path = path.absolute()
    compiler = os.path.realpath(tool({".c": "cc", ".java": "javac"}.get(path.suffix, "c++")))
    conditions = [path, compiler, version_of(compiler), version_of(__file__), *map(os.environ.get, INCLUDE_VARIABLES)]
    builds = user_cache_path("backbench") / "builds" / digest(ascii(conditions).encode(), source)
    while not (folder := next((inputs.parent for inputs in builds.glob(f"*/{INPUTS}") if _is_current(inputs)), None)):
        builds.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=builds.parent) as scratch:
            (draft := Path(scratch, "build")).mkdir()
            started_ns, read = time_ns(), [str(path), *build(path, source, draft)]
            inputs = {name: _state_of(name) for name in read if os.path.isabs(name) and not name.startswith(scratch)}
            if any(started_ns < os.stat(name).st_ctime_ns < time_ns() for name in inputs):
                continue  # it was edited while the compiler ran
            (draft / INPUTS).write_text(text := json.dumps(inputs))
            try:
                draft.rename(finished := builds / digest(text.encode()))
            except OSError:
                if not (finished / INPUTS).exists():  # otherwise another worker was quicker
                    raise
    note_used(name for name in json.loads((folder / INPUTS).read_text()) if is_own_file(name))
    return folder


def _is_current(inputs: Path) -> bool:
    return all(_state_of(name) == state for name, state in json.loads(inputs.read_text()).items())


def _state_of(name: str) -> str:
    """Return a file's version, with the names of its like beside it: a new one may hide a header or a class."""
    if not is_own_file(name):
        return version_of(name)
    suffixes = (".java",) if name.endswith(".java") else (".h", ".hh", ".hpp", ".hxx")
    beside = sorted(file.name for file in Path(name).parent.glob("*") if file.suffix in suffixes)
    return digest(version_of(name).encode(), ascii(beside).encode())


def _build_c(path: Path, source: bytes, folder: Path) -> list[str]:
    (folder / "conio.h").write_text(CONIO)
    is_c = path.suffix == ".c"
    if not is_c and VOID_MAIN.search(source):  # which C++ compilers refuse
        source = VOID_MAIN.sub(b"void their_main(", source)
        source += b"\nint main() { their_main(); }\n"
    (copy := folder / path.name).write_bytes(source)
    # The old standard keeps newer compilers from refusing what older ones accept, such as an undeclared function.
    command = [tool("cc"), "-std=gnu11", "-Wno-implicit", "-fcommon"] if is_c else [tool("c++"), "-std=gnu++20"]
    command += ["-fwrapv", "-iquote", str(path.parent), "-I.", f"./{copy.name}", "-o", "program", "-lm"]
    command += ["-MD", "-MF", "read.d", "-MT", "program"]
    try:
        _compile([*command, "-O2", *([] if is_c else ["-Werror=return-type"])], folder)
    except InputError:  # optimised, a C++ function that lacks its `return` crashes, though it works for its author
        _compile([*command, "-O0"], folder)
    # A rule for Make: names between spaces, in which a space or a # has a backslash, and a $ is doubled.
    rule = os.fsdecode((folder / "read.d").read_bytes()).replace("\\\n", " ").replace("$$", "$")
    return [re.sub(r"\\([ #])", r"\1", name) for name in re.findall(r"(?:\\ |\S)+", rule)[1:]]


def _build_java(path: Path, source: bytes, folder: Path) -> list[str]:
    text = source.decode()
    public = re.search(r"^\s*public\s+(?:final\s+)?class\s+(\w+)", text, re.MULTILINE)
    package = re.search(r"^\s*package\s+([\w.]+)", text, re.MULTILINE)
    if not (package or re.search(r"^\s*import\s", text, re.MULTILINE)):  # online judges supply this import
        source = b"import java.util.*; " + source
    (copy := folder / f"{public[1] if public else 'Submission'}.java").write_bytes(source)
    root = str(path.parent).removesuffix("/" + package[1].replace(".", "/")) if package else str(path.parent)
    command = [tool("javac"), "-J-Duser.language=en", "-encoding", "UTF-8", "-parameters", "-g"]
    command += ["-cp", ".", "-sourcepath", os.pathsep.join([root, str(path.parent)]), "-d", ".", copy.name]
    try:
        _compile([*command, "-verbose", "-Xstdout", "read.log"], folder)
    except InputError:  # once more, for a complaint that is not buried in the log
        _compile(command, folder)
        raise
    return re.findall(r"(?m)^\[loading (/.*\.java)\]$", os.fsdecode((folder / "read.log").read_bytes()))


def _main_class(path: Path, classes: Path) -> str:
    for name in re.findall(r"\bclass\s+(\w+)", path.read_text(errors="replace")):
        for file in classes.rglob(f"{name}.class"):
            if JAVA_MAIN in file.read_bytes():
                return ".".join(file.relative_to(classes).with_suffix("").parts)
    raise InputError("it has no method main, so it cannot be run as a program")


def _compile(command: list[str], folder: Path) -> None:
    with Program(command, folder=folder, environment=UNWATCHED) as compiler:
        compiler.output()
    if compiler.exit_code:
        raise InputError(f"it does not compile: {failure_line(compiler.errors).removeprefix('./')}")
