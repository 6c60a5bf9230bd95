"""A search that learns a rule from each dead end, as SAT solvers do. A node is one choice or dead end.

A *literal* says that a variable is true (2v) or false (2v + 1), and a *rule* that at least so many of some literals
hold. The caller gives the first rules. Every solution obeys every rule that is added, so none is lost:

- A dead end is traced back through the rules that forced it, until one literal of the latest choice remains. The
  literals so reached cannot all hold, and the new rule says that (the first-UIP clause).
- Given a graph, the variables are its edges, and those taken must form one cycle. When they close a loop too early,
  the new rule is to take at least two of the edges that leave the loop's vertices, as a cycle goes out and comes back.
  A cycle that has been counted is shut out by a rule to drop two of its edges, which every other cycle does.

The search chooses the variables of recent dead ends first, each as it last was. It restarts and forgets idle rules at
intervals that grow without bound, so in the end one attempt runs to completion.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .compiling import bare_kernel
from .cycles.network import Ints, Longs, Method, Network, Report
from .memory import HasRoom

# A rule is a stretch of one array: these three fields, NEED + 1 links, and SIZE literals. The first NEED + 1 literals
# are *watched*: the rule forces nothing while none of them is false. Each link is the next rule with the same watch.
SIZE, NEED, LAST_USE, LINKS = range(4)
FOREVER = 2**31 - 1
NONE, LOOP = -1, -2
# The fields of a variable: the depth and the rule at which it was decided, its last literal, and a mark for `_learn`.
DEPTH_OF, REASON, LITERAL, MARK = range(4)
UNSEEN, IMPLIED, NOT_IMPLIED = range(3)
# The trail holds DECIDED literals, of which the first APPLIED have been propagated. The rules fill END numbers.
DECIDED, APPLIED, DEPTH, END, DEAD_ENDS, RESTARTS, NEXT_RESTART, CYCLES, NODES, WORK, COUNTERS = range(11)
PAUSED, FOUND, FINISHED = range(3)
SLICE = 100_000
"""How many rules are visited between pauses."""
DECAY = 0.85
SHORTEST_ATTEMPT = 100
FIRST_MEMORY, MEMORY_GROWTH = 2000, 300
"""For how many dead ends an idle rule is kept."""
SHORT_RULE = 6
"""Rules of up to this size are always kept."""
BYTES_PER_VARIABLE = 100
MOST_CYCLES = 1000
"""Each cycle costs a rule, so where they are plentiful the other methods count faster."""


class Rules(NamedTuple):
    """The given rules. Each needs so many of its literals, which follow those of the rule before."""

    sizes: Ints
    needs: Ints
    literals: Ints


NO_GRAPH = Network(np.zeros(1, np.int32), np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros((0, 2), np.int32), 0)


class State(NamedTuple):
    truth: NDArray[np.int8]
    """For each literal: 1, -1, or 0 if undecided. One more literal, always false, pads rules that are too short."""
    watchers: Ints
    """For each literal, the first rule that watches it."""
    variables: Ints
    trail: Ints
    choices: Ints
    """For each depth, the index in `trail` of the choice made there."""
    taken: Ints
    mate: Ints
    """As in `cycles/branching.py`. Without a graph, these two are empty."""
    activity: NDArray[np.float64]
    """For each variable, a score for recent dead ends. The last entry is what the next one adds."""
    ranking: NDArray[np.float64]
    """A binary tree. Its leaves have the activity of at least the undecided variables, and a node its greater child."""
    scratch: Ints
    counters: Longs


def learn(m: int, given: Rules, report: Report | None, has_room: HasRoom, net: Network = NO_GRAPH) -> Method:
    """With `report`, find values for `m` variables. Without it, count a graph's cycles.

    It returns 0 if there is no solution, and None once it has reported one, or if it gives up for lack of memory.
    """
    room = 3 * m + 32  # the most that one step adds
    size = int(len(given.literals) + (LINKS + 2) * len(given.needs) + given.needs.sum()) + 4 * room
    if size > FOREVER or not has_room(4 * size + BYTES_PER_VARIABLE * m):
        return None
    state, rules = _blank_state(m, net.n), np.empty(size, np.int32)
    at, span, last_purge = state.counters, FIRST_MEMORY, 0
    if not _begin(given, state, rules):
        return 0
    while at[CYCLES] < MOST_CYCLES and at[DEAD_ENDS] < FOREVER // 2:
        outcome = _explore(net, state, rules, len(rules) - room, report is not None)
        yield int(at[NODES])
        if outcome == FINISHED:
            return int(at[CYCLES])
        if outcome == FOUND:
            assert report
            report(state.truth[: 2 * m : 2] > 0)
            return None
        if at[DEAD_ENDS] > last_purge + span:
            last_purge, span = int(at[DEAD_ENDS]), span + MEMORY_GROWTH
            _forget(net, state, rules, last_purge - span // 2)
        if at[END] >= len(rules) - room:
            if 2 * len(rules) > FOREVER or not has_room(2 * rules.nbytes):
                return None
            rules = np.pad(rules, (0, len(rules)))
    return None


def _blank_state(m: int, n: int) -> State:
    truth, variables = np.zeros(2 * m + 1, np.int8), np.zeros((m + 1, 4), np.int32)
    truth[-1], variables[:, LITERAL] = -1, 2 * np.arange(m + 1)
    activity = np.append(np.random.default_rng(0).random(m) * 1e-6, 1)
    return State(
        truth=truth,
        watchers=np.full(2 * m + 1, NONE, np.int32),
        variables=variables,
        trail=np.empty(m, np.int32),
        choices=np.empty(m, np.int32),
        taken=np.zeros(n, np.int32),
        mate=np.arange(n, dtype=np.int32),
        activity=activity,
        ranking=np.full(2 * m, -1.0),
        scratch=np.zeros((4, m + n + 3), np.int32),
        counters=np.zeros(COUNTERS, np.int64),
    )


def warm_up() -> None:
    one = np.ones(1, np.int32)
    list(learn(1, Rules(one, one, one), lambda values: None, lambda size: True))
    _forget(NO_GRAPH, _blank_state(1, 0), np.empty(0, np.int32), 0)


@bare_kernel
def _begin(given: Rules, state: State, rules: Ints) -> bool:
    """Take in the given rules. Return False if they plainly cannot hold."""
    start = 0
    for rule in range(len(given.sizes)):
        size, need = given.sizes[rule], given.needs[rule]
        if size < need:
            return False
        for index in range(size):
            literal = state.scratch[0, index] = given.literals[start + index]
            _rank(state.ranking, literal >> 1, state.activity[literal >> 1])
            if size == need and state.truth[literal] < 0:
                return False
            if size == need and state.truth[literal] == 0:
                _assign(state, literal, NONE)
        if 0 < need < size:
            _add_rule(state, rules, size, need, FOREVER)
        start += size
    return True


@bare_kernel
def _explore(net: Network, state: State, rules: Ints, limit: int, stops: bool) -> int:
    """Search for one slice, or until the rules reach `limit`, or with `stops` until it has a solution."""
    at = state.counters
    at[NODES] = at[WORK] = 0
    while at[WORK] < SLICE and at[END] < limit:
        at[NODES] += 1
        broken = _propagate(net, state, rules)
        if broken == LOOP:
            cycles = at[CYCLES]
            broken = _forbid_loop(net, state, rules)
            if stops and at[CYCLES] > cycles:
                return FOUND
            _undo(net, state, state.variables[rules[broken + LINKS + 3] >> 1, DEPTH_OF])
        if broken != NONE:
            if at[DEPTH] == 0:
                return FINISHED
            _learn(net, state, rules, broken)
        elif at[DEAD_ENDS] >= at[NEXT_RESTART]:
            at[RESTARTS] += 1
            at[NEXT_RESTART] = at[DEAD_ENDS] + SHORTEST_ATTEMPT * (at[RESTARTS] & -at[RESTARTS])
            _undo(net, state, 0)
        elif not _choose(state):
            return FOUND
    return PAUSED


@bare_kernel
def _assign(state: State, literal: int, reason: int) -> None:
    at, e = state.counters, literal >> 1
    state.truth[literal], state.truth[literal ^ 1] = 1, -1
    state.variables[e, DEPTH_OF], state.variables[e, REASON], state.variables[e, LITERAL] = at[DEPTH], reason, literal
    state.trail[at[DECIDED]] = literal
    at[DECIDED] += 1


@bare_kernel
def _choose(state: State) -> bool:
    """Decide the most active undecided variable, or return False. In a graph, a loop closes before none is left."""
    ranking, at, m = state.ranking, state.counters, len(state.trail)
    while True:
        if ranking[1] < 0:
            return False
        node = 1
        while node < m:
            node = 2 * node + (ranking[2 * node + 1] > ranking[2 * node])
        e, ranking[node] = node - m, -1
        while node > 1:
            node >>= 1
            ranking[node] = max(ranking[2 * node], ranking[2 * node + 1])
        at[WORK] += 4
        if state.truth[2 * e] == 0:
            break
    state.choices[at[DEPTH]] = at[DECIDED]
    at[DEPTH] += 1
    _assign(state, state.variables[e, LITERAL], NONE)
    return True


@bare_kernel
def _rank(ranking: NDArray[np.float64], e: int, activity: float) -> None:
    node = len(ranking) // 2 + e
    while node and ranking[node] < activity:
        ranking[node] = activity
        node >>= 1


@bare_kernel
def _propagate(net: Network, state: State, rules: Ints) -> int:
    """Decide what the rules force. Return a broken rule, or LOOP if the next edge on the trail closes one, or NONE."""
    truth, watchers, trail, at = state.truth, state.watchers, state.trail, state.counters
    taken, mate = state.taken, state.mate
    while at[APPLIED] < at[DECIDED]:
        false = trail[at[APPLIED]] ^ 1
        rule, link_before = watchers[false], NONE
        while rule != NONE:
            at[WORK] += 1
            need = rules[rule + NEED]
            first = watch = rule + LINKS + need + 1
            while rules[watch] != false:
                watch += 1
            link, spare, stop = watch - need - 1, first + need + 1, first + rules[rule + SIZE]
            following = rules[link]
            if need == 1 and truth[rules[2 * first + 1 - watch]] > 0:  # the other watch satisfies it
                rule, link_before = following, link
                continue
            while spare < stop and truth[rules[spare]] < 0:
                spare += 1
            if spare < stop:
                rules[watch], rules[spare] = rules[spare], false
                rules[link], watchers[rules[watch]] = watchers[rules[watch]], rule
                if link_before == NONE:
                    watchers[false] = following
                else:
                    rules[link_before] = following
            else:
                for other in range(first, first + need + 1):
                    if other != watch and truth[rules[other]] < 0:
                        return int(rule)
                for other in range(first, first + need + 1):
                    if truth[rules[other]] == 0:
                        _assign(state, rules[other], rule)
                link_before = link
            rule = following
        if false & 1 and len(mate):
            u, v = net.ends[false >> 1, 0], net.ends[false >> 1, 1]
            a, b = mate[u], mate[v]
            if a == v:
                return LOOP
            mate[a], mate[b] = b, a
            taken[u] += 1
            taken[v] += 1
        at[APPLIED] += 1
    return NONE


@bare_kernel
def _undo(net: Network, state: State, depth: int) -> None:
    """Undo all but the first `depth` choices."""
    truth, taken, mate, at = state.truth, state.taken, state.mate, state.counters
    if depth == at[DEPTH]:
        return
    keep = state.choices[depth]
    for index in range(at[DECIDED] - 1, keep - 1, -1):
        literal = state.trail[index]
        e = literal >> 1
        if index < at[APPLIED] and not literal & 1 and len(mate):
            u, v = net.ends[e, 0], net.ends[e, 1]
            taken[u] -= 1
            taken[v] -= 1
            a, b = mate[u] if taken[u] else u, mate[v] if taken[v] else v
            mate[a], mate[b] = u, v
        truth[literal] = truth[literal ^ 1] = 0
        _rank(state.ranking, e, state.activity[e])
    at[DECIDED], at[APPLIED], at[DEPTH] = keep, keep, depth


@bare_kernel
def _forbid_loop(net: Network, state: State, rules: Ints) -> int:
    """Add and return a rule against the loop that has just closed. If it holds every vertex, count it.

    The loop's vertices have dropped all their other edges by now. The rule omits those dropped before any choice,
    which no cycle that is left to find can take.
    """
    literals, loop, inside, at = state.scratch[0], state.scratch[1], state.scratch[3], state.counters
    e = state.trail[at[APPLIED]] >> 1
    v, length = net.ends[e, 0], 0
    while not inside[v]:
        place = net.first[v]
        while net.edge[place] == e or state.truth[2 * net.edge[place]] <= 0:
            place += 1
        inside[v], loop[length] = True, v
        v, e = net.neighbour[place], net.edge[place]
        literals[length] = 2 * e + 1
        length += 1
    is_cycle = length == len(state.mate)
    size = length if is_cycle else 0
    for v in loop[:length]:
        for place in range(net.first[v], net.first[v + 1]):
            if not inside[net.neighbour[place]] and state.variables[net.edge[place], DEPTH_OF]:
                literals[size] = 2 * net.edge[place]
                size += 1
    for v in loop[:length]:
        inside[v] = False
    at[CYCLES] += is_cycle
    at[WORK] += length
    return _add_rule(state, rules, size, 2, FOREVER if is_cycle else at[DEAD_ENDS])


@bare_kernel
def _learn(net: Network, state: State, rules: Ints, rule: int) -> None:
    """Learn a rule from a broken one, go back to the first depth at which it forces a literal, and assign that."""
    truth, variables, activity, at = state.truth, state.variables, state.activity, state.counters
    literals, marked = state.scratch[0], state.scratch[1]
    size, marks, pending, index = 0, 0, 0, at[DECIDED]
    at[DEAD_ENDS] += 1
    while True:
        rules[rule + LAST_USE] = max(rules[rule + LAST_USE], at[DEAD_ENDS])
        first = rule + LINKS + rules[rule + NEED] + 1
        at[WORK] += rules[rule + SIZE] // 2
        for place in range(first, first + rules[rule + SIZE]):
            e = rules[place] >> 1
            if truth[rules[place]] < 0 and variables[e, MARK] == UNSEEN and variables[e, DEPTH_OF]:
                variables[e, MARK], marked[marks] = IMPLIED, e
                marks += 1
                activity[e] += activity[-1]
                if variables[e, DEPTH_OF] == at[DEPTH]:
                    pending += 1
                else:
                    literals[size] = rules[place]
                    size += 1
        index -= 1
        while variables[state.trail[index] >> 1, MARK] == UNSEEN:
            index -= 1
        pending -= 1
        if pending == 0:
            break
        rule = variables[state.trail[index] >> 1, REASON]
    size, forced = _shorten(state, rules, size, marks), state.trail[index] ^ 1
    literals[size] = forced
    rule = _add_rule(state, rules, size + 1, 1, at[DEAD_ENDS])
    _undo(net, state, variables[rules[rule + LINKS + 3] >> 1, DEPTH_OF])
    _assign(state, forced, rule)
    activity[-1] /= DECAY
    if activity[-1] > 1e200:
        for scores in (activity, state.ranking):
            for index in range(len(scores)):
                scores[index] *= 1e-200 if scores[index] > 0 else 1


@bare_kernel
def _shorten(state: State, rules: Ints, size: int, marks: int) -> int:
    """Remove the new rule's literals that are false whenever its others are. Clear the marks; return the new size.

    Such a literal can hold only if another one does, so the shorter rule says the same.
    """
    truth, variables = state.truth, state.variables
    literals, marked, path = state.scratch[0], state.scratch[1], state.scratch[2]
    kept = 0
    for index in range(size):
        path[0], top = literals[index] >> 1, 0
        while top >= 0 and variables[path[top], REASON] != NONE:
            rule = variables[path[top], REASON]
            first, cause = rule + LINKS + rules[rule + NEED] + 1, NONE
            for place in range(first, first + rules[rule + SIZE]):
                e = rules[place] >> 1
                if truth[rules[place]] < 0 and variables[e, MARK] != IMPLIED and variables[e, DEPTH_OF]:
                    cause = e
                    break
            state.counters[WORK] += 1
            if cause == NONE:
                variables[path[top], MARK] = IMPLIED
                top -= 1
            elif variables[cause, MARK] == NOT_IMPLIED:
                break
            else:
                top += 1
                path[top], marked[marks], variables[cause, MARK] = cause, cause, NOT_IMPLIED  # until shown otherwise
                marks += 1
        if top >= 0:
            literals[kept] = literals[index]
            kept += 1
    for e in marked[:marks]:
        variables[e, MARK] = UNSEEN
    return kept


@bare_kernel
def _add_rule(state: State, rules: Ints, size: int, need: int, last_use: int) -> int:
    """Make a rule of the first `size` literals in `scratch`, and return it. It watches the latest, latest first."""
    literals, variables, rule = state.scratch[0], state.variables, state.counters[END]
    while size <= need:
        literals[size] = len(state.truth) - 1
        size += 1
    for watch in range(need + 1 if state.counters[DEPTH] else 0):
        for other in range(watch + 1, size):
            if variables[literals[other] >> 1, DEPTH_OF] > variables[literals[watch] >> 1, DEPTH_OF]:
                literals[watch], literals[other] = literals[other], literals[watch]
    rules[rule + SIZE], rules[rule + NEED], rules[rule + LAST_USE] = size, need, last_use
    for index in range(size):
        rules[rule + LINKS + need + 1 + index] = literals[index]
    _link(state, rules)
    return int(rule)


@bare_kernel
def _link(state: State, rules: Ints) -> None:
    """Put the rule that lies just past the end in use."""
    rule = state.counters[END]
    watches = rules[rule + NEED] + 1
    for link in range(rule + LINKS, rule + LINKS + watches):
        rules[link], state.watchers[rules[link + watches]] = state.watchers[rules[link + watches]], rule
    state.counters[END] += LINKS + watches + rules[rule + SIZE]


@bare_kernel
def _forget(net: Network, state: State, rules: Ints, since: int) -> None:
    """Restart, and drop the long rules that have not been used since dead end number `since`.

    That changes no count: the given rules and those of counted cycles are kept, and the others only save time.
    """
    _undo(net, state, 0)
    at = state.counters
    rule, end, at[END] = 0, at[END], 0
    for literal in range(len(state.watchers)):
        state.watchers[literal] = NONE
    while rule < end:
        length = LINKS + rules[rule + NEED] + 1 + rules[rule + SIZE]
        if rules[rule + LAST_USE] >= since or rules[rule + SIZE] <= SHORT_RULE:
            for offset in range(length):
                rules[at[END] + offset] = rules[rule + offset]
            _link(state, rules)
        rule += length
