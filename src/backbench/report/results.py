"""Loads a stored experiment as DataFrames."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from backbench import analysis
from backbench.analysis.measurements import QUALITY_COLUMNS, RUN_COLUMNS, is_challenged, sweep_column
from backbench.analysis.order import Study
from backbench.core.errors import counted, unknown
from backbench.core.records import AGREEMENT_COLUMNS, INSTANCE_COLUMNS, FileNote
from backbench.experiments.merging import SETUP
from backbench.experiments.store import Experiment, Store
from backbench.searches.examiner import Fault

from .answer import Answer, render
from .solutions import assess
from .solvers import Roster


@dataclass(frozen=True, repr=False, eq=False)
class Results:
    experiment: Experiment
    runs: pd.DataFrame
    """A row for every instance and solver. `answer` is text, so that it is exact."""
    agreement: pd.DataFrame
    """A row for every instance."""
    improvements: pd.DataFrame
    """Under `optimize`, a row for each better solution and each tighter bound of every run."""
    solutions: pd.DataFrame
    """A row for every instance that has a checked solution, with the best one as JSON."""
    files: pd.DataFrame
    """A row for every file: how it was read, or why it was skipped."""
    out: Path | None = None
    refuted: Sequence[str] = ()
    """A sentence for each instance on which brute force or a known value is wrong."""
    news: Sequence[str] = ()
    """A sentence for each instance on which a run beat the best known value."""
    copies: Sequence[str] = ()
    """The names of the instances that only repeat another one, and so do not count."""
    parameters: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each solver, the parameters of its engine that differ from the engine's defaults."""
    versions: Mapping[str, str] = field(default_factory=dict)
    """The versions of Python, and of the libraries and engines that the solvers used."""
    is_picked: bool = False
    """Whether `only` chose the solvers and their order."""
    rank_by: str | None = None
    """The key that solvers are ranked by first, if it is not the usual one."""
    tolerances: Mapping[str, float] = field(default_factory=dict)
    """For each instance whose problem states one, the share by which two objective values may differ and agree."""

    def only(self, solvers: Sequence[str]) -> "Results":
        """Keep the runs of these solvers, in this order. Verdicts and gaps stay as all the solvers made them."""
        labels = self.runs["solver"].unique().tolist()
        for name in solvers:
            if name not in labels:
                raise unknown("solver", name, labels)
        runs = pd.concat(self.runs[self.runs["solver"] == name] for name in dict.fromkeys(solvers))
        improvements = self.improvements[self.improvements["solver"].isin(solvers)]
        return replace(self, runs=runs.reset_index(drop=True), improvements=improvements, is_picked=True)

    @cached_property
    def study(self) -> Study:
        return Roster(self.runs, self.experiment.solvers).with_kinds(Study.of(self.runs, self.rank_by))

    @cached_property
    def answer(self) -> Answer:
        return Answer(self.study, self.experiment, is_picked=self.is_picked)

    @cached_property
    def summary(self) -> pd.DataFrame:
        return analysis.summary(self.study)

    @cached_property
    def scores(self) -> pd.DataFrame:
        return analysis.scores(self.study)

    @cached_property
    def conclusions(self) -> pd.DataFrame:
        return analysis.conclusions(self.study)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        return analysis.ranking(self.study)

    @cached_property
    def overview(self) -> pd.DataFrame:
        return analysis.overview(self.study)

    @property
    def faults(self) -> list[Fault]:
        return [Fault(**fields) for fields in self.experiment.faults]

    @cached_property
    def failures(self) -> pd.DataFrame:
        """The runs that are wrong, disputed or crashed."""
        return self.runs[is_challenged(self.runs) | (self.runs["status"] == "crashed")]

    @property
    def ok(self) -> bool:
        """Whether there was no disagreement, wrong answer or crash. Time-outs are allowed."""
        return self.failures.empty and not (self.agreement["verdict"] == "disagree").any()

    @property
    def unfinished(self) -> str:
        """A warning if some of the runs that were asked for are missing, or else nothing."""
        experiment = self.experiment
        if experiment.finished:
            parts = ", ".join(experiment.unfinished_parts)
            return parts and f"Some runs are missing, because this merges what was unfinished: {parts}."
        # Before stores of version 5, a merge too could be cut short.
        is_merged = experiment.command.startswith("backbench merge ")
        advice = "Merge again" if is_merged else "If it is no longer running, repeat its command with --resume"
        return f"Experiment {experiment.id} is unfinished, so these results are incomplete. {advice}."

    @property
    def verdict(self) -> str:
        """The outcome in a few sentences."""
        verdicts = self.agreement["verdict"][~self.agreement["instance"].isin(self.copies)]
        counts, runs = verdicts.value_counts(), self.runs
        phrases = {
            "agree": "with answers that agree",
            "disagree": "with answers that disagree",
            "single": "answered by only one solver",
            "unsolved": "unsolved",
        }
        parts = [f"{counts[name]:,} {phrase}" for name, phrase in phrases.items() if name in counts]
        sentences = [self.unfinished] if self.unfinished else []
        sentences.append(f"{counted(len(verdicts), 'instance')}: {', '.join(parts) or 'none finished'}.")
        if self.copies:
            sentences.append(f"Identical instances count once, which leaves out {len(self.copies):,}.")
        for what, rows in (
            ("Wrong", runs[runs["verdict"] == "wrong"]),
            ("Disputed", runs[runs["verdict"] == "disputed"]),
            ("Crashed", runs[runs["status"] == "crashed"]),
        ):
            if len(rows):
                culprits = (f"{name} ({counted(n, 'run')})" for name, n in rows["solver"].value_counts().items())
                sentences.append(f"{what}: {', '.join(culprits)}.")
        sentences += self.refuted[:1]
        if self.ok and len(runs):
            sentences.append("No wrong answer was found and nothing crashed.")
        return " ".join(sentences)

    def __repr__(self) -> str:
        return f"<Experiment {self.experiment.id}: {self.verdict} See .runs, .agreement, .ranking and .conclusions>"

    def _repr_html_(self) -> str:
        return render("notebook.html.jinja", results=self, answer=self.answer)


def load_results(store: Store, number: int | None = None, out: Path | None = None) -> Results:
    experiment = store.experiment(number)

    def select(table: str, columns: list[str], order: str, types: dict[str, str]) -> pd.DataFrame:
        query = f"SELECT {', '.join(columns)} FROM {table} WHERE experiment = ? ORDER BY {order}"
        rows = store.connection.execute(query, (experiment.id,)).fetchall()
        # Built with dtype object first, as a float would round a large integer.
        return pd.DataFrame(rows, columns=columns, dtype=object).astype(dict.fromkeys(columns, "str") | types)

    conditions = ["generated", "minimize", "time_limit_s", "threads", "content"]
    outcome = [name for name in RUN_COLUMNS if name not in (*INSTANCE_COLUMNS, *conditions, *QUALITY_COLUMNS, "swept")]
    types = dict.fromkeys(("build_s", "time_s", "cpu_s", "memory_mb", "waited_s"), "float64") | dict.fromkeys(
        ("confirmed", "superseded"), "bool"
    )
    types |= dict.fromkeys(("position", "turn", "repeat", "jobs"), "int64")
    types |= dict.fromkeys(("nodes", "solver_seed", "reused", "solutions_reported", "solutions_checked"), "Int64")
    types |= dict.fromkeys(("trace", "bounds"), "object")
    # Runs first: a command that is still writing may add an instance, but never a run without one.
    working = ["position", "turn", "superseded", "evidence", "bound", "trace", "bounds"]
    runs = select("runs", [*working, *outcome], "position, turn", types)
    types = dict.fromkeys(("position", "places", "threads"), "int64") | {"size": "Int64", "seed": "Int64"}
    types |= {"swept": "object", "generated": "bool", "minimize": "boolean", "time_limit_s": "float64"}
    types |= {"tolerance": "object", "known_margin": "float64"}
    facts = [*conditions, "places", "tolerance", "best_known", "known_bound", "known_margin"]
    instances = select("instances", ["position", *AGREEMENT_COLUMNS, *facts, "swept", "refuted"], "position", types)
    refuted = [
        f"On {name}, {why}." for name, why in zip(instances["instance"].tolist(), instances["refuted"].tolist()) if why
    ]

    swept = pd.DataFrame(
        [json.loads(values) for values in instances["swept"].dropna()], columns=list(experiment.settings["sweep"])
    )
    swept = swept.rename(columns=lambda name: sweep_column(name, runs["solver"].unique()))
    instances = instances.set_index("position")
    # The swept columns join last, so that they cannot clash with a working column.
    swept = swept.reindex(range(len(instances))).set_axis(instances.index)
    runs = runs.join(instances[[*INSTANCE_COLUMNS, *facts]], on="position")
    quality, improvements, news = assess(runs)
    if SETUP in experiment.settings["sweep"]:  # there, the best known value may be only that of another machine's run
        news = []
    both = (runs["detail"] != "") & (runs["evidence"] != "")
    runs["detail"] = runs["evidence"] + both.map({True: "; ", False: ""}).astype("str") + runs["detail"]
    runs = runs.assign(**{name: quality[name] for name in quality.columns}, swept=" ".join(swept.columns))
    solutions = _best_solutions(store, experiment.id, runs)
    runs = runs[~runs["superseded"]].reset_index(drop=True)
    agreement = instances[AGREEMENT_COLUMNS].join(swept).join(_answers(runs)).reset_index(drop=True)
    files = select("files", list(FileNote._fields), "rowid", {"instances": "int64"})
    public = runs[RUN_COLUMNS].join(swept.loc[runs["position"]].set_axis(runs.index))
    copies, parameters = _copies(instances), store.parameters(experiment.id)
    tolerances = dict(instances[["instance", "tolerance"]].dropna().to_numpy().tolist())
    versions = _versions(store, experiment)
    tables = public, agreement, improvements, solutions, files
    return Results(experiment, *tables, out, refuted, news, copies, parameters, versions, tolerances=tolerances)


def _versions(store: Store, experiment: Experiment) -> dict[str, str]:
    used = (entry for solver in store.solvers_run(experiment.id) for entry in solver.libraries)
    # The other entries are hashes of files.
    numbered = {name: version for name, version in used if re.fullmatch(r"\d+(\.\w+)+", version)}
    return experiment.versions | {name: numbered[name] for name in sorted(numbered.keys() - experiment.versions.keys())}


def _copies(instances: pd.DataFrame) -> list[str]:
    """Name the instances that repeat another. The one that counts is the first, unless another shows a fault."""
    ordered = instances.sort_values("verdict", key=lambda verdicts: verdicts != "disagree", kind="stable")
    return ordered["instance"][ordered.duplicated(["problem", "content"])].tolist()


def _answers(runs: pd.DataFrame) -> pd.DataFrame:
    """Return a column for each solver with its answer, or its status if unsolved. Among repeats, a failure is shown."""
    shown = runs["answer"].where(runs["status"] == "solved", runs["status"]).replace("", "invalid")
    rows = runs.assign(shown=shown, fine=~is_challenged(runs), open=runs["status"] != "solved")
    rows = rows.sort_values(["fine", "open"], kind="stable").drop_duplicates(["position", "solver"])
    table = rows.pivot(index="position", columns="solver", values="shown").fillna("")
    return table.reindex(columns=runs["solver"].unique()).rename_axis(columns=None)


def _best_solutions(store: Store, experiment: int, runs: pd.DataFrame) -> pd.DataFrame:
    """Return each instance's best checked solution. Of equals, it is the one that was found soonest."""
    query = "SELECT position, turn FROM runs WHERE experiment = ? AND solution IS NOT NULL"
    keys = store.connection.execute(query, (experiment,)).fetchall()
    best = runs.merge(pd.DataFrame(keys, columns=["position", "turn"], dtype="int64"))
    best = best.sort_values(["position", "checked_gap", "time_to_best_s", "time_s"]).drop_duplicates("position")
    keys = list(zip(best["position"].tolist(), best["turn"].tolist()))
    solutions = [store.solution_json((experiment, position), turn) for position, turn in keys]
    best = best.assign(value=best["checked_value"], optimal=best["optimal"] & (best["checked_gap"] == 0))
    table = best[["instance", "solver", "repeat", "value", "optimal"]].reset_index(drop=True)
    return table.assign(solution=pd.Series(solutions, dtype="str"))
