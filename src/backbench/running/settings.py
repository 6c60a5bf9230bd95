"""Hands each of a solver's settings to what takes it: its function, or else the engine that it drives.

A solver states its engine by calling that engine's adapter, such as `run_cpsat`, directly or through its helpers.
What else its file imports makes no difference, so a hand-written solver takes no engine's settings even if it
shares a file with a model. Where the call is hidden, `ENGINE = "cpsat"` beside the solver names the adapter.
"""

import inspect
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dis import get_instructions
from functools import partial
from importlib import import_module
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from backbench.core.contract import Solve
from backbench.core.errors import InputError, unknown

ADAPTERS = {f"run_{name}": name for name in ("cpsat", "cpmpy", "mip", "sat")}
"""The function of each adapter that takes settings, and the name of its module."""


def apply_settings(
    solve: Callable[..., object], settings: Mapping[str, Any], own: Collection[str], engine: object = None
) -> tuple[Solve, dict[str, Any]]:
    """Return the function with the settings that it declares, and the settings that are left for its engine.

    Those named in `own` have been read already. `engine` is the solver's `ENGINE`, if it has one. Raises InputError
    for a setting that nothing takes, or that the engine refuses.
    """
    parameters = _parameters(solve)
    declared = {parameter.name: parameter for parameter in parameters if parameter.kind == parameter.KEYWORD_ONLY}
    takes_any = any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters)
    keywords, for_engine = {}, {}
    for name, value in settings.items():
        if name in declared and type(declared[name].default) is bool and value not in (True, False):
            raise InputError(f"its setting {name} must be true or false, not {value}")  # any text would be true
        if name in declared or (takes_any and name not in own):
            keywords[name] = _with_lists(value)
        elif name not in own:
            for_engine[name] = _with_lists(value)
    if for_engine:
        engines = [engine] if engine in ADAPTERS.values() else engines_called_by(solve)
        adapters = [import_module(f"backbench.adapters.{name}") for name in engines]
        offered = [*declared, *own, *(name for adapter in adapters for name in adapter.SETTING_NAMES)]
        for name in sorted(for_engine.keys() - offered):
            is_positional = name in (parameter.name for parameter in parameters)
            advice = f". To make it one, declare it after a *, as in solve(instance, search, *, {name})"
            raise InputError(f"{unknown('setting', name, offered)}{advice if is_positional else ''}")
        for adapter in adapters:
            try:
                adapter.check_settings({name: for_engine[name] for name in for_engine if name in adapter.SETTING_NAMES})
            except ValueError as error:
                raise InputError(str(error)) from None
    for name, parameter in declared.items():
        if parameter.default is parameter.empty and name not in keywords:
            raise InputError(f"its setting {name} has no default, so give it one, or add [{name}=VALUE] to its name")
    return partial(solve, **keywords) if keywords else solve, for_engine


def engines_called_by(solve: object) -> list[str]:
    """Name the adapters that a solver calls, by following what its code refers to."""
    engines, seen, waiting = set(), {}, [solve]
    while waiting:
        if id(value := waiting.pop()) in seen:
            continue
        seen[id(value)] = value  # held, so that its id is not used again
        if isinstance(value, FunctionType) and value.__module__ == f"backbench.adapters.{ADAPTERS.get(value.__name__)}":
            engines.add(ADAPTERS[value.__name__])
        else:
            waiting += _referred_to_by(value)
    return sorted(engines)


def _referred_to_by(value: object) -> list[object]:
    match value:
        case partial():
            return [value.func, value.args, value.keywords]
        case MethodType() | staticmethod() | classmethod():
            return [value.__func__, getattr(value, "__self__", None)]
        case dict():
            return list(value.values())
        case list() | tuple():
            return list(value)
        case FunctionType():
            wrapped = [value.__defaults__, value.__kwdefaults__, *_in_closure(value)]
            return wrapped if _is_library(value.__module__) else [*wrapped, *_named_in(value)]
        case type():
            return [] if _is_library(value.__module__) else [*vars(value).values(), *value.__bases__]
    if _is_library(type(value).__module__):
        return [inspect.getattr_static(value, "__wrapped__", None)]
    return [type(value), getattr(value, "__dict__", None)]


def _in_closure(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # it has no value yet
            yield cell.cell_contents


def _named_in(function: FunctionType) -> Iterator[object]:
    """Yield what the names in a function's code stand for, in its own module and in those that it uses."""
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    names = {name for code in codes for name in code.co_names}
    scopes = [function.__globals__, *(vars(module) for code in codes for module in _imported_in(code, function))]
    scopes += [vars(value) for value in _in_closure(function) if isinstance(value, ModuleType)]
    for scope in scopes:
        for value in (scope[name] for name in names & scope.keys()):
            if not isinstance(value, ModuleType):
                yield value
            elif not any(vars(value) is known for known in scopes):
                scopes.append(vars(value))


def _imported_in(code: CodeType, function: FunctionType) -> Iterator[ModuleType]:
    """Make the imports that stand inside a function. One that fails is left for the run to report."""
    steps = [step for step in get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, wanted, step in zip(steps, steps[1:], steps[2:]):
        if step.opname == "IMPORT_NAME":
            with suppress(Exception):
                yield __import__(step.argval, function.__globals__, None, wanted.argval, level.argval)


def _is_library(module: str | None) -> bool:
    """Whether a module is part of Python, of backbench's framework or of an installed package."""
    package, _, inner = (module or "").partition(".")
    if package == "backbench":
        return not inner.startswith("models.")
    file = getattr(sys.modules.get(module or ""), "__file__", None) or ""
    return package in sys.stdlib_module_names or "site-packages" in file or "dist-packages" in file


def _parameters(solve: Callable[..., object]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(solve).parameters.values())
    except (TypeError, ValueError):  # a compiled function need not have a signature
        return []


def _with_lists(value: Any) -> Any:
    return list(map(_with_lists, value)) if isinstance(value, tuple) else value
