"""Draws search trees side by side, as SVG.

A tree is unfolded level by level for as long as it fits. What stays folded is drawn as one mark, with its size.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum

from backbench.core.canvas import BLUE, GREEN, GREY, INK, PALE, RED, Canvas
from backbench.core.records import Notation, Tree, TreeNode

MAX_LEAVES = 110
WIDTH, TOP, GUTTER = 720, 60, 110
LEVEL, LEAST_HEIGHT, MOST_HEIGHT = 36, 440, 900
LABEL_SIZE, LETTER_WIDTH, MAX_LETTERS = 9, 5.4, 14

Point = tuple[float, float]


@dataclass(eq=False)
class Branch:
    node: TreeNode
    children: list["Branch"] = field(default_factory=list)
    unfolded: bool = False
    is_rest: bool = False
    """Whether it stands for all the children of its parent that are not shown."""

    @property
    def shown(self) -> list["Branch"]:
        return self.children if self.unfolded else []


def shown_branches(tree: Tree) -> list[Branch]:
    """Return the branches to draw, in search order."""
    _unfold(root := _root(tree))
    return list(_walk(root))


def _root(tree: Tree) -> Branch:
    """Build the branches under an artificial root, as a solver may report several nodes at its top level."""
    root = Branch(TreeNode(-1, sum(tree.profile) + 1, 0))
    path = [root]
    for node in tree.nodes:
        while path[-1].node.depth >= node.depth:
            path.pop()
        # A cut that names no choice is the end of its node, and is drawn there.
        if node.nodes or node.label or path[-1].node.nodes > 1 or path[-1] is root:
            path[-1].children.append(branch := Branch(node))
            path += [branch] * bool(node.nodes)
    return root


def _unfold(root: Branch) -> None:
    """Unfold the tree level by level: a whole level if it fits, or else only the branches that lead to solutions."""
    level, room = [root], MAX_LEAVES - 1
    while level:
        for branch in level:
            _fold_the_rest(branch)
        parents = [branch for branch in level if branch.children]
        for chosen in (parents, [branch for branch in parents if branch.node.solutions], []):
            if (more := sum(len(branch.children) - 1 for branch in chosen)) <= room:
                break
        for branch in chosen:
            branch.unfolded = True
        level, room = [child for branch in chosen for child in branch.children], room - more


def _fold_the_rest(branch: Branch) -> None:
    """Merge the children that were not recorded, or that could never fit, into one folded branch."""
    kept = branch.children = branch.children[: MAX_LEAVES - 1]
    if kept and (hidden := branch.node.nodes - 1 - sum(child.node.nodes for child in kept)):
        solutions = max(0, branch.node.solutions - sum(child.node.solutions for child in kept))
        kept.append(Branch(TreeNode(kept[0].node.depth, hidden, solutions), is_rest=True))


def _walk(root: Branch) -> Iterator[Branch]:
    waiting = list(reversed(root.shown))
    while waiting:
        yield (branch := waiting.pop())
        waiting += reversed(branch.shown)


class Mark(Enum):
    """What a branch is drawn as, with its words in the legend."""

    SOLUTION = "solution"
    IMPROVING = "improving solution"
    NO_BETTER = "solution, no better"
    PRUNED = "pruned"
    DEAD_END = "dead end"
    FOLDED = "folded (longer holds more)"
    FOLDED_FINDS = "folded, with a new solution"
    INNER = ""


def draw_trees(trees: Mapping[str, Tree], notation: Notation) -> str:
    shown = {name: shown_branches(tree) for name, tree in trees.items()}
    depths = [len(tree.profile) - 1 for tree in trees.values()]
    deepest = max(1, *depths, *(branch.node.depth for branches in shown.values() for branch in branches))
    height = min(max(LEAST_HEIGHT, LEVEL * deepest), MOST_HEIGHT)
    canvas, level = Canvas((WIDTH + GUTTER + 20) * len(trees), TOP + height + 80), height / deepest
    for index, (name, tree) in enumerate(trees.items()):
        left = (WIDTH + GUTTER + 20) * index + GUTTER
        _draw_levels(canvas, left, name, tree, level)
        places = _places(shown[name], left, level)
        _draw_branches(canvas, places, level, TOP + height)
        _draw_labels(canvas, places, level, notation)
    _draw_legend(canvas, {_mark(branch) for branches in shown.values() for branch in branches}, TOP + height + 58)
    return canvas.svg()


def _mark(branch: Branch) -> Mark:
    node, below = branch.node, [child.node for child in branch.shown]
    if branch.is_rest or (node.nodes > 1 and not below):
        return Mark.FOLDED_FINDS if node.solutions else Mark.FOLDED
    if node.solutions > sum(child.solutions for child in below):
        return Mark.SOLUTION if node.value is None else Mark.IMPROVING
    if below:
        return Mark.INNER
    return Mark.NO_BETTER if node.no_better else Mark.PRUNED if node.pruned else Mark.DEAD_END


def _places(branches: list[Branch], left: float, level: float) -> dict[Branch, Point]:
    """Space the leaves evenly, and centre each parent over its children."""
    leaves = [branch for branch in branches if not branch.shown]
    x = {leaf: left + (index + 0.5) * WIDTH / len(leaves) for index, leaf in enumerate(leaves)}
    for branch in reversed(branches):
        if branch.shown:
            x[branch] = (x[branch.shown[0]] + x[branch.shown[-1]]) / 2
    return {branch: (x[branch], TOP + branch.node.depth * level) for branch in branches}


def _draw_levels(canvas: Canvas, left: float, name: str, tree: Tree, level: float) -> None:
    canvas.text(left, 18, f"{name}: {sum(tree.profile):,} nodes", 16, "start")
    canvas.text(left - 70, TOP - 22, "depth", 11, "end", GREY)
    canvas.text(left - 12, TOP - 22, "nodes", 11, "end", GREY)
    for depth in range(0, len(tree.profile), int(14 / level) + 1):
        y = TOP + depth * level
        canvas.text(left - 70, y, str(depth), 11, "end", GREY)
        canvas.text(left - 12, y, f"{tree.profile[depth]:,}", 11, "end")
        canvas.line(((left, y), (left + WIDTH, y)), PALE, 0.5)


def _draw_branches(canvas: Canvas, places: dict[Branch, Point], level: float, bottom: float) -> None:
    for branch, place in places.items():
        for child in branch.shown:
            colour = GREEN if child.node.solutions else GREY if child.node.nodes else "#A6CEE8"
            canvas.line((place, places[child]), colour, 1.3 if child.node.solutions else 0.7)
    leaves = [branch.node for branch in places if not branch.shown]
    most, half = max(1, *(leaf.nodes for leaf in leaves)), 0.45 * WIDTH / len(leaves)
    for branch, (x, y) in places.items():
        if (mark := _mark(branch)) is Mark.INNER:
            canvas.dot(x, y, min(2, level / 3), INK)
        else:
            _draw_mark(canvas, mark, x, y, half, max(8, 0.9 * (bottom - y) * branch.node.nodes / most))


def _draw_mark(canvas: Canvas, mark: Mark, x: float, y: float, half: float, length: float) -> None:
    """Draw a mark about `half` wide on each side. Only a folded part has a `length`."""
    match mark:
        case Mark.SOLUTION | Mark.IMPROVING:
            canvas.dot(x, y, 4.5, GREEN)
        case Mark.NO_BETTER:
            canvas.dot(x, y, min(3.5, half), "white", GREEN)
        case Mark.PRUNED:
            canvas.line(((x - min(5, half), y), (x + min(5, half), y)), BLUE, 3)
        case Mark.DEAD_END:
            for slope in (-2.6, 2.6):
                canvas.line(((x - 2.6, y - slope), (x + 2.6, y + slope)), RED, 1.4)
        case _:
            corners = ((x, y), (x - min(12, half), y + length), (x + min(12, half), y + length), (x, y))
            outline, fill = (GREEN, "#B3E2D5") if mark is Mark.FOLDED_FINDS else (GREY, PALE)
            canvas.line(corners, outline, 0.7, fill=fill)


def _draw_labels(canvas: Canvas, places: dict[Branch, Point], level: float, notation: Notation) -> None:
    """Write each improving solution's value under it, and each choice on its edge, where no other text is in the way.

    The best values go first, and then the choices that lead to solutions. Any other must cover no edge but its own.
    """
    wanted = [
        (x, y + 13, notation.number(branch.node.value), GREEN)
        for branch, (x, y) in reversed(places.items())
        if _mark(branch) is Mark.IMPROVING and branch.node.value is not None
    ]
    spots = {
        child: (0.4 * x + 0.6 * places[child][0], places[child][1] - 0.4 * level)
        for parent, (x, _) in places.items()
        for child in parent.shown
        if level > 2 * LABEL_SIZE
    }
    for branch in sorted(spots, key=lambda branch: not branch.node.solutions):
        (x, y), words = spots[branch], _words(branch.node.label, notation)
        covered = sum(b == y and abs(a - x) < len(words) * LETTER_WIDTH / 2 + 1 for a, b in spots.values())
        if branch.node.solutions or covered == 1:
            wanted.append((x, y, words, INK if branch.node.nodes else BLUE))
    written: list[tuple[float, float, float]] = []
    for x, y, words, colour in wanted:
        half = len(words) * LETTER_WIDTH / 2 + 1
        if words and all(abs(y - b) > LABEL_SIZE or abs(x - a) > half + other + 1 for a, b, other in written):
            written.append((x, y, half))
            canvas.box(x - half, y - LABEL_SIZE / 2, 2 * half, LABEL_SIZE, "white")
            canvas.text(x, y, words, LABEL_SIZE, fill=colour)


def _words(label: tuple[str | int, ...], notation: Notation) -> str:
    named = range(len(notation.names))
    words = "".join(notation.name(part) if isinstance(part, int) and part in named else str(part) for part in label)
    return words if len(words) <= MAX_LETTERS else words[: MAX_LETTERS - 1] + "…"


def _draw_legend(canvas: Canvas, marks: set[Mark], y: float) -> None:
    x = 20.0
    for mark in Mark:
        if mark in marks and mark.value:
            _draw_mark(canvas, mark, x, y - 6 * (mark in (Mark.FOLDED, Mark.FOLDED_FINDS)), 5, 12)
            canvas.text(x + 10, y, mark.value, anchor="start")
            x += 32 + 6 * len(mark.value)
