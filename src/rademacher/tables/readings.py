"""What a table that is not plain could mean, as the options that would say so."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rademacher.core.errors import listing, quote
from rademacher.tables import identifiers, signs, words
from rademacher.tables.classes import Classes
from rademacher.tables.column import Column
from rademacher.tables.options import ReadOptions
from rademacher.tables.shapes import named

_MOST_OFFERED = 3

Answers = dict[str, dict[str, object]]


class Doubt(NamedTuple):
    """Why some columns may be no candidates."""

    reason: str
    columns: Sequence[Column]
    excludes_all: bool = True
    """False if any one of the columns may be the odd one."""


def names_of(columns: Sequence[Column]) -> str:
    """List a few columns' names."""
    return listing([quote(column.name) for column in columns], most=4)


def likely_readings(
    doubts: Sequence[Doubt],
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
    for doubt in (doubt for doubt in doubts if not doubt.excludes_all):
        for column in doubt.columns[::-1] if options.label else ():
            answers[f"{quote(column.name)} is no prediction"] = {"exclude": [column.name]}
    if len(rest) > 1 or (rest and options.label):
        left_out = [c for c in (*scores, *spare) if c in doubted] or doubted
        naming = {"score": [c.name for c in rest]}
        if len(rest) > _MOST_OFFERED:
            naming = {"exclude": sorted(column.name for column in left_out), "rows": "examples"}  # type: ignore[dict-item]
        answers[f"The {'candidates are' if rest[1:] else 'candidate is'} {names_of(rest)}"] = dict(
            naming
        )
    if options.label is None:
        no_scores = [*truths, *named(f"{words.PREDICTION}|{words.SETTING}", scores)]
        for kin in _by_quantity([c for c in scores if c not in no_scores], rest)[:_MOST_OFFERED]:
            meaning = (
                f"The score is {names_of(kin)}" if len(kin) == 1 else f"Compare {names_of(kin)}"
            )
            answers[meaning] = {"score": [column.name for column in kin]}
    elif marks := [c for c in scores if c in doubted and signs.is_binary(c)][-1:]:
        own = {"label": None, "metric": None, "positive": None, "score": [marks[0].name]}
        answers[f"{quote(marks[0].name)} is the score, for accuracy"] = dict(own)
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
        columns = named(words.PREDICTION, columns) or columns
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
