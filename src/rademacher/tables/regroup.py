"""Long, grouped and joined tables as one row for each independent example.

Rows go into buckets by example, so that each example's rows meet; then by group; and then back into
the order in which they first appeared. A small table is one bucket, in memory.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePath
from typing import Any

import numpy as np
import polars as pl

from rademacher.core.arrays import FloatArray
from rademacher.core.errors import InputError, counted, quote
from rademacher.core.scores import Provenance, Scores
from rademacher.tables.batch import check_size
from rademacher.tables.column import encode
from rademacher.tables.companions import ROLES, Faults
from rademacher.tables.layouts import GAP_ADVICE, NOTHING_SHARED, Layout
from rademacher.tables.origins import path_aliases
from rademacher.tables.parts.base import Parts
from rademacher.tables.parts.buckets import MOST_BUCKETS, Buckets
from rademacher.tables.parts.scores import StreamedScores, gather, none_complete, with_facts
from rademacher.tables.score_rows import ScoreTable
from rademacher.tables.spilled import SpilledFile, average_rows


def regroup(inputs: Sequence[ScoreTable], layout: Layout) -> Scores | StreamedScores:
    """Return the scores, with files joined by id, candidates pivoted and groups averaged."""
    source = inputs[0].plan.source.name if len(inputs) == 1 else f"the {len(inputs)} joined files"
    if layout.is_pair:
        source = " and ".join(each.plan.source.name for each in inputs)
    is_large = any(each.plan.source.is_large for each in inputs)
    count = sum(len(each.plan.source.handles) for each in inputs) if is_large else 1
    count, files, rows = min(count, MOST_BUCKETS), [], 0
    for each in inputs:
        if len(inputs) > 1 and (not each.roles.key or each.roles.counts_rows):
            raise InputError(
                f"{each.plan.source.name} has no id column, and row numbers cannot show that the "
                "files list the same examples in the same order. Add an id column, or name it "
                "with id."
            )
        files.append(SpilledFile.spill(each, count, start=rows))
        rows += files[-1].rows
    examples = _Examples(files, _names_apart(files), layout, source, Faults(source, layout))

    by_group, by_order = Buckets(count), Buckets(count)
    for bucket in range(count):
        if (settled := examples.settle(bucket)) is not None:
            by_group.add(settled, pl.col("group").hash())
    examples.refuse_faults()
    sizes: set[int] = set()
    for settled in by_group:
        groups = _averaged(settled.sort("at"), sizes)
        examples.faults.check_groups(settled, groups)
        by_order.add(groups, pl.col("at") * count // rows)
    examples.faults.refuse()
    if not sizes:
        raise InputError(NOTHING_SHARED) if layout.is_pair else none_complete(source)

    notes = [note for file in files for note in file.notes]
    if layout.group and len(sizes) > 1:
        note = unequal_groups(min(sizes), max(sizes))
        if len(layout.group) == 1 and not (layout.strata or layout.per):
            note += f" For that, use --cluster {layout.group[0]} with --largest, and no --group."
        notes.append(note)
    if layout.cluster and examples.dropped and inputs[0].roles.key == inputs[0].roles.group:
        notes.append(
            "With no id for each row, a gap drops its whole cluster: "
            f"{counted(examples.dropped, 'cluster')} in all. Add a column of ids to drop only rows."
        )
    parts = Parts(source, range(count), partial(_block, by_order, examples.names, layout))
    scores = gather(parts, hold=not is_large)
    gaps = {"filled": examples.filled, "dropped": examples.dropped}
    sources = [file.table.plan.source.name for file in files for _ in file.names]
    aliases = path_aliases(zip(sources, examples.names, strict=True)) if len(files) > 1 else {}
    provenance = Provenance(has_range=all(file.is_binary for file in files))
    return with_facts(
        scores,
        provenance=provenance,
        grouped_by=layout.grouped_by,
        notes=tuple(notes),
        aliases=aliases,
        **gaps,
    )


def unequal_groups(smallest: int, largest: int) -> str:
    """Say that the mean over groups is another quantity than the mean over rows."""
    return (
        f"Groups have from {smallest:,} to {largest:,} examples and count equally, so the score is "
        "the mean over groups, which is not the mean over examples."
    )


@dataclass
class _Examples:
    """Settles buckets, counting gaps and keeping the faults that only a whole example shows."""

    files: Sequence[SpilledFile]
    names: list[str]
    layout: Layout
    source: str
    faults: Faults
    filled: int = 0
    dropped: int = 0
    absent: list[tuple[int, str, str, int]] = field(default_factory=list)
    strays: list[tuple[int, str]] = field(default_factory=list)

    def settle(self, bucket: int) -> pl.DataFrame | None:
        """Return one row for each example, with its scores under the worst and the best fill."""
        frames = [file.read(bucket) for file in self.files]
        if not (listed := [f.select("id", "group", "at") for f in frames if f is not None]):
            return None
        rows, layout = pl.concat(listed), self.layout
        strays = rows.filter(pl.col("group") != pl.col("group").first().over("id"))
        self.strays += strays.select("at", "id").head(1).rows()
        examples = rows.unique("id", keep="first", maintain_order=True)
        check_size(f"{self.source}, with one column per candidate,", len(examples), len(self.names))

        def matrix(fill: float, role: str = "scores") -> FloatArray:
            blocks = (
                np.full((len(examples), len(file.names)), np.nan)
                if frame is None
                else file.matrix(frame, examples["id"], fill, role)
                for file, frame in zip(self.files, frames, strict=True)
            )
            return np.hstack(list(blocks))

        present = [frame for frame in frames if frame is not None]
        roles = [role for role in ROLES if role in present[0].columns]
        planes = {role: matrix(np.nan, role) for role in roles + ["size"] * bool(layout.cluster)}
        examples = examples.with_columns(**self.faults.shared(planes, examples, present))
        worst = matrix(layout.worst if layout.missing == "worst" else np.nan)
        gaps = np.isnan(worst)
        if layout.missing == "worst":
            empty = (np.isnan(f["scores"].to_numpy()).sum() for f in frames if f is not None)
            self.filled += int(gaps.sum() + sum(empty))
            best = np.where(gaps, layout.best, matrix(layout.best))
            return examples.with_columns(
                scores=pl.Series(np.hstack([np.where(gaps, layout.worst, worst), best]))
            )
        if gaps.any() and layout.missing == "refuse":
            row, column = np.argwhere(gaps)[0].tolist()
            self.absent.append(
                (examples["at"][row], examples["id"][row], self.names[column], int(gaps.sum()))
            )
        complete = np.flatnonzero(~gaps.any(axis=1))
        self.dropped += len(gaps) - len(complete)
        return examples.with_columns(scores=pl.Series(worst))[complete] if len(complete) else None

    def refuse_faults(self) -> None:
        if self.strays:
            raise InputError(
                f"In {self.source}, the id {quote(min(self.strays)[1])} is in two groups. Give "
                f"each example one group. If ids start again in each group, set id to "
                f"{quote(self.layout.related[-1])} too."
            )
        if self.absent:
            _, id, name, _ = min(self.absent)
            gaps = counted(sum(count for *_, count in self.absent), "gap")
            raise InputError(
                f"In {self.source}, {quote(name)} has no score for the id {quote(id)} ({gaps} in "
                f"all). {GAP_ADVICE}"
            )


def _averaged(examples: pl.DataFrame, sizes: set[int]) -> pl.DataFrame:
    groups = examples.select("group", "at").unique("group", keep="first", maintain_order=True)
    codes = encode(examples["group"]).codes
    sizes.update(np.unique(np.bincount(codes)).tolist())
    planes = [name for name in ("scores", *ROLES) if name in examples.columns]
    means = {name: average_rows(examples[name].to_numpy(), codes) for name in planes}
    if "size" in means:
        means["size"] = np.rint(means["size"] * np.bincount(codes)[:, None])
    return groups.with_columns(**{name: pl.Series(own) for name, own in means.items()})


def _block(buckets: Buckets, names: list[str], layout: Layout, index: int) -> Scores | None:
    if (rows := buckets.read(index)) is None:
        return None
    rows = rows.sort("at")
    # A mean of values in the range can round to just outside it.
    values, best = np.split(rows["scores"].to_numpy().clip(*layout.bounds), [len(names)], axis=1)
    declared: dict[str, Any] = {
        "bounds": layout.bounds,
        "better": layout.better,
        "ids": rows["group"],
    }
    declared["companions"] = {role: rows[role].to_numpy() for role in ROLES if role in rows.columns}
    return Scores(values, names, best_case=best if best.size else None, borrow=True, **declared)


def _names_apart(files: Sequence[SpilledFile]) -> list[str]:
    """Keep names that one file alone uses, and name the others after their file."""
    uses = Counter(name for file in files for name in file.names)
    sources = [file.table.plan.source.name for file in files]
    stems = [PurePath(source).stem for source in sources]
    return [
        file.table.name
        or (name if uses[name] == 1 else label if len(file.names) == 1 else f"{label}/{name}")
        for label, file in zip(
            stems if len(set(stems)) == len(stems) else sources, files, strict=True
        )
        for name in file.names
    ]
