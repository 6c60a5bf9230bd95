"""A nurse roster for CP-SAT, as an ordinary script: python roster.py data/ward_a.json

Each day has an early, a late and a night shift. A missing nurse costs `penalty`, and each shift worked costs what that
nurse says. Nobody works twice a day, more than `most_shifts` in all, four days running, or by day after a night.
"""

import json
import sys
from pathlib import Path

from ortools.sat.python import cp_model

EARLY, LATE, NIGHT = shifts = range(3)

ward = json.loads(Path(sys.argv[1]).read_text())
demand, cost = ward["demand"], ward["cost"]
nurses, days = range(len(cost)), range(len(demand))

model = cp_model.CpModel()
works = {(n, d, s): model.new_bool_var(f"works[{n},{d},{s}]") for n in nurses for d in days for s in shifts}
missing = {(d, s): model.new_int_var(0, demand[d][s], f"missing[{d},{s}]") for d in days for s in shifts}

for d, s in missing:
    model.add(sum(works[n, d, s] for n in nurses) + missing[d, s] == demand[d][s])
for n in nurses:
    model.add(sum(works[n, d, s] for d in days for s in shifts) <= ward["most_shifts"])
    for d in days:
        model.add_at_most_one(works[n, d, s] for s in shifts)
    for d in days[1:]:
        model.add_implication(works[n, d - 1, NIGHT], ~works[n, d, EARLY])
        model.add_implication(works[n, d - 1, NIGHT], ~works[n, d, LATE])
    for d in days[3:]:
        model.add(sum(works[n, d - back, s] for back in range(4) for s in shifts) <= 3)
model.minimize(ward["penalty"] * sum(missing.values()) + sum(cost[n][d][s] * works[n, d, s] for n, d, s in works))

solver = cp_model.CpSolver()
print(solver.status_name(solver.solve(model)), solver.objective_value)
for n in nurses:
    print("".join(next(("ELN"[s] for s in shifts if solver.value(works[n, d, s])), ".") for d in days))
