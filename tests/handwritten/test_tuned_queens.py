import threading
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import answer, brute_answer, run, small_boards

from backbench.core.input_limits import MAX_QUEENS
from backbench.handwritten.tuned import queens, queens_blocks, queens_lines
from backbench.handwritten.tuned.queens_board import Progress
from backbench.handwritten.tuned.queens_threads import add_up
from backbench.problems.queens import COUNTS, Queens, completion

seeds = st.integers(0, 10**6)


@pytest.fixture(scope="module", autouse=True)
def compiled():
    queens.warm_up()


def planted(n, free_rows, seed):
    """A board with a solution: a checked placement, less the queens of some rows."""
    rng = Random(seed)
    placed = run("tuned", Queens(n, ((rng.randrange(n), rng.randrange(n)),)), "find")
    assert (placed.answer, placed.flaw) == ("yes", "")
    return Queens(n, tuple(rng.sample(list(enumerate(placed.solution)), n - free_rows)))


@settings(max_examples=400)
@given(small_boards())
def test_matches_brute_force(board):
    assert answer("tuned", board, "find") == brute_answer(board, "find")
    assert answer("tuned", board, "count") == brute_answer(board, "count")
    listed = run("tuned", board, "count", wants_all=True)
    assert (listed.distinct, listed.flaw) == (brute_answer(board, "count"), "")


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("n", range(1, 15))
def test_published_counts(n, threads):
    assert answer("tuned", Queens(n), threads=threads) == COUNTS[n - 1]


@pytest.mark.parametrize("n", [9, 12])
def test_the_counts_with_each_queen_of_a_line_fixed_add_up(n):
    for line in (0, 1, n // 2, n - 1):
        assert sum(answer("tuned", Queens(n, ((line, other),))) for other in range(n)) == COUNTS[n - 1]
        assert sum(answer("tuned", Queens(n, ((other, line),))) for other in range(n)) == COUNTS[n - 1]


@settings(max_examples=25)
@given(st.integers(9, 14), st.sampled_from([0.25, 0.4, 0.6]), seeds)
def test_agrees_with_the_other_solvers(n, share, seed):
    board = completion(n, Random(seed), share=share)
    for task in ("count", "find"):
        others = {answer(solver, board, task) for solver in ("textbook", "cpsat", "pyconstraint")}
        assert others == {answer("tuned", board, task)}


@pytest.mark.parametrize("n", [24, 31, 32, 33, 63, 64, 65, 130])
@settings(max_examples=15)
@given(free_rows=st.integers(0, 13), seed=seeds, threads=st.integers(1, 3))
def test_counts_on_both_sides_of_each_word_width(n, free_rows, seed, threads):
    board = planted(n, free_rows, seed)
    assert answer("tuned", board, threads=threads) == answer("pyconstraint", board) > 0


@pytest.mark.parametrize(("n", "free_rows"), [(32, 15), (33, 15), (50, 16)])
def test_a_bare_count_is_the_number_listed(n, free_rows):
    board = planted(n, free_rows, seed=1)
    listed = run("tuned", board, wants_all=True)
    assert (listed.status, listed.flaw) == ("solved", "")
    assert answer("tuned", board) == listed.distinct == answer("cpsat", board) > 1


def test_decides_partial_boards_of_50():
    boards = [completion(50, Random(seed), share=share) for share in (0.3, 0.65, 0.7) for seed in range(12)]
    answers = [answer("tuned", board, "find") for board in boards]
    assert answers == [answer("cpsat", board, "find") for board in boards]
    assert set(answers) == {"yes", "no"}


@pytest.mark.parametrize("n", [*range(60, 70), 1000, MAX_QUEENS])
def test_places_queens_on_large_boards(n):
    assert answer("tuned", Queens(n), "find") == "yes"


def test_completes_a_large_board():
    assert answer("tuned", completion(5000, Random(1), share=0.9), "find") == "yes"


@pytest.mark.parametrize("transposed", [False, True])
def test_refutes_a_large_board_with_one_line_wholly_attacked(transposed):
    n, middle, fixed = 301, 150, []
    rows = [row for row in Random(1).sample(range(n), n) if row != middle]
    for column in range(n):
        if is_safe((middle, column), fixed):
            attackers = ((row, column + slope * (row - middle)) for row in rows for slope in (-1, 0, 1))
            fixed.append(next(each for each in attackers if 0 <= each[1] < n and is_safe(each, fixed)))
    board = Queens(n, tuple(square[::-1] if transposed else square for square in fixed))
    assert answer("tuned", board, "find") == "no"


def is_safe(square, fixed):
    row, column = square
    return all(row != r and abs(column - c) not in (0, abs(row - r)) for r, c in fixed)


def test_pausing_changes_nothing(monkeypatch):
    runs = [(Queens(9), False), (Queens(8), True), (planted(40, 14, seed=1), False)]

    def outcomes():
        done = (run("tuned", board, wants_all=wants_all) for board, wants_all in runs)
        return [(each.status, each.answer, each.nodes) for each in done]

    unpaused = outcomes()
    monkeypatch.setattr(queens_blocks, "SLICE_NODES", 1)
    monkeypatch.setattr(queens_lines, "SLICE_EFFORT", 1)
    monkeypatch.setattr(queens, "SLICE_EFFORT", 1)
    assert outcomes() == unpaused


def test_failed_probes_refute_nothing(monkeypatch):
    monkeypatch.setattr(queens, "FIRST_SPARE_ROWS", 4)
    for seed in range(40):
        board = completion(24, Random(seed), share=0.5)
        assert answer("tuned", board, "find") == answer("pyconstraint", board, "find")


def test_threads_search_the_same_nodes():
    assert run("tuned", Queens(12)).nodes == run("tuned", Queens(12), threads=2).nodes


@pytest.mark.parametrize("options", [{}, {"threads": 3}, {"wants_all": True}], ids=str)
@pytest.mark.parametrize("n", [32, 33, MAX_QUEENS])
def test_stops_at_the_deadline_and_leaves_no_thread(n, options):
    before = threading.active_count()
    assert run("tuned", Queens(n), "count", time_s=0.03, **options).status == "timeout"
    assert threading.active_count() == before


def test_a_failed_thread_gives_no_count():
    def failing():
        yield Progress(1, 1)
        raise MemoryError

    done = run(lambda board, search: add_up(iter([failing()]), search), Queens(1), threads=2)
    assert done.status == "memout"


def test_warm_up_leaves_nothing_to_compile():
    def signatures():
        members = (*vars(queens_blocks).values(), *vars(queens_lines).values())
        return [len(each.signatures) for each in members if hasattr(each, "signatures")]

    before = signatures()
    for board in (Queens(6), Queens(6, ((0, 1),)), planted(40, 5, seed=1)):
        answer("tuned", board, threads=2)
    answer("tuned", Queens(1000), "find")
    assert signatures() == before
