"""Solves the model that a script built.

A run gives the model to its engine with the script's own parameters. A CP-SAT model reaches the other engines through
`translation`. For checks and blame, a model of either kind is held as a CP-SAT model in which each constraint knows its
line, so that fixing values or leaving out lines is a quick edit of a copy.
"""

import linecache
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import asdict, is_dataclass
from functools import cached_property
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from random import Random
from time import perf_counter
from typing import Any, NoReturn

import numpy as np
from ortools.sat.python import cp_model

from backbench.adapters.cpsat import AS_WRITTEN, DEFAULTS, INCLUSION, WHERE_SAFE, run_cpsat
from backbench.core.contract import Stop
from backbench.core.errors import InputError, counted, describe
from backbench.core.values import OBJECTIVE, Assignment, Number, assignment

from .model import LoadedModel, Outcome, Part, Sense, Shape
from .script_names import HOLE, in_order, name_variables
from .script_running import Script
from .script_watching import Place, Taken

# The time limit, the threads, the seed, the task and the output are ours.
NOT_THE_SCRIPTS = {
    *("max_time_in_seconds", "time_limit", "num_workers", "num_search_workers", "threads", "random_seed"),
    *("enumerate_all_solutions", "solution_limit", "call_from_model", "solution_callback", "display"),
    *("log_search_progress", "catch_sigint_signal"),
}
GUARDED: dict[str, Any] = {INCLUSION: WHERE_SAFE}  # always off would make some models slower than their author's runs
UNGUARDED: dict[str, Any] = {INCLUSION: getattr(DEFAULTS, INCLUSION), AS_WRITTEN: True}
# Presolve would drop the solutions that it can do without, and those are the varied ones.
VARIED = {"keep_all_feasible_solutions_in_presolve": True, "permute_variable_randomly": True, "linearization_level": 0}
VARIED |= {"cp_model_probing_level": 0, "symmetry_level": 0}
REFERENCE = re.compile(r"\b(?:vars|literals|enforcement_literal): (-?\d+)")  # in the text of a constraint
MAX_VALUES_SHOWN = 12


class LoadedScript(LoadedModel):
    """Variables are numbered in the order in which the script made them. `take` runs the script."""

    def __init__(
        self, script: Script, take: Callable[[Script], Taken], settings: Mapping[str, Any], tags: Mapping[str, str]
    ) -> None:
        self._script, self._path, self._take = script, script.path, take
        self._taken = taken = take(script)
        self._settings = {name: value for name, value in settings.items() if name != "engine"}
        self._chosen_engine = "cpsat" if settings.get("engine") == "ortools" else settings.get("engine")
        self._is_cpsat = isinstance(taken.model, cp_model.CpModel)
        self._compiled: dict[frozenset[Place], tuple[cp_model.CpModel, Sequence[Place | None]]] = {}
        arrays, own_tags = name_variables(taken.labels(), taken.holders, taken.number_of)
        alike = {name: tags[name] for name, own in own_tags.items() if sorted(own) == sorted(tags.get(name, ""))}
        arrays |= {name: in_order(arrays[name], own_tags[name], wanted) for name, wanted in alike.items()}
        self.tags = own_tags | alike
        self._left_over = {name: array for name, array in arrays.items() if taken.ignores(array.ravel().tolist())}
        self._arrays = {name: array for name, array in arrays.items() if name not in self._left_over}
        self.variables = self.decisions = list(self._arrays)
        self.objective_line = taken.objective_place
        scored: Sequence[int | None]
        if self._is_cpsat:
            objective = _Objective(taken.model)
            self.sense, self.has_real_objective, scored = objective.sense, objective.is_real, objective.numbers
        elif taken.model.has_objective():
            self.sense = "minimize" if taken.model.objective_is_min else "maximize"
            self.has_real_objective = type(taken.model.objective_).__name__ == "FloatSum"
            scored = list(map(taken.number_of, taken.scored()))
        else:
            self.sense, scored = "satisfy", []
        singles = (name for name, array in self._arrays.items() if not array.ndim and [int(array)] == scored)
        self.objective_name = next(singles, "")

    @cached_property
    def remarks(self) -> Sequence[str]:  # type: ignore[override]
        named = set().union(*(array.ravel().tolist() for array in (self._arrays | self._left_over).values()))
        declared = enumerate(zip(self._taken.variable_places, self._kinds))
        remarks = [f"it does not use {', '.join(self._taken.unused)}"] if self._taken.unused else []
        remarks += [f"no constraint has {', '.join(self._left_over)}"] if self._left_over else []
        if places := [place for number, (place, kind) in declared if number not in named and kind != "constant"]:
            lines = ", ".join(map(str, sorted({line for _, line in places})[:8]))
            have = "has" if len(places) == 1 else "have"
            remarks.append(
                f"{counted(len(places), 'variable')} (line {lines}) {have} no clear name, so cannot be shared"
            )
        return [*remarks, self._taken.remark] if self._taken.remark else remarks

    @cached_property
    def _kinds(self) -> list[str]:
        return self._taken.kinds()

    def shapes(self) -> Mapping[str, Shape]:
        return {name: array.shape for name, array in self._arrays.items()}

    def parameters(self) -> Assignment:
        """The fields of the data, or where only the script can read that, its variables that hold plain data."""
        values = Assignment()
        for name, value in self._taken.data:
            if is_dataclass(value) and not isinstance(value, type):
                value = vars(value) if hasattr(value, "__dict__") else asdict(value)
            if name not in values and name not in self._arrays and _is_plain(value):
                with suppress(ValueError, TypeError):
                    values |= assignment({name: value})
        return values

    def fingerprint(self) -> str:
        def digest(loaded: LoadedScript) -> str:
            (model := loaded._as_cpsat(frozenset())[0].clone()).remove_all_names()
            return sha256(str(model.proto).encode()).hexdigest()

        own = digest(self)
        if "rand" in self._path.read_text(errors="replace") and own != digest(
            LoadedScript(self._script, self._take, {}, {})
        ):
            raise InputError(
                f"{self._path.name} builds another model each time that it runs; give its random numbers a seed"
            )
        return own

    def parts(self) -> Sequence[Part]:
        return self._parts

    @cached_property
    def _parts(self) -> list[Part]:
        taken = self._taken
        domains = [place for place, kind in zip(taken.variable_places, self._kinds) if kind == "integer"]
        linecache.checkcache()
        kinds: Any = (("constraint", taken.constraint_places), ("domain", domains))
        parts = [
            Part(kind, file, line, linecache.getline(file, line).strip())
            for kind, places in kinds
            for file, line in dict.fromkeys(places)
        ]
        return sorted(parts, key=lambda part: (part.file, part.line))

    # Running it as its author does

    def run(self, search: Any, wanted: Sequence[str]) -> None:
        taken = self._taken
        engine, search.settings = self._chosen_engine or taken.engine, self._settings
        tuning = (
            (GUARDED if self._script.is_guarded else UNGUARDED) if engine == "cpsat" else {}
        ) | self._own_parameters(engine)
        if self._is_cpsat:
            return self._run_cpsat_model(taken.model, _Objective(taken.model), wanted, search, engine, tuning)
        from backbench.adapters.cpmpy import run_cpmpy

        numbers, read = self._reader(wanted)
        objective, scored, is_real = taken.model.objective_, taken.scored(), self.has_real_objective

        def decode(values: list[int]) -> Any:
            for variable, value in zip(scored, values[len(numbers) :]):
                variable._value = value
            return read(values, None if objective is None else (float if is_real else int)(objective.value()))

        variables = [*(taken.variables[number] for number in numbers), *scored]
        run_cpmpy(taken.model, variables, search, decode, engine=engine, objective_unit=1, hints=taken.hints, **tuning)

    def engine_text(self) -> str:
        engine = self._chosen_engine or self._taken.engine
        library = {"cpsat": "ortools", "highs": "highspy", "pumpkin": "pumpkin-solver", "scip": "pyscipopt"}
        name = "CP-SAT" if engine == "cpsat" else engine
        with suppress(PackageNotFoundError):
            name += f" {version((library | {'z3': 'z3-solver'}).get(engine, engine))}"
        changed = ", ".join(f"{key}={value}" for key, value in (self._own_parameters(engine) | self._settings).items())
        return f"{name} with {changed or 'default parameters'}"

    def export(self) -> tuple[str, str] | None:
        is_for_cpsat = (self._chosen_engine or self._taken.engine) == "cpsat"
        return (".pb.txt", str(self._as_cpsat(frozenset())[0].proto)) if is_for_cpsat else None

    def _own_parameters(self, engine: str) -> dict[str, Any]:
        own = self._taken.parameters if engine == self._taken.engine else {}
        return {name: value for name, value in own.items() if name not in NOT_THE_SCRIPTS}

    def _run_cpsat_model(
        self,
        model: cp_model.CpModel,
        objective: "_Objective",
        wanted: Sequence[str],
        search: Any,
        engine: str,
        tuning: Mapping[str, Any],
    ) -> None:
        numbers, read = self._reader(wanted)
        reported = [*numbers, *objective.numbers]

        def decode(values: list[int]) -> Any:
            return read(values, objective.value(values[len(numbers) :]))

        if engine == "cpsat":
            variables = [model.get_int_var_from_proto_index(number) for number in reported]
            return run_cpsat(model, variables, search, decode, objective_unit=1, **tuning)
        from backbench.adapters.cpmpy import run_cpmpy

        from .translation import Translation, Untranslatable

        if reason := model.validate():
            raise InputError(f"CP-SAT rejects the model: {reason[:200]}")
        try:
            translation = Translation(model)
        except Untranslatable as missing:
            taken = self._take(self._script._replace(notes_lines=True))
            places = dict(enumerate(taken.constraint_places if self._is_cpsat else ()))
            place = taken.objective_place if missing.index is None else places.get(missing.index)
            where = f" ({Path(place[0]).name}, line {place[1]})" if place else ""
            search.decline(f"{missing.what}{where} cannot be translated for {engine}")
        variables = [translation.variables[number] for number in reported]
        unit = 1 if translation.keeps_objective else None
        run_cpmpy(translation.model, variables, search, decode, engine=engine, objective_unit=unit, **tuning)

    def _reader(self, names: Sequence[str]) -> tuple[list[int], Callable[[list[int], Number | None], Any]]:
        """Return the numbers of the variables with these names, and what makes a solution of their values."""
        arrays = {name: self._arrays[name] for name in names}
        numbers = np.unique(np.concatenate([[HOLE], *(array.ravel() for array in arrays.values())]))
        positions = {name: np.searchsorted(numbers, array) for name, array in arrays.items()}

        def read(values: list[int], objective: Number | None) -> Any:
            cells = np.array([None, *values], dtype=object)  # the first is for the holes
            solution = {
                name: cells[where].tolist() if where.ndim else cells[where] for name, where in positions.items()
            }
            return solution if objective is None else solution | {OBJECTIVE: objective}

        return numbers[1:].tolist(), read

    # Solving it with values fixed and parts left out

    def solve(
        self,
        fixed: Mapping[str, Any],
        without: Collection[Part] = (),
        *,
        time_s: float,
        optimize: bool = True,
        seed: int | None = None,
        count: int = 1,
        wanted: Sequence[str] = (),  # all that have a name are decisions, so they are reported anyway
    ) -> Outcome:
        deadline, engine = perf_counter() + time_s, self._chosen_engine or "cpsat"
        model, _, complaint = self._restricted(fixed, without)
        if complaint:
            return Outcome("unsatisfiable", complaint=complaint)
        objective = _Objective(model)
        optimize = optimize and self.sense != "satisfy"
        if not optimize:
            model.proto.clear_objective()
            model.proto.clear_floating_point_objective()
        # The script's parameters are tuned for its whole search, and of no use to a check.
        tuning = {} if fixed or without or not optimize else self._own_parameters(engine)
        is_varied = seed is not None and not optimize
        task = "optimize" if optimize else "count" if count > 1 and not is_varied else "find"
        search, rng = _Collector(task, self.sense == "minimize", count, deadline), Random(seed)
        for _ in range(2 * count if is_varied else 1):
            search.settings, search.seed = self._settings, 1 if seed is None else rng.randrange(2**31)
            if is_varied and engine == "cpsat":
                tuning = _start_at_random(model, rng)
            try:
                self._run_cpsat_model(model, objective, self.decisions, search, engine, tuning)
                search.is_complete = True
            except Stop:
                pass
            except ValueError as error:  # a wider domain may hold what a constraint forbids, such as a divisor of 0
                if not without:
                    raise InputError(f"{self._path.name}: {error}") from None
                search.complaint = str(error)
            if not 0 < len(search.solutions) < count or search.time_left() <= 0:
                break
        if solutions := list(search.solutions.items()):
            is_best = self.sense == "satisfy" or (optimize and search.is_complete)
            return Outcome("optimal" if is_best else "solution", solutions[-count:])
        return Outcome("unsatisfiable" if search.is_complete else "unknown", complaint=search.complaint)

    def complete(
        self, solutions: Sequence[Assignment], without: Collection[Part], time_s: float
    ) -> Iterator[list[Outcome]]:
        """Check solutions on CP-SAT, in the original model, whichever engine and settings it was loaded with."""
        plain = copy(self)
        plain._chosen_engine, plain._settings = None, {}
        return LoadedModel.complete(plain, solutions, without, time_s)

    def breach(self, part: Part, fixed: Mapping[str, Any], without: Collection[Part], time_s: float) -> str:
        """Give the fixed values in the first constraint of a line at which no solution is left."""
        deadline = perf_counter() + time_s
        model, places, complaint = self._restricted(fixed, {*without} - {part})
        own = [index for index, place in enumerate(places) if place == (part.file, part.line)]
        if complaint or part.kind == "domain":
            return complaint
        model.proto.clear_objective()
        model.proto.clear_floating_point_objective()

        def has_no_solution(last: int) -> bool:
            _leave_out(shorter := model.clone(), own[last + 1 :])
            with suppress(Stop, ValueError):
                run_cpsat(shorter, [], _Collector("find", True, 1, deadline), lambda _: {})  # type: ignore[arg-type]
                return True
            return False

        first = bisect_left(range(len(own)), True, key=has_no_solution)
        if first == len(own) or perf_counter() > deadline:
            return ""
        references = map(int, REFERENCE.findall(str(model.proto.constraints[own[first]])))
        numbers = {max(reference, ~reference) for reference in references}
        values = [
            f"{self._cell(name, at)} = {low}"
            for name, array in self._arrays.items()
            for at, number in np.ndenumerate(array)
            if number in numbers
            for low, *_, high in [model.proto.variables[int(number)].domain]
            if low == high
        ]
        return ", ".join(values) if len(values) <= MAX_VALUES_SHOWN else ""

    def _cell(self, name: str, at: tuple[int, ...]) -> str:
        """Name one variable as the script does, since its own indices may count from 1."""
        return self._own_names.get(int(self._arrays[name][at])) or f"{name}{list(at) if at else ''}".replace(" ", "")

    @cached_property
    def _own_names(self) -> dict[int, str]:
        uses = Counter(labels := self._taken.labels())
        return {number: label for number, label in enumerate(labels) if uses[label] == 1}

    def _restricted(
        self, fixed: Mapping[str, Any], without: Collection[Part]
    ) -> tuple[cp_model.CpModel, Sequence[Place | None], str]:
        """Return a copy of the model with values fixed and parts left out, its places, and what could not be fixed."""
        widened = frozenset((part.file, part.line) for part in without if part.kind == "domain")
        left_out = {(part.file, part.line) for part in without if part.kind != "domain"}
        whole, places = self._as_cpsat(widened)
        model = whole.clone()
        _leave_out(model, [index for index, place in enumerate(places) if place in left_out] if left_out else [])
        return model, places, self._fix(model, fixed, widened)

    def _as_cpsat(self, widened: frozenset[Place]) -> tuple[cp_model.CpModel, Sequence[Place | None]]:
        """Return the model for CP-SAT with the domains of some lines widened, and the place of each constraint."""
        if widened not in self._compiled:
            taken = self._taken
            numbers = [number for number, place in enumerate(taken.variable_places) if place in widened]
            numbers = [number for number in numbers if self._kinds[number] == "integer"]
            for keeps_sign in (False, True):  # a size or a divisor must keep its sign
                made = (_widened_cpsat if self._is_cpsat else _compiled_cpmpy)(taken, numbers, keeps_sign)
                if not numbers or not made[0].validate():
                    break
            self._compiled = {key: kept for key, kept in self._compiled.items() if not key} | {widened: made}
        return self._compiled[widened]

    def _fix(self, model: cp_model.CpModel, fixed: Mapping[str, Any], widened: Collection[Place]) -> str:
        """Narrow the domains to the values. Return what is wrong with them, if anything."""
        declared = model.proto.variables
        for name in (name for name in fixed if name in self._arrays and fixed[name] is not None):
            array, values = self._arrays[name], np.array(fixed[name], dtype=object)
            if values.shape != array.shape:
                return f"{name} has another shape in {self._path.name}"
            for indices, number, value in zip(np.ndindex(array.shape), array.ravel().tolist(), values.flat):
                if value is None or number == HOLE:
                    continue
                domain = declared[number].domain
                ends = list(domain)
                is_whole = isinstance(value, int | float) and value % 1 == 0 and abs(value) < 2**62
                is_free = (
                    self._is_cpsat
                    and self._taken.variable_places[number] in widened
                    and self._kinds[number] == "integer"
                )
                if not is_whole or not (
                    is_free or any(low <= value <= high for low, high in zip(ends[::2], ends[1::2]))
                ):
                    return f"{self._cell(name, indices)} = {value!r}, which {self._path.name} does not allow"
                domain.clear()
                domain.extend([int(value)] * 2)
        return ""


class _Objective:
    """A CP-SAT model's objective, which we work out ourselves, as CP-SAT's own value is an inexact float."""

    def __init__(self, model: cp_model.CpModel) -> None:
        proto, self.is_real = model.proto, False
        self.sense: Sense = "satisfy"
        self.numbers: list[int] = []
        if proto.has_floating_point_objective():
            terms: Any = proto.floating_point_objective
            self.sense, self.is_real, factor = "maximize" if terms.maximize else "minimize", True, 1.0
        elif proto.has_objective():
            terms, factor = proto.objective, proto.objective.scaling_factor or 1.0
            self.sense = "maximize" if factor < 0 else "minimize"
            self.is_real = not (factor.is_integer() and terms.offset.is_integer())
        else:
            return
        kind = float if self.is_real else int
        self.numbers, self._weights = list(terms.vars), [kind(factor) * weight for weight in terms.coeffs]
        self._offset = kind(factor) * kind(terms.offset)

    def value(self, values: Sequence[int]) -> Number | None:
        if self.sense == "satisfy":
            return None
        total: Number = self._offset + sum(weight * value for weight, value in zip(self._weights, values))
        return total


class _Collector:
    """The `search` that an adapter gets from `solve`. It only keeps the solutions and the deadline."""

    threads, seed, parameters, node_unit = 1, 1, "", ""

    def __init__(self, task: str, minimize: bool, count: int, deadline: float) -> None:
        self.task, self.minimize, self._count, self._deadline = task, minimize, count, deadline
        self.settings: Mapping[str, Any] = {}
        self.solutions: dict[Assignment, Number | None] = {}
        self.is_complete, self.complaint = False, ""

    def found(self, solution: dict[str, Any]) -> None:
        objective = solution.pop(OBJECTIVE, None)
        self.solutions.pop(values := assignment(solution), None)  # so that the best comes last
        self.solutions[values] = objective
        if self.task == "find" or (self.task == "count" and len(self.solutions) >= self._count):
            raise Stop

    def time_left(self) -> float:
        return self._deadline - perf_counter()

    def check_deadline(self) -> None:
        if self.time_left() <= 0:
            raise Stop

    def give_up(self) -> NoReturn:
        raise Stop

    def decline(self, reason: str) -> NoReturn:
        self.complaint = reason
        raise Stop

    def _ignore(self, *_: object) -> None:
        pass

    bound = built = add_nodes = _ignore


def _is_plain(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return bool(value.dtype != object)
    if isinstance(value, dict):
        return all(map(_is_plain, value.values()))
    if isinstance(value, list | tuple | set | frozenset):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, int | float | str | np.number)


def _wider(low: int, high: int, keeps_sign: bool) -> tuple[int, int]:
    margin = min(10 * max(abs(low), abs(high), 10), 2**40)
    if keeps_sign:
        return min(low, 1) if low >= 0 else low - margin, -1 if high < 0 else high + margin
    return low - margin, high + margin


def _widened_cpsat(
    taken: Taken, numbers: list[int], keeps_sign: bool
) -> tuple[cp_model.CpModel, Sequence[Place | None]]:
    model = taken.model.clone() if numbers else taken.model
    for number in numbers:
        domain = model.proto.variables[number].domain
        low, *_, high = domain
        domain.clear()
        domain.extend(_wider(low, high, keeps_sign))
    return model, taken.constraint_places


def _compiled_cpmpy(
    taken: Taken, numbers: list[int], keeps_sign: bool
) -> tuple[cp_model.CpModel, Sequence[Place | None]]:
    """Have CPMpy translate a model line by line. Its helpers' domains follow from ours, so those are widened first."""
    from cpmpy.transformations.cse import CSEMap

    from backbench.adapters.cpmpy import load_model

    by_place: dict[Place | None, list[Any]] = {}
    place: Place | None = None
    for constraint, place in zip(taken.model.constraints, taken.constraint_places):
        by_place.setdefault(place, []).append(constraint)
    declared = [(variable := taken.variables[number], variable.lb, variable.ub) for number in numbers]
    solver, places = load_model([], [], "cpsat"), list[Place | None]()
    try:
        for variable, low, high in declared:
            variable.lb, variable.ub = _wider(low, high, keeps_sign)
        solver.solver_vars(taken.variables)  # first, so that they keep their numbers
        for place, constraints in by_place.items():
            solver.add(constraints)
            solver._csemap = CSEMap()  # or a later line would rely on helpers that this one defines
            places += [place] * (len(solver.ort_model.proto.constraints) - len(places))
        place = taken.objective_place
        if taken.model.has_objective():
            solver.objective(taken.model.objective_, minimize=taken.model.objective_is_min)
    except Exception as error:
        where = f"{Path(place[0]).name}, line {place[1]}: " if place else ""
        raise InputError(
            f"{where}CPMpy cannot give this to CP-SAT, which checks solutions: {describe(error)}"
        ) from None
    finally:
        for variable, low, high in declared:
            variable.lb, variable.ub = low, high
    return solver.ort_model, places


def _leave_out(model: cp_model.CpModel, indices: Sequence[int]) -> None:
    """Empty some constraints. Others refer to an interval, so that is made absent instead."""
    if indices:
        nothing = cp_model.CpModel()
        empty, never = nothing.proto.constraints.add(), model.new_int_var(0, 0, "").index
        for constraint in (model.proto.constraints[index] for index in indices):
            if constraint.has_interval():
                constraint.enforcement_literal.clear()
                constraint.enforcement_literal.append(never)
            else:
                constraint.copy_from(empty)


def _start_at_random(model: cp_model.CpModel, rng: Random) -> dict[str, Any]:
    """Hint a random value for each variable, in a random order, and return the parameters that go with that."""
    proto = model.proto
    proto.search_strategy.clear()
    proto.clear_solution_hint()
    for number in rng.sample(range(len(proto.variables)), len(proto.variables)):
        low, *_, high = proto.variables[number].domain
        proto.solution_hint.vars.append(number)
        proto.solution_hint.values.append(rng.randint(low, high))
    return VARIED
