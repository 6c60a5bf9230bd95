"""A progress bar on standard error, shown only on a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column

from backbench.core.text import printable


@dataclass
class Bar:
    progress: Progress | None = None

    def describe(self, doing: str) -> None:
        self.advance(0, doing)

    def advance(self, steps: int, doing: str) -> None:
        if self.progress:
            self.progress.update(self.progress.task_ids[0], advance=steps, description=printable(doing))

    def reach(self, seconds: float, doing: str) -> None:
        if self.progress:
            self.progress.update(self.progress.task_ids[0], completed=seconds, description=printable(doing))

    def spend(self, seconds: float) -> None:
        if self.progress:
            self.progress.advance(self.progress.task_ids[0], seconds)


@contextmanager
def progress_bar(total: float | None, *, counted: bool = True) -> Iterator[Bar]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield Bar()
        return
    doing = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1))
    columns = [BarColumn(24), *([MofNCompleteColumn()] if counted else []), TimeElapsedColumn(), doing]
    with Progress(*columns, console=Console(stderr=True), transient=True, expand=True, refresh_per_second=4) as shown:
        shown.add_task("", total=total)
        yield Bar(shown)
