"""A table as the X and y that a fitted model expects."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from rademacher.core import cells
from rademacher.core.arrays import Array
from rademacher.core.errors import InputError, listing, quote
from rademacher.core.features import complete_numbers, features_of
from rademacher.core.table import Column, Table


def inputs_for(model: Any, table: Table, *, exclude: Sequence[str]) -> tuple[Any, tuple[str, ...]]:
    """Return X and notes: by name if the model knows its columns, and otherwise in file order."""
    names = getattr(model, "feature_names_in_", None)
    if names is None:
        features = features_of(table, exclude=exclude)
        wanted = getattr(model, "n_features_in_", len(features.names))
        if wanted != len(features.names):
            raise InputError(
                f"The model takes {wanted:,} features, and {table.source} has "
                f"{len(features.names):,}: {listing([quote(name) for name in features.names])}. "
                "Leave out the others with exclude."
            )
        return features.values, features.notes
    for name in exclude:
        if table.column(name).name in names:
            raise InputError(f"The model takes {quote(name)} as a feature, so it must be kept.")
    return pl.DataFrame({name: _series(table.column(name)) for name in names}), table.notes


def unlabelled_for(model: Any, table: Table, labelled: Table, exclude: Sequence[str]) -> Any:
    """Return more rows, with the columns that `inputs_for` takes from the labelled table."""
    if hasattr(model, "feature_names_in_"):
        return inputs_for(model, table, exclude=())[0]
    return features_of(table, only=features_of(labelled, exclude=exclude).names).values


def _series(column: Column) -> pl.Series:
    if column.is_text:
        return pl.Series([label or None for label in column.labels()], dtype=pl.String)
    return pl.Series(column.numbers())


def targets_for(model: Any, column: Column) -> Array:
    """Return y: the model's own classes where it has them, and numbers otherwise."""
    if not hasattr(model, "classes_"):
        return complete_numbers(column)
    classes = np.asarray(model.classes_)
    codes, levels = column.coded
    if classes.dtype.kind in "biuf":
        known = {float(label): number for number, label in enumerate(classes)}
        found = [known.get(next(iter(cells.readings(level).values()), np.nan)) for level in levels]
    else:
        spelled = {cells.spell(label): number for number, label in enumerate(classes.tolist())}
        found = [spelled.get(level) for level in levels]
    if None in found:
        row = int(np.argmax(codes == found.index(None)))
        raise InputError(
            f"{column.origin.place(row, column.name)}: {quote(column.label(row))} is not among "
            f"the model's classes, {listing([quote(label) for label in classes])}. Write labels as "
            "they were for fitting."
        )
    return classes[np.array(found)[codes]]
