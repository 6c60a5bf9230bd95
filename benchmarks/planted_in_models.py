"""Plants faults in public models, makes harmless changes to them, and sees what `check` says with no option.

BACKBENCH_MODELS names a folder with clones of MiniZinc/minizinc-benchmarks, DCP-Bench/DCP-Bench-Open and
hakank/hakank. `planted_in_models:minizinc,50..100` takes one kind of model, and only the second fifty of its files,
which are in a fixed random order. So slices can be run apart, and their counts added.

Whether a fault changes the solutions is settled apart from `check`: by listing all the solutions of both models, or by
their optima. Where neither settles it, the fault is counted on a line of its own. Only models that solve in a second
are used.
"""

import ast
import os
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import chdir, suppress
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import monotonic
from typing import NamedTuple

import backbench
from backbench.modeling.kinds import model_at
from backbench.modeling.minizinc_text import literal, split_items
from backbench.modeling.model import Data, LoadedModel, flattened

from .targets import Target

SOURCES = {
    "minizinc": "minizinc-benchmarks/*/*.mzn",
    "cpmpy": "DCP-Bench-Open/dataset/*/*.cpmpy.py",
    "cpsat": "hakank/google_or_tools/*_sat.py",
}
FILES_OF_EACH_KIND = 100
MOST_LISTED, LISTING_S, SOLVING_S = 3000, 3.0, 1.0
MAKES_VARIABLE = ("intvar", "NewIntVar", "new_int_var")
STRICT = (r"(?<![<>=-])([<>])=(?!>)", r"\1")


class Change(NamedTuple):
    name: str
    text: str
    lines: range = range(0)
    """Where a fault was planted."""


class Statement(NamedTuple):
    start: int
    end: int
    lines: range
    is_constraint: bool


def statements(path: Path, loaded: LoadedModel) -> list[Statement]:
    """Return the items or the simple statements that hold the model's constraints and domains."""
    text, kinds = path.read_text(), {part.line: part.kind for part in loaded.parts() if Path(part.file) == path}
    if path.suffix == ".mzn":
        spans = [(item.start, item.start + len(item.text)) for item in split_items(str(path), text)]
    else:
        starts = [0, *(match.end() for match in re.finditer("\n", text))]
        simple = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Expr | ast.AugAssign | ast.Assign))
        spans = [(starts[n.lineno - 1] + n.col_offset, starts[n.end_lineno - 1] + n.end_col_offset) for n in simple]
    found = []
    for start, end in sorted(spans):
        lines = range(text.count("\n", 0, start) + 1, text.count("\n", 0, end) + 2)
        if own := {kinds[line] for line in lines if line in kinds} & {"constraint", "domain"}:
            found.append(Statement(start, end, lines, own == {"constraint"}))
    return found


def dropped(code: str, is_minizinc: bool) -> str:
    if not is_minizinc and isinstance(ast.parse(code).body[0], ast.Assign):  # later lines need what it assigns
        return code
    return ("constraint true" if is_minizinc else "pass") + "\n" * code.count("\n")


def narrowed(code: str, is_minizinc: bool) -> str:
    if is_minizinc:
        return re.sub(r"(var [^:]*?\.\.[^:]*?)\s*:", r"\1 - 1:", code, count=1)
    for call in ast.walk(ast.parse(code)):
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith(MAKES_VARIABLE) and len(call.args) > 1:
            lowest, highest = (ast.get_source_segment(code, argument) or "" for argument in call.args[:2])
            return re.sub(rf"({re.escape(lowest)}\s*,\s*{re.escape(highest)})", r"\1 - 1", code, count=1)
    return code


def faults(path: Path, loaded: LoadedModel, rng: Random) -> Iterator[Change]:
    """Yield at most one fault of each kind."""
    text, is_minizinc, found = path.read_text(), path.suffix == ".mzn", statements(path, loaded)
    loop = (r"(\bin\s+)(\d)\s*\.\.", r"\1\2+1..") if is_minizinc else (r"range\(([^,()]+)\)", r"range(1, \1)")
    edits = {
        "a constraint dropped": lambda code: dropped(code, is_minizinc),
        "a comparison made strict": lambda code: re.sub(*STRICT, code, count=1),
        "an index off by one": lambda code: re.sub(*loop, code, count=1),
        "a domain narrowed": lambda code: narrowed(code, is_minizinc),
    }
    for name, edit in edits.items():
        fitting = [statement for statement in found if statement.is_constraint != ("domain" in name)]
        for start, end, lines, _ in rng.sample(fitting, len(fitting)):
            if (new := edit(text[start:end])) != text[start:end]:
                yield Change(name, text[:start] + new + text[end:], lines)
                break


def harmless(path: Path, loaded: LoadedModel, rng: Random) -> Iterator[Change]:
    text, is_minizinc = path.read_text(), path.suffix == ".mzn"
    start, end, *_ = rng.choice([statement for statement in statements(path, loaded) if statement.is_constraint])
    yield Change("a redundant constraint", f"{text[:end]}; {text[start:]}")
    if not is_minizinc:
        yield Change("reformatted", ast.unparse(ast.parse(text)))
        return
    items = split_items(str(path), text)
    yield Change("reordered and reformatted", "".join(f"{item.text}\n;\n" for item in rng.sample(items, len(items))))
    if len(loaded.decisions) > 1:
        yield Change("a helper renamed", re.sub(rf"\b{loaded.decisions[-1]}\b", "renamed_helper", text))
    # As a sound symmetry breaker does, this removes solutions and keeps a best one.
    name, value = next(iter(loaded.solve({}, time_s=10 * SOLVING_S).solutions[-1][0].items()))
    if (first := flattened(value)[0]) is not None and not isinstance(first, float):
        element = f"array1d({name})[1]" if isinstance(value, tuple) else name
        yield Change("solutions removed, and a best kept", f"constraint {element} = {literal(first)}; {text}")


def load(path: Path, data: Path | None) -> LoadedModel:
    model = model_at(str(path))
    if not model:
        raise backbench.InputError(f"{path} is no model")
    return model.load(Data([(data.suffix, data.read_text())] if data else []), {})


def changes_solutions(original: LoadedModel, changed: LoadedModel) -> bool | None:
    """Return whether two models have different solutions, or None if neither their optima nor their lists settle it."""
    best = [model.solve({}, time_s=LISTING_S) for model in (original, changed)]
    claims = {(outcome.status, outcome.solutions[-1][1] if outcome.solutions else None) for outcome in best}
    if len(claims) == 2 and all(status in ("optimal", "unsatisfiable") for status, _ in claims):
        return True
    lists = []
    for model in (original, changed):
        started = monotonic()
        outcome = model.solve({}, time_s=LISTING_S, optimize=False, count=MOST_LISTED)
        is_whole = len(outcome.solutions) < MOST_LISTED and monotonic() - started < 0.9 * LISTING_S
        lists.append(({values for values, _ in outcome.solutions}, is_whole and outcome.status != "unknown"))
    if any(is_whole and other - own for (own, is_whole), (other, _) in (lists, lists[::-1])):
        return True
    return False if all(is_whole for _, is_whole in lists) else None


def usable(pattern: str, positions: range) -> Iterator[tuple[Path, Path | None, LoadedModel]]:
    """Yield a copy of each quick model at those positions, in a folder of its own, with its smallest data."""
    paths = sorted(Path(os.environ["BACKBENCH_MODELS"]).glob(pattern))
    seen = set()
    for position, source in enumerate(Random(0).sample(paths, len(paths))[: positions.stop]):
        files = sorted(source.parent.rglob("*.dzn"), key=lambda file: (file.stat().st_size, file))
        data = files[0] if files and source.suffix == ".mzn" else None
        family = source.parent if source.suffix == ".mzn" else source  # some folders have one model 60 times over
        if not source.read_bytes().isascii() or (data and data.stat().st_size > 5000) or family in seen:
            continue
        seen.add(family)
        if position not in positions:
            continue
        with TemporaryDirectory() as folder, chdir(folder):
            path, loaded = (
                Path(shutil.copy(source, Path(folder).resolve() / f"{source.name.partition('.')[0]}{source.suffix}")),
                None,
            )
            with suppress(backbench.InputError):
                run = backbench.solve(path, data, time_limit=SOLVING_S).run
                loaded = load(path, data) if run.status == "solved" and run.solution else None
            if loaded and any(statement.is_constraint for statement in statements(path, loaded)):
                yield path, data, loaded


def targets(part: str = "") -> Iterator[Target]:
    if "BACKBENCH_MODELS" not in os.environ:
        yield Target("faults planted in public models", "95% found", "skipped: BACKBENCH_MODELS is not set", None)
        return
    kind, _, which = part.partition(",")
    first, _, last = which.rpartition("..")
    counts = Counter[str]()
    for pattern in [SOURCES[kind]] if kind else SOURCES.values():
        for path, data, loaded in usable(pattern, range(int(first or 0), int(last or FILES_OF_EACH_KIND))):
            rng = Random(path.name)
            for change in [*faults(path, loaded, rng), *harmless(path, loaded, rng)]:
                if miss := try_change(path, data, loaded, change, counts):
                    yield Target(f"{path.name}, {change.name}", "", miss, None)
    for name, good, total, share in (
        ("faults that change the solutions: found", "found", "changing", 0.95),
        ("the planted line among at most three", "named", "changing", 0.9),
        ("faults whose effect is not known: found", "unsettled and found", "unsettled", None),
        ("harmless changes: not accused", "not accused", "harmless", 1.0),
        ("MiniZinc counterexamples with array data: made smaller", "smaller", "with arrays", 2 / 3),
    ):
        met = counts[good] >= share * counts[total] if share and counts[total] else None
        yield Target(name, f"{share:.0%}" if share else "", f"{counts[good]} of {counts[total]}", met)


def try_change(path: Path, data: Path | None, loaded: LoadedModel, change: Change, counts: Counter[str]) -> str:
    """Check one changed model, count the outcome, and describe it if it is a miss."""
    (changed := path.with_stem("changed")).write_text(change.text)
    try:
        differs = changes_solutions(loaded, load(changed, data)) if change.lines else False
        result = (
            backbench.check(path, str(changed), data=data, out=None)
            if differs is not False or not change.lines
            else None
        )
    except backbench.InputError as error:
        return f"left out, as it does not load: {error}"[:200]
    if not result:
        return ""
    said = str(result).partition("\n")[0]
    if not change.lines:
        counts.update(["harmless", *([] if result.faults else ["not accused"])])
        return "" if result.passed else f"{'ACCUSED' if result.faults else 'no verdict'}: {said}"
    lines = result.fault.lines if result.fault else result.removing
    is_found, is_named = (
        bool(result.fault or lines),
        len(lines) <= 3 and any(int(line.rpartition(":")[2]) in change.lines for line in lines),
    )
    if data and result.fault and "[" in data.read_text():
        counts.update(["with arrays", *(["smaller"] if result.fault.was_shrunk else [])])
    if differs is None:
        counts.update(["unsettled", *(["unsettled and found"] if is_found else [])])
        return "" if is_named else f"its effect is not known, line {change.lines[0]}: {said} {lines}"
    counts.update(["changing", *(["found"] if is_found else []), *(["named"] if is_named else [])])
    return "" if is_named else f"{'WRONG LINE' if is_found else 'MISSED'}, line {change.lines[0]}: {said} {lines}"
