"""Arrays that were passed where an option names a column, joined to the table as columns."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rademacher.core.errors import InputError, counted
from rademacher.tables.batch import Batch
from rademacher.tables.column import Column
from rademacher.tables.frames import as_column, as_table, common_index, is_labelled, plain_array
from rademacher.tables.options import COLUMN_OPTIONS, ReadOptions, is_array, is_series


def array_options(options: ReadOptions) -> dict[str, Any]:
    """Return the options that were given as arrays."""
    arrays = {name: value for name in COLUMN_OPTIONS if is_array(value := getattr(options, name))}
    return arrays | ({"group": options.group} if is_series(options.group) else {})


def with_arrays(data: Any, options: ReadOptions) -> tuple[Batch, ReadOptions]:
    """Return what a caller holds as a table, and options that name only its columns."""
    arrays = array_options(options)
    table = as_table(data if is_labelled(data) or not arrays else by_number(data))
    groups = options.group if isinstance(options.group, tuple) else ()
    if len(groups) == table.n > 2 and not set(groups) <= set(table.names):
        arrays["group"] = groups
    if not arrays:
        return table, options
    common_index({"the scores": data, **arrays})
    columns, names = list(table.columns), dict[str, Any]()
    for option, values in arrays.items():
        name = option if option not in table.names else f"({option})"
        names[option] = name
        if option in ("per", "proxy") and (isinstance(values, Mapping) or np.ndim(values) == 2):
            columns += _one_for_each(table, name, values)
        else:
            columns.append(_fitted(table, name, values))
    return replace(table, columns=columns), replace(options, **names)


def as_one_row(data: Any) -> Any:
    """Return {name: accuracy} as a table of one row, and anything else as it is."""
    if isinstance(data, Mapping) and not any(is_array(v) and np.ndim(v) for v in data.values()):
        return {name: [value] for name, value in data.items()}
    return data


def own_name(option_column: str, candidate: str) -> str:
    """Name the column that holds one candidate's own values of an option."""
    return f"{option_column} of {candidate}"


def own_columns(table: Batch, option_column: str) -> tuple[str, ...]:
    """Return each candidate's own column of an option, if the option was given as a table."""
    present = set(table.names)
    if option_column in present:
        return ()
    return tuple(own for each in table.names if (own := own_name(option_column, each)) in present)


def by_number(data: Any) -> dict[str, Any]:
    """Return a vector or a matrix, whose cells may be text, as columns named 0, 1 and so on."""
    array = np.asarray(plain_array(data))
    if array.ndim not in (1, 2):
        raise InputError(f"The scores must have one row per example; their shape is {array.shape}.")
    return {str(j): values for j, values in enumerate(array.reshape(len(array), -1).T)}


def _fitted(table: Batch, name: str, values: Any) -> Column:
    column = as_column(values, name)
    if len(column) != table.n:
        raise InputError(
            f"{name} has {counted(len(column), 'value')}, and {table.source} has "
            f"{counted(table.n, 'row')}. Give one value for each row."
        )
    return replace(column, origin=table.origin)


def _one_for_each(table: Batch, name: str, values: Any) -> list[Column]:
    own = as_table(values)
    given = [each for each in own.names if each not in own.index]
    candidates = given if is_labelled(values) else [n for n in table.names if n not in table.index]
    if len(given) != len(candidates) or not set(candidates) <= set(table.names):
        raise InputError(f"As a table, {name} needs the same columns as {table.source}.")
    return [
        _fitted(table, own_name(name, candidate), own.column(source).verbatim())
        for candidate, source in zip(candidates, given, strict=True)
    ]
