"""Makes users' names, messages and values safe to show and to store."""

import re
import reprlib

UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Escape control characters, which a terminal would act on, and undecodable bytes, which SQLite would refuse."""
    return text if text.isprintable() else UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


class _Brief(reprlib.Repr):
    def repr_int(self, number: int, level: int) -> str:
        # Python refuses to convert a very large integer to text.
        return super().repr_int(number, level) if number.bit_length() < 10_000 else "<thousands of digits>"


_brief = _Brief()
_brief.maxlist = _brief.maxtuple = 30
brief = _brief.repr
