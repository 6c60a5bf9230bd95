"""Picks the one instance that `solve`, `explain` and `generate` work on."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from backbench.catalog.cases import families_with, generated_case, given_case, parse_params
from backbench.catalog.instance_files import read_files
from backbench.catalog.problems import choose_task
from backbench.core.errors import InputError, nearest
from backbench.core.problem import Problem
from backbench.core.records import Case, FileNote

from .options import typed_params


def pick_case(
    problem: Problem[Any],
    file: str | Path | None = None,
    *,
    instance: Any = None,
    size: int | None = None,
    family: str | None = None,
    seed: int | None = None,
    params: Mapping[str, Any] | None = None,
    task: str | None = None,
    format: str | None = None,
    decimal: str | None = None,
) -> tuple[Case, list[FileNote]]:
    """Read, take or generate the instance. The notes say how a file was read."""
    chosen_task, values = choose_task(problem, task), parse_params(typed_params(params))
    is_generated = (size, family, seed) != (None, None, None)
    if instance is not None:
        if file or is_generated or values or format or decimal:
            raise InputError("an instance is complete, so no file, size, family, seed or params go with it")
        return given_case(problem, chosen_task, instance, "the instance"), []
    if file := str(file or ""):
        if is_generated:
            raise InputError("give a file, or --size, --family and --seed, but not both")
        if file.isdigit() and not os.path.exists(file):
            raise InputError(f"there is no file {file}; for a generated instance, pass --size {file}")
        path = file if os.path.exists(file) else file.rpartition("#")[0] or file
        files = read_files(problem, chosen_task, [path], values, format, decimal)
        return _named(files.cases, file, path), files.notes
    if format or decimal:
        raise InputError("--format and --decimal say how to read a file, so they need one")
    if not problem.families:
        raise InputError(f"{problem.name} has no families to generate an instance from; name a file")
    name = families_with(problem, [family] if family else problem.families, values)[0]
    chosen = problem.families[name]
    if size is None:
        size = min(chosen.default_sizes(chosen_task), default=max(8, chosen.smallest))
    if not chosen.has_size(size):
        raise InputError(f"the family {name} has no size {size}; it has {chosen.offered_sizes}")
    return generated_case(problem, chosen_task, name, size, seed or 0, values), []


def _named(cases: list[Case], name: str, path: str) -> Case:
    by_label = {case.name.removeprefix(path): case for case in cases}
    label = name.removeprefix(path)
    if label in by_label or (len(cases) == 1 and not label):
        return by_label.get(label, cases[0])
    if len(cases) == 1:
        raise InputError(f"{path} holds one instance; leave out {label}")
    example = path + (nearest(label, list(by_label)[:1000]) or next(iter(by_label)))
    raise InputError(f"{path} holds {len(cases):,} instances; name one, as in '{example}', or use compare for all")
