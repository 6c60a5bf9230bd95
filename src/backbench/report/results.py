"""Loads a stored experiment as DataFrames."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path

import pandas as pd

from backbench import analysis
from backbench.analysis.measurements import is_challenged, sweep_column
from backbench.core.errors import counted
from backbench.core.records import AGREEMENT_COLUMNS, INSTANCE_COLUMNS, RUN_COLUMNS, FileNote
from backbench.experiments.store import Experiment, Store
from backbench.faults.fault import Fault


@dataclass(frozen=True, repr=False, eq=False)
class Results:
    experiment: Experiment
    runs: pd.DataFrame
    """A row for every instance and solver. `answer` is text, so that it is exact."""
    agreement: pd.DataFrame
    """A row for every instance."""
    improvements: pd.DataFrame
    """Under `optimize`, the time and value of each better solution."""
    files: pd.DataFrame
    """A row for every file: how it was read, or why it was skipped."""
    out: Path | None = None
    refuted: Sequence[str] = ()
    """A sentence for each instance on which brute force or a known value is wrong."""

    @cached_property
    def summary(self) -> pd.DataFrame:
        return analysis.summary(self.runs)

    @cached_property
    def scores(self) -> pd.DataFrame:
        return analysis.scores(self.runs)

    @cached_property
    def conclusions(self) -> pd.DataFrame:
        return analysis.conclusions(self.runs)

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
    def verdict(self) -> str:
        """The outcome in a sentence or two."""
        counts, runs = self.agreement["verdict"].value_counts(), self.runs
        phrases = {"agree": "agree", "disagree": "disagree", "single": "with one answer only", "unsolved": "unsolved"}
        parts = [f"{counts[name]:,} {phrase}" for name, phrase in phrases.items() if name in counts]
        sentences = [f"{counted(len(self.agreement), 'instance')}: {', '.join(parts) or 'none finished'}."]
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
            sentences.append("Nobody was wrong and nobody crashed.")
        return " ".join(sentences)

    def __repr__(self) -> str:
        return f"<Experiment {self.experiment.id}: {self.verdict} See .runs, .agreement, .summary and .conclusions>"


def load_results(store: Store, number: int | None = None, out: Path | None = None) -> Results:
    experiment = store.experiment(number)

    def select(table: str, columns: list[str], order: str, types: dict[str, str]) -> pd.DataFrame:
        query = f"SELECT {', '.join(columns)} FROM {table} WHERE experiment = ? ORDER BY {order}"
        rows = store.connection.execute(query, (experiment.id,)).fetchall()
        # Built with dtype object first, as a float would round a large integer.
        return pd.DataFrame(rows, columns=columns, dtype=object).astype(dict.fromkeys(columns, "str") | types)

    settings = experiment.settings
    conditions = {"time_limit_s": float(settings["time_limit"]), "threads": settings["threads"], "swept": ""}
    outcome = [name for name in RUN_COLUMNS if name not in (*INSTANCE_COLUMNS, *conditions, "generated")]
    numbers = dict.fromkeys(("build_s", "time_s", "cpu_s", "memory_mb", "waited_s"), "float64") | {"confirmed": "bool"}
    numbers |= {"position": "int64", "nodes": "Int64", "repeat": "int64", "jobs": "int64", "trace": "object"}
    # Runs first: a command that is still writing may add an instance, but never a run without one.
    runs = select("runs", ["position", *outcome, "evidence", "trace"], "position, turn", numbers)
    types = {"position": "int64", "size": "Int64", "seed": "Int64", "places": "int64", "swept": "object"}
    columns = ["position", *AGREEMENT_COLUMNS, "swept", "places", "generated", "refuted"]
    instances = select("instances", columns, "position", types | {"generated": "bool"})
    refuted = [
        f"On {name}, {why}." for name, why in zip(instances["instance"].tolist(), instances["refuted"].tolist()) if why
    ]

    swept = pd.DataFrame([json.loads(each) for each in instances["swept"].dropna()], columns=list(settings["sweep"]))
    swept = swept.rename(columns=lambda name: sweep_column(name, runs["solver"].unique()))
    instances = instances.set_index("position")
    # The swept columns join last, so that they cannot clash with a working column.
    swept = swept.reindex(range(len(instances))).set_axis(instances.index)
    runs = runs.join(instances[[*INSTANCE_COLUMNS, "places", "generated"]], on="position")
    both = (runs["detail"] != "") & (runs["evidence"] != "")
    runs["detail"] = runs["evidence"] + both.map({True: "; ", False: ""}).astype("str") + runs["detail"]
    runs = runs.assign(**conditions | {"swept": " ".join(swept.columns)})
    agreement = instances[AGREEMENT_COLUMNS].join(swept).join(_answers(runs)).reset_index(drop=True)
    files = select("files", list(FileNote._fields), "rowid", {"instances": "int64"})
    public = runs[RUN_COLUMNS].join(swept.loc[runs["position"]].set_axis(runs.index))
    return Results(experiment, public, agreement, _improvements(runs), files, out, refuted)


def _answers(runs: pd.DataFrame) -> pd.DataFrame:
    """Return a column for each solver with its answer, or its status if unsolved. Among repeats, a failure is shown."""
    shown = runs["answer"].where(runs["status"] == "solved", runs["status"]).replace("", "invalid")
    rows = runs.assign(shown=shown, fine=~is_challenged(runs), open=runs["status"] != "solved")
    rows = rows.sort_values(["fine", "open"], kind="stable").drop_duplicates(["position", "solver"])
    table = rows.pivot(index="position", columns="solver", values="shown").fillna("")
    return table.reindex(columns=runs["solver"].unique()).rename_axis(columns=None)


def _improvements(runs: pd.DataFrame) -> pd.DataFrame:
    traced = runs[runs["trace"].notna() & (runs["repeat"] == 0)]
    rows = [
        (instance, solver, time_s, float(Decimal(value) / 10**places))
        for instance, solver, places, trace in zip(
            *(traced[name].tolist() for name in ("instance", "solver", "places", "trace"))
        )
        for time_s, value in json.loads(trace)
    ]
    return pd.DataFrame(rows, columns=["instance", "solver", "time_s", "value"])
