"""`backbench generate --cases`: input and output files for an online judge."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from backbench.as_written import layout_writer
from backbench.catalog.cases import parse_params, to_text, write_instance
from backbench.catalog.options import check_count, names, typed_params
from backbench.catalog.problems import choose_task, load_problem
from backbench.catalog.solver_names import choose_solvers
from backbench.core.errors import InputError, counted
from backbench.core.problem import Problem
from backbench.core.records import Answer, Case, Limits
from backbench.core.writing import remove_stale, require_replaceable, write_file
from backbench.running.supervisor import Supervisor
from backbench.searches.examiner import Examiner
from backbench.searches.scope import ORDINARY, Scope
from backbench.searches.supply import Supply, supply_and_scope

MAX_CASES = 1000
LARGEST_SIZE = 14
DRAWS_FOR_EACH_CASE = 30
MAX_UNCONFIRMED = 10


def write_cases(
    problem: str,
    count: int,
    out: Path | None,
    *,
    format: str | None = None,
    task: str | None = None,
    size: int | None = None,
    family: str | None = None,
    seed: int | None = None,
    params: Mapping[str, Any] | None = None,
    within: list[str] | None = None,
) -> list[Path]:
    """Write `count` different instances as NN.in, each with its confirmed answer as NN.out. Returns the inputs."""
    check_count("--cases", count, MAX_CASES)
    if not out:
        raise InputError("--cases needs --out, the folder for the files")
    paths = [out / f"{number:0{max(2, len(str(count)))}}.in" for number in range(1, count + 1)]
    files = [file for path in paths for file in (path, path.with_suffix(".out"))]
    require_replaceable(files)
    definition, values = load_problem(problem), parse_params(typed_params(params))
    chosen_task = choose_task(definition, task)
    supply, scope = supply_and_scope(definition, chosen_task, names(family), values, seed or 0, [], names(within))
    if not family and not values:  # a family or a field that the user chose may well be an edge case
        scope = replace(scope, kind=ORDINARY)
    write = _writer(definition, format, supply.sample[0].instance if supply.sample else None)
    written = list(islice(_with_answers(definition, _different(supply, scope, size, count), write), count))
    if len(written) < count:
        found = counted(len(written), "different instance")
        raise InputError(f"found only {found} that the layout can hold and whose answer is confirmed; ask for fewer")
    for path, (text, answer) in zip(paths, sorted(written, key=lambda each: len(each[0]))):
        write_file(path, text)
        write_file(path.with_suffix(".out"), f"{answer}\n")
    for file in {*out.glob("[0-9]*.in"), *out.glob("[0-9]*.out")} - {*files}:  # of an earlier, larger set
        remove_stale(file)
    return paths


def _writer(problem: Problem[Any], format: str | None, example: Any) -> Callable[[Any], str | None]:
    """Return a function that gives an instance as text, or None if the layout has no place for some of it."""
    if format is None or format in problem.format_names or example is None:
        return partial(write_instance, problem, format=format) if format else partial(to_text, problem)
    return layout_writer(problem, format, example)


def _different(supply: Supply, scope: Scope, size: int | None, count: int) -> Iterator[Case]:
    """Yield different instances, taking the families and the sizes in turn."""
    sizes = supply.sizes_for(scope)
    has_range = "n" in scope.ranges
    streams = [
        (family, each)
        for family in sizes
        for each in ([size] if size is not None else sizes[family])
        if supply.problem.families[family].has_size(each) and (size or has_range or each <= LARGEST_SIZE)
    ]
    streams.sort(key=lambda stream: (stream[1] + list(sizes).index(stream[0])) % len(sizes))
    seen = set()
    for number in range(DRAWS_FOR_EACH_CASE * count):
        for family, each in streams:
            case = supply.draw(family, each, number)
            if scope.admits(case.instance) and repr(case.instance) not in seen:
                seen.add(repr(case.instance))
                yield case


def _with_answers(
    problem: Problem[Any], cases: Iterator[Case], write: Callable[[Any], str | None]
) -> Iterator[tuple[str, Answer]]:
    if not (solvers := choose_solvers(problem, problem.solvers)):
        raise InputError(f"{problem.name} lists no solver to find the answers")
    with Supervisor() as supervisor:
        examiner, unconfirmed = Examiner(problem, supervisor, Limits(), solvers[1:]), 0
        for case in cases:
            if unconfirmed == MAX_UNCONFIRMED:
                return
            if (text := write(case.instance)) is None:
                continue
            trial = examiner.examine(case, solvers[:1])
            if trial.findings or examiner.refuted:
                raise InputError(
                    f"the answers to {case.name} disagree, so nothing was written; run check on the solvers"
                )
            if trial.corroborated and trial.runs[0].answer is not None:
                yield text, trial.runs[0].answer
            else:
                unconfirmed += 1
