"""Turns what a user names into solvers: `LABEL=SOURCE[SETTINGS]`, a function, or a folder of submissions."""

import os
import re
import shlex
import shutil
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from backbench.as_written import WrittenSolver, follows_contract
from backbench.core.contract import Solve
from backbench.core.errors import InputError, unknown
from backbench.core.input_limits import MAX_SEED
from backbench.core.problem import Problem
from backbench.core.records import AGREEMENT_COLUMNS, STORE_NAME, TOO_CLOSE, UNDECIDED, VIRTUAL_BEST
from backbench.core.solver import (
    EXAMPLE,
    OPENING,
    Solver,
    grid,
    has_open_settings,
    split_settings,
    write_grid,
    write_settings,
)
from backbench.core.text import printable
from backbench.modeling.built_in import FieldsSolver
from backbench.modeling.kinds import model_at
from backbench.modeling.problem import model_of
from backbench.modeling.solvers import ModelSolver, NamedFunction, NamedProgram, function_in
from backbench.running.building import SUFFIXES
from backbench.running.code_files import code_files, imported_names
from backbench.running.python_files import existing_file
from backbench.running.solvers import FileSolver, ListedSolver, ProgramSolver, function_solver
from backbench.running.used_files import INTERPRETER

from .engines import missing_engines
from .problems import PROBLEMS
from .revisions import checked_out

SOLVER_FORM = re.compile(rf"cmd:.*|\S*(\.mzn|{'|'.join(map(re.escape, SUFFIXES))})(:\w+)?")
LABEL = re.compile(r"\s*([^=,:/\[\]\s][^=,:/\[\]]*?)\s*=\s*")
NOT_SUBMISSIONS = re.compile(r"\..*|__.*|test_.*\.py|conftest\.py|setup\.py|node_modules|venv")
# Labels become columns of agreement.csv, so they must differ from its other columns.
RESERVED = (*AGREEMENT_COLUMNS, VIRTUAL_BEST, TOO_CLOSE, UNDECIDED)


@dataclass(frozen=True)
class Choice:
    """One entry of a list of solvers. With a list among its settings, it stands for several."""

    label: str
    source: str | Solve
    settings: Mapping[str, Any]

    def __str__(self) -> str:
        source = f"function {getattr(self.source, '__name__', '')}" if callable(self.source) else self.source
        return (f"{self.label}=" if self.label else "") + source + write_grid(self.settings)


SolverChoice = str | Path | Solve | Choice
SolverChoices = SolverChoice | Iterable[SolverChoice] | Mapping[str, SolverChoice]


def choose_solvers(problem: Problem[Any], given: Iterable[SolverChoice]) -> list[Solver]:
    """Return the chosen solvers, without duplicates. No label depends on the other solvers."""
    solvers: dict[Solver, Solver] = {}
    labelled = set()
    for choice in read_choices(given, problem.solvers):
        for solver in _solvers(problem, choice):
            first = solvers.setdefault(solver, solver)
            labelled |= {solver} if choice.label else set()
            if first.label != solver.label and solver in labelled:
                raise InputError(f"{first.label} and {solver.label} are the same solver; choose one of them")
    by_label: dict[str, Solver] = {}
    for solver in solvers:
        if (first := by_label.setdefault(solver.label, solver)) is not solver:
            example = f"other={solver.relative_spec}" if solver.spec else 'solvers={"one": first, "other": second}'
            raise InputError(f"two solvers are called {first.label}; give one a label of its own, as in {example}")
    return list(solvers)


def choose_solver(problem: Problem[Any], choice: SolverChoice) -> Solver:
    first, *others = choose_solvers(problem, [choice])
    if others:
        raise InputError(f"name one solver, not {choice}; in a command, quote an argument that holds a comma")
    return first


def read_choices(given: Iterable[SolverChoice], listed: Container[str] = ()) -> list[Choice]:
    return [_read_choice(part, listed) for choice in given for part in split_choice(choice, listed)]


def labelled_choice(key: str, given: SolverChoice) -> Choice:
    """Read an entry of a dictionary of solvers. Its key is a label, perhaps with settings."""
    label, settings = split_settings(str(key))
    choice, *others = read_choices([given])
    if others or choice.label or not label.strip() or settings.keys() & choice.settings.keys():
        raise InputError(f"the label {key!r} must name one solver, with no other label and no setting twice")
    return Choice(label, choice.source, {**choice.settings, **settings})


def with_interface(given: SolverChoice, **options: str | None) -> SolverChoice:
    """Add options such as --call to a solver as its settings, without showing them in its label."""
    if not (settings := {name: value for name, value in options.items() if value is not None}):
        return given
    choice, *others = read_choices([given])
    if others or settings.keys() & choice.settings.keys() or settings.keys() >= {"call", "input"}:
        raise InputError("give one of --call and --input, once, and for one solver or a folder")
    if not re.sub(r":\w+$", "", str(choice.source)).endswith(SUFFIXES):
        raise InputError(f"--{next(iter(settings))} is for a source file, not for {choice}")
    return Choice(choice.label or Path(str(choice.source)).stem, choice.source, {**choice.settings, **settings})


def split_choice(choice: SolverChoice, listed: Container[str]) -> list[SolverChoice]:
    """Split a list of solvers at its commas. A comma belongs to a command if it is quoted or no solver follows it."""
    if not isinstance(choice, str) or _is_file(choice):
        return [choice]
    parts: list[str] = []
    for part in choice.split(","):
        if parts and _continues(_without_label(parts[-1]), part, listed):
            parts[-1] += f",{part}"
        else:
            parts.append(part)
    return [part.strip() for part in parts if part.strip()] or [choice]


def _continues(before: str, part: str, listed: Container[str]) -> bool:
    if has_open_settings(before):
        return True
    source = OPENING.split(_without_label(part))[0].strip()
    is_solver = source in listed or SOLVER_FORM.fullmatch(source)
    return before.startswith("cmd:") and not (is_solver and _has_closed_quotes(before))


def _without_label(text: str) -> str:
    return text[label.end() :] if (label := LABEL.match(text)) else text.lstrip()


def _is_file(source: str) -> bool:
    return os.path.isfile(source) or os.path.isfile(re.sub(r":\w+$", "", source))


def _read_choice(given: SolverChoice, listed: Container[str]) -> Choice:
    if isinstance(given, Choice):
        return given
    if callable(given) or isinstance(given, Path) or given in listed or _is_file(str(given)):
        return Choice("", given if callable(given) else str(given), {})
    source, settings = split_settings(str(given))
    label = None if _is_file(source) else LABEL.match(source)
    source = source[label.end() :] if label else source
    if "[" in source and not (source.startswith("cmd:") or _is_file(source)):
        raise InputError(f"cannot read the solver {str(given)[:200]!r}; {EXAMPLE}")
    return Choice(label[1] if label else "", source, settings)


def _solvers(problem: Problem[Any], choice: Choice) -> Iterator[Solver]:
    source = (
        choice.source if callable(choice.source) or choice.source.startswith("cmd:") else checked_out(choice.source)
    )
    solver = _solver(problem, source, choice.settings)
    solver = solver if source == choice.source else replace(solver, spec=str(choice.source))
    name = choice.label or solver.label
    if choice.label in RESERVED:
        raise InputError(f"the tables use the word {name!r} themselves; choose another label")
    is_listed = solver.is_listed or (isinstance(solver, ModelSolver) and solver.is_reference)
    if not choice.label and (name in RESERVED or (name in problem.solvers and not is_listed)):
        name = solver.spec or f"{name}()"
    if isinstance(solver, ModelSolver) and choice.settings.get("engine") == "all":
        choice = replace(choice, settings={**choice.settings, "engine": tuple(solver.model.engines())})
    for settings in grid(choice.settings):
        # A label that the user gave stands for all the settings that do not vary.
        shown = [(key, value) for key, value in settings if not choice.label or isinstance(choice.settings[key], tuple)]
        yield _checked(replace(solver, label=printable(name + write_settings(shown)), settings=settings))


def _checked(solver: Solver) -> Solver:
    if type(solver.setting("exact", True)) is not bool:
        raise InputError(f"{solver.label}: exact must be true or false")
    if type(seed := solver.setting("seed", 1)) is not int or not 0 <= seed <= MAX_SEED:
        raise InputError(f"{solver.label}: seed must be a whole number from 0 to {MAX_SEED:,}")
    for path in solver.stated_paths:
        if not path.exists():
            raise InputError(f"{solver.label}: uses must name a file or a folder, and there is no {path}")
    return solver


def _has_closed_quotes(command: str) -> bool:
    try:
        return bool(shlex.split(command))
    except ValueError:
        return False


def _solver(problem: Problem[Any], spec: str | Solve, settings: Container[str]) -> Solver:
    if model_of(problem):
        return _solver_by_names(problem, spec)
    if callable(spec):
        solver = function_solver(spec)
        if solver.file and not follows_contract(Path(solver.file.path), solver.file.function):
            return WrittenSolver(solver.label, solver.file.relative_source, solver.file.path, solver.file.function)
        return solver
    if spec in problem.solvers:
        return ListedSolver(spec, spec, spec, listed if isinstance(listed := problem.solvers[spec], str) else "")
    if spec.startswith("cmd:"):
        return _program(spec)
    if spec.endswith(".mzn") and (model := model_at(spec)):
        return FieldsSolver(Path(spec).stem, spec, model)
    path, function = (spec, "") if spec.endswith(SUFFIXES) else spec.rpartition(":")[::2]
    if path.endswith(SUFFIXES):
        file, label = existing_file(path), Path(path).stem + ("" if function in ("", "solve") else f":{function}")
        is_stated = "input" in settings or "call" in settings
        if is_stated or not path.endswith(".py") or not follows_contract(file, function or "solve"):
            return WrittenSolver(label, spec, str(file), function)
        return FileSolver(label, spec, str(file), function or "solve")
    if problem.reference in PROBLEMS and (advice := missing_engines(problem.name).get(spec)):
        raise InputError(advice)
    raise unknown(
        "solver", spec, [*problem.solvers, "FILE.py", "FILE.py:FUNCTION", "FILE.c", "FILE.mzn", "cmd:COMMAND"]
    )


def _solver_by_names(problem: Problem[Any], spec: str | Solve) -> Solver:
    """Return a solver of a problem that a model defines."""
    if callable(spec):
        return NamedFunction((given := function_solver(spec)).label, "", given)
    if spec.startswith("cmd:"):
        return NamedProgram((program := _program(spec)).label, spec, program)
    if model := model_at(str(problem.solvers.get(spec, spec))):
        reference, settings = model_of(problem) or (None, {})
        inherited = tuple(settings.items()) if model == reference else ()
        return ModelSolver(model.label, spec, model, inherited, model == reference)
    path, function = (spec, "") if spec.endswith(SUFFIXES) else spec.rpartition(":")[::2]
    if not path.endswith(".py" if function else SUFFIXES):
        raise unknown(
            "solver", spec, [*problem.solvers, "FILE.mzn", "FILE.py", "FILE.py:FUNCTION", "FILE.c", "cmd:COMMAND"]
        )
    file, label = existing_file(path), Path(path).stem + ("" if function in ("", "solve") else f":{function}")
    function = function or (function_in(file) if path.endswith(".py") else "")
    kind = NamedFunction if function else NamedProgram
    return kind(label, spec, FileSolver(label, spec, str(file), function))


def _program(spec: str) -> Solver:
    try:
        words = shlex.split(spec.removeprefix("cmd:"))
    except ValueError as error:
        raise InputError(f"{spec}: {error}") from None
    if not words or not shutil.which(words[0]):
        raise InputError(f"{spec}: no such program, or it is not executable; a program here is cmd:./NAME")
    # "python3 greedy.py" is named after the script.
    files = [word for word in words if os.path.isfile(word) and not INTERPRETER.fullmatch(Path(word).name)]
    return ProgramSolver(Path((files or words)[0]).stem, spec, tuple(words))


def submissions(given: Iterable[SolverChoice], listed: Container[str]) -> dict[str, Choice]:
    """Return the solvers that are named, and those in the folders that are, each under a label of its own."""
    labelled: list[tuple[str, Choice]] = []
    for named in given:
        if isinstance(named, str | Path) and named not in listed and os.path.isdir(named):
            labelled += [(str(file.relative_to(named)), Choice("", str(file), {})) for file in _in_folder(Path(named))]
        else:
            labelled += [(choice.label or str(choice), choice) for choice in read_choices([named], listed)]
    uses = Counter(label for label, _ in labelled)
    return {printable(label if uses[label] == 1 else str(choice)): choice for label, choice in labelled}


def _in_folder(folder: Path) -> list[Path]:
    """List the source files at any depth, without those that another one in a subfolder only uses."""
    files = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not NOT_SUBMISSIONS.fullmatch(name)]
        if STORE_NAME not in names:
            files += [Path(parent, name) for name in names if not NOT_SUBMISSIONS.fullmatch(name)]
    if not (files := sorted(file for file in files if file.suffix in (*SUFFIXES, ".mzn") and file.is_file())):
        raise InputError(f"{folder}: no source files ({', '.join(SUFFIXES)}) in this folder")
    helpers = {helper for file in files if file.parent != folder for helper in _used_by(file)}
    return [file for file in files if file.resolve() not in helpers] or files


def _used_by(file: Path) -> list[Path]:
    if file.suffix == ".py":
        return [
            (file.parent / f"{name}.py").resolve() for name in imported_names(file.read_bytes()) if name != file.stem
        ]
    return code_files(file.resolve())[1:]
