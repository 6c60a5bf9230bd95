"""The records that pass between the parts: an instance to run, a run, and the judge's ruling."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from backbench.core.contract import Task
from backbench.core.values import AnySolution, Assignment, Number, as_number

Status = Literal["solved", "unproved", "timeout", "memout", "crashed", "unsupported"]
Answer = Number | Literal["yes", "no"]

STORE_NAME = "backbench.sqlite"
RESOLUTION_S = 1e-4  # a switch of process or a cold cache moves a run by this much
# Words that the tables put where a solver's label goes, so no solver may have them.
VIRTUAL_BEST, TOO_CLOSE, UNDECIDED = "virtual best", "too close to call", "undecided"
ANSWERS_ONLY = "answers-only"
"""The `cause` of a run of a model whose solutions cannot be checked, as it shares no variable with the reference."""

INSTANCE_COLUMNS = ["problem", "task", "family", "size", "seed", "instance"]
AGREEMENT_COLUMNS = [*INSTANCE_COLUMNS, "verdict", "answer", "culprits"]


class Known(NamedTuple):
    """An answer known without running a solver. `basis` names its source, as in "the published count"."""

    answer: Answer
    basis: str
    given: str = ""
    """If the answer was rounded, its published digits, such as "592.06". It then stands for all that rounds to them."""


class BestKnown(NamedTuple):
    """Published limits on an optimum: the value of the best solution known, and a bound that none can beat."""

    value: Number | None
    bound: Number | None
    basis: str
    given: tuple[str, str] = ("", "")
    """The value and the bound as they were published, perhaps rounded."""


@dataclass(frozen=True)
class Notation:
    """A file's own names and decimals, for showing the instance's plain integers as the file wrote them."""

    names: Sequence[object] = ()
    places: Mapping[str, int] = field(default_factory=dict)
    """The decimal places by which each field, and "answer", was scaled up."""
    drift: float = 0
    """How far a reader's own rounding, as of each leg of a tour, may have moved an objective from the file's."""

    def name(self, index: int) -> str:
        return str(self.names[index] if self.names else "") or str(index)

    def number(self, value: Number, unit: str = "answer") -> str:
        places = self.places.get(unit, 0)
        if isinstance(value, float):
            return f"{value / 10**places:.12g}"  # further digits are the noise of adding floats
        if not places:
            return str(value)
        whole, fraction = divmod(abs(value), 10**places)
        digits = f"{whole}.{fraction:0{places}}".rstrip("0").rstrip(".")
        return f"-{digits}" if value < 0 else digits

    def answer(self, answer: Answer | None) -> str:
        return self.number(answer) if isinstance(answer, int | float) else answer or ""

    def parse(self, text: str) -> Number | None:
        """Undo `answer`. Returns None for what is no number."""
        if not text[-1:].isdigit():
            return None
        exact = int(text) if text.isdecimal() else Fraction(text)  # a Fraction is slow, and most answers are whole
        return as_number(exact * 10 ** self.places.get("answer", 0))

    def margin(self, given: str) -> float:
        """Return how far rounding may have moved a published answer: half a unit of its last digit."""
        return 10.0 ** (self.places.get("answer", 0) + int(Decimal(given).as_tuple().exponent)) / 2 if given else 0


@dataclass(frozen=True, slots=True)
class Case:
    """An instance and a task, with where the instance came from."""

    task: Task
    instance: Any
    name: str = ""
    family: str = ""
    size: int | None = None
    seed: int | None = None
    swept: Mapping[str, Any] = field(default_factory=dict)
    known: Known | None = None
    notation: Notation = Notation()
    generated: bool = False
    best_known: BestKnown | None = None


class FileNote(NamedTuple):
    """How a file was read. For a skipped file, `format` is empty and `detail` gives the reason."""

    file: str
    format: str
    instances: int
    detail: str

    def __str__(self) -> str:
        return (f"Read {self.file} as {self.format}" if self.format else f"Skipped {self.file}") + f": {self.detail}."


@dataclass(frozen=True)
class Limits:
    time_s: float = 10.0
    memory_bytes: int = 2 << 30
    threads: int = 1


class TreeNode(NamedTuple):
    """A node of a search tree. The counts are of its whole subtree, itself included. A pruned branch has no nodes."""

    depth: int
    nodes: int
    solutions: int
    """Under `optimize`, only those that improved on the best so far."""
    no_better: int = 0
    pruned: int = 0
    label: tuple[str | int, ...] = ()
    value: Number | None = None
    """The objective of the last improving solution."""


@dataclass(frozen=True)
class Tree:
    profile: tuple[int, ...]
    """How many nodes there are at each depth."""
    nodes: tuple[TreeNode, ...]
    """The top of the tree, in search order. Nodes below it appear only in their ancestors' counts."""


@dataclass(slots=True)
class Run:
    """What one solver did on one instance. It holds facts and claims, and no verdict."""

    solver: str = ""
    repeat: int = 0
    status: Status = "timeout"
    answer: Answer | None = None
    """The solver's final answer if the run is solved, and otherwise its best so far."""
    detail: str = ""
    cause: str = ""
    """Why the run ended: "killed", "slow-checking", or the type and place of a crash."""
    nodes: int | None = None
    node_unit: str = ""
    parameters: str = ""
    """The solver's engine, and each of its parameters that was not at its default."""
    build_s: float | None = None
    time_s: float = 0.0
    cpu_s: float | None = None
    memory_mb: float | None = None
    waited_s: float | None = None
    """How much of its time the solver was ready to run, but had no core."""
    host: str = ""
    seed: int = 1
    is_exact: bool = True
    """False for a heuristic, which claims nothing by returning."""
    source: str = ""
    """Names the solver's code. Two settings of one source are one witness."""
    identity: str = ""
    """In an experiment, a hash of that code and its settings."""
    libraries: tuple[tuple[str, str], ...] = ()
    """The name and version of each library that the solver imported."""
    jobs: int = 1
    reused: int | None = None
    """The experiment that made this run, if it is an earlier one."""
    started: str = ""
    """In a merged experiment, when the experiment that made this run began. In `tune`, the seconds used by its end."""

    solution: AnySolution | None = None
    """The best, or else the first, solution that passed the checker."""
    value: Number | None = None
    """The objective of that solution."""
    trace: list[tuple[float, Number]] = field(default_factory=list)
    """The time and objective of each improvement."""
    bound: Number | None = None
    """The solver's claim that no solution is better than this."""
    bounds: list[tuple[float, Number]] = field(default_factory=list)
    """The time and value of each tighter bound."""
    flaw: str = ""
    """A sentence on what is wrong with the run's own output, such as an invalid or repeated solution."""
    flaw_kind: str = ""
    rejected: Assignment | None = None
    """The first solution that a model, as the checker, rejected."""
    distinct: int = 0
    """How many checked solutions are known to differ from each other."""
    listed: list[AnySolution] = field(default_factory=list)
    """The first of those distinct solutions, in canonical form."""
    digest: int | None = None
    """A hash of the set of solutions, if the run listed all that it counted."""
    tree: Tree | None = None
    solutions_reported: int | None = None
    """Where checks are costly and come after the run: how many solutions it reported."""
    solutions_checked: int | None = None
    """How many of those were checked."""
    unchecked: list[tuple[float, Assignment]] = field(default_factory=list)
    """The time and values of those that wait for their check. It is empty by the time the run is judged."""
    given: tuple[str, str] = ("", "")
    """For a table of best-known values that stands as a run: its answer and its bound as it wrote them."""
    drift: float = 0
    """For such a table: the `Notation.drift` of the instance, by which its values may differ from ours."""

    @property
    def has_finished(self) -> bool:
        """Whether the solver returned in time, with or without a proof."""
        return self.status in ("solved", "unproved")

    @property
    def ran_out(self) -> bool:
        return self.status in ("timeout", "memout")

    @property
    def limit(self) -> Answer | None:
        """What the run claims that nothing can beat: its answer if it is solved, and otherwise its bound."""
        return self.answer if self.status == "solved" else self.bound

    def __reduce__(self) -> tuple[Any, ...]:
        return Run, _run_fields(self)  # a third of the cost of pickling by name


_run_fields = attrgetter(*Run.__slots__)


class Verdict(NamedTuple):
    verdict: Literal["ok", "wrong", "disputed", ""]
    detail: str = ""
    kind: str = ""
    """The kind of evidence, such as "invalid" or "missed". Shrinking preserves it."""
    confirmed: bool = False
    """Whether another solver, a reference or a checked solution confirms the answer."""


@dataclass(frozen=True, slots=True)
class Ruling:
    """The judge's decision on an instance, with a verdict for each run in order."""

    verdict: Literal["agree", "disagree", "single", "unsolved"]
    right_answer: Answer | None
    culprits: tuple[str, ...]
    verdicts: tuple[Verdict, ...]
    refuted: tuple[tuple[str, str], ...] = ()
    """The name of each reference (brute force or a known value) that is wrong, with the proof."""
    best_known: Number | None = None
    """Under `optimize`, the best value that the references which stand say can be reached."""
    known_bound: Number | None = None
    """Under `optimize`, the tightest bound that they give."""
    given: tuple[str, str] = ("", "")
    """Those two as a table wrote them, where they come from one."""
    known_margin: float = 0
    """How far rounding may have moved `best_known`."""

    @property
    def refutation(self) -> str:
        return word_refutation(self.refuted)

    @property
    def answer(self) -> Answer | None:
        """The right answer, unless no solver finished."""
        return None if self.verdict == "unsolved" else self.right_answer


def word_refutation(refuted: Sequence[tuple[str, str]]) -> str:
    return "; ".join(f"{name} is itself at fault: {proof}" for name, proof in refuted)
