"""The ways to allow for the pick."""

from dataclasses import dataclass
from functools import cached_property

from rademacher.core.arrays import FloatArray
from rademacher.core.budget import Budget, Certificate
from rademacher.core.errors import InputError
from rademacher.core.estimates import MonteCarlo
from rademacher.core.options import SelectMethod
from rademacher.core.scores import Scores
from rademacher.inequalities.mean_bounds import EXACT, MEAN_BOUNDS
from rademacher.inference import finite_class, union
from rademacher.inference.calibration import calibrated_budgets
from rademacher.inference.metrics import metric_of
from rademacher.inference.metrics.base import Metric
from rademacher.inference.metrics.mean import Mean
from rademacher.inference.pilot import DEFAULT_POWER, Pairing
from rademacher.inference.split import pick_then_bound
from rademacher.tasks.selection.result import Alternative, ExamplesNeeded

# These three look at every column, and draw random numbers.
RANDOMISED = ("rademacher", "split", "calibrated")
BOUND_OF = MEAN_BOUNDS | dict.fromkeys(RANDOMISED, EXACT)


def measured(scores: Scores, method: SelectMethod, seed: int) -> Metric:
    """Return the metric of these scores, under the bound that a method asks for."""
    metric = metric_of(scores, seed=seed, approximate=method == "bootstrap")
    if isinstance(metric, Mean):
        return metric.by(BOUND_OF[method])
    if method not in ("exact", "bootstrap"):
        raise InputError(
            f"The {method} method serves only a mean of independent scores. Leave out method."
        )
    return metric


@dataclass(frozen=True)
class Methods:
    """Each method's theorems on one table, sharing the simulations that they need."""

    metric: Metric
    budget: Budget
    tried: int
    seed: int

    @property
    def mean(self) -> Mean:
        """The metric, for the methods that serve only a plain mean."""
        assert isinstance(self.metric, Mean)
        return self.metric

    def _by(self, method: SelectMethod) -> Metric:
        return self.mean.by(BOUND_OF[method]) if isinstance(self.metric, Mean) else self.metric

    @cached_property
    def _complexity(self) -> MonteCarlo:
        return finite_class.complexity_of(self.mean, seed=self.seed)

    @cached_property
    def _calibrated(self) -> tuple[Budget, Budget]:
        return calibrated_budgets(self.mean, self.budget, seed=self.seed)

    def _each(self, method: SelectMethod, sides: int) -> Budget:
        if method == "calibrated":
            return self._calibrated[sides - 1]
        return self.budget.each(self.tried, "candidates")

    def best(self, method: SelectMethod) -> tuple[int, Certificate[float]]:
        """Return the pick, and the limit on its bad side."""
        winner = int(self.metric.ranking[0])
        if method == "split":
            return pick_then_bound(self.mean, self.budget, seed=self.seed)
        if method == "rademacher":
            return winner, finite_class.bound_best(self.mean, self._complexity, self.budget)
        return winner, union.bound_best(self._by(method), self._each(method, 1))

    def intervals(self, method: SelectMethod) -> Certificate[FloatArray]:
        """Return intervals that hold for all candidates at once."""
        if method == "rademacher":
            return finite_class.bound_all(self.mean, self._complexity, self.budget)
        return union.bound_all(self._by(method), self._each(method, 2))

    def bad_end(self, certificate: Certificate[float]) -> float:
        """Return the limit that is a promise."""
        return getattr(certificate, self.metric.bad_side)

    def alternative(self, method: SelectMethod) -> Alternative:
        """Say what another method would have promised."""
        pick, certificate = self.best(method)
        name = self.mean.scores.names[pick]
        return Alternative(method, certificate.ledger.guarantee, name, self.bad_end(certificate))

    def examples_needed(self, gap: float | None) -> ExamplesNeeded:
        """Say about how many examples would separate the leaders."""
        pairing = Pairing.observe(self.mean, self.budget, tried=self.tried, power=DEFAULT_POWER)
        span = self.mean.units.span
        gap = gap or span * pairing.next_gap(self.mean.scores.n)
        return ExamplesNeeded(gap, DEFAULT_POWER, pairing.examples_for(gap / span))
