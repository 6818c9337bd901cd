"""Every candidate's score on every example, with repeats averaged and gaps settled."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rademacher.core.arrays import BoolArray, FloatArray
from rademacher.core.errors import InputError, counted, outside_range, quote
from rademacher.io.logs.examples import Examples, mean_by_row
from rademacher.io.logs.metrics import Choice
from rademacher.io.logs.runs import Attempt, Run
from rademacher.io.logs.search import Logs
from rademacher.io.logs.subsets import Candidates
from rademacher.tables.batch import check_size
from rademacher.tables.layouts import GAP_ADVICE, NOTHING_SHARED, Layout


class Settled(NamedTuple):
    """The scores of the examples that are `kept`, and how many gaps were `filled`."""

    values: FloatArray
    kept: BoolArray
    filled: int
    notes: list[str]
    is_binary: bool


def settle(
    logs: Logs,
    candidates: Candidates,
    examples: Examples,
    choice: Choice,
    layout: Layout,
    *,
    skips_are_gaps: bool,
) -> Settled:
    """Return one column for each candidate, with gaps refused, dropped or filled."""
    columns = list(candidates.values())
    notes: list[str] = []
    check_size(f"The table of {logs.source}", len(examples.first), len(columns))
    values = np.full((len(examples.first), len(columns)), np.nan)
    filled, is_binary = 0, True
    for column, own in enumerate(columns):
        for run in own:
            attempts, scores = choice.scored(run)
            rows, unscored = examples.rows(run, attempts), np.isnan(scores)
            _, means = mean_by_row(rows[~unscored], scores[~unscored])
            notes += choice.headline_notes(run, means)
            is_binary = is_binary and not (scores % 1 > 0).any()
            skipped = np.array([a.was_skipped for a in attempts], dtype=bool)
            scores[skipped] = np.nan if skips_are_gaps else layout.worst
            filled += 0 if skips_are_gaps else int(skipped.sum())
            unscored = np.isnan(scores)
            _check_scores(run, attempts, scores, layout)
            if layout.missing == "worst":
                scores[unscored] = layout.worst
                filled += int(unscored.sum())
            distinct, means = mean_by_row(rows, scores)
            values[distinct, column] = means
            if len(distinct) < len(rows):
                notes.append("Epochs and repeats of an example are averaged, and count once.")
    notes += _blank_conflicts(values, examples, layout)
    gaps = np.isnan(values)
    kept = np.ones(len(values), dtype=bool)
    if layout.missing == "worst":
        values[gaps] = layout.worst
        filled += int(gaps.sum())
    elif gaps.any():
        kept = ~gaps.any(axis=1)
        if layout.missing == "refuse" or not kept.any():
            raise _gap_error(logs, values, list(candidates), examples, layout)
        if not layout.is_pair:
            notes += filter(None, [_short_runs(values, list(candidates))])
    return Settled(values[kept], kept, filled, notes, is_binary)


def _short_runs(values: FloatArray, names: Sequence[str]) -> str | None:
    """Advise against the candidates that scored far fewer examples, such as a leftover trial."""
    counts = (~np.isnan(values)).sum(axis=0)
    short = np.flatnonzero((2 * counts < counts.max()) & (counts <= 2 * counts.min()))
    if not len(short):
        return None
    flags = " ".join(f"--exclude {shlex.quote(names[column])}" for column in short.tolist())
    return (
        f"{counted(len(short), 'candidate')} scored at most {counts[short].max():,} of the "
        f"{len(values):,} examples, as a trial run would. To keep the other examples, use {flags}"
    )


def _check_scores(
    run: Run, attempts: Sequence[Attempt], scores: FloatArray, layout: Layout
) -> None:
    low, high = layout.bounds
    outside, unscored = (scores < low) | (scores > high), np.isnan(scores)
    if outside.any():
        place = int(outside.argmax())
        raise InputError(
            f"{run.source}, id {quote(attempts[place].id)}: "
            f"{outside_range(f'{scores[place]:g}', (low, high))}."
        )
    if unscored.any() and layout.missing == "refuse":
        raise InputError(
            f"{run.source}, id {quote(attempts[int(unscored.argmax())].id)} has no score "
            f"({counted(int(unscored.sum()), 'gap')} in this run). {GAP_ADVICE}"
        )


def _blank_conflicts(values: FloatArray, examples: Examples, layout: Layout) -> list[str]:
    """Make an id with different content a gap for all, as no run's version has the better claim."""
    if not examples.conflicts:
        return []
    first = next(iter(examples.conflicts.values()))
    found = f"The {first} ({counted(len(examples.conflicts), 'such id')} in all)."
    if layout.missing == "refuse" or len(examples.conflicts) == len(values):
        raise InputError(
            f"{found} Run every candidate on one version of the data. If only some ids differ, "
            "set missing to 'drop' to leave them out, or to 'worst' to give them the worst score."
        )
    values[list(examples.conflicts)] = np.nan
    return [f"{found} Each is a gap for every candidate."]


def _gap_error(
    logs: Logs, values: FloatArray, names: Sequence[str], examples: Examples, layout: Layout
) -> InputError:
    gaps = np.isnan(values)
    row, column = divmod(int(gaps.argmax()), len(names))
    advice = _short_runs(values, names) or (
        GAP_ADVICE
        if layout.missing == "refuse"
        else "No example has a score from every candidate. Exclude the candidates with many gaps, "
        "or set missing to 'worst'."
    )
    if layout.is_pair:
        advice = NOTHING_SHARED if gaps.any(axis=1).all() else GAP_ADVICE
    return InputError(
        f"In {logs.source}, {quote(names[column])} has no score for the {examples.describe(row)}, "
        f"which {examples.first[row][0].source} lists "
        f"({counted(int(gaps.sum()), 'gap')} in all). {advice}"
    )
