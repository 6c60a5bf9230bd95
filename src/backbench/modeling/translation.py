"""Translates a CP-SAT model to CPMpy, so that it can run on any of CPMpy's engines.

Each kind of constraint has a method named after its field in CP-SAT's `ConstraintProto`, which returns CPMpy
constraints with the same solutions. They may bring helper variables, as they are only ever required or implied, and
never negated. Where CPMpy has a global constraint with exactly CP-SAT's meaning, the engine gets that.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, pairwise
from math import lcm
from typing import Any, NamedTuple

import cpmpy as cp
from cpmpy.expressions.core import Operator
from ortools.sat.python import cp_model

KINDS = (
    *("linear", "bool_or", "bool_and", "at_most_one", "exactly_one", "interval", "lin_max", "all_diff", "element"),
    *("bool_xor", "table", "automaton", "inverse", "circuit", "routes", "int_prod", "int_div", "int_mod"),
    *("no_overlap", "no_overlap_2d", "cumulative"),
)
MAX_SCALE = 10**6  # of an objective with decimals

Constraints = Iterator[Any]


class Untranslatable(Exception):
    """What has no translation, and the index of its constraint, or None for the objective."""

    def __init__(self, what: str, index: int | None) -> None:
        super().__init__(what, index)
        self.what, self.index = what, index


class Interval(NamedTuple):
    start: Any
    size: Any
    end: Any
    conditions: list[Any]
    """The literals that must all be true for it to be present."""


class Translation:
    """`model` is the CPMpy model, and `variables` has its variable for each of CP-SAT's, by index."""

    def __init__(self, original: cp_model.CpModel) -> None:
        self._proto = proto = original.proto
        self.model, self.variables = cp.Model(), list[Any]()
        for declared in proto.variables:
            domain = list(declared.domain)
            is_boolean = domain[0] >= 0 and domain[-1] <= 1
            self.variables.append(variable := cp.boolvar() if is_boolean else cp.intvar(domain[0], domain[-1]))
            self.model.add(list(_within(variable, domain)))
        for index, constraint in enumerate(proto.constraints):
            self._add(constraint, index)
        self.model.add(self._literals(proto.assumptions))
        self.keeps_objective = True
        """Whether the objective has the same value as the original's, and not only the same order."""
        if proto.has_objective():
            self._whole_objective(proto.objective)
        elif proto.has_floating_point_objective():
            self._real_objective(proto.floating_point_objective)

    def _add(self, constraint: Any, index: int) -> None:
        kind = next((kind for kind in (*KINDS, "reservoir") if getattr(constraint, f"has_{kind}")()), "unknown")
        if kind == "unknown" and not str(constraint).strip():  # a line that was left out
            return
        if kind not in KINDS:
            raise Untranslatable(f"the {kind} constraint", index)
        conditions = self._literals(constraint.enforcement_literal)
        self.model.add([_implied(conditions, part) for part in getattr(self, f"_{kind}")(getattr(constraint, kind))])

    def _whole_objective(self, objective: Any) -> None:
        total = self._sum(objective.vars, objective.coeffs)
        if domain := list(objective.domain):
            self.model.add(list(_within(total, domain)))
        factor = objective.scaling_factor or 1  # CP-SAT maximizes by minimizing the negative, times -1
        self.keeps_objective = abs(factor) == 1 and objective.offset.is_integer()
        sign = 1 if factor > 0 else -1
        coefficients = [sign * coefficient for coefficient in objective.coeffs]
        self.model.objective(self._sum(objective.vars, coefficients, sign * int(objective.offset)), minimize=sign > 0)

    def _real_objective(self, objective: Any) -> None:
        fractions = [Fraction(coefficient).limit_denominator(MAX_SCALE) for coefficient in objective.coeffs]
        scale = lcm(*(fraction.denominator for fraction in fractions))
        is_exact = all(abs(near - exact) <= 1e-12 * abs(exact) for near, exact in zip(fractions, objective.coeffs))
        if scale > MAX_SCALE or not is_exact:
            raise Untranslatable("an objective with more than 6 decimals", None)
        self.keeps_objective = False
        total = self._sum(objective.vars, [int(fraction * scale) for fraction in fractions])
        self.model.objective(total, minimize=not objective.maximize)

    # Terms

    def _literals(self, references: Iterable[int]) -> list[Any]:
        return [self.variables[index] if index >= 0 else ~self.variables[~index] for index in references]

    def _sum(self, indices: Iterable[int], coefficients: Iterable[int], offset: int = 0) -> Any:
        """Return a linear expression. Even a constant is a variable, as many of CPMpy's constraints need one."""
        weights = [int(coefficient) for coefficient in coefficients]
        terms = [self.variables[index] for index in indices]
        if not terms:
            return cp.intvar(offset, offset)
        total = terms[0] if weights == [1] and not terms[0].is_bool() else Operator("wsum", [weights, terms])
        return total + offset if offset else total

    def _term(self, expression: Any) -> Any:
        return self._sum(expression.vars, expression.coeffs, expression.offset)

    def _terms(self, expressions: Iterable[Any]) -> list[Any]:
        return [self._variable_for(self._term(expression)) for expression in expressions]

    def _variable_for(self, term: Any) -> Any:
        if not isinstance(term, Operator):
            return term
        self.model.add(term == (variable := cp.intvar(*term.get_bounds())))
        return variable

    def _intervals(self, indices: Iterable[int]) -> list[Interval]:
        def term(expression: Any) -> Any:
            return self._term(expression) if expression.vars else expression.offset

        return [
            Interval(self._term(span.start), term(span.size), self._term(span.end), self._literals(conditions))
            for constraint in (self._proto.constraints[index] for index in indices)
            for span, conditions in [(constraint.interval, constraint.enforcement_literal)]
        ]

    # Linear and Boolean constraints

    def _linear(self, linear: Any) -> Constraints:
        return _within(self._sum(linear.vars, linear.coeffs), list(linear.domain))

    def _bool_or(self, clause: Any) -> Constraints:
        yield cp.any(self._literals(clause.literals))

    def _bool_and(self, group: Any) -> Constraints:
        yield from self._literals(group.literals)

    def _at_most_one(self, group: Any) -> Constraints:
        yield _count(self._literals(group.literals)) <= 1

    def _exactly_one(self, group: Any) -> Constraints:
        yield _count(self._literals(group.literals)) == 1

    def _bool_xor(self, group: Any) -> Constraints:
        literals = self._literals(group.literals)
        yield _count(literals) == 2 * cp.intvar(0, len(literals) // 2) + 1

    # Arithmetic

    def _lin_max(self, equation: Any) -> Constraints:  # CP-SAT writes a minimum and an absolute value as this too
        terms = self._terms(equation.exprs)
        yield bool(terms) and cp.Maximum(terms) == self._term(equation.target)

    def _int_prod(self, equation: Any) -> Constraints:
        product, *factors = self._terms(equation.exprs) or [1]
        for factor in factors:
            product = product * factor
        yield product == self._term(equation.target)

    def _int_div(self, equation: Any) -> Constraints:
        return self._division(equation.exprs, quotient=self._term(equation.target))

    def _int_mod(self, equation: Any) -> Constraints:
        return self._division(equation.exprs, remainder=self._term(equation.target))

    def _division(self, operands: Iterable[Any], quotient: Any = None, remainder: Any = None) -> Constraints:
        """CP-SAT rounds towards zero, so the remainder has the sign of the dividend."""
        dividend, divisor = self._terms(operands)
        (low, high), (least, most) = dividend.get_bounds(), divisor.get_bounds()
        if quotient is None:
            quotient = cp.intvar(min(low, 0), max(high, 0))  # the divisor of a modulo is positive
        if remainder is None:
            largest = max(-least, most)
            remainder = cp.intvar(-largest if low < 0 else 0, largest if high > 0 else 0)
        divisor = least if least == most else divisor
        yield dividend == self._variable_for(quotient) * divisor + remainder
        yield abs(self._variable_for(remainder)) < abs(divisor)
        yield (dividend >= 0).implies(remainder >= 0)
        yield (dividend <= 0).implies(remainder <= 0)

    # Constraints on arrays

    def _all_diff(self, group: Any) -> Constraints:
        if len(terms := self._terms(group.exprs)) > 1:
            yield cp.AllDifferent(terms)

    def _element(self, element: Any) -> Constraints:
        # An index of its own, which is always in range, keeps the lookup defined where it is not enforced.
        options = [self._terms([option])[0] if option.vars else option.offset for option in element.exprs]
        yield (index := cp.intvar(0, len(options) - 1)) == self._term(element.linear_index)
        yield cp.Element(options, index) == self._term(element.linear_target)

    def _table(self, table: Any) -> Constraints:
        terms, values = self._terms(table.exprs), list(table.values)
        rows = [values[start : start + len(terms)] for start in range(0, len(values), len(terms))]
        yield _table(terms, rows, table.negated)

    def _automaton(self, automaton: Any) -> Constraints:
        moves = list(zip(automaton.transition_tail, automaton.transition_label, automaton.transition_head))
        state = cp.intvar(automaton.starting_state, automaton.starting_state)
        heads = [head for _, _, head in moves] or [0]
        for label in self._terms(automaton.exprs):
            before, state = state, cp.intvar(min(heads), max(heads))
            yield _table([before, label, state], moves)
        yield cp.any([state == final for final in automaton.final_states])

    def _inverse(self, inverse: Any) -> Constraints:
        sides = [[self._sum([index], [1]) for index in side] for side in (inverse.f_direct, inverse.f_inverse)]
        for side in sides:
            for term in side:
                yield from _within(term, [0, len(side) - 1])
        for i, forward in enumerate(sides[0]):
            for j, backward in enumerate(sides[1]):
                yield (forward == j) == (backward == i)

    # Routes

    def _circuit(self, graph: Any) -> Constraints:
        return self._tours(graph, has_depot=False)

    def _routes(self, graph: Any) -> Constraints:
        return self._tours(graph, has_depot=True)

    def _tours(self, graph: Any, has_depot: bool) -> Constraints:
        """Miller, Tucker and Zemlin's constraints: positions rise along each arc, unless it ends at the root.

        A loop skips its node. The root is the depot, or a node that cannot be skipped, or else any one node.
        """
        arcs = list(zip(graph.tails, graph.heads, self._literals(graph.literals)))
        leaving, entering = defaultdict(list), defaultdict(list)
        for tail, head, used in arcs:
            leaving[tail].append(used)
            entering[head].append(used)
        nodes = sorted({*leaving, *entering})
        for node in nodes:
            if has_depot and node == 0:
                yield bool(leaving[node] and entering[node])
                continue
            yield _count(leaving[node]) == 1
            yield _count(entering[node]) == 1
        optional = {tail for tail, head, _ in arcs if tail == head}
        root = 0 if has_depot else next((node for node in nodes if node not in optional), None)
        is_root = {node: cp.boolvar() for node in nodes if root is None}
        yield _count(list(is_root.values())) <= 1
        position = {node: cp.intvar(0, len(nodes) - 1) for node in nodes}
        for tail, head, used in arcs:
            if head not in (tail, root):
                yield _implied([used, ~is_root[head]] if is_root else [used], position[head] > position[tail])

    # Scheduling

    def _interval(self, interval: Any) -> Constraints:
        size = self._term(interval.size)
        yield from _within(size, [0, cp_model.INT_MAX])
        yield self._term(interval.start) + size == self._term(interval.end)

    def _no_overlap(self, group: Any) -> Constraints:
        spans = self._intervals(group.intervals)
        # CP-SAT keeps even an empty interval out of the others, which not every engine does.
        if len(spans) > 1 and all(_is_plain(span) for span in spans):
            yield cp.NoOverlap([self._variable_for(span.start) for span in spans], [span.size for span in spans])
            return
        for first, second in combinations(spans, 2):
            yield _implied(first.conditions + second.conditions, _apart(first, second))

    def _no_overlap_2d(self, group: Any) -> Constraints:
        boxes = zip(self._intervals(group.x_intervals), self._intervals(group.y_intervals))
        for (x, y), (other_x, other_y) in combinations(boxes, 2):
            conditions = [condition for span in (x, y, other_x, other_y) for condition in span.conditions]
            yield _implied(conditions, _apart(x, other_x) | _apart(y, other_y))

    def _cumulative(self, resource: Any) -> Constraints:
        spans, capacity = self._intervals(resource.intervals), self._term(resource.capacity)
        demands = [self._terms([demand])[0] if demand.vars else demand.offset for demand in resource.demands]
        yield capacity >= 0
        is_fixed = not resource.capacity.vars and all(isinstance(demand, int) for demand in demands)
        if is_fixed and spans and all(map(_is_plain, spans)):
            starts, sizes = [self._variable_for(span.start) for span in spans], [span.size for span in spans]
            yield cp.Cumulative(starts, sizes, demand=demands, capacity=resource.capacity.offset)
            return
        for moment in spans:  # the load rises only when a task starts
            is_running = [
                cp.all([*span.conditions, span.start <= moment.start, moment.start < span.end]) for span in spans
            ]
            yield cp.sum([running * demand for running, demand in zip(is_running, demands)]) <= capacity


def _within(term: Any, domain: Sequence[int]) -> Constraints:
    """Keep a term in a domain, which CP-SAT writes as the two ends of each of its intervals."""
    low, high = term.get_bounds()
    ranges = [(start, end) for start, end in zip(domain[::2], domain[1::2]) if start <= high and end >= low]
    if not ranges:
        yield False
    elif ranges[0][0] == ranges[-1][1] and low < high:
        yield term == ranges[0][0]
    else:
        if ranges[0][0] > low:
            yield term >= ranges[0][0]
        if ranges[-1][1] < high:
            yield term <= ranges[-1][1]
        for (_, below), (above, _) in pairwise(ranges):
            yield term != below + 1 if above == below + 2 else (term <= below) | (term >= above)


def _implied(conditions: list[Any], constraint: Any) -> Any:
    if not conditions:
        return constraint
    return (conditions[0] if len(conditions) == 1 else cp.all(conditions)).implies(constraint)


def _count(literals: list[Any]) -> Any:
    return cp.sum(literals) if literals else 0


def _table(terms: list[Any], rows: Sequence[Sequence[int]], is_negated: bool = False) -> Any:
    bounds = [term.get_bounds() for term in terms]
    possible = {tuple(row) for row in rows if all(low <= value <= high for value, (low, high) in zip(row, bounds))}
    if not possible:
        return is_negated
    return (cp.NegativeTable if is_negated else cp.Table)(terms, [list(row) for row in sorted(possible)])


def _is_plain(span: Interval) -> bool:
    return not span.conditions and isinstance(span.size, int) and span.size > 0


def _apart(first: Interval, second: Interval) -> Any:
    return (first.end <= second.start) | (second.end <= first.start)
