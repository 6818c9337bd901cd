"""The metric and design that the options ask for, and which options go together."""

from typing import Any

from rademacher.core import checks
from rademacher.core.errors import InputError, nearest, quote
from rademacher.core.flags import as_given, option
from rademacher.core.measure import METRICS, Measure, Needs, spec_of
from rademacher.core.options import Weights
from rademacher.tables.options import ReadOptions

_OTHER_NAMES = {
    **dict.fromkeys(["roc-auc", "auroc", "c-statistic"], "auc"),
    **dict.fromkeys(["sensitivity", "tpr", "true-positive-rate"], "recall"),
    **dict.fromkeys(["tnr", "true-negative-rate"], "specificity"),
    **dict.fromkeys(["ppv", "positive-predictive-value"], "precision"),
    "negative-predictive-value": "npv",
    "acc": "accuracy",
    "f1-macro": "macro-f1",
}

_UNPROVED_PAIRS = {
    ("strata", "cluster"): "Use {group} in place of {cluster}, which counts each cluster once",
    ("strata", "per"): "Leave out {strata}, if the rows are one random sample",
    ("strata", "proxy"): "Leave out {strata}, if the rows are one random sample",
    ("cluster", "per"): "Add up each cluster's scores and denominators into one row, and use {per}",
    ("cluster", "proxy"): "Keep one random row of each cluster",
    ("cluster", "group"): "Use {cluster} for the mean over rows, or {group} for that over groups",
    ("proxy", "group"): "Keep one random row of each group",
    ("proxy", "per"): "Use {per} on the rows that people scored",
    ("proxy", "label"): "Use {label} on the rows that have one",
    ("per", "label"): "Score each row first, and leave out {label}",
}


def metric_name(metric: object) -> str:
    """Return the name of a metric of labels and predictions, as `METRICS` spells it."""
    if callable(metric):
        return "function"
    name = "accuracy" if metric is None else str(metric).strip().casefold().replace("_", "-")
    name = _OTHER_NAMES.get(name, name)
    if name not in METRICS:
        raise InputError(
            f"There is no metric {quote(metric)} of labels and predictions. The nearest are "
            f"{nearest(name, METRICS)}."
        )
    return name


def needs_of(metric: str) -> Needs:
    """Return what a metric of that name needs."""
    return spec_of(metric).needs


def is_ranking(options: ReadOptions) -> bool:
    """Whether the metric is one that ranks the rows by their scores, as the AUC does."""
    return options.label is not None and needs_of(metric_name(options.metric)) == needs_of("auc")


def declared_by_metric(options: ReadOptions) -> dict[str, Any]:
    """Return the range and direction that a metric of labels fixes for the table's values."""
    if options.label is None:
        return {}
    name = metric_name(options.metric)
    needs = needs_of(name)
    reason = f"with {as_given('label')}, whose metric has a range of its own"
    checks.unused(reason, bounds=options.bounds)
    if name != "function" and options.better not in (None, needs.better):
        raise InputError(f"For {name}, {needs.better} is better. Leave out {option('better')}.")
    better = options.better if name == "function" else needs.better
    return {"bounds": needs.bounds, "better": better}


def function_name(options: ReadOptions) -> str | None:
    """Return the name of a metric that is the caller's function, which may tell its direction."""
    if not callable(function := getattr(options.metric, "func", options.metric)):
        return None
    return str(getattr(function, "__name__", "your function")).removesuffix("_score")


def asked_measure(options: ReadOptions) -> Measure:
    """Return what the options ask for, before a table is read. Refuse what has no proof."""
    _refuse_unused(options)
    for pair, way_out in _UNPROVED_PAIRS.items():
        if all(getattr(options, name) not in (None, ()) for name in pair):
            both = " with ".join(map(as_given, pair))
            advice = way_out.format_map({name: option(name) for name in (*pair, "group")})
            raise InputError(f"No bound is proved for {both}. {advice}.")
    name = "mean" if options.per is None else "ratio"
    if options.label is not None:
        name = metric_name(options.metric)
    metric: object = options.metric
    measure = Measure(
        metric=name,
        function=metric if callable(metric) else None,
        holds="scores" if options.label is None else needs_of(name).holds,
        label=options.label,
        strata=options.strata,
        weights=checks.choice(options.weights or "equal", "weights", Weights),
        cluster=options.cluster,
        per=options.per,
        largest=None if options.largest is None else checks.positive(options.largest, "largest"),
        proxy=options.proxy,
    )
    if options.label is not None and not measure.is_row_average:
        _refuse_designs(options, name)
    if options.per or options.proxy or not measure.is_row_average:
        reason = "with this metric, which is no mean of one score for each example"
        checks.unused(reason, reduce=options.reduce)
    has_worst = measure.is_row_average or (measure.holds == "correctness" and not measure.cluster)
    if options.missing == "worst" and (measure.proxy or not has_worst):
        raise InputError(
            f"A gap has no worst value for {'a judge' if measure.proxy else measure.metric} here. "
            f"Fill it in, or use {option('missing', 'drop')}."
        )

    return measure


def _refuse_unused(options: ReadOptions) -> None:
    if options.label is None:
        checks.unused(f"without {option('label')}", positive=options.positive)
    elif needs_of(name := metric_name(options.metric)).truth != "two classes":
        checks.unused(f"with the metric {name}", positive=options.positive)
    if not is_ranking(options):
        checks.unused("except with the metrics auc and average-precision", reverse=options.reverse)
    if options.strata is None:
        checks.unused(f"without {option('strata')}", weights=options.weights)
    if options.cluster is None and options.per is None:
        checks.unused(f"without {option('cluster')} or {option('per')}", largest=options.largest)
    elif options.largest is None:
        what = "rows that a cluster" if options.per is None else f"that {quote(options.per)}"
        raise InputError(
            f"Declare the most {what} could have with {option('largest', like='N')}. It must hold "
            "for the whole population, so it cannot be read off the sample."
        )


def _refuse_designs(options: ReadOptions, name: str) -> None:
    is_ratio = spec_of(name).terms is not None
    if options.strata is not None:
        raise InputError(
            f"No bound is proved for {name} with strata. Leave out {option('strata')} if the rows "
            f"are one random sample, keep one stratum with {option('where')}, or use "
            f"{option('metric', 'accuracy')}."
        )
    if is_ratio and options.group:
        raise InputError(
            f"{name} is no average over groups. Use {option('cluster')} and {option('largest')} "
            "instead."
        )
    if not is_ratio and (options.group or options.cluster is not None):
        raise InputError(
            f"No bound is proved for {name} over clusters or groups. Keep one random row of each, "
            "or use a metric that takes cluster: accuracy, brier, precision, recall or f1."
        )
