"""Scripts as problems and solvers, through `compare` and `solve`."""

import json
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest
from commands import EXAMPLES

from backbench import InputError, compare, solve

needs_cpmpy = pytest.mark.skipif(not find_spec("cpmpy"), reason="CPMpy is not installed")
ROSTER = EXAMPLES / "roster"
# CP-SAT 9.15 says 30, and brute force 31.
NEAR_2_31 = {"weights": [2**31 + extra for extra in (5, 6, 8, 3, 4, 7)], "values": [1, 3, 6, 18, 5, 7]}
NEAR_2_31["capacity"] = 3 * 2**31 + 18
CPSAT = """from ortools.sat.python import cp_model
weights, values, capacity = [1], [1], 1
model = cp_model.CpModel()
take = [model.new_bool_var(f"take_{item}") for item in range(len(weights))]
model.add(cp_model.LinearExpr.weighted_sum(take, weights) <= capacity)
model.maximize(cp_model.LinearExpr.weighted_sum(take, values))
solver = cp_model.CpSolver()
solver.solve(model)
"""
CPMPY = """import cpmpy as cp
def build(weights, values, capacity):
    take = cp.boolvar(shape=len(weights))
    return cp.Model(cp.sum(take * weights) <= capacity, maximize=cp.sum(take * values))
"""
# Each day needs one nurse. The first is the cheaper on both days, for 1 + 2.
COVER = """from ortools.sat.python import cp_model
model = cp_model.CpModel()
x = [[model.new_bool_var(f"NAME") for d in range(2)] for n in range(2)]
for d in range(2):
    model.add(x[0][d] + x[1][d] == 1)
model.minimize(x[0][0] + 2 * x[0][1] + 4 * x[1][0] + 8 * x[1][1])
cp_model.CpSolver().solve(model)
"""
MINIZINC = """array[int] of int: weights; array[int] of int: values; int: capacity;
array[index_set(weights)] of var bool: take;
constraint sum(i in index_set(take))(weights[i] * take[i]) <= capacity;
solve maximize sum(i in index_set(take))(values[i] * take[i]);
"""


@pytest.fixture(autouse=True)
def files(here):
    Path("sack.py").write_text(CPSAT)
    Path("sack.json").write_text(json.dumps({"weights": [2, 3, 4], "values": [3, 4, 5], "capacity": 5}))  # worth 7


def endings(*arguments, **options):
    runs = compare(*arguments, **options, out=None).runs.fillna({"answer": "", "verdict": ""})
    return {run.solver: (run.status, run.answer, run.verdict) for run in runs.itertuples()}


def test_a_script_without_data_is_one_instance():
    solution = solve(ROSTER / "send_more_money.py").solution
    assert ["".join(str(solution[letter]) for letter in word) for word in ("SEND", "MONEY")] == ["9567", "10652"]


@pytest.mark.slow
@needs_cpmpy
def test_the_reference_judges_scripts_of_both_kinds():
    Path("other.py").write_text(CPMPY)
    Path("loose.py").write_text(CPSAT.replace("<= capacity", "<= capacity + 1"))
    Path("tight.py").write_text(CPSAT.replace("<= capacity", "< capacity"))
    ended = endings("sack.py", ["sack.json"], with_solvers=["other.py:build", "loose.py", "tight.py"])
    assert ended["sack"] == ended["other:build"] == ("solved", "7", "ok")
    assert ended["loose"][2] == ended["tight"][2] == "wrong"


@pytest.mark.slow
def test_indices_are_matched_by_their_labels_and_never_by_a_guess():
    names = {"nd": "x_n{n}_d{d}", "dn": "x_d{d}_n{n}", "plain": "x[{d},{n}]", "other": "x_d{d}_e{n}"}
    for label, name in names.items():
        Path(f"{label}.py").write_text(COVER.replace("NAME", name))
    Path("loose.py").write_text(Path("dn.py").read_text().replace("== 1", "<= 1"))
    ended = endings("nd.py", with_solvers=["dn.py", "plain.py", "other.py", "loose.py"])
    assert {ended[label] for label in names} == {("solved", "3", "ok")} and ended["loose"][2] == "wrong"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("minizinc"), reason="MiniZinc is not installed")
def test_a_minizinc_reference_judges_a_script():
    Path("model.mzn").write_text(MINIZINC)
    Path("sack.dzn").write_text("weights = [2, 3, 4]; values = [3, 4, 5]; capacity = 5;")
    Path("loose.py").write_text(CPSAT.replace("<= capacity", "<= capacity + 1"))
    reading = "import json, sys\nglobals().update(json.load(open(sys.argv[1])))"
    Path("reads.py").write_text(CPSAT.replace("weights, values, capacity = [1], [1], 1", reading))
    ended = endings("model.mzn", ["sack.dzn"], with_solvers=["sack.py", "reads.py", "loose.py"])
    assert ended["sack"] == ended["reads"] == ("solved", "7", "ok") and ended["loose"][2] == "wrong"


@pytest.mark.slow
@needs_cpmpy
def test_the_example_agrees_on_each_engine_and_with_its_other_solvers():
    engines = [f"{ROSTER / 'roster.py'}[engine=[cpsat,highs]]"]
    for solvers in (engines, [ROSTER / name for name in ("roster.py", "roster_new.py", "greedy.py")]):
        results = compare(ROSTER / "roster.py", [ROSTER / "data/ward_a.json"], solvers=solvers, out=None)
        assert results.agreement["verdict"].tolist() == ["agree"] and (results.runs["solutions_checked"] > 0).all()


@pytest.mark.slow
def test_a_script_runs_with_its_own_parameters_and_the_engines_defaults_where_those_are_safe():
    own = "solver.parameters.linearization_level = 2\nsolver.parameters.num_workers = 8\nsolver.solve("
    Path("sack.py").write_text(CPSAT.replace("solver.solve(", own))
    assert solve("sack.py", instance=NEAR_2_31).answer == 31
    solvers = {"own": "sack.py", "set": "sack.py[linearization_level=0]"}
    parameters = compare("sack.py", ["sack.json"], solvers=solvers, out=None).parameters
    (own,), (changed,) = parameters["own"], parameters["set"]
    assert "linearization_level=2, num_workers=1" in own and "inclusion" not in own
    assert "linearization_level=0" in changed


@pytest.mark.slow
@needs_cpmpy
def test_a_cpmpy_script_escapes_cpsats_wrong_optimum_too():
    Path("other.py").write_text(CPMPY)
    assert solve("other.py", instance=NEAR_2_31).answer == 31


@pytest.mark.slow
@needs_cpmpy
def test_what_cannot_be_translated_is_unsupported_by_name_and_line():
    Path("sack.py").write_text(
        CPSAT.replace("solver = ", "model.add_reservoir_constraint(take[:1], [1], 0, 1)\nsolver = ")
    )
    run = solve("sack.py", "sack.json", solver="sack.py[engine=highs]").run
    assert (run.status, run.detail) == (
        "unsupported",
        "the reservoir constraint (sack.py, line 7) cannot be translated for highs",
    )


@pytest.mark.slow
def test_two_files_that_give_one_model_stop_everything():
    Path("sack.py").write_text("import sys\nopen(sys.argv[1]).close()\n" + CPSAT)
    for name in ("a.txt", "b.txt"):
        Path(name).write_text(name)
    with pytest.raises(InputError, match=r"same model from a\.txt and b\.txt"):
        compare("sack.py", ["a.txt", "b.txt"], out=None)


@pytest.mark.slow
@needs_cpmpy
def test_a_count_and_a_real_objective_on_two_engines():
    Path("all.py").write_text(
        CPSAT.replace("model.maximize", "").replace("solver = ", "model.new_bool_var('')\nsolver = ")
    )
    counted = endings("all.py", ["sack.json"], solvers=["all.py[engine=[cpsat,highs]]"], task="count")
    assert set(counted.values()) == {("solved", "5", "ok")}  # none, each item, and the first two
    real = {"weights": [2, 3, 4], "values": [0.3, 0.45, 0.5], "capacity": 5}
    best = endings("sack.py", instances=[real], solvers=["sack.py[engine=[cpsat,highs]]"])
    assert set(best.values()) == {("solved", "0.75", "ok")}


@pytest.mark.slow
def test_a_json_list_holds_several_instances():
    sacks = [{"weights": [2, 3, 4], "values": [3, 4, 5], "capacity": capacity} for capacity in (5, 9)]
    Path("sacks.json").write_text(json.dumps(sacks))
    runs = compare("sack.py", ["sacks.json"], out=None).runs
    assert dict(zip(runs["instance"], runs["answer"])) == {"sacks.json#1": "7", "sacks.json#2": "12"}
