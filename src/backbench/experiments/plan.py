"""Plans which instances an experiment has, and which solvers meet them. Bad input is found here, before any run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, product
from math import prod
from typing import Any, get_args

from backbench.catalog.cases import families_with, generated_case, given_case, parse_params, parse_value
from backbench.catalog.engines import ENGINES, missing_engines
from backbench.catalog.instance_files import read_files
from backbench.catalog.known_values import with_known_values
from backbench.catalog.options import check_total_size
from backbench.catalog.problems import PROBLEMS, built_in_solvers, choose_task, load_problem
from backbench.catalog.solver_names import SOLVER_FORM, SolverChoice, choose_solvers, read_choices
from backbench.catalog.solvers import Solver
from backbench.core.contract import Task
from backbench.core.errors import InputError, unknown
from backbench.core.input_limits import MAX_RUNS
from backbench.core.problem import Problem
from backbench.core.records import Case, FileNote

from .settings import Settings
from .suite import CHECKED_SIZES, HEADLINES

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
    notes: Sequence[FileNote] = ()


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
) -> list[Series]:
    series = _series(settings, solvers, extra, instances)
    return _with_known_values(series, settings.known, settings) if settings.known else series


def _with_known_values(series: list[Series], path: str, settings: Settings) -> list[Series]:
    if settings.problem is None or settings.sizes == "auto" or series[0].task != "optimize":
        raise InputError("--known needs a problem with the task optimize, and does not go with --sizes auto")
    cases = [case for each in series for case in each.cases]
    cases, note = with_known_values(series[0].problem, cases, path, settings.decimal)
    remaining = iter(cases)
    first, *others = (replace(each, cases=list(islice(remaining, len(each.cases)))) for each in series)
    return [replace(first, notes=[*first.notes, note]), *others]


def _series(
    settings: Settings, solvers: Sequence[SolverChoice], extra: Sequence[SolverChoice], instances: Sequence[Any]
) -> list[Series]:
    if (settings.format or settings.decimal) and not settings.files:
        raise InputError("--format and --decimal say how to read files, so they need some")
    if settings.problem is None:
        return _default_suite(settings, solvers, bool(extra or instances))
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
    cases = files.cases + [given_case(problem, task, each, f"given#{number}") for number, each in enumerate(instances)]
    _check_runs(len(cases) * len(chosen) * settings.repeat)
    return [Series(problem, task, chosen, cases, notes=files.notes)]


def solvers_in(series: Sequence[Series]) -> dict[Solver, Problem[Any]]:
    """Return each solver of a plan once, with a problem that it runs on."""
    return {solver: each.problem for each in series for solver in each.solvers}


def remarks(settings: Settings, series: Sequence[Series], *, has_seeds: bool) -> Iterator[str]:
    """Say how each file was read, and what the user might expect but the plan leaves out."""
    yield from (str(note) for each in series for note in each.notes)
    if not settings.solvers:
        problems = {each.problem.reference: None for each in series if each.problem.reference in PROBLEMS}
        yield from {f"{advice}.": None for name in problems for advice in missing_engines(name).values()}
    families = (each.problem.families[each.growth.family if each.growth else each.cases[0].family] for each in series)
    if has_seeds and settings.seeds > 1 and not any(family.seeded for family in families):
        yield "--seeds adds nothing, as there is only one instance of each size; --repeat times it again."


def _check_runs(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"that makes {runs:,} runs; the limit for one experiment is {MAX_RUNS:,}")


def _default_suite(settings: Settings, solvers: Sequence[SolverChoice], has_extras: bool) -> list[Series]:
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
    suite: list[Series] = []
    for problem in map(load_problem, PROBLEMS):
        fitting = [each for each in choices if each.source in problem.solvers]
        chosen = choose_solvers(problem, fitting if choices else problem.solvers)
        for task in problem.tasks:
            if chosen and settings.task in (None, task):
                suite += _part_of_suite(problem, task, chosen, settings)
    if not suite:
        raise InputError(f"no problem of {' or '.join(map(str, choices))} has the task {settings.task}")
    return suite


def _part_of_suite(problem: Problem[Any], task: Task, solvers: list[Solver], settings: Settings) -> Iterator[Series]:
    """Yield a problem's series for one task. The headline family grows under the chosen task, or else the first."""
    has_headline = settings.sizes == "suite" and task == choose_task(problem, settings.task)
    for name in _usual_families(problem, task):
        sizes = "auto" if has_headline and name == HEADLINES[problem.name] else settings.sizes
        yield from _generated(problem, task, solvers, replace(settings, family=[name], sizes=sizes))


def _usual_families(problem: Problem[Any], task: Task) -> list[str]:
    return [name for name, family in problem.families.items() if family.default_sizes(task)]


def _generated(problem: Problem[Any], task: Task, solvers: list[Solver], settings: Settings) -> Iterator[Series]:
    for name, values in settings.sweep.items():
        if name in settings.params or not values:
            raise InputError(f"cannot sweep {name}: it needs values, and no --param of that name")
    params = parse_params(settings.params)
    usual = _usual_families(problem, task)
    families = families_with(problem, settings.family or usual or problem.families, [*params, *settings.sweep])
    if left_out := set(settings.family) - set(families):
        families_with(problem, left_out, [*params, *settings.sweep])  # raises, naming the parameter
    sizes = {name: _sizes(problem, name, task, settings) for name in families}
    if not any(sizes.values()) or (settings.family and not all(sizes.values())):
        name = next(name for name in families if not sizes[name])
        raise InputError(f"give --sizes that the family {name} has: {problem.families[name].offered_sizes}")
    swept_values = [
        [_sweep_value(name, each) for each in dict.fromkeys(typed)] for name, typed in settings.sweep.items()
    ]
    each_size = {
        name: prod(map(len, swept_values)) * (settings.seeds if problem.families[name].seeded else 1) for name in sizes
    }
    _check_runs(sum(len(sizes[name]) * each_size[name] for name in sizes) * len(solvers) * settings.repeat)
    if settings.sizes != "auto":
        check_total_size(sum(sum(sizes[name]) * each_size[name] for name in sizes))
    for name, swept in product(filter(sizes.get, families), product(*swept_values)):
        growth = Growth(name, settings.seeds, params, dict(zip(settings.sweep, swept)), sizes[name])
        if settings.sizes == "auto":
            growth.cases(problem, task, growth.sizes[0])  # a bad parameter shows here
            yield Series(problem, task, solvers, growth=growth)
        else:
            # The largest first, as it is the one that may be past a limit.
            by_size = [growth.cases(problem, task, size) for size in reversed(growth.sizes)]
            yield Series(problem, task, solvers, [case for cases in reversed(by_size) for case in cases])


def _sweep_value(name: str, typed: str) -> Any:
    if isinstance(value := parse_value(name, typed), list | dict):
        raise InputError(f"a swept value must be a number or a word, not {typed}")
    return value


def _sizes(problem: Problem[Any], name: str, task: Task, settings: Settings) -> list[int]:
    family = problem.families[name]
    if settings.sizes == "auto":
        least = min(family.default_sizes(task), default=4)
        return [size for size in AUTO_SIZES if size >= least and family.has_size(size)]
    if settings.sizes == "suite":
        return sorted(family.default_sizes(task))[:CHECKED_SIZES]
    return [size for size in settings.sizes or family.default_sizes(task) if family.has_size(size)]
