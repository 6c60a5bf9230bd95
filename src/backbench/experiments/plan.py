"""Plans an experiment: which instances it has, and which solvers run on them.

`Settings` holds what the user chose. `plan` turns that into batches, each of one problem and task. Without
a problem, the plan is the default suite. Bad input is found here, before anything runs.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, product
from math import prod
from typing import Any, Literal, get_args

from backbench.catalog.cases import families_with, generated_case, given_case, parse_params, parse_value
from backbench.catalog.engines import ENGINES, missing_engines
from backbench.catalog.instance_files import read_files
from backbench.catalog.known_values import with_known_values
from backbench.catalog.models import is_model, read_model
from backbench.catalog.options import check_count, check_total_size, checked_limits
from backbench.catalog.problems import PROBLEMS, built_in_solvers, choose_task, load_problem
from backbench.catalog.solver_names import SOLVER_FORM, SolverChoice, choose_solvers, read_choices
from backbench.core.contract import Task
from backbench.core.errors import InputError, unknown
from backbench.core.input_limits import MAX_RUNS, MAX_THREADS
from backbench.core.problem import Problem
from backbench.core.records import Case, FileNote, Limits
from backbench.core.solver import Solver


@dataclass(frozen=True)
class Settings:
    """Plain JSON values, so that the store can hold them and `--resume` can compare them."""

    problem: str | None = None
    files: list[str] = field(default_factory=list)
    format: str | None = None
    decimal: str | None = None
    task: str | None = None
    family: list[str] = field(default_factory=list)
    sizes: list[int] | Literal["auto", "suite"] = field(default_factory=list)
    """With "suite", the default suite's headline families grow, and the others stay small."""
    seeds: int = 6  # the fewest pairs that can show a difference at 95%
    params: dict[str, str] = field(default_factory=dict)
    sweep: dict[str, list[str]] = field(default_factory=dict)
    solvers: list[str] = field(default_factory=list)
    with_solvers: list[str] = field(default_factory=list)
    time_limit: float = Limits.time_s
    memory_limit: int = Limits.memory_bytes
    threads: int = 1
    repeat: int = 1
    jobs: int = 1
    cluster: bool = False
    known: str | None = None
    reuse: bool = False
    tuning: dict[str, Any] | None = None
    """For `tune`: its own options and, in its final comparison, what the search found."""

    def __post_init__(self) -> None:
        check_count("--seeds", self.seeds, MAX_RUNS)
        check_count("--repeat", self.repeat, MAX_RUNS)
        check_count("--jobs", self.jobs, MAX_THREADS)
        checked_limits(self.time_limit, self.memory_limit, self.threads)
        if self.cluster and self.jobs > 1:
            raise InputError("--jobs does not go with --cluster: Dask's workers decide how many run at once")
        if self.cluster and self.reuse:
            raise InputError("--reuse does not go with --cluster, whose machines may differ; join results with merge")

    @property
    def limits(self) -> Limits:
        return Limits(self.time_limit, self.memory_limit, self.threads)


SUITE = Settings(sizes="suite", seeds=3, time_limit=0.3)
"""The default suite, which `compare` runs without a problem. With three seeds, one unlucky instance stops no solver."""
CHECKED_SIZES = 2
"""Every other family and task runs at this many of its smallest default sizes, to check agreement."""

# The family on which each problem's solvers grow: the one nearest to what its users meet, whoever wins there.
HEADLINES = {
    "queens": "empty",  # the puzzle as it is set
    "knapsack": "weak",  # what is worth more tends to cost more
    "loading": "random",  # ships have some room to spare
    "knight": "corner",  # the puzzle as it is set
    "hamilton": "planted",  # sparse, with a cycle to find; most of `threshold` is refuted by one vertex's degree
    "coloring": "random",  # as the DIMACS challenge drew them
    "tsp": "uniform",  # places on a map
    "jobshop": "square",  # as Taillard drew them
}
LARGEST_IN_SUITE = {"knight": 250}
"""A tour lists every square, so the tours of larger boards would take more space than all the other results."""

# Each size up to 16, where searches grow exponentially, and then ten steps to each power of ten.
AUTO_SIZES = (
    *range(1, 17),
    *(20, 25, 32, 40, 50, 64, 80),
    *(step * scale for scale in (1, 10) for step in (100, 125, 160, 200, 250, 320, 400, 500, 640, 800)),
    10_000,
)


@dataclass(frozen=True)
class Batch:
    """Instances of one problem and task: a family at its sizes, or what came from files."""

    problem: Problem[Any]
    task: Task
    solvers: list[Solver]
    cases: list[Case] = field(default_factory=list)
    growth: "Growth | None" = None
    notes: Sequence[FileNote] = ()
    added: Sequence[str] = ()
    """The labels of the solvers that came from `--with`."""


@dataclass(frozen=True)
class Growth:
    """A family whose instances are made as the experiment goes, for as long as a solver keeps up."""

    family: str
    seeds: int
    params: Mapping[str, Any]
    swept: Mapping[str, Any]
    sizes: Sequence[int]

    def cases(self, problem: Problem[Any], task: Task, size: int) -> list[Case]:
        seeds = range(self.seeds if problem.families[self.family].seeded else 1)
        return [generated_case(problem, task, self.family, size, seed, self.params, self.swept) for seed in seeds]


def plan(
    settings: Settings, solvers: Sequence[SolverChoice], extra: Sequence[SolverChoice], instances: Sequence[Any]
) -> list[Batch]:
    batches = _batches(settings, solvers, extra, instances)
    if extra:
        added = [solver.label for solver in choose_solvers(batches[0].problem, extra)]
        batches = [replace(batch, added=added) for batch in batches]
    return _with_known_values(batches, settings.known, settings) if settings.known else batches


def _with_known_values(batches: list[Batch], path: str, settings: Settings) -> list[Batch]:
    if settings.problem is None or settings.sizes == "auto" or batches[0].task != "optimize":
        raise InputError("--known needs a problem with the task optimize, and does not go with --sizes auto")
    cases = [case for batch in batches for case in batch.cases]
    cases, note = with_known_values(batches[0].problem, cases, path, settings.decimal)
    remaining = iter(cases)
    first, *others = (replace(batch, cases=list(islice(remaining, len(batch.cases)))) for batch in batches)
    return [replace(first, notes=[*first.notes, note]), *others]


def _batches(
    settings: Settings, solvers: Sequence[SolverChoice], extra: Sequence[SolverChoice], instances: Sequence[Any]
) -> list[Batch]:
    if (settings.format or settings.decimal) and not settings.files:
        raise InputError("--format and --decimal say how to read files, so they need some")
    if settings.problem is None:
        return _default_suite(settings, solvers, bool(extra or instances))
    if is_model(settings.problem):
        return [_of_model(settings, solvers, extra, instances)]
    problem = load_problem(settings.problem)
    task = choose_task(problem, settings.task)
    chosen = choose_solvers(problem, [*(solvers or problem.solvers), *extra])
    if not chosen:
        raise InputError(f"{problem.name} lists no solvers; add one with --with")
    if not settings.files and not instances:
        if not problem.families:
            raise InputError(f"{problem.name} has no families to generate instances from; name files or a folder")
        return list(_generated(problem, task, chosen, settings))
    if settings.family or settings.sizes or settings.sweep:
        raise InputError(
            "--family, --sizes and --sweep generate instances, so they do not go with files. Separate sizes with commas"
        )
    if settings.params and not settings.files:
        raise InputError("params are for files and families; the given instances are complete")
    files = read_files(problem, task, settings.files, parse_params(settings.params), settings.format, settings.decimal)
    given = [given_case(problem, task, instance, f"given#{number}") for number, instance in enumerate(instances)]
    cases = files.cases + given
    _check_runs(len(cases) * len(chosen) * settings.repeat)
    return [Batch(problem, task, chosen, cases, notes=files.notes)]


def _of_model(
    settings: Settings, solvers: Sequence[SolverChoice], extra: Sequence[SolverChoice], instances: Sequence[Any]
) -> Batch:
    if settings.family or settings.sizes or settings.format or settings.decimal:
        raise InputError("--family, --sizes, --format and --decimal do not go with a model; try --sweep NAME=8,9,10")
    sweep = _swept_values(settings)
    _check_runs(prod(map(len, sweep.values())))
    options: dict[str, Any] = {"params": parse_params(settings.params), "sweep": sweep, "instances": instances}
    problem, cases, notes = read_model(
        settings.problem, settings.files, settings.limits, task=settings.task, solvers=[*solvers, *extra], **options
    )
    chosen = choose_solvers(problem, [*(solvers or problem.solvers), *extra])
    _check_runs(len(cases) * len(chosen) * settings.repeat)
    return Batch(problem, cases[0].task, chosen, cases, notes=notes)


def solvers_in(batches: Sequence[Batch]) -> dict[Solver, Problem[Any]]:
    """Return each solver of a plan once, with a problem that it runs on."""
    return {solver: batch.problem for batch in batches for solver in batch.solvers}


def remarks(settings: Settings, batches: Sequence[Batch], *, has_seeds: bool) -> Iterator[str]:
    """Say how each file was read, and what the user might expect but the plan leaves out."""
    yield from (str(note) for batch in batches for note in batch.notes)
    if not settings.solvers:
        problems = {batch.problem.reference: None for batch in batches if batch.problem.reference in PROBLEMS}
        yield from {f"{advice}.": None for name in problems for advice in missing_engines(name).values()}
    families = (
        batch.problem.families[batch.growth.family if batch.growth else batch.cases[0].family] for batch in batches
    )
    if (
        has_seeds
        and settings.seeds > 1
        and (not batches[0].problem.families or not any(family.seeded for family in families))
    ):
        yield "--seeds adds nothing, as there is only one instance of each size; --repeat times it again."


def _check_runs(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"that makes {runs:,} runs; the limit for one experiment is {MAX_RUNS:,}")


def _default_suite(settings: Settings, solvers: Sequence[SolverChoice], has_extras: bool) -> list[Batch]:
    has_sizes = settings.sizes not in ([], "auto", "suite")
    if has_extras or has_sizes or settings.files or settings.family or settings.params or settings.sweep:
        raise InputError("name a problem: files, --family, --sizes, --param, --sweep and --with each need one")
    if settings.task not in (None, *get_args(Task)):
        raise unknown("task", str(settings.task), get_args(Task))
    listed = built_in_solvers()
    choices = read_choices(solvers, listed)
    for source in (choice.source for choice in choices):
        if callable(source) or SOLVER_FORM.fullmatch(source):
            raise InputError("name the problem that your solver is for")
        if source not in listed:
            advice = [engine.how_to_install for engine in ENGINES if engine.name == source]
            raise InputError(advice[0]) if advice else unknown("solver", source, listed)
    suite: list[Batch] = []
    for problem in map(load_problem, PROBLEMS):
        fitting = [choice for choice in choices if choice.source in problem.solvers]
        chosen = choose_solvers(problem, fitting if choices else problem.solvers)
        for task in problem.tasks:
            if chosen and settings.task in (None, task):
                suite += _part_of_suite(problem, task, chosen, settings)
    if not suite:
        raise InputError(f"no problem of {' or '.join(map(str, choices))} has the task {settings.task}")
    return suite


def _part_of_suite(problem: Problem[Any], task: Task, solvers: list[Solver], settings: Settings) -> Iterator[Batch]:
    """Yield a problem's batch for one task. The headline family grows under the chosen task, or else the first."""
    has_headline = settings.sizes == "suite" and task == choose_task(problem, settings.task)
    for name in _usual_families(problem, task):
        own = replace(settings, family=[name])
        if has_headline and name == HEADLINES[problem.name]:
            largest = LARGEST_IN_SUITE.get(problem.name, AUTO_SIZES[-1])
            yield from _generated(problem, task, solvers, replace(own, sizes="auto"), largest)
        else:
            yield from _generated(problem, task, solvers, own)


def _usual_families(problem: Problem[Any], task: Task) -> list[str]:
    return [name for name, family in problem.families.items() if family.default_sizes(task)]


def _generated(
    problem: Problem[Any], task: Task, solvers: list[Solver], settings: Settings, largest: int = AUTO_SIZES[-1]
) -> Iterator[Batch]:
    """Yield a batch for each family and each combination of swept values. Growing ones stop at the size `largest`."""
    params, swept_values = parse_params(settings.params), list(_swept_values(settings).values())
    usual = _usual_families(problem, task)
    families = families_with(problem, settings.family or usual or problem.families, [*params, *settings.sweep])
    if left_out := set(settings.family) - set(families):
        families_with(problem, left_out, [*params, *settings.sweep])  # raises, naming the parameter
    sizes = {name: _sizes(problem, name, task, settings, largest) for name in families}
    if not any(sizes.values()) or (settings.family and not all(sizes.values())):
        name = next(name for name in families if not sizes[name])
        raise InputError(f"give --sizes that the family {name} has: {problem.families[name].offered_sizes}")
    per_size = {
        name: prod(map(len, swept_values)) * (settings.seeds if problem.families[name].seeded else 1) for name in sizes
    }
    _check_runs(sum(len(sizes[name]) * per_size[name] for name in sizes) * len(solvers) * settings.repeat)
    if settings.sizes != "auto":
        check_total_size(sum(sum(sizes[name]) * per_size[name] for name in sizes))
    for name, swept in product(filter(sizes.get, families), product(*swept_values)):
        growth = Growth(name, settings.seeds, params, dict(zip(settings.sweep, swept)), sizes[name])
        if settings.sizes == "auto":
            growth.cases(problem, task, growth.sizes[0])  # a bad parameter shows here
            yield Batch(problem, task, solvers, growth=growth)
        else:
            # The largest first, as it is the one that may be past a limit.
            by_size = [growth.cases(problem, task, size) for size in reversed(growth.sizes)]
            yield Batch(problem, task, solvers, [case for cases in reversed(by_size) for case in cases])


def _swept_values(settings: Settings) -> dict[str, list[Any]]:
    for name, typed in settings.sweep.items():
        if name in settings.params or not typed:
            raise InputError(f"cannot sweep {name}: it needs values, and no --param of that name")
    return {name: [_sweep_value(name, text) for text in dict.fromkeys(typed)] for name, typed in settings.sweep.items()}


def _sweep_value(name: str, typed: str) -> Any:
    if isinstance(value := parse_value(name, typed), list | dict):
        raise InputError(f"a swept value must be a number or a word, not {typed}")
    return value


def _sizes(problem: Problem[Any], name: str, task: Task, settings: Settings, largest: int) -> list[int]:
    family = problem.families[name]
    if settings.sizes == "auto":
        least = min(family.default_sizes(task), default=4)
        return [size for size in AUTO_SIZES if least <= size <= largest and family.has_size(size)]
    if settings.sizes == "suite":
        return sorted(family.default_sizes(task))[:CHECKED_SIZES]
    return [size for size in settings.sizes or family.default_sizes(task) if family.has_size(size)]
