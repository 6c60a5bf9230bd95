"""The roster of roster.py, with one constraint for the rest after a night, and without variables for missing nurses."""

from ortools.sat.python import cp_model

EARLY, LATE, NIGHT = shifts = range(3)


def build(demand, cost, most_shifts, penalty):
    nurses, days = range(len(cost)), range(len(demand))
    model = cp_model.CpModel()
    works = [[[model.new_bool_var(f"works_{n}_{d}_{s}") for s in shifts] for d in days] for n in nurses]
    for d in days:
        for s in shifts:
            model.add(sum(works[n][d][s] for n in nurses) <= demand[d][s])
    for roster in works:
        model.add(sum(map(sum, roster)) <= most_shifts)
        for d in days:
            model.add_at_most_one(roster[d])
        for d in days[1:]:
            model.add_at_most_one(roster[d - 1][NIGHT], roster[d][EARLY], roster[d][LATE])
        for d in days[3:]:
            model.add(sum(map(sum, roster[d - 3 : d + 1])) <= 3)
    saved = sum((penalty - cost[n][d][s]) * works[n][d][s] for n in nurses for d in days for s in shifts)
    model.minimize(penalty * sum(map(sum, demand)) - saved)
    return model
