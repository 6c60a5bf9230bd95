"""The formats of knapsack and loading files: a table of items, the published sets, and common layouts."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import compress, islice
from pathlib import Path

from backbench.core.input_limits import MAX_INSTANCES, MAX_ITEMS, within

from .detection import Format, Signature, detect
from .item_tables import ONE_COLUMN, Header, assumed_header, check_headings, commented_header, find_header, read_items
from .layouts import Layout
from .numerals import Number, is_number, total
from .source import DECIMAL_OPTIONS, FormatError, Reading, Row, Source
from .tables import count_titles

ITEM = ("weight", "value")
ORDERS = (ITEM, ITEM[::-1])
WEIGHT, VALUE = "(?:weights?|wt?)", "(?:values?|profits?|val|[vp])"
# The two words must end the line: "maximise value, weight limit 10" names no columns.
ORDER_IN_COMMENT = re.compile(
    rf"(?im)(?:[#%]|//).{{0,80}}?\b(?:({WEIGHT})[ \t,;]+{VALUE}|{VALUE}[ \t,;]+{WEIGHT})\W*?$"
)
COMMON_LAYOUTS = (
    *("capacity n ({} {})*", "n ({} {})* capacity", "n ({} {})*", "capacity ({} {})*", "n (_ {} {})* capacity"),
    *("n capacity (_ {} {})*", "(_ {} {})*", "n capacity {}* {}*", "capacity n {}* {}*", "n {}* {}* capacity"),
)
_sack_layout = partial(Layout, singles=("capacity",), lists=("weights", "values", "chosen"))
PISINGER = _sack_layout("n capacity (value weight)*")


def _read_sack_table(source: Source, order: tuple[str, ...] = ()) -> Iterator[Reading]:
    """Reads items under a header, or without one if `order` names their columns."""
    header = assumed_header(source, order) if order else find_header(source, ITEM) or commented_header(source, ITEM)
    if not header:
        check_headings(source, ITEM, "--format weight-value", "--format value-weight")
        raise source.error(None, "the columns have no names; put a header such as 'weight,value' above them")
    reading = read_items(source, header, ITEM)
    if len(capacities := sorted(set(reading.fields.pop("capacities")))) > 1:
        raise source.error(None, f"the table has the capacities {capacities[0]} and {capacities[1]}; keep one")
    yield replace(reading, fields=reading.fields | dict(zip(["capacity"], capacities)))


def _read_pisinger(source: Source) -> Iterator[Reading]:
    """Reads our text form, which in Pisinger's files ends with a line that holds a best selection."""
    n, last = source.head[0].words[0], source.text.rstrip().rpartition("\n")[2].split()
    has_selection = n == str(len(last)) == str(source.length - 2) and set(last) <= {"0", "1"}
    for reading in (_sack_layout(f"{PISINGER.notation} chosen*") if has_selection else PISINGER).read(source):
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


def _starts(source: Source, widths: list[int], name: str = ".*") -> bool:
    """Returns whether the first number counts the items, the first two rows have these widths, and the name matches."""
    has_name = re.fullmatch(rf"(?i)({name})(\.gz)?", Path(source.path).name)
    return bool(has_name) and [len(row.words) for row in source.head[:2]] == widths and _has_count(source)


def _has_count(source: Source, among: int = 1) -> bool:
    """Returns whether one of the first `among` numbers may count the items."""
    counts = {str(source.length - 1), str(source.length - 2)}
    return not counts.isdisjoint(source.head[0].words[:among]) and source.delimiter in (None, "\t")


def _is_commented(source: Source, first: str) -> bool:
    """Returns whether `n capacity` comes with a comment, such as `# weight value`, that names this column first."""
    firsts = {"weight" if weight else "value" for weight in ORDER_IN_COMMENT.findall(source.text, 0, 10_000)}
    return firsts == {first} and _starts(source, [2, 2]) and "capacity" not in source.params


SIGNATURES: dict[str, Signature] = {
    "table": lambda file: find_header(file, ITEM) or (commented_header(file, ITEM) and not _has_count(file, 2)),
    "pisinger-csv": lambda file: [row.words[0].lower() for row in file.head[1:3]] == ["n", "c"],
    "kplib": lambda file: _starts(file, [1, 1], r".*\.kp"),
    "pisinger": lambda file: _starts(file, [2, 2], r"(knapPI|f\d+_l-d_kp|ks_\d+)_\d.*") or _is_commented(file, "value"),
    "contest": lambda file: _is_commented(file, "weight"),
    # Jooken numbers the items from 0. Pisinger's generator numbers them from 1, and writes test.in.
    "jooken": lambda file: _starts(file, [1, 3], r".*\.in") or (_starts(file, [1, 3]) and file.head[1].words[0] == "0"),
}
KNAPSACK_FORMATS = [
    Format("table", _read_sack_table, SIGNATURES["table"]),
    Format("pisinger-csv", _read_pisinger_csv, SIGNATURES["pisinger-csv"], "skip"),
    _sack_layout("n / capacity (value weight)*").format("kplib", SIGNATURES["kplib"]),
    Format("pisinger", _read_pisinger, SIGNATURES["pisinger"], "read", PISINGER.write),
    _sack_layout("n capacity (weight value)*").format("contest", SIGNATURES["contest"], "offer"),
    _sack_layout("n (_ value weight)* capacity").format("jooken", SIGNATURES["jooken"]),
    Format(
        "weight-value", partial(_read_sack_table, order=ORDERS[0]), None, "offer", _sack_layout("(weight value)*").write
    ),
    Format(
        "value-weight", partial(_read_sack_table, order=ORDERS[1]), None, "offer", _sack_layout("(value weight)*").write
    ),
    *(
        _sack_layout(notation.format(*order)).format(otherwise="offer")
        for notation in COMMON_LAYOUTS
        for order in ORDERS
    ),
]
read_knapsack = partial(detect, formats=KNAPSACK_FORMATS, needed="capacity")


CONTAINER = ("weight",)
_cargo_layout = partial(Layout, singles=(), lists=("weights", "capacities"))


def _cargo_header(source: Source) -> Header | None:
    return find_header(source, CONTAINER) or commented_header(source, CONTAINER)


def _is_cargo_text(source: Source) -> bool:
    first = source.head[0].words
    is_header = len(first) == 3 and source.delimiter in (None, "\t")
    return is_header and first[0] == str(len(source.all_words[0]) - 3)


def _read_cargo_table(source: Source) -> Iterator[Reading]:
    if not (header := _cargo_header(source)):
        check_headings(source, CONTAINER)
        # In "box 1,5", the weight may be 5 or 1.5.
        if source.delimiter == "," and any(is_number(word) for row in source.head for word in row.words[:-1]):
            cause = "it is unclear which number is the weight; put a header such as 'name,weight' above the columns"
            raise source.error(source.head[0].line, cause, *(DECIMAL_OPTIONS if len(source.head[0].words) == 2 else ()))
    is_one_cell = header and header.delimiter == ONE_COLUMN and source.length == len(header.above) + 2
    if is_one_cell and source.delimiter and not source.decimal:
        raise source.error(source.head[-1].line, "this may be one weight, or several on a line", *DECIMAL_OPTIONS)
    reading = read_items(source, header or assumed_header(source, CONTAINER), CONTAINER)
    if len(reading.fields["capacities"]) != 2 and reading.fields.pop("capacities"):
        reading = replace(reading, remarks=[*reading.remarks, "ignored the table's capacity, as there must be two"])
    yield reading


def _uncounted(notation: str, name: str = "", ships_at: int | None = None) -> Format:
    """Returns a format to offer for weights without a count, with perhaps a first or last line of two capacities.

    The weights must fill lines of equal length. A line that stands out holds counts or capacities.
    """
    layout = _cargo_layout(notation)

    def read(source: Source) -> Iterator[Reading]:
        if not source.format:
            widths = [len(row.words) for row in islice(source.rows(), count_titles(source.head), MAX_ITEMS + 2)]
            has_ships = ships_at is None or (widths.pop(ships_at) == 2 and widths)
            if not has_ships or len(set(widths[:-1])) > 1 or widths[-1] > widths[0]:
                raise source.error(None, f"the lines do not have the lengths of '{notation}'")
        return layout.read(source)

    return Format(name or notation, read, None, "offer", layout.write)


COUNTED_CARGOES = [
    _cargo_layout("n c1 c2 weight*").format("text", _is_cargo_text),
    _cargo_layout("c1 c2 n weight*").format(),
    _cargo_layout("n weight* c1 c2").format(otherwise="offer"),
]
LOADING_FORMATS = [
    Format("table", _read_cargo_table, _cargo_header),
    _uncounted("weight*", "weights"),
    *COUNTED_CARGOES,
    _cargo_layout("n weight*").format(otherwise="offer"),
    _uncounted("c1 c2 weight*", ships_at=0),
    _uncounted("weight* c1 c2", ships_at=-1),
]


def read_loading(source: Source) -> list[Reading]:
    """Almost any numbers can be read as bare weights, so a question also offers the layouts with a count."""
    try:
        return detect(source, LOADING_FORMATS, needed="capacities")
    except FormatError as error:
        # Once they are named, they fit with any line breaks.
        error.options = [*(format.option for format in COUNTED_CARGOES), *error.options]
        raise
