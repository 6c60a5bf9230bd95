"""The `search` that a solver gets: it times the solver, and turns its reports into a `Run`.

Checking a solution is not the solver's work, so the clock pauses for it. But a solver's other threads or children
would go on working during a pause. Such a solver's solutions are checked after it ends. Where checks are costly, as
for a model, solutions are only collected here, and `judging.after_run` checks them.
"""

import mmap
import os
import pickle
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from time import perf_counter
from typing import Any, NoReturn, SupportsFloat, SupportsIndex

from backbench.core.contract import Label, Solve, Stop, Task
from backbench.core.errors import InputError, TooLargeError, describe, type_and_place
from backbench.core.problem import Problem
from backbench.core.records import ANSWERS_ONLY, Limits, Run, Status
from backbench.core.text import brief
from backbench.core.values import AnySolution, Assignment, Number
from backbench.judging.evidence import Evidence, as_integers, copy_of, size_of

from .launcher import BackdatingSearch
from .measuring import Clock
from .tree import TreeBuilder

HEARTBEAT_S = 0.05
# Under `optimize` the best solution must outlive a kill, so none waits until this many were no improvement.
MAX_NOT_BETTER = 100
# A bound should outlive a kill too. After this many, they are sent only as often as the heartbeat.
MAX_BOUNDS_TOLD = 100
MAX_BACKLOG_BYTES, BATCH_NUMBERS = 2 << 30, 20_000
SLOW_CHECKING = "stopped early: it reports solutions faster than they can be checked"
FORKED = (
    "a forked child called search.found, bound, give_up or decline; send its results to the parent, and report there"
)

Listener = Callable[[Run, AnySolution | None], None]

# A forked child has only a copy of its recorder. This memory is all that it shares with the parent.
_child_did = mmap.mmap(-1, 2)
REPORT, COUNT = range(2)


def checking_allowance_s(limits: Limits) -> float:
    """How long a run's solutions may take to check. It costs the solver nothing, but a run must end."""
    return 3 * limits.time_s + 1


class Recorder(BackdatingSearch):
    """Records one run, from any thread. `listener` gets progress and new solutions, so that they outlive a kill."""

    running: "Recorder | None" = None

    def __init__(
        self,
        problem: Problem[Any],
        instance: Any,
        task: Task,
        limits: Limits,
        *,
        seed: int = 1,
        settings: Mapping[str, Any] | None = None,
        exact: bool = True,
        wants_all: bool = False,
        wants_tree: bool = False,
        listener: Listener = lambda run, solution: None,
        clock: Clock | None = None,
    ) -> None:
        self.task, self.wants_all, self.wants_tree = task, wants_all, wants_tree
        self.threads, self.memory_bytes = limits.threads, limits.memory_bytes
        self.minimize, self.seed, self.settings = problem.minimize, seed, settings or {}
        self._limits, self._listener, self._clock = limits, listener, clock or Clock()
        self._run = Run(is_exact=exact)
        self._evidence = Evidence(problem, instance, task, self._run)
        self._tree = TreeBuilder() if wants_tree else None
        self._lock, self._pid = threading.RLock(), os.getpid()
        self._nodes, self._counts_nodes, self._has_ended = 0, False, False
        self._problem_error: InputError | None = None
        self._backlog: Backlog | None = None
        self._best_unchecked: Number | None = None
        self._valued_until_s, self._stands_apart = -1.0, False
        self._last_report: object = object()
        self._next_progress_check, self._not_better, self._bound_told_s = 0.0, 0, 0.0

    def record(self, solve: Solve, instance: Any, *, counts_own_cpu: bool = True) -> Run:
        """Run the solver on its own copy of the instance. Raises InputError if the problem's code fails."""
        run, clock = self._run, self._clock
        _child_did[:], Recorder.running = bytes(2), self
        self._next_progress_check = perf_counter() + min(self._limits.time_s, HEARTBEAT_S)
        clock.start()
        try:
            returned = solve(instance, self)
            # A solver that swallowed its Stop has not searched to the end, and claims nothing by returning.
            claims = self._end("solved" if run.is_exact else "unproved")
        except BaseException as error:
            claims = False
            if self._end("crashed"):
                self._note_crash(error)
        if os.getpid() != self._pid:  # the solver forked, and its child came back here
            os._exit(0)
        if not clock.paused_s():
            clock.pause(perf_counter())
        Recorder.running = None
        run.cpu_s = ((run.cpu_s or 0) if counts_own_cpu else 0) + clock.children_cpu_s()
        self._check_backlog()
        if self._problem_error:
            raise self._problem_error
        if _child_did[REPORT]:
            self._note_crash(RuntimeError(FORKED))
        if claims:
            self._conclude(returned)
        if self._stands_apart and not (run.cause or run.unchecked):
            run.cause = ANSWERS_ONLY
        run.tree = self._tree.tree() if self._tree else None
        self._copy_nodes()
        return run

    @property
    def best(self) -> Number | None:
        if self._run.unchecked and self.task == "optimize":
            with self._lock:
                self._value_unchecked()
            return self._best_unchecked
        return self._run.value

    def node(self, depth: int | None = None, label: Label | None = None) -> None:
        self._nodes += 1  # needs no lock: Python switches threads only at a call or a loop
        if self._tree and depth is not None:
            with self._lock:
                self._tree.node(depth, label)
        if perf_counter() >= self._next_progress_check:
            self._check_progress()

    def pruned(self, depth: int, label: Label | None = None) -> None:
        if self._tree:
            with self._lock:
                self._tree.pruned(depth, label)

    def found(self, solution: Iterable[SupportsIndex] | Mapping[str, Any]) -> None:
        self._refuse_in_child()
        # The copy is the solver's work: a generator could hide any amount of search.
        report = copy_of(self._evidence.problem, solution)
        with self._lock:
            if self._has_ended:
                raise Stop
            if self.task == "find":
                self._end("solved")
            if self.task != "optimize" or self._tree or report != self._last_report:
                self._last_report = report
                self._check_or_defer(report)
            is_full = self._backlog and self._backlog.is_full
            if is_full or self._is_checking_too_long():
                self._end("timeout", SLOW_CHECKING, "slow-checking")
        self.check_deadline()

    def bound(self, value: SupportsFloat) -> None:
        if self.task != "optimize":
            return
        self._refuse_in_child()
        with self._lock:
            moment, now = perf_counter(), self._clock.elapsed_s()
            if self._has_ended or not self._evidence.add_bound(value, now):
                return
            if len(self._run.bounds) <= MAX_BOUNDS_TOLD or now > self._bound_told_s + HEARTBEAT_S:
                self._bound_told_s = now
                if pauses := not self._clock.paused_s() and self._clock.may_pause():
                    self._clock.pause(moment)
                self._tell(now, None)
                if pauses:
                    self._clock.resume()

    def add_nodes(self, count: int) -> None:
        if (count := int(count)) < 0:
            raise ValueError(f"a count of nodes cannot be negative, as {brief(count)} is")
        self._nodes += count
        self._counts_nodes = True
        if os.getpid() != self._pid:
            _child_did[COUNT] = True

    def check_deadline(self) -> None:
        if perf_counter() >= self._next_progress_check:
            self._check_progress()

    def time_left(self) -> float:
        return self._limits.time_s - self._clock.elapsed_s()

    def built(self, seconds_ago: float = 0.0) -> None:
        if self._run.build_s is None:  # a model that restarts is built again
            self._run.build_s = max(self._clock.elapsed_s() - seconds_ago, 0.0)

    def give_up(self) -> NoReturn:
        self._refuse_in_child()
        self._end("unproved")
        raise Stop

    def decline(self, reason: str) -> NoReturn:
        self._refuse_in_child()
        self._end("unsupported", str(reason)[:300])
        raise Stop

    def backdate(self, moment: float) -> None:
        self._clock.pause(moment)
        if self._is_checking_too_long():
            self._end("timeout", SLOW_CHECKING, "slow-checking")
        self.check_deadline()

    def disclaim(self) -> None:
        self._run.is_exact = False

    def stand_apart(self) -> None:
        """Say that this is a model whose solutions cannot be checked, so that only its answers are compared."""
        self._stands_apart = True

    def _value_unchecked(self) -> None:
        """Find what the latest solutions are worth, for a solver that asks and so cannot wait until its run is over."""
        problem, unchecked = self._evidence.problem, self._run.unchecked
        if not problem.complete or unchecked[-1][0] <= self._valued_until_s:
            return
        if pauses := not self._clock.paused_s() and self._clock.may_pause():
            self._clock.pause(perf_counter())
        solutions = [solution for time_s, solution in unchecked if time_s > self._valued_until_s]
        self._valued_until_s = unchecked[-1][0]
        for batch in problem.complete(self._evidence.instance, solutions, checking_allowance_s(self._limits)):
            for value in (done.value for done in batch if done.solution is not None and not done.complaint):
                if self._best_unchecked is None or problem.is_better(value, self._best_unchecked):
                    self._best_unchecked = value
        if pauses:
            self._clock.resume()

    def _conclude(self, returned: object) -> None:
        run = self._run
        try:
            if run.status == "solved":
                self._evidence.conclude(returned)
            elif run.status == "unproved":
                self._evidence.conclude_unproved(returned)
                if run.answer == "yes":  # even from a heuristic, that is the whole answer
                    run.status = "solved"
        except Exception as error:
            self._note_crash(error)

    def _is_checking_too_long(self) -> bool:
        return self._clock.paused_total_s + self._clock.paused_s() > checking_allowance_s(self._limits)

    def _refuse_in_child(self) -> None:
        if os.getpid() != self._pid:
            _child_did[REPORT] = True
            raise RuntimeError(FORKED)

    def _check_or_defer(self, report: object) -> None:
        """Check a reported solution with the clock paused. If it may not pause, defer the check where possible."""
        moment, now = perf_counter(), self._clock.elapsed_s()
        if self._clock.paused_s():  # backdated
            return self._check(report, now)
        # After the end the time is fixed, and the pause only holds off the kill at the deadline.
        is_alone = not self._backlog and self._clock.may_pause()
        if is_alone or self._has_ended:
            self._clock.pause(moment)
            self._check(report, now, must_tell=not is_alone)
            self._clock.resume()
        elif self._can_wait() and isinstance(report, list | Assignment):
            self._backlog = self._backlog or Backlog()
            self._backlog.add(report, now)
        else:
            self._check(report, now)

    def _can_wait(self) -> bool:
        is_watched = self.wants_all or self.wants_tree
        return not is_watched and (self.task == "count" or self._not_better >= MAX_NOT_BETTER)

    def _check_backlog(self) -> None:
        run = self._run
        for solution, time_s in self._backlog.drain() if self._backlog else ():
            if self._is_checking_too_long():
                if run.has_finished:
                    run.status, run.detail, run.cause = "timeout", SLOW_CHECKING, "slow-checking"
                break
            self._check(solution, time_s)

    def _check(self, report: object, time_s: float, must_tell: bool = False) -> None:
        run, had_flaw = self._run, bool(self._run.flaw)
        try:
            news = self._evidence.add(report, time_s)
        except InputError as error:  # no fault of the solver, which must not get to catch it
            self._problem_error = error
            self._end("crashed")
            return
        self._not_better += news is None
        if self._tree and (news is not None or self.task != "optimize"):
            self._tree.solution(run.value)
        elif self._tree and not run.flaw:
            self._tree.no_better()
        worth_telling = self.wants_all or self.task == "optimize" or (self.task == "count" and run.distinct == 1)
        worth_telling = worth_telling or (bool(run.unchecked) and self._evidence.reported == 1)
        if must_tell or (news is not None and worth_telling) or bool(run.flaw) != had_flaw:
            self._tell(time_s, news)

    def _check_progress(self) -> None:
        """Stop the search if it is over, and otherwise report its progress."""
        left = self.time_left()
        if left <= 0:
            self._end("timeout")
        if self._has_ended:
            raise Stop
        with self._lock:
            if self._has_ended:  # another thread ended it meanwhile
                return
            self._next_progress_check = perf_counter() + min(left, HEARTBEAT_S)
            if os.getpid() == self._pid:
                self._tell(self._limits.time_s - left, None)
            else:
                _child_did[COUNT] = True

    def _tell(self, time_s: float, news: AnySolution | None) -> None:
        self._copy_nodes()
        progress = copy(self._run)
        progress.time_s, progress.solution = time_s, None
        progress.listed, progress.trace, progress.bounds, progress.unchecked = [], [], [], []
        if self.task != "find":  # only there is a run complete before its solver returns
            progress.status = "timeout"
        self._listener(progress, news)

    def _copy_nodes(self) -> None:
        self._run.parameters = str(self.parameters)
        if _child_did[COUNT]:  # the parent's nodes alone would be a false count
            self._run.nodes, self._run.node_unit = None, ""
        elif self._nodes or self._counts_nodes:
            unit = self.node_unit if isinstance(self.node_unit, str) else brief(self.node_unit)
            self._run.nodes, self._run.node_unit = min(self._nodes, sys.maxsize), " ".join(unit[:60].split())

    def _end(self, status: Status, detail: str = "", cause: str = "") -> bool:
        """End the run, setting its time and status. Returns False if it had ended already."""
        with self._lock:
            if self._has_ended:
                return False
            run, self._has_ended, self._next_progress_check = self._run, True, 0.0
            run.time_s, run.cpu_s = self._clock.elapsed_s(), self._clock.own_cpu_s()
            is_late = status in ("solved", "unproved") and run.time_s > self._limits.time_s
            run.status, run.detail, run.cause = "timeout" if is_late else status, detail, cause
            return True

    def _note_crash(self, error: BaseException) -> None:
        if isinstance(error, TooLargeError):  # we refused it the data, which is no fault of the solver
            self._run.status, self._run.detail = "unsupported", str(error)
            return
        self._run.status = "memout" if isinstance(error, MemoryError) else "crashed"
        self._run.detail, self._run.cause = describe(error), type_and_place(error)


class Backlog:
    """Solutions that wait until the solver has ended. They are on disk, so they do not count towards its memory."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (`drain` closes it)
        self._batch: list[tuple[object, float]] = []
        self._batches = self._numbers = 0
        self.is_full = False

    def add(self, report: object, time_s: float) -> None:
        self._batch.append((report, time_s))
        self._numbers += size_of(report) + 1
        if self._numbers > BATCH_NUMBERS:
            try:
                packed = pickle.dumps(self._batch)
            except Exception:  # a report may hold anything
                packed = pickle.dumps([(_picklable(report), when) for report, when in self._batch])
            self._file.write(packed)
            self._batch, self._batches, self._numbers = [], self._batches + 1, 0
            self.is_full = self._file.tell() > MAX_BACKLOG_BYTES

    def drain(self) -> Iterator[tuple[object, float]]:
        with self._file as file:
            file.seek(0)
            for _ in range(self._batches):
                yield from pickle.load(file)
        yield from self._batch


def _picklable(report: object) -> object:
    return report if isinstance(report, Assignment) else as_integers(report) or brief(report)


def _after_fork_in_child() -> None:
    """Make a forked child report its first node, and replace the lock, which a parent's thread may have held."""
    if recorder := Recorder.running:
        recorder._next_progress_check, recorder._lock = 0.0, threading.RLock()


os.register_at_fork(after_in_child=_after_fork_in_child)
