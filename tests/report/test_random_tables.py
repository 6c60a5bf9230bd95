"""Reads the report of a random table of runs back, and checks it against the runs in plain Python."""

import re
from collections import defaultdict
from functools import cache
from itertools import combinations, product
from math import comb, exp, inf, log
from random import Random
from statistics import fmean, median
from types import SimpleNamespace

import pandas as pd
import pytest
from analysis.made_up import LIMIT, run, runs, through_csv, together

from backbench import analysis
from backbench.analysis.order import Study
from backbench.cli.closing import say_answer
from backbench.judging.after_run import NOT_CHECKED
from backbench.report.answer import Answer, render
from backbench.report.tables import ranking_table
from backbench.report.typesetting import to_markdown

SEEDS = [seed if seed < 12 else pytest.param(seed, marks=pytest.mark.slow) for seed in range(60)]
SOLVERS = ["tuned", "cpsat", "textbook", "mip"]
NAME = "|".join(SOLVERS)
MISHAPS = ["timeout", "memout", "unsupported", "crashed", "unproved", "unproved"]


def random_runs(rng):
    solvers, repeats, rows = SOLVERS[: rng.choice([2, 3, 4])], rng.choice([1, 1, 2, 3]), []
    culprit = rng.choice([*solvers, *[None] * 8])
    for family in ("f", "g", "h", "files"):
        task, count, going = rng.choice(["count", "optimize"]), rng.choice([1, 3, 6, 7, 12]), list(solvers)
        drops_out, noise = rng.random() < 0.5, rng.choice([0.02, 0.2, 2])
        for size in [0] if family == "files" else range(1, rng.randint(2, 8)):
            scale = rng.choice([1e-5, 0.01, 0.01, 0.5, 5])
            for solver in list(going):
                speed, risk = rng.choice([1, 1, 1.4, 4, 900]), rng.choice([0] * 7 + [0.2, 0.2, 1])
                mishap, own = "wrong" if solver == culprit else rng.choice(MISHAPS), []
                for seed, repeat in product(range(count), range(repeats)):
                    time = scale * speed * rng.lognormvariate(0, noise)
                    outcome = mishap if rng.random() < risk else time if time < LIMIT else "timeout"
                    row = run(solver, outcome, size, seed, family, repeat=repeat, task=task, gap=None)
                    if task == "optimize" and outcome not in ("wrong", "unsupported"):
                        row["gap"] = 0 if row["status"] == "solved" else rng.choice([None, 0, 0.1, 0.1001, 0.3])
                    if family == "files":
                        row |= {"size": seed % 4, "seed": None, "instance": f"files/{seed}", "generated": False}
                    own.append(row)
                if drops_out and 2 * sum(row["status"] in ("solved", "unproved") for row in own) <= len(own):
                    going.remove(solver)
                rows += own
    return rows


def is_solved(row):
    return row["verdict"] == "ok"


def has_failed(repeats):
    return any(not is_solved(row) and row["status"] != "timeout" for row in repeats)


def cost(repeats):
    return median(row["time_s"] if is_solved(row) else LIMIT for row in repeats)


def quality(rows):
    """The first three keys of the order, each smaller for the better solver."""
    gaps = [row["gap"] for row in rows if row["gap"] is not None]
    return -len(gaps), round(fmean(gaps), 10) if gaps else inf, -sum(map(is_solved, rows))


def is_significant(wins, trials):
    return 2 * sum(comb(trials, k) for k in range(wins, trials + 1)) <= 0.05 * 2**trials


class Facts:
    """The runs of one sample."""

    def __init__(self, rows, wrong):
        self.runs = defaultdict(lambda: defaultdict(list))
        for row in rows:
            self.runs[row["solver"]][row["instance"]].append(row)
        self.keys = {}
        for solver, own in self.runs.items():
            every = [row for repeats in own.values() for row in repeats]
            has_tried = any(
                row["status"] in ("solved", "timeout", "unproved") or row["gap"] is not None for row in every
            )
            if has_tried and solver not in wrong:
                time = exp(fmean(log(cost(repeats) + 1e-4) for repeats in own.values())) - 1e-4
                self.keys[solver] = (*quality(every), round(time, 12))
        if not any(found or solved for found, _, solved, _ in self.keys.values()):
            self.keys = {}
        self.places = {name: 1 + sum(other < key for other in self.keys.values()) for name, key in self.keys.items()}
        firsts = [name for name, place in self.places.items() if place == 1]
        self.first = firsts[0] if len(firsts) == 1 else ""

    def pairs(self, solver, other):
        return list(zip(self.runs[solver].values(), self.runs[other].values()))

    def is_sure(self, solver, other):
        pairs = self.pairs(solver, other)
        apart = [quality(own) < quality(others) for own, others in pairs if quality(own) != quality(others)]
        level = [(own, others) for own, others in pairs if quality(own) == quality(others)]
        times = [(cost(own), cost(others)) for own, others in level if all(map(is_solved, own))]
        is_measurable = times and median(slow - fast for fast, slow in times) >= 1e-4
        wins = sum(apart) + (sum(slow > 1.1 * fast for fast, slow in times) if is_measurable else 0)
        return is_significant(wins, len(apart) + len(times))

    def is_faster(self, solver, other):
        pairs = self.pairs(solver, other)
        solved = [sum(all(map(is_solved, pair[side])) for pair in pairs) for side in (0, 1)]
        timed = [pair for pair in pairs if not any(map(has_failed, pair)) and any(all(map(is_solved, r)) for r in pair)]
        wins = sum(all(map(is_solved, own)) and cost(others) > 1.1 * cost(own) for own, others in timed)
        is_measurable = timed and abs(median(cost(others) - cost(own) for own, others in timed)) >= 1e-4
        return bool(is_measurable and solved[0] >= solved[1] and is_significant(wins, len(timed)))


@cache
def example(seed):
    """Return the facts of each family and size, the study of the runs, and its answer."""
    rows = random_runs(Random(seed))
    wrong, grouped = {row["solver"] for row in rows if row["verdict"] == "wrong"}, defaultdict(list)
    for row in rows:
        grouped[row["family"], row["size"] if row["generated"] else None].append(row)
    study = Study.of(through_csv(pd.DataFrame(rows)) if seed % 2 else pd.DataFrame(rows))
    return {key: Facts(own, wrong) for key, own in grouped.items()}, study, answer_of(study)


def answer_of(study):
    solvers = [{"problem": "p", "solver": name, "spec": name, "engine": name, "lines": None} for name in SOLVERS]
    return Answer(study, SimpleNamespace(solvers=solvers, settings={"sizes": []}))


def records(table):
    return table.astype(object).where(table.notna(), None).to_dict("records")


def cells(table):
    """Map each row's label to its texts by heading."""
    return {row[0].text: {name: cell.text for name, cell in zip(table.head, row)} for row in table.rows}


def number(text):
    figure = float(re.search(r"[\d,.]+", text)[0].replace(",", ""))
    return figure / 1000 if text.endswith(" ms") else figure


@pytest.mark.parametrize("seed", SEEDS)
def test_the_order_and_its_test_are_as_defined(seed):
    samples, study, answer = example(seed)
    for row in records(analysis.ranking(study)):
        facts = samples[row["family"], row["size"]]
        if row["solver"] in facts.places:
            assert row["place"] == facts.places[row["solver"]]
            assert row["mean_time_s"] == pytest.approx(facts.keys[row["solver"]][-1], abs=1e-11)
        else:
            assert row["place"] is None or row["place"] > len(facts.places) > 0
    for row in records(analysis.leaders(study)):
        facts = samples[row["family"], row["size"]]
        assert row["first"] == facts.first
        is_sure = facts.first and all(
            facts.is_sure(facts.first, other) for other in facts.places if other != facts.first
        )
        assert row["leader"] in ("", facts.first if is_sure else "")
        if len(facts.places) == len(answer.roster.solvers):  # or else the lead over one that has stopped counts too
            assert bool(row["leader"]) == bool(is_sure)
    for row in records(analysis.speed_ratios(study)):
        facts, pair = samples[row["family"], row["size"]], (row["solver"], row["other"])
        for solver, other in (pair, pair[::-1]):
            assert (row["faster"] == solver) == ({*pair} <= {*facts.places} and facts.is_faster(solver, other))
    for row in records(analysis.crossovers(study)):
        last, first = (samples[row["family"], row[size]].places for size in ("last_size", "first_size"))
        assert last[row["before"]] < last.get(row["after"], inf) and first[row["after"]] < first.get(row["before"], inf)


@pytest.mark.parametrize("seed", SEEDS)
def test_every_place_names_the_same_first_solver(seed, capsys):
    samples, study, answer = example(seed)
    conclusions, overview = records(analysis.conclusions(study)), analysis.overview(study)
    for series, said, row in zip(study.series, conclusions, answer.opening[0].table.rows):
        family = series.name["family"]
        first = samples[family, series.decider.size].first
        assert said["first"] == first
        winners = overview["solver"][overview["wins"] & (overview["family"] == family)].tolist()
        assert winners == [first] if first else len(winners) != 1
        assert row[-2].text in ([first] if first else ["a tie", "nobody"])
        assert re.findall(rf"^({NAME}) is (?:first|the only)", said["lead"]) == [first] * bool(first)

        alone = answer_of(study.part(study.rows.index[study.rows["family"] == family]))
        say_answer(SimpleNamespace(answer=alone))
        notebook = render("notebook.html.jinja", results=SimpleNamespace(verdict="", news=[]), answer=alone)
        assert said["lead"] in capsys.readouterr().out and said["lead"] in notebook
        paper = to_markdown([alone.opening[0].table])
        assert re.findall(rf"^\| ({NAME})[^|]*\| \*\*1", paper, re.MULTILINE) == [first] * bool(first)
        if len(series.samples) > 1:
            for size, line in cells(alone.breakdowns[0]).items():
                assert line["first"] in (samples[family, int(size)].first or ["a tie", "nobody"])


@pytest.mark.parametrize("seed", SEEDS)
def test_no_row_stands_above_one_that_is_at_least_as_good_in_every_column(seed):
    _, study, answer = example(seed)
    signs = {"found a solution": -1, "mean gap to best known": 1, "solved": -1, "proved optimal": -1}
    for series in study.series:
        for sample in filter(lambda sample: sample.places, series.samples):
            rows = list(cells(ranking_table(series, sample, "", answer.roster)).values())
            for upper, lower in combinations(rows, 2):
                own, other = (
                    [
                        signs.get(name, 1) * number(row[name]) if row.get(name) else inf
                        for name in [*signs, "geometric mean time to solve"]
                    ]
                    for row in (upper, lower)
                )
                assert own == other or any(mine < theirs for mine, theirs in zip(own, other))
                assert own <= other or "mean gap to best known" not in upper  # the order can be read off, left to right


def check_margin(sentence, solver, other, table):
    own, others = table[solver], table[other]
    if found := re.search(r"is ([\d,.]+) times as fast", sentence):
        ratio = number(others["geometric mean time to solve"]) / number(own["geometric mean time to solve"])
        assert number(found[1]) == pytest.approx(ratio, rel=0.06)
    elif "slightly faster" in sentence:
        assert 1 <= number(others["geometric mean time to solve"]) / number(own["geometric mean time to solve"]) < 1.06
    elif found := re.search(r"at least ([\d.]+ m?s), against (?:at least )?([\d.]+ m?s)", sentence):
        assert [*map(number, found.groups())] == pytest.approx(
            [number(row["geometric mean time to solve"]) for row in (own, others)]
        )
    elif found := re.search(r"is ([\d.]+%), against ([\d.]+%)", sentence):
        assert found.groups() == (own["mean gap to best known"], others["mean gap to best known"])
    elif found := re.search(r"it (solved|found)\D+(\d+ of \d+) \w+, against (\d+ of \d+)", sentence):
        (column,) = {"found a solution"} if found[1] == "found" else {"solved", "proved optimal"} & {*own}
        assert (found[2], found[3]) == (own[column], others[column])
    elif found := re.search(r"up to size (\d+), and \w+ (?:only up to (\d+)|at no size)", sentence):
        assert found[1] == own["largest size with over half solved"].rstrip("+")
        assert found[2] == (re.findall(r"\d+", others["largest size with over half solved"]) or [None])[0]
    else:
        assert re.search(f"and {other} did not|after {other} had stopped|where both stopped", sentence)


@pytest.mark.parametrize("seed", SEEDS)
def test_each_sentence_agrees_with_its_table(seed):
    samples, study, answer = example(seed)
    for series, said in zip(study.series, records(analysis.conclusions(study))):
        table, sentences = answer.ranking(series)
        assert sentences == [said[name] for name in ("lead", "versus", "by_size") if said[name]]
        rows = cells(table)
        ranked = [name for name, row in rows.items() if row["place"]]
        if " is first" in said["lead"]:
            check_margin(said["lead"], *ranked[:2], rows)
            assert said["lead"].endswith("this lead is statistically sure.") == said["sure"]
        searches, models = ([name for name in ranked if name in SOLVERS[start::2]] for start in (0, 1))
        pair = re.findall(rf"\(({NAME})\)", said["versus"])
        assert pair == (sorted([searches[0], models[0]], key=ranked.index) if searches and models else [])
        if ": " in said["versus"]:
            check_margin(said["versus"], *pair, rows)

        sizes = {size: facts for (family, size), facts in samples.items() if family == series.name["family"]}
        leads, _, limits = said["by_size"].partition(";")
        for solver, most, where in re.findall(rf"({NAME}) is (usually )?first ?([^,.]*)", leads):
            ends = list(map(int, re.findall(r"\d+", where))) or [0, 99]
            low, high = 0 if where.startswith("up to") else ends[0], 99 if where.endswith(" on") else ends[-1]
            firsts = [facts.first == solver for size, facts in sizes.items() if low <= size <= high]
            assert 2 * sum(firsts) > len(firsts) if most else firsts and all(firsts)
        for solver, size in re.findall(rf"({NAME}) [a-z ]*?from \D*(\d+)", limits):
            shares = [
                fmean(is_solved(row) for repeats in facts.runs[solver].values() for row in repeats)
                for n, facts in sizes.items()
                if n >= int(size) and solver in facts.runs
            ]
            assert max(shares) <= (0.5 if "most" in limits else 0)


def test_an_overview_claims_no_lead_without_a_rival_and_owns_up_to_noise():
    table = together(runs(tuned=[1] * 6, cpsat=[1.01] * 6), runs(family="g", tuned=[1] * 6, cpsat=["unsupported"] * 6))
    assert answer_of(Study.of(table)).opening[0].sentences == [
        "tuned is first on both families. No second solver could be ranked on g. No lead is statistically sure.",
        "The hand-written search is ahead of the model on f, though this is not statistically sure.",
    ]


@pytest.mark.parametrize("detail, best", [("", "every run was"), (f"{NOT_CHECKED}: no time", "some runs was not")])
def test_the_best_solution_is_called_checked_only_if_it_was(detail, best):
    table = runs(mip=["timeout"]).assign(solutions_checked=1, solutions_reported=2, detail=detail)
    (note,) = answer_of(Study.of(table)).notes
    assert note == f"1 of the 2 solutions that mip reported were checked. The best of {best} among them."


def test_a_row_says_whether_its_solver_failed_or_was_stopped():
    small = runs(1, tuned=[1] * 6, cpsat=[2] * 6, mip=[3] * 2 + ["timeout"] * 4)
    table = answer_of(Study.of(together(small, runs(2, tuned=["memout"] * 6, cpsat=[2] * 6)))).opening[0].table
    notes = {row[0].text: row[0].note for row in table.rows}
    assert notes == {"cpsat": "", "tuned": "failed", "mip": "stopped at size 1: 2 of 6 solved"}


def test_a_table_by_size_says_over_whom_a_lead_is_sure():
    stopped = runs(1, tuned=[1] * 6, cpsat=[2] * 6, mip=[0.1] * 3 + ["timeout"] * 3)
    table = together(stopped, runs(2, tuned=[1] * 6, cpsat=["timeout"] * 6), runs(3, tuned=[1] * 6))
    rows = answer_of(Study.of(table)).breakdowns[0].rows
    assert [row[-1].text for row in rows] == ["no", "over those still running", ""]


def test_a_first_solver_that_proved_fewer_optima_has_its_reason_beside_it():
    ends = {"tuned": [0.1, "timeout", "timeout"], "cpsat": [0.1, 0.1, "timeout"]}
    table = together(runs(1, **ends), runs(2, **ends)).assign(task="optimize", gap=[0, 0, 0, 0, 0, 0.1] * 2)
    assert answer_of(Study.of(table)).breakdowns[0].rows[0][-2][:2] == ("tuned", "smaller gap")


@pytest.mark.slow
def test_the_random_tables_reach_every_kind_of_sentence():
    text = "".join(analysis.conclusions(example(seed)[1]).to_csv() for seed in range(len(SEEDS)))
    kinds = (
        "times as fast|slightly|at least|mean gap|it solved|it found|up to size|did not|the only solver|Nobody|So the"
    )
    kinds += (
        "|The best|is statistically sure|could be chance|too small|both competed|usually|every size|no longer finishes"
    )
    assert [kind for kind in kinds.split("|") if kind not in text] == []
