"""Batches that arrive one after another, as checked scores. Nothing here grows with the rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rademacher.core.arrays import Array, FloatArray
from rademacher.core.errors import InputError, Question, quote
from rademacher.core.flags import option
from rademacher.core.measure import Measure
from rademacher.tables.batch import Batch
from rademacher.tables.column import Column
from rademacher.tables.declarations import require_range
from rademacher.tables.decode import decode
from rademacher.tables.frames import cell_array
from rademacher.tables.options import ReadOptions
from rademacher.tables.repeats import INSIST
from rademacher.tables.roles import ScoreTable

REMEMBERED_IDS = 10_000


def with_columns(batch: Batch, names: Sequence[str]) -> Batch:
    """Return a batch with empty columns for the keys that none of its records has."""
    if not (lacking := [name for name in names if name not in batch.names]):
        return batch
    empty = [Column(name, cell_array([None] * batch.n), batch.origin) for name in lacking]
    return replace(batch, columns=[*batch.columns, *empty])


class Arrivals:
    """Decodes each batch by the roles and notations that the first rows settled."""

    def __init__(self, head: ScoreTable, options: ReadOptions) -> None:
        self._table, self._roles, self._options = head.table, head.roles, options
        self._recent_ids: Array = np.zeros(0, np.uint64)

    def scores(self, batch: Batch) -> Iterator[FloatArray]:
        """Yield the scores, with NaN for a gap, up to the first row that has a fault."""
        try:
            values = self._checked(batch)
        except InputError:
            if batch.n == 1:
                raise
            for rows in np.array_split(np.arange(batch.n), 2):
                yield from self.scores(batch.take(rows))
        else:
            yield values

    def _checked(self, batch: Batch) -> FloatArray:
        """Return the scores. An error names the first row, so it is right for a batch of one."""
        options, roles = self._options, self._roles
        for column in batch.columns:
            if options.score is None and not self._table.has(column.name):
                way_out = f"Name the columns to watch with {option('score')}."
                is_score = np.isfinite(column.readable_numbers())
                column.refuse(is_score, f"the first rows lack this column. {way_out}")
        read = self._table.reader(lambda own: own, roles.columns)
        noted = read(with_columns(batch, roles.columns))
        assert noted is not None
        decoded = decode(roles, (), options, Measure(), noted)
        values = decoded.arrays["scores"]
        if options.missing != "worst" and (is_gap := np.isnan(values)).any():
            name = roles.scores[int(is_gap[0].argmax())]
            raise Question(
                f"{batch.place(0, name)}: the score is missing. Leaving such rows out could hide "
                "failures.",
                {"A gap counts as the worst score": {"missing": "worst"}},
            )
        require_range(options.better or "higher", options.bounds is not None or decoded.is_binary)
        if roles.key and not options.allow_repeats:
            self._remember(noted.column(roles.key[0]))
        return values

    def _remember(self, ids: Column) -> None:
        """Keep the hashes of the latest ids, refusing one that is still remembered."""
        hashes = np.concatenate([self._recent_ids, ids.text.hash().to_numpy()])
        ranked = np.sort(hashes)
        if (is_same := ranked[1:] == ranked[:-1]).any():
            distances = np.diff(np.argsort(hashes, kind="stable"))[is_same]
            if distances.min() <= REMEMBERED_IDS:
                raise Question(
                    f"{ids.origin.place(0, ids.name)}: the id {quote(ids.label(0))} is repeated, "
                    "and would count as a new example. Delete the repeats, or name the true id "
                    f"column with {option('id')}.",
                    INSIST,
                )
        self._recent_ids = hashes[-REMEMBERED_IDS:]
