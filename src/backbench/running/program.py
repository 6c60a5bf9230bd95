"""Runs an external program under the solver contract.

The program reads the instance on standard input, and its task, threads, time limit and seed from the environment.
It prints any of the lines `solution 0 1 1`, `bound 9`, `nodes 42`, `unproved` and `unsupported REASON`, and perhaps a
bare answer. It exits 0 when complete.
"""

import os
import re
import subprocess
import tempfile
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from time import perf_counter

from backbench.core.contract import Search
from backbench.core.errors import describe_exit

from .failure_line import failure_line
from .program_output import ProgramOutput

NUMBER = re.compile(r"[+-]?(\d{1,200}\.?\d{0,200}|\.\d{1,200})([eE][+-]?\d{1,2})?", re.ASCII)
QUIET_S = 0.05
NODES_WAIT_S = 0.02


class ProgramError(Exception):
    """The program failed, or printed something that cannot be read."""


class BackdatingSearch(Search):
    """A `search` for a solver that runs elsewhere, and whose reports are handled later than they were made."""

    @abstractmethod
    def backdate(self, moment: float) -> None:
        """Make the clock stand at this moment of `perf_counter`, until the next call."""

    @abstractmethod
    def disclaim(self) -> None:
        """Make this run a heuristic's: it claims nothing by ending."""


def run_program(command: Sequence[str], text: str, search: BackdatingSearch) -> object:
    """Run the program with `text` as input, report its solutions to `search`, and return its bare answer, if any."""
    with tempfile.TemporaryFile() as instance, tempfile.TemporaryFile() as queue:
        instance.write(text.encode())
        instance.seek(0)
        seconds = f"{max(search.time_left(), 0):.3f}"
        told = {"TASK": search.task, "THREADS": search.threads, "TIME_LIMIT": seconds, "SEED": search.seed}
        environment = os.environ | {f"BACKBENCH_{name}": str(value) for name, value in told.items()}
        deadline, pipe = perf_counter() + search.time_left(), subprocess.PIPE
        with subprocess.Popen(command, stdin=instance, stdout=pipe, stderr=pipe, env=environment) as program:
            try:
                output = ProgramOutput(program, queue, deadline, 0 if search.task == "find" else QUIET_S)
                return _interpret(program, output, search)
            finally:
                program.kill()


def _interpret(program: "subprocess.Popen[bytes]", output: ProgramOutput, search: BackdatingSearch) -> object:
    answer: object = None
    unrecognised, has_result = "", False
    for moment, line in (lines := output.lines()):
        search.backdate(moment)
        keyword, *words = line.lower().split() or [""]
        has_numbers = all(map(NUMBER.match, words[:1]))
        if keyword == "solution" and has_numbers:
            solution = _integers(words, line)
            if search.task == "find":
                output.deadline = perf_counter() + NODES_WAIT_S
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
    if output.was_killed:
        search.give_up()
    if code := program.wait():
        complaint = failure_line(output.errors.decode(errors="replace"))
        raise ProgramError(f"it {describe_exit(code)}" + (f": {complaint}" if complaint else ""))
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
