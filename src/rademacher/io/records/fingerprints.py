"""What every format of records offers, and the fingerprints that stand for its contents."""

import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Protocol

import numpy as np

from rademacher.core.arrays import Array, BoolArray
from rademacher.tables import cells

EMPTY = 0
"""The fingerprint of a cell that is blank or absent."""

Wanted = Callable[[str], bool]
Record = tuple[int, str, Mapping[str, object]]
"""A record's number in its file, text that only its copies share, and its named cells."""


@dataclass(frozen=True)
class Fingerprints:
    """64 bits for each record, and for each cell of the wanted columns. Equal ones share them."""

    unit: str
    positions: Array
    records: Array
    columns: dict[str, Array]
    names: tuple[str, ...]
    """Every column, wanted or not."""
    folded: dict[str, Array]
    """The wanted columns again, apart from case, Unicode form and a final full stop."""
    notes: tuple[str, ...] = ()


class Records(Protocol):
    """A file that is read once to decide the split, and again to copy it."""

    @property
    def suffixes(self) -> tuple[str, ...]:
        """The endings that suit a file of this format, the usual one first."""

    def fingerprints(self, is_wanted: Wanted) -> Fingerprints:
        """Check every record, and return what tells them apart."""

    def copy(self, is_kept: BoolArray, target: Path) -> None:
        """Write some of the records, in their order, as a file of the same format."""


def fingerprints_of(records: Iterable[Record], unit: str, is_wanted: Wanted) -> Fingerprints:
    """Return the fingerprints of records that pass one at a time."""
    positions, whole, is_wanted = array("Q"), array("Q"), cache(is_wanted)
    names: dict[str, object] = {}
    found: dict[str, array[int]] = defaultdict(lambda: array("Q"))
    for row, (position, content, named) in enumerate(records):
        positions.append(position)
        whole.append(_digest(content))
        names |= named
        for name in filter(is_wanted, named):
            if label := cells.spell(named[name]):
                folded_label = unicodedata.normalize("NFKC", label).lower().rstrip(".")
                found[name].extend((row, _digest(label), _digest(folded_label)))
    columns, folded = {}, {}
    for name in filter(is_wanted, names):
        rows, *digests = np.asarray(found.pop(name, ()), np.uint64).reshape(-1, 3).T
        columns[name], folded[name] = both = np.full((2, len(whole)), EMPTY, np.uint64)
        both[:, rows] = digests
    return Fingerprints(
        unit, np.asarray(positions), np.asarray(whole), columns, tuple(names), folded
    )


def _digest(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest())
