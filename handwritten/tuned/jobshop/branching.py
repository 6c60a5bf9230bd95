"""Searches for a schedule within a limit, by deciding for two operations on one machine which goes first.

All that is known is held as lower bounds: on each operation's head and tail, and on a flag for each order of each pair.
A *fact* says that a bound is at least some value. Each bound has an opposite, a head its tail and an order the other
order, and the two cannot sum to more than their `room`. So the denial of a fact is a fact too.

Each decision is followed by propagation, by the rules below. Each rise of a bound is an *event*, which
keeps the facts that caused it. A dead end is traced back through those causes, until one fact of the latest decision
remains. The facts so reached cannot all hold, and are learnt as a *nogood* (lazy clause generation). Nogoods follow
from the rules, so they lose no schedule. Forgetting comes at ever longer intervals, so the search ends.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiling import bare_kernel
from .shop import Numbers

PAUSED, FOUND, EXHAUSTED, FULL = range(4)
NONE = -1
# Indices into `Tree.counters`. There are EVENTS events, of which the first APPLIED have been propagated. In `facts`,
# the nogoods end at LEARNT and the causes at CAUSED.
LIMIT, DEPTH, EVENTS, APPLIED, LEARNT, CAUSED, NODES = range(7)
DEAD_ENDS, RESTARTS, NEXT_RESTART, NEXT_PURGE, COUNTERS = range(7, 12)
# An event raised BOUND from OLD to VALUE, at depth LEVEL, after that bound's PREVIOUS event. Its causes are the facts
# from START to STOP. With those before SLIDING lower by some amount, a value lower by as much would follow. It ends a
# CHAIN of so many pushes along arcs. The dead end being traced needs it to reach WANTED, or does not need it if 0.
BOUND, VALUE, OLD, PREVIOUS, LEVEL, START, STOP, SLIDING, CHAIN, WANTED, EVENT_FIELDS = range(11)
# A fact is a row of BOUND, VALUE and LINK. A nogood is a row of SIZE and LAST_USE, and then its facts. The first two
# are *watched*: it forces nothing until one of them holds. LINK is the next nogood that watches the same bound.
SIZE, LAST_USE, LINK = range(3)
# For each depth: EVENTS and CAUSED before its decision, and how many of its events are wanted.
FIRST_EVENT, FIRST_CAUSE, NEEDED = range(3)
# For each place in a machine's order: when its operation can start, how long it takes and when it must end; when a
# set's members from there on can be DONE, and the place from which they then run without a break.
READY, LENGTH, DUE, DONE, PEAK, TIME_FIELDS = range(6)
MACHINE_ROUNDS = 20
DECAY, LEAST_ACTIVITY = 0.95, 0.3
SHORTEST_ATTEMPT, SHORTEST_MEMORY = 100, 2000
"""How many dead ends there are between restarts, and between purges of idle nogoods."""
SHORT_NOGOOD = 6
"""Nogoods of up to this size are always kept."""


class Layout(NamedTuple):
    """The shop, with its operations numbered machine by machine, as in `Shop.members`.

    Bound `side * n + operation` is a lead, bound `row[a] + b` says that a goes before b, and the last always fails.
    """

    duration: Numbers
    machine: Numbers
    first: Numbers
    job_before: Numbers
    row: Numbers
    early: Numbers
    """For the flag of an order, the operation that goes first."""
    opposite: Numbers


class Tree(NamedTuple):
    """A search in progress. It belongs to the caller, so the search can pause."""

    bounds: Numbers
    room: Numbers
    latest: Numbers
    """For each bound, its last event."""
    watchers: Numbers
    """For each bound, the first nogood that watches it."""
    events: Numbers
    facts: Numbers
    """Nogoods in the first half, and causes in the second."""
    levels: Numbers
    activity: NDArray[np.float64]
    """For each bound, a score for recent dead ends. The last entry is what the next one adds."""
    is_stale: Numbers
    """For each machine, whether the rules for whole machines have yet to see its latest leads."""
    by_lead: Numbers
    """For each side, each machine's operations in order of their leads, as those rules last saw them."""
    times: Numbers
    counters: Numbers


@bare_kernel
def begin(shop: Layout, tree: Tree, limit: int) -> None:
    """Start afresh, to look for a makespan of at most `limit`. Only the activities are kept."""
    n, at = len(shop.duration), tree.counters
    for bound in range(len(tree.bounds)):
        tree.bounds[bound], tree.latest[bound], tree.watchers[bound] = 0, NONE, NONE
        tree.room[bound] = limit - shop.duration[bound % n] if bound < 2 * n else bound < len(tree.bounds) - 1
    at[:] = 0
    at[LIMIT], at[CAUSED], at[NEXT_PURGE] = limit, len(tree.facts) // 2, 2 * SHORTEST_MEMORY
    for bound in range(2 * n):
        _push(shop, tree, bound, 0, at[CAUSED], at[CAUSED])


@bare_kernel
def explore(shop: Layout, tree: Tree, guide: Numbers, nodes: int) -> int:
    """Search up to `nodes` more nodes. After FULL, the tree is of no more use."""
    at = tree.counters
    at[NODES] = 0
    while at[NODES] < nodes:
        at[NODES] += 1
        is_alive = _propagate(shop, tree)
        if _is_full(tree):
            return FULL
        if not is_alive:
            if not _learn(shop, tree):
                return EXHAUSTED
        elif at[DEPTH] and at[DEAD_ENDS] >= at[NEXT_RESTART]:
            at[RESTARTS] += 1
            at[NEXT_RESTART] = at[DEAD_ENDS] + SHORTEST_ATTEMPT * (at[RESTARTS] & -at[RESTARTS])
            _undo(tree, 0)
            if at[DEAD_ENDS] >= at[NEXT_PURGE]:
                _forget(tree)
        else:
            order = _choose(shop, tree, guide)
            if order == NONE:
                return FOUND
            at[DEPTH] += 1
            tree.levels[at[DEPTH], FIRST_EVENT], tree.levels[at[DEPTH], FIRST_CAUSE] = at[EVENTS], at[CAUSED]
            _push(shop, tree, order, 1, at[CAUSED], at[CAUSED])
    return PAUSED


@bare_kernel
def _choose(shop: Layout, tree: Tree, guide: Numbers) -> int:
    """Return the guide's order of the open pair with the least room for its durations and its activity, or NONE."""
    bounds, activity, duration, row = tree.bounds, tree.activity, shop.duration, shop.row
    n, chosen, least, scale = len(duration), NONE, np.inf, 1 / activity[-1]
    for one in range(n):
        spare = tree.room[one] - bounds[one] - bounds[n + one] + 1
        for other in range(one + 1, shop.first[shop.machine[one] + 1]):
            ahead, behind = row[one] + other, row[other] + one
            if not bounds[ahead] and not bounds[behind]:
                room = float(spare + tree.room[other] - bounds[other] - bounds[n + other] + 1)
                busy = LEAST_ACTIVITY + (activity[ahead] + activity[behind]) * scale
                weight = busy * busy * duration[one] * duration[other]
                if room * room < least * weight:
                    chosen, least = ahead if guide[one] <= guide[other] else behind, room * room / weight
    return chosen


@bare_kernel
def _because(tree: Tree, bound: int, value: int) -> None:
    """Note a cause for the next event."""
    row = tree.counters[CAUSED]
    tree.facts[row, BOUND], tree.facts[row, VALUE], tree.counters[CAUSED] = bound, value, row + 1


@bare_kernel
def _push(shop: Layout, tree: Tree, bound: int, value: int, start: int, sliding: int) -> bool:
    """Raise a bound, and return whether the search can go on.

    The causes are the facts noted since `start`, or the rest of the nogood whose second fact is there.
    """
    events, bounds, at = tree.events, tree.bounds, tree.counters
    event = at[EVENTS]
    events[event, BOUND], events[event, VALUE], events[event, OLD] = bound, value, bounds[bound]
    events[event, PREVIOUS], events[event, LEVEL], events[event, CHAIN] = tree.latest[bound], at[DEPTH], 0
    stop = at[CAUSED] if 2 * start >= len(tree.facts) else start + tree.facts[start - 2, SIZE] - 1
    events[event, START], events[event, SLIDING], events[event, STOP], events[event, WANTED] = start, sliding, stop, 0
    bounds[bound], tree.latest[bound], at[EVENTS] = value, event, event + 1
    return value + bounds[shop.opposite[bound]] <= tree.room[bound] and not _is_full(tree)


@bare_kernel
def _fail(shop: Layout, tree: Tree, start: int) -> bool:
    """Record a dead end, because of the facts noted since `start`."""
    return _push(shop, tree, len(tree.bounds) - 1, 1, start, start)


@bare_kernel
def _is_full(tree: Tree) -> bool:
    """Return whether the arrays may be too short for another event, its causes or a nogood."""
    at, rows, n = tree.counters, len(tree.facts), tree.by_lead.shape[1]
    lacks_facts = at[CAUSED] + 3 * n >= rows or at[LEARNT] + at[EVENTS] >= rows // 2
    return bool(lacks_facts or at[EVENTS] + 2 >= len(tree.events))


@bare_kernel
def _undo(tree: Tree, depth: int) -> None:
    """Undo all but the first `depth` decisions."""
    at, events = tree.counters, tree.events
    keep = tree.levels[depth + 1, FIRST_EVENT]
    for event in range(at[EVENTS] - 1, keep - 1, -1):
        bound = events[event, BOUND]
        tree.bounds[bound], tree.latest[bound] = events[event, OLD], events[event, PREVIOUS]
    at[DEPTH], at[EVENTS], at[APPLIED], at[CAUSED] = depth, keep, keep, tree.levels[depth + 1, FIRST_CAUSE]
    tree.is_stale[:] = 0


# Propagation. Each rule returns False if its last event fails, or if the arrays are full.


@bare_kernel
def _propagate(shop: Layout, tree: Tree) -> bool:
    """Draw the consequences of the new events."""
    # The rules for whole machines can creep in small steps. The search is right without them, so they are cut short.
    for _ in range(MACHINE_ROUNDS):
        if not _apply_events(shop, tree):
            return False
        for machine in range(len(tree.is_stale)):
            if tree.is_stale[machine]:
                tree.is_stale[machine], low, high = 0, shop.first[machine], shop.first[machine + 1]
                for side in range(2):
                    _sort(shop, tree, side, low, high)
                    if not (
                        _add_predecessors(shop, tree, side, low, high) and _find_edges(shop, tree, side, low, high)
                    ):
                        return False
        if tree.counters[APPLIED] == tree.counters[EVENTS]:
            return True
    return _apply_events(shop, tree)


@bare_kernel
def _apply_events(shop: Layout, tree: Tree) -> bool:
    at, n = tree.counters, len(shop.duration)
    while at[APPLIED] < at[EVENTS]:
        event, at[APPLIED] = at[APPLIED], at[APPLIED] + 1
        bound, chain = tree.events[event, BOUND], tree.events[event, CHAIN]
        if event != tree.latest[bound]:
            continue
        if chain > n:
            return _refuse_cycle(shop, tree, event)
        if tree.watchers[bound] != NONE and not _apply_nogoods(shop, tree, bound):
            return False
        if event != tree.latest[bound]:  # a nogood raised it again, which starts a new chain
            continue
        if bound < 2 * n:
            if not _apply_lead(shop, tree, int(bound >= n), bound - n * (bound >= n), chain):
                return False
            continue
        early, late = shop.early[bound], shop.early[shop.opposite[bound]]
        tree.is_stale[shop.machine[early]] = 1
        if not (_follow(shop, tree, 0, early, late, bound, 0) and _follow(shop, tree, n, late, early, bound, 0)):
            return False
    return True


@bare_kernel
def _flag(shop: Layout, side: int, one: int, other: int) -> int:
    """Return the bound that says that one operation comes before another, on this side."""
    return int(shop.row[other] + one if side else shop.row[one] + other)


@bare_kernel
def _apply_lead(shop: Layout, tree: Tree, side: int, one: int, chain: int) -> bool:
    """Push the operations after this one. One that no longer fits after it goes before it."""
    bounds, at, n = tree.bounds, tree.counters, len(shop.duration)
    leads, tails, machine, follower = side * n, (1 - side) * n, shop.machine[one], shop.job_before[1 - side, one]
    tree.is_stale[machine], lead = 1, bounds[leads + one]
    if follower < n and not _follow(shop, tree, leads, one, follower, NONE, chain):
        return False
    for other in range(shop.first[machine], shop.first[machine + 1]):
        ahead, behind = _flag(shop, side, one, other), _flag(shop, side, other, one)
        if bounds[ahead]:
            if not _follow(shop, tree, leads, one, other, ahead, chain):
                return False
        elif not bounds[behind] and other != one:
            excess, start = lead + shop.duration[one] + bounds[tails + other] - tree.room[other] - 1, at[CAUSED]
            if excess >= 0:
                _because(tree, leads + one, lead - excess)
                _because(tree, tails + other, bounds[tails + other])
                if not _push(shop, tree, behind, 1, start, start):
                    return False
    return True


@bare_kernel
def _follow(shop: Layout, tree: Tree, leads: int, one: int, other: int, order: int, chain: int) -> bool:
    """An operation starts no sooner than the one before it ends. `order` is their flag, or NONE within a job."""
    lead, start = tree.bounds[leads + one], tree.counters[CAUSED]
    if lead + shop.duration[one] <= tree.bounds[leads + other]:
        return True
    _because(tree, leads + one, lead)
    if order != NONE:
        _because(tree, order, 1)
    is_alive = _push(shop, tree, leads + other, lead + shop.duration[one], start, start + 1)
    tree.events[tree.counters[EVENTS] - 1, CHAIN] = chain + 1
    return is_alive


@bare_kernel
def _refuse_cycle(shop: Layout, tree: Tree, event: int) -> bool:
    """A chain of more pushes than operations has gone round a cycle, so its orders cannot all hold."""
    events, facts, start = tree.events, tree.facts, tree.counters[CAUSED]
    for _ in range(len(shop.duration)):
        cause = events[event, START]
        if events[event, STOP] > cause + 1:
            _because(tree, facts[cause + 1, BOUND], 1)
        event = tree.latest[facts[cause, BOUND]]
        while events[event, VALUE] > facts[cause, VALUE]:
            event = events[event, PREVIOUS]
    return _fail(shop, tree, start)


@bare_kernel
def _apply_nogoods(shop: Layout, tree: Tree, bound: int) -> bool:
    """If all the facts of a nogood but one hold, that one is denied."""
    bounds, facts, watchers = tree.bounds, tree.facts, tree.watchers
    nogood, link_before = watchers[bound], NONE
    while nogood != NONE:
        own = nogood + 1 + (facts[nogood + 1, BOUND] != bound)
        other, following = 2 * nogood + 3 - own, facts[own, LINK]
        denial, value = shop.opposite[facts[other, BOUND]], tree.room[facts[other, BOUND]] - facts[other, VALUE] + 1
        if facts[own, VALUE] > bounds[bound] or bounds[denial] >= value:
            nogood, link_before = following, own
            continue
        spare, stop = nogood + 3, nogood + 1 + facts[nogood, SIZE]
        while spare < stop and bounds[facts[spare, BOUND]] >= facts[spare, VALUE]:
            spare += 1
        if spare < stop:
            for field in (BOUND, VALUE):
                facts[own, field], facts[spare, field] = facts[spare, field], facts[own, field]
            facts[own, LINK], watchers[facts[own, BOUND]] = watchers[facts[own, BOUND]], nogood
            if link_before == NONE:
                watchers[bound] = following
            else:
                facts[link_before, LINK] = following
        else:
            for field in range(3 if own < other else 0):  # the denied fact goes first, before its causes
                facts[own, field], facts[other, field] = facts[other, field], facts[own, field]
            link_before = nogood + 2
            if not _push(shop, tree, denial, value, nogood + 2, nogood + 2):
                return False
        nogood = following
    return True


@bare_kernel
def _sort(shop: Layout, tree: Tree, side: int, low: int, high: int) -> None:
    """Sort a machine's operations by their leads, and copy their times, as pushes would spoil the order."""
    by_lead, bounds, n = tree.by_lead, tree.bounds, len(shop.duration)
    for index in range(low + 1, high):  # the order changes little, so sort by insertion
        moved = by_lead[side, index]
        while index > low and bounds[side * n + by_lead[side, index - 1]] > bounds[side * n + moved]:
            by_lead[side, index] = by_lead[side, index - 1]
            index -= 1
        by_lead[side, index] = moved
    for index in range(low, high):
        each = by_lead[side, index]
        tree.times[READY, index], tree.times[LENGTH, index] = bounds[side * n + each], shop.duration[each]
        tree.times[DUE, index] = tree.counters[LIMIT] - bounds[(1 - side) * n + each]


@bare_kernel
def _add_predecessors(shop: Layout, tree: Tree, side: int, low: int, high: int) -> bool:
    """An operation waits until its machine can have done those that go before it, one after another."""
    bounds, by_lead, ready, leads = tree.bounds, tree.by_lead[side], tree.times[READY], side * len(shop.duration)
    for last in range(low, high):
        one, done, opening = by_lead[last], 0, low
        for index in range(low, last):
            if bounds[_flag(shop, side, by_lead[index], one)]:
                opening = index if ready[index] >= done else opening
                done = max(done, ready[index]) + tree.times[LENGTH, index]
        if done > bounds[leads + one]:
            start = tree.counters[CAUSED]
            for index in range(opening, last):
                if bounds[_flag(shop, side, by_lead[index], one)]:
                    _because(tree, leads + by_lead[index], ready[opening])
            sliding = tree.counters[CAUSED]
            for cause in range(start, sliding):
                _because(tree, _flag(shop, side, tree.facts[cause, BOUND] - leads, one), 1)
            if not _push(shop, tree, leads + one, done, start, sliding):
                return False
    return True


@bare_kernel
def _find_edges(shop: Layout, tree: Tree, side: int, low: int, high: int) -> bool:
    """If a set and one more operation cannot all end by the time that the set must, that one follows the whole set.

    This is edge finding, by Nuijten's algorithm. A set holds the operations that are due by some time.
    """
    ready, length, due_by = tree.times[READY], tree.times[LENGTH], tree.times[DUE]
    done_by, peak = tree.times[DONE], tree.times[PEAK]
    by_lead, leads, at = tree.by_lead[side], side * len(shop.duration), tree.counters
    for due in due_by[low:high]:
        work, done, opening, start = 0, 0, high, at[CAUSED]
        for index in range(high - 1, low - 1, -1):
            if due_by[index] <= due:
                work += length[index]
                if ready[index] + work > done:
                    done, opening = ready[index] + work, index
                if done > due:
                    _confine(tree, side, index, high, due, done - 1)
                    return _fail(shop, tree, start)
            done_by[index], peak[index] = done, opening
        longest = -at[LIMIT]
        for index in range(low, high):
            if due_by[index] <= due:
                if ready[index] + work > longest:
                    longest, opening = ready[index] + work, index
                work -= length[index]
            elif max(longest, ready[index] + work) + length[index] > due:
                since, end = (opening, longest) if longest + length[index] > due else (index, ready[index] + work)
                if done_by[since] > tree.bounds[leads + by_lead[index]]:
                    start = at[CAUSED]
                    for member in range(peak[since], high):
                        if due_by[member] <= due:
                            _because(tree, leads + by_lead[member], ready[peak[since]])
                    sliding = at[CAUSED]
                    _because(tree, leads + by_lead[index], ready[since])
                    _confine(tree, side, since, high, due, end + length[index] - 1)
                    if not _push(shop, tree, leads + by_lead[index], done_by[since], start, sliding):
                        return False
    return True


@bare_kernel
def _confine(tree: Tree, side: int, since: int, high: int, due: int, end: int) -> None:
    """Note as causes that a set's members from place `since` on lie between the time ready there and `end`."""
    n = tree.by_lead.shape[1]
    for index in range(since, high):
        if tree.times[DUE, index] <= due:
            _because(tree, side * n + tree.by_lead[side, index], tree.times[READY, since])
            _because(tree, (1 - side) * n + tree.by_lead[side, index], tree.counters[LIMIT] - end)


# Learning.


@bare_kernel
def _learn(shop: Layout, tree: Tree) -> bool:
    """Learn a nogood from the last event, which failed, and go back to apply it. Return False if the root fails."""
    events, facts, activity, at = tree.events, tree.facts, tree.activity, tree.counters
    at[DEAD_ENDS] += 1
    last = _trace_back(shop, tree)
    if last == NONE:
        return False
    nogood, size, depth = at[LEARNT], 0, 0
    for event in range(last, tree.levels[1, FIRST_EVENT] - 1, -1):
        if events[event, WANTED]:  # going down, so a bound's highest value comes first
            bound, tree.levels[events[event, LEVEL], NEEDED] = events[event, BOUND], 0
            if event == last or not (_has_bound(facts, nogood, size, bound) or _is_implied(tree, event)):
                size += 1
                facts[nogood + size, BOUND], facts[nogood + size, VALUE] = bound, events[event, WANTED]
                depth = events[event, LEVEL] if size == 2 else depth
            events[event, WANTED] = 0
    facts[nogood, SIZE], facts[nogood, LAST_USE] = size, at[DEAD_ENDS]
    _undo(tree, depth)
    bound = facts[nogood + 1, BOUND]
    _push(shop, tree, shop.opposite[bound], tree.room[bound] - facts[nogood + 1, VALUE] + 1, nogood + 2, nogood + 2)
    if size > 1:
        _watch(tree)
    activity[-1] /= DECAY
    if activity[-1] > 1e100:
        for index in range(len(activity)):
            activity[index] *= 1e-100
    return True


@bare_kernel
def _trace_back(shop: Layout, tree: Tree) -> int:
    """Replace wanted events by their causes, until the last is alone at its depth. Return it, or NONE."""
    events, at = tree.events, tree.counters
    last = at[EVENTS] - 1
    failed, opposite = events[last, BOUND], shop.opposite[events[last, BOUND]]
    against = tree.bounds[opposite] if opposite != failed else 0
    _want(tree, opposite, against)
    events[last, WANTED] = tree.room[failed] - against + 1
    while True:
        if events[last, START] < at[LEARNT]:
            tree.facts[events[last, START] - 2, LAST_USE] = at[DEAD_ENDS]
        for cause in range(events[last, START], events[last, STOP]):
            _want(tree, tree.facts[cause, BOUND], _wanted_of(tree, last, cause))
        events[last, WANTED] = 0
        while last != NONE and not events[last, WANTED]:
            last -= 1
        if last == NONE:
            return NONE
        tree.levels[events[last, LEVEL], NEEDED] -= 1
        if not tree.levels[events[last, LEVEL], NEEDED]:
            return int(last)


@bare_kernel
def _want(tree: Tree, bound: int, value: int) -> None:
    event = _event_of(tree, bound, value)
    if event != NONE:
        if not tree.events[event, WANTED]:
            tree.levels[tree.events[event, LEVEL], NEEDED] += 1
            tree.activity[bound] += tree.activity[-1]
        tree.events[event, WANTED] = max(tree.events[event, WANTED], value)


@bare_kernel
def _event_of(tree: Tree, bound: int, value: int) -> int:
    """Return the event that made a fact true, or NONE if it holds at the root."""
    event = tree.latest[bound]
    while event != NONE and tree.events[event, OLD] >= value:
        event = tree.events[event, PREVIOUS]
    return int(event if event != NONE and tree.events[event, LEVEL] else NONE)


@bare_kernel
def _wanted_of(tree: Tree, event: int, cause: int) -> int:
    """Return the least value of a cause from which as much of the event follows as is wanted."""
    surplus = tree.events[event, VALUE] - tree.events[event, WANTED] if cause < tree.events[event, SLIDING] else 0
    return int(tree.facts[cause, VALUE] - surplus)


@bare_kernel
def _is_implied(tree: Tree, event: int) -> bool:
    """Return whether all of an event's causes are wanted anyway, so that the nogood can do without it."""
    for cause in range(tree.events[event, START], tree.events[event, STOP]):
        value = _wanted_of(tree, event, cause)
        earlier = _event_of(tree, tree.facts[cause, BOUND], value)
        if earlier != NONE and tree.events[earlier, WANTED] < value:
            return False
    return bool(event != tree.levels[tree.events[event, LEVEL], FIRST_EVENT])  # a decision follows from nothing


@bare_kernel
def _has_bound(facts: Numbers, nogood: int, size: int, bound: int) -> bool:
    for fact in range(nogood + 1, nogood + 1 + size):  # noqa: SIM110 (Numba has no `any` of a generator)
        if facts[fact, BOUND] == bound:
            return True
    return False


@bare_kernel
def _watch(tree: Tree) -> None:
    """Put the nogood that lies just past the end in use."""
    facts, watchers, nogood = tree.facts, tree.watchers, tree.counters[LEARNT]
    for fact in range(nogood + 1, nogood + 3):
        facts[fact, LINK], watchers[facts[fact, BOUND]] = watchers[facts[fact, BOUND]], nogood
    tree.counters[LEARNT] += 1 + facts[nogood, SIZE]


@bare_kernel
def _forget(tree: Tree) -> None:
    """At the root, drop the long nogoods that have been idle for long."""
    facts, at = tree.facts, tree.counters
    nogood, end, span = 0, at[LEARNT], SHORTEST_MEMORY + at[DEAD_ENDS] // 20
    at[LEARNT], at[NEXT_PURGE], tree.watchers[:] = 0, at[DEAD_ENDS] + span, NONE
    while nogood < end:
        rows = 1 + facts[nogood, SIZE]
        if facts[nogood, LAST_USE] >= at[DEAD_ENDS] - span // 2 or facts[nogood, SIZE] <= SHORT_NOGOOD:
            for offset in range(rows):
                for field in range(2):
                    facts[at[LEARNT] + offset, field] = facts[nogood + offset, field]
            _watch(tree)
        nogood += rows
