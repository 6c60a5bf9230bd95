"""Finds the items in MiniZinc's text, so that they can be listed and left out, and reads and writes its values.

This is no parser of expressions: MiniZinc itself evaluates all that a model or its data says. An item that is left out
is replaced by blanks, so MiniZinc's messages keep the user's line numbers.
"""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

NAME = r"[A-Za-z_]\w*|'[^'\n]*'"
HIDDEN = re.compile(r"%[^\n]*|/\*.*?(?:\*/|\Z)|'[^'\n]*'|\"", re.DOTALL)
IN_STRING = re.compile(r'\\\(|\\.|"|\n')
KEYWORD = re.compile(r"(include|constraint|solve|output|predicate|test|function|annotation|enum|type)\b")
ASSIGNMENT = re.compile(rf"({NAME})\s*=")
DECLARED = re.compile(rf":\s*({NAME})\s*(\(?)")
DOMAIN = re.compile(r"(?:\bvar|\bof)\s+(?:opt\s+)?(?!var\b|opt\b)((?:(?!\bof\b).)*?)\s*$", re.DOTALL)
MAX_ELEMENTS = 4


@dataclass(frozen=True)
class Item:
    """One item of a file, without its semicolon."""

    file: str
    start: int
    line: int
    text: str
    code: str
    """The text, with blanks for its comments and for what is inside its strings."""

    @cached_property
    def kind(self) -> str:
        """Its keyword, such as "constraint", or else "assignment" or "declaration"."""
        if keyword := KEYWORD.match(self.code):
            return keyword[1]
        if ASSIGNMENT.match(self.code):
            return "assignment"
        declared = DECLARED.match(self.code, len(self.type))
        return "declaration" if declared and not declared[2] else "function"

    @cached_property
    def name(self) -> str:
        """What it declares or assigns."""
        if self.kind == "declaration":
            found = DECLARED.match(self.code, len(self.type))
        else:
            found = re.match(rf"(?:enum\s|type\s)?\s*({NAME})", self.code)
        return found[1] if found else ""

    @cached_property
    def type(self) -> str:
        """Of a declaration: all that comes before its name."""
        return self.code[: self.find(":")]

    @cached_property
    def domain(self) -> tuple[int, int] | None:
        """Of a declaration: where its type says what a single value may be, as `1..n` does in `var 1..n`."""
        found = DOMAIN.search(self.type)
        return found.span(1) if found else None

    @cached_property
    def index_sets(self) -> list[str]:
        """Of an array's declaration: what indexes each of its dimensions."""
        opening = re.match(r"array\s*\[", self.code)
        return _split(self.code[opening.end() : _closing(self.code, opening.end())]) if opening else []

    @cached_property
    def value(self) -> str:
        """What follows its equals sign, if it has one."""
        return self.code[self.find("=") + 1 :].strip()

    def find(self, pattern: str) -> int:
        """Return where the pattern first stands outside all brackets, or else the item's length."""
        depth = 0
        for token in re.finditer(rf"([(\[{{])|([)\]}}])|{pattern}", self.code):
            if not (token[1] or token[2] or depth):
                return token.start()
            depth += bool(token[1]) - bool(token[2])
        return len(self.code)

    def before(self, position: int) -> str:
        """Return its text up to a position, and then only its line breaks."""
        return self.text[:position] + "\n" * self.text.count("\n", position)


def _closing(code: str, start: int) -> int:
    """Find the bracket that closes the one before `start`."""
    depth = 1
    for bracket in re.compile(r"[()\[\]{}]").finditer(code, start):
        if not (depth := depth + (1 if bracket[0] in "([{" else -1)):
            return bracket.start()
    return len(code)


def _split(code: str) -> list[str]:
    """Split at the commas that are outside all brackets."""
    pieces = [""]
    for piece in code.split(","):
        is_open = sum(map(pieces[-1].count, "([{")) > sum(map(pieces[-1].count, ")]}"))
        pieces[-1:] = [f"{pieces[-1]},{piece}"] if is_open else [pieces[-1], piece]
    return [piece.strip() for piece in pieces[1:]]


class Forall(NamedTuple):
    generators: str
    body: str

    @property
    def names(self) -> list[str]:
        """The loop's variables."""
        return [name[0] for piece in _split(self.generators) if (name := re.match(r"[A-Za-z]\w*", piece))]

    def elements(self, arrays: Collection[str], parameters: Collection[str]) -> list[tuple[str, list[str]]]:
        """Return the first few elements that the body picks from these arrays by the loop's variables."""
        found = {}
        for access in re.finditer(r"\b(\w+)\s*\[", self.body):
            indices = self.body[access.end() : _closing(self.body, access.end())]
            is_plain = ".." not in indices and {*re.findall(NAME, indices)} <= {*self.names, *parameters}
            if access[1] in arrays and is_plain:
                found[access[1], "".join(indices.split())] = access[1], _split(" ".join(indices.split()))
        return list(found.values())[:MAX_ELEMENTS]


def forall_of(item: Item) -> Forall | None:
    """Take apart a constraint that is one `forall`, or several that are nested."""
    code, generators = item.code.removeprefix("constraint").strip(), list[str]()
    while start := re.match(r"(forall|\w+_constraint)?\s*\(", code):
        end = _closing(code, start.end())
        inside, rest = code[start.end() : end].strip(), code[end + 1 :].strip()
        if start[1] != "forall" and not rest:
            code = inside
        elif start[1] == "forall" and rest.startswith("(") and _closing(rest, 1) == len(rest) - 1:
            code, generators = rest, [*generators, inside]
        else:
            break
    return Forall(", ".join(generators), code) if generators else None


def split_items(file: str, text: str) -> list[Item]:
    code, items, start, depth, line, counted = _code(text), [], 0, 0, 1, 0
    # A semicolon inside an item can only be in the braces of a `let`.
    for mark in re.finditer(r"[{};]|\Z", code):
        depth += (mark[0] == "{") - (mark[0] == "}")
        if not mark[0] or (mark[0] == ";" and depth <= 0):
            if piece := code[start : mark.start()].strip():
                first = code.index(piece[0], start)
                line, counted = line + text.count("\n", counted, first), first
                items.append(Item(file, first, line, text[first : first + len(piece)], piece))
            start = mark.end()
    return items


def _code(text: str) -> str:
    pieces, position = [], 0
    while hidden := HIDDEN.search(text, position):
        end = _end_of_string(text, hidden.end()) if hidden[0] == '"' else hidden.end()
        blank = " " * (end - hidden.start())
        stand_in = hidden[0] if hidden[0][0] == "'" else f'"{blank[2:]}"'[: len(blank)] if hidden[0] == '"' else blank
        pieces += [text[position : hidden.start()], stand_in]
        position = end
    return "".join([*pieces, text[position:]])


def _end_of_string(text: str, position: int) -> int:
    """Find the end of a string, which may hold expressions with strings of their own, as in "\\(show("a"))"."""
    inside = [0]  # 0 for a string, and for an expression the number of its open parentheses
    while inside and (mark := (re.compile(r'[()"]') if inside[-1] else IN_STRING).search(text, position)):
        position = mark.end()
        if inside[-1] and mark[0] != '"':
            inside[-1] += 1 if mark[0] == "(" else -1
            inside = inside if inside[-1] else inside[:-1]
        elif inside[-1] or mark[0] == "\\(":
            inside.append(0 if inside[-1] else 1)
        elif mark[0] in '"\n':
            inside.pop()
    return len(text) if inside else position


def rewritten(text: str, changes: Mapping[Item, str | None]) -> str:
    """Replace some of a file's items. One that is replaced by None goes, with its semicolon."""
    code, pieces, position = _code(text) if changes else text, [], 0
    for item in sorted(changes, key=lambda item: item.start):
        end, replacement = item.start + len(item.text), changes[item]
        if replacement is None:
            end = code.find(";", end) + 1 or len(text)
            replacement = "\n" * text.count("\n", item.start, end)
        pieces += [text[position : item.start], replacement]
        position = end
    return "".join([*pieces, text[position:]])


def from_json(value: Any) -> Any:
    """Convert what `showJSON` printed. A member of an enum becomes its name, or its number if it has no name."""
    if isinstance(value, list):
        return [entry if type(entry) is int else from_json(entry) for entry in value]
    if not isinstance(value, dict):
        return value
    if "e" in value and value.keys() <= {"c", "e", "i"}:
        return value["i"] if "i" in value else _member(value)
    return {name: from_json(entry) for name, entry in value.items()}


def _member(value: Any) -> str:
    if not isinstance(value, dict):
        return str(value)
    if "c" in value:
        return f"{value['c']}({_member(value['e'])})"
    return f"to_enum({value['e']},{value['i']})" if "i" in value else _member(value["e"])


def literal(value: Any) -> str:
    """Write a single value or a set. A string is a member of an enum."""
    if isinstance(value, frozenset):
        return f"{{{','.join(map(literal, value))}}}"
    if not isinstance(value, str):
        return json.dumps(value)
    return value if re.fullmatch(r"[A-Za-z]\w*(\([\w(),-]+\))?", value) else "'" + re.sub(r"['\n]", "", value) + "'"


VALUE_TOKEN = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|\.\.|<>|\w+\(|\w+|'[^']*'|[^\s,]")
WORDS = {"true": True, "false": False, "<>": None, "_": None}


def read_assignments(text: str) -> dict[str, Any]:
    """Read a solution in the form of a .dzn file. An array of several dimensions may come out flat."""
    values = {}
    for item in split_items("", text):
        tokens = iter(VALUE_TOKEN.findall(item.value))
        if item.kind != "assignment" or len(found := _read_until("", tokens)) != 1:
            raise ValueError(f"expected NAME = VALUE; but found {item.text[:60]!r}")
        values[item.name] = found[0]
    return values


def _read_until(closing: str, tokens: Iterator[str]) -> list[Any]:
    values: list[Any] = []
    for token in tokens:
        if token == closing:
            break
        if token == "[":
            values.append(_read_until("]", tokens))
        elif token == "{":
            values.append(frozenset(_read_until("}", tokens)))
        elif token.endswith("("):  # array2d(1..2, 1..3, [...]), or the constructor of an enum
            inner = _read_until(")", tokens)
            values += inner[-1:] if token.startswith("array") else [f"{token}{','.join(map(str, inner))})"]
        elif token == ".." and values:
            values[-1] = {"set": [[values[-1], int(next(tokens, ""))]]}
        elif token == ":":  # what came before was an index
            del values[-1:]
        elif token != "|":
            values.append(json.loads(token) if token.lstrip("-")[:1].isdigit() else WORDS.get(token, token.strip("'")))
    return values
