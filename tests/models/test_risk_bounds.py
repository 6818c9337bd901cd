"""The theorems behind certificates for models, and the codes that pay for choices."""

import itertools
import math

import numpy as np
import pytest
from simulation import covers

import rademacher as rd
from rademacher.core.budget import Budget
from rademacher.inequalities import codes
from rademacher.models.risk import ClippedLoss, lipschitz_bound, margin_bound, round_up
from rademacher.models.routes.descriptions import Description, occam_bound
from rademacher.models.routes.shift import shift_bound


def test_the_grid_rounds_up_and_its_weights_fit_in_delta():
    logs = np.arange(-690, 690, 0.05)
    rounded, nats = np.transpose([round_up(value) for value in logs])
    assert ((logs < rounded) & (rounded < logs + 0.18)).all()
    assert 0.95 < np.exp(-nats[np.unique(rounded, return_index=True)[1]]).sum() < 1


def test_codes_satisfy_krafts_inequality():
    vectors = itertools.product(range(-6, 7), repeat=3)
    assert 0.5 < sum(math.exp(-codes.integers_nats(vector)) for vector in vectors) <= 1
    assert 0.5 < sum(math.comb(9, k) * math.exp(-codes.subset_nats(k, 9)) for k in range(10)) <= 1
    assert 0.5 < sum(256**k * math.exp(-codes.text_nats("a" * k)) for k in range(20)) <= 1


@pytest.mark.parametrize("name", ["squared", "absolute", "hinge", "logistic"])
@pytest.mark.parametrize("bounds", [(-3.0, 2.0), (0.0, 0.5)])
def test_each_loss_keeps_to_its_range_and_its_constant(name, bounds):
    loss, scores = ClippedLoss(name, bounds), np.linspace(-5, 5, 2001)[:, None]
    targets = np.linspace(*bounds, 11) if name in ("squared", "absolute") else np.array([-1, 1])
    values = loss(scores, targets)
    assert values.max() == pytest.approx(loss.ceiling)
    assert np.ptp(values) == pytest.approx(loss.span, abs=0.005)
    assert np.abs(np.diff(values, axis=0)).max() <= loss.lipschitz * 0.005 * (1 + 1e-9)


def test_the_zero_one_loss_is_not_contracted_from_scores():
    scores = rd.Finite([[0.01, -0.01]], bounds=(-1, 1))
    assert rd.exact(scores).value == 0.01
    with pytest.raises(rd.InputError, match="not Lipschitz"):
        rd.risk_bound(scores, loss="zero-one")
    signs = rd.Finite([[1, -1]], bounds=(-1, 1))
    assert rd.risk_bound(signs, loss="zero-one").complexity == 0.5
    assert rd.risk_bound(scores, loss="margin", margin=0.01).complexity == 1


def test_the_minimiser_is_covered_where_a_single_predictors_bound_fails():
    # 4,000 predictors: the first errs 25% of the time and the rest 50%, independently.
    rng, n = np.random.default_rng(0), 40
    risks = np.append(0.25, np.full(3999, 0.5))
    misses = np.zeros(4)
    for _ in range(40):
        wrong = rng.random((n, len(risks))) < risks
        predictions = np.where(wrong, -1, 1) * rng.choice([-1, 1], (n, 1))
        many, one = (
            rd.risk_bound(rd.Finite(part, bounds=(-1, 1)), loss="zero-one", delta=0.4, rng=rng)
            for part in (predictions, predictions[:, :1])
        )
        pick = wrong.mean(axis=0).argmin()
        gap = risks[pick] - wrong[:, pick].mean()
        excess = risks[pick] - 0.25
        misses += [gap > many.deviation, excess > many.excess_risk, gap > one.deviation, excess > 0]
    assert covers(misses[:2].max(), 40, delta=0.05)
    assert not covers(misses[2:].min(), 40, delta=0.4)


def test_a_real_loss_needs_a_range_and_pays_for_it():
    F = rd.L1Ball(np.random.default_rng(0).uniform(-1, 1, (400, 3)))
    with pytest.raises(rd.InputError, match="unbounded"):
        rd.risk_bound(F, loss="squared")
    squared = rd.risk_bound(F, loss="squared", bounds=(-1, 1), rng=0)
    absolute = rd.risk_bound(F, loss="absolute", bounds=(-1, 1), rng=0)
    assert squared.complexity == pytest.approx(4 * absolute.complexity)
    # On a range of 1, the last term is from 0.0617 to 0.1234.
    for result, span in ((squared, 4), (absolute, 2)):
        assert span * 0.0617 < result.deviation - 2 * result.complexity < span * 0.1234
    assert squared.deviation == pytest.approx(0.7525, abs=0.002)
    assert "best in the class" in str(squared)


def test_a_code_covers_the_best_of_many_guessers_and_a_free_one_does_not():
    fewest_errors = np.random.default_rng(0).binomial(100, 0.5, (60, 4096)).min(axis=1)

    def misses(nats):
        bounds = (occam_bound([Description(k, nats)], 100, Budget(0.05)) for k in fewest_errors)
        return sum(bound.high < 0.5 for bound in bounds)

    assert covers(misses(math.log(4096)), 60)
    assert not covers(misses(0.0), 60)


def test_shift_pays_for_memorising_orthogonal_rows():
    # The sum of y x gives each of n orthogonal rows this margin, and guesses on any other.
    n = 2000
    memorised = shift_bound([np.full((n, 1), n**-0.5)], Budget(0.05))
    assert memorised.estimate == 0
    assert memorised.high >= 0.5


def test_the_radius_and_the_margin_are_paid_for():
    # These bounds are too loose for a simulation to miss a few nats, so check the amounts.
    n, paid = 10_000, {"unit_complexity": 1e-12, "budget": Budget(0.05).paying(3.0, "a code")}

    def nats_in(bound):
        return n * bound.high**2 / 2 - 3 - math.log(20)

    loss = ClippedLoss("absolute", (0.0, 1.0))
    by_loss = lipschitz_bound(np.zeros(n), loss, log_radius=1.0, **paid)
    assert nats_in(by_loss) == pytest.approx(round_up(1.0)[1])
    assert nats_in(margin_bound(np.ones(n), log_radius=1.0, **paid)) > round_up(1.0)[1]
