"""What a reader is told about each solver: its kind, what it is, its colour, and its lines of code."""

import ast
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from colorsys import hls_to_rgb
from itertools import count
from typing import Any

import pandas as pd

from backbench.catalog.engines import ENGINES, Engine
from backbench.core.canvas import INK, RED, SKY
from backbench.running.code_files import built_in_file, lines_of_code

HAND_WRITTEN, MODEL, OWN = "hand-written", "model", "yours"
BUILT_IN = {engine.name: engine for engine in ENGINES}
SPARE_COLOURS = (INK, RED, SKY, "#882255", "#999933", "#332288", "#999999", "#7B4B16", "#9B30FF", "#7FDB3C", "#FF1F8F")


class Roster:
    """The solvers of a table of runs. `records` are those that the experiment stored about them."""

    def __init__(self, runs: pd.DataFrame, records: Sequence[Mapping[str, Any]], *, is_picked: bool = False) -> None:
        self.is_picked = is_picked
        self._wrong = set(runs["solver"][runs["verdict"] == "wrong"])
        present = runs[["problem", "solver"]].drop_duplicates().itertuples(index=False, name=None)
        stored = {(each["problem"], each["solver"]): each for each in records}
        self._records = {key: stored.get(key) or _as_of_today(*key) for key in present}
        self._by_solver = {solver: record for (_, solver), record in self._records.items()}
        kinds = [HAND_WRITTEN, MODEL, OWN]
        self.solvers: list[str] = sorted(
            self._by_solver, key=lambda name: 0 if is_picked else kinds.index(self.kind(name))
        )
        self.colours = colours(self.solvers)

    def in_order(self, solvers: Collection[str]) -> list[str]:
        return [name for name in self.solvers if name in solvers]

    def is_wrong(self, solver: str) -> bool:
        return solver in self._wrong

    def kind(self, solver: str) -> str:
        engine = BUILT_IN.get(self._by_solver[solver]["engine"])
        return OWN if engine is None else HAND_WRITTEN if engine.is_handwritten else MODEL

    def about(self, solver: str) -> str:
        """Return a line that explains the solver."""
        record = self._by_solver[solver]
        typed = "" if record["spec"] in ("", solver) else str(record["spec"]).removesuffix(":solve")
        engine = BUILT_IN.get(record["engine"])
        return f"{_first_sentence(engine)} {typed}".strip() if engine else typed

    def line_count(self, problem: str, solver: str) -> int | None:
        return self._records.get((problem, solver), {}).get("lines")

    def lines(self, problem: str, solver: str, unit: str = "") -> str:
        lines = self.line_count(problem, solver)
        return "" if lines is None else f"{lines:,}{unit}"

    @property
    def terms(self) -> list[str]:
        """Say what the lines of code are, if there are any."""
        counted = [record for record in self._records.values() if record["lines"] is not None]
        whose = "today's code, not that which ran" if any("today" in each for each in counted) else "code"
        return [f"Lines: {whose}, in the solver's file and its helpers, without comments."] if counted else []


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
