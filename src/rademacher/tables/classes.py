"""The classes of a column of true labels, and which of them a prediction names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache

import numpy as np

from rademacher.core.arrays import FloatArray
from rademacher.core.errors import InputError, counted, listing, quote
from rademacher.core.flags import option
from rademacher.tables import cells
from rademacher.tables.column import Column
from rademacher.tables.where import meaning

UNKNOWN = -1
# Not pass and fail, as in scores: "failed" may be a crash, and either may be the thing to find.
_FLAG_WORDS = {"true": 1, "yes": 1, "false": 0, "no": 0}


@dataclass(frozen=True)
class Classes:
    """Labels in a fixed order. An exact spelling wins; else the only one alike in case or value."""

    names: tuple[str, ...]

    @classmethod
    def of(cls, spellings: Iterable[str]) -> "Classes":
        """Merge 1 with 1.0, and with true if all labels are flags. 1.1 and 1.10 stay apart."""
        spellings = list(spellings)
        are_flags = all(_flag(label) is not None for label in spellings)
        first: dict[object, str] = {}
        for label in spellings:
            first.setdefault(_flag(label) if are_flags else _whole(label), label)
        return cls(tuple(first.values()))

    @cached_property
    def are_flags(self) -> bool:
        """Whether the labels are 0 and 1, in any of their spellings."""
        return all(_flag(name) is not None for name in self.names)

    def _likeness(self, label: str) -> object:
        if self.are_flags and (flag := _flag(label)) is not None:
            return (flag,)
        value = number(label)
        is_whole = value is not None and value == value.to_integral_value()
        return (value if is_whole else label.casefold(),)

    @cached_property
    def _codes(self) -> dict[object, int]:
        alike: dict[object, list[int]] = defaultdict(list)
        for code, name in enumerate(self.names):
            alike[self._likeness(name)].append(code)
        only = {key: codes[0] for key, codes in alike.items() if len(codes) == 1}
        return only | {_whole(name): code for code, name in enumerate(self.names)}

    def code(self, spelling: str) -> float:
        """Return a label's index, `UNKNOWN` if it is none of these, or NaN for a gap."""
        for key in (_whole(spelling), self._likeness(spelling)):
            if key in self._codes:
                return self._codes[key]
        return np.nan if meaning(spelling) == "" else UNKNOWN

    def codes(self, column: Column) -> FloatArray:
        """Return `code` of each cell."""
        codes, levels = column.coded
        return np.array([self.code(level) for level in levels], dtype=np.float64)[codes]

    def positive(self, given: object, whose: str) -> str:
        """Return the class that counts as positive, which must be named unless it is plain."""
        shown = listing(list(map(quote, self.names)))
        are_signs = set(map(number, self.names)) == {-1, 1}
        if given is None and not (self.are_flags or are_signs):
            problem = (
                f"{whose} holds {counted(len(self.names), 'label')}: {shown}. Name the one that "
                f"counts as positive with {option('positive')}."
            )
            if len(self.names) > 2:
                problem += (
                    " To weigh all classes, use the metric balanced-accuracy, or macro-f1 with "
                    f"{option('method', 'bootstrap')}."
                )
            raise InputError(problem)
        code = self.code("1" if given is None else cells.spell(given))
        if not code >= 0:
            raise InputError(f"{whose} never holds {quote(given)}. Its labels are {shown}.")
        name = self.names[int(code)]
        alike = [pair for pair in self._alike_in_case() if name in pair]
        if alike and len(self.names) > 2:
            raise InputError(
                f"{whose} holds both {' and '.join(map(quote, alike[0]))}. Spell the positive "
                "class one way, or rename the other."
            )
        return name

    def note_on_case(self, plural: str) -> tuple[str, ...]:
        """Point out the labels that differ only in letter case."""
        pairs = listing([" and ".join(map(quote, names)) for names in self._alike_in_case()])
        return (f"These differ only in case, and are separate {plural}: {pairs}.",) if pairs else ()

    def _alike_in_case(self) -> list[Sequence[str]]:
        alike = defaultdict(list)
        for name in self.names:
            alike[name.casefold()].append(name)
        return [names for names in alike.values() if len(names) > 1]


classes_named = lru_cache(maxsize=2)(Classes)
"""Every part asks for the same classes, whose index is then built once."""


def _whole(label: str) -> str:
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", label)


def number(label: str) -> Decimal | None:
    """Return the number that a label writes in digits, if it does."""
    value = meaning(label)
    return None if isinstance(value, str) or not re.search(r"\d", label) else value


def _flag(label: str) -> int | None:
    value = number(label)
    return int(value == 1) if value in (0, 1) else _FLAG_WORDS.get(label.casefold())
