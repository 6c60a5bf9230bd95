"""Makes an ordinary `Solver` of a function or a program that knows nothing of our contract.

Three rules hold throughout:

1. Accuse only when the interface is beyond doubt. The instance must be seen to reach the code.
2. Pass only what was checked. A solution that is there but cannot be read is no pass.
3. Being wrong is no reason to go unchecked. If the names settle the call, even code that is never right is judged.

The modules, in the order of the work:

    probes        small instances on which to try a guess
    conventions   for each problem, the names and layouts in which people take an instance
    outline       the functions, classes and variables of a file
    binding       from those two, which parameter or variable gets which part of the instance
    guessing      the calls and layouts that may be the interface
    programs      runs a program on a layout
    reflection    runs a call on a Java or JavaScript file (`running.scripts` does so for Python)
    output        the parts of what was returned and printed
    forms         the ways of writing a solution
    reading       from a part and a form, what the code claims
    scoring       how well each reading fits the right answers, and how far it can be trusted
    fitting       the best reading, and what it leaves in doubt
    workbench     runs a guess in a worker
    probing       tries the guesses on small instances, and accepts one or shows the doubt
    solver        the result

The functions below take any solver, and have nothing to say about other kinds.
"""

from .outline import follows_contract
from .probing import understand, understand_all
from .programs import layout_writer
from .solver import (
    WrittenSolver,
    describe_interface,
    doubt_about,
    doubt_if_wrong,
    own_task,
    suspicious_cases,
    was_unreadable,
    what_is_checked,
)
from .workbench import transcript

__all__ = [
    "WrittenSolver",
    "describe_interface",
    "doubt_about",
    "doubt_if_wrong",
    "follows_contract",
    "layout_writer",
    "own_task",
    "suspicious_cases",
    "transcript",
    "understand",
    "understand_all",
    "was_unreadable",
    "what_is_checked",
]
