"""Solutions that wait to be checked until the solver has ended."""

import pickle
import tempfile
from collections.abc import Iterator

from backbench.core.text import brief
from backbench.core.values import Assignment
from backbench.judging.evidence import as_integers, size_of

MAX_BYTES = 2 << 30
BATCH_NUMBERS = 20_000


class Backlog:
    """A queue on disk, so that it does not count towards the solver's memory."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (`drain` closes it)
        self._batch: list[tuple[object, float]] = []
        self._batches = self._numbers = 0
        self.is_full = False

    def add(self, report: object, time_s: float) -> None:
        self._batch.append((report, time_s))
        self._numbers += size_of(report) + 1
        if self._numbers > BATCH_NUMBERS:
            try:
                packed = pickle.dumps(self._batch)
            except Exception:  # a report may hold anything
                packed = pickle.dumps([(_picklable(report), when) for report, when in self._batch])
            self._file.write(packed)
            self._batch, self._batches, self._numbers = [], self._batches + 1, 0
            self.is_full = self._file.tell() > MAX_BYTES

    def drain(self) -> Iterator[tuple[object, float]]:
        with self._file as file:
            file.seek(0)
            for _ in range(self._batches):
                yield from pickle.load(file)
        yield from self._batch


def _picklable(report: object) -> object:
    return report if isinstance(report, Assignment) else as_integers(report) or brief(report)
