"""The check that a sample's rows can be independent draws, as every guarantee assumes.

It looks for copies, stacked models, clusters and bunched human labels. Passing it proves nothing:
docs/reference/input.md says what it cannot see. Repeated ids are in `repeats`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rademacher.core import matrix
from rademacher.core.arrays import Array, FloatArray
from rademacher.core.errors import InputError, Question, quote
from rademacher.core.flags import option
from rademacher.core.scores import Scores
from rademacher.tables import identifiers, pooling, repeats, words
from rademacher.tables.clusters import (
    ROUNDING,
    SPARE,
    STRETCHES,
    centred,
    check_clusters,
    clustering,
    holds_whole,
    is_sampled,
    spare_labels,
    worth_reading,
)
from rademacher.tables.column import LOOSE_VALUES, Coded, Column, Origin
from rademacher.tables.copies import FALSE_ALARM, check_copies
from rademacher.tables.frames import index_columns
from rademacher.tables.options import ReadOptions
from rademacher.tables.store import Decoded, store
from rademacher.tables.table import Table

MOST_STRATA = 10_000
_DRIFT_ALARM = 1e-3


def refuse_ids_as_strata(options: ReadOptions) -> None:
    """Refuse strata that are named as ids, unless the user insists."""
    name = options.strata
    if name is not None and identifiers.names_an_id(name) and not options.allow_repeats:
        raise Question(
            f"{quote(name)} is named as an id, and strata are a fixed set of subjects: the bound "
            "would say nothing of new ones. If they are such a set, insist with "
            f"{option('allow_repeats', True)}.",
            {"They are a sample": {"strata": None, "weights": None, "group": name}},
        )


def check_scores(
    scores: Scores,
    options: ReadOptions,
    source: str,
    examples: Mapping[str, Coded],
    *,
    has_ids: bool,
    is_log: bool = False,
    pair: Sequence[str] | None = None,
    is_partial: bool = False,
) -> tuple[str, ...]:
    """Refuse finished scores whose rows are seen to be related, or return notes.

    `examples` has each row's labels by role. `pair` names two candidates that are compared.
    If the scores are partial, a row counts only once the values being bounded are in.
    """
    if "human" in scores.companions:
        _refuse_bunched_labels(scores.loaded(), source)
    notes = () if has_ids or scores.is_binary else check_copies(scores.values, options, source)
    if not any(role.startswith(SPARE) for role in examples):
        return notes
    values = _row_values(scores, pair)
    if is_partial and scores.best_case is not None:
        best = int(np.argmax(scores.values.sum(axis=0) * (1 if scores.better == "higher" else -1)))
        columns = [best] if pair is None else list(map(scores.names.index, pair))
        rows = np.flatnonzero((scores.values == scores.best_case)[:, columns].all(axis=1))
        if not len(rows):
            return notes
        values = values[rows]
        examples = {role: labels.take(rows) for role, labels in examples.items()}
    if "stratum" in examples:
        values = centred(values, examples["stratum"].codes)
    sizes = np.asarray(scores.companions["size"])[:, 0] if options.cluster else None
    answers_for = partial(_answers, examples, options, sizes, is_log)
    notes += check_clusters(values, examples, options, source, answers_for)
    if not has_ids:
        pooling.refuse_stacked(examples, options, source)
    return notes + _notes_on_tasks(examples, options)


def checked(scores: Scores, options: ReadOptions) -> Scores:
    """Return scores that came from no table, such as an array's, once their rows are checked."""
    if scores.provenance.are_rows_checked or scores.measure.has_only_accuracies:
        return scores
    notes = check_scores(scores, options, "the scores", {}, has_ids=scores.ids is not None)
    if not notes:
        return scores
    provenance = replace(scores.provenance, are_rows_checked=True)
    return replace(scores, notes=scores.notes + notes, provenance=provenance, borrow=True)


def check_rows(
    table: Table,
    options: ReadOptions,
    numbers: Any,
    used: Sequence[str],
    label: Column | None = None,
    *,
    seeks_copies: bool = True,
) -> tuple[str, ...]:
    """Check independence for a command that reads no `Scores`, and so cannot group its rows.

    `numbers` is the matrix that it read from the table. Columns that are not `used` are spare.
    """
    head = table.head
    used = [head.column(name).name for name in used]
    ids = identifiers.id_columns(head, used, (-np.inf, np.inf))
    ids = ids[:1] if options.id is None else [head.column(options.id)]
    notes: tuple[str, ...] = ()
    may_repeat = seeks_copies and (all(map(are_row_numbers, ids)) or ids[0].text.n_unique() == 1)
    if may_repeat:
        notes = check_copies(numbers, options, table.name)
    # Ids that repeat were refused or allowed already.
    taken = {*used, *(column.name for column in ids if options.allow_repeats)}
    if not (spare := worth_reading(table, [name for name in head.names if name not in taken])):
        return notes
    examples = store(table, lambda batch: Decoded({}, spare_labels(spare, batch), batch.n), spare)
    if may_repeat:
        pooling.refuse_stacked(examples.labels, options, table.name)
    # The best column stands for what is bounded; or beside a label, whether the best cut is right.
    if label is not None:
        numbers, is_first = np.asarray(numbers), label.coded.codes == 0
        numbers = np.hstack([_correct(numbers, is_first), _correct(numbers, ~is_first)])
    return notes + check_clusters(_best_or_gain(numbers), examples.labels, options, table.name)


def check_loose_values(values: FloatArray, index: Any, options: ReadOptions) -> tuple[str, ...]:
    """Check scores that came as an array, or as a series whose pandas `index` may hold ids."""
    ids = [] if index is None else index_columns(index, Origin(LOOSE_VALUES), set())
    if all(map(are_row_numbers, ids)):
        return check_copies(values[:, None], options, "the scores")
    named = {SPARE + column.name: column.coded for column in ids if column.name in index.names}
    return check_clusters(values, named, options, "the scores")


def are_row_numbers(ids: Column) -> bool:
    """Whether a column only counts the rows, and so does not show that they differ."""
    if identifiers.names_example_ids(ids.name) or not ids.is_numeric:
        return False
    return identifiers.is_saved_index(ids) or bool((np.diff(ids.numbers()) == 1).all())


def _answers(
    examples: Mapping[str, Coded],
    options: ReadOptions,
    sizes: Array | None,
    is_log: bool,
    name: str,
) -> repeats.Answers:
    """Return the options that make a spare column's levels groups or strata, where those work.

    Where each row is already a cluster, `sizes` counts its own rows.
    """
    codes, levels = examples[SPARE + name]
    if (np.asarray(levels == "")[codes]).any():
        return {}
    answers: repeats.Answers = {}
    # A group must lie within one stratum and one slice.
    outer = [own.codes for role, own in examples.items() if role.startswith(("stratum", "by "))]
    if words.noun_of(name) not in words.FOLDS and all(holds_whole(each, codes) for each in outer):
        answers |= repeats.as_one(options, name, int(np.bincount(codes, sizes).max()))
    if options.related and not is_log:
        # The column of the smaller groups must not become a candidate or an id.
        freed: dict[str, object] = {"exclude": [*options.excluded, *options.related]}
        freed |= {"id": None} if options.id in options.related else {}
        answers = {meaning: {**answer, **freed} for meaning, answer in answers.items()}
    strata = {"strata": name, "weights": "rows"}
    can_stratify = options.strata is None and len(levels) <= MOST_STRATA
    if can_stratify and not is_sampled(name) and repeats.is_proved(options, strata):
        answers["They are a fixed set, as a benchmark's subjects are"] = strata
    return answers


def _notes_on_tasks(examples: Mapping[str, Coded], options: ReadOptions) -> tuple[str, ...]:
    """Point out a spare column such as "subject", whose values are pooled."""
    if options.strata or options.related:
        return ()
    return tuple(
        f"If the values of {quote(name)} are fixed, as a benchmark's subjects are, "
        f"{option('strata', name)} gives the macro average. If they are a sample, as patients are, "
        f"use {option('group', name)}."
        for role, (codes, levels) in examples.items()
        if role.startswith(SPARE) and words.is_named(words.TASK, name := role.removeprefix(SPARE))
        if 1 < len(levels) <= len(codes) / 2 and "" not in levels
        if repeats.is_proved(options, {"strata": name})
    )


def _refuse_bunched_labels(scores: Scores, source: str) -> None:
    """Refuse people's scores that crowd into part of a table along which the judge's drift."""
    stretches = np.arange(scores.n) * STRETCHES // scores.n
    human = scores.companions["human"]
    for k, name in enumerate(scores.names):
        is_labelled = ~np.isnan(human[:, min(k, human.shape[1] - 1)])
        bunched = clustering(is_labelled.astype(np.float64), stretches).chance
        # The labelled rows are one stretch, since sorting by the labels gives them a drift.
        parts = np.where(is_labelled, STRETCHES, stretches)
        drifting = clustering(scores.values[:, k].astype(np.float64), parts).chance
        if bunched < FALSE_ALARM and drifting < _DRIFT_ALARM / len(scores.names):
            raise InputError(
                f"The rows of {quote(name)} that people scored were not chosen at random: they are "
                f"bunched in part of {source}, and the judge's scores drift from one part to "
                "another. Have people score rows chosen at random, and empty their other scores. "
                "If they were, and the rows were sorted afterwards, restore the rows' order."
            )


def _row_values(scores: Scores, pair: Sequence[str] | None) -> FloatArray:
    """Return what each row adds to the estimate: the winner's score, or the paired difference."""
    values, beside, measure = scores.values, scores.companions, scores.measure
    if measure.label is not None and measure.holds in ("scores", "classes"):
        values, truth = np.asarray(values), np.asarray(beside["label"])
        values = values == truth if measure.holds == "classes" else _correct(values, truth[:, 0])
        return _best_or_gain(values, scores.names, pair)
    sign = 1 if scores.better == "higher" else -1
    if (weights := beside.get("per", beside.get("size"))) is None:
        return _best_or_gain(values, scores.names, pair, sign)
    weights = np.asarray(weights)
    totals = np.asarray(values) * (1 if "per" in beside else weights)
    ratios = totals.sum(axis=0) / np.maximum(weights.sum(axis=0), np.finfo(float).tiny)
    # Each column is its ratio's linear approximation, whose mean is the ratio.
    terms = ratios + (totals - ratios * weights) / (weights.mean() or 1.0)
    return _best_or_gain(terms, scores.names, pair, sign)


def _best_or_gain(
    values: Any, names: Sequence[str] = (), pair: Sequence[str] | None = None, sign: int = 1
) -> FloatArray:
    def column(k: int) -> FloatArray:
        return np.concatenate(list(matrix.map_slabs(lambda _, s: s[:, k].astype(float), values)))

    if pair is not None:
        old, new = (column(names.index(name)) for name in pair)
        return np.where(np.isclose(old, new, rtol=ROUNDING, atol=0), 0.0, new - old)
    sums = sum(matrix.map_slabs(lambda _, slab: slab.sum(axis=0, dtype=np.float64), values))
    return column(int(np.argmax(sign * sums)))


def _correct(numbers: Array, truth: Array) -> Array:
    """Mark where each column is right, if cut to flag as many rows as have the higher labels."""
    is_high = truth > truth.mean()
    cuts = np.quantile(numbers, 1 - is_high.mean(), axis=0)
    above, from_cut = numbers > cuts, numbers >= cuts
    # Rows that tie at the cut go to the side that leaves the count nearer.
    takes_ties = above.sum(axis=0) + from_cut.sum(axis=0) < 2 * is_high.sum()
    return np.asarray(np.where(takes_ties, from_cut, above) == is_high[:, None])
