"""Tables as Scores: gaps settled, repeats refused, files joined and groups averaged."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rademacher.core.errors import InputError, listing, nearest, quote
from rademacher.core.measure import Measure
from rademacher.core.scores import Provenance, Scores
from rademacher.tables import repeats, shapes, summaries
from rademacher.tables.arrays import own_columns
from rademacher.tables.layouts import Layout
from rademacher.tables.parts.scores import StreamedScores, gather, with_facts
from rademacher.tables.plan import ReadPlan
from rademacher.tables.regroup import regroup
from rademacher.tables.roles import settle_roles
from rademacher.tables.score_rows import GapError, ScoreRows, ScoreTable
from rademacher.tables.survey import refuse_emptied, settle_measure
from rademacher.tables.truth import with_truth


def to_scores(plans: Sequence[ReadPlan], layout: Layout, asked: Measure) -> Scores:
    """Return the scores of one table, or of several side by side. A large one stays in parts."""
    return joined_scores(score_tables(with_truth(plans, layout), layout, asked))


def score_tables(plans: Sequence[ReadPlan], layout: Layout, asked: Measure) -> list[ScoreTable]:
    """Settle what each table's columns mean, without reading its scores."""
    layout = replace(layout, exclude=tuple(_as_spelled(name, plans) for name in layout.exclude))
    plans = [shapes.as_examples(plan, layout) for plan in plans]
    _check_excluded(plans, layout)
    return [ScoreTable(plan, settle_roles(plan, layout), layout, asked) for plan in plans]


def joined_scores(inputs: Sequence[ScoreTable]) -> Scores:
    """Read the scores of tables whose roles are settled."""
    layout, asked = inputs[0].layout, inputs[0].measure
    for each in inputs if layout.rows != "examples" else ():
        labels = [*each.roles.key, *filter(None, [each.roles.candidate])]
        summaries.refuse_summary_row(each.plan, each.roles.scores, labels)
    measure, notes = settle_measure(inputs, asked)
    inputs = [replace(each, measure=measure) for each in inputs]
    if len(inputs) > 1 or layout.candidate is not None or layout.related:
        scores = regroup(inputs, layout)
    else:
        scores = _row_by_row(*inputs)
    provenance = Provenance(
        score=_score_name(inputs),
        has_direction="better" in layout.declared,
        has_range="bounds" in layout.declared or scores.provenance.has_range,
        passed_over=0 if layout.proxy is None else _judged(inputs) - len(scores.names),
    )
    notes = tuple(dict.fromkeys(scores.notes + notes))
    scores = with_facts(scores, measure=measure, notes=notes, provenance=provenance)
    refuse_emptied(scores)
    return scores


def _score_name(inputs: Sequence[ScoreTable]) -> str | None:
    """Return the column that `score` names, or the only one that several tables share."""
    names = {name.casefold(): name for each in inputs for name in each.roles.scores}
    is_named = inputs[0].layout.score is not None or len(inputs) > 1
    return names.popitem()[1] if is_named and len(names) == 1 else None


def _judged(inputs: Sequence[ScoreTable]) -> int:
    """Count the candidates that the judge scored, before `exclude` and `where`."""
    count = 0
    for each in inputs:
        if (name := each.roles.candidate) is None:
            count += max(len(own_columns(each.plan.head, str(each.layout.proxy))), 1)
        else:
            parts = each.plan.source.parts([name])
            count += len({level for part in parts for level in part.column(name).coded.levels})
    return count


def _row_by_row(table: ScoreTable) -> Scores | StreamedScores:
    roles, source, layout = table.roles, table.plan.source, table.layout
    ids = repeats.Keys(len(source.handles))
    blocks = table.rows.then(partial(_settle_gaps, roles.scores, layout))
    try:
        scores = gather(blocks, hold=not source.is_large, ids=ids, is_text=source.is_text)
    except GapError:
        raise table.gap_error() from None
    repeat = ids.first_repeat(table.tables, roles.key)
    advice = (
        f"Delete the repeat, set group to {quote(''.join(roles.key))} to average repeats, or name "
        "another column with id. For a long table, set candidate and score"
    )
    notes = roles.notes + repeats.settle(repeat, allowed=layout.allow_repeats, advice=advice)
    return with_facts(scores, notes=notes, provenance=Provenance(has_range=scores.is_binary))


def _settle_gaps(names: Sequence[str], layout: Layout, rows: ScoreRows) -> Scores | int:
    """Return a part's scores, or the number of its rows if all are dropped."""
    values, ids = rows.values, rows.key
    scores = partial(
        Scores,
        names=names,
        bounds=layout.bounds,
        better=layout.better,
        companions=rows.companions,
        borrow=True,
    )
    if values.dtype.kind != "f" or not np.isnan(values.min()):
        return scores(values, ids=ids)
    gaps = np.isnan(values)
    if layout.missing == "refuse":
        raise GapError
    if layout.missing == "worst":
        worst, best = (np.where(gaps, end, values) for end in (layout.worst, layout.best))
        return scores(worst, ids=ids, best_case=best, filled=int(gaps.sum()))
    kept = np.flatnonzero(~gaps.any(axis=1))
    dropped = len(values) - len(kept)
    if not len(kept):
        return dropped
    return scores(
        values[kept],
        ids=None if ids is None else ids[kept],
        companions={role: own[kept] for role, own in rows.companions.items()},
        dropped=dropped,
    )


def _as_spelled(name: str, plans: Sequence[ReadPlan]) -> str:
    """Return the only column that differs from a name just in case, or else the name."""
    alike = {own for plan in plans for own in plan.head.names if own.casefold() == name.casefold()}
    return alike.pop() if len(alike) == 1 else name


def _check_excluded(plans: Sequence[ReadPlan], layout: Layout) -> None:
    known = {name for plan in plans for name in plan.head.names}
    if layout.candidate is not None and not known.issuperset(layout.exclude):
        for table in (table for plan in plans for table in plan.parts([layout.candidate])):
            known.update(table.column(layout.candidate).coded.levels)
    for name in layout.exclude:
        if name not in known:
            raise InputError(
                f"{listing([plan.source.name for plan in plans])} has no column {quote(name)} to "
                f"exclude. The nearest names are {nearest(name, sorted(known))}."
            )
