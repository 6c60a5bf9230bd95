"""Loads a Python file without running its demonstration, and runs a call on it.

The file's global variables are set afresh for each call, as in a script that is run once. Other state, such as a
default argument or a cache, is kept as it would be for any caller, unless the instance is given by replacing globals.
Then the file is written for one instance, so its functions and classes are defined afresh too.
"""

import __future__

import ast
import dis
import inspect
import io
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from itertools import islice, takewhile
from pathlib import Path
from types import CodeType
from typing import Any, cast

from backbench.core.errors import InputError
from backbench.running.python_files import load_file

from .output import Output, as_plain_data

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
FILLERS = ("append", "extend", "add", "insert", "update", "sort", "reverse")
WHOLE_SCRIPT = "script"
"""In a call, `script()` runs the file's own statements, except those that set what the call has set."""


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
        statements = ast.parse(call.strip()).body
    except (SyntaxError, ValueError) as error:
        raise InputError(f"the call {call!r} is not Python: {getattr(error, 'msg', error)}") from None
    if not statements or not isinstance(statements[-1], ast.Expr):
        raise InputError(f"the call {call!r} must end in an expression, whose value is the result")
    return statements


def top_level(tree: ast.Module) -> Iterator[ast.stmt]:
    """Yield a file's statements, with those under `if __name__ == "__main__"`."""
    for statement in tree.body:
        is_guard = isinstance(statement, ast.If) and "__name__" in names_in([statement.test])
        yield from statement.body if isinstance(statement, ast.If) and is_guard else [statement]


def names_in(nodes: Iterable[ast.AST]) -> set[str]:
    return {each.id for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name)}


def assigned_in(node: ast.AST) -> set[str]:
    """Return the variables that a statement assigns, without those of its comprehensions."""
    inner = names_in(each.target for each in ast.walk(node) if isinstance(each, ast.comprehension))
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name) and type(each.ctx) is ast.Store} - inner


def globals_used_by(definitions: Iterable[ast.stmt]) -> set[str]:
    codes, used = [_compiled(each, "") for each in definitions], set()
    for code in codes:
        codes += filter(inspect.iscode, code.co_consts)
        used |= {each.argval for each in dis.get_instructions(code) if each.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    return used


def setup_for(tree: ast.Module, call_names: set[str]) -> list[ast.stmt]:
    """Return the statements that set the global variables which the file's functions, or the call, depend on."""
    statements = list(top_level(tree))
    definitions = [each for each in statements if isinstance(each, DEFINITIONS)]
    functions = {each.name for each in definitions if not isinstance(each, ast.ClassDef)}
    needed, setup = globals_used_by(definitions) | call_names, list[ast.stmt]()
    for statement in reversed([each for each in statements if not _is_definition(each)]):
        used = names_in([statement])
        is_assignment = isinstance(statement, ast.Assign | ast.AnnAssign)
        if used & functions & call_names or (used & functions and not is_assignment):
            continue  # the demonstration
        if _changed_by(statement) & needed:
            setup.insert(0, statement)
            needed |= used
    return setup


def _changed_by(statement: ast.stmt) -> set[str]:
    """Return the variables that a statement assigns, stores into, or calls a method of."""
    stores = [each for each in ast.walk(statement) if isinstance(each, ast.Subscript) and type(each.ctx) is ast.Store]
    calls = [each.value for each in ast.walk(statement) if isinstance(each, ast.Expr)]
    methods = [each.func for each in calls if isinstance(each, ast.Call) and getattr(each.func, "attr", "") in FILLERS]
    return assigned_in(statement) | names_in([*stores, *methods])


def _is_definition(statement: ast.stmt) -> bool:
    """Whether a statement is run once only: a definition, an import, or a setting such as `sys.path`."""
    is_setting = isinstance(statement, ast.Expr) and ast.unparse(statement).startswith(("sys.path", "sys.setrec"))
    first = statement.body[0] if isinstance(statement, ast.Try) else statement
    return is_setting or isinstance(first, (*DEFINITIONS, ast.Import, ast.ImportFrom))


def _compiled(statement: ast.stmt, file: str) -> CodeType:
    if file == "<string>" and isinstance(statement, ast.Expr):
        return compile(ast.Expression(statement.value), file, "eval", dont_inherit=True)
    # The file may postpone its annotations, and the statement is compiled without the import that says so.
    flags = __future__.annotations.compiler_flag
    return cast(CodeType, compile(ast.Module([statement], []), file, "exec", flags, dont_inherit=True))


class Call:
    """A call on a file, such as `best(weights, values, capacity)` or `N = n; solve()`."""

    def __init__(self, path: Path, call: str) -> None:
        tree, statements = parse_file(path), parse_call(call)
        self.names = names_in(statements)
        own = {getattr(each, "name", "") for each in top_level(tree)}
        # Assignments at the start of the call replace the file's own, so what depends on them must come after.
        pins = list(takewhile(lambda each: isinstance(each, ast.Assign) and not names_in([each]) & own, statements))
        pinned = set[str]().union(*(assigned_in(each) for each in pins))
        setup = setup_for(tree, self.names)
        self._globals = _load(path, tree, setup)
        self._own = {name for name in own if name in self._globals}

        def unless_pinned(chosen: Iterable[ast.stmt]) -> list[CodeType]:
            kept = (each for each in chosen if not (isinstance(each, ast.Assign) and assigned_in(each) & pinned))
            return [_compiled(each, str(path)) for each in kept]

        self._script = unless_pinned([each for each in top_level(tree) if not _is_definition(each)])
        definitions: list[ast.stmt] = [each for each in top_level(tree) if isinstance(each, DEFINITIONS)]
        if WHOLE_SCRIPT in self.names:
            setup = definitions
        elif any(assigned_in(each) & globals_used_by(definitions) for each in statements):
            setup = [each for each in top_level(tree) if each in setup or each in definitions]
        self._setup = unless_pinned(setup)
        self._pins, self._rest = (
            [(_compiled(each, "<string>"), assigned_in(each)) for each in part]
            for part in (pins, statements[len(pins) :])
        )

    def run(self, values: Mapping[str, Any], most: int | None = None) -> Output:
        """Run the call with the instance's `values` in scope. Of a generator, it takes `most` items."""
        given = {name: value for name, value in values.items() if name not in self._own}
        given[WHOLE_SCRIPT], returned = self._run_script, None
        with _without_terminal() as printed, suppress(SystemExit):
            for step in self._pins:
                self._step(*step, given)
            for code in self._setup:
                with suppress(Exception):  # it may read input that the call has no use for
                    exec(code, self._globals)
            printed.truncate(printed.seek(0))
            for step in self._rest:
                returned = self._step(*step, given)
            if isinstance(returned, Iterator):  # it searches as it is read, so each item is copied as it comes
                returned = list(map(as_plain_data, islice(returned, most)))
        return Output(returned, printed.getvalue())

    def _step(self, code: CodeType, assigned: set[str], given: dict[str, Any]) -> Any:
        scope = self._globals | given
        value = eval(code, scope)
        self._globals.update({name: scope[name] for name in assigned if name in scope})
        given.update({name: scope[name] for name in assigned if name in given})
        return value

    def _run_script(self) -> None:
        for code in self._script:
            exec(code, self._globals)


def _load(path: Path, tree: ast.Module, setup: list[ast.stmt]) -> dict[str, Any]:
    """Run a file's definitions, and the statements that they depend on. Only its top level must succeed."""
    sys.dont_write_bytecode, sys.argv = True, [str(path)]
    body = []
    for statement in top_level(tree):
        if _is_definition(statement) and statement in tree.body:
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
