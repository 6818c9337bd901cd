"""How many patterns a class with two values can make, and the guarantees that follow.

Rows are i.i.d., and the class is fixed beforehand. A count holds on any examples at all, and is
never read off the sample. docs/proofs/growth.md has the proofs.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rademacher.classes.base import Builtin, FunctionClass, as_builtin
from rademacher.classes.foreign import Foreign
from rademacher.complexity.deviation import gap_spends
from rademacher.core import checks
from rademacher.core.arrays import Array
from rademacher.core.budget import Budget, Ledger
from rademacher.core.errors import InputError, counted
from rademacher.core.result import Result
from rademacher.core.view import Sheet, View
from rademacher.inequalities import hypergeometric

LogPatterns = Callable[[int], float]

_UNION = "the patterns on the sample and its ghost, twice over"
_LARGEST_SHOWN = math.log(1e12)
# The search gives up after this many operations on 64-bit words, which is about a second.
_MOST_WORK = 2 * 10**8
_WORK_PER_CALL = 2_000


@dataclass(frozen=True, kw_only=True, repr=False)
class Growth(Result):
    """How many patterns a class with two values can make.

    Attributes
    ----------
    vc_dimension
        A bound on the most examples that the class can label in every way, or None if only the
        count is known. For a table, it is the most rows found that its columns label in every
        way: a fact about this sample, which no guarantee uses.
    vc_at_most
        The same, unless the search of a table was cut short. The truth is then between the two.
    is_table
        Whether those two describe a table's own rows.
    assumptions
        What a class of your own claims, and the package takes on trust.
    function_class
        The class, in words.
    n
        The number of examples.

    Examples
    --------
    >>> thresholds = rd.growth(rd.Thresholds([0.1, 0.5, 0.9]))
    >>> thresholds.vc_dimension, round(thresholds.log_patterns(99), 3)
    (1, 4.605)
    """

    function_class: str
    n: int
    vc_dimension: int | None
    vc_at_most: int | None
    is_table: bool
    assumptions: tuple[str, ...]
    _count: LogPatterns

    def log_patterns(self, m: int) -> float:
        """Bound the natural log of the number of patterns on any m examples."""
        m = checks.count(m, "m")
        return min(self._count(m), m * math.log(2))

    def view(self) -> View:
        """Say how rich a class is, and how its patterns grow."""
        sizes = sorted({*(10**power for power in range(7)), self.n})
        records = [{"m": m, "log_patterns": self.log_patterns(m)} for m in sizes]
        rows = [(f"{m:,}", _written(self.log_patterns(m))) for m in sizes]
        patterns = f"at most {_written(self.log_patterns(self.n))} on {counted(self.n, 'example')}"
        caveat = "A table's VC dimension describes this sample, and no guarantee uses it."
        return View(
            f"Class: {self.function_class}",
            [("VC dimension", self._dimension()), ("Patterns", patterns)],
            [Sheet("Wherever the examples lie.", ("Examples", "Patterns, at most"), rows)],
            [*self.assumptions, caveat] if self.is_table else self.assumptions,
            records,
        )

    def _dimension(self) -> str:
        if self.vc_dimension is None:
            return "not known"
        if not self.is_table:
            return f"at most {self.vc_dimension:,}"
        if self.vc_dimension == self.vc_at_most:
            return f"{self.vc_dimension}, on these rows"
        return f"{self.vc_dimension} to {self.vc_at_most} on these rows; the search was cut short"

    def draw(self, ax: Any) -> None:
        sizes = np.unique(np.geomspace(1, max(self.n, 100), 60).round().astype(int))
        bits = [self.log_patterns(m) / math.log(2) for m in sizes]
        ax.plot(sizes, bits, label="This class, at most")
        ax.plot(sizes, sizes, linestyle="--", label="Every labelling")
        ax.set(xscale="log", ylim=(0, 1.25 * max(*bits, 1)))
        # Figures do not typeset mathematics, which a log axis uses by default.
        ax.xaxis.set_major_formatter(lambda size, _: f"{size:,.7g}")
        ax.xaxis.set_minor_formatter(lambda *_: "")
        ax.set(xlabel="Examples", ylabel="Patterns (bits)")
        ax.set_title(f"Growth of {self.function_class}")
        ax.legend(loc="lower right")


def growth(function_class: FunctionClass) -> Growth:
    """Return a class's VC dimension, and a bound on its patterns on any number of examples.

    Parameters
    ----------
    function_class
        A class with two values. One of your own sets `binary = True` and `vc_dimension`.

    Returns
    -------
    Growth
        The `vc_dimension`, and `log_patterns(m)` for any m.

    Examples
    --------
    >>> rd.growth(rd.Intervals([0.1, 0.5, 0.9])).vc_dimension
    2
    >>> rd.growth(rd.Finite([[0, 0, 1, 1], [0, 1, 0, 1]], bounds=(0, 1))).vc_dimension
    2
    """
    family = as_builtin(function_class)
    count, table = require_count(family), family.table()
    found = at_most = family.vc_dimension
    if table is not None:
        found, at_most = table_vc_dimension(table == table.max())
    return Growth(
        function_class=family.label,
        n=family.n,
        vc_dimension=found,
        vc_at_most=at_most,
        is_table=table is not None,
        assumptions=family.assumptions,
        _count=count,
    )


def has_count(family: Builtin) -> bool:
    """Whether the class takes two values, and bounds its patterns on any examples."""
    return (
        family.bounds is not None
        and family.is_two_valued()
        and family.log_patterns(family.n) is not None
    )


def require_count(family: Builtin, way_out: str = "Use monte_carlo() instead.") -> LogPatterns:
    """Return the log of the class's count, as a function of the number of examples."""
    if not has_count(family):
        claims = "; one of your own sets binary = True and vc_dimension"
        raise InputError(
            f"There is no count of patterns for {family.label}. That needs a class that takes only "
            f"the two ends of its declared bounds{claims if isinstance(family, Foreign) else ''}. "
            f"{way_out}"
        )
    return partial(_known_count, family)


def _known_count(family: Builtin, m: int) -> float:
    count = family.log_patterns(m)
    if count is None:
        raise InputError(f"There is no count of patterns for {family.label} on {m:,} examples.")
    return count


def growth_deviation(
    log_patterns: LogPatterns, n: int, statement: str, budget: Budget, *, span: float, sides: int
) -> tuple[float, Ledger]:
    """Return the largest gap between the hypergeometric limit and a sample mean, and its ledger.

    Every function takes two values, `span` apart. Swapping them keeps the count, and gives the
    other side. Derived here.
    """
    nats = hypergeometric.union_nats(n, log_patterns)
    paid = [side.paying(nats, _UNION) for side in budget.split(*[1] * sides)]
    spends = gap_spends(paid, hypergeometric.INEQUALITY)
    gap = hypergeometric.largest_gap(n, nats=spends[0].total_nats)
    return span * gap, budget.ledger(statement, *spends)


def rule_limit(errors: int, n: int, ledger: Ledger) -> float:
    """Bound the true error of any rule with that many errors, given a one-sided growth ledger.

    It fails only on the event that the deviation has already paid for.
    """
    (spend,) = ledger.spends
    return hypergeometric.limit_at(errors, n, nats=spend.total_nats)


def _written(log_count: float) -> str:
    """Write a count in full, or rounded up to two digits."""
    if log_count > _LARGEST_SHOWN:
        power, fraction = divmod(log_count / math.log(10), 1)
        return f"{math.ceil(10 ** (1 + fraction)) / 10}e{power:.0f}"
    # The count is whole, so only the error of the logarithm is forgiven.
    return f"{math.floor(math.exp(log_count) * (1 + 1e-13)):,}"


def table_vc_dimension(is_high: Array, *, most_work: int = _MOST_WORK) -> tuple[int, int]:
    """Return the most rows found that the columns shatter, and the most that there can be.

    The two are equal unless the search ran out of work. It goes depth first over sets of rows,
    and holds the columns that agree on those rows as one bitset, a cell.
    """
    packed = np.packbits(is_high, axis=0)
    distinct = list({column.tobytes(): index for index, column in enumerate(packed.T)}.values())
    columns = is_high[:, distinct]
    # A row and its complement split the columns alike.
    rows = np.unique(_bitsets(columns ^ columns[:, :1]), axis=0)
    ceiling = min(len(distinct).bit_length() - 1, len(rows))
    record = work = 0

    def extend(cells: Array, candidates: Array, depth: int) -> None:
        nonlocal record, work
        record = max(record, depth)
        # To beat the record, both halves of each cell must have columns for the rows to come.
        least = 2 ** (record - depth)
        for cell in cells:
            work += candidates.size + _WORK_PER_CALL
            inside = np.bitwise_count(candidates & cell).sum(axis=1)
            size = int(np.bitwise_count(cell).sum())
            candidates = candidates[(inside >= least) & (size - inside >= least)]
            if not len(candidates):
                return
        for index, row in enumerate(candidates):
            if record == ceiling or work > most_work or depth + len(candidates) - index <= record:
                return
            extend(np.concatenate([cells & row, cells & ~row]), candidates[index + 1 :], depth + 1)

    extend(_bitsets(np.ones((1, len(distinct)), dtype=bool)), rows, 0)
    return record, ceiling if work > most_work else record


def _bitsets(rows: Array) -> Array:
    padded = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 64)))
    return np.ascontiguousarray(np.packbits(padded, axis=1)).view(np.uint64)
