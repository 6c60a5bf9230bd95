"""The interface to a model, as MiniZinc implements it."""

import json
import subprocess
from itertools import permutations
from math import inf
from pathlib import Path
from time import perf_counter

import pytest

from backbench import InputError
from backbench.core.values import assignment
from backbench.modeling.kinds import model_at
from backbench.modeling.minizinc_engines import MiniZincEngine
from backbench.modeling.minizinc_files import assigned_in
from backbench.modeling.minizinc_text import read_assignments, rewritten, split_items
from backbench.modeling.model import Data

EVERYTHING = """enum Colour; enum Shift = Day(1..2) ++ {Off};
int: n; float: share; array[Colour] of set of int: allowed; array[0..1, 1..n] of Colour: grid; opt int: spare;
array[Colour] of var 1..n: place; var set of Colour: chosen; var opt 1..3: extra;
array[0..1, 1..2] of var Shift: rota; var 0.0..2.0: load; var bool: flag;
var int: total = sum(place);
constraint load = share * total /\\ card(chosen) = 2 /\\ place[Green] = 1;
solve maximize total;
output ["\\(place); % \\(show("nested;"))"];
"""
EVERYTHING_DATA = """Colour = {Red, Green, Blue}; n = 3; share = 0.1; spare = <>;
allowed = [{1, 2, 3, 7}, {}, 1..2]; grid = array2d(0..1, 1..3, [Red, Green, Blue, Blue, Green, Red]);"""
SOLUTION = {
    "place": [3, 1, 2],
    "chosen": {"Red", "Blue"},
    "extra": None,
    "rota": [["Off", "Day(1)"], ["Day(2)", "Off"]],
    "load": 0.6,
    "flag": True,
}
ORDER = """include "rules.mzn";
int: n = 4;
array[1..n] of var 1..n: x;
var 0..40: cost;
constraint symmetry_breaking_constraint(x[1] < x[n]);
constraint cost >= sum(i in 1..n)(i * x[i]);
solve minimize cost;
"""
RULES = 'include "alldifferent.mzn";\n% all differ; see the paper\nconstraint alldifferent(x);\n'


def loaded(text, data="", **settings):
    Path("model.mzn").write_text(text)
    Path("rules.mzn").write_text(RULES)
    return model_at("model.mzn").load(Data([(".dzn", data)]), settings)


def test_items_are_found_past_comments_strings_and_lets():
    text = 'int: n; % a; b\n/* c; */ constraint let { int: k = 1; } in "\\(show(";"));" != "";\nvar 1..n: x :: a = 2\n'
    items = split_items("", text)
    assert [(item.kind, item.line) for item in items] == [("declaration", 1), ("constraint", 2), ("declaration", 3)]
    assert (items[2].name, items[2].value, items[2].text[slice(*items[2].domain)]) == ("x", "2", "1..n")
    assert rewritten(text, {items[1]: None}) == "int: n; % a; b\n/* c; */ \nvar 1..n: x :: a = 2\n"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_the_names_in_a_data_file_are_found_whatever_ends_its_lines(end):
    assert assigned_in(".dzn", f"\ufeff% sizes{end}n = 3;{end}m = 4;") == {"n", "m"}


def test_a_solution_is_read_as_minizinc_prints_it():
    text = "x = [R: 3, G: -2];\ne = \n[| 0: P, Q\n | 1: Q, F(1)\n |];\n"
    text += "s = array1d(1..3, [1..2, {}, {4}]); y = <>; z = 1e-3"
    assert assignment(read_assignments(text)) == {
        "x": (3, -2),
        "e": ("P", "Q", "Q", "F(1)"),
        "s": ({1, 2}, set(), {4}),
        "y": None,
        "z": 0.001,
    }


def test_a_model_describes_its_data_and_variables_of_every_type(minizinc):
    model = loaded(EVERYTHING, EVERYTHING_DATA)
    assert (model.sense, model.decisions) == ("maximize", list(SOLUTION))
    assert model.shapes() == dict.fromkeys([*SOLUTION, "total"], ()) | {"place": (3,), "rota": (2, 2)}
    assert model.parameters() == {
        "Colour": ("Red", "Green", "Blue"),
        "n": 3,
        "share": 0.1,
        "allowed": ({1, 2, 3, 7}, set(), {1, 2}),
        "grid": (("Red", "Green", "Blue"), ("Blue", "Green", "Red")),
        "spare": None,
        "Shift": ("Day(1)", "Day(2)", "Off"),
    }


def test_values_of_every_type_are_fixed_and_the_rest_is_completed(minizinc):
    model = loaded(EVERYTHING, EVERYTHING_DATA)
    ((values, objective),) = model.solve(SOLUTION, time_s=60).solutions
    assert (values, objective) == (assignment(SOLUTION) | {"load": pytest.approx(0.6)}, 6)
    assert model.solve({"place": [2, None, None], "other": 1}, time_s=60).solutions[-1][1] == 6


@pytest.mark.parametrize(
    "change", [{"load": 0.6006}, {"chosen": {"Red", "Pink"}}, {"place": [3, 1]}, {"place": [4, 1, 1]}, {"flag": "x"}]
)
def test_a_value_that_does_not_fit_is_unsatisfiable(minizinc, change):
    assert loaded(EVERYTHING, EVERYTHING_DATA).solve(SOLUTION | change, time_s=60).status == "unsatisfiable"


def test_parts_have_their_lines_and_can_be_left_out(minizinc):
    model = loaded(ORDER)
    parts = {(Path(part.file).name, part.line, part.kind): part for part in model.parts()}
    domain, _, symmetry, _, differ = parts.values()
    assert list(parts) == [
        ("model.mzn", 3, "domain"),
        ("model.mzn", 4, "domain"),
        ("model.mzn", 5, "symmetry"),
        ("model.mzn", 6, "constraint"),
        ("rules.mzn", 3, "constraint"),
    ]
    for x, part in ([1, 2, 3, 5], domain), ([4, 3, 2, 1], symmetry), ([1, 1, 1, 2], differ):
        statuses = [model.solve({"x": x}, without, time_s=60).status for without in ([], [part])]
        assert statuses == ["unsatisfiable", "optimal"]


def test_many_solutions_get_their_best_completions_at_once(minizinc):
    orders = [*permutations(range(1, 5))]
    orders.insert(9, (1, 1, 2, 3))
    batches = list(loaded(ORDER).complete([assignment({"x": x}) for x in orders], [], 60))
    costs = [outcome.solutions[-1][1] if outcome.solutions else None for batch in batches for outcome in batch]
    assert costs == [sum(i * value for i, value in enumerate(x, 1)) if len({*x}) == 4 else None for x in orders]
    assert len(batches) == 2


def test_seeds_give_varied_solutions(minizinc):
    model = loaded(ORDER)
    found = [model.solve({}, time_s=60, optimize=False, seed=seed, count=2).solutions for seed in (1, 2, 3)]
    assert {len(solutions) for solutions in found} == {2}
    assert len({solutions[0][0]["x"] for solutions in found}) > 1


@pytest.mark.parametrize(
    "checker, complaint",
    [
        (
            'output [if x[1] < n then "CORRECT" else "INCORRECT: x starts high" endif];',
            "says: INCORRECT: x starts high",
        ),
        ("constraint x[1] < n;", "rejects it"),
        ('output [if x[1] < n then "no errors" else trace_stdout("Error: high", "") endif];', "says: Error: high"),
    ],
)
def test_a_solution_checker_is_asked_too(minizinc, checker, complaint):
    Path("model.mzc.mzn").write_text(f"int: n; array[int] of int: x; {checker}")
    solutions = [assignment({"x": x}) for x in ([1, 2, 3, 4], [4, 3, 2, 1])]
    good, bad = (outcome for batch in loaded(ORDER).complete(solutions, [], 60) for outcome in batch)
    assert (good.status, bad.status) == ("optimal", "unsatisfiable")
    assert f"model.mzc.mzn {complaint}" in bad.complaint


def test_a_checker_gets_arrays_with_their_index_sets_and_must_fit_the_model(minizinc):
    model = loaded("enum E = {A, B}; array[0..1, E] of var 1..2: x;")
    Path("model.mzc.mzn").write_text("enum E; array[0..1, E] of int: x; constraint x[0, B] = 2;")
    solutions = [assignment({"x": x}) for x in ([[1, 2], [1, 1]], [[1, 1], [2, 1]])]
    assert [batch[0].status for batch in model.complete(solutions, [], 60)] == ["optimal", "unsatisfiable"]
    Path("model.mzc.mzn").write_text("int: y;")
    with pytest.raises(InputError, match="needs y, which the model does not declare"):
        next(model.complete(solutions, [], 60))


def test_a_float_that_is_left_out_is_completed(minizinc):
    model = loaded("var 0.0..9.0: x; var 0.0..9.0: y; constraint x + y = 1.0; solve minimize 3 * x + y;")
    outcome = model.solve({"x": 0.25}, time_s=20)
    assert (outcome.status, outcome.solutions[-1][1]) == ("optimal", pytest.approx(1.5))


def test_a_setting_replaces_a_parameter_or_sets_a_flag(minizinc):
    model = loaded(ORDER, n=3, free=True, restart="luby", c_d=4)
    assert model.shapes()["x"] == (3,)
    assert model.options == ["-f", "--fzn-flags", "-restart luby", "-c-d", "4"]
    command = ["minizinc", "--solver", "gecode", *model.options, "-"]
    subprocess.run(command, input="var 1..2: x;", text=True, capture_output=True, check=True)
    with pytest.raises(InputError, match=r"unknown setting: 'restrat' \(did you mean 'restart'"):
        loaded(ORDER, restrat="luby")


HIGHS = {"tags": ["mip", "float", "api", "highs"], "extraFlags": [["--highs-mip_rel_gap", "", "float", "0.0001"]]}


def test_a_mip_engine_closes_its_gap_and_declines_numbers_that_it_gets_wrong():
    highs = MiniZincEngine("highs", HIGHS)
    assert highs.options({}, []) == ["--relGap", "0"]
    with pytest.raises(InputError, match="near miss"):
        highs.options({"highs_mip_rel_gap": 0.1}, [])
    assert highs.too_large({"values": [1000, 2000]}) == ("", "")
    assert "exact only" in highs.too_large({"values": [771_000_026]})[0]


class Heard:
    """Stands in for `search`, and keeps the calls that it gets."""

    def __init__(self):
        self.task, self.calls = "optimize", []

    def __getattr__(self, name):
        return lambda *arguments, **named: self.calls.append((name, *arguments, *named.values()))


def test_running_totals_of_nodes_count_once_and_bounds_are_passed_on(minizinc):
    statistics = [{"nodes": 5, "objectiveBound": 12.5}, {"nodes": 9, "objectiveBound": -1e20}, {"nodes": 9}]

    class Printed:
        deadline = 1

        def lines(self):
            return ((0, json.dumps({"type": "statistics", "statistics": entry})) for entry in statistics)

    loaded(ORDER)._listen(Printed(), search := Heard(), [])
    assert sum(call[1] for call in search.calls if call[0] == "add_nodes") == 9
    assert [call[1] for call in search.calls if call[0] == "bound"] == [12.5]


def test_compiling_ends_when_minizinc_says_so_however_late_that_is_printed(minizinc):
    class Printed:
        deadline = inf

        def lines(self):
            yield perf_counter() + 1000, json.dumps({"type": "statistics", "statistics": {"flatTime": 300}})

    loaded(ORDER)._listen(Printed(), search := Heard(), [])
    assert [round(call[1], -2) for call in search.calls if call[0] == "built"] == [700]
