"""A translated model has CP-SAT's own set of solutions, for each kind of constraint, enforced or not."""

import os
from itertools import product
from random import Random

import pytest
from ortools.sat.python import cp_model

cpmpy = pytest.importorskip("cpmpy")

from backbench.adapters.cpmpy import installed_engines, load_model  # noqa: E402
from backbench.modeling.translation import KINDS, Translation, Untranslatable  # noqa: E402

TRIES = int(os.environ.get("BACKBENCH_FUZZ", 4))
ENGINES = [name for name in installed_engines() if name in ("cpsat", "highs", "pumpkin", "scip", "z3")]


class Maker:
    """Makes a small random model with one constraint. There is a method for each kind."""

    def __init__(self, rng):
        self.rng, self.model = rng, cp_model.CpModel()
        self.integers, self.booleans = [], []

    def integer(self, low=-2, high=3):
        values = self.rng.sample(range(low, high + 1), self.rng.choice([1, 2, 2, 3]))
        return self.model.new_int_var_from_domain(cp_model.Domain.from_values(values), "")

    def term(self):
        if self.rng.random() < 0.15:
            return self.rng.randint(-2, 3)
        if len(self.integers) < 3:
            self.integers.append(self.integer())
        variable = self.integers[-1] if self.rng.random() < 0.7 else self.rng.choice(self.integers)
        return self.rng.choice([1, 1, 1, -1, 2]) * variable + self.rng.choice([0, 0, 1, -1])

    def literal(self, most=3):
        if len(self.booleans) < most:
            self.booleans.append(self.model.new_bool_var(""))
        variable = self.booleans[-1] if self.rng.random() < 0.8 else self.rng.choice(self.booleans)
        return ~variable if self.rng.random() < 0.4 else variable

    def some(self, make, least=0, most=3):
        return [make() for _ in range(self.rng.randint(least, most))]

    def span(self, is_plain=False):
        start = self.integer(0, 3)
        if is_plain or self.rng.random() < 0.4:
            return self.model.new_fixed_size_interval_var(start, self.rng.randint(is_plain, 2), "")
        if self.rng.random() < 0.6:
            return self.model.new_optional_fixed_size_interval_var(start, self.rng.randint(0, 2), self.literal(1), "")
        return self.model.new_interval_var(start, self.integer(0, 2), self.integer(1, 4), "")

    def spans(self):
        is_plain = self.rng.random() < 0.4
        return self.some(lambda: self.span(is_plain), 2, 3)

    def arcs(self, least_loop):
        pairs = [(u, v) for u, v in product(range(self.rng.randint(2, 4)), repeat=2) if u != v or u >= least_loop]
        chosen = [pair for pair in pairs if self.rng.random() < 0.8] or pairs
        return [(u, v, self.literal(16)) for u, v in chosen]

    def linear(self):
        domain = cp_model.Domain.from_values(self.rng.sample(range(-4, 6), self.rng.randint(1, 7)))
        total = self.integer() + sum(self.some(self.term, 0, 2)) + self.rng.randint(-2, 2) * self.literal()
        return self.model.add_linear_expression_in_domain(total, self.rng.choice([domain, domain.complement()]))

    def bool_or(self):
        return self.model.add_bool_or(self.some(self.literal))

    def bool_and(self):
        return self.model.add_bool_and(self.some(self.literal))

    def at_most_one(self):
        return self.model.add_at_most_one(self.some(self.literal))

    def exactly_one(self):
        return self.model.add_exactly_one(self.some(self.literal))

    def bool_xor(self):
        return self.model.add_bool_xor(self.some(self.literal, 1, 4))

    def lin_max(self):
        if self.rng.random() < 0.2:
            return self.model.add_abs_equality(self.term(), self.term())
        add = self.rng.choice([self.model.add_max_equality, self.model.add_min_equality])
        return add(self.model.new_int_var(-3, 3, ""), self.some(self.term, 1))

    def int_prod(self):
        return self.model.add_multiplication_equality(self.model.new_int_var(-6, 6, ""), self.some(self.term, 1))

    def int_div(self):
        divisor = self.rng.choice([self.integer(1, 3), self.integer(-3, -1), 2, -2])
        return self.model.add_division_equality(self.model.new_int_var(-3, 3, ""), self.term(), divisor)

    def int_mod(self):
        divisor = self.rng.choice([self.integer(1, 3), 2])
        return self.model.add_modulo_equality(self.model.new_int_var(-2, 2, ""), self.term(), divisor)

    def all_diff(self):
        return self.model.add_all_different(self.some(self.term, 1, 4))

    def element(self):
        return self.model.add_element(self.integer(-1, 3), self.some(self.term, 1), self.model.new_int_var(-2, 2, ""))

    def table(self):
        add = self.rng.choice([self.model.add_allowed_assignments, self.model.add_forbidden_assignments])
        terms = [self.integer(), *self.some(self.term, 0, 1)]
        return add(terms, self.some(lambda: [self.rng.randint(-2, 3) for _ in terms], 0, 16))

    def automaton(self):
        moves = [(*move, self.rng.randint(1, 3)) for move in product((1, 2, 3), (0, 1, 2)) if self.rng.random() < 0.8]
        labels = self.some(lambda: self.integer(0, 3), 1)
        return self.model.add_automaton(labels, 1, self.rng.sample((1, 2, 3), 2), moves)

    def inverse(self):
        size = self.rng.randint(1, 2)
        sides = [[self.model.new_int_var(self.rng.randint(-1, 0), 1, "") for _ in range(size)] for _ in range(2)]
        return self.model.add_inverse(*sides)

    def circuit(self):
        return self.model.add_circuit(self.arcs(self.rng.choice([0, 0, 2, 9])))

    def routes(self):
        return self.model.add_multiple_circuit(self.arcs(self.rng.choice([1, 9])))

    def interval(self):
        self.model.new_optional_interval_var(self.term(), self.integer(0, 3), self.term(), self.literal(), "")
        return self.model.add(True)

    def no_overlap(self):
        return self.model.add_no_overlap(self.spans())

    def no_overlap_2d(self):
        return self.model.add_no_overlap_2d([self.span(), self.span(True)], [self.span(True), self.span()])

    def cumulative(self):
        spans = self.spans()
        demands = [self.integer(0, 2) if self.rng.random() < 0.2 else self.rng.randint(0, 2) for _ in spans]
        return self.model.add_cumulative(spans, demands, self.rng.choice([1, 2, 3, self.integer(0, 3)]))


def solutions_of(model, most):
    """CP-SAT's own solutions, or None if there are too many, or it refuses the model."""
    found, solver = set(), cp_model.CpSolver()

    class Collector(cp_model.CpSolverSolutionCallback):
        def on_solution_callback(self):
            found.add(tuple(self.response_proto.solution))
            if len(found) > most:
                self.stop_search()

    solver.parameters.enumerate_all_solutions, solver.parameters.num_workers = True, 1
    solver.parameters.catch_sigint_signal = False
    return found if solver.solve(model, Collector()) in (cp_model.OPTIMAL, cp_model.INFEASIBLE) else None


def solutions_by_cases(model, most):
    """CP-SAT 9.15 loses solutions of an enforced division of negative numbers, such as 3 / -2 = -1.

    So ask it twice: with the conditions true and the constraint required, and with one of them false.
    """
    conditions = list(model.proto.constraints[0].enforcement_literal)
    enforced, free = model.clone(), model.clone()
    enforced.proto.constraints[0].enforcement_literal.clear()
    enforced.proto.constraints.add().bool_and.literals.extend(conditions)
    free.proto.constraints.clear()
    free.proto.constraints.add().bool_or.literals.extend([~literal for literal in conditions])
    cases = [solutions_of(enforced, most), solutions_of(free, most) if conditions else set()]
    return None if None in cases else cases[0] | cases[1]


def translated_solutions(model, engine):
    translation, found = Translation(model), set()
    solver = load_model(translation.model.constraints, translation.variables, engine)
    while solver.solve():
        found.add(tuple(int(variable.value()) for variable in translation.variables))
        solver += cpmpy.any([variable != variable.value() for variable in translation.variables])
    return found


@pytest.mark.parametrize(
    "engine", [pytest.param(name, marks=[pytest.mark.slow] * (name != "cpsat")) for name in ENGINES]
)
@pytest.mark.parametrize("is_enforced", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_translation_has_the_same_solutions(kind, is_enforced, engine):
    tried = 0
    for seed in range(100 * TRIES):
        maker = Maker(Random(f"{kind} {seed}"))
        constraint = getattr(maker, kind)()
        if kind in ("circuit", "routes") and is_enforced and len(maker.booleans) > 4:
            continue
        if is_enforced:
            constraint.only_enforce_if(maker.some(lambda maker=maker: maker.literal(len(maker.booleans) + 1), 1, 2))
        enumerate_solutions = solutions_by_cases if kind in ("int_div", "int_mod") else solutions_of
        if (right := enumerate_solutions(maker.model, 40)) is not None:
            assert translated_solutions(maker.model, engine) == right, f"seed {seed}: {maker.model.proto}"
            if (tried := tried + bool(right)) == TRIES:
                break
    assert tried == TRIES


@pytest.mark.parametrize("coefficients, best", [((3, -2), (5, 1)), ((0.25, -1.1), (5, 1)), ((-1 / 3, 2), (0, 4))])
@pytest.mark.parametrize("sign", [1, -1])
def test_an_objective_keeps_its_best_solution(coefficients, best, sign):
    model = cp_model.CpModel()
    x, y = model.new_int_var(0, 5, "x"), model.new_int_var(1, 4, "y")
    total = coefficients[0] * x + coefficients[1] * y + 7
    model.maximize(total) if sign > 0 else model.minimize(-total)
    translation = Translation(model)
    assert translation.model.solve(solver="ortools", catch_sigint_signal=False)
    assert tuple(variable.value() for variable in translation.variables) == best
    assert translation.keeps_objective == (coefficients == (3, -2))
    assert not translation.keeps_objective or translation.model.objective_value() == sign * 20


def test_a_constraint_without_a_translation_is_named():
    model = cp_model.CpModel()
    model.add((time := model.new_int_var(0, 3, "time")) > 0)
    model.add_reservoir_constraint([time], [1], 0, 1)
    with pytest.raises(Untranslatable) as raised:
        Translation(model)
    assert (raised.value.what, raised.value.index) == ("the reservoir constraint", 1)
