"""Runs a MiniZinc model under the solver contract. Its time includes MiniZinc's start and its compilation.

MiniZinc exits with 0 whether or not it has finished, so only the status that it prints counts as a claim.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from backbench.core.contract import Solution
from backbench.core.errors import describe_exit
from backbench.running.launcher import QUIET_S, BackdatingSearch, Program, ProgramError

from .minizinc_model import SECTION, Message, Model, read_message, word_complaint

COMPLETE = ("OPTIMAL_SOLUTION", "ALL_SOLUTIONS", "UNSATISFIABLE")
# Gecode and Chuffed have 32-bit integers. Where a `var int` would pass that, they find no solution and call it a proof.
MAX_INTEGER = 2**31 - 2
TOO_LARGE = "MiniZinc's engines need numbers and sums below 2^31 - 1"
OVERFLOW = re.compile(r"invalid integer literal|out of limits|integer overflow", re.IGNORECASE)
NUMBERING = "the fields number everything from 0"


def run_minizinc(model: Model, data: Mapping[str, Any], search: BackdatingSearch, *, may_count_from_one: bool) -> None:
    """Solve the model with `data` as its parameters, and report its array `solution`.

    If `may_count_from_one`, an array that is declared to hold values from 1 is reported with each one less.
    """
    sizes = [abs(number) for number in _numbers(list(data.values()))]
    if max(sizes, default=0) > MAX_INTEGER:
        search.decline(TOO_LARGE)
    search.node_unit = f"{model.engine['name']} nodes"
    with model.staged() as (folder, command):
        (folder / "data.json").write_text(json.dumps(data))
        command += [str(folder / "data.json"), *_options(model, search)]
        environment = {"TMPDIR": str(folder)}  # what a killed MiniZinc leaves goes with the folder
        quiet_s = 0 if search.task == "find" else QUIET_S
        with Program(command, seconds=search.time_left(), environment=environment, quiet_s=quiet_s) as program:
            listener = _Listener(search, may_count_from_one)
            listener.listen(program)
    if program.was_killed:
        search.give_up()
    errors = program.errors
    if OVERFLOW.search(errors):
        search.decline(TOO_LARGE)
    if program.exit_code or listener.status == "ERROR":
        last_error = errors.strip().rpartition("\n")[2]
        raise ProgramError(f"MiniZinc {describe_exit(program.exit_code)}: {last_error}".removesuffix(": "))
    if listener.status not in COMPLETE:
        search.give_up()
    if sum(sizes) > MAX_INTEGER:
        search.decline(TOO_LARGE)
    if listener.status == "UNSATISFIABLE" and listener.bad_index:
        search.decline(f"{listener.bad_index}; {NUMBERING}")


def _numbers(value: Any) -> Iterator[float]:
    if isinstance(value, list | tuple):
        for each in value:
            yield from _numbers(each)
    elif isinstance(value, int | float):
        yield value


def _options(model: Model, search: BackdatingSearch) -> list[str]:
    flags = model.engine.get("stdFlags", ())
    if search.task == "count" and "-a" not in flags:
        search.decline(f"{model.engine['name']} cannot list all solutions")
    options = ["--statistics", "--all-solutions" if search.task == "count" else "--intermediate"]
    for flag, value in (("-p", search.threads), ("-r", search.seed)):
        options += [flag, str(value)] if flag in flags else []
    return options


class _Listener:
    """Passes MiniZinc's solutions and statistics to `search`, and keeps its status."""

    def __init__(self, search: BackdatingSearch, may_count_from_one: bool) -> None:
        self.search, self.may_count_from_one = search, may_count_from_one
        self.status = self.bad_index = ""
        self._seen: set[str] = set()

    def listen(self, program: Program) -> None:
        for moment, line in program.lines():
            self.search.backdate(moment)
            match (message := read_message(line))["type"]:
                case "solution":
                    self._on_solution(message["output"][SECTION])
                case "statistics":
                    self._on_statistics(message["statistics"])
                case "status":
                    self.status = message["status"]
                case "warning" if "out of bounds" in message["message"]:  # MiniZinc takes the constraint as false
                    self.bad_index = self.bad_index or word_complaint(message)
                case "error":
                    self._on_error(message)

    def _on_solution(self, printed: str) -> None:
        # A solution comes once for each value of any variable that it leaves free.
        if printed not in self._seen:
            self._seen.add(printed)
            least, *entries = json.loads(printed)
            solution: Solution = tuple(each - (least == 1 and self.may_count_from_one) for each in entries)
            self.search.found(solution)

    def _on_statistics(self, statistics: Message) -> None:
        if "flatTime" in statistics:
            self.search.built()
        if "nodes" in statistics:
            self.search.add_nodes(statistics["nodes"])

    def _on_error(self, error: Message) -> None:
        complaint = word_complaint(error)
        if OVERFLOW.search(complaint):
            self.search.decline(TOO_LARGE)
        if "parameter value out of range" in complaint:
            self.search.decline(f"{complaint}; {NUMBERING}")
        # An error in no file is in the data: the model is declared for other instances, as an assertion also says.
        if error.get("what") == "assertion failed" or not error.get("location", {"filename": "?"})["filename"]:
            self.search.decline(complaint)
        raise ProgramError(complaint)
