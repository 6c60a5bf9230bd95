"""What a modelling script's text says: whether it is a model, where data can go in, and whether it solves again.

Nothing here runs the script. We stop a script at its first call of `solve`, since what follows may overwrite its
author's files or open a window. So only its text can tell whether a second call would have come.
"""

import ast
import os
import re
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, dropwhile
from operator import attrgetter
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from backbench.core.errors import InputError
from backbench.running.scripts import ASSIGNMENTS, assigned_in, names_in, parse_file, top_level

SOLVE_METHODS = {"solve", "Solve", "solveAll", "SearchForAllSolutions", "SolveWithSolutionCallback"}
MODEL_MAKERS = {"CpModel", "Model", "SolverLookup"}
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
LOOPS = (ast.For, ast.While)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
BIND, WRAP = "__bind__", "__wrap__"


def tree_of(path: str | Path) -> ast.Module:
    """Return a file's syntax tree, which is shared and must not be changed."""
    return _parsed(str(path), Path(path).read_bytes())


@lru_cache(maxsize=32)
def _parsed(path: str, content: bytes) -> ast.Module:
    return parse_file(Path(path))


@lru_cache(maxsize=256)  # a run's clock is on while its script is looked at
def _nodes_in(tree: ast.AST, kinds: Any) -> list[Any]:
    return [node for node in ast.walk(tree) if isinstance(node, kinds)]


def imports_of(path: Path) -> tuple[list[Path], set[str]]:
    """Return a script with the neighbouring files that it imports, and the other modules that any of them imports."""
    files, modules = [path], set()
    for file in files:
        for node in _nodes_in(tree_of(file), ast.Import | ast.ImportFrom):
            names = [alias.name for alias in node.names]
            folder = path.parent
            if isinstance(node, ast.ImportFrom):
                names = [node.module or "", *(f"{node.module or ''}.{name}".lstrip(".") for name in names)]
                folder = file.parents[min(node.level, len(file.parents)) - 1] if node.level else folder
            for name in filter(None, names):
                stem = folder.joinpath(*name.split("."))
                found = [near for near in (Path(f"{stem}.py"), stem / "__init__.py") if os.path.isfile(near)]
                files += [near for near in found if near not in files]
                package = name.partition(".")[0]
                if not found and not any(os.path.isfile(folder / f"{package}{end}") for end in (".py", "/__init__.py")):
                    modules |= {name, package}
    return files, modules


def is_model_script(path: Path, function: str) -> bool:
    """Whether a file uses CP-SAT or CPMpy, and is neither a `Problem` nor a solver that takes `search`."""
    statements = list(top_level(tree_of(path)))
    if any(node.name == function and function not in _makers(path) for node in functions_of(tree_of(path))):
        return False  # a hand-written solver beside the model
    if any("PROBLEM" in assigned_in(node) and "Problem" in _words_in(node) for node in statements):
        return False
    if any("search" in parameters_of(node) and "found" in _words_in(node) for node in functions_of(tree_of(path))):
        return False
    modules = imports_of(path)[1]
    is_ours = any(name.partition(".")[0] == "backbench" for name in modules)
    return not is_ours and any(f"{name}.".startswith(("cpmpy.", "ortools.sat.")) for name in modules)


def mentions(path: Path, engine: str) -> bool:
    """Whether a script may choose an engine itself, as in `solver="highs"` or `CPM_highs`."""
    return any(re.search(f"[\"'_]{re.escape(engine)}", ast.unparse(tree_of(file))) for file in imports_of(path)[0])


@lru_cache(maxsize=1024)
def _words_in(tree: ast.AST) -> set[str]:
    return names_in([tree]) | {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}


# Where data can go in


def reads_command_line(path: Path) -> bool:
    files, modules = imports_of(path)
    parsers = {"argparse", "optparse", "fileinput", "click", "typer", "fire", "absl", "docopt"}
    return bool(parsers & modules) or any("argv" in _words_in(tree_of(file)) for file in files)


def functions_of(tree: ast.Module) -> list[ast.FunctionDef]:
    return [node for node in top_level(tree) if isinstance(node, ast.FunctionDef)]


def parameters_of(function: ast.FunctionDef) -> dict[str, bool]:
    """Return whether each of a function's parameters is required."""
    arguments = function.args
    positional = [*arguments.posonlyargs, *arguments.args]
    required = positional[: len(positional) - len(arguments.defaults)]
    required += [name for name, default in zip(arguments.kwonlyargs, arguments.kw_defaults) if default is None]
    return {parameter.arg: parameter in required for parameter in [*positional, *arguments.kwonlyargs]}


def builders(path: Path, names: Collection[str]) -> list[ast.FunctionDef]:
    """List the script's functions that make a model, perhaps through others, and need no more than `names`."""
    making = _makers(path)
    return [
        function
        for function in functions_of(tree_of(path))
        if function.name in making
        and all(name in names for name, is_required in parameters_of(function).items() if is_required)
    ]


def _makers(path: Path) -> set[str]:
    return _functions_that_use(MODEL_MAKERS, map(tree_of, imports_of(path)[0]))


def outermost(functions: Sequence[ast.FunctionDef]) -> list[str]:
    """Name those of the functions that none of the others uses."""
    used = {name for function in functions for name in names_in([function]) - {function.name}}
    return [function.name for function in functions if function.name not in used]


def data_names(path: Path) -> set[str]:
    """Name all that the script could take by name."""
    tree = tree_of(path)
    parameters = {name for function in functions_of(tree) for name in parameters_of(function)}
    makers = {name for function in builders(path, parameters) for name in parameters_of(function)}
    return makers | with_data(path, assigned_in(tree))[1]


def with_data(path: Path, names: Collection[str]) -> tuple[ast.Module, set[str]]:
    """Return the script changed to take data by name, and the names that it takes.

    After each top-level assignment to one of the names comes `name = __bind__("name")`. Functions that make the
    model and have any of the other names as a parameter get the decorator `__wrap__(names)`.
    """
    tree, assigned = parse_file(path), set[str]()

    def bind_in(block: list[ast.stmt]) -> None:
        for statement in list(block):
            if isinstance(statement, ast.If | ast.With | ast.Try):
                for inner in _blocks_of(statement):
                    bind_in(inner)
            elif isinstance(statement, ASSIGNMENTS) and (value := statement.value):
                # `costs = np.array(costs)` converts the data, and `edges = []` is about to be computed.
                is_empty = ast.unparse(value) in ("[]", "{}", "set()", "list()", "dict()")
                if not is_empty and (bound := assigned_in(statement) & set(names) - names_in([value])):
                    assigned.update(bound)
                    block[(at := block.index(statement)) : at + 1] = _bound(statement, bound)

    bind_in(tree.body)
    taken, makers = set(assigned), {function.name for function in builders(path, names)}
    for function in functions_of(tree):
        if function.name in makers and (given := parameters_of(function).keys() & set(names) - assigned):
            function.decorator_list.append(_at(function, f"{WRAP}({sorted(given)!r})")[0].value)  # type: ignore[attr-defined]
            taken |= given
    return tree, taken


def _bound(statement: ast.stmt, names: Iterable[str]) -> list[ast.stmt]:
    """The script's own value only shows which type it expects, so it may fail, as `int(sys.argv[1])` would."""
    bindings = "".join(f"\n{name} = {BIND}({name!r})" for name in sorted(names))
    attempt, *bound = _at(statement, f"try: pass\nexcept Exception: pass{bindings}")
    assert isinstance(attempt, ast.Try)
    attempt.body = [statement]
    return [attempt, *bound]


def _at(place: ast.AST, code: str) -> list[ast.stmt]:
    for node in ast.walk(tree := ast.parse(code)):
        ast.copy_location(node, place)
    return tree.body


def _blocks_of(statement: ast.AST) -> list[list[ast.stmt]]:
    clauses = [*getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    blocks = [getattr(statement, field, []) for field in ("body", "orelse", "finalbody")]
    return [block for block in [*blocks, *(clause.body for clause in clauses)] if block]


def _functions_that_use(words: set[str], trees: Iterable[ast.Module]) -> set[str]:
    """Name the functions and classes that use any of the words, directly or through each other."""
    definitions = [node for tree in trees for node in _nodes_in(tree, (*FUNCTIONS, ast.ClassDef))]
    uses, found = [(node.name, _words_in(node)) for node in definitions], set[str]()
    while more := {name for name, used in uses if used & (words | found)} - found:
        found |= more
    return found


# What a running script's frames are doing


def scope_of(frame: FrameType) -> ast.Module | ast.FunctionDef | None:
    """Return the module or function that a frame runs, or None for anything else, such as a comprehension."""
    code = frame.f_code
    tree = tree_of(code.co_filename)
    if code.co_name == "<module>":
        return tree
    named = [node for node in _nodes_in(tree, ast.FunctionDef) if node.name == code.co_name]
    return min((node for node in named if code.co_firstlineno <= node.lineno), key=attrgetter("lineno"), default=None)


@lru_cache(maxsize=256)
def lasting_names(scope: ast.Module | ast.FunctionDef) -> list[str]:
    """List the variables that a scope assigns outside any loop, in order. The others hold only a loop's last value."""
    stores, in_loops = [], set[str]()
    waiting: list[ast.AST] = list(scope.body)
    for node in waiting:
        if isinstance(node, LOOPS):
            in_loops |= assigned_in(node)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            stores.append((node.lineno, node.col_offset, node.id))
        elif not isinstance(node, (*FUNCTIONS, ast.ClassDef, *COMPREHENSIONS)):
            waiting += ast.iter_child_nodes(node)
    return list(dict.fromkeys(name for _, _, name in sorted(stores) if name not in in_loops))


def require_one_solve(frames: Sequence[FrameType], first_lines: Mapping[CodeType, int]) -> str:
    """Raise InputError if the script may solve again, unless it only goes on to another example, which a remark says.

    `frames` are its own at the first solve, innermost first. `first_lines` are where they were at the first variable.
    """
    trees = [tree_of(file) for file in {frame.f_code.co_filename for frame in frames}]
    solving = _functions_that_use(SOLVE_METHODS, trees)
    keeps_state = any(_nodes_in(tree, ast.Global | ast.Nonlocal) for tree in trees)
    remark = ""
    for frame in frames:
        scope, place = scope_of(frame), f"{Path(frame.f_code.co_filename).name}, line"
        if frame.f_code.co_name in ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>"):
            _refuse(f"in a loop ({place} {frame.f_lineno})")
        if not scope:
            continue
        # As in `main(first); main(second)`: one call builds and solves the model, and nothing can depend on its result.
        calls = [node.value for node in _nodes_in(scope, ast.Expr) if _holds(node, frame.f_lineno)]
        is_example = not keeps_state and first_lines.get(frame.f_code) == frame.f_lineno
        is_example &= any(isinstance(call, ast.Call) and ast.unparse(call.func) in solving for call in calls)
        for node in _what_follows(scope.body, frame):
            if _holds(node, frame.f_lineno):
                _refuse(f"in a loop ({place} {node.lineno})")
            for call in _calls_in(node):
                if getattr(call.func, "attr", "") in solving | SOLVE_METHODS or getattr(call.func, "id", "") in solving:
                    if not is_example:
                        _refuse(f"at {place} {frame.f_lineno} and again at line {call.lineno}")
                    remark = remark or f"this is its model of line {frame.f_lineno}, not that of line {call.lineno}"
    return remark


def _refuse(where: str) -> None:
    raise InputError(
        f"it solves several times, {where}, so it is not one model, and its first model may not be the problem. "
        "Name a function that builds the whole model, as FILE.py:FUNCTION"
    )


def _holds(node: ast.stmt | ast.expr, line: int) -> bool:
    return node.lineno <= line <= (node.end_lineno or node.lineno)


def _calls_in(node: ast.AST) -> Iterator[ast.Call]:
    if not isinstance(node, (*FUNCTIONS, ast.ClassDef)):
        if isinstance(node, ast.Call):
            yield node
        for child in ast.iter_child_nodes(node):
            yield from _calls_in(child)


def _what_follows(block: list[ast.stmt], frame: FrameType) -> Generator[ast.stmt, None, bool]:
    """Yield the statements that may run after the frame's present line, and any loop that may come round to it.

    Return whether the function goes on after the block.
    """
    present, *rest = dropwhile(lambda statement: not _holds(statement, frame.f_lineno), block)
    inner = next((inner for inner in _blocks_of(present) if any(_holds(node, frame.f_lineno) for node in inner)), None)
    if inner is None:  # as in `if solver.solve(model) == OPTIMAL:`
        yield from chain(*_blocks_of(present))
    elif not (yield from _what_follows(inner, frame)):
        return False
    if isinstance(present, ast.While) or (isinstance(present, ast.For) and inner and _repeats(present, frame)):
        yield present
    for statement in [present, *rest]:
        if statement is not present:
            yield statement
        if _ends_the_function(statement):
            return False
    return True


def _ends_the_function(statement: ast.stmt) -> bool:
    is_exit = isinstance(statement, ast.Expr) and ast.unparse(statement).startswith(("sys.exit(", "exit("))
    return is_exit or isinstance(statement, ast.Return | ast.Raise)


def _repeats(loop: ast.For, frame: FrameType) -> bool:
    """Whether a loop may have a second turn. One over `sys.argv[1:]` has none, when there is one file."""
    if not any(isinstance(node, ast.Call) for node in ast.walk(loop.iter)):
        with suppress(Exception):
            return len(eval(ast.unparse(loop.iter), frame.f_globals, frame.f_locals)) > 1
    return True
