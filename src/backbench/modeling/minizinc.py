"""A MiniZinc model behind the interface of `model.py`.

It lists the model's parts and parameters, runs it as its author does, and solves it with values fixed.
MiniZinc exits with 0 whether or not it has finished, so only the status that it prints counts as a claim.
"""

import json
import math
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from time import perf_counter
from typing import Any

from backbench.core.errors import InputError, nearest
from backbench.core.values import OBJECTIVE, Assignment, Number, assignment, value_text
from backbench.judging.evidence import size_of
from backbench.running.launcher import QUIET_S, Program, ProgramError
from backbench.running.used_files import note_version

from . import minizinc_engines as engines
from .minizinc_files import OURS, Changes, Message, MiniZincFiles, assigned_in, read_message, read_sources
from .minizinc_text import NAME, Item, forall_of, from_json, literal
from .model import Data, Indexing, LoadedModel, Model, Outcome, Part, Shape, flattened, in_rows, shape_of

COMPLETE = ("OPTIMAL_SOLUTION", "ALL_SOLUTIONS", "UNSATISFIABLE")
INSERTED = "\\"  # in a string, before an expression in parentheses
MARKS = {"symmetry": "symmetry_breaking_constraint", "redundant": "(redundant|implied)_constraint"}
IGNORE_SYMMETRY = "mzn_ignore_symmetry_breaking_constraints"
MAX_DERIVED = 10_000  # the most numbers in a parameter that the model defines itself, for it to be passed on
MAX_BATCH, MAX_BATCH_NUMBERS = 200, 30_000
# Engines keep constraints on floats only to a tolerance. The first is tried first, as it moves the objective least.
FLOAT_SLACKS = (1e-10, 1e-6)
FLOAT_STEP = 1e-9
CHECKER_SAYS_NO = re.compile(
    r"(?i:\b(in|not )correct\b)|\b(ERROR|WRONG|INVALID|FAIL(ED)?)\b|^\W*(Error:|Wrong\b|Invalid\b)", re.MULTILINE
)
NO_MEMBER = re.compile("undefined identifier `(.+?)'|instantiated with different types")


@dataclass(frozen=True)
class MiniZincModel(Model):
    description = "a MiniZinc model"
    data_suffixes = (".dzn", ".json")
    runs_in_worker = False

    def engines(self) -> list[str]:
        return list(engines.installed_engines())

    def variations(self) -> list[dict[str, Any]]:
        default, *others = engines.installed_engines().values()
        return [*({"engine": engine.name} for engine in others), *([{"free": True}] if default.has_flag("-f") else [])]

    def unmarked_settings(self) -> dict[str, Any]:
        is_marked = any(re.search("|".join(MARKS.values()), text) for text in read_sources(self.path).values())
        return {IGNORE_SYMMETRY: True} if is_marked else {}

    def files(self) -> list[Path]:
        checker = MiniZincModel(self.checker).files() if os.path.isfile(self.checker) else []
        return [*map(Path, read_sources(self.path)), *checker]

    @property
    def checker(self) -> str:
        """The path that its solution checker would have."""
        return self.path.removesuffix(".mzn") + ".mzc.mzn"

    def parameters_in(self, suffix: str, text: str) -> set[str] | None:
        if (names := assigned_in(suffix, text)) is None:
            return None
        loaded = self.load(Data(), {})
        strays = sorted(name for name in names - loaded.declared.keys() if not name.startswith("mzn_"))
        # MiniZinc refuses an unknown name in a .dzn file, but passes over one in JSON.
        if strays and suffix == ".dzn":
            return None
        for name in strays:
            if meant := nearest(name, set(loaded.inputs) - names):
                raise InputError(f"{os.path.basename(self.path)} has no parameter {name} (did you mean {meant}?)")
        # Data may also give some of a variable's values. But beside real data, such a file is likelier a solution.
        return names & set(loaded.parameter_names if loaded.inputs else loaded.declared)

    def prepare(self, settings: Mapping[str, Any]) -> None:
        loaded = self.load(Data(), settings)
        note_version("minizinc", engines.minizinc_version())
        note_version(loaded.engine.name, loaded.engine.config["version"])
        try:
            loaded.type_check  # noqa: B018 (it is cached)
        except InputError:  # unless the model names members of an enum that its data defines
            if not any(loaded.declared[name].kind == "enum" for name in loaded.inputs):
                raise

    def load(self, data: Data, settings: Mapping[str, Any]) -> "LoadedMiniZinc":
        return LoadedMiniZinc(self, data, settings)


class LoadedMiniZinc(MiniZincFiles, LoadedModel):
    # Asking about the model

    @property
    def has_real_objective(self) -> bool:  # type: ignore[override]
        return bool(self.objective) and self.types["backbench_objective"]["type"] == "float"

    @property
    def objective_name(self) -> str:  # type: ignore[override]
        return self.objective.strip()

    def parts(self) -> list[Part]:
        return list(self._parts)

    @cached_property
    def _parts(self) -> dict[Part, tuple[Item, str | None]]:
        """Each part, with its item and what takes that item's place when the part is left out."""
        parts = {}
        for item in self.items:
            kind: Any = None
            if item.kind == "constraint":
                marked = (kind for kind, call in MARKS.items() if re.match(rf"constraint[\s(]*{call}\b", item.code))
                kind, replacement = next(marked, "constraint"), None
            elif item.kind == "declaration" and item.name in self.fixable and (replacement := self._widened(item)):
                kind = "domain"
            if kind:
                text, last_line = " ".join(item.code.split()), item.line + item.text.count("\n")
                parts[Part(kind, item.file, item.line, text, item.start, last_line)] = item, replacement
        return parts

    def _widened(self, item: Item) -> str | None:
        """Return a declaration without its domain, if it has one. A set must keep its own, which has to be finite."""
        described = self.types.get(item.name, {})
        widest = described.get("enum_type") or described.get("type")
        if not item.domain or described.get("set") or widest not in ("int", "float", *self.declared):
            return None
        start, end = item.domain
        lines = "\n" * item.text.count("\n", start, end)
        return None if item.code[start:end] == widest else f"{item.text[:start]}{widest}{lines}{item.text[end:]}"

    def shapes(self) -> dict[str, Shape]:
        return {name: tuple(self._described.get(f"shape {name}", ())) for name in self.fixable}

    def parameters(self) -> Assignment:
        values = Assignment()
        for name in filter(self._described.__contains__, self.parameter_names):
            with suppress(ValueError):  # such as a set of millions
                value = assignment({name: from_json(self._described[name])})[name]
                if name in self.inputs or size_of(value) <= MAX_DERIVED:
                    # MiniZinc 2.6 prints an array of enums flat.
                    values[name] = in_rows(value, self._described.get(f"shape {name}", ()))
        return values

    @cached_property
    def _described(self) -> dict[str, Any]:
        """Have MiniZinc print the parameters and the shapes. Of the constraints, only assertions are compiled."""
        shown = {
            name: f"[member | member in {name}]" if self.declared[name].kind == "enum" else name
            for name in self.parameter_names
            if self.types.get(name, {}).get("type") in ("int", "float", "bool", "string")
            and not (self.types[name]["type"] == "float" and self.types[name].get("set"))  # it has no list of members
        }
        shown |= {f"shape {name}": self._shape_of(name) for name in [*shown, *self.fixable] if self._dimensions(name)}
        described = self._traced(shown)
        # If a definition does not fit its domain, MiniZinc stops before it comes to the shapes.
        if any(f"shape {name}" not in described for name in self.fixable if self._dimensions(name)):
            with suppress(InputError):
                described = self._traced(shown, [part for part in self._parts if part.kind == "domain"])
        return described

    def _traced(self, shown: Mapping[str, str], without: Collection[Part] = ()) -> dict[str, Any]:
        """Evaluate some expressions of the parameters."""
        traces = (f'constraint trace_stdout("@{key}@" ++ showJSON({value}));\n' for key, value in shown.items())
        changes: Changes = {
            item: None
            for item in self.items
            if item.kind == "solve" or (item.kind == "constraint" and not re.match(r"constraint\s+assert\b", item.code))
        }
        changes |= dict(self._parts[part] for part in without)
        described = {}
        for message in self._ask("".join(traces), changes, ["--compile", "--no-output-ozn"], math.inf):
            if message["type"] == "error":
                raise InputError(self._complaint(message))
            if message["type"] == "trace" and (traced := re.fullmatch("@(.+?)@(.*)", str(message["message"]), re.S)):
                with suppress(ValueError):  # such as infinity
                    described[traced[1]] = json.loads(traced[2])
        return described

    def _dimensions(self, name: str) -> int:
        return int(self.types.get(name, {}).get("dim", 0))

    def _shape_of(self, name: str) -> str:
        return f"[{', '.join(f'card({axis})' for axis in self._index_sets(name))}]"

    def _index_sets(self, name: str) -> list[str]:
        count = self._dimensions(name)
        return [f"index_set{f'_{axis + 1}of{count}' if count > 1 else ''}({name})" for axis in range(count)]

    def engine_text(self) -> str:
        flags = f"the flags {' '.join(self.options)}" if self.options else "default settings"
        engine = f"{self.engine.config['name']} {self.engine.config['version']}"
        return f"{engine} under MiniZinc {engines.minizinc_version()} with {flags}"

    def indexing(self) -> Indexing:
        def inputs_in(expression: str, seen: frozenset[str] = frozenset()) -> frozenset[str]:
            """Name the inputs that an expression depends on, through any parameters that the model defines."""
            names = {*re.findall(NAME, expression)} & {*self.parameter_names} - seen
            defined = [inputs_in(self._definitions[name], seen | names) for name in names - {*self.inputs}]
            return frozenset(names & {*self.inputs}).union(*defined)

        is_size = {name for name in self.inputs if self.declared[name].kind == "enum" or not self._dimensions(name)}
        axes, domains = {}, {}
        for name, item in self.declared.items():
            for axis, index_set in enumerate(item.index_sets):
                if index_set != "int" and (inputs := inputs_in(index_set)) <= is_size:
                    axes[name, axis] = inputs
            if name in self.inputs and item.kind == "declaration":
                domains[name] = inputs_in(re.split(r"\bof\b", item.type)[-1])
        return Indexing(frozenset().union(*axes.values()), axes, domains)

    def compile(self) -> set[str]:
        messages = self._ask("", {}, ["--compile", "--no-output-ozn"], engines.ASK_S)
        places = (self._complaint(message) for message in messages if message["type"] in ("error", "warning"))
        return {re.sub(r"(?<!line )\b\d+", "", complaint) for complaint in places}

    def data_file(self, names: Sequence[str]) -> tuple[str, str] | None:
        if not {*names} <= {*self.inputs}:  # a file cannot replace what the model defines
            return None
        traced = self._traced({name: self._as_assignment(name) for name in names})
        return (".dzn", "".join(f"{traced[name]}\n" for name in names)) if traced.keys() == {*names} else None

    # Running it as its author does

    def run(self, search: Any, wanted: Sequence[str], declarations: str = "") -> None:
        """As in the interface. `wanted` may hold any expressions, which may use further `declarations`."""
        refusal, doubt = self.engine.too_large([self.data.parameters, self.overrides])
        if refusal or (search.task == "count" and not self.engine.has_flag("-a")):
            search.decline(refusal or f"{self.engine.name} cannot list all solutions")
        search.node_unit = f"{self.engine.config['name']} nodes"
        options = ["--statistics", *self.options]
        options += ["--all-solutions"] if search.task == "count" else ["--intermediate"] if self.objective else []
        for flag, value in (("-p", search.threads), ("-r", search.seed)):
            options += [flag, str(value)] if self.engine.has_flag(flag) else []
        names = [*wanted, OBJECTIVE] if self.objective else list(wanted)
        ours = declarations + _printer([f"0 + {name}" if name == OBJECTIVE else name for name in names])
        quiet_s = 0 if search.task == "find" else QUIET_S
        with self._started(ours, {}, options, search.time_left(), quiet_s) as program:
            status = self._listen(program, search, names)
        if program.was_killed:
            search.give_up()
        if engines.OVERFLOW.search(program.errors):
            search.decline(engines.TOO_LARGE)
        if program.exit_code or status == "ERROR":
            raise program.failure("MiniZinc")
        if status not in COMPLETE:
            search.give_up()
        if doubt:
            search.decline(doubt)

    def _listen(self, program: Program, search: Any, names: list[str]) -> str:
        """Pass MiniZinc's solutions and statistics to `search`, and return its status."""
        status, nodes, only_solution, deadline = "", 0, None, program.deadline
        started = latest = perf_counter()
        for moment, line in program.lines():
            # The run ends at the deadline or at the only solution asked for, but the count of nodes comes later.
            is_running = moment <= deadline and only_solution is None
            if is_running:
                search.backdate(latest := moment)
            match (message := read_message(line))["type"]:
                case "solution" if is_running and search.task == "find" and not self.objective:
                    only_solution = _printed(message, names)
                case "solution" if is_running:
                    search.found(_printed(message, names))
                case "statistics":
                    statistics = message["statistics"]
                    if "flatTime" in statistics:  # which may be held back until the first solution
                        search.built(seconds_ago=max(latest - started - statistics["flatTime"], 0))
                    if isinstance(total := statistics.get("nodes"), int) and total >= nodes:
                        search.add_nodes(total - nodes)  # some engines print a running total with each solution
                        nodes = total
                    if is_running and abs(bound := _number(statistics.get("objectiveBound"))) < 1e19:
                        search.bound(bound)
                case "status":
                    status = message["status"]
                case "warning":
                    self.warnings.append(self._complaint(message))
                case "error" if is_running:
                    self._fail(message, search)
        if only_solution is not None:
            search.found(only_solution)
        search.backdate(moment)
        return status

    def _fail(self, error: Message, search: Any) -> None:
        complaint = self._complaint(error)
        if engines.OVERFLOW.search(complaint):
            search.decline(engines.TOO_LARGE)
        # These say that the model is meant for other instances, as does an error in the data.
        is_misfit = error.get("what") == "assertion failed" or re.search("out of range|must be defined", complaint)
        file = os.path.basename((error.get("location") or {"filename": "?"})["filename"] or "")
        if is_misfit or not file or file.startswith(("data", "params")):
            search.decline(complaint)
        raise ProgramError(complaint)

    # Solving with values fixed

    def solve(
        self,
        fixed: Mapping[str, Any],
        without: Collection[Part] = (),
        *,
        time_s: float,
        optimize: bool = True,
        seed: int | None = None,
        count: int = 1,
        wanted: Sequence[str] = (),
    ) -> Outcome:
        """As in the interface. `wanted` may hold any expressions."""
        fixed = assignment({name: value for name, value in fixed.items() if name in self.fixable})
        if odd := [name for name in fixed if self.types[name]["type"] not in ("int", "bool", "float")]:
            return Outcome("unknown", complaint=f"{odd[0]} is a {self.types[odd[0]]['type']}, which cannot be fixed")
        is_whole = all(name in fixed and None not in flattened(fixed[name]) for name in self.decisions)
        # Once all the decisions are fixed, to better a float would only use up the slack.
        optimizes = optimize and bool(self.objective) and not (is_whole and self.has_real_objective)
        goal = f"{self.sense} backbench_objective" if optimizes else "satisfy"
        options = [*self.options, *(["--intermediate"] if optimizes else ["-n", str(count)] if count > 1 else [])]
        options += ["-r", str(seed)] if seed is not None and self.engine.has_flag("-r") else []
        # Without a least step, Gecode would not finish bettering a float within the slack.
        if self.has_real_objective and self.engine.name == "gecode":
            options += ["--fzn-flags", f"-step {FLOAT_STEP}"]
        has_floats = any(self.types[name]["type"] == "float" for name in fixed)
        deadline = perf_counter() + time_s
        for slack in FLOAT_SLACKS if has_floats else (0,):
            try:
                ours = self._fixing([fixed], slack) + f"solve {self._search(seed)} {goal};\n"
            except ValueError as error:
                return Outcome("unsatisfiable", complaint=str(error))
            status, printed, complaint = self._solutions(ours, without, options, deadline, wanted)
            if status != "UNSATISFIABLE":
                break
        if not printed:
            return Outcome("unsatisfiable" if status == "UNSATISFIABLE" else "unknown", complaint=complaint)
        is_best = not self.objective or (optimize and (status in COMPLETE or not optimizes))
        return Outcome("optimal" if is_best else "solution", printed)

    def breach(self, part: Part, fixed: Mapping[str, Any], without: Collection[Part], time_s: float) -> str:
        """For a `forall`, have the output item evaluate its body for each index."""
        if not (loop := forall_of(self._parts[part][0])):
            return ""
        indices = [f'"{name} = \\({name})"' for name in loop.names]
        values = [
            f'"{name}[{",".join(f"{INSERTED}({index})" for index in where)}] = \\({name}[{",".join(where)}])"'
            for name, where in loop.elements(self.fixable, self.parameter_names)
        ]
        # An element may be out of range where the body does not use it.
        for shown in [indices + values, indices] if values else [indices]:
            where = f"{loop.generators}, backbench_once in 1..1 where not fix({loop.body})"
            failing = f'[join(", ", [{", ".join(shown)}]) | {where}]'
            solutions = self.solve(fixed, without, time_s=time_s, optimize=False, wanted=[failing]).solutions
            if found := solutions and solutions[-1][0][failing]:
                return str(found[0]) + (f", and {len(found) - 1:,} more" if len(found) > 1 else "")
        return ""

    def typed(self, solution: Assignment, may_have_gaps: bool) -> Assignment:
        # What is declared `output_only` or `any` is worked out from the rest, so a value for it is passed over.
        derived = self.declared.keys() - {*self.fixable, *self.parameter_names}
        values = Assignment({name: value for name, value in solution.items() if name not in derived})
        for name in values.keys() & self.fixable:
            if self.types[name].get("set"):
                values[name] = _with_sets(values[name], is_array=bool(self._dimensions(name)))
            if not (may_have_gaps or self.types[name].get("optional")) and None in flattened(values[name]):
                raise ValueError(f"a value of {name} is missing, and it is not optional")
        return values

    def complete(
        self, solutions: Sequence[Assignment], without: Collection[Part], time_s: float
    ) -> Iterator[list[Outcome]]:
        model = copy(self)
        model.overrides = self.overrides | {IGNORE_SYMMETRY: True}  # which also reaches marks inside an item
        deadline, checker, done = perf_counter() + time_s, self._checker(), 0
        while done < len(solutions):
            batch = solutions[done : done + min(MAX_BATCH, MAX_BATCH_NUMBERS // (size_of(solutions[done]) + 1))]
            accepted = {} if checker else model._accepted(batch, without, (deadline - perf_counter()) / 3)
            outcomes: list[Outcome] = []
            for index, solution in enumerate(batch or solutions[done : done + 1]):
                if index not in accepted and outcomes:
                    yield outcomes
                    outcomes = []
                outcomes.append(accepted.get(index) or model._complete_one(solution, without, deadline, checker))
                done += 1
            yield outcomes

    def _complete_one(
        self, solution: Assignment, without: Collection[Part], deadline: float, checker: "LoadedMiniZinc | None"
    ) -> Outcome:
        as_data = [" ++ ".join(['""', *map(self._as_assignment, checker.inputs)])] if checker else []
        outcome = self.solve(solution, without, time_s=deadline - perf_counter(), wanted=as_data)
        if not checker or not outcome.solutions:
            return outcome
        *_, data = [values.pop(as_data[0]) for values, _ in outcome.solutions]
        said, has_finished, name = "", False, os.path.basename(checker.model.path)
        for message in checker._ask(data, {}, [], deadline - perf_counter(), keeps_output=True):
            if message["type"] in ("solution", "trace"):
                said += f"{message['output'].get('default', '') if 'output' in message else message['message']}\n"
                has_finished |= message["type"] == "solution"
            elif message["type"] == "error" and message.get("what") != "assertion failed":
                raise InputError(checker._complaint(message))
            elif message["type"] == "error" or message.get("status") == "UNSATISFIABLE":
                reason = message.get("message", "a constraint fails")
                return Outcome("unsatisfiable", complaint=f"{name} rejects it: {reason}")
        if CHECKER_SAYS_NO.search(said):
            return Outcome("unsatisfiable", complaint=f"{name} says: {' '.join(said.split())[:200]}")
        return outcome if has_finished else Outcome("unknown", complaint=f"{name} did not finish")

    def _checker(self) -> "LoadedMiniZinc | None":
        """Load the solution checker as a model of its own, as MiniZinc 2.6 fails when it is given both."""
        if not os.path.isfile(path := MiniZincModel(self.model.path).checker):
            return None
        checker = LoadedMiniZinc(MiniZincModel(path), Data(), {"engine": self.engine.name})
        if missing := [name for name in checker.inputs if name not in (*self.declared, OBJECTIVE)]:
            raise InputError(f"{os.path.basename(path)} needs {missing[0]}, which the model does not declare")
        checker.type_check = self.type_check  # it needs the same library, and has no data to be checked with
        return checker

    def _as_assignment(self, name: str) -> str:
        """Return an expression for the text that gives a name its value in a data file."""
        if name in self.declared and self.declared[name].kind == "enum":
            return f'"{name} = {{" ++ join(",", [show(member) | member in {name}]) ++ "}};"'
        if not (count := self._dimensions(name)):
            return f'"{name} = \\({"backbench_objective" if name == OBJECTIVE else name});"'
        axes = (
            f'if card({axis}) = 0 then "{{}}" else "\\(min({axis}))..\\(max({axis}))" endif'
            for axis in self._index_sets(name)
        )
        return f'"{name} = array{count}d(" ++ join(", ", [{", ".join(axes)}]) ++ ", \\(array1d({name})));"'

    def _accepted(self, batch: Sequence[Assignment], without: Collection[Part], time_s: float) -> dict[int, Outcome]:
        """Complete many solutions for the price of one start of MiniZinc. Any that is left out must be tried alone.

        A variable chooses the solution to fix. Gecode tries each choice in turn, and the best objective first, and as
        the goal is the last choice, it moves on after one completion.
        """
        fixed = [Assignment({name: solution[name] for name in solution if name in self.fixable}) for solution in batch]
        if len(batch) < 2 or self.engine.name != "gecode" or self.has_real_objective:
            return {}
        is_plain = all(
            self.types[name]["type"] in ("int", "bool") and not self.types[name].get("optional") for name in fixed[0]
        )
        if not is_plain or len({tuple((name, shape_of(values[name])) for name in values) for values in fixed}) > 1:
            return {}
        cost = {"satisfy": "", "minimize": ", backbench_objective", "maximize": ", -backbench_objective"}[self.sense]
        try:
            ours = f"var 1..{len(batch)}: backbench_choice;\n{self._fixing(fixed, 0)}"
        except ValueError:
            return {}
        ours += (
            f"solve :: int_search([backbench_choice{cost}], input_order, indomain_split) maximize backbench_choice;\n"
        )
        _, printed, _ = self._solutions(
            ours, without, ["--intermediate"], perf_counter() + time_s, ["backbench_choice"]
        )
        return {values.pop("backbench_choice") - 1: Outcome("optimal", [(values, worth)]) for values, worth in printed}

    def _fixing(self, solutions: Sequence[Assignment], slack: float) -> str:
        """Write the constraints that fix one solution, or the chosen one of several. ValueError says why none can."""
        lines = []
        for number, name in enumerate(solutions[0]):
            described, shape = self.types[name], shape_of(solutions[0][name])
            if shape is None or (len(shape) != self._dimensions(name) and 0 not in shape):
                raise ValueError(f"{name} has the wrong shape")
            if shape:
                lines.append(f"any: backbench_{number} = array1d({name});")
                is_right = f"length({name}) = 0" if 0 in shape else f"{self._shape_of(name)} = {list(shape)}"
                lines.append(f"constraint {is_right};")
            for index, values in enumerate(zip(*(flattened(solution[name]) for solution in solutions)), 1):
                variable = f"backbench_{number}[{index}]" if shape else name
                if stray := [
                    value for value in set(values) if not self._may_hold(described, value, len(solutions) == 1)
                ]:
                    raise ValueError(f"{name} cannot hold {value_text(stray[0])}")
                lines.append(f"constraint {_equation(variable, described, values, slack)};")
        return "\n".join(lines) + "\n"

    def _may_hold(self, described: Message, value: Any, may_be_free: bool = False) -> bool:
        if value is None:
            return may_be_free
        if described.get("set"):
            members = {**described, "set": False}
            return isinstance(value, frozenset) and all(self._may_hold(members, member) for member in value)
        if isinstance(value, str):  # MiniZinc would take the name of a variable or a parameter for its value
            return "enum_type" in described and value not in (*self.declared, "true", "false")
        if described["type"] == "bool":
            return value in (0, 1)
        return isinstance(value, int) or (isinstance(value, float) and described["type"] == "float")

    def _search(self, seed: int | None) -> str:
        """Return the annotations of the solve item: a random order, or else the author's if that is complete."""
        if seed is None:
            return "" if re.search("restart|relax", self.annotations) else f"{self.annotations}\n"
        searches, extremes = [], []
        for name in self.decisions:
            described = self.types[name]
            kind = "set" if described.get("set") else described["type"]
            if kind in ("int", "bool", "set") and not described.get("optional"):
                array = f"array1d({name})" if self._dimensions(name) else f"[{name}]"
                searches.append(
                    f"{kind}_search({array}, dom_w_deg, {'indomain_min' if kind == 'set' else 'indomain_random'})"
                )
                if kind == "int":
                    chosen = f"backbench_at in 1..length({array}) where backbench_at mod 3 = {seed % 3}"
                    some = f"[{array}[backbench_at] | {chosen}]"
                    extremes.append(f"int_search({some}, input_order, indomain_{'max' if seed % 4 else 'min'})")
        # Chance seldom reaches the ends of a wide domain, so every other seed starts some variables there.
        if seed % 2 == 0:
            searches = [*Random(seed).sample(extremes, len(extremes)), *searches]
        # A restart after each solution makes the next one unlike it.
        restarts = " :: restart_luby(100)" if self.engine.name == "gecode" else ""
        return f":: seq_search([{', '.join(searches)}]){restarts}" if searches else ""

    def _solutions(
        self, ours: str, without: Collection[Part], options: list[str], deadline: float, wanted: Sequence[str]
    ) -> tuple[str, list[tuple[Assignment, Number | None]], str]:
        """Solve with our own solve item. Return the status, each solution with its objective, and any error."""
        changes: Changes = dict(self._parts[part] for part in without)
        changes |= {self.solve_item: None} if self.solve_item else {}
        names = [*dict.fromkeys([*self.decisions, *wanted]), *(["backbench_objective"] if self.objective else [])]
        status, printed, complaint = "", [], ""
        ours += self._objective_declared() + _printer(names)
        for message in self._ask(ours, changes, options, deadline - perf_counter()):
            if message["type"] == "solution":
                values = assignment(_printed(message, names))
                printed.append((values, values.pop("backbench_objective", None)))
            elif message["type"] == "status":
                status = message["status"]
            elif message["type"] == "error":
                complaint = self._complaint(message)
                is_in_ours = str((message.get("location") or {}).get("filename")).endswith(OURS)
                if is_in_ours and (stray := NO_MEMBER.search(complaint)):
                    return "UNSATISFIABLE", [], f"{stray[1] or 'a value'} is no member of its variable's enum"
                if message.get("what") == "assertion failed":
                    return "UNSATISFIABLE", [], complaint
        return status, printed, complaint


def _with_sets(value: Any, is_array: bool = False) -> Any:
    """Read the innermost lists as sets, as JSON has no other way to write them."""
    if not isinstance(value, tuple):
        return value
    is_array = is_array or any(isinstance(entry, tuple | frozenset) for entry in value)
    return tuple(map(_with_sets, value)) if is_array else frozenset(value)


def _equation(variable: str, described: Message, values: Sequence[Any], slack: float) -> str:
    if values[0] is None:
        return f"absent({variable})" if described.get("optional") else "true"
    if described["type"] == "float":
        room = slack * (1 + abs(values[0]))
        present = f"occurs({variable}) /\\ " if described.get("optional") else ""
        return f"{present}{variable} >= {values[0] - room!r} /\\ {variable} <= {values[0] + room!r}"
    written = [
        literal(bool(value) if described["type"] == "bool" and not described.get("set") else value) for value in values
    ]
    return f"{variable} = " + (written[0] if len(set(written)) == 1 else f"[{','.join(written)}][backbench_choice]")


def _printer(names: Sequence[str]) -> str:
    entries = ', ",", '.join(f"showJSON({name})" for name in names) or '""'
    return f'output ["[", {entries}, "]"];\n'


def _printed(solution: Message, names: Sequence[str]) -> dict[str, Any]:
    return dict(zip(names, from_json(json.loads(solution["output"]["default"]))))


def _number(value: object) -> float:
    return value if isinstance(value, int | float) else math.inf
