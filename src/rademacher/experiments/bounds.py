"""Every bound on the largest gap of one class, beside the best that any bound could be.

All are one-sided, and hold at delta for every function at once. None depends on the sample, so
long as its points are distinct.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rademacher.classes.ordered import Intervals, Thresholds
from rademacher.complexity.covers import covering
from rademacher.complexity.estimators import exact
from rademacher.core.progress import tracked
from rademacher.experiments import OrderedClass
from rademacher.experiments.figures import Curves, Findings, Row
from rademacher.experiments.sweep import largest_gaps, on_points, rounded_up, upper_quantile
from rademacher.tasks.classes.api import certify

# A cover of K patterns takes n K^2 steps, and this many take a fraction of a second.
_MOST_COVER_STEPS = 2e8
_FROM_COMPLEXITY = {
    "bound": "Rademacher, sharp form",
    "textbook": "Rademacher, textbook form",
    "variance": "Rademacher, variance form",
    "population": "Rademacher, population form",
    "dudley": "Dudley, in the sharp form",
}
_FROM_COUNTING = {
    "hypergeometric": "Hypergeometric",
    "massart": "Massart",
    "vc": "VC, textbook",
    "relative": "VC, relative",
}


def _from_complexity(family: Thresholds | Intervals, delta: float) -> Row:
    def gap(**route: Any) -> float:
        return certify(family, delta=delta, sides=1, **route).deviation

    is_quick = family.n * math.exp(2 * family.log_patterns(family.n)) <= _MOST_COVER_STEPS
    return {
        "bound": gap(method="sharp"),
        "textbook": gap(method="textbook"),
        "variance": gap(method="variance"),
        # Ties only lower the complexity, so this is at least its mean under any distribution.
        "population": gap(population_complexity=exact(family).value),
        "dudley": gap(method="sharp", complexity=covering(family).dudley) if is_quick else None,
    }


def _from_counting(family: Thresholds | Intervals, delta: float) -> Row:
    """Return the bounds that know only P(m), the most patterns on m points.

    Massart's lemma in the population form gives sqrt(2 ln P(n) / n) + sqrt(ln(1 / delta) / 2n),
    and the textbook's VC bound puts Sauer's (e n / v)^v for P(n). Vapnik's relative bound puts a
    true mean p at most 2 sqrt(p ln(4 P(2n) / delta) / n) above its sample mean. Here p = 1.
    """
    n, v = family.n, family.vc_dimension
    tail = math.sqrt(math.log(1 / delta) / (2 * n))
    return {
        "hypergeometric": certify(family, delta=delta, sides=1, method="growth").deviation,
        "massart": math.sqrt(2 * family.log_patterns(n) / n) + tail,
        "vc": math.sqrt(2 * v * math.log(math.e * n / v) / n) + tail,
        "relative": 2 * math.sqrt((math.log(4 / delta) + family.log_patterns(2 * n)) / n),
    }


def run(
    rng: np.random.Generator, delta: float, *, n: Sequence[int], kind: OrderedClass, repeats: int
) -> Findings:
    """Set each bound beside the 1 - delta quantile of the largest gap."""
    rows: list[Row] = []
    for size in tracked(n, "Simulating"):
        truth = upper_quantile(largest_gaps(kind, size, repeats, rng), delta)
        family = on_points(kind, np.arange(float(size)))
        bounds = _from_complexity(family, delta) | _from_counting(family, delta)
        rows.append({"n": size, "gap": truth, **bounds})

    last, labels = rows[-1], _FROM_COMPLEXITY | _FROM_COUNTING
    ranked = sorted((name for name in labels if last[name] is not None), key=last.__getitem__)
    summary = [
        f"At n = {last['n']:,} the {1 - delta:g} quantile of the largest gap is {last['gap']:.2g}. "
        "From the tightest bound:",
        *(
            f"{rounded_up(last[name])}, {last[name] / last['gap']:.1f} times that: {labels[name]}"
            + (" (vacuous)" if last[name] >= 1 else "")
            for name in ranked
        ),
    ]
    drawn = [row[name] for row in rows for name in ("gap", *labels) if row[name] is not None]
    panels = [
        Curves(
            title=title,
            y_label="Largest true mean minus sample mean",
            measured={"gap": f"Truth: {1 - delta:g} quantile"},
            bounds={name: label for name, label in group.items() if rows[0][name] is not None},
            vacuous_above=1.0,
            y_limits=(min(drawn) / 1.3, max(drawn) * 1.3),
        )
        for title, group in (
            ("From the complexity", _FROM_COMPLEXITY),
            ("From counting patterns", _FROM_COUNTING),
        )
    ]
    return Findings(f"Every bound for {kind}, at delta = {delta:g}", summary, rows, panels)
