"""A class of rules and its labels, from a file or a frame."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from rademacher.classes.base import Builtin
from rademacher.complexity import named
from rademacher.core import checks
from rademacher.core.errors import InputError, counted, listing, quote
from rademacher.core.flags import option
from rademacher.core.options import RuleClass
from rademacher.io.open import check_examples, open_table
from rademacher.tables import cells, identifiers
from rademacher.tables.column import Column
from rademacher.tables.features import Features, feature_names, matrix_of
from rademacher.tables.independence import check_rows
from rademacher.tables.options import ReadOptions, as_names
from rademacher.tables.where import find_label, meaning
from rademacher.tasks.rules.rule import Label

_WHOLE = re.compile(r"(-?[0-9]{1,18})(\.0*)?")


class Labelled(NamedTuple):
    """A class on a table's features, each row's label, and notes on how they were read."""

    function_class: Builtin
    y: list[Label]
    positive: Label | None
    notes: tuple[str, ...]


def of_table(
    data: Any,
    reading: ReadOptions,
    *,
    label: str,
    kind: RuleClass | None,
    column: str | Iterable[str] | None,
    exclude: str | Iterable[str] | None,
    depth: int | None,
    positive: Label | None,
) -> Labelled:
    """Read the named class and the labels. The label is never a feature."""
    kind = checks.choice("stumps" if kind is None else kind, "kind", RuleClass)
    table = open_table(data, reading)
    label = table.head.column(str(label)).name
    only = list(dict.fromkeys(table.head.column(name).name for name in as_names(column)))
    if label in only:
        raise InputError(f"{quote(label)} is the label, so it cannot also be a feature.")
    skipped = (label, *as_names(exclude), *as_names(reading.id))
    names, notes = feature_names(table, only=only, exclude=skipped)
    notes += check_examples(table, reading, numbers=names, used=[label])

    batch = table.load([*names, label])
    features = Features(matrix_of(names, batch), names)
    for name, values in zip(names, features.values.T, strict=True):
        _require_exact(batch.column(name), values)
        if batch.column(name).has_percent:
            notes += (f"The rule reads {quote(name)} as a fraction: 0.45 for 45%.",)
    y, positive = _labels(batch.column(label), positive)
    # The search looks for copies itself, as it also does in arrays.
    used, truth = [*names, label], batch.column(label)
    notes += check_rows(table, reading, features.values, used, truth, seeks_copies=False)
    family: Any = named.build(kind, features, radius=None, bounds=None, depth=depth)
    family.feature_names = names
    return Labelled(family, y, positive, notes)


def _require_exact(column: Column, values: Any) -> None:
    """Refuse an integer that a float rounds, as a printed cut would then be another rule."""
    for row in np.flatnonzero(np.abs(values) >= 2.0**53).tolist():
        text = column.label(row)
        if text.lstrip("+-").isdecimal() and int(text) != int(values[row]):
            raise column.error(
                row,
                f"{text} is beyond 2^53, where a cut cannot be written exactly. Subtract a round "
                f"number from the column, or leave it out with {option('exclude')}.",
            )


def _labels(column: Column, positive: Label | None) -> tuple[list[Label], Label | None]:
    """Return each row's label and the positive one, as typed or else as written."""
    coded = identifiers.complete_labels(column, "label")
    where = f"Column {quote(column.name)} of {column.origin.source}"
    asked = None if positive is None else find_label([column], cells.spell(positive), where)
    for code, level in enumerate(coded.levels):
        # NA is a class only if it is the one named.
        if meaning(level) == "" and level != asked:
            raise column.error(
                int(np.argmax(coded.codes == code)),
                "the label is missing. Leave out such rows with "
                f"{option('where', f'{column.name}!={level}')}, or name it with "
                f"{option('positive')} if it is a label.",
            )
    y = _values(column, coded.levels, coded.codes.tolist())
    if len(found := dict.fromkeys(y)) != 2:
        advice = f" Keep two with {option('where')}, or add a column of one against the rest."
        raise InputError(
            f"{where} must hold two classes, but has {counted(len(found), 'value')}: "
            f"{listing([quote(each) for each in found])}.{advice if len(found) > 2 else ''}"
        )
    return y, None if asked is None else y[int((column.text == asked).to_numpy().argmax())]


def _values(column: Column, levels: Iterable[str], codes: list[int]) -> list[Label]:
    stored: list[Label] = column.verbatim().tolist()
    if all(isinstance(cell, int | float | np.bool_ | np.integer) for cell in stored):
        return stored
    values: list[Label] = list(levels)
    # In a text file 1 and 1.0 are one label, but 1.1 and 1.10 can be two.
    wholes = [int(match[1]) for level in levels if (match := _WHOLE.fullmatch(level))]
    if column.origin.is_written and len(wholes) == len(values):
        values = list(wholes)
    return [values[code] for code in codes]
