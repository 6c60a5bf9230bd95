"""Tells which files are models, and in which language."""

import os
from pathlib import Path

from backbench.running.python_files import existing_file

from .model import Model
from .scripts import script_at


def model_at(path: str) -> Model | None:
    """Return the model in a file, or in FILE.py:FUNCTION, or None if the file is of another kind. It runs no code."""
    if path.endswith(".mzn"):
        from .minizinc import MiniZincModel
        from .minizinc_engines import require_minizinc

        existing_file(path)
        require_minizinc(path)
        return MiniZincModel(os.path.abspath(path))
    file, function = (path, "") if path.endswith(".py") else path.rpartition(":")[::2]
    return script_at(Path(os.path.abspath(file)), function) if file.endswith(".py") and os.path.isfile(file) else None
