"""A progress bar on standard error, shown only on a terminal."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column


def printable(text: str) -> str:
    """Control characters in a name or message, spelled out so that a terminal does not obey them."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", lambda match: ascii(match[0])[1:-1], text)


@dataclass
class Bar:
    progress: Progress | None = None

    def describe(self, doing: str) -> None:
        self.advance(0, doing)

    def advance(self, steps: int, doing: str) -> None:
        if self.progress:
            self.progress.update(self.progress.task_ids[0], advance=steps, description=printable(doing))

    def move_to(self, done: float) -> None:
        if self.progress:
            self.progress.update(self.progress.task_ids[0], completed=done)


@contextmanager
def progress_bar(total: float | None, *, counted: bool = True) -> Iterator[Bar]:
    if not sys.stderr.isatty():
        yield Bar()
        return
    doing = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1))
    columns = [BarColumn(24), *[MofNCompleteColumn()] * counted, TimeElapsedColumn(), doing]
    with Progress(*columns, console=Console(stderr=True), transient=True, expand=True, refresh_per_second=4) as shown:
        shown.add_task("", total=total)
        yield Bar(shown)
