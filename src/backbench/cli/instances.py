"""The commands that work on one instance: solve, explain and generate."""

import json
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from backbench.catalog.generating import to_json, to_text
from backbench.catalog.names import choose_solvers, load_problem
from backbench.core.contract import Solution
from backbench.core.errors import InputError, blaming
from backbench.core.records import Case, Run, Verdict
from backbench.core.writing import replace_file
from backbench.experiments.settings import checked_limits, names
from backbench.judging.judge import judge, references
from backbench.problems.definition import Problem

from . import completion
from .options import (
    SOLVER_HELP,
    DecimalMark,
    Format,
    InstanceFile,
    MemoryLimit,
    OneFamily,
    Params,
    ProblemName,
    Seed,
    Size,
    TaskName,
    Threads,
    TimeLimit,
)
from .picking import pick_case
from .terminal import complain, say, say_table

MAX_DEPTHS_SHOWN = 100


def solve(
    problem: ProblemName,
    file: InstanceFile = None,
    format: Format = None,
    decimal: DecimalMark = None,
    size: Size = None,
    family: OneFamily = None,
    seed: Seed = 0,
    param: Params = None,
    task: TaskName = None,
    solver: Annotated[
        str | None,
        Option(metavar="NAME", help=f"{SOLVER_HELP} Default: the problem's first.", autocompletion=completion.solvers),
    ] = None,
    every: Annotated[bool, Option("--all", help="List every solution, or each improving one.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    picture: Annotated[Path | None, Option(metavar="FILE", help="Draw the solution, as .svg or .png.")] = None,
    time_limit: TimeLimit = 10,
    memory_limit: MemoryLimit = "2G",
    threads: Threads = 1,
) -> None:
    """Solve one instance, and print the checked solution.

    \b
    Examples:
      backbench solve queens --size 8
      backbench solve loading items.csv --param capacities=6,5
      backbench solve knight --size 8 --param closed=true --picture tour.png
    """
    from backbench.report.images import check_picture_name, save_picture
    from backbench.running.supervisor import Supervisor

    check_picture_name(picture)
    limits = checked_limits(time_limit, memory_limit, threads)
    posed = load_problem(problem)
    if picture and not posed.draw:
        raise InputError(f"{posed.name} has no drawing")
    if every and task in (None, "find") and "count" in posed.tasks:
        task = "count"  # `find` would stop at the first
    case, notes = pick_case(
        posed, size=size, family=family, seed=seed, param=param, task=task, file=file, format=format, decimal=decimal
    )
    for note in [] if as_json else notes:
        say(f"{note}\n")
    if not solver and not posed.solvers:
        raise InputError(f"{posed.name} lists no solvers; name one with --solver")
    (chosen,) = choose_solvers(posed, [solver or next(iter(posed.solvers))])
    listed: list[Solution] = []

    def show(solution: Solution) -> None:
        if as_json:
            listed.append(solution)
        else:
            with blaming(f"showing a solution of {posed.name}"):
                shown = posed.show(case.instance, solution, case.notation) if posed.show else list(solution)
            say(f"{shown}\n")

    with Supervisor(echo=True) as supervisor:
        supervisor.prepare(posed, chosen, case.task, limits)
        run = supervisor.run(posed, chosen, case, limits, on_solution=show if every else None)
        solution = run.solution
        if solution is None and case.task == "count" and run.answer and "find" in posed.tasks:
            solution = supervisor.run(posed, chosen, replace(case, task="find"), limits).solution  # one to show
    (verdict,) = judge(posed, case, [run], references(posed, case)).verdicts
    if as_json:
        facts = _as_object(posed, case, run, verdict) | {"solution": solution}
        if every:
            facts["solutions"] = listed
        if notes:
            facts |= {"read": " ".join(map(str, notes)), "names": list(map(str, case.notation.names))}
        say(json.dumps(facts))
    else:
        if solution is not None and not every:
            show(solution)
        say(_outcome(case, run, verdict))
        if run.status == "timeout":
            say("Raise --time-limit" + ", or pass --task find for one solution" * (case.task == "count") + ".")
    if picture and posed.draw and solution is not None:
        save_picture(posed.draw(case.instance, solution, case.notation), picture)
    elif picture:
        complain("There is no solution to draw.")
    raise Exit(1 if verdict.verdict == "wrong" or run.status == "crashed" else 0)


def explain(
    problem: ProblemName,
    file: InstanceFile = None,
    format: Format = None,
    decimal: DecimalMark = None,
    size: Size = None,
    family: OneFamily = None,
    seed: Seed = 0,
    param: Params = None,
    task: TaskName = None,
    solver: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help=f"{SOLVER_HELP} Give two to compare. Default: textbook.",
            autocompletion=completion.solvers,
        ),
    ] = None,
    picture: Annotated[Path, Option(metavar="FILE", help="The trees, as .svg or .png.")] = Path("results/tree.svg"),
    time_limit: TimeLimit = 10,
    memory_limit: MemoryLimit = "2G",
) -> None:
    """Show a search's nodes at each depth, and draw its tree.

    \b
    Examples:
      backbench explain queens --size 6
      backbench explain knapsack items.csv --param capacity=10 --solver textbook --solver mine.py
    """
    from backbench.report.images import check_picture_name, save_picture
    from backbench.report.trees import draw_trees
    from backbench.running.supervisor import Supervisor

    check_picture_name(picture)
    limits = checked_limits(time_limit, memory_limit)
    posed = load_problem(problem)
    case, notes = pick_case(
        posed, size=size, family=family, seed=seed, param=param, task=task, file=file, format=format, decimal=decimal
    )
    for note in notes:
        say(note)
    solvers = choose_solvers(
        posed, names(solver) or ["textbook" if "textbook" in posed.solvers else next(iter(posed.solvers), "textbook")]
    )
    with Supervisor() as supervisor:
        for each in solvers:
            supervisor.prepare(posed, each, case.task, limits)
        runs = [supervisor.run(posed, each, case, limits, wants_tree=True) for each in solvers]
    verdicts = judge(posed, case, runs, references(posed, case)).verdicts
    for run, verdict in zip(runs, verdicts):
        say(_outcome(case, run, verdict))
    failed = any(v.verdict in ("wrong", "disputed") or run.status == "crashed" for run, v in zip(runs, verdicts))
    trees = {
        run.solver + " (unfinished)" * (run.status != "solved"): run.tree for run in runs if run.tree and run.tree.nodes
    }
    if len(trees) < len(runs) and not failed:
        silent = next(run.solver for run in runs if not (run.tree and run.tree.nodes))
        raise InputError(f"{silent} reported no depths; a tree needs a call of search.node(depth) at each node")
    if trees:
        save_picture(draw_trees(trees), picture)
        rows = list(enumerate(zip_longest(*(tree.profile for tree in trees.values()), fillvalue=0)))
        say()
        say_table([("depth", *trees), *((depth, *counts) for depth, counts in rows[:MAX_DEPTHS_SHOWN])])
        if len(rows) > MAX_DEPTHS_SHOWN:
            say(f"and so on, to depth {len(rows) - 1}")
        say(f"\nThe picture is in {picture}.")
    raise Exit(1 if failed else 0)


def generate(
    problem: ProblemName,
    size: Size = None,
    family: OneFamily = None,
    seed: Seed = 0,
    param: Params = None,
    text: Annotated[bool, Option("--text", help="The plain text form that programs read, not JSON.")] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="A new file. Default: standard output.")] = None,
) -> None:
    """Write one instance of a family. It is the one that compare runs at that size and seed.

    \b
    Examples:
      backbench generate knapsack --family strong --size 20 --out strong.json
      backbench generate hamilton --size 10 --text
    """
    posed = load_problem(problem)
    instance = pick_case(posed, size=size, family=family, seed=seed, param=param)[0].instance
    written = to_text(posed, instance) if text else to_json(posed, instance) + "\n"
    if out and out.exists():
        raise InputError(f"{out} exists already; remove it, or choose another name")
    if out:
        replace_file(out, written.encode())
    else:
        say(written.removesuffix("\n"))


def _outcome(case: Case, run: Run, verdict: Verdict) -> str:
    noun = "answer" if case.task == "find" or run.answer == "no" else "count" if case.task == "count" else "optimum"
    answer = case.notation.answer(run.answer)
    said = (
        f"{noun} {answer or 'invalid'}" if run.status == "solved" else run.status + f", so far {answer}" * bool(answer)
    )
    cost = [f"{run.node_unit}: {run.nodes:,}"] if run.nodes is not None else []
    lines = [f"{run.solver}: {said} ({'; '.join([*cost, f'{run.time_s * 1000:,.2f} ms'])})", run.detail]
    lines.append(f"{verdict.verdict}: {verdict.detail}" if verdict.detail else "")
    return "\n".join(filter(None, lines))


def _as_object(problem: Problem[Any], case: Case, run: Run, verdict: Verdict) -> dict[str, Any]:
    # Only a decimal is text: as a JSON number it would pass through a float.
    answer = (
        case.notation.answer(run.answer)
        if case.notation.places.get("answer") and run.answer is not None
        else run.answer
    )
    facts = {"problem": problem.name, "task": case.task, "instance": case.name, "solver": run.solver}
    facts |= {"status": run.status, "verdict": verdict.verdict, "detail": verdict.detail or run.detail}
    return facts | {"answer": answer, "nodes": run.nodes, "node_unit": run.node_unit, "time_s": run.time_s}
