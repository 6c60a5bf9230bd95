"""Reads source text without running it: which files beside it a file mentions, and how many lines they have.

This is enough to pack a solver for a cluster, to tell a submission from its helper, and to say what a solver cost to
write. It can miss a file, so it never decides whether code has changed: `used_files` does that.
"""

import ast
import io
import os
import re
import tokenize
from collections.abc import Iterator
from pathlib import Path

from .building import C_SUFFIXES, JAVASCRIPT_SUFFIXES
from .python_files import import_root, package_folder

INCLUDE = re.compile(r'#\s*include\s*"([^"\0]{1,200})"')
RELATIVE_IMPORT = re.compile(r"""\b(?:require|import|from)\s*(?:\(\s*)?["'`](\.\.?/[^"'`\0\n]{0,200})["'`]""")
OWN_PACKAGES = ("backbench.handwritten", "backbench.models")
NOT_CODE = (tokenize.COMMENT, tokenize.ENCODING)


def code_files(path: Path) -> list[Path]:
    """List a source file, and the user's files that it imports or includes, directly or not."""
    if path.suffix == ".py":
        return _python_files(path)
    found = [path]
    for file in found if path.suffix in (*C_SUFFIXES, *JAVASCRIPT_SUFFIXES, ".java") else ():
        names = _mentioned_names(file.read_text(errors="replace"), path.suffix)
        tried = [folder / name for name in names for folder in (file.parent, path.parent)]
        found += sorted({candidate.resolve() for candidate in tried if os.path.isfile(candidate)} - {*found})
    return found


def _mentioned_names(text: str, language: str) -> list[str]:
    if language == ".java":
        words = set(re.findall(r"\b[A-Z]\w{0,99}", text)) - set(re.findall(r"\bclass\s+(\w+)", text))
        return [f"{word}.java" for word in words]
    if language in JAVASCRIPT_SUFFIXES:  # Node.js tries these endings
        return [name + end for name in RELATIVE_IMPORT.findall(text) for end in ("", ".js", ".json", "/index.js")]
    return INCLUDE.findall(text)


def _python_files(path: Path) -> list[Path]:
    root, found = import_root(path), set()
    waiting = [path, *(root / path.relative_to(root).parts[0]).rglob("*.py")]
    while waiting:
        if (file := waiting.pop()) in found or not file.is_file():
            continue
        found.add(file)
        for imported in imported_names(file.read_bytes()):
            for folder in {path.parent, root}:
                waiting += [folder / f"{imported}.py", *(folder / imported).rglob("*.py")]
    return sorted(found, key=str)


def imported_names(source: bytes) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # loading the file will report the error
        return set()
    plain = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    selective = [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
    return {name.partition(".")[0] for name in plain + selective}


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
