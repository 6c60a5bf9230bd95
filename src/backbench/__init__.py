"""Is this solver right, and should the search be written by hand or modelled?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from backbench.comparing import compare
    from backbench.contract import Search
    from backbench.errors import InputError
    from backbench.faults.checking import check
    from backbench.problem import Family, Problem
    from backbench.records import Known
    from backbench.results import Results
    from backbench.source import Reading, Source

__all__ = ["Family", "InputError", "Known", "Problem", "Reading", "Results", "Search", "Source", "check", "compare"]

# Loaded on first use, so that neither a worker nor `--help` waits for pandas.
_HOMES = {
    "compare": "comparing",
    "check": "faults.checking",
    "Search": "contract",
    "InputError": "errors",
    "Family": "problem",
    "Problem": "problem",
    "Known": "records",
    "Results": "results",
    "Reading": "source",
    "Source": "source",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'backbench' has no attribute {name!r}")
    return getattr(import_module(f"backbench.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
