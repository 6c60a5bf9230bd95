"""How code in the wild takes each problem's instance and gives its solution. A module is named after its problem."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from backbench.core.problem import Problem

from .definition import Conventions, from_fields


def conventions_of(problem: Problem[Any]) -> Conventions:
    """Return a built-in problem's conventions, or for any other those that follow from its fields."""
    module = f"{__name__}.{problem.name}"
    if problem.reference == problem.name and find_spec(module):
        conventions: Conventions = import_module(module).CONVENTIONS
        return conventions
    return from_fields(problem)
