"""Callers' data frames, dicts of columns and arrays, as tables."""

import os
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from rademacher.core.arrays import Array, numeric_array
from rademacher.core.errors import InputError, quote
from rademacher.core.table import Column, Origin, Table

UNNAMED_INDEX = "(index)"


def is_frame(data: object) -> bool:
    """Whether data is a frame of named columns, without importing any frame library."""
    return hasattr(type(data), "columns") and not isinstance(data, Table)


def as_table(data: Any) -> Table:
    """Return a data frame, a dict of columns or a 2-D array as a Table."""
    if isinstance(data, Table):
        return data
    if isinstance(data, str | os.PathLike):
        raise InputError(f"{quote(data)} looks like a path. Load the file first: rd.read(path).")
    if isinstance(data, Mapping):
        return _from_mapping(data)
    if is_frame(data):
        return from_frame(data, Origin("the data frame"))
    origin = Origin("the array")
    array = numeric_array(_unmasked(data), "scores", ndim=2)
    return Table(origin, [Column(str(j), values, origin) for j, values in enumerate(array.T)])


def as_column(values: Any, name: str) -> Column:
    """Return a list, a 1-D array or a series as a Column."""
    if isinstance(values, Column):
        return values
    column = Column(name, _vector(values, name), Origin("the input"))
    if not len(column):
        raise InputError(f"{name} is empty.")
    return column


def from_frame(data: Any, origin: Origin) -> Table:
    """Return a frame as a Table, with a pandas index among its columns."""
    import narwhals as nw

    try:
        frame = nw.from_native(data, eager_only=True)
    except TypeError:
        raise InputError(
            f"A {type(data).__name__} cannot be read as it is. If it is lazy, collect it first."
        ) from None
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"Give each column of the data frame its own name. {error}") from None
    columns = [
        Column(str(series.name).strip(), _values(series), origin) for series in frame.iter_columns()
    ]
    index = _index_columns(nw.maybe_get_index(frame), origin, {column.name for column in columns})
    return Table(origin, [*index, *columns], index=tuple(column.name for column in index))


def _index_columns(index: Any, origin: Origin, taken: set[str]) -> list[Column]:
    if index is None or (
        index.name is None and isinstance(index, sys.modules["pandas"].RangeIndex)
    ):
        return []
    columns = []
    for level, name in enumerate(index.names):
        if name is None:
            name = f"(index {level})" if level else UNNAMED_INDEX
        if str(name) not in taken:
            labels = index.get_level_values(level).to_series()
            columns.append(Column(str(name), _vector(labels, name), origin))
    return columns


def _values(series: Any) -> Array:
    """Return a narwhals series as numbers, or as objects with None where it is null."""
    nulls = series.is_null().to_numpy()
    if not nulls.any() and (series.dtype.is_numeric() or series.dtype.is_boolean()):
        return series.to_numpy()
    values = np.fromiter(series.to_list(), dtype=object, count=len(series))
    values[nulls] = None
    return values.astype(np.float64) if series.dtype.is_float() else values


def _from_mapping(data: Mapping[object, Any]) -> Table:
    origin = Origin("the dict")
    columns = [Column(str(name), _vector(values, name), origin) for name, values in data.items()]
    indexes = [(name, v.index) for name, v in data.items() if _is_pandas(v)]
    for name, index in indexes[1:]:
        if not index.equals(indexes[0][1]):
            raise InputError(
                f"The series {quote(indexes[0][0])} and {quote(name)} have different indexes, so "
                "their rows may be different examples. Align them with pandas.DataFrame(data)."
            )
    named = _index_columns(indexes[0][1], origin, set(map(str, data))) if indexes else []
    return Table(origin, [*named, *columns], index=tuple(column.name for column in named))


def _is_pandas(values: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(values, pandas.Series)


def _vector(values: Any, name: object) -> Array:
    if _is_pandas(values) and values.hasnans:
        return values.astype(object).where(values.notna(), None).to_numpy()
    try:
        array = np.asarray(_unmasked(values))
    except (TypeError, ValueError):
        array = np.empty(())
    if array.ndim != 1:
        raise InputError(f"Column {quote(name)} must be a flat list, with one value per example.")
    return array


def _unmasked(data: Any) -> Any:
    return np.ma.filled(data.astype(np.float64), np.nan) if np.ma.isMaskedArray(data) else data
