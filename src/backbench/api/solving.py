"""`backbench solve`: one solver on one instance, with its answer checked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from backbench.as_written import understand_all
from backbench.catalog.cases import parse_params
from backbench.catalog.models import is_model, read_model
from backbench.catalog.options import checked_limits, many, typed_params
from backbench.catalog.picking import pick_case
from backbench.catalog.problems import choose_task, load_problem
from backbench.catalog.solver_names import SolverChoice, choose_solver
from backbench.core.errors import InputError, blaming
from backbench.core.problem import Problem
from backbench.core.records import Answer, Case, FileNote, Limits, Run, Verdict
from backbench.core.values import AnySolution, solution_text, to_plain
from backbench.judging.judge import judge
from backbench.modeling.problem import Instances
from backbench.report.images import check_picture_name, save_picture
from backbench.running.brute_force import run_references
from backbench.running.supervisor import Supervisor


@dataclass(frozen=True)
class SolveResult:
    """One judged run. As text it is one line, with any error or evidence below."""

    problem: Problem[Any] = field(repr=False)
    case: Case = field(repr=False)
    run: Run
    judged: Verdict
    solution: AnySolution | None = None
    solutions: list[AnySolution] | None = None
    notes: list[FileNote] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        """Whether nothing speaks against the run. A time-out is fine."""
        return self.judged.verdict not in ("wrong", "disputed") and self.run.status != "crashed"

    @property
    def answer(self) -> Answer | str | None:
        """The complete answer, if there is one. A decimal is text, so that it stays exact."""
        return self.as_dict()["answer"] if self.run.status == "solved" else None

    def as_dict(self) -> dict[str, Any]:
        """What `solve --json` prints."""
        case, run, judged = self.case, self.run, self.judged
        is_decimal = case.notation.places.get("answer") and run.answer is not None
        facts: dict[str, Any] = {"problem": self.problem.name, "task": case.task, "instance": case.name}
        facts |= {"solver": run.solver, "status": run.status, "verdict": judged.verdict}
        facts["detail"] = judged.detail or run.detail
        facts["answer"] = case.notation.answer(run.answer) if is_decimal else run.answer
        if run.bound is not None:
            facts["bound"] = case.notation.answer(run.bound) if case.notation.places.get("answer") else run.bound
        facts |= {
            "nodes": run.nodes,
            "node_unit": run.node_unit,
            "time_s": run.time_s,
            "solution": to_plain(self.solution),
        }
        if self.problem.complete:
            facts |= {"build_s": run.build_s, "solutions_reported": run.solutions_reported or 0}
            facts["solutions_checked"] = run.solutions_checked or 0
        if self.solutions is not None:
            facts["solutions"] = to_plain(self.solutions)
        if self.notes:
            facts |= {"read": " ".join(map(str, self.notes)), "names": list(map(str, case.notation.names))}
        return facts

    def __str__(self) -> str:
        return self.text(with_time=True)

    def text(self, *, with_time: bool) -> str:
        run, answer = self.run, self.case.notation.answer(self.run.answer)
        if run.status == "solved":
            noun = {"find": "answer", "count": "count", "optimize": "optimum"}[self.case.task]
            said = f"{'answer' if answer == 'no' else noun} {answer or 'invalid'}"
        else:
            said = (
                f"{run.status}, {'best' if run.status == 'unproved' else 'so far'} {answer}" if answer else run.status
            )
            said += "" if run.bound is None else f", bound {self.case.notation.answer(run.bound)}"
        costs = [] if run.nodes is None else [f"{run.node_unit}: {run.nodes:,}"]
        costs += [f"{run.time_s * 1000:,.2f} ms"] if with_time else []
        if with_time and self.problem.complete and run.build_s is not None:
            costs[-1] = f"compiling {run.build_s * 1000:,.0f} ms; searching {(run.time_s - run.build_s) * 1000:,.0f} ms"
        if run.solutions_reported and run.solutions_reported > 1:
            costs.append(f"checked {run.solutions_checked:,} of {run.solutions_reported:,} solutions")
        evidence = f"{self.judged.verdict}: {self.judged.detail}" if self.judged.detail else ""
        lines = (f"{run.solver}: {said}" + (f" ({'; '.join(costs)})" if costs else ""), run.detail, evidence)
        return "\n".join(filter(None, lines))


def solve(
    problem: str | Path,
    file: str | Path | Sequence[str | Path] | None = None,
    *,
    solver: SolverChoice | None = None,
    task: str | None = None,
    all_solutions: bool = False,
    picture: str | Path | None = None,
    time_limit: float = 10.0,
    memory_limit: str | int = "2G",
    threads: int = 1,
    tell: Callable[[str], object] | None = None,
    **which: Any,
) -> SolveResult:
    """Solve one instance, and check the answer.

    Without a file, give `instance`, or else `size`, `family` and `seed`. If the problem is a model, its instance may be
    in several files. `params`, `format` and `decimal` are as in `compare`. `tell`, such as `print`, hears how the file
    was read, and each solution as text. Without it, `all_solutions` keeps them in the result.
    """
    check_picture_name(picture)
    limits, files = checked_limits(time_limit, memory_limit, threads), list(map(str, many(file)))
    read = _read_model(problem, files, limits, solver, **which) if is_model(problem) else None
    definition = read.problem if read else load_problem(problem)
    if len(files) > 1 and not read:
        raise InputError("name one file, or use compare for several")
    if picture and not definition.draw:
        raise InputError(f"{definition.name} has no drawing")
    if not solver and not definition.solvers:
        raise InputError(f"{definition.name} lists no solvers; name one with --solver")
    if all_solutions and task in (None, "find") and "count" in definition.tasks:
        task = "count"  # `find` would stop at the first
    if read:
        case, notes = replace(read.cases[0], task=choose_task(definition, task)), read.notes
    else:
        case, notes = pick_case(definition, *files, task=task, **which)
    chosen = choose_solver(definition, solver or next(iter(definition.solvers)))
    (chosen,) = understand_all(definition, [chosen], case.task, limits, tell or (lambda sentence: None))
    listed: list[AnySolution] = []

    def show(solution: AnySolution) -> None:
        if not tell:
            return listed.append(solution)
        with blaming(f"showing a solution of {definition.name}"):
            text = (
                definition.show(case.instance, solution, case.notation) if definition.show else solution_text(solution)
            )
        tell(f"{text}\n")

    if tell and notes:
        tell("".join(f"{note}\n" for note in notes))
    with Supervisor(echo=True) as supervisor:
        supervisor.prepare(definition, chosen, case.task, limits)
        run = supervisor.run(definition, chosen, case, limits, on_solution=show if all_solutions else None)
        solution = run.solution
        if solution is None and case.task == "count" and run.answer and "find" in definition.tasks:
            solution = supervisor.run(definition, chosen, replace(case, task="find"), limits).solution  # one to show
        outside = run_references(supervisor, definition, case, limits)
    if solution is not None and not all_solutions:
        show(solution)
    if solution is not None and picture and definition.draw:
        save_picture(definition.draw(case.instance, solution, case.notation), Path(picture))
    (verdict,) = judge(definition, case, [run], outside).verdicts
    return SolveResult(definition, case, run, verdict, solution, listed if all_solutions else None, notes)


def _read_model(
    model: str | Path,
    files: list[str],
    limits: Limits,
    solver: SolverChoice | None,
    params: Mapping[str, Any] | None = None,
    instance: Any = None,
    **others: Any,
) -> Instances:
    if given := [name for name, value in others.items() if value is not None]:
        raise InputError(f"--{given[0]} does not go with a model; give a data file, or --param NAME=VALUE")
    values, instances = parse_params(typed_params(params)), [] if instance is None else [instance]
    read = read_model(model, files, limits, params=values, instances=instances, solvers=many(solver))
    if len(read.cases) > 1:
        raise InputError(
            f"that is {len(read.cases):,} instances; name one, such as {read.cases[0].name}, or use compare"
        )
    return read
