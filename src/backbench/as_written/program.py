"""Runs a program on an instance, in a scratch folder, with its input in a layout."""

import subprocess
import tempfile
from collections.abc import Sequence
from time import perf_counter

from backbench.core.errors import describe_exit
from backbench.running.failure_line import failure_line
from backbench.running.program import BackdatingSearch, ProgramError
from backbench.running.program_output import ProgramOutput

from .output import Output
from .printed import SAYS_NONE

MAX_OUTPUT = 64 << 20


def run_as_written(command: Sequence[str], text: str, search: BackdatingSearch) -> Output:
    """Run a program to its end, and return what it printed. The clock stands from then on."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as queue,
    ):
        given.write(text.encode())
        given.seek(0)
        deadline, pipe = perf_counter() + search.time_left(), subprocess.PIPE
        with subprocess.Popen(command, stdin=given, stdout=pipe, stderr=pipe, cwd=scratch) as program:
            try:
                output, lines, size = ProgramOutput(program, queue, deadline, 0), [], 0
                for moment, line in output.lines():
                    search.backdate(moment)
                    size += len(line) + 1
                    if line and size <= MAX_OUTPUT:
                        lines.append(line)
            finally:
                program.kill()
    if output.was_killed:
        search.give_up()
    if size > MAX_OUTPUT:
        raise MemoryError(f"it printed more than {MAX_OUTPUT >> 20} MB")
    errors = output.errors.decode(errors="replace").strip()
    complaint = failure_line(errors)
    # One line such as that of sys.exit("No solution") is an answer. An uncaught exception has more.
    is_last_word = program.returncode > 0 or not (program.returncode or lines)
    if is_last_word and "\n" not in errors and SAYS_NONE.search(complaint):
        lines, complaint = [*lines, complaint], ""
    # After `void main` the status is whatever was left in a register, so a crash needs a signal or a complaint.
    if program.returncode < 0 or (program.returncode and complaint):
        raise ProgramError(f"it {describe_exit(program.returncode)}" + (f": {complaint}" if complaint else ""))
    return Output(None, "\n".join(lines))
