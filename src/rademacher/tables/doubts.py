"""Whether a table is plain, and the one question about its columns if it is not.

In a plain table the columns of numbers are alike, and could all be scores of rival candidates.
Contents and names both raise doubts here. Neither settles anything: only the caller's options do.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rademacher.core.errors import InputError, Question, listing, quote
from rademacher.core.flags import option
from rademacher.tables import cells, identifiers, signs, words
from rademacher.tables.classes import Classes
from rademacher.tables.column import Column
from rademacher.tables.identifiers import with_name
from rademacher.tables.measures import is_ranking, metric_name, needs_of
from rademacher.tables.options import ReadOptions
from rademacher.tables.repeats import Answers
from rademacher.tables.roles import ScoreTable
from rademacher.tables.summaries import rounding_of

_MOST_SHOWN = 12
_ERROR = r"(?i)error|exception|traceback|time[d ]*out|rate.?limit|crash|refused|^#"
_MOST_OFFERED = 3


class _Doubt(NamedTuple):
    """Why some columns may be no candidates."""

    reason: str
    columns: Sequence[Column]
    excludes_all: bool = True
    """False if any one of the columns may be the odd one."""


def require_plain(each: ScoreTable, options: ReadOptions, *, are_named: bool = False) -> None:
    """Ask which columns are scores, unless the caller has said, or the table leaves no doubt."""
    head = each.table.head
    scores = list(map(head.column, each.roles.scores))
    if options.per is not None and options.rows is None:
        _refuse_rates(each, scores)
    if scores and (options.score or options.rows or are_named):
        return
    spare = list(map(head.column, each.roles.spare))
    if options.label is None:
        truths = _possible_truths(scores, spare)
        doubts = [*_labels_as_scores(truths, scores, spare), *_among_scores(scores)]
    else:
        truths = []
        doubts = list(_among_predictions(head.column(options.label), scores, spare, options))
    doubts += _in_any_table(each, scores, spare, options)
    if not doubts:
        if not scores:
            raise InputError(
                f"{head.source} has no column of scores among {names_of(head.columns)}. Each "
                "candidate needs a column of numbers, true/false or pass/fail."
            )
        _ask_if_reversed(each, options)
        return
    shown = dict.fromkeys([*(c for doubt in doubts for c in doubt.columns), *truths, *scores])
    raise Question(
        f"Which columns of {head.source} are {'predictions' if options.label else 'scores'}? "
        f"{' '.join(doubt.reason for doubt in doubts[:2])} Name them with {option('score')}.",
        _likely_readings(doubts, truths, scores, spare, options),
        _descriptions(sorted(list(shown)[:_MOST_SHOWN], key=head.columns.index), len(shown)),
    )


def _ask_if_reversed(each: ScoreTable, options: ReadOptions) -> None:
    """Ask about scores that rank the positives last."""
    if options.label is None or not is_ranking(options):
        return
    head, roles = each.table.head, each.roles
    truth = head.column(options.label)
    classes = Classes.of(truth.coded.levels)
    is_positive = classes.codes(truth) == classes.code(
        "1" if options.positive is None else cells.spell(options.positive)
    )
    scores = [head.column(name) for name in roles.scores if name not in roles.reversed]
    backwards = [c for c in scores if signs.ranks_backwards(c.readable_numbers(), is_positive)]
    if not backwards:
        return
    raise Question(
        f"In {names_of(backwards)}, low values mark the positives, so the AUC is far below chance. "
        f"Is that by design, as for a p-value? If not, check {option('positive')}.",
        {
            "Low values mark them": {"reverse": [*roles.reversed, *(c.name for c in backwards)]},
            "High values should": {"rows": "examples"},
        },
    )


def _possible_truths(scores: Sequence[Column], spare: Sequence[Column]) -> list[Column]:
    """Return the columns that are named as true labels, those of numbers first."""
    found = with_name(f"{words.TRUTH}|reference", [*scores, *spare])
    if len(flags := with_name(words.FLAG, scores)) == 1 < len(scores):
        found += [column for column in flags if not words.is_named(words.CORRECTNESS, column.name)]
    guessed = with_name(words.PREDICTION, found)
    return [c for c in found if len(c.coded.levels) > 1 and c not in guessed]


def _labels_as_scores(
    truths: Sequence[Column], scores: Sequence[Column], spare: Sequence[Column]
) -> Iterator[_Doubt]:
    predicted = with_name(words.PREDICTION, scores)
    for truth in truths:
        others = [column for column in scores if column is not truth]
        if truth in scores:
            is_class = not signs.has_fractions(truth) and truth.name.casefold() != "reference"
            is_truth = is_class and bool(others or signs.spelled_alike(truth, spare))
            is_truth |= bool(others) and words.is_named(r"y_?(true|test|val)|actual.*", truth.name)
        else:
            is_truth = any(signs.foretells(column, truth) for column in others)
            is_truth |= not others and bool(signs.spelled_alike(truth, spare))
        if is_truth or predicted:
            reason = f"{quote(truth.name)} seems to hold true labels, beside predictions."
            yield _Doubt(reason, [truth, *predicted])
            return
    if predicted:
        yield _Doubt(
            f"Predictions, as in {names_of(predicted)}, are not scores: they need a column of true "
            f"labels, named with {option('label')}.",
            predicted,
        )


def _among_scores(scores: Sequence[Column]) -> Iterator[_Doubt]:
    quantities = {column: words.quantities_in(column.name) for column in scores}
    are_bare = any(words.is_only_a_quantity(column.name) for column in scores)
    if len(set(quantities.values()) - {frozenset()}) > 1 or (are_bare and len(scores) > 1):
        metrics = [column for column in scores if quantities[column]]
        yield _Doubt("They seem to be different metrics, and not rivals on one metric.", metrics)
    so_named = with_name(words.SUMMARY, scores) if len(scores) > 1 else []
    # A spread, or an overall rating beside one of its parts, need not follow the other columns.
    so_named = [
        c for c in so_named if with_name("std|overall.*", [c]) or signs.could_sum_up(c, scores)
    ]
    if summaries := [*so_named, *signs.summaries_among(scores)]:
        yield _Doubt(f"{quote(summaries[0].name)} seems to sum up the other columns.", summaries)
    if settings := [*with_name(words.SETTING, scores), *signs.odd_constants(scores)]:
        yield _Doubt(f"{quote(settings[0].name)} seems to be a setting.", settings)
    if triple := signs.agreement_among(scores):
        yield _Doubt(f"One of {names_of(triple)} says whether the others agree.", triple, False)
    if unlike := signs.unlike_the_rest(scores):
        yield _Doubt("They are not all alike.", unlike)


def _among_predictions(
    truth: Column, scores: Sequence[Column], spare: Sequence[Column], options: ReadOptions
) -> Iterator[_Doubt]:
    # If correctness is itself the truth, as for a judge, the predictions may be named after it.
    marks = [] if with_name(words.CORRECTNESS, [truth]) else with_name(words.CORRECTNESS, scores)
    reason = "seems to say whether a prediction was right."
    if marks := list(filter(signs.is_binary, marks)):
        yield _Doubt(f"{quote(marks[0].name)} {reason}", marks)
    elif pair := signs.correctness_among(truth, scores):
        yield _Doubt(f"One of {names_of(pair)} {reason}", pair, False)
    if respelled := [column for column in spare if signs.is_respelled(column, truth)]:
        yield _Doubt(
            f"{quote(respelled[0].name)} shares no label with the truth: if it is a prediction, "
            "spell the classes alike.",
            respelled,
        )
    predicts_classes = needs_of(metric_name(options.metric)).holds in ("correctness", "classes")
    has_classes = len(truth.coded.levels) <= signs.MOST_CLASSES
    if predicts_classes and has_classes and len(truth) >= signs.FEWEST_ROWS:
        strangers = [column for column in scores if signs.share_of_labels(column, truth) < 0.5]
        if 0 < len(strangers) < len(scores):
            yield _Doubt(f"{quote(strangers[0].name)} seldom holds a true label.", strangers)


def _in_any_table(
    each: ScoreTable, scores: Sequence[Column], spare: Sequence[Column], options: ReadOptions
) -> Iterator[_Doubt]:
    ids = [c for c in with_name(words.ID, scores) if not (c.is_text or c.is_empty)]
    ids = [c for c in ids if not (signs.has_fractions(c) or with_name(words.KNOWN_MODEL, [c]))]
    if ids and options.label is None:
        yield _Doubt(f"{quote(ids[0].name)} is named as ids, and holds what could be scores.", ids)
    # Rows that a condition leaves out may have columns of their own.
    unused = set() if each.table.conditions else each.table.empty_columns - {*each.roles.columns}
    empty = [c for c in each.table.head.columns if c.name in unused - {*options.excluded}]
    errors = [c for c in spare if c.is_text and c.coded.levels.str.contains(_ERROR).all()]
    failed = [c for c in (*empty, *errors) if not words.is_named(words.REMARK, c.name)]
    if failed and scores:
        yield _Doubt(f"{quote(failed[0].name)} has no score, as if its run had failed.", failed)


def _refuse_rates(each: ScoreTable, scores: Sequence[Column]) -> None:
    """Refuse to divide scores that are whole numbers once multiplied by their denominators."""
    names, undivided = each.roles.companions["per"], {"per": None, "largest": None}
    for column, name in zip(scores, names * len(scores), strict=False):
        values, per = column.readable_numbers(), each.table.head.column(name).readable_numbers()
        is_telling = (2 * values % 1 > 0) & (per > 1)
        slack = np.minimum(rounding_of(values[is_telling]) * per[is_telling], 0.05)
        products = values[is_telling] * per[is_telling]
        if is_telling.sum() >= 10 and (np.abs(products - products.round()) <= slack).all():
            raise Question(
                f"{quote(column.name)} of {each.table.name} seems to hold rates that are already "
                f"divided by {quote(name)}. For the rate over all rows, multiply them by it, and "
                "give those counts.",
                {
                    "Average the rates, so that each row counts equally": undivided,
                    "They are amounts, to be divided": {"rows": "examples"},
                },
            )


def _descriptions(columns: Sequence[Column], count: int) -> list[str]:
    names = [quote(column.name) for column in columns]
    width = max(map(len, names))
    lines = [f"{name:{width}}   {_contents(c)}" for name, c in zip(names, columns, strict=True)]
    return lines if count == len(columns) else [*lines, f"and {count - len(columns):,} more"]


def _contents(column: Column) -> str:
    values, levels = column.finite_numbers(), column.coded.levels
    if column.is_empty:
        return "empty"
    if len(levels) == 1:
        return f"always {quote(levels[0])}"
    if column.is_text or not len(values):
        return f"text, such as {quote(levels.filter(levels != '')[0])}"
    return "0 or 1" if signs.is_binary(column) else f"{values.min():.4g} to {values.max():.4g}"


def names_of(columns: Sequence[Column]) -> str:
    """List a few columns' names."""
    return listing([quote(column.name) for column in columns], most=4)


def _likely_readings(
    doubts: Sequence[_Doubt],
    truths: Sequence[Column],
    scores: Sequence[Column],
    spare: Sequence[Column],
    options: ReadOptions,
) -> Answers:
    """Return the likely readings, the likeliest first. They are tried before they are offered."""
    answers: Answers = {}
    for truth in truths[:_MOST_OFFERED]:
        answers |= _with_truth(truth, scores, spare)
    doubted = {column for doubt in doubts for column in doubt.columns}
    rest = [column for column in scores if column not in doubted]
    for doubt in doubts:
        if options.label and not doubt.excludes_all:
            for column in doubt.columns[::-1]:
                answers[f"{quote(column.name)} is no prediction"] = {"exclude": [column.name]}
    if len(rest) > 1 or (rest and options.label):
        left_out = [c for c in (*scores, *spare) if c in doubted] or doubted
        naming: dict[str, object] = {"score": [c.name for c in rest]}
        if len(rest) > _MOST_OFFERED:
            naming = {"exclude": sorted(column.name for column in left_out), "rows": "examples"}
        answers[f"The {'candidates are' if rest[1:] else 'candidate is'} {names_of(rest)}"] = naming
    if options.label is None:
        no_scores = [*truths, *with_name(f"{words.PREDICTION}|{words.SETTING}", scores)]
        for kin in _by_quantity([c for c in scores if c not in no_scores], rest)[:_MOST_OFFERED]:
            meaning = f"{'Compare' if kin[1:] else 'The score is'} {names_of(kin)}"
            answers[meaning] = {"score": [column.name for column in kin]}
    elif marks := [c for c in scores if c in doubted and signs.is_binary(c)][-1:]:
        own = {"label": None, "metric": None, "positive": None, "score": [marks[0].name]}
        answers[f"{quote(marks[0].name)} is the score, for accuracy"] = own
    if len(rest) < len(scores):
        answers["Every column of numbers is a candidate"] = {"rows": "examples"}
    return answers


def _by_quantity(columns: Sequence[Column], undoubted: Sequence[Column]) -> list[list[Column]]:
    """Group the columns that measure one thing of several candidates. Any other stands alone."""
    groups: dict[object, list[Column]] = {}
    ranks = {c: (not words.is_higher_better(c.name), not signs.is_binary(c)) for c in columns}
    for column in sorted(columns, key=lambda c: (*ranks[c], c not in undoubted)):
        if column not in undoubted or len(undoubted) == 1:
            endings = re.split(r"[\W_]", column.name.casefold())[-1:]
            is_own = words.is_only_a_quantity(column.name) or not words.quantities_in(column.name)
            key = column if is_own else (words.quantities_in(column.name), *endings)
            groups.setdefault(key, []).append(column)
    return list(groups.values())


def _with_truth(truth: Column, scores: Sequence[Column], spare: Sequence[Column]) -> Answers:
    """Return the readings of other columns as predictions: classes, scores of one, or numbers."""
    others = [c for c in scores if c is not truth and not identifiers.names_an_id(c.name)]
    classes = [
        c for c in others if not signs.has_fractions(c) and signs.share_of_labels(c, truth) >= 0.5
    ]
    fractions = list(filter(signs.has_fractions, others))
    meaning, answers = f"{quote(truth.name)} holds the true", Answers()

    def reading(columns: Sequence[Column], **more: object) -> dict[str, object]:
        columns = with_name(words.PREDICTION, columns) or columns
        is_all = set(columns) >= {*scores} - {truth} and len(columns) > 1
        chosen = {} if is_all else {"score": [column.name for column in columns]}
        return {"label": truth.name, **more, **chosen}

    if classes := [*classes, *signs.spelled_alike(truth, spare)]:
        answers[f"{meaning} labels"] = reading(classes)
    if fractions and len(truth.coded.levels) > 2 and truth.is_numeric:
        answers[f"{meaning} values"] = reading(fractions, metric="mae", method="bootstrap")
    elif fractions and Classes.of(truth.coded.levels).are_flags:
        answers[f"{meaning} labels, beside scores of the class"] = reading(fractions, metric="auc")
    elif fractions and len(truth.coded.levels) == 2:
        for level in truth.coded.levels:
            own = reading(fractions, metric="auc", positive=level)
            answers[f"{meaning} labels, beside scores of {quote(level)}"] = own
    return answers
