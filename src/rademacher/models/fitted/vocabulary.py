"""What a fitted scikit-learn model expects of each column, found by following it through the steps.

A step that is not recognised takes numbers, so words sent to it are refused and never recoded.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn import calibration, compose, ensemble, frozen, impute, multiclass, pipeline
from sklearn import model_selection as selection
from sklearn import preprocessing as prep
from sklearn.feature_extraction import text
from sklearn.semi_supervised import SelfTrainingClassifier

from rademacher.core.arrays import Array
from rademacher.models.fitted.walk import members_of, steps_of
from rademacher.tables.vocabulary import Expected, Vocabulary

_ENCODERS = (prep.OneHotEncoder, prep.OrdinalEncoder, prep.TargetEncoder)
_VECTORISERS = (text.CountVectorizer, text.HashingVectorizer)
_STACKS = (ensemble.StackingClassifier, ensemble.StackingRegressor)
_BOOSTERS = (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor)
# These hand their columns to their members as they are, without making numbers of them.
_WRAPPERS = (
    calibration.CalibratedClassifierCV,
    compose.TransformedTargetRegressor,
    ensemble.BaggingClassifier,
    ensemble.BaggingRegressor,
    ensemble.VotingClassifier,
    ensemble.VotingRegressor,
    multiclass.OneVsRestClassifier,
    selection.FixedThresholdClassifier,
    selection.TunedThresholdClassifierCV,
    SelfTrainingClassifier,
    *_STACKS,
)


@dataclass(frozen=True)
class _Lane:
    """An input column that has come this far unchanged, but for its gaps."""

    column: int
    imputed: tuple[Any, ...] = ()
    """The values that imputers on the way have replaced."""


_Lanes = Sequence[_Lane | None]
"""A step's columns. None, and any column past the end, was computed by an earlier step."""


@dataclass
class _Uses:
    """Everything that reads one input column."""

    numbers: bool = False
    text: bool = False
    encoders: list[tuple[Any, Array, _Lane]] = field(default_factory=list)


def vocabulary_of(model: Any) -> Vocabulary:
    """Return how the model reads each of the columns that it was fitted on."""
    entry = _entry(model)
    names = getattr(entry, "feature_names_in_", None)
    width = getattr(entry, "n_features_in_", None) if names is None else len(names)
    uses: defaultdict[int, _Uses] = defaultdict(_Uses)
    lanes = [_Lane(j) for j in range(width or 1)]
    try:
        _follow(model, lanes, uses)
    except AttributeError:  # A step is not fitted, which predicting will report.
        _as_numbers(lanes, uses)
    if width is None:
        return Vocabulary((Expected("text"),), is_flat=True) if uses[0].text else Vocabulary(())
    columns = tuple(_expected(uses[j]) for j in range(width))
    return Vocabulary(columns, None if names is None else tuple(map(str, names)))


def _entry(model: Any) -> Any:
    """Return the step that recorded the columns; a pipeline that opens with a blank has none."""
    if hasattr(model, "n_features_in_"):
        return model
    if isinstance(model, pipeline.Pipeline):
        return _entry(next(iter(steps_of(model)), None))
    return _entry(model.best_estimator_) if hasattr(model, "best_estimator_") else model


def _follow(step: Any, lanes: _Lanes, uses: dict[int, _Uses]) -> _Lanes:
    """Record how a step reads its columns, and return those that it hands on."""
    if not any(lanes) or step == "drop":
        return []
    if step is None or step == "passthrough":
        return lanes
    if isinstance(step, prep.FunctionTransformer) and step.func is None and not step.validate:
        return lanes
    if isinstance(step, frozen.FrozenEstimator):
        return _follow(step.estimator, lanes, uses)
    if isinstance(step, pipeline.Pipeline):
        for inner in steps_of(step):
            lanes = _follow(inner, lanes, uses)
        return lanes
    if isinstance(step, compose.ColumnTransformer):
        return _follow_columns(step, lanes, uses)
    if isinstance(step, pipeline.FeatureUnion):
        return _follow_union(step, lanes, uses)
    if isinstance(step, impute.SimpleImputer):
        return _follow_imputer(step, lanes, uses)
    if isinstance(step, _ENCODERS):
        for lane, categories in zip(lanes, step.categories_, strict=False):
            if lane:
                uses[lane.column].encoders.append((step, categories, lane))
    elif isinstance(step, _VECTORISERS):
        for lane in filter(None, lanes):
            uses[lane.column].text = True
    elif isinstance(step, _BOOSTERS) and step._preprocessor is not None:
        _follow(step._preprocessor, lanes, uses)
    elif isinstance(step, _WRAPPERS) or hasattr(step, "best_estimator_"):
        for member, columns in members_of(step):
            _follow(member, lanes if columns is None else _pick(lanes, columns), uses)
        if isinstance(step, _STACKS) and step.passthrough:
            # The final estimator takes the columns too, in an array beside the predictions.
            _as_numbers(lanes, uses)
    else:
        _as_numbers(lanes, uses)
    return []


def _follow_columns(step: Any, lanes: _Lanes, uses: dict[int, _Uses]) -> _Lanes:
    handed_on: list[_Lane | None] = []
    for name, inner, _ in step.transformers_:
        # No public attribute resolves names, masks, slices and selectors to positions.
        out = _follow(inner, _pick(lanes, step._transformer_to_input_indices[name]), uses)
        place = step.output_indices_[name]
        handed_on += _pick(out, range(place.stop - place.start))
    return handed_on


def _follow_union(step: Any, lanes: _Lanes, uses: dict[int, _Uses]) -> _Lanes:
    first, *others = (_follow(inner, lanes, uses) for _, inner in step.transformer_list)
    # A union does not record where its later branches start.
    for out in others:
        _as_numbers(out, uses)
    return first


def _follow_imputer(step: Any, lanes: _Lanes, uses: dict[int, _Uses]) -> _Lanes:
    if step.strategy in ("mean", "median") or step._fit_dtype.kind != "O" or step.add_indicator:
        _as_numbers(lanes, uses)
    return [
        lane and replace(lane, imputed=(*lane.imputed, step.missing_values))
        for lane, fill in zip(lanes, step.statistics_, strict=False)
        if step.keep_empty_features or not _is_nan(fill)
    ]


def _pick(lanes: _Lanes, columns: Iterable[int]) -> list[_Lane | None]:
    return [lanes[j] if j < len(lanes) else None for j in columns]


def _as_numbers(lanes: _Lanes, uses: dict[int, _Uses]) -> None:
    for lane in filter(None, lanes):
        uses[lane.column].numbers = True


def _is_nan(value: Any) -> bool:
    return isinstance(value, float | np.floating) and bool(np.isnan(value))


def _expected(uses: _Uses) -> Expected:
    if not uses.encoders:
        return Expected("text" if uses.text else "numbers" if uses.numbers else "unused")
    seen = [value for _, categories, _ in uses.encoders for value in categories.tolist()]
    imputed = [value for _, _, lane in uses.encoders for value in lane.imputed]
    # An imputer of NaN lets None through, so None among the categories is how gaps were written.
    has_none = any(value is None for value in seen + imputed)
    has_nan = any(map(_is_nan, seen if has_none else seen + imputed))
    known = [value for value in seen if value is not None and not _is_nan(value)]
    known += [v for v in imputed if isinstance(v, str | int | float) and not _is_nan(v)]
    dtypes = {categories.dtype for _, categories, _ in uses.encoders}
    dtype = dtypes.pop() if len(dtypes) == 1 else np.dtype(object)
    return Expected(
        "categories",
        np.array(list(dict.fromkeys(known)), dtype=dtype if dtype.kind in "biuf" else object),
        (None,) * has_none + (np.nan,) * has_nan,
        any(getattr(encoder, "handle_unknown", "") == "error" for encoder, _, _ in uses.encoders),
    )
