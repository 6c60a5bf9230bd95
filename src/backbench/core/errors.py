"""The one error that a user is expected to see, and how errors are put into words."""

import signal
import sysconfig
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path


class InputError(ValueError):
    """A bad file, option or results folder. The message names the cause; the command exits 2."""


def unknown(what: str, given: str, choices: Iterable[str]) -> InputError:
    choices = list(choices)
    guess = f" (did you mean {close!r}?)" if (close := nearest(given, choices)) else ""
    return InputError(f"unknown {what}: {given[:60]!r}{guess}; choose from {', '.join(choices) or 'none'}")


def nearest(given: str, choices: Iterable[str]) -> str | None:
    by_lower_case = {choice[:60].lower(): choice for choice in choices}
    return next((by_lower_case[match] for match in get_close_matches(given[:60].lower(), by_lower_case, 1)), None)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


@contextmanager
def blaming(what: str) -> Iterator[None]:
    """Turns an error in a problem's own code, which may be a user's, into a message about `what`."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{what}: {error if type(error) is ValueError else describe(error)}") from error


def describe(error: BaseException) -> str:
    """An exception in one line, with the innermost line that is neither ours nor a library's."""
    libraries = (*map(sysconfig.get_path, ("stdlib", "purelib", "platlib")), "<frozen", "<string>")
    framework = str(Path(__file__).parents[1])
    frames = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    own = [(code, line) for code, line in frames if not code.co_filename.startswith((*libraries, framework))]
    summary = f"{type(error).__name__}: {' '.join(str(error).split())[:300]}".removesuffix(": ")
    if not own:
        return summary
    code, line = own[-1]
    text = traceback.FrameSummary(code.co_filename, line, code.co_name).line
    return f"{summary} ({Path(code.co_filename).name}, line {line}{f': {text[:120]}' if text else ''})"


def describe_exit(code: int) -> str:
    """A process's end, from its exit code or the negative of its signal."""
    if code < 0 and -code in set(signal.Signals):
        return f"was killed by {signal.Signals(-code).name}"
    return f"exited with code {code}"
