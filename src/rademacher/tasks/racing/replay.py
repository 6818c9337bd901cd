"""What racing would have saved on a table that is already full."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rademacher.complexity.randomness import Rng
from rademacher.core.arrays import IntArray
from rademacher.core.errors import InputError, counted
from rademacher.core.flags import option
from rademacher.core.scores import Scores
from rademacher.inference.metrics.mean import Mean
from rademacher.io.scores import read_scores
from rademacher.io.two_runs import read_pair, read_tries
from rademacher.report.phrases import those_that_apply
from rademacher.tables.arrange import Arranged
from rademacher.tables.column import encode
from rademacher.tables.finish import complete, finish
from rademacher.tables.options import ReadOptions
from rademacher.tables.pairs import Asked
from rademacher.tasks.racing.progress import Progress
from rademacher.tasks.racing.result import RaceResult
from rademacher.tasks.racing.standings import standings
from rademacher.tasks.racing.terms import Rules, Terms

Goal = Mapping[str, Any]
"""The rules that no table declares: `epsilon`, `margin`, `scope` and `delta`."""


def replay(
    data: Any, reading: ReadOptions, asked: Asked | None, goal: Goal, budget: int | None, rng: Rng
) -> RaceResult:
    """Race the columns of a table, reading only the cells that a live race would have paid for.

    `asked` has the names that were given to a gate's two runs, and is None if this is no gate.
    """
    # On a benchmark, the guarantee rests on the order alone.
    table, names, ungrouped = _read(data, reading, asked, goal["scope"] != "benchmark")
    table.measure.require_plain_mean("A race")
    values = table.values if ungrouped is None else ungrouped.arrays["scores"]
    rules = Rules(tuple(names), len(values), table.bounds, table.better, **goal)
    if asked is not None and table.filled:
        raise InputError(
            f"A gate cannot race with {counted(table.filled, 'gap')} filled: the worst score for "
            "one run would flatter the other. Use compare, whose verdict stands whatever a gap "
            f"hides, or {option('missing', 'drop')}."
        )
    groups = None if ungrouped is None else renumbered(ungrouped.examples["group"].codes)
    progress = Progress(Terms.drawn(rules, groups, rng, table.grouped_by))
    progress.require_first_round(budget)
    columns = list(map(table.names.index, names))
    progress.advance(np.ascontiguousarray(values.T[columns], dtype=np.float64), budget)

    notes = table.notes
    if table.filled:
        notes += (f"The worst score was given to {counted(table.filled, 'gap')}.",)
    if table.dropped:
        notes += (
            f"Left out for a gap: {counted(table.dropped, 'example')}. The result is about the "
            "examples that every candidate completes.",
        )
    if table.grouped_by and ungrouped is None:
        notes += (
            "These scores were already averaged, so a whole group counts as one evaluation. To "
            "count rows, give the race the table and its group.",
        )
    result = standings(progress, progress.stop(budget), int(progress.used.sum()), budget)
    return replace(result, notes=notes, score=table.provenance.score, _aside=_aside(table))


def _aside(table: Scores) -> str:
    """Name the score and its caveats, as a comparison's headline does."""
    read = table.provenance
    facts = {
        Mean(table).words or read.score or "mean score": True,
        "gaps dropped": table.dropped,
        "NOT scored alike": read.changes,
        str(read.limit): read.limit,
    }
    return those_that_apply(facts)


def _read(
    data: Any, options: ReadOptions, asked: Asked | None, is_sample: bool
) -> tuple[Scores, Sequence[str], Arranged | None]:
    """Return the scores, the candidates that race, and the rows before any groups were averaged."""
    if options.group is None or isinstance(data, Scores):
        if asked is None:
            table = read_scores(data, options, is_gate=False, is_sample=is_sample)
            names = table.names
        else:
            pair = read_pair(data, None, options, asked=asked, is_gate=True, is_sample=is_sample)
            table, names = pair.scores, pair.names
        # A log may declare groups, and a race counts the evaluations inside them.
        if table.grouped_by is None or isinstance(data, Scores):
            return table, names, None
    cells, names = read_tries(data, options, asked)
    examples = complete(cells)
    table = finish(examples, None if asked is None else names, is_sample=is_sample).scores
    return table, names, examples


def renumbered(codes: IntArray) -> IntArray:
    """Number groups from 0, in the order in which the rows meet them."""
    return encode(map(str, codes)).codes
