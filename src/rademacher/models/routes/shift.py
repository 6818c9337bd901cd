"""SHIFT: a dense linear or kernel classifier is simple if its margins are wide.

This is a PAC-Bayes margin bound for the classifier itself, not for a noisy copy. Rows are i.i.d.,
and the features or the kernel are fixed beforehand. After Langford and Shawe-Taylor (2002) and
McAllester (2003); the shifted margin is ours, with a proof in docs/proofs/routes.md.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from rademacher.core.arrays import FloatArray
from rademacher.core.budget import Budget, Certificate
from rademacher.inequalities.binomial import pac_bayes_upper
from rademacher.models.fitted.forms import INTERCEPT_SCALES
from rademacher.models.fitted.training import Training
from rademacher.models.risk import ABOVE, margins_of, risk_certificate, with_unions

_SHIFTS = np.linspace(0.0, 3.0, 13)
_STRETCHES_TRIED = 48
_ROWS_FOR_CHOOSING = 600


def certify(fit: Training, budget: Budget) -> Certificate[float]:
    """Divide each margin by the norms of the weights and of its row."""
    form = fit.form
    margins = _margins(fit, form.scores)
    options = []
    for scale in INTERCEPT_SCALES:
        squared_norm = form.squared_norm + ((form.intercepts / scale) ** 2).sum()
        lengths = np.sqrt((squared_norm or 1.0) * (form.diagonal + scale**2))
        options.append(margins / lengths[:, None])
    return shift_bound(options, fit.paying(budget, form.nats))


def _margins(fit: Training, scores: FloatArray) -> FloatArray:
    """Return the true class's lead over each rival, per unit of the noise in that lead."""
    targets = fit.observed.targets
    narrowest = fit.checked_margins(margins_of(scores, targets))
    if scores.shape[1] == 1:
        return narrowest[:, None]
    is_target = np.arange(scores.shape[1]) == targets[:, None]
    rivals = scores[~is_target].reshape(len(scores), -1)
    return (scores[is_target][:, None] - rivals) / math.sqrt(2)


def shift_bound(options: Sequence[FloatArray], budget: Budget) -> Certificate[float]:
    """Return kl+(mean Phi(theta - mu m), (mu^2 / 2 + ln(2 sqrt(n) K / delta)) / n) / Phi(theta).

    Each option, from a list fixed beforehand, holds normalised margins m: one row per example,
    and one column for each rival class. K pays for the option and for theta; mu is free.
    """
    n = len(options[0])
    settings = budget.each(len(options) * len(_SHIFTS), "the intercept's scale and the shift")
    spend = settings.spend(ABOVE, "PAC-Bayes on shifted margins")
    stretches = np.sqrt(n) * np.geomspace(1e-3, 2.0, _STRETCHES_TRIED)

    def bound(margins: FloatArray, shift: float, stretch: FloatArray) -> FloatArray:
        chances = special.ndtr(shift - stretch[:, None, None] * margins).sum(axis=2)
        noisy = np.minimum(chances, 1.0).mean(axis=1)
        noisy_risk = pac_bayes_upper(noisy, kl=stretch**2 / 2, n=n, nats=spend.total_nats)
        return noisy_risk / special.ndtr(shift)

    # Settings are compared on a few rows, at evenly spaced ranks of their narrowest margins.
    ranks = ((np.arange(_ROWS_FOR_CHOOSING) + 0.5) * n / _ROWS_FOR_CHOOSING).astype(np.int64)
    trials = []
    for index, margins in enumerate(options):
        few = margins[np.argsort(margins.min(axis=1))[ranks]]
        for shift in _SHIFTS:
            bounds = bound(few, shift, stretches)
            trials.append((bounds.min(), index, shift, stretches[bounds.argmin()]))
    _, index, shift, stretch = min(trials)
    best = bound(options[index], shift, stretch * np.array([0.95, 1.0, 1.05])).min()
    detail = f"{spend.inequality}, at a divergence of {stretch**2 / 2:,.0f} nats"
    spend = replace(spend, inequality=with_unions(detail, budget))
    error = float(np.mean(options[index].min(axis=1) <= 0))
    return risk_certificate(error, min(float(best), 1.0), n, spend)
