"""Starts a program, reads its output as fast as it comes, and ends it with all that it started.

Each line has the moment at which it came, so the time that we spend on parsing and checking is never the program's.
All moments are from `perf_counter`.
"""

import math
import os
import re
import selectors
import signal
import struct
import subprocess
import tempfile
from abc import abstractmethod
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from time import perf_counter
from typing import Self

import psutil

from backbench.core.contract import Search
from backbench.core.errors import describe_exit

MAX_LINE = 32 << 20
MAX_OUTPUT = 64 << 20
MAX_WAITING_BYTES = 256 << 20  # past this, the program has to wait for us
POLL_S = 0.02
QUIET_S = 0.05
HEADER = struct.Struct("di")  # of each chunk in the queue: its time and its length
JAVA_NOTICE = re.compile(r"NOTE: Picked up JDK_JAVA_OPTIONS.*\n")
# In order of trust: an exception as Python, Java and Node.js print it, and then the words of compilers and C libraries.
SIGNS_OF_FAILURE = (
    re.compile(r'(Exception in thread ".*" )?[\w.$]*(Error|Exception)\b.*'),
    re.compile(r".*(\berror\b|undefined reference|assert|terminate called|panic|\*\*\*|fatal).*", re.IGNORECASE),
)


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


class Program:
    """A running program. Leaving its `with` block ends it."""

    def __init__(
        self,
        command: Sequence[str],
        text: str | None = "",
        *,
        seconds: float = math.inf,
        folder: str | Path | None = None,
        environment: Mapping[str, str] | None = None,
        quiet_s: float = 0,
        grace_s: float = 0,
    ) -> None:
        """Start `command` in `folder`, with `text` as its input and with `environment` added to ours.

        If `text` is None, the input stays open for `send`. After `seconds` the program is killed; with `grace_s` it
        is first interrupted, as by Ctrl-C, and has that much longer. Lines wait on disk until it has been quiet for
        `quiet_s`, so that our work on them does not hold it up.
        """
        self.deadline = perf_counter() + seconds
        self.was_killed = False
        """Whether it was still running at the deadline."""
        self._quiet_s, self._grace_s = quiet_s, grace_s
        self._ended: float | None = None
        self._errors = self._partial_line = self._unsent = b""
        self._lines: deque[bytes] = deque()
        self._read_at = self._write_at = 0
        self._last_output = self._moment = 0.0
        with ExitStack() as stack, tempfile.TemporaryFile() as given:
            self._queue = stack.enter_context(tempfile.TemporaryFile()).fileno()
            given.write((text or "").encode())
            given.seek(0)
            pipe, variables = subprocess.PIPE, environment and {**os.environ, **environment}
            stdin = pipe if text is None else given
            self._process = stack.enter_context(
                subprocess.Popen(command, 0, stdin=stdin, stdout=pipe, stderr=pipe, cwd=folder, env=variables or None)
            )
            self._resources = stack.pop_all()
        assert self._process.stdout and self._process.stderr
        self._pipes = selectors.PollSelector()
        self._pipes.register(self._process.stdout, selectors.EVENT_READ)
        self._pipes.register(self._process.stderr, selectors.EVENT_READ)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._kill()
        self._resources.close()

    def send(self, text: str, seconds: float) -> None:
        """Give more input to a program that answers many requests, and a new deadline. Read its reply with `lines`."""
        assert self._process.stdin
        self.deadline = perf_counter() + seconds
        if not self._unsent:
            os.set_blocking(self._process.stdin.fileno(), False)
            self._pipes.register(self._process.stdin, selectors.EVENT_WRITE)
        self._unsent += text.encode()

    def lines(self) -> Iterator[tuple[float, str]]:
        """Yield each line with its moment until the program ends, and an empty line now and then while none comes.

        A second call goes on where the first was left.
        """
        while self._ended is None or self._lines or self._read_at < self._write_at:
            if self._lines:
                self._read_until_quiet()
                yield self._moment, self._lines.popleft().decode(errors="replace")
            elif self._read_at < self._write_at:
                self._moment, length = HEADER.unpack(os.pread(self._queue, HEADER.size, self._read_at))
                chunk = os.pread(self._queue, length, self._read_at + HEADER.size)
                self._read_at += HEADER.size + length
                *complete, self._partial_line = (self._partial_line[-MAX_LINE:] + chunk).split(b"\n")
                self._lines += complete
            else:
                self._read_at = self._write_at = 0
                yield perf_counter(), ""
                self._read_pipes(POLL_S)
        yield self._ended, "" if self.was_killed else self._partial_line.decode(errors="replace")

    def output(self, search: BackdatingSearch | None = None) -> str:
        """Wait for the program's end, and return its lines that are not empty. The clock of `search` stops there."""
        lines, size = [], 0
        for moment, line in self.lines():
            if search:
                search.backdate(moment)
            size += len(line) + 1
            if line and size <= MAX_OUTPUT:
                lines.append(line)
        if size > MAX_OUTPUT and not self.was_killed:
            raise MemoryError(f"it printed more than {MAX_OUTPUT >> 20} MB")
        return "\n".join(lines)

    @property
    def exit_code(self) -> int:
        """The status with which it ended, or the negative of its signal."""
        return self._process.wait()

    @property
    def errors(self) -> str:
        """The start and the end of its standard error."""
        return JAVA_NOTICE.sub("", self._errors.decode(errors="replace"))

    def failure(self, name: str = "it") -> ProgramError:
        """Return an error that says how the program ended, and what it complained of."""
        return ProgramError(f"{name} {describe_exit(self.exit_code)}: {failure_line(self.errors)}".removesuffix(": "))

    def _read_until_quiet(self) -> None:
        while self._ended is None:
            self._read_pipes(POLL_S if perf_counter() < self._last_output + self._quiet_s else 0)
            if self._is_full() or perf_counter() > self._last_output + self._quiet_s:
                return

    def _is_full(self) -> bool:
        return self._write_at - self._read_at > MAX_WAITING_BYTES

    def _read_pipes(self, timeout_s: float) -> None:
        """Take what the program has written, waiting for up to `timeout_s`, and notice its end."""
        process = self._process
        has_exited = process.poll() is not None
        ready = [] if self._is_full() else self._pipes.select(0 if has_exited else timeout_s)
        now = perf_counter()
        for pipe, _ in ready:
            if pipe.fileobj is process.stdin:
                self._write_input(pipe.fd)
            elif not (chunk := os.read(pipe.fd, 1 << 16)):
                self._pipes.unregister(pipe.fd)
            elif pipe.fileobj is process.stderr:
                errors = self._errors + chunk  # Java names a failure first, and Python last
                self._errors = errors if len(errors) <= 4000 else errors[:2000] + b"\n" + errors[-1999:]
            else:
                self._write_at += os.pwrite(self._queue, HEADER.pack(now, len(chunk)) + chunk, self._write_at)
                self._last_output = now
        if not self._pipes.get_map():
            with suppress(subprocess.TimeoutExpired):
                process.wait(POLL_S)
                self._ended = now
        elif has_exited and not ready and not self._is_full():  # a child of the program holds the pipes open
            self._ended = now
        if self._ended is None and now > self.deadline:
            self._stop_at_deadline(now)

    def _write_input(self, descriptor: int) -> None:
        try:
            self._unsent = self._unsent[os.write(descriptor, self._unsent) :]
        except BrokenPipeError:
            self._unsent = b""
        if not self._unsent:
            self._pipes.unregister(descriptor)

    def _stop_at_deadline(self, now: float) -> None:
        if self._grace_s and not self.was_killed:
            self._process.send_signal(signal.SIGINT)
            self.deadline = now + self._grace_s
        else:
            self._kill()
            self._ended = now
        self.was_killed = True

    def _kill(self) -> None:
        """End the program's children too, so that none searches on alone, and their processor time is counted."""
        if self._process.poll() is not None:
            return
        children = psutil.Process(self._process.pid).children(recursive=True)
        self._process.kill()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        self._process.wait()
        psutil.wait_procs(children, QUIET_S)


def failure_line(errors: str) -> str:
    """Return the line of a program's standard error that names its failure."""
    lines = [line.rstrip() for line in errors.splitlines() if line.strip()]
    named = (line for sign in SIGNS_OF_FAILURE for line in lines if sign.fullmatch(line))
    return next(named, lines[-1] if lines else "").strip()[:250]
