"""Finds the files that make up a program, in any language that we run."""

import os
import re
from pathlib import Path

from .building import sources_of
from .python_files import source_files

SCRIPT_SUFFIXES = (".js", ".mjs", ".cjs")
RELATIVE_IMPORT = re.compile(r"""\b(?:require|import|from)\s*(?:\(\s*)?["'`](\.\.?/[^"'`\0\n]{0,200})["'`]""")


def code_files(path: Path) -> list[Path]:
    """List a source file, and the user's files that it imports or includes, directly or not."""
    if path.suffix not in SCRIPT_SUFFIXES:
        return source_files(path) if path.suffix == ".py" else sources_of(path)
    found = [path]
    for file in found:
        names = RELATIVE_IMPORT.findall(file.read_text(errors="replace")) if file.suffix in SCRIPT_SUFFIXES else []
        # Node.js tries these endings.
        tried = [file.parent / f"{name}{end}" for name in names for end in ("", ".js", ".json", "/index.js")]
        found += sorted({each.resolve() for each in tried if os.path.isfile(each)} - {*found})
    return found
