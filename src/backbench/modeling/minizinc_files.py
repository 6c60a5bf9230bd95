"""A MiniZinc model's files and data: what they declare, and how MiniZinc is started on them.

Each start copies the files to a temporary folder, with some items left out, and adds a file of ours that fixes
variables or prints what we need. The model's own `output` is left out, so it does not matter what that prints.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any, cast

from backbench.core.errors import InputError, unknown
from backbench.running.launcher import Program

from . import minizinc_engines as engines
from .minizinc_text import Item, literal, rewritten, split_items
from .model import Data, Model, Sense

Message = dict[str, Any]
Changes = dict[Item, str | None]

OURS = "backbench.mzn"
GRACE_S = 0.1  # for the statistics that an interrupted engine prints

_items_of_model = lru_cache(maxsize=64)(split_items)  # data may be too large to keep
_type_checks: dict[object, tuple[dict[str, Message], tuple[str, ...]]] = {}


def read_sources(model: str) -> dict[str, str]:
    """Return the text of the model's file and of the user's files that it includes, by their paths."""
    paths, sources = [model], {}
    for path in paths:
        sources[path] = Path(path).read_text("utf-8-sig", "surrogateescape")
        paths += {
            file: 0 for item in _items_of_model(path, sources[path]) if (file := _included(item)) and file not in paths
        }
    return sources


def _included(item: Item) -> str | None:
    """Return the user's file that an item includes. MiniZinc looks in its library first."""
    name = item.text.partition('"')[2].rpartition('"')[0] if item.kind == "include" else ""
    path = os.path.abspath(os.path.join(os.path.dirname(item.file), name))
    is_in_library = not os.path.isabs(name) and os.path.isfile(os.path.join(engines.library_folder(), "std", name))
    return path if name and os.path.isfile(path) and not is_in_library else None


def _plain(text: str) -> str:
    """Drop a byte-order mark, and end the lines as MiniZinc does."""
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))


def assigned_in(suffix: str, text: str) -> set[str] | None:
    if suffix == ".json":
        with suppress(ValueError, RecursionError):
            return set(fields) if isinstance(fields := json.loads(_plain(text)), dict) else set()
        return None
    items = split_items("", _plain(text))
    return {item.name for item in items} if all(item.kind == "assignment" for item in items) else None


class MiniZincFiles:
    """A model with its data and settings, ready to be started."""

    sense: Sense
    variables: Sequence[str]
    decisions: Sequence[str]
    objective_line: tuple[str, int] | None = None

    def __init__(self, model: Model, data: Data, settings: Mapping[str, Any]) -> None:
        self.model, self.data, self.sources = model, data, read_sources(model.path)
        self.items = [item for path, text in self.sources.items() for item in _items_of_model(path, text)]
        self.declared = {item.name: item for item in self.items if item.kind in ("declaration", "enum")}
        self._read_declarations()
        self._read_solve_item()
        # A setting that names a parameter of the model, or one of MiniZinc's own, gives it a value.
        own = {name: settings[name] for name in settings if name in self.parameter_names or name.startswith("mzn_")}
        self.overrides = {**data.params, **own}
        for name in () if data.decisions else data.params:  # another model need not have the reference's parameters
            if name not in self.declared and not name.startswith("mzn_"):
                raise unknown(f"parameter of {os.path.basename(model.path)}", name, self.parameter_names)
        self.engine = engines.find_engine(settings.get("engine"))
        flags = {name: value for name, value in settings.items() if name not in own and name != "engine"}
        self.options = self.engine.options(flags, self.parameter_names)
        self.warnings: list[str] = []
        self._shown_as: dict[str, str] = {}

    def _read_declarations(self) -> None:
        aliases = [item.name for item in self.items if item.kind == "type" and re.search(r"\bvar\b", item.value)]
        is_variable = re.compile(rf"\b({'|'.join(['var', *aliases])})\b").search
        values = {name: item.value for name, item in self.declared.items()}
        values |= {item.name: item.value for item in self.items if item.kind == "assignment"}
        self._definitions = values
        self.for_output: Sequence[str] = [
            name for name, item in self.declared.items() if re.search(r"::\s*output_only", item.code)
        ]
        self.fixable = [name for name, item in self.declared.items() if is_variable(item.type) and item.kind != "enum"]
        self.fixable = [name for name in self.fixable if name not in self.for_output]
        self.variables = [*self.fixable, *self.for_output]
        # `_` in a definition stands for a new variable.
        free = [name for name in self.fixable if not values[name] or re.search(r"\b_\b", values[name])]
        self.decisions = free or self.fixable
        others = [
            name for name, item in self.declared.items() if name not in self.variables and item.type.strip() != "any"
        ]
        self.inputs = [name for name in others if not values[name]]
        self.parameter_names = [*self.inputs, *(name for name in others if values[name])]

    def _read_solve_item(self) -> None:
        self.solve_item = next((item for item in self.items if item.kind == "solve"), None)
        self.sense, self.annotations, self.objective = "satisfy", "", ""
        if item := self.solve_item:
            start = item.find(r"\b(?:satisfy|minimize|maximize)\b")
            self.annotations = item.text[len("solve") : start]
            if (sense := item.code[start : start + len("minimize")]) in ("minimize", "maximize"):
                self.sense, self.objective = cast(Sense, sense), item.text[start + len(sense) :]
                self.objective_line = item.file, item.line + item.text.count("\n", 0, start)

    @property
    def types(self) -> dict[str, Message]:
        """The type of each declaration."""
        return self.type_check[0]

    @cached_property
    def type_check(self) -> tuple[dict[str, Message], tuple[str, ...]]:
        """The types, and the engine's outdated files. Raises InputError for a model that does not compile."""
        key, outdated = (*self.sources.items(), self.engine.name), tuple[str, ...]()
        while key not in _type_checks:
            with self._started(self._objective_declared(), {}, ["--model-types-only"], outdated=outdated) as program:
                output = program.output()
            if errors := [message for message in map(read_message, output.splitlines()) if message["type"] == "error"]:
                outdated += (self._outdated_file(errors[0], outdated),)
            elif (start := output.find('{"var_types"')) >= 0:
                _type_checks[key] = json.JSONDecoder().raw_decode(output, start)[0]["var_types"]["vars"], outdated
            else:
                raise InputError(str(program.failure("MiniZinc, which must be version 2.6 or later,")))
        return _type_checks[key]

    def _outdated_file(self, error: Message, known: Sequence[str]) -> str:
        """Gecode 6.2, which Debian ships, has a few files that keep globals.mzn from compiling. Name the next one."""
        file = Path((error.get("location") or {}).get("filename") or "")
        suspect = file.name.replace("_fn.mzn", ".mzn")
        is_in_library = file.parent.resolve() == Path(engines.library_folder(), "std")
        if not is_in_library or suspect in known or not self.engine.config.get("mznlib"):
            raise InputError(self._complaint(error))
        return suspect

    def _objective_declared(self) -> str:
        """Adding 0 makes a number of a Boolean or of an enum's member."""
        return f"any: backbench_objective = 0 + ({self.objective}\n);\n" if self.objective else ""

    def _ask(
        self, ours: str, changes: Changes, options: list[str], seconds: float, keeps_output: bool = False
    ) -> list[Message]:
        with self._started(ours, changes, options, seconds, keeps_output=keeps_output) as program:
            messages = [read_message(line) for _, line in program.lines() if line]
        if program.exit_code and not program.was_killed and all(message["type"] != "error" for message in messages):
            messages.append({"type": "error", "message": str(program.failure("MiniZinc"))})
        return messages

    @contextmanager
    def _started(
        self,
        ours: str,
        changes: Changes,
        options: list[str],
        seconds: float = engines.ASK_S,
        quiet_s: float = 0,
        keeps_output: bool = False,
        outdated: Sequence[str] | None = None,
    ) -> Iterator[Program]:
        began = perf_counter()
        with TemporaryDirectory(prefix="backbench-") as name:
            folder = Path(name).resolve()
            (folder / OURS).write_text(ours, "utf-8", "surrogateescape")
            changes = {item: None for item in self.items if item.kind == "output" and not keeps_output} | changes
            library = self._library(folder, self.type_check[1] if outdated is None else outdated)
            files = [folder / OURS, self._write_model(folder, changes), *self._write_data(folder)]
            command = ["minizinc", "--json-stream", "--solver", self.engine.config["id"], *library, *options]
            # What a killed MiniZinc leaves behind goes with the folder.
            with Program(
                [*command, *map(str, files)],
                seconds=seconds - (perf_counter() - began),
                environment={"TMPDIR": name},
                quiet_s=quiet_s,
                grace_s=GRACE_S,
            ) as program:
                yield program

    def _write_model(self, folder: Path, changes: Changes) -> Path:
        copies = {path: folder / f"model{number}.mzn" for number, path in enumerate(self.sources)}
        for item in self.items:
            if included := _included(item):
                changes[item] = f'include "{copies[included]}"' + item.before(0)
            elif item.kind in ("assignment", "declaration", "enum") and item.name in self.overrides:
                changes[item] = None if item.kind == "assignment" else item.before(item.find("="))
        for path, copy in copies.items():
            own = {item: change for item, change in changes.items() if item.file == path}
            copy.write_text(rewritten(self.sources[path], own), "utf-8", "surrogateescape")
            self._shown_as[copy.name] = os.path.basename(path)
        return copies[self.model.path]

    def _write_data(self, folder: Path) -> list[Path]:
        """Write the data files, less what is overridden, and what only the reference declares."""
        texts, assigned = {}, set[str]()
        for number, (suffix, text) in enumerate(self.data.files):
            if suffix in self.model.data_suffixes:
                text = _plain(text)
                names = assigned_in(suffix, text) or set()
                foreign = names - self.declared.keys() if self.data.decisions else set()
                dropped = {name for name in foreign if not name.startswith("mzn_")} | (names & self.overrides.keys())
                texts[f"data{number or ''}{suffix}"] = _without(suffix, text, dropped) if dropped else text
                assigned |= names
        values = {
            name: self.data.parameters[name] for name in self.data.parameters.keys() & set(self.inputs) - assigned
        }
        for name, value in self.overrides.items():
            is_expression = (
                isinstance(value, str) and name in self.declared and "string" not in self.declared[name].type
            )
            if is_expression or name.startswith("mzn_"):
                texts["params.dzn"] = (
                    texts.get("params.dzn", "") + f"{name} = {str(value) if is_expression else literal(value)};\n"
                )
                values.pop(name, None)
            elif name in self.declared:
                values[name] = value
        texts |= {"params.json": json.dumps(values)} if values else {}
        for name, text in texts.items():
            (folder / name).write_text(text, "utf-8", "surrogateescape")
            self._shown_as[name] = name
        return [folder / name for name in texts]

    def _library(self, folder: Path, outdated: Sequence[str]) -> list[str]:
        """Return the options that put MiniZinc's own files in place of the engine's outdated ones."""
        if not outdated:
            return []
        root = engines.library_folder()
        (overrides := folder / "library").mkdir()
        for name in outdated:
            (overrides / name).symlink_to(Path(root, "std", name))
        own = os.path.join(root, self.engine.config["extraInfo"]["mznlib"].removeprefix("-G"))
        return ["-G", os.path.relpath(overrides, root), "-I", own]

    def _complaint(self, message: Message) -> str:
        """Return an error or a warning in one line, with its place in the user's files."""
        places = [entry.get("location") or {} for entry in (message, *reversed(message.get("stack", ())))]
        own = [place for place in places if os.path.basename(place.get("filename") or "") in self._shown_as]
        place = f"{self._shown_as[os.path.basename(own[0]['filename'])]}, line {own[0]['firstLine']}: " if own else ""
        said = re.sub(r"\S*backbench-\w+/", "", str(message.get("message", message.get("what"))))
        return place + " ".join(said.removesuffix("(did you forget to specify a data file?)").split())[:300]


def _without(suffix: str, text: str, names: set[str]) -> str:
    if suffix == ".json":
        return json.dumps({name: value for name, value in json.loads(text).items() if name not in names})
    return rewritten(text, {item: None for item in split_items("", text) if item.name in names})


def read_message(line: str) -> Message:
    """Return the message on a line of MiniZinc's output. Any other line has an empty type."""
    if line.startswith('{"type"'):
        with suppress(ValueError):
            return dict(json.loads(line))
    return {"type": ""}
