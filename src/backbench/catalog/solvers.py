"""TEMPORARY: import these from backbench.core.solver."""

from backbench.core.solver import Loaded, Ship, Solver, WholeFileSolver

__all__ = ["Loaded", "Ship", "Solver", "WholeFileSolver"]
