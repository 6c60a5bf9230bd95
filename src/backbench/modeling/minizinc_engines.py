"""MiniZinc's engines: which are installed, the flags that they take, and the numbers for which they are exact."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Any

from backbench.core.errors import InputError, unknown
from backbench.running.launcher import Program

HOW_TO_INSTALL = "to get it, run: apt-get install minizinc flatzinc, or see minizinc.org"
ASK_S = 60
FREE_SEARCH = ("free", "free_search")

# Where a `var int` would pass 32 bits, Gecode and Chuffed find no solution and call it a proof.
MAX_INTEGER = 2**31 - 2
TOO_LARGE = "the engine needs numbers and sums below 2^31 - 1"
OVERFLOW = re.compile(r"invalid integer literal|out of limits|integer overflow", re.IGNORECASE)
# Past these, the tolerances of a MIP engine let it break constraints and miss optima, as in adapters/mip.py.
MAX_MIP_NUMBER, MAX_MIP_SUM = 2**17, 10**8
TOO_LARGE_FOR_MIP = "a MIP engine is exact only with numbers up to 2^17, and sums up to 10^8"
WEAKENS_PROOFS = re.compile(r"gap|tol($|erance)", re.IGNORECASE)


@dataclass(frozen=True)
class MiniZincEngine:
    name: str
    config: Mapping[str, Any]
    """As `minizinc --solvers-json` lists it."""

    @property
    def is_mip(self) -> bool:
        return "mip" in self.config.get("tags", ())

    def has_flag(self, flag: str) -> bool:
        return flag in self.config.get("stdFlags", ())

    @property
    def own_flags(self) -> dict[str, list[str]]:
        """By the name of its setting: each flag, with its description and its type."""
        return {flag[0].lstrip("-").replace("-", "_"): flag for flag in self.config.get("extraFlags", ())}

    def options(self, settings: Mapping[str, Any], others: list[str]) -> list[str]:
        """Turn settings into flags. `others` names the settings that are not the engine's, for a message."""
        # MiniZinc's own MIP engines stop at a relative gap of 10^-8 or more, and call that optimal.
        options = ["--relGap", "0"] if self.is_mip and "api" in self.config["tags"] else []
        for name, value in settings.items():
            free = ["-f", "", "bool"] if name in FREE_SEARCH else None
            if not (described := free or self.own_flags.get(name.replace("-", "_"))):
                raise unknown("setting", name, ["engine", "free", *others, *self.own_flags])
            flag, kind = described[0], described[2]
            if WEAKENS_PROOFS.search(name):
                raise InputError(f"{name} cannot be set, as {self.name} would then call a near miss optimal")
            if kind == "bool" and not isinstance(value, bool):
                raise InputError(f"its setting {name} must be true or false, not {value}")
            if (
                kind.startswith("opt:")
                and (value := "none" if value is None else str(value)) not in kind.split(":")[1:]
            ):
                raise unknown(name, value, kind.split(":")[1:])
            if flag.startswith("-r"):  # MiniZinc would take Gecode 6.2's -restart for its own -r, with a seed
                options += ["--fzn-flags", f"{flag} {value}"]
            else:
                options += [flag] * value if kind == "bool" else [flag, str(value)]
        return options

    def too_large(self, data: Any) -> tuple[str, str]:
        """Return any reason not to run on this data, and any reason not to believe a proof."""
        sizes = list(map(abs, chain.from_iterable(_numbers(data))))
        if self.is_mip and (max(sizes, default=0) > MAX_MIP_NUMBER or sum(sizes) > MAX_MIP_SUM):
            return TOO_LARGE_FOR_MIP, ""
        if self.name not in ("gecode", "chuffed"):
            return "", ""
        return TOO_LARGE * (max(sizes, default=0) > MAX_INTEGER), TOO_LARGE * (sum(sizes) > MAX_INTEGER)


def _numbers(value: Any) -> Iterator[Sequence[float]]:
    """Yield the numbers in some data, a row at a time, as this is on the run's clock."""
    if isinstance(value, list | tuple) and {*map(type, value)} <= {int, float}:
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for entry in value.values() if isinstance(value, Mapping) else value:
            yield from _numbers(entry)
    elif isinstance(value, int | float):
        yield [value]


def require_minizinc(model: str) -> None:
    if not shutil.which("minizinc"):
        raise InputError(f"{model} needs MiniZinc, which is not installed; {HOW_TO_INSTALL}")


def installed_engines() -> dict[str, MiniZincEngine]:
    """Return the engines by name, MiniZinc's default first."""
    listed = sorted(json.loads(_ask("--solvers-json")), key=lambda config: not config["extraInfo"].get("isDefault"))
    engines = {}
    for config in listed:
        name = config["id"].rpartition(".")[2].lower()
        # MiniZinc also lists what it could drive if it were there, and tools that are no engines.
        is_tool = config.get("isGUIApplication") or name in ("gist", "findmus", "globalizer")
        if not ("unknown" in config["version"] or is_tool):
            engines[name] = MiniZincEngine(name, config)
    if not engines:
        raise InputError("MiniZinc has no engine; to get Gecode, run: apt-get install flatzinc")
    return engines


def find_engine(name: object) -> MiniZincEngine:
    """Return the named engine, or with None the default."""
    engines = installed_engines()
    for engine in engines.values():
        if name is None or str(name).lower() in (engine.name, engine.name.replace("-", ""), engine.config["id"]):
            return engine
    raise unknown("MiniZinc engine", str(name), engines)


def library_folder() -> str:
    return os.path.realpath(str(json.loads(_ask("--config-dirs"))["mznStdlibDir"]))


def minizinc_version() -> str:
    found = re.search(r"version ([\d.]+)", _ask("--version"))
    return found[1] if found else "unknown"


def _ask(option: str) -> str:
    return _reply(shutil.which("minizinc") or "minizinc", option)


@cache
def _reply(*command: str) -> str:
    with Program(command, seconds=ASK_S) as program:
        if not (output := program.output()) or program.exit_code:
            raise InputError(str(program.failure("MiniZinc")))
    return output
