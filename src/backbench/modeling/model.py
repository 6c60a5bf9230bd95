"""The one interface to a user's model, whatever language it is written in.

A `Model` is a file. Loading it with `Data` gives a `LoadedModel`, which lists its variables and its parts, runs as its
author runs it, and solves with some values fixed and some parts left out. Checking and blame are written once, on that.

Values are as in `core.values.Assignment`: an array is a nested tuple, a set a frozenset, and an enum's member a string.
Only a worker loads a model, so the worker's limits on time and memory apply to all that it does.
"""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from typing import Any, ClassVar, Literal, NamedTuple

from backbench.core.values import Assignment, Number

Sense = Literal["satisfy", "minimize", "maximize"]
Shape = tuple[int, ...]
"""An array's length in each dimension. It is empty for a single value."""


def shape_of(value: Any) -> Shape | None:
    """Return a value's shape, or None if its rows differ in length."""
    if not isinstance(value, tuple):
        return ()
    inner = {shape_of(entry) if isinstance(entry, tuple) else () for entry in value} or {()}
    row = inner.pop()
    return None if inner or row is None else (len(value), *row)


def flattened(value: Any) -> list[Any]:
    """List an array's elements row by row. A single value is its own only element."""
    return [element for entry in value for element in flattened(entry)] if isinstance(value, tuple) else [value]


def in_rows(value: Any, shape: Sequence[int]) -> Any:
    """Give an array the shape, if it is flat and has just enough elements. Any other value stays as it is."""
    if 0 not in shape and shape_of(value) == (math.prod(shape),):
        for length in reversed(shape[1:]):
            value = tuple(value[start : start + length] for start in range(0, len(value), length))
    return value


@dataclass(frozen=True)
class Data:
    """An instance of a model's problem, as JSON values. It holds its files' text, so that it can be stored."""

    files: Sequence[Sequence[str]] = ()
    """The suffix and the text of each data file. The last is the instance's own, and any before it are shared."""
    params: Mapping[str, Any] = field(default_factory=dict)
    """Parameters from --param and --sweep. They override the files."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """All the parameters as the reference read them, for solvers that cannot read its files. See `to_plain`."""
    shapes: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """The shape of each of the reference's variables."""
    decisions: Sequence[str] = ()
    """Those of the reference's variables that make a solution."""
    tags: Mapping[str, str] = field(default_factory=dict)
    """The reference's `LoadedModel.tags`."""

    def write_files(self, folder: Path) -> list[Path]:
        """Write the data files to the folder, byte for byte as they were."""
        paths = [folder / f"data{number or ''}{suffix}" for number, (suffix, _) in enumerate(self.files)]
        for path, (_, text) in zip(paths, self.files):
            path.write_bytes(text.encode(errors="surrogateescape"))
        return paths


class Part(NamedTuple):
    """A piece of a model that can be left out. Leaving out a variable's declared domain widens it."""

    kind: Literal["constraint", "domain", "symmetry", "redundant"]
    """`symmetry` and `redundant` are constraints that the author has marked as such."""
    file: str
    line: int
    text: str
    key: int = 0
    """Tells apart the parts of one line."""
    last_line: int = 0
    """Where it ends, if that is known."""


class Indexing(NamedTuple):
    """What a model's declarations say about the sizes in its data. What they leave open is judged by lengths."""

    sizes: frozenset[str] = frozenset()
    """The parameters that give some array its length."""
    axes: Mapping[tuple[str, int], frozenset[str]] = {}
    """For an array's name and one of its axes, the sizes that it depends on."""
    domains: Mapping[str, frozenset[str]] = {}
    """For a parameter, those that its values' declared domain depends on."""


class Outcome(NamedTuple):
    status: Literal["optimal", "solution", "unsatisfiable", "unknown"]
    """`optimal` is a solution that cannot be bettered, as is any solution of a model without an objective."""
    solutions: Sequence[tuple[Assignment, Number | None]] = ()
    """The values of the decisions, and the objective if there is one. The best comes last."""
    complaint: str = ""
    """Why it is unsatisfiable or unknown, if more can be said, as in "x has no member Blue"."""


@dataclass(frozen=True)
class Model(ABC):
    """A model's file. It can be pickled, and making one runs none of the user's code."""

    path: str
    function: str = field(default="", kw_only=True)
    """What builds the model, if a script was named as FILE.py:FUNCTION."""
    is_guarded: bool = field(default=True, kw_only=True)
    """False if a script's run is to meet the known faults of its engine, as its author does."""

    description: ClassVar[str]
    """As in "a MiniZinc model"."""
    data_suffixes: ClassVar[tuple[str, ...]] = ()
    """The files of a folder that are its data. Empty for all that may be instances."""
    runs_in_worker: ClassVar[bool] = True
    """False if its engine is a program of its own."""

    @property
    def spec(self) -> str:
        """The text that names it, with the full path."""
        return f"{self.path}:{self.function}" if self.function else self.path

    @property
    def label(self) -> str:
        return Path(self.path).stem + self.spec.removeprefix(self.path)

    @abstractmethod
    def engines(self) -> list[str]:
        """List the installed engines, for `engine=all`. The main process may call this."""

    def variations(self) -> list[dict[str, Any]]:
        """List settings that give a second opinion on the engine's claims. The main process may call this."""
        return [{"engine": engine} for engine in self.engines()[1:]]

    def unmarked_settings(self) -> dict[str, Any]:
        """If it marks any symmetry breaking or redundant constraints, return settings that switch off the first."""
        return {}

    def other_engine(self, settings: Mapping[str, Any]) -> str:
        """Name the engine that the settings choose, if it surely is not the one that the model has without them."""
        return ""

    def files(self) -> list[Path]:
        """Return the model's file, and those that must travel with it. The main process may call this."""
        return [Path(self.path)]

    def parameters_in(self, suffix: str, text: str) -> set[str] | None:
        """Name the parameters that a data file sets, or return None if that is unknown. The main process may call this.

        A file that sets only what no other file sets is shared by all instances.
        """
        try:
            fields = json.loads(text) if suffix == ".json" else None
        except (ValueError, RecursionError):
            return None
        return set(fields) if isinstance(fields, dict) else None

    def instances_in(self, suffix: str, text: str) -> list[str]:
        """Return the text of each instance in a data file. The main process may call this."""
        return [text]

    def prepare(self, settings: Mapping[str, Any]) -> None:  # noqa: B027 (it is optional)
        """Do what no run should pay for, such as importing the engine. Raises InputError for a bad setting."""

    @abstractmethod
    def load(self, data: Data, settings: Mapping[str, Any]) -> "LoadedModel":
        """Give the model its data. The settings are `engine`, the engine's own, and the model's parameters.

        In a run this is on the clock, so leave for later what `run` does not need. Here and in every method of the
        result, InputError says that the model is faulty or that the data does not fit it, with the file and line.
        """

    def load_to_run(self, data: Data, settings: Mapping[str, Any]) -> "LoadedModel":
        """Load the model for `run` alone, which may be quicker, as that needs no parts."""
        return self.load(data, settings)


class LoadedModel(ABC):
    """A model with its data and settings."""

    sense: Sense
    variables: Sequence[str]
    """All that can be reported by name."""
    decisions: Sequence[str]
    """The variables that make a solution: those that are not defined by others."""
    for_output: Sequence[str] = ()
    """The variables that are only worked out from a solution, and so cannot be fixed."""
    tags: Mapping[str, str] = {}
    """For an array whose names label its indices, a letter for each: "nd" for x_n0_d1."""
    has_real_objective: bool = False
    objective_line: tuple[str, int] | None = None
    """The file and line of the objective."""
    objective_name: str = ""
    """The variable that is the objective, if one is."""
    remarks: Sequence[str] = ()
    """What else the first lines should say of it, as in "3 variables have no name"."""

    def fingerprint(self) -> str:
        """Return a hash of the model as built, if different data that builds the same one cannot have reached it."""
        return ""

    @abstractmethod
    def shapes(self) -> Mapping[str, Shape]:
        """Return the shape of each variable."""

    @abstractmethod
    def parameters(self) -> Assignment:
        """Return the data by name, as far as it is known."""

    @abstractmethod
    def parts(self) -> Sequence[Part]:
        """List the constraints and declared domains, those of included files too."""

    @abstractmethod
    def run(self, search: Any, wanted: Sequence[str]) -> None:
        """Run the model as its author does, under the solver contract: returning claims a complete search.

        Each solution goes to `search.found` as a dictionary of the `wanted` variables, with its objective, if there is
        one, under `core.values.OBJECTIVE`. `search.minimize` and bounds are in the model's own terms.
        """

    @abstractmethod
    def solve(
        self,
        fixed: Mapping[str, Any],
        without: Collection[Part] = (),
        *,
        time_s: float,
        optimize: bool = True,
        seed: int | None = None,
        count: int = 1,
        wanted: Sequence[str] = (),
    ) -> Outcome:
        """Solve with some variables fixed, and some parts left out.

        Names that the model lacks are ignored. None leaves an element free, unless it is optional and so is absent.
        A value of the wrong shape or type, or outside its domain, is `unsatisfiable`. Without `optimize`, any `count`
        solutions will do, and their objective is only reported. With a `seed`, the search takes a random order.
        The `wanted` variables are reported beside the decisions.
        """

    @abstractmethod
    def engine_text(self) -> str:
        """Name the engine that `run` uses, with its version and settings."""

    def typed(self, solution: Assignment, may_have_gaps: bool) -> Assignment:
        """Give a solver's values the types of the variables. ValueError says why they make no solution."""
        return solution

    def export(self) -> tuple[str, str] | None:
        """Return the suffix and the text of a file that the engine reads, if a bug report needs one."""
        return None

    def breach(self, part: Part, fixed: Mapping[str, Any], without: Collection[Part], time_s: float) -> str:
        """Say for which indices and values a part fails, if that can be had. `without` includes the part."""
        return ""

    def indexing(self) -> Indexing:
        return Indexing()

    def compile(self) -> set[str]:
        """Return the warnings and errors that the data brings about, in words that do not depend on its numbers."""
        return set()

    def data_file(self, names: Sequence[str]) -> tuple[str, str] | None:
        """Return the suffix and the text of a file with these parameters, if its own format is not JSON."""
        return None

    def complete(
        self, solutions: Sequence[Assignment], without: Collection[Part], time_s: float
    ) -> Iterator[list[Outcome]]:
        """Solve with each of the solutions fixed, in order. Yield the outcomes in batches, until the caller has enough.

        Marked symmetry breaking is left out, as well as `without`. Override this if many can be done at once.
        """
        deadline = perf_counter() + time_s
        left_out = [*without, *(part for part in self.parts() if part.kind == "symmetry")]
        for solution in solutions:
            yield [self.solve(solution, left_out, time_s=max(deadline - perf_counter(), 0.01))]
