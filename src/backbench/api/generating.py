"""`backbench generate`: one instance of a family as text, or many with their answers for an online judge."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from backbench.as_written import layout_writer
from backbench.catalog.cases import parse_params, write_instance
from backbench.catalog.options import check_count, names, typed_params
from backbench.catalog.picking import pick_case
from backbench.catalog.problems import choose_task, load_problem
from backbench.core.errors import InputError, counted
from backbench.core.instances import to_text
from backbench.core.problem import Problem
from backbench.core.writing import remove_stale, require_replaceable, write_file
from backbench.searches.checking import different_cases, with_answers
from backbench.searches.inputs import ORDINARY, supply_and_scope

MAX_CASES = 1000


def generate(problem: str, format: str | None, text: bool, out: str | Path | None, **which: Any) -> str:
    """Return the instance in a format, in the form that programs read, or else as JSON. Save it as `out`, if given."""
    if format and text:
        raise InputError("give --format or --text, but not both")
    require_replaceable([Path(out)] if out else [])
    definition = load_problem(problem)
    instance = pick_case(definition, **which)[0].instance
    written = to_text(definition, instance) if text else write_instance(definition, instance, format or "json")
    if out:
        write_file(Path(out), written)
    return written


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
    supply, scope = supply_and_scope(
        definition, chosen_task, families=names(family), params=values, seed=seed or 0, within=names(within)
    )
    if not family and not values:  # a family or a field that the user chose may well be an edge case
        scope = replace(scope, kind=ORDINARY)
    write = _writer(definition, format, supply.sample[0].instance if supply.sample else None)
    written = list(islice(with_answers(definition, different_cases(supply, scope, size, count), write), count))
    if len(written) < count:
        found = counted(len(written), "different instance")
        raise InputError(f"found only {found} that the layout can hold and whose answer is confirmed; ask for fewer")
    for path, (text, answer) in zip(paths, sorted(written, key=lambda pair: len(pair[0]))):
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
