"""`backbench explain`: the search trees of some solvers on one instance."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from backbench.as_written import understand_all
from backbench.catalog.options import checked_limits
from backbench.catalog.picking import pick_case
from backbench.catalog.problems import load_problem
from backbench.catalog.solver_names import choose_solvers
from backbench.core.errors import InputError
from backbench.core.records import Tree
from backbench.judging.judge import judge
from backbench.report.images import check_picture_name, save_picture
from backbench.report.trees import draw_trees
from backbench.running.brute_force import run_references
from backbench.running.supervisor import Supervisor

from .solving import SolveResult


def explain(
    problem: str,
    solvers: Sequence[str],
    picture: str | Path,
    time_limit: float,
    memory_limit: str,
    tell: Callable[[object], object],
    **which: Any,
) -> tuple[dict[str, Tree], bool]:
    """Draw each solver's tree in `picture`. Returns the trees by title, and whether every run was free of faults."""
    check_picture_name(picture)
    limits, definition = checked_limits(time_limit, memory_limit), load_problem(problem)
    case, notes = pick_case(definition, **which)
    for note in notes:
        tell(note)
    default = "textbook" if "textbook" in definition.solvers else next(iter(definition.solvers), "textbook")
    chosen = choose_solvers(definition, solvers or [default])
    chosen = understand_all(definition, chosen, case.task, limits, tell)
    with Supervisor() as supervisor:
        for solver in chosen:
            supervisor.prepare(definition, solver, case.task, limits)
        runs = [supervisor.run(definition, solver, case, limits, wants_tree=True) for solver in chosen]
        outside = run_references(supervisor, definition, case, limits)
    verdicts = judge(definition, case, runs, outside).verdicts
    results = [SolveResult(definition, case, run, verdict) for run, verdict in zip(runs, verdicts)]
    tell("\n".join(result.text(with_time=False) for result in results))  # most of the time went to recording the tree
    trees, ok = {}, all(result.ok for result in results)
    for run in runs:
        if run.tree and run.tree.nodes:
            trees[run.solver if run.status == "solved" else f"{run.solver} (unfinished)"] = run.tree
        elif ok:
            raise InputError(f"{run.solver} reported no depths; a tree needs a call of search.node(depth) at each node")
    if trees:
        save_picture(draw_trees(trees, case.notation), Path(picture))
    return trees, ok
