"""`python -m benchmarks [NAME ...]` measures each target and prints it beside its goal. Run nothing beside it.

`contest:SET` measures one of the contest's sets.
"""

import sys
from importlib import import_module

from backbench.experiments.provenance import machine, versions

NAMES = ("queens", "knapsack", "loading", "hamilton", "knight", "checking", "worst", "harness", "reading", "contest")
NAMES += ("minizinc_overhead", "minizinc_survey", "script_survey", "tuning")
NAMES += ("planted_in_models",)

if unknown := [given for given in sys.argv[1:] if given.partition(":")[0] not in NAMES]:
    sys.exit(f"unknown benchmark: {', '.join(unknown)}; choose from {', '.join(NAMES)}, or contest:SET")
print(machine(), versions(), sep="\n")
for given in sys.argv[1:] or NAMES:
    print(f"\n{given}")
    name, *part = given.split(":", 1)
    for target in import_module(f"benchmarks.{name}").targets(*part):
        state = {True: "met", False: "MISSED", None: ""}[target.met if target.met is None else bool(target.met)]
        print(
            f"  {state:<7}{target.name}\n         goal: {target.goal or 'none'}; measured: {target.measured}",
            flush=True,
        )
