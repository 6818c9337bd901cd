"""What is asked of a model, and how the rows that answer were drawn."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rademacher.core import checks
from rademacher.core.arrays import Array, IntArray
from rademacher.core.budget import Budget
from rademacher.core.errors import InputError, Question, counted, quote
from rademacher.core.flags import as_given, option
from rademacher.core.measure import Needs
from rademacher.core.options import DEFAULT_DELTA, Better, Bounds, ModelLoss
from rademacher.core.scores import Scores
from rademacher.io.scores import read_scores
from rademacher.models.fitted.rows import check_order
from rademacher.models.guards.related import Relations
from rademacher.tables.batch import Batch
from rademacher.tables.column import Coded, Column, Origin
from rademacher.tables.frames import as_column
from rademacher.tables.identifiers import complete_labels, require_labels
from rademacher.tables.measures import metric_name, needs_of
from rademacher.tables.options import ReadOptions, is_array

MetricChoice = str | Callable[..., float]
ROW_OPTIONS = ("strata", "group", "cluster")
"""The options of a design that have a value for each row."""


@dataclass(frozen=True, kw_only=True, eq=False)
class ModelQuestion:
    """What to bound and how surely. Most fields are the options of `certify_model`."""

    metric: MetricChoice | None = None
    positive: object = None
    better: Better | None = None
    loss: ModelLoss | None = None
    bounds: Bounds | None = None
    threshold: float | None = None
    method: str = "auto"
    delta: float = DEFAULT_DELTA
    require: float | None = None
    tried: int = 1
    seed: int = 0
    allow_repeats: bool = False
    design: Mapping[str, Any] = field(default_factory=dict)
    """Those of strata, weights, group, cluster and largest that were given."""
    group_column: str | None = None
    """The name of the column of groups, if they were given by name."""
    relations: Relations = field(default_factory=Relations)

    def __post_init__(self) -> None:
        if self.threshold is not None:
            object.__setattr__(self, "threshold", checks.number(self.threshold, "threshold"))
        if self.metric is None:
            checks.unused(f"without {option('metric')}", positive=self.positive, better=self.better)
        else:
            reason = f"with {as_given('metric')}, which says what to measure"
            checks.unused(reason, loss=self.loss, bounds=self.bounds)

    @property
    def top_k(self) -> int | None:
        """The k of a metric such as "top-5", or None for any other metric."""
        found = re.fullmatch(r"top[-_]?([1-9][0-9]*)", str(self.metric).strip().casefold())
        return int(found[1]) if found else None

    @property
    def metric_name(self) -> str:
        """The metric's name, as results spell it. Without a metric, it is "accuracy"."""
        return f"top-{self.top_k}" if self.top_k else metric_name(self.metric)

    @property
    def table_metric(self) -> Any:
        """The metric whose options and designs apply. Top-k accuracy takes accuracy's."""
        return "accuracy" if self.top_k else self.metric

    @property
    def needs(self) -> Needs:
        """What the metric needs of the labels and of the predictions."""
        return needs_of(metric_name(self.table_metric))

    @property
    def budget_each(self) -> Budget:
        """The share of delta that each of the `tried` models gets."""
        return Budget(self.delta).each(self.tried, "the models tried")

    def check_error_gate(self, targets: Array) -> None:
        """Ask about a gate on a classifier's default loss that reads as one on its accuracy.

        Nobody requires an error of one half or more that the commonest label alone would meet.
        """
        if self.require is None or self.metric is not None or self.loss is not None:
            return
        wanted = checks.inside(self.require, "require", (0, 1))
        by_guessing = (len(targets) - max(Counter(targets.tolist()).values())) / len(targets)
        if wanted >= max(0.5, by_guessing):
            raise Question(
                f"{option('require', wanted)} asks for an error rate of at most {wanted:g}, and "
                f"always guessing the commonest label errs on only {by_guessing:.0%} of the rows.",
                {
                    f"The accuracy must be at least {wanted:g}": {"metric": "accuracy"},
                    f"The error rate may be up to {wanted:g}": {"loss": "zero-one"},
                },
            )

    def labels(self, keyword: str, n: int) -> Coded | None:
        """Return each of the n rows' stratum, group or cluster, if that option was given."""
        if keyword not in self.design:
            return None
        column = as_column(self.design[keyword], keyword)
        if len(column) != n:
            raise InputError(
                f"{keyword} has {counted(len(column), 'value')}, and X has {counted(n, 'row')}. "
                "Give one value for each row."
            )
        return complete_labels(column, "stratum" if keyword == "strata" else keyword)

    def units(self, n: int) -> IntArray | None:
        """Number each of the n rows' group or cluster, if rows are related."""
        related = self.labels("cluster", n) or self.labels("group", n)
        return None if related is None else related.codes

    def arranged(self, scores: Scores) -> Scores:
        """Return plain scores, arranged by strata, groups or clusters."""
        if not self.design:
            return scores
        columns = dict(zip(scores.names, scores.values.T, strict=True))
        found = read_columns(columns, better=scores.better, bounds=scores.bounds, **self.design)
        return replace(found, notes=scores.notes + found.notes, metric=scores.metric)

    def of_rows(self, rows: IntArray) -> "ModelQuestion":
        """Return the same question, asked of only some of the rows."""
        design = {k: np.asarray(v)[rows] if k in ROW_OPTIONS else v for k, v in self.design.items()}
        return replace(self, design=design, relations=replace(self.relations, rows=rows))


def read_columns(columns: Mapping[str, Array], **options: Any) -> Scores:
    """Give a column for each model to the reader of tables, with that reader's options."""
    from_table = {keyword: own for keyword, own in options.items() if isinstance(own, Column)}
    origin = next((own.origin for own in from_table.values()), Origin("X"))
    options |= {keyword: replace(own, name=keyword) for keyword, own in from_table.items()}
    # A model's own name could be that of another column, such as "label".
    table = Batch(
        origin, [Column(f"model {j}", values, origin) for j, values in enumerate(columns.values())]
    )
    named = ReadOptions(rows="examples", score=table.names, **options)
    scores = read_scores(table, named, is_sample=False)
    assert scores.names == table.names, "every model is a candidate"
    column_names: dict[str, Any] = {keyword: own.name for keyword, own in from_table.items()}
    measure = replace(scores.measure, **column_names)
    return replace(scores, names=list(columns), measure=measure, borrow=True)


def design_of_rows(X: Any, **options: Any) -> dict[str, Any]:
    """Return the design options that were given."""
    for name in ROW_OPTIONS:
        if options.get(name) is not None and not is_array(options[name]):
            raise InputError(
                f"{name} must hold one value for each row of X, not be {quote(options[name])}. "
                "Pass the column itself."
            )
        check_order(name, options.get(name), X)
    if options.get("group") is not None:
        # The reader takes groups as text, in which an empty one would pass for a label.
        column = as_column(options["group"], "group")
        require_labels(column, "group")
        options["group"] = column.labels()
    return {name: value for name, value in options.items() if value is not None}
