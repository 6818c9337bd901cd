"""What to tell the user about a weak certificate. None of it is proved."""

from collections.abc import Sequence

from rademacher.core.budget import Certificate
from rademacher.inequalities.binomial import clopper_pearson_upper
from rademacher.models.fitted.observed import Observed
from rademacher.models.result import ModelCertificate
from rademacher.models.routes.twin import HELD_OUT_SHARE

# A bound this many times what a hold-out would give is called weak.
_WEAK = 1.5
_NO_BETTER = "The model does no better than a constant on these very rows."
_MORE_ROWS = "More held-out rows would help."
_COUNTERPARTS = {"recall": "precision", "specificity": "recall"}


def advise(
    observed: Observed, proofs: dict[str, Certificate[float]], delta: float, offers: Sequence[str]
) -> tuple[str, ...]:
    """Say why a bound is vacuous or weak, and what would help. `offers` name other ways."""
    baseline = float(observed.constant_losses.mean())
    name, best = min(proofs.items(), key=lambda item: item[1].high)
    empirical, n = float(observed.losses.mean()), len(observed.losses)
    if empirical >= baseline:
        return (_NO_BETTER,)
    if name == "holdout":
        return (_MORE_ROWS,) if best.high >= baseline else ()

    # A twin's held-out error is the only unbiased guess at the truth; training loss flatters.
    guess = proofs["twin"].estimate if "twin" in proofs else empirical
    held = max(round(n * HELD_OUT_SHARE), 1)
    share = clopper_pearson_upper(held * guess / observed.ceiling, held, delta=delta)
    with_holdout = observed.ceiling * float(share)
    if best.high < min(_WEAK * with_holdout, baseline):
        return ()
    hope = "as a refitted twin's is" if "twin" in proofs else "as on these rows, which flatter it"
    holding = (
        f"Holding out {HELD_OUT_SHARE:.0%} from a new fit would certify about {with_holdout:.2g}, "
        f"if its true loss is {guess:.2g}, {hope}."
    )
    return (
        f"To allow for what the model could have memorised of {n:,} rows, the best route, {name}, "
        f"must add {best.high - empirical:.3g} to its loss on them.",
        " ".join([holding, *offers]),
    )


def advise_on_metric(result: ModelCertificate) -> tuple[str, ...]:
    """Say why a hold-out's bound is vacuous, or what its metric leaves out."""
    if result.metric in _COUNTERPARTS:
        other = _COUNTERPARTS[result.metric]
        return (f"A constant can get 100% {result.metric}, so certify {other} as well.",)
    if not result.vacuous:
        return ()
    sign = 1 if result.better == "higher" else -1
    is_beaten = result.baseline is not None and sign * (result.empirical - result.baseline) <= 1e-12
    return (_NO_BETTER if is_beaten else _MORE_ROWS,)
