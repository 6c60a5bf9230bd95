"""Which instances an experiment has, and which solvers meet them. Bad input is found here, before any run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from backbench.catalog import PROBLEMS, Solver, SolverChoice, choose_solvers, choose_task, load_problem
from backbench.contract import Task
from backbench.errors import InputError, blaming
from backbench.instances import families_with, generated_case, parse_params, parse_value, read_cases
from backbench.problem import Problem
from backbench.records import Case

from .settings import MAX_RUNS, Settings

# Each size up to 16, where searches grow exponentially, and then ten steps to each power of ten.
AUTO_SIZES = (
    *range(1, 17),
    *(20, 25, 32, 40, 50, 64, 80),
    *(step * scale for scale in (1, 10) for step in (100, 125, 160, 200, 250, 320, 400, 500, 640, 800)),
    10_000,
)


@dataclass(frozen=True)
class Series:
    """Instances of one problem and task: a family at its sizes, or what came from files."""

    problem: Problem[Any]
    task: Task
    solvers: list[Solver]
    cases: list[Case] = field(default_factory=list)
    growth: "Growth | None" = None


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
    settings: Settings,
    solvers: Sequence[SolverChoice],
    extra: Sequence[SolverChoice],
    instances: Sequence[Any],
) -> list[Series]:
    if settings.problem is None:
        return _default_suite(settings, solvers, bool(extra or instances))
    problem = load_problem(settings.problem)
    task = choose_task(problem, settings.task)
    chosen = choose_solvers(problem, [*(solvers or problem.solvers), *extra])
    if not chosen:
        raise InputError(f"{problem.name} lists no solvers; add one with --with")
    if not settings.files and not instances:
        return list(_generated(problem, task, chosen, settings))
    if settings.family or settings.sizes or settings.sweep:
        raise InputError("--family, --sizes and --sweep generate instances, so they do not go with files")
    params = parse_params(settings.params)
    cases = read_cases(problem, task, settings.files, params)
    cases += [given_case(problem, task, instance, f"given#{number}") for number, instance in enumerate(instances)]
    return [Series(problem, task, chosen, cases)]


def given_case(problem: Problem[Any], task: Task, given: Any, name: str) -> Case:
    """From an instance, or a dictionary of its fields."""
    with blaming(name):
        instance = problem.instance(**(given if isinstance(given, Mapping) else problem.fields_of(given)))
    return Case(task, instance, name, "given", problem.size_of(instance))


def _default_suite(settings: Settings, solvers: Sequence[SolverChoice], has_extras: bool) -> list[Series]:
    has_sizes = settings.sizes not in ([], "auto")
    if has_extras or has_sizes or settings.files or settings.family or settings.params or settings.sweep:
        raise InputError("name a problem: files, --family, --sizes, --param, --sweep and --with each need one")
    suite: list[Series] = []
    for problem in map(load_problem, PROBLEMS):
        chosen = choose_solvers(problem, solvers or problem.solvers)
        if any(solver.kind != "listed" for solver in chosen):
            raise InputError("name the problem that your solver is for")
        for task in problem.tasks:
            if settings.task in (None, task):
                suite += _generated(problem, task, chosen, settings)
    if not suite:
        raise InputError(f"unknown task: {settings.task!r}; choose from find, count, optimize")
    return suite


def _generated(problem: Problem[Any], task: Task, solvers: list[Solver], settings: Settings) -> Iterator[Series]:
    for name, values in settings.sweep.items():
        if name in settings.params or not values:
            raise InputError(f"cannot sweep {name}: it needs values, and no --param of that name")
    params = parse_params(settings.params)
    usual = [name for name, family in problem.families.items() if family.default_sizes(task)]
    families = families_with(problem, settings.family or usual or problem.families, [*params, *settings.sweep])
    if left_out := set(settings.family) - set(families):
        families_with(problem, left_out, [*params, *settings.sweep])  # raises, naming the parameter
    sweeps = [
        dict(zip(settings.sweep, values))
        for values in product(*(map(_sweep_value, dict.fromkeys(each)) for each in settings.sweep.values()))
    ]
    sizes = {name: _sizes(problem, name, task, settings) for name in families}
    if not any(sizes.values()) or (settings.family and not all(sizes.values())):
        name = next(name for name in families if not sizes[name])
        raise InputError(f"give --sizes that the family {name} has: {problem.families[name].offered_sizes}")
    count = sum(len(sizes[name]) * (settings.seeds if problem.families[name].seeded else 1) for name in sizes)
    if (runs := count * len(sweeps) * len(solvers) * settings.repeat) > MAX_RUNS:
        raise InputError(f"that makes {runs:,} runs; the limit for one experiment is {MAX_RUNS:,}")
    for name, swept in product(filter(sizes.get, families), sweeps):
        growth = Growth(name, settings.seeds, params, swept, sizes[name])
        if settings.sizes == "auto":
            growth.cases(problem, task, growth.sizes[0])  # a bad parameter shows here
            yield Series(problem, task, solvers, growth=growth)
        else:
            yield Series(
                problem,
                task,
                solvers,
                [c for size in growth.sizes for c in growth.cases(problem, task, size)],
            )


def _sweep_value(typed: str) -> Any:
    if isinstance(value := parse_value(typed), list | dict):
        raise InputError(f"a swept value must be a number or a word, not {typed}")
    return value


def _sizes(problem: Problem[Any], name: str, task: Task, settings: Settings) -> list[int]:
    family = problem.families[name]
    if settings.sizes == "auto":
        least = min(family.default_sizes(task), default=4)
        return [size for size in AUTO_SIZES if size >= least and family.has_size(size)]
    return [size for size in settings.sizes or family.default_sizes(task) if family.has_size(size)]
