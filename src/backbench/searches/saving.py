"""Saves a fault as an instance file and a regression test."""

import json
import os
import re
import shlex
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from backbench.catalog.problems import relative_reference
from backbench.catalog.solver_names import choose_solver
from backbench.core.errors import InputError
from backbench.core.problem import Problem
from backbench.core.records import Known, Limits
from backbench.core.writing import write_file

from .fault import Fault, describe_fault
from .replay import first_complaint
from .shrink import Shrunk

TEST = '''"""A fault that backbench found. This test fails until the solver is fixed."""

from pathlib import Path

from backbench.testing import assert_solves

HERE = Path(__file__).resolve().parent


def test_{label}(monkeypatch):
    monkeypatch.chdir(HERE / {folder!r})
    assert_solves(
        {problem!r},
        {solver!r},
        HERE / "instance.json",
{options}    )
'''
MIN_TIME_LIMIT_S = 10.0


def write_up(problem: Problem[Any], shrunk: Shrunk, limits: Limits, out: Path | None) -> Fault:
    """Describe the fault and, given a results folder, save it there."""
    fault = describe_fault(problem, shrunk)
    try:
        return _save(problem, shrunk, fault, limits, out) if out else fault
    except InputError as error:
        return replace(fault, notes=[*fault.notes, f"It was not saved: {error}."])


def _save(problem: Problem[Any], shrunk: Shrunk, fault: Fault, limits: Limits, out: Path) -> Fault:
    finding, written, spec = shrunk.finding, json.dumps(fault.instance), shrunk.finding.solver.relative_spec
    # The hash keeps one fault from replacing another, and makes the test modules' names unique.
    digest = sha256(ascii((spec, fault.task, written, fault.earlier)).encode()).hexdigest()[:8]
    label = re.sub(r"[^a-z0-9]+", "_", f"{problem.name}_{fault.solver}".lower())[:60] + f"_{digest}"
    folder = out / "failures" / label
    write_file(folder / "instance.json", written + "\n", out)
    fault = replace(fault, folder=str(folder))
    if finding.verdict == "disputed":  # no test can say which side must be fixed
        return fault
    if not spec:
        return _without_test(fault, "it needs a top-level function in a file that can be imported")
    if finding.verdict != "hangs":  # a test that waits for a hang should not wait longer than the hunt did
        limits = replace(limits, time_s=max(limits.time_s, MIN_TIME_LIMIT_S))
    known = None if finding.right_answer is None else Known(finding.right_answer, "this test")
    cases = [replace(finding.case, known=known)]
    if not shrunk.repeats or not first_complaint(problem, choose_solver(problem, spec), cases, limits, shrunk.earlier):
        return _without_test(fault, "it would not fail every time")
    options: dict[str, object] = {"task": fault.task, "expected": finding.right_answer, "time_limit": limits.time_s}
    options |= {"threads": limits.threads, **({"after": fault.earlier} if fault.earlier else {})}
    test = TEST.format(
        label=label,
        folder=os.path.relpath(Path.cwd(), folder.resolve()),
        problem=relative_reference(problem),
        solver=spec,
        options="".join(f"        {name}={value!r},\n" for name, value in options.items()),
    )
    write_file(folder / f"test_{label}.py", test, out)
    return replace(fault, has_test=True, rerun=f"pytest {shlex.quote(str(folder))}")


def _without_test(fault: Fault, reason: str) -> Fault:
    return replace(fault, notes=[*fault.notes, f"No test was saved: {reason}."])
