"""CELL: round the weights, and charge each row the worst loss of any model that rounds the same."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from rademacher.core.arrays import BoolArray, FloatArray
from rademacher.core.budget import Budget, Certificate
from rademacher.inequalities import codes
from rademacher.models.fitted import trees
from rademacher.models.fitted.forms import INTERCEPT_SCALES, Linear, require_faithful
from rademacher.models.fitted.training import Training
from rademacher.models.fitted.trees import Splits
from rademacher.models.risk import round_up
from rademacher.models.routes.descriptions import Description, occam_bound
from rademacher.models.routes.split_codes import describe_splits, shapes_nats

GRADIENT_BOOSTERS = ("GradientBoostingClassifier", "HistGradientBoostingClassifier")
# Steps run from 16 times a typical weight down to 1/256 of it.
_LOG_STEPS = math.log(2) / 4 * np.arange(16, -32, -1)
# Keeps floating-point error in a score from ever turning a tie into a win.
_SLACK = 1 + 1e-9


def certify(fit: Training, budget: Budget) -> Certificate[float]:
    """Try a range of steps, and keep the best."""
    if fit.is_linear:
        descriptions, nats = _linear(fit), fit.linear_inputs.nats
    else:
        descriptions = _gradient_booster(fit) if fit.kind in GRADIENT_BOOSTERS else _stumps(fit)
        nats = fit.inputs.nats
    ceiling = None if fit.is_zero_one else fit.observed.ceiling
    return occam_bound(
        descriptions, len(fit.observed.losses), fit.paying(budget, nats), ceiling=ceiling
    )


def _steps(weights: FloatArray) -> list[tuple[float, float]]:
    """Return steps to round to, each with the nats that name it."""
    sizes = np.abs(weights[weights != 0])
    # Not the largest, as a booster can have one huge leaf.
    typical = math.log(np.quantile(sizes, 0.75)) if len(sizes) else 0.0
    return [(math.exp(log_step), nats) for log_step, nats in map(round_up, typical + _LOG_STEPS)]


def _errors(
    fit: Training,
    scores: FloatArray,
    allowance: FloatArray | float,
    doubtful: BoolArray | bool = False,
) -> int:
    margins = (2 * fit.observed.targets - 1) * scores
    return int(((margins <= allowance * _SLACK) | doubtful | (fit.observed.losses > 0)).sum())


def _linear(fit: Training) -> Iterator[Description]:
    linear = fit.form
    assert isinstance(linear, Linear)
    # The support is that of the unrounded weights: one that rounds to zero still moves the score.
    support = np.flatnonzero(linear.weights[0])
    all_used = len(support) == linear.weights.shape[1]
    X = linear.features if all_used else linear.features[:, support]
    sizes, squares = np.abs(X).sum(axis=1), np.einsum("ij,ij->i", X, X)
    fixed = math.log(len(INTERCEPT_SCALES))
    fixed += codes.subset_nats(len(support), linear.weights.shape[1])

    for scale in INTERCEPT_SCALES:
        weights = np.append(linear.weights[0, support], linear.intercepts[0] / scale)
        steps = _steps(weights)
        exact = weights / np.array([step for step, _ in steps])[:, None]
        rounded = np.rint(exact)
        all_scores = rounded[:, :-1] @ X.T + scale * rounded[:, -1:]
        box, lengths = (sizes + scale) / 2, np.sqrt(squares + scale**2)
        for (step, step_nats), whole, real, scores in zip(
            steps, rounded, exact, all_scores, strict=True
        ):
            radius, radius_nats = codes.eighths_above(float(np.linalg.norm(real - whole)))
            allowance = np.minimum(box, radius * lengths)
            nats = fixed + codes.integers_nats(whole) + radius_nats
            if (loss := fit.observed.loss) is None:
                yield Description(_errors(fit, scores, allowance), nats)
                continue
            ends = (
                loss(step * (scores + side * allowance), fit.observed.targets)
                for side in (-_SLACK, _SLACK)
            )
            yield Description(float(np.maximum(*ends).sum()), nats + step_nats)


def _stumps(fit: Training) -> Iterator[Description]:
    """Equal stumps merge, and each is turned to say +1 on its left. Constants join the bias."""
    X, bias = fit.tree_inputs, 0.0
    merged: dict[tuple[int, float, bool], float] = defaultdict(float)
    for stump, weight in zip(*trees.stumps_of(fit.estimator), strict=True):
        tree = stump.tree_
        signs = np.where(
            stump.classes_[tree.value[:, 0].argmax(axis=1)] == fit.estimator.classes_[1], 1, -1
        )
        if tree.node_count == 1 or signs[1] == signs[2]:
            bias += weight * signs[-1]
        else:
            rule = tree.feature[0], tree.threshold[0], tree.missing_go_to_left[0]
            merged[rule] += weight * signs[1]

    features, thresholds, missing_left = np.array(list(merged), dtype=np.float64).reshape(-1, 3).T
    splits = Splits(features.astype(np.int64), thresholds)
    fixed, doubtful = describe_splits(splits, X, fit.grid)
    values = X[:, splits.features].astype(np.float64)
    left = (values <= thresholds) | (np.isnan(values) & (missing_left == 1))
    votes = np.column_stack([2.0 * left - 1, np.ones(len(X))])
    # The order of the stumps need not be named. Two whose cuts could share a name might be swapped
    # to no effect, so only orders of the features count.
    repeats = np.bincount(splits.features)
    orders = math.lgamma(len(merged) + 1) - sum(math.lgamma(count + 1) for count in repeats)
    fixed += codes.natural_nats(len(merged)) - orders

    weights = np.array([*merged.values(), bias])
    require_faithful(fit.observed, (votes @ weights)[:, None])
    for step, _ in _steps(weights):
        whole = np.rint(weights / step)
        allowance, allowance_nats = codes.eighths_above(np.abs(weights / step - whole).sum())
        nats = fixed + codes.integers_nats(whole) + allowance_nats
        yield Description(_errors(fit, votes @ whole, allowance, doubtful), nats)


def _gradient_booster(fit: Training) -> Iterator[Description]:
    X = fit.tree_inputs
    start, stages = trees.boosting_stages(fit)
    splits = Splits(
        np.concatenate([stage.splits.features for stage in stages]),
        np.concatenate([stage.splits.thresholds for stage in stages]),
    )
    fixed, doubtful = describe_splits(splits, X, fit.grid)
    fixed += codes.natural_nats(len(stages))
    fixed += shapes_nats([len(stage.values) for stage in stages])

    exact = sum((stage.values[stage.leaves] for stage in stages), np.full(len(X), start))
    require_faithful(fit.observed, exact[:, None])
    values = np.concatenate([[start], *(stage.values for stage in stages)])
    for step, _ in _steps(values):
        scores = np.full(len(X), np.rint(start / step))
        slip = abs(start / step - scores[0])
        for stage in stages:
            whole = np.rint(stage.values / step)
            scores += whole[stage.leaves]
            slip += np.abs(stage.values / step - whole).max()
        allowance, allowance_nats = codes.eighths_above(slip)
        leaves = np.rint(values / step)
        shorter = min(codes.integers_nats(leaves), codes.large_integers_nats(leaves))
        nats = fixed + math.log(2) + shorter + allowance_nats
        yield Description(_errors(fit, scores, allowance, doubtful), nats)
