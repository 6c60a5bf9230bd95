"""`backbench diff`: finds two stored experiments, and works out what can fairly be compared."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from backbench.analysis.changes import changes
from backbench.core.errors import InputError
from backbench.experiments.store import open_store, split_name
from backbench.report.results import Results, load_results


@dataclass(frozen=True)
class Difference:
    heading: str
    notes: list[str]
    changes: pd.DataFrame


def difference(names: Sequence[str], out: Path) -> Difference:
    """Compare two experiments: numbers, folders (their latest) or FOLDER#NUMBER. Missing ones are `out`'s latest."""
    if len(names) > 2:
        raise InputError("give at most two experiments")
    if len(names) == 1 and Path(names[0]).is_dir() and not names[0].isdecimal():
        names, out = [], Path(names[0])
    new = _load(names[1] if len(names) == 2 else f"{out}/", out)
    if not new.experiment.finished:  # its missing runs may be the very ones that hang
        raise InputError(f"experiment {new.experiment.id} in {new.out} is unfinished; finish it with --resume")
    if not names and new.experiment.id == 1:
        raise InputError(f"{out} holds only one experiment; run another, or name two folders")
    old = _load(names[0] if names else str(new.experiment.id - 1), out)

    # A name alone does not make it the same instance: a file or a parameter may have changed.
    contents = [set(zip(results.runs["instance"].tolist(), results.runs["content"].tolist())) for results in (old, new)]
    same = {name for name, _ in contents[0] & contents[1]}
    before, after = (results.runs[results.runs["instance"].isin(same)] for results in (old, new))
    if not (shared := len(_pairs(before) & _pairs(after))):
        raise InputError("these experiments have no instance and solver in common, so nothing can be compared")
    notes = [f"{results.out}: {results.unfinished}" for results in (old, new) if results.unfinished]
    only_old, only_new = (len(_pairs(results.runs)) - shared for results in (old, new))
    if only_old or only_new:
        notes.append(f"Not compared: {only_old:,} runs only in the old one, {only_new:,} only in the new.")
    if obstacle := _timing_obstacle(old, new):
        notes.append(f"Times are not compared: {obstacle}.")
    labels = [f"{results.out}#{results.experiment.id} ({results.experiment.started})" for results in (old, new)]
    found = changes(before, after, compare_times=not obstacle, improvements=old.improvements, tolerances=new.tolerances)
    return Difference(f"From {labels[0]} to {labels[1]}: {shared:,} runs in common.", notes, found)


def _pairs(runs: pd.DataFrame) -> set[tuple[str, str]]:
    return set(zip(runs["instance"].tolist(), runs["solver"].tolist()))


def _load(name: str, out: Path) -> Results:
    folder, number = (str(out), int(name)) if name.isdecimal() else split_name(name)
    with open_store(path := Path(folder) if folder else out) as store:
        return load_results(store, number, path)


def _timing_obstacle(old: Results, new: Results) -> str:
    hosts = {*old.runs["host"].unique(), *new.runs["host"].unique()}
    if old.experiment.machine != new.experiment.machine or len(hosts) > 1:
        return "the runs were made on different machines"
    for setting in ("time_limit", "memory_limit", "threads", "jobs", "cluster"):
        if old.experiment.settings[setting] != new.experiment.settings[setting]:
            return f"--{setting.replace('_', '-')} differs"
    return ""
