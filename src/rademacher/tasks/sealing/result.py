"""The result of `seal`, and what it tells the user to do next."""

from dataclasses import dataclass
from typing import Any

from rademacher.core.arrays import IntArray
from rademacher.core.errors import counted, quote
from rademacher.core.result import Result
from rademacher.core.view import LOW_FIGURE, View, plain


@dataclass(frozen=True, kw_only=True, repr=False)
class Seal(Result):
    """Two parts of the examples: one for any search, and one that is used once.

    Attributes
    ----------
    search, sealed
        The row numbers of each part, from 0 and in increasing order.
    seed
        Repeats the split of the same rows, groups and share.
    n
        The number of examples.
    share
        The share of the groups that was asked for the search.
    search_groups, sealed_groups
        The number of groups in each part. A row with no group counts as one.
    search_file, sealed_file
        The files that were written, if a file was split.
    group
        The column that gave the groups, if any.

    Examples
    --------
    >>> parts = rd.seal(100, rng=0)
    >>> len(parts.search) + len(parts.sealed)
    100
    """

    n: int
    share: float
    seed: int
    search_groups: int
    sealed_groups: int
    search_file: str | None = None
    sealed_file: str | None = None
    group: str | None = None
    search: IntArray
    sealed: IntArray

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Seal) and plain(self) == plain(other)

    def __hash__(self) -> int:
        return hash((self.n, self.share, self.seed))

    @property
    def _is_grouped(self) -> bool:
        return self.search_groups + self.sealed_groups < self.n

    def view(self) -> View:
        """Return the sizes of the parts, and what to do with each."""
        parts = [
            ("search", len(self.search), self.search_groups, self.search_file),
            ("sealed", len(self.sealed), self.sealed_groups, self.sealed_file),
        ]
        answer = []
        for part, rows, groups, file in parts:
            grouped = f" in {counted(groups, 'group')}" if self._is_grouped else ""
            written = f", written to {file}" if file else ""
            answer.append((part.capitalize(), counted(rows, "row") + grouped + written))
        answer += [
            ("Next", "Search in any way you like, on the search rows alone."),
            ("", f"Then score its pick on the sealed rows, and give {self._certifier()}."),
        ]
        unit = "groups" if self._is_grouped else "rows"
        small_print = [
            "The sealed rows serve once. Whatever is changed after a look at them, or refitted on "
            "them, needs fresh rows.",
            f"The {unit} must be independent draws from one distribution, which nothing in the "
            "search has seen before.",
            f"Seed {self.seed} repeats this split of the same rows, in the same order. Splitting "
            "in any other way after a search voids the guarantee.",
        ]
        columns = ("part", "rows", "groups", "file", "seed")
        records = [dict(zip(columns, (*part, self.seed), strict=True)) for part in parts]
        sentence = f"{len(self.sealed):,} of {self.n:,} rows are sealed"
        return View("A sealed split", answer, (), small_print, records, sentence, LOW_FIGURE)

    def draw(self, ax: Any) -> None:
        """Draw the sizes of the two parts."""
        from rademacher.report.figure import ACCENT, MAIN

        counts = [len(self.sealed), len(self.search)]
        bars = ax.barh(["Sealed: used once", "Search"], counts, color=[ACCENT, MAIN])
        ax.bar_label(bars, [f"{count:,}" for count in counts], padding=3)
        ax.margins(x=0.12)
        ax.set(xlabel="Rows", title=f"A split of {self.n:,} rows, with seed {self.seed}")

    def _certifier(self) -> str:
        if self.sealed_file is None:
            return "the scores to rd.select" + (", with their group=" if self._is_grouped else "")
        if not self._is_grouped:
            return "the scores to rademacher select"
        column = "on a column that related rows share" if self.group is None else quote(self.group)
        return f"the scores to rademacher select, with --group {column}"
