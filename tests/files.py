"""Reads a file as the commands do."""

from backbench.catalog import load_problem
from backbench.instances import parse_params
from backbench.reading import read_files


def read_path(problem, path, format=None, decimal=None, **params):
    posed = load_problem(problem)
    return read_files(posed, posed.tasks[0], [str(path)], parse_params(params), format, decimal)
