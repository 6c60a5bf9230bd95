"""Says how plain code was run and what it gave, or why it could not be understood."""

import shlex
from collections.abc import Sequence
from typing import Any

from backbench.as_written.conventions import conventions_of
from backbench.as_written.output import Output
from backbench.as_written.solver import Interface, PlainSolver, SourceSolver
from backbench.core.problem import Problem
from backbench.core.records import Case, Limits, Run
from backbench.core.solver import Solver
from backbench.core.text import brief

from .bench import open_bench

MAX_GUESSES_SHOWN = 6
MAX_TRANSCRIPT, MAX_LINES = 600, 14


def describe_interface(solver: Solver) -> str:
    """Say how plain code is run and read. For any other solver there is nothing to say."""
    if not isinstance(solver, PlainSolver):
        return ""
    answer, solution, form = solver.reading
    facts = {"called as": solver.setting("call"), "input layout": solver.setting("input"), "answer in": answer}
    facts["solution in"] = f"{solution}, as {form}" if solution else "not found, so only its answer is checked"
    return "\n".join(
        [f"How {solver.label} is run and read:", *(f"  {name:<14}{text}" for name, text in facts.items() if text)]
    )


def what_is_checked(solver: Solver) -> str:
    """Return "the answer", "the solution" or both, for code as written. For any other solver, return nothing."""
    parts = ("answer", "solution") if isinstance(solver, PlainSolver) else ()
    return " and ".join(f"the {part}" for part in parts if solver.setting(part))


def describe_output(output: Output | Run, most: int) -> str:
    if isinstance(output, Run):
        return (
            output.detail
            if output.status == "crashed"
            else f"it gave no answer in {output.time_s:.1f} s (see --time-limit)"
        )
    said = [f"returned {brief(output.returned)[:most]}"] if output.returned is not None else []
    said += [f"printed {_end_of(' '.join(output.text.split()), most)!r}"] if output.text.strip() else []
    return f"it {' and '.join(said) or 'gave nothing'}"


def transcript(problem: Problem[Any], solver: Solver, case: Case, limits: Limits) -> dict[str, str]:
    """Return what the code is given for an instance, and what it returns and prints."""
    if not isinstance(solver, PlainSolver):
        return {}
    with open_bench(problem, limits) as bench:
        facts, output = {}, bench.output(solver, case)
    if isinstance(solver, SourceSolver):
        facts["its input"] = solver.input(bench.problem).text(case.instance).rstrip()[:MAX_TRANSCRIPT]
    if isinstance(output, Output):
        facts["it returned"] = "" if output.returned is None else brief(output.returned)
        facts["it printed"] = _end_of("\n".join(output.text.rstrip().splitlines()[-MAX_LINES:]), MAX_TRANSCRIPT)
    return facts


def _end_of(text: str, most: int) -> str:
    return text if len(text) <= most else f"...{text[-most:]}"


def refusal(problem: Problem[Any], solver: PlainSolver, tried: Sequence[tuple[Interface, str]]) -> str:
    conventions, is_python = conventions_of(problem), solver.path.endswith(".py")
    lines = [f"{solver.spec} was not checked, as no way of running it fits {problem.name} on a few small instances."]
    if is_python and not solver.setting("call"):
        lines.append(f"It has no function {solver.function or 'solve'}(instance, search).")
    lines += ["Tried:"] if tried else []
    for (setting, text), outcome in tried[:MAX_GUESSES_SHOWN]:
        lines += [f"  --{setting} {shlex.quote(text)}", f"      {outcome}"]
    if len(tried) > MAX_GUESSES_SHOWN:
        lines.append(f"  and {len(tried) - MAX_GUESSES_SHOWN} more")
    names = ", ".join(dict.fromkeys([*problem.field_names, *conventions.views]))
    options = [f"--call EXPRESSION, in terms of {names}"] if is_python else []
    options.append(
        f"--input LAYOUT, such as {shlex.quote(conventions.layouts[0])}" if conventions.layouts else "--input"
    )
    lines.append(f"Say how to run it with {', or '.join(options)}.")
    lines.append(r"Say where its answer is with --answer, such as 'Best: (\d+)' or 'result[1]'.")
    return "\n".join(lines)
