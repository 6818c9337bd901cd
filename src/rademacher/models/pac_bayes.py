"""The PAC-Bayes kl bound, for a randomised predictor whose loss and divergence the user gives."""

from dataclasses import dataclass
from typing import Any

from rademacher.core import checks
from rademacher.core.budget import Budget
from rademacher.core.errors import InputError, counted
from rademacher.core.formatting import Scale, confidence
from rademacher.core.options import DEFAULT_DELTA
from rademacher.core.result import Guaranteed
from rademacher.core.view import View
from rademacher.inequalities.binomial import pac_bayes_upper
from rademacher.inference.design import INDEPENDENT
from rademacher.models.risk import ABOVE, RISK

_ASSUMPTIONS = (
    INDEPENDENT.assumption,
    "The loss lies in 0 to 1. It and the prior were chosen without these examples.",
    "The sample loss is the exact mean over the posterior, or above it. The bound is for a "
    "predictor drawn afresh from the posterior, and not for the posterior's centre.",
)


@dataclass(frozen=True, kw_only=True, repr=False)
class PacBayes(Guaranteed):
    """A predictor drawn from the posterior has a true mean loss of at most `bound`.

    Examples
    --------
    >>> result = rd.pac_bayes(0.1, kl=5, n=1000)
    >>> result.empirical, round(result.bound, 2)
    (0.1, 0.15)
    """

    bound: float
    """The ceiling on the true loss, averaged over the posterior."""
    empirical: float
    """The sample loss, averaged over the posterior."""
    kl: float
    """The divergence of the posterior from the prior, in nats."""

    def __float__(self) -> float:
        """Return `bound`."""
        return float(self.bound)

    def view(self) -> View:
        """State the ceiling beside the sample loss."""
        ceiling = Scale.showing(self.bound / 10).up(self.bound)
        answer = [
            ("Randomised predictor", f"true loss at most {ceiling}"),
            ("", f"{confidence(self.delta)}, by {self.method}"),
            ("Given", f"sample loss {self.empirical:.4g}, divergence {self.kl:.4g} nats"),
        ]
        return self._brief(f"PAC-Bayes bound; {counted(self.n, 'example')}", answer)

    def draw(self, ax: Any) -> None:
        ax.barh(["Ceiling on the true loss", "Sample loss"], [self.bound, self.empirical])
        ax.set_xlabel("Loss, averaged over the posterior")


def pac_bayes(loss: float, kl: float, n: int, delta: float = DEFAULT_DELTA) -> PacBayes:
    """Bound a randomised predictor's true loss, by the kl bound of Seeger and Maurer.

    Take n i.i.d. examples, a loss in [0, 1], and a prior chosen without them. With probability at
    least 1 - delta, every posterior has kl(sample loss, true loss) <= (KL + ln(2 sqrt(n) / delta))
    / n. Maurer (2004) states it for n >= 8, and docs/proofs/routes.md covers smaller n.

    Parameters
    ----------
    loss
        The mean loss on the n examples, averaged exactly over the posterior. An estimate from
        random draws needs its own upper limit first, at its own share of delta.
    kl
        KL(posterior || prior), in nats. The posterior may depend on the examples in any way.
    n
        The number of examples, leaving out any that the prior was learned on.
    delta
        The chance that the guarantee fails. For a pick among K priors, divide it by K.

    Returns
    -------
    PacBayes
        Its `bound` is the largest true loss that the inequality allows.

    Examples
    --------
    >>> round(rd.pac_bayes(0.1, kl=5, n=1000).bound, 3)
    0.153
    """
    loss, kl = checks.number(loss, "loss"), checks.non_negative(kl, "kl")
    if not 0 <= loss <= 1:
        raise InputError(
            f"loss must be from 0 to 1, not {loss:g}. Divide the loss by its largest possible "
            "value, and multiply the bound by the same."
        )
    n, budget = checks.count(n, "n"), Budget(checks.delta(delta))
    spend = budget.spend(ABOVE, "the PAC-Bayes kl inequality")
    return PacBayes(
        bound=float(pac_bayes_upper(loss, kl=kl, n=n, nats=spend.total_nats)),
        empirical=loss,
        kl=kl,
        n=n,
        delta=budget.delta,
        method="pac-bayes",
        guarantee="proved",
        assumptions=_ASSUMPTIONS,
        ledger=(budget.ledger(RISK, spend),),
    )
