"""Minimal sets, and cutting data."""

import json

from hypothesis import given
from hypothesis import strategies as st

from backbench.modeling.blame import minimal_subset
from backbench.modeling.cutting import Cutter
from backbench.modeling.kinds import model_at
from backbench.modeling.model import Data, Indexing
from backbench.modeling.problem import outline
from backbench.modeling.scripts import ScriptModel


@given(st.lists(st.frozensets(st.integers(0, 11), min_size=1, max_size=4), min_size=1, max_size=4))
def test_a_minimal_subset_is_enough_and_has_nothing_to_spare(conflicts):
    def is_enough(items):
        return any(conflict <= set(items) for conflict in conflicts)

    found = minimal_subset(range(12), is_enough)
    assert is_enough(found) and not any(is_enough(set(found) - {item}) for item in found)


def cuts_of(fields):
    cutter = Cutter(ScriptModel("model.py"), Indexing())
    return [json.loads(cut.files[0][1]) for cut in cutter.cuts(Data([(".json", json.dumps(fields))]))]


@given(st.lists(st.integers(100, 999), min_size=2, max_size=7, unique=True))
def test_a_cut_keeps_what_belongs_together(places):
    def fields(places):
        return {"n": len(places), "at": places, "far": [[abs(a - b) * 10 for a in places] for b in places], "fuel": 50}

    cuts = cuts_of(fields(places))
    assert all(cut == fields(cut["at"]) and set(cut["at"]) < set(places) for cut in cuts)
    assert {place for cut in cuts if cut["n"] == len(places) - 1 for place in set(places) - set(cut["at"])} == {*places}


def test_edges_go_with_their_vertex_and_the_rest_are_renumbered():
    graph = {"n": 4, "names": [*"abcd"], "m": 5, "edges": [[1, 2], [2, 3], [3, 4], [1, 4], [2, 4]]}
    assert {"n": 3, "names": [*"acd"], "m": 2, "edges": [[2, 3], [1, 3]]} in cuts_of(graph)


def test_a_set_loses_the_members_that_are_dropped():
    def fields(time, early, late):
        return {"n": len(time), "time": time, "early": {"set": early}, "late": {"set": late}, "years": {"set": [3, 90]}}

    assert fields([50, 70, 80], [1], [2, 3]) in cuts_of(fields([50, 60, 70, 80], [1, 2], [3, 4]))


def test_minizinc_data_is_cut_by_its_declarations_and_written_back(minizinc):
    (minizinc / "m.mzn").write_text(
        "enum TASK; int: days; set of int: DAY = 0..days-1; array[TASK, DAY] of int: cost;\n"
        "array[TASK] of set of TASK: after; array[TASK] of var DAY: day; solve satisfy;"
    )
    text = "TASK = {A, B, C}; days = 3; cost = array2d(TASK, 0..2, [1,2,3,4,5,6,7,8,9]); after = [{}, {A}, {A, B}];"
    model = model_at("m.mzn")
    data = outline(None, model, {}, Data([(".dzn", text)])).data
    cutter = Cutter(model, model.load(data, {}).indexing())
    assert cutter.sizes(data) == {"TASK": 3, "days": 3}
    cut = next(cut for cut in cutter.cuts(data) if cut.parameters["TASK"] == ["A", "C"])
    assert cut.parameters["cost"] == [[1, 2, 3], [7, 8, 9]]
    assert cut.parameters["after"] == [{"set": []}, {"set": ["A"]}]
    saved = model.load(cut, {}).data_file(list(cut.parameters))
    assert outline(None, model, {}, Data([saved])).data.parameters.items() >= cut.parameters.items()
