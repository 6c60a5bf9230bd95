"""The files in a results folder: none of the user's is replaced, and no text breaks a row."""

import csv

import pytest
from commands import backbench, table

from backbench import InputError, compare

SMALL = {"problem": "queens", "family": "empty", "sizes": 4, "solvers": "textbook"}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_an_input_file_is_not_replaced(here):
    (here / "files.csv").write_text("weight,value\n1,2\n")
    (here / "scores.csv").write_text("problem,task,family,solver,my_score\n")
    before = contents(here)
    said = backbench("compare", "knapsack", "files.csv", "--param", "capacity=1", "--out", ".", code=2)
    assert "scores.csv is in the way" in said
    assert contents(here) == before


@pytest.mark.parametrize("name", ["summary.csv", "report.html"])
def test_a_users_file_in_a_results_folder_is_not_replaced(here, name):
    compare(**SMALL)
    (here / "results" / name).write_text("mine")
    before = contents(here / "results")
    with pytest.raises(InputError, match=name):
        compare(**SMALL)
    assert name in backbench("report", code=2)
    assert contents(here / "results") == before


def test_report_replaces_its_own_files_but_no_kept_copy(here):
    compare(**SMALL)
    for _ in range(2):
        backbench("report", "--out", "again")
    (here / "runs.csv").write_bytes((here / "results/runs.csv").read_bytes())
    assert "runs.csv" in backbench("report", "--out", ".", code=2)


@pytest.mark.parametrize("line_break", ["\r", "\r\n", "\n"])
def test_a_line_break_starts_no_row_and_no_formula(here, line_break):
    compare(**SMALL | {"solvers": lambda board, search: search.decline(f"no{line_break}=1+1")})
    assert len(table("runs")) == 1
    with open("results/runs.csv", newline="") as file:
        assert len(list(csv.reader(file))) == 2
    assert not any(line.startswith("=") for line in (here / "results/runs.csv").read_text().splitlines())
