"""What a file offers to be called: its functions, classes and variables, in the same terms for every language.

A Python file is outlined here, without being run. `reflection` outlines Java and JavaScript.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from backbench.core.errors import InputError
from backbench.running.scripts import (
    ASSIGNMENTS,
    WHOLE_SCRIPT,
    assigned_in,
    globals_used_by,
    names_in,
    parse_file,
    setup_for,
    top_level,
)

TAKE_DATA = ("len", "range", "zip", "enumerate", "sorted", "sum", "min", "max")


class Slot(NamedTuple):
    """A place that may take part of an instance: a parameter, an attribute or a variable."""

    name: str
    is_optional: bool = False
    depth: int | None = None
    """0 if it holds a number, 1 for a list of numbers, and so on, where the file shows that."""
    is_keyword: bool = False
    shown: str = ""
    """The data that the file writes into a variable, or the number that its own call gives a parameter."""


class Function(NamedTuple):
    name: str
    owner: str
    """Its class, if it has one."""
    parameters: Sequence[Slot]
    code: str
    """Its source, without comments and strings."""
    returns: bool
    is_private: bool = False
    is_static: bool = False
    data: Sequence[Slot] = ()
    """Its local variables into which data is written."""

    @property
    def full_name(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


class Class(NamedTuple):
    name: str
    parameters: Sequence[Slot]
    """Those of its constructor. A class with several constructors is listed once for each."""
    attributes: Sequence[Slot] = ()


@dataclass
class Outline:
    code: str
    """The source, without comments and strings."""
    functions: list[Function]
    classes: list[Class]
    variables: list[Slot]
    """The global variables that the functions depend on."""
    feeding: set[str] = field(default_factory=set)
    """Those of the variables that no function reads itself, such as a list whose length sizes a table."""
    keys: set[str] = field(default_factory=set)
    """The keys by which the code reads dictionaries."""


def outline_python(path: Path) -> Outline:
    """Outline a file. Its own statements count as one more function, which is called `script`."""
    tree = parse_file(path)
    subscripts = (node.slice for node in ast.walk(tree) if isinstance(node, ast.Subscript))
    keys = {node.value for node in subscripts if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    statements, classes = list(top_level(tree)), list(_classes(tree))
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = ""
    functions = {}  # a later definition replaces an earlier one
    for statement in statements:
        owner = statement if isinstance(statement, ast.ClassDef) else None
        for node in owner.body if owner else [statement]:
            if isinstance(node, ast.FunctionDef):
                function = _function(node, owner.name if owner else "", tree)
                functions[function.full_name] = function
    script = Function(WHOLE_SCRIPT, "", [], "", False, data=_data(statements))
    variables = _variables(setup_for(tree, set()))
    read = globals_used_by(node for node in statements if isinstance(node, ast.FunctionDef | ast.ClassDef))
    feeding = {variable.name for variable in variables} - read
    return Outline(ast.unparse(tree), [*functions.values(), script], classes, variables, feeding, keys)


def _function(node: ast.FunctionDef, owner: str, tree: ast.Module) -> Function:
    exits = [inner for inner in ast.walk(node) if isinstance(inner, ast.Return | ast.Yield | ast.YieldFrom)]
    returns, is_static = any(inner.value for inner in exits), "staticmethod" in names_in(node.decorator_list)
    parameters = _with_shown_numbers(_parameters(node), node.name, tree)
    data = [slot for slot in _data(node.body) if slot.name not in (parameter.name for parameter in parameters)]
    return Function(node.name, owner, parameters, ast.unparse(node), returns, False, is_static, [] if owner else data)


def _parameters(function: ast.FunctionDef) -> list[Slot]:
    positional, keywords = [*function.args.posonlyargs, *function.args.args], function.args.kwonlyargs
    required = len(positional) - len(function.args.defaults)
    slots = [Slot(parameter.arg, index >= required) for index, parameter in enumerate(positional)]
    slots += [Slot(name.arg, bool(usual), None, True) for name, usual in zip(keywords, function.args.kw_defaults)]
    return [slot for slot in slots if slot.name not in ("self", "cls")]


def _with_shown_numbers(parameters: list[Slot], callee: str, tree: ast.Module) -> list[Slot]:
    nodes = list(ast.walk(tree))
    values = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}
    shown = {}
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        if ast.unparse(call.func).rpartition(".")[2] == callee:
            keywords = [(keyword.arg, keyword.value) for keyword in call.keywords]
            for name, given in [*zip((slot.name for slot in parameters), call.args), *keywords]:
                if isinstance(value := values.get(ast.unparse(given), given), ast.Constant):
                    shown[name] = ast.unparse(value)
    return [slot._replace(shown=shown.get(slot.name, "")) for slot in parameters]


def _classes(tree: ast.Module) -> Iterator[Class]:
    """Yield the file's classes and named tuples."""
    for statement in top_level(tree):
        match statement:
            case ast.ClassDef(name=name, body=body):
                makers = [node for node in body if isinstance(node, ast.FunctionDef) and node.name == "__init__"]
                stored = [node for maker in makers for node in ast.walk(maker) if isinstance(node, ast.Attribute)]
                attributes = dict.fromkeys(node.attr for node in stored if type(node.ctx) is ast.Store)
                declared = [node for node in body if isinstance(node, ast.AnnAssign)]
                fields = [Slot(ast.unparse(node.target), bool(node.value)) for node in declared]
                parameters = _with_shown_numbers(_parameters(makers[-1]), name, tree) if makers else fields
                yield Class(name, parameters, [Slot(attribute, True) for attribute in attributes])
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Call(func=maker, args=[_, names])):
                if ast.unparse(maker).endswith("namedtuple"):
                    yield Class(name, list(map(Slot, re.findall(r"\w+", ast.unparse(names)))))


def _variables(statements: Sequence[ast.stmt]) -> list[Slot]:
    """Return the variables that the statements assign. A counter that starts at 0 or -1 gets no depth."""
    slots: dict[str, Slot] = {}
    for statement in statements:
        value = statement.value if isinstance(statement, ASSIGNMENTS) else None
        depth = _depth(value) if value and ast.unparse(value) not in ("0", "1", "-1") else None
        shown = ast.unparse(value) if value and _is_data(value) else ""
        for name in sorted(assigned_in(statement)):
            slots.setdefault(name, Slot(name, True, depth, shown=shown))
    return list(slots.values())


def _data(statements: Sequence[ast.stmt]) -> list[Slot]:
    """Return the variables whose values are written into the statements, or typed in."""
    assignments = [node for node in statements if isinstance(node, ASSIGNMENTS)]
    return [slot for slot in _variables(assignments) if slot.shown]


def _is_data(value: ast.expr) -> bool:
    """Whether a value depends on no variable, and is more than a starting value such as 0 or an empty list."""
    counters = names_in(node.target for node in ast.walk(value) if isinstance(node, ast.comprehension))
    is_start = re.fullmatch(r"-?[01]|None|True|False|\[\]|\{\}", ast.unparse(value))
    return not is_start and names_in([value]) - counters <= {"int", "input", "float", "np", "range"}


def _depth(value: ast.expr) -> int | None:
    match value:
        case ast.Constant(value=int()) | ast.Call(func=ast.Name(id="len" | "int")):
            return 0
        case ast.List(elts=[ast.Constant(value=str()), *_]):
            return 1
        case ast.List(elts=[first, *_]) | ast.ListComp(elt=first) | ast.BinOp(left=ast.List(elts=[first])):
            return None if (inner := _depth(first)) is None else inner + 1
    return None


def follows_contract(path: Path, function: str) -> bool:
    """Whether the file's function may be `function(instance, search)`. In doubt it is, and loading it tells more."""
    try:
        tree = parse_file(path)
    except InputError:
        return True
    definitions = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == function]
    others = [node for node in tree.body if not isinstance(node, ast.FunctionDef | ast.ClassDef)]
    inner = [node for other in others for node in ast.walk(other)]
    is_imported = any(isinstance(node, ast.alias) and (node.asname or node.name) == function for node in inner)
    is_nested = any(isinstance(node, ast.FunctionDef) and node.name == function for node in inner)
    is_class = any(isinstance(node, ast.ClassDef) and node.name == function for node in tree.body)
    if is_imported or is_nested or is_class or any(function in assigned_in(node) for node in others):
        return True
    is_bare = all(isinstance(node, ast.Import | ast.ImportFrom | ast.Expr) for node in tree.body)
    if is_bare and "print" not in names_in([tree]):
        return True  # nothing in it could give an answer, so its error on loading is what the user needs
    if not definitions:  # it may come from a star import, or be made in some other way
        makes_names = "globals" in names_in([tree]) or any(getattr(node, "name", "") == "*" for node in inner)
        is_method = any(isinstance(node, ast.FunctionDef) and node.name == function for node in ast.walk(tree))
        return makes_names and not is_method and (function != "solve" or others == tree.body)
    return _takes_instance_and_search(definitions[-1])


def _takes_instance_and_search(function: ast.FunctionDef) -> bool:
    names = [node.arg for node in (*function.args.posonlyargs, *function.args.args)]
    required = len(names) - len(function.args.defaults)
    if "search" in names[1:2] or function.args.vararg:
        return True
    if not required <= 2 <= len(names):
        # A decorator may change its parameters, and then it uses the first as an instance.
        owners = {ast.unparse(node.value) for node in ast.walk(function) if isinstance(node, ast.Attribute)}
        return bool(function.decorator_list and owners.intersection(names[:1]))
    return not any(
        isinstance(node, ast.Name) and node.id in names[:2]
        for parent in ast.walk(function)
        for node in _operands(parent)
    )


def _operands(node: ast.AST) -> list[ast.expr]:
    """Return what a node uses as a number or a sequence, which neither an instance nor a search is."""
    match node:
        case ast.BinOp():
            return [node.left, node.right]
        case ast.Compare(ops=[ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()]):
            return [node.left, *node.comparators]
        case ast.Subscript():
            return [node.value, node.slice]
        case ast.For() | ast.comprehension():
            return [node.iter]
        case ast.Call(func=ast.Name(id=name)) if name in TAKE_DATA:
            return node.args
    return []
