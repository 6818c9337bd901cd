"""Fit a fresh copy of an estimator on some rows, and certify it on the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rademacher.core.arrays import IntArray
from rademacher.core.errors import InputError, Question, counted, quote
from rademacher.core.scores import Provenance, Scores
from rademacher.inference.sealing import split_rows
from rademacher.models.fitted.observed import regression_targets
from rademacher.models.fitted.rows import checked_targets, column_names, take_rows
from rademacher.models.fitted.walk import settings_of
from rademacher.models.guards.clones import fresh_clone, require_untuned
from rademacher.models.guards.copies import require_no_copies_across
from rademacher.models.guards.related import Beside
from rademacher.models.guards.series import require_no_series
from rademacher.models.holdout import certify_holdout
from rademacher.models.question import ModelQuestion
from rademacher.models.result import ModelCertificate
from rademacher.models.scoring import Scoring
from rademacher.tables.declarations import require_direction
from rademacher.tables.frames import as_column
from rademacher.tables.identifiers import require_labels
from rademacher.tables.measures import function_name
from rademacher.tables.options import ReadOptions

DEFAULT_SHARE = 0.8
_PROBE_ROWS = 32
_RAW = (
    "The rows are raw, and the estimator's features and settings, or the space that it searches, "
    "were chosen without them."
)
_NO_REFIT = "The bound is for result.estimator. A model refitted on all the rows is not covered."
_UNSEEDED = "The seed fixes the split. To repeat a random fit too, set its random_state."


class Fitting:
    """Rows, and a question, for clones of an estimator that are fitted on some of those rows."""

    def __init__(self, X: Any, y: Any, question: ModelQuestion) -> None:
        self.X, self.question, self.targets = X, question, checked_targets(y, X)
        self.units = question.units(len(self.targets))
        self._y = y if hasattr(y, "iloc") else self.targets

    def clone(
        self, estimator: Any, fitted: IntArray, held: Sequence[IntArray]
    ) -> tuple[Any, tuple[str, ...]]:
        """Return an unfitted clone and notes. Refuse what would let a fit know its held-out rows.

        `fitted` has the rows of the first fit, and `held` those that each fit leaves out.
        """
        X, targets, insists = self.X, self.targets, self.question.allow_repeats
        some_rows = take_rows(X, fitted[:_PROBE_ROWS])
        model = fresh_clone(estimator, some_rows)
        if self.question.tried == 1:
            require_untuned(estimator, some_rows)
        self._check_question(model)
        notes = require_no_copies_across(X, targets, self.units, held, allow_repeats=insists)
        notes += self.question.relations.check_targets(targets)
        if self.units is None:
            notes += require_no_series(estimator, X, targets, allow_repeats=insists)
        return model, notes

    def fit(self, model: Any, fitted: IntArray, held: IntArray) -> None:
        """Fit the model on the `fitted` rows, which for a classifier must hold every class."""
        if kind_of(model) == "classifier":
            self._require_classes(fitted, held)
        name, extra = type(model).__name__, {}
        # scikit-learn's splitters that need groups all say so in their names.
        if "Group" in (splitter := type(getattr(model, "cv", None)).__name__):
            if self.units is None:
                raise InputError(f"cv={splitter} needs each row's group. Give group=.")
            extra["groups"] = self.units[fitted]
        try:
            model.fit(take_rows(self.X, fitted), take_rows(self._y, fitted), **extra)
        except (ValueError, TypeError) as error:
            rows = counted(len(fitted), "row")
            raise InputError(f"{name} cannot be fitted on {rows}: {error}") from error
        if hasattr(model, "classes_"):
            self._require_classes(fitted, held)

    def assumptions(self, model: Any) -> tuple[str, ...]:
        """Say what a bound on a clone that we fitted rests on."""
        lines, tried = [_RAW], self.question.tried
        if tried > 1:
            lines.append(f"It may have been picked on them from {tried:,} listed beforehand.")
        if self.question.design.get("weights") == "rows":
            lines.append(
                "Strata count by their held-out rows, which is their share up to rounding."
            )
        if any(name == "random_state" and value is None for name, value in settings_of(model)):
            lines.append(_UNSEEDED)
        return tuple(lines)

    def _check_question(self, model: Any) -> None:
        """A search may take hours, so what is wrong with the question is said first."""
        question, n = self.question, len(self.targets)
        if question.metric is not None:
            Scoring(question, self.targets)
            if (name := function_name(ReadOptions(metric=question.table_metric))) is not None:
                known = Provenance(score=name, has_direction=question.better is not None)
                require_direction(
                    known, (), is_gate=question.require is not None, needs_range=False
                )
        elif kind_of(model) == "regressor" and question.threshold is None:
            if question.loss == "zero-one":
                raise InputError(
                    f"{type(model).__name__} is a regressor, so the zero-one loss needs the value "
                    "at which its output is cut, such as threshold=0.5."
                )
            regression_targets(self.targets, "squared", question.bounds)
        if kind_of(model) == "classifier":
            require_labels(as_column(self.targets, "y"), "label")
        if kind_of(model) != "regressor" and question.bounds is None:
            question.check_error_gate(self.targets)
        question.arranged(Scores(np.zeros((n, 1)), ["model"]))
        if getattr(self.X, "shape", None) == (n, n) and any(
            isinstance(value, str) and value == "precomputed" for _, value in settings_of(model)
        ):
            raise InputError(
                "A precomputed matrix has a column for each held-out row. Pass the features, and "
                "give the kernel or metric by its name or as a function."
            )

    def _require_classes(self, fitted: IntArray, held: IntArray) -> None:
        """An error rate needs no row of a class to count it, but a metric of each class does."""
        checked = {"fitted": (fitted, "a split with a larger share")}
        if "classes" in self.question.needs.truth:
            checked["held-out"] = (held, "a smaller share")
        for part, (rows, remedy) in checked.items():
            present = set(self.targets[rows].tolist())
            for label in dict.fromkeys(self.targets.tolist()):
                if label not in present:
                    count = counted(int((self.targets == label).sum()), "row")
                    raise InputError(
                        f"The class {quote(label)} has {count}, and none fell in the {part} part. "
                        f"Merge rare classes, add rows of it, or use {remedy}."
                    )


def certify_split(
    estimator: Any, X: Any, y: Any, question: ModelQuestion, share: float
) -> ModelCertificate:
    """Fit a clone on a random `share` of the independent units, and bound it on the others.

    The split reads only the seed and the design, never X or y. So given the fitted part, the clone
    is a fixed model and the other units are still independent draws: `certify_holdout` applies, at
    all of delta, whatever the fit searched. Settings picked from `tried` that were listed
    beforehand are paid for by a union bound over their clones.
    """
    fitting = Fitting(X, y, question)
    fitted, held = _partition(fitting, share)
    model, notes = fitting.clone(estimator, fitted, [held])
    fitting.fit(model, fitted, held)
    held_X, held_y = take_rows(X, held), fitting.targets[held]
    try:
        result = certify_holdout(model, held_X, held_y, question.of_rows(held), is_fresh=True)
    except Question:
        raise
    except InputError as error:
        raise InputError(f"In the held-out part, with seed {question.seed}: {error}") from error
    return replace(
        result,
        data="split",
        share=share,
        fitted_rows=len(fitted),
        seed=question.seed,
        assumptions=(*result.assumptions, *fitting.assumptions(model), _NO_REFIT),
        notes=notes + result.notes,
        _estimator=model,
    )


def _partition(fitting: Fitting, share: float) -> tuple[IntArray, IntArray]:
    """Return the fitted and the held-out rows, as `seal` would. Each stratum is split alone."""
    n, units, question = len(fitting.targets), fitting.units, fitting.question
    whole = np.arange(n) if units is None else units
    if (strata := question.labels("strata", n)) is None:
        return split_rows(whole, share, question.seed)
    if len(np.unique(whole * len(strata.levels) + strata.codes)) > len(np.unique(whole)):
        raise InputError(
            "A group has rows in several strata, so the strata are not independent. Give each "
            "group one stratum, or leave out strata."
        )
    ends = np.cumsum(np.bincount(strata.codes))[:-1]
    members = np.split(np.argsort(strata.codes, kind="stable"), ends)
    seeds = np.random.SeedSequence(question.seed).generate_state(len(members), np.uint64).tolist()
    is_held = np.zeros(n, bool)
    for name, rows, own_seed in zip(strata.levels, members, seeds, strict=True):
        if len(np.unique(whole[rows])) < 2:
            raise InputError(
                f"The stratum {quote(name)} has one {'row' if units is None else 'group'}, "
                "which cannot be split. Merge it with another."
            )
        is_held[rows[split_rows(whole[rows], share, own_seed)[1]]] = True
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)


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
    related = [name for keyword, name in design.items() if keyword != "strata"]
    dropped = [name for name in dict.fromkeys([target, *exclude, *ids, *related]) if name in names]
    X = frame.drop(columns=dropped) if hasattr(frame, "iloc") else frame.drop(dropped)
    columns = {
        keyword: frame[name] if name in names else frame.index.get_level_values(name).to_numpy()
        for keyword, name in design.items()
    }
    beside = Beside.frame(X, {name: frame[name] for name in dropped if name != target})
    return X, frame[target], columns, beside


def kind_of(model: Any) -> str | None:
    """Return "classifier" or "regressor", if the estimator says which it is."""
    try:
        return str(model.__sklearn_tags__().estimator_type)
    except AttributeError:  # An older estimator, or one that only has fit and predict.
        return getattr(model, "_estimator_type", None)
