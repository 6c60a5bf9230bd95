"""Loading a user's Python file, and finding the neighbours that it imports."""

import ast
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType


def load_file(path: Path) -> ModuleType:
    """Run the file as a module, afresh, with its folder on the import path."""
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # last, so that a neighbour cannot shadow a library of ours
    name = path.stem
    taken = name in sys.modules and getattr(sys.modules[name], "__file__", None) != str(path)
    if taken or name in sys.stdlib_module_names or not name.isidentifier():
        name = f"user_{name.encode().hex()}"
    spec = spec_from_loader(name, SourceFileLoader(name, str(path)))
    assert spec
    module = sys.modules[name] = module_from_spec(spec)
    # Cached bytecode is trusted by size and whole second, so it can hide a quick edit.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def sources(path: Path) -> dict[str, bytes]:
    """The file and all that it imports from its folder, directly or not, by relative path."""
    found: dict[str, bytes] = {}
    waiting = [path]
    while waiting:
        file = waiting.pop()
        name = file.relative_to(path.parent).as_posix()
        if name in found or not file.is_file():
            continue
        found[name] = file.read_bytes()
        for imported in _imports(found[name]):
            waiting += [path.parent / f"{imported}.py", *(path.parent / imported).rglob("*.py")]
    return found


def _imports(source: bytes) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # loading the file will say so
        return set()
    plain = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    selective = [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
    return {name.partition(".")[0] for name in plain + selective}
