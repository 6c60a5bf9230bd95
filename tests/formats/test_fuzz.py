"""Any bytes give an instance or a message of ours. BACKBENCH_FUZZ sets how many files each problem gets."""

import os
import traceback
from random import Random

import pytest
from commands import EXAMPLES, ROOT
from files import read_path

from backbench import InputError
from backbench.catalog.problems import PROBLEMS, load_problem

ROUNDS = int(os.environ.get("BACKBENCH_FUZZ", 3000))
SAMPLES = {
    "queens": ["8\n2\n0 1\n2 3\n", "8 0 1 2 3\n", ". Q .\n. . .\n. . .\n", "letting n = 8\nletting init = [[0, 3]]\n"],
    "jobshop": [
        "job,step,machine,time\na,1,saw,3\na,2,drill,2\n",
        "instance a\n1 1\n0 3\ninstance b\n1 1\n0 2\n",
        "0 3 1 2\n",
    ],
    "tsp": ['{"points": [[0.5, 1], [2, 3.5]]}', "a,b,50.1,8.6\na,c,50.2,8.7\n"],
    "knight": ["5 5 0 0 0\n6 6 1 1 1\n"],
    "knapsack": ["Trip\nname;weight;value;qty\na;1,5 kg;3;1\nb;2 kg;1.234;\ncapacity;4\n", "5,10\n4,7\n"],
    "loading": [
        "3 50 50\n10 40 40\n",
        "name,weight,capacity\na,1.5,3\nb,2,4\n",
        "tea 1\nrice 5\n",
        "7\n8\n",
        "1 5 5\n3\n1 4 4\n2\n",
    ],
    "hamilton": [
        ",a,b,c\na,,1,1\nb,1,0,0\nc,1,0,0\n",
        "3 4\n1 2\n2 3\n3 1\n1 3\n",
        "1: 2 3\n2: 1\n3: 1\n",
        "graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 ] ]",
        '*Vertices 2\n1 "a"\n2 "b"\n*Edges\n1 2\n',
        "graph { a -- b; b -- c }",
        "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 1.5\n3 2 1\n",
        "3 2 1\n0 1\n1 2\n",
        "Title\n0 1 5\n1 2 5\n2 0 5\n",
        "DIMENSION:3\nEDGE_DATA_FORMAT:ADJ_LIST\nEDGE_DATA_SECTION\n1 2 3 -1\n-1\nFIXED_EDGES\n1 2\n-1\n",
    ],
}
PIECES = [
    *'0123 \t,;|\n\n\n\r"#%-.:{}[]pecn~?²٣\x0c\x1f\x85\u2028',
    *("weight", "value", "capacity", "total", "from", "to", "-1", "EOF", "1e999999999", "9" * 5000, "1,234", "null"),
    *("99999999999", "1e-999999999", "0e99999999999999999999", '""', ",,", "\n\n"),
]


def mutated(sample, rng):
    data = bytearray(sample)
    for _ in range(rng.choice((1, 1, 2, 3, 8))):
        start = rng.randrange(len(data) + 1)
        other = rng.randrange(len(sample) + 1)
        choices = [b"", rng.choice(PIECES).encode(), sample[other : other + rng.randrange(20)], rng.randbytes(1)]
        data[start : start + rng.choice((0, 0, 1, 1, 3, 10, 1000))] = rng.choices(choices, (3, 6, 3, 1))[0]
    return bytes(data)


@pytest.mark.slow
@pytest.mark.parametrize("problem", PROBLEMS)
def test_any_bytes_give_an_instance_or_a_message_of_ours(tmp_path, problem):
    files = sorted([*EXAMPLES.glob(f"{problem}/*"), *ROOT.glob(f"tests/cases/{problem}/*")][:8])
    samples = [b"", *map(str.encode, SAMPLES.get(problem, [])), *(file.read_bytes() for file in files)]
    params = {"knapsack": {"capacity": "12"}, "loading": {"capacities": "50,50"}, "hamilton": {"n": "5"}}
    rng, path, read = Random(ROUNDS), tmp_path / "input", 0
    for _ in range(ROUNDS):
        path.write_bytes(data := mutated(rng.choice(samples), rng))
        options = rng.choice([{}, params.get(problem, {})])
        format = rng.choice([None, rng.choice(load_problem(problem).format_names)])
        try:
            read += len(read_path(problem, path, format=format, **options).cases)
        except InputError as error:
            # `blaming` words any exception as a message, so look at what it was, and where it came from.
            assert is_ours(error.__cause__), (data, format, options, error.__cause__)
            assert str(error).startswith(str(path)) and len(str(error)) < 2500, (data, str(error))
    assert read > ROUNDS / 50


def is_ours(cause):
    if cause is None:
        return True
    last = traceback.extract_tb(cause.__traceback__)[-1]
    return type(cause) is ValueError and "backbench" in last.filename and last.line.startswith("raise")
