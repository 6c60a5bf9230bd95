"""How far `worst` climbs on the textbook searches, and whether it finds a hole in the tuned ones."""

from collections.abc import Iterator

import backbench
from backbench.catalog.engines import ENGINES
from backbench.catalog.problems import PROBLEMS

from .targets import Target

NODES = 100_000
LONG = ("queens", "knapsack", "loading", "knight", "hamilton")
"""Against `cpsat`, these get 60 s. Every other pair gets 15 s."""
SIZES = {("tsp", "pyconstraint"): 10, ("jobshop", "pyconstraint"): 4, ("jobshop", "cpsat"): 12}
"""Where the model finishes nothing hard at size 20."""


def targets() -> Iterator[Target]:
    for problem, size in (("hamilton", 10), ("knapsack", 16)):
        found = backbench.worst(problem, "textbook", size=size, budget=20, out=None)
        assert found.worst, found
        measured = f"{found.worst}; the families' worst is {found.families_worst}"
        yield Target(
            f"worst {problem} textbook --size {size}", f"{NODES:,} nodes", measured, found.worst.score >= NODES
        )
    for problem in PROBLEMS:
        yield from (_hole(problem, each.name) for each in ENGINES if not each.is_handwritten and each.solves(problem))


def _hole(problem: str, model: str) -> Target:
    size, budget = SIZES.get((problem, model), 20), 60 if model == "cpsat" and problem in LONG else 15
    task = "find" if problem == "queens" else None  # nobody counts 20 queens in the time
    found = backbench.worst(problem, "tuned", against=model, task=task, size=size, budget=budget, out=None)
    assert found.worst, found
    return Target(
        f"worst {problem} tuned --against {model} --size {size} --budget {budget}",
        f"nothing over 0.1 s that {model} does 10 times as fast",
        f"{found.worst}, of {found.tried:,}",
        found.worst.time_s <= 0.1 or found.worst.score < 10,
    )
