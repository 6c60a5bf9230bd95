"""Tries guesses at a solver's interface on small instances, and accepts one only if it leaves no real doubt.

The guesses of one function compete, and the one with the fewest misses wins: code is never accused under one guess
while another would clear it. If none can be accepted, the user is shown what was tried and what may help.
"""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from platform import python_version
from time import monotonic
from typing import Any

from backbench.core.contract import Task
from backbench.core.errors import InputError, blaming
from backbench.core.problem import Problem
from backbench.core.records import Case, Limits, Run
from backbench.core.solver import Solver
from backbench.running.brute_force import run_references
from backbench.running.building import C_SUFFIXES
from backbench.running.scripts import WHOLE_SCRIPT

from .conventions import conventions_of
from .fitting import Fit, best_fit, constant_no, doubt
from .guessing import Group, Guess, Proposer, layout_guesses
from .outline import Outline, outline_python
from .output import Output
from .reading import ANY_FORM, Reader
from .reflection import OUTLINE, read_outline
from .scoring import Probe, Scorer, Trust
from .solver import WrittenSolver, describe_interface
from .workbench import Workbench, open_bench

BUDGET_S = 60.0
MAX_PROBES, MAX_TEXT = 18, 200_000
PROGRAM = "the program"
MISSES_ALLOWED = 6  # for a guess that has not been right yet
COST_OF_TIME_OUT = 3
MAX_GUESSES_SHOWN = 6
# A slip in Python code, which unlike a missing file, argument or library does not depend on where it is run.
SLIP = re.compile(r"(Index|Key|Value|Type|Recursion|ZeroDivision|UnboundLocal)Error: (?!.*(argv|stdin|input|read))")
OTHER_METRIC = re.compile(r"haversine|radians|geodesic|great_circle|manhattan|cityblock", re.IGNORECASE)


def understand(problem: Problem[Any], solver: Solver, task: Task | None, limits: Limits) -> Solver:
    """Return a solver that is ready to run. Code as written gets its settings by probing, and its task too.

    Raises InputError, showing what was tried, if no guess fits.
    """
    if not isinstance(solver, WrittenSolver) or solver.is_understood:
        return solver
    try:
        re.compile(solver.parts.answer)
    except re.error as error:
        raise InputError(f"--answer {solver.parts.answer!r} is not a regular expression: {error}") from None
    task = task or solver.setting("task")
    with open_bench(problem, limits) as bench:
        prober = Prober(bench, solver)
        if attempt := prober.first_fit([task] if task else problem.tasks):
            return prober.settled(attempt)
        refusal = prober.refusal()
        if task and (attempt := prober.first_fit([other for other in problem.tasks if other != task])):
            raise InputError(f"{solver.spec} does not do the task {task}; pass --task {attempt.scorer.reader.task}")
    raise InputError(refusal)


def understand_all(
    problem: Problem[Any], solvers: Sequence[Solver], task: Task, limits: Limits, tell: Callable[[str], object]
) -> list[Solver]:
    """Return the solvers ready to run on a task, and tell how any code as written among them is run."""
    understood = [understand(problem, solver, task, limits) for solver in solvers]
    for description in filter(None, map(describe_interface, understood)):
        tell(description)
    return understood


@dataclass(eq=False)
class Attempt:
    """One guess under one task, and how it has done on the probes so far."""

    solver: WrittenSolver
    guess: Guess
    probes: list[Probe]
    scorer: Scorer
    failures: list[Run] = field(default_factory=list)
    crashed_on_solvable: bool = False
    """Whether it crashed where there is a solution. Elsewhere, code may just have no way to say no."""
    fit: Fit = field(default_factory=Fit)

    @property
    def tried(self) -> int:
        return len(self.scorer.outputs) + len(self.failures)

    @property
    def crashes(self) -> list[Run]:
        return [run for run in self.failures if run.status == "crashed"]

    @property
    def misses(self) -> int:
        return self.tried - self.fit.right + (COST_OF_TIME_OUT - 1) * (len(self.failures) - len(self.crashes))

    @property
    def is_faultless(self) -> bool:
        return not self.crashes and self.fit.right == len(self.scorer.outputs)

    @property
    def is_constant(self) -> bool:
        """Whether it gave the same for several instances, apart from decimals that are not its answer."""
        texts = [re.sub(r"\d+\.\d+(e-?\d+)?", "", repr(output)) for _, output in self.scorer.outputs]
        return len(texts) > 1 == len({*texts}) and not (self.fit.trust and self.fit.parts.answer)

    @property
    def doubt(self) -> str:
        return doubt(self.scorer, self.fit.parts)

    @property
    def responds_to_input(self) -> bool:
        """Whether it ran as a program on every probe that was tried, and printed several different things."""
        texts = {output.text for _, output in self.scorer.outputs}
        return self.guess.setting == "input" and not self.failures and len(texts) > 2

    @property
    def says_no(self) -> bool:
        """Whether it ever gave neither an answer nor a solution."""
        reader, parts = self.scorer.reader, self.fit.parts
        claims = (reader.claim(probe.case.instance, output, parts) for probe, output in self.scorer.outputs)
        return not all(claim.answer or claim.solutions for claim in claims)

    def may_beat(self, best: "Attempt | None") -> bool:
        """Whether another probe is worth its time."""
        if self.tried == len(self.probes):
            return False
        if best:  # what matters most is a guess that would clear the solver
            return self.misses < (best.misses if self.fit.trust == Trust.CONFIRMED else min(best.misses, 2))
        if self.fit.is_telling or self.fit.trust == Trust.CONFIRMED or (self.guess.is_sure and self.scorer.outputs):
            return True
        return self.misses < MISSES_ALLOWED / (1 if self.scorer.outputs or self.guess.is_sure else 2)

    def go_on(self, bench: Workbench) -> None:
        probe = self.probes[self.tried]
        if isinstance(output := bench.output(self.solver, probe.case), Run):
            self.failures.append(output)
            self.crashed_on_solvable |= output.status == "crashed" and probe.has_solution
        else:
            # No count of a probe's solutions needs so much text, and scoring all of it would take minutes.
            is_long = len(output.text) > MAX_TEXT or self.scorer.reader.task != "count"
            self.scorer.add(probe, output.shortened(probe.solution_length) if is_long else output)
            self.fit = best_fit(self.scorer)


class Prober:
    """Seeks the interface of one solver."""

    def __init__(self, bench: Workbench, solver: WrittenSolver) -> None:
        self.bench, self.solver, self.path = bench, solver, Path(solver.path)
        self.problem, self.conventions = bench.problem, conventions_of(bench.problem)
        self.source = self.path.read_text(errors="replace")
        self.stated = next((name for name in ("call", "input") if solver.setting(name)), "")
        self.probes = {task: list(self._probes(task)) for task in self.problem.tasks}
        if not any(self.probes.values()):
            lack = f"{self.problem.name} has no brute force to try it"
            raise InputError(f"{solver.spec} does not follow our contract, and {lack}")
        self.attempts: list[Attempt] = []
        self.deadline = monotonic() + BUDGET_S

    def first_fit(self, tasks: Sequence[Task]) -> Attempt | None:
        blamed = ""
        for group in self._groups():
            # If the main function fails, we do not check another one instead.
            if blamed not in ("", group.name) and not group.is_demonstration:
                continue
            earlier, accepted = len(self.attempts), []
            for attempt in filter(None, (self._fewest_misses(group.guesses, task) for task in tasks)):
                if attempt.fit.trust == Trust.CONFIRMED:
                    return self._with_solution(self._with_limit(attempt, group, tasks))
                accepted.append(attempt)
            if accepted or (accepted := self._never_ending(self.attempts[earlier:])):
                attempt = max(accepted, key=lambda attempt: (attempt.fit.trust, attempt.fit.right))
                return self._with_limit(attempt, group, tasks)
            if group.name == PROGRAM:
                if any(other.guesses for other in self._calls):  # the many layouts may have used up the time
                    self.deadline = max(self.deadline, monotonic() + BUDGET_S / 2)
            elif any(tried.guess.is_sure or tried.fit.trust == Trust.CONFIRMED for tried in self.attempts[earlier:]):
                blamed = group.name
        return None

    def _with_limit(self, attempt: Attempt, group: Group, tasks: Sequence[Task]) -> Attempt:
        """Code that does not use the fewest colours may do better when it is told how many it may use."""
        limited = {task for wanting in self.problem.task_fields.values() for task in wanting}
        if attempt.is_faultless or self.stated or attempt.scorer.reader.task in limited:
            return attempt
        guesses = [guess for other in self._groups() if other.name == group.name for guess in other.guesses]
        rivals = filter(None, (self._fewest_misses(guesses, task) for task in tasks if task in limited))
        return next((rival for rival in rivals if rival.is_faultless), attempt)

    def _with_solution(self, attempt: Attempt) -> Attempt:
        """If a call shows only an answer, look for the solution in what it filled, or in what the code can print."""
        for text in () if attempt.fit.parts.solution else attempt.guess.longer:
            longer = self._fewest_misses([attempt.guess._replace(text=text)], attempt.scorer.reader.task)
            if longer and longer.fit.parts.solution and not longer.crashes:
                return replace(longer, guess=attempt.guess)
        return attempt

    def settled(self, attempt: Attempt) -> WrittenSolver:
        """Return the solver with the settings of an attempt."""
        solver, parts = attempt.solver.with_setting("task", attempt.scorer.reader.task), attempt.fit.parts
        for name, value in (parts if any(parts) else self.solver.parts)._asdict().items():
            if value or solver.setting(name):
                solver = solver.with_setting(name, value)
        if doubt := attempt.guess.doubt:
            advice = f"If the call is right, pass --call {_quoted(str(solver.setting('call')))}"
            solver = replace(solver, doubt_if_wrong=f"{doubt} {advice}")
        if not attempt.is_faultless or parts.form == ANY_FORM:
            solver = replace(solver, suspicious=tuple(probe.case for probe in attempt.probes[: attempt.tried]))
        measures_itself = self.conventions.rounding(attempt.probes[0].case.instance, attempt.scorer.reader.told)
        if measures_itself and not self.stated and (metric := OTHER_METRIC.search(self.source)):
            raise InputError(
                f"{solver.spec} was not checked: it takes points, and its word {metric[0]!r} suggests that it does not "
                f"measure straight lines. If it does, pass --{attempt.guess.setting} {_quoted(attempt.guess.text)}"
            )
        if self.stated or attempt.guess.setting == "input":
            return replace(solver, doubt=attempt.doubt)
        called = next(group for group in self._calls if attempt.guess in group.guesses)
        solvers = [group for group in self._calls if group.is_solver and group.name != called.name]
        left_out = [group.name for group in solvers if not (called.is_demonstration and group.is_demonstrated)]
        doubt, is_program = attempt.doubt, any(other.responds_to_input for other in self.attempts)
        if is_program and not (doubt or parts.solution):
            advice = f"To check this call alone, pass --call {_quoted(attempt.guess.text)}"
            doubt = f"it is also a program, and what that prints could not be read. {advice}"
        return replace(solver, doubt=doubt, left_out=tuple(dict.fromkeys(left_out)))

    def _probes(self, task: Task) -> Iterator[Probe]:
        with blaming(f"generating instances of {self.problem.name}"):
            instances = list(self.conventions.probes(task))
            cases = [Case(task, probe, "a probe", "probes", self.problem.size_of(probe)) for probe in instances]
        for case in cases:
            runs = run_references(self.bench.supervisor, self.problem, case, self.bench.limits)
            if known := next((run for run in runs if run.status == "solved" and run.answer is not None), None):
                assert known.answer is not None
                length = max(len(run.solution or ()) for run in runs) or self.problem.size_of(case.instance) or 1
                yield Probe(case, known.answer, length)

    def _groups(self) -> Iterator[Group]:
        if self.stated:
            yield Group("", [Guess(self.stated, str(self.solver.setting(self.stated)), is_sure=True)])
        else:
            yield Group(PROGRAM, self._layouts)  # if it reads input, the whole program is the submission
            yield from self._calls

    @cached_property
    def _layouts(self) -> list[Guess]:
        if self.solver.function or (self.path.suffix == ".java" and not re.search(r"\bvoid\s+main\b", self.source)):
            return []
        code = self._outline.code if self.path.suffix == ".py" else self.source
        return layout_guesses(self.conventions, self.path, self.source, code)

    @cached_property
    def _calls(self) -> list[Group]:
        if self.path.suffix in C_SUFFIXES:
            return []
        names = [function.name for function in self._outline.functions]
        if self.solver.function and self.solver.function not in names:
            raise InputError(f"{self.path.name} has no function {self.solver.function}")
        needed = set.intersection(*(self.conventions.needs(probe.case.instance) for probe in self._all_probes))
        return list(Proposer(self._outline, self.source, self.conventions, needed).groups(self.solver.function))

    @cached_property
    def _outline(self) -> Outline:
        if self.path.suffix == ".py":
            try:
                return outline_python(self.path)
            except InputError as error:
                raise InputError(f"{self.solver.spec} will not load: {error}, in Python {python_version()}") from None
        told = self.bench.output(self.solver.with_setting("call", OUTLINE), self._all_probes[0].case)
        if isinstance(told, Run):
            raise InputError(f"{self.solver.spec} will not load: {_outcome(told)}")
        return read_outline(self.path, told.returned)

    @property
    def _solver_names(self) -> list[str]:
        return list(dict.fromkeys(group.name.rpartition(".")[2] for group in self._calls if group.is_solver))

    @property
    def _all_probes(self) -> list[Probe]:
        return [probe for probes in self.probes.values() for probe in probes]

    def _fewest_misses(self, guesses: Sequence[Guess], task: Task) -> Attempt | None:
        """Return the best guess that can be accepted. The next probe always goes to the most promising one."""
        attempts = [attempt for guess in dict.fromkeys(guesses) if (attempt := self._attempt(guess, task)).probes]
        self.attempts += attempts
        best = None
        while hopeful := [attempt for attempt in attempts if attempt.may_beat(best)]:
            if monotonic() > self.deadline:  # a guess that was not tried might have cleared the solver
                return None
            (attempt := min(hopeful, key=lambda attempt: attempt.misses - attempt.fit.right)).go_on(self.bench)
            if self._repeats_another(attempt, attempts):
                attempts.remove(attempt)
            is_better = attempt.tried == len(attempt.probes) and (not best or attempt.misses < best.misses)
            if is_better and self._is_accepted(attempt):
                best = attempt
            if not best and not attempt.fit.right and (_ignores_input(attempts) or self._never_reads(attempts)):
                break
        return best

    def _never_reads(self, attempts: Sequence[Attempt]) -> bool:
        """Whether a program has run out of time on each of its first layouts. Only in C may a wrong one cause that."""
        tried = [attempt for attempt in attempts if attempt.tried]
        is_program = len(tried) > 2 and tried[0].guess.setting == "input" and self.path.suffix not in C_SUFFIXES
        return is_program and not any(attempt.scorer.outputs or attempt.crashes for attempt in tried)

    def _repeats_another(self, attempt: Attempt, attempts: Sequence[Attempt]) -> bool:
        """Whether a layout differs from an earlier one only in what the program ignores, such as line breaks.

        In C that cannot be told, as reading past the end of the input goes unnoticed.
        """
        outputs, earlier = attempt.scorer.outputs, attempts[: attempts.index(attempt)]
        may_repeat = attempt.guess.setting == "input" and self.path.suffix not in C_SUFFIXES and len(outputs) == 2
        return may_repeat and any(other.scorer.outputs[:2] == outputs for other in earlier)

    def _attempt(self, guess: Guess, task: Task) -> Attempt:
        problem, solver = self.problem, self.solver.with_setting(guess.setting, guess.text)
        told = solver.told(problem)
        probes = [probe for probe in self.probes[task] if self.conventions.needs(probe.case.instance) <= told]
        if any(name in told and task not in tasks for name, tasks in problem.task_fields.items()):
            probes = []  # it wants a field that this task's instances lack
        may_sort = bool(re.search(r"(?i)sort|swap|heap", self.source))
        scorer = Scorer(Reader(problem, self.conventions, task, told), self.solver.parts.answer, may_sort)
        return Attempt(solver, guess, probes[:MAX_PROBES], scorer)

    def _is_accepted(self, attempt: Attempt) -> bool:
        fit, guess = attempt.fit, attempt.guess
        if self.stated == "call" and attempt.is_constant:
            attempt.fit = constant_no(attempt.scorer)  # which cannot come from a demonstration, as that has a solution
            return bool(attempt.fit.trust)
        if not fit.trust or attempt.is_constant:  # one fixed solution may fit many probes by chance
            return False
        if self.stated:
            return True
        if not attempt.is_faultless:
            is_wrong = attempt.crashed_on_solvable or fit.right < len(attempt.scorer.outputs)
            if (guess.doubt and is_wrong) or (guess.is_indirect and attempt.crashed_on_solvable):
                return False
            if self._has_own_limit(attempt):
                return False
            if guess.setting == "input" and (self._ignores_limit(attempt) or self._wants_more(attempt)):
                return False
        if fit.trust == Trust.CONFIRMED and not guess.doubt:
            return True
        if not fit.is_telling and guess.setting == "call" and len(self._solver_names) > 1:
            return False  # it may be meant for another question
        return (fit.trust == Trust.CONFIRMED or guess.is_sure) and not attempt.doubt

    def _ignores_limit(self, attempt: Attempt) -> bool:
        """Whether a program that is given a number of colours never says no. It may take it for another number."""
        is_given = not attempt.scorer.reader.told.isdisjoint(self.problem.task_fields)
        return is_given and not (attempt.says_no or attempt.failures)

    def _has_own_limit(self, attempt: Attempt) -> bool:
        """Whether code that is given no number of colours says no. Then it has a number that we have not found."""
        return bool(self.problem.task_fields.keys() - attempt.scorer.reader.told) and attempt.says_no

    def _wants_more(self, attempt: Attempt) -> bool:
        """In C, reading past the end of the input goes unnoticed, so we see whether more numbers change the output."""
        if self.path.suffix not in C_SUFFIXES:
            return False

        def changes(more: str, probe: Probe, output: Output) -> bool:
            again = self.bench.output(self.solver.with_setting("input", attempt.guess.text + more), probe.case)
            claim = partial(attempt.scorer.reader.claim, probe.case.instance, parts=attempt.fit.parts)
            return not isinstance(again, Output) or claim(again) != claim(output)

        # A program that draws random numbers changes without them too.
        outputs = attempt.scorer.outputs[:MISSES_ALLOWED]
        changed = [changes(" 2 1 2", *pair) for pair in outputs]
        return all(changed) or (any(changed) and not any(changes(" ", *pair) for pair in outputs))

    def _never_ending(self, attempts: Sequence[Attempt]) -> list[Attempt]:
        """Return the attempts under which failing on every probe is the verdict.

        A crash may come of data in a shape that the code does not expect. So it takes an interface which the user
        stated, or the same crash in the file's own demonstration. A hang takes a call that the names settle.
        """
        if any(attempt.scorer.outputs for attempt in attempts):
            return []

        def is_to_blame(attempt: Attempt) -> bool:
            if self.stated:
                return self.stated == "input" or all(", line " in run.detail for run in attempt.crashes)
            guess = attempt.guess
            if guess.setting == "call" and attempt.crashes:
                return all(run.detail == self._own_crash for run in attempt.crashes)
            return guess.is_sure and guess.setting == "call" and not guess.is_indirect

        return [attempt for attempt in attempts if attempt.failures and is_to_blame(attempt)]

    @cached_property
    def _own_crash(self) -> str:
        """How a Python file crashes on its own data, if a slip makes it."""
        if self.path.suffix != ".py":
            return ""
        run = self.bench.output(self.solver.with_setting("call", f"{WHOLE_SCRIPT}()"), self._all_probes[0].case)
        return run.detail if isinstance(run, Run) and SLIP.match(run.detail) else ""

    def refusal(self) -> str:
        """Say why no guess was accepted, and give only advice that is new and can work."""
        tried: dict[Guess, Attempt] = {}
        for attempt in sorted(self.attempts, key=lambda a: (not a.guess.is_sure, not a.scorer.outputs, -a.fit.right)):
            if attempt.tried:
                tried.setdefault(attempt.guess, attempt)
        ended = [attempt for attempt in tried.values() if attempt.scorer.outputs]
        is_constant = bool(ended) and all(attempt.is_constant and not attempt.failures for attempt in tried.values())
        is_deaf = is_constant or _ignores_input(list(tried.values()))
        if monotonic() > self.deadline:
            reason = f"trying the ways to run it took more than {BUDGET_S:.0f} s"
        elif is_deaf:
            reason = "its output is the same whatever it is given, so the instance does not seem to reach it"
        elif tried:
            reason = f"no way of running it that was tried fits {self.problem.name} on a few small instances"
        elif self.stated:
            reason = f"that {self.stated} does not give it a whole instance of {self.problem.name}"
        else:
            reason = f"no function of it takes an instance of {self.problem.name} by names that we know"
        lines = [f"{self.solver.spec} was not checked: {reason}.", *(["Tried:"] if tried else [])]
        for guess, attempt in list(tried.items())[:MAX_GUESSES_SHOWN]:
            probe = attempt.probes[0]
            outcome = _outcome(self.bench.output(attempt.solver, probe.case))
            lines += [
                f"  --{guess.setting} {_quoted(guess.text)}",
                f"      {outcome}; the right answer is {probe.right_answer}",
            ]
        if len(tried) > MAX_GUESSES_SHOWN:
            lines.append(f"  and {len(tried) - MAX_GUESSES_SHOWN} more")
        if likely := max(tried.values(), key=lambda attempt: (attempt.fit.trust, attempt.fit.right), default=None):
            guess = likely.guess
            advice = f"If you know this to be how it is run, pass --{guess.setting} {_quoted(guess.text)}"
            lines += [f"{guess.doubt} {advice}".strip()] if likely.fit.trust and not (self.stated or is_deaf) else []
        return "\n".join([*lines, *self._advice(is_deaf, has_output=bool(ended))])

    def _advice(self, is_deaf: bool, has_output: bool) -> Iterator[str]:
        is_c = self.path.suffix in C_SUFFIXES
        names = ", ".join(dict.fromkeys([*self.problem.field_names, *self.conventions.views]))
        if self.path.suffix == ".py" and len(self._outline.functions) == 1:  # only the script itself
            yield "It has no function solve(instance, search), and no other function."
        if not self.stated and not is_c:
            yield f"Say how to call it with --call EXPRESSION, in terms of {names}."
        if not self.stated and len(solvers := self._solver_names) > 1:
            yield f"To choose among {', '.join(solvers)}, name one, as in {self.path.name}:{solvers[-1]}"
        if self.stated == "call" and is_deaf and self.path.suffix == ".py":
            yield "An assignment sets a global variable. For a local one, use a keyword, as in main(data=...)."
        if is_deaf and is_c:
            yield "Make it read the instance from standard input, or from a file that is its only argument."
        elif not self.stated and self._layouts:
            yield f"Say in which order it reads {names} with --input LAYOUT, if that is none of the usual ones."
        if (
            has_output
            and not is_deaf
            and not self.solver.parts.answer
            and not any(attempt.fit.trust for attempt in self.attempts)
        ):
            yield r"If the answer is in its output, say where with --answer, such as 'Best: (\d+)' or 'result[1]'."
        if any(len(attempt.crashes) < len(attempt.failures) for attempt in self.attempts):
            yield "If it only needs longer, raise --time-limit."


def _ignores_input(attempts: Sequence[Attempt]) -> bool:
    """Whether a program has printed the same for each of many layouts."""
    is_program = len(attempts) > MISSES_ALLOWED and attempts[0].guess.setting == "input"
    texts = {output.text for attempt in attempts for _, output in attempt.scorer.outputs}
    return is_program and all(attempt.scorer.outputs for attempt in attempts) and len(texts) == 1


def _quoted(text: str) -> str:
    """Quote for a shell, legibly: a call may hold single quotes."""
    return f'"{text}"' if "'" in text and not re.search(r'["$`\\!]', text) else shlex.quote(text)


def _outcome(output: Output | Run) -> str:
    if isinstance(output, Output):
        return output.describe(100)
    return output.detail if output.status == "crashed" else f"it gave no answer in {output.time_s:.1f} s"
