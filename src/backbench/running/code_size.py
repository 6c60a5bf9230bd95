"""Counts what a solver cost to write: the lines of its own file and of the helpers beside it that it imports."""

import ast
import io
import tokenize
from collections.abc import Iterator
from pathlib import Path

from .python_files import import_root, package_folder

OWN_PACKAGES = ("backbench.handwritten", "backbench.models")
NOT_CODE = (tokenize.COMMENT, tokenize.ENCODING)


def built_in_file(module: str) -> Path | None:
    """Return the file of a module under `handwritten/` or `models/`, without importing it."""
    for package in OWN_PACKAGES:
        if module.startswith(f"{package}."):
            return _module_file(package_folder(package), module.removeprefix(f"{package}."))
    return None


def lines_of_code(entry: Path) -> int | None:
    """Count the lines in a Python file and its helpers, without blank lines, comments and docstrings.

    Libraries and backbench's own adapters are not counted. Returns None if a file cannot be read as Python.
    """
    counts, waiting = dict[Path, int](), [entry := entry.resolve()]
    while waiting:
        if (path := waiting.pop()) not in counts:
            try:
                tree = ast.parse(source := path.read_bytes())
            except (OSError, SyntaxError, ValueError):
                return None
            counts[path] = _count(source, tree)
            waiting += filter(None, _imported_files(tree, path, entry))
    return sum(counts.values())


def _count(source: bytes, tree: ast.Module) -> int:
    docstrings = {
        (node.lineno, node.end_lineno)
        for node in ast.walk(tree)
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)
    }
    lines: set[int] = set()
    for token in tokenize.tokenize(io.BytesIO(source).readline):
        first, last = token.start[0], token.end[0]
        is_docstring = token.type == tokenize.STRING and (first, last) in docstrings
        if token.string.strip() and token.type not in NOT_CODE and not is_docstring:
            lines.update(range(first, last + 1))
    return len(lines)


def _imported_files(tree: ast.Module, path: Path, entry: Path) -> Iterator[Path | None]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            level, names = 0, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            # `from a import b` names the module a, and perhaps the module a.b.
            level, base = node.level, node.module or ""
            names = [base, *(f"{base}.{alias.name}" for alias in node.names)]
        else:
            continue
        for name in names:
            if level:
                yield _module_file(path.joinpath(*[".."] * level).resolve(), name)
            else:
                yield built_in_file(name) or _helper_file(name, entry)


def _helper_file(name: str, entry: Path) -> Path | None:
    """Return the file of an absolute import, if it is the user's own and no library."""
    root, top = import_root(entry), name.partition(".")[0]
    package = entry.relative_to(root).parts[0]
    # An installed package has every library for a neighbour.
    is_installed = package == "backbench" or root.name.endswith("-packages")
    if top == "backbench" or (is_installed and top != package):
        return None
    return _module_file(entry.parent, name) or _module_file(root, name)


def _module_file(folder: Path, name: str) -> Path | None:
    stem = folder.joinpath(*name.split("."))
    candidates = [stem / "__init__.py", *([Path(f"{stem}.py")] if name else [])]
    return next((path.resolve() for path in candidates if path.is_file()), None)
