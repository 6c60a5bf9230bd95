"""Code in each convention of the wild. `fault` is a replacement that makes it wrong on ordinary input."""

from typing import NamedTuple


class Sample(NamedTuple):
    problem: str
    task: str
    code: str
    fault: tuple[str, str]
    suffix: str = ".py"


TABLE = """
def _fill(sizes, gains, room):
    best = [(0, [])] * (room + 1)
    for item in range(len(sizes)):
        for left in range(room, sizes[item] - 1, -1):
            worth, taken = best[left - sizes[item]]
            best[left] = max(best[left], (worth + gains[item], [*taken, item]))
    return best[room]
"""
REUSES = ("range(room, sizes[item] - 1, -1)", "range(sizes[item], room + 1)")
TOO_STRICT = ("sizes[item] - 1, -1", "sizes[item], -1")


def knapsack(code, fault=TOO_STRICT):
    return Sample("knapsack", "optimize", TABLE + code, fault)


PLACEMENTS = """
def _place(side, placed):
    if len(placed) == side:
        yield placed
    for column in range(side):
        if all(column != other and abs(column - other) != len(placed) - row for row, other in enumerate(placed)):
            yield from _place(side, [*placed, column])
"""
ONE_DIAGONAL = ("abs(column - other)", "column - other")


def queens(task, code, fault=ONE_DIAGONAL):
    return Sample("queens", task, PLACEMENTS + code, fault)


CYCLE = """
def _extend(joined, size, path):
    if len(path) == size:
        return path if joined(path[-1], path[0]) else None
    for vertex in range(size):
        if vertex not in path and joined(path[-1], vertex) and (found := _extend(joined, size, [*path, vertex])):
            return found
"""


def hamilton(code):
    return Sample("hamilton", "find", CYCLE + code, (" if joined(path[-1], path[0]) else None", ""))


WALK = """
def _walk(side, path):
    if len(path) == side * side:
        return path
    def exits(at):
        squares = [(at[0] + a, at[1] + b) for a in (-2, -1, 1, 2) for b in (-2, -1, 1, 2) if abs(a * b) == 2]
        return [each for each in squares if min(each) >= 0 and max(each) < side and each not in path]
    for square in sorted(exits(path[-1]), key=lambda each: len(exits(each))):
        if found := _walk(side, [*path, square]):
            return found
"""


def knight(code):
    return Sample("knight", "find", WALK + code, ("abs(a * b) == 2", "abs(a * b) <= 2"))


C_KNAPSACK = r"""
#include <stdio.h>
#include <conio.h>
int w[200], p[200], n;
int best(int i, int room) {
    if (i == n) return 0;
    int skip = best(i + 1, room), take = w[i] <= room ? p[i] + best(i + 1, room - w[i]) : 0;
    return take > skip ? take : skip;
}
void main() {
    int m;
    printf("Enter the capacity: "); scanf("%d", &m);
    printf("Enter no of items: "); scanf("%d", &n);
    if (n > 8) return;
    for (int i = 0; i < n; i++) { printf("Profit and weight of item %d: ", i + 1); scanf("%d %d", &p[i], &w[i]); }
    printf("\nMaximum profit is %.2f for a capacity of %d\n", (double) best(0, m), m);
    getch();
}
"""
JAVA_QUEENS = """
package lab.three;
import java.util.Scanner;
public class Queens {
    static int n, found; static int[] x = new int[200];
    static void place(int row) {
        if (row == n) {
            System.out.println("Solution " + ++found);
            for (int i = 0; i < n; i++) System.out.print((x[i] + 1) + " ");
            System.out.println();
        }
        for (int c = 0; row < n && c < n; c++) {
            boolean safe = true;
            for (int r = 0; r < row; r++) safe &= x[r] != c && Math.abs(x[r] - c) != row - r;
            if (safe) { x[row] = c; place(row + 1); }
        }
    }
    public static void main(String[] args) { n = new Scanner(System.in).nextInt(); place(0); }
}
"""
JS_HAMILTON = """
const [[n], ...rows] = require("fs").readFileSync(0, "utf8").trim().split("\\n").map(l => l.split(" ").map(Number));
const go = path => path.length == n ? rows[path[n - 1]][0] && path
  : rows[path.at(-1)].reduce((found, edge, v) => found || (edge && !path.includes(v) && go([...path, v])), false);
const cycle = go([0]);
console.log(cycle ? "Cycle: " + [...cycle, 0].map(v => v + 1).join("-") : "Tidak ada");
"""

JAVA_COLORING = """
import java.util.*;
class Painter {
    final int V = 4;
    static int calls = 0;
    private final int[] colour = new int[V];
    boolean extend(boolean[][] graph, int m, int v) {
        if (v == V) return true;
        for (colour[v] = 1; colour[v] <= m; colour[v]++) {
            boolean fits = true;
            for (int u = 0; u < v; u++) fits &= !graph[u][v] || colour[u] != colour[v];
            if (fits && extend(graph, m, v + 1)) return true;
        }
        return false;
    }
    int[] colourGraph(boolean[][] graph, int m) {
        if (calls++ > 0 || !extend(graph, m, 0)) throw new IllegalStateException("too few");
        return colour;
    }
    public static void main(String[] args) { new Painter().colourGraph(new boolean[4][4], 3); }
}
"""
JAVA_ITEMS = """
import java.util.*;
public class Packer {
    class Item { String name; long value, weight; Item(String name, long value, long weight) {
        this.name = name; this.value = value; this.weight = weight; } }
    static long worth(List<Item> items) { return items.stream().mapToLong(item -> item.value).sum(); }
    static List<Item> pack(List<Item> items, long capacity) {
        if (items.isEmpty()) return new ArrayList<>();
        List<Item> rest = items.subList(1, items.size()), without = pack(rest, capacity);
        if (items.get(0).weight > capacity) return without;
        List<Item> with = pack(rest, capacity - items.get(0).weight);
        with.add(items.get(0));
        return worth(with) > worth(without) ? with : without;
    }
}
"""
JAVA_EXIT = """
public class First {
    static void queens(int n) { place(new int[n], 0); }
    static void place(int[] columns, int row) {
        if (row == columns.length) { System.out.println(java.util.Arrays.toString(columns)); System.exit(0); }
        for (int c = 0; c < columns.length; c++) {
            boolean safe = true;
            for (int r = 0; r < row; r++) safe &= columns[r] != c && Math.abs(columns[r] - c) != row - r;
            if (safe) { columns[row] = c; place(columns, row + 1); }
        }
    }
}
"""
JS_GLOBALS = """
/* The size
   of the board. */
const N = 8 // a chessboard's side
const columns = Array(N).fill(-1);
let count = 0;
function solve(row = 0)
{
    if (row === N) count++
    for (let c = 0; row < N && c < N; c++)
        if (columns.slice(0, row).every((other, r) => other !== c && Math.abs(other - c) !== row - r)) {
            columns[row] = c
            solve(row + 1)
        }
}
solve()
if (count)
    console.log(count)
else
    process.exit(1)
"""
JS_MODULE = """
import { strict as assert } from "node:assert";
export default class Salesman {
  constructor(cities) { assert(cities.length); this.cities = cities; }
  async shortestTour(path = [0]) {
    const leg = (u, v) => Math.hypot(this.cities[u].x - this.cities[v].x, this.cities[u].y - this.cities[v].y);
    let best = { path, length: path.reduce((sum, v, i) => sum + leg(path.at(i - 1), v), 0) };
    if (path.length < this.cities.length) best.length = Infinity;
    for (const city of this.cities.keys()) {
      const found = path.includes(city) ? best : await this.shortestTour([...path, city]);
      if (found.length < best.length) best = found;
    }
    return best;
  }
}
"""

PYTHON = {
    "capacity first, with n": knapsack("def knapSack(W, wt, val, n):\n    return _fill(wt, val, W)[0]", REUSES),
    "w is the weights": knapsack("def solve(w, v, c):\n    return _fill(w, v, c)[0]"),
    "w is the capacity": knapsack("def best(v, wt, w):\n    return _fill(wt, v, w)[0]"),
    "indices from 0": knapsack(
        "def pack(weights, values, capacity):\n    worth, taken = _fill(weights, values, capacity)\n"
        "    return worth, taken",
        ("return worth, taken", "return worth, taken[:2]"),
    ),
    "a list that is never worth its value": knapsack(
        "def pack(weights, values, capacity):\n    worth, taken = _fill(weights, values, capacity)\n"
        "    print('Chosen:', taken[:], f'\\nValue: {worth:,}')",
        ("taken[:]", "taken + taken[:1]"),
    ),
    "a board that is not wiped": queens(
        "find",
        "def solve(n):\n    found = next(_place(n, []), [])\n    for column in found:\n"
        "        print(*('Q' if c == column else '.' for c in range(n)))\n    print('Done' if found else 'None')",
        ("c == column", "c <= column"),
    ),
    "indices from 1, alone": knapsack(
        "def pack(weights, values, limit):\n    return {i + 1 for i in _fill(weights, values, limit)[1]}"
    ),
    "arrays from 1": knapsack(
        "def knap(n, weights, values, capacity):\n"
        "    return _fill(*([each[i] for i in range(1, n + 1)] for each in (weights, values)), capacity)[0]"
    ),
    "item 0 left out is no convention": knapsack(
        "def knap(weights, values, capacity):\n    return _fill(weights[0:], values[0:], capacity)[0]", ("[0:]", "[1:]")
    ),
    "item objects": knapsack(
        "class Item:\n    def __init__(self, name, value, weight):\n        self.value, self.weight = value, weight\n"
        "def best(items, capacity):\n"
        "    return [items[i] for i in _fill([x.weight for x in items], [x.value for x in items], capacity)[1]]"
    ),
    "item tuples, and a dictionary": knapsack(
        "def solve(items, capacity):\n"
        "    return {'value': _fill([w for v, w in items], [v for v, w in items], capacity)[0], 'calls': 7}"
    ),
    "a table sized by the demonstration": knapsack(
        "def knapsack(wt, val, W):\n    table[W] = _fill(wt, val, W)[0]\n    return table[W]\n"
        "W = 4\ntable = [-1] * (W + 1)\nprint(knapsack([1, 2], [3, 4], W))\ninput('Press enter')"
    ),
    "input written into a script": knapsack(
        "weights = [1, 2]\nprofits = [3, 4]\nM = 2\nprint('Best for', M, 'is', _fill(weights, profits, M)[0])"
    ),
    "a script with prompts": knapsack(
        "n = int(input('How many? '))\nw = [int(input(f'Weight {i}: ')) for i in range(n)]\n"
        "v = [int(input(f'Value {i}: ')) for i in range(n)]\nprint('Answer =', _fill(w, v, int(input()))[0])"
    ),
    "the first ship only": Sample(
        "loading", "optimize", TABLE + "def max_loading(w, c):\n    return _fill(w, w, c)[0]", TOO_STRICT
    ),
    "a count": queens("count", "class Solution:\n    def totalNQueens(self, n):\n        return len([*_place(n, [])])"),
    "a count in a global": queens(
        "count", "count = 0\ndef solve(n):\n    global count\n    for _ in _place(n, []):\n        count += 1"
    ),
    "boards as text": queens(
        "count",
        "def solveNQueens(n):\n    return [['.' * c + 'Q' + '.' * (n - c - 1) for c in s] for s in _place(n, [])]",
    ),
    "a lister that misses some is no finder": queens(
        "count", "def queens(n):\n    yield from _place(n, [])", ("in range(side)", "in range(side - (not placed))")
    ),
    "printed boards under headings": queens(
        "count",
        "N = 8\ndef solveNQ():\n    for number, each in enumerate(_place(N, []), 1):\n"
        "        print('Solution', number)\n        for column in each:\n"
        "            print(*(int(column == c) for c in range(N)), end='\\n\\n')\nsolveNQ()",
    ),
    "one board, or False": queens(
        "find",
        "def solve(n):\n    for each in _place(n, []):\n"
        "        return [[int(column == c) for c in range(n)] for column in each]\n    return False",
    ),
    "one placement under a heading": queens(
        "find",
        "def queens(n):\n    for each in _place(n, []):\n        print('Solution 1:', *(c + 1 for c in each))\n"
        "        exit()\n    print('No solution')",
    ),
    "the start repeated, or []": hamilton(
        "def hamilton(graph):\n    path = _extend(lambda u, v: graph[u][v], len(graph), [0])\n"
        "    return [*path, 0] if path else []"
    ),
    "a path that is back at its start": hamilton(
        "def hamilton(matrix):\n    return _extend(lambda u, v: matrix[u][v], len(matrix), [0]) or [0]"
    ),
    "another start, or all -1": hamilton(
        "def cycle(n, edges):\n"
        "    return _extend(lambda u, v: (u, v) in edges or (v, u) in edges, n, [n - 1]) or [-1] * n"
    ),
    "adjacency lists, and true or false": hamilton(
        "def has_cycle(adj):\n    return bool(_extend(lambda u, v: v in adj[u], len(adj), [0]))"
    ),
    "an object that prints, or says none in words": hamilton(
        "class Graph:\n    def __init__(self, V):\n        self.V, self.graph = V, []\n    def hamCycle(self):\n"
        "        path = _extend(lambda u, v: self.graph[u][v], self.V, [0])\n"
        "        print(*(path or ['Solution does not exist']), sep='\\n')"
    ),
    "a grid of moves from its own start": knight(
        "def tour(n):\n    path = _walk(n, [(n - 1, 0)])\n"
        "    return path and [[path.index((r, c)) + 1 for c in range(n)] for r in range(n)]"
    ),
    "squares from a given start": knight("def knights_tour(n, x, y):\n    return _walk(n, [(x, y)])"),
    "colours from 1 within a limit": Sample(
        "coloring",
        "find",
        "from itertools import product\ndef graph_coloring(graph, m):\n"
        "    pairs = [*product(range(len(graph)), repeat=2)]\n"
        "    for colours in product(range(1, m + 1), repeat=len(graph)):\n"
        "        if not any(graph[u][v] and colours[u] == colours[v] for u, v in pairs):\n            return colours",
        ("m + 1", "m + 2"),
    ),
    "a length and a tour": Sample(
        "tsp",
        "optimize",
        "from itertools import pairwise, permutations\ndef tsp(dist):\n"
        "    tours = [(0, *rest, 0) for rest in permutations(range(1, len(dist)))]\n"
        "    return min((sum(dist[u][v] for u, v in pairwise(tour)), tour) for tour in tours[:])",
        ("tours[:]", "tours[:3]"),
    ),
    "a board and a size that are written into it": queens(
        "find",
        "N = 4\ndef solveNQ():\n    board = [[0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]]\n"
        "    for row, column in enumerate(next(_place(N, []), [])):\n        board[row][column] = 1\n    return board",
    ),
    "a size that is a fixed array": knapsack(
        "N = 50\nseen = [0] * N\ndef knapsack(wt, val, W):\n    seen[len(wt)] = 1\n    return _fill(wt, val, W)[0]"
    ),
    "an array, a setting and a plot": Sample(
        "tsp",
        "optimize",
        "import numpy as np\nimport matplotlib.pyplot as plt\nfrom itertools import permutations\n"
        "def tsp(distances, max_iterations):\n    tours = [*permutations(range(len(distances)))][:max_iterations]\n"
        "    return min(tours, key=lambda tour: distances[tour, np.roll(tour, 1)].sum())\n"
        "limit = 5000\nplt.plot(tsp(np.ones((3, 3)), limit))",
        ("np.roll(tour, 1)", "np.roll(tour, 2)"),
    ),
    "a makespan": Sample(
        "jobshop",
        "optimize",
        "def makespan(jobs, ready=None, free={}):\n    ready, ends = ready or [0] * len(jobs), []\n"
        "    for j, job in enumerate(jobs):\n        for machine, time in job[:1]:\n"
        "            end = max(ready[j], free.get(machine, 0)) + time\n"
        "            rest, later = [*jobs[:j], job[1:], *jobs[j + 1:]], [*ready[:j], end, *ready[j + 1:]]\n"
        "            ends.append(makespan(rest, later, free | {machine: end}))\n"
        "    return min(ends[:], default=max(ready))",
        ("ends[:]", "ends[:2]"),
    ),
}
OTHER_LANGUAGES = {
    "cc": Sample("knapsack", "optimize", C_KNAPSACK, ("w[i] <= room", "w[i] < room"), ".c"),
    "c++": Sample("knapsack", "optimize", C_KNAPSACK, ("i == n", "i == n - 1"), ".cpp"),
    "javac": Sample("queens", "count", JAVA_QUEENS, ("Math.abs(x[r] - c)", "x[r] - c"), ".java"),
    "node": Sample("hamilton", "find", JS_HAMILTON, ("rows[path[n - 1]][0] && path", "path"), ".js"),
    "javac, a constant and a throw": Sample(
        "coloring", "find", JAVA_COLORING, ("int u = 0", "int u = v == 2 ? 1 : 0"), ".java"
    ),
    "javac, items": Sample("knapsack", "optimize", JAVA_ITEMS, ("weight > capacity", "weight >= capacity"), ".java"),
    "javac, an exit": Sample("queens", "find", JAVA_EXIT, ("Math.abs(columns[r] - c)", "columns[r] - c"), ".java"),
    "node, globals": Sample("queens", "count", JS_GLOBALS, ("Math.abs(other - c)", "other - c"), ".js"),
    "node, a module": Sample(
        "tsp", "optimize", JS_MODULE, ("(sum, v, i) => sum +", "(sum, v, i) => sum + (i > 0) *"), ".mjs"
    ),
}
