"""The table of families against solvers, with who wins each."""

from collections.abc import Callable, Mapping
from math import log1p
from typing import NamedTuple

import pandas as pd

from backbench.analysis.sentences import TOO_FEW, qualified
from backbench.analysis.winners import NO_RESULT

from .cells import GAP_MEANING, Cell, Row, Table, count, percent, seconds
from .solvers import Roster


class Measure(NamedTuple):
    write: Callable[[float], str]
    name: str
    meaning: str


MEASURES = {
    "reach": Measure(count, "largest size", "Largest size: the last with most of its instances ({}) solved."),
    "solved": Measure(count, "instances solved", ""),
    "time": Measure(seconds, "median time", ""),
    "gap": Measure(percent, "mean gap", GAP_MEANING),
}
SIGNS = {"at_least": "+: it never gave out.", "unconfirmed": "*: some of the winner's answers there are unconfirmed."}


def overview_table(families: Mapping[Cell, list[Row]], roster: Roster, limit: str) -> Table:
    """Set families against solvers. `families` maps each row's label to its rows of `analysis.overview`."""
    solvers = roster.in_order({row["solver"] for own in families.values() for row in own})
    problems = list(dict.fromkeys(own[0]["problem"] for own in families.values()))
    measures = list(dict.fromkeys(own[0]["measure"] for own in families.values()))
    rows = []
    for label, own in families.items():
        by_solver, first = {row["solver"]: row for row in own}, own[0]
        most = max((row["score"] for row in own if pd.notna(row["score"])), default=0)
        cells = [_score(by_solver[name], most, roster) if name in by_solver else Cell() for name in solvers]
        if len(problems) > 1:
            cells = [
                cell._replace(note=roster.lines(first["problem"], name, " lines")) for name, cell in zip(solvers, cells)
            ]
        shows = MEASURES[first["measure"]].name if len(measures) > 1 else ""
        if first["measure"] != "reach" and pd.notna(first["size"]):
            shows = f"{shows} at n = {first['size']:,}".strip()
        rows.append([label._replace(note=", ".join(filter(None, (label.note, shows)))), *cells, _winners(own)])
    if len(problems) == 1 and any(lines := [roster.lines(problems[0], name) for name in solvers]):
        rows.append([Cell("lines of code"), *map(Cell, lines), Cell()])
    every = [row for own in families.values() for row in own]
    instances = " or ".join(map(str, sorted({row["instances"] for row in every if row["measure"] == "reach"})))
    terms = [MEASURES[name].meaning.format(instances) for name in measures if MEASURES[name].meaning]
    if any(row["task"] == "optimize" and row["measure"] in ("reach", "solved") for row in every):
        terms.append("Under optimize, solved means proved optimal.")
    terms += [term for flag, term in SIGNS.items() if any(row[flag] for row in every)]
    if any(row["mark"] == NO_RESULT for row in every):
        terms.append("No result: it declined or failed on every instance.")
    what = " or ".join(MEASURES[name].name for name in measures).capitalize()
    head = ["problem" if len(problems) > 1 else "family", *solvers, "winner"]
    groups = ["", *map(roster.kind, solvers), ""]
    return Table(f"{what}, with {limit}", head, rows, terms + roster.terms, groups)


def _score(row: Row, most: float, roster: Roster) -> Cell:
    if row["mark"] in ("wrong", "disputed"):
        return Cell(row["mark"], kind="wrong")
    if pd.isna(row["score"]) or row["mark"] == NO_RESULT:
        return Cell(row["mark"] or "none")
    text = MEASURES[row["measure"]].write(row["score"]) + ("+" if row["at_least"] else "")
    bar = log1p(row["score"]) / log1p(most) if row["measure"] == "reach" and most else 0
    return Cell(text, best=row["wins"], bar=bar, kind=roster.kind(row["solver"]))


def _winners(own: list[Row]) -> Cell:
    if not (winners := [row for row in own if row["wins"]]):
        return Cell()
    names = " or ".join(row["solver"] + ("*" if row["unconfirmed"] else "") for row in winners)
    if len(winners) > 1:
        return Cell(names if len(winners) < len(own) else "unclear")
    (row,) = winners
    is_tie_break = row["decided_by"] == "speed" and row["measure"] != "time"
    return Cell(qualified(names, "faster" if is_tie_break else "", row["doubt"].replace(TOO_FEW, "on few instances")))
