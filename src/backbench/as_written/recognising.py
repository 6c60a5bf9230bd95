"""Tells a solver that follows our contract from plain code, without running either."""

import ast
from pathlib import Path

from backbench.core.errors import InputError

from .script import assigned_in, names_in, parse_file

TAKE_DATA = ("len", "range", "zip", "enumerate", "sorted", "sum", "min", "max")


def follows_contract(path: Path, function: str) -> bool:
    """Whether the file's function may be `function(instance, search)`. In doubt it is, and loading it tells more."""
    try:
        tree = parse_file(path)
    except InputError:
        return True
    definitions = [each for each in tree.body if isinstance(each, ast.FunctionDef) and each.name == function]
    others = [each for each in tree.body if not isinstance(each, ast.FunctionDef | ast.ClassDef)]
    inner = [each for node in others for each in ast.walk(node)]
    is_imported = any(isinstance(each, ast.alias) and (each.asname or each.name) == function for each in inner)
    is_nested = any(isinstance(each, ast.FunctionDef) and each.name == function for each in inner)
    is_class = any(isinstance(each, ast.ClassDef) and each.name == function for each in tree.body)
    if is_imported or is_nested or is_class or any(function in assigned_in(each) for each in others):
        return True
    is_bare = all(isinstance(each, ast.Import | ast.ImportFrom | ast.Expr) for each in tree.body)
    if is_bare and "print" not in names_in([tree]):
        return True  # nothing in it could give an answer, so its error on loading is what the user needs
    if not definitions:  # it may come from a star import, or be made in some other way
        makes_names = "globals" in names_in([tree]) or any(getattr(each, "name", "") == "*" for each in inner)
        return makes_names and (function != "solve" or not any(isinstance(each, ast.FunctionDef) for each in tree.body))
    return _takes_instance_and_search(definitions[-1])


def _takes_instance_and_search(function: ast.FunctionDef) -> bool:
    names = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
    required = len(names) - len(function.args.defaults)
    if "search" in names[1:2] or function.args.vararg:
        return True
    if not required <= 2 <= len(names):
        # A decorator may change its parameters, and then it uses the first as an instance.
        owners = {ast.unparse(each.value) for each in ast.walk(function) if isinstance(each, ast.Attribute)}
        return bool(function.decorator_list and owners.intersection(names[:1]))
    return not any(
        isinstance(each, ast.Name) and each.id in names[:2] for node in ast.walk(function) for each in _operands(node)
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
