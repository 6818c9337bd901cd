"""The risk of a model on rows that it has not seen."""

from rademacher.core.arrays import FloatArray
from rademacher.core.certificate import Certificate
from rademacher.theorems.risk import risk_certificate
from rademacher.theorems.tallies import Tally, inequality_name


def holdout_bound(losses: FloatArray, *, ceiling: float, delta: float) -> Certificate[float]:
    """Bound the true mean of losses in [0, ceiling], by the exact limit.

    The rows are i.i.d., and played no part in fitting, tuning or choosing the model.
    Clopper and Pearson (1934) for 0/1 losses, and Gaffke's bound for others.
    """
    tally = Tally.of_losses(losses / ceiling)
    bound = ceiling * float(tally.upper(delta, "exact")[0])
    name = inequality_name("exact", binary=tally.is_binary)
    return risk_certificate(float(losses.mean()), bound, len(losses), delta=delta, inequality=name)
