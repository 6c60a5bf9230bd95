from functools import partial
from xml.etree import ElementTree

import numpy as np
from commands import backbench
from support import run

from backbench.core.records import Notation, TreeNode
from backbench.handwritten.textbook import knapsack
from backbench.problems.coloring import Coloring
from backbench.problems.hamilton import Graph
from backbench.problems.knapsack import Knapsack
from backbench.problems.queens import Queens
from backbench.report.trees import draw_trees
from backbench.running.tree import MAX_KEPT

# Item 0 is the denser, but item 1 alone is the optimum.
SACK = Knapsack((2, 3), (3, 4), 3)


def words(solver, instance, notation=None):
    svg = draw_trees({"tree": run(solver, instance, wants_tree=True).tree}, notation or Notation())
    return {element.text for element in ElementTree.fromstring(svg).iter()}


def test_branch_and_bound_is_recorded_as_worked_by_hand():
    tree = run("textbook", SACK, wants_tree=True).tree
    assert tree.profile == (1, 2, 2)
    assert tree.nodes == (
        TreeNode(0, 5, 2, pruned=1, value=4),
        TreeNode(1, 2, 1, label=("+", 0), value=3),
        TreeNode(2, 1, 1, label=("-", 1), value=3),
        TreeNode(1, 2, 1, pruned=1, label=("-", 0), value=4),
        TreeNode(2, 1, 1, label=("+", 1), value=4),
        TreeNode(2, 0, 0, pruned=1, label=("-", 1)),
    )


def test_the_legend_names_just_what_is_drawn():
    legend = {"solution", "improving solution", "solution, no better", "pruned", "dead end"}
    assert words("textbook", SACK) & legend == {"improving solution", "pruned"}
    assert words(partial(knapsack.solve, bound=False), SACK) & legend == {"improving solution", "solution, no better"}
    assert words("textbook", Queens(4)) & legend == {"solution", "dead end"}


def test_an_invalid_solution_is_not_drawn_as_feasible():
    assert "dead end" in words(lambda sack, search: search.node(0) or search.found([1, 1]), SACK)


def test_choices_and_values_are_written_as_in_the_file():
    assert {"+tent", "-<b>", "0.3", "0.4"} <= words("textbook", SACK, Notation(("tent", "<b>"), {"answer": 1}))


def test_any_label_is_kept_as_short_text_or_an_integer():
    def solve(board, search):
        for label in (None, np.int64(7), ("x", -1), "y" * 999, True, lambda: 0):
            search.node(0, label)

    labels = [node.label for node in run(solve, Queens(2), wants_tree=True).tree.nodes]
    assert labels[:5] == [(), (7,), ("x", -1), ("y" * 40,), ("True",)]
    assert isinstance(labels[5][0], str)


def test_pruned_branches_are_no_nodes_and_take_bounded_memory():
    def solve(board, search):
        search.node(0)
        for _ in range(3 * MAX_KEPT):
            search.pruned(1, "cut")

    done = run(solve, Queens(2), wants_tree=True)
    assert (done.nodes, done.tree.profile, done.tree.nodes[0].pruned) == (1, (1,), 3 * MAX_KEPT)
    assert len(done.tree.nodes) <= MAX_KEPT
    assert "pruned" in words(solve, Queens(2))


def test_explain_compares_a_search_with_and_without_its_bound(here):
    (here / "items.csv").write_text("name,weight,value,capacity\ntent,2,3,3\nstove,3,4,\n")
    backbench("explain", "knapsack", "items.csv", "--solver", "textbook", "--solver", "textbook[bound=false]")
    drawn = {element.text for element in ElementTree.parse("results/tree.svg").iter()}
    assert {"textbook: 5 nodes", "textbook[bound=false]: 6 nodes", "+stove"} <= drawn


def test_a_cycle_s_reverse_and_the_colours_that_symmetry_skips_are_pruned_and_no_dead_ends():
    triangle = ((0, 1), (1, 2), (0, 2))
    root = run("textbook", Graph(3, triangle), "count", wants_tree=True).tree.nodes[0]
    assert (root.nodes, root.solutions, root.pruned) == (5, 1, 1)
    # Having found three colours, it would still try a second one for vertex 0.
    nodes = run("textbook", Coloring(3, triangle), wants_tree=True).tree.nodes
    assert (0, ">0") in [node.label for node in nodes if node.pruned and not node.nodes]
