"""One odd run costs one row, never the command."""

import pytest
from commands import backbench, table

from backbench.cli import main

HUGE = "10**5000"


def compared(here, body, problem="knapsack", name="mine.py"):
    (here / name).write_text(f"def solve(instance, search):\n    {body}\n")
    family = "completion" if problem == "queens" else "tiny"
    with pytest.raises(SystemExit) as exit:
        main(["compare", problem, "--family", family, "--sizes", "3", "--seeds", "1", "--solvers", f"{name},textbook"])
    assert exit.value.code in (0, 1)
    odd, other = table("runs").itertuples()
    assert other.verdict == "ok"
    return odd


@pytest.mark.slow
@pytest.mark.parametrize(
    "body, problem, status, detail",
    [
        (f"return {HUGE}", "knapsack", "crashed", "4,000 digits"),
        (f"return -{HUGE}", "queens", "crashed", "4,000 digits"),
        (f"return [{HUGE}]", "queens", "crashed", "the solver returned"),
        (f"search.found([{HUGE}, 0, 0])", "knapsack", "solved", "neither 0 nor 1"),
        (f"raise ValueError({HUGE})", "queens", "crashed", "ValueError"),
        ("return 10**400", "knapsack", "solved", "brute force"),
        ("search.add_nodes(-5)", "queens", "crashed", "negative"),
        (f"search.add_nodes(-{HUGE})", "queens", "crashed", "negative"),
        ("search.found(['\\ud800'])", "queens", "solved", "not a sequence of integers"),
        ("search.decline('a\\ud800\\x00b')", "queens", "unsupported", r"a\ud800\x00b"),
    ],
)
def test_odd_values(here, body, problem, status, detail):
    odd = compared(here, body, problem)
    assert odd.status == status
    assert detail in odd.detail


@pytest.mark.slow
@pytest.mark.parametrize(
    "unit, shown", [(r"'a\ud800'", r"a\ud800"), (r"'a\x00\x1b'", r"a\x00\x1b"), (HUGE, "<thousands of digits>")]
)
def test_an_odd_node_unit(here, unit, shown):
    assert compared(here, f"search.node_unit = {unit}; search.node(); return 0", "queens").node_unit == shown
    backbench("report", "--charts", "svg")


@pytest.mark.parametrize("name", ["virtual best.py", "verdict.py", "a\udcffb.py", "a\rb.py"])
def test_an_odd_name(here, name):
    compared(here, "search.node(); return 0", "queens", name)
    assert table("scores")["solver"].tolist()[1:] == ["textbook", "virtual best"]
    assert table("scores")["solver"].is_unique
