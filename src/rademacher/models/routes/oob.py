"""OOB: each tree of a bagged forest has rows that it never saw."""

from dataclasses import replace
from typing import Any

import numpy as np

from rademacher.core.arrays import Array, BoolArray, FloatArray, IntArray
from rademacher.core.budget import Budget, Certificate
from rademacher.core.errors import NoRoute
from rademacher.inequalities.binomial import pac_bayes_upper
from rademacher.models.fitted.training import Training
from rademacher.models.risk import ABOVE, risk_certificate, with_unions

_RANDOM_BAGS = "The forest's seed was chosen without regard to the rows or their order."


def certify(fit: Training, budget: Budget) -> Certificate[float]:
    """Score each tree on its unseen rows, having checked that these are the training rows."""
    forest, X, targets = fit.estimator, fit.tree_inputs, fit.observed.targets
    if not forest.bootstrap:
        raise NoRoute("A forest with bootstrap=False has no out-of-bag rows.")
    if not hasattr(forest, "_sample_weight"):
        raise NoRoute(
            "A forest from scikit-learn before 1.9 does not record its weights. Fit it again."
        )
    if forest.class_weight is not None or forest._sample_weight is not None:
        raise NoRoute("In a weighted forest the bags depend on the rows, so none is out of bag.")
    if forest.monotonic_cst is not None:
        raise NoRoute("A forest with monotonic constraints cannot be checked against its rows.")
    if np.isnan(X).any():
        raise NoRoute("Missing values out of bag can change a tree. Impute them in the pipeline.")

    unseen = np.ones((len(forest.estimators_), len(X)), dtype=bool)
    losses = np.empty(unseen.shape)
    for index, (tree, bag) in enumerate(
        zip(forest.estimators_, forest.estimators_samples_, strict=True)
    ):
        leaves, shares = tree.apply(X), tree.tree_.value[:, 0]
        if forest._n_samples != len(X) or not _was_grown_on(tree, leaves[bag], targets[bag]):
            raise NoRoute("Out-of-bag rows need the very rows of the fit, in the same order.")
        unseen[index, bag] = False
        losses[index] = 1 - shares[leaves, targets]
    proof = out_of_bag_bound(losses, unseen, fit.paying(budget, fit.inputs.nats))
    return replace(proof, assumptions=(_RANDOM_BAGS,))


def _was_grown_on(tree: Any, leaves: IntArray, targets: Array) -> bool:
    nodes = tree.tree_
    recorded = nodes.value[:, 0] * nodes.weighted_n_node_samples[:, None]
    counts = np.bincount(leaves * recorded.shape[1] + targets, minlength=recorded.size)
    is_leaf = nodes.children_left < 0
    return np.allclose(counts.reshape(recorded.shape)[is_leaf], recorded[is_leaf])


def out_of_bag_bound(losses: FloatArray, unseen: BoolArray, budget: Budget) -> Certificate[float]:
    """Bound the vote's error by 2 x a voter's mean loss, or by 4 x a pair's mean product.

    Both arrays have one row per voter. A loss is 1 minus the voter's probability for the true
    class. Rows are i.i.d., the bags do not depend on them, and no voter depends on its unseen
    rows. Masegosa, Lorenzen, Igel and Seldin (2020); docs/proofs/routes.md adapts it to soft votes.
    """
    mask = unseen.astype(np.float64)
    masked = losses * mask
    spend = budget.each(2, "single voters and pairs").spend(ABOVE, "kl bounds of two orders")

    def ceiling(totals: FloatArray, sizes: FloatArray) -> tuple[float, float]:
        fewest = int(sizes.min())
        if fewest == 0:
            return 1.0, 1.0
        mean = float((totals / sizes).mean())
        # The voters count equally, as they do in the prior.
        return mean, float(pac_bayes_upper(mean, kl=0.0, n=fewest, nats=spend.total_nats))

    voter_loss, single = ceiling(masked.sum(axis=1), mask.sum(axis=1))
    _, paired = ceiling(masked @ masked.T, mask @ mask.T)
    detail = f"{spend.inequality}; a tree's loss out of bag is {voter_loss:.3f}"
    spend = replace(spend, inequality=with_unions(detail, budget))
    return risk_certificate(voter_loss, min(2 * single, 4 * paired, 1.0), losses.shape[1], spend)
