"""The report's charts, as Vega-Lite specifications."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from backbench.core.canvas import BLUE, GREEN, GREY, INK, RED
from backbench.core.errors import counted

from .typesetting import without_folder

Spec = dict[str, Any]
MAX_POINTS, MAX_TRACE_POINTS = 150, 40
MAX_PICKS = 2_000
SIZE = {"width": 360, "height": 200}
POWERS_OF_TEN = [10.0**power for power in range(-7, 12)]
CONFIG = {
    "font": "system-ui, sans-serif",
    "view": {"stroke": None},
    "axis": {"gridColor": "#eeeeee", "domainColor": GREY, "titleFontWeight": "normal", "labelOverlap": True},
    "legend": {
        "orient": "bottom",
        "title": None,
        "columns": 4,
        "symbolOpacity": 1,
        "offset": 8,
        "layout": {"bottom": {"direction": "vertical"}},
    },
    "title": {
        "anchor": "start",
        "fontSize": 13,
        "subtitleColor": "#666666",
        "subtitleFontSize": 11,
        "offset": 10,
        "limit": 420,
    },
}
EXACT, PARTIAL, UNPROVED, BOUND = "all solved", "some unsolved", "no proof", "timed out (true time is higher)"
FAILED, WRONG = "failed or declined", "wrong"
SHAPES = {
    EXACT: "circle",
    PARTIAL: "diamond",
    UNPROVED: "square",
    BOUND: "triangle-up",
    FAILED: "M-1,0L1,0",
    WRONG: "M-1,-1L1,1M-1,1L1,-1",
}
IS_TIMED = {"filter": {"field": "kind", "oneOf": [EXACT, PARTIAL, UNPROVED, BOUND]}}


@dataclass(frozen=True)
class Charts:
    colours: Mapping[str, str]

    def time(self, medians: pd.DataFrame, leaders: pd.DataFrame, along: str, axis: str, title: str) -> Spec:
        """Chart median times and their quartiles along `size` or a swept parameter, under a strip of who is first."""
        points = _points(medians, along, "time_s", "time_is_bound")
        points["low"], points["high"] = (medians[name].clip(lower=1e-7) for name in ("time_q1_s", "time_q3_s"))
        strip = leaders[[along, "first"]].set_axis(["x", "solver"], axis=1).dropna()
        # The sentences name the places where the lead changes, so the axis labels those first.
        changes = strip["x"][
            (strip["solver"] != strip["solver"].shift()) | (strip["solver"] != strip["solver"].shift(-1))
        ]
        x = _x_axis(medians[along], axis, SIZE["width"], changes.tolist())
        axes, colour = {"x": x, "y": _log_axis(points, "y", "seconds")}, self._colour(points)
        spread = axes | {"y": axes["y"] | {"field": "low"}, "y2": {"field": "high"}, "color": colour}
        layers = [
            {"transform": [IS_TIMED], "mark": {"type": "rule", "strokeWidth": 5, "opacity": 0.25}, "encoding": spread}
        ]
        layers += self._marked(points, axes)
        subtitle = "Median time" + (", with quartiles" if (medians["instances"] > 1).any() else "")
        if len(strip := strip[strip["solver"] != ""]):
            mark = {"type": "square", "size": 45, "opacity": 1, "y": -8, "tooltip": True}
            layers.append({"data": _data(strip), "mark": mark, "encoding": {"x": x, "color": colour}})
            subtitle += ". The squares on top show who is first"
        return _chart(title, subtitle, points, layer=layers, **SIZE)

    def nodes(self, medians: pd.DataFrame, along: str, axis: str, title: str) -> Spec | None:
        """Chart median nodes in a panel for each solver, each with its own scale, as the units differ."""
        rows = medians[(medians["nodes"] > 0) & ~_has_failed(medians)]
        if rows.empty:
            return None
        points = _points(rows, along, "nodes", "nodes_is_bound")
        points["panel"] = rows["solver"] + ": " + rows.groupby("solver")["node_unit"].transform("max")
        axes = {"x": _x_axis(medians[along], axis, 140), "y": _log_axis(points, "y", None, "~s")}
        panel = {"layer": self._marked(points, axes, legend=False), "width": 140, "height": 75}
        facet = {"field": "panel", "type": "nominal", "title": None, "sort": list(points["panel"].unique())}
        resolve = {"scale": {"y": "independent"}}
        subtitle = "Median nodes. Each solver counts in its own unit, so compare only the slopes"
        return _chart(title, subtitle, points, facet=facet, spec=panel, columns=2, resolve=resolve, spacing=18)

    def cactus(self, curves: pd.DataFrame, instances: int, title: str) -> Spec:
        x: Spec = {"field": "solved", "type": "quantitative", "title": f"instances solved, of {instances:,}"}
        x |= {"scale": {"domain": [0, instances], "nice": False}, "axis": {"format": "d", "tickMinStep": 1}}
        points = _thinned(curves[["solver", "solved", "time_s"]])
        return self._steps(
            title, "Cactus plot: lower and further right is better", points, x, _log_axis(points, "time_s", "seconds")
        )

    def profile(self, curves: pd.DataFrame, title: str) -> Spec:
        points = _thinned(curves[["solver", "factor", "solved_share"]])
        ends = points.drop_duplicates("solver", keep="last").assign(factor=2 * points["factor"].max())
        points = pd.concat([points, ends])
        x = _log_axis(points, "factor", "within this factor of the fastest", "~s")
        y = _share_axis("solved_share", "share of instances")
        return self._steps(title, "Performance profile: higher is better", points, x, y, dots=False)

    def gaps(self, curve: pd.DataFrame, improvements: pd.DataFrame, instances: int, title: str) -> Spec:
        """Chart the mean gap over time. The page lets the reader pick an instance of `improvements` instead."""
        # A curve's flat stretches need only their ends.
        by_solver = curve.groupby("solver")["gap"]
        points = curve.assign(repeat=0, kind="solution", ends=by_solver.shift(-1).isna())
        points = points[(by_solver.diff() != 0) | points["ends"]]
        solvers = pd.concat([curve["solver"], improvements["solver"]]).to_frame()
        most = max(curve["gap"].max(), 1)
        encoding = {"x": _log_axis(curve, "time_s", "seconds"), "y": _gap_axis(curve["gap"], most)}
        encoding["color"] = self._colour(solvers)
        dashes = {"domain": ["solution", "bound"], "range": [[1, 0], [3, 3]]}
        line = {"detail": {"field": "repeat"}, "strokeDash": {"field": "kind", "scale": dashes, "legend": None}}
        layers = [
            {"mark": {"type": "line", "interpolate": "step-after", "tooltip": True}, "encoding": line},
            {
                "transform": [{"filter": "datum.ends && datum.kind == 'solution'"}],
                "mark": {"type": "circle", "opacity": 1, "tooltip": True},
            },
        ]
        names = improvements["instance"].unique()[:MAX_PICKS].tolist()
        more = f" of the first {MAX_PICKS:,} (improvements.csv has all)" if len(names) == MAX_PICKS else ""
        picker = {
            "prompt": f"Mean of the instances (or choose one{more})",
            "instances": names,
            "labels": without_folder(names),
            "encoding": encoding | {"y": _gap_axis(pd.concat([improvements["gap"], improvements["bound_gap"]]), most)},
            "subtitle": "Gap of each run, up to the dot where it ended. A dashed line is its bound",
        }
        subtitle = f"Gap of the best solution so far, averaged over {counted(instances, 'instance')}: lower is better"
        return _chart(title, subtitle, points, encoding=encoding, layer=layers, usermeta=picker, **SIZE)

    def solvable(self, shares: pd.DataFrame, along: str, title: str) -> Spec:
        points = shares[[along, "low", "high"]].set_axis(["x", "low", "high"], axis=1)
        axes = {"x": _x_axis(shares[along], along, SIZE["width"]), "y": _share_axis("low", "share with a solution")}
        band = {"mark": {"type": "area", "color": "#dddddd"}, "encoding": axes | {"y2": {"field": "high"}}}
        line = {"mark": {"type": "line", "color": INK, "point": {"color": INK}, "tooltip": True}, "encoding": axes}
        undecided = (points["low"] < points["high"]).any()
        subtitle = "Instances with a solution" + ("; undecided ones in grey" if undecided else "")
        return _chart(title, subtitle, points, layer=[band, line], **SIZE)

    def _colour(self, points: pd.DataFrame, legend: bool = True) -> Spec:
        shown = [solver for solver in self.colours if solver in set(points["solver"])]
        scale = {"domain": shown, "range": [self.colours[solver] for solver in shown]}
        layout = {"columns": int(np.clip(400 // (30 + 5.5 * max(map(len, shown), default=0)), 1, 6)), "labelLimit": 380}
        return {"field": "solver", "type": "nominal", "scale": scale, "legend": layout if legend else None}

    def _marked(self, points: pd.DataFrame, axes: Spec, legend: bool = True) -> list[Spec]:
        """Draw lines, with a shape that tells where a median is not that of solved runs."""
        encoding = axes | {"color": self._colour(points, legend)}
        kinds = [kind for kind in SHAPES if kind in set(points["kind"])]
        scale = {"domain": kinds, "range": [SHAPES[kind] for kind in kinds]}
        shape: Spec = {"field": "kind", "type": "nominal", "scale": scale}
        shape["legend"] = (
            {"symbolStrokeColor": "#555555", "symbolFillColor": "white"} if legend and kinds != [EXACT] else None
        )
        size = {"condition": {"test": f"datum.kind == '{EXACT}'", "value": 14}, "value": 80 if legend else 50}
        tooltip = [
            {"field": "solver"},
            {"field": "x"},
            {"field": "y", "format": ".3~g"},
            {"field": "kind"},
            {"field": "solved"},
        ]
        return [
            {"transform": [IS_TIMED], "mark": "line", "encoding": encoding},
            {
                "mark": {"type": "point", "opacity": 1},
                "encoding": encoding | {"shape": shape, "size": size, "tooltip": tooltip},
            },
        ]

    def _steps(self, title: str, subtitle: str, points: pd.DataFrame, x: Spec, y: Spec, dots: bool = True) -> Spec:
        mark = {"type": "line", "interpolate": "step-after", "tooltip": True, "point": dots and {"size": 12}}
        encoding = {"x": x, "y": y, "color": self._colour(points)}
        return _chart(title, subtitle, points, mark=mark, encoding=encoding, **SIZE)


def search_chart(trials: pd.DataFrame) -> Spec:
    """Chart the trials of a tuning, with a line for the best so far."""
    colours = {"best so far": GREEN, "no better": BLUE, "stopped early": GREY, "thrown out": RED}
    shown = [outcome for outcome in colours if outcome in set(trials["outcome"])]
    best = trials["gain"].where(trials["outcome"] == "best so far").ffill().fillna(1)
    points = trials.assign(gain=trials["gain"].clip(lower=best / 100), best=best)
    x = {"field": "spent_s", "type": "quantitative", "title": "seconds of the budget", "scale": {"zero": True}}
    low, high = min(1, points["gain"].min()) / 1.01, max(1, points["gain"].max()) * 1.01
    y: Spec = {"field": "gain", "type": "quantitative", "title": "times as good as your settings"}
    y["scale"] = {"domain": [low, high], "nice": False, "padding": 8}
    y["scale"] |= {"type": "log"} if high > 4 * low else {"zero": False}
    ticks = {"values": [step * power for power in POWERS_OF_TEN for step in (1, 2, 5)], "tickCount": 60}
    y["axis"] = {"format": ".3~g"} | (ticks if high > 4 * low else {})
    scale = {"domain": shown, "range": [colours[outcome] for outcome in shown]}
    tooltip = [{"field": "settings"}, {"field": "gain", "format": ".2~g"}, {"field": "outcome"}]
    layers = [
        {"mark": {"type": "rule", "color": GREY, "strokeDash": [3, 3]}, "encoding": {"y": {"datum": 1}}},
        {
            "mark": {"type": "line", "interpolate": "step-after", "color": GREEN},
            "encoding": {"x": x, "y": y | {"field": "best"}},
        },
        {
            "mark": {"type": "circle", "opacity": 1, "size": 40},
            "encoding": {"x": x, "y": y, "color": {"field": "outcome", "scale": scale}, "tooltip": tooltip},
        },
    ]
    subtitle = "A rough estimate for each trial. Only the final comparison is a test"
    return _chart("The search", subtitle, points, layer=layers, **SIZE)


def _chart(title: str, subtitle: str, points: pd.DataFrame, **body: Any) -> Spec:
    return {"title": {"text": title, "subtitle": subtitle}, "data": _data(points), "config": CONFIG, **body}


def _data(points: pd.DataFrame) -> Spec:
    def short(number: str) -> float:
        return float(f"{float(number):.6g}")

    return {"values": json.loads(points.to_json(orient="records", double_precision=15), parse_float=short)}


def trace_points(improvements: pd.DataFrame, runs: pd.DataFrame) -> pd.DataFrame:
    """Return the points that `Charts.gaps` shows for single instances. Each line goes on to the end of its run."""
    run = ["instance", "solver", "repeat"]
    kind = np.where(improvements["value"] != "", "solution", "bound")
    points = improvements[[*run, "time_s"]].assign(gap=improvements["gap"].fillna(improvements["bound_gap"]), kind=kind)
    points = _thinned(points.dropna(subset="gap"), [*run, "kind"], MAX_TRACE_POINTS)
    ends = points.drop_duplicates([*run, "kind"], keep="last").drop(columns="time_s").merge(runs[[*run, "time_s"]])
    points = pd.concat([points.assign(ends=False), ends.assign(ends=True)]).sort_values("instance", kind="stable")
    return points.assign(
        time_s=points["time_s"].round(7).clip(lower=1e-7), gap=points["gap"].map("{:.4g}".format).astype(float)
    )


def _has_failed(medians: pd.DataFrame) -> pd.Series:
    """Flag the medians that rest on runs that were wrong, crashed or declined."""
    return (medians["failed"] > 0) & medians["time_is_bound"]


def _points(medians: pd.DataFrame, along: str, measure: str, is_bound: str) -> pd.DataFrame:
    kind = np.select(
        [
            medians["wrong"] > 0,
            _has_failed(medians),
            medians[is_bound],
            2 * medians["unproved"] > medians["instances"],
            medians["solved"] < medians["instances"],
        ],
        [WRONG, FAILED, BOUND, UNPROVED, PARTIAL],
        EXACT,
    )
    solved = medians["solved"].astype(str) + " of " + medians["instances"].astype(str)
    y = medians[measure].clip(lower=1e-7)
    return pd.DataFrame({"solver": medians["solver"], "x": medians[along], "y": y, "kind": kind, "solved": solved})


def _thinned(curves: pd.DataFrame, by: Sequence[str] = ("solver",), most: int = MAX_POINTS) -> pd.DataFrame:
    """Keep evenly spaced points of each curve, including the first and the last."""
    grouped = curves.groupby(list(by))
    stride = -(-grouped["solver"].transform("size") // most)
    return curves[(grouped.cumcount(ascending=False) % stride == 0) | (grouped.cumcount() == 0)]


def _x_axis(values: pd.Series, title: str, width: int, named: Sequence[float] = ()) -> Spec:
    """Return an axis with a tick at every value, and as many labels as fit, those of `named` first."""
    if not pd.api.types.is_numeric_dtype(values) or pd.api.types.is_bool_dtype(values):
        return {"field": "x", "type": "ordinal", "title": title, "sort": None}
    ticks = sorted(set(map(float, values)))
    wide = ticks[0] > 0 and ticks[-1] >= 20 * ticks[0]
    places = np.log(ticks) if wide else np.array(ticks)
    pixel = dict(zip(ticks, (places - places[0]) / (np.ptp(places) or 1) * (width - 16)))
    labelled: list[float] = []
    for tick in (*named, ticks[0], ticks[-1], *ticks):
        if all(abs(pixel[tick] - pixel[other]) > 4 + 3 * len(f"{tick:.8g}{other:.8g}") for other in labelled):
            labelled.append(float(tick))
    scale = ({"type": "log"} if wide else {"zero": False}) | {"nice": False, "padding": 8}
    axis = {"values": ticks, "tickCount": 10 * len(ticks), "grid": False, "labelOverlap": False, "labelFlush": False}
    axis["labelExpr"] = f"indexof({labelled}, datum.value) < 0 ? '' : format(datum.value, '.8~g')"
    return {"field": "x", "type": "quantitative", "title": title, "scale": scale, "axis": axis}


def _gap_axis(gaps: pd.Series, most: float) -> Spec:
    """Return an axis that is logarithmic down to the smallest gap, and has room for 0 below it."""
    lowest = int(np.floor(np.log10(max(gaps.to_numpy()[gaps > 0].min(initial=0.1), 1e-12))))
    highest = int(np.log10(most))
    ticks = [0, *(10.0**power for power in range(highest, lowest - 1, -1 - (highest - lowest) // 7))]
    scale = {"type": "symlog", "constant": 10.0**lowest / 10, "domain": [0, most], "clamp": True}
    axis = {"values": sorted(ticks), "labelOverlap": False, "labelExpr": "format(100 * datum.value, ',~g') + '%'"}
    return {"field": "gap", "type": "quantitative", "title": "gap to best known value", "scale": scale, "axis": axis}


def _log_axis(points: pd.DataFrame, field: str, title: str | None, number_format: str = ".3~g") -> Spec:
    axis: Spec = {"format": number_format, "tickCount": 3, "grid": False}
    if title and points[field].max() > 30 * points[field].min():  # a line for each power of ten is enough
        axis |= {"values": POWERS_OF_TEN, "grid": True, "tickCount": 20}
    scale: Spec = {"type": "log", "nice": False, "padding": 8}
    if (most := float(points[field].max())) < 4 * points[field].min():  # or noise would fill the chart
        scale["domain"] = [max(most / 4, 1 if field == "factor" else 0), most * 1.5]
    return {"field": field, "type": "quantitative", "title": title, "scale": scale, "axis": axis}


def _share_axis(field: str, title: str) -> Spec:
    return {
        "field": field,
        "type": "quantitative",
        "title": title,
        "scale": {"domain": [0, 1]},
        "axis": {"format": "%"},
    }
