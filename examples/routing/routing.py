"""The shortest round trip through some places, as an ordinary CP-SAT script: python routing.py data/day_01.json"""

import json
import math
import sys
from itertools import permutations
from pathlib import Path

from ortools.sat.python import cp_model

places = json.loads(Path(sys.argv[1]).read_text())["places"]
distance = {(a, b): round(math.dist(places[a], places[b])) for a, b in permutations(range(len(places)), 2)}

model = cp_model.CpModel()
drives = {(a, b): model.new_bool_var(f"drives[{a},{b}]") for a, b in distance}
model.add_circuit([(a, b, drives[a, b]) for a, b in drives])
model.minimize(sum(distance[leg] * drives[leg] for leg in drives))

solver = cp_model.CpSolver()
print(solver.status_name(solver.solve(model)), solver.objective_value)
print([leg for leg in drives if solver.value(drives[leg])])
