"""Tables with one row for each fold of a cross-validation, which are no independent examples."""

import numpy as np

from rademacher.core.errors import InputError, quote
from rademacher.tables import identifiers, words
from rademacher.tables.batch import Batch
from rademacher.tables.column import Column
from rademacher.tables.options import ReadOptions


def refuse_folds(head: Batch, options: ReadOptions, candidate: str | None = None) -> None:
    """Refuse a table whose rows or groups are folds. Its first rows show that."""
    for column in filter(_holds_folds, head.columns):
        if column.name in options.related or _has_one_row_a_fold(head, column, candidate):
            raise InputError(
                f"By column {quote(column.name)}, {head.source} would give one score for each fold "
                "of a cross-validation. Folds share their training rows, and repeats their test "
                "rows, so they are not independent examples. Score each example of rows that were "
                "held out: rd.select(rd.evaluate(models, X_test, y_test)), or "
                'rd.certify_model(model, X, y, data="split"). For small data, '
                'data="cross-validation" runs the folds itself, and is approximate.'
            )


def _holds_folds(column: Column) -> bool:
    is_named = words.names_a_fold(column.name)
    if is_named and column.is_numeric:
        numbers = column.numbers()
        are_counts = not (numbers % 1).any() and numbers.max() <= len(column)
        return bool(are_counts and np.ptp(numbers))
    if not column.is_text:
        return False
    # Letters name folds too, but "train", "dev" and "test" do not.
    are_letters = is_named and (column.text.str.len_chars() <= 2).all()
    return are_letters or column.text.str.contains(words.FOLD_LABEL).all()


def _has_one_row_a_fold(head: Batch, folds: Column, candidate: str | None) -> bool:
    """Whether each fold comes once a repeat and candidate. A fold of examples has many rows."""
    others = [
        column.name
        for column in head.columns
        if words.names_a_round(column.name)
        or (column.is_text and words.names_a_round(column.label(0).rstrip("0123456789")))
        if len(column.coded.levels) <= head.n / 2
    ]
    rows = identifiers.joint_labels(head, [folds.name, *others, *filter(None, [candidate])])
    return head.n > 1 and rows.is_unique().all()
