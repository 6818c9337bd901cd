"""A rule as data: where it gives one label, and the label that it gives elsewhere."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from rademacher.core.arrays import BoolArray, FloatArray

Label = str | bool | int | float
Relation = Literal["<=", ">", ">="]

_COMPARE = {"<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}


@dataclass(frozen=True, slots=True)
class CutCondition:
    """One comparison of a feature with a cut."""

    column: int
    """The feature's number, from 0."""
    name: str
    """The feature's name."""
    relation: Relation
    """How the feature must compare with the cut: "<=", ">" or ">="."""
    cut: float
    """The value that the feature is compared with."""

    def holds(self, points: FloatArray) -> BoolArray:
        """Say which rows meet the condition."""
        return _COMPARE[self.relation](points[:, self.column], np.float64(self.cut))

    def __str__(self) -> str:
        # The shortest decimal that reads back as this float: rounding would be another rule.
        return f"{self.name} {self.relation} {repr(self.cut).removesuffix('.0')}"


Region = tuple[CutCondition, ...]


@dataclass(frozen=True, slots=True)
class Rule:
    """Gives `inside` to a row that meets all conditions of some region, and `outside` to the rest.

    With no region it is the constant `outside`, and with an empty one the constant `inside`.
    """

    regions: tuple[Region, ...]
    """The regions, each a tuple of conditions."""
    inside: Label
    """The label in any region."""
    outside: Label
    """The label elsewhere."""

    @property
    def conditions(self) -> tuple[CutCondition, ...]:
        """Every condition, once."""
        return tuple(dict.fromkeys(each for region in self.regions for each in region))

    @property
    def columns(self) -> tuple[int, ...]:
        """The features that the rule reads, in order of first use."""
        return tuple(dict.fromkeys(condition.column for condition in self.conditions))

    def covers(self, points: FloatArray) -> BoolArray:
        """Say which rows get the label `inside`. Points have all of the class's features."""
        covered = np.zeros(len(points), dtype=bool)
        for region in self.regions:
            met = np.ones(len(points), dtype=bool)
            for condition in region:
                met &= condition.holds(points)
            covered |= met
        return covered

    def __str__(self) -> str:
        if not self.conditions:
            return f"always {self.inside if self.regions else self.outside!r}"
        parts = [" and ".join(map(str, region)) for region in self.regions]
        where = parts[0] if len(parts) == 1 else " or ".join(f"({part})" for part in parts)
        return f"{self.inside!r} if {where}, else {self.outside!r}"
