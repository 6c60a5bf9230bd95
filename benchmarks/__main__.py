"""`python -m benchmarks [NAME ...]` measures each target and prints it beside its goal. Run nothing beside it."""

import sys
from importlib import import_module

from backbench.experiments.provenance import machine, versions

NAMES = ("queens", "knapsack", "loading", "hamilton", "knight", "checking", "harness", "reading")

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"unknown benchmark: {', '.join(unknown)}; choose from {', '.join(NAMES)}")
print(machine(), versions(), sep="\n")
for name in sys.argv[1:] or NAMES:
    print(f"\n{name}")
    for target in import_module(f"benchmarks.{name}").targets():
        state = {True: "met", False: "MISSED", None: ""}[target.met if target.met is None else bool(target.met)]
        print(
            f"  {state:<7}{target.name}\n         goal: {target.goal or 'none'}; measured: {target.measured}",
            flush=True,
        )
