"""Code in each convention is understood: the right one passes, and the faulty one is caught."""

import shutil
import sys

import pytest
from samples import OTHER_LANGUAGES, PYTHON
from support import run

from backbench.as_written import understand
from backbench.catalog.problems import load_problem
from backbench.catalog.solver_names import choose_solver
from backbench.core.records import Limits
from backbench.judging.judge import judge, references
from backbench.searches.inputs import ORDINARY, Scope, Supply

SMALL = {
    "knapsack": ("tiny", (3, 4, 6)),
    "loading": ("tiny", (3, 4, 6)),
    "queens": ("empty", (4, 5, 8)),
    "knight": ("corner", (5, 6)),
    "hamilton": ("any-density", (4, 5, 7)),
    "coloring": ("any-density", (3, 4, 5)),
    "tsp": ("uniform", (3, 5, 6)),
    "jobshop": ("square", (2, 3)),
}


def verdicts(sample, code, here, seeds):
    """Yields the judge's verdicts on small ordinary instances, with the interface that probing settles on."""
    (path := here / f"theirs{sample.suffix}").write_text(code + "\n")
    problem = load_problem(sample.problem)
    solver = understand(problem, choose_solver(problem, path), None, Limits())
    assert solver.setting("task") == sample.task, solver
    supply, solve = Supply(problem, sample.task, list(problem.families), {}), solver.load(problem)[0]
    family, sizes = SMALL[sample.problem]
    for case in supply.cases(family, sizes, seeds):
        if Scope(problem, kind=ORDINARY).admits(case.instance):
            done = run(solve, case.instance, sample.task)
            if done.status != "unsupported":
                yield judge(problem, case, [done], references(problem, case)).verdicts[0].verdict


@pytest.mark.parametrize("name", [*PYTHON, *OTHER_LANGUAGES])
@pytest.mark.slow
def test_the_right_one_passes_and_the_faulty_one_is_caught(name, here, monkeypatch):
    if name in OTHER_LANGUAGES and not shutil.which(tool := name.partition(",")[0]):
        pytest.skip(f"{tool} is not installed")
    for attribute, value in {"argv": [*sys.argv], "path": [*sys.path], "dont_write_bytecode": True}.items():
        monkeypatch.setattr(sys, attribute, value)  # loading a file changes them
    sample = (PYTHON | OTHER_LANGUAGES)[name]
    assert set(verdicts(sample, sample.code, here, 6)) == {"ok"}
    assert sample.fault[0] in sample.code
    assert "wrong" in verdicts(sample, sample.code.replace(*sample.fault), here, 30)
    assert [each.name for each in here.iterdir()] == [f"theirs{sample.suffix}"]
