"""Labels, settings and grids, from the text that a user types to the solver that gets them."""

from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backbench import InputError, compare, solve
from backbench.catalog.problems import load_problem
from backbench.catalog.solver_names import choose_solver, choose_solvers
from backbench.core.solver import grid, split_settings, write_settings

KNAPSACK = load_problem("knapsack")
SACK = {"weights": [2, 3, 4], "values": [3, 4, 6], "capacity": 6}


@pytest.fixture(autouse=True)
def mine(here):
    (here / "mine.py").write_text(
        "def solve(sack, search, *, depth=1):\n    search.add_nodes(100 * search.seed + depth)\n    return 9\n"
    )


def labels(*choices):
    return [each.label for each in choose_solvers(KNAPSACK, choices)]


def test_labels_and_grids():
    assert labels("cpsat,fast=cpsat[linearization_level=0], mine.py[depth=[2, 4]]") == [
        *("cpsat", "fast", "mine[depth=2]", "mine[depth=4]")
    ]
    assert labels("x=mine.py[b=[1,2],a=0,c=[[1,2]]]") == ["x[b=1,c=[[1,2]]]", "x[b=2,c=[[1,2]]]"]
    assert labels("tuned[a=1,b=2]", "tuned[b=2,a=1]") == ["tuned[a=1,b=2]"]


def test_values_have_types_unless_quoted():
    _, settings = split_settings("""a[i=-3, f=1e-2, t=True, w=nan, q="3", call="f(a, b[0])", s='x"]', n=none]""")
    assert settings == {
        "i": -3,
        "f": 0.01,
        "t": True,
        "w": "nan",
        "q": "3",
        "call": "f(a, b[0])",
        "s": 'x"]',
        "n": None,
    }


SCALARS = st.one_of(st.none(), st.booleans(), st.integers(), st.floats(-1e9, 1e9), st.text("a1=,[]'\"\\ .e"))


@given(st.dictionaries(st.sampled_from("abc"), SCALARS | st.lists(SCALARS).map(tuple), min_size=1))
def test_written_settings_read_back(settings):
    pairs = tuple(sorted(settings.items()))
    source, read = split_settings("mine.py" + write_settings(pairs))
    assert (source, repr(grid(read))) == ("mine.py", repr([pairs]))
    assert choose_solver(KNAPSACK, "mine.py" + write_settings(pairs)).settings == pairs


def test_a_saved_test_names_the_settings():
    solver = choose_solver(KNAPSACK, 'x=mine.py[order="by weight",exact=false]')
    assert solver.relative_spec == 'mine.py:solve[exact=false,order="by weight"]'
    assert choose_solver(KNAPSACK, solver.relative_spec) == solver


@pytest.mark.parametrize(
    "choice, message",
    [
        ("mine.py[depth=2", "cannot read the solver"),
        ("mine.py[depth]", "cannot read the solver"),
        ("mine.py[depth=2,4]", "several values go in a list"),
        ("mine.py[a=1,a=2]", "given twice"),
        ("mine.py[a=[]]", "make 0 solvers"),
        ("mine.py[exact=no]", "true or false"),
        ("mine.py[seed=-1]", "whole number"),
        ("a=tuned,b=tuned", "the same solver"),
        ("cmd:sh 1,cmd:sh 2", "two solvers are called sh"),
        ("size=tuned", "another label"),
        (f"mine.py[{','.join(f'a{i}=[1,2]' for i in range(40))}]", "1 to 1,000"),
    ],
)
def test_a_bad_choice_is_explained(choice, message):
    with pytest.raises(InputError, match=message):
        labels(choice)


@pytest.mark.parametrize(
    "choice, message",
    [
        ("mine.py[dept=2]", "did you mean 'depth'"),
        ("cmd:sh[depth=2]", "choose from exact, seed"),
        ("cpsat[linearisation_level=0]", "did you mean 'linearization_level'"),
    ],
)
def test_an_unknown_setting_stops_everything(here, choice, message):
    with pytest.raises(InputError, match=message):
        compare("knapsack", instances=[SACK], solvers=choice)
    assert not (here / "results/runs.csv").exists()


def test_each_repeat_has_its_seed_and_each_solver_its_settings():
    runs = compare("knapsack", instances=[SACK], solvers="mine.py[depth=2],b=mine.py[seed=7]", repeat=2, out=None).runs
    assert runs.groupby("solver")["nodes"].agg(list).to_dict() == {"mine[depth=2]": [102, 202], "b": [701, 801]}


def test_a_dictionary_names_solvers_and_one_source_is_one_witness():
    def claims(sack, search, *, value=0):
        return value

    large = {"weights": [1] * 40, "values": [1] * 40, "capacity": 3}  # past brute force
    solvers = {"a[value=3]": claims, "b": partial(claims, value=3), "c[exact=false]": partial(claims, value=2)}
    results = compare("knapsack", instances=[large], solvers=solvers, out=None)
    assert results.runs[["solver", "status", "answer"]].values.tolist() == [
        *(["a", "solved", "3"], ["b", "solved", "3"], ["c", "unproved", "2"])
    ]
    assert results.agreement["verdict"].tolist() == ["single"]


def test_a_file_may_say_that_it_is_a_heuristic(here):
    (here / "poor.py").write_text("EXACT = False\ndef solve(sack, search):\n    search.found([1, 0, 0])\n")
    result = solve("knapsack", instance=SACK, solver="poor.py")
    assert (result.ok, result.run.status, result.run.answer, result.answer) == (True, "unproved", 3, None)
    assert not solve("knapsack", instance=SACK, solver="poor.py[exact=true]").ok


def test_a_fault_of_one_seed_is_shrunk_with_that_seed():
    def unlucky(sack, search):
        return -1 if search.seed == 2 else search.give_up()

    (fault,) = compare("knapsack", instances=[SACK], solvers=unlucky, repeat=2, out=None).faults
    assert (fault.solver, fault.answer) == ("unlucky", "-1")
