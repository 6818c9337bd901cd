"""What one gate asks of two runs, apart from how they are read."""

from dataclasses import dataclass
from datetime import timedelta

from rademacher.complexity.randomness import Rng
from rademacher.core import checks
from rademacher.core.budget import Budget
from rademacher.core.errors import Question
from rademacher.core.flags import as_given, option
from rademacher.core.options import DEFAULT_DELTA, CompareMethod, Scope
from rademacher.tables.options import as_names
from rademacher.tables.pairs import Asked
from rademacher.tables.units import limit_of


@dataclass(frozen=True, kw_only=True)
class Gate:
    """`compare`'s own keywords, checked. Its docstring says what each means."""

    margin: float | str | timedelta
    old: str | None = None
    new: str | None = None
    by: tuple[str, ...] = ()
    overall: bool = False
    wins: bool = False
    relative: bool = False
    quantile: float | None = None
    column: str | None = None
    unpaired: bool = False
    scope: Scope = "population"
    method: CompareMethod = "exact"
    allow_inconclusive: bool = False
    delta: float = DEFAULT_DELTA
    rng: Rng = None
    among: int = 1
    """The number of checks in its suite, any of which could report a regression."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "delta", checks.delta(self.delta))
        object.__setattr__(self, "by", as_names(self.by))
        checks.choice(self.method, "method", CompareMethod)
        is_fixed = checks.choice(self.scope, "scope", Scope) == "benchmark"
        relative = self.relative or None
        extras = {
            "by": self.by or None,
            "wins": self.wins or None,
            "relative": relative,
            "method": None if self.method == "exact" else self.method,
        }
        if not self.by:
            checks.unused(f"without {option('by')}", overall=self.overall or None)
        if self.wins:
            checks.unused(f"with {as_given('wins')}", relative=relative)
        if self.method != "exact":
            checks.unused("with the bootstrap", relative=relative)
        if self.quantile is None:
            advice = f"Name a column of scores with {option('score')}"
            checks.unused(f"without {option('quantile')}. {advice}", column=self.column)
        else:
            checks.unused(f"with {as_given('quantile')}", **extras)
        # None of the extras has a proof for a fixed benchmark, or for separate arms.
        if is_fixed:
            reason = f"with {option('scope', 'benchmark')}"
            checks.unused(reason, unpaired=self.unpaired or None, quantile=self.quantile, **extras)
        if self.unpaired:
            checks.unused(f"with {as_given('unpaired')}", quantile=self.quantile, **extras)

    @property
    def numeric_margin(self) -> float:
        """The margin as a number. A relative one from 1 up may be a percentage, so it asks."""
        if (written := limit_of(self.margin, "margin"))[1] == "%":
            if self.relative:
                return written[0] / 100
            raise Question(
                f"Is a margin of {written[0]:g}% in points, or a share of the old run's mean?",
                {
                    "Points, on scores from 0 to 1": {"margin": float(f"{written[0] / 100:.12g}")},
                    "A share of the old mean": {"relative": True},
                },
            )
        margin = checks.number(self.margin, "margin")
        if self.relative and abs(margin) >= 1:
            raise Question(
                f"With {as_given('relative')}, {as_given('margin')} is a share of the old mean. "
                f"Does {margin:g} mean {margin:g}%?",
                {"Yes": {"margin": f"{margin:g}%"}},
                [f"For a change of {margin:g} times the old mean, write {100 * margin:g}%."],
            )
        return margin

    @property
    def asked(self) -> Asked:
        """The names that were given to the two runs."""
        return Asked.of(self.old, self.new)

    @property
    def for_pass(self) -> Budget:
        """The budget of the lower limit. A suite passes only if all do, so it is not divided."""
        return Budget(self.delta)

    @property
    def for_regression(self) -> Budget:
        """The budget of the upper limit, which the checks of a suite share."""
        return Budget(self.delta).split(*[1] * self.among)[0]
