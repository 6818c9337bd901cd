"""`plan`: the chance that the planned number of examples falls short."""

import math
from functools import partial

import numpy as np
from scipy import stats

import rademacher as rd
from auditing.trials import PROPORTIONS, Cell, Method, measure, simulated

# Epsilon, candidates and delta. The first is the reference.
_REQUESTS = [(0.05, 100, 0.05), (0.1, 1, 0.05), (0.45, 1, 0.2), (0.02, 10, 1e-9)]
_GAP, _DISAGREEMENT, _POWER = 0.03, 0.15, 0.8


def ours(method, epsilon, candidates, delta):
    return rd.sample_size(epsilon=epsilon, candidates=candidates, delta=delta, method=method).n


def normal(epsilon, candidates, delta):
    from statsmodels.stats.proportion import samplesize_confint_proportion

    return math.ceil(samplesize_confint_proportion(0.5, epsilon, alpha=delta / candidates))


def chance_of_straying(n, epsilon, candidates):
    """Return the chance that any independent 0/1 mean is off by over epsilon, at the worst p."""
    below = stats.binom.cdf(np.ceil(n * (PROPORTIONS - epsilon) - 1e-9) - 1, n, PROPORTIONS)
    above = stats.binom.sf(np.floor(n * (PROPORTIONS + epsilon) + 1e-9), n, PROPORTIONS)
    return -math.expm1(candidates * math.log1p(-(below + above).max()))


def cells(quick):
    planners = [
        (method, "proved", partial(ours, method))
        for method in ("exact", "betting", "hoeffding", "rademacher")
    ]
    if not quick:
        planners.append(("statsmodels normal, Bonferroni", "peer", normal))
    found = []
    for name, label, planner in planners:
        for request in _REQUESTS[: 1 if quick else None]:
            epsilon, candidates, delta = request
            n = planner(*request)
            case = f"{candidates} within {epsilon}"
            rate = chance_of_straying(n, epsilon, candidates)
            slack = n if request == _REQUESTS[0] else None
            found.append(Cell("plan", "accuracy", name, label, case, delta, rate, slack=slack))
    return [*found, _thresholds(), *_gap(quick)]


def _thresholds():
    n = rd.sample_size(epsilon=0.1, function_class="thresholds", delta=0.2).n
    case, rate = "thresholds within 0.1", stats.kstwo.sf(0.1, n)
    return Cell("plan", "class", "rademacher", "proved", case, 0.2, rate, slack=n)


def _gap(quick):
    """A miss is a study of the planned size that fails to detect the gap; delta is 1 - power."""
    law = [(_DISAGREEMENT + _GAP) / 2, (_DISAGREEMENT - _GAP) / 2, 1 - _DISAGREEMENT]

    def pilot(rng):
        return rng.choice([[1, 0], [0, 1], [1, 1]], p=law, size=500)

    def study(sample, shortfall, seed):
        n = rd.sample_size(sample, gap=_GAP, power=1 - shortfall).n
        wins, losses, _ = np.random.default_rng(seed).multinomial(n, law)
        return n, (wins - losses) / math.sqrt(wins + losses)

    def judge(answer, critical):
        n, statistic = answer
        return {"gap": (statistic < critical, n)}

    critical = stats.norm.isf(0.025)
    case = simulated("pilot of 500", 1 - _POWER, pilot, critical, 300, quick, reference=True)
    return measure("plan", [Method("paired", study, "approximate")], [case], judge)
