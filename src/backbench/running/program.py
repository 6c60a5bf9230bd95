"""Runs an external program under the solver contract.

The program reads the instance on standard input, and its task, threads, time limit and seed from the environment.
It prints any of the lines `solution 0 1 1`, `bound 9`, `nodes 42`, `unproved` and `unsupported REASON`, and perhaps a
bare answer. It exits 0 when complete.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from time import perf_counter
from typing import Any

from backbench.core.contract import Search

from .launcher import QUIET_S, BackdatingSearch, Program, ProgramError

NUMBER = re.compile(r"[+-]?(\d{1,200}\.?\d{0,200}|\.\d{1,200})([eE][+-]?\d{1,2})?", re.ASCII)
NODES_WAIT_S = 0.02


SolutionReader = Callable[[str | None], list[Any] | None]
"""Reads solutions of another form. It returns those that a line completes, or None if the line is part of none.

At the end of the output it is given None.
"""


def run_program(
    command: Sequence[str], text: str, search: BackdatingSearch, read_solutions: SolutionReader = lambda line: None
) -> object:
    """Run the program with `text` as input, report its solutions to `search`, and return its bare answer, if any."""
    seconds = search.time_left()
    told = {"TASK": search.task, "THREADS": search.threads, "TIME_LIMIT": f"{max(seconds, 0):.3f}", "SEED": search.seed}
    environment = {f"BACKBENCH_{name}": str(value) for name, value in told.items()}
    quiet_s = 0 if search.task == "find" else QUIET_S
    with Program(command, text, seconds=seconds, environment=environment, quiet_s=quiet_s) as program:
        return _interpret(program, search, read_solutions)


def _interpret(program: Program, search: BackdatingSearch, read_solutions: SolutionReader) -> object:
    answer: object = None
    unrecognised, has_result = "", False
    for moment, line in (lines := program.lines()):
        search.backdate(moment)
        if (solutions := read_solutions(line)) is not None:
            for named in solutions:
                search.found(named)
            has_result = True
            continue
        keyword, *words = line.lower().split() or [""]
        has_numbers = all(map(NUMBER.match, words[:1]))
        if keyword == "solution" and has_numbers:
            solution = _integers(words, line)
            if search.task == "find":
                program.deadline = perf_counter() + NODES_WAIT_S
                _await_nodes(lines, search)
            search.found(solution)
        elif keyword == "nodes" and len(words) == 1 and has_numbers:
            search.add_nodes(*_integers(words, line))
        elif keyword == "bound" and len(words) == 1 and NUMBER.fullmatch(words[0]):
            search.bound(int(words[0]) if words[0].lstrip("+-").isdigit() else _rounded(words[0], search.minimize))
        elif keyword == "unproved":
            search.disclaim()
        elif keyword == "unsupported":
            search.decline(line.strip()[len(keyword) :].strip())
        elif not words and (keyword in ("yes", "no") or NUMBER.fullmatch(keyword)):
            if answer is not None:
                raise ProgramError(f"it printed a second answer, {keyword}, after {answer}")
            answer = keyword if keyword in ("yes", "no") else Decimal(keyword)
        else:
            unrecognised = line.strip() or unrecognised
            continue
        has_result = has_result or keyword not in ("nodes", "bound")
    if program.was_killed:
        search.give_up()
    for named in read_solutions(None) or ():
        search.found(named)
    if program.exit_code:
        raise program.failure()
    if unrecognised and not has_result:  # no output means "no solution", but "Best: 42" surely does not
        raise ProgramError(f"it printed {unrecognised[:60]!r}; expected 'solution ...', a number, yes or no")
    return int(answer) if isinstance(answer, Decimal) and answer == int(answer) else answer


def _await_nodes(lines: Iterator[tuple[float, str]], search: Search) -> None:
    """Read a node count printed right after the solution. Under `find`, reporting the solution ends the run."""
    with suppress(ProgramError):
        for line in islice((line for _, line in lines if line), 3):
            if line.lower().startswith("nodes "):
                search.add_nodes(*_integers([line[6:]], line))


def _rounded(bound: str, minimize: bool) -> float:
    """Loosen a printed float by half a unit of its last digit, which printing may have rounded, as in 1.5e+06."""
    slack = Decimal(5).scaleb(int(Decimal(bound).as_tuple().exponent) - 1)
    return float(Decimal(bound) + (-slack if minimize else slack))


def _integers(words: list[str], line: str) -> list[int]:
    try:
        return list(map(int, words))
    except ValueError:
        raise ProgramError(f"expected whole numbers in {line[:60]!r}") from None
