"""One batch of a table as checked numbers and labels."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from rademacher.core.arrays import Array
from rademacher.core.errors import outside_range, quote
from rademacher.core.flags import option
from rademacher.core.measure import Measure
from rademacher.core.options import UNBOUNDED, Bounds
from rademacher.tables import identifiers, summaries
from rademacher.tables.batch import Batch
from rademacher.tables.clusters import spare_labels
from rademacher.tables.column import Column, earliest_fault
from rademacher.tables.options import ReadOptions
from rademacher.tables.predictions import read_predictions
from rademacher.tables.roles import Roles
from rademacher.tables.store import Decoded

_FIRST_ROWS = 16


def decode(
    roles: Roles, spare: Sequence[str], options: ReadOptions, measure: Measure, batch: Batch
) -> Decoded:
    """Read the columns with a role, and some `spare` ones. Refuse the earliest row's bad cell."""
    checks = [partial(_refuse_number_in_text, batch.column(name)) for name in roles.ignored_text]
    for role, names in roles.labels.items():
        for column in map(batch.column, names if role not in roles.by else ()):
            checks.append(partial(identifiers.require_labels, column, role))
            if role in ("id", "candidate") and options.rows != "examples":
                checks.append(partial(summaries.refuse_summary_ids, column))
    *_, arrays = earliest_fault([*checks, partial(_arrays, roles, options, measure, batch)])
    is_binary = all(_is_binary(arrays[role]) for role in arrays.keys() & {"scores", "human"})
    scores = arrays["scores"]
    is_small = is_binary and not (scores.dtype.kind == "f" and np.isnan(scores.min()))
    arrays["scores"] = scores.astype(np.uint8 if is_small else np.float64, copy=False)
    labels = {role: identifiers.joint_codes(batch, names) for role, names in roles.labels.items()}
    return Decoded(arrays, labels | spare_labels(spare, batch), batch.n, is_binary)


def _is_binary(values: Array) -> bool:
    if values.dtype.kind != "f":
        return bool(values.min() >= 0 and values.max() <= 1)
    # Real scores nearly always show themselves in the first rows.
    parts = values[:_FIRST_ROWS], values
    return all(((each == 0) | (each == 1) | np.isnan(each)).all() for each in parts)


def _arrays(roles: Roles, options: ReadOptions, measure: Measure, batch: Batch) -> dict[str, Array]:
    named = {role: list(map(batch.column, names)) for role, names in roles.companions.items()}
    scores, bounds = list(map(batch.column, roles.scores)), options.score_range
    if not named and (block := _plain_block(scores, bounds)) is not None:
        return {"scores": block.T}
    arrays: dict[str, Sequence[Array]] = {}
    if "label" in named:
        truth, predicted = read_predictions(measure, named["label"][0], scores)
        pairs = zip(roles.scores, predicted, strict=True)
        arrays["scores"] = [-each if name in roles.reversed else each for name, each in pairs]
        arrays["label"] = [truth]
        if measure.cluster is not None and not measure.is_row_average:
            arrays["true_positive"] = [truth * each for each in arrays["scores"]]
    else:
        advice = _range_advice(measure, scores)
        reads = [partial(in_range, c, bounds, advice) for c in [*scores, *named.get("judge", ())]]
        reads += [partial(_denominators, c, measure.largest) for c in named.get("per", ())]
        found = earliest_fault(reads)
        arrays["scores"], rest = found[: len(scores)], found[len(scores) :]
        if "judge" in named:
            arrays = {"scores": rest, "human": arrays["scores"]}
        elif rest:
            arrays["per"] = rest
    return {role: np.array(columns, dtype=np.float64).T for role, columns in arrays.items()}


def _plain_block(columns: Sequence[Column], bounds: Bounds) -> Array | None:
    """Return the columns as rows, in one copy, if every cell is a plain number in the range."""
    pieces = []
    for column in columns:
        if (own := column.plain_pieces()) is None:
            return None
        pieces.append(own)

    kinds = {own[0].dtype if own[0].dtype.kind != "f" else np.dtype(float) for own in pieces}
    block = np.empty((len(columns), len(columns[0])), np.result_type(*kinds))
    for row, own in zip(block, pieces, strict=True):
        np.concatenate(own, out=row)
    # Extremes carry any NaN or infinity.
    least, most = float(block.min()), float(block.max())
    is_inside = bounds[0] <= least and most <= bounds[1] and np.isfinite([least, most]).all()
    return block if is_inside else None


def _range_advice(measure: Measure, scores: Sequence[Column]) -> str:
    if measure.per is not None:
        return f" The range is of one row's score, before it is divided by {quote(measure.per)}."
    if measure.is_plain_mean and len(scores) == 1:
        return (
            f" With no known range, compare with {option('wins', True)} needs none, and select "
            f"with {option('method', 'bootstrap')} gives an approximate answer."
        )
    return ""


def _denominators(column: Column, largest: Any) -> Array:
    problem = (
        f"is outside the declared range, 0 to {largest:g}. Set {option('largest')} to the most "
        "that any example could have."
    )
    within = partial(column.numbers_within, (0, largest), lambda cell: f"{cell} {problem}")
    return earliest_fault([column.complete_numbers, within])[0]


def in_range(column: Column, bounds: Bounds, advice: str = "") -> Array:
    """Return a column's scores, refusing the first cell that is no number in the range."""
    if column.has_percent and bounds[1] >= 100 and bounds != UNBOUNDED:
        column.refuse(
            column.text.str.ends_with("%"),
            "the column has percent signs, so 50% is read as 0.5, but bounds go up to "
            f"{bounds[1]:g}. Give bounds as fractions, such as 0 and 1.",
        )
    way_out = f", or name the columns of scores with {option('score')}.{advice}"
    return column.numbers_within(bounds, lambda cell: outside_range(cell, bounds) + way_out)


def _refuse_number_in_text(column: Column) -> None:
    column.refuse(
        np.isfinite(column.readable_numbers()),
        "this is a score, but the column starts with text, such as an error. Empty the cells "
        "that hold no score, or exclude the column if it is not a candidate.",
    )
