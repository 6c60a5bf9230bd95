"""Runs a program on an instance, in a scratch folder, with its input in a layout."""

import tempfile
from collections.abc import Sequence

from backbench.running.launcher import BackdatingSearch, Program, failure_line

from .output import Output
from .printed import SAYS_NONE


def run_as_written(command: Sequence[str], text: str, search: BackdatingSearch) -> Output:
    """Run a program to its end, and return what it printed. The clock stands from then on."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        Program(command, text, seconds=search.time_left(), folder=scratch) as program,
    ):
        lines = program.output(search).split("\n")
    if program.was_killed:
        search.give_up()
    lines, errors = list(filter(None, lines)), program.errors.strip()
    complaint = failure_line(errors)
    # One line such as that of sys.exit("No solution") is an answer. An uncaught exception has more.
    is_last_word = program.exit_code > 0 or not (program.exit_code or lines)
    if is_last_word and "\n" not in errors and SAYS_NONE.search(complaint):
        lines, complaint = [*lines, complaint], ""
    # After `void main` the status is whatever was left in a register, so a crash needs a signal or a complaint.
    if program.exit_code < 0 or (program.exit_code and complaint):
        raise program.failure()
    return Output(None, "\n".join(lines))
