"""What the framework needs to know about a problem, built in or a user's own."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from .contract import Solve, Task
from .records import Known, Notation
from .values import Assignment, Goal, Number

if TYPE_CHECKING:
    from backbench.formats.source import Reader

Instance = TypeVar("Instance")


@dataclass(frozen=True)
class Family(Generic[Instance]):
    """Instances of any size: `generate(size, rng, *, parameter=default, ...)`."""

    generate: Callable[..., Instance]
    sizes: Sequence[int] | Mapping[Task, Sequence[int]] = ()
    """The default sizes, for all tasks or for each. Without any, only `check` uses the family unasked."""
    smallest: int = 1
    step: int = 1
    """The family has the sizes smallest, smallest + step, and so on."""
    seeded: bool = True
    """False if there is one instance of each size."""

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """The generator's parameters after size and rng, with their defaults."""
        declared = list(inspect.signature(self.generate).parameters.values())
        return {parameter.name: parameter.default for parameter in declared[2:]}

    def default_sizes(self, task: Task) -> Sequence[int]:
        return self.sizes.get(task, ()) if isinstance(self.sizes, Mapping) else self.sizes

    @property
    def offered_sizes(self) -> str:
        return ", ".join(str(self.smallest + self.step * index) for index in range(3)) + " and so on"

    def has_size(self, size: int) -> bool:
        return size >= self.smallest and (size - self.smallest) % self.step == 0


class Completion(NamedTuple):
    """The result of a costly check, of a solution that may give only some of the variables."""

    solution: Assignment | None
    """The whole solution if it is valid, what was given if it is not, and None if that could not be decided."""
    value: Number = 0
    complaint: str = ""
    """Why it is invalid, or undecided."""


@dataclass(frozen=True, kw_only=True)
class Problem(Generic[Instance]):
    """A problem: an instance type, a checker and solvers. The rest is optional."""

    name: str
    instance: type[Instance]
    """A frozen dataclass of JSON values. It raises ValueError on bad fields."""
    families: Mapping[str, Family[Instance]] = field(default_factory=dict)
    """The generators. A problem that has only files needs none."""
    variables: Sequence[str] = ()
    """With these names a solution is a dictionary, such as `{"start": [0, 3, 5]}`. Without, it is a list of integers.

    A value may be a number, a Boolean, a string, None, a set, or lists of these, which arrive as tuples. If there is
    only one variable, a solver may also report its list alone.
    """
    check: Callable[[Instance, Any], str | None]
    """What is wrong with a solution, or None. It must share no logic with any solver."""
    solvers: Mapping[str, Solve | str] = field(default_factory=dict)
    """By name: a solver, or the name of a module with a `solve`. `check` asks the first ones first."""
    tasks: tuple[Task, ...] = ("find",)
    """The first is the default."""
    task_fields: Mapping[str, tuple[Task, ...]] = field(default_factory=dict)
    """Fields that are None by default, with the tasks that need them. Other tasks' generated instances have None."""
    objective: Callable[[Instance, Any], Number] | None = None
    """What a valid solution is worth, as an int or a float."""
    minimize: bool = False
    tolerance: float | None = None
    """Objective values that differ by no more than this share count as equal.

    By default that is one part in a million, a float may be rounded to six digits as C prints it, and whole numbers are
    compared exactly. With 0, or an `objective` that is annotated `-> int`, all values must be whole, and so a solver's
    bound of 6.2 can be rounded to 7. Values below 1e-9 count as 0, so give a tiny probability as its logarithm.
    """

    size: Callable[[Instance], int] | None = None
    """The size of an instance read from a file."""
    canonical: Callable[[Instance, Any], Any] | None = None
    """One form for all the ways of writing a valid solution, where they count once."""
    brute_force: Callable[[Instance], Iterable[Any] | None] | None = None
    """Every solution, or None if that would be slow. If the only task is `optimize`, one best is enough."""
    known: Callable[[Instance, Task], Known | None] | None = None
    """A published answer."""
    trivial: Callable[[Instance], Iterable[Any]] | None = None
    """A few quick guesses. Past the reach of brute force, those that pass the checker refute any worse answer."""
    shrink: Callable[[Instance], Iterable[Instance]] | None = None
    """Instances that are one step simpler, boldest step first."""
    mutate: Callable[[Instance, Random], Instance] | None = None
    """An instance of the same size with a small random change, for `worst` to climb by."""
    quirks: Callable[[Instance], Mapping[str, bool]] | None = None
    """For each edge case, simplest first, whether the instance is one. An instance that is none is ordinary."""
    remarks: tuple[str, ...] = ()
    """The edge cases that most solvers are not meant for. `check` reports a fault on one, but still passes."""

    read: "Reader | None" = None
    """The instances in a file that is not JSON, and whose format the user did not name."""
    formats: Mapping[str, "Reader"] = field(default_factory=dict)
    """The readers that --format can name."""
    describe: Callable[[Instance, Notation], str] | None = None
    """The size of an instance in words, to say how a file was read."""
    decimals: tuple[tuple[str, ...], ...] = ()
    """Groups of fields that share a unit and may be decimals in a file. The first has the answer's unit."""
    text: Callable[[Instance], str] | None = None
    """What an external program reads. JSON by default."""
    show: Callable[[Instance, Any, Notation], str] | None = None
    """A valid solution as text for people."""
    draw: Callable[[Instance, Any, Notation], str] | None = None
    """A valid solution as SVG."""
    sketch: Callable[[Instance], str] | None = None
    """An instance without a solution as SVG."""
    complete: Callable[[Instance, Sequence[Assignment], float], Iterator[list[Completion]]] | None = None
    """Set for a model: checks solutions in order, within so many seconds, and yields the results a batch at a time.

    It is costly, so it is called after a run, in place of `check` and `objective`.
    """
    files: tuple[Path, ...] = ()
    """Set for a model: its file, and then those that it includes."""
    reference: str = ""
    """Set by the catalog: the built-in name or the file from which a worker loads this problem."""

    def __post_init__(self) -> None:
        if not self.tasks or not set(self.tasks) <= {"find", "count", "optimize"}:
            raise ValueError(f"tasks must be among find, count and optimize, not {self.tasks!r}")
        if "optimize" in self.tasks and self.objective is None:
            raise ValueError("the task optimize needs an objective")
        if not all(isinstance(family, Family) for family in self.families.values()):
            raise ValueError("families must map names to Family(generate, sizes)")
        if not hasattr(self.instance, "__dataclass_fields__"):
            raise ValueError("instance must be a dataclass")
        if isinstance(self.variables, str) or not all(isinstance(name, str) for name in self.variables):
            raise ValueError(f'variables must be a list of names, such as ["start"], not {self.variables!r}')
        if self.tolerance is not None and not 0 <= self.tolerance < 1:
            raise ValueError(f"tolerance must be a share from 0 to below 1, such as 1e-6, not {self.tolerance!r}")

    @cached_property
    def goal(self) -> Goal:
        is_whole = getattr(self.objective, "__annotations__", {}).get("return") in (int, "int")
        return Goal(self.minimize, 0 if is_whole and self.tolerance is None else self.tolerance)

    @cached_property
    def field_names(self) -> tuple[str, ...]:
        return tuple(field.name for field in fields(self.instance) if field.init)  # type: ignore[arg-type]

    @property
    def format_names(self) -> list[str]:
        return list(dict.fromkeys([*self.formats, "json"]))

    def fields_of(self, instance: Instance) -> dict[str, Any]:
        """The instance as the object in its JSON file."""
        return {name: getattr(instance, name) for name in self.field_names}

    def require_fields(self, instance: Instance, task: Task) -> None:
        """Raise ValueError if the instance lacks a field that the task needs."""
        for name, tasks in self.task_fields.items():
            if task in tasks and getattr(instance, name) is None:
                raise ValueError(f"the task {task} needs {name}; give it in the instance, or pass --param {name}=VALUE")

    def size_of(self, instance: Instance) -> int | None:
        return self.size(instance) if self.size else None

    def is_better(self, value: Number, than: Number) -> bool:
        """Whether a value is better by any amount. Only `goal.beats` is evidence against a solver."""
        return value < than if self.minimize else value > than
