"""Draws search trees side by side, as SVG. Each is unfolded level by level for as long as it fits."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from backbench.core.canvas import GREEN, GREY, INK, PALE, RED, Canvas
from backbench.core.records import Tree

MAX_LEAVES = 110
WIDTH, HEIGHT, TOP, GUTTER = 720, 440, 60, 110


@dataclass(eq=False)
class Branch:
    depth: int
    nodes: int
    solutions: int
    children: list["Branch"] = field(default_factory=list)
    unfolded: bool = False

    @property
    def shown(self) -> list["Branch"]:
        return self.children if self.unfolded else []


def _root(tree: Tree) -> Branch:
    """Build the branches under an artificial root, as a solver may report several nodes at its top level."""
    root = Branch(-1, sum(tree.profile) + 1, 0)
    path = [root]
    for node in tree.nodes:
        while path[-1].depth >= node.depth:
            path.pop()
        path[-1].children.append(branch := Branch(*node))
        path.append(branch)
    return root


def _unfold(root: Branch) -> None:
    """Unfold the tree level by level: a whole level if it fits, or else only the branches that lead to solutions."""
    level, room = [root], MAX_LEAVES - 1
    while level:
        for branch in level:
            _fold_the_rest(branch)
        parents = [branch for branch in level if branch.children]
        for chosen in (parents, [branch for branch in parents if branch.solutions], []):
            if (more := sum(len(branch.children) - 1 for branch in chosen)) <= room:
                break
        for branch in chosen:
            branch.unfolded = True
        level, room = [child for branch in chosen for child in branch.children], room - more


def _fold_the_rest(branch: Branch) -> None:
    """Merge the children that were not recorded, or that could never fit, into one folded branch."""
    kept = branch.children = branch.children[: MAX_LEAVES - 1]
    if kept and (hidden := branch.nodes - 1 - sum(child.nodes for child in kept)):
        kept.append(Branch(kept[0].depth, hidden, max(0, branch.solutions - sum(child.solutions for child in kept))))


def _walk(root: Branch) -> Iterator[Branch]:
    waiting = list(reversed(root.shown))
    while waiting:
        yield (branch := waiting.pop())
        waiting += reversed(branch.shown)


def draw_trees(trees: Mapping[str, Tree]) -> str:
    deepest = max(len(tree.profile) for tree in trees.values()) - 1
    canvas = Canvas((WIDTH + GUTTER + 20) * len(trees), TOP + HEIGHT + 80)
    for index, (name, tree) in enumerate(trees.items()):
        _draw(canvas, (WIDTH + GUTTER + 20) * index, name, tree, HEIGHT / max(deepest, 1))
    y = TOP + HEIGHT + 58
    canvas.dot(GUTTER, y, 4.5, GREEN)
    _cross(canvas, GUTTER + 90, y)
    for x, solutions in ((GUTTER + 190, 0), (GUTTER + 290, 1)):
        _wedge(canvas, x, y - 7, 14, 5, solutions)
    for x, meaning in (
        (10, "solution"),
        (100, "dead end"),
        (200, "folded part"),
        (300, "folded part with solutions; longer holds more nodes"),
    ):
        canvas.text(GUTTER + x, y, meaning, anchor="start")
    return canvas.svg()


def _draw(canvas: Canvas, left: float, name: str, tree: Tree, level: float) -> None:
    canvas.text(left + GUTTER, 18, f"{name}: {sum(tree.profile):,} nodes", 16, "start")
    canvas.text(left + 40, TOP - 22, "depth", 11, "end", GREY)
    canvas.text(left + GUTTER - 12, TOP - 22, "nodes", 11, "end", GREY)
    for depth in range(0, len(tree.profile), int(14 / level) + 1):
        y = TOP + depth * level
        canvas.text(left + 40, y, str(depth), 11, "end", GREY)
        canvas.text(left + GUTTER - 12, y, f"{tree.profile[depth]:,}", 11, "end")
        canvas.line(((left + GUTTER, y), (left + GUTTER + WIDTH, y)), PALE, 0.5)

    _unfold(root := _root(tree))
    branches = list(_walk(root))
    leaves = [branch for branch in branches if not branch.shown]
    gap = WIDTH / len(leaves)
    x = {leaf: left + GUTTER + (index + 0.5) * gap for index, leaf in enumerate(leaves)}
    for branch in reversed(branches):
        if branch.shown:
            x[branch] = (x[branch.shown[0]] + x[branch.shown[-1]]) / 2
        for child in branch.shown:
            ends = [(x[each], TOP + each.depth * level) for each in (branch, child)]
            canvas.line(ends, GREEN if child.solutions else GREY, 1.3 if child.solutions else 0.7)
    most = max(leaf.nodes for leaf in leaves)
    for branch in branches:
        y = TOP + branch.depth * level
        if branch.nodes > 1 and not branch.shown:
            length = max(8, 0.9 * (TOP + HEIGHT - y) * branch.nodes / most)
            _wedge(canvas, x[branch], y, length, min(12, 0.45 * gap), branch.solutions)
        elif branch.solutions > sum(child.solutions for child in branch.shown):
            canvas.dot(x[branch], y, 4.5, GREEN)
        elif branch.shown:
            canvas.dot(x[branch], y, min(2, level / 3), INK)
        else:
            _cross(canvas, x[branch], y)


def _cross(canvas: Canvas, x: float, y: float) -> None:
    for slope in (-2.6, 2.6):
        canvas.line(((x - 2.6, y - slope), (x + 2.6, y + slope)), RED, 1.4)


def _wedge(canvas: Canvas, x: float, y: float, length: float, half: float, solutions: int) -> None:
    corners = ((x, y), (x - half, y + length), (x + half, y + length), (x, y))
    canvas.line(corners, GREEN if solutions else GREY, 0.7, fill="#B3E2D5" if solutions else PALE)
