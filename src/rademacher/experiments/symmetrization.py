"""The symmetrization lemma: the mean of the largest gap is at most twice the complexity."""

import math
from collections.abc import Sequence

import numpy as np

from rademacher.complexity.estimators import exact
from rademacher.core.errors import InputError
from rademacher.core.options import DEFAULT_DELTA
from rademacher.core.progress import tracked
from rademacher.experiments import OrderedClass
from rademacher.experiments.figures import Curves, Findings, Row, column
from rademacher.experiments.sweep import largest_gaps, on_points, rounded_up


def _measure(n: int, kind: OrderedClass, repeats: int, rng: np.random.Generator) -> Row:
    gaps = largest_gaps(kind, n, repeats, rng)
    # It is the same on any n distinct points, so this is also its mean over samples.
    complexity = exact(on_points(kind, np.arange(float(n)))).value
    return {
        "n": n,
        "gap": float(gaps.mean()),
        "bound": 2 * complexity,
        "complexity": complexity,
        "standard_error": float(gaps.std(ddof=1)) / math.sqrt(repeats),
        "ratio": float(gaps.mean()) / complexity,
        "ratio_bound": 2.0,
    }


def run(
    rng: np.random.Generator, delta: float, *, n: Sequence[int], kind: OrderedClass, repeats: int
) -> Findings:
    """Average the largest one-sided gap over many samples."""
    if delta != DEFAULT_DELTA:
        raise InputError("delta does not apply to symmetrization, which bounds a mean. Omit it.")
    rows = [_measure(size, kind, repeats, rng) for size in tracked(n, "Simulating")]
    last = rows[-1]
    summary = [
        f"The mean gap was at most {max(column(rows, 'ratio')):.2f} times the complexity. "
        "The lemma allows 2.",
        f"At n = {last['n']:,} the mean gap is {last['gap']:.2g}, and twice the complexity "
        f"{rounded_up(last['bound'])}.",
    ]
    gaps = Curves(
        title="Both fall as 1 / sqrt(n)",
        y_label="Largest true mean minus sample mean",
        measured={"gap": f"Gap, mean of {repeats:,} samples"},
        bounds={"bound": "Twice the exact complexity"},
    )
    ratios = Curves(
        title="How much of the factor 2 is needed",
        y_label="Mean gap / complexity",
        measured={"ratio": "Measured"},
        bounds={"ratio_bound": "The lemma's limit"},
        y_axis="linear",
    )
    return Findings(f"Symmetrization, for {kind} on uniform points", summary, rows, [gaps, ratios])
