"""The mathematical form of scikit-learn's linear models and kernel machines."""

import copy
import itertools
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from rademacher.core.arrays import Array, FloatArray
from rademacher.core.errors import NoRoute
from rademacher.inequalities.codes import FLOAT_NATS
from rademacher.models.fitted.observed import Observed
from rademacher.models.fitted.rows import dense
from rademacher.models.risk import margins_of

if TYPE_CHECKING:
    from rademacher.models.fitted.preprocessing import CodedFeatures

OTHER_PREDICTIONS = "The model's predictions do not follow from its weights."
# Each predicts by its largest linear score, or by the score itself.
LINEAR_MODELS = {
    "ARDRegression",
    "BayesianRidge",
    "ElasticNet",
    "ElasticNetCV",
    "HuberRegressor",
    "Lars",
    "LarsCV",
    "Lasso",
    "LassoCV",
    "LassoLars",
    "LassoLarsCV",
    "LassoLarsIC",
    "LinearDiscriminantAnalysis",
    "LinearRegression",
    "LinearSVC",
    "LinearSVR",
    "LogisticRegression",
    "LogisticRegressionCV",
    "OrthogonalMatchingPursuit",
    "Perceptron",
    "QuantileRegressor",
    "Ridge",
    "RidgeCV",
    "RidgeClassifier",
    "RidgeClassifierCV",
    "SGDClassifier",
    "SGDRegressor",
}
KERNEL_MACHINES = {"SVC", "NuSVC", "SVR", "NuSVR"}
# The intercept is the weight of a constant feature, whose size is chosen from these and paid for.
INTERCEPT_SCALES = (0.3, 1.0, 3.0, 10.0)


class Linear:
    """Scores are features @ weights.T + intercepts: one score, or one for each class.

    Any final scaler is folded into the weights. The other attributes are as for `Kernel`.
    """

    def __init__(self, estimator: Any, coded: "CodedFeatures", observed: Observed) -> None:
        fitted = np.atleast_2d(dense(estimator.coef_))
        self.features, self.nats = coded.features, coded.nats
        self.weights = fitted * coded.gain
        self.intercepts = np.ravel(estimator.intercept_) + (fitted * coded.offset).sum(axis=1)
        self.scores = self.features @ self.weights.T + self.intercepts
        self.diagonal = np.einsum("ij,ij->i", self.features, self.features)
        self.squared_norm = float((self.weights**2).sum())
        terms = np.sqrt(np.einsum("ij,ij->j", self.features, self.features) / len(self.features))
        size = (np.abs(self.weights) @ terms + np.abs(self.intercepts)).max()
        require_faithful(observed, self.scores, float(size))


class Kernel:
    """A kernel machine: one function, or one for each pair of classes.

    `scores` has a column for each function, and for a pair, positive favours its first class.
    `squared_norm` is of all the functions together, without their `intercepts`. `diagonal` has
    k(x, x) for each row, and `nats` names the features and the kernel.
    """

    def __init__(self, estimator: Any, coded: "CodedFeatures", observed: Observed) -> None:
        """Find the norm from the scores on the support vectors, with no n by n matrix."""
        machine = copy.copy(estimator)
        machine.decision_function_shape = "ovo"
        # The form is that of the class's own methods, whatever was set on the instance.
        for name in ("feature_names_in_", "predict", "decision_function"):
            vars(machine).pop(name, None)
        features, self.nats = coded.features, coded.nats
        self.diagonal = _kernel_diagonal(machine, features)
        score = getattr(machine, "decision_function", machine.predict)
        self.scores = score(features).reshape(len(features), -1)
        if self.scores.shape[1] == 1:
            require_faithful(observed, self.scores)
        in_place = features.take(machine.support_, axis=0, mode="clip")
        if not np.array_equal(in_place, dense(machine.support_vectors_)):
            on_support = score(machine.support_vectors_).reshape(len(machine.support_), -1)
        else:
            on_support = self.scores.take(machine.support_, axis=0, mode="clip")
        self.intercepts = machine.intercept_
        squared_norm = (_pair_coefficients(machine) * (on_support - self.intercepts)).sum()
        self.squared_norm = max(float(squared_norm), 0.0)
        # The default gamma is a statistic of the rows.
        if machine.gamma == "scale" and machine.kernel != "linear":
            self.nats += FLOAT_NATS

    def margins(self, targets: Array) -> FloatArray:
        """Return each row's narrowest contest. A class that wins all of its own is predicted."""
        if self.scores.shape[1] == 1:
            return margins_of(self.scores, targets)
        margins = np.full(len(targets), np.inf)
        for column, (first, second) in enumerate(_pairs(self.scores.shape[1])):
            for label, sign in ((first, 1), (second, -1)):
                rows = targets == label
                margins[rows] = np.minimum(margins[rows], sign * self.scores[rows, column])
        return margins


def require_faithful(observed: Observed, scores: FloatArray, terms: float = 0.0) -> None:
    """Refuse a form whose scores do not give the model's own predictions, on every row.

    The model may work in float32. `terms` is the size of what it adds up, which may cancel.
    """
    tolerance = 1e-4 * np.ptp(scores) + 2e-6 * max(terms, np.abs(scores).max())
    if observed.predictions is None:
        margins = margins_of(scores, observed.targets)
        gaps = np.where(observed.losses > 0, margins, -margins)
    else:
        gaps = np.abs(scores[:, 0] - observed.predictions)
    if (gaps > tolerance).any():
        raise NoRoute(OTHER_PREDICTIONS)


def _pairs(count: int) -> list[tuple[int, int]]:
    classes = (1 + math.isqrt(1 + 8 * count)) // 2
    return list(itertools.combinations(range(classes), 2))


def _pair_coefficients(machine: Any) -> FloatArray:
    """Unpack libsvm's layout into one column of signed coefficients for each function."""
    packed = dense(machine.dual_coef_)
    if len(packed) == 1:
        return packed.T
    owner = np.repeat(np.arange(len(machine.n_support_)), machine.n_support_)
    return np.column_stack(
        [
            (owner == first) * packed[second - 1] + (owner == second) * packed[first]
            for first, second in _pairs(len(machine.intercept_))
        ]
    )


def _kernel_diagonal(machine: Any, features: FloatArray) -> FloatArray:
    squares = np.einsum("ij,ij->i", features, features)
    match machine.kernel:
        case "rbf":
            return np.ones(len(features))
        case "linear":
            return squares
        case "poly" if machine.coef0 >= 0:
            return (machine._gamma * squares + machine.coef0) ** machine.degree
    raise NoRoute(
        "Only the rbf, linear and poly (coef0 >= 0) kernels are known to be positive semidefinite."
    )
