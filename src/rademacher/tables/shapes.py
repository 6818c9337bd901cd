"""Refusals of tables whose rows are not examples: folds, trials, battles, models or tallies."""

from collections.abc import Collection, Sequence

import numpy as np

from rademacher.core.errors import InputError, Question, quote
from rademacher.core.flags import option
from rademacher.tables import identifiers, words
from rademacher.tables.batch import Batch
from rademacher.tables.column import Column
from rademacher.tables.identifiers import with_name
from rademacher.tables.options import ReadOptions
from rademacher.tables.roles import ScoreTable

_INSIST = {"Each row is an example all the same": {"rows": "examples"}}


def refuse_other_rows(each: ScoreTable, options: ReadOptions) -> None:
    """Ask what the rows are, if they seem to be no examples and no option says that they are."""
    if options.rows or options.label or options.candidate:
        return
    head = each.table.head
    if options.score is None:
        refuse_search(head, can_insist=True)
        _refuse_battles(head)
    if options.score is None or options.id is None:
        _refuse_models(head, list(map(head.column, each.roles.scores)))


def refuse_search(head: Batch, *, can_insist: bool = False) -> None:
    """Refuse the results of a search over settings, which hold no scores of examples."""
    is_study = len(with_name(words.TRIAL, head.columns)) >= 2
    if len(with_name(words.CV_RESULT, head.columns)) >= 2:
        kind = "scikit-learn's cv_results_, which holds averages over folds"
    elif is_study and with_name(words.TRIAL_VALUE, head.columns):
        kind = "Optuna's trials, which hold one value for each trial"
    else:
        return
    problem = (
        f"{head.source} looks like {kind}, and no scores of examples. For a certificate, fit the "
        "settings worth comparing and score them on rows that the search never saw: "
        "rd.select(rd.evaluate(models, X_test, y_test))."
    )
    raise Question(problem, _INSIST) if can_insist else InputError(problem)


def _refuse_battles(head: Batch) -> None:
    sides = [column for column in with_name(words.BATTLE_SIDE, head.columns) if column.is_text]
    if len(sides) == 2 and (winners := with_name(words.BATTLE_WINNER, head.columns)):
        raise InputError(
            f"{head.source} seems to hold battles, with each one's winner in "
            f"{quote(winners[0].name)}, and no scores of examples. Rank the models with "
            f"`rademacher arena` or rd.arena, or name a column of scores with {option('score')}."
        )


def model_column(head: Batch) -> Column | None:
    """Return a column that names another model in each row."""
    first = next((c for c in head.columns if not identifiers.is_saved_index(c)), None)
    for column in head.columns:
        is_named = words.is_named(words.MODEL, column.name) or (
            column is first and words.is_named(words.CANDIDATE, column.name)
        )
        if not column.is_text:
            is_named = is_named and head.n > 2 and not (column.readable_numbers() % 1).any()
        elif column is first or column is head.columns[0]:
            known = [words.is_named(words.KNOWN_MODEL, name[:100]) for name in column.text[:50]]
            if np.mean(known) >= 0.5 and not with_name(words.KNOWN_MODEL, head.columns):
                is_named = True
        if is_named and len(column.coded.levels) == head.n > 1:
            return column
    return None


def _refuse_models(head: Batch, scores: Sequence[Column]) -> None:
    models = model_column(head)
    # Excluding the count would not make the accuracies beside it scores.
    counts = [c for c in with_name(words.COUNT, head.columns) if (c.readable_numbers() > 1).all()]
    others = [column for column in scores if column not in counts and column is not models]
    accuracies = with_name(words.ACCURACY, others)
    if models is None:
        has_ids = any(map(identifiers.holds_ids, head.columns))
        are_accuracies = bool(counts and accuracies and not has_ids)
    else:
        are_accuracies = bool(counts or accuracies or len(others) == 1)
    if are_accuracies:
        counted = {f"Each is over {quote(c.name)} examples": {"count": c.name} for c in counts}
        raise Question(
            f"{head.source} looks like summary accuracies, with no scores of examples. Say how "
            f"many examples each is over with {option('count', like='N')}, or give the scores of "
            "each example.",
            {**counted, **_INSIST},
        )
    if models is not None:
        turned = {"Each row is a candidate, and each column an example": {"rows": "candidates"}}
        raise Question(
            f"{head.source} seems to have one row for each model, named in column "
            f"{quote(models.name)}. What are its rows?",
            turned | _INSIST,
        )


def refuse_tallies(head: Batch, used: Collection[str], options: ReadOptions) -> None:
    """Refuse a table that lists each distinct row once, beside an unused count of such rows."""
    tallies = [] if options.allow_repeats else with_name(words.TALLY, head.columns)
    if not tallies or any(map(identifiers.holds_ids, head.columns)):
        return
    for column in tallies:
        counts = column.readable_numbers()
        if column.name in used or (counts % 1).any() or not (counts > 1).any():
            continue
        others = [name for name in head.names if name != column.name]
        if identifiers.joint_labels(head, others).is_unique().all():
            raise Question(
                f"Column {quote(column.name)} of {head.source} seems to count the examples that "
                "each row stands for, and every row would count once. Give a row for each, as "
                f"df.loc[df.index.repeat(df[{quote(column.name)}])].reset_index(drop=True) does, "
                "and remove that column.",
                {"It counts something else": {"allow_repeats": True}},
            )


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
    is_named = words.noun_of(column.name) in words.FOLDS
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
        if words.noun_of(column.name) in words.ROUNDS
        or (column.is_text and words.noun_of(column.label(0).rstrip("0123456789")) in words.ROUNDS)
        if len(column.coded.levels) <= head.n / 2
    ]
    rows = identifiers.joint_labels(head, [folds.name, *others, *filter(None, [candidate])])
    return head.n > 1 and rows.is_unique().all()
