"""Asks MiniZinc about a model before anything runs: whether it compiles, what it needs, and what it solves for."""

import json
import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from backbench.core.errors import InputError, unknown

Message = dict[str, Any]
Sources = tuple[tuple[str, bytes], ...]
"""The relative path and the content of a model's file, and then of each file that it includes."""

INCLUDE = re.compile(rb'\binclude\s*"([^"\n\0]+)"')
OUTPUT_ONLY = re.compile(rb"\bsolution\s*::\s*output_only")
SECTION = "backbench"
# A file that joins the model, and prints the least value that `solution` is declared to hold and then its entries.
# So it does not matter what the model prints itself, or whether it defines `solution` by other variables.
PRINTER = f'output :: "{SECTION}" [showJSON([backbench_least] ++ [backbench_x + 0 | backbench_x in solution])];\n'
LEAST = """int: backbench_least = if length(solution) > 0 /\\ forall(backbench_x in solution)(has_bounds(backbench_x))
    then min(backbench_x in solution)(lb(backbench_x + 0)) else 0 endif;
"""
PRINTER_FILE = "backbench-printer.mzn"


@dataclass(frozen=True)
class Model:
    sources: Sources
    engine: Message
    """The engine's configuration, as MiniZinc lists it."""
    outdated: tuple[str, ...] = ()
    """The files of the engine's library that no longer fit MiniZinc's, whose own are then used."""
    root: str = ""
    """The folder of MiniZinc's libraries."""

    @contextmanager
    def staged(self) -> Iterator[tuple[Path, list[str]]]:
        """Write the files to a temporary folder. Yield it, and the command that runs the model."""
        with TemporaryDirectory(prefix="backbench-") as name:
            folder = Path(name).resolve()
            is_computed_late = any(OUTPUT_ONLY.search(text) for _, text in self.sources)
            printer = PRINTER + ("int: backbench_least = 0;\n" if is_computed_late else LEAST)
            files = {folder / "model" / path: text for path, text in self.sources}
            files[folder / PRINTER_FILE] = printer.encode()
            for path, text in files.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text)
            command = ["minizinc", "--json-stream", "--solver", self.engine["id"], "--only-sections", SECTION]
            yield folder, [*command, *self._library_options(folder), str(next(iter(files))), str(folder / PRINTER_FILE)]

    def _library_options(self, folder: Path) -> list[str]:
        if not self.outdated:
            return []
        (overrides := folder / "library").mkdir()
        for name in self.outdated:
            (overrides / name).symlink_to(Path(self.root, "std", name))
        own = os.path.join(self.root, self.engine["extraInfo"]["mznlib"].removeprefix("-G"))
        return ["-G", os.path.relpath(overrides, self.root), "-I", own]

    def ask(self, option: str) -> str:
        with self.staged() as (_, command):
            return _output([*command, option])


@dataclass(frozen=True)
class Interface:
    needed: Mapping[str, Message]
    """The parameters that have no value in the model, with their types."""
    declared: frozenset[str]
    """All its parameters and variables."""
    has_objective: bool


def included_files(model: Path) -> list[Path]:
    """Return the model's file, and the user's files that it includes, directly or not."""
    files = [model]
    for file in files:
        for name in INCLUDE.findall(file.read_bytes()):
            path = Path(os.path.abspath(file.parent / os.fsdecode(name)))
            if os.path.isfile(path) and path not in files:
                files.append(path)
    return files


def read_sources(model: Path) -> Sources:
    files = included_files(model)
    root = os.path.commonpath([file.parent for file in files])
    return tuple((os.path.relpath(file, root), file.read_bytes().removeprefix(b"\xef\xbb\xbf")) for file in files)


def inspect_model(sources: Sources, engine: object) -> tuple[Model, Interface]:
    """Check the model's syntax and types. Raises InputError with MiniZinc's complaint."""
    root = os.path.realpath(json.loads(_output(["minizinc", "--config-dirs"]))["mznStdlibDir"])
    model = Model(sources, _find_engine(engine), root=root)
    while (reply := _first_reply(model.ask("--model-interface-only")))["type"] == "error":
        # Gecode 6.2, which Debian ships, has a few files that keep globals.mzn from compiling.
        file = Path((reply.get("location") or {}).get("filename") or "")
        suspect = file.name.replace("_fn.mzn", ".mzn")
        if file.name == PRINTER_FILE:
            raise InputError(
                "it must have an array of integers called solution, as in array[1..n] of var 0..1: solution"
            )
        if file.parent.resolve() != Path(root, "std") or suspect in model.outdated or not model.engine.get("mznlib"):
            raise InputError(word_complaint(reply))
        model = replace(model, outdated=(*model.outdated, suspect))
    types = model.ask("--model-types-only")
    declared = json.JSONDecoder().raw_decode(types, types.index('{"var_types"'))[0]["var_types"]["vars"]
    return model, Interface(reply["input"], frozenset(declared), reply["method"] != "sat")


def _find_engine(name: object) -> Message:
    """Return the configuration of the named engine, or of MiniZinc's default."""
    listed = json.loads(_output(["minizinc", "--solvers-json"]))
    # MiniZinc also lists the engines that it could drive if they were there.
    usable = [each for each in listed if "unknown" not in each["version"] and not each["id"].endswith(".gist")]
    engines = {each["id"].rpartition(".")[2].lower(): each for each in usable}
    for short, engine in engines.items():
        if engine["extraInfo"].get("isDefault") if name is None else str(name).lower() in (short, engine["id"]):
            return dict(engine)
    if not engines:
        raise InputError("MiniZinc has no engine; to get Gecode, run: apt-get install flatzinc")
    raise unknown("MiniZinc engine", str(name), engines)


def _output(command: list[str]) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if not done.stdout.strip():
        cause = done.stderr.strip().partition("\n")[0][:200]
        raise InputError(f"MiniZinc fails, or is older than version 2.6: {cause}")
    return done.stdout


def _first_reply(output: str) -> Message:
    for message in map(read_message, output.splitlines()):
        if message["type"] in ("error", "interface"):
            return message
    raise InputError(f"MiniZinc did not describe the model: {output[-200:]}")


def read_message(line: str) -> Message:
    """Return the message on a line of MiniZinc's output. Any other line has an empty type."""
    if line.startswith('{"type"'):
        with suppress(ValueError):
            return dict(json.loads(line))
    return {"type": ""}


def word_complaint(message: Message) -> str:
    """Return an error or a warning in one line, with its place in the user's files."""
    places = [each.get("location") or {} for each in (message, *reversed(message.get("stack", ())))]
    own = [each for each in places if "/model/" in (each.get("filename") or "")]
    place = f"{Path(own[0]['filename']).name}, line {own[0]['firstLine']}: " if own else ""
    return place + " ".join(str(message.get("message", message.get("what"))).split())[:200]
