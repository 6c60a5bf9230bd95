"""Public benchmark files, where BACKBENCH_DATA points to them."""

import csv
from decimal import Decimal

import pytest
from support import run

import backbench
from backbench.catalog.instance_files import read_files
from backbench.catalog.problems import load_problem


def published(data, folder):
    rows = [
        row
        for row in csv.DictReader((data / "expected.csv").read_text().splitlines())
        if row["path"].startswith(folder + "/")
    ]
    several = folder.endswith(("pisinger-csv", "graph6"))
    return {f"{data / row['path']}" + f"#{row['instance']}" * several: row["expected"] for row in rows}


def answers(results):
    assert results.ok
    return {row.instance: row.answer for row in results.agreement.itertuples() if row.answer}


@pytest.mark.slow
@pytest.mark.parametrize(
    "folder",
    ["knapsack/pisinger", "knapsack/pisinger-csv", "knapsack/kplib", "hamilton/tsplib", "hamilton/graph6", "coloring"],
)
def test_every_file_gives_its_published_answer(data, folder):
    expected = published(data, folder)
    if folder == "knapsack/pisinger":
        expected[f"{data / folder}/f5_l-d_kp_15_375"] = "481.069368"  # published as 481.0694
    results = backbench.compare(folder.split("/")[0], data / folder, solvers="tuned", time_limit=60, out=None)
    assert answers(results) == expected


@pytest.mark.slow
@pytest.mark.parametrize("folder, least", [("knapsack/jooken", 8), ("hamilton/fhcp", 19)])
def test_hard_files_give_their_published_answer_or_time_out(data, folder, least):
    results = backbench.compare(folder.split("/")[0], data / folder, solvers="tuned", time_limit=2, out=None)
    assert set(results.agreement["instance"]) == published(data, folder).keys()
    assert len(answers(results)) >= least
    assert answers(results).items() <= published(data, folder).items()


def test_an_optimum_in_a_file_is_a_known_value(data):
    expected = published(data, "knapsack/pisinger") | published(data, "knapsack/pisinger-csv")
    cases = read_files(
        load_problem("knapsack"), "optimize", [f"{data}/knapsack/pisinger", f"{data}/knapsack/pisinger-csv"], {}
    ).cases
    stated = {case.name: case.known.answer for case in cases if case.known}
    assert len(stated) == 421
    assert all(optimum == Decimal(expected[name]) for name, optimum in stated.items())


@pytest.mark.parametrize("name, nodes", [("f1_l-d_kp_10_269", 27), ("knapPI_1_100_1000_1", 287)])
def test_textbook_node_counts(data, name, nodes):
    (case,) = read_files(load_problem("knapsack"), "optimize", [f"{data}/knapsack/pisinger/{name}"], {}).cases
    assert run("textbook", case.instance).nodes == nodes
