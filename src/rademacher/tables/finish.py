"""Arranged cells as Scores: gaps refused, filled or dropped, then tries and groups averaged."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl

from rademacher.core import checks, matrix
from rademacher.core.arrays import Array, BoolArray, IntArray
from rademacher.core.errors import InputError, NoPairs, Question, counted, listing, quote
from rademacher.core.flags import option
from rademacher.core.measure import Role
from rademacher.core.scores import Scores
from rademacher.core.units import Units
from rademacher.tables import pooling, words
from rademacher.tables.arrange import (
    Arranged,
    coded_with_blanks,
    disagreement,
    first_disagreement,
    without_blanks,
)
from rademacher.tables.cells import Notation
from rademacher.tables.classes import Classes
from rademacher.tables.clusters import SPARE
from rademacher.tables.column import Column, Origin, encode
from rademacher.tables.independence import MOST_STRATA, are_row_numbers, check_scores
from rademacher.tables.options import ReadOptions
from rademacher.tables.tries import pass_rates, with_tries_checked

# Ids nest in questions, and questions in groups. Rows are averaged by each in turn.
_NESTING = ("id", "question", "group")


class Finished(NamedTuple):
    """Scores, and the columns that `by` named, with one cell for each of their rows."""

    scores: Scores
    by: dict[str, Column]


def finish(
    cells: Arranged,
    pair: Sequence[str] | None = None,
    *,
    is_sample: bool = True,
    is_partial: bool = False,
) -> Finished:
    """Return the scores, with one row for each independent example, group or cluster.

    Their independence is checked if the guarantee takes them for a sample. `pair` names the two
    candidates whose difference is to be bounded, if it is not the best one's score.
    `is_partial` says that gaps are scores still to come, which the check passes over.
    """
    cells, options = complete(cells), cells.options
    if options.related:
        cells = _grouped(cells)
    if options.strata is not None:
        cells = _with_strata(cells)
    _refuse_emptied(cells)
    arrays, log = dict(cells.arrays), cells.inputs[0].table.log
    unit = next((cells.examples[role] for role in _NESTING if role in cells.examples), None)
    ids = None if unit is None else unit.labels()
    if ids is not None and len(options.related) > 1:
        ids = ids.str.replace_all("\0", "/", literal=True)
    scores = Scores(
        arrays.pop("scores"),
        cells.names,
        best_case=arrays.pop("best_case", None),
        companions=cast(dict[Role, Array], arrays),
        bounds=checks.bounds(options.score_range),
        better=options.better or "higher",
        measure=cells.measure,
        provenance=replace(cells.provenance, are_rows_checked=is_sample),
        ids=ids,
        grouped_by=" and ".join(options.group or ()) or None,
        filled=cells.filled,
        dropped=cells.dropped,
        aliases=_path_aliases(cells),
        notes=tuple(dict.fromkeys(cells.notes)),
        borrow=True,
    )
    notes: tuple[str, ...] = ()
    if is_sample:
        try:
            notes += check_scores(
                scores,
                options,
                cells.source,
                cells.examples,
                has_ids=_has_ids(cells),
                is_log=log is not None,
                pair=pair,
                is_partial=is_partial,
            )
        except Question as question:
            raise pooling.about_clusters(question, cells.inputs[0]) from None
    if log is not None and log.headline_notes is not None:
        notes += tuple(log.headline_notes(scores))
    if notes:
        scores = replace(scores, notes=scores.notes + notes, borrow=True)
    return Finished(scores, _by_columns(cells))


def _has_ids(cells: Arranged) -> bool:
    """Whether ids or groups show that the rows are distinct, as row numbers do not."""
    head, roles = cells.inputs[0].table.head, cells.inputs[0].roles
    if roles.group or roles.candidate:
        return True
    return bool(roles.key) and not are_row_numbers(head.column(roles.key[0]))


def complete(cells: Arranged) -> Arranged:
    """Return one row for each example, with no gap. A gap is filled before its mean is taken."""
    missing = cells.options.missing or "refuse"
    if cells.tries is not None:
        cells = with_tries_checked(cells)
    counts, has_gap = _gaps(cells.arrays["scores"])
    if counts.any() and missing == "refuse":
        raise _gap_question(cells, counts, has_gap)
    if counts.any() and missing == "worst":
        # A pass rate counts tries of 0 or 1, even where its range is left open.
        bounds = (0.0, 1.0) if cells.options.passes else cells.options.score_range
        units = Units(bounds, cells.options.better or "higher")
        ends = {"scores": units.worst, "best_case": units.bounds[units.better == "higher"]}
        filled = {
            role: matrix.transformed(partial(np.nan_to_num, nan=end), cells.arrays["scores"])
            for role, end in ends.items()
        }
        cells = replace(cells, arrays={**cells.arrays, **filled}, filled=int(counts.sum()))
    if cells.tries is not None:
        cells = _averaged(cells, "id")
    if counts.any() and missing == "drop":
        cells = _without_gaps(cells)
    if "question" in cells.examples and "id" in cells.examples:
        cells = _averaged(cells, "question")
    return cells


def _gaps(values: Any) -> tuple[IntArray, BoolArray]:
    """Count each candidate's gaps, and mark the rows that have any."""
    if values.dtype.kind != "f":
        return np.zeros(values.shape[1], np.int64), np.zeros(0, bool)

    def of_slab(_start: int, slab: Array) -> tuple[IntArray, BoolArray]:
        if not np.isnan(slab.min()):
            return np.zeros(slab.shape[1], np.int64), np.zeros(len(slab), bool)
        gaps = np.isnan(slab)
        return gaps.sum(axis=0), np.asarray(gaps.any(axis=1))

    counts, rows = zip(*matrix.map_slabs(of_slab, values), strict=True)
    return np.sum(counts, axis=0), np.concatenate(rows)


def _gap_question(cells: Arranged, counts: IntArray, has_gap: BoolArray) -> InputError:
    row = int(has_gap.argmax())
    column = int(np.isnan(np.asarray(cells.arrays["scores"][row])).argmax())
    if (place := cells.place(row, column)) is not None:
        found = f"{place}: the score is missing (empty or NaN)."
    else:
        id = quote(cells.examples["id"].label(row))
        found = f"In {cells.source}, {quote(cells.names[column])} has no score for the id {id}."
    pairs = zip(cells.names, counts.tolist(), strict=True)
    whose = listing([f"{count:,} in {quote(name)}" for name, count in pairs if count])
    found += f" In all, {counted(int(counts.sum()), 'gap')}: {whose}."
    answers: dict[str, Mapping[str, object]] = {}
    if short := _short_runs(cells, counts):
        answers["Leave out what scored far fewer, as a trial run would"] = {"exclude": short}
    if has_gap.all() and counts.all():
        found += f" {_nothing_shared(cells)}"
        return Question(found, answers) if answers else NoPairs(found)
    answers["Give each gap the worst score"] = {"missing": "worst"}
    if not has_gap.all():
        answers["Keep only the examples that every candidate completes"] = {"missing": "drop"}
    found += f" Rows that are not examples can be left out with {option('where')}."
    return Question(found, answers)


def _nothing_shared(cells: Arranged) -> str:
    return (
        f"No example in {cells.source} has a score from every candidate. Run them all on the same "
        f"examples, under the same ids, or name the right column of ids with {option('id')}."
    )


def _short_runs(cells: Arranged, counts: IntArray) -> list[str]:
    """Return the candidates that scored far fewer examples than another, and can be excluded."""
    scored = len(cells.arrays["scores"]) - counts
    is_short = (2 * scored < scored.max()) & (scored <= 2 * scored.min())
    can_exclude = len(cells.inputs) == 1 and len(counts) - is_short.sum() > 1
    return [cells.names[k] for k in np.flatnonzero(is_short)] if can_exclude else []


def _without_gaps(cells: Arranged) -> Arranged:
    counts, has_gap = _gaps(cells.arrays["scores"])
    if has_gap.all():
        raise NoPairs(f"{_nothing_shared(cells)} Or exclude the candidates with many gaps.")
    notes = cells.notes
    if short := _short_runs(cells, counts):
        notes += (
            f"Far fewer examples were scored by {listing(list(map(quote, short)))}, as by a trial "
            f"run. To keep the other examples, leave it out with {option('exclude')}.",
        )
    kept = np.flatnonzero(~has_gap)
    return replace(
        cells,
        arrays={role: matrix.kept_rows(array, ~has_gap) for role, array in cells.arrays.items()},
        examples={role: labels.take(kept) for role, labels in cells.examples.items()},
        place=lambda row, column: cells.place(int(kept[row]), column),
        dropped=cells.dropped + int(has_gap.sum()),
        notes=notes,
    )


def _averaged(cells: Arranged, unit: str) -> Arranged:
    """Make the rows that share an id, a question or a group one row: their mean or pass rate."""
    passes = cells.options.passes if unit == "id" else None
    codes, _ = encode(pl.Series(cells.examples[unit].codes))
    firsts = np.unique(codes, return_index=True)[1]
    examples, notes = {}, cells.notes
    for role, (own, levels) in cells.examples.items():
        if role in _NESTING[: _NESTING.index(unit)]:
            continue
        found = np.full(len(firsts), np.nan)
        if (row := first_disagreement(without_blanks(own, levels), codes, found)) is None:
            examples[role] = coded_with_blanks(found, levels)
        elif not role.startswith(SPARE):
            raise _disagreement(cells, unit, role, int(firsts[codes[row]]), row, found[codes[row]])
        elif cells.options.group and words.is_named(words.TASK, name := role.removeprefix(SPARE)):
            notes += (
                f"Some groups span several values of {quote(name)}. If each numbers its groups "
                f"afresh, add {option('group', name)}.",
            )

    arrays = {}
    for role, array in cells.arrays.items():
        arrays[role] = means = matrix.zeros((len(firsts), array.shape[1]), np.float64)
        counts_all = cells.tries is None or role == "label"
        tries: Any = np.ones((len(codes), 1)) if counts_all else cells.tries
        for k in range(array.shape[1]):
            counts = np.bincount(codes, tries[:, min(k, tries.shape[1] - 1)])
            sums, is_score = np.bincount(codes, array[:, k]), role in ("scores", "best_case")
            means[:, k] = pass_rates(sums, counts, passes) if passes and is_score else sums / counts
            if is_score:
                # A mean of values in the range can round to just outside it.
                np.clip(means[:, k], *cells.options.score_range, out=means[:, k])
            matrix.release(array, tries, means)
    return replace(
        cells,
        arrays=arrays,
        examples=examples,
        tries=None,
        notes=notes,
        place=lambda row, column: cells.place(int(firsts[row]), column),
    )


def _disagreement(
    cells: Arranged, unit: str, role: str, first: int, row: int, known: float
) -> InputError:
    options, own = cells.options, cells.examples[role]
    noun = "cluster" if unit == "group" and options.cluster else unit
    subject = f"{cells.place(row, None)}: the {noun} {quote(cells.examples[unit].label(row))}"
    here, earlier = own.label(row), cells.place(first, None)
    problem = disagreement(subject, role, here, own.levels[int(known)], earlier)
    if role != "stratum":
        return InputError(problem)
    answers = {f"Or leave out {quote(here)}": _without_stratum(options, here)}
    if noun == "group":
        joint = {"group": [*options.related, options.strata]}
        answers["The groups' names only start again in each stratum"] = dict(joint)
    return Question(problem, answers)


def _without_stratum(options: ReadOptions, name: str) -> dict[str, object]:
    return {"where": [*(options.where or ()), f"{options.strata}!={name}"]}


def _grouped(cells: Arranged) -> Arranged:
    """Average each group or cluster. A cluster keeps its size, by which it counts."""
    options, groups = cells.options, cells.examples["group"]
    sizes = np.bincount(encode(pl.Series(groups.codes)).codes)
    cells = _averaged(cells, "group")
    if options.cluster is not None and options.largest is not None:
        if (is_large := sizes > options.largest).any():
            row = int(is_large.argmax())
            raise InputError(
                f"In {cells.source}, the cluster {quote(cells.examples['group'].label(row))} has "
                f"{sizes[row]:,} rows, and largest declares at most {options.largest:g}. Set it to "
                "the most that any cluster could have."
            )
        return replace(cells, arrays={**cells.arrays, "size": sizes[:, None].astype(np.float64)})
    if sizes.min() == sizes.max():
        return cells
    note = (
        f"Groups have from {sizes.min():,} to {sizes.max():,} examples and count equally, so the "
        "score is the mean over groups, which is not the mean over examples."
    )
    if len(options.related) == 1 and not (options.strata or options.per):
        note += (
            f" For that, use {option('cluster', options.related[0])} with {option('largest')}, and "
            f"no {option('group')}."
        )
    return replace(cells, notes=(*cells.notes, note))


def _with_strata(cells: Arranged) -> Arranged:
    codes, levels = cells.examples["stratum"]
    strata = Classes.of(levels)
    if len(strata.names) > MOST_STRATA:
        raise InputError(
            f"Column {quote(cells.options.strata)} of {cells.source} has {len(strata.names):,} "
            f"values, and the limit is {MOST_STRATA:,} strata. If they are a sample of many more, "
            f"use {option('group')} or {option('cluster')}."
        )
    numbers = np.array(list(map(strata.code, levels)), dtype=np.float64)
    return replace(
        cells,
        arrays={**cells.arrays, "stratum": numbers[codes, None]},
        measure=replace(cells.measure, stratum_names=strata.names),
        notes=cells.notes + strata.note_on_case("strata"),
    )


def _refuse_emptied(cells: Arranged) -> None:
    """Refuse if the examples that were dropped for gaps were all of a class or a stratum."""
    measure, needed = cells.measure, {}
    if measure.strata is not None:
        needed["stratum"] = [f"the stratum {quote(name)}" for name in measure.stratum_names]
    if measure.positive is not None and measure.cluster is None and not measure.is_row_average:
        needed["label"] = ["the negative class", f"the class {quote(measure.positive)}"]
    elif measure.metric == "balanced-accuracy":
        needed["label"] = [f"the class {quote(name)}" for name in measure.classes]
    for role, names in needed.items() if cells.dropped else ():
        codes = np.rint(np.asarray(cells.arrays[role])[:, 0]).astype(np.int64)
        if not (kept := np.bincount(codes, minlength=len(names))).all():
            emptied = int(kept.argmin())
            answers = {"Give each gap the worst score": dict[str, object](missing="worst")}
            if role == "stratum":
                name = measure.stratum_names[emptied]
                answers["Leave that stratum out"] = _without_stratum(cells.options, name)
            raise Question(
                f"Every example of {names[emptied]} has a gap, so dropping gaps leaves none. Fill "
                "them in, or exclude the candidate that has them.",
                answers,
            )


def _by_columns(cells: Arranged) -> dict[str, Column]:
    columns = {}
    for each in cells.inputs[::-1]:
        for role, name in each.roles.by.items():
            own, labels = each.table.head.column(name), cells.examples[role].labels()
            notation = own.notation if own.is_typed_text else Notation()
            columns[role] = Column(name, labels, Origin(cells.source), notation)
    return {role.removeprefix("by "): column for role, column in columns.items()}


def _path_aliases(cells: Arranged) -> dict[str, str]:
    """Return an alias FILE/NAME for each candidate, so that a path can stand for it."""
    log, files = cells.inputs[0].table.log, {}
    if log is not None:
        files = dict(log.files)
    elif len(cells.inputs) > 1:
        files = {name: [file] for name, file in zip(cells.names, cells.files, strict=True)}
    return {path_prefix(file) + name: name for name, own in files.items() for file in own}


def path_prefix(path: str) -> str:
    """Return what the aliases of the candidates in a file, or anywhere in a folder, start with."""
    return os.path.join(os.path.realpath(os.path.expanduser(path)), "")
