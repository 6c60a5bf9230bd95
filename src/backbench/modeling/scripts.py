"""A CP-SAT or CPMpy script as a model, unedited.

`script_source` reads its text, `script_running` runs it with its data, `script_watching` takes the model at its call of
`solve`, `script_names` names the variables, and `script_solving` solves the model. Only a worker imports the last four,
as the engines load slowly.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from backbench.core.errors import InputError, unknown

from . import script_source as source
from .model import Data, LoadedModel, Model

# Those of CPMpy's engines that take integer variables and any objective, with the module that each needs.
ENGINES = {
    "cpsat": "ortools",
    "highs": "highspy",
    "pumpkin": "pumpkin_solver",
    "scip": "pyscipopt",
    "z3": "z3",
    "exact": "exact",
    "choco": "pychoco",
    "gcs": "gcspy",
    "gurobi": "gurobipy",
}
INSTALL_CPMPY = "to get it, run: pip install cpmpy"


@dataclass(frozen=True)
class ScriptModel(Model):
    """Its settings are `engine`, the engine's own, and the script's own variables and parameters."""

    @property
    def description(self) -> str:  # type: ignore[override]
        return "a CPMpy script" if self.uses_cpmpy else "a CP-SAT script"

    @property
    def uses_cpmpy(self) -> bool:
        return "cpmpy" in source.imports_of(Path(self.path))[1]

    def engines(self) -> list[str]:
        return [name for name, module in ENGINES.items() if find_spec(module)] if find_spec("cpmpy") else ["cpsat"]

    def variations(self) -> list[dict[str, Any]]:
        return [{"engine": "cpsat", "cp_model_presolve": False}, *({"engine": name} for name in self.engines()[1:])]

    def other_engine(self, settings: Mapping[str, Any]) -> str:
        engine = str(settings.get("engine", "cpsat")).partition(":")[0]
        is_its_own = engine in ("cpsat", "ortools") or source.mentions(Path(self.path), engine)
        return "" if is_its_own else engine

    def files(self) -> list[Path]:
        return source.imports_of(Path(self.path))[0]

    def instances_in(self, suffix: str, text: str) -> list[str]:
        """A JSON list of objects holds several instances, unless the script reads the file itself."""
        with suppress(ValueError, RecursionError):
            listed = json.loads(text) if suffix == ".json" and not source.reads_command_line(Path(self.path)) else None
            if listed and isinstance(listed, list) and all(isinstance(fields, dict) for fields in listed):
                return list(map(json.dumps, listed))
        return [text]

    def prepare(self, settings: Mapping[str, Any]) -> None:
        for_engine, _ = self._sort_out(settings)
        is_plain = for_engine.get("engine", "cpsat") in ("cpsat", "ortools") and not self.uses_cpmpy
        if not is_plain and not find_spec("cpmpy"):
            raise InputError(f"CPMpy is not installed; {INSTALL_CPMPY}")
        try:
            if is_plain:
                for_engine.pop("engine", None)
            import_module(f"backbench.adapters.{'cpsat' if is_plain else 'cpmpy'}").check_settings(for_engine)
        except ValueError as error:
            raise InputError(str(error)) from None
        ours = ["backbench.modeling.script_solving", *([] if is_plain else ["backbench.modeling.translation"])]
        for module in [*ours, *sorted(source.imports_of(Path(self.path))[1])]:
            with suppress(Exception):  # the script's own import will say what is wrong, with its line
                import_module(module)

    def load(self, data: Data, settings: Mapping[str, Any], notes_lines: bool = True) -> LoadedModel:
        from .script_running import Script, take_model
        from .script_solving import LoadedScript

        for_engine, for_script = self._sort_out(settings)
        script = Script(Path(self.path), self.function, self.uses_cpmpy, notes_lines, self.is_guarded)
        if script.uses_cpmpy and not find_spec("cpmpy"):
            raise InputError(f"{script.path.name} needs CPMpy, which is not installed; {INSTALL_CPMPY}")
        return LoadedScript(script, partial(take_model, data=data, overrides=for_script), for_engine, data.tags)

    def load_to_run(self, data: Data, settings: Mapping[str, Any]) -> LoadedModel:
        return self.load(data, settings, notes_lines=False)

    def _sort_out(self, settings: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the settings for the engine, and those that replace the script's own variables or parameters."""
        from backbench.adapters import cpsat

        given = {name: list(value) if isinstance(value, tuple) else value for name, value in settings.items()}
        others = given.keys() - {"engine", *cpsat.SETTING_NAMES}
        own = others and others & source.data_names(Path(self.path))
        if others - own:
            from backbench.adapters import mip

            offered = [*cpsat.SETTING_NAMES, *(mip.SETTING_NAMES if given.get("engine") == "highs" else ())]
            for name in sorted(others - own - set(offered)):
                raise unknown("setting", name, ["engine", *sorted(source.data_names(Path(self.path))), *offered])
        return {name: given[name] for name in given if name not in own}, {name: given[name] for name in own}


def script_at(path: Path, function: str = "") -> Model | None:
    """Return the model in a Python file, or None if it is a hand-written solver or defines a `Problem`."""
    try:
        return ScriptModel(str(path), function=function) if source.is_model_script(path, function) else None
    except InputError:  # it does not compile, which loading it as another kind of file will say
        return None
