"""Reads a file as the commands do."""

import io
import re
import shlex

import openpyxl

from backbench.catalog.cases import parse_params
from backbench.catalog.instance_files import read_files
from backbench.catalog.problems import load_problem


def read_path(problem, path, format=None, decimal=None, **params):
    posed = load_problem(problem)
    return read_files(posed, posed.tasks[0], [str(path)], parse_params(params), format, decimal)


def offers(error):
    """The options that an error offers, each as keyword arguments for `read_path`."""
    found = []
    for line in re.findall(r"(?m)^ +(--.*)", str(error)):
        words = shlex.split(line)
        pairs = [
            value.split("=") if flag == "--param" else (flag[2:], value) for flag, value in zip(words[::2], words[1::2])
        ]
        found.append(dict(pairs))
    return found


def workbook(*sheets, **titled):
    """An Excel file with these rows on its sheets, after an empty one."""
    book = openpyxl.Workbook()
    for title, rows in [*((None, rows) for rows in sheets), *titled.items()]:
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def spelled(case):
    """A graph as "a-b b>c", then the vertices without an edge."""
    graph, name = case.instance, case.notation.name
    edges = [f"{name(u)}{'>' if graph.directed else '-'}{name(v)}" for u, v in graph.edges]
    return " ".join(edges + [name(v) for v in range(graph.n) if not any(v in edge for edge in graph.edges)])
