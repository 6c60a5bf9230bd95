"""Reads a program's output as fast as it comes, and notes when each part came."""

import os
import selectors
import struct
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from time import perf_counter
from typing import IO

MAX_LINE = 32 << 20
MAX_WAITING_BYTES = 256 << 20  # past this, the program has to wait for us
POLL_S = 0.02
HEADER = struct.Struct("di")  # of each chunk in the queue: its time and its length


class ProgramOutput:
    """Keeps lines in the file `queue` until the program has been quiet for `quiet_s`, or has ended.

    So the work of parsing and checking them does not hold the program up. All moments are from `perf_counter`.
    """

    def __init__(self, program: "subprocess.Popen[bytes]", queue: IO[bytes], deadline: float, quiet_s: float) -> None:
        assert program.stdout and program.stderr
        self.deadline = deadline
        self.ended: float | None = None
        """When the program exited, or was killed at the deadline."""
        self.was_killed = False
        self.errors = b""
        """The end of its standard error."""
        self._program, self._queue, self._quiet_s = program, queue.fileno(), quiet_s
        self._read_at = self._write_at = 0
        self._last_output = 0.0
        self._pipes = selectors.PollSelector()
        self._pipes.register(program.stdout, selectors.EVENT_READ)
        self._pipes.register(program.stderr, selectors.EVENT_READ)

    def lines(self) -> Iterator[tuple[float, str]]:
        """Yield each line with the moment at which it came, and an empty one now and then while none comes."""
        partial = b""
        while self.ended is None or self._read_at < self._write_at:
            if self._read_at == self._write_at:
                self._read_at = self._write_at = 0
                yield perf_counter(), ""
                self._read_pipes(POLL_S)
                continue
            moment, length = HEADER.unpack(os.pread(self._queue, HEADER.size, self._read_at))
            chunk = os.pread(self._queue, length, self._read_at + HEADER.size)
            self._read_at += HEADER.size + length
            *complete, partial = (partial[-MAX_LINE:] + chunk).split(b"\n")
            for line in complete:
                self._read_until_quiet()
                yield moment, line.decode(errors="replace")
        yield self.ended, "" if self.was_killed else partial.decode(errors="replace")

    def _read_until_quiet(self) -> None:
        while self.ended is None:
            self._read_pipes(POLL_S if perf_counter() < self._last_output + self._quiet_s else 0)
            if self._is_full() or perf_counter() > self._last_output + self._quiet_s:
                return

    def _is_full(self) -> bool:
        return self._write_at - self._read_at > MAX_WAITING_BYTES

    def _read_pipes(self, timeout_s: float) -> None:
        """Take what the program has written, waiting for up to `timeout_s`, and notice its end."""
        program = self._program
        has_exited = program.poll() is not None
        ready = [] if self._is_full() else self._pipes.select(0 if has_exited else timeout_s)
        now = perf_counter()
        for key, _ in ready:
            if not (chunk := os.read(key.fd, 1 << 16)):
                self._pipes.unregister(key.fileobj)
            elif key.fileobj is program.stderr:
                errors = self.errors + chunk  # Java names a failure first, and Python last
                self.errors = errors if len(errors) <= 4000 else errors[:2000] + b"\n" + errors[-1999:]
            else:
                self._write_at += os.pwrite(self._queue, HEADER.pack(now, len(chunk)) + chunk, self._write_at)
                self._last_output = now
        if not self._pipes.get_map():
            with suppress(subprocess.TimeoutExpired):
                program.wait(POLL_S)
                self.ended = now
        elif has_exited and not ready and not self._is_full():  # a child of the program holds the pipes open
            self.ended = now
        if self.ended is None and now > self.deadline:
            program.kill()
            self.ended, self.was_killed = now, True
