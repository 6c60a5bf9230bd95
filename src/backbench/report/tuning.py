"""The verdict of `tune`: tests its final comparison, and words the advice for the terminal, the page and a file."""

import json
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from backbench.analysis.measurements import MIN_PAIRS
from backbench.analysis.order import Sample, as_one_sample
from backbench.analysis.pairs import compare_times
from backbench.analysis.sentences import digits
from backbench.core.errors import counted
from backbench.core.solver import write_settings
from backbench.searches.tuning import Gain, Rejection, SearchRecord, TrialRecord

from .results import Results

TUNING_FILE = "tuning.json"
MAX_REJECTIONS = 3
FAULTS = {"wrong": "a wrong answer", "disputed": "a disputed answer", "crashed": "a crash"}
WITHOUT = {
    "time": "runs take about {:.1f} times as long",
    "nodes": "runs take about {:.1f} times as many nodes",
    "integral": "good solutions come later",
    "found": "fewer instances get a solution",
    "gap": "the solutions are worse",
    "solved": "fewer instances are solved",
}


@dataclass(frozen=True, repr=False)
class Tuning:
    """What `tune` found. Printing it gives the advice."""

    results: Results
    """The final comparison."""

    @property
    def _stored(self) -> dict[str, Any]:
        return dict(self.results.experiment.settings["tuning"])

    @cached_property
    def _search(self) -> SearchRecord:
        return SearchRecord(*map(self._stored.__getitem__, SearchRecord._fields))

    @cached_property
    def _sample(self) -> Sample | None:
        """The final comparison, if it has two solvers. Where no instance was held back, each seed is a pair."""
        if (runs := self.results.runs)["solver"].nunique() < 2:
            return None
        if not self._search.is_held_back:
            runs = runs.assign(instance=runs["instance"] + " " + runs["repeat"].astype(str), repeat=0, content="")
        return as_one_sample(runs, self._stored["rank_by"])

    @property
    def _has_won(self) -> bool:
        sample, tuned = self._sample, self._stored["labels"][-1]
        is_sound = self.results.experiment.finished and tuned not in self.results.failures["solver"].tolist()
        return bool(sample and is_sound and sample.first == tuned and sample.is_sure)

    @cached_property
    def _proofs(self) -> tuple[int, int]:
        """Count the instances that the new settings solved, and those of them on which nothing backs their answer."""
        solved = self.results.runs[self.results.runs["status"] == "solved"]
        is_tuned = solved["solver"] == self._stored["labels"][-1]
        instances = set(solved["instance"][is_tuned])
        return len(instances), len(instances - set(solved["instance"][~is_tuned | solved["confirmed"]]))

    @property
    def _is_unconfirmed(self) -> bool:
        solved, unconfirmed = self._proofs
        return solved == unconfirmed > 0

    @property
    def better(self) -> bool:
        """Whether the settings that were found are surely better than the user's, and never wrong.

        A user's own list or range may be fast because it skips a proof, so something must back one of its answers.
        """
        return self._has_won and (self._search.is_built_in or not self._is_unconfirmed)

    @property
    def settings(self) -> dict[str, Any]:
        """The changes that are advised. There are none unless they are `better`."""
        return self._search.changes if self.better else {}

    @property
    def trials(self) -> pd.DataFrame:
        """A row for each trial of the search. `gain` is a rough estimate of how many times as good it is."""
        return pd.DataFrame(self._search.trials, columns=list(TrialRecord._fields))

    @cached_property
    def rejections(self) -> list[Rejection]:
        """The settings that gave a wrong answer or crashed, each with its instance. The user's own are named ""."""
        found = {rejection.settings: rejection for rejection in map(Rejection._make, self._search.rejections)}
        for run in self.results.failures.to_dict("records"):
            is_yours = run["solver"] == self._stored["labels"][0]
            settings = "" if is_yours else write_settings(self._search.changes.items())
            outcome = run["verdict"] if run["verdict"] in FAULTS else "crashed"
            if not (is_yours and outcome == "disputed"):
                found.setdefault(settings, Rejection(settings, outcome, run["instance"], run["detail"]))
        return sorted(found.values(), key=lambda rejection: (rejection.settings != "", rejection.outcome == "crashed"))

    @property
    def ok(self) -> bool:
        """Whether the user's own settings gave no wrong answer and did not crash."""
        return all(rejection.settings for rejection in self.rejections)

    def lines(self) -> list[str]:
        """Return the verdict, then the advice and the notes. What is to be pasted is indented."""
        lines = self._advice() if self.better else [self._why_not()]
        for settings, outcome, instance, evidence in self.rejections[:MAX_REJECTIONS]:
            who = f"{settings} was thrown out for" if settings else "Your own settings gave"
            lines.append(f"{who} {FAULTS[outcome]} on {instance}: {evidence}.")
        if (more := len(self.rejections) - MAX_REJECTIONS) > 0:
            lines.append(f"{TUNING_FILE} lists {more} more that failed.")
        tried, runs = counted(len(self._search.trials), "setting"), self._search.runs + len(self.results.runs)
        options = self.results.experiment.settings
        limits = f"{counted(options['threads'], 'thread')} and up to {options['time_limit']:g} s"
        checked = f"All {runs:,} runs were checked"
        if self.better and (unconfirmed := self._proofs[1]):
            checked += f", but no other run confirms the answers on {counted(unconfirmed, 'instance')}"
            checked += ", where yours did not finish"
        return [*lines, f"It tried {tried}, with {limits} for a run. {checked}."]

    def _where(self) -> str:
        assert self._sample
        pairs, instances = int(self._sample.shared.sum()), counted(self.results.runs["instance"].nunique(), "instance")
        if self._search.is_held_back:
            return f"{counted(pairs, 'instance')} that tuning never saw"
        return f"{counted(pairs, 'run')} with new seeds, on the same {instances}"

    def _why_not(self) -> str:
        sample, search = self._sample, self._search
        if not self.ok:
            return "Your own settings fail, so fix that before you tune them."
        if not self.results.experiment.finished:
            return "The final comparison is unfinished, so there is no advice yet."
        if not search.trials or (search.changes and (not sample or sample.shared.sum() < MIN_PAIRS)):
            return "Keep your settings for now: time ran out before a test. Raise --budget, or lower --time-limit."
        runs = self.results.runs
        if (runs["status"] == "timeout").all() and runs["gap"].isna().all():
            return "Keep your settings for now: the runs ran out of time with nothing to show. Raise --time-limit."
        if not search.changes:
            return "Keep your settings: the search found none that are better."
        best = f"The best that the search found, {write_settings(search.changes.items())},"
        if self._has_won:
            return (
                f"Keep your settings for now. {best} is faster, but may be wrong: yours finished on none of the "
                "instances that it solved. Raise --time-limit, or use smaller instances."
            )
        return (
            f"Keep your settings. {best} "
            f"{'was not surely better' if self.results.ok else 'failed'} in a test of {self._where()}."
        )

    def _advice(self) -> list[str]:
        sample, search, (yours, tuned) = self._sample, self._search, self._stored["labels"]
        assert sample
        key, (old, new) = sample.leads[yours].key, (sample.standings[label] for label in (yours, tuned))
        speed, gains = compare_times(sample.outcomes[tuned], sample.outcomes[yours]), []
        # A few ratios are no sure speed, even if the lead is sure on other grounds.
        is_faster = speed.pairs >= MIN_PAIRS and (speed.ahead or key == "time")
        # The factor is that of the ranking's mean times, in which a time-out counts as the limit.
        if is_faster and new.solved == new.instances and (factor := old.mean_time_s / new.mean_time_s) > 1:
            at_least = "at least " if old.solved < old.instances else ""
            gains.append(f"are {at_least}{digits(factor, 2)} times as fast as yours")
        if not gains or key == "nodes":
            gains.append({
                "found": f"find a solution on {new.found:.3g} of them, where yours do on {old.found:.3g}",
                "gap": f"have a mean gap of {new.mean_gap:.2%}, where yours have {old.mean_gap:.2%}",
                "solved": f"solve {new.solved:.3g} of them, where yours solve {old.solved:.3g}",
                "time": "are faster than yours",
                "integral": "find good solutions sooner than yours",
                "nodes": f"need {new.nodes:,.0f} nodes on average, where yours need {old.nodes:,.0f}",
            }[key])  # fmt: skip
        where = f"{'On' if search.is_held_back else 'In'} {self._where()}"
        doubt = ", but no other run confirms any of their answers" if self._is_unconfirmed else ""
        lines = [f"{where}, these settings {' and '.join(gains)} (statistically sure){doubt}."]
        if search.in_own_terms:
            lines += [*(f"  {line}" for line in search.in_own_terms), "Or, as a solver for backbench:"]
        lines.append(f"  {shlex.quote(search.in_our_terms)}")
        lines.append(" ".join(self._effects()))
        if not search.is_held_back:
            lines.append("This holds for these instances only. With 9 or more, some are held back for the test.")
        if search.engine == "cpsat" and self.results.experiment.settings["threads"] == 1:
            lines.append("This is for one thread. CP-SAT uses every core by default; to tune for that, give --threads.")
        if earlier := self._stored["earlier_tests"]:
            lines.append(
                f"{counted(earlier, 'earlier tuning')} had a test on these instances. "
                "Each test gives luck another try, so trust a small gain less."
            )
        return lines

    def _effects(self) -> Iterator[str]:
        search = self._search
        for name in search.changes:
            if len(search.changes) == 1:
                yield "Undoing that change loses all of the gain."
            elif (effect := Gain(*search.effects.get(name, ()))).factor > 1:
                yield f"Without the change to {name}, {WITHOUT[effect.key].format(effect.factor)}."
            else:
                yield f"The effect of {name} alone was not measured."
        if search.dropped:
            were = "was" if search.dropped == 1 else "were"
            yield f"{counted(search.dropped, 'other change')} made no difference and {were} dropped."

    def to_json(self) -> str:
        effects = {name: Gain(*effect)._asdict() for name, effect in self._search.effects.items()}
        content = {
            "better": self.better,
            "settings": self.settings,
            "solver": self._search.in_our_terms if self.better else None,
            "effects": effects if self.better else {},
            "unconfirmed": self._proofs[1] if self.better else 0,
            "held_back": self._search.is_held_back,
            "thrown_out": [rejection._asdict() for rejection in self.rejections],
            "experiment": self.results.experiment.id,
            "trials": self.trials.to_dict("records"),
        }
        return json.dumps(content, indent=2) + "\n"

    def __repr__(self) -> str:
        return "\n".join(self.lines())


def tuning_of(results: Results) -> Tuning | None:
    """Return the tuning whose final comparison this is, if it is one."""
    return Tuning(results) if "trials" in (results.experiment.settings.get("tuning") or {}) else None
