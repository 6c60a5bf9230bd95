"""Draws solutions as SVG: a board, a packing, a cycle, a colouring, a round trip and a schedule."""

from collections.abc import Iterable, Mapping, Sequence
from colorsys import hls_to_rgb
from itertools import count
from math import cos, sin, tau
from typing import NamedTuple

from backbench.core.canvas import BLUE, GREEN, GREY, INK, ORANGE, PALE, PINK, RED, SKY, Canvas
from backbench.core.contract import Solution
from backbench.core.errors import counted
from backbench.core.records import Notation
from backbench.formats.graph_tables import Edge, undirected

from .graph import Graph

MARGIN = 20


class Board:
    def __init__(self, rows: int, cols: int) -> None:
        self.side = min(56, 900 / max(rows, cols))
        self.canvas = Canvas(cols * self.side + 2 * MARGIN, rows * self.side + 2 * MARGIN)
        if self.side >= 6:
            for row in range(rows):
                for col in range(1 - row % 2, cols, 2):
                    self.canvas.box(MARGIN + col * self.side, MARGIN + row * self.side, self.side, self.side, PALE)
        self.canvas.box(MARGIN, MARGIN, cols * self.side, rows * self.side, "none", GREY)

    def centre(self, row: int, col: int) -> tuple[float, float]:
        return MARGIN + (col + 0.5) * self.side, MARGIN + (row + 0.5) * self.side


def draw_queens(n: int, queens: Iterable[tuple[int, int]], fixed: Iterable[tuple[int, int]]) -> str:
    """Draw the board and its queens as SVG, with the fixed queens in orange."""
    board, given = Board(n, n), set(fixed)
    for square in queens:
        board.canvas.dot(*board.centre(*square), max(1, 0.38 * board.side), ORANGE if square in given else BLUE)
        if board.side >= 20:
            board.canvas.text(*board.centre(*square), "Q", 0.42 * board.side, fill="white")
    return board.canvas.svg()


def draw_tour(rows: int, cols: int, tour: Sequence[int], closed: bool) -> str:
    board = Board(rows, cols)
    points = [board.centre(*divmod(square, cols)) for square in tour]
    board.canvas.line([*points, points[0]] if closed else points, BLUE, min(2, board.side / 5))
    for step, point in enumerate(points if board.side >= 30 else points[:1], 1):
        board.canvas.dot(*point, max(3, 0.25 * board.side), ORANGE if step == 1 else "white", BLUE)
        if board.side >= 30:
            board.canvas.text(*point, str(step), 0.22 * board.side)
    return board.canvas.svg()


class Hold(NamedTuple):
    title: str
    capacity: int
    items: list[tuple[str, int]]
    """The name and weight of each item."""


def draw_holds(holds: Sequence[Hold]) -> str:
    """Draw each hold (a knapsack or a ship) as a bar of its items side by side, all to one scale, as SVG."""
    canvas, largest = (Canvas(800 + 2 * MARGIN, 90 * len(holds) + MARGIN), max(1, *(hold.capacity for hold in holds)))
    for index, hold in enumerate(holds):
        top, left = MARGIN + 90 * index + 20, float(MARGIN)
        canvas.text(MARGIN, top - 14, hold.title, 14, "start")
        for number, (name, weight) in enumerate(hold.items):
            width = 800 * weight / largest
            canvas.box(left, top, width, 44, (BLUE, SKY)[number % 2])
            if width > 7 * len(name) + 4:
                canvas.text(left + width / 2, top + 22, name, fill=("white", INK)[number % 2])
            left += width
        canvas.box(MARGIN, top, 800 * hold.capacity / largest, 44, "none", INK)
    return canvas.svg()


def draw_cycle(
    cycle: Sequence[int], edges: Iterable[tuple[int, int]], names: Sequence[str], is_solution: bool = True
) -> str:
    """Draw the cycle as a circle, clockwise from the top, with the graph's other edges as chords, as SVG."""
    n, radius = len(cycle), 320 if len(cycle) > 20 else 200
    middle = radius + 30 + 7 * min(20, max(map(len, names)))
    canvas = Canvas(2 * middle, 2 * middle)

    def place(index: int, distance: float) -> tuple[float, float]:
        return middle + distance * sin(tau * index / n), middle - distance * cos(tau * index / n)

    points = {vertex: place(index, radius) for index, vertex in enumerate(cycle)}
    for u, v in edges:
        canvas.line((points[u], points[v]), GREY, min(0.8, 60 / n))
    if is_solution:  # otherwise the order only places the vertices
        canvas.line([*points.values(), points[cycle[0]]], GREEN, 3)
    for index, vertex in enumerate(cycle if n <= 100 else ()):
        canvas.dot(*points[vertex], 5, ORANGE if index == 0 else GREEN)
        x, y = place(index, radius + 15)
        anchor = "start" if x > middle + radius / 3 else "end" if x < middle - radius / 3 else "middle"
        canvas.text(x, y, names[vertex][:20], 12 if n <= 60 else 9, anchor)
    return canvas.svg()


def sketch_graph(graph: Graph) -> str:
    return draw_cycle(range(graph.n), graph.edges, list(map(str, range(graph.n))), is_solution=False)


FIRST_FILLS = (BLUE, ORANGE, GREEN, PINK, SKY, RED)


def draw_coloring(colors: Sequence[int], edges: Iterable[Edge], names: Sequence[str]) -> str:
    """Draw the vertices on a circle, with those of one colour side by side, and the edges as chords."""
    n, rank = len(colors), {color: index for index, color in enumerate(sorted(set(colors)))}
    radius = 320 if n > 20 else 200
    middle = radius + 40 + 7 * min(20, max(map(len, names)))
    canvas = Canvas(2 * middle, 2 * middle)
    # An empty place separates each colour from the next.
    places = n + len(rank)
    order = sorted(range(n), key=colors.__getitem__)
    angles = {vertex: tau * (index + rank[colors[vertex]]) / places for index, vertex in enumerate(order)}

    def point(vertex: int, distance: float = radius) -> tuple[float, float]:
        return middle + distance * sin(angles[vertex]), middle - distance * cos(angles[vertex])

    chords = sorted(set(map(undirected, edges)))
    for u, v in chords:
        canvas.line((point(u), point(v)), GREY, min(1, 300 / len(chords)))
    size = max(3, min(11, 0.45 * tau * radius / places))
    for vertex, color in enumerate(colors):
        fill = _fill(rank[color])
        canvas.dot(*point(vertex), size, fill)
        if n <= 100:
            canvas.text(*point(vertex), str(color)[:3], size, fill="white" if fill in (BLUE, GREEN, RED) else INK)
            x, y = point(vertex, radius + size + 11)
            anchor = "start" if x > middle + radius / 3 else "end" if x < middle - radius / 3 else "middle"
            canvas.text(x, y, names[vertex][:20], 12 if n <= 60 else 9, anchor)
    return canvas.svg()


def _fill(rank: int) -> str:
    if rank < len(FIRST_FILLS):
        return FIRST_FILLS[rank]
    hue = rank * 0.382 % 1  # steps of the golden angle keep successive hues far apart
    return "#" + "".join(f"{round(255 * part):02X}" for part in hls_to_rgb(hue, 0.7, 0.7))


MAP_SIDE, MAP_MARGIN, MAP_TITLE = 720, 30, 20
MOST_NAMES, MOST_LEGS = 60, 30
Point = tuple[float, float]


def draw_round_trip(tour: Solution, legs: Sequence[int], on_map: Sequence[Point], notation: Notation) -> str:
    """Draw a round trip on a map, or as a ring if its cities have no places there."""
    n = len(tour)
    has_names = n <= MOST_NAMES
    names = [notation.name(city)[:20] for city in tour]
    places = _fitted(on_map or _on_ring(n))
    left = MAP_MARGIN + (7 * max(map(len, names)) if has_names else 0)
    width, height = map(max, zip(*places))
    canvas = Canvas(max(360, width + 2 * left), height + 2 * MAP_MARGIN + MAP_TITLE)
    places = [(left + x, MAP_TITLE + MAP_MARGIN + y) for x, y in places]
    title = f"{counted(n, 'city', 'cities')}, length {notation.number(sum(legs))}"
    canvas.text(MAP_MARGIN, MAP_TITLE, title if on_map else f"{title}, clockwise and not to scale", 14, "start")
    canvas.line([*places, places[0]], BLUE, 2 if has_names else 1)
    for x, y in places:
        canvas.dot(x, y, 4 if has_names else 1.5, BLUE)
    canvas.dot(*places[0], 6, ORANGE)
    for name, (x, y) in zip(names if has_names else (), places):
        is_right, is_low = x >= left + width / 2, y > MAP_TITLE + MAP_MARGIN + height / 2
        canvas.text(x + (7 if is_right else -7), y + (9 if is_low else -9), name, 12, "start" if is_right else "end")
    if not on_map and 2 < n <= MOST_LEGS:
        for leg, (x, y), (u, v) in zip(legs, places, [*places[1:], places[0]]):
            # Inside the ring, beside the middle of the leg.
            inward = 20 / abs(complex(u - x, v - y))
            canvas.text((x + u) / 2 - inward * (v - y), (y + v) / 2 + inward * (u - x), notation.number(leg), fill=GREY)
    return canvas.svg()


def _on_ring(n: int) -> list[Point]:
    return [(sin(tau * step / n), -cos(tau * step / n)) for step in range(n)]


def _fitted(places: Sequence[Point]) -> list[Point]:
    """Move and scale the places into a square of side MAP_SIDE, keeping their shape."""
    xs, ys = zip(*places)
    left, top = min(xs), min(ys)
    extent = max(max(xs) - left, max(ys) - top) or 1
    return [((x - left) / extent * MAP_SIDE, (y - top) / extent * MAP_SIDE) for x, y in places]


GANTT_LEFT, GANTT_TOP, GANTT_WIDTH, GANTT_ROW = 110, 44, 900, 30


class GanttBar(NamedTuple):
    start: int
    end: int
    job: int
    name: str


def draw_gantt(rows: Mapping[str, Sequence[GanttBar]]) -> str:
    """Draw a row of bars under each name. A bar has its job's colour, and its name where that fits."""
    makespan = max((bar.end for bars in rows.values() for bar in bars), default=0)
    bottom = GANTT_TOP + GANTT_ROW * len(rows)
    canvas = Canvas(GANTT_LEFT + GANTT_WIDTH + 50, bottom + 36)

    def x(time: int) -> float:
        return GANTT_LEFT + GANTT_WIDTH * time / max(makespan, 1)

    canvas.text(GANTT_LEFT, 20, f"Makespan {makespan}. Each colour is a job.", 14, "start")
    for time in range(0, makespan + 1, _tick(makespan)):
        canvas.line([(x(time), GANTT_TOP), (x(time), bottom + 4)], PALE)
        canvas.text(x(time), bottom + 16, f"{time:.6g}", 11)
    for row, (name, bars) in enumerate(rows.items()):
        top = GANTT_TOP + GANTT_ROW * row
        canvas.text(GANTT_LEFT - 10, top + GANTT_ROW / 2, name, anchor="end")
        for start, end, job, label in bars:
            width = x(end) - x(start)
            canvas.box(x(start), top + 3, width, GANTT_ROW - 6, _job_fill(job), "white" if width > 3 else "none")
            if width > 6.5 * len(label) + 2:
                canvas.text(x(start) + width / 2, top + GANTT_ROW / 2, label, 11)
            elif start == end:
                canvas.dot(x(start), top + 2, 2.5, _job_fill(job), INK)
    canvas.line([(x(makespan), GANTT_TOP - 4), (x(makespan), bottom + 4)], INK)
    return canvas.svg()


def _tick(makespan: int) -> int:
    """Return the least round step that divides the axis into at most 12 parts."""
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    return int(next(step for step in steps if 12 * step >= makespan))


def _job_fill(job: int) -> str:
    """Return a light colour. Steps of the golden ratio keep the hues of any number of jobs apart."""
    channels = hls_to_rgb((0.57 + 0.618 * job) % 1, (0.66, 0.8)[job % 2], 0.62)
    return "#" + "".join(f"{round(255 * channel):02X}" for channel in channels)
