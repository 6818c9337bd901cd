"""The options that say how to find scores in a table, checked and with their defaults."""

from dataclasses import dataclass
from typing import ClassVar

from rademacher.core import checks
from rademacher.core.errors import InputError
from rademacher.core.options import Better, Bounds, Missing, Rows
from rademacher.tables.measures import declared_by_metric
from rademacher.tables.options import ReadOptions

GAP_ADVICE = (
    "Set missing to 'worst' to give each gap the worst score, or to 'drop' to keep only the "
    "examples that every candidate completes."
)
NOTHING_SHARED = (
    "No example has a score from both runs. Run both on the same examples, under the same ids."
)


@dataclass(frozen=True, kw_only=True)
class Layout(ReadOptions):
    """`ReadOptions`, with nothing left unsaid."""

    better: Better = "higher"
    bounds: Bounds = (0.0, 1.0)
    missing: Missing = "refuse"
    exclude: tuple[str, ...] = ()
    group: tuple[str, ...] = ()
    declared: frozenset[str] = frozenset()
    """The options that the user or the metric gave."""

    is_pair: ClassVar[bool] = False

    @classmethod
    def of(cls, reading: ReadOptions) -> "Layout":
        """Fill in the defaults, and what a metric of labels fixes."""
        given = reading.given() | declared_by_metric(reading)
        return cls(**given, declared=frozenset(given))

    def __post_init__(self) -> None:
        checks.choice(self.better, "better", Better)
        checks.choice(self.missing, "missing", Missing)
        checks.choice(self.rows or "examples", "rows", Rows)
        object.__setattr__(self, "bounds", checks.bounds(self.bounds))
        has_one_score = self.candidate is None and (
            self.is_pair or self.label or self.per or self.proxy
        )
        if (self.candidate is None) != (self.score is None) and not has_one_score:
            raise InputError(
                "A long table needs both candidate and score: the names of two columns."
            )

    @property
    def grouped_by(self) -> str | None:
        """The group columns, as a report names them."""
        return " and ".join(self.group) or None

    @property
    def best(self) -> float:
        """The good end of the range."""
        return self.bounds[1] if self.better == "higher" else self.bounds[0]

    @property
    def worst(self) -> float:
        """The end of the range that fills a gap."""
        return self.bounds[0] if self.better == "higher" else self.bounds[1]


@dataclass(frozen=True, kw_only=True)
class PairLayout(Layout):
    """Of an old run and a new one: `score` may stand alone, and neither can be excluded."""

    is_pair: ClassVar[bool] = True
