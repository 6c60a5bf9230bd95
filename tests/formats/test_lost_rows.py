"""No row is dropped or invented on a guess."""

import openpyxl
import pytest
from files import offers, read_path, spelled

from backbench import InputError
from backbench.catalog.cases import write_instance
from backbench.catalog.problems import load_problem
from backbench.problems.hamilton import Graph
from backbench.problems.knapsack import Knapsack


def offered(read, problem, text, **params):
    """The case that each option of the question gives."""
    with pytest.raises(InputError) as question:
        read(problem, text, **params)
    return [read(problem, text, **params | each)[0] for each in offers(question.value) if "VALUE" not in each.values()]


@pytest.mark.parametrize("colon", [":", ""])
def test_a_first_vertex_without_neighbours_is_no_title(read, colon):
    text = "Zed:\nAnn: Bob Cy\nBob: Ann Cy\nCy: Ann Bob\n".replace(":", colon)
    assert [spelled(case) for case in offered(read, "hamilton", text)] == ["Ann-Bob Ann-Cy Bob-Cy Zed"]


def test_prose_in_a_comment_names_no_columns(read):
    cases = offered(read, "knapsack", "# maximise value, weight limit 10\n3 10\n5 10\n4 40\n6 30\n")
    assert Knapsack((5, 4, 6), (10, 40, 30), 10) in [case.instance for case in cases]


@pytest.mark.parametrize("params", [{}, {"capacity": "4"}])
def test_a_count_under_a_commented_header_is_no_item(read, params):
    cases = offered(read, "knapsack", "# capacity n\n# weight value\n4 3\n3 1\n4 1\n2 1\n", **params)
    assert Knapsack((3, 4, 2), (1, 1, 1), 4) in [case.instance for case in cases]


def test_the_default_header_of_pandas_is_asked_about(read):
    assert {spelled(case) for case in offered(read, "hamilton", "0,1\n0,2\n2,3\n3,1\n")} == {
        "0-1 0-2 2-3 3-1",
        "0-2 2-3 3-1",
    }


def test_an_id_may_be_a_vertex(read):
    with pytest.raises(InputError, match="'from' and 'to'"):
        read("hamilton", "id,neighbour,cost\n1,2,1\n2,3,1\n3,4,2\n4,1,2\n")


def test_no_advice_drops_an_item_with_units(read):
    cases = offered(read, "knapsack", "tent,5 kg,$10\nstove,3,4\nmap,2,2\n", capacity="10")
    assert [case.instance for case in cases if len(case.instance.weights) != 3] == []


def test_a_formula_without_a_value_is_no_empty_row(here):
    workbook = openpyxl.Workbook()
    for row in (["weight", "value"], [1, 2], ["=A2*2", "=B2*2"], [2, 2]):
        workbook.active.append(row)
    workbook.save("a.xlsx")
    with pytest.raises(InputError, match="no saved value"):
        read_path("knapsack", "a.xlsx", capacity="5")


def test_a_layout_without_n_cannot_hold_an_isolated_vertex():
    with pytest.raises(InputError, match="without an edge"):
        write_instance(load_problem("hamilton"), Graph(4, ((0, 1), (1, 2))), "edges")
