"""The conclusion for each family in a sentence, only as strong as the data allows."""

from decimal import ROUND_DOWN, Context, Decimal
from itertools import groupby
from typing import Any

import pandas as pd

from .measurements import series_keys
from .pairs import FEW, TOO_CLOSE, crossovers_given, leaders


def conclusions(runs: pd.DataFrame) -> pd.DataFrame:
    """For each family: `lead` says who is fastest at which sizes, and `behind` how the others change places."""
    keys, leads = series_keys(runs), leaders(runs)
    overtakings: dict[Any, list[str]] = {}
    for row in crossovers_given(runs, leads).to_dict("records"):
        if not row["overall"]:
            said = f"{row['after']} overtakes {row['before']} between n = {row['last_size']} and {row['first_size']}"
            overtakings.setdefault(tuple(row[key] for key in keys), []).append(said)
    alone, rows = runs["solver"].nunique() == 1, []
    for key, group in groupby(leads.to_dict("records"), lambda row: tuple(row[name] for name in keys)):
        sizes, behind = list(group), overtakings.get(key, [])
        lead = "one solver ran, so there is nothing to compare" if alone else _lead(sizes)
        others = "; ".join(behind) if len(behind) <= 4 else "the others change places often"
        rows.append((*key, lead, "" if alone else _margin(sizes), others))
    return pd.DataFrame(rows, columns=[*keys, "lead", "margin", "behind"])


def _state(size: dict[Any, Any]) -> str:
    if size["leader"]:
        return f"{size['leader']} leads"
    if len(size["contenders"]) == 1:
        return f"no clear lead, though nobody beats {size['contenders'][0]},"
    return TOO_CLOSE if size["contenders"] else "nobody finishes"


def _lead(sizes: list[dict[Any, Any]]) -> str:
    stretches = [(state, list(group)) for state, group in groupby(sizes, _state)]
    if len(stretches) > 4:
        return _ragged(sizes)
    parts = []
    for state, own in stretches:
        first, last = own[0]["size"], own[-1]["size"]
        where = "" if pd.isna(first) else f" at n = {first}" if first == last else f" from n = {first} to {last}"
        close = ", ".join(dict.fromkeys(name for size in own for name in size["contenders"]))
        parts.append((state + where).removesuffix(",") + f" ({close})" * (state == TOO_CLOSE))
    return "; ".join(parts)


def _ragged(sizes: list[dict[Any, Any]]) -> str:
    """Where the lead comes and goes too often to list."""
    led: dict[str, list[int]] = {}
    for size in sizes:
        led.setdefault(size["leader"], []).append(size["size"])
    undecided = led.pop("", [])
    parts = [
        f"{name} leads at "
        + (f"{len(own)} sizes between n = {own[0]} and {own[-1]}" if len(own) > 1 else f"n = {own[0]}")
        for name, own in led.items()
    ]
    return "; ".join(parts + [f"no clear lead at {len(undecided)} of {len(sizes)} sizes"] * bool(undecided))


def _margin(sizes: list[dict[Any, Any]]) -> str:
    """By how much, at the largest size with a measured lead."""
    led = [size for size in sizes if size["leader"]]
    parts = []
    if measured := [size for size in led if pd.notna(size["ratio"])]:
        size = measured[-1]
        times = f"{size['bound']} {_two_digits(size['ratio'])} times as fast as {size['runner_up']}".strip()
        parts.append(("" if pd.isna(size["size"]) else f"at n = {size['size']}, ") + f"{size['leader']} is {times}")
    if any(size["instances"] < FEW for size in led):
        parts.append(f"under {FEW} instances a size, so only indicative")
    return "; ".join(parts)


def _two_digits(ratio: float) -> str:
    """Rounded down, so that a margin is never overstated."""
    return f"{Context(2, ROUND_DOWN).normalize(Decimal(ratio + 1e-9)):,f}"
