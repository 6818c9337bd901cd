"""Fit a fresh copy of an estimator on some rows, and certify it on the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from rademacher.core.arrays import Array, IntArray
from rademacher.core.errors import InputError, Question, counted, quote
from rademacher.core.scores import Scores
from rademacher.inference.sealing import split_rows
from rademacher.models.fitted.observed import regression_targets
from rademacher.models.fitted.rows import checked_targets, column_names, take_rows
from rademacher.models.fitted.walk import settings_of
from rademacher.models.guards.clones import fresh_clone, require_untuned
from rademacher.models.guards.copies import require_no_copies_across
from rademacher.models.guards.related import Beside, Relations
from rademacher.models.guards.series import require_no_series
from rademacher.models.holdout import ModelQuestion, certify_holdout
from rademacher.models.many_classes import as_table_metric
from rademacher.models.result import ModelCertificate
from rademacher.models.scoring import (
    ROW_OPTIONS,
    DesignOptions,
    Scoring,
    design_labels,
    units_of,
    with_design,
)
from rademacher.tables.frames import as_column
from rademacher.tables.identifiers import require_labels
from rademacher.tables.measures import metric_name, needs_of

DEFAULT_SHARE = 0.8
_PROBE_ROWS = 32
_RAW = (
    "The rows are raw, and the estimator's features and settings, or the space that it searches, "
    "were chosen without them."
)
_NO_REFIT = "The bound is for result.estimator. A model refitted on all the rows is not covered."
_UNSEEDED = "The seed fixes the split. To repeat a random fit too, set its random_state."


@dataclass(frozen=True, eq=False)
class Partition:
    """Two sets of rows. `units` numbers each row's group or cluster, if rows are related."""

    fitted: IntArray
    held: IntArray
    units: IntArray | None

    @classmethod
    def of(cls, n: int, design: DesignOptions, share: float, seed: int) -> "Partition":
        """Split as `seal` does. Each stratum is split on its own, so that none is left out."""
        units = units_of(design, n)
        whole = np.arange(n) if units is None else units
        if (strata := design_labels(design, "strata", n)) is None:
            return cls(*split_rows(whole, share, seed), units)
        if len(np.unique(whole * len(strata.levels) + strata.codes)) > len(np.unique(whole)):
            raise InputError(
                "A group has rows in several strata, so the strata are not independent. Give each "
                "group one stratum, or leave out strata."
            )
        ends = np.cumsum(np.bincount(strata.codes))[:-1]
        members = np.split(np.argsort(strata.codes, kind="stable"), ends)
        seeds = np.random.SeedSequence(seed).generate_state(len(members), np.uint64).tolist()
        is_held = np.zeros(n, bool)
        for name, rows, own_seed in zip(strata.levels, members, seeds, strict=True):
            if len(np.unique(whole[rows])) < 2:
                raise InputError(
                    f"The stratum {quote(name)} has one {'row' if units is None else 'group'}, "
                    "which cannot be split. Merge it with another."
                )
            is_held[rows[split_rows(whole[rows], share, own_seed)[1]]] = True
        return cls(np.flatnonzero(~is_held), np.flatnonzero(is_held), units)


def certify_split(
    estimator: Any,
    X: Any,
    y: Any,
    question: ModelQuestion,
    design: DesignOptions,
    relations: Relations,
    share: float,
) -> ModelCertificate:
    """Fit a clone on a random `share` of the independent units, and bound it on the others.

    The split reads only the seed and the design, never X or y. So given the fitted part, the clone
    is a fixed model and the other units are still independent draws: `certify_holdout` applies, at
    all of delta, whatever the fit searched. Settings picked from `tried` that were listed
    beforehand are paid for by a union bound over their clones.
    """
    targets = checked_targets(y, X)
    parts = Partition.of(len(targets), design, share, question.seed)
    model, notes = checked_clone(estimator, X, targets, [parts], question, design, relations)
    fit_part(model, X, y, targets, parts, question)

    held = {k: _values(v, parts.held) if k in ROW_OPTIONS else v for k, v in design.items()}
    check = partial(relations.check_scores, rows=parts.held)
    try:
        result = certify_holdout(
            model, rows_of(X, parts.held), targets[parts.held], question, held, check, is_fresh=True
        )
    except Question:
        raise
    except InputError as error:
        raise InputError(f"In the held-out part, with seed {question.seed}: {error}") from error
    return replace(
        result,
        data="split",
        share=share,
        fitted_rows=len(parts.fitted),
        seed=question.seed,
        assumptions=(*result.assumptions, *fit_assumptions(model, question, design), _NO_REFIT),
        notes=notes + result.notes,
        _estimator=model,
    )


def checked_clone(
    estimator: Any,
    X: Any,
    targets: Array,
    partitions: Sequence[Partition],
    question: ModelQuestion,
    design: DesignOptions,
    relations: Relations,
) -> tuple[Any, tuple[str, ...]]:
    """Return an unfitted clone and notes. Refuse what would let a fit know its held-out rows."""
    units, held = partitions[0].units, [parts.held for parts in partitions]
    some_rows = rows_of(X, partitions[0].fitted[:_PROBE_ROWS])
    model = fresh_clone(estimator, some_rows)
    if question.tried == 1:
        require_untuned(estimator, some_rows)
    _refuse_before_fitting(model, X, targets, question, design)
    notes = require_no_copies_across(X, targets, units, held, allow_repeats=question.allow_repeats)
    notes += relations.check_targets(targets)
    if units is None:
        notes += require_no_series(estimator, X, targets, allow_repeats=question.allow_repeats)
    return model, notes


def fit_part(
    model: Any, X: Any, y: Any, targets: Array, parts: Partition, question: ModelQuestion
) -> None:
    """Fit the model on the fitted part, which for a classifier must hold every class."""
    if kind_of(model) == "classifier":
        _require_classes(targets, parts, question)
    _fit(model, X, y if hasattr(y, "iloc") else targets, parts)
    if hasattr(model, "classes_"):
        _require_classes(targets, parts, question)


def columns_of(
    frame: Any, target: object, exclude: Sequence[str], design: Mapping[str, str], id: str | None
) -> tuple[Any, Any, dict[str, Any], Beside | None]:
    """Return a frame's features, its target, its design's columns, and what else it holds.

    Ids, groups and clusters are no features, as no held-out row has one that the fit saw.
    """
    if not (isinstance(target, str) and hasattr(frame, "columns") and hasattr(frame, "drop")):
        raise InputError("Give the labels as y, or a frame and the name of their column as target.")
    names, levels = column_names(frame), frame.index.names if hasattr(frame, "iloc") else []
    ids = [] if id is None else [id]
    wanted = [target, *exclude, *(name for name in (*ids, *design.values()) if name not in levels)]
    for name in wanted:
        if name not in names:
            raise InputError(f"X has no column {quote(name)}. Check its spelling.")
    related = [name for option, name in design.items() if option != "strata"]
    dropped = [name for name in dict.fromkeys([target, *exclude, *ids, *related]) if name in names]
    X = frame.drop(columns=dropped) if hasattr(frame, "iloc") else frame.drop(dropped)
    columns = {
        option: frame[name] if name in names else frame.index.get_level_values(name).to_numpy()
        for option, name in design.items()
    }
    beside = Beside.frame(X, {name: frame[name] for name in dropped if name != target})
    return X, frame[target], columns, beside


def _refuse_before_fitting(
    model: Any, X: Any, targets: Array, question: ModelQuestion, design: DesignOptions
) -> None:
    """A search may take hours, so what is wrong with the question is said first."""
    if question.metric is not None:
        Scoring(
            question.metric, targets, question.positive, question.better, design, question.threshold
        )
    elif kind_of(model) == "regressor" and question.threshold is None:
        if question.loss == "zero-one":
            raise InputError(
                f"{type(model).__name__} is a regressor, so the zero-one loss needs the value at "
                "which its output is cut, such as threshold=0.5."
            )
        regression_targets(targets, "squared", question.bounds)
    if kind_of(model) == "classifier":
        require_labels(as_column(targets, "y"), "label")
    with_design(Scores(np.zeros((len(targets), 1)), ["model"]), design)
    if getattr(X, "shape", None) == (len(targets), len(targets)) and any(
        isinstance(value, str) and value == "precomputed" for _, value in settings_of(model)
    ):
        raise InputError(
            "A precomputed matrix has a column for each held-out row. Pass the features, and give "
            "the kernel or metric by its name or as a function."
        )


def kind_of(model: Any) -> str | None:
    """Return "classifier" or "regressor", if the estimator says which it is."""
    try:
        return str(model.__sklearn_tags__().estimator_type)
    except AttributeError:  # An older estimator, or one that only has fit and predict.
        return getattr(model, "_estimator_type", None)


def _require_classes(targets: Array, parts: Partition, question: ModelQuestion) -> None:
    """An error rate needs no row of a class to count it, but a metric of each class does."""
    checked = {"fitted": (parts.fitted, "a split with a larger share")}
    if "classes" in needs_of(metric_name(as_table_metric(question.metric))).truth:
        checked["held-out"] = (parts.held, "a smaller share")
    for part, (rows, remedy) in checked.items():
        present = set(targets[rows].tolist())
        for label in dict.fromkeys(targets.tolist()):
            if label not in present:
                count = counted(int((targets == label).sum()), "row")
                raise InputError(
                    f"The class {quote(label)} has {count}, and none fell in the {part} part. "
                    f"Merge rare classes, add rows of it, or use {remedy}."
                )


def _fit(model: Any, X: Any, y: Any, parts: Partition) -> None:
    # scikit-learn's splitters that need groups all say so in their names.
    wants_groups = "Group" in type(getattr(model, "cv", None)).__name__
    if wants_groups and parts.units is None:
        raise InputError(f"cv={type(model.cv).__name__} needs each row's group. Give group=.")
    extra = (
        {"groups": parts.units[parts.fitted]} if wants_groups and parts.units is not None else {}
    )
    try:
        model.fit(rows_of(X, parts.fitted), take_rows(y, parts.fitted), **extra)
    except (ValueError, TypeError) as error:
        rows = counted(len(parts.fitted), "row")
        raise InputError(f"{type(model).__name__} cannot be fitted on {rows}: {error}") from error


def rows_of(X: Any, rows: IntArray) -> Any:
    """Return some rows in the container, and the sparse format, that they came in."""
    taken = take_rows(X, rows)
    return taken.asformat(X.format) if sparse.issparse(X) else taken


def _values(column: Any, rows: IntArray) -> Array:
    return np.asarray(column)[rows]


def fit_assumptions(model: Any, question: ModelQuestion, design: DesignOptions) -> tuple[str, ...]:
    """Say what a bound on a clone that we fitted rests on."""
    lines = [_RAW]
    if question.tried > 1:
        lines.append(f"It may have been picked on them from {question.tried:,} listed beforehand.")
    if design.get("weights") == "rows":
        lines.append("Strata count by their held-out rows, which is their share up to rounding.")
    if any(name == "random_state" and value is None for name, value in settings_of(model)):
        lines.append(_UNSEEDED)
    return tuple(lines)
