"""The vertices that an edge list names. One that is spelled in two ways would silently become two."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from backbench.limits import MAX_VERTICES, within
from backbench.numerals import PLAIN, Number, exact
from backbench.source import Source

from .item_table import TOTALS
from .vertices import Edge

NO_NAME = re.compile(
    r"[-=<>→\u2013\u2014.*?]*|.*[:;\t].*|[\d\s.]+\s[\d.]+|[(\[{][^)\]}]*|[^(\[{]*[)\]}]|nan|n/a|#\S+[!?]", re.I
)


class Vertices:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.names: list[str] = []
        self._lines: list[int] = []
        self._keys: dict[str | Number, int] = {}
        self._words: dict[str, int] = {}

    def __contains__(self, word: str) -> bool:
        return word in self._words

    @property
    def are_numbers(self) -> bool:
        return not any(isinstance(key, str) for key in self._keys)

    def index(self, line: int, word: str) -> int:
        """In the order of first mention."""
        index = self._words.get(word)
        if index is None:
            index = self._words[word] = self._add(line, word)
        return index

    def _add(self, line: int, word: str) -> int:
        key: str | Number
        if word.isascii() and word.isdigit() and len(word) < 20:
            name = str(key := int(word))
        elif PLAIN.fullmatch(name := " ".join(unicodedata.normalize("NFC", word).split())):
            key = exact(name)
            name = str(key) if isinstance(key, int) else name  # a spreadsheet may write 2 as 2.0
        elif NO_NAME.fullmatch(name[:200]) and not re.fullmatch(r"\w+:\w+", name):
            found = f"{word[:40]!r} is no name for a vertex" if word else "a cell is empty"
            cause = "this looks like an adjacency list" if ":" in name else found
            raise self.source.error(line, f"{cause}; write one edge on each line, as in 'a,b'")
        else:
            key = (
                unicodedata.normalize("NFKC", name).casefold().rstrip(".")
                if len(name) > 1 and not self.source.format
                else name
            )
        index = self._keys.setdefault(key, len(self.names))
        if index == len(self.names):
            self.names.append(name)
            self._lines.append(line)
        elif name != (other := self.names[index]):
            cure = "spell them alike" + ", or pass --format edges if they differ" * isinstance(key, str)
            raise self.source.error(
                line, f"{name[:40]!r} may be the vertex {other[:40]!r} of line {self._lines[index]}; {cure}"
            )
        return index

    def refuse_strays(self, edges: list[Edge]) -> None:
        """A vertex of only one line that is unlike the others: `Graph 1`, `Total 7`, or a closing `0 0`."""
        lines_of = Counter(chain.from_iterable(map(set, edges)))
        words = sum(isinstance(key, str) for key in self._keys)
        for key, index in self._keys.items():
            if lines_of[index] > 1:
                continue
            is_word = isinstance(key, str) and (2 * words < len(self.names) or TOTALS.fullmatch(key) or " # " in key)
            if is_word or (key in (0, -1) and edges[-1] == (index, index) and len(edges) > 1):
                cause = f"{self.names[index][:40]!r} is on no other line, so it may be a title, total or comment"
                raise self.source.error(self._lines[index], f"{cause}; if it is an edge, pass --format edges")

    def numbered(self, edges: list[Edge]) -> tuple[Sequence[object], list[Edge]]:
        """The names and edges, with numbered vertices in their order. --param n adds those without an edge."""
        numbers = [key for key in self._keys if not isinstance(key, str)]
        if len(numbers) < len(self.names):
            return self.names, edges
        count, least, most = len(numbers), min(numbers), max(numbers)
        n = self.source.params.get("n")
        if least >= 0 and all(isinstance(number, int) for number in numbers) and n != count:
            first = min(int(least), 1)
            whole = int(most) + 1 - first
            if type(n) is int and n >= whole:
                new = [int(number) - first for number in numbers]
                return range(first, first + within(n, MAX_VERTICES, "vertices")), [(new[u], new[v]) for u, v in edges]
            if whole > count and (least <= 1 or most < 2 * count) and not self.source.format:
                gap = next(number for number in range(first, whole + 1) if number not in self._keys)
                cause = f"no edge has vertex {gap}, so it is unclear whether the graph has it"
                cure = f"pass --param n={whole} if it does, or --format edges if the numbers are only names"
                raise self.source.error(None, f"{cause}; {cure}")
        place = {number: index for index, number in enumerate(sorted(numbers))}
        new = [place[number] for number in numbers]
        return list(place), [(new[u], new[v]) for u, v in edges]
