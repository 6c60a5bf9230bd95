"""For each problem, how people take an instance: the names of their parameters, and the layouts of their input."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, replace
from functools import partial
from itertools import chain, islice
from random import Random
from typing import Any, NamedTuple

from backbench.core.contract import Task
from backbench.core.problem import Problem
from backbench.problems import jobshop, loading, tsp
from backbench.problems.choices import first_fits
from backbench.problems.graph import Graph
from backbench.problems.knight import Knight
from backbench.problems.queens import Queens

from . import forms
from .forms import VALUES, WEIGHTS, Form
from .probes import coloring_probes, hamilton_probes, knapsack_probes, loading_probes, tsp_probes


class Argument(NamedTuple):
    """One way to pass part of an instance. The patterns are for `name_matches`."""

    expression: str
    depth: int
    """0 for a number, 1 for a list of numbers, 2 for a table, and so on."""
    names: str = ""
    """The parameters that are taken to mean this."""
    hints: str = ""
    """The parameters that may mean this."""
    is_scratch: bool = False
    """Whether it tells nothing by itself, as room to work in does."""
    is_filled: bool = False
    """Whether it is an empty board or list, in which the code may leave its solution."""


class Variant(NamedTuple):
    """Other ways to write some arguments, which are tried as well if the source shows the `sign`."""

    sign: str
    instead: Mapping[str, str]


class Records(NamedTuple):
    """A list with a record for each item or city. People make a record of their own class, a dictionary or a tuple."""

    source: str
    """An expression for the records as tuples."""
    fields: Mapping[str, str]
    """A letter for each entry of those tuples, and a pattern for its names."""
    names: str
    hints: str


@dataclass(frozen=True, kw_only=True)
class Conventions:
    words: str
    """A pattern for a part of the name of a function that solves the problem."""
    answer_words: str = "solutions|count|total"
    """A pattern for a part of the label of its answer."""
    arguments: Sequence[Argument]
    variants: Sequence[Variant] = ()
    records: Records | None = None
    edge_loops: Sequence[tuple[str, str]] = ()
    """The arguments of a method that adds an edge, and the loop that calls it."""
    layouts: Sequence[str] = ()
    """What programs read, most usual first."""
    views: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
    """What a call or a layout may name besides the instance's fields."""
    needs: Callable[[Any], set[str]]
    """The facts that a solver must be told about an instance. It is not given one that it cannot be told about."""
    conveys: Mapping[str, set[str]] = field(default_factory=dict)
    """The facts that a field or a view tells, where that is not just its own name."""
    item_fields: Sequence[str] = ()
    """If a solution chooses items, the lists that hold a number for each. Code may number them from 1."""
    counts_vary: bool = False
    """Whether people count solutions in different ways, such as a cycle once in each direction."""
    forms: Mapping[str, Form]
    """The ways of writing a solution, most usual first."""
    grid: Callable[[Any], tuple[int, int] | None] = lambda instance: None
    """The rows and columns of a printed board."""
    own_choice: Callable[[Any, Sequence[int], set[str]], Any] = lambda instance, solution, told: instance
    """The instance that a solution is held to, if the solver was free to choose what it was not told."""
    rounding: Callable[[Any, set[str]], int] = lambda instance, told: 0
    """By how much an objective may differ from ours, if the solver was left to measure for itself."""
    probes: Callable[[Task], Iterable[Any]]
    """Small ordinary instances, easiest first."""

    def facts_in(self, names: Iterable[str]) -> set[str]:
        return {fact for name in names for fact in self.conveys.get(name, {name})}

    def values(self, problem: Problem[Any], instance: Any, names: Iterable[str]) -> dict[str, Any]:
        """Return those of `names` that are fields or views. They are new lists, which a solver may change."""
        return {
            name: self.views[name](instance) if name in self.views else _as_lists(getattr(instance, name))
            for name in names
            if name in self.views or name in problem.field_names
        }


def conventions_of(problem: Problem[Any]) -> Conventions:
    """Return a built-in problem's conventions. A user's problem is taken by its fields' names."""
    if problem.reference in BUILT_IN:
        return BUILT_IN[problem.reference]
    defaults = {entry.name: entry.default for entry in fields(problem.instance) if entry.init}
    views: dict[str, Any] = {"n": problem.size} if problem.size and "n" not in defaults else {}

    def needs(instance: Any) -> set[str]:
        return {name for name, usual in defaults.items() if usual is MISSING or getattr(instance, name) != usual}

    def probes(task: Task) -> Iterator[Any]:
        for family in list(problem.families.values())[:1]:
            sizes = [size for size in range(4, 40) if family.has_size(size)][:4]
            yield from (family.generate(size, Random(seed)) for size in sizes for seed in range(4))

    return Conventions(
        words=re.escape(problem.name.lower()),
        answer_words="solutions|count|total|value|cost",
        arguments=[Argument(name, ANY_DEPTH, name.lower().replace("_", "")) for name in (*defaults, *views)],
        views=views,
        needs=needs,
        forms={"numbers": lambda instance, data: forms.numbers(data)},
        probes=probes,
    )


def _as_lists(value: Any) -> Any:
    """Copy a sequence as a list. Pairs of numbers inside it, such as edges and points, stay tuples."""
    if not isinstance(value, list | tuple):
        return value
    return [
        row if type(row) is tuple and len(row) == 2 and type(row[0]) is not tuple else _as_lists(row) for row in value
    ]


ANY_DEPTH = -1
NUMBER_OF = r"(number|num|no|n|total)(of)?"
ITEMS = rf"{NUMBER_OF}(items?|objects?|elements)|n|length|itemcount"
SIDE = rf"n|((chess)?board|grid)?(size|dim|dimension|side|length)|{NUMBER_OF}(queens|rows)|queens"
VERTICES = rf"n|size|{NUMBER_OF}(vertices|nodes|cities|vertex|nodos|ciudades)"
VERTICES += r"|(vertex|node|city|vertices|nodes)(count|amount|num\w*)"
GRAPH = r"g|graph\w*|grafo|adj\w*|a|data"
MATRIX = r"\w*(matrix|mat)|matriz\w*"
LISTS = r"\w*(adj|adjacency)lists?|neighbou?rs"
POINTS = r"\w*(points|coords|coordinates)|pts|xy"
START = Argument("0", 0, r"start\w*|source|src|s")
BOARD = r"(chess)?(board|grid)?|mat|matrix|b|table"
FILE = r"\w*file(name|path)?|fname"
USES_NUMPY = r"\bimport numpy\b|\bfrom numpy\b"
NAMES_VERTICES = r"""['"]\w+['"]\s*:\s*[\[{]"""
# Code that leaves out vertex 0 is at fault, unless its own data shows that it counts from 1.
PADDED = Variant(
    r"[\[{]\s*[\[{](\s*0\s*,){3,}\s*0\s*[\]}]", {"matrix": "[[0] * (n + 1), *([0, *row] for row in matrix)]"}
)


KNAPSACK = Conventions(
    words=r"knap|sack|pack|mochila|max|best",
    answer_words=r"profit|value",
    arguments=[
        Argument(
            "capacity",
            0,
            r".*(cap|limit|budget).*|(max|maximum|total|bag|sack|knapsack|remaining)(weight|wt|w|size|volume)|room",
            r"w|c|m|k|b|t|size|weight|wt|space|total|target|bag|sack",
        ),
        Argument("weights", 1, WEIGHTS, r"w|c|s|v|a|size|cost|volume"),
        Argument("values", 1, VALUES, r"v|p|c|w|b|cost|costs"),
        Argument("n", 0, ITEMS, r"i|index|idx|k|m|size|count"),
        Argument("n - 1", 0, hints=r"n|i|index|idx|ind|item"),
        Argument("0", 0, hints=r"i|index|idx|ind|k|level|depth|(cur|current|total)\w*"),
        Argument("[[-1] * (capacity + 1) for _ in range(n + 1)]", 2, hints=r"dp\w*|memo\w*|cache", is_scratch=True),
        Argument("{}", 1, hints=r"dp|memo\w*|cache|lookup"),
    ],
    records=Records(
        "zip(weights, values)",
        forms.ITEM_FIELDS,
        r"(all|list(of)?)?(items?|objects?|goods|things|products|loot|elements|itens)(list)?",
        r"arr|array|a|data|lst|l",
    ),
    layouts=[
        *(
            layout.replace("ITEMS", items)
            for layout in ("n capacity / ITEMS", "capacity n / ITEMS", "n / ITEMS / capacity", "1 / n capacity / ITEMS")
            for items in ("(weight value)*", "(value weight)*", "weight* value*", "value* weight*")
        ),
        *("n capacity / (_ weight value)*", "n capacity / (_ value weight)*", "n / (_ weight value)* / capacity"),
        *("weight* value* capacity", "value* weight* capacity", "capacity weight* value*", "capacity value* weight*"),
    ],
    views={"n": lambda sack: len(sack.weights)},
    needs=lambda sack: {"weights", "values", "capacity"},
    item_fields=("weights", "values"),
    forms=forms.PACKINGS,
    probes=knapsack_probes,
)


def _loading_needs(cargo: loading.Loading) -> set[str]:
    """Much code fills only the first ship. That is the whole problem whenever first fit leaves room on the second."""
    guesses = first_fits(cargo.weights, cargo.capacities[0], cargo.weights)
    has_room = any(loading.check(cargo, guess) is None for guess in guesses)
    return {"weights", "c1"} if has_room else {"weights", "c1", "c2"}


LOADING = Conventions(
    words=r"load|ship|cargo|max|best",
    answer_words=r"load|weight",
    arguments=[
        Argument("weights", 1, rf"{WEIGHTS}|containers|boxes|cargo|goods", r"w|a|items"),
        Argument("c1", 0, r"(c|cap|capacity|ship|w)(1|a)|first\w*|c|cap|capacity"),
        Argument("c2", 0, r"(c|cap|capacity|ship|w)(2|b)|second\w*"),
        Argument("capacities", 1, r"capacities|caps|ships"),
        Argument("n", 0, ITEMS),
    ],
    layouts=[
        layout.replace("SHIPS", ships)
        for ships in ("c1 c2", "c1")
        for layout in ("n SHIPS weight*", "SHIPS n weight*", "n weight* SHIPS")
    ],
    views={
        "n": lambda cargo: len(cargo.weights),
        "c1": lambda cargo: cargo.capacities[0],
        "c2": lambda cargo: cargo.capacities[1],
    },
    needs=_loading_needs,
    conveys={"capacities": {"c1", "c2"}},
    item_fields=("weights",),
    forms=forms.LOADS,
    probes=lambda task: islice(loading_probes(task), 16),
)

QUEENS = Conventions(
    words=r"queen|nq|reina",
    arguments=[
        Argument("n", 0, SIDE, r"k|m|a|x|num"),
        Argument("fixed", 2, r"fixed\w*|preplaced\w*"),
        Argument("0", 0, hints=r"row|col|column|r|c|i|k"),
        Argument("[[0] * n for _ in range(n)]", 2, hints=BOARD, is_filled=True),
        Argument("[['.'] * n for _ in range(n)]", 2, hints=BOARD, is_filled=True),
        Argument("[-1] * n", 1, hints=r"board|cols|columns|positions|x|q|queens|c|a|arr", is_filled=True),
        Argument(
            "[]",
            ANY_DEPTH,
            hints=r"board|cols|columns|positions|placed|state|ans|res(ults?)?|solutions",
            is_filled=True,
        ),
    ],
    layouts=["n", "args: n", "1 / n"],
    needs=lambda board: {"n", "fixed"} if board.fixed else {"n"},
    forms=forms.PLACEMENTS,
    grid=lambda board: (board.n, board.n),
    probes=lambda task: map(Queens, (4, 5, 6, 7, 3, 2, 1)),
)


def _knight_needs(board: Knight) -> set[str]:
    facts = {"side": True, "cols": board.rows != board.cols, "start": board.start != (0, 0), "closed": board.closed}
    return {fact for fact, is_needed in facts.items() if is_needed}


def _own_start(board: Knight, tour: Sequence[int], told: set[str]) -> Knight:
    is_free = "start" not in told and 0 <= tour[0] < board.squares
    return replace(board, start=divmod(tour[0], board.cols)) if is_free else board


KNIGHT = Conventions(
    words=r"knight|tour|kt|warnsdorf",
    arguments=[
        Argument("n", 0, SIDE, r"m|k"),
        Argument("rows", 0, r"(n|num)?rows|height", r"n|m|r|h"),
        Argument("cols", 0, r"(n|num)?(cols|columns)|width", r"n|m|c|w"),
        Argument("start", 1, r"start(ing)?(pos|position|square|cell)?|pos|position"),
        Argument("row", 0, r"(start|s|init|initial)?(row|r|x)(0|start)?"),
        Argument("column", 0, r"(start|s|init|initial)?(col|column|c|y)(0|start)?"),
        Argument("closed", 0, r"(is)?closed"),
        *(
            Argument(f"[[{empty}] * n for _ in range(n)]", 2, hints=f"{BOARD}|visited|sol", is_filled=True)
            for empty in (0, -1)
        ),
        *(Argument(first, 0, hints=r"moves?(no|num\w*|count)?|step|pos|count(er)?") for first in "10"),
    ],
    layouts=["n", "args: n", "n row column", "n row+1 column+1", "rows cols", "rows cols row column"],
    views={"n": lambda board: board.rows, "row": lambda board: board.start[0], "column": lambda board: board.start[1]},
    needs=_knight_needs,
    conveys={"n": {"side"}, "rows": {"side"}, "column": {"start"}},
    counts_vary=True,
    forms=forms.KNIGHTS_TOURS,
    grid=lambda board: (board.rows, board.cols),
    own_choice=_own_start,
    probes=lambda task: [
        *(Knight(side, side) for side in (5, 4, 3)),
        *(Knight(5, 5, start) for start in ((2, 2), (0, 4))),
        *(Knight(rows, cols) for rows, cols in ((3, 4), (4, 3), (6, 6))),
    ],
)


def _graph_needs(graph: Any) -> set[str]:
    has_lone_vertex = len({*chain(*graph.edges)}) < graph.n
    facts = {"edges": True, "n": has_lone_vertex} | {
        name: getattr(graph, name, None) for name in ("directed", "colors")
    }
    return {fact for fact, is_needed in facts.items() if is_needed}


GRAPH_ARGUMENTS = [
    Argument("matrix", 2, MATRIX, f"{GRAPH}|costs?"),
    Argument("neighbours", 2, LISTS, GRAPH),
    Argument("dict(enumerate(neighbours))", 2, LISTS, f"{GRAPH}|constraints|\\w*map"),
    Argument("n", 0, VERTICES, r"v|vertices|nodes"),
    Argument("list(range(n))", 1, hints=r"v|vertices|nodes|variables|regions|states|countries|cities"),
    Argument("edges", 2, r"edges|edgelist|arcs", r"e|graph|constraints"),
    Argument("[(u + 1, v + 1) for u, v in edges]", 2, hints=r"edges|edgelist|arcs|e"),
    Argument("len(edges)", 0, rf"{NUMBER_OF}edges", r"e", is_scratch=True),
    Argument("as_file('dimacs')", 0, hints=FILE),
]
GRAPH_VARIANTS = [
    Variant(r"(===|!==|is) (true|false|True|False)", {"matrix": "[list(map(bool, row)) for row in matrix]"}),
    Variant(USES_NUMPY, {"matrix": "numpy_array(matrix)"}),
    Variant(r"\bnetworkx\b|\.(nodes|neighbors)\(", {"dict(enumerate(neighbours))": "networkx_graph(neighbours)"}),
    Variant(
        NAMES_VERTICES,
        {
            "dict(enumerate(neighbours))": "{str(u): list(map(str, row)) for u, row in enumerate(neighbours)}",
            "list(range(n))": "list(map(str, range(n)))",
        },
    ),
    Variant(r"(?is)\A(?!.*edge\((0,|\d+, *0\b)).*edge\(\d", {"u, v": "u + 1, v + 1"}),
    PADDED,
]
GRAPH_LAYOUTS = [
    "n matrix",
    "n m (u v)*",
    "n m (u+1 v+1)*",
    "1 / n m (u+1 v+1)*",
    "1 / n m (u v)*",
    "1 / n matrix",
    "m (u v)*",
    "dimacs",
]
WITH_START = ["n matrix 0", "n matrix 1", "n 0 matrix", "n 1 matrix"]
HAMILTON = Conventions(
    words=r"ham|cycle|circuit",
    arguments=[
        *GRAPH_ARGUMENTS,
        Argument("len(edges)", 0, "m", is_scratch=True),
        Argument("directed", 0, r"(is)?directed"),
        START,
    ],
    variants=GRAPH_VARIANTS,
    # It may add an edge in one direction only.
    edge_loops=[
        ("u, v", "u, v in edges"),
        ("u, v", "u in range(n) for v in neighbours[u]"),
        ("u, v, 1", "u, v in edges"),
    ],
    layouts=[*GRAPH_LAYOUTS, "matrix", *WITH_START, "n (u+1 v+1)* 0 0", "n (u v)* '-1' '-1'"],
    views={
        "matrix": lambda graph: [[int(graph.has_edge(u, v)) for v in range(graph.n)] for u in range(graph.n)],
        "neighbours": Graph.successors,
        "dimacs": lambda graph: [["p edge", graph.n, len(graph.edges)], *(["e", u + 1, v + 1] for u, v in graph.edges)],
    },
    needs=_graph_needs,
    conveys={view: {"n", "edges", "directed"} for view in ("matrix", "neighbours")} | {"dimacs": {"n", "edges"}},
    counts_vary=True,
    forms=forms.CYCLES,
    probes=lambda task: islice(hamilton_probes(task), 18),
)
COLORS_OF_VERTICES = r"colou?r(s|ing|ed|arr\w*)?|col|x|assignments?|sol(ution)?|result"
COLORING = replace(
    HAMILTON,
    words=r"colou?r|chromatic|dsatur|welsh",
    answer_words=r"chromatic|colou?rs|solutions",
    # Here `m` is the number of colours. Were it given the number of edges, a right solver could look like a poor one.
    arguments=[
        Argument("colors", 0, rf"(max|{NUMBER_OF})colou?rs|colou?r(count|num)|k|m", r"\w*colou?r\w*|c|n"),
        Argument("list(range(1, colors + 1))", 1, hints=r"\w*colou?rs|colou?r(list|options|names)|palette|domains?"),
        Argument("{v: list(range(1, colors + 1)) for v in range(n)}", 2, hints=r"domains?"),
        *(Argument(empty, 1, hints=COLORS_OF_VERTICES, is_filled=True) for empty in ("[0] * n", "[-1] * n", "{}")),
        Argument("0", 0, hints=r"v|u|vertex|node|i|index|idx|k"),
        *GRAPH_ARGUMENTS,
    ],
    layouts=[
        *GRAPH_LAYOUTS,
        *("matrix", "n matrix colors", "n colors matrix", "colors n matrix"),
        *(
            layout.replace("EDGES", edges)
            for layout in ("n m EDGES colors", "n m colors EDGES", "n colors m EDGES", "1 / n colors m EDGES")
            for edges in ("(u v)*", "(u+1 v+1)*")
        ),
    ],
    forms=forms.COLORINGS,
    probes=coloring_probes,
)


def _tsp_needs(cities: tsp.Cities) -> set[str]:
    """Code that takes points measures straight lines in the plane."""
    if cities == tsp.Cities(points=cities.points or ((0, 0),)):
        return {"cities"}
    is_symmetric = list(map(tuple, cities.matrix)) == list(zip(*cities.matrix))
    return {"cities", "matrix"} if is_symmetric else {"cities", "matrix", "directions"}


def _numbered(cities: tsp.Cities) -> list[list[Any]]:
    return [[number, *point] for number, point in enumerate(cities.points, 1)]


def _tsplib(cities: tsp.Cities) -> list[list[Any]]:
    head = {"NAME": "cities", "COMMENT": "none", "TYPE": "TSP", "DIMENSION": cities.n, "EDGE_WEIGHT_TYPE": "EUC_2D"}
    return [*([f"{key}:", value] for key, value in head.items()), ["NODE_COORD_SECTION"], *_numbered(cities), ["EOF"]]


def _arcs(cities: tsp.Cities, first: int) -> list[list[Any]]:
    rows = enumerate(cities.distances(), first)
    return [[u, v, distance] for u, row in rows for v, distance in enumerate(row, first) if u != v]


POINT_TABLES = {"numbered": _numbered, "tsplib": _tsplib}
DISTANCE_TABLES: dict[str, Callable[[tsp.Cities], Any]] = {
    "matrix": tsp.Cities.distances,
    "upper": lambda cities: [row[u + 1 :] for u, row in enumerate(cities.distances()[:-1])],
    "off_diagonal": lambda cities: [[*row[:u], *row[u + 1 :]] for u, row in enumerate(cities.distances())],
    "arcs": partial(_arcs, first=0),
    "arcs_from_1": partial(_arcs, first=1),
}
TSP = Conventions(
    words=r"tsp|sales|tour|travel|held|karp|route|nearest|two_?opt",
    answer_words=r"cost|length|dist",
    arguments=[
        Argument(
            "matrix",
            2,
            rf"{MATRIX}|dists?|distances?|costs?|graph",
            rf"{GRAPH}|d|c|w|weights|cities|tsp|edges|dist\w*|cost\w*",
        ),
        Argument("arcs", 2, hints=r"edges|edgelist|graph"),
        Argument("points", 2, POINTS, r"cities|city\w*|nodes|locations|positions|places|data|p"),
        Argument("dict(enumerate(points))", 2, hints=rf"{POINTS}|cities|locations"),
        Argument("n", 0, VERTICES, r"v|cities"),
        *(Argument(f"as_file({layout!r})", 0, hints=FILE) for layout in ("tsplib", "n matrix", "n points")),
        Argument("list(range(n))", 1, hints=r"cities|nodes|vertices|(init\w*)?(tour|route)"),
        START,
    ],
    variants=[
        Variant(
            r"(?i)\binf(inity)?\b",
            {"matrix": "[[*row[:i], float('inf'), *row[i + 1 :]] for i, row in enumerate(matrix)]"},
        ),
        Variant(r"\.(items|keys|values)\(", {"matrix": "{i: dict(enumerate(row)) for i, row in enumerate(matrix)}"}),
        Variant(
            NAMES_VERTICES,
            {
                "matrix": "{str(u): {str(v): matrix[u][v] for v in range(n)} for u in range(n)}",
                "list(range(n))": "list(map(str, range(n)))",
                "0": "'0'",
            },
        ),
        Variant(
            r"\(['\"]?\w+['\"]?, *['\"]?\w+['\"]?\) *:",
            {"matrix": "{(u, v): matrix[u][v] for u in range(n) for v in range(n)}"},
        ),
        Variant(USES_NUMPY, {name: f"numpy_array({name})" for name in ("matrix", "points")}),
        PADDED,
    ],
    edge_loops=[("u, v, matrix[u][v]", "u in range(n) for v in range(n) if u != v")],
    records=Records("points", forms.POINT_FIELDS, "", rf"{POINTS}|cities|city\w*|nodes|locations"),
    layouts=[
        *("n matrix", "n points", "1 / n matrix", *WITH_START, "matrix", "1 / n points", "points", "n upper"),
        *("n off_diagonal", "n m arcs", "n m arcs_from_1", "n numbered", "numbered", "tsplib"),
    ],
    views={
        "n": lambda cities: cities.n,
        "m": lambda cities: cities.n * (cities.n - 1),
        **DISTANCE_TABLES,
        **POINT_TABLES,
    },
    needs=_tsp_needs,
    conveys={view: {"cities", "matrix", "directions"} for view in DISTANCE_TABLES}
    | {view: {"cities"} for view in ("points", *POINT_TABLES)}
    | {"upper": {"cities", "matrix"}},
    forms=forms.TOURS,
    rounding=lambda cities, told: 0 if "matrix" in told else cities.n,  # up to 1 on each leg
    probes=tsp_probes,
)

JOBSHOP = Conventions(
    words=r"shop|jsp|jssp|schedul|makespan",
    answer_words=r"makespan|length|cmax|objective|optim",
    arguments=[
        Argument("jobs", 3, r"jobs?(data|list)?", r"data|instance|tasks|operations"),
        Argument(
            "[[(time, machine) for machine, time in job] for job in jobs]", 3, hints=r"jobs?(data|list)?|data|instance"
        ),
        Argument("dict(enumerate(jobs))", 3, hints=r"jobs?(data)?"),
        Argument("durations", 2, r"durations|(processing|proc|process)?times?", r"p|d|t|pt|jobs"),
        Argument("routes", 2, r"routes|(machines?)?(orders?|sequences?)", r"machines|ms"),
        Argument("n", 0, rf"n|{NUMBER_OF}jobs|jobs?count"),
        Argument("m", 0, rf"m|{NUMBER_OF}machines|machines?count", r"machines"),
        Argument("list(range(m))", 1, hints=r"machines"),
        Argument("as_file('n m jobs')", 0, hints=FILE),
    ],
    variants=[Variant(USES_NUMPY, {name: f"numpy_array({name})" for name in ("durations", "routes")})],
    layouts=["n m jobs", "1 / n m jobs", "n m durations routes", "n m routes durations"],
    views={
        "n": lambda shop: len(shop.jobs),
        "m": lambda shop: shop.machines,
        "durations": lambda shop: [[time for _, time in job] for job in shop.jobs],
        "routes": lambda shop: [[machine for machine, _ in job] for job in shop.jobs],
    },
    needs=lambda shop: {"durations", "routes", "jobs"} if jobshop.is_irregular(shop) else {"durations", "routes"},
    conveys={"jobs": {"durations", "routes", "jobs"}},
    forms=forms.SCHEDULES,
    probes=lambda task: (jobshop.tall(2 + seed % 2, Random(seed), machines=3 - seed % 2) for seed in range(16)),
)

BUILT_IN = {
    "coloring": COLORING,
    "hamilton": HAMILTON,
    "jobshop": JOBSHOP,
    "knapsack": KNAPSACK,
    "knight": KNIGHT,
    "loading": LOADING,
    "queens": QUEENS,
    "tsp": TSP,
}
