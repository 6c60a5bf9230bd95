"""Proposes ways to pass items as one list: of the file's own class, of dictionaries, or of tuples."""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import permutations

from backbench.as_written.conventions.definition import Argument, Conventions, name_matches

from .binding import Parameter, parameters_of

ITEMS = r"(all|list(of)?)?(items?|objects?|goods|things|products|loot|elements|itens)(list)?"
HINTS = r"arr|array|a|data|lst|l"


def item_arguments(tree: ast.Module, conventions: Conventions) -> Iterator[Argument]:
    if len(lists := conventions.item_fields) < 2:
        return
    letters = {name: name[0] for name in lists}
    loop = f"for {', '.join(letters.values())} in zip({', '.join(lists)})"
    numbered = f"for i, ({', '.join(letters.values())}) in enumerate(zip({', '.join(lists)}))"

    def letter(name: str) -> str:
        """Return the loop variable for a field of an item. Any field that is no number of ours gets the index."""
        meant = [each.expression for each in conventions.arguments if name_matches(each.names, name)]
        return next((letters[each] for each in lists if each in meant or name.lower() == each[0]), "i")

    def listing(item: str, used: Sequence[str]) -> Argument:
        return Argument(f"[{item} {numbered if 'i' in used else loop}]", ITEMS, HINTS)

    for name, fields in _record_types(tree):
        used = [letter(each.name) for each in fields if not each.is_optional or letter(each.name) != "i"]
        if sorted(each for each in used if each != "i") == sorted(letters.values()):
            yield listing(f"{name}({', '.join(used)})", used)
            return
    subscripts = (each.slice for each in ast.walk(tree) if isinstance(each, ast.Subscript))
    keys = {each.value for each in subscripts if isinstance(each, ast.Constant) and isinstance(each.value, str)}
    if {*letters.values()} <= {*map(letter, keys)}:
        yield listing("{" + ", ".join(f"{key!r}: {letter(key)}" for key in sorted(keys)) + "}", [*map(letter, keys)])
    for start in ((), ("i",)):
        for order in permutations(letters.values()):
            yield listing(f"({', '.join((*start, *order))})", start)


def _record_types(tree: ast.Module) -> Iterator[tuple[str, list[Parameter]]]:
    """Yield the file's classes and named tuples, with the parameters that make one."""
    for node in tree.body:
        match node:
            case ast.ClassDef(name=name, body=body):
                declared = [each for each in body if isinstance(each, ast.AnnAssign)]
                fields = [Parameter(ast.unparse(each.target), bool(each.value)) for each in declared]
                methods = {each.name: each for each in body if isinstance(each, ast.FunctionDef)}
                yield name, parameters_of(methods["__init__"]) if "__init__" in methods else fields
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Call(func=maker, args=[_, names])):
                if ast.unparse(maker).endswith("namedtuple"):
                    yield name, list(map(Parameter, re.findall(r"\w+", ast.unparse(names))))
