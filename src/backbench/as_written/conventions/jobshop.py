"""How job shop solvers are called, and what they give back."""

from itertools import chain
from random import Random
from typing import Any

from backbench.problems.jobshop import JobShop, is_irregular, tall

from .definition import Argument, Conventions
from .forms import Decoded, numbers


def _by_job(shop: JobShop, data: Any) -> Decoded:
    if not isinstance(data, list) or len(data) != len(shop.jobs):
        return None
    starts = [numbers(each, len(job)) for each, job in zip(data, shop.jobs)]
    return None if None in starts else list(chain(*filter(None, starts)))


CONVENTIONS = Conventions(
    words=r"shop|jsp|jssp|schedul|makespan",
    arguments=[
        Argument("jobs", r"jobs(data)?", r"data|instance|tasks|operations"),
        Argument("[[(time, machine) for machine, time in job] for job in jobs]", hints=r"jobs(data)?|data|instance"),
        Argument("durations", r"durations|(processing|proc)?times", r"p|d|t"),
        Argument("routes", r"routes|(machine)?(orders?|sequences?)", r"machines"),
        Argument("n", r"n|(number|num|n)(of)?jobs"),
        Argument("m", r"m|(number|num|n)(of)?machines", r"machines"),
    ],
    needs=lambda shop: {"durations", "routes", "jobs"} if is_irregular(shop) else {"durations", "routes"},
    views={
        "n": lambda shop: len(shop.jobs),
        "m": lambda shop: shop.machines,
        "durations": lambda shop: [[time for _, time in job] for job in shop.jobs],
        "routes": lambda shop: [[machine for machine, _ in job] for job in shop.jobs],
    },
    conveys={"jobs": {"durations", "routes", "jobs"}},
    layouts=["n m jobs", "n m durations routes", "n m routes durations"],
    forms={"start times": lambda shop, data: numbers(data, len(shop.operations)), "start times by job": _by_job},
    probes=lambda task: (tall(2 + seed % 2, Random(seed), machines=3 - seed % 2) for seed in range(16)),
)
