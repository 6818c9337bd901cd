"""Bounds for a loss function that a prefix code, fixed beforehand, names in `nats`.

Rows are i.i.d. Each codeword gets the level delta exp(-nats), and those add up to at most delta.
Langford (2005). docs/proofs/routes.md says what each route codes.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from rademacher.core.budget import Budget, Certificate
from rademacher.inequalities.binomial import clopper_pearson_in_nats, kl_upper
from rademacher.models.risk import ABOVE, risk_certificate, union_nats


@dataclass(frozen=True, slots=True)
class Description:
    """A codeword's length, and the sample total of a loss that it fixes and that is never below
    the model's own."""

    total_loss: float
    nats: float


def occam_bound(
    descriptions: Iterable[Description], n: int, budget: Budget, *, ceiling: float | None = None
) -> Certificate[float]:
    """Bound the risk through the best description. One code holds them all, so choosing is free.

    Losses are 0/1, or lie in [0, ceiling] if one is given.
    """
    options = list(descriptions)
    name = "Clopper-Pearson" if ceiling is None else "kl"
    spends = [budget.paying(each.nats, "the model's code").spend(ABOVE, name) for each in options]
    nats = [spend.total_nats for spend in spends]
    totals = [option.total_loss for option in options]
    if ceiling is None:
        bounds = clopper_pearson_in_nats(totals, n, nats=nats)
    else:
        means = [min(total / (n * ceiling), 1.0) for total in totals]
        bounds = ceiling * kl_upper(means, divergence=[each / n for each in nats])
    best = int(bounds.argmin())
    inequality = f"{name} limit, with a union over a code of {union_nats(spends[best]):,.0f} nats"
    spend = replace(spends[best], inequality=inequality)
    return risk_certificate(totals[best] / n, float(bounds[best]), n, spend)
