"""What a benchmark reports: a measured figure beside its goal."""

import os
from pathlib import Path
from typing import NamedTuple


class Target(NamedTuple):
    name: str
    goal: str
    measured: str
    met: bool | None
    """None where there is no goal, or nothing could be measured."""


def data_folder() -> Path | None:
    folder = os.environ.get("BACKBENCH_DATA")
    return Path(folder) if folder else None


def skipped(name: str, goal: str) -> Target:
    return Target(name, goal, "skipped: BACKBENCH_DATA is not set", None)
