"""An engine's settings reach the solvers that call its adapter, and no others."""

import runpy

import pytest
from commands import EXAMPLES

from backbench import InputError
from backbench.catalog.problems import PROBLEMS, load_problem
from backbench.catalog.solver_names import choose_solver
from backbench.running.settings import apply_settings, engines_called_by

FILE = """
import functools
import backbench.adapters.cpsat
from backbench.adapters import mip
from backbench.adapters.sat import run_sat as run

def by_hand(instance, search): return mip.require_small_numbers(search)
def by_full_name(instance, search): backbench.adapters.cpsat.run_cpsat()
def by_module(instance, search): mip.run_mip()
def by_alias(instance, search): run()
def by_helper(instance, search): (lambda: by_alias(instance, search))()
def by_late_import(instance, search):
    from backbench.adapters import cpsat
    cpsat.run_cpsat()
def by_neighbour(instance, search):
    from engine_neighbour import finish
    finish()
class Model:
    def finish(self): mip.run_mip()
    def __call__(self, instance, search): self.finish()
def by_class(instance, search): Model()(instance, search)
by_object = Model()
by_partial = functools.partial(by_module)
by_decorator = functools.cache(by_alias)
TABLE = {"a": by_module}
def by_table(instance, search): TABLE["a"](instance, search)
"""
ENGINES = {
    "by_hand": [],
    **{name: ["cpsat"] for name in ("by_full_name", "by_late_import", "by_neighbour")},
    **{name: ["mip"] for name in ("by_module", "by_class", "by_object", "by_partial", "by_table")},
    **{name: ["sat"] for name in ("by_alias", "by_helper", "by_decorator")},
}


def test_a_solver_has_the_engine_that_it_calls(here, monkeypatch):
    (here / "engine_neighbour.py").write_text("from backbench.adapters.cpsat import run_cpsat as finish\n")
    monkeypatch.syspath_prepend(here)
    exec(FILE, names := {"__name__": "mine"})
    assert {name: engines_called_by(names[name]) for name in ENGINES} == ENGINES


@pytest.mark.parametrize("name", PROBLEMS)
def test_each_built_in_solver_has_its_own_engine(name):
    problem = load_problem(name)
    for solver in problem.solvers.keys() - {"tuned"}:
        solve, _ = choose_solver(problem, solver).load(problem)
        assert engines_called_by(solve) == ([solver] if solver in ("cpsat", "mip", "sat") else [])


def test_only_the_model_of_a_file_takes_its_engines_settings():
    solvers, level = runpy.run_path(str(EXAMPLES / "bin_packing.py")), {"linearization_level": 0}
    assert apply_settings(solvers["cpsat"], level, ())[1] == level
    for name in ("textbook", "pyconstraint"):
        with pytest.raises(InputError, match="unknown setting: 'linearization_level'"):
            apply_settings(solvers[name], level, ())


def test_a_solver_may_name_its_engine():
    assert apply_settings(lambda instance, search: None, {"presolve": "off"}, (), "mip")[1] == {"presolve": "off"}
