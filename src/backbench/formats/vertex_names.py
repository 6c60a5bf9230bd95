"""The vertices that an edge list names. One that is spelled in two ways would silently become two."""

import re
from collections.abc import Sequence
from unicodedata import normalize

from backbench.core.input_limits import MAX_VERTICES, within
from backbench.formats.numerals import PLAIN, Number, exact
from backbench.formats.source import Source

from .vertices import Edge

# What is left of an arrow, of another separator, of a bracketed pair, or of a missing value.
NO_NAME = re.compile(
    r"[-=<>→\u2013\u2014.*?{}]*|.*(:|: .*|[;\t].*)|[\d\s.]+\s[\d.]+|[(\[{][^)\]}]*|[^(\[{]*[)\]}]|nan|n/a|#\S+[!?]",
    re.I,
)


class Vertices:
    """In the order of their first mention."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.names: list[str] = []
        self.lines: list[int] = []
        self.keys: dict[str | Number, int] = {}
        """Each vertex by its number, or by its name without what may be a slip."""
        self._words: dict[str, int] = {}

    def __contains__(self, word: str) -> bool:
        return word in self._words

    @property
    def are_numbers(self) -> bool:
        return not any(isinstance(key, str) for key in self.keys)

    def index(self, line: int, word: str) -> int:
        index = self._words.get(word)
        if index is None:
            index = self._words[word] = self._add(line, word)
        return index

    def _add(self, line: int, word: str) -> int:
        name, key = self._name_and_key(line, word)
        index = self.keys.setdefault(key, len(self.names))
        if index == len(self.names):
            self.names.append(name)
            self.lines.append(line)
        elif name != (other := self.names[index]):
            cause = f"{name[:40]!r} may be the vertex {other[:40]!r} of line {self.lines[index]}"
            cure = "spell them alike" + ", or pass --format edges if they differ" * isinstance(key, str)
            raise self.source.error(line, f"{cause}; {cure}")
        return index

    def _name_and_key(self, line: int, word: str) -> tuple[str, str | Number]:
        if word.isascii() and word.isdigit() and len(word) < 20:
            return str(int(word)), int(word)
        name = " ".join(normalize("NFC", word).split())
        if PLAIN.fullmatch(name):
            number = exact(name)
            return str(number) if isinstance(number, int) else name, number  # a spreadsheet may write 2 as 2.0
        if NO_NAME.fullmatch(name[:200]):
            found = f"{word[:40]!r} is no name for a vertex" if word else "a cell is empty"
            cause = "this looks like an adjacency list" if ":" in name else found
            raise self.source.error(line, f"{cause}; write one edge on each line, as in 'a,b'")
        is_exact = len(name) == 1 or self.source.format  # mathematicians do tell a from A
        return name, name if is_exact else normalize("NFKC", name).casefold().rstrip(".")

    def numbered(self, edges: list[Edge], n: object = None) -> tuple[Sequence[object], list[Edge]]:
        """The names and edges, with numbered vertices in their order. `n` or --param n adds those without an edge."""
        numbers = [key for key in self.keys if not isinstance(key, str)]
        if len(numbers) < len(self.names):
            return self.names, edges
        count, least, most = len(numbers), min(numbers, default=1), max(numbers, default=0)
        n = n or self.source.params.get("n")
        if least >= 0 and all(isinstance(number, int) for number in numbers) and n != count:
            first = min(int(least), 1)
            whole = int(most) + 1 - first
            if type(n) is int and n >= whole:
                new = [int(number) - first for number in numbers]
                return range(first, first + within(n, MAX_VERTICES, "vertices")), [(new[u], new[v]) for u, v in edges]
            if whole > count and (least <= 1 or most < 2 * count) and not (self.source.format or n):
                gap = next(number for number in range(first, whole + 1) if number not in self.keys)
                cause = f"no edge has vertex {gap}, so it is unclear whether the graph has it"
                cure = f"pass --param n={whole} if it does, or --format edges if the numbers are only names"
                raise self.source.error(None, f"{cause}; {cure}")
        place = {number: index for index, number in enumerate(sorted(numbers))}
        new = [place[number] for number in numbers]
        return list(place), [(new[u], new[v]) for u, v in edges]
