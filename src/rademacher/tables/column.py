"""One column of a user's table. It is read as labels or as numbers, as its role asks."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rademacher.core.arrays import Array, BoolArray, FloatArray, IntArray
from rademacher.core.errors import InputError, quote
from rademacher.core.flags import option
from rademacher.core.options import Bounds
from rademacher.tables import cells
from rademacher.tables.cells import Notation

# A column of scores spoilt by "error" and "timeout" has few distinct words; prose has many.
MOST_STRAY_WORDS = 3
_FIRST_LABELS = 1000
LOOSE_VALUES = "the input"
"""The source of a list or array that is in no table."""


@dataclass(frozen=True, eq=False)
class Origin:
    """Where rows came from, to name a place in them as their owner would."""

    source: str
    unit: str = "row"
    positions: Sequence[int] | Array | None = None
    """Each row's number in the file. None counts rows from 0, as Python does."""
    files: Array | None = None
    """Each row's file, if they come from several."""
    is_written: bool = False
    """Whether the cells are all text, as in CSV, and so have no types of their own."""

    def row(self, row: int) -> str:
        """Return "line 7"."""
        return f"{self.unit} {row if self.positions is None else self.positions[row]}"

    def place(self, row: int, column: str | None = None) -> str:
        """Return "results.csv, line 7, column 'a'"."""
        where = f"{self.source if self.files is None else self.files[row]}, {self.row(row)}"
        return where if column is None else f"{where}, column {quote(column)}"

    def take(self, rows: IntArray) -> "Origin":
        """Return the origin of some rows."""
        files = None if self.files is None else self.files[rows]
        if isinstance(self.positions, range):
            return replace(self, positions=self.positions.start + rows, files=files)
        positions = rows if self.positions is None else np.asarray(self.positions)[rows]
        return replace(self, positions=positions, files=files)


class CellError(InputError):
    """A bad cell. Of several in one part, the one in the earliest row is reported."""

    row = 0


def earliest_fault(reads: Iterable[Callable[[], Any]]) -> list[Any]:
    """Read several columns, raising the fault in the earliest row, as smaller parts would."""
    results, faults = [], []
    for read in reads:
        try:
            results.append(read())
        except CellError as fault:
            faults.append(fault)
    if faults:
        raise min(faults, key=lambda fault: fault.row)
    return results


class Coded(NamedTuple):
    """Labels as `levels[codes]`, with the levels in order of first appearance."""

    codes: IntArray
    levels: pl.Series

    def label(self, row: int) -> str:
        """Return one row's label. One of several columns has slashes between its parts."""
        return self.levels[int(self.codes[row])].replace("\0", "/")

    def labels(self) -> pl.Series:
        """Return every row's label."""
        return self.levels.gather(self.codes)

    def take(self, rows: Array | slice) -> "Coded":
        """Return some rows, with the same levels."""
        return Coded(self.codes[rows], self.levels)


def encode(labels: Iterable[str] | pl.Series) -> Coded:
    """Number labels in order of first appearance."""
    text = labels if isinstance(labels, pl.Series) else pl.Series(list(labels), dtype=pl.String)
    if _are_distinct(text):
        return Coded(np.arange(len(text)), text)
    levels = text.unique(maintain_order=True)
    codes = text.replace_strict(levels, pl.int_range(len(levels), eager=True))
    return Coded(codes.cast(pl.Int64).to_numpy(), levels)


def _are_distinct(labels: pl.Series) -> bool:
    """Whether no two hashes are equal. Sorting them takes far less memory than numbering ids."""
    if labels.head(_FIRST_LABELS).n_unique() < min(len(labels), _FIRST_LABELS):
        return False
    hashes = np.sort(labels.hash().to_numpy())
    return bool((hashes[1:] != hashes[:-1]).all())


class _Parsed(NamedTuple):
    numbers: Array
    unreadable: Any = np.False_
    """Marks the cells that are no number and no gap."""
    has_percent: bool = False


@dataclass(frozen=True, eq=False)
class Column:
    """Typed values or text. A bad cell is an error only once `numbers` is called."""

    name: str
    values: Array | pl.Series
    origin: Origin
    notation: Notation | None = None
    """How numbers are written, as the whole file settled it. None leaves it to these cells."""

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: IntArray, origin: Origin) -> "Column":
        """Return some rows as a column of the table that `origin` describes."""
        return replace(self, values=self.values[rows], origin=origin)

    def error(self, row: int, problem: str) -> CellError:
        """Return the error for one cell."""
        error = CellError(f"{self.origin.place(row, self.name)}: {problem}")
        error.row = row
        return error

    def refuse(self, is_bad: BoolArray | pl.Series, problem: str | Callable[[str], str]) -> None:
        """Raise the error for the first marked cell. A function gives the problem of its text."""
        if is_bad.any():
            row = int(np.asarray(is_bad).argmax())
            raise self.error(row, problem if isinstance(problem, str) else problem(self.label(row)))

    def verbatim(self) -> Array:
        """Return the cells as they were stored: typed values, or text with its padding."""
        values = self.values
        if not isinstance(values, pl.Series):
            return values
        if self.origin.is_written:
            return values.fill_null("").to_numpy()
        if values.dtype.is_float() or (self._typed_numbers is not None and not values.has_nulls()):
            return values.to_numpy()
        try:
            return np.fromiter(values.to_list(), dtype=object, count=len(values))
        except (ValueError, OverflowError, pl.exceptions.PanicException):
            raise InputError(
                f"Column {quote(self.name)} of {self.origin.source} holds a {values.dtype} that is "
                "out of range. Correct it, or leave the column out."
            ) from None

    @cached_property
    def _typed_numbers(self) -> Array | None:
        """The column, if it is stored as numbers or booleans."""
        values = self.values
        if not isinstance(values, pl.Series):
            return values if values.dtype.kind in "biuf" else None
        if not (values.dtype.is_integer() or values.dtype.is_float() or values.dtype == pl.Boolean):
            return None
        return (values.cast(pl.Float64) if values.has_nulls() else values).to_numpy()

    @property
    def is_typed_text(self) -> bool:
        """Whether the cells may be text, whose numbers then depend on a notation."""
        if isinstance(self.values, pl.Series):
            return self.values.dtype in (pl.String, pl.Categorical, pl.Enum)
        return self.values.dtype.kind in "OU"

    def whole_numbers(self) -> Array | None:
        """Return the column, uncopied, if it is stored as integers or booleans with no gaps."""
        numbers = self._typed_numbers
        return numbers if numbers is not None and numbers.dtype.kind in "biu" else None

    def plain_pieces(self) -> list[Array] | None:
        """Return the column in runs, uncopied, if it is all numbers that need no closer look."""
        values = self.values
        if not isinstance(values, pl.Series):
            return [values] if values.dtype.kind in "biuf" else None
        if values.has_nulls():
            return None
        if values.dtype.is_integer() or values.dtype.is_float() or values.dtype == pl.Boolean:
            return [chunk.to_numpy() for chunk in values.get_chunks()]
        notation = self.notation
        if notation is None or notation.mark != "." or notation.doubts_integers:
            return None
        return None if self.plain_numbers is None else [self.plain_numbers]

    @cached_property
    def text(self) -> pl.Series:
        """Each cell's stripped text, "" where it is empty. 3, 3.0 and "3" are one label."""
        values = self.values
        if not isinstance(values, pl.Series) and values.dtype.kind in "iu":
            values = pl.Series(values.astype(values.dtype.name, copy=False))
        if isinstance(values, pl.Series) and (self.is_typed_text or values.dtype.is_integer()):
            return values.cast(pl.String).str.strip_chars().fill_null("")
        stored = self.verbatim()
        if stored.dtype.kind in "bf":
            distinct, codes = np.unique(stored, return_inverse=True)
            return pl.Series(list(map(cells.spell, distinct.tolist())), dtype=pl.String)[codes]
        return pl.Series(list(map(cells.spell, stored.tolist())), dtype=pl.String)

    @cached_property
    def coded(self) -> Coded:
        """The labels as integer codes and their levels."""
        values = self.values
        if isinstance(values, pl.Series) and values.dtype.is_integer() and not values.has_nulls():
            codes, levels = encode(values)
            return Coded(codes, levels.cast(pl.String))
        return encode(self.text)

    def refuse_levels(self, is_bad: pl.Series, problem: str | Callable[[str], str]) -> None:
        """Refuse the first cell whose label is one of the marked levels of `coded`."""
        if is_bad.any():
            self.refuse(is_bad.gather(self.coded.codes), problem)

    def labels(self) -> Array:
        """Return `text` as an array."""
        return self.text.to_numpy()

    def label(self, row: int) -> str:
        """Return one cell's stripped text."""
        return self.take(np.array([row]), self.origin).text[0]

    @cached_property
    def plain_numbers(self) -> FloatArray | None:
        """The numbers, if every cell is empty or is text such as -1.5e3, with a decimal point."""
        if not isinstance(self.values, pl.Series) or self.values.dtype != pl.String:
            return None
        numbers = self.values.cast(pl.Float64, strict=False)
        return numbers.to_numpy() if numbers.null_count() == self.values.null_count() else None

    @cached_property
    def _parsed(self) -> _Parsed:
        if self._typed_numbers is not None:
            return _Parsed(self._typed_numbers)
        notation = self.notation or cells.notation_of(self.text, frozenset(), cells.POINT)
        has_point = notation.mark == "." and not notation.doubts_integers
        if has_point and self.plain_numbers is not None:
            return _Parsed(self.plain_numbers)

        # polars reads the plain numbers, and each distinct other cell is read by the notation.
        text = self.text
        plain = text.str.replace(",", ".", literal=True) if notation.mark == "," else text
        numbers = plain.cast(pl.Float64, strict=False)
        is_odd = numbers.is_null()
        if not has_point:
            doubtful = cells.BARE_INTEGER if notation.doubts_integers else r"\."
            is_odd |= text.str.contains(doubtful)
        codes, levels = encode(text.filter(is_odd))
        read = [notation.value(level) for level in levels]
        values, odd = numbers.to_numpy().copy(), is_odd.to_numpy()
        values[odd] = np.array(read, dtype=np.float64)[codes]
        unreadable = np.zeros(len(values), dtype=bool)
        unreadable[odd] = np.array([value is None for value in read], dtype=bool)[codes]
        return _Parsed(values, unreadable, any(level.endswith("%") for level in levels))

    @cached_property
    def is_text(self) -> bool:
        """Whether this holds words, as opposed to numbers with a few bad cells."""
        if self._typed_numbers is not None or self.is_empty:
            return False
        if isinstance(self.values, pl.Series) and (
            self.values.dtype.is_temporal() or self.values.dtype.is_nested()
        ):
            return True
        numbers, unreadable, _ = self._parsed
        if not unreadable.any():
            return False
        words = self.text.filter(unreadable).unique(maintain_order=True)
        if any(map(cells.is_value, words[:MOST_STRAY_WORDS])):
            return False
        numeric = np.count_nonzero(~np.isnan(numbers))
        mostly_words = numeric < np.count_nonzero(unreadable) and len(words) > MOST_STRAY_WORDS
        return bool(numeric == 0 or mostly_words)

    @property
    def is_empty(self) -> bool:
        """Whether no cell holds anything."""
        if self._typed_numbers is not None:
            return bool(np.isnan(self._typed_numbers).all())
        if isinstance(self.values, pl.Series) and not self.is_typed_text:
            return self.values.null_count() == len(self)
        return not (len(self) and cells.spell(self.values[0])) and (self.text == "").all()

    @property
    def is_numeric(self) -> bool:
        """Whether `numbers` would succeed."""
        return not self.is_text and not self._bad_cells().any()

    @property
    def has_percent(self) -> bool:
        """Whether some cell ends in a percent sign, and so was divided by 100."""
        return self._parsed.has_percent

    def readable_numbers(self) -> FloatArray:
        """Return the numbers, with NaN for any cell that is empty or is none."""
        return self._parsed.numbers.astype(np.float64, copy=False)

    def finite_numbers(self) -> FloatArray:
        """Return the numbers, without the gaps and bad cells."""
        values = self.readable_numbers()
        return values[np.isfinite(values)]

    def gaps(self) -> BoolArray:
        """Mark the cells that are empty, or say NA or the like."""
        return np.isnan(self._parsed.numbers) & ~self._parsed.unreadable

    def _bad_cells(self) -> BoolArray:
        return np.isinf(self._parsed.numbers) | self._parsed.unreadable

    def numbers(self) -> FloatArray:
        """Return the cells as finite numbers, with NaN where they are empty. Do not edit them."""
        self.refuse(self._bad_cells(), lambda cell: f"{quote(cell)} {self._why_bad(cell)}.")
        return self.readable_numbers()

    def _why_bad(self, cell: str) -> str:
        if any(unicodedata.category(character) == "Sc" for character in cell):
            return "has a currency sign. Save the whole column as plain numbers, in one currency"
        if not np.isfinite(list(cells.readings(cell).values()) or np.inf).all():
            return (
                "is not a finite number. Correct the cell, empty it, or leave the column out. If "
                "it marks a gap, edit the input so that every such cell is empty or NA"
            )
        if self.notation is not None and self.notation.is_declared:
            mark = self.notation.mark
            return f"is not written with the decimal mark '{mark}'. Check {option('decimal')}"
        return (
            "leaves a doubt whether numbers such as 1.234 or 1,234 here have a decimal mark or "
            f"a thousands separator. Name the decimal mark with {option('decimal', '.')} or "
            f"{option('decimal', ',')}"
        )

    def complete_numbers(self) -> FloatArray:
        """Return `numbers`, refusing an empty cell too."""

        def problem(cell: str) -> str:
            where = option("where", f"{self.name}!={cell}")
            how = "" if self.origin.source == LOOSE_VALUES else f" with {where}"
            return (
                f"the value is missing. Fill it in, or leave out such rows{how}; the answer is "
                "then about the other rows only."
            )

        return earliest_fault([self.numbers, partial(self.refuse, self.gaps(), problem)])[0]

    def numbers_within(self, bounds: Bounds, problem: Callable[[str], str]) -> FloatArray:
        """Return `numbers`, refusing one outside a range with the `problem` of its text."""
        values = self.readable_numbers()
        is_outside = ((values < bounds[0]) | (values > bounds[1])) & np.isfinite(values)
        return earliest_fault([self.numbers, partial(self.refuse, is_outside, problem)])[0]
