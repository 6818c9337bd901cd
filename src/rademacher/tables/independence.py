"""The check that a sample's rows can be independent draws, as every guarantee assumes.

It looks for folds, copies, clusters and bunched human labels. Passing it proves nothing:
docs/reference/independence.md says what it cannot see. Repeated ids are in `repeats`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from scipy import special

from rademacher.core import matrix
from rademacher.core.arrays import Array, FloatArray, IntArray
from rademacher.core.dependence import design_effect
from rademacher.core.errors import InputError, Question, quote
from rademacher.core.scores import Scores
from rademacher.tables import identifiers, repeats, row_values, words
from rademacher.tables.batch import Batch
from rademacher.tables.column import LOOSE_VALUES, Coded, Column, Origin
from rademacher.tables.copies import FALSE_ALARM, FEWEST_RICH_ROWS, refuse_copies
from rademacher.tables.decode import Decoded
from rademacher.tables.frames import index_columns
from rademacher.tables.options import ReadOptions
from rademacher.tables.repeats import Answers
from rademacher.tables.row_values import ROUNDING
from rademacher.tables.spare import SPARE, is_sampled, spare_labels, worth_reading
from rademacher.tables.store import store
from rademacher.tables.table import Table

MOST_STRATA = 10_000

_LEAST_EFFECT = 1.25
_CLUSTER_ALARM = 0.01
_MANY_LEVELS = 10
_STRONG_CORRELATION = 0.2
_DRIFT_ALARM = 1e-3
_STRETCHES = 10
# Copies are sought in this many columns, and in about this many rows.
_KEY_COLUMNS = 16
_KEY_ROWS = 20_000
_FIRST_ROWS = 1000
# Whole numbers, halves, quarters, fifths and tenths are ratings, which repeat by nature.
_RATING_STEPS = 20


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


def refuse_ids_as_strata(options: ReadOptions) -> None:
    """Refuse strata that are named as ids, unless the user insists."""
    name = options.strata
    if name is not None and identifiers.names_an_id(name) and not options.allow_repeats:
        raise Question(
            f"{quote(name)} is named as an id, and strata are a fixed set of subjects: the bound "
            "would say nothing of new ones. If they are such a set, insist with --allow-repeats.",
            {"They are a sample": {"strata": None, "weights": None, "group": name}},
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
    values = row_values.of_scores(scores, pair)
    if is_partial and scores.best_case is not None:
        rows = row_values.scored_rows(scores, pair)
        if not len(rows):
            return notes
        values = values[rows]
        examples = {role: Coded(codes[rows], levels) for role, (codes, levels) in examples.items()}
    if "stratum" in examples:
        values = _centred(values, examples["stratum"].codes)
    sizes = np.asarray(scores.companions["size"])[:, 0] if options.cluster else None
    answers_for = partial(_answers, examples, options, sizes, is_log)
    notes += check_clusters(values, examples, options, source, answers_for)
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
    """Make the same check for a command that reads no `Scores`, and cannot group its rows.

    `numbers` is the matrix that it read from the table. Columns that are not `used` are spare.
    """
    head = table.head
    used = [head.column(name).name for name in used]
    ids = identifiers.id_columns(head, used, (-np.inf, np.inf))
    ids = ids[:1] if options.id is None else [head.column(options.id)]
    notes: tuple[str, ...] = ()
    if seeks_copies and (all(map(are_row_numbers, ids)) or ids[0].text.n_unique() == 1):
        notes = check_copies(numbers, options, table.name)
    # Ids that repeat were refused or allowed already.
    taken = {*used, *(column.name for column in ids if options.allow_repeats)}
    if not (spare := worth_reading(table, [name for name in head.names if name not in taken])):
        return notes
    examples = store(table, partial(_spare_only, spare), spare).labels
    values = row_values.of_numbers(numbers, label)
    return notes + check_clusters(values, examples, options, table.name)


def check_loose_values(values: FloatArray, index: Any, options: ReadOptions) -> tuple[str, ...]:
    """Check scores that came as an array, or as a series whose pandas `index` may hold ids."""
    ids = [] if index is None else index_columns(index, Origin(LOOSE_VALUES), set())
    if not all(map(are_row_numbers, ids)):
        return ()
    return check_copies(values[:, None], options, "the scores")


def _spare_only(names: Sequence[str], batch: Batch) -> Decoded:
    return Decoded({}, spare_labels(names, batch), batch.n)


def are_row_numbers(ids: Column) -> bool:
    """Whether a column only counts the rows, and so does not show that they differ."""
    if identifiers.names_example_ids(ids.name) or not ids.is_numeric:
        return False
    return identifiers.is_saved_index(ids) or bool((np.diff(ids.numbers()) == 1).all())


def check_copies(values: Any, options: ReadOptions, source: str) -> tuple[str, ...]:
    """Refuse wholesale copies among a matrix's real-valued rows, or note that they were allowed."""
    if values.dtype.kind != "f":
        return ()
    rows = _some_real_rows(values)

    def are_rich(distinct: IntArray) -> bool:
        # Rows that repeat by nature also have neighbours that agree in half of the columns.
        if len(distinct) < FEWEST_RICH_ROWS or rows.shape[1] < 2:
            return False
        halves = (_hashes(rows[distinct, half::2]) for half in (0, 1))
        return all(len(np.unique(half)) > 0.98 * len(distinct) for half in halves)

    if not len(rows) or not refuse_copies(keys := _hashes(rows), are_rich, allow_repeats=True):
        return ()
    share = 1 - len(np.unique(keys)) / len(keys)
    found = f"In {source}, {share:.0%} of the real-valued rows are copies of others"
    if options.allow_repeats:
        return (f"{found}. {repeats.ALLOWED}",)
    raise Question(
        f"{found}, which is more than chance explains. Copies are not new examples. Give the rows "
        "as they were before any oversampling or duplication, or add the examples' ids.",
        repeats.INSIST,
    )


def _some_real_rows(values: Any) -> Array:
    """Return the real-valued rows. Of many, choose by content, which keeps copies together."""
    step = -(-values.shape[1] // _KEY_COLUMNS)
    columns = deciding = slice(None, None, step)
    if (one_in := len(values) // _KEY_ROWS + 1) > 1:
        # One column with varied values can choose the rows, and is far quicker to read.
        first = np.asarray(values[:_FIRST_ROWS])[:, columns]
        counts = [len(np.unique(each)) for each in first.T]
        if max(counts) > _FIRST_ROWS / 2:
            deciding = slice(k := step * int(np.argmax(counts)), k + 1)
    choose = partial(_real_rows, columns, deciding, one_in)
    return np.concatenate(list(matrix.map_slabs(choose, values)))


def _real_rows(columns: slice, deciding: slice, one_in: int, _start: int, slab: Array) -> Array:
    rows = slab[:, columns]
    if one_in > 1:
        rows = rows[np.flatnonzero(_hashes(slab[:, deciding]) < 2**64 // one_in)]
    steps = rows.astype(np.float64) * _RATING_STEPS
    return np.asarray(rows[(np.abs(steps - np.rint(steps)) > 1e-5).any(axis=1)])


def _hashes(rows: Array) -> Array:
    return pl.DataFrame(rows.astype(np.float64, copy=False), orient="row").hash_rows().to_numpy()


class Clustering(NamedTuple):
    """How alike the values are within a column's levels."""

    verdict: Literal["silent", "note", "refuse"]
    effect: float = 1.0
    chance: float = 1.0
    """Roughly the chance of so large a design effect, if the rows are independent."""


def clustering(values: FloatArray, codes: IntArray, within: IntArray | None = None) -> Clustering:
    """Judge a column's levels, by a heuristic: no rule can tell sampled levels from fixed ones.

    The design effect is about chi-squared over its degrees of freedom if rows are independent.
    Levels are taken for a sample if they are many, and either small or very alike within.
    With `within`, only rows that also share one of those codes are compared.
    """
    levels = np.count_nonzero(np.bincount(codes))
    if within is not None:
        _, codes = np.unique(within * (int(codes.max()) + 1) + codes, return_inverse=True)
    sizes, n = np.bincount(codes).astype(np.float64), len(values)
    typical = sizes @ sizes / n
    if levels <= 1 or typical == 1 or np.ptp(values) <= ROUNDING * np.abs(values).max():
        return Clustering("silent")
    effect, freedom = design_effect(values, codes), n / typical - 1
    chance = float(special.chdtrc(freedom, freedom * effect))
    if effect <= _LEAST_EFFECT or chance >= _CLUSTER_ALARM:
        return Clustering("silent", effect, chance)
    is_strong = (effect - 1) / (typical - 1) > _STRONG_CORRELATION
    is_sample = levels >= _MANY_LEVELS and (levels**2 > n or is_strong)
    return Clustering("refuse" if is_sample else "note", effect, chance)


def check_clusters(
    values: FloatArray,
    examples: Mapping[str, Coded],
    options: ReadOptions,
    source: str,
    answers_for: Callable[[str], Answers] | None = None,
    within: IntArray | None = None,
) -> tuple[str, ...]:
    """Refuse the spare column within whose levels the values are most alike, or return notes.

    `examples` has each row's labels by role. `answers_for` gives the ways to allow for a column.
    For votes, `within` has the model whose side each value takes.
    """
    found = {
        role: clustering(
            _without_trend(values, role.removeprefix(SPARE), labels), _levels(labels), within
        )
        for role, labels in examples.items()
        if role.startswith(SPARE)
    }
    notes = []
    for role in sorted(found, key=lambda role: -found[role].effect):
        name, (verdict, effect, _) = role.removeprefix(SPARE), found[role]
        if verdict == "silent":
            continue
        if within is not None and is_sampled(name):
            verdict = "refuse"  # A few questions can fill a table of votes, as each has many pairs.
        alike = (
            f"In {source}, rows that share a value of {quote(name)} score alike. If those values "
            f"are a sample of many more, as patients or passages are, the {len(values):,} rows are "
            f"worth about {max(round(len(values) / effect), 1):,} independent ones."
        )
        if verdict == "refuse" and not options.allow_repeats:
            answers = {} if answers_for is None else answers_for(name)
            way_out = "" if answers else " Then keep one random row for each value."
            raise Question(alike + way_out, answers | repeats.INSIST)
        notes.append(alike if verdict == "note" else f"{alike} {repeats.ALLOWED}")
    return tuple(notes)


def _answers(
    examples: Mapping[str, Coded],
    options: ReadOptions,
    sizes: Array | None,
    is_log: bool,
    name: str,
) -> Answers:
    """Return the options that make a spare column's levels groups or strata, where those work.

    Where each row is already a cluster, `sizes` counts its own rows.
    """
    codes, levels = examples[SPARE + name]
    if (np.asarray(levels == "")[codes]).any():
        return {}
    answers: Answers = {}
    # A group must lie within one stratum and one slice.
    outer = [own.codes for role, own in examples.items() if role.startswith(("stratum", "by "))]
    if not words.names_a_fold(name) and all(holds_whole(each, codes) for each in outer):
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
        f"If the values of {quote(name)} are fixed, as a benchmark's subjects are, --strata {name} "
        f"gives the macro average. If they are a sample, as patients are, use --group {name}."
        for role, (codes, levels) in examples.items()
        if role.startswith(SPARE) and identifiers.names_a_task(name := role.removeprefix(SPARE))
        if 1 < len(levels) <= len(codes) / 2 and "" not in levels
        if repeats.is_proved(options, {"strata": name})
    )


def _levels(labels: Coded) -> IntArray:
    """Return each row's level. An empty cell relates a row to no other."""
    codes, levels = labels
    if (blank := levels.index_of("")) is None:
        return codes
    return np.where(codes == blank, len(levels) + np.arange(len(codes)), codes)


def _without_trend(values: FloatArray, name: str, labels: Coded) -> FloatArray:
    """Remove any smooth trend in a column of numbers, which may measure a length or an age.

    Numbers that are named as ids, or whose rows lie together, are labels and have no trend.
    """
    numbers = labels.levels.replace("", "0").cast(pl.Float64, strict=False)
    if is_sampled(name) or numbers.has_nulls() or (np.diff(labels.codes) >= 0).all():
        return values
    own = numbers.to_numpy()[labels.codes]
    shares = np.linspace(0, 1, _STRETCHES + 1)
    # A rating has few values, and each is then a stretch of its own.
    cuts = numbers.to_numpy() if len(numbers) <= 2 * _STRETCHES else np.quantile(own, shares)
    return _centred(values, np.searchsorted(np.sort(cuts), own, side="right"))


def _centred(values: FloatArray, codes: IntArray) -> FloatArray:
    means = np.bincount(codes, values) / np.maximum(np.bincount(codes), 1)
    return np.where(
        np.isclose(values, means[codes], rtol=ROUNDING, atol=0), 0.0, values - means[codes]
    )


def holds_whole(outer: IntArray, inner: IntArray) -> bool:
    """Whether the rows that share an inner level all share an outer one."""
    found = np.zeros(inner.max() + 1, outer.dtype)
    found[inner] = outer
    return bool((found[inner] == outer).all())


def _refuse_bunched_labels(scores: Scores, source: str) -> None:
    """Refuse people's scores that crowd into part of a table along which the judge's drift."""
    stretches = np.arange(scores.n) * _STRETCHES // scores.n
    human = scores.companions["human"]
    for k, name in enumerate(scores.names):
        is_labelled = ~np.isnan(human[:, min(k, human.shape[1] - 1)])
        bunched = clustering(is_labelled.astype(np.float64), stretches).chance
        # The labelled rows are one stretch, since sorting by the labels gives them a drift.
        parts = np.where(is_labelled, _STRETCHES, stretches)
        drifting = clustering(scores.values[:, k].astype(np.float64), parts).chance
        if bunched < FALSE_ALARM and drifting < _DRIFT_ALARM / len(scores.names):
            raise InputError(
                f"The rows of {quote(name)} that people scored were not chosen at random: they are "
                f"bunched in part of {source}, and the judge's scores drift from one part to "
                "another. Have people score rows chosen at random, and empty their other scores. "
                "If they were, and the rows were sorted afterwards, restore the rows' order."
            )
