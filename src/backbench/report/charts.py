"""The report's charts, as Vega-Lite specifications."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from backbench.core.canvas import GREY, INK

Spec = dict[str, Any]
MAX_POINTS = 150
SIZE = {"width": 340, "height": 220}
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
EXACT, PARTIAL, BOUND, FAILED = "measured", "some unsolved", "time-out: at least", "failed or declined"


@dataclass(frozen=True)
class Charts:
    colours: Mapping[str, str]

    def time(self, medians: pd.DataFrame, along: str, title: str) -> Spec:
        """Chart one family's median times against `along`, which is `size` or a swept parameter."""
        points = _points(medians, along, "time_s", "time_is_bound")
        axes = {"x": _x_axis(medians[along], along), "y": _log_axis(points, "y", "median seconds")}
        return _chart(title, "Time", points, layer=self._marked(points, axes), **SIZE)

    def nodes(self, medians: pd.DataFrame, along: str, title: str) -> Spec | None:
        """Chart median nodes in a panel for each solver, each with its own scale, as the units differ."""
        counted = medians[(medians["nodes"] > 0) & ~_has_failed(medians)]
        if counted.empty:
            return None
        points = _points(counted, along, "nodes", "nodes_is_bound")
        points["panel"] = counted["solver"] + ": " + counted.groupby("solver")["node_unit"].transform("max")
        axes = {"x": _x_axis(medians[along], along), "y": _log_axis(points, "y", None, "~s")}
        panel = {"layer": self._marked(points, axes, legend=False), "width": 140, "height": 75}
        facet = {"field": "panel", "type": "nominal", "title": None, "sort": list(points["panel"].unique())}
        resolve = {"scale": {"y": "independent"}}
        subtitle = "Median nodes where above 0, each solver in its own unit"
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
        x = _log_axis(points, "factor", "within this factor of the fastest", "~s")
        y = _share_axis("solved_share", "share of instances")
        return self._steps(title, "Performance profile: higher is better", pd.concat([points, ends]), x, y, dots=False)

    def improvements(self, trace: pd.DataFrame, ends: pd.DataFrame, title: str) -> Spec:
        """Chart each solver's best value over time. The time after the last step is spent proving optimality."""
        last = trace.drop_duplicates("solver", keep="last").drop(columns="time_s").merge(ends, on="solver")
        points = pd.concat([_thinned(trace), last])[["solver", "time_s", "value"]]
        if (points["value"] > 0).any():  # the empty solution's value of 0 would squash the rest of the chart
            points = points[points["value"] != 0]
        y = {"field": "value", "type": "quantitative", "title": "best value so far", "scale": {"zero": False}}
        return self._steps(
            title, "Improving solutions, to the end of each run", points, _log_axis(points, "time_s", "seconds"), y
        )

    def solvable(self, shares: pd.DataFrame, along: str, title: str) -> Spec:
        points = shares[[along, "low", "high"]].set_axis(["x", "low", "high"], axis=1)
        axes = {"x": _x_axis(shares[along], along), "y": _share_axis("low", "share with a solution")}
        band = {"mark": {"type": "area", "color": "#dddddd"}, "encoding": axes | {"y2": {"field": "high"}}}
        line = {"mark": {"type": "line", "color": INK, "point": {"color": INK}, "tooltip": True}, "encoding": axes}
        undecided = (points["low"] < points["high"]).any()
        subtitle = "Instances with a solution" + ("; undecided ones in grey" if undecided else "")
        return _chart(title, subtitle, points, layer=[band, line], **SIZE)

    def _colour(self, points: pd.DataFrame, legend: bool = True) -> Spec:
        shown = [solver for solver in self.colours if solver in set(points["solver"])]
        scale = {"domain": shown, "range": [self.colours[solver] for solver in shown]}
        layout = {"columns": 4 if len(shown) <= 4 else 3}
        return {"field": "solver", "type": "nominal", "scale": scale, "legend": layout if legend else None}

    def _marked(self, points: pd.DataFrame, axes: Spec, legend: bool = True) -> list[Spec]:
        """Draw lines, with a triangle where a median is only a lower bound, and a cross where runs failed."""
        encoding = axes | {"color": self._colour(points, legend)}
        shapes = {EXACT: "circle", PARTIAL: "diamond", BOUND: "triangle-up", FAILED: "M-1,-1L1,1M-1,1L1,-1"}
        kinds = [kind for kind in shapes if kind in set(points["kind"])]
        scale = {"domain": kinds, "range": [shapes[kind] for kind in kinds]}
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
            {"transform": [{"filter": f"datum.kind != '{FAILED}'"}], "mark": "line", "encoding": encoding},
            {
                "mark": {"type": "point", "opacity": 1},
                "encoding": encoding | {"shape": shape, "size": size, "tooltip": tooltip},
            },
        ]

    def _steps(self, title: str, subtitle: str, points: pd.DataFrame, x: Spec, y: Spec, dots: bool = True) -> Spec:
        mark = {"type": "line", "interpolate": "step-after", "tooltip": True, "point": dots and {"size": 12}}
        encoding = {"x": x, "y": y, "color": self._colour(points)}
        return _chart(title, subtitle, points, mark=mark, encoding=encoding, **SIZE)


def _chart(title: str, subtitle: str, points: pd.DataFrame, **body: Any) -> Spec:
    data = {"values": json.loads(points.to_json(orient="records", double_precision=8))}
    return {"title": {"text": title, "subtitle": subtitle}, "data": data, "config": CONFIG, **body}


def _has_failed(medians: pd.DataFrame) -> pd.Series:
    """Flag the medians that rest on runs that were wrong, crashed or declined."""
    return (medians["failed"] > 0) & medians["time_is_bound"]


def _points(medians: pd.DataFrame, along: str, measure: str, is_bound: str) -> pd.DataFrame:
    kind = np.select(
        [_has_failed(medians), medians[is_bound], medians["solved"] < medians["instances"]],
        [FAILED, BOUND, PARTIAL],
        EXACT,
    )
    solved = medians["solved"].astype(str) + " of " + medians["instances"].astype(str)
    y = medians[measure].clip(lower=1e-7)
    return pd.DataFrame({"solver": medians["solver"], "x": medians[along], "y": y, "kind": kind, "solved": solved})


def _thinned(curves: pd.DataFrame) -> pd.DataFrame:
    """Keep evenly spaced points of each solver's curve, including the first and the last."""
    grouped = curves.groupby("solver")
    stride = -(-grouped["solver"].transform("size") // MAX_POINTS)
    return curves[(grouped.cumcount(ascending=False) % stride == 0) | (grouped.cumcount() == 0)]


def _x_axis(values: pd.Series, title: str) -> Spec:
    if not pd.api.types.is_numeric_dtype(values) or pd.api.types.is_bool_dtype(values):
        return {"field": "x", "type": "ordinal", "title": title, "sort": None}
    ticks = sorted(set(map(float, values)))
    wide = ticks[0] > 0 and ticks[-1] >= 20 * ticks[0]
    scale = ({"type": "log"} if wide else {"zero": False}) | {"nice": False, "padding": 8}
    axis = {"format": ".8~g", "grid": False, "labelSeparation": 4} | (
        {"values": ticks} if len(ticks) <= 12 else {"values": POWERS_OF_TEN} if wide else {}
    )
    return {"field": "x", "type": "quantitative", "title": title, "scale": scale, "axis": axis}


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
