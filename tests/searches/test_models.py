"""Checking one model against another, or against itself, and the line that is named."""

import json
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path

import pytest
from commands import EXAMPLES, backbench, table

from backbench import InputError, check, compare, solve, why
from backbench.api.checking import rerun
from backbench.modeling.cutting import Cutter
from backbench.testing import assert_correct

PACK = """int: n; int: capacity;
array[1..n] of int: weight; array[1..n] of int: value;
array[1..n] of var 0..1: take;
var 0..sum(value): total;
constraint sum(i in 1..n)(weight[i] * take[i]) <= capacity;
constraint total = sum(i in 1..n)(value[i] * take[i]);
constraint
  forall(i in 1..n-1 where weight[i] = 1)(take[i] + take[i+1] <= 1);
solve maximize total;
"""
# The best is the last two items, which fill the sack exactly and are worth 19.
SACK = "n = 5; capacity = 9; weight = [1, 2, 3, 4, 5]; value = [1, 1, 2, 9, 10];"
SCRIPT = """from ortools.sat.python import cp_model
weights, values, capacity = {}
model = cp_model.CpModel()
take = [model.new_bool_var(f"take[{{i}}]") for i in range(len(weights))]
model.add(sum(w * t for w, t in zip(weights, take)) {} capacity)
model.maximize(sum(v * t for v, t in zip(values, take)))
cp_model.CpSolver().solve(model)
"""
DIVIDING = """from ortools.sat.python import cp_model
ROWS = [(-(a // b), a, -b) for a in (2, 3, 4) for b in (1, 2, 3)]
model = cp_model.CpModel()
a, b, q = model.new_int_var(2, 4, "a"), model.new_int_var(-3, -1, "b"), model.new_int_var(-2, -1, "q")
model.{}.only_enforce_if(on := model.new_bool_var("on"))
model.maximize(10 * on + a + q)
cp_model.CpSolver().solve(model)
"""
SMALL = [1, 2, 3, 4, 5], [1, 1, 2, 9, 10], 9
QUICK = {"data": "sack.dzn", "budget": 0.3, "time_limit": 20, "out": None}


@pytest.fixture
def changed(here, monkeypatch):
    """Writes the reference, its data, and a copy with one change. To save time, nothing is cut."""
    monkeypatch.setattr(Cutter, "cuts", lambda cutter, data: iter(()))
    if not shutil.which("minizinc"):
        pytest.skip("MiniZinc is not installed")
    monkeypatch.setenv("XDG_CACHE_HOME", str(here / "cache"))
    Path("pack.mzn").write_text(PACK)
    Path("sack.dzn").write_text(SACK)

    def write(old, new, name="new.mzn"):
        assert old in PACK
        Path(name).write_text(PACK.replace(old, new))
        return name

    return write


@pytest.mark.slow
def test_a_lost_optimum_gets_its_line_smaller_data_and_a_test(changed):
    # A command of its own, which does cut.
    new = changed("<= capacity", "< capacity")
    said = backbench("check", "pack.mzn", new, "--data", "sack.dzn", "--time-limit", 20, code=1)
    assert said.startswith("new loses the optimum on sack.dzn: 12, where pack has 19.")
    assert table("checks")[["inputs", "verdict", "lines"]].values.tolist() == [["given", "wrong", "new.mzn:5"]]
    (data,) = Path("results/failures").glob("*/data.dzn")
    assert "n = 5;" not in data.read_text()
    assert "new.mzn:5" in rerun(data.parent)
    Path(new).write_text(PACK)
    assert rerun(data.parent) is None


@pytest.mark.slow
@pytest.mark.parametrize(
    "old, new, kind, lines, said",
    [
        ("take[i+1] <= 1", "take[i+1] <= 2", "too weak", ["pack.mzn:7"], "i = 1, take[1] = 1, take[2] = 1"),
        ("0..sum(value): total", "0..18: total", "too strong", ["new.mzn:4"], "total = 19"),
        ("solve", "array[1..n] of var 2..3: copy = take; solve", "too strong", ["new.mzn:9"], "loses every solution"),
        ("maximize total", "maximize total + take[1]", "objective", ["pack.mzn:9", "new.mzn:9"], "another objective"),
    ],
)
def test_each_finding_names_its_lines(changed, old, new, kind, lines, said):
    result = check("pack.mzn", changed(old, new), **QUICK)
    assert (result.fault.kind, result.fault.lines) == (kind, lines)
    assert said in str(result)


@pytest.mark.slow
def test_fewer_solutions_are_no_fault_and_relax_excuses_the_references_own(changed):
    fewer = changed("solve", "constraint take[3] = 0;\nsolve")
    result = check("pack.mzn", fewer, **QUICK)
    assert (result.passed, result.removing) == (True, ["new.mzn:9"])
    assert "agrees with the reference, pack, on 1 instance (n = 5)" in str(result)
    assert "--relax 9" in str(check(fewer, "pack.mzn", **QUICK))
    assert_correct(fewer, "pack.mzn", relax=9, **QUICK)
    with pytest.raises(InputError, match="no constraint there"):
        check(fewer, "pack.mzn", relax=1, **QUICK)


@pytest.mark.slow
@pytest.mark.parametrize("mark", ["symmetry_breaking_constraint", "redundant_constraint"])
def test_a_model_alone_is_held_to_itself_without_its_marks(changed, mark):
    marked = changed("solve", f"constraint {mark}(take[5] = 0);\nsolve")
    assert check(marked, **QUICK).fault.lines == ["new.mzn:9"]


@pytest.mark.slow
def test_a_hand_written_solvers_invalid_solution_names_the_references_line(changed):
    Path("greedy.py").write_text("def solve(n):\n    return {'take': [int(i > 0) for i in range(n)]}\n")
    assert check("pack.mzn", "greedy.py", **QUICK).fault.lines == ["pack.mzn:5"]


@pytest.mark.slow
def test_a_revision_comes_with_its_includes_and_leaves_the_working_tree_alone(changed):
    def git(*words):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *words]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    Path("lib").mkdir()
    Path(".gitignore").write_text("cache\n")
    Path("lib/extra.mzn").write_text("constraint true;\n")
    model = changed("solve", 'include "lib/extra.mzn";\nsolve', "pack.mzn")
    git("init"), git("add", "."), git("commit", "-m", "First")
    Path("lib/extra.mzn").write_text("constraint take[5] = 0;\n")
    before = git("status", "--porcelain")
    assert check(f"{model}@HEAD", model, **QUICK).fault.lines == ["lib/extra.mzn:1"]
    (fault,) = compare(model, "sack.dzn", with_solvers=f"{model}@HEAD", out=None).faults
    assert (fault.solver, fault.lines) == ("pack@HEAD", ["lib/extra.mzn:1"])
    assert git("status", "--porcelain") == before
    with pytest.raises(InputError, match="git has no revision HEAD~9"):
        check(f"{model}@HEAD~9", model, **QUICK)


@pytest.mark.slow
def test_a_model_that_only_prints_the_references_variables_is_not_accused(changed):
    folder = EXAMPLES / "tardiness"
    assert_correct(folder / "tardiness.mzn", folder / "starts.mzn", **QUICK | {"data": folder / "data/jobs6.dzn"})


@pytest.mark.slow
def test_a_script_may_have_no_variable_for_an_item_that_it_rules_out(here):
    def without(item):
        text = SCRIPT.format(SMALL, "<=").replace('[{i}]")', f'[{{i}}]") if i != {item} else 0')
        Path(name := f"without{item}.py").write_text(text)
        return check("all.py", name, budget=0.3, time_limit=20, out=None)

    Path("all.py").write_text(SCRIPT.format(SMALL, "<="))
    assert (kept := without(2)).passed and "it shares take with all" in str(kept)
    lost = without(3)
    assert lost.rows[0].verdict == "wrong" and "engine" not in str(lost) and "objective" not in str(lost)


@pytest.mark.slow
def test_scripts_are_checked_alike(here):
    Path("pack.py").write_text(SCRIPT.format(SMALL, "<="))
    Path("new.py").write_text(SCRIPT.format(SMALL, "<"))
    fault = check("pack.py", "new.py", time_limit=20, out=None).fault
    assert (fault.kind, fault.lines, fault.answer) == ("too strong", ["new.py:5"], "12")


@pytest.mark.slow
def test_a_wrong_optimum_of_cpsat_is_the_engines_fault(here):
    sack = [2**31 + more for more in (5, 6, 8, 3, 4, 7)], [1, 3, 6, 18, 5, 7], 3 * 2**31 + 18  # the best is 31
    Path("pack.py").write_text(SCRIPT.format(sack, "<="))
    result = check("pack.py", time_limit=20)
    if result.passed and not version("ortools").startswith("9.15."):
        pytest.skip("this version of CP-SAT is right here")
    assert (result.fault.kind, result.fault.lines, result.fault.answer) == ("engine", [], "30")
    assert str(result).startswith("The engine is at fault, and pack is not: CP-SAT")
    assert result.fault.has_test and list(Path(result.fault.folder).glob("for_the_engine*"))
    (fault,) = compare("pack.py", with_solvers="pack.py[presolve_inclusion_work_limit=100000000]", out=None).faults
    assert fault.kind == "engine"


@pytest.mark.slow
def test_an_enforced_division_convicts_no_right_model(here):
    division, table = "add_division_equality(q, a, b)", "add_allowed_assignments([q, a, b], ROWS)"
    Path("divides.py").write_text(DIVIDING.format(division))
    Path("lists.py").write_text(DIVIDING.format(table))
    assert solve("divides.py").answer == 13  # 4 / -3 is -1
    assert check("divides.py", "lists.py", budget=1, time_limit=20, out=None).passed
    fault = check("divides.py", time_limit=20, out=None).fault  # as its author runs it
    assert not fault or fault.kind == "engine"


def test_why_names_the_lines_that_reject_a_solution(changed):
    Path("mine.dzn").write_text("take = [1, 1, 0, 0, 0];\n----------\n")
    assert why("pack.mzn", "sack.dzn", solution="mine.dzn").lines == ["pack.mzn:7"]


@pytest.mark.slow
def test_why_gives_a_solutions_worth_or_a_minimal_conflict(changed):
    Path("mine.json").write_text(json.dumps({"take": [0, 0, 0, 1, 1]}))
    assert "worth 19" in backbench("why", "pack.mzn", "sack.dzn", "--solution", "mine.json")
    greedy = changed("solve", "constraint take[5] = 1;\nconstraint take[4] + take[3] = 2;\nsolve")
    # Without the domain of take, negative amounts would make room.
    assert why(greedy, "sack.dzn").lines == [f"new.mzn:{line}" for line in (3, 5, 9, 10)]
    assert why(greedy, "sack.dzn", relax=9).status == "yes"
