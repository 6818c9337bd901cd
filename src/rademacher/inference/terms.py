"""What one gate asks of two runs, apart from how they are read."""

from dataclasses import dataclass
from datetime import timedelta

from rademacher.complexity.randomness import Rng
from rademacher.core import checks
from rademacher.core.budget import Budget
from rademacher.core.errors import Question
from rademacher.core.options import DEFAULT_DELTA, CompareMethod, Scope
from rademacher.tables.limit import limit_of
from rademacher.tables.options import as_names
from rademacher.tables.pairs import Asked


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
        if not self.by:
            checks.unused("without by", overall=self.overall or None)
        if self.relative:
            checks.unused("with wins", relative=self.wins or None)
            checks.unused("with the bootstrap", relative=self.method != "exact" or None)
        if self.quantile is None:
            checks.unused(
                "without quantile. Name a column of scores with score", column=self.column
            )
        else:
            method = None if self.method == "exact" else self.method
            checks.unused("with quantile", by=self.by or None, method=method)
            checks.unused("with quantile", wins=self.wins or None, relative=self.relative or None)
        self._check_design()

    def _check_design(self) -> None:
        """Refuse what has no proof for separate arms, or for a fixed benchmark."""
        is_fixed = checks.choice(self.scope, "scope", Scope) == "benchmark"
        if is_fixed or self.unpaired:
            checks.unused(
                "with scope 'benchmark'" if is_fixed else "with unpaired",
                unpaired=(is_fixed and self.unpaired) or None,
                by=self.by or None,
                quantile=self.quantile,
                wins=self.wins or None,
                relative=self.relative or None,
                method=None if self.method == "exact" else self.method,
            )

    @property
    def numeric_margin(self) -> float:
        """The margin as a number. A relative one from 1 up may be a percentage, so it asks."""
        if self.relative and (written := limit_of(self.margin, "margin"))[1] == "%":
            return written[0] / 100
        margin = checks.number(self.margin, "margin")
        if self.relative and abs(margin) >= 1:
            raise Question(
                f"With relative, margin is a share of the old mean. Does {margin:g} mean "
                f"{margin:g}%?",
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
