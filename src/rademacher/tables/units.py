"""Values that carry a unit, which is percent or seconds, and the limits that are set on them."""

import re
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from functools import partial
from typing import Literal

import numpy as np
import polars as pl

from rademacher.core import checks
from rademacher.core.arrays import FloatArray
from rademacher.core.errors import InputError, quote
from rademacher.core.flags import option
from rademacher.tables.column import Column, earliest_fault

Unit = Literal["%", "s"]

_NUMBER_AND_UNIT = r"^[+-]?[0-9][0-9.,]*\s*([^0-9\s.,%+-]{1,12})$"
_DURATIONS = (timedelta, np.timedelta64)
_SECOND = np.timedelta64(1, "s")
_WITH_UNIT = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?)\s*(%|s|ms|us|ns)")
_EXPONENTS = {"%": 0, "s": 0, "ms": -3, "us": -6, "ns": -9}

Limit = tuple[float, Unit | None]


def unit_of(column: Column) -> Unit | None:
    """Return the unit of a column's first cell, which `measured` holds the others to."""
    values = column.values
    if isinstance(values, pl.Series):
        is_duration = values.dtype == pl.Duration
    elif values.dtype == object:
        is_duration = isinstance(next((v for v in values if v is not None), None), _DURATIONS)
    else:
        is_duration = values.dtype.kind == "m"
    if is_duration:
        return "s"
    return "%" if column.is_typed_text and column.label(0).endswith("%") else None


def measured(column: Column, unit: Unit | None) -> FloatArray:
    """Return a column's numbers in its unit, so that 95% is 95, refusing gaps and other units."""
    if unit == "s":
        return replace(column, values=_seconds(column)).complete_numbers()
    if not column.is_typed_text:
        return column.complete_numbers()
    bare = replace(column, values=column.text.str.strip_suffix("%")) if unit else column
    reads = partial(_refuse_other_units, column, unit), bare.complete_numbers
    return earliest_fault(reads)[1]


def _seconds(column: Column) -> FloatArray:
    values = column.values.to_numpy() if isinstance(column.values, pl.Series) else column.values
    if values.dtype.kind == "m":
        if np.datetime_data(values.dtype)[0] in ("generic", "Y", "M"):
            raise InputError(
                f"Column {quote(column.name)} is of {values.dtype}, which has no fixed length in "
                "seconds. Pass it as numbers, with .astype(float)."
            )
        return values / _SECOND
    seconds = np.full(len(values), np.nan)
    for row, value in enumerate(values):
        if isinstance(value, _DURATIONS):
            second = timedelta(seconds=1) if isinstance(value, timedelta) else _SECOND
            seconds[row] = value / second
        elif value is not None:
            raise column.error(row, f"{quote(value)} is not a duration, as the first value is.")
    return seconds


def _refuse_other_units(column: Column, unit: Unit | None) -> None:
    if unit is None and column.is_numeric and not column.has_percent:
        return
    text = column.text
    is_read = ~np.isnan(column.readable_numbers())
    is_mixed = is_read & (text.str.ends_with("%").to_numpy() != (unit == "%"))
    has_word = ~is_read & text.str.contains(_NUMBER_AND_UNIT).to_numpy()
    if not (is_wrong := is_mixed | has_word).any():
        return
    row = int(is_wrong.argmax())
    if is_mixed[row]:
        problem = (
            f"has {'no' if unit else 'a'} percent sign, unlike the column's first value. Write "
            "every value in percent, with the sign, or every value without it"
        )
    else:
        word = re.sub(_NUMBER_AND_UNIT, r"\1", text[row])
        problem = (
            f"is text, because of the unit {quote(word)}. Convert the column to one unit, and "
            "write the numbers alone"
        )
    raise column.error(row, f"{quote(text[row])} {problem}.")


def in_percent(fraction: float) -> str:
    """Return 0.071 as "7.1%", which reads back as the very same float."""
    return f"{Decimal(repr(fraction)).scaleb(2).normalize():f}%"


def limit_of(require: float | str | timedelta, keyword: str = "require") -> Limit:
    """Return the value and unit of 80, "80%", "500ms" or a timedelta."""
    if isinstance(require, timedelta):
        return require / timedelta(seconds=1), "s"
    if not isinstance(require, str):
        return checks.number(require, keyword), None
    if (parts := _WITH_UNIT.fullmatch(require.strip())) is None:
        raise InputError(
            f"{keyword} must be a number, or one such as 80%, 2s or 500ms, not {quote(require)}."
        )
    value = float(Decimal(parts[1]).scaleb(_EXPONENTS[parts[2]]))
    return checks.number(value, keyword), "%" if parts[2] == "%" else "s"


def check_unit(limit: Limit, column: str, unit: Unit | None, keyword: str = "require") -> None:
    """Refuse a limit that could be read in two ways, since the wrong one can pass a gate."""
    value, given = limit
    if given == unit or value == 0:
        return
    name, number = quote(column), f"{value:.15g}"
    if unit is None:
        raise InputError(
            f"Column {name} holds plain numbers, whose unit is not known. Give "
            f"{option(keyword)} as a plain number, on the same scale as the column."
        )
    if unit == "s":
        raise InputError(
            f"Column {name} holds durations, so the limit needs a unit of time, as in "
            f"{option(keyword, number + 's')} or {option(keyword, number + 'ms')}."
        )
    raise InputError(
        f"Column {name} is in percent, so the limit needs a percent sign. Write "
        f"{option(keyword, number + '%')}, or {option(keyword, in_percent(value))} if {number} is "
        "a fraction."
    )
