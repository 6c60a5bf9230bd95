"""`backbench merge`: joins the experiments of several results folders into one."""

import shlex
from collections.abc import Callable, Iterable
from pathlib import Path

from backbench.experiments.merging import Merger, open_parts
from backbench.experiments.store import open_store
from backbench.report.export import export, require_exportable
from backbench.report.results import Results, load_results


def merge(
    folders: Iterable[str | Path], out: str | Path, *, tell: Callable[[str], object] = lambda sentence: None
) -> Results:
    """Join all the experiments of each folder, or the one that FOLDER#NUMBER names, into a new one in `out`.

    Answers are judged across all of them. If it is interrupted, the new experiment is stored whole or not at all.
    `tell`, such as `print`, hears what was left out, renamed or kept apart.
    """
    names, folder = list(map(str, folders)), Path(out)
    require_exportable(folder)
    with open_parts(names, tell) as parts:
        merger = Merger(parts)
        with open_store(folder, create=True) as store:
            experiment = merger.write(store, shlex.join(["backbench", "merge", *names, "--out", str(out)]))
            try:
                for remark in sorted(merger.remarks):
                    tell(remark)
                results = load_results(store, experiment.id, folder)
                export(results, folder)
            except KeyboardInterrupt:
                command = shlex.join(["backbench", "report", str(out)])
                tell(f"Experiment {experiment.id} is stored whole, but its tables are not all written. Run: {command}")
                raise
    return results
