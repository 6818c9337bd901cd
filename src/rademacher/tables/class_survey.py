"""One pass over the true labels and the predictions, which finds the classes that they name."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from rademacher.core.errors import InputError, counted, listing, quote
from rademacher.core.flags import option
from rademacher.core.measure import Measure
from rademacher.tables import identifiers
from rademacher.tables.batch import Batch
from rademacher.tables.classes import UNKNOWN, Classes, number
from rademacher.tables.column import Column
from rademacher.tables.measures import needs_of
from rademacher.tables.options import ReadOptions
from rademacher.tables.roles import Roles, ScoreTable
from rademacher.tables.where import meaning

_Tallies = list[tuple[str, str, Counter[str]]]
"""Each candidate's file and name, and how often it makes each prediction."""


def with_classes(
    inputs: Sequence[ScoreTable], options: ReadOptions, asked: Measure
) -> tuple[Measure, tuple[str, ...]]:
    """Return the measure with the classes of its labels, if it has any, and notes on them."""
    if asked.label is None:
        return asked, ()
    first, truth = inputs[0], needs_of(asked.metric).truth
    label = first.table.head.column(*first.roles.companions["label"])
    # A caller's function does not say what it takes, so the first rows do.
    if asked.function is not None and not _is_words(label):
        truth = "numbers"
    elif asked.function is not None and _is_words(first.table.head.column(first.roles.scores[0])):
        asked = replace(asked, holds="classes")
    predicts_classes = asked.holds not in ("scores", "losses")
    if not predicts_classes:
        _refuse_text(inputs, asked)
    if truth == "numbers":
        return asked, ()

    levels, predicted = _survey(inputs, predicts_classes=predicts_classes)
    whose = f"Column {quote(label.name)} of {listing([each.table.name for each in inputs])}"
    notes, classes = _gap_words(levels, whose), Classes.of(levels)
    if len(classes.names) < 2 and truth != "any labels":
        raise InputError(
            f"{whose} holds only one class, {quote(classes.names[0])}, and {asked.metric} needs "
            "two. Give rows of both, or use the metric accuracy."
        )
    notes += classes.note_on_case("classes")
    measure = replace(asked, classes=classes.names)
    if truth == "two classes":
        measure = replace(measure, positive=classes.positive(options.positive, whose))
        if len(classes.names) > 2:
            notes += (f"Every label other than {quote(measure.positive)} counts as negative.",)
    unknown, note = _unknown_predictions(predicted, classes, measure.positive, whose)
    if asked.holds == "classes":
        measure = replace(measure, classes=(*classes.names, *Classes.of(unknown).names))
    return measure, notes + note


def _refuse_text(inputs: Sequence[ScoreTable], measure: Measure) -> None:
    problem = (
        f"is text, and the metric {measure.metric} needs a number for each row. Give the model's "
        "scores, exclude the column, or use a metric of predicted classes, such as f1."
    )
    for each in inputs:
        for column in map(each.table.head.column, each.roles.scores):
            if column.is_text:
                column.refuse(column.text != "", lambda cell: f"{quote(cell)} {problem}")


def _is_words(column: Column) -> bool:
    has_digits = column.is_typed_text and column.text.str.contains(r"\d").any()
    return column.is_typed_text and (column.is_text or not has_digits)


def _survey(inputs: Sequence[ScoreTable], *, predicts_classes: bool) -> tuple[list[str], _Tallies]:
    """Read each input once, and return the true labels, in order, and the tallied predictions."""
    levels: dict[str, None] = {}
    predicted: _Tallies = []
    for each in inputs:
        roles, counts = each.roles, defaultdict[str, Counter[str]](Counter)
        scores = roles.scores if predicts_classes else ()
        names = [*roles.companions["label"], *scores, *filter(None, [roles.candidate])]
        for labels, rows in each.table.map(partial(_survey_batch, roles, scores), names):
            levels |= dict.fromkeys(labels)
            for name, level, uses in rows:
                counts[name][level] += uses
        predicted += [(each.table.name, *item) for item in counts.items()]
    return list(levels), predicted


def _survey_batch(roles: Roles, scores: Sequence[str], batch: Batch) -> tuple[list[str], list[Any]]:
    labels = identifiers.complete_labels(batch.column(*roles.companions["label"]), "label")
    rows = []
    for name in scores:
        owner = pl.lit(name) if roles.candidate is None else batch.column(roles.candidate).text
        frame = pl.DataFrame({"level": batch.column(name).text}).with_columns(owner=owner)
        rows += frame.group_by("owner", "level", maintain_order=True).len().rows()
    return labels.levels.to_list(), rows


def _gap_words(levels: Sequence[str], whose: str) -> tuple[str, ...]:
    """NA may be a country among many, and None a class among words; elsewhere they are gaps."""
    words = [level for level in levels if isinstance(meaning(level), str) and meaning(level)]
    gaps = [level for level in levels if meaning(level) == ""]
    if set(words) <= {"-", "?"}:  # Among numbers or flags.
        gaps, words = gaps + words, []
    for level in gaps:
        is_country = level == "NA" and len(words) > 2
        if not (is_country or (words and level.casefold() == "none")):
            raise InputError(
                f"{whose} holds {quote(level)}, which looks like a missing label. Leave out those "
                f"rows with {option('where', f'COLUMN!={level}')}, or rename the class."
            )
    return tuple(f"{quote(level)} is taken as a class, not as a missing label." for level in gaps)


def _unknown_predictions(
    predicted: _Tallies, classes: Classes, positive: str | None, whose: str
) -> tuple[list[str], tuple[str, ...]]:
    """Return the predictions that are no true label. Refuse a candidate that has no others."""
    are_whole = not any(map(_is_fraction, classes.names))
    unknown: dict[str, None] = {}
    tallies = []
    # Where "no" is the positive class, a prediction of 1 may mean yes, or positive.
    is_no = positive is not None and classes.code("0") == classes.code(positive)
    doubts_digits = classes.are_flags and is_no and number(str(positive)) is None
    for source, name, counts in predicted:
        codes = {level: classes.code(level) for level in sorted(counts)}
        strange = [level for level, code in codes.items() if code == UNKNOWN]
        who = f"{quote(name)} of {source}"
        if doubts_digits and any(number(level) in (0, 1) for level in codes):
            raise InputError(
                f"{who} holds 0 or 1, and the positive class is {quote(positive)}, so 1 could mean "
                "either class. Spell the predictions as the labels are."
            )
        if not strange:
            continue
        fractions = list(filter(_is_fraction, strange))
        # Numeric answers may be fractions too, but then some of them are right.
        if fractions and (
            are_whole or sum(counts[each] for each in fractions) > counts.total() / 2
        ):
            raise InputError(
                f"{who} holds {quote(fractions[0])}, a score and not a predicted class. Use "
                f"{option('metric', 'auc')} or brier, turn scores into classes at a fixed "
                f"threshold, or exclude it. For a regression, use {option('metric', 'mae')} with "
                f"{option('method', 'bootstrap')}."
            )
        if not any(code >= 0 for code in codes.values()):
            raise InputError(
                f"{who} shares no label with the truth: it holds "
                f"{listing(list(map(quote, strange)), most=3)}. {whose} holds "
                f"{listing(list(map(quote, classes.names)), most=3)}. Spell them alike, or "
                "exclude it if it is not a candidate."
            )
        unknown |= dict.fromkeys(strange)
        tallies.append(f"{sum(counts[level] for level in strange):,} of {quote(name)}")
    if not unknown:
        return [], ()
    note = (
        f"Predictions that are no true label count as wrong: {listing(tallies)}, with "
        f"{counted(len(unknown), 'spelling')} such as {quote(next(iter(unknown)))}. Of two "
        "classes, such a prediction counts as the one that is not true."
    )
    return list(unknown), (note,)


def _is_fraction(label: str) -> bool:
    value = number(label)
    return value is not None and value.is_finite() and value != value.to_integral_value()
