"""A time series given to a random split, which would put each row's neighbours in the fit.

docs/guides/models.md explains each test and what it can miss.
"""

import re
from typing import Any

import numpy as np
from scipy import sparse, special

from rademacher.core.arrays import Array, FloatArray
from rademacher.core.errors import Question
from rademacher.models.fitted.rows import as_matrix, column_names, level_codes, take_rows
from rademacher.models.fitted.walk import settings_of
from rademacher.tables.copies import FALSE_ALARM

# The splitters of scikit-learn, sktime, tscv, skfolio and others that keep to the order of time.
_IN_TIME = re.compile(r"TimeSeries|Temporal|Window|Forward|Rolling|Purged")
_MOST_ROWS = 30_000
_MOST_COLUMNS = 64
# Each third row is compared with the next one and with this later one, so no row is used twice.
_FAR = 11
_LEAST_NEARER = 0.7
_MOST_STEADY = 0.65
_STRETCHES = 20


def require_no_series(
    estimator: Any, X: Any, targets: Array, *, allow_repeats: bool
) -> tuple[str, ...]:
    """Refuse a declared or evident time series. Return a note if the user insists."""
    if (sign := _declared(estimator, X) or _seen(X, targets)) is None:
        return ()
    if allow_repeats:
        return (f"{sign}. As you insisted, the rows count as independent draws.",)
    n = len(targets)
    length = -(-n // _STRETCHES)
    raise Question(
        f"{sign}, so the rows seem to be a time series. A random split would fit on each held-out "
        "row's neighbours, and flatter the model. Hold out whole stretches of time, each much "
        f"longer than the rows' memory: with rows in time order, group=np.arange({n}) // {length}, "
        "or for a metric that is no mean over rows, that as cluster, with "
        f"largest={length}. The bound then covers such stretches, and not a future that differs.",
        {"The rows are independent all the same": {"allow_repeats": True}},
    )


def _declared(estimator: Any, X: Any) -> str | None:
    for _, value in settings_of(estimator):
        names = (kind.__name__ for kind in type(value).__mro__)
        if hasattr(value, "split") and any(map(_IN_TIME.search, names)):
            return f"The estimator validates with {type(value).__name__}"
    if hasattr(X, "iloc"):
        levels = map(X.index.get_level_values, range(X.index.nlevels))
        if any(level.inferred_type.startswith(("date", "period", "timedelta")) for level in levels):
            return "X is indexed by time"
    return None


def _seen(X: Any, targets: Array) -> str | None:
    """Look for columns that wander: near the next row's value, far from a later one's, no trend.

    For independent rows, either of the two is the nearer as often as the other. Sorting them only
    gives some columns a trend, or divides the rows into stretches that share a label.
    """
    if sparse.issparse(X) or len(targets) <= 2 * _FAR:
        return None
    rows = np.arange(min(len(targets), _MOST_ROWS))
    columns = [*_columns(take_rows(X, rows)), targets[rows]]
    starts = rows[: -2 * _FAR : 3]
    for codes in filter(_is_sorted_label, map(level_codes, columns)):
        starts = starts[codes[starts] == codes[starts + 2 * _FAR]]
    varied = [c.astype(np.float64) for c in columns if c.dtype.kind in "iuf" and _seldom_ties(c)]
    wandering = sum(_wanders(column, starts) for column in varied)
    if wandering < 2 or 2 * wandering <= len(varied):
        return None
    return f"In {wandering} of {len(varied)} columns of numbers, each row follows the one before"


def _columns(X: Any) -> list[Array]:
    if names := column_names(X)[:_MOST_COLUMNS]:
        return [column for name in names if (column := np.asarray(X[name])).ndim == 1]
    return list(as_matrix(X).T[:_MOST_COLUMNS])


def _is_sorted_label(codes: Array) -> bool:
    """Whether a column's values repeat, and each fills one stretch of rows."""
    changes = np.count_nonzero(np.diff(codes))
    return bool(changes == codes.max() and 2 * changes < len(codes))


def _seldom_ties(column: Array) -> bool:
    return bool(np.mean(column[1:] == column[:-1]) < 0.5 and len(np.unique(column)) > 2 * _FAR)


def _wanders(column: FloatArray, starts: Array) -> bool:
    with np.errstate(invalid="ignore", over="ignore"):
        near, far = (np.diff(column[starts + lag * np.c_[:3]], axis=0) for lag in (1, _FAR))
        # A trend makes successive steps go the same way, where a random walk's do half the time.
        steady = max(np.count_nonzero(first * second > 0) for first, second in (near, far))
        gains = np.abs(far[0]) - np.abs(near[0])
    nearer, farther = np.count_nonzero(gains > 0), np.count_nonzero(gains < 0)
    is_plain = nearer > _LEAST_NEARER * (nearer + farther) and steady < _MOST_STEADY * len(starts)
    return bool(is_plain and special.betainc(nearer, farther + 1, 0.5) < FALSE_ALARM / 2)
