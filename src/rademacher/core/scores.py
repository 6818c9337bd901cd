"""Scores of K candidates on the same n examples."""

import operator
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, InitVar, dataclass, field, replace
from functools import cached_property, partial, reduce
from typing import Any, TypeVar

import numpy as np

from rademacher.core import checks, matrix
from rademacher.core.arrays import Array, BoolArray, FloatArray, numeric_array
from rademacher.core.errors import InputError, counted, outside_range, quote
from rademacher.core.measure import Measure, Role
from rademacher.core.options import DEFAULT_BOUNDS, Better, Bounds
from rademacher.core.threads import in_order

# Small enough that a block's float64 temporaries stay in cache.
_BLOCK_CELLS = 2**18
# Tall enough that matrix products run at full speed on wide tables.
_FEWEST_BLOCK_ROWS = 512
_FIRST_ROWS = 16

_Sum = TypeVar("_Sum")


@dataclass(frozen=True, slots=True)
class Flaky:
    """The examples on which one candidate's repeats disagree. A gap disagrees with nothing."""

    name: str
    """The candidate."""
    count: int
    """How many examples are flaky."""
    repeated: int
    """How many have two or more scored repeats."""
    ids: tuple[str, ...]
    """The flaky examples' ids. The candidates share a limit of 100,000 equally."""


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """What the user or the input declared about some scores, and what was only assumed."""

    score: str | None = None
    """The name of the quantity that every candidate measures, if it has one."""
    has_direction: bool = True
    has_range: bool = True
    """Whether the range was declared, or every score was 0 or 1 before any averaging."""
    changes: tuple[str, ...] = ()
    """How the candidates' runs differ in the way that they were scored."""
    unscored_tasks: tuple[str, ...] = ()
    """The tasks that were left out, as they lack the score."""
    unread: tuple[str, ...] = ()
    """Why each log that was found and not read was left out."""
    is_logged: bool = False
    """Whether the scores come from logs, which must be read together to be compared."""
    limit: str | None = None
    """Words for a headline, if a harness ran only a stretch of an unshuffled data set."""
    reduce: str | None = None
    """How each example's repeats were asked to become one score, such as "pass@2"."""
    flaky: tuple[Flaky, ...] = ()
    """One entry for each candidate that has repeats."""
    has_uneven_tries: bool = False
    """Whether two candidates that scored an example differ in their number of tries at it."""
    passed_over: int = 0
    """Candidates that a judge scored, and that were then left out."""
    are_rows_checked: bool = False
    """Whether the rows have been through the check of independence."""


@dataclass(frozen=True, eq=False)
class Block:
    """Consecutive rows of a `Scores`, as `sum_blocks` gives them to a statistic."""

    start: int
    """The number of the first row."""
    _values: Array
    best_case: Array
    """The values, had gaps been given the best score."""
    companions: Mapping[Role, Array]

    def __len__(self) -> int:
        return len(self._values)

    @property
    def candidates(self) -> range:
        """The numbers of the columns."""
        return range(self._values.shape[1])

    @property
    def values(self) -> Array:
        """Every candidate's scores, in the type in which they are stored."""
        return np.asarray(self._values)

    def scores_of(self, candidate: int) -> Array:
        """Return one candidate's scores as they are stored, without reading the others'."""
        return self._values[:, candidate]

    def column(self, candidate: int, role: Role | None = None) -> FloatArray:
        """Return a candidate's scores as floats, or its companion, which all may share."""
        table = self._values if role is None else self.companions[role]
        return np.asarray(table[:, candidate if table.shape[1] > 1 else 0], dtype=np.float64)


def _sum_slab(
    statistic: Callable[[Block], Any],
    height: int,
    roles: Sequence[Role],
    first_row: int,
    *slabs: Array,
) -> Any:
    """Add up a statistic over slabs of the values, of the companions, and of any best case."""

    def of_block(start: int) -> Any:
        values, *others = (slab[start : start + height] for slab in slabs)
        best_case = others.pop() if len(others) > len(roles) else values
        companions = dict(zip(roles, others, strict=True))
        return statistic(Block(first_row + start, values, best_case, companions))

    rows, columns = slabs[0].shape
    return reduce(operator.add, in_order(of_block, range(0, rows, height), cells=rows * columns))


def equals(values: Array, number: float) -> BoolArray:
    """Compare exactly, without widening small integers to floats."""
    whole = values.dtype.kind in "biu" and number == int(number) and abs(number) < 2**53
    if whole and values.dtype == bool:
        values = values.view(np.uint8)
    return values == (int(number) if whole else np.float64(number))


def _first_outside(bounds: Bounds, start: int, values: Array) -> tuple[int, int, float] | None:
    """Return the row, the column and the value of the first cell that is not in the range."""
    (low, high), values = bounds, np.asarray(values)
    if low <= float(values.min()) and float(values.max()) <= high:
        return None
    wide = values.astype(np.float64)
    row, column = np.argwhere(~((wide >= low) & (wide <= high)))[0]
    return start + row, column, wide[row, column]


def _is_at_ends(bounds: Bounds, _start: int, values: Array) -> bool:
    """Whether every value is at one end of the range."""
    low, high = bounds
    # Real scores nearly always show themselves in the first rows.
    parts = map(np.asarray, (values[:_FIRST_ROWS], values))
    return all((equals(each, low) | equals(each, high)).all() for each in parts)


def _kept(data: Any, borrow: bool) -> Array:
    if borrow and matrix.is_lazy(data):
        return data
    values = numeric_array(data, "scores", ndim=2)
    if not borrow:
        values = values.copy(order="K")
        values.flags.writeable = False
    return values


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """An n by K table: one row per example, one column per candidate.

    Parameters
    ----------
    values : array of shape (n, K)
        The scores. They are copied, so a later change to the array has no effect.
    names : sequence of str, optional
        One for each column. By default, "0", "1" and so on.
    bounds : (float, float), default (0, 1)
        The range that any score could take: declared, and never read off the data. Where lower
        is better, only scores of 0 and 1 may leave it out.
    better : {"higher", "lower"}, default "higher"
        Which way is better.
    borrow : bool, default False
        Skip the copy, on a promise not to change the array.

    Examples
    --------
    >>> rd.Scores([[0.5, 2.0], [1.5, 3.0]], ["old", "new"], bounds=(0, 5), better="lower")
    Scores(2 rows, 2 candidates, from 0 to 5, lower is better)
    """

    values: Array
    names: Sequence[str] = ()
    _: KW_ONLY
    bounds: Bounds = DEFAULT_BOUNDS
    better: Better = "higher"
    notes: tuple[str, ...] = ()
    """Remarks on how the table was read, which results repeat."""
    grouped_by: str | None = None
    """The column whose groups were averaged into these rows."""
    dropped: int = 0
    """Examples left out because some candidate had no score for them."""
    filled: int = 0
    """Empty cells that were given the worst score."""
    best_case: Array | None = None
    """The values, had those cells been given the best score."""
    metric: str | None = None
    """Words for what a score is, such as "absolute error, clipped at a cap of 5"."""
    ids: Any = None
    """What names each row, if anything does."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Other names by which a candidate may be asked for, each with its own name."""
    measure: Measure = field(default_factory=Measure)
    """The metric and design that `rd.read` or `rd.evaluate` was asked for."""
    companions: Mapping[Role, Array] = field(default_factory=dict)
    """What that measure needs beside the values, each n by 1 or n by K."""
    provenance: Provenance = Provenance()
    """What was declared about the scores, and what was only assumed."""
    borrow: InitVar[bool] = False

    def __post_init__(self, borrow: bool) -> None:
        values = _kept(self.values, borrow)
        if self.best_case is not None:
            object.__setattr__(self, "best_case", _kept(self.best_case, borrow))
        names = tuple(map(str, self.names)) or tuple(map(str, range(values.shape[1])))
        object.__setattr__(self, "values", values)
        object.__setattr__(self, "names", names)
        is_range_assumed = self.bounds is DEFAULT_BOUNDS
        object.__setattr__(self, "bounds", checks.bounds(self.bounds))
        checks.choice(self.better, "better", Better)
        self._check_names()
        self._check_range()
        if is_range_assumed and not self.is_binary:
            object.__setattr__(self, "provenance", replace(self.provenance, has_range=False))

    def _check_names(self) -> None:
        if len(self.names) != self.values.shape[1]:
            raise InputError(
                f"There are {counted(len(self.names), 'name')} for "
                f"{counted(self.values.shape[1], 'column')}. Give one name per column."
            )
        name, uses = Counter(self.names).most_common(1)[0]
        if uses > 1:
            raise InputError(f"{uses} candidates are named {quote(name)}. Give each its own name.")

    def _check_range(self) -> None:
        outside = matrix.map_slabs(partial(_first_outside, self.bounds), self.values)
        if (found := next(filter(None, outside), None)) is None:
            return
        row, column, value = found
        problem = (
            outside_range(value, self.bounds)
            if np.isfinite(value)
            else f"{value} is not a score. Every value must be a finite number"
        )
        raise InputError(f"Row {row}, column {quote(self.names[column])}: {problem}.")

    @property
    def n(self) -> int:
        """The number of independent rows."""
        return len(self.values)

    @cached_property
    def is_binary(self) -> bool:
        """Whether every score is at one end of the range."""
        low, high = self.bounds
        if self.values.dtype.kind in "biu" and high - low == 1 and low == int(low):
            return True
        return all(matrix.map_slabs(partial(_is_at_ends, self.bounds), self.values))

    def with_gaps_at_best(self, name: str, *others: str) -> "Scores":
        """Return the scores with these candidates' gaps at the best score. Nothing is copied."""
        if self.best_case is None:
            return self
        named = {name, *others}
        is_named = np.array([each in named for each in self.names])
        values = matrix.mixed(self.values, self.best_case, is_named)
        return replace(self, values=values, borrow=True)

    def loaded(self) -> "Scores":
        """Return the scores as NumPy arrays in this process, for work that needs all the rows."""
        if not any(map(matrix.is_lazy, (self.values, self.best_case, *self.companions.values()))):
            return self
        return replace(
            self,
            values=np.asarray(self.values),
            best_case=None if self.best_case is None else np.asarray(self.best_case),
            companions={role: np.asarray(each) for role, each in self.companions.items()},
            borrow=True,
        )

    def sum_blocks(
        self, statistic: Callable[[Block], _Sum], *, columns: int = 0, reads: int = 0
    ) -> _Sum:
        """Add up, with + and in order, a statistic of each block of rows. Memory stays small.

        The statistic may run on another thread or machine, and twice. So it must be pure, and must
        not refer to the `Scores`, which would be sent along. It works on `columns` values of a row
        at once, and `reads` so many candidates in all. Both default to every candidate, and only
        set the height of a block.
        """
        count = len(self.names)
        height = max(_FEWEST_BLOCK_ROWS, _BLOCK_CELLS // (columns or count))
        arrays = [self.values, *self.companions.values()]
        if self.best_case is not None:
            arrays.append(self.best_case)
        of_slab = partial(_sum_slab, statistic, height, tuple(self.companions))
        share = min(reads or count, count) / count
        return reduce(operator.add, matrix.map_slabs(of_slab, *arrays, share=share))

    def __repr__(self) -> str:
        low, high = self.bounds
        return (
            f"Scores({counted(self.n, 'row')}, {counted(len(self.names), 'candidate')}, "
            f"from {low:g} to {high:g}, {self.better} is better)"
        )
