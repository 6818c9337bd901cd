"""What a class's complexity promises about learning from it."""

from dataclasses import replace

from rademacher.core.certificate import Ledger, Spend, share
from rademacher.core.estimates import Evidence, MonteCarlo, at_most
from rademacher.inequalities.concentration import hoeffding
from rademacher.theorems.uniform import sharp_deviation


def contracted(complexity: Evidence, factor: float) -> Evidence:
    """Return evidence for a class whose complexity is at most `factor` times this one's."""
    if isinstance(complexity, MonteCarlo):
        return replace(
            complexity,
            mean=factor * complexity.mean,
            scale=factor * complexity.scale,
            allowance=factor * complexity.allowance,
        )
    return at_most(factor * complexity.value, complexity.n, f"contraction by {factor:g}")


def excess_risk(complexity: Evidence, *, delta: float, span: float) -> tuple[float, Ledger]:
    """Bound the true loss of the sample's minimiser, less that of the best in the class.

    Rows are i.i.d., and the class of losses is fixed. The minimiser's true loss is at most its
    sample loss plus the one-sided deviation; that sample loss is at most the true best's, which
    is one fixed function and needs only Hoeffding's inequality.
    """
    half, statement = share(delta, 2), "excess risk of the empirical minimiser"
    deviation, ledger = sharp_deviation(complexity, statement, delta=half, span=span, sides=1)
    unlucky = Spend(half, "the best predictor does badly on the sample", "Hoeffding")
    excess = deviation + hoeffding(complexity.n, delta=half, span=span)
    return excess, Ledger(statement, delta, (*ledger.spends, unlucky))
