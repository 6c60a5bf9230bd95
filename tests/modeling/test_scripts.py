"""CP-SAT and CPMpy scripts through the interface of a model, in the test's own process."""

import json
from importlib.util import find_spec
from itertools import permutations
from pathlib import Path
from textwrap import dedent

import pytest

from backbench import InputError
from backbench.modeling.model import Data
from backbench.modeling.scripts import script_at

needs_cpmpy = pytest.mark.skipif(not find_spec("cpmpy"), reason="CPMpy is not installed")
CPSAT = "from ortools.sat.python import cp_model\n"
SOLVE = "\ncp_model.CpSolver().solve(model)\n"
# Items 0 and 1 are best, worth 7.
SACK = {"weights": [2, 3, 4], "values": [3, 4, 5], "capacity": 5}
BUILD = """
def build(weights, values, capacity):
    model = cp_model.CpModel()
    take = [model.new_bool_var(f"take_{item}") for item in range(len(weights))]
    model.add(sum(weight * taken for weight, taken in zip(weights, take)) <= capacity)
    model.maximize(sum(value * taken for value, taken in zip(values, take)))
    return model
"""


@pytest.fixture
def load(here):
    def load(text, fields=None, params=None, files=(), **settings):
        (path := here / "script.py").write_text(dedent(text))
        files = [(".json", json.dumps(fields))] if fields is not None else files
        (model := script_at(path)).prepare(settings)
        return model.load(Data(files, params or {}), settings)

    return load


def best(loaded, fixed=None, without=()):
    outcome = loaded.solve(fixed or {}, without, time_s=60)
    return outcome.solutions[-1][1] if outcome.status == "optimal" else outcome.status


@pytest.mark.parametrize(
    "text, is_model",
    [
        (CPSAT, True),
        ("import cpmpy as cp", True),
        ("from helper import model", True),
        ("def solve(weights): return {}", False),
        (CPSAT + "def solve(instance, search): search.found([])", False),
        (CPSAT + "from backbench import Problem\nPROBLEM = Problem()", False),
        ("from ortools.linear_solver import pywraplp", False),
    ],
)
def test_a_model_is_told_by_its_text(here, text, is_model):
    (here / "helper.py").write_text(CPSAT)
    (here / "script.py").write_text(text + "\nraise SystemExit")
    assert bool(script_at(here / "script.py")) == is_model


@pytest.mark.parametrize(
    "rest",
    [
        "",
        "import json, sys\nmodel = build(**json.load(open(sys.argv[1])))" + SOLVE,
        "import json, sys\nfor path in sys.argv[1:]:\n    cp_model.CpSolver().Solve(build(**json.load(open(path))))",
        "import argparse, json\n(parser := argparse.ArgumentParser()).add_argument('file', type=open)\n"
        "model = build(**json.load(parser.parse_args().file))" + SOLVE,
        "weights, values = [1], [1]\ncapacity = 9\nweights = list(weights)\nmodel = build(weights, values, capacity)"
        + SOLVE,
        "import sys\ncapacity = int(sys.argv[1])\nmodel = build([1], [1], capacity)" + SOLVE,
        "def main(argv):\n    cp_model.CpSolver().solve(build([1], [1], 1))\nif __name__ == '__main__':\n    main([])",
        "import numpy\nweights = numpy.array([1])\nmodel = build(weights * 2, [1], 1)\nweights.shape" + SOLVE,
    ],
)
def test_the_data_arrives(load, rest):
    fields = SACK | ({"capacity": 10} if "numpy" in rest else {})
    loaded = load(CPSAT + BUILD + rest, fields)
    assert (loaded.sense, loaded.shapes(), best(loaded), loaded.remarks) == ("maximize", {"take": (3,)}, 7, [])
    assert loaded.parameters()["values"] == (3, 4, 5)


def test_a_script_reads_its_own_format_and_its_variables_are_the_parameters(load):
    reading = "import sys\nweights, values, (room,) = ([*map(int, line.split())] for line in open(sys.argv[1]))\n"
    loaded = load(
        CPSAT + BUILD + reading + "model = build(weights, values, room)" + SOLVE, files=[(".txt", "2 3 4\n3 4 5\n5")]
    )
    assert best(loaded) == 7
    assert loaded.parameters() == {"weights": (2, 3, 4), "values": (3, 4, 5), "capacity": 5, "room": 5}


def test_params_and_settings_override_the_data(load):
    assert best(load(CPSAT + BUILD, SACK, params={"capacity": 9})) == 12
    assert best(load(CPSAT + BUILD, SACK, capacity=2)) == 3
    reading = "import json, sys\nfields = json.load(open(sys.argv[1]))\nmodel = build(*fields.values())" + SOLVE
    renamed = BUILD.replace("weights", "sizes").replace("capacity", "room")
    assert best(load(CPSAT + renamed + reading, SACK, params={"capacity": 9})) == 12
    assert best(load(CPSAT + renamed + reading, params=SACK)) == 7
    assert load(CPSAT + BUILD, SACK | {"colour": 1}).remarks == ["it does not use colour"]


@pytest.mark.parametrize(
    "rest, given, message",
    [
        ("model = build([1], [1], 1)" + SOLVE, {"fields": {"other": 1}}, "did not arrive.*takes other"),
        ("import sys\nsys.argv\nmodel = build([1], [1], 1)" + SOLVE, {"files": [(".txt", "1")]}, "did not arrive"),
        ("model = build([1], [1], 1)" + SOLVE, {"params": {"size": 1}}, "did not arrive.*takes size"),
        ("", {}, "build\\(\\) needs weights, values, capacity"),
        ("build(1 / 0)", {}, "ZeroDivisionError.*script.py, line 9"),
        (BUILD.replace("build", "other"), {"fields": SACK}, "several models; name one, as script.py:build"),
        ("", {"fields": SACK, "capasity": 1}, "did you mean 'capacity'"),
        ("", {"fields": SACK, "num_workers": 2}, "--threads"),
    ],
)
def test_what_goes_wrong_is_named(load, rest, given, message):
    with pytest.raises(InputError, match=message):
        load(CPSAT + BUILD + rest, **given)


def test_the_script_stops_at_solve_and_prints_nothing(load, here, capfd):
    load(CPSAT + BUILD + "print('hello')\nmodel = build([1], [1], 1)" + SOLVE + "open('result.txt', 'w')")
    assert not (here / "result.txt").exists() and capfd.readouterr() == ("", "")


def test_a_script_leaves_its_authors_files_alone(load, here):
    (here / "out").mkdir()
    for name in ("results.txt", "log.txt", "out/old.txt"):
        (here / name).write_text("5")
    writing = """
import os, pathlib, shutil
shutil.rmtree("out")
os.mkdir("out")
os.rename("results.txt", "results.bak")
results = open("results.txt", "w")
pathlib.Path("out/new.txt").write_text("4")
with open("log.txt", "a") as log:
    log.write("0")
os.remove("out/old.txt")
model = build([2, 3, 45], [3, int(open("out/new.txt").read()), 5], int(open("log.txt").read()))
model.ExportToFile("model.txt")
os.chdir("out")
"""
    assert best(load(CPSAT + BUILD + writing + SOLVE)) == 12
    files = {str(file): file.read_text() for file in Path().rglob("*.*") if file.suffix != ".py"}
    assert files == dict.fromkeys(["results.txt", "log.txt", "out/old.txt"], "5")


@pytest.mark.parametrize(
    "importing", ["from shared.limits import ROOM", "from shared import limits; ROOM = limits.ROOM"]
)
def test_two_versions_of_a_script_each_get_their_own_modules(here, importing):
    for version, room, worth in (("old", 2, 3), ("new", 5, 7)):
        for folder in ("shared", "models"):
            (here / version / folder).mkdir(parents=True)
        (here / version / "shared/limits.py").write_text(f"ROOM = {room}")
        rest = f"import sys\nsys.path.append({str(here / version)!r})\n{importing}\nmodel = build([2, 3], [3, 4], ROOM)"
        (path := here / version / "models/script.py").write_text(CPSAT + BUILD + rest + SOLVE)
        assert best(script_at(path).load(Data(), {})) == worth


@needs_cpmpy
def test_a_line_can_be_left_out_on_another_engine(load):
    loaded = load(CPSAT + BUILD, SACK, engine="highs")
    assert best(loaded, without=loaded.parts()) == 12


def test_the_fingerprint_follows_the_model(load):
    prints = [load(CPSAT + BUILD, SACK | more).fingerprint() for more in ({}, {"title": "a"}, {"capacity": 6})]
    assert prints[0] == prints[1] != prints[2]
    load(CPSAT + BUILD + "import random\nrandom.seed()\nmodel = build([1], [1], random.getrandbits(50))").fingerprint()
    with pytest.raises(InputError, match="another model each time"):
        load(CPSAT + BUILD + "import random\nmodel = build([1], [1], random.Random().getrandbits(50))").fingerprint()


@pytest.mark.parametrize(
    "rest, solves_again",
    [
        ("while solver.solve(model) == cp_model.OPTIMAL:\n    model.add(False)", True),
        ("while True:\n    solver.solve(model)\n    break", True),
        ("def attempt(k):\n    return solver.solve(model)\nfor k in range(3):\n    attempt(k)", True),
        ("def attempt(k):\n    return solver.solve(model)\nbest = [attempt(k) for k in (1, 2)]", True),
        ("def attempt(k):\n    return solver.solve(model)\nattempt(1)\nattempt(2)", True),
        ("if solver.solve(model):\n    model.add(False)\n    solver.Solve(model)", True),
        ("def run(k):\n    return solver.solve(build([1], [1], k))\nif run(1):\n    run(2)", True),
        ("if model:\n    solver.solve(model)\nelse:\n    solver.solve(model)", False),
        ("def main():\n    if model:\n        return solver.solve(model)\n    solver.solve(model)\nmain()", False),
        ("def main():\n    solver.solve(model)\nmain()\ndef unused():\n    main()", False),
        ("try:\n    solver.solve(model)\nexcept:\n    pass", False),
        ("solver.solve(model)\nfor item in range(3):\n    print(item)", False),
    ],
)
def test_a_script_that_solves_several_times_is_no_model(load, rest, solves_again):
    text = CPSAT + BUILD + "model, solver = build([1], [1], 1), cp_model.CpSolver()\n" + rest
    if solves_again:
        with pytest.raises(InputError, match=r"solves several times.*script\.py, line 1\d"):
            load(text)
    else:
        assert best(load(text)) == 1


def test_of_separate_examples_the_first_is_taken(load):
    loaded = load(CPSAT + BUILD + "def run(k):\n    cp_model.CpSolver().solve(build([1], [k], 1))\nrun(5)\nrun(6)")
    assert (best(loaded), loaded.remarks) == (5, ["this is its model of line 11, not that of line 12"])


@pytest.mark.parametrize(
    "making, shapes",
    [
        ("[new(f'x[{i},{j}]') for i in range(2) for j in range(3)]", {"x": (2, 3)}),
        ("[new(f'x_{i}_{j}') for i in (1, 2) for j in range(3)]", {"x": (2, 3)}),
        ("[new(f'on_duty_n{i}_d{j}') for i in range(2) for j in range(3)]", {"on_duty": (2, 3)}),
        ("[new(f'diag{k}_{i}') for k in (1, 2) for i in range(3)]", {"diag1": (3,), "diag2": (3,)}),
        ("[new(f'x_{k}{i}') for k in 'ab' for i in range(3)]", {"x_a": (3,), "x_b": (3,)}),
        ("[new(f'x[{who},{i}]') for who in ('ann', 'bo') for i in range(2)]", {"x_ann": (2,), "x_bo": (2,)}),
        ("[new(f'x{i}{j}') for i in (1, 11) for j in (1, 11)]", {}),
        ("[new(f'x[{i},{j}]') for i in range(3) for j in range(i)]", {"x": (3, 2)}),
        ("new('co2'), new('job_70001'), new('job_9')", {"co2": (), "job_70001": (), "job_9": ()}),
        ("grid = [[new('') for _ in range(3)] for _ in range(2)]\nflat = sum(grid, [])", {"grid": (2, 3)}),
        ("arcs = {(i, j): new('arc') for i in range(2) for j in range(2)}", {"arcs": (2, 2)}),
        ("def make():\n    inner = [new(''), new('')]\nmake()", {"inner": (2,)}),
        ("def make():\n    inner = new('')\n    return inner\nouter = [make(), make()]", {"outer": (2,)}),
        ("for _ in range(2):\n    row = [new('')]\n    last = new('')", {}),
        ("class Plan:\n    def __init__(self):\n        self.start = [new('')]\nPlan()", {"start": (1,)}),
    ],
)
def test_variables_go_by_their_names(load, making, shapes):
    loaded = load(CPSAT + "model = cp_model.CpModel()\nnew = model.new_bool_var\n" + making + SOLVE)
    assert loaded.shapes() == shapes
    assert any("no clear name" in remark for remark in loaded.remarks) == (not shapes)


@pytest.mark.parametrize("order", list(permutations("abc")))
def test_labelled_indices_take_the_order_of_the_reference(here, order):
    name = "x" + "".join(f"_{tag}{{{tag}}}" for tag in order)
    making = f"[model.new_bool_var(f'{name}') for a in range(2) for b in range(3) for c in range(4)]"
    (here / "script.py").write_text(CPSAT + "model = cp_model.CpModel()\n" + making + SOLVE)
    assert script_at(here / "script.py").load(Data(tags={"x": "bca"}), {}).shapes() == {"x": (3, 4, 2)}


def test_a_failing_cell_goes_by_the_scripts_own_name(load):
    making = "model = cp_model.CpModel()\nx = [model.new_int_var(0, 3, f'x_{i}') for i in (1, 2)]\nmodel.add(x[1] < 2)"
    loaded = load(CPSAT + making + SOLVE)
    line = loaded.parts()[-1]
    assert loaded.breach(line, {"x": (0, 3)}, [line], 60) == "x_2 = 3"


def test_a_cell_keeps_its_position_in_an_array_with_holes(load):
    making = "[model.new_int_var(10 * i + j, 10 * i + j, f'x_{i}_{j}') for j in range(3) for i in range(j)]"
    (solution, _), *_ = load(CPSAT + "model = cp_model.CpModel()\n" + making + SOLVE).solve({}, time_s=60).solutions
    assert solution == {"x": ((None, 1, 2), (None, None, 12))}


# The same model line for line. Three different numbers from 0 to 3 rise, and their largest sum is 1 + 2 + 3.
RISING = {
    "cpsat": """
        from ortools.sat.python import cp_model
        model = cp_model.CpModel()
        x = [model.NewIntVar(0, 3, f"x{i}") for i in range(3)]
        model.add_all_different(x)
        for i in range(2):
            model.Add(x[i] <= x[i + 1])
        model.maximize(sum(x))
        cp_model.CpSolver().Solve(model)
    """,
    "cpmpy": """
        import cpmpy as cp
        x = cp.intvar(0, 3, shape=3)
        model = cp.Model([
            cp.AllDifferent(x),
            x[0] <= x[1], x[1] <= x[2],
        ])
        model.maximize(cp.sum(x))
        model.solve()
    """,
}
both_kinds = pytest.mark.parametrize("kind", ["cpsat", pytest.param("cpmpy", marks=needs_cpmpy)])


@both_kinds
def test_values_can_be_fixed_and_lines_left_out(load, kind):
    loaded = load(RISING[kind])
    domain, different, rising = loaded.parts()
    lines = {"cpsat": [4, 5, 7], "cpmpy": [3, 5, 6]}[kind]
    assert [(part.kind, part.line) for part in loaded.parts()] == list(
        zip(("domain", "constraint", "constraint"), lines)
    )
    assert "<=" in rising.text and (Path(rising.file).name, loaded.objective_line[1]) == ("script.py", 8)
    assert [best(loaded, {"x": x, "y": 1}) for x in ((0, 1, 2), (0, None, None), (None, 1.0, None))] == [3, 5, 4]
    for wrong, part in (((1, 1, 2), different), ((2, 1, 0), rising), ((-1, 1, 7), domain)):
        assert best(loaded, {"x": wrong}, {domain, different, rising} - {part}) == "unsatisfiable"
        assert best(loaded, {"x": wrong}, [part]) == sum(wrong)
    assert {best(loaded, {"x": x}) for x in ((0, 1), 3, (0, 1, "a"), (0, 1, 2.5))} == {"unsatisfiable"}
    assert best(loaded) == 6
    second, third = {"cpsat": ("x1", "x2"), "cpmpy": ("x[1]", "x[2]")}[kind]
    assert loaded.breach(rising, {"x": (0, 3, 1)}, [rising], 60) == f"{second} = 3, {third} = 1"
    assert loaded.breach(domain, {"x": (0, 1, 7)}, [domain], 60) == f"{third} = 7, which script.py does not allow"
    assert loaded.engine_text().startswith("CP-SAT 9.") and "all_diff" in loaded.export()[1]


@both_kinds
def test_solutions_can_be_listed_or_varied(load, kind):
    loaded = load(RISING[kind])
    free, every = [loaded.parts()[2]], set(permutations(range(4), 3))

    def found(**options):
        outcome = loaded.solve({}, free, time_s=60, optimize=False, **options)
        assert all(value == sum(solution["x"]) for solution, value in outcome.solutions)
        return {solution["x"] for solution, _ in outcome.solutions}

    assert found(count=100) == every
    varied = [found(count=6, seed=seed) for seed in (1, 1, 2)]
    assert varied[0] == varied[1] != varied[2] and len(varied[0]) == 6 and varied[0] <= every


def test_an_interval_and_a_divisor_can_be_left_out(load):
    loaded = load(
        CPSAT
        + dedent("""
        model = cp_model.CpModel()
        size = model.new_int_var(2, 2, "size")
        first = model.new_interval_var(0, size, 2, "")
        model.add_no_overlap([first, model.new_fixed_size_interval_var(1, 2, "")])
        model.add_division_equality(2, 4, size)
        """)
    )
    domain, interval, *_ = loaded.parts()
    assert [best(loaded, {}, left_out) for left_out in ([], [domain], [interval])] == ["unsatisfiable"] * 2 + [None]


@needs_cpmpy
@pytest.mark.parametrize("engine", ["highs", "ortools"])
@both_kinds
def test_a_solve_uses_the_engine_that_was_chosen(load, kind, engine):
    assert best(load(RISING[kind], engine=engine)) == 6


def test_a_named_function_is_the_model_whatever_else_the_script_solves(here):
    (here / "script.py").write_text(CPSAT + BUILD + "while cp_model.CpSolver().solve(build([1] * 9, [1] * 9, 1)): pass")
    loaded = script_at(here / "script.py", "build").load(Data(params=SACK), {})
    assert (loaded.shapes(), best(loaded)) == ({"take": (3,)}, 7)


@needs_cpmpy
def test_cpmpy_variables_in_no_constraint_are_no_part_of_a_solution(load):
    loaded = load("import cpmpy as cp\nx, y = (cp.boolvar(3, name) for name in 'xy')\ncp.Model(x[0]).solve()")
    assert loaded.shapes() == {"x": (3,)}
    assert loaded.remarks == ["no constraint has y"]


@needs_cpmpy
def test_a_cpmpy_model_with_no_constraint_allows_all_values(load):
    loaded = load("import cpmpy as cp\nx = cp.boolvar(3)\ncp.Model().solve()")
    assert len({values["x"] for values, _ in loaded.solve({}, time_s=60, count=100).solutions}) == 2**3


def test_a_variable_that_is_the_objective_is_known(load):
    text = CPSAT + "model = cp_model.CpModel()\nmodel.maximize(model.new_int_var(0, 3, 'profit'))"
    assert (load(text).objective_name, load(CPSAT + BUILD, SACK).objective_name) == ("profit", "")


@needs_cpmpy
def test_solutions_are_checked_in_the_original_model_whatever_the_engine(load):
    reservoir = "model = build([2, 3], [3, 4], 5)\nmodel.add_reservoir_constraint([0], [1], 0, 1)"
    loaded = load(CPSAT + BUILD + reservoir, engine="highs")
    assert best(loaded) == "unknown"  # it cannot be translated
    ((outcome,),) = loaded.complete([{"take": (0, 1)}], [], 60)
    assert (outcome.status, outcome.solutions[-1][1]) == ("optimal", 4)
