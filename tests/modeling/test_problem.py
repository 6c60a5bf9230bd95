"""A model and its data as a problem, through the commands that users run."""

import json
import sys
from itertools import accumulate, permutations
from pathlib import Path

import pandas as pd
import pytest
from commands import EXAMPLES

from backbench import InputError, compare, solve
from backbench.core.values import assignment
from backbench.modeling.model import Data
from backbench.modeling.problem import model_problem

pytestmark = pytest.mark.usefixtures("minizinc")

# The least sum of i * x[i] over the orders of 1..n is that of the falling one: 10 for n = 3, and 20 for n = 4.
ORDER = """int: n;
array[1..n] of var 1..n: x;
var 0..999: cost;
constraint forall(i, j in 1..n where i < j)(x[i] != x[j]);
constraint cost >= sum(i in 1..n)(i * x[i]);
solve minimize cost;
"""
PAIRS = "int: n; array[1..2] of var 1..n: x; constraint x[1] != x[2];"


def write(**files):
    for name, text in files.items():
        path = Path(".".join(name.replace("__", "/").rsplit("_", 1)))
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)


def compared(*files, model="order.mzn", **options):
    said = []
    runs = compare(model, files, out=None, time_limit=30, tell=said.append, **options).runs
    return runs.set_index("solver"), "\n".join(said)


def test_a_solution_is_checked_and_shown_by_name():
    write(order_mzn=ORDER, three_dzn="n = 3;")
    said = []
    result = solve("order.mzn", "three.dzn", time_limit=30, tell=said.append)
    assert "it minimises; its parameters are n; a solution is x, cost" in said[0]
    assert said[-1] == "x = [3, 2, 1]\ncost = 10\n"
    facts = json.loads(json.dumps(result.as_dict()))
    assert (facts["answer"], facts["verdict"], facts["solution"]) == (10, "ok", {"x": [3, 2, 1], "cost": 10})
    assert "compiling" in str(result) and 0 < facts["build_s"] < facts["time_s"]


@pytest.mark.parametrize(
    "files, params, complaint",
    [
        ({"bad_dzn": "\nn = [1];"}, {}, r"^bad.dzn, line 2: .*`n'"),
        ({"bad_dzn": "n = 3;\nm = 4;"}, {}, r"^bad.dzn, line 2: undefined identifier `m'"),
        ({}, {}, r"order.mzn, line 1: .*`n' must be defined.*--param"),
        ({}, {"m": 3}, "unknown parameter of order.mzn: 'm'"),
    ],
)
def test_data_that_does_not_fit_gets_its_file_and_line(files, params, complaint):
    write(order_mzn=ORDER, **files)
    with pytest.raises(InputError, match=complaint):
        solve("order.mzn", "bad.dzn" if files else None, params=params)


@pytest.mark.slow
def test_a_folder_may_hold_shared_data_and_other_files():
    model = ORDER.replace("int: n;", "int: n; int: fee; int: tax;").replace("cost >= ", "cost >= fee + tax + ")
    others = {"data__a_sol": "x", "data__answer_dzn": "x = [1];", "data__about_json": '{"by": "me"}'}
    write(order_mzn=model, data__a_dzn="n = 3;", data__b_json='{"n": 4}', data__common_dzn="fee = 100;", **others)
    runs, said = compared("data", sweep={"tax": [0, 200]})
    assert runs["answer"].tolist() == ["110", "310", "120", "320"]
    assert "data/common.dzn as data: shared by all instances" in said and "Skipped 3 files" in said


@pytest.mark.parametrize(
    "name, text, complaint",
    [
        ("b_dzn", "nn = 4;", "b.dzn, line 1: undefined identifier `nn'"),
        ("b_json", '{"nn": 4}', r"b.json: order.mzn has no parameter nn \(did you mean n\?\)"),
    ],
)
def test_a_file_with_a_mistyped_parameter_is_neither_skipped_nor_filled_in(name, text, complaint):
    write(order_mzn=ORDER, data__a_dzn="n = 3;", **{f"data__{name}": text})
    with pytest.raises(InputError, match=complaint):
        compared("data")


COLOURS = """enum Colour = {Red, Green}; enum Size = {Small, Large}; int: n = 2;
var Colour: c; array[1..2] of var set of 1..3: s; int: shown :: output_only = fix(c) + 1;
constraint card(s[1]) = 2; solve maximize c;
"""


@pytest.mark.parametrize(
    "solution, worth, complaint",
    [
        ({"c": "Green", "s": [[1, 2], []], "shown": 3}, 2, ""),
        ({"c": "Red", "s": [[1, 2], [2, 3]]}, 1, ""),
        ({"c": "Red", "s": [[1], [2]]}, 0, "colours.mzn rejects it"),
        ({"c": "Red", "s": [None, [2]]}, 0, "a value of s is missing, and it is not optional"),
        ({"c": "n"}, 0, "c cannot hold n"),
        ({"c": "Blue"}, 0, "Blue is no member of its variable's enum"),
        ({"c": "Large"}, 0, "a value is no member of its variable's enum"),
    ],
)
def test_values_are_read_by_the_types_of_their_variables(solution, worth, complaint):
    write(colours_mzn=COLOURS)
    data = Data(shapes={"c": [], "s": [2]}, decisions=["c", "s"])
    (done,) = next(model_problem("colours.mzn[goal=maximize]").complete(data, [assignment(solution)], 60))
    assert (done.value, done.complaint) == (worth, complaint)


def test_an_enum_as_the_objective_is_a_number():
    write(colours_mzn=COLOURS)
    assert solve("colours.mzn", time_limit=30).answer == 2


@pytest.mark.slow
def test_other_models_are_held_to_the_reference():
    without_cost = ORDER.replace("var 0..999: cost;", "var 0..999: total;").replace("cost", "total")
    write(
        order_mzn=ORDER + "constraint symmetry_breaking_constraint(x[n] < x[1]);",
        fewer_mzn=without_cost,
        negated_mzn=without_cost.replace("minimize total", "maximize -total"),
        any_mzn=without_cost.replace("minimize total", ":: int_search(x, input_order, indomain_min) satisfy"),
        weak_mzn=ORDER.replace("i < j", "i + 1 < j"),
        strong_mzn=ORDER + "constraint x[1] < n;",
        shifted_mzn=without_cost.replace("minimize total", "minimize total + 1"),
        apart_mzn=without_cost.replace("x", "y"),
    )
    others = [path for path in sorted(Path().glob("*.mzn")) if path.stem != "order"]
    runs, said = compared(params={"n": 4}, with_solvers=others)
    assert runs["verdict"].to_dict() == {"any": ""} | dict.fromkeys(["order", "fewer", "negated", "apart"], "ok") | (
        dict.fromkeys(["weak", "strong", "shifted"], "wrong")
    )
    assert (runs.at["any", "status"], runs.at["any", "answer"], runs.at["negated", "answer"]) == (
        "unproved",
        "30",
        "20",
    )
    assert "(x = [" in runs.at["weak", "detail"] and "order.mzn rejects it" in runs.at["weak", "detail"]
    assert runs.at["shifted", "detail"] == "it answers 21, but reported a solution worth 20"
    assert "it shares x with order" in said and "shares no variable with order, so only its answers" in said


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["cost = 30 + sum(x)", "cost = sum(x)", "cost > sum(x) /\\ cost < 3"])
def test_a_conflict_with_a_model_that_shares_only_its_objective_is_disputed(rule):
    other_shape = f"int: n; array[0..n] of var 1..n: x; var 0..99: cost; constraint {rule}; solve minimize cost;"
    write(order_mzn=ORDER, other_mzn=other_shape)
    runs, said = compared(params={"n": 4}, with_solvers="other.mzn")
    assert runs["verdict"].tolist() == ["disputed", "disputed"]
    assert "x has another shape" in said


@pytest.mark.slow
def test_counts_are_of_the_references_solutions():
    write(pairs_mzn=PAIRS, more_mzn=PAIRS + "var bool: free;", half_mzn=PAIRS.replace("!=", "<"))
    runs, _ = compared(model="pairs.mzn", params={"n": 4}, task="count", with_solvers="more.mzn,half.mzn")
    assert runs["answer"].tolist() == ["12", "12", "6"]
    assert runs["verdict"].tolist() == ["ok", "ok", "wrong"]


@pytest.mark.slow
@pytest.mark.parametrize("declared", ["bool: symmetry;", "bool: symmetry = false;"])
def test_settings_choose_engines_and_set_parameters(declared):
    write(pairs_mzn=f"{PAIRS} {declared} constraint symmetry -> x[1] < x[2];")
    runs, _ = compared(model="pairs.mzn", params={"n": 3}, solvers="pairs.mzn[symmetry=[true,false],engine=all]")
    assert {"pairs[engine=gecode,symmetry=true]", "pairs[engine=gecode,symmetry=false]"} <= set(runs.index)
    assert set(runs["verdict"]) == {"ok"}


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["on -> x[1] < x[2]", "on \\/ x[1] < x[2]"])
def test_a_run_with_a_switch_turned_off_is_not_held_to_what_the_switch_adds(rule):
    search = "solve :: int_search(x, input_order, indomain_max) satisfy;"
    write(pairs_mzn=f"{PAIRS} bool: on = true; bool: a; bool: b; constraint {rule}; {search}")
    runs, said = compared(model="pairs.mzn", params={"n": 3}, solvers="pairs.mzn[on=[true,false],a=true,b=false]")
    assert runs["verdict"].tolist() == ["ok", "ok"]
    assert "solutions are checked with a=true, b=false, on off or on" in said


HAND_WRITTEN = """
import time

def falling(n):
    return {"x": list(range(n, 0, -1))}

def every(instance, search):
    from itertools import permutations
    for x in sorted(permutations(range(1, instance.n + 1)), key=hash):
        search.found({"x": x})

def until_best(n, search):
    search.found({"x": range(1, n + 1)})
    search.bound(search.best - 10.5)

def from_zero(n):
    return {"x": list(range(n))}

def short(n, *, missing=1):
    return {"x": list(range(1, n + 1 - missing))}

def helper(index):
    return index + 1

def stuck(n, search):
    search.found({"x": list(range(n, 0, -1))})
    time.sleep(100)
"""


@pytest.mark.slow
def test_functions_get_the_parameters_and_give_the_variables_by_name():
    write(order_mzn=ORDER, mine_py=HAND_WRITTEN)
    names = ["falling", "every", "until_best[exact=false]", "from_zero", "short[missing=2]", "helper"]
    runs, _ = compared(params={"n": 4}, solvers=[f"{name.partition('[')[0]}=mine.py:{name}" for name in names])
    assert runs["verdict"].tolist() == ["ok", "ok", "", "wrong", "wrong", ""]
    assert runs.at["helper", "status"] == "unsupported"
    assert runs.loc["every", ["answer", "solutions_checked"]].tolist() == ["20", 24]
    assert runs.loc["until_best", ["answer", "bound"]].tolist() == ["30", "20"]
    assert runs.at["from_zero", "detail"] == "its solution (x = [0, 1, 2, 3]) is invalid: order.mzn rejects it"
    assert runs.at["short", "detail"].endswith("x must be an array of 4, not an array of 2")


@pytest.mark.slow
def test_the_solution_of_a_solver_that_was_killed_is_still_checked():
    write(order_mzn=ORDER, mine_py=HAND_WRITTEN)
    result = solve("order.mzn", params={"n": 4}, solver="mine.py:stuck", time_limit=0.5)
    assert (result.run.cause, result.run.value, result.solution) == ("killed", 20, {"x": (4, 3, 2, 1), "cost": 20})


@pytest.mark.slow
@pytest.mark.parametrize(
    "printing",
    [
        "print(json.dumps({'x': x}))",
        "print(json.dumps({'x': x, '_objective': 20}, indent=2))",
        "print('x = [1, 2, 3, 4];', f'x = array1d(1..4,\\n{x});', sep='\\n')",
        "print(f'% best\\nx = {x};\\ncost = 20;\\n_objective = 20;\\n----------\\n==========')",
    ],
)
def test_a_program_reads_json_and_prints_json_or_dzn(printing):
    program = f"import json, sys\nx = list(range(json.load(open(sys.argv[1]))['n'], 0, -1))\n{printing}"
    write(order_mzn=ORDER, program_py=program)
    solver = "program.py" if "json.dumps" in printing else f"cmd:{sys.executable} program.py"
    result = solve("order.mzn", params={"n": 4}, solver=solver, time_limit=30)
    assert (result.answer, result.judged.verdict, result.solution["x"]) == (20, "ok", (4, 3, 2, 1))


@pytest.mark.slow
def test_a_float_optimum_that_is_a_thousandth_off_is_convicted():
    model = "array[1..2] of float: price; var 1..2: pick; var 0.0..9.0: paid = price[pick]; solve minimize paid;"
    write(offers_mzn=model, mine_py="def solve(price):\n    return {'pick': 2}")
    runs, _ = compared(model="offers.mzn", params={"price": [2.5, 2.5025]}, with_solvers="mine.py")
    assert runs["verdict"].tolist() == ["ok", "wrong"]
    assert runs["answer"].tolist() == ["2.5", "2.5025"]


@pytest.mark.slow
def test_the_example_agrees_with_brute_force_and_is_stored_by_name():
    folder = EXAMPLES / "tardiness"
    data = {
        name: json.loads(value)
        for name, value in (line[:-1].split(" = ") for line in (folder / "data/jobs6.dzn").read_text().splitlines())
    }

    def cost(order):
        finishes = accumulate(data["hours"][job] for job in order)
        return sum(data["penalty"][job] * max(0, end - data["due"][job]) for job, end in zip(order, finishes))

    others = [folder / "starts.mzn", folder / "reinsert.py"]
    options = {"with_solvers": others, "time_limit": 30, "reuse": True}
    runs = compare(folder / "tardiness.mzn", folder / "data/jobs6.dzn", **options).runs
    assert runs["answer"][:2].tolist() == [str(min(map(cost, permutations(range(6)))))] * 2
    assert runs["verdict"].tolist() == ["ok", "ok", ""]
    best = pd.read_csv("results/solutions.csv").iloc[0]
    assert cost([job - 1 for job in json.loads(best["solution"])["order"]]) == int(runs["answer"][0])
    assert compare(folder / "tardiness.mzn", folder / "data/jobs6.dzn", **options).runs["reused"].notna().all()


@pytest.mark.slow
def test_a_model_and_its_includes_travel_to_a_cluster():
    distributed = pytest.importorskip("distributed")
    write(order_mzn='include "parts/all.mzn";', parts__all_mzn=ORDER, mine_py=HAND_WRITTEN)
    with distributed.Client(processes=False, n_workers=1, threads_per_worker=1, dashboard_address=None) as client:
        runs, _ = compared(params={"n": 4}, with_solvers="mine.py:falling,mine.py:from_zero", cluster=client)
    assert runs["verdict"].tolist() == ["ok", "ok", "wrong"]
