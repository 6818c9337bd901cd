"""What is measured on a sample, where that is more than the mean of independent scores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from rademacher.core.errors import InputError
from rademacher.core.options import UNBOUNDED, Better, Bounds, Weights

Holds = Literal["scores", "correctness", "classes", "losses"]
Role = Literal["label", "stratum", "size", "true_positive", "per", "human", "count"]
"""A companion of the scores: one value a row, or one for each candidate.

label          the true class: 1 for `positive` and else 0, or an index into `classes`, or a number
stratum        an index into `stratum_names`
size           the rows of a cluster, over which the scores and other companions are averaged
true_positive  correctness times label, kept only for clusters, whose averages would lose it
per            a ratio's denominator
human          a person's score, or NaN; the scores themselves are then the judge's
count          the examples behind an accuracy, which is then the only row
"""


class Needs(NamedTuple):
    """What a metric makes of predictions. `truth` is what the labels must be."""

    holds: Holds
    truth: str = "two classes"
    better: Better = "higher"
    bounds: Bounds = (0.0, 1.0)


OutcomeWeights = tuple[int, int, int, int]
"""What a true positive, a false negative, a false positive and a true negative each add."""


@dataclass(frozen=True)
class MetricSpec:
    """The one definition of a metric.

    Its classes are named as "module:Class" within `inference.metrics`, and imported on first use.
    """

    words: str
    needs: Needs
    proved: str | None = None
    """The `Metric` that bounds it, if a bound is proved."""
    weighted: str | None = None
    """The `Weighted` that the bootstrap resamples. None is a mean or a ratio of the values."""
    terms: tuple[OutcomeWeights, OutcomeWeights] | None = None
    """The numerator and the denominator, for a ratio of the counts in a confusion matrix."""


def _confusion_ratio(words: str, above: OutcomeWeights, below: OutcomeWeights) -> MetricSpec:
    classes = "confusion:ConfusionRatio", "weighted_labels:Decisions"
    return MetricSpec(words, Needs("correctness"), *classes, terms=(above, below))


ROW_MEAN = "mean:Mean"
_RANKS = Needs("scores", bounds=UNBOUNDED)
_CLASSES = Needs("classes", "classes", bounds=UNBOUNDED)
_ERRORS = Needs("losses", "numbers", "lower", UNBOUNDED)
_ANYTHING = Needs("scores", "anything", bounds=UNBOUNDED)

METRICS = {
    "accuracy": MetricSpec("accuracy", Needs("correctness", "any labels"), ROW_MEAN),
    "balanced-accuracy": MetricSpec(
        "balanced accuracy",
        Needs("correctness", "classes"),
        "stratified:Stratified",
        "weighted_means:StrataMean",
    ),
    "precision": _confusion_ratio("precision", (1, 0, 0, 0), (1, 0, 1, 0)),
    "recall": _confusion_ratio("recall", (1, 0, 0, 0), (1, 1, 0, 0)),
    "specificity": _confusion_ratio("specificity", (0, 0, 0, 1), (0, 0, 1, 1)),
    "npv": _confusion_ratio("NPV", (0, 0, 0, 1), (0, 1, 0, 1)),
    "f1": _confusion_ratio("F1", (2, 0, 0, 0), (2, 1, 1, 0)),
    "f2": _confusion_ratio("F2", (5, 0, 0, 0), (5, 4, 1, 0)),
    "f0.5": _confusion_ratio("F0.5", (5, 0, 0, 0), (5, 1, 4, 0)),
    "auc": MetricSpec("ROC AUC", _RANKS, "auc:Auc", "weighted_labels:RocAuc"),
    "brier": MetricSpec("Brier score", Needs("losses", better="lower"), ROW_MEAN),
    "average-precision": MetricSpec(
        "average precision", _RANKS, weighted="weighted_labels:AveragePrecision"
    ),
    "macro-f1": MetricSpec("macro-F1", _CLASSES, weighted="weighted_labels:MacroF1"),
    "mcc": MetricSpec("MCC", _CLASSES, weighted="weighted_labels:Matthews"),
    "log-loss": MetricSpec("log loss", Needs("losses", better="lower", bounds=UNBOUNDED)),
    "mae": MetricSpec("MAE", _ERRORS),
    "rmse": MetricSpec("RMSE", _ERRORS),
}
"""The metrics of labels and predictions, by the names that `metric` takes."""

# These follow from other options, and cannot be asked for by name.
_IMPLIED = {
    "mean": MetricSpec("mean", _ANYTHING, ROW_MEAN),
    "ratio": MetricSpec("ratio", _ANYTHING, "ratio:Ratio"),
    "function": MetricSpec("function", _ANYTHING, weighted="weighted_function:OwnFunction"),
}


def spec_of(metric: str) -> MetricSpec:
    """Return the definition of the metric that a `Measure` names."""
    return METRICS.get(metric) or _IMPLIED[metric]


@dataclass(frozen=True, kw_only=True)
class Measure:
    """A metric and a design. Options that name a column keep that name, for reports."""

    metric: str = "mean"
    function: Callable[..., float] | None = None
    """The user's own metric, of labels, predictions and `sample_weight`."""
    holds: Holds = "scores"
    """What predictions became: themselves, 1 where right, indexes into `classes`, or losses."""
    label: str | None = None
    classes: tuple[str, ...] = ()
    positive: str | None = None
    strata: str | None = None
    stratum_names: tuple[str, ...] = ()
    weights: Weights = "equal"
    cluster: str | None = None
    per: str | None = None
    largest: float | None = None
    proxy: str | None = None
    has_only_accuracies: bool = False

    @property
    def is_row_average(self) -> bool:
        """Whether the metric is the mean of the values, whatever the design."""
        return spec_of(self.metric).proved == ROW_MEAN

    @property
    def is_plain_mean(self) -> bool:
        """Whether it is that mean, over independent rows."""
        designs = (self.strata, self.cluster, self.proxy, self.has_only_accuracies)
        return self.is_row_average and not any(designs)

    def require_plain_mean(self, task: str) -> None:
        """Refuse a task that would treat the values as independent scores."""
        if not self.is_plain_mean:
            raise InputError(
                f"{task} takes only a mean of independent scores, and these were read for another "
                "metric or design, by an option or as their log declares. Use select or compare, "
                "or read the scores without such options."
            )
