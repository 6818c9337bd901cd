"""Callers' data frames, dicts of columns, records and arrays, as tables."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from rademacher.core.arrays import Array, numeric_array, plain_tensors
from rademacher.core.errors import InputError, quote
from rademacher.core.scores import Scores
from rademacher.tables.batch import UNNAMED_INDEX, Batch, check_size
from rademacher.tables.column import LOOSE_VALUES, Column, Origin
from rademacher.tables.options import is_series

_FLAT_TYPES = {str, int, float, bool, list, type(None)}
DEEPEST = 32


def is_frame(data: object) -> bool:
    """Whether data is a frame of named columns, without importing any frame library."""
    return hasattr(type(data), "columns") and not isinstance(data, Batch)


def is_labelled(data: object) -> bool:
    """Whether data has named columns."""
    return isinstance(data, Batch | Mapping) or is_frame(data) or _as_named(data) is not None


def _as_named(data: Any) -> Mapping[object, Any] | Sequence[Any] | None:
    """Return a series or a record array as a dict of columns, and a list of dicts as it is."""
    if _is_pandas(data) or isinstance(data, pl.Series):
        return {"score" if data.name is None or data.name == "" else data.name: data}
    if isinstance(data, np.ndarray) and data.dtype.names:
        return {name: data[name] for name in data.dtype.names}
    is_records = isinstance(data, list | tuple) and data and isinstance(data[0], Mapping)
    return data if is_records else None


def is_tensor(data: object) -> bool:
    """Whether data is a torch tensor, without importing torch."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(data, torch.Tensor)


def as_table(data: Any) -> Batch:
    """Return a data frame, anything else with named columns, or a 2-D array as a Batch."""
    if isinstance(data, Batch):
        return data
    if isinstance(data, str | os.PathLike):
        raise InputError(f"{quote(data)} looks like a path. Load the file first: rd.read(path).")
    if isinstance(named := _as_named(data) or data, Mapping):
        kind = "array" if isinstance(data, np.ndarray) else "series"
        origin = Origin("the dict" if named is data else f"the {kind}")
        columns = [Column(str(name), _vector(own, name), origin) for name, own in named.items()]
        return _with_index(common_index(named), columns, origin)
    if _as_named(data):
        return from_records(data, Origin("the list"))
    if is_frame(data):
        return from_frame(data, Origin("the data frame"))
    origin = Origin("the array")
    array = numeric_array(plain_array(data), "scores", ndim=2)
    return Batch(origin, [Column(str(j), values, origin) for j, values in enumerate(array.T)])


def as_column(values: Any, name: str) -> Column:
    """Return a list, a 1-D array or a series as a Column."""
    if isinstance(values, Column):
        return values
    column = Column(name, _vector(values, name), Origin(LOOSE_VALUES))
    if not len(column):
        raise InputError(f"{name} is empty.")
    return column


def common_index(inputs: Mapping[Any, Any]) -> Any:
    """Return the pandas index of named inputs whose rows are paired, or None if none has one.

    Rows are paired by position, so indexes that differ are refused.
    """
    indexes = list(_indexes(inputs))
    for name, index in indexes[1:]:
        if not index.equals(indexes[0][1]):
            raise InputError(
                f"{quote(indexes[0][0])} and {quote(name)} have different indexes, so their rows "
                "may be different examples. Align them in one pandas.DataFrame, or call "
                ".to_numpy() on them to pair them by position."
            )
    return indexes[0][1] if indexes else None


def require_in_order(data: Any, options: Mapping[str, Any]) -> None:
    """Refuse an option whose pandas index lists the rows of `data` in another order."""
    for name, index in _indexes(options):
        rows, own = list(map(str, _row_labels(data))), list(map(str, index))
        if own != rows and set(own) == set(rows):
            raise InputError(
                f"The index of {name} is in another order than the scores' ids or row numbers, so "
                "their rows may be different examples. Once its values are in the order of the "
                "scores, call .to_numpy() on it to pair them by position."
            )


def _row_labels(data: Any) -> Iterable[object]:
    if isinstance(data, Scores):
        return range(data.n) if data.ids is None else data.ids
    if is_series(data):
        return iter(data.index)
    return data if isinstance(data, Mapping) else ()  # A dict of accuracies has a key for each.


def _indexes(inputs: Mapping[Any, Any]) -> Iterator[tuple[object, Any]]:
    for name, values in inputs.items():
        if isinstance(values, Mapping):
            yield from _indexes(values)
        elif is_series(values):
            yield name, values.index


def from_frame(data: Any, origin: Origin) -> Batch:
    """Return a frame as a Batch, with a pandas index among its columns."""
    if isinstance(data, pl.DataFrame):
        named = list(leaves(data.schema))
        flat = data.select(each.alias(str(j)) for j, (_, each) in enumerate(named))
        pairs = zip(named, flat, strict=True)
        return Batch(origin, [Column(name, values, origin) for (name, _), values in pairs])

    import narwhals as nw

    try:
        frame = nw.from_native(data, eager_only=True)
    except TypeError:
        raise InputError(
            f"A {type(data).__name__} cannot be read as it is. If it is lazy, collect it first."
        ) from None
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"Give each column of the data frame its own name. {error}") from None
    columns = [Column(str(own.name).strip(), _values(own), origin) for own in frame.iter_columns()]
    return _with_index(nw.maybe_get_index(frame), columns, origin)


def _with_index(index: Any, columns: list[Column], origin: Origin) -> Batch:
    levels = index_columns(index, origin, {column.name for column in columns})
    return Batch(origin, [*levels, *columns], index=tuple(level.name for level in levels))


def leaves(
    types: Mapping[str, Any], struct: pl.Expr | None = None, prefix: str = ""
) -> Iterator[tuple[str, pl.Expr]]:
    """Yield each polars column's name and expression, with a struct's fields as "struct.field"."""
    for j, (name, dtype) in enumerate(types.items()):
        # By position, since polars takes some names for patterns.
        column = pl.nth(j) if struct is None else struct.struct.field(str(j))
        if isinstance(dtype, pl.Struct):
            column = column.struct.rename_fields([str(k) for k in range(len(dtype.fields))])
            yield from leaves(dtype.to_schema(), column, f"{prefix}{name.strip()}.")
        else:
            yield prefix + name.strip(), column


def from_records(records: Sequence[object], origin: Origin) -> Batch:
    """Return the table whose columns are the dicts' keys. A key that a row lacks leaves a gap."""
    rows: list[dict[str, object]] = []
    try:
        for record in records:
            rows.append(flattened(record))
    except ValueError as error:
        raise InputError(f"{origin.place(len(rows))}: {error}. Correct that row.") from None
    names = dict.fromkeys(name for row in rows for name in row)
    check_size(origin.source, len(rows), len(names))
    return Batch(origin, [Column(n, cell_array([r.get(n) for r in rows]), origin) for n in names])


def flattened(record: object, depth: int = 1) -> dict[str, object]:
    """Return a dict with nested keys joined by dots, or raise a ValueError that says why not."""
    if not isinstance(record, Mapping):
        raise ValueError("this is not an object")
    if depth > DEEPEST:
        raise ValueError(f"objects are nested more than {DEEPEST} deep")
    if set(map(type, record)) <= {str} and set(map(type, record.values())) <= _FLAT_TYPES:
        return dict(record)
    pairs: list[tuple[str, object]] = []
    for key, value in record.items():
        if isinstance(value, dict):
            pairs += ((f"{key}.{k}", v) for k, v in flattened(value, depth + 1).items())
        else:
            pairs.append((str(key), value))
    return without_repeats(pairs)


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return pairs as a dict, or raise a ValueError if that would lose one."""
    record = dict(pairs)
    if len(record) < len(pairs):
        key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise ValueError(f"the key {quote(key)} is repeated")
    return record


def cell_array(values: Sequence[object]) -> Array:
    """Return cells as floats if they all are, or else as objects, which keep integers exact."""
    kinds = set(map(type, values))
    if any(hasattr(kind, "ndim") for kind in kinds):  # Scalars of NumPy or torch.
        values = [v.item() if getattr(v, "ndim", 1) == 0 else v for v in values]  # type: ignore[attr-defined]
    cells = np.fromiter(values, dtype=object, count=len(values))
    return cells.astype(np.float64) if kinds <= {float, type(None)} else cells


def index_columns(index: Any, origin: Origin, taken: set[str]) -> list[Column]:
    """Return the levels of a pandas index as columns, unless it only numbers the rows."""
    if index is None or (index.name is None and type(index) is sys.modules["pandas"].RangeIndex):
        return []
    columns = []
    for level, name in enumerate(index.names):
        if name is None:
            name = f"(index {level})" if level else UNNAMED_INDEX
        if str(name) not in taken:
            labels = index.get_level_values(level).to_series()
            columns.append(Column(str(name), _vector(labels, name), origin))
    return columns


def _values(series: Any) -> Array | pl.Series:
    """Return a narwhals series as numbers, Arrow text, or objects with None where it is null."""
    native = series.to_native()
    is_text = _is_pandas(native) and native.dtype.name in ("str", "string")
    if is_text and native.dtype.storage == "pyarrow":
        return pl.Series(native.array.__arrow_array__())
    nulls = series.is_null().to_numpy()
    if not nulls.any() and (series.dtype.is_numeric() or series.dtype.is_boolean()):
        return series.to_numpy()
    values = np.fromiter(series.to_list(), dtype=object, count=len(series))
    values[nulls] = None
    return values.astype(np.float64) if series.dtype.is_float() else values


def _is_pandas(values: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(values, pandas.Series)


def _vector(values: Any, name: object) -> Array:
    if _is_pandas(values) and values.hasnans:
        return values.astype(object).where(values.notna(), None).to_numpy()
    try:
        array = np.asarray(plain_array(values))
    except (TypeError, ValueError, RuntimeError):
        array = np.empty(())
    if array.ndim != 1:
        raise InputError(f"Column {quote(name)} must be a flat list, with one value per example.")
    return array


def plain_array(data: Any) -> Any:
    """Return a tensor or a masked array as a NumPy array, and anything else as it is."""
    data = plain_tensors(data)
    return np.ma.filled(data.astype(np.float64), np.nan) if np.ma.isMaskedArray(data) else data
