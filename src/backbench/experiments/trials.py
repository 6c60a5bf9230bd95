"""Makes the runs of a tuning's search, which are not planned but asked for a few at a time.

They go to a store of their own, as some were cut short, and no comparison may rank or reuse those. It is a log: each
position holds one run. When the search is resumed it asks for the same runs again, and gets them from there.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from time import perf_counter
from typing import Any

from backbench.core.problem import Problem
from backbench.core.records import Case, Run
from backbench.core.solver import Solver
from backbench.core.text import printable
from backbench.judging.judge import judge
from backbench.running.brute_force import run_references

from .execution import Execution, WorkOrder
from .store import JudgedInstance, StoredInstance


class Trials:
    def __init__(self, execution: Execution, problem: Problem[Any], label: str, began: float) -> None:
        """`label` names the solver that is tuned, and `began` is the `perf_counter` at which the budget starts."""
        self._execution, self._problem, self._label, self.began = execution, problem, label, began
        self.spent_s = 0.0
        self._references: dict[str, Sequence[Run]] = {}
        self._stored = defaultdict[tuple[str, int], list[Run]](list)
        names = execution.store.positions(execution.experiment)
        self._positions = count(max(names, default=-1) + 1)
        for position, name in names.items():
            (run,) = execution.store.runs_of((execution.experiment, position))
            self._stored[name, run.repeat].append(run)

    def run(self, solver: Solver, draws: Sequence[tuple[Case, int]], limit_s: float) -> list[Run]:
        """Run a setting of the solver on instances, each with the seed of a repeat, side by side if that can be."""
        execution, runs, missing = self._execution, dict[int, Run](), []
        limits = replace(execution.limits, time_s=limit_s)
        for number, (case, repeat) in enumerate(draws):
            if stored := self._stored[_name(solver, case), repeat]:
                runs[number] = stored.pop(0)
                self.began = perf_counter() - max(self.spent_s, float(runs[number].started))
            else:
                missing.append(WorkOrder(number, self._problem, case, [solver], repeat, trial_limits=limits))
        for order, (run,) in execution.runner.run(iter(missing)) if missing else ():
            runs[order.position] = self._record(run, solver, order.case, limit_s)
        self.spent_s = max(self.spent_s, *(float(run.started) for run in runs.values()))
        return [replace(runs[number], solver=solver.label) for number in range(len(draws))]

    def references(self, case: Case) -> Sequence[Run]:
        if case.name not in self._references:
            execution = self._execution
            self._references[case.name] = run_references(execution.supervisor, self._problem, case, execution.limits)
        return self._references[case.name]

    def _record(self, run: Run, solver: Solver, case: Case, limit_s: float) -> Run:
        execution, problem = self._execution, self._problem
        ruling = judge(problem, case, [run], self.references(case))
        # Under the tuned solver's own label, `--resume` checks that the files of every trial are unchanged.
        run.solver, run.jobs, run.started = self._label, execution.runner.jobs, f"{perf_counter() - self.began:.6f}"
        named, setup = replace(case, name=_name(solver, case)), execution.setup._replace(time_limit_s=limit_s)
        instance = StoredInstance(problem.name, problem.goal, named, "{}", (), setup)
        execution.store.record((execution.experiment, next(self._positions)), JudgedInstance(instance, [run], ruling))
        return run


def _name(solver: Solver, case: Case) -> str:
    return printable(f"{solver.label} on {case.name}")
