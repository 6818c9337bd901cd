"""Refuse to bootstrap an unbounded mean whose sum rests on a few rows.

The samples on which the bootstrap misses are those that drew none of the largest values. So the
rule must refuse the ordinary samples of a heavy tail, and not only those with a glaring outlier.
docs/guides/bootstrap.md has the rates of refusals and misses.
"""

import numpy as np

from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.errors import quote
from rademacher.core.flags import option
from rademacher.core.measure import spec_of
from rademacher.core.scores import Scores
from rademacher.inference.metrics.base import Unmeasurable
from rademacher.inference.metrics.weighted import known_range

# Half of the sum takes 12% of the rows for squared Gaussian errors, and 6% for exponential ones.
_FEW_PERCENT = 4
_MOST_FEW_ROWS = 50
# Any accurate classifier's log loss rests on its few mistakes, but a logarithm keeps those alike.
_MOST_FEW_ROWS_OF_LOG_LOSS = 1
_TIES_OF_A_CEILING = 3
_LOSSES = {"rmse": "squared", "mae": "absolute"}


def refuse_heavy_tails(scores: Scores, columns: IntArray) -> None:
    """Refuse if, for one of these candidates, a few rows hold over half of an unbounded sum."""
    metric = scores.measure.metric
    is_mean = spec_of(metric).weighted is None
    most = _MOST_FEW_ROWS_OF_LOG_LOSS if metric == "log-loss" else _MOST_FEW_ROWS
    few = min(scores.n * _FEW_PERCENT // 100, most)
    if not is_mean or few == 0 or _is_bounded(scores):
        return
    for column in columns.tolist():
        share = _share_of_furthest(scores.values[:, column].astype(np.float64), few)
        if share > 0.5:
            raise Unmeasurable(
                f"The tail of {quote(scores.names[column])} is too heavy for the bootstrap: "
                f"{share:.0%} of the sum is in {few:,} of {scores.n:,} rows, so its mean may rest "
                "on larger values that were not drawn",
                _way_out(metric),
            )


def _way_out(metric: str) -> str:
    if metric == "log-loss":
        return "Use the metric brier, which is bounded and has a proved bound"
    advice = (
        "Cap each row's value at a limit chosen beforehand, give those values as scores, and "
        f"declare their range with {option('bounds', like='LOW HIGH')}, which has a proved bound"
    )
    if metric in _LOSSES:
        call = f'rd.evaluate(models, X, y, loss="{_LOSSES[metric]}", bounds=(0, cap))'
        advice += f". For fitted models, {call} does that"
    return advice


def _is_bounded(scores: Scores) -> bool:
    """Whether the range is known, or the scores are shares of right answers in related rows."""
    is_averaged = bool(scores.grouped_by or scores.measure.cluster) and not scores.measure.label
    are_shares = is_averaged and 0 <= scores.values.min() <= scores.values.max() <= 1
    return bool(are_shares) or known_range(scores) is not None


def _share_of_furthest(values: FloatArray, count: int) -> float:
    """Return the share of the total distance from the median that the furthest rows hold.

    Measured from the median, a tail is seen on either side and at any offset. Values that pile
    up at their furthest, as errors of 0 or 1 do, have no tail, and get a share of 0.
    """
    distances = np.abs(values - np.median(values))
    if np.count_nonzero(distances == distances.max()) >= _TIES_OF_A_CEILING:
        return 0.0
    return float(np.partition(distances, -count)[-count:].sum() / distances.sum())
