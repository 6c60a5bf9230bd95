"""`InputError`, the only error that a user should see, and helpers that write error messages."""

import signal
import sysconfig
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

MAX_CHOICES = 40


class InputError(ValueError):
    """A bad file, option or results folder. The message names the cause; the command exits 2."""


class TooLargeError(InputError):
    """An instance is too large to be given in some form, such as a matrix. A solver that asks for it declines."""


def unknown(what: str, given: str, choices: Iterable[str]) -> InputError:
    choices = list(choices)
    guess = f" (did you mean {close!r}?)" if (close := nearest(given, choices)) else ""
    listed = (
        ", ".join(choices) if len(choices) <= MAX_CHOICES else f"{', '.join(choices[:8])} and {len(choices) - 8} more"
    )
    return InputError(f"unknown {what}: {given[:60]!r}{guess}; choose from {listed or 'none'}")


def nearest(given: str, choices: Iterable[str]) -> str | None:
    by_lower_case = {choice[:60].lower(): choice for choice in choices}
    return next((by_lower_case[match] for match in get_close_matches(given[:60].lower(), by_lower_case, 1)), None)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


@contextmanager
def blaming(what: str) -> Iterator[None]:
    """Turn an error in a problem's own code, which may be a user's, into a message about `what`."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{what}: {error if type(error) is ValueError else describe(error)}") from error


def describe(error: BaseException) -> str:
    """Describe an exception in one line, with the line of the user's code that it came from."""
    try:
        message = " ".join(str(error).split())[:300]
    except Exception:  # its argument may be something that cannot be written out
        message = ""
    summary = f"{type(error).__name__}: {message}".removesuffix(": ")
    if not (frame := _users_frame(error)):
        return summary
    return (
        f"{summary} ({Path(frame.filename).name}, line {frame.lineno}{f': {frame.line[:120]}' if frame.line else ''})"
    )


def type_and_place(error: BaseException) -> str:
    """Return an exception's type, file and line. Unlike its message, these identify a fault on any instance."""
    frame = _users_frame(error)
    return type(error).__name__ + (f" ({Path(frame.filename).name}, line {frame.lineno})" if frame else "")


def _users_frame(error: BaseException) -> traceback.FrameSummary | None:
    """Return the innermost traceback frame that is in the user's code, not in backbench or a library."""
    libraries = (*map(sysconfig.get_path, ("stdlib", "purelib", "platlib")), "<frozen", "<string>")
    framework = str(Path(__file__).parents[1])
    frames = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    own = [(code, line) for code, line in frames if not code.co_filename.startswith((*libraries, framework))]
    return traceback.FrameSummary(own[-1][0].co_filename, own[-1][1], own[-1][0].co_name) if own else None


def describe_exit(code: int) -> str:
    """Describe how a process ended, from its exit code or the negative of its signal."""
    if code < 0 and -code in set(signal.Signals):
        return f"was killed by {signal.Signals(-code).name}"
    return f"exited with code {code}"
