"""Reads a file as the commands do."""

from backbench.catalog.generating import parse_params
from backbench.catalog.instance_files import read_files
from backbench.catalog.problems import load_problem


def read_path(problem, path, format=None, decimal=None, **params):
    posed = load_problem(problem)
    return read_files(posed, posed.tasks[0], [str(path)], parse_params(params), format, decimal)
