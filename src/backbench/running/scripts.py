"""Runs a stranger's Python file on our data, in place of the data that is written into it.

A file holds definitions, statements that set up its global variables, and a demonstration. A `Call` loads the first
two, and then runs a line of Python such as `best(weights, values, capacity)`. Data can reach the file in three ways:

- as arguments;
- by assignments at the start of the call, which replace the file's own: `N = n; solve()`, or `N = n; script()`, where
  `script()` runs all the file's other statements;
- by a keyword that names one of a function's local variables, and replaces its first value: `main(jobs_data=jobs)`.

Global variables are set afresh for each call, as in a script that is run once. Other state, such as a default argument
or a cache, is kept as it would be for any caller, unless the call replaces globals that the functions use. Then the
file is written for one instance, so its functions and classes are defined afresh too.
"""

import __future__

import ast
import dis
import inspect
import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from itertools import takewhile
from pathlib import Path
from types import CodeType
from typing import Any, cast

from backbench.core.errors import InputError

from .python_files import load_file

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
ASSIGNMENTS = (ast.Assign, ast.AnnAssign)
FILLERS = ("append", "extend", "add", "insert", "update", "sort", "reverse")
PLOTTING = re.compile(r"\b(matplotlib|pylab|seaborn|plotly)\b")
WHOLE_SCRIPT = "script"


class Call:
    """A call on a file. Making one loads the file, so only a worker does that."""

    def __init__(self, path: Path, call: str) -> None:
        tree, steps = parse_file(path), parse_call(call)
        _make_locals_parameters(tree, steps)
        self.names, statements = names_in(steps), list(top_level(tree))
        definitions: list[ast.stmt] = [node for node in statements if isinstance(node, DEFINITIONS)]
        self._defined = {getattr(node, "name", "") for node in definitions}
        pins = list(takewhile(lambda step: type(step) is ast.Assign and not names_in([step]) & self._defined, steps))
        pinned = set[str]().union(*map(assigned_in, pins))
        setup = setup_for(tree, self.names)
        self.globals = _load(path, tree, setup)

        def unless_pinned(chosen: Iterable[ast.stmt]) -> list[CodeType]:
            kept = (node for node in chosen if not (isinstance(node, ASSIGNMENTS) and assigned_in(node) & pinned))
            return [_compiled(node, str(path)) for node in kept]

        if WHOLE_SCRIPT in self.names:
            setup = definitions
        elif any(assigned_in(step) & globals_used_by(definitions) for step in steps):
            setup = [node for node in statements if node in setup or node in definitions]
        self._setup = unless_pinned(setup)
        self._script = unless_pinned(node for node in statements if not _is_definition(node))
        compiled = [(_compiled(step, "<string>"), assigned_in(step)) for step in steps]
        self._pins, self._rest = compiled[: len(pins)], compiled[len(pins) :]

    def run(self, values: Mapping[str, Any], collect: Callable[[Any], Any] = lambda value: value) -> tuple[Any, str]:
        """Run the call with `values` in scope, and return its value and what it printed.

        The value goes through `collect` while output is still captured, as a generator runs only when it is read.
        """
        given = {name: value for name, value in values.items() if name not in self._defined}
        given[WHOLE_SCRIPT], returned = self._run_script, None
        with _without_terminal() as printed, suppress(SystemExit):
            for step in self._pins:
                self._step(*step, given)
            for code in self._setup:
                with suppress(Exception):  # it may read input that the call has no use for
                    exec(code, self.globals)
            printed.truncate(printed.seek(0))
            returned = collect([self._step(*step, given) for step in self._rest][-1])
        return returned, printed.getvalue()

    def _step(self, code: CodeType, assigned: set[str], given: dict[str, Any]) -> Any:
        scope = self.globals | given
        value = eval(code, scope)
        self.globals.update({name: scope[name] for name in assigned if name in scope})
        given.update({name: scope[name] for name in assigned if name in given})
        return value

    def _run_script(self) -> None:
        for code in self._script:
            exec(code, self.globals)


def parse_file(path: Path) -> ast.Module:
    try:
        tree = ast.parse(path.read_bytes(), path)
        compile(tree, path, "exec", dont_inherit=True)  # some errors, such as a stray `return`, show only now
        return tree
    except SyntaxError as error:
        raise InputError(f"{type(error).__name__}: {error.msg} ({path.name}, line {error.lineno})") from None
    except (ValueError, OSError, RecursionError) as error:
        raise InputError(f"{path.name}: {error}") from None


def parse_call(call: str) -> list[ast.stmt]:
    try:
        steps = ast.parse(call.strip()).body
    except (SyntaxError, ValueError) as error:
        raise InputError(f"the call {call!r} is not Python: {getattr(error, 'msg', error)}") from None
    if not steps or not isinstance(steps[-1], ast.Expr):
        raise InputError(f"the call {call!r} must end in an expression, whose value is the result")
    return steps


def top_level(tree: ast.Module) -> Iterator[ast.stmt]:
    """Yield a file's statements, with those under `if __name__ == "__main__"`."""
    for statement in tree.body:
        is_guard = isinstance(statement, ast.If) and "__name__" in names_in([statement.test])
        yield from statement.body if isinstance(statement, ast.If) and is_guard else [statement]


def names_in(trees: Iterable[ast.AST]) -> set[str]:
    return {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}


def names_read(trees: Iterable[ast.AST]) -> set[str]:
    nodes = (node for tree in trees for node in ast.walk(tree))
    return {node.id for node in nodes if isinstance(node, ast.Name) and type(node.ctx) is ast.Load}


def assigned_in(tree: ast.AST) -> set[str]:
    """Return the variables that a statement assigns, without those of its comprehensions."""
    inner = names_in(node.target for node in ast.walk(tree) if isinstance(node, ast.comprehension))
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and type(node.ctx) is ast.Store} - inner


def globals_used_by(definitions: Iterable[ast.stmt]) -> set[str]:
    codes, used = [_compiled(node, "") for node in definitions], set()
    for code in codes:
        codes += filter(inspect.iscode, code.co_consts)
        used |= {step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    return used


def setup_for(tree: ast.Module, call_names: set[str]) -> list[ast.stmt]:
    """Return the statements that set the global variables which the file's functions, or the call, depend on."""
    statements = list(top_level(tree))
    definitions = [node for node in statements if isinstance(node, DEFINITIONS)]
    functions = {node.name for node in definitions if not isinstance(node, ast.ClassDef)}
    needed, setup = globals_used_by(definitions) | call_names, list[ast.stmt]()
    for statement in reversed([node for node in statements if not _is_definition(node)]):
        used = names_in([statement])
        is_demonstration = used & functions & call_names or (used & functions and type(statement) not in ASSIGNMENTS)
        if not is_demonstration and _changed_by(statement) & needed:
            setup.insert(0, statement)
            needed |= used
    return setup


def _changed_by(statement: ast.stmt) -> set[str]:
    """Return the variables that a statement assigns, stores into, or calls a method of."""
    stores = [node for node in ast.walk(statement) if isinstance(node, ast.Subscript) and type(node.ctx) is ast.Store]
    calls = [node.value for node in ast.walk(statement) if isinstance(node, ast.Expr)]
    methods = [node.func for node in calls if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in FILLERS]
    return assigned_in(statement) | names_in([*stores, *methods])


def _is_definition(statement: ast.stmt) -> bool:
    """Whether a statement is run once only: a definition, an import, or a setting such as `sys.path`."""
    is_setting = isinstance(statement, ast.Expr) and ast.unparse(statement).startswith(("sys.path", "sys.setrec"))
    first = statement.body[0] if isinstance(statement, ast.Try) else statement
    return is_setting or isinstance(first, (*DEFINITIONS, ast.Import, ast.ImportFrom))


def _make_locals_parameters(tree: ast.Module, steps: list[ast.stmt]) -> None:
    """Where a keyword of the call names a function's local variable, put a parameter in place of its first value."""
    functions = {node.name: node for node in top_level(tree) if isinstance(node, ast.FunctionDef)}
    for call in (node for step in steps for node in ast.walk(step) if isinstance(node, ast.Call)):
        if function := functions.get(ast.unparse(call.func)):
            parameters = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
            for name in (keyword.arg for keyword in call.keywords if keyword.arg and keyword.arg not in parameters):
                assignments = [
                    node for node in function.body if type(node) in ASSIGNMENTS and assigned_in(node) == {name}
                ]
                if assignments:
                    function.body.remove(assignments[0])
                    function.args.kwonlyargs.append(ast.copy_location(ast.arg(name), function))
                    function.args.kw_defaults.append(None)


def _compiled(statement: ast.stmt, file: str) -> CodeType:
    if file == "<string>" and isinstance(statement, ast.Expr):
        return compile(ast.Expression(statement.value), file, "eval", dont_inherit=True)
    # The file may postpone its annotations, and the statement is compiled without the import that says so.
    flags = __future__.annotations.compiler_flag
    return cast(CodeType, compile(ast.Module([statement], []), file, "exec", flags, dont_inherit=True))


def _load(path: Path, tree: ast.Module, setup: list[ast.stmt]) -> dict[str, Any]:
    """Run a file's definitions, and the statements that they depend on.

    Those under its `__main__` guard may fail, and so may the import of a library that only draws plots.
    """
    sys.argv = [str(path)]
    os.environ["MPLBACKEND"] = "agg"  # a plot's window would wait to be closed
    body = ast.parse("from __future__ import annotations").body  # online judges import the names of types for you
    for statement in top_level(tree):
        only_plots = isinstance(statement, ast.Import | ast.ImportFrom) and PLOTTING.search(ast.unparse(statement))
        if _is_definition(statement) and statement in tree.body and not only_plots:
            body.append(statement)
        elif _is_definition(statement) or statement in setup:
            guard: Any = ast.parse("try: pass\nexcept (Exception, SystemExit): pass").body[0]
            guard.body = [statement]
            body.append(guard)
    with _without_terminal():
        return vars(load_file(path, ast.Module(body, [])))


@contextmanager
def _without_terminal() -> Iterator[io.StringIO]:
    """Capture what is printed, and give an empty standard input."""
    stdin, sys.stdin = sys.stdin, io.StringIO()
    try:
        with redirect_stdout(io.StringIO()) as printed:
            yield printed
    finally:
        sys.stdin = stdin
