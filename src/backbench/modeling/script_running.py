"""Runs a CP-SAT or CPMpy script as its author does, up to its call of `solve`, and takes the model there.

Its data goes in as the path on its command line. If it does not open that, the fields of a JSON file replace its
top-level variables, or its function's arguments, of the same names. A script that solves nothing may leave its model in
a global variable, or have a function that returns it.
"""

import builtins
import copy
import inspect
import io
import json
import os
import random
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import replace
from functools import cache, lru_cache, wraps
from itertools import repeat
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from backbench.core.errors import InputError, describe
from backbench.core.values import assignment

from . import script_source as source
from .model import Data
from .script_watching import Solving, Taken, Watcher, is_users


class Script(NamedTuple):
    path: Path
    function: str
    uses_cpmpy: bool
    notes_lines: bool
    """Whether the line of each constraint is noted. That about doubles the time of building, so a run does without."""
    is_guarded: bool


def take_model(script: Script, data: Data, overrides: Mapping[str, Any]) -> Taken:
    """Run the script with the data. `overrides` are settings that name its variables or parameters."""
    path, overrides, in_files = script.path, {**data.params, **overrides}, _fields_in(data)
    fields = {**(in_files or {}), **overrides}
    by_name = _compiled(source.tree_of(path), path, tuple(fields))[1]
    must_arrive = set(in_files or ()) if data.files else set(data.params)
    taken, failure = None, None
    if source.reads_command_line(path) and (data.files or not by_name >= must_arrive):
        try:
            taken = _run_on_files(script, data, in_files, overrides)
        except _NotOpened as error:
            failure = str(error)
    if not taken:
        if (data.files or data.params) and not by_name & must_arrive:
            no_fields = "the data is not a JSON object, whose fields could be given by name"
            no_names = f"no top-level variable or function takes {', '.join(fields)[:200]}"
            raise InputError(
                f"the data did not arrive: {failure or f'{path.name} takes no file on its command line'}, "
                f"and {no_fields if in_files is None else no_names}"
            )
        taken = _run(script, [], fields)
    is_whole = data.files and in_files is not None
    return replace(taken, data=[*fields.items(), *(() if is_whole else taken.holders)])


class _NotOpened(Exception):
    """The script did not open the file on its command line."""


def _run_on_files(
    script: Script, data: Data, in_files: Mapping[str, Any] | None, overrides: Mapping[str, Any]
) -> Taken:
    """Give the script its data as files. Fields from several places are first joined in one."""
    errors = []
    with tempfile.TemporaryDirectory() as folder:
        attempts = [data.write_files(Path(folder))] if in_files is None or not overrides else []
        if in_files is not None and (overrides or [suffix for suffix, _ in data.files] != [".json"]):
            (joined := Path(folder, "fields.json")).write_text(json.dumps({**in_files, **overrides}, default=sorted))
            attempts.insert(0, [joined])
        for files in attempts:
            with _noting_opened_files() as opened:
                try:
                    taken = _run(script, list(map(str, files)), overrides)
                except InputError as error:
                    errors.append(error if str(files[-1]) in opened else _NotOpened(error))
                    continue
            if str(files[-1]) in opened:
                return taken if in_files is None else replace(taken, unused=[])  # it may read any field
    raise errors[0] if errors else _NotOpened(f"{script.path.name} does not open the file on its command line")


def _fields_in(data: Data) -> dict[str, Any] | None:
    """Return the fields of the data files, or None if their format is the script's own."""
    if any(suffix == ".dzn" for suffix, _ in data.files) and data.parameters:
        return {name: _thawed(value) for name, value in assignment(data.parameters).items()}
    with suppress(ValueError, RecursionError):
        objects = [json.loads(text.removeprefix("\ufeff")) for _, text in data.files]
        if all(isinstance(fields, dict) for fields in objects):
            return {name: value for fields in objects for name, value in fields.items()}
    return None


def _thawed(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(map(_thawed, value))
    return set(value) if isinstance(value, frozenset) else value


_opened: list[set[str]] = []


@contextmanager
def _noting_opened_files() -> Iterator[set[str]]:
    _listen_for_opened_files()
    _opened.append(paths := set[str]())
    try:
        yield paths
    finally:
        _opened.pop()


@cache  # a hook cannot be removed, so it is added once
def _listen_for_opened_files() -> None:
    def listen(event: str, arguments: tuple[Any, ...]) -> None:
        if _opened and event == "open" and not isinstance(arguments[0], int):
            _opened[-1].add(os.fsdecode(arguments[0]))

    sys.addaudithook(listen)


# Running the script


@lru_cache(maxsize=32)
def _compiled(tree: object, path: Path, names: tuple[str, ...]) -> tuple[CodeType, set[str]]:
    """Return the script's code, and which of the names it takes. `tree` is part of the key, so that an edit shows."""
    changed, used = source.with_data(path, names)
    return compile(changed, path, "exec", dont_inherit=True), used


def _run(script: Script, arguments: list[str], fields: Mapping[str, Any]) -> Taken:
    path, function, uses_cpmpy, notes_lines, _ = script
    (code, used), watcher = _compiled(source.tree_of(path), path, tuple(fields)), Watcher(notes_lines)
    with _as_main(path, arguments) as (names, complaints), ExitStack() as patches:
        binder = _Binder(fields, names)
        names |= {source.BIND: binder.bind, source.WRAP: binder.wrap, "__name__": path.stem if function else "__main__"}
        watcher.watch_cpsat(patches)
        if uses_cpmpy:
            watcher.watch_cpmpy(patches)
        try:
            with suppress(Solving):
                exec(code, names)
            if function and (watcher.taken or watcher.refusal):
                watcher.forget()  # that was its demonstration
            if function or not (watcher.refusal or watcher.take_from(names.values())):
                builder = names[_builder_of(path, function, fields)]
                given = {name: fields[name] for name in inspect.signature(builder).parameters if name in fields}
                watcher.take_from(_with_contents(builder(**copy.deepcopy(given))))
        except (Solving, Exception, SystemExit) as error:
            if not (watcher.taken or watcher.refusal):
                said = complaints.getvalue().strip().rpartition("\n")[2] if isinstance(error, SystemExit) else ""
                ended = InputError(f"{path.name} ended before it solved a model: {said or describe(error)}")
                raise error if isinstance(error, InputError) else ended from None
    if watcher.refusal or not watcher.taken:
        raise watcher.refusal or InputError(f"{path.name} neither solves a model nor has a function that returns one")
    return replace(watcher.taken, unused=[name for name in fields if name not in used])


def _builder_of(path: Path, function: str, fields: Mapping[str, Any]) -> str:
    """Name the function to call, in a script that solves nothing by itself."""
    defined = {node.name: node for node in source.functions_of(source.tree_of(path))}
    if function and function not in defined:
        raise InputError(f"{path.name} has no function {function}")
    names = [function] if function else source.outermost(source.builders(path, fields))
    if len(names) > 1:
        raise InputError(
            f"{path.name} has several models; name one, as {path.name}:{names[0]} or {path.name}:{names[1]}"
        )
    every = {name for node in defined.values() for name in source.parameters_of(node)}
    for name in names or source.outermost(source.builders(path, every))[:1]:
        parameters = source.parameters_of(defined[name])
        if missing := [
            parameter for parameter, is_required in parameters.items() if is_required and parameter not in fields
        ]:
            raise InputError(f"{path.name}: {name}() needs {', '.join(missing)}, from a JSON file or --param")
        return name
    raise InputError(f"{path.name} neither solves a model nor has a function that returns one")


def _with_contents(returned: Any) -> list[Any]:
    """A function may return its model beside the variables, or in an object."""
    inner = returned.values() if isinstance(returned, dict) else returned if isinstance(returned, tuple | list) else ()
    return [returned, *inner, *getattr(returned, "__dict__", {}).values()]


@contextmanager
def _as_main(path: Path, arguments: list[str]) -> Iterator[tuple[dict[str, Any], io.StringIO]]:
    """Give the script a fresh `__main__` and no terminal. Yield its variables, and what it writes to standard error."""
    module, before = ModuleType("__main__"), set(sys.modules)
    module.__file__ = str(path)
    os.environ.setdefault("MPLBACKEND", "agg")  # a plot's window would wait to be closed
    main, sys.modules["__main__"] = sys.modules["__main__"], module
    own: dict[str, Any] = {
        "argv": [str(path), *arguments],
        "path": [str(path.parent), *sys.path],
        "stdin": io.StringIO(),
    }
    try:
        with (
            _fixed_seeds(),
            _sparing_files(),
            chdir("."),
            patch.multiple(sys, **own, dont_write_bytecode=True),
            open(os.devnull, "w", encoding="utf-8") as nowhere,
            redirect_stdout(nowhere),
            redirect_stderr(io.StringIO()) as complaints,
        ):
            yield vars(module), complaints
    finally:
        sys.modules["__main__"] = main
        # Its own modules may hold data or a model, and another script may have others of the same names.
        for name in [name for name in set(sys.modules) - before if _is_users_module(sys.modules[name])]:
            del sys.modules[name]


def _is_users_module(module: object) -> bool:
    file = inspect.getattr_static(module, "__file__", "")
    if file is None:  # a package without an __init__.py
        return any(map(is_users, getattr(module, "__path__", ())))
    return str(file).endswith(".py") and is_users(str(file))


@contextmanager
def _sparing_files() -> Iterator[None]:
    """Send what the script writes to copies, and let it delete nothing.

    It is run many times and stopped half way, so a results file that it opens before it solves would be left empty.
    """
    real_open, real_mkdir, copies = io.open, os.mkdir, dict[str, str]()

    def open_copy(file: Any, mode: str = "r", *arguments: Any, **keywords: Any) -> Any:
        if not isinstance(file, int) and os.path.isdir(scratch):  # a library may keep this function for later
            path = os.path.realpath(os.fsdecode(file))
            is_file = os.path.isfile(path) or not os.path.exists(path)
            if {*mode} & {*"wax+"} and is_file and path not in copies and not path.startswith(scratch):
                spare = os.path.join(scratch, f"copy{len(copies)}")
                if "w" not in mode and os.path.exists(path):
                    shutil.copyfile(path, spare)
                copies[path] = spare
            file = copies.get(path, file)
        return real_open(file, mode, *arguments, **keywords)

    def move(origin: Any, target: Any, **_: Any) -> None:
        if not os.path.isdir(origin):
            shutil.copyfile(origin, target)

    def make_folder(*arguments: Any, **keywords: Any) -> None:
        with suppress(FileExistsError):  # the script may think that it has deleted it
            real_mkdir(*arguments, **keywords)

    def skip(*_: Any, **__: Any) -> None:
        pass

    with (
        tempfile.TemporaryDirectory(dir=os.path.realpath(tempfile.gettempdir())) as scratch,
        patch.object(tempfile, "tempdir", scratch),
        patch.object(builtins, "open", open_copy),
        patch.object(io, "open", open_copy),
        patch.multiple(os, remove=skip, unlink=skip, rmdir=skip, rename=move, replace=move, mkdir=make_folder),
    ):
        yield


@contextmanager
def _fixed_seeds() -> Iterator[None]:
    """A script that draws its data at random must draw the same for every run and check."""

    def seeded(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            has_seed = any(value is not None for value in (*arguments, *keywords.values()))
            return function(*arguments, **keywords) if has_seed else function(0)

        return call

    with ExitStack() as patches:
        for module, name in ((random, "seed"), (np.random, "seed"), (np.random, "default_rng")):
            patches.enter_context(patch.object(module, name, seeded(getattr(module, name))))
            getattr(module, name)()
        yield


class _Binder:
    """Hands the script its fields, each converted to the type of the value that it replaces."""

    def __init__(self, fields: Mapping[str, Any], variables: Mapping[str, Any]) -> None:
        self.fields, self.variables, self.given = fields, variables, set[str]()

    def bind(self, name: str) -> Any:
        return _like(self.variables.get(name), self.fields[name])

    def wrap(self, names: list[str]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
        def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
            @wraps(function)
            def with_fields(*arguments: Any, **keywords: Any) -> Any:
                call = inspect.signature(function).bind(*arguments, **keywords)
                call.apply_defaults()
                # An inner call keeps what the outer one made of a field.
                for name in set(names) - self.given:
                    call.arguments[name] = _like(call.arguments[name], self.fields[name])
                outer, self.given = self.given, self.given | set(names)
                try:
                    return function(*call.args, **call.kwargs)
                finally:
                    self.given = outer

            return with_fields

        return decorate


def _like(example: Any, value: Any) -> Any:
    """Copy a JSON value. JSON has no tuples, sets, arrays or numbers as keys, but the script's own value shows them."""
    if isinstance(value, dict):
        key, entry = next(iter(example.items()), ("", None)) if isinstance(example, dict) else ("", None)
        keys = [int(name) if isinstance(key, int) and name.lstrip("-").isdigit() else name for name in value]
        examples = example if isinstance(example, dict) else {}
        return {name: _like(examples.get(name, entry), inner) for name, inner in zip(keys, value.values())}
    if not isinstance(value, list):
        return set(value) if isinstance(value, set) else value
    if isinstance(example, np.ndarray):
        return np.array(value).view(type(example))
    if not isinstance(example, list | tuple | set | frozenset):
        return [_like(None, entry) for entry in value]
    is_record = isinstance(example, tuple) and len(example) == len(value)
    entries = list(map(_like, example if is_record else repeat(next(iter(example), None)), value))
    return getattr(example, "_make", type(example))(entries)
