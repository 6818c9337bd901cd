"""One input's rows in buckets by example, from which its columns of scores are gathered."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.errors import InputError, quote
from rademacher.tables import repeats
from rademacher.tables.companions import companion_series
from rademacher.tables.parts.buckets import Buckets
from rademacher.tables.score_rows import ScoreTable


def average_rows(values: FloatArray, codes: IntArray) -> FloatArray:
    """Return the mean of the rows of each code, 0 upwards. A gap makes its mean a gap."""
    counts = np.bincount(codes)
    ordered = values[np.argsort(codes, kind="stable")]
    return np.add.reduceat(ordered, np.cumsum(counts) - counts) / counts[:, None]


@dataclass(frozen=True)
class SpilledFile:
    """One input's rows, in buckets by example."""

    table: ScoreTable
    buckets: Buckets
    names: list[str]
    rows: int
    notes: tuple[str, ...]
    is_binary: bool

    @classmethod
    def spill(cls, table: ScoreTable, count: int, *, start: int) -> "SpilledFile":
        """Fill `count` buckets, numbering the rows from `start`. Refuse repeated ids."""
        roles, buckets, keys, rows = table.roles, Buckets(count), repeats.Keys(count), 0
        names = dict.fromkeys(roles.scores if roles.candidate is None else ())
        is_binary = True
        for part in filter(None, table.rows.map(lambda part: part)):
            assert part.key is not None
            if table.layout.missing == "refuse" and np.isnan(part.values).any():
                raise table.gap_error()
            is_binary = is_binary and not (part.values % 1 > 0).any()
            candidate = pl.lit("") if part.candidate is None else part.candidate
            frame = pl.DataFrame({"id": part.key, "scores": part.values.astype(float, order="C")})
            frame = frame.with_columns(
                group=pl.col("id") if part.group is None else part.group,
                candidate=candidate,
                at=pl.int_range(pl.len()) + start + rows,
                **companion_series(part.companions, part.values.shape),
            )
            buckets.add(frame, pl.col("id").hash())
            rows += frame.height
            if part.candidate is not None:
                names |= dict.fromkeys(part.candidate.unique(maintain_order=True))
            if roles.key != roles.group:
                keys.add(part.key if part.candidate is None else part.key + "\0" + part.candidate)
        if not names:
            raise InputError(
                f"Every candidate in {table.plan.source.name} is excluded. Keep at least one."
            )
        repeat = keys.first_repeat(table.tables, [*roles.key, *filter(None, [roles.candidate])])
        advice = (
            f"Delete the repeat, set group to {quote(roles.key[0])} to average repeats, or name "
            "another column with id"
        )
        notes = repeats.settle(repeat, allowed=table.layout.allow_repeats, advice=advice)
        return cls(table, buckets, list(names), rows, roles.notes + notes, is_binary)

    def read(self, bucket: int) -> pl.DataFrame | None:
        """Return one bucket's rows, if it has any."""
        rows, roles = self.buckets.read(bucket), self.table.roles
        if rows is None or not self.table.layout.allow_repeats or roles.key == roles.group:
            return rows
        # Each candidate's second row of an id is paired with the others' second rows.
        turn = pl.int_range(pl.len()).over("id", "candidate")
        id = pl.when(turn > 0).then(pl.format("{} #{}", "id", turn + 1)).otherwise("id")
        return rows.with_columns(id=id, group="group" if roles.group else id)

    def matrix(self, rows: pl.DataFrame, ids: pl.Series, fill: float, role: str) -> FloatArray:
        """Return a row for each of `ids`, with `fill` in empty cells and NaN for absent ones."""
        scores = rows["scores" if role == "size" else role].to_numpy()
        places = rows["id"].replace_strict(ids, pl.int_range(len(ids), eager=True)).to_numpy()
        matrix = np.full((len(ids), len(self.names)), np.nan)
        cells = matrix
        if self.table.roles.candidate is not None:
            columns = rows["candidate"].replace_strict(self.names, range(len(self.names)))
            places, cells = places * len(self.names) + columns.to_numpy(), matrix.reshape(-1, 1)
        distinct, codes = np.unique(places, return_inverse=True)
        if role == "size":
            cells[distinct] = np.bincount(codes)[:, None]
        else:
            cells[distinct] = average_rows(np.where(np.isnan(scores), fill, scores), codes)
        return matrix
