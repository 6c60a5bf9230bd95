"""Writes the reference of commands and of Python names from the code. `make docs` runs it."""

import ast
import inspect
import pkgutil
import re
import textwrap
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import typer

import backbench
from backbench import analysis
from backbench.cli import app

REFERENCE = Path(__file__).parent / "reference"
NOTICE = "<!-- `make docs` writes this page from the code. Edit the help texts and docstrings there. -->"

PUBLIC_NAMES = {
    "backbench": backbench.__all__,
    "backbench.testing": ["assert_correct", "assert_solves"],
    "backbench.analysis": analysis.__all__,
    "backbench.adapters.cpsat": ["run_cpsat", "require_small_sums"],
    "backbench.adapters.mip": ["run_mip", "new_model", "require_small_numbers"],
    "backbench.adapters.sat": ["run_sat", "Formula"],
    "backbench.adapters.cpmpy": ["run_cpmpy"],
    "backbench.adapters.pyconstraint": ["run_pyconstraint"],
    "backbench.problems.queens": ["Queens"],
    "backbench.problems.knapsack": ["Knapsack"],
    "backbench.problems.loading": ["Loading"],
    "backbench.problems.knight": ["Knight"],
    "backbench.problems.hamilton": ["Graph"],
    "backbench.problems.coloring": ["Coloring"],
    "backbench.problems.tsp": ["Cities"],
    "backbench.problems.jobshop": ["JobShop"],
    "backbench.problems.graph": ["Graph", "shrink"],
    "backbench.formats.dimacs": ["read_dimacs"],
}


def commands_page() -> Iterator[str]:
    main: Any = typer.main.get_command(app)
    yield "# Commands"
    yield NOTICE
    yield " · ".join(f"[{name}](#{name})" for name in main.commands)
    for command in [main, *main.commands.values()]:
        if command is not main:
            yield f"## {command.name}"
        for paragraph in inspect.cleandoc(command.help).split("\n\n"):
            # A paragraph that starts with \b keeps its line breaks in the terminal too.
            yield f"```text\n{paragraph[2:]}\n```" if paragraph.startswith("\b") else paragraph
        rows = [(f"`{usage(parameter)}`", meaning(parameter)) for parameter in command.params]
        yield table(("Argument or option", "Meaning"), rows)


def usage(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return str(parameter.metavar or parameter.name.upper())
    return f"{parameter.opts[0]} {parameter.metavar or ''}".strip()


def meaning(parameter: Any) -> str:
    has_default = parameter.default is not None and parameter.default is not False
    return str(parameter.help or "") + (f" Default: `{parameter.default}`." if has_default else "")


def python_page() -> Iterator[str]:
    yield "# Python names"
    yield NOTICE
    yield "These names are public. Any other may change. Keywords mean the same as the [options](commands.md)."
    for module, names in PUBLIC_NAMES.items():
        for name in names:
            value = pkgutil.resolve_name(f"{module}:{name}")
            yield f"## `{module}.{name}`"
            if inspect.isclass(value):
                yield from describe_class(value)
            else:
                yield f"```text\n{textwrap.fill(signature(value), 110, subsequent_indent='    ')}\n```"
                yield inspect.getdoc(value) or ""
                if result := result_class(value):
                    yield f"It returns a `{result.__name__}`:"
                    yield from describe_class(result)


def definition(value: Any) -> Any:
    return ast.parse(textwrap.dedent(inspect.getsource(value))).body[0]


def signature(function: Any) -> str:
    """Return the name and parameters as the source writes them, without types."""
    node = definition(function)
    for argument in ast.walk(node.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    return f"{node.name}({re.sub(r'^(self|cls),? ?', '', ast.unparse(node.args))})"


def result_class(function: Any) -> type | None:
    """Return the class of a command's result, unless it has a section of its own."""
    result = inspect.signature(function).return_annotation
    is_command = function.__name__ in backbench.__all__
    return result if is_command and inspect.isclass(result) and result.__name__ not in backbench.__all__ else None


def describe_class(cls: type) -> Iterator[str]:
    yield ast.get_docstring(definition(cls)) or ""
    own_classes = [base for base in reversed(cls.__mro__) if base.__module__.startswith("backbench.")]
    if rows := {name: text for base in own_classes for name, text in members(base)}:
        yield table(("Member", "Meaning"), [(f"`{name}`", text) for name, text in rows.items()])


def members(cls: type) -> Iterator[tuple[str, str]]:
    """Yield each public field, and each public method that has a docstring."""
    for node, following in pairwise([*definition(cls).body, None]):
        if isinstance(node, ast.AnnAssign) and not (name := ast.unparse(node.target)).startswith("_"):
            is_described = isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant)
            yield name, following.value.value if is_described else ""
        elif isinstance(node, ast.FunctionDef) and not node.name.startswith("_") and ast.get_docstring(node):
            method = getattr(cls, node.name)
            yield signature(method) if callable(method) else node.name, ast.get_docstring(node) or ""


def table(headings: tuple[str, str], rows: list[tuple[str, str]]) -> str:
    lines = [headings, ("---", "---"), *rows]
    return "\n".join(
        "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in line) + " |" for line in lines
    )


def pages() -> dict[Path, str]:
    written = {"commands.md": commands_page(), "python.md": python_page()}
    return {REFERENCE / name: "\n\n".join(filter(None, parts)) + "\n" for name, parts in written.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
