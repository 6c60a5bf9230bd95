"""An instance has one answer, through every format that can hold it.

Where a file is a question, one of the offered options gives that answer. So if only one is offered, it is right.
The answers are worked out here, from the numbers, by trying everything.
"""

import json
import math
import os
from fractions import Fraction
from itertools import combinations, pairwise, permutations, product
from random import Random

import networkx
import pytest
from files import offers, read_path, workbook
from support import brute_answer

from backbench import InputError

ROUNDS = int(os.environ.get("BACKBENCH_FUZZ", 3000)) // 200


def lines(*rows, mark=" "):
    return "".join(mark.join(map(str, row)) + "\n" for row in rows)


def table(*rows):
    return lines(*rows, mark=",")


def amounts(rng, count, places, least=1):
    return [
        rng.randint(least, 30 * 10**places) / 10**places if places else rng.randint(least, 30) for _ in range(count)
    ]


def subset_totals(numbers):
    return [
        sum(Fraction(str(x)) * bit for x, bit in zip(numbers, bits)) for bits in product((0, 1), repeat=len(numbers))
    ]


def knapsack(rng):
    n, places = rng.randint(2, 5), rng.choice((0, 0, 2))
    weights, values, (capacity,) = amounts(rng, n, places), amounts(rng, n, places), amounts(rng, 1, places)
    subsets = zip(subset_totals(weights), subset_totals(values))
    rows = [["capacity", capacity], ["value", "weight"], *zip(values, weights)]
    return max(value for weight, value in subsets if weight <= Fraction(str(capacity))), [
        json.dumps({"weights": weights, "values": values, "capacity": capacity}),
        table(*rows),
        workbook(rows),
        lines([n, capacity], *zip(values, weights)),
        lines([capacity], [n], *zip(weights, values)),
        lines([n, capacity], weights, values),
        lines([1], [n, capacity], *zip(weights, values)),
    ]


def loading(rng):
    n, places = rng.randint(3, 5), rng.choice((0, 0, 1))
    weights, ships = amounts(rng, n, places), [x + 20 for x in amounts(rng, 2, 0)]
    loads = subset_totals(weights)
    return max((load for load in loads if load <= ships[0] and loads[-1] - load <= ships[1]), default="no"), [
        json.dumps({"weights": weights, "capacities": ships}),
        table(["capacity", *ships], ["weight"], *zip(weights)),
        lines([n, *ships], weights),
        lines([n, *ships, *weights]),
        lines([n], ships, weights),
        lines([*ships, n], weights),
        lines(ships, [n], *zip(weights)),
        lines([n], weights, ships),
        lines(ships, weights),
        lines(weights, ships),
        lines([n, *ships], weights, [2, 9, 9], [4, 5]),
        lines([2], [*ships, n], weights, [9, 9, 2], [4, 5]),
        lines([n, *ships], weights, [2, 9, 9], [4, 5], [0, 0, 0]),
    ]


def shortest(n, distance):
    return min(sum(distance(u, v) for u, v in pairwise((0, *rest, 0))) for rest in permutations(range(1, n)))


def flat_map(rng):
    n, width, places = rng.randint(4, 6), 10 ** rng.randint(-1, 6), rng.choice((0, 2, 5))
    points = [[round(rng.uniform(-width, width), places + 2 * (width < 10)) for _ in "xy"] for _ in range(n)]
    named = [[f"Stop {city}", *point] for city, point in enumerate(points)]
    return pytest.approx(shortest(n, lambda u, v: math.dist(points[u], points[v])), rel=2e-4), [
        json.dumps({"points": points}),
        table(["name", "x", "y"], *named),
        workbook([["name", "x", "y"], *named]),
        table(*named),
        lines(*points),
        lines([n], *([city, *point] for city, point in enumerate(points, 1))),
    ]


def globe(rng):
    n, north, east = rng.randint(4, 5), rng.choice((-40, 10, 60)), rng.choice((-120, -9, 20, 150))
    points = [[round(north + rng.uniform(0, 9), 2), round(east + rng.uniform(0, 9), 2)] for _ in range(n)]
    angles = [map(math.radians, point) for point in points]
    in_space = [(math.cos(a) * math.cos(b), math.cos(a) * math.sin(b), math.sin(a)) for a, b in angles]
    kilometres = shortest(n, lambda u, v: 2 * 6371 * math.asin(math.dist(in_space[u], in_space[v]) / 2))
    return pytest.approx(kilometres, abs=0.003), [
        json.dumps({"points": points, "metric": "GREAT_CIRCLE"}),
        table(["lng", "lat"], *(point[::-1] for point in points)),
        table(["Ort", "Breite", "Länge"], *([name, *point] for name, point in zip("ABCDE", points))),
        lines(*(["North", name, *point[::-1]] for name, point in zip("ABCDE", points)), mark="\t"),
        lines(*points),
    ]


def distances(rng):
    n, places = rng.randint(4, 5), rng.choice((0, 2))
    matrix = [[0 if u == v else x for v, x in enumerate(amounts(rng, n, places))] for u in range(n)]
    names, keywords = "abcde"[:n], f"TYPE: ATSP\nDIMENSION: {n}\nEDGE_WEIGHT_TYPE: EXPLICIT\n"
    return shortest(n, lambda u, v: Fraction(str(matrix[u][v]))), [
        json.dumps({"matrix": matrix}),
        lines(*matrix),
        lines([n], *matrix),
        table(["", *names], *([name, *row] for name, row in zip(names, matrix))),
        table(["from", "to", "km"], *([names[u], names[v], matrix[u][v]] for u, v in permutations(range(n), 2))),
        f"{keywords}EDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION\n{lines(*matrix)}",
    ]


def jobshop(rng):
    routes = [rng.sample(range(3), 3) for _ in range(2)]
    times = [[rng.randint(1, rng.choice((3, 30))) for _ in route] for route in routes]
    jobs, machines = [list(zip(*job)) for job in zip(routes, times)], ["Saw", "Drill", "Paint"]

    def makespan(turns):
        ready, free, left = [0, 0], [0, 0, 0], list(map(iter, jobs))
        for job in turns:
            machine, time = next(left[job])
            ready[job] = free[machine] = max(ready[job], free[machine]) + time
        return max(ready)

    pairs, from_one = [sum(job, ()) for job in jobs], [[machine + 1 for machine in route] for route in routes]
    steps = [["AB"[job], step, machines[m], time] for job in (0, 1) for step, (m, time) in enumerate(jobs[job])]
    by_machine = [[name, *(dict(job)[machine] for machine in range(3))] for name, job in zip("AB", jobs)]
    named_routes = [[name, *(machines[machine] for machine in route)] for name, route in zip("AB", routes)]
    return min(map(makespan, set(permutations((0, 0, 0, 1, 1, 1))))), [
        json.dumps({"jobs": jobs}),
        lines([2, 3], *pairs),
        lines(["instance a"], [2, 3], *pairs, ["instance b"], [1, 1], [0, 1]),
        lines(*pairs),
        lines(*([x for pair in job for x in pair[::-1]] for job in jobs)),
        lines([2, 3], *times, *from_one),
        lines(*times, *from_one),
        table(["job", "step", "machine", "duration"], *rng.sample(steps, 6)),
        workbook(Times=times, Machines=from_one),
        workbook(Routes=named_routes, Durations=[["Job", *machines], *by_machine]),
    ]


def queens(rng):
    n = rng.randint(4, 6)
    fixed = [(row, rng.randrange(n)) for row in rng.sample(range(n), rng.randint(1, 2))]
    boards = (set(enumerate(columns)) for columns in permutations(range(n)))
    peaceful = (board for board in boards if all(abs(a - c) != abs(b - d) for (a, b), (c, d) in combinations(board, 2)))

    def picture(queen, empty):
        return [[queen if (row, column) in fixed else empty for column in range(n)] for row in range(n)]

    return sum(board >= set(fixed) for board in peaceful), [
        json.dumps({"n": n, "fixed": fixed}),
        lines([n], [len(fixed)], *fixed),
        lines([n, len(fixed)], *fixed),
        lines([n], *fixed),
        lines([n, *(x + 1 for square in fixed for x in square)]),
        f"language ESSENCE' 1.0\n$ ours\nletting n be {n}\nletting init = {json.dumps(fixed)}\n",
        lines(*picture("Q", ".")),
        lines([n], *picture("Q", "-"), mark=""),
        lines(*picture(1, 0), mark=rng.choice(("", " ", ","))),
        table(*picture("Q", "")),
    ]


def graph_files(n, edges):
    graph = networkx.empty_graph(n)
    graph.add_edges_from(edges)
    preamble = f"p edge {n} {len(edges)}\n"
    half = bytes(sum(0x80 >> v for v in graph[u] if v <= u) for u in range(n))
    return [
        preamble + lines(*(("e", u + 1, v + 1) for u, v in edges)),
        f"{len(preamble)}\n{preamble}".encode() + half,
        lines([n, len(edges)], *edges),
        table(["from", "to"], *(["abcdef"[v] for v in edge] for edge in edges)),
        lines(*networkx.to_numpy_array(graph, dtype=int).tolist()),
        "\n".join(networkx.generate_graphml(graph)),
    ]


def connected(rng):
    n = rng.randint(4, 6)
    tree = {(rng.randrange(v), v) for v in range(1, n)}
    return n, sorted(tree | {edge for edge in combinations(range(n), 2) if rng.random() < 0.4})


def coloring(rng):
    n, edges = connected(rng)
    proper = (k for k in range(1, 7) for c in product(range(k), repeat=n) if all(c[u] != c[v] for u, v in edges))
    with_loop = [*edges, (rng.randrange(n),) * 2]
    return next(proper), [json.dumps({"n": n, "edges": edges}), *graph_files(n, rng.choice((edges, with_loop)))]


def hamilton(rng):
    n, edges = connected(rng)
    has_cycle = shortest(n, lambda u, v: (min(u, v), max(u, v)) not in edges) == 0
    return "yes" if has_cycle else "no", [json.dumps({"n": n, "edges": edges}), *graph_files(n, edges)]


def answers(problem, path):
    """The answer to the file's first instance, or else those that the options in its question give."""
    try:
        cases = read_path(problem, path).cases[:1]
    except InputError as question:
        complete = [options for options in offers(question) if not {"VALUE", "A,B"} & set(options.values())]
        cases = [read_path(problem, path, **options).cases[0] for options in complete]
    return [case.notation.answer(brute_answer(case.instance)) for case in cases]


@pytest.mark.parametrize("make", [knapsack, loading, flat_map, globe, distances, jobshop, queens, coloring, hamilton])
def test_one_answer_through_every_format(tmp_path, make):
    rng, path = Random(make.__name__), tmp_path / "a"
    problem = "tsp" if make in (flat_map, globe, distances) else make.__name__
    for _ in range(ROUNDS):
        right, files = make(rng)
        unasked = set()
        for content in files:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            given = answers(problem, path)
            assert right in [word if word.isalpha() else Fraction(word) for word in given], (content, given)
            unasked.update(given if len(given) == 1 else ())
        assert len(unasked) == 1, files
