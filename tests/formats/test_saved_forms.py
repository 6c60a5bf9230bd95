"""However a table or a graph is saved, it gives the clean file's result."""

import csv
import io
import re

import pytest
from commands import EXAMPLES
from files import read_path
from hypothesis import given
from hypothesis import strategies as st

from backbench import InputError
from backbench.problems.hamilton import Graph
from backbench.problems.knapsack import Knapsack
from backbench.problems.loading import Loading

ITEMS = "name,weight,value\nCafé,1.5,3\nsleeping bag,2,4.25\nrope,0.125,1\n"
TOWNS = ["Ås", "Mo i Rana", "Tromsø", "Oslo"]
ARCS = ((0, 1), (1, 2), (2, 3), (3, 0), (0, 2))
SACK = Knapsack((1500, 2000, 125), (300, 425, 100), 2500)
MATRIX = "0,1,1,1\n1,0,1,0\n1,1,0,1\n1,0,1,0\n"
LABELLED = "".join(f"{name},{row}\n" for name, row in zip(["", *TOWNS], [",".join(TOWNS), *MATRIX.split()]))
SQUARE = Graph(4, ((0, 1), (0, 2), (0, 3), (1, 2), (2, 3)))
CLEAN = {
    "knapsack": ("knapsack", ITEMS, {"capacity": "2.5"}, SACK, ["Café", "sleeping bag", "rope"]),
    "loading": ("loading", ITEMS, {"capacities": "2.5,2"}, Loading(SACK.weights, (2500, 2000)), ["Café"]),
    "named": (
        "hamilton",
        "from,to\n" + "".join(f"{TOWNS[u]},{TOWNS[v]}\n" for u, v in ARCS),
        {},
        Graph(4, ARCS),
        TOWNS,
    ),
    "bare names": ("hamilton", "".join(f"{TOWNS[u]},{TOWNS[v]}\n" for u, v in ARCS), {}, Graph(4, ARCS), TOWNS),
    "from 0": ("hamilton", "".join(f"{u},{v}\n" for u, v in ARCS[::-1]), {}, Graph(4, ARCS[::-1]), "0123"),
    "from 1": ("hamilton", "".join(f"{u + 1},{v + 1}\n" for u, v in ARCS), {}, Graph(4, ARCS), "1234"),
    "matrix": ("hamilton", MATRIX, {}, SQUARE, "0123"),
    "labelled matrix": ("hamilton", LABELLED, {}, SQUARE, TOWNS),
}
LAYOUTS = {
    "clean": lambda text: text,
    "tabs": lambda text: text.replace(",", "\t"),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": lambda text: text.replace(",", "\t").replace(".", ","),
    "spaces around cells": lambda text: re.sub(r"(?m)^|(?=,)|(?<=,)|$", " ", text),
    "quotes": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "empty lines": lambda text: "\n \n" + text.replace("\n", "\n\n"),
    "empty rows": lambda text: ",,\n" + text.replace("\n", "\n,,\n"),
    "empty columns": lambda text: re.sub(r"(?m)^.+$", r",\g<0>,,", text),
    "a title": lambda text: "Summer trip\n\n" + text,
    "a title with marks": lambda text: '"Trip; weight, value",,\nSaved on 2026-03-01 at 10:15,,\n' + text,
    "comments": lambda text: "# made by hand, in May\n" + text.replace("\n", "\n% so, far\n", 1) + "// end\n",
    "a separator line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "a Markdown table": lambda text: re.sub(r"(?m)^.+$", r"| \g<0> |", text.replace(",", " | ")).replace(
        "\n", "\n|-|-|\n", 1
    ),
    "a code fence": lambda text: f"```csv\n{text}```\n",
    "no last line end": str.rstrip,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("clean", CLEAN)
def test_layouts(read, clean, layout):
    problem, text, params, instance, names = CLEAN[clean]
    case, _ = read(problem, LAYOUTS[layout](text), **params)
    assert case.instance == instance
    assert [case.notation.name(index) for index in range(len(names))] == list(names)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("clean", ["knapsack", "loading", "named", "labelled matrix"])
def test_encodings_and_line_ends(read, clean, encoding, newline):
    problem, text, params, instance, names = CLEAN[clean]
    saved = ("\ufeff" * (encoding == "utf-16-be") + text.replace("\n", newline)).encode(encoding)
    case, _ = read(problem, saved, **params)
    assert (case.instance, case.notation.name(0)) == (instance, names[0])


@pytest.mark.parametrize("name", ["✓", "€5", "½l", "Œuf", "東京", "5°C"])
def test_a_short_file_in_utf8_is_never_taken_for_another_encoding(read, name):
    assert read("knapsack", f"name,weight,value\n{name},4,25\n", capacity="1")[0].notation.name(0) == name


@pytest.mark.parametrize("name", ["ITEMS.CSV", "items.tsv", "items", "items.txt"])
def test_the_extension_does_not_matter(here, name):
    (here / name).write_text(ITEMS, encoding="utf-8")
    assert read_path("knapsack", name, capacity="2.5").cases[0].instance == SACK


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["N.JSON", "n"])
def test_json_as_windows_saves_it(here, name, encoding):
    (here / name).write_bytes('{\r\n  "n": 4\r\n}'.encode(encoding))
    assert read_path("queens", name).cases[0].instance.n == 4


@given(
    st.lists(st.tuples(st.text('ab é,;"#|', min_size=1), st.integers(0, 10**6), st.integers(0, 10**6)), min_size=1),
    st.permutations([0, 1, 2]),
    st.sampled_from(",;\t"),
    st.sampled_from([str.lower, str.upper, str.title]),
)
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, items, order, delimiter, letter_case):
    items = [(f"x{name}x", weight, value) for name, weight, value in items]
    rows = [[row[column] for column in order] for row in [[*map(letter_case, ("name", "weight", "profit"))], *items]]
    csv.writer(saved := io.StringIO(), delimiter=delimiter).writerows(rows)
    (path := tmp_path_factory.mktemp("table") / "items").write_bytes(saved.getvalue().encode())
    (case,) = read_path("knapsack", path, format="table", capacity="7").cases
    assert list(zip(case.notation.names, case.instance.weights, case.instance.values)) == items


@pytest.mark.parametrize("problem", ["knapsack", "loading", "hamilton"])
@pytest.mark.parametrize(
    "content, cause", [(b"", "empty"), (b"\xef\xbb\xbf\n", "empty"), (b"PK\x03\x04\0\0", "not text")]
)
def test_what_is_no_text_is_named(read, problem, content, cause):
    with pytest.raises(InputError, match=cause):
        read(problem, content)


def test_a_folder_names_what_it_passes_over(here):
    passed_over = {
        ".git": "hidden",
        "README": "a document",
        "best.opt.tour": "a solution",
        "boards.XLSX": "a workbook; name an .xlsx file to have it read",
        "results": "a results folder",
    }
    for name in (
        "q10",
        "q9",
        "more/q1",
        "README",
        ".git/HEAD",
        "best.opt.tour",
        "boards.XLSX",
        "results/backbench.sqlite",
    ):
        (path := here / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("4")
    files = read_path("queens", "in")
    assert [case.name for case in files.cases] == ["in/more/q1", "in/q9", "in/q10"]
    assert {note.file.removeprefix("in/"): note.detail for note in files.notes if not note.format} == passed_over


def test_all_bad_files_are_reported_at_once(here):
    for name, text in {"a": "four", "b": "4", "c.json": '{"m": 4}', "d": ""}.items():
        (here / name).write_text(text)
    with pytest.raises(
        InputError, match=r"3 files cannot be read:\n  \./a, line 1: .*\n  \./c\.json: .*\n  \./d: .*empty"
    ):
        read_path("queens", ".")


def test_a_table_of_known_values_beside_its_instances_is_no_map(here):
    (here / "known.csv").write_text("Instance,Lower bound,Upper bound\na,12,12\nb,30,40\nc,5,9\n")
    (here / "a.csv").write_text("x,y\n0,0\n3,0\n3,4\n")
    files = read_path("tsp", ".")
    assert ([case.size for case in files.cases], files.notes[1].detail) == ([3], "a table of best-known values")


def test_options_for_one_file_of_a_folder_do_not_misread_another(here):
    for name, text in {"gap": "1 2\n2 4\n4 1\n", "house.col": (EXAMPLES / "hamilton/house.col").read_text()}.items():
        (here / name).write_text(text)
    assert [case.size for case in read_path("hamilton", ".", n="4").cases] == [4, 5]
    assert "kept its own n" in read_path("hamilton", ".", n="4").notes[1].detail
    (here / "house.col").write_text("Bw\n")
    assert [note.format for note in read_path("hamilton", ".", format="edges").notes] == ["edges", "graph6"]
    (here / "triangle").write_text("0 1 1\n1 0 1\n1 1 0\n")
    with pytest.raises(InputError, match="triangle: --format says edges, but by its content or name this is matrix"):
        read_path("hamilton", ".", format="edges")


def test_a_folder_takes_a_format_that_the_notes_offer(here):
    for name in "ab":
        (here / name).write_text("1 8\n3 30\n")
    assert [case.instance.weights for case in read_path("knapsack", ".", format="contest").cases] == [(3,), (3,)]


def test_each_sample_says_how_it_was_read(monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    notes = [note for problem in ("knapsack", "hamilton") for note in read_path(problem, problem).notes]
    assert {note.file.partition("/")[2]: (note.format, note.detail.partition(";")[0]) for note in notes} == {
        "hiking.csv": ("table", "6 items, capacity 6.5"),
        "jooken.in": ("jooken", "5 items, capacity 12"),
        "kplib.kp": ("kplib", "5 items, capacity 12"),
        "pisinger-multi.csv": ("pisinger-csv", "2 instances, up to 3 items, capacity 9"),
        "pisinger.txt": ("pisinger", "5 items, capacity 12"),
        "house-matrix.txt": ("matrix", "5 vertices, 7 edges, undirected"),
        "house.col": ("dimacs", "5 vertices, 7 edges, undirected"),
        "house.hcp": ("tsplib", "5 vertices, 7 edges, undirected"),
        "petersen-and-k5.g6": ("graph6", "2 instances, up to 10 vertices, 15 edges, undirected"),
        "towns.csv": ("edges", "5 vertices, 7 edges, undirected"),
    }


@pytest.mark.parametrize(
    "text, message",
    [
        ('{"weights": [1],\n"values": [1,]}', r"line \d: not valid JSON"),
        ('{"weights": [], "values": [], "capacty": 1}', r"'capacty' \(did you mean 'capacity'\?\)"),
        ('{"Weights": [], "values": [], "capacity": 1}', r"did you mean 'weights'"),
        ('{"weights": [], "values": [], "capacity": 1, "capacity": 2}', "'capacity' is given twice"),
        ('{"weights": [NaN], "values": [1], "capacity": 1}', "whole number, not nan"),
        ("{'weights': []}", "not valid JSON"),
    ],
)
def test_bad_json(read, text, message):
    with pytest.raises(InputError, match=f"input.*{message}"):
        read("knapsack", text)
