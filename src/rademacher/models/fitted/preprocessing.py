"""What a pipeline learned from the rows before its last step, and what that costs.

Each learned step is named by a code, so that, given the code, the features are a function fixed
beforehand. A step that is not listed here, by exact type, is refused.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import feature_selection, preprocessing
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import RBFSampler
from sklearn.pipeline import Pipeline

from rademacher.core.arrays import FloatArray
from rademacher.core.errors import NoRoute
from rademacher.inequalities import codes
from rademacher.models.fitted.rows import (
    copy_of,
    count_rows,
    dense,
    fingerprints,
    take_columns,
    take_rows,
)
from rademacher.models.fitted.walk import steps_of

_STATELESS = (preprocessing.Binarizer, preprocessing.Normalizer, preprocessing.PolynomialFeatures)
_SCALERS = (
    preprocessing.MaxAbsScaler,
    preprocessing.MinMaxScaler,
    preprocessing.RobustScaler,
    preprocessing.StandardScaler,
)
_SELECTORS = (
    feature_selection.GenericUnivariateSelect,
    feature_selection.RFE,
    feature_selection.RFECV,
    feature_selection.SelectFdr,
    feature_selection.SelectFpr,
    feature_selection.SelectFromModel,
    feature_selection.SelectFwe,
    feature_selection.SelectKBest,
    feature_selection.SelectPercentile,
    feature_selection.SequentialFeatureSelector,
    feature_selection.VarianceThreshold,
)
_ENCODERS = (preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder)
_ROWS_SPOT_CHECKED = 5


@dataclass(frozen=True, eq=False)
class CodedFeatures:
    """The last step's input is `gain * features + offset`. Naming `features` costs `nats`."""

    features: Any
    nats: float = 0.0
    gain: FloatArray | float = 1.0
    offset: FloatArray | float = 0.0
    assumptions: tuple[str, ...] = ()


def account(steps: list[Any], X: Any, linear: bool) -> CodedFeatures:
    """Pay for the steps. A `linear` last step can absorb a scaler, of which a rough copy is
    then enough to name."""
    active = [step for step in steps if step is not None and not isinstance(step, str)]
    coded = CodedFeatures(X)
    for index, step in enumerate(active, start=1):
        last = _step(step, coded.features, linear and index == len(active))
        nats, assumptions = coded.nats + last.nats, coded.assumptions + last.assumptions
        coded = replace(last, nats=nats, assumptions=assumptions)
    return coded


def _step(step: Any, X: Any, linear: bool) -> CodedFeatures:
    kind = type(step)
    if kind is Pipeline:
        return account(steps_of(step), X, linear)
    if kind is ColumnTransformer:
        return _columns(step, X, linear)
    if kind in _SCALERS and linear and not getattr(step, "clip", False):
        return _rough_scaler(step, X)
    if kind is FrozenEstimator:
        claim = f"The frozen {type(step.estimator).__name__} was fitted on other rows."
        return CodedFeatures(step.transform(copy_of(X)), assumptions=(claim,))
    if kind is preprocessing.FunctionTransformer:
        return _function(step, X)
    return CodedFeatures(step.transform(copy_of(X)), _learned_nats(step))


def _learned_nats(step: Any) -> float:
    kind = type(step)
    if kind in _STATELESS:
        return 0.0
    if kind is RBFSampler:
        return codes.FLOAT_NATS if isinstance(step.gamma, str) else 0.0
    if kind in _SCALERS:
        return 2 * step.n_features_in_ * codes.FLOAT_NATS
    if kind in _SELECTORS:
        return codes.subset_nats(int(step.get_support().sum()), step.n_features_in_)
    if kind is SimpleImputer:
        # One bit a column says whether it is kept, and one whether it gets an indicator.
        return sum(_value_nats(value) + 2 * math.log(2) for value in step.statistics_.tolist())
    if kind in _ENCODERS:
        levels = [level for column in step.categories_ for level in column.tolist()]
        pooling = 0.0 if step.min_frequency is step.max_categories is None else math.log(2)
        if not isinstance(step.categories, str):
            return pooling * len(levels)
        counts = codes.natural_nats([len(column) for column in step.categories_])
        return counts + sum(_value_nats(level) + pooling for level in levels)
    raise NoRoute(
        f"{kind.__name__} learned from these rows, in a way that is too costly to pay for. Fit it "
        "on other rows and wrap it in sklearn.frozen.FrozenEstimator."
    )


def _value_nats(value: object) -> float:
    """Code which of three kinds the value is, and then the value."""
    if isinstance(value, int | float) and math.isfinite(value) and value == int(value):
        return math.log(3) + codes.integers_nats([value])
    return math.log(3) + (
        codes.FLOAT_NATS if isinstance(value, float) else codes.text_nats(repr(value))
    )


def _rough_scaler(scaler: Any, X: Any) -> CodedFeatures:
    """Standardise by a power of two and a centre in whole units of it, which are cheap to name."""
    raw = dense(X)
    spread = raw.std(axis=0)
    exponents = np.rint(np.log2(np.where(np.ptp(raw, axis=0) > 0, spread, 1.0)))
    units = np.exp2(exponents)
    centres = np.rint(raw.mean(axis=0) / units)
    features = raw / units - centres
    scale = 1.0 if scaler.scale_ is None else scaler.scale_
    gain = units * (scale if type(scaler) is preprocessing.MinMaxScaler else 1 / scale)
    offset = dense(scaler.transform(take_rows(X, np.array([0]))))[0] - gain * features[0]
    nats = codes.integers_nats(exponents) + codes.integers_nats(centres)
    return CodedFeatures(features, nats, gain, offset)


def _function(step: Any, X: Any) -> CodedFeatures:
    given = copy_of(X)
    features = step.transform(given)
    if step.func is None:
        return CodedFeatures(features)
    if (fingerprints(given) != fingerprints(X)).any():
        raise NoRoute("A FunctionTransformer overwrites its input. Make it return a new array.")
    for row in np.arange(min(_ROWS_SPOT_CHECKED, count_rows(X)))[:, None]:
        alone = step.transform(take_rows(X, row))
        if not np.allclose(dense(alone), dense(take_rows(features, row)), equal_nan=True):
            raise NoRoute(
                "A FunctionTransformer treats a row differently depending on the other rows. "
                "Make it a function of one row."
            )
    claim = "The FunctionTransformer's function holds nothing learned from these rows."
    return CodedFeatures(features, assumptions=(claim,))


def _selects_nothing(columns: Any) -> bool:
    if isinstance(columns, str | int | slice):
        return False
    chosen = np.asarray(columns)
    return not (chosen.any() if chosen.dtype == bool else chosen.size)


def _columns(step: ColumnTransformer, X: Any, linear: bool) -> CodedFeatures:
    picks = [columns for _, _, columns in step.transformers if callable(columns)]
    if step.transformer_weights or any(type(pick) is not make_column_selector for pick in picks):
        raise NoRoute("List a ColumnTransformer's columns outright, and give it no weights.")
    parts = [
        account([part], take_columns(X, columns), linear)
        for _, part, columns in step.transformers_
        if part != "drop" and not _selects_nothing(columns)
    ]
    blocks = [dense(part.features) for part in parts]

    def joined(values: list[FloatArray | float]) -> FloatArray:
        pairs = zip(values, blocks, strict=True)
        return np.concatenate([np.broadcast_to(value, block.shape[1]) for value, block in pairs])

    return CodedFeatures(
        np.hstack(blocks) if linear else step.transform(copy_of(X)),
        sum(part.nats for part in parts),
        joined([part.gain for part in parts]),
        joined([part.offset for part in parts]),
        tuple(claim for part in parts for claim in part.assumptions),
    )
