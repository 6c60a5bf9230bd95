"""`backbench diff`: finds two stored experiments, and says what changed from one to the other."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from backbench.analysis.changes import changes, common_instances, pairs_in, timing_obstacle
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

    before, after = common_instances(old.runs, new.runs)
    if not (shared := len(pairs_in(before) & pairs_in(after))):
        raise InputError("these experiments have no instance and solver in common, so nothing can be compared")
    notes = [f"{results.out}: {results.unfinished}" for results in (old, new) if results.unfinished]
    only_old, only_new = (len(pairs_in(results.runs)) - shared for results in (old, new))
    if only_old or only_new:
        notes.append(f"Not compared: {only_old:,} runs only in the old one, {only_new:,} only in the new.")
    if obstacle := timing_obstacle(old.experiment, new.experiment, {*old.runs["host"], *new.runs["host"]}):
        notes.append(f"Times are not compared: {obstacle}.")
    labels = [f"{results.out}#{results.experiment.id} ({results.experiment.started})" for results in (old, new)]
    found = changes(before, after, compare_times=not obstacle, improvements=old.improvements, tolerances=new.tolerances)
    return Difference(f"From {labels[0]} to {labels[1]}: {shared:,} runs in common.", notes, found)


def _load(name: str, out: Path) -> Results:
    folder, number = (str(out), int(name)) if name.isdecimal() else split_name(name)
    with open_store(path := Path(folder) if folder else out) as store:
        return load_results(store, number, path)
