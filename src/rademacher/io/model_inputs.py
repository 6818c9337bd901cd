"""A table as the X and y that a fitted model expects."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from rademacher.core.arrays import Array
from rademacher.core.errors import InputError, counted, listing, quote
from rademacher.core.flags import option
from rademacher.io.logs.search import find_logs
from rademacher.io.open import open_table
from rademacher.io.spelling import as_feature, as_target
from rademacher.tables import identifiers, summaries
from rademacher.tables.batch import Batch
from rademacher.tables.options import ReadOptions
from rademacher.tables.shapes import refuse_folds, refuse_tallies
from rademacher.tables.table import Table
from rademacher.tables.vocabulary import Expected, Vocabulary

Names = Sequence[str | None]
"""The table's column for each of a model's inputs. None is one that it ignores and is not given."""


class ModelInputs(NamedTuple):
    """What a table gives a model. `design` has columns by option, and `spare` names the unused."""

    X: Any
    y: Array
    unlabelled: Any
    design: dict[str, Any]
    notes: tuple[str, ...]
    table: Table
    spare: list[str]


def is_logs(rows: Any) -> bool:
    """Whether rows is the path of evaluation logs, or several."""
    paths = rows if isinstance(rows, list | tuple | set) else [rows]
    names = [os.fsdecode(path) for path in paths if isinstance(path, str | os.PathLike)]
    return bool(names) and find_logs(names) is not None


def model_inputs(
    model: Any,
    vocabulary: Vocabulary,
    rows: Any,
    unlabelled: Any,
    reading: ReadOptions,
    *,
    target: str,
    exclude: Sequence[str],
    design: Mapping[str, str],
) -> ModelInputs:
    """Read a table of rows, and any table of unlabelled ones.

    `design` names the columns of strata or clusters, by option. `where` keeps rows of both tables,
    as the two must come from one distribution.
    """
    table = open_table(rows, reading)
    truth = table.head.column(target).name
    design = {role: table.head.column(name).name for role, name in design.items()}
    beside, found = list(design.values()), None
    if beside:
        # Such a column is a feature only if the model cannot do without it.
        with suppress(InputError):
            skipped = (target, *exclude, *beside)
            found = feature_names(vocabulary, table.head, exclude=skipped, id=reading.id)
    names, notes = found or feature_names(
        vocabulary, table.head, exclude=(target, *exclude), id=reading.id
    )
    ignored = {n for n, e in zip(names, vocabulary.columns, strict=False) if e.kind == "unused"}
    used = [name for name in names if name and name not in ignored]
    refuse_folds(table.head, reading)
    refuse_tallies(table.head, [truth, *used, *beside], reading)
    summaries.refuse_summary_row(table, [truth])
    batch = table.load(list(dict.fromkeys([truth, *used, *beside])))
    columns = {role: batch.column(name) for role, name in design.items()}
    for role, column in columns.items():
        identifiers.require_labels(column, "stratum" if role == "strata" else role)
    y = as_target(model, batch.column(truth))
    X, remarks = inputs_for(model, vocabulary, batch, names)
    notes += remarks
    if unlabelled is not None:
        fresh = open_table(unlabelled, reading).load(used)
        unlabelled, remarks = inputs_for(model, vocabulary, fresh, names)
        notes += remarks
    spare = [name for name in table.head.names if name not in (truth, *used, *beside)]
    return ModelInputs(X, y, unlabelled, columns, notes, table, spare)


def feature_names(
    vocabulary: Vocabulary, batch: Batch, *, exclude: Sequence[str], id: str | None = None
) -> tuple[Names, tuple[str, ...]]:
    """Choose columns by name if the model knows its own, and otherwise in file order; add notes."""
    skipped = {batch.column(name).name for name in exclude}
    if vocabulary.names is None:
        skipped |= {batch.column(id).name} if id else set()
        return _in_file_order(vocabulary, batch, skipped)
    names: list[str | None] = []
    for own, expected in zip(vocabulary.names, vocabulary.columns, strict=True):
        name = own.strip()
        if expected.kind == "unused":
            names.append(name if name in batch.names and name not in skipped else None)
            continue
        name = batch.column(name).name
        if name in skipped:
            raise InputError(f"The model takes {quote(name)} as a feature, so it must be kept.")
        if name in names:
            raise InputError(
                f"The model has two features that {batch.source} would both fill from "
                f"{quote(name)}. Add the missing column, or give certify_model X and y."
            )
        names.append(name)
    return names, ()


def _in_file_order(
    vocabulary: Vocabulary, batch: Batch, skipped: set[str]
) -> tuple[Names, tuple[str, ...]]:
    ids = identifiers.id_columns(batch, skipped, (-np.inf, np.inf))
    if vocabulary.is_flat:
        # Documents are as distinct as ids, so only a name marks an id here.
        ids = [column for column in ids if identifiers.names_an_id(column.name)]
    takes_text = any(expected.kind != "numbers" for expected in vocabulary.columns)
    rest = [column for column in batch.columns if column.name not in skipped]
    left_out = [c for c in rest if c in ids or (c.is_text and not takes_text)]
    names = [column.name for column in rest if column not in left_out]
    chosen, others = listing(list(map(quote, names))), listing([quote(c.name) for c in left_out])
    notes = (f"Left out of {batch.source} as ids or text: {others}.",) if left_out else ()
    if not names:
        raise InputError(" ".join([f"{batch.source} has no column to use as a feature.", *notes]))
    wanted = len(vocabulary.columns) or len(names)
    if wanted != len(names):
        advice = (
            f"Leave out the others with {option('exclude')}."
            if len(names) > wanted
            else "Add the rest."
        )
        count = (
            f"The model takes {counted(wanted, 'feature')}, and {batch.source} has "
            f"{len(names):,}: {chosen}."
        )
        raise InputError(" ".join([count, *notes, advice]))
    order = f"The model has no column names, so it was given these, in file order: {chosen}."
    return names, (*notes, order)


def inputs_for(
    model: Any, vocabulary: Vocabulary, batch: Batch, names: Names
) -> tuple[Any, tuple[str, ...]]:
    """Return X, in the kind of container that the model was fitted on, and notes."""
    import pandas as pd  # type: ignore[import-untyped, unused-ignore]

    arrays, notes = [], list(batch.notes)
    gaps: dict[int, list[str]] = {}
    expectations = vocabulary.columns or [Expected("numbers")] * len(names)
    for name, expected in zip(names, expectations, strict=True):
        if name is None or (expected.kind == "unused" and name not in batch.names):
            arrays.append(np.zeros(batch.n))
            continue
        values, remarks = as_feature(batch.column(name), expected)
        arrays.append(values)
        notes += remarks
        if expected.kind == "numbers" and np.isnan(values).any():
            gaps.setdefault(int(np.isnan(values).argmax()), []).append(name)
    if vocabulary.is_flat:
        return arrays[0].tolist(), tuple(notes)
    X: Any
    if vocabulary.names is None:
        X = np.column_stack(arrays)
    else:
        # Without the dtype, pandas would turn None among strings into NaN.
        series = [pd.Series(values, dtype=values.dtype) for values in arrays]
        X = pd.DataFrame(dict(zip(vocabulary.names, series, strict=True)))
    _refuse_unusable_gaps(model, X, batch, gaps)
    return X, tuple(notes)


def _refuse_unusable_gaps(model: Any, X: Any, batch: Batch, gaps: dict[int, list[str]]) -> None:
    """Try each column's first gap, since the model's own error would name no cell."""
    for row, names in sorted(gaps.items()):
        try:
            model.predict(X[row : row + 1])
        except (ValueError, TypeError, AttributeError) as error:
            if "NaN" in str(error):
                raise InputError(
                    f"{batch.place(row)}: the value is missing in "
                    f"{listing([f'column {quote(name)}' for name in names])}, and the model "
                    "cannot predict without it. Fill it in, or fit a pipeline with an imputer."
                ) from None
