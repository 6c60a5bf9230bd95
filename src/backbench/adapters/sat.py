"""Runs a SAT model under the solver contract, on one of PySAT's solvers. A node is a decision."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, combinations, count
from random import Random
from typing import Any

from pysat.card import CardEnc, EncType
from pysat.solvers import Cadical195, Solver

from backbench.core.contract import Search

from .guards import SEED, note_parameters, settings_for

Clause = Sequence[int]
Renumber = Callable[[Iterable[int]], list[int]]

# Not Kissat, which takes no clause once it has solved, nor Gluecard, which may stall far past its budget of conflicts.
SOLVERS = ("cadical195", "glucose4", "minicard", "minisat22")
SETTING_NAMES = ("solver",)
SLICE = 2000  # conflicts


def check_settings(settings: Mapping[str, Any]) -> None:
    if settings.get("solver", SOLVERS[0]) not in SOLVERS:
        raise ValueError(f"solver must be one of {', '.join(SOLVERS)}")


class Formula:
    """Clauses and cardinality limits. A variable is a number from 1, and its negative means that it is false."""

    def __init__(self) -> None:
        self.top = 0
        self.clauses: list[Clause] = []
        self.limits: list[tuple[list[int], int]] = []

    def new_variable(self) -> int:
        self.top += 1
        return self.top

    def add(self, clause: Iterable[int]) -> None:
        self.clauses.append(list(clause))

    def at_most(self, most: int, literals: Iterable[int]) -> None:
        group = list(literals)
        if most < 0:  # PySAT raises an error, although this is only a formula without a solution
            self.add([])
        elif most == len(group) - 1:
            self.add(-literal for literal in group)
        elif most < len(group):
            self.limits.append((group, most))

    def exactly(self, number: int, literals: Iterable[int]) -> None:
        self.at_most(number, group := list(literals))
        self.at_most(len(group) - number, (-literal for literal in group))

    def check_variables(self, variables: Sequence[int]) -> None:
        """Raise ValueError on a number that `new_variable` did not give, which a helper variable might get too."""
        literals = chain(*self.clauses, *(group for group, _ in self.limits), variables)
        if max(map(abs, literals), default=0) > self.top or min(variables, default=1) < 1:
            raise ValueError("every variable must come from the formula's new_variable")


def run_sat(
    formula: Formula,
    variables: Sequence[int],
    search: Search,
    decode: Callable[[list[bool]], Iterable[int]] = tuple,
    *,
    goals: Mapping[int, int] | None = None,
    refine: Callable[[list[bool]], Iterable[Clause]] = lambda values: (),
    solver: str = SOLVERS[0],
    shuffle_every: int = 0,
) -> None:
    """Solve `formula`, and report each solution as `decode` applied to the values of `variables`.

    To optimise, `goals` maps every value of the objective, best first, to a literal that demands it or a better one.
    `refine` gets the values before `decode` does. If they are no solution, it returns clauses that rule them out.
    After every `shuffle_every` refinements, the value to try first for each variable is drawn anew.
    """
    if search.task == "optimize" and not goals:
        raise ValueError("the task is optimize, but the model has no goals")
    formula.check_variables([*variables, *map(abs, (goals or {}).values())])
    rng, refinements = Random(search.seed), count(1)
    name = settings_for("PySAT", SETTING_NAMES, search).get("solver", solver)
    note_parameters(search, "PySAT", {"solver": name, "order of variables": SEED})
    renumbered = _renumbering(formula.top, search.seed)
    variables = renumbered(variables)
    ladder = list(zip(goals, renumbered(goals.values()))) if goals and search.task == "optimize" else []
    with _engine(formula, search, name, renumbered) as engine:
        for turn in count():
            if ladder:
                search.bound(ladder[0][0])
            # The best goal and the worst take turns, so that both the bound and the solution improve.
            aim = turn % 2 * (len(ladder) - 1)
            outcome = _solve_a_slice(engine, [ladder[aim][1]] if ladder else [], search)
            if outcome is None:  # no answer yet, which is not "no"
                continue
            if not outcome:
                if not (ladder := ladder[aim + 1 :]):
                    return
                continue
            model = engine.get_model()  # it ends at the last variable that is in a clause
            values = [variable <= len(model) and model[variable - 1] > 0 for variable in variables]
            if clauses := list(map(renumbered, refine(values))):
                engine.append_formula(clauses)
                if shuffle_every and next(refinements) % shuffle_every == 0:
                    engine.set_phases([variable if rng.random() < 0.5 else -variable for variable in variables])
                continue
            search.found(decode(values))
            if search.task == "count":  # to block the whole model would count each value of a helper variable too
                engine.add_clause([-variable if value else variable for variable, value in zip(variables, values)])
            elif ladder := ladder[:aim]:
                engine.add_clause([ladder[-1][1]])
            else:
                return


def _solve_a_slice(engine: Solver, assumptions: list[int], search: Search) -> bool | None:
    """Solve for a few conflicts, as CaDiCaL cannot be interrupted. Return None if they were not enough."""
    search.check_deadline()
    before = engine.accum_stats()["decisions"]
    engine.conf_budget(SLICE)
    outcome: bool | None = engine.solve_limited(assumptions)
    search.add_nodes(engine.accum_stats()["decisions"] - before)
    return outcome


def _renumbering(top: int, seed: int) -> Renumber:
    """Return a function that renumbers literals as the seed says. Seed 1 keeps the model's own numbers.

    These solvers make no random choices, but they break ties by a variable's number.
    """
    if seed == 1:
        return list
    numbers = Random(seed).sample(range(1, top + 1), top)
    by_literal = [0, *numbers, *(-number for number in reversed(numbers))]  # a negative index counts from the end
    return lambda literals: [by_literal[literal] for literal in literals]


def _engine(formula: Formula, search: Search, name: str, renumbered: Renumber) -> Solver:
    check_settings({"solver": name})
    engine, top = Solver(name=name), formula.top
    if isinstance(engine.solver, Cadical195):
        engine.configure({"seed": search.seed % 2**30})
    engine.append_formula(map(renumbered, formula.clauses))
    for group, most in formula.limits:
        search.check_deadline()
        literals = renumbered(group)
        if engine.supports_atmost():
            engine.add_atmost(literals, most)
        elif len(literals) <= 8:  # few enough to forbid each choice of one too many
            engine.append_formula(combinations([-literal for literal in literals], most + 1))
        else:
            # Unless told the top, CardEnc numbers its helper variables from the last of these literals.
            encoded = CardEnc.atmost(literals, most, top_id=top, encoding=EncType.seqcounter)
            engine.append_formula(encoded.clauses)
            top = max(top, encoded.nv)
    search.node_unit = "SAT decisions"
    search.built()
    return engine
