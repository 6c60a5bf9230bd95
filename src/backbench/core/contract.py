"""The solver contract: `solve(instance, search)`.

A solver reports solutions through `search.found`. Returning claims that the search is complete: there is
no solution, the count is exact, or the best solution is optimal. A solver may return a bare answer instead:
True or False, a count, or an objective value. A file may set `TASKS` to the tasks it supports, and
`EXACT = False` if returning claims nothing. A solver's keyword-only arguments are its settings.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, NoReturn, SupportsFloat, SupportsIndex

Task = Literal["find", "count", "optimize"]
Solution = tuple[int, ...]
Label = str | int | tuple[str | int, ...]
"""A choice in a drawn tree: text, the index of an item or vertex (shown by its name), or several of these joined."""


class Stop(BaseException):
    """Raised to end a search. It is not an Exception, so that a solver's `except Exception` does not catch it."""


class Search(ABC):
    """The object passed to a solver: it holds the run's settings, and receives its solutions and node counts."""

    task: Task
    minimize: bool
    """Whether a lower objective is better."""
    threads: int
    """How many threads the solver may use."""
    memory_bytes: int
    """The run's limit on resident memory, which also counts Python and the libraries that it has loaded."""
    seed: int
    """For the solver's random choices. Each repeat has its own, from 1."""
    settings: Mapping[str, Any]
    """The user's settings that the solver does not declare itself, which its adapter passes to the engine."""
    wants_all: bool
    """Whether the user asked to see every solution, in which case a bare count is not enough."""
    wants_tree: bool
    """Whether the search is being drawn, in which case solutions that are no better are worth reporting too."""
    node_unit: str = "tree nodes"
    """What the solver counts. Set it if a node is anything but one step of a tree search."""
    parameters: str = ""
    """The engine, and each of its parameters that is not at its default. An adapter sets this, for the report."""

    @property
    @abstractmethod
    def best(self) -> Any:
        """The objective of the best solution that has been checked so far, or None."""

    @abstractmethod
    def node(self, depth: int | None = None, label: Label | None = None) -> None:
        """Count one node, and stop the search if its time is up. The root's depth is 0. `label` is the choice made."""

    @abstractmethod
    def pruned(self, depth: int, label: Label | None = None) -> None:
        """Mark a branch that a cut spared the search, at the depth that its node would have had. It is not counted."""

    @abstractmethod
    def found(self, solution: Iterable[SupportsIndex] | Mapping[str, Any]) -> None:
        """Report a solution, which is copied. Under `find` this ends the search.

        It is a list of integers or, if the problem names its variables, a dictionary such as `{"start": [0, 3, 5]}`.
        """

    @abstractmethod
    def bound(self, value: SupportsFloat) -> None:
        """Claim that no solution is better than `value`. The tightest claim is kept. Never stops the search."""

    @abstractmethod
    def add_nodes(self, count: int) -> None:
        """Count nodes in bulk. Never stops the search, so a last solution can still be reported."""

    @abstractmethod
    def check_deadline(self) -> None:
        """Stop the search if its time is up."""

    @abstractmethod
    def time_left(self) -> float:
        """Return the seconds left until the deadline."""

    @abstractmethod
    def built(self) -> None:
        """Mark the end of model building."""

    @abstractmethod
    def give_up(self) -> NoReturn:
        """End the run as `unproved`, or past the limit as a time-out. Its solutions and its bound stand."""

    @abstractmethod
    def decline(self, reason: str) -> NoReturn:
        """End the run as `unsupported`."""


Solve = Callable[[Any, Search], object]
