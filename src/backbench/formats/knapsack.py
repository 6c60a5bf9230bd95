"""The formats of knapsack files: a table of items, the published sets, and common layouts."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path

from backbench.core.input_limits import MAX_INSTANCES, MAX_ITEMS, within

from .detection import Format, by_name, detect
from .item_header import assumed_header, check_headings, commented_header, find_header
from .item_table import read_items
from .layouts import Layout
from .numerals import Number, is_number, total
from .source import Reading, Row, Source

ROLES = ("weight", "value")
WEIGHT_FIRST = re.compile(r"(?i)([#%]|//).{0,80}\b(weights?|wt?)[\s,;]+(values?|profits?|val|[vp])\b")
VALUE_FIRST = re.compile(r"(?i)([#%]|//).{0,80}\b(values?|profits?|val|[vp])[\s,;]+(weights?|wt?)\b")
PUBLISHED_NAME = re.compile(r"knapPI_.*|f\d+_l-d_kp_.*|ks_\d+_\d+(\..*)?")
COMMON_LAYOUTS = (
    *("capacity n ({} {})*", "n ({} {})* capacity", "n ({} {})*", "capacity ({} {})*", "n (_ {} {})* capacity"),
    *("n capacity (_ {} {})*", "(_ {} {})*", "n capacity {}* {}*", "capacity n {}* {}*", "n {}* {}* capacity"),
)
_layout = partial(Layout, singles=("capacity",), lists=("weights", "values", "chosen"))
PISINGER = _layout("n capacity (value weight)*")


def _read_table(source: Source, order: tuple[str, ...] = ()) -> Iterator[Reading]:
    """Reads items under a header, or without one if `order` names their columns."""
    header = assumed_header(source, order) if order else find_header(source, ROLES) or commented_header(source, ROLES)
    if not header:
        check_headings(source, ROLES, "--format weight-value", "--format value-weight")
        raise source.error(None, "the columns have no names; put a header such as 'weight,value' above them")
    reading = read_items(source, header, ROLES)
    if len(capacities := sorted(set(reading.fields.pop("capacities")))) > 1:
        raise source.error(None, f"the table has the capacities {capacities[0]} and {capacities[1]}; keep one")
    yield replace(reading, fields=reading.fields | dict(zip(["capacity"], capacities)))


def _read_pisinger(source: Source) -> Iterator[Reading]:
    """Reads our text form, which in Pisinger's files ends with a line that holds a best selection."""
    n, last = source.head[0].words[0], source.text.rstrip().rpartition("\n")[2].split()
    has_selection = n == str(len(last)) == str(source.length - 2) and set(last) <= {"0", "1"}
    (reading,) = (_layout(f"{PISINGER.notation} chosen*") if has_selection else PISINGER).read(source)
    chosen = reading.fields.pop("chosen", ())
    if total(compress(reading.fields["weights"], chosen)) > reading.fields["capacity"]:
        raise source.error(source.all_words[1][-1], "this selection weighs more than the capacity")
    yield replace(reading, optimum=total(compress(reading.fields["values"], chosen)) if chosen else None)


def _read_pisinger_csv(source: Source) -> Iterator[Reading]:
    """Reads instances one after another: a name, the lines n, c, z (the optimum) and time, and the items."""
    within(source.text.count("\nn "), MAX_INSTANCES, "instances")
    # Only its items have commas, so the first lines may not show them.
    rows = (Row(line, " ".join(words).replace(",", " ").split() or words) for line, words in source.rows())
    row = next(rows, None)
    while name := row:
        stated: dict[str, Number] = {}
        while (row := next(rows, None)) and (key := row.words[0].lower()) in ("n", "c", "z", "time"):
            stated[key] = source.number(row.line, source.words(row, key, "number")[1], key)
        if not stated.keys() >= {"n", "c"}:
            raise source.error(name.line, "expected a name, then the lines 'n ITEMS' and 'c CAPACITY'")
        n, items = within(int(stated["n"]), MAX_ITEMS, "items"), []
        while row and len(row.words) > 2 and is_number(row.words[0]):
            items.append(source.numbers(row, "index", "value", "weight", "chosen"))
            row = next(rows, None)
        source.expect_count(name.line + 1, n, len(items), "items")
        fields = {"weights": [item[2] for item in items], "values": [item[1] for item in items]}
        yield Reading({**fields, "capacity": stated["c"]}, " ".join(name.words), stated.get("z"))


def _starts_with_count(source: Source) -> bool:
    return source.head[0].words[0] in (str(source.length - 1), str(source.length - 2))


def _is_table(source: Source) -> bool:
    return bool(find_header(source, ROLES) or (commented_header(source, ROLES) and not _starts_with_count(source)))


def _is_commented(order: re.Pattern[str], source: Source) -> bool:
    """Returns whether a file that starts with `n capacity` has a comment such as `# weight value`."""
    has_counts = _starts_with_count(source) and len(source.head[0].words) == 2 and "capacity" not in source.params
    return has_counts and [each for each in (WEIGHT_FIRST, VALUE_FIRST) if each.search(source.text, 0, 9999)] == [order]


def _is_pisinger(source: Source) -> bool:
    return bool(PUBLISHED_NAME.fullmatch(Path(source.path).name)) or _is_commented(VALUE_FIRST, source)


def _is_pisinger_csv(source: Source) -> bool:
    return [row.words[0].lower() for row in source.head[1:3]] == ["n", "c"]


def _is_kplib(source: Source) -> bool:
    return ".kp" in Path(source.path.lower()).suffixes and [len(row.words) for row in source.head[:2]] == [1, 1]


def _is_jooken(source: Source) -> bool:
    """Returns whether a count is followed by three columns, in a file that is named or numbered like Jooken's."""
    count, item, *_ = [*(row.words for row in source.head), []]
    has_shape = _starts_with_count(source) and (len(count), len(item)) == (1, 3)
    return has_shape and (item[0] == "0" or ".in" in Path(source.path.lower()).suffixes)


ORDERS = (ROLES, ROLES[::-1])
CANDIDATES = [
    Format("table", _read_table, _is_table),
    Format("pisinger-csv", _read_pisinger_csv, _is_pisinger_csv, "skip"),
    _layout("n / capacity (value weight)*").format("kplib", _is_kplib),
    Format("pisinger", _read_pisinger, _is_pisinger, "read", PISINGER.write),
    _layout("n capacity (weight value)*").format("contest", partial(_is_commented, WEIGHT_FIRST), "offer"),
    _layout("n (_ value weight)* capacity").format("jooken", _is_jooken),
    *(Format("-".join(order), partial(_read_table, order=order), None, "offer") for order in ORDERS),
    *(_layout(notation.format(*order)).format(otherwise="offer") for notation in COMMON_LAYOUTS for order in ORDERS),
]
FORMATS = by_name(CANDIDATES)
read = partial(detect, formats=CANDIDATES, needed="capacity")
