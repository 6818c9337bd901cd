"""One pass over the labels, predictions and strata, which settles what their spellings mean."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from rademacher.core.arrays import IntArray
from rademacher.core.errors import InputError, counted, listing, quote
from rademacher.core.measure import Measure, Role
from rademacher.core.scores import Block, Scores
from rademacher.tables import identifiers
from rademacher.tables.batch import Batch
from rademacher.tables.classes import UNKNOWN, Classes, number
from rademacher.tables.column import Column, earliest_fault
from rademacher.tables.measures import needs_of
from rademacher.tables.roles import Roles
from rademacher.tables.score_rows import ScoreTable
from rademacher.tables.shapes import refuse_correctness
from rademacher.tables.where import meaning

MOST_STRATA = 10_000
_Notes = tuple[str, ...]


class _Found(NamedTuple):
    levels: dict[Role, list[str]]
    """Each companion's labels, in order of first appearance."""
    predicted: list[tuple[str, str, Counter[str]]]
    """Each candidate's file and name, and how often it makes each prediction."""


def settle_measure(inputs: Sequence[ScoreTable], asked: Measure) -> tuple[Measure, _Notes]:
    """Return the measure with its classes and strata, and notes on what was found."""
    measure, truth = (asked, None) if asked.label is None else _with_contents(inputs, asked)
    has_classes = truth not in (None, "numbers")
    wanted: dict[Role, bool] = {"label": has_classes, "stratum": asked.strata is not None}
    roles = [role for role, is_wanted in wanted.items() if is_wanted]
    if not roles:
        return measure, ()
    predicts_classes = has_classes and measure.holds not in ("scores", "losses")
    found = _survey(inputs, roles, predicts_classes)
    measure, notes = _with_classes(inputs, measure, truth, found) if has_classes else (measure, ())
    if asked.strata is None:
        return measure, notes
    strata = Classes.of(found.levels["stratum"])
    if len(strata.names) > MOST_STRATA:
        raise InputError(
            f"{_whose(inputs, 'stratum')} has {len(strata.names):,} values, and the limit is "
            f"{MOST_STRATA:,} strata. If they are a sample of many more, use group or cluster."
        )
    return replace(measure, stratum_names=strata.names), notes + _twins(strata, "strata")


def refuse_emptied(scores: Scores) -> None:
    """Refuse if the examples that were dropped for gaps were all of a class or a stratum."""
    measure = scores.measure
    needed: dict[Role, Sequence[str]] = {}
    if measure.strata is not None:
        needed["stratum"] = [f"the stratum {quote(name)}" for name in measure.stratum_names]
    if measure.positive is not None and measure.cluster is None and not measure.is_row_average:
        needed["label"] = ["the negative class", f"the class {quote(measure.positive)}"]
    elif measure.metric == "balanced-accuracy":
        needed["label"] = [f"the class {quote(name)}" for name in measure.classes]
    for role, names in needed.items() if scores.dropped else ():
        kept = scores.sum_blocks(partial(_rows_of_each, role, len(names)), columns=1, reads=1)
        if not kept.all():
            raise InputError(
                f"Every example of {names[int(kept.argmin())]} has a gap, so dropping gaps "
                "leaves none. Fill them in, or exclude the candidate that has them."
            )


def _rows_of_each(role: Role, count: int, block: Block) -> IntArray:
    return np.bincount(np.rint(block.companions[role][:, 0]).astype(np.int64), minlength=count)


def _with_contents(inputs: Sequence[ScoreTable], asked: Measure) -> tuple[Measure, str]:
    """Settle from the first rows what the predictions hold, and what the labels must be."""
    first = inputs[0]
    head, truth = first.plan.head, needs_of(asked.metric).truth
    if asked.function is not None and not _is_words(head.column(*first.roles.companions["label"])):
        truth = "numbers"
    elif asked.function is not None and _is_words(head.column(first.roles.scores[0])):
        asked = replace(asked, holds="classes")
    if asked.holds in ("scores", "losses"):
        _refuse_text(inputs, asked)
    return asked, truth


def _with_classes(
    inputs: Sequence[ScoreTable], asked: Measure, truth: str | None, found: _Found
) -> tuple[Measure, _Notes]:
    first, whose, levels = inputs[0], _whose(inputs, "label"), found.levels["label"]
    for each in inputs:
        refuse_correctness(each)
    notes = _gap_words(levels, whose)
    classes = Classes.of(levels)
    if len(classes.names) < 2 and truth != "any labels":
        raise InputError(
            f"{whose} holds only one class, {quote(classes.names[0])}, and {asked.metric} needs "
            "two. Give rows of both, or use the metric accuracy."
        )
    notes += _twins(classes, "classes")
    measure = replace(asked, classes=classes.names)
    if truth == "two classes":
        measure = replace(measure, positive=classes.positive(first.layout.positive, whose))
        if len(classes.names) > 2:
            notes += (f"Every label other than {quote(measure.positive)} counts as negative.",)
    if asked.holds in ("scores", "losses"):
        return measure, notes
    unknown, note = _unknown_predictions(found, classes, measure.positive, whose)
    if asked.holds == "classes":
        measure = replace(measure, classes=(*classes.names, *Classes.of(unknown).names))
    return measure, notes + note


def _is_words(column: Column) -> bool:
    has_digits = column.is_typed_text and column.text.str.contains(r"\d").any()
    return column.is_typed_text and (column.is_text or not has_digits)


def _whose(inputs: Sequence[ScoreTable], role: str) -> str:
    sources = listing([each.plan.source.name for each in inputs])
    return f"Column {quote(*inputs[0].roles.companions[role])} of {sources}"


def _survey(inputs: Sequence[ScoreTable], roles: Sequence[Role], predicts_classes: bool) -> _Found:
    """Read each input once, refusing an empty label."""
    levels: dict[Role, dict[str, None]] = {role: {} for role in roles}
    predicted: list[tuple[str, str, Counter[str]]] = []
    for each in inputs:
        scores = each.roles.scores if predicts_classes else ()
        names = [name for role in roles for name in each.roles.companions[role]]
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        parts = each.columns([*names, *scores])
        for own, rows in filter(None, parts.map(partial(_survey_part, each.roles, roles, scores))):
            for role, labels in zip(roles, own, strict=True):
                levels[role] |= dict.fromkeys(labels)
            for name, level, uses in rows:
                counts[name][level] += uses
        predicted += [(each.plan.source.name, *item) for item in counts.items()]
    return _Found({role: list(own) for role, own in levels.items()}, predicted)


def _survey_part(
    columns: Roles, roles: Sequence[Role], scores: Sequence[str], table: Batch
) -> tuple[list[list[str]], list[tuple[str, str, int]]]:
    labels = earliest_fault(
        partial(identifiers.complete_labels, table.column(*columns.companions[role]), role)
        for role in roles
    )
    return [each.levels for each in labels], _count_predictions(scores, columns.candidate, table)


def _gap_words(levels: Sequence[str], whose: str) -> _Notes:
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
                f"rows with --where {quote(f'COLUMN!={level}')}, or rename the class."
            )
    return tuple(f"{quote(level)} is taken as a class, not as a missing label." for level in gaps)


def _twins(classes: Classes, plural: str) -> _Notes:
    pairs = [" and ".join(map(quote, names)) for names in classes.twins()]
    if not pairs:
        return ()
    return (f"These differ only in case, and are separate {plural}: {listing(pairs)}.",)


def _refuse_text(inputs: Sequence[ScoreTable], measure: Measure) -> None:
    for each in inputs:
        for column in map(each.plan.head.column, each.roles.scores):
            if column.is_text:
                row = int((column.text != "").arg_true()[0])
                raise column.error(
                    row,
                    f"{quote(column.label(row))} is text, and the metric {measure.metric} needs a "
                    "number for each row. Give the model's scores, exclude the column, or use a "
                    "metric of predicted classes, such as f1.",
                )


def _unknown_predictions(
    found: _Found, classes: Classes, positive: str | None, whose: str
) -> tuple[list[str], _Notes]:
    """Return the predictions that are no true label. Refuse a candidate that has no others."""
    are_whole = not any(map(_is_fraction, classes.names))
    unknown: dict[str, None] = {}
    tallies = []
    for source, name, counts in found.predicted:
        codes = {level: classes.code(level) for level in sorted(counts)}
        strange = [level for level, code in codes.items() if code == UNKNOWN]
        who = f"{quote(name)} of {source}"
        if (
            classes.are_flags
            and positive is not None
            and classes.code("0") == classes.code(positive)
        ):
            _refuse_digits(who, list(codes), positive)
        if not strange:
            continue
        fraction = next(filter(_is_fraction, strange), None)
        # Numeric answers may be fractions too, but then some of them are right.
        if fraction and (are_whole or _is_seldom_a_label(counts, strange)):
            raise InputError(
                f"{who} holds {quote(fraction)}, a score and not a predicted class. Use --metric "
                "auc or brier, turn scores into classes at a fixed threshold, or exclude it. For "
                "a regression, use --metric mae --method bootstrap."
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


def _is_seldom_a_label(counts: Counter[str], strange: Sequence[str]) -> bool:
    return sum(counts[level] for level in strange if _is_fraction(level)) > counts.total() / 2


def _refuse_digits(who: str, predicted: Sequence[str], positive: str) -> None:
    """Where "no" is the positive class, a prediction of 1 may mean yes, or positive."""
    if number(positive) is None and any(number(level) in (0, 1) for level in predicted):
        raise InputError(
            f"{who} holds 0 or 1, and the positive class is {quote(positive)}, so 1 could mean "
            "either class. Spell the predictions as the labels are."
        )


def _is_fraction(label: str) -> bool:
    value = number(label)
    return value is not None and value.is_finite() and value != value.to_integral_value()


def _count_predictions(
    names: Sequence[str], candidate: str | None, table: Batch
) -> list[tuple[str, str, int]]:
    rows: list[tuple[str, str, int]] = []
    for name in names:
        owner = pl.lit(name) if candidate is None else table.column(candidate).text
        frame = pl.DataFrame({"level": table.column(name).text}).with_columns(owner=owner)
        rows += frame.group_by("owner", "level", maintain_order=True).len().rows()
    return rows
