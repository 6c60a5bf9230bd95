"""The formats of job shop files.

The published sets state their counts and number their machines: OR-Library's format, which is our text form, and
Taillard's. Spreadsheets do neither. They have a row for each operation, a row for each job, or a table of durations
beside a table of routes.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, pairwise, takewhile
from typing import NamedTuple
from unicodedata import normalize

from backbench.core.input_limits import MAX_ITEMS, within

from .detection import Format
from .numerals import is_number
from .source import HEAD_ROWS, FormatError, Reading, Row, Source
from .tables import Columns, check_comments, counts_up, natural_order, table_rows, title_remarks

END_OF_JOB = ["-1", "-1"]
TAILLARD_HEADINGS = re.compile(r"times|machines|nb of jobs\b.*", re.IGNORECASE)
HEADINGS = {
    "job": ("job", "jobid", "product", "part", "order"),
    "machine": ("machine", "machineid", "resource", "station", "workstation", "work center", "work centre"),
    "duration": ("duration", "processing time", "processingtime", "proc time", "time", "minutes", "hours"),
    "step": ("step", "sequence", "seq", "position", "operation", "op", "task", "order"),
}
NO_START = "expected 'jobs machines', or a header such as 'job,machine,duration'"
NEEDED = ("job", "machine", "duration")
NUMBERED_STEP = re.compile(r"(\D*)\d[\d\W_]*")
DURATION_SHEET = re.compile(r"(?i)time|duration|processing")
CORNER = re.compile(r"(?i)|(job|order|time|duration|machine)\D*")  # the heading above the jobs' names

Jobs = list[list[tuple[int, int]]]


def write_text(jobs: Sequence[Sequence[tuple[int, int]]], machines: int) -> str:
    lines = (" ".join([f"{machine} {duration}" for machine, duration in job] or END_OF_JOB) for job in jobs)
    return "".join(f"{line}\n" for line in (f"{len(jobs)} {machines}", *lines))


class PublishedShop(NamedTuple):
    """One instance of a published file."""

    label: str
    titles: list[Row]
    counts: Row
    rows: list[Row]


def _sections(source: Source) -> Iterator[PublishedShop]:
    """Splits a file at OR-Library's lines `instance NAME`, or else at Taillard's headings."""
    within(source.length - HEAD_ROWS, MAX_ITEMS, "jobs")
    rows = [row for row in source.rows() if "".join(row.words[:3]).strip("+") != "EOF"]
    named = [index for index, (_, words) in enumerate(rows) if words[0].lower() == "instance" and len(words) == 2]
    headed = [index for index, (_, words) in enumerate(rows) if " ".join(words[:3]).lower().startswith("nb of jobs")]
    starts = named or headed or [0]
    if stray := next((row for row in rows[: starts[0]] if row.words[1:] and all(map(is_number, row.words))), None):
        raise source.error(stray.line, "these numbers are above the line that starts the first instance")
    for number, (start, end) in enumerate(pairwise([*starts, len(rows)]), 1):
        titles = list(takewhile(lambda row: not is_number(row.words[0]), rows[start:end]))
        if not (body := rows[start + len(titles) : end]):
            line = titles[0].line if titles else None
            raise source.error(line, NO_START)
        yield PublishedShop(titles[0].words[1] if named else str(number), titles, body[0], body[1:])


def _read_text(source: Source) -> Iterator[Reading]:
    """Reads `jobs machines`, and then a line of `machine duration` pairs for each job."""
    for section in _sections(source):
        count, machines = source.wholes(section.counts, "jobs", "machines")
        source.expect_count(section.counts.line, within(count, MAX_ITEMS, "jobs"), len(section.rows), "jobs")
        within(sum(len(row.words) for row in section.rows) // 2, MAX_ITEMS, "operations")
        jobs = Jobs()
        for row in section.rows:
            words = row.words[:-2] if row.words[-2:] == END_OF_JOB else row.words
            if len(words) % 2:
                cause = f"expected pairs 'machine duration' but found {len(words)} numbers in {row}"
                raise source.error(row.line, cause)
            route, durations = _wholes(source, row, words[::2], "machine"), _wholes(source, row, words[1::2])
            jobs.append(list(zip(route, durations)))
        yield _numbered_shop(source, section, jobs, machines)


def _read_taillard(source: Source) -> Iterator[Reading]:
    """Reads `jobs machines` and perhaps seeds and bounds, then a row of durations for each job, then its machines."""
    for section in _sections(source):
        counts, rows = section.counts, [row for row in section.rows if not _is_heading(row)]
        count, machines = source.wholes(Row(counts.line, counts.words[:2]), "jobs", "machines")
        within(count * max(1, machines), MAX_ITEMS, "operations")
        if len(rows) > 2 * count:
            fix = "give each instance its own file, or start it with a line 'instance NAME'"
            raise source.error(rows[2 * count].line, f"expected the end after {count:,} jobs; {fix}")
        source.expect_count(counts.line, 2 * count, len(rows), "rows of durations and of machines")
        jobs = _stacked_jobs(source, rows, machines)
        yield _numbered_shop(source, section._replace(rows=rows[count:]), jobs, machines)


def _read_stacked(source: Source) -> Iterator[Reading]:
    """Reads Taillard's two tables without his counts."""
    section, *others = _sections(source)
    rows = [row for row in (section.counts, *section.rows) if not _is_heading(row)]
    machines = len(rows[0].words)
    if others or len(rows) % 2 or not counts_up(sorted(rows[-1].words, key=natural_order)):
        raise source.error(None, "expected a row of durations for each job, and then a row of machines for each")
    within(len(rows) // 2 * machines, MAX_ITEMS, "operations")
    jobs = _stacked_jobs(source, rows, machines)
    yield _numbered_shop(source, section._replace(rows=rows[len(jobs) :]), jobs, machines)


def _stacked_jobs(source: Source, rows: list[Row], machines: int) -> Jobs:
    for row in rows:
        if len(row.words) != machines:
            raise source.error(row.line, f"expected {machines:,} numbers, one for each machine, but found {row}")
    jobs = Jobs()
    for durations, row in zip(rows, rows[len(rows) // 2 :]):
        if len(set(route := _wholes(source, row, row.words, "machine"))) < machines:
            raise source.error(row.line, f"expected each machine once, but found {row}")
        jobs.append(list(zip(route, _wholes(source, durations, durations.words))))
    return jobs


def _is_heading(row: Row) -> bool:
    return bool(TAILLARD_HEADINGS.fullmatch(" ".join(row.words[:4])))


def _has_counts(source: Source) -> bool:
    """Returns whether the first row of numbers has just two, or a line names one instance of several."""
    first = next((row.words for row in source.head if is_number(row.words[0])), [])
    return len(first) == 2 or len(re.findall(r"(?im)^[ \t]*instance[ \t]+\S+[ \t]*$", source.text)) > 1


def _is_taillard(source: Source) -> bool:
    """Returns whether the counts are followed by his heading, or by two rows a job with a number a machine."""
    first = next((index for index, row in enumerate(source.head) if is_number(row.words[0])), 0)
    counts, *rows = source.head[first:]
    shape = [f"{(source.length - first - 1) / 2:g}", *{str(len(row.words)) for row in rows}]
    return counts.words[:2] == shape or any([word.lower() for word in row.words[:2]] == ["times"] for row in rows)


def _wholes(source: Source, row: Row, words: list[str], what: str = "duration") -> list[int]:
    return [source.whole(row.line, word, f"a {what}") for word in words]


def _numbered_shop(source: Source, section: PublishedShop, jobs: Jobs, machines: int) -> Reading:
    """Returns the instance. Its machines are numbered from 1 if the file names the last of them so, and no 0."""
    named = {machine for job in jobs for machine, _ in job}
    first = int(within(machines, MAX_ITEMS + 1, "machines") in named and 0 not in named)
    for row, job in zip(section.rows, jobs):
        for machine, _ in job:
            if machine - first >= machines:
                numbers = f"{machines:,} machines, {first} to {first + machines - 1}"
                raise source.error(row.line, f"there is no machine {machine}: the file has {numbers}")
    renumbered = [[(machine - first, duration) for machine, duration in job] for job in jobs]
    names = range(first, max(named, default=0) + 1)
    return Reading({"jobs": renumbered}, section.label, names=names, remarks=title_remarks(section.titles))


class Step(NamedTuple):
    """An operation as a spreadsheet has it."""

    line: int
    machine: str
    duration: int


def _named_shop(source: Source, jobs: Mapping[str, list[Step]], remarks: Sequence[str]) -> Reading:
    """Returns the instance. Its names are those of the machines, and then those of the jobs."""
    machines: dict[str, str] = {}
    for line, machine, _ in chain(*jobs.values()):
        if not machine:
            raise source.error(line, "expected a machine, but found an empty cell")
        machines.setdefault(_key(machine), machine)
    keys = sorted(machines, key=natural_order) if all(map(str.isdecimal, machines)) else list(machines)
    number = {key: index for index, key in enumerate(keys)}
    routes = [[(number[_key(step.machine)], step.duration) for step in job] for job in jobs.values()]
    return Reading({"jobs": routes}, names=[*map(machines.get, keys), *jobs], remarks=remarks)


def _key(name: str) -> str:
    """Returns one form for the ways of typing a name: Saw and saw, or 2 and 2.0."""
    plain = " ".join(normalize("NFKC", name).casefold().split()).rstrip(".")
    return re.sub(r"^0+(?=\d)|(?<=\d)\.0+$", "", plain)


def _has_header(source: Source) -> bool:
    with suppress(FormatError):  # a row for each job has several columns headed "machine"
        return Columns.find(source, HEADINGS, NEEDED) is not None
    return False


def _read_operations(source: Source) -> Iterator[Reading]:
    """Reads a row for each operation. A job's rows are in order, unless a column numbers its steps."""
    if not (columns := Columns.find(source, HEADINGS, NEEDED)):
        raise source.error(source.head[0].line, "expected a header such as 'job,machine,duration'")
    within(source.length - columns.above, MAX_ITEMS, "operations")
    has_steps = columns.places.get("step") not in (None, columns.places["job"])
    rows = list(columns.rows(*NEEDED, "step" if has_steps else "job"))
    has_steps = has_steps and _are_numbered(source, rows)
    names, steps, job = dict[str, str](), defaultdict[str, dict[str, Step]](dict), ""
    for line, (name, machine, duration, step) in rows:
        if not (job := names.setdefault(_key(name), name) or job):  # a merged cell is filled in its first row only
            raise source.error(line, "expected a job, but found an empty cell")
        if (place := natural_order(_key(step) if has_steps else str(line))) in steps[job]:
            raise source.error(line, f"the job {job[:40]!r} has step {step[:40]} twice; an operation has one machine")
        steps[job][place] = Step(line, machine, source.whole(line, duration, "a duration"))
    jobs = {job: [step for _, step in sorted(by_place.items())] for job, by_place in steps.items()}
    order = f"the order of {columns.headings[columns.places['step']][:40]!r}" if has_steps else "the order of the rows"
    ignored = columns.ignored(*NEEDED, *["step"] * has_steps)
    yield _named_shop(source, jobs, [f"operations in {order}", *ignored, *title_remarks(columns.titles)])


def _are_numbered(source: Source, rows: Sequence[Row]) -> bool:
    """Returns whether the rows' last cells number the steps, as 2 and "Op 2" do, rather than name them."""
    steps = [NUMBERED_STEP.fullmatch(row.words[-1][:100]) for row in rows]
    stray = next((row for row, step in zip(rows, steps) if not step), None)
    if stray and any(is_number(row.words[-1]) for row in rows):
        found = repr(stray.words[-1][:40]) if stray.words[-1] else "an empty cell"
        raise source.error(stray.line, f"expected the number of a step, but found {found}")
    # Each job may have a word of its own, as in A1 and B1. In "Weld 1" and "Paint 1", the words are the steps.
    words, job = defaultdict[str, set[str]](set), ""
    for row, step in zip(rows, steps):
        words[job := _key(row.words[0]) or job].add(_key(step[1]) if step else "")
    return not stray and all(len(own) == 1 for own in words.values())


def _read_pairs(source: Source, machine_at: int) -> Iterator[Reading]:
    """Reads rows of pairs without counts, each perhaps after its job's name. `machine_at` is 0 or 1 within a pair."""
    within(source.length - HEAD_ROWS, MAX_ITEMS, "jobs")
    rows = list(table_rows(source))
    titles = list(takewhile(lambda row: not any(map(is_number, row.words)), rows[:-1]))
    rows = rows[len(titles) :]
    within(sum(len(row.words) // 2 for row in rows), MAX_ITEMS, "operations")
    check_comments(source, titles[-1].line if titles else 0)
    left, has_names = [row.words[0] for row in rows], len(rows[0].words) % 2
    if has_names and any(map(is_number, left)) and not counts_up(left) and not source.format:
        raise source.error(rows[0].line, NO_START)
    names, jobs = dict[str, str](), defaultdict[str, list[Step]](list)
    for index, row in enumerate(rows):
        words = row.words[has_names:]
        if len(words) % 2 or not words:
            raise source.error(row.line, f"expected pairs of a machine and a duration, but found {row}")
        if has_names and not left[index]:
            raise source.error(row.line, "expected a job, but found an empty cell")
        route, durations = words[machine_at::2], _wholes(source, row, words[1 - machine_at :: 2])
        job = names.setdefault(_key(left[index]), left[index]) if has_names else str(index)
        jobs[job] += map(partial(Step, row.line), route, durations)
    machines = sorted({_key(step.machine) for job in jobs.values() for step in job}, key=natural_order)
    if (longest := max(map(len, jobs.values()))) == 1 and not source.format:
        raise source.error(rows[0].line, NO_START)
    # Durations seldom count up from 0 or 1, with as few values as a job has operations.
    are_clear = counts_up(machines) and len(machines) <= longest
    if any(map(is_number, machines)) and not are_clear and not source.format:
        fix = "put a line 'jobs machines' above rows of 'machine duration' pairs"
        raise source.error(rows[0].line, f"it is unclear which numbers are machines; {fix}")
    yield _named_shop(source, jobs, title_remarks(titles))


class Sheet(NamedTuple):
    """A table with a row for each job. The headings and rows are without the column of names."""

    source: Source
    headings: list[str]
    jobs: dict[str, Row]


def _read_sheets(source: Source, is_by_machine: bool | None = None) -> Iterator[Reading]:
    """Reads a sheet of durations and one of routes.

    A column of durations belongs to a step of the route, or else to the machine that heads it.
    """
    times, routes = _two_sheets(source)
    machines = {_key(word) for row in routes.jobs.values() for word in row.words}
    headed = [key if key in machines else re.sub(r"^(machine|m) ?", "", key) for key in map(_key, times.headings)]
    if is_by_machine is None:
        is_by_machine = machines <= set(headed)
        if is_by_machine and (times.headings == routes.headings or all(map(is_number, times.headings))):
            cause = "a column of durations may belong to a step of the route, or to a machine"
            raise source.error(None, cause, "--format durations-by-step", "--format durations-by-machine")
    columns, jobs = headed or sorted(machines, key=natural_order), {}
    for job, row in times.jobs.items():
        (line, route), cells = routes.jobs[job], row.words
        if is_by_machine:
            by_machine = dict(zip(columns, cells))
            cells = [by_machine.get(_key(machine), "") for machine in route]
        if len(cells) != len(route):
            cause = f"this job has {len(cells):,} durations, but {len(route):,} machines"
            raise times.source.error(row.line, cause)
        jobs[job] = list(map(partial(Step, line), route, _wholes(times.source, row, cells)))
    remark = f"a column of durations for each {'machine' if is_by_machine else 'step'}"
    yield _named_shop(routes.source, jobs, [remark])


def _two_sheets(source: Source) -> tuple[Sheet, Sheet]:
    """Returns the durations and the routes, with the same jobs."""
    timed = [title for title in source.sheets if DURATION_SHEET.search(title)]
    if len(source.sheets) != 2 or len(timed) != 1:
        raise source.error(None, "expected one sheet, or two with names such as 'Durations' and 'Machines'")
    times, routes = (source.sheet(title) for title in (*timed, *source.sheets.keys() - timed))
    time_rows, route_rows = list(table_rows(times)), list(table_rows(routes))
    within(sum(len(row.words) - 1 for row in time_rows), MAX_ITEMS, "operations")

    # A route of named machines looks like a header, so it is the durations that tell how many jobs there are.
    above = list(takewhile(_is_header, time_rows[:-1]))
    count = len(time_rows) - len(above)
    machines = {word for row in route_rows[-count:] for word in row.words[1:] if not is_number(word)}
    spare = [row for row in route_rows[:-count] if row.words[1:] and (row.words[1] in machines or not _is_header(row))]
    if spare or len(route_rows) < count:
        raise source.error(None, f"there are durations for {count:,} jobs, but not as many routes")

    left, route_left = ([row.words[0] for row in rows[-count:]] for rows in (time_rows, route_rows))
    has_corner = bool(above and CORNER.fullmatch(above[-1].words[0]))
    has_names = has_corner or not any(map(is_number, left)) or (count > 1 and counts_up(left) and left == route_left)
    if has_names and (len(set(left)) < count or set(left) != set(route_left)):
        raise source.error(None, "the first column of both sheets must name each job once")

    def sheet(source: Source, rows: list[Row]) -> Sheet:
        header, body = rows[-count - 1].words if rows[count:] else [], rows[-count:]
        names = [row.words[0] if has_names else str(index) for index, row in enumerate(body)]
        jobs = {name: Row(line, words[has_names:]) for name, (line, words) in zip(names, body)}
        return Sheet(source, header[has_names:], jobs)

    return sheet(times, time_rows), sheet(routes, route_rows)


def _is_header(row: Row) -> bool:
    """Returns whether a sheet's row is a title or a header, which may number its columns."""
    corner, *cells = row.words
    return not any(map(is_number, cells or [corner])) or bool(CORNER.fullmatch(corner) and counts_up(cells))


JOBSHOP_FORMATS = [
    Format("sheets", _read_sheets, lambda source: source.sheets, "skip"),
    Format("durations-by-step", partial(_read_sheets, is_by_machine=False), otherwise="skip"),
    Format("durations-by-machine", partial(_read_sheets, is_by_machine=True), otherwise="skip"),
    Format("table", _read_operations, _has_header, "skip"),
    Format("taillard", _read_taillard, _is_taillard, "skip"),
    Format("text", _read_text, _has_counts, "skip"),
    Format("machine-duration", partial(_read_pairs, machine_at=0)),
    Format("duration-machine", partial(_read_pairs, machine_at=1)),
    Format("durations-routes", _read_stacked),
]
