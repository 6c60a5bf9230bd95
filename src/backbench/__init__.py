"""Is this solver right, and should the search be written by hand or modelled?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from backbench.api.checking import check, check_all, why, worst
    from backbench.api.comparing import compare
    from backbench.api.merging import merge
    from backbench.api.solving import solve
    from backbench.api.tuning import tune
    from backbench.core.contract import Search
    from backbench.core.errors import InputError
    from backbench.core.problem import Family, Problem
    from backbench.core.records import Known
    from backbench.formats.source import Reading, Source
    from backbench.report.results import Results

__all__ = [
    "Family", "InputError", "Known", "Problem", "Reading", "Results", "Search", "Source",
    "check", "check_all", "compare", "merge", "solve", "tune", "why", "worst",
]  # fmt: skip

# Loaded on first use, so that neither a worker nor `--help` waits for pandas.
_HOMES = {
    "compare": "api.comparing",
    "merge": "api.merging",
    "solve": "api.solving",
    "tune": "api.tuning",
    "check": "api.checking",
    "check_all": "api.checking",
    "why": "api.checking",
    "worst": "api.checking",
    "Search": "core.contract",
    "InputError": "core.errors",
    "Family": "core.problem",
    "Problem": "core.problem",
    "Known": "core.records",
    "Results": "report.results",
    "Reading": "formats.source",
    "Source": "formats.source",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'backbench' has no attribute {name!r}")
    return getattr(import_module(f"backbench.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
