"""For the solvers' tests. A solver runs in the test's own process, which is quick and shows tracebacks."""

from importlib import import_module

from hypothesis import strategies as st

from backbench.core.records import Limits
from backbench.problems.queens import Queens
from backbench.running.recorder import Recorder

FOLDERS = {"textbook": "handwritten", "tuned": "handwritten", "cpsat": "models", "pyconstraint": "models"}


@st.composite
def small_boards(draw):
    n = draw(st.integers(1, 8))
    line = st.integers(0, n - 1)
    return Queens(n, tuple(draw(st.lists(st.tuples(line, line), max_size=3))))


def problem_of(instance):
    return import_module(type(instance).__module__).PROBLEM


def run(solver, instance, task=None, time_s=60, threads=1, **wants):
    """`solver` is a built-in name or a function. The run may be flawed or unfinished."""
    problem = problem_of(instance)
    if isinstance(solver, str):
        solver = import_module(f"backbench.{FOLDERS[solver]}.{solver}.{problem.name}").solve
    limits = Limits(time_s=time_s, threads=threads)
    return Recorder(problem, instance, task or problem.tasks[0], limits, **wants).record(solver, instance)


def answer(solver, instance, task=None, **options):
    """The answer of a run that must be complete, with every solution valid."""
    done = run(solver, instance, task, **options)
    assert (done.status, done.flaw) == ("solved", ""), done.detail
    return done.answer


def brute_answer(instance, task=None):
    problem = problem_of(instance)
    solutions = list(problem.brute_force(instance))
    task = task or problem.tasks[0]
    if task == "count":
        return len(solutions)
    if not solutions:
        return "no"
    return "yes" if task == "find" else max(problem.objective(instance, each) for each in solutions)
