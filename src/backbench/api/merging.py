"""`backbench merge`: joins the experiments of several results folders into one."""

import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from backbench.core.errors import InputError
from backbench.experiments.merging import Merger
from backbench.experiments.store import Experiment, Store, open_store
from backbench.report.export import export, require_exportable
from backbench.report.results import Results, load_results


def merge(
    folders: Iterable[str | Path], out: str | Path, *, tell: Callable[[str], object] = lambda sentence: None
) -> Results:
    """Join all the experiments of each folder, or the one that FOLDER#NUMBER names, into a new one in `out`.

    Answers are judged across all of them. `tell`, such as `print`, hears what was left out, renamed or kept apart.
    """
    names, folder = list(map(str, folders)), Path(out)
    require_exportable(folder)
    with ExitStack() as stack:
        merger = Merger([each for name in names for each in _experiments(name, stack, tell)])
    if not merger.experiments:
        raise InputError("there is nothing to merge")
    with open_store(folder, create=True) as store:
        experiment = merger.write(store, shlex.join(["backbench", "merge", *names, "--out", str(out)]))
        for remark in sorted(merger.remarks):
            tell(remark)
        results = load_results(store, experiment.id, folder)
        export(results, folder)
    return results


def _experiments(name: str, stack: ExitStack, tell: Callable[[str], object]) -> Iterator[tuple[Store, Experiment]]:
    folder, _, number = name.rpartition("#")
    if not number.isdecimal() or Path(name).is_dir():
        folder, number = name, ""
    store = stack.enter_context(open_store(Path(folder)))
    counts = store.run_counts()
    for experiment in [store.experiment(int(number))] if number else store.experiments():
        if not experiment.solvers:
            tell(f"Left out {folder}#{experiment.id}: an older backbench made it, and kept no solutions to judge by.")
        elif experiment.id in counts:
            yield store, experiment
