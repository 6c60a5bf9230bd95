"""Tells which files are models, and in which language."""

import os

from backbench.running.python_files import existing_file

from .model import Model


def model_at(path: str) -> Model | None:
    """Return the model in a file, or None if the file is of another kind. It runs none of the file's code."""
    if path.endswith(".mzn"):
        from .minizinc import MiniZincModel
        from .minizinc_engines import require_minizinc

        existing_file(path)
        require_minizinc(path)
        return MiniZincModel(os.path.abspath(path))
    return None
