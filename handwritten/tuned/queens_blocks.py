"""Counts queens row by row on bitmasks, many partial boards at a time.

A *frame* is a choice of queens for the four outermost free lines: top and bottom row, left and right column.
Every solution has exactly one frame, so frames split the count into independent parts. On an empty board the
eight rotations and reflections map the solutions of a frame one to one onto those of its images, so only one
frame of each class is searched, weighted by the size of the class. Fixed queens break the symmetry, and then
every frame is searched.

A recursive counter loses much of its time to mispredicted branches. Here the states of each row wait on a
stack, and a whole block of them advances by one queen in a loop without branches.

A node is a frame, or a queen put on a safe square inside one.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .compiling import kernel
from .queens_board import Integers, Job, Placement, Progress

MAX_N = 32  # a row is a 32-bit mask; on wider boards that can be counted at all, `queens_lines` is as fast
BLOCK = 256
SLICE_NODES = 2_000_000
JOBS_PER_THREAD = 16

# A state is four masks over one row: its safe squares not yet tried, and the squares that the queens above
# attack by column and along each diagonal.
UNTRIED, COLUMNS, LEFT, RIGHT = range(4)
# A level is a row that the frame leaves free: its number, the squares that neither the frame nor a fixed
# queen attacks, and how many states wait on its stack.
ROW, ALLOWED, HEIGHT = range(3)
# The cursor: how many frames have been begun, and how many levels the last of them has.
BEGUN, LEVELS = range(2)
# A frame: the columns of its top and bottom queens, the rows of its left and right ones, and its weight.
WEIGHT = 4

Frames = NDArray[np.int8]
Stacks = NDArray[np.uint32]
Four = tuple[int, int, int, int]


def block_jobs(placement: Placement, threads: int) -> Iterator[Job]:
    """Return jobs whose counts add up to the number of completions of `placement`, which must have a free row."""
    safe = np.empty(len(placement), np.int64)
    rim = _survey(placement, safe)
    frames = _list_frames(safe, rim, placement.max() < 0)
    jobs = min(len(frames), threads * JOBS_PER_THREAD if threads > 1 else 1)
    return (_count(frames[job::jobs].copy(), placement, safe, rim) for job in range(jobs))


def _count(frames: Frames, placement: Placement, safe: Integers, rim: Four) -> Job:
    n = len(placement)
    stacks = np.empty((n, 2 * BLOCK, 4), np.uint32)
    levels, cursor = np.zeros((n, 3), np.int64), np.zeros(2, np.int64)
    finished = False
    while not finished:
        solutions, nodes, finished = _advance(frames, placement, safe, rim, stacks, levels, cursor, SLICE_NODES)
        yield Progress(solutions, nodes)


@kernel
def _compatible(row: int, queen_row: int, queen_column: int) -> int:
    """Return the mask of squares in `row` that a queen does not attack. In its own row, return only its square."""
    queen, distance = 1 << queen_column, abs(row - queen_row)
    return ~(queen | queen << distance | queen >> distance) if distance else queen


@kernel
def _survey(placement: Placement, safe: Integers) -> Four:
    """Fill `safe` with each row's safe squares. Return the rim: the first and last free row, and likewise column."""
    n = len(placement)
    top, bottom, vacant = n, 0, ~(-1 << n)
    for row in range(n):
        safe[row] = ~(-1 << n)
        for other in range(n):
            if placement[other] >= 0:
                safe[row] &= _compatible(row, other, placement[other])
        if placement[row] < 0:
            top, bottom = min(top, row), row
        else:
            vacant ^= 1 << placement[row]
    left, right = n, 0
    for column in range(n):
        if vacant >> column & 1:
            left, right = min(left, column), column
    return top, bottom, left, right


@kernel
def _usable(row: int, safe: Integers, rim: Four, frame: Four) -> int:
    """Return the mask of squares in `row` that are compatible with the fixed queens and the frame."""
    top, bottom, left, right = rim
    squares: int = safe[row] & _compatible(row, top, frame[0]) & _compatible(row, bottom, frame[1])
    return squares & _compatible(row, frame[2], left) & _compatible(row, frame[3], right)


@kernel
def _class_size(frame: Four, last: int) -> int:
    """Return the size of the frame's symmetry class if the frame is the class's representative, and otherwise 0.

    Any member could represent it. A top queen near the middle and a bottom one near a corner give a small tree.
    """
    least, unmoved = _rank(frame, last), 0
    for symmetry in range(8):
        top, bottom, left, right = frame
        if symmetry & 1:
            top, bottom, left, right = left, right, top, bottom
        if symmetry & 2:
            top, bottom, left, right = last - top, last - bottom, right, left
        if symmetry & 4:
            top, bottom, left, right = bottom, top, last - left, last - right
        rank = _rank((top, bottom, left, right), last)
        if rank < least:
            return 0
        unmoved += rank == least
    return 8 // unmoved


@kernel
def _rank(frame: Four, last: int) -> int:
    top, bottom, left, right = frame
    return (abs(2 * top - last) - abs(2 * bottom - last)) << 24 | top << 18 | bottom << 12 | left << 6 | right


@kernel
def _list_frames(safe: Integers, rim: Four, symmetric: bool) -> Frames:
    """Return the frames to search, with their weights. A queen in a corner of the rim fills two of its lines."""
    n = len(safe)
    top, bottom, left, right = rim
    tops = [column for column in range(n) if safe[top] >> column & 1]
    bottoms = [column for column in range(n) if safe[bottom] >> column & 1]
    lefts = [row for row in range(n) if safe[row] >> left & 1]
    rights = [row for row in range(n) if safe[row] >> right & 1]
    frames = np.empty((len(tops) * len(bottoms) * len(lefts) * len(rights), 5), np.int8)
    listed = 0
    for top_column in tops:
        for bottom_column in bottoms:
            for left_row in lefts:
                for right_row in rights:
                    frame = (top_column, bottom_column, left_row, right_row)
                    # The row of a frame's queen has a usable square only if no other queen attacks it.
                    weight = _class_size(frame, n - 1) if symmetric else 1
                    for row in (top, bottom, left_row, right_row):
                        if weight and not _usable(row, safe, rim, frame):
                            weight = 0
                    if weight:
                        for side in range(4):
                            frames[listed, side] = frame[side]
                        frames[listed, WEIGHT] = weight
                        listed += 1
    return frames[:listed]


@kernel
def _begin(frame: Four, placement: Placement, safe: Integers, rim: Four, stacks: Stacks, levels: Integers) -> int:
    """Lay out the levels of a frame, put its root on the first stack, and return the number of levels."""
    used, possible = 0, True
    for row in range(rim[0] + 1, rim[1]):
        if placement[row] < 0 and row != frame[2] and row != frame[3]:
            levels[used, ROW] = row
            levels[used, ALLOWED] = _usable(row, safe, rim, frame)
            possible &= levels[used, ALLOWED] != 0
            used += 1
    stacks[0, 0, UNTRIED] = levels[0, ALLOWED]
    stacks[0, 0, COLUMNS] = stacks[0, 0, LEFT] = stacks[0, 0, RIGHT] = 0
    levels[0, HEIGHT] = possible
    return max(used, 1)  # a frame that fills the board is one state on its last level


@kernel
def _expand(stacks: Stacks, levels: Integers, level: int) -> int:
    """Try the next square of each state in the top block of a stack, and return how many there were.

    To avoid branches, every state is written, but the stack's height increases only if it has a square left to try.
    """
    parents, children = stacks[level], stacks[level + 1]
    gap, allowed = levels[level + 1, ROW] - levels[level, ROW], levels[level + 1, ALLOWED]
    height = levels[level, HEIGHT]
    block = min(height, BLOCK)
    # With unsigned indices Numba omits its test for negative ones.
    kept, child_height = np.uint64(height - block), np.uint64(levels[level + 1, HEIGHT])
    for state in range(kept, np.uint64(height)):
        untried, columns = parents[state, UNTRIED], parents[state, COLUMNS]
        left, right = parents[state, LEFT], parents[state, RIGHT]
        rest = untried & (untried - 1)
        parents[kept, UNTRIED], parents[kept, COLUMNS] = rest, columns
        parents[kept, LEFT], parents[kept, RIGHT] = left, right
        kept += np.uint64(rest != 0)

        queen = untried ^ rest
        columns, left, right = columns | queen, (left | queen) << gap, (right | queen) >> gap
        untried = allowed & ~(columns | left | right)
        children[child_height, UNTRIED], children[child_height, COLUMNS] = untried, columns
        children[child_height, LEFT], children[child_height, RIGHT] = left, right
        child_height += np.uint64(untried != 0)
    levels[level, HEIGHT], levels[level + 1, HEIGHT] = kept, child_height
    return int(block)


@kernel
def _next_level(levels: Integers, last: int) -> int:
    """Return the deepest level with a full block, or else the shallowest with any state, or else -1.

    Either way the level below holds less than a block, so no stack ever exceeds two blocks.
    """
    chosen = -1
    for level in range(last - 1, -1, -1):
        if levels[level, HEIGHT] >= BLOCK:
            return level
        if levels[level, HEIGHT]:
            chosen = level
    return chosen


@kernel
def _advance(
    frames: Frames,
    placement: Placement,
    safe: Integers,
    rim: Four,
    stacks: Stacks,
    levels: Integers,
    cursor: Integers,
    budget: int,
) -> tuple[int, int, bool]:
    """Search about `budget` more nodes. Return the solution count, the node count and whether the search is over."""
    solutions = nodes = 0
    while nodes < budget:
        last = cursor[LEVELS] - 1
        level = _next_level(levels, last)
        if level >= 0:
            nodes += _expand(stacks, levels, level)
        elif cursor[BEGUN] < len(frames):
            stored = frames[cursor[BEGUN]]
            frame = (np.int64(stored[0]), np.int64(stored[1]), np.int64(stored[2]), np.int64(stored[3]))
            cursor[LEVELS] = _begin(frame, placement, safe, rim, stacks, levels)  # type: ignore[arg-type]
            cursor[BEGUN] += 1
            last = cursor[LEVELS] - 1
            nodes += 1
            budget -= len(placement)  # laying out a frame costs about a node a row
        else:
            return solutions, nodes, True
        # One column is left for the last row, so each state that reaches it is one solution.
        solutions += levels[last, HEIGHT] * frames[cursor[BEGUN] - 1, WEIGHT]
        nodes += levels[last, HEIGHT]
        levels[last, HEIGHT] = 0
    return solutions, nodes, False
