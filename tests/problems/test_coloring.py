"""What a colouring means: the checker, the tasks' fields, known values, families and files."""

from dataclasses import replace
from itertools import combinations, product
from random import Random
from xml.etree.ElementTree import fromstring

import networkx
import pytest
from commands import EXAMPLES
from files import read_path
from hypothesis import given
from hypothesis import strategies as st
from support import brute_answer, run

from backbench import InputError
from backbench.catalog.cases import generated_case, given_case
from backbench.catalog.instance_files import read_files
from backbench.catalog.problems import load_problem
from backbench.core.records import Notation
from backbench.problems import coloring
from backbench.problems.coloring import Coloring

PROBLEM = load_problem("coloring")
PATH = ((0, 1), (1, 2))


def from_networkx(graph, colors=None):
    return Coloring(len(graph), tuple(networkx.convert_node_labels_to_integers(graph).edges), colors)


@pytest.mark.parametrize(
    "graph, colors, complaint",
    [
        (Coloring(3, PATH), (7, 1, 7), None),
        (Coloring(3, PATH), (0, 1), "2 entries"),
        (Coloring(3, PATH), (0, 1, 1), "1 and 2 both have colour 1"),
        (Coloring(3, PATH), (-1, 0, -1), "numbered from 0"),
        (Coloring(3, PATH, 2), (1, 0, 1), None),
        (Coloring(3, PATH, 2), (1, 2, 1), "0 to 1"),
        (Coloring(1, ((0, 0),)), (0,), "loop"),
    ],
)
def test_checker(graph, colors, complaint):
    said = PROBLEM.check(graph, colors)
    assert said is None if complaint is None else complaint in said


def test_the_objective_counts_colours_whatever_their_numbers():
    assert run(lambda graph, search: search.found([7, 1, 7]), Coloring(3, PATH)).answer == 2


@pytest.mark.parametrize("colors", [0, -1, 2.5, True, "3", 10**9])
def test_bad_numbers_of_colours_are_refused(colors):
    with pytest.raises(ValueError, match="colors"):
        Coloring(3, PATH, colors)


@pytest.mark.parametrize("family", PROBLEM.families)
def test_generated_instances_have_colors_just_where_the_task_needs_them(family):
    made = {task: generated_case(PROBLEM, task, family, 6, 0, {}).instance for task in PROBLEM.tasks}
    assert made["find"] == made["count"] and made["find"].colors >= 1
    assert made["optimize"] == replace(made["find"], colors=None)
    assert generated_case(PROBLEM, "optimize", family, 6, 0, {"colors": 2}).instance.colors == 2


@pytest.mark.parametrize("task", ["find", "count"])
def test_a_task_that_needs_colors_asks_for_them(task):
    wheel = str(EXAMPLES / "coloring/wheel.col")
    with pytest.raises(InputError, match=r"wheel.col: .*--param colors="):
        read_files(PROBLEM, task, [wheel], {})
    with pytest.raises(InputError, match="needs colors"):
        given_case(PROBLEM, task, {"n": 3, "edges": PATH}, "the instance")
    with pytest.raises(InputError, match="needs colors"):
        generated_case(PROBLEM, task, "random", 5, 0, {"colors": None})
    assert read_files(PROBLEM, task, [wheel], {"colors": 4}).cases[0].instance.colors == 4


def test_brute_force_gives_published_values():
    petersen = from_networkx(networkx.petersen_graph())
    assert (brute_answer(petersen), brute_answer(replace(petersen, colors=3), "count")) == (3, 120)
    # OEIS A084268: the graphs on 5 vertices that need 1, 2, ... colours.
    needed = [brute_answer(from_networkx(graph)) for graph in networkx.graph_atlas_g() if len(graph) == 5]
    assert [needed.count(colors) for colors in range(1, 6)] == [1, 12, 16, 4, 1]


@pytest.mark.parametrize("shape", [networkx.cycle_graph, networkx.star_graph, networkx.complete_graph])
def test_formulas_for_counts_agree_with_brute_force(shape):
    for n, colors in product(range(3, 6), range(1, 5)):
        graph = from_networkx(shape(n), colors)
        assert coloring.known(graph, "count").answer == brute_answer(graph, "count")


def test_two_rings_are_not_taken_for_one():
    assert coloring.known(from_networkx(networkx.disjoint_union(*[networkx.cycle_graph(3)] * 2), 3), "count") is None


def test_known_values_of_mycielski_graphs_hold_between_the_whole_ones():
    for n in range(5, 26):
        graph = replace(coloring.mycielski(n, None), colors=None)
        assert coloring.known(graph, "optimize").answer == run("sat", graph).answer == 3 + (n >= 11) + (n >= 23)


def test_the_classic_families_are_the_classic_graphs():
    assert networkx.is_isomorphic(networkx.Graph(coloring.mycielski(23, None).edges), networkx.mycielski_graph(5))
    assert [len(coloring.queen(side, None).edges) for side in (5, 8)] == [160, 728]  # as in the DIMACS files
    assert len(set(coloring.random_graph(20, Random(0), density=0.3).edges)) == 57
    assert coloring.geometric(9, Random(0), radius=1.5).edges == tuple(combinations(range(9), 2))


@given(st.integers(1, 9), st.integers(2, 3), st.integers(0, 999))
def test_a_planted_colouring_exists(size, classes, seed):
    assert brute_answer(replace(coloring.planted(size, Random(seed), classes=classes), colors=None)) <= classes


def test_the_families_yield_ordinary_graphs_and_each_quirk_alone():
    made = [family.generate(size, Random(size)) for family in PROBLEM.families.values() for size in range(1, 9)]
    kinds = {tuple(name for name, has in PROBLEM.quirks(graph).items() if has) for graph in made}
    assert kinds >= {(), ("tiny",), ("multigraph",)}
    assert {coloring.multigraph(5, Random(seed)).has_loop for seed in range(20)} == {False, True}


@pytest.mark.parametrize("family, size", [("mycielski", 10**6), ("queen", 1000), ("geometric", 20_000)])
def test_a_family_refuses_too_many_edges(family, size):
    with pytest.raises(InputError, match="too many edges"):
        generated_case(PROBLEM, "optimize", family, size, 0, {})


@pytest.mark.parametrize("path", sorted((EXAMPLES / "hamilton").iterdir()), ids=lambda path: path.name)
def test_it_reads_the_files_of_hamilton(path):
    graphs = [
        [(c.instance.n, c.instance.edges) for c in read_path(name, path).cases] for name in ("coloring", "hamilton")
    ]
    assert graphs[0] == graphs[1]


@pytest.mark.parametrize(
    "content, colors",
    [
        ("3 2 0\n0 1\n1 2\n", None),
        ("3 2 5\n0 1\n1 2\n", 5),
        ("0 1 0\n0 0 1\n0 0 0\n", None),
        ("digraph { a -> b; b -> c }", None),
        ("p sp 3 2\na 1 2\na 2 3\n", None),
        ("a: b\nb: c\nc:\n", None),
        ("# a directed graph\na b\nb c\n", None),
    ],
)
def test_files_give_their_colours_and_lose_their_directions(read, content, colors):
    case, note = read("coloring", content)
    assert case.instance == Coloring(3, PATH, colors)
    assert "directed" not in note.detail


def test_the_text_form_is_told_from_an_adjacency_list_and_must_be_whole(read):
    assert read("coloring", "1 2 3\n2 1\n3 1\n")[0].instance == Coloring(3, ((0, 1), (0, 2)))
    with pytest.raises(InputError, match="promises 3 edges, but 2 follow"):
        read("coloring", "4 3 2\n0 1\n1 2\n")


def test_the_note_on_a_file_points_to_a_loop(read):
    assert "a loop at vertex 3" in read("coloring", '{"n": 4, "edges": [[0, 1], [3, 3]]}')[1].detail


def test_a_solution_is_shown_with_the_files_names():
    graph, notation = Coloring(3, PATH), Notation(["a", "<b>", "c"])
    assert PROBLEM.show(graph, (4, 1, 4), notation) == "Colour 1: <b>\nColour 4: a, c"
    shapes = list(fromstring(PROBLEM.draw(graph, (4, 1, 4), notation)))
    fills = [shape.get("fill") for shape in shapes if shape.tag.endswith("circle")]
    assert fills[0] == fills[2] != fills[1]
    assert "<b>" in [shape.text for shape in shapes]


def test_textbook_node_counts():
    # By hand. The triangle takes 0, 1, 2 at once. The path has two colourings, each three nodes below the root.
    assert run("textbook", from_networkx(networkx.complete_graph(3))).nodes == 4
    assert run("textbook", Coloring(3, PATH, 2), "count").nodes == 7
    assert run("textbook", Coloring(3, PATH, 1), "find").nodes == 2
