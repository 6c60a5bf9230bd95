"""What a reader is told about each solver: its label, its kind, what it is, its colour and its lines of code."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from colorsys import hls_to_rgb
from dataclasses import replace
from itertools import count
from typing import Any

import pandas as pd

from backbench.analysis.order import BUILT_IN_KINDS, HAND_WRITTEN, MODEL, OWN, Study
from backbench.analysis.sentences import listed
from backbench.catalog.engines import ENGINES, Engine
from backbench.core.canvas import INK, RED, SKY
from backbench.running.code_files import built_in_file, lines_of_code

BUILT_IN = {engine.name: engine for engine in ENGINES}
MAX_SETTINGS_LENGTH = 28
SPARE_COLOURS = (INK, RED, SKY, "#882255", "#999933", "#332288", "#999999", "#7B4B16", "#9B30FF", "#7FDB3C", "#FF1F8F")


class Roster:
    """The solvers of a study's rows.

    `records` are what the experiment stored about them, and `labels` maps a stored label to the one in the rows.
    """

    def __init__(
        self,
        rows: pd.DataFrame,
        records: Sequence[Mapping[str, Any]],
        labels: Mapping[str, str] | None = None,
        *,
        is_picked: bool = False,
    ) -> None:
        self._wrong = set(rows["solver"][rows["verdict"] == "wrong"])
        stored = {(own["problem"], (labels or {}).get(own["solver"], own["solver"])): own for own in records}
        present = rows[["problem", "solver"]].drop_duplicates().itertuples(index=False, name=None)
        self._records = {key: stored.get(key) or _as_of_today(*key) for key in present}
        self._by_solver = {solver: record for (_, solver), record in self._records.items()}
        self.solvers: list[str] = list(self._by_solver)
        if not is_picked:
            self.solvers.sort(key=lambda solver: [HAND_WRITTEN, MODEL, OWN].index(self.kind(solver)))
        self.colours = colours(self.solvers)

    def in_order(self, solvers: Collection[str]) -> list[str]:
        """Put some solvers in the order of the columns of a table: by kind, unless the user picked them."""
        return [solver for solver in self.solvers if solver in solvers]

    def is_wrong(self, solver: str) -> bool:
        return solver in self._wrong

    def kind(self, solver: str) -> str:
        record = self._by_solver[solver]
        return MODEL if record.get("kind") == MODEL else BUILT_IN_KINDS.get(record["engine"], OWN)

    def with_kinds(self, study: Study) -> Study:
        """Tell a study what its table of runs does not: each solver's kind, and which were added."""
        added = frozenset(solver for solver, record in self._by_solver.items() if record.get("added"))
        return replace(study, kinds={solver: self.kind(solver) for solver in self.solvers}, added=added)

    def about(self, solver: str) -> str:
        """Return a line that explains the solver."""
        record = self._by_solver[solver]
        full_label, engine = record.get("solver", solver), BUILT_IN.get(record["engine"])
        source = "" if record["spec"] in ("", solver, full_label) else str(record["spec"]).removesuffix(":solve")
        name = source or ("" if full_label == solver else full_label)
        return f"{_first_sentence(engine)} {name}".strip() if engine else name

    def lines(self, problems: Iterable[str], solver: str) -> str:
        """Write a solver's lines of code, as a range if they differ among the problems."""
        counts = {self._records.get((problem, solver), {}).get("lines") or 0 for problem in problems} - {0}
        return " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)})) if counts else ""

    @property
    def lines_heading(self) -> str:
        return "lines of code today" if any("today" in record for record in self._records.values()) else "lines of code"

    def shared_witnesses(self) -> list[str]:
        """Say which solvers cannot confirm each other's answers, being one solver with different settings."""
        by_source = defaultdict(list)
        for solver, record in self._by_solver.items():
            source = split_label(record["spec"] or record.get("solver", solver))[0]
            by_source[source, record.get("witness")].append(solver)
        return [
            f"{listed(solvers) if len(solvers) == 2 else f'{len(solvers)} of the solvers'} are {source} with different "
            "settings. They could share a mistake, so they count as one solver when answers are compared."
            for (source, _), solvers in by_source.items()
            if len(solvers) > 1
        ]


def split_label(label: str) -> tuple[str, list[str]]:
    """Split "cpsat[a=1,b=2]" into "cpsat" and its settings."""
    parts = re.fullmatch(r"(.+?)\[([\w.]+=.*)\]", label)
    return (parts[1], re.split(r",(?=[\w.]+=)", parts[2])) if parts else (label, [])


def named_labels(text: str, known: Container[str]) -> list[str]:
    """Split a list of labels at its commas, except at those within a known label."""
    parts, labels = text.split(","), []
    while parts:
        length = next((n for n in range(len(parts), 0, -1) if ",".join(parts[:n]).strip() in known), 1)
        labels.append(",".join(parts[:length]).strip())
        del parts[:length]
    return labels


def short_labels(labels: Sequence[str]) -> dict[str, str]:
    """Map each label to a short one, without the settings that a whole grid shares, and without long names."""
    grids = defaultdict(list)
    for label in labels:
        grids[split_label(label)[0]].append(label)
    short = {}
    for name, grid in grids.items():
        shared = set.intersection(*(set(split_label(label)[1]) for label in grid)) if len(grid) > 1 else set()
        differing = {label: [part for part in split_label(label)[1] if part not in shared] for label in grid}
        names = {tuple(part.partition("=")[0] for part in parts) for parts in differing.values()} - {()}
        is_long = len(names) == 1 and max(len(",".join(parts)) for parts in differing.values()) > MAX_SETTINGS_LENGTH
        for label, parts in differing.items():
            text = ",".join(part.partition("=")[2] if is_long and len(grid) > 1 else part for part in parts)
            short[label] = f"{name}[{text}]" if text else name
    return short if len(set(short.values())) == len(labels) else {label: label for label in labels}


def _as_of_today(problem: str, solver: str) -> dict[str, Any]:
    """Describe a solver of an older store, which has only its name."""
    if (
        solver in BUILT_IN
        and problem.isidentifier()
        and (file := built_in_file(f"{BUILT_IN[solver].package}.{problem}"))
    ):
        return {"engine": solver, "spec": "", "lines": lines_of_code(file), "today": True}
    return {"engine": "", "spec": "", "lines": None}


def _first_sentence(engine: Engine) -> str:
    file = built_in_file(engine.package)
    docstring = ast.get_docstring(ast.parse(file.read_bytes())) if file else None
    return (docstring or "").partition("\n")[0].partition(". ")[0].removesuffix(".") + "."


def colours(solvers: Iterable[str]) -> dict[str, str]:
    """Give each solver a colour of its own. A built-in engine always has the same one."""
    solvers = list(solvers)
    taken = {BUILT_IN[name].colour for name in solvers if name in BUILT_IN}
    spare = (colour for colour in _spare_colours() if colour not in taken)
    return {name: BUILT_IN[name].colour if name in BUILT_IN else next(spare) for name in solvers}


def _spare_colours() -> Iterator[str]:
    yield from SPARE_COLOURS
    yield from ("#00D5C0", "#0B5D1E", "#F0D800", "#1F4BFF")
    for step in count():  # the golden ratio keeps successive hues apart
        red, green, blue = hls_to_rgb(step * 0.618034 % 1, (0.3, 0.5, 0.7)[step % 3], 0.6)
        yield "#" + "".join(f"{round(255 * part):02X}" for part in (red, green, blue))
