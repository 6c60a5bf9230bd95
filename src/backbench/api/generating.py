"""`backbench generate`: one instance of a family, as text."""

from pathlib import Path
from typing import Any

from backbench.catalog.cases import to_text, write_instance
from backbench.catalog.picking import pick_case
from backbench.catalog.problems import load_problem
from backbench.core.errors import InputError
from backbench.core.writing import require_replaceable, write_file


def generate(problem: str, format: str | None, text: bool, out: str | Path | None, **which: Any) -> str:
    """Return the instance in a format, in the form that programs read, or else as JSON. Save it as `out`, if given."""
    if format and text:
        raise InputError("give --format or --text, but not both")
    require_replaceable([Path(out)] if out else [])
    definition = load_problem(problem)
    instance = pick_case(definition, **which)[0].instance
    written = to_text(definition, instance) if text else write_instance(definition, instance, format or "json")
    if out:
        write_file(Path(out), written)
    return written
