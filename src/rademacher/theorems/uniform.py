"""How far any function's true mean can be from its sample mean, given the class's complexity."""

from rademacher.core.certificate import Ledger, Spend, share
from rademacher.core.estimates import MonteCarlo
from rademacher.inequalities.concentration import hoeffding


def sharp_tail(n: int, *, delta: float, span: float) -> float:
    """Return the last term of the sharp theorem: one example moves its subject by 2 span / n."""
    return hoeffding(n, delta=delta, span=2 * span)


def sharp_deviation(
    complexity: MonteCarlo, statement: str, *, delta: float, span: float, sides: int
) -> tuple[float, Ledger]:
    """Return t such that, but for probability delta, no true mean passes its sample mean by t.

    Examples are i.i.d.; the class, and a range of length `span` for its values, are fixed before
    they are seen. For one side, t = 2 R + span sqrt(2 ln(1 / delta) / n). When R is a Monte Carlo
    mean, the second term grows by a factor of about 1 + 1 / (2 draws). Proof in docs/bounds.md.
    """
    level = share(delta, sides)
    tail = sharp_tail(complexity.n, delta=level, span=span)
    inflation = 1 + 2 * complexity.n * (complexity.scale / span) ** 2 / complexity.draws
    deviation = 2 * (complexity.mean + complexity.allowance) + tail * inflation
    inequality = (
        f"symmetrization and McDiarmid, over the sample and {complexity.draws:,} sign draws"
    )
    events = ["a true mean is beyond its bound"] * sides
    return deviation, Ledger(statement, delta, tuple(Spend(level, e, inequality) for e in events))
