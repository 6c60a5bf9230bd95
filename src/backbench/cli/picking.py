"""The one instance that a command works on: from a file, or generated."""

import os
from typing import Any

from backbench.catalog.generating import families_with, generated_case, parse_params
from backbench.catalog.instance_files import read_files
from backbench.catalog.names import choose_task
from backbench.core.errors import InputError, nearest
from backbench.core.records import Case, FileNote
from backbench.problems.definition import Problem

from .options import assignments


def pick_case(
    problem: Problem[Any],
    *,
    size: int | None,
    family: str | None,
    seed: int,
    param: list[str] | None,
    task: str | None = None,
    file: str | None = None,
    format: str | None = None,
    decimal: str | None = None,
) -> tuple[Case, list[FileNote]]:
    chosen_task, params = choose_task(problem, task), parse_params(assignments(param))
    if file:
        if size is not None or family:
            raise InputError("give a file, or --size and --family, but not both")
        if file.isdigit() and not os.path.exists(file):
            raise InputError(f"there is no file {file}; for a generated instance, pass --size {file}")
        path = file if os.path.exists(file) else file.rpartition("#")[0] or file
        files = read_files(problem, chosen_task, [path], params, format, decimal)
        return _named(files.cases, file, path), files.notes
    if format or decimal:
        raise InputError("--format and --decimal say how to read a file, so they need one")
    name = families_with(problem, [family] if family else problem.families, params)[0]
    chosen = problem.families[name]
    if size is None:
        size = min(chosen.default_sizes(chosen_task), default=max(8, chosen.smallest))
    if not chosen.has_size(size):
        raise InputError(f"the family {name} has no size {size}; it has {chosen.offered_sizes}")
    return generated_case(problem, chosen_task, name, size, seed, params), []


def _named(cases: list[Case], name: str, path: str) -> Case:
    by_label = {case.name.removeprefix(path): case for case in cases}
    label = name.removeprefix(path)
    if label in by_label or (len(cases) == 1 and not label):
        return by_label.get(label, cases[0])
    if len(cases) == 1:
        raise InputError(f"{path} holds one instance; leave out {label}")
    example = path + (nearest(label, list(by_label)[:1000]) or next(iter(by_label)))
    raise InputError(f"{path} holds {len(cases):,} instances; name one, as in '{example}', or use compare for all")
