"""One column of a file, with the spelling and type that a model was fitted on."""

import math
import re
from typing import Any

import numpy as np

from rademacher.core.arrays import Array, BoolArray
from rademacher.core.errors import InputError, counted, listing, quote
from rademacher.tables import cells
from rademacher.tables.column import Column
from rademacher.tables.vocabulary import Expected

_GAP_WORDS = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None"}
_NUMBER_WORDS = {"true", "false", "inf", "infinity"}
_INTEGER = re.compile(r"[+-]?[0-9]{1,30}")


def as_feature(column: Column, expected: Expected) -> tuple[Array, list[str]]:
    """Return the column as the model takes it, and notes."""
    match expected.kind:
        case "numbers":
            return _plain_numbers(column), []
        case "text":
            return _documents(column), []
        case "unused":
            return column.verbatim(), []
    return _categories(column, expected)


def _plain_numbers(column: Column) -> Array:
    """Return numbers, refusing words and percentages: only the user knows how they were coded."""
    written = column.verbatim()
    if written.dtype.kind in "iuf":
        column.numbers()
        return written
    codes, levels = column.coded
    for code, level in enumerate(levels):
        if level.endswith("%") or (level[:1].isalpha() and not _names_a_number(level)):
            row = int(np.argmax(codes == code))
            raise InputError(
                f"{_cell(column, row)} is not a plain number, and the model was fitted on numbers "
                "here. Write the column as it was for fitting."
            )
    return column.numbers()


def _names_a_number(word: str) -> bool:
    return word.casefold() in _NUMBER_WORDS or any(map(math.isnan, cells.readings(word).values()))


def as_target(model: Any, column: Column) -> Array:
    """Return y: the model's own classes where it has them, and numbers otherwise."""
    if not hasattr(model, "classes_"):
        _plain_numbers(column)
        return column.complete_numbers()
    classes = np.asarray(model.classes_)
    places = {label: place for place, label in enumerate(classes.tolist())}
    found = [places.get(value) for value in _values(column, classes)]
    if None in found:
        raise InputError(
            f"{_cell(column, found.index(None))} is not among the model's classes, "
            f"{_some(classes)}. Write labels as they were for fitting."
        )
    return classes[np.array(found)]


def _documents(column: Column) -> Array:
    written = column.verbatim()
    for row, value in enumerate(written.tolist()):
        if not isinstance(value, str):
            raise InputError(
                f"{_cell(column, row)} is not text, and the model was fitted on text here. "
                'Save the column as strings, with "" for a gap.'
            )
    return written


def _categories(column: Column, expected: Expected) -> tuple[Array, list[str]]:
    categories = expected.categories
    assert categories is not None
    known, values = set(categories.tolist()), _values(column, categories)
    is_known = np.array([value in known for value in values])
    gap_words = _GAP_WORDS if column.origin.is_written else ()
    is_gap = ~is_known & np.array([value is None or value in gap_words for value in values])
    is_new = ~is_known & ~is_gap
    _refuse_unclear_gaps(column, expected, values, is_gap)

    name = f"{column.origin.source}, column {quote(column.name)}"
    if is_new.any() and not is_known.any():
        raise InputError(
            f"{name}: the model knows none of these values, such as "
            f"{_shown(values[int(is_new.argmax())])}. It was fitted on {_some(categories)}. "
            "Write the column as it was for fitting."
        )
    is_refused = is_new if expected.gaps else ~is_known
    if expected.is_closed and is_refused.any():
        raise InputError(
            f"{_cell(column, int(is_refused.argmax()))} is not among the model's categories, "
            f"{_some(categories)}. Write it as it was for fitting, or fit an encoder that allows "
            "unknown values (handle_unknown)."
        )
    notes = []
    if is_new.any():
        notes.append(
            f"{name}: the model does not know the value in {counted(int(is_new.sum()), 'row')}, "
            f"such as {_shown(values[int(is_new.argmax())])}."
        )
    if words := sorted({values[row] for row in np.flatnonzero(is_gap) if values[row]}):
        notes.append(f"{name}: read {listing([quote(word) for word in words])} as a gap.")
    array = np.fromiter(values, dtype=object, count=len(values))
    array[is_gap] = expected.gap
    return _narrowed(array, categories.dtype), notes


def _refuse_unclear_gaps(
    column: Column, expected: Expected, values: list[Any], is_gap: BoolArray
) -> None:
    if len(expected.gaps) > 1 and is_gap.any():
        raise InputError(
            f"{column.origin.place(int(is_gap.argmax()), column.name)}: the model tells None from "
            "NaN, and a file cannot say which this gap is. Call certify_model from Python."
        )
    if column.origin.is_written and expected.gaps and "" in values:
        row = values.index("")
        if not is_gap[row]:
            raise InputError(
                f"{column.origin.place(row, column.name)}: the model tells empty text from a gap, "
                "and this cell could be either. Save the table as Parquet."
            )


def _values(column: Column, categories: Array) -> list[Any]:
    """Return the cells in the type of the categories, with None for what is plainly a gap."""
    written, known = column.verbatim().tolist(), set(categories.tolist())
    if not column.origin.is_written:
        for row, value in enumerate(written):
            if isinstance(value, list | dict | np.ndarray):
                raise InputError(f"{_cell(column, row)} holds several values. Give it one.")
        return [None if isinstance(v, float) and math.isnan(v) else v for v in written]
    if known and all(isinstance(value, int | float | np.number | np.bool_) for value in known):
        return _numeric_values(column, categories)
    stripped = column.labels().tolist()
    return stripped if known.isdisjoint(written) and not known.isdisjoint(stripped) else written


def _numeric_values(column: Column, categories: Array) -> list[Any]:
    """Read integers exactly, and the short spelling of a float32 as that float32."""
    known = categories.tolist()
    floats = [float(value) for value in known if isinstance(value, float | np.floating)]
    with np.errstate(over="ignore"):
        narrow = {
            float(str(np.float32(value))): value
            for value in floats
            if float(np.float32(value)) == value and (value % 1 or categories.dtype == np.float32)
        }
    own = narrow | {value: value for value in known}
    values: list[Any] = []
    for label, number in zip(column.labels(), _plain_numbers(column).tolist(), strict=True):
        value = int(label) if not floats and _INTEGER.fullmatch(label) else number
        values.append(None if math.isnan(number) else own.get(value, value))
    return values


def _narrowed(values: Array, dtype: np.dtype[Any]) -> Array:
    """Return objects in the encoder's numeric type, or else as floats, if no value changes."""
    for candidate in (dtype, np.dtype(np.float64)) if dtype.kind in "biuf" else ():
        try:
            narrowed = values.astype(candidate)
        except (ValueError, TypeError, OverflowError):
            continue
        both_gaps = (narrowed != narrowed) & (values != values)
        if ((narrowed.astype(object) == values) | both_gaps).all():
            return narrowed
    return values


def _cell(column: Column, row: int) -> str:
    (value,) = column.verbatim()[row : row + 1].tolist()
    shown = "an empty cell" if not cells.spell(value) else _shown(value)
    return f"{column.origin.place(row, column.name)}: {shown}"


def _shown(value: object) -> str:
    """Quote only text, so that "1" and 1 look different."""
    return str(value) if isinstance(value, int | float) else quote(value)


def _some(categories: Array) -> str:
    return listing([_shown(value) for value in categories.tolist()]) or "gaps alone"
