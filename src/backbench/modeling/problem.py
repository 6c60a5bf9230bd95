"""Turns a model and its data into an ordinary `Problem` and its cases. That model is called the reference.

An instance is the `Data` of one file. A solution is valid if the reference, with those values fixed and its marked
symmetry breaking left out, can complete the rest. It is worth what the best completion is worth.

A worker finds the problem again by its `reference`: the model's path, with its settings and what was learnt from its
first instance in brackets, as in `golomb.mzn[goal=minimize,real=false]`.
"""

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from backbench.core.errors import InputError, counted, nearest
from backbench.core.problem import Completion, Problem
from backbench.core.records import Case, FileNote, Limits
from backbench.core.solver import split_settings, write_grid
from backbench.core.values import OBJECTIVE, UNNAMED, Assignment, assignment, to_plain
from backbench.running.supervisor import Supervisor, WorkerDied

from .kinds import model_at
from .model import Data, LoadedModel, Model, Outcome, Part, Sense, flattened, in_rows, shape_of

READING_S = 120
CHECKING_S = 30
MAX_DATA_BYTES = 256 << 20
REAL_TOLERANCE = 1e-5  # engines keep each constraint on floats only to about 10^-6
MAX_NAMES_SHOWN = 8
MAX_READ_AT_ONCE = 4
LEARNT_SETTINGS = ("goal", "real")
OUR_SETTINGS = (*LEARNT_SETTINGS, "relax", "switches")
GOALS = {"satisfy": "it has no objective", "minimize": "it minimises", "maximize": "it maximises"}


def model_problem(reference: str) -> Problem[Data]:
    """Return the problem that a model defines.

    Its setting `relax` lists the lines that no check uses. `switches` lists Boolean parameters that some of its runs
    turn off, as for symmetry breaking: a solution is valid if the model accepts it with those off, or as it is.
    """
    path, settings = split_settings(reference)
    model, sense = model_at(path), settings.get("goal", "satisfy")
    if not model:
        raise InputError(f"{path} is no model")
    complete = partial(_complete, model, settings)

    def completed(data: Data, solution: Assignment) -> Completion:
        done = next(complete(data, [solution], CHECKING_S))[0]
        if done.solution is None:
            raise InputError(f"{Path(path).name} cannot check a solution: {done.complaint}")
        return done

    return Problem(
        name=Path(model.path).stem,
        instance=Data,
        check=lambda data, solution: completed(data, solution).complaint or None,
        objective=None if sense == "satisfy" else lambda data, solution: completed(data, solution).value,
        complete=complete,
        solvers={model.label: model.spec},
        tasks=("find", "count") if sense == "satisfy" else ("optimize", "find"),
        minimize=sense == "minimize",
        tolerance=REAL_TOLERANCE if settings.get("real") else 0,
        text=lambda data: json.dumps(_with_lists(data.parameters)) + "\n",
        reference=model.spec + write_grid({**settings, "goal": sense}),
        files=tuple(model.files()),
    )


def model_of(problem: Problem[Any]) -> tuple[Model, dict[str, Any]] | None:
    """Return the reference of a problem that a model defines, with the settings to load it with."""
    path, settings = split_settings(problem.reference)
    model = model_at(path) if problem.instance is Data else None
    return (model, _own(settings)) if model else None


def _own(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name not in OUR_SETTINGS}


def _with_lists(plain: Any) -> Any:
    """Write each set as a list, which every language can read."""
    if isinstance(plain, Mapping):
        return plain["set"] if list(plain) == ["set"] else {name: _with_lists(plain[name]) for name in plain}
    return list(map(_with_lists, plain)) if isinstance(plain, list | tuple) else plain


# Checking solutions


def _complete(
    model: Model, settings: Mapping[str, Any], data: Data, solutions: Sequence[Assignment], time_s: float
) -> Iterator[list[Completion]]:
    off = dict.fromkeys(_names_in(settings, "switches"), False)
    loaded, name = model.load(data, _own(settings) | off), Path(model.path).name
    fitted = list[Assignment]()
    for solution in solutions:
        try:
            fitted.append(fit_to_reference(solution, loaded, data, name))
        except ValueError as error:
            # One invalid solution settles the verdict, so there is no need to ask the model.
            yield [*[Completion(None)] * len(fitted), Completion(solution, complaint=str(error))]
            return

    def concluded(outcome: Outcome, solution: Assignment) -> Completion:
        if off and outcome.status == "unsatisfiable":
            return next(_complete(model, {**settings, "switches": ()}, data, [solution], time_s))[0]
        return _completion(solution, outcome, name)

    remaining = iter(fitted)
    for outcomes in loaded.complete(fitted, parts_at(model, loaded, _names_in(settings, "relax")), time_s):
        yield list(map(concluded, outcomes, remaining))


def _names_in(settings: Mapping[str, Any], setting: str) -> list[str]:
    names = settings.get(setting, ())
    return list(map(str, names if isinstance(names, tuple) else [names]))


def relaxed_lines(problem: Problem[Any]) -> list[str]:
    return _names_in(split_settings(problem.reference)[1], "relax")


def relaxing(reference: str, lines: Sequence[str]) -> str:
    """Add to the lines that a reference's checks leave out."""
    path, settings = split_settings(reference)
    return path + write_grid(settings | {"relax": (*_names_in(settings, "relax"), *lines)}) if lines else reference


def parts_at(model: Model, loaded: LoadedModel, places: Sequence[str]) -> list[Part]:
    """Return the parts at some places. Each is a LINE of the model's own file, FILE:LINE, or a kind of part."""

    def is_at(part: Part, place: str) -> bool:
        file, _, line = place.rpartition(":")
        is_in_file = Path(file).name == Path(part.file).name if file else Path(part.file) == Path(model.path)
        return place == part.kind or (
            is_in_file and line.isdecimal() and part.line <= int(line) <= max(part.line, part.last_line)
        )

    return [part for part in loaded.parts() if any(is_at(part, place) for place in places)] if places else []


def fit_to_reference(
    solution: Assignment, reference: LoadedModel, data: Data, model_name: str, may_have_gaps: bool = False
) -> Assignment:
    """Return the values in the shapes of the reference's variables. An array may be given flat, row by row."""
    if UNNAMED in solution and len(data.decisions) != 1:
        raise ValueError(f"it must name its variables, which are {listed(data.decisions)}")
    named = {data.decisions[0] if name == UNNAMED else name: solution[name] for name in solution if name != OBJECTIVE}
    fitted = Assignment()
    for name, value in reference.typed(Assignment(named), may_have_gaps).items():
        if name not in data.shapes:
            guess = f" (did you mean {close}?)" if (close := nearest(name, data.shapes)) else ""
            raise ValueError(f"{model_name} has no variable {name}{guess}")
        fitted[name] = in_rows(value, shape := data.shapes[name])
        if not has_shape(fitted[name], shape):
            raise ValueError(f"{name} must be {_in_words(shape)}, not {_in_words(shape_of(value))}")
    if data.decisions and not fitted:
        raise ValueError(f"it gives none of the variables {listed(data.decisions)}")
    return fitted


def has_shape(value: Any, shape: Sequence[int]) -> bool:
    if 0 in shape:
        return isinstance(value, tuple) and not flattened(value)
    return shape_of(value) == tuple(shape)


def _in_words(shape: Sequence[int] | None) -> str:
    if shape is None:
        return "rows of different lengths"
    return f"an array of {' x '.join(map(str, shape))}" if shape else "a single value"


def _completion(solution: Assignment, outcome: Outcome, model_name: str) -> Completion:
    if outcome.status == "unsatisfiable":
        return Completion(solution, complaint=outcome.complaint or f"{model_name} rejects it")
    if outcome.status != "optimal":  # a completion that may not be the best would make the solver look worse than it is
        return Completion(None, complaint=outcome.complaint or f"{model_name} did not complete it in time")
    values, objective = outcome.solutions[-1]
    # Floats are fixed only to a tolerance, so the solver's own are kept.
    own = {
        name: solution[name] for name in values.keys() & solution.keys() if _has_floats(values[name], solution[name])
    }
    return Completion(Assignment(values | own), objective or 0)


def _has_floats(completed: Any, given: Any) -> bool:
    return None not in flattened(given) and any(isinstance(entry, float) for entry in flattened(completed))


# Reading the data


class DataOutline(NamedTuple):
    """What a model makes of one instance."""

    sense: Sense
    is_real: bool
    data: Data
    """With its parameters, shapes and decisions."""
    remarks: Sequence[str]
    fingerprint: str


def outline(problem: Problem[Any], model: Model, settings: Mapping[str, Any], data: Data) -> DataOutline:
    """Load a model with its data. Only a worker calls this."""
    loaded = model.load(data, settings)
    described = {"parameters": to_plain(loaded.parameters()), "shapes": to_plain(loaded.shapes())}
    data = replace(data, decisions=list(loaded.decisions), tags=dict(loaded.tags), **described)
    return DataOutline(loaded.sense, loaded.has_real_objective, data, loaded.remarks, loaded.fingerprint())


def _outlines(problem: Problem[Any], model: Model, settings: Mapping[str, Any], batch: list[Data]) -> list[DataOutline]:
    with ThreadPoolExecutor(len(batch)) as threads:
        return list((threads.map if len(batch) > 1 else map)(partial(outline, problem, model, settings), batch))


class DataFile(NamedTuple):
    path: str
    family: str
    suffix: str
    text: str


class Instances(NamedTuple):
    problem: Problem[Data]
    cases: list[Case]
    """Each has the problem's first task."""
    notes: list[FileNote]


def read_instances(
    reference: str,
    files: Mapping[str, tuple[str, str]],
    named: Iterable[str],
    params: Mapping[str, Any],
    sweep: Mapping[str, Sequence[Any]],
    given: Sequence[Any],
    supervisor: Supervisor,
    limits: Limits,
) -> Instances:
    """Have the model read each instance, in a worker. One error names all the files that do not fit.

    `files` has, by path, any reason to skip the file and its family. Those that the user `named` are never skipped.
    `given` holds instances from Python: each a `Data`, or a dictionary of parameters.
    """
    problem = model_problem(reference)
    model, settings = model_of(problem) or (None, {})
    assert model
    shared, own, notes = _sorted_out(model, files, set(named))
    unread = list(_unread_cases(problem.name, shared, own, params, sweep, given))
    cases, outlines, errors = list[Case](), list[DataOutline](), list[str]()

    def read_all(batch: list[tuple[Case, list[str]]]) -> None:
        arguments = model, settings, [case.instance for case, _ in batch]
        try:
            read = supervisor.call(problem, None, replace(limits, time_s=READING_S), _outlines, *arguments)
        except (InputError, WorkerDied) as error:
            if len(batch) == 1:
                return errors.append(_with_paths(str(error), *batch[0]))
            for instance in batch:
                read_all([instance])
        else:
            outlines.extend(read)
            cases.extend(replace(case, instance=found.data) for (case, _), found in zip(batch, read))

    # Nothing is timed yet, so a program of its own may read an instance on each core.
    at_once = 1 if model.runs_in_worker else min(os.cpu_count() or 1, MAX_READ_AT_ONCE)
    for start in range(0, len(unread), at_once):
        read_all(unread[start : start + at_once])
    if errors := list(dict.fromkeys(errors)):
        many = f"{counted(len(errors), 'instance')} cannot be read:\n  " if len(errors) > 1 else ""
        raise InputError(many + "\n  ".join(errors))
    _require_one_problem(Path(model.path).name, cases, outlines)
    first, (path, typed) = outlines[0], split_settings(reference)
    learnt = {"goal": first.sense, "real": any(read.is_real for read in outlines)}
    problem = model_problem(path + write_grid(typed | learnt))
    parameters = f"its parameters are {listed(list(first.data.parameters))}" if first.data.parameters else ""
    facts = [GOALS[first.sense], parameters, f"a solution is {listed(first.data.decisions)}", *first.remarks]
    notes.insert(0, FileNote(path, model.description, 0, "; ".join(filter(None, facts))))
    notes += [FileNote(file.path, "data", 0, "shared by all instances") for file in shared]
    return Instances(problem, [replace(case, task=problem.tasks[0]) for case in cases], notes)


def _sorted_out(
    model: Model, files: Mapping[str, tuple[str, str]], named: set[str]
) -> tuple[list[DataFile], list[DataFile], list[FileNote]]:
    """Return the files that all instances share, those that are instances, and a note on the rest."""
    data, sets, skipped = [], {}, []
    for path, (reason, family) in files.items():
        suffix = Path(path).suffix.lower()
        if model.data_suffixes and suffix not in model.data_suffixes:
            if path in named:
                raise InputError(f"{path} is no data file, as those end in {' or '.join(model.data_suffixes)}")
            reason = "no data file"
        if not reason:
            file = DataFile(path, family, suffix, _read(path))
            try:
                sets[path] = None if _saved_instance(file) else model.parameters_in(suffix, file.text)
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
            reason = "it sets none of the parameters" if sets[path] == set() and path not in named else ""
        skipped += [path] if reason else []
        data += [] if reason else [file]
    if files and not data:
        raise InputError(f"none of these files has data for {Path(model.path).name}: {listed(skipped)}")
    # Instances all set the same parameters, so a file whose parameters no other sets holds what they have in common.
    times_set = Counter(name for file in data for name in sets[file.path] or ())
    shared = [file for file in data if (names := sets[file.path]) and all(times_set[name] == 1 for name in names)]
    if len(shared) == len(data):
        shared = shared[:-1]
    elif all(sets[file.path] == set() for file in data if file not in shared):
        shared = []  # the others add nothing, so they would all be the same instance
    notes = [FileNote(counted(len(skipped), "file"), "", 0, f"no data in {listed(skipped)}")] if skipped else []
    return shared, [instance for file in data if file not in shared for instance in _split(model, file)], notes


def _split(model: Model, file: DataFile) -> list[DataFile]:
    texts = model.instances_in(file.suffix, file.text)
    paths = [f"{file.path}#{number}" for number in range(1, len(texts) + 1)] if len(texts) > 1 else [file.path]
    return [file._replace(path=path, text=text) for path, text in zip(paths, texts)]


def _read(path: str) -> str:
    try:
        if os.path.getsize(path) > MAX_DATA_BYTES:
            raise InputError(f"{path} is past the limit of {MAX_DATA_BYTES >> 20} MB for a model's data")
        return Path(path).read_bytes().decode(errors="surrogateescape")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _saved_instance(file: DataFile) -> Data | None:
    """Return the instance in a file that we wrote, such as that of a fault."""
    if file.suffix == ".json" and '"decisions"' in file.text:
        try:
            return Data(**json.loads(file.text))
        except (ValueError, TypeError):
            return None
    return None


def _unread_cases(
    name: str,
    shared: list[DataFile],
    own: list[DataFile],
    params: Mapping[str, Any],
    sweep: Mapping[str, Sequence[Any]],
    given: Sequence[Any],
) -> Iterator[tuple[Case, list[str]]]:
    """Yield a case for each instance and each combination of swept values, with the paths of its files."""
    common = [(file.suffix, file.text) for file in shared]
    bases = [
        (file.path, file.family, _saved_instance(file) or Data([*common, (file.suffix, file.text)]), [*shared, file])
        for file in own
    ]
    for number, values in enumerate(given):
        data = values if isinstance(values, Data) else Data(params=to_plain(assignment(values)))
        bases.append((f"given#{number}", "given", data, []))
    for (label, family, data, files), values in product(bases or [(name, name, Data(), [])], product(*sweep.values())):
        swept = dict(zip(sweep, values))
        plain = json.loads(json.dumps({**data.params, **params, **swept}, default=float))
        label += "".join(f"-{key}={value}" for key, value in swept.items())
        yield Case("find", Data(data.files, plain), label, family, swept=swept), [file.path for file in files]


def _with_paths(complaint: str, case: Case, paths: list[str]) -> str:
    """Name the user's files in a complaint, which knows them only as `Data.write_files` names them."""
    for number, path in enumerate(paths):
        complaint = complaint.replace(f"data{number or ''}{Path(path).suffix.lower()}, line", f"{path}, line")
    complaint += "; give it in a data file, or with --param" if "must be defined" in complaint else ""
    is_of_model = not (paths or case.swept) or "syntax error" in complaint
    return complaint if is_of_model or any(path in complaint for path in paths) else f"{case.name}: {complaint}"


def _require_one_problem(model_name: str, cases: list[Case], outlines: list[DataOutline]) -> None:
    first_with: dict[str, Case] = {}
    for case, read in zip(cases, outlines):
        if read.sense != outlines[0].sense:
            raise InputError(f"{model_name} has one goal on {cases[0].name}, and another on {case.name}")
        first = first_with.setdefault(read.fingerprint, case) if read.fingerprint else case
        if (first.instance.files, first.instance.params) != (case.instance.files, case.instance.params):
            raise InputError(
                f"{model_name} builds the same model from {first.name} and {case.name}, so the data did not reach it"
            )


def listed(names: Sequence[str]) -> str:
    more = len(names) - MAX_NAMES_SHOWN
    return ", ".join(names[:MAX_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
