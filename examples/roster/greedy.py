"""A heuristic for the roster of roster.py: day by day, give each shift to the cheapest nurses who may work it."""

EXACT = False
NIGHT = 2


def solve(demand, cost, most_shifts):
    works = [[[0, 0, 0] for _ in demand] for _ in cost]

    def may_work(roster, day, shift):
        worked = [sum(shifts) for shifts in roster]
        needs_rest = day > 0 and roster[day - 1][NIGHT] and shift != NIGHT
        return not (worked[day] or needs_rest or sum(worked) == most_shifts or sum(worked[max(day - 3, 0) : day]) == 3)

    for day, needed in enumerate(demand):
        for shift in (0, 1, NIGHT):
            free = [nurse for nurse, roster in enumerate(works) if may_work(roster, day, shift)]
            for nurse in sorted(free, key=lambda nurse: cost[nurse][day][shift])[: needed[shift]]:
                works[nurse][day][shift] = 1
    return {"works": works}
