"""A stranger's Python file is run on our data, without its demonstration."""

import sys

import pytest

from backbench.running.scripts import Call


@pytest.fixture
def saved(tmp_path, monkeypatch):
    for attribute, value in {"argv": [*sys.argv], "path": [*sys.path], "dont_write_bytecode": True}.items():
        monkeypatch.setattr(sys, attribute, value)  # loading a file changes them

    def save(code):
        (path := tmp_path / "theirs.py").write_text(code)
        return path

    return save


@pytest.mark.parametrize(
    "code",
    [
        "from functools import cache\n@cache\ndef total(i): return sum(weights[i:])",
        "def total(i, memo={}): return memo.setdefault(i, sum(weights[i:]))",
        "from __future__ import annotations\nweights = [9]\ndef total(i: Later, k=weights): return sum(k or weights)",
        "weights: list = [9]\ndef total(i): return sum(weights)",
    ],
)
@pytest.mark.parametrize("call", ["total(0)", "script(); result"])
def test_replacing_globals_leaves_nothing_stale(saved, code, call):
    called = Call(saved(f"{code}\nresult = total(0)"), f"weights = given; {call}")
    assert [called.run({"given": given})[0] for given in ([1, 2], [5])] == [3, 5]


def test_a_keyword_replaces_a_local_variable(saved):
    path = saved("def main():\n    sizes = [9]\n    sizes = sizes + [1]\n    print(sum(sizes))\nmain()")
    assert Call(path, "main(sizes=given)").run({"given": [2, 3]}) == (None, "6\n")
