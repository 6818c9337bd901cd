"""Repeating a trial as the sample grows, and summing up the trials."""

from collections.abc import Callable, Sequence

import numpy as np

from rademacher.classes.ordered import Intervals, Thresholds
from rademacher.core.arrays import FloatArray
from rademacher.core.errors import InputError, counted
from rademacher.core.formatting import Scale
from rademacher.core.progress import tracked
from rademacher.experiments import OrderedClass
from rademacher.experiments.figures import Row, column
from rademacher.tasks.classes.api import representativeness


def sweep(
    trial: Callable[[int], dict[str, float]], sizes: Sequence[int], repeats: int
) -> list[Row]:
    """Average a trial's figures at each size, and count the trials whose bound failed."""
    rows: list[Row] = []
    for n in tracked(sizes, "Simulating"):
        trials = [trial(n) for _ in tracked(range(repeats), "Simulating")]
        means = {name: float(np.mean([each[name] for each in trials])) for name in trials[0]}
        worst = float(max(each["gap"] for each in trials))
        # The bound is on the whole class, so it answers for the largest gap that is known.
        misses = sum(bool(each.get("class_gap", each["gap"]) > each["bound"]) for each in trials)
        last = {"class_gap": means.pop("class_gap")} if "class_gap" in means else {}
        rows.append({"n": n, **means, "worst_gap": worst, "misses": misses, **last})
    return rows


def summarise(rows: Sequence[Row], repeats: int, span: float) -> list[str]:
    """Say how often the bound held, how fast it fell, and where it ended. No gap exceeds `span`."""
    sizes, gaps, bounds = (column(rows, name) for name in ("n", "gap", "bound"))
    trials = repeats * len(rows)
    held = trials - int(sum(column(rows, "misses")))
    rate = f" It falls as {power_of_n(rows, 'bound')}." if len(rows) > 1 else ""
    verdict = ": vacuous. More examples help" if bounds[-1] >= span else ""
    return [
        f"The bound was above the gap on {held} of {counted(trials, 'sample')}.{rate}",
        f"At n = {sizes[-1]:,.0f} the gap is {gaps[-1]:.2g}, and the bound "
        f"{rounded_up(bounds[-1])}{verdict}.",
    ]


def power_of_n(rows: Sequence[Row], name: str) -> str:
    """Write the power of n that best fits a column, given two rows or more."""
    return f"n^{np.polyfit(np.log(column(rows, 'n')), np.log(column(rows, name)), 1)[0]:.2f}"


def rounded_up(bound: float) -> str:
    """Write a bound to three digits."""
    return Scale.showing(bound / 10).up(bound)


def upper_quantile(values: FloatArray, delta: float) -> float:
    """Estimate the value that is exceeded with probability delta: the best that a bound can be."""
    if len(values) * delta < 1:
        raise InputError(
            f"{len(values):,} repeats cannot show what happens with probability {delta:g}. "
            "Raise repeats or delta, until their product is at least 1."
        )
    return float(np.quantile(values, 1 - delta))


def on_points(kind: OrderedClass, points: FloatArray) -> Thresholds | Intervals:
    """Return the class on these points."""
    return Thresholds(points) if kind == "thresholds" else Intervals(points)


def largest_gaps(kind: OrderedClass, n: int, repeats: int, rng: np.random.Generator) -> FloatArray:
    """Return the most that any true mean is above its sample mean, on each of several samples."""
    return np.array(
        [
            representativeness(on_points(kind, rng.random(n)), lambda t: t, sides=1)
            for _ in tracked(range(repeats), "Simulating")
        ]
    )
