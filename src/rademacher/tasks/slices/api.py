"""Find where a model is worst, allowing for the whole search."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any, Literal

import numpy as np

from rademacher.core import checks
from rademacher.core.arrays import BoolArray, FloatArray
from rademacher.core.budget import Budget
from rademacher.core.errors import InputError, counted, outside_range, quote
from rademacher.core.flags import option
from rademacher.core.options import DEFAULT_BOUNDS, DEFAULT_DELTA, Better, Bounds
from rademacher.core.scores import Provenance
from rademacher.core.units import Units
from rademacher.inference.design import INDEPENDENT
from rademacher.io.open import open_table, read_examples
from rademacher.tables import cells
from rademacher.tables.batch import Batch
from rademacher.tables.column import Column
from rademacher.tables.declarations import (
    ASSUMED_RANGE,
    require_direction,
    require_range,
    require_whole,
)
from rademacher.tables.frames import as_column, as_table, common_index, is_frame, plain_array
from rademacher.tables.independence import check_loose_values
from rademacher.tables.options import EXAMPLE_OPTIONS, ReadOptions, as_names, takes
from rademacher.tables.repeats import require_distinct_index
from rademacher.tables.table import LogFacts
from rademacher.tables.units import in_percent, unit_of
from rademacher.tasks.slices import conditions, spellings
from rademacher.tasks.slices.result import Detectable, Finding, Slices, Term
from rademacher.tasks.slices.search import CertifiedSlice, SliceSearch

MOST_DEPTH = 4
MOST_FINDINGS = 100
MOST_COLUMN_SETS = 20_000
MOST_ROW_VISITS = 2 * 10**9
MOST_CELLS = 20_000_000
MOST_CELLS_IN_A_SET = 5_000_000

_ASSUMPTIONS = (
    INDEPENDENT.assumption,
    "The model, the columns and the depth were fixed before these scores were seen.",
)


@takes(EXAMPLE_OPTIONS)
def slices(
    scores: object,
    features: object = None,
    *,
    score: str | None = None,
    by: str | Sequence[str] | None = None,
    depth: int = 2,
    better: Better | None = None,
    bounds: Bounds | None = None,
    delta: float = DEFAULT_DELTA,
    categorical: str | Sequence[str] = (),
    top: int = 10,
    gate: bool = False,
    **options: Any,
) -> Slices:
    """Find slices whose true mean score is worse than the rest's, each with an interval.

    The findings all hold together. Rows must be i.i.d., and the columns and the depth fixed before
    the scores were seen. docs/guides/slices.md says what is searched; docs/proofs/slices.md has the
    proof.

    Parameters
    ----------
    scores : array-like, path or data frame
        One score per example. Or a table, with `score` and `by`.
    features : data frame, dict of columns or array, optional
        The columns to slice by, in the same rows. An array's are named x0, x1 and so on.
    score : str, optional
        The table's column of scores.
    by : str or sequence of str, optional
        The table's columns to slice by.
    depth : int, default 2
        The most columns in one rule, up to 4.
    better : {"higher", "lower"}, optional
        Which way is better. By default, higher, where the score's name leaves no doubt.
    bounds : (float, float), default (0, 1)
        The range that a score can take, known beforehand. Costs and losses need it.
    delta : float, default 0.05
        The chance that any finding or interval is wrong.
    categorical : str or sequence of str, optional
        Columns to read as labels, even if they look like numbers.
    top : int, default 10
        The most findings to return, up to 100.
    gate : bool, default False
        Require that nothing is found: set `verdict`, `gates` and `exit_status`. A pass does not
        prove that no slice is worse.
    **options
        How to read the table, such as `where`. An id or a pandas index that shows repeated
        examples is refused, unless `allow_repeats`.

    Returns
    -------
    Slices
        The findings, worst first, and about how bad a slice had to be to be found.

    Raises
    ------
    InputError
        If a score is missing or out of bounds, a column cannot be read, or the search is too large.

    Examples
    --------
    >>> import rademacher as rd
    >>> correct = [1] * 90 + [0] * 10 + [1] * 40 + [0] * 60
    >>> result = rd.slices(correct, {"region": ["EU"] * 100 + ["SA"] * 100}, gate=True)
    >>> result.findings[0].rule, result.verdict
    ('region = SA', 'fail')
    """
    delta = checks.delta(delta)
    depth = checks.count(depth, "depth", most=MOST_DEPTH)
    top = checks.count(top, "top", most=MOST_FINDINGS)
    reading = ReadOptions(**options)
    if features is None:
        scores, features, log = _from_table(scores, score, as_names(by), reading)
        if log is not None and gate:
            require_whole(log.provenance)
        if log is not None and score == "score":
            score, better = log.provenance.score, better or log.better
    else:
        unused = reading.given() | {"score": score, "by": by, "allow_repeats": None}
        checks.unused("with features, only with a table", **unused)
    direction = checks.choice("higher" if better is None else better, "better", Better)
    units = Units(checks.bounds(DEFAULT_BOUNDS if bounds is None else bounds), direction)
    table = _feature_table(features)
    columns = [column for column in table.columns if column.name not in table.index]
    if not columns:
        raise InputError(f"{table.source} has no column to slice by.")
    depth = min(depth, len(columns))
    _check_work(table.n, len(columns), depth)
    values = _scores(scores, table.n, units)
    name = score or getattr(scores, "name", None)
    has_range = bounds is not None or not (values % 1).any()
    provenance = Provenance(
        score=str(name) if name else None,
        has_direction=better is not None or not name,
        has_range=has_range,
    )
    require_direction(provenance, (), is_gate=gate, needs_range=True)
    require_range(units.better, has_range)
    index = common_index({"scores": scores, "features": features})
    rows = [as_column(values, "scores"), *columns]
    repeats = require_distinct_index(index, rows, allow_repeats=reading.allow_repeats)
    if by is None:
        repeats += check_loose_values(values, index, reading)
    named = categorical if isinstance(categorical, list | tuple | set) else [categorical]
    labelled = {_feature_name(table, name) for name in named}
    merged = {
        column.name: pair
        for column in columns
        if column.name not in labelled and not column.is_text
        if (pair := spellings.merged_labels(column))
    }

    search = SliceSearch(np.clip(units.losses(values), 0.0, 1.0), len(columns), Budget(delta))
    fewest = search.fewest_rows
    binned = [
        _binned(column, column.name in labelled, merged.get(column.name), fewest)
        for column in columns
    ]
    names = tuple(column.name for column in columns)
    blocks = conditions.blocks(binned, depth)
    _check_cells(blocks, names)
    findings = [_finding(found, columns, values, units) for found in search.run(blocks, top=top)]
    findings.sort(key=lambda finding: abs(finding.estimate - units.worst))

    notes = [*table.notes, *repeats]
    notes += [
        f"Read {quote(name)} as labels, since it holds both {quote(one)} and {quote(other)}. "
        "If they are the same, write them alike."
        for name, (one, other) in merged.items()
    ]
    notes += [
        f"No value of {quote(name)} has enough rows to be a finding."
        for name, column in zip(names, binned, strict=True)
        if not column.conditions
    ]
    if not search.is_complete:
        is_full = len(findings) == top
        more = f"Raise {option('top')} to see more." if is_full else "Others were borderline."
        notes.append(f"The search stopped at {counted(len(findings), 'finding')}. {more}")
    verdict: Literal["pass", "fail"] = "fail" if findings else "pass"
    return Slices(
        findings=tuple(findings),
        overall=_mean(values),
        detectable=tuple(
            Detectable(size, None if loss is None else _score_of(loss, units))
            for size, loss in search.detectable()
        ),
        searched=search.searched,
        columns=names,
        depth=depth,
        better=units.better,
        bounds=units.bounds,
        verdict=verdict if gate else None,
        _is_complete=search.is_complete,
        _score_name=getattr(scores, "name", None),
        n=table.n,
        delta=delta,
        method="exact",
        guarantee="proved",
        assumptions=_ASSUMPTIONS if has_range else (*_ASSUMPTIONS, ASSUMED_RANGE),
        notes=tuple(notes),
        ledger=(search.ledger,),
    )


def _from_table(
    data: object, score: str | None, by: Sequence[str], reading: ReadOptions
) -> tuple[Column, Batch, LogFacts | None]:
    if score is None or not by:
        raise InputError("features must be given, unless score and by name the columns of a table.")
    opened = open_table(data, reading)
    table = read_examples(opened, reading, score=str(score), used=by)
    scores, columns = table.column(str(score)), list(dict.fromkeys(map(table.column, by)))
    if scores in columns:
        raise InputError(
            f"{quote(score)} is the score, so it cannot also be given to {option('by')}."
        )
    return scores, replace(table, columns=columns), opened.log


def _feature_table(features: Any) -> Batch:
    if isinstance(features, Batch | Mapping | str | PathLike) or is_frame(features):
        return as_table(features)
    array = (
        plain_array(features) if hasattr(features, "shape") else np.array(features, dtype=object)
    )
    if len(array.shape) == 1:
        return as_table({getattr(array, "name", None) or "x0": array})
    if np.asanyarray(array).ndim != 2:
        raise InputError("features must be a data frame, a dict of columns or a dense 2-D array.")
    return as_table({f"x{j}": values for j, values in enumerate(np.asanyarray(array).T)})


def _feature_name(table: Batch, name: object) -> str:
    try:
        return table.column(str(name)).name
    except InputError as error:
        raise InputError(
            f"{option('categorical')} must name a column to slice by. Of those, {error}"
        ) from None


def _scores(scores: object, n: int, units: Units) -> FloatArray:
    column = as_column(scores, "scores")
    if len(column) != n:
        raise InputError(
            f"There are {counted(len(column), 'score')} and {counted(n, 'row')} of features. "
            "Give one of each per example."
        )
    values = column.complete_numbers()
    low, high = units.bounds
    outside = (values < low) | (values > high)
    if outside.any():
        row = int(outside.argmax())
        raise InputError(
            f"{column.origin.place(row, column.name)}: {outside_range(values[row], (low, high))}."
        )
    return values


def _binned(
    column: Column, is_declared: bool, merged: tuple[str, str] | None, fewest: int
) -> conditions.Binned:
    if merged is not None:
        pool = spellings.label_pool(column, merged[0])
        return conditions.of_labels(column.coded, fewest=fewest, pool=pool)
    if is_declared or column.is_text:
        return conditions.of_labels(column.coded, fewest=fewest)
    try:
        numbers = column.numbers()
    except InputError as error:
        raise InputError(
            f"{error} If the column holds labels, name it in {option('categorical')}."
        ) from None
    return conditions.of_numbers(numbers, partial(_words_in, column))


def _words_in(column: Column, rows: BoolArray) -> str:
    codes, levels = column.coded
    words = sorted({levels[code] for code in np.unique(codes[rows]).tolist()})
    return " or ".join(words) if any(map(str.isalpha, words)) else ""


def _check_work(n: int, width: int, depth: int) -> None:
    sets = sum(math.comb(width, size) for size in range(1, depth + 1))
    if sets > MOST_COLUMN_SETS or sets * n > MOST_ROW_VISITS:
        raise InputError(
            f"{width:,} columns at depth {depth} make {sets:,} sets of columns, each of "
            f"{counted(n, 'row')}. The limits are {MOST_COLUMN_SETS:,} sets and "
            f"{MOST_ROW_VISITS:,} sets times rows. Use fewer columns or a smaller depth."
        )


def _check_cells(blocks: Sequence[conditions.ColumnSet], names: Sequence[str]) -> None:
    total = sum(block.cells for block in blocks)
    largest = max(blocks, key=lambda block: block.cells, default=None)
    if largest is not None and (total > MOST_CELLS or largest.cells > MOST_CELLS_IN_A_SET):
        which = " with ".join(quote(names[j]) for j in largest.positions)
        raise InputError(
            f"The search has {total:,} combinations of values, {largest.cells:,} of them from "
            f"{which}. The limits are {MOST_CELLS:,} in all and {MOST_CELLS_IN_A_SET:,} from one "
            "set of columns. Use fewer columns, coarser labels or a smaller depth."
        )


def _finding(
    found: CertifiedSlice, columns: Sequence[Column], values: FloatArray, units: Units
) -> Finding:
    terms = tuple(Term(columns[j].name, each.relation, each.value) for j, each in found.rule)
    row = np.array([found.rows.argmax()])
    examples = [columns[j].take(row, columns[j].origin) for j, _ in found.rule]
    low, high = units.interval(np.array(found.least), np.array(found.most))
    return Finding(
        rule=" and ".join(map(_written, terms, examples)),
        n=int(found.rows.sum()),
        estimate=_mean(values[found.rows]),
        low=float(low),
        high=float(high),
        rest=_mean(values[~found.rows]),
        terms=terms,
    )


def _written(term: Term, example: Column) -> str:
    """Write a term as the input does, going by one cell that meets it."""
    if term.relation == "missing":
        return f"{term.column} is missing"
    value = cells.spell(term.value)
    if not isinstance(term.value, str | None):
        if term.relation == "=":
            value = example.label(0)
        elif unit_of(example) == "%":
            value = in_percent(term.value)
    return f"{term.column} {term.relation} {repr(value) if ' and ' in value else value}"


def _mean(values: FloatArray) -> float:
    """Return a mean whose rounding does not depend on the order of the rows."""
    return float(np.sort(values).mean())


def _score_of(loss: float, units: Units) -> float:
    low, high = units.bounds
    return high - units.span * loss if units.better == "higher" else low + units.span * loss
