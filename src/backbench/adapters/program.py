"""Runs an external program under the solver contract.

The program reads the instance on standard input, and its task from BACKBENCH_TASK. It prints any of the
lines `solution 0 1 1`, `nodes 42` and `unsupported REASON`, and perhaps a bare answer. It exits 0 when complete.
"""

import os
import re
import selectors
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import islice, takewhile

from backbench.core.contract import Search
from backbench.core.errors import describe_exit

NUMBER = re.compile(r"[+-]?(\d{1,200}\.?\d{0,200}|\.\d{1,200})([eE][+-]?\d{1,2})?", re.ASCII)
MAX_LINE = 32 << 20


class ProgramError(Exception):
    """The program failed, or printed something that cannot be read."""


def run_program(command: Sequence[str], text: str, search: Search) -> object:
    """Run the program with `text` as input, report its solutions to `search`, and return its bare answer, if any."""
    with tempfile.TemporaryFile() as instance:
        instance.write(text.encode())
        instance.seek(0)
        environment = os.environ | {"BACKBENCH_TASK": search.task, "BACKBENCH_THREADS": str(search.threads)}
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=instance, stdout=pipe, stderr=pipe, env=environment) as program:
            try:
                return _interpret(_lines(program, search), search)
            finally:
                program.kill()


def _interpret(lines: Iterator[str | None], search: Search) -> object:
    answer: object = None
    unrecognised, has_result = "", False
    for line in filter(None, lines):
        keyword, *words = line.lower().split() or [""]
        has_numbers = all(map(NUMBER.match, words[:1]))
        if keyword == "solution" and has_numbers:
            solution = _integers(words, line)
            if search.task == "find":
                _await_nodes(lines, search)
            search.found(solution)
        elif keyword == "nodes" and len(words) == 1 and has_numbers:
            search.add_nodes(*_integers(words, line))
        elif keyword == "unsupported":
            search.decline(line.strip()[len(keyword) :].strip())
        elif not words and (keyword in ("yes", "no") or NUMBER.fullmatch(keyword)):
            if answer is not None:
                raise ProgramError(f"it printed a second answer, {keyword}, after {answer}")
            answer = keyword if keyword in ("yes", "no") else Decimal(keyword)
        else:
            unrecognised = line.strip() or unrecognised
            continue
        has_result = has_result or keyword != "nodes"
    if unrecognised and not has_result:  # no output means "no solution", but "Best: 42" surely does not
        raise ProgramError(f"it printed {unrecognised[:60]!r}; expected 'solution ...', a number, yes or no")
    return int(answer) if isinstance(answer, Decimal) and answer == int(answer) else answer


def _await_nodes(lines: Iterator[str | None], search: Search) -> None:
    """Read a node count printed right after the solution. Under `find`, reporting the solution ends the run."""
    with suppress(ProgramError):
        for line in islice(takewhile(lambda line: line is not None, lines), 3):
            if line and line.lower().startswith("nodes "):
                search.add_nodes(*_integers([line[6:]], line))


def _integers(words: list[str], line: str) -> list[int]:
    try:
        return list(map(int, words))
    except ValueError:
        raise ProgramError(f"expected whole numbers in {line[:60]!r}") from None


def _lines(program: "subprocess.Popen[bytes]", search: Search) -> Iterator[str | None]:
    """Yield output lines until the program exits, and None while it is silent. Drain both pipes so neither blocks."""
    assert program.stdout and program.stderr
    partial = errors = b""
    with selectors.DefaultSelector() as pipes:
        pipes.register(program.stdout, selectors.EVENT_READ)
        pipes.register(program.stderr, selectors.EVENT_READ)
        while pipes.get_map():
            search.check_deadline()
            exited = program.poll() is not None
            ready = pipes.select(0 if exited else 0.02)
            if exited and not ready:  # a child of the program holds the pipes open
                break
            if not ready:
                yield None
            for key, _ in ready:
                chunk = os.read(key.fd, 1 << 16)
                if not chunk:
                    pipes.unregister(key.fileobj)
                elif key.fileobj is program.stderr:
                    errors = (errors + chunk)[-2000:]
                else:
                    *complete, partial = (partial[-MAX_LINE:] + chunk).split(b"\n")
                    yield from (line.decode(errors="replace") for line in complete)
    yield partial.decode(errors="replace")
    if code := program.wait():
        last_error = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise ProgramError(f"it {describe_exit(code)}" + (f": {last_error}" if last_error else ""))
