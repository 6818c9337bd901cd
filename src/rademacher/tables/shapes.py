"""Tables whose rows are not examples: models, a search's trials, or battles between two models."""

from collections.abc import Sequence

import numpy as np

from rademacher.core.errors import InputError, Question, quote
from rademacher.tables import identifiers, words
from rademacher.tables.batch import Batch
from rademacher.tables.column import Column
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


def named(pattern: str, columns: Sequence[Column]) -> list[Column]:
    """Return the columns whose names match a pattern of `words`."""
    return [column for column in columns if words.is_named(pattern, column.name)]


def refuse_search(head: Batch, *, can_insist: bool = False) -> None:
    """Refuse the results of a search over settings, which hold no scores of examples."""
    if len(named(words.CV_RESULT, head.columns)) >= 2:
        kind = "scikit-learn's cv_results_, which holds averages over folds"
    elif named(words.TRIAL_VALUE, head.columns) and len(named(words.TRIAL, head.columns)) >= 2:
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
    sides = [column for column in named(words.BATTLE_SIDE, head.columns) if column.is_text]
    if len(sides) == 2 and (winners := named(words.BATTLE_WINNER, head.columns)):
        raise InputError(
            f"{head.source} seems to hold battles, with each one's winner in "
            f"{quote(winners[0].name)}, and no scores of examples. Rank the models with "
            "`rademacher arena` (in Python, rd.arena), or name a column of scores with --score."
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
            is_named |= bool(np.mean(known) >= 0.5) and not named(words.KNOWN_MODEL, head.columns)
        if is_named and len(column.coded.levels) == head.n > 1:
            return column
    return None


def _refuse_models(head: Batch, scores: Sequence[Column]) -> None:
    models = model_column(head)
    # Excluding the count would not make the accuracies beside it scores.
    counts = [c for c in named(words.COUNT, head.columns) if (c.readable_numbers() > 1).all()]
    others = [column for column in scores if column not in counts and column is not models]
    accuracies = named(words.ACCURACY, others)
    if models is None:
        has_ids = any(map(identifiers.holds_ids, head.columns))
        are_accuracies = bool(counts and accuracies and not has_ids)
    else:
        are_accuracies = bool(counts or accuracies or len(others) == 1)
    if are_accuracies:
        counted = {f"Each is over {quote(c.name)} examples": {"count": c.name} for c in counts}
        raise Question(
            f"{head.source} looks like summary accuracies, with no scores of examples. Say how "
            "many examples each is over with --count N, or give the scores of each example.",
            {**counted, **_INSIST},
        )
    if models is not None:
        turned = {"Each row is a candidate, and each column an example": {"rows": "candidates"}}
        raise Question(
            f"{head.source} seems to have one row for each model, named in column "
            f"{quote(models.name)}. What are its rows?",
            turned | _INSIST,
        )
