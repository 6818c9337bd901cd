"""What the `results` of an Inspect log declare: its headline, means, clusters and strata."""

from dataclasses import dataclass, field

import msgspec

from rademacher.core.errors import listing, quote
from rademacher.io.logs.documents import Object, finite, shaped

_MEANS = ("accuracy", "mean")


class _Metric(msgspec.Struct):
    name: str = ""
    value: object = None
    params: Object = {}
    options: Object = {}
    """The name of `params` in earlier versions."""

    @property
    def arguments(self) -> Object:
        return self.params or self.options


class _Score(msgspec.Struct):
    name: str = ""
    scorer: str = ""
    reducer: str | None = None
    metrics: dict[str, _Metric] = {}


class _Headline(msgspec.Struct):
    scorer: str | None = None
    score: str | None = None
    metric: str | None = None
    reducer: str | None = None


class _Results(msgspec.Struct):
    scores: list[_Score] = []
    headline: _Headline | None = None


@dataclass
class Declared:
    """The parts of a `Run` that come from the results. `means` are its `headlines`."""

    means: dict[tuple[str, str | None], float] = field(default_factory=dict)
    headline_metric: str | None = None
    clusters: dict[str, None] = field(default_factory=dict)
    strata: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def label_of(metric: str, reducer: str) -> str:
    """Name a score under a reducer. The best of five tries is another quantity than their mean."""
    return metric if reducer == "mean" else f"{metric}/{reducer}"


def read_results(stated: Object, labels: list[str], source: str) -> Declared:
    """Return what the results say about the scores that have these labels."""
    results, declared = shaped(stated, _Results, f"{source}, the results"), Declared()
    headline = results.headline or _Headline()
    others: dict[str, list[str]] = {}
    for score in results.scores:
        # Samples that are related under one scorer are so under all.
        for metric in score.metrics.values():
            for arguments in (metric.arguments, _grouped(metric, source).arguments):
                if isinstance(cluster := arguments.get("cluster"), str):
                    declared.clusters[_field(cluster)] = None
        name = score.name if score.scorer in ("", score.name) else f"{score.scorer}.{score.name}"
        if (label := label_of(name, score.reducer or "mean")) not in labels:
            continue
        means = {key: each for key, each in score.metrics.items() if _is_mean(key, each, source)}
        mean = next(iter(means.values()), None)
        if headline == _Headline(score.scorer, score.name, headline.metric, score.reducer):
            declared.headline_metric, mean = label, means.get(headline.metric or "", mean)
        if mean is None:
            others.setdefault(label, []).extend(map(quote, score.metrics))
        elif mean.arguments.get("all") == "groups":
            declared.strata[label] = _field(str(mean.arguments.get("group_key")))
        elif (value := finite(mean.value)) is not None:
            declared.means.setdefault((label, None), value)
    declared.notes = [
        f"{source} reports {listing(names)} for {quote(label)}. What is bounded here is the mean"
        " of the samples' scores, which may be another quantity."
        for label, names in others.items()
        if names and (label, None) not in declared.means and label not in declared.strata
    ]
    return declared


def _field(key: str) -> str:
    """Name a metadata field as an option does, where "task" alone is the log's own task."""
    return "metadata.task" if key == "task" else key


def _grouped(metric: _Metric, source: str) -> _Metric:
    """Return the metric that `grouped()` applies to each group, or an empty one for any other."""
    inner = metric.arguments.get("metric")
    is_grouped = "group_key" in metric.arguments and isinstance(inner, dict)
    return shaped(inner, _Metric, f"{source}, a grouped metric") if is_grouped else _Metric()


def _is_mean(key: str, metric: _Metric, source: str) -> bool:
    """Whether a metric is a mean over all the samples, or over the means of all their groups."""
    if inner := _grouped(metric, source).name:
        key = inner if metric.name == metric.arguments.get("all_label", "all") else ""
    return key.removeprefix("inspect_ai/") in _MEANS
