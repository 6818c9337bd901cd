"""A gate on these very examples, in which only the repeats are random."""

from typing import NamedTuple

import numpy as np

from rademacher.core import checks
from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.errors import InputError, counted, listing, quote
from rademacher.core.flags import option
from rademacher.core.result import ONE_LOOK
from rademacher.core.scores import Scores
from rademacher.inequalities.two_runs import repeats_lower
from rademacher.inference.metrics.mean import Mean
from rademacher.inference.terms import Gate
from rademacher.io.two_runs import read_repeats
from rademacher.tables.arrange import Arranged
from rademacher.tables.finish import finish
from rademacher.tables.options import ReadOptions
from rademacher.tasks.comparison.plain_means import decide_on_means, require_plain_options
from rademacher.tasks.comparison.result import Comparison

_ASSUMPTIONS = (
    "The gain is that of endless repeats of these very examples, and says nothing of others.",
    "Every try of either run is independent of the rest: no cached answers, and no shared seed.",
    "Both runs, and the number of repeats, were fixed before any of these tries was seen.",
    ONE_LOOK,
)


class _Run(NamedTuple):
    """Each try's example, numbered from 0, and its loss, which is NaN for a gap."""

    examples: IntArray
    losses: FloatArray

    @property
    def repeats(self) -> IntArray:
        return np.bincount(self.examples)

    @property
    def may_be_copies(self) -> bool:
        """Whether there are repeats, and no example's scores differ."""
        rows = np.column_stack(self)[~np.isnan(self.losses)]
        return len(np.unique(rows, axis=0)) == len(np.unique(rows[:, 0])) < len(rows)


def compare_on_benchmark(
    scores: object, other: object, reading: ReadOptions, gate: Gate
) -> Comparison:
    """Say whether the new run's expected score here is worse by more than the margin."""
    scope = option("scope", "benchmark")
    require_plain_options(reading, scope)
    if reading.passes:
        checks.unused(f"with {scope}, which bounds the mean of the tries", reduce=reading.reduce)
    (cells, table), names = read_repeats(scores, other, reading, gate.asked, _with_means)
    metric, columns = Mean(table), [table.names.index(name) for name in names]
    examples = _numbered(cells, "id")
    values = np.asarray(cells.arrays["scores"])
    is_try = np.broadcast_to(1 if cells.tries is None else cells.tries, values.shape) > 0
    runs = [
        _Run(examples[is_try[:, k]], metric.units.losses(values[is_try[:, k], k])) for k in columns
    ]
    weights, pairs = _weights(cells, examples), np.minimum(runs[0].repeats, runs[1].repeats)
    copied = [quote(name) for name, run in zip(names, runs, strict=True) if run.may_be_copies]
    ways, notes = [pairs], []
    if pairs.max() == 1:
        notes.append(
            f"With one try at each example, the limits are usually wider than without {scope}. "
            "More repeats narrow them."
        )
    elif copied and not reading.allow_repeats:
        ways.append(np.ones_like(pairs))
        notes.append(
            f"No example's repeats differ in {listing(copied)}, as with a cache or a fixed seed, "
            "so they count as one try. If they are independent, add "
            f"{option('allow_repeats', True)}."
        )

    def least_gain(rival: int, run: int, level: float) -> float:
        # A gap of the rival counts as the best score, and one of the run as the worst.
        before = runs[rival].examples, np.nan_to_num(runs[rival].losses, nan=0.0)
        after = runs[run].examples, np.nan_to_num(runs[run].losses, nan=1.0)
        return min(repeats_lower(before, after, weights, way, level=level) for way in ways)

    fewest, most = pairs.min(), max(run.repeats.max() for run in runs)
    repeats = counted(most, "repeat") if fewest == most else f"{fewest:,} to {most:,} repeats"
    return decide_on_means(
        [(metric, k) for k in columns],
        least_gain,
        "order-free betting on repeats",
        gate,
        rows=int(is_try.sum()),
        assumptions=_ASSUMPTIONS,
        notes=notes,
        sample=f"{counted(len(pairs), 'fixed example')} with {repeats} each",
        scope="benchmark",
        _row="evaluation",
    )


def _with_means(cells: Arranged) -> tuple[Arranged, Scores]:
    """Return the tries and their means. The examples are fixed, so they need not be independent."""
    table = finish(cells, is_sample=False).scores
    table.measure.require_plain_mean("A comparison on a benchmark")
    if table.dropped:
        raise InputError(
            f"Dropping {counted(table.dropped, 'example')} for a gap would change the benchmark. "
            f"Use {option('missing', 'worst')}, or choose the examples with {option('where')}."
        )
    return cells, table


def _numbered(cells: Arranged, role: str) -> IntArray:
    """Number the rows' labels from 0. Without labels, each row is its own."""
    if role not in cells.examples:
        return np.arange(len(cells.arrays["scores"]))
    return np.unique(cells.examples[role].codes, return_inverse=True)[1]


def _weights(cells: Arranged, examples: IntArray) -> FloatArray:
    """Return each example's share of the score, which averages questions and then groups."""
    firsts = np.unique(examples, return_index=True)[1]
    weights, units = np.ones(len(firsts)), examples[firsts]
    for role in (role for role in ("question", "group") if role in cells.examples):
        outer = _numbered(cells, role)[firsts]
        members = np.bincount(outer[np.unique(units, return_index=True)[1]])
        weights, units = weights / members[outer], outer
    return weights / (units.max() + 1)
