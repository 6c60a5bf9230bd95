"""The tables that a reader sees: a ranking, its views by size and by file, and an overview of several families.

Each only shows what `analysis.order` has decided. A heading should need no footnote, and a footnote explains a mark.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from math import isnan, log1p
from typing import NamedTuple

from backbench.analysis.comparisons import find_crossovers, mark
from backbench.analysis.order import MODEL, Sample, Series, Standing
from backbench.analysis.sentences import (
    digits_needed,
    padded,
    percent,
    seconds,
    size_in_words,
    size_unit,
    tally,
    whole_digits,
)
from backbench.core.errors import counted

from .solvers import Roster
from .typesetting import Cell, Table, without_folder

MAX_ROWS = 40
AT_LEAST = "≥"
FOOTNOTES = {
    AT_LEAST: f"{AT_LEAST} The true mean may be higher, because a run that did not finish counts as the time limit.",
    "+": "+ No larger size was tried, so the solver may go further.",
}
REACH, SURE = "largest size with over half solved", "lead is sure?"
REASONS = {
    "found": "more solutions",
    "gap": "smaller gap",
    "solved": "more solved",
    "time": "faster",
    "integral": "smaller integral",
    "nodes": "fewer nodes",
    "reach": "still running",
}


class Column(NamedTuple):
    """A column of the ranking. `key` is its name in `Standing.figure`."""

    key: str
    heading: str
    write: Callable[[Standing], Cell]


def ranking_table(series: Series, sample: Sample, title: str, roster: Roster) -> Table:
    """Show a sample's solvers in order. The columns that decide the order come first, in the order that they do."""
    # Where nobody is ranked, no figure can be mistaken for a place.
    shown = {name: own for name, own in sample.standings.items() if name in sample.places or not sample.places}
    columns = list(_columns(series, sample, list(shown.values()), roster))
    has_reach, problem = bool(sample.places and sample.stopped), series.name["problem"]
    head = ["solver", "place", *([REACH] if has_reach else []), *(column.heading for column in columns)]
    rows, solvers = [], list(dict.fromkeys([*sample.places, *sample.outcomes]))
    for solver in solvers:
        row = [_label(series, sample, solver), Cell(str(sample.places.get(solver, "")), best=solver == sample.first)]
        if has_reach:
            row.append(_reach(series, solver) if solver in sample.places else Cell())
        rows.append([*row, *(column.write(shown[solver]) if solver in shown else Cell() for column in columns)])
    if any(lines := [roster.lines([problem], solver) for solver in solvers]):
        head, rows = [*head, roster.lines_heading], [[*row, Cell(count)] for row, count in zip(rows, lines)]

    at = "" if sample.size is None else f", at {size_in_words(series, sample.size)}"
    compared = int(sample.shared.sum()) or len(sample.instances)
    instances = counted(compared, "instance")
    if compared < len(sample.instances):
        instances = f"the {instances} that every solver ran"
    if (seeds := max(own.seeds for own in sample.standings.values())) > 1:
        instances += f", {seeds} runs of each"
    return Table(f"{title}{at}: {instances}, with {time_limits([series])}", head, rows, _footnotes(rows))


def _columns(series: Series, sample: Sample, standings: list[Standing], roster: Roster) -> Iterator[Column]:
    def written(key: str, write: Callable[[float, int], str]) -> Callable[[Standing], Cell]:
        # A figure that decides the order gets as many digits as it takes to see why.
        shown = digits_needed(own.figure(key) for own in standings) if key in sample.keys[:-1] else 3
        return lambda own: Cell("" if isnan(own.figure(key)) else write(own.figure(key), shown))

    def timed(key: str) -> Callable[[Standing], Cell]:
        """Write a column of times in one unit, so that they can be compared at a glance."""
        scale, unit = (1000, "ms") if any(own.figure(key) < 1 for own in standings) else (1, "s")
        return written(key, lambda time, shown: f"{padded(time * scale, shown)} {unit}")

    write_time, write_bound = timed("time"), written("bound_gap", percent)

    def mean_time(own: Standing) -> Cell:
        if not own.solved:
            return Cell()
        return Cell(("" if own.solved == own.instances else f"{AT_LEAST} ") + write_time(own).text)

    def bound_gap(own: Standing) -> Cell:
        is_partial = 0 < own.bounded < own.instances
        return write_bound(own)._replace(note=f"only on {tally(own.bounded, own)}" if is_partial else "")

    counted_on = "" if sample.with_nodes.all() else f" on {counted(int(sample.with_nodes.sum()), 'instance')}"
    solved = "proved optimal" if "gap" in sample.keys else "solved"
    columns = [
        Column("found", "found a solution", lambda own: Cell(tally(own.found, own))),
        Column("gap", "mean gap to best known", written("gap", percent)),
        Column("solved", solved, lambda own: Cell(tally(own.solved, own))),
        Column("time", "geometric mean time to solve", mean_time),
        Column("bound_gap", "mean gap of its bound to best known", bound_gap),
        Column("time_to_best_s", "median time to its best solution", timed("time_to_best_s")),
        Column("integral", "primal integral (lower is better)", timed("integral")),
        Column("nodes", f"mean {sample.node_unit or 'nodes'}{counted_on}", written("nodes", whole_digits)),
        Column(
            "build_share", "share of time to build the model", written("build_share", lambda share, _: f"{share:.0%}")
        ),
    ]
    is_open = "gap" in sample.keys and any(own.solved < own.instances for own in standings)
    has_rivals = len(standings) > 1 or not sample.stopped
    wanted = dict.fromkeys(("gap", "bound_gap", "time_to_best_s", "integral"), is_open and has_rivals)
    wanted["found"] = is_open and any(own.found < own.instances for own in standings)
    wanted["nodes"] = sample.node_unit is not None and sum(own.nodes > 0 for own in standings) > 1
    wanted["build_share"] = MODEL in map(roster.kind, sample.contestants)
    for column in sorted(columns, key=lambda column: column.key != sample.keys[0]):
        is_chosen = column.key == sample.rank_by == sample.keys[0]
        if (is_chosen or wanted.get(column.key, True)) and any(column.write(own).text for own in standings):
            yield column


def _label(series: Series, sample: Sample, solver: str) -> Cell:
    """Name a solver, and say why it has no figures, or lacks some."""
    if solver not in sample.outcomes:
        last = [smaller for smaller in series.samples_of(solver) if (smaller.size or 0) < (sample.size or 0)][-1]
        own = last.standings[solver]
        return Cell(solver, f"stopped at {size_in_words(series, last.size)}: {tally(own.solved, own)} solved")
    if apart := _set_apart([sample], solver):
        return Cell(solver, ": ".join(filter(None, [apart.text, apart.note])), kind=apart.kind)
    standing = sample.standings[solver]
    return Cell(solver, f"declined {tally(standing.declined, standing)}" if standing.declined else "")


def _set_apart(samples: Sequence[Sample], solver: str) -> Cell | None:
    """Return why a solver is not ranked on some samples that it ran, or None if nothing speaks against it."""
    why = mark(samples, solver)
    instances, declined = (sum(sample.count(solver, flag) for sample in samples) for flag in ("seeds", "declined"))
    if why in ("wrong", "disputed"):
        share = f" on {sum(sample.count(solver, why) for sample in samples):,} of {instances:,}"
        return Cell(why + share if instances > 1 else why, "over all sizes" if len(samples) > 1 else "", kind="wrong")
    if why == "no result":
        return Cell("declined" if declined == instances else "failed")
    return Cell(why, "wrong elsewhere") if why == "not ranked" else None


def _reach(series: Series, solver: str) -> Cell:
    if (reach := series.reach(solver)) is None:
        return Cell("proves nothing" if mark(series.samples_of(solver), solver) == "unproved" else "none")
    return Cell(f"{reach:,}" + ("+" if reach == series.samples_of(solver)[-1].size else ""))


def _footnotes(rows: Sequence[Sequence[Cell]]) -> list[str]:
    figures = [cell.text for row in rows for cell in row[1:]]
    marks = {text[:1] for text in figures} | {"+" for text in figures if text[-1:] == "+" and text[-2:-1].isdigit()}
    return [FOOTNOTES[sign] for sign in FOOTNOTES if sign in marks]


def time_limits(all_series: Sequence[Series]) -> str:
    """Name the time limit of some series. Only a merged experiment has several."""
    limits = sorted({series.time_limit_s for series in all_series})
    return f"a time limit of {' or '.join(map(seconds, limits))}"


def _result(sample: Sample, solver: str, roster: Roster) -> Cell:
    """Sum up a solver's row of the ranking in one cell: its time if it solved everything, and else how far it got."""
    if solver not in sample.outcomes:
        return Cell()
    if apart := _set_apart([sample], solver):
        return apart
    own = sample.standings[solver]
    is_one_run = own.instances * own.seeds == 1
    parts = []
    if own.solved == own.instances:
        parts.append(seconds(own.mean_time_s))
    else:
        if own.solved or not own.found:
            parts.append("unsolved" if is_one_run else f"{tally(own.solved, own)} solved")
        if own.found:
            gap = percent(own.mean_gap, digits_needed(other.mean_gap for other in sample.standings.values()))
            parts.append(f"gap {gap}" + (f" on {tally(own.found, own)}" if own.found < own.instances else ""))
    if sample.keys[0] == "integral":
        parts.insert(0, f"integral {seconds(own.primal_integral)}")
    elif sample.keys[0] == "nodes" and not isnan(own.nodes):
        parts.insert(0, f"{whole_digits(own.nodes)} nodes")
    return Cell(parts[0], ", ".join(parts[1:]), best=solver == sample.first, kind=roster.kind(solver))


def _first(sample: Sample, by_reach: Series | None = None) -> Cell:
    """Name the first solver. Say why it is first if another solved more, or in a table of sizes, went as far."""
    if not sample.first:
        return Cell("a tie" if sample.places else "nobody")
    if by_reach:
        rivals = [name for name in sample.leads if (by_reach.reach(name) or 0) >= (by_reach.reach(sample.first) or 0)]
    else:
        most = sample.standings[sample.first].solved
        rivals = [name for name in sample.contestants if sample.standings[name].solved > most]
    at = f" at {sample.size:,}" if by_reach else ""
    return Cell(sample.first, REASONS[sample.leads[rivals[0]].key] + at if rivals else "")


def _is_sure(sample: Sample) -> Cell:
    if not sample.first or not sample.leads:
        return Cell()
    here = [lead.is_sure for other, lead in sample.leads.items() if other in sample.contestants]
    return Cell("yes" if sample.is_sure else "over those still running" if here and all(here) else "no")


def _against_solvers(
    caption: str, left: list[str], solvers: list[str], right: list[str], rows: list[list[Cell]], roster: Roster
) -> Table:
    """Build a table with a column for each solver, under its kind."""
    groups = [*[""] * len(left), *map(roster.kind, solvers), *[""] * len(right)]
    return Table(caption, [*left, *solvers, *right], rows, _footnotes(rows), groups)


def _what_cells_hold(samples: Sequence[Sample], time: str = "Geometric mean time") -> str:
    standings = [sample.standings[solver] for sample in samples for solver in sample.contestants]
    if any(own.found and own.solved < own.instances for own in standings):
        return f"{time} to prove the optimum (or, without a proof, the gap to the best known value)"
    return f"{time} to solve"


def size_table(series: Series, roster: Roster) -> Table:
    """Show every solver at every size of a family, and who is first there."""
    solvers = roster.in_order(series.solvers)
    rows = [
        [
            Cell(f"{sample.size:,}"),
            *(_result(sample, name, roster) for name in solvers),
            _first(sample),
            _is_sure(sample) if len(sample.contestants) > 1 else Cell(),
        ]
        for sample in series.samples
    ]
    caption = f"{_what_cells_hold(series.samples)}, at each size"
    return _against_solvers(caption, [size_unit(series) or "size"], solvers, ["first", SURE], rows, roster)


def file_table(sample: Sample, roster: Roster, most: int = MAX_ROWS) -> Table:
    """Show every solver on every file, and who is first there."""
    solvers = roster.in_order(sample.outcomes)
    files = [sample.one_instance(index) for index in range(min(most, len(sample.instances)))]
    rows = [
        [Cell(name), *(_result(file, solver, roster) for solver in solvers), _first(file)]
        for name, file in zip(without_folder(sample.instances), files)
    ]
    which = (
        f"the first {most} of {len(sample.instances):,} instances" if len(sample.instances) > most else "each instance"
    )
    caption = f"{_what_cells_hold(files, 'Time')}, on {which}"
    return _against_solvers(caption, ["instance"], solvers, ["first"], rows, roster)


def crossover_table(series: Series) -> Table | None:
    """List the sizes between which one solver overtakes another, if there are any."""
    rows = [
        [
            Cell(f"{change.after} overtakes {change.before}"),
            Cell(f"{change.last_size:,} and {size_in_words(series, change.first_size)}"),
            Cell("no" if change.indicative else "yes"),
        ]
        for change in find_crossovers(series)
    ]
    return (
        Table("Where one solver overtakes another", ["change", "between", "both leads are sure?"], rows)
        if rows
        else None
    )


def overview_table(families: Mapping[Cell, Series], roster: Roster) -> Table:
    """Set families against solvers, with who is first in each. `families` maps each row's label to its series."""
    all_series = list(families.values())[:MAX_ROWS]
    solvers = roster.in_order({solver for series in all_series for solver in series.solvers})
    problems = list(dict.fromkeys(series.name["problem"] for series in all_series))
    by_reach = any(series.has_dropouts for series in all_series)
    rows = []
    for label, series in zip(families, all_series):
        sample = series.decider
        size = "files" if sample.size is None else size_in_words(series, sample.size).removeprefix("size ")
        if by_reach and sample.size is not None:
            size, cells = size_unit(series), _reaches(series, solvers, roster)
        else:
            cells = [_result(sample, solver, roster) for solver in solvers]
        # A wrong answer at any size is shown, not only one at the size that decides.
        for index, solver in enumerate(solvers):
            if solver not in series.solvers:
                cells[index] = Cell("not run")
            elif apart := _set_apart(series.samples_of(solver), solver):
                cells[index] = apart
        first = _first(sample, series if by_reach and sample.size is not None else None)
        rows.append([label, Cell(size), *cells, first, _is_sure(sample)])
    if any(lines := [roster.lines(problems, solver) for solver in solvers]):
        rows.append([Cell(roster.lines_heading), Cell(), *map(Cell, lines), Cell(), Cell()])
    what = "The largest size at which each solver solved over half of the instances"
    if any(series.decider.size is None for series in all_series):
        what += " (for files, the time or the gap)"
    if not by_reach:
        what = _what_cells_hold([series.decider for series in all_series])
    if len(families) > MAX_ROWS:
        what += f", for the first {MAX_ROWS} of {len(families):,} families (overview.csv has all)"
    left = ["problem" if len(problems) > 1 else "family", "unit of size" if by_reach else "size"]
    caption = f"{what}, with {time_limits(all_series)}"
    if len(problems) == 1:
        caption = f"{problems[0]}: {caption[0].lower()}{caption[1:]}"
    return _against_solvers(caption, left, solvers, ["first", SURE], rows, roster)


def _reaches(series: Series, solvers: list[str], roster: Roster) -> list[Cell]:
    reaches = {solver: series.reach(solver) or 0 for solver in series.solvers}
    longest = log1p(max(reaches.values())) or 1
    return [
        _reach(series, solver)._replace(
            best=solver == series.decider.first, bar=log1p(reaches[solver]) / longest, kind=roster.kind(solver)
        )
        if solver in reaches
        else Cell()
        for solver in solvers
    ]
