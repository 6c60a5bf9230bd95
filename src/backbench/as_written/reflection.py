"""Calls the functions of a Java or JavaScript file, through a driver that stays up for many instances.

A call is written in Python for every language. Here the file's names stand for `Remote` objects, so that running the
call does nothing but write it down. The driver gets that as one line of JSON, loads the file afresh, and replies with
a line that holds what was `returned` and `printed`, or the `error`.

In a request, anything but a number, a text or a list is an object that says what to `do`: `get`, `set` or `call` a
`name` `on` an object or on the file, `with` some arguments; make a `map` of pairs; or `outline` the file.
"""

import ast
import builtins
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import Any

from backbench.core.errors import InputError
from backbench.running.building import java_classes, scratch_folder, tool
from backbench.running.launcher import BackdatingSearch, Program
from backbench.running.scripts import WHOLE_SCRIPT, assigned_in, names_in, parse_call

from .outline import Class, Function, Outline, Slot
from .output import Output

OUTLINE = "__outline__()"
"""The call that returns what `read_outline` takes."""
COMMENT_OR_TEXT = re.compile(r"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`""")
# An assignment of a number from 2 up, of an array of a fixed size, or of a list or an object that is written out.
DATA = re.compile(
    r"""(?<![\w$])(?P<name>\w+)(\s*\[\s*\])*\s*=\s*(?=(?P<start>
        ([2-9]|[1-9]\d{1,8})(?=[ \t]*[;,\n])(?![^(\n]*\)) | new\s+\w+(\s*\[\d+\])+(?=\s*[;,])
        | (new\s+\w+[\s\[\]]+)?[\[{](?=[\s\[{]*([-\d'"]|true|false|\w+\s*:))))""",
    re.VERBOSE,
)
NOT_FOR_AN_INT = ("char", "byte", "short", "Long", "Float", "Double")
JAVA_GIVEN = """
@SuppressWarnings("unchecked") class Given_ {
    static final java.util.function.BinaryOperator<Object> DRIVER =
        (java.util.function.BinaryOperator<Object>) System.getProperties().get("given");
    static <T> T or(String name, T usual) { return (T) DRIVER.apply(name, usual); }
}
"""
OPENING, CLOSING = "([{", ")]}"


class RemoteError(Exception):
    """What the code threw. The subclass has the name of its type."""

    is_deliberate = False


class Remote:
    """Stands for a name in the file, or for what a call on it gives."""

    def __init__(self, steps: list[Any], request: dict[str, Any]) -> None:
        vars(self).update(_steps=steps, _request=request)

    def __getattr__(self, name: str) -> "Remote":
        return Remote(vars(self)["_steps"], {"do": "get", "on": _encoded(self), "name": name})

    def __setattr__(self, name: str, value: Any) -> None:
        vars(self)["_steps"].append(_assignment(name, value, on=self))

    def __call__(self, *arguments: Any, **local_data: Any) -> "Remote":
        for name, value in local_data.items():
            vars(self)["_steps"].append(_assignment(name, value))
        return Remote(vars(self)["_steps"], vars(self)["_request"] | {"do": "call", "with": _encoded(arguments)})


class RemoteCall:
    """A call on a Java or JavaScript file. Making one builds the file and starts its driver."""

    def __init__(self, path: Path, call: str) -> None:
        self._path, self._source, self._steps = path, path.read_text(errors="replace"), parse_call(call)
        self.names = names_in(self._steps)
        _driver(path, self._source)

    def run(self, values: Mapping[str, Any], search: BackdatingSearch) -> Output:
        """Run the call with `values` in scope. The clock stands from its end on."""
        request, driver = json.dumps(self._request(values)), _driver(self._path, self._source)
        search.built()
        driver.send(f"{request}\n", search.time_left())
        moment, line = next((told for told in driver.lines() if told[1].startswith('{"printed"')), (0.0, ""))
        if not line:
            _driver.cache_clear()
            if driver.was_killed:
                search.give_up()
            raise driver.failure()
        search.backdate(moment)
        reply = json.loads(line, object_pairs_hook=_with_number_keys)
        if reply.get("exited"):
            driver.close()
            _driver.cache_clear()
        if error := reply.get("error"):
            if error["type"] == "TooLargeForInt":
                search.decline("its interface has no place for numbers that are too large for an int")
            raise type(error["type"], (RemoteError,), {"is_deliberate": error["deliberate"]})(error["message"])
        return Output(reply.get("returned"), reply["printed"])

    def _request(self, values: Mapping[str, Any]) -> list[Any]:
        steps: list[Any] = []
        file = {name: Remote(steps, {"do": "get", "on": None, "name": name}) for name in self.names}
        scope = {name: file[name] for name in self.names if not hasattr(builtins, name)} | dict(values)
        scope[OUTLINE.removesuffix("()")] = lambda: Remote(steps, {"do": "outline"})
        for statement in self._steps:
            if isinstance(statement, ast.Expr):
                steps.append(_encoded(eval(ast.unparse(statement), scope)))
                continue
            exec(ast.unparse(statement), scope)
            for name in assigned_in(statement):
                steps.append(_assignment(name, scope[name]))
                if name not in values and not isinstance(scope[name], int):
                    scope[name] = file[name]  # from now on it means the driver's copy, which the code may change
        return steps


def _assignment(name: str, value: Any, on: Remote | None = None) -> dict[str, Any]:
    return {"do": "set", "on": _encoded(on), "name": name, "with": _encoded([value])}


def _encoded(value: Any) -> Any:
    if isinstance(value, Remote):
        return vars(value)["_request"]
    if isinstance(value, dict):
        return {"do": "map", "with": _encoded(list(value.items()))}
    return list(map(_encoded, value)) if isinstance(value, list | tuple | range | set) else value


def _with_number_keys(pairs: list[tuple[str, Any]]) -> dict[Any, Any]:
    return {int(key) if key.isdecimal() else key: value for key, value in pairs}


@cache
def _driver(path: Path, source: str) -> Program:
    """Start the driver for one version of a file."""
    if path.suffix == ".java":
        ours = java_classes(Path(__file__).with_name("Driver.java"))
        command = [tool("java"), "-XX:+UseSerialGC", "-cp", str(ours), "Driver", str(_classes(path, source))]
    else:
        command = [tool("node"), "--stack-size=7000", str(Path(__file__).with_name("driver.mjs")), str(path)]
    driver = Program(command, None, folder=scratch_folder())
    if "ready" not in (line for _, line in driver.lines()):
        raise InputError(str(driver.failure()))
    return driver


def _classes(path: Path, source: str) -> Path:
    """Compile a Java file so that a call can replace the data that is written into it, as in `final int N = 8`."""
    code, settable = _blanked(source), source
    for found in reversed([*DATA.finditer(code)]):
        name, value, start = found["name"], _value_of(found), found.end()
        # An array that is written with braces alone has its type in front.
        declared = re.search(rf"(\w+)([\s\[\]]+){name}([\s\[\]]*)=\s*$", code[max(0, start - 200) : start])
        if declared and value.startswith("{"):
            maker = f"new {declared[1]}{'[]' * (declared[2] + declared[3]).count('[')}"
        elif value.startswith("{") or (declared and declared[1] in NOT_FOR_AN_INT):
            continue
        else:
            maker = ""
        end = start + len(value)
        settable = f'{settable[:start]}Given_.or("{name}", {maker}{settable[start:end]}){settable[end:]}'
    with suppress(InputError):  # a `case` needs a constant
        return java_classes(path, settable + JAVA_GIVEN)
    return java_classes(path)


def _value_of(found: re.Match[str]) -> str:
    """Return the whole of the data whose start DATA has found."""
    start, code = found["start"], found.string
    return start[:-1] + _bracketed(code, found.end("start") - 1) if start[-1] in "[{" else start


def _data_in(code: str) -> dict[str, Slot]:
    slots: dict[str, Slot] = {}
    for found in DATA.finditer(code):
        value = _value_of(found)
        opening = re.split(r"[^\s\[{]", value)[0]
        depth = found["start"].count("[") if value.startswith("new") else len("".join(opening.split()))
        is_object = re.match(r"[\s\[]*\{\s*['\"]?[\w ]*['\"]?\s*:", value)
        slots.setdefault(found["name"], Slot(found["name"], True, None if is_object else depth, shown=value))
    return slots


def _outside(code: str, functions: Iterable[Function]) -> str:
    for function in functions:
        code = code.replace(function.code, "")
    return code


def read_outline(path: Path, told: Mapping[str, Any]) -> Outline:
    """Make an outline of what a driver told about a file."""
    code = _blanked(path.read_text(errors="replace"))
    return _java_outline(code, told) if path.suffix == ".java" else _javascript_outline(code, told)


def _java_outline(code: str, classes: Mapping[str, Any]) -> Outline:
    outline = Outline(code, [], [], [])
    owners = sorted({*re.findall(r"\b(?:class|record)\s+(\w+)", code)} & classes.keys(), key=code.index)
    for owner in owners:
        for name, parameters, returns, is_private, is_static in filter(itemgetter(0), classes[owner]["methods"]):
            # The driver gives `main` its arguments.
            slots = [Slot(parameter, False, depth) for parameter, depth in parameters if name != "main" or not depth]
            heads = re.finditer(rf"(?<!\w){re.escape(name)}\s*\([^(){{}};]*\)[\w\s,]*(?={{)", code)
            bodies = "\n".join(head[0] + _bracketed(code, head.end()) for head in heads)
            data = list(_data_in(bodies).values())
            outline.functions.append(Function(name, owner, slots, bodies, returns, is_private, is_static, data))
    written = _data_in(_outside(code, outline.functions))  # into the fields, also by a constructor
    anywhere = _data_in(code) | written
    for owner in owners:
        attributes: list[Slot] = []
        for name, depth, is_static in classes[owner]["fields"]:
            is_counter = re.search(rf"\b{re.escape(name)}\s*=\s*-?[01]\s*[;,]", code) and not depth
            slot = (
                (anywhere if is_static else written)
                .get(name, Slot(name, True))
                ._replace(depth=None if is_counter else depth)
            )
            (outline.variables if is_static or name in written else attributes).append(slot)
        for name, parameters, *_ in classes[owner]["methods"]:
            slots = [Slot(parameter, False, depth) for parameter, depth in parameters]
            outline.classes += [] if name else [Class(owner, slots, attributes)]
    fields = {slot.name for slot in outline.variables}
    for index, function in enumerate(outline.functions):  # what it writes into a field is not its own
        outline.functions[index] = function._replace(data=[slot for slot in function.data if slot.name not in fields])
    # Reflection lists methods in no fixed order.
    outline.functions.sort(key=lambda function: (code.find(function.code[:60]), len(function.parameters)))
    outline.classes.sort(key=lambda owner: len(owner.parameters))
    return outline


def _javascript_outline(code: str, told: Mapping[str, Any]) -> Outline:
    fields = {*re.findall(r"(?<=\.)\w+\b(?!\s*\()|\w+(?=\s*[:,}])", code)}
    keys = {key for key in fields if re.fullmatch(r"weight|wt|w|value|val|v|profit|price|x|y", key)}
    outline = Outline(code, [], [], [], keys=keys)
    for owner, name, is_static, text in told["functions"]:
        text = _blanked(re.sub(r" \$given\.[\w$]+ \?\?", "", text))  # which the driver puts before data
        if not name and text.startswith("class"):
            head = re.search(r"\bconstructor\s*\(", text)
            text = text[head.start() :] if head else "()"
        parameters = _javascript_parameters(text)
        if name:
            returns = bool(re.search(r"\b(return|yield)[ *]+[^;\s]|^[^{]*=>\s*[^{\s]", text))
            data = list(_data_in(text).values())
            outline.functions.append(Function(name, owner, parameters, text, returns, False, is_static, data))
        else:
            attributes = dict.fromkeys(re.findall(r"\bthis\.(\w+)\s*=(?!=)", text))
            outline.classes.append(Class(owner, parameters, [Slot(attribute, True) for attribute in attributes]))

    def is_read(name: str) -> bool:
        users = (
            function for function in outline.functions if re.search(rf"(?<![\w.]){re.escape(name)}\b", function.code)
        )
        return any(name not in (slot.name for slot in function.parameters) for function in users)

    written = _data_in(_outside(code, outline.functions))
    variables = [written.get(name, Slot(name, True))._replace(depth=depth) for name, depth in told["variables"]]
    outline.variables = [slot for slot in variables if slot.depth == 0 or is_read(slot.name)]
    outline.functions.append(Function(WHOLE_SCRIPT, "", [], "", False, data=list(written.values())))
    return outline


def _javascript_parameters(function: str) -> list[Slot]:
    if alone := re.match(r"(?:async\s+)?(\w+)\s*=>", function):
        return [Slot(alone[1])]
    listed, brackets = _bracketed(function, function.find("("))[1:-1], 1
    while brackets:  # a default value may hold commas
        listed, brackets = re.subn(r"[(\[{][^()\[\]{}]*[)\]}]", "_", listed)
    named = [(text.partition("=")[0].strip(), text) for text in listed.split(",") if text.strip()]
    return [Slot(name, "=" in text or "..." in text or _sets_default(function, name)) for name, text in named]


def _sets_default(function: str, parameter: str) -> bool:
    """Whether a function fills in a parameter that is left out, as `memo = memo || {}` does."""
    name = re.escape(parameter)
    if_missing = rf"if\s*\(\s*(!{name}|{name}\s*===?\s*(undefined|null))\s*\)[\s{{]*{name}\s*=(?!=)"
    return bool(re.search(rf"(?<![\w.])({if_missing}|{name}\s*(=\s*{name}\s*(\|\||\?\?)|(\|\||\?\?)=))", function))


def _bracketed(code: str, start: int) -> str:
    """Return the code from an opening bracket to its partner."""
    depth = 0
    for end in range(start, len(code)):
        if not (depth := depth + (code[end] in OPENING) - (code[end] in CLOSING)):
            return code[start : end + 1]
    return code[start:]


def _blanked(source: str) -> str:
    """Put spaces in place of comments, and of what strings hold."""

    def blank(found: re.Match[str]) -> str:
        return " " * len(found[0]) if found[0].startswith("/") else f"'{' ' * (len(found[0]) - 2)}'"

    return COMMENT_OR_TEXT.sub(blank, source)
