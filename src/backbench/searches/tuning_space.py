"""Which settings `tune` may try, and how each is written in its engine's own terms.

The user gives a space as lists and ranges, as in `anneal.py[start=0.01..10.0,moves=[swap,two_opt]]`. Otherwise it is
the built-in list of the solver's engine. Those hold only parameters that steer the search. None is a limit, a gap or a
tolerance, so none weakens a proof.
"""

import json
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from backbench.core.contract import Task
from backbench.core.errors import InputError
from backbench.core.solver import Pairs, Solver, write_settings
from backbench.modeling.minizinc import MiniZincModel
from backbench.modeling.minizinc_engines import FREE_SEARCH, find_engine
from backbench.modeling.problem import OUR_SETTINGS
from backbench.modeling.scripts import ScriptModel
from backbench.modeling.solvers import ModelSolver

if TYPE_CHECKING:
    from optuna import Trial

# In each list, the parameters that tend to matter most come first, and so does each one's default value.
BUILT_IN: dict[str, dict[str, tuple[Any, ...]]] = {
    # The meanings are in OR-Tools' sat_parameters.proto. CP-SAT's own portfolio of workers varies these too: see
    # GetNamedParameters in ortools/sat/cp_model_search.cc. The exceptions are `cut_level` and `use_phase_saving`.
    "cpsat": {
        "linearization_level": (1, 2, 0),
        "cp_model_presolve": (True, False),
        "cp_model_probing_level": (2, 0),
        "optimize_with_core": (False, True),
        "search_branching": (
            "AUTOMATIC_SEARCH",
            "FIXED_SEARCH",
            "PORTFOLIO_WITH_QUICK_RESTART_SEARCH",
            "PSEUDO_COST_SEARCH",
        ),
        "symmetry_level": (2, 0),
        "use_sat_inprocessing": (True, False),
        "cut_level": (1, 0),
        "add_lp_constraints_lazily": (True, False),
        "use_phase_saving": (True, False),
        "boolean_encoding_level": (1, 0),
        "use_objective_lb_search": (False, True),
    },
    # From "List of options" in the HiGHS manual: those for presolve, heuristics, restarts and branching.
    "highs": {
        "presolve": ("choose", "off"),
        "mip_allow_restart": (True, False),
        "mip_heuristic_run_rens": (True, False),
        "mip_heuristic_run_rins": (True, False),
        "mip_heuristic_run_root_reduced_cost": (True, False),
        "mip_heuristic_run_feasibility_jump": (True, False),
        "mip_pscost_minreliable": (8, 0),
        "mip_heuristic_effort": (0.05, 0.0, 0.3),
        "mip_detect_symmetry": (True, False),
    },
    # From `SolverNames` in pysat.solvers: those that our adapter can drive.
    "pysat": {"solver": ("cadical195", "glucose4", "minicard", "minisat22")},
    # MiniZinc's standard flag -f, and the `extraFlags` in Gecode's gecode.msc. An engine gets those that it declares.
    # Constant restarts are left out, as with them a search need never end.
    "minizinc": {
        "free": (False, True),
        "restart": ("none", "luby", "geometric"),
        "nogoods": (False, True),
        "restart_scale": (250, 25, 2500),
        "c_d": (8, 1, 64),
    },
}
ONLY_TO_OPTIMIZE = ("optimize_with_core", "use_objective_lb_search")
NOT_TO_COUNT = ("restart", "nogoods", "restart_scale")  # a restart finds the same solutions again
NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"


class Interval(NamedTuple):
    low: float
    high: float

    def suggest(self, trial: "Trial", name: str) -> float:
        is_wide = self.high >= 30 * self.low > 0
        if isinstance(self.low, int) and isinstance(self.high, int):
            return trial.suggest_int(name, self.low, self.high, log=is_wide)
        value = trial.suggest_float(name, self.low, self.high, log=is_wide)
        short = float(f"{value:.3g}")  # easier to read and to paste
        return short if abs(short - value) < (self.high - self.low) / 100 and self.low <= short <= self.high else value


Choices = dict[str, Interval | list[Any]]
"""The values to try for each setting."""


def split_space(settings: Mapping[str, Any], never: Iterable[str] = ()) -> tuple[dict[str, Any], Choices]:
    """Return the settings that have one value, and the lists and ranges. Those named in `never` are all fixed."""
    fixed: dict[str, Any] = {}
    choices: Choices = {}
    for name, value in settings.items():
        if name in never:
            fixed[name] = value
        elif ends := isinstance(value, str) and re.fullmatch(rf"({NUMBER}) *\.\. *({NUMBER})", value):
            low, high = (int(end) if end.lstrip("-").isdecimal() else float(end) for end in ends.groups())
            if not -1e18 < low < high < 1e18:
                raise InputError(f"the range {name}={value} must go from a smaller number to a larger one")
            choices[name] = Interval(low, high)
        elif isinstance(value, tuple) and len(value) > 1:
            choices[name] = list(dict.fromkeys(value))
        elif (name, value) == ("engine", "all"):
            choices[name] = []
        else:
            fixed[name] = value
    for name in choices.keys() & Solver.own_settings:
        raise InputError(f"{name} cannot be tuned; give it one value")
    return fixed, choices


@dataclass(frozen=True)
class Space:
    """The changes that may be made to a solver's settings. Any setting that has a list may also stay as it is."""

    solver: Solver
    task: Task
    given: Choices
    noted: str = ""
    """The `parameters` of a run of the solver, which name its engine and what is not at the engine's defaults."""

    @property
    def model(self) -> object:
        return self.solver.model if isinstance(self.solver, ModelSolver) else None

    @property
    def fixed(self) -> dict[str, Any]:
        """The settings that the user gave one value, whether with the solver or with the model that is the problem."""
        inherited = self.solver.inherited if isinstance(self.solver, ModelSolver) else ()
        return {name: value for name, value in (*inherited, *self.solver.settings) if name not in OUR_SETTINGS}

    def engine(self, changes: Pairs) -> str:
        """Name the engine that runs with these changes, or return "" if there is none."""
        named = dict(changes).get("engine", self.fixed.get("engine"))
        if isinstance(self.model, MiniZincModel):
            return find_engine(named).name
        named = named or self.noted.partition(":")[0].lower().replace("-", "") or ("cpsat" if self.model else "")
        return "cpsat" if named == "ortools" else str(named)

    def choices(self, changes: Pairs = ()) -> Choices:
        """Return what can be tried together with the changes. Only a change of engine makes a difference to that."""
        if self.given.keys() - {"engine"}:
            return self.given | ({"engine": self._other_engines()} if "engine" in self.given else {})
        choices: Choices = {"engine": self._other_engines()}
        for name, values in self._built_in(self.engine(changes)).items():
            noted = None if "engine" in dict(changes) else re.search(rf"\b{name}=([^,;]+)", self.noted)
            present = noted[1] if noted else str(self.fixed.get(name, values[0]))
            choices[name] = [value for value in values if str(value) != present]
        return {name: values for name, values in choices.items() if values}

    def _other_engines(self) -> list[str]:
        # A CP-SAT script reaches other engines only through us, so that advice could not be pasted into it.
        can_switch = isinstance(self.model, MiniZincModel) or getattr(self.model, "uses_cpmpy", False)
        is_wanted = "engine" in self.given or (can_switch and not self.fixed)
        installed = self.solver.model.engines() if is_wanted and isinstance(self.solver, ModelSolver) else []
        engines: Any = self.given.get("engine") or installed
        return [name for name in engines if not self.engine(()) or self.engine((("engine", name),)) != self.engine(())]

    def _built_in(self, engine: str) -> dict[str, tuple[Any, ...]]:
        listed = BUILT_IN.get(engine, {})
        if isinstance(self.model, MiniZincModel):
            found = find_engine(engine)
            flags = [*found.own_flags, *["free"] * found.has_flag("-f")]
            listed = {name: values for name, values in BUILT_IN["minizinc"].items() if name in flags}
        useless = {"optimize": (), "find": ONLY_TO_OPTIMIZE, "count": (*ONLY_TO_OPTIMIZE, *NOT_TO_COUNT)}[self.task]
        return {name: values for name, values in listed.items() if name not in useless}

    def suggest(self, trial: "Trial") -> Pairs:
        """Have Optuna choose the changes. It sees a list as positions in it, where -1 leaves the setting alone."""
        changes: dict[str, Any] = {}

        def choose(name: str, values: Interval | list[Any]) -> None:
            key = self._key(name, changes)
            if isinstance(values, Interval):
                changes[name] = values.suggest(trial, key)
            elif (position := trial.suggest_categorical(key, range(-1, len(values)))) >= 0:
                changes[name] = values[position]

        if engines := self.choices().get("engine"):
            choose("engine", engines)
        for name, values in self.choices(tuple(changes.items())).items():
            if name != "engine":
                choose(name, values)
        return tuple(sorted(changes.items()))

    def for_optuna(self, changes: Pairs) -> dict[str, int]:
        """Return the positions for which `suggest` gives these changes, in a space without ranges."""
        chosen = dict(changes)
        return {
            self._key(name, chosen): values.index(chosen[name]) if name in chosen else -1
            for name, values in self.choices(changes).items()
        }

    def _key(self, name: str, changes: Mapping[str, Any]) -> str:
        return name if name in ("engine", *self.given) else f"{changes.get('engine', '')}.{name}"

    def with_change(self, changes: Pairs, name: str, *value: Any) -> Pairs:
        """Give one setting a value or, without one, undo its change. What another engine does not take is dropped."""
        changed = {key: old for key, old in changes if key != name and (name != "engine" or key in self.given)}
        return tuple(sorted((changed | dict(zip([name], value))).items()))

    def in_our_terms(self, changes: Pairs) -> str:
        """Name the solver with these changes, as a command would."""
        return self.solver.relative_source + write_settings(sorted((self.fixed | dict(changes)).items()))

    def in_own_terms(self, changes: Pairs) -> Iterator[str]:
        """Yield what to paste into the user's code or command. That is nothing, unless it can make every change."""
        engine, settings = self.engine(changes), self.fixed | dict(changes)
        if isinstance(self.model, MiniZincModel):
            found = find_engine(engine)
            known = (*FREE_SEARCH, *found.own_flags)
            flags = {name: value for name, value in settings.items() if name.replace("-", "_") in known}
            data = [f"{name}={json.dumps(value)}" for name, value in changes if name not in ("engine", *flags)]
            words = [*found.options(flags, []), *(word for text in data for word in ("-D", text))]
            yield shlex.join(["minizinc", "--solver", engine, *words])
            return
        code, is_cpmpy = _as_code(engine, settings), isinstance(self.model, ScriptModel) and self.model.uses_cpmpy
        if dict(changes).keys() - {*code, *["engine"] * is_cpmpy}:
            return
        if is_cpmpy:
            if engine == "highs":  # as in our runs: its default calls a near miss optimal
                code = {"mip_rel_gap": "0"} | code
            if any(text.startswith("cp_model.") for text in code.values()):
                yield "from ortools.sat.python import cp_model"
            keywords = "".join(f", {name}={text}" for name, text in code.items())
            yield f"model.solve(solver={engine.replace('cpsat', 'ortools')!r}{keywords})"
        elif engine == "cpsat":
            for name, text in code.items():
                yield f"solver.parameters.{name}" + (f".extend({text})" if text[0] == "[" else f" = {text}")
        elif engine == "highs" and not self.model:
            yield from (f"model.setOptionValue({name!r}, {text})" for name, text in code.items())
        elif engine == "pysat":
            yield f"pysat.solvers.Solver(name={code['solver']})"


def _as_code(engine: str, settings: Mapping[str, Any]) -> dict[str, str]:
    """Write as Python the values of those settings that the engine takes."""
    if engine == "cpsat":
        from backbench.adapters import cpsat

        return {name: cpsat.as_code(name, value) for name, value in settings.items() if name in cpsat.SETTING_NAMES}
    if engine == "highs":
        from backbench.adapters import mip

        return {name: repr(value) for name, value in settings.items() if name in mip.SETTING_NAMES}
    return {name: repr(value) for name, value in settings.items() if (engine, name) == ("pysat", "solver")}
