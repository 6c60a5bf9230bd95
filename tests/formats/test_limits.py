"""Input past a limit is refused by name. How quickly is measured in benchmarks/reading.py."""

import subprocess
import sys

import pytest
from commands import COMMAND

from backbench import InputError
from backbench.core import input_limits as limits

LONG = 10**limits.MAX_DIGITS + 1


@pytest.mark.parametrize(
    "problem, text, what",
    [
        ("hamilton", "p edge 99999999999 1\ne 1 2\n", "vertices"),
        ("hamilton", "p edge 2 99999999999\ne 1 2\n", "edges"),
        ("hamilton", "DIMENSION : 99999999999\nEDGE_DATA_SECTION\n1 2\n-1\n", "vertices"),
        ("hamilton", "99999999999 1 0\n0 1\n", "vertices"),
        ("hamilton", "99999999999 1\n0 1\n", "vertices"),
        ("hamilton", "1e999999999 1\n1 2\n", "digits"),
        ("hamilton", '{"n": 99999999999, "edges": []}', "n is past"),
        ("knapsack", "1 1e999999999\n1 1\n", "digits"),
        ("knapsack", "1 1e-999999999\n1 1\n", "digits"),
        ("knapsack", "1 1e-31\n1 1\n", "decimal places"),
        ("knapsack", f"1 {LONG}\n1 1\n", "digits"),
        ("knapsack", "a\nn 99999999999\nc 1\n", "items"),
        ("knapsack", "99999999999 5\n1 1\n", "items"),
        ("loading", "99999999999 5 5\n1\n", "items"),
        ("queens", '{"n": 1e999999999}', "digits"),
        ("queens", '{"n": ' + "9" * 5000 + "}", "digits"),
        ("queens", '{"n": ' + "[" * 100_000, "nesting"),
        ("queens", "100001", "n is past"),
        ("knight", "1001 1000 0 0 0", "squares"),
    ],
    ids=lambda value: value[:40],
)
def test_a_claim_past_a_limit(read, problem, text, what):
    with pytest.raises(InputError, match=f"input.*{what}.*limit"):
        read(problem, text)


@pytest.mark.parametrize(
    "problem, start, piece, count, what",
    [
        ("knapsack", "weight,value\n", "1,2\n", limits.MAX_ITEMS + 1, "items"),
        ("knapsack", "1 5\n", "1 2\n", limits.MAX_ITEMS + 1, "items"),
        ("loading", "1 5 5\n", "1 ", limits.MAX_ITEMS + 1, "items"),
        ("loading", '{"weights": [1', ",1", limits.MAX_ITEMS, "items"),
        ("hamilton", "", "1 2\n", limits.MAX_EDGES + 1, "edges"),
        ("hamilton", "p edge 2 1\n", "e 1 2\n", limits.MAX_EDGES + 1, "edges"),
        ("hamilton", "DIMENSION : 2\nEDGE_DATA_SECTION\n", "1 2\n", limits.MAX_EDGES + 1, "edges"),
        ("hamilton", '{"edges": [', "[0,1],", limits.MAX_EDGES + 1, "edges"),
        ("hamilton", "", "1," * 2236 + "1\n", 2237, "edges"),
        ("hamilton", "", "~", limits.MAX_EDGES // 5, "edges"),
        ("hamilton", "", "Bw\n", limits.MAX_INSTANCES + 1, "instances"),
        ("knight", "", "5 5 0 0 0\n", limits.MAX_INSTANCES + 1, "instances"),
        ("queens", "8", "\n", limits.MAX_LINES + 1, "lines"),
        ("queens", "8", ",8", limits.MAX_ITEMS + 1, "cells"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_past_a_limit(read, problem, start, piece, count, what):
    with pytest.raises(InputError, match=f"input.*too many .*{what}.*limit"):
        read(problem, start + piece * count)


def test_the_largest_numbers_are_read(read):
    most, least = 10**limits.MAX_DIGITS, f"1e-{limits.MAX_PLACES}"
    sack = read("knapsack", f"1 {most}\n{least} {most}\n", format="pisinger")[0].instance
    assert (sack.capacity, sack.values) == (most, (1,))


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        "compare queens --sizes 1..1000000000",
        "compare queens --sizes 99999999999999999999",
        "compare knapsack --family strong --sizes 1..6000 --seeds 100",
        "compare hamilton --family threshold --sizes 1000,1000000",
        "compare queens --seeds 1000000",
        "solve knapsack --size 99999999999",
        "solve knapsack --param capacity=1e999999999",
        "solve hamilton --family planted --size 100000 --param extra=1e9",
        "solve queens --param fixed=" + "[" * 5000,
        "solve knight --size 1001",
        "solve queens huge",
        "solve queens /dev/zero",
    ],
    ids=lambda arguments: arguments[:60],
)
def test_a_command_past_a_limit_exits_2_in_little_memory(here, arguments):
    with open("huge", "wb") as sparse:
        sparse.truncate(1 << 40)
    measured = (
        "import resource, subprocess, sys; code = subprocess.call(sys.argv[1:])\n"
        "print(code, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)"
    )
    done = subprocess.run(
        [sys.executable, "-c", measured, *COMMAND, *arguments.split()], capture_output=True, text=True
    )
    code, megabytes = map(int, done.stdout.split())
    assert (code, "limit" in done.stderr) == (2, True), done.stderr
    assert megabytes < 300 or sys.platform != "linux"  # elsewhere the unit is not the kilobyte
