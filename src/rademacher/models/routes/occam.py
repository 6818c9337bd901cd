"""OCCAM: a decision tree is a short description of itself."""

import math

from rademacher.core.budget import Budget, Certificate
from rademacher.models.fitted import trees
from rademacher.models.fitted.training import Training
from rademacher.models.routes.descriptions import Description, occam_bound
from rademacher.models.routes.split_codes import describe_splits, shapes_nats


def certify(fit: Training, budget: Budget) -> Certificate[float]:
    """Code the shape, the splits and the leaves' labels. A row in doubt counts as an error."""
    nodes = trees.deciding_nodes(fit.estimator)
    X = fit.tree_inputs
    splits = trees.splits_at(fit.estimator, nodes)
    nats, doubtful = describe_splits(splits, X, fit.grid)
    leaves = len(nodes) + 1
    nats += shapes_nats([leaves]) + leaves * math.log(fit.estimator.n_classes_)
    errors = int((doubtful | (fit.observed.losses > 0)).sum())
    return occam_bound([Description(errors, nats)], len(X), fit.paying(budget, fit.inputs.nats))
