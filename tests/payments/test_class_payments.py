"""Each theorem for a class pays for every line of its ledger, and for drawing signs."""

import math
from fractions import Fraction

import numpy as np
import pytest
from payments.reference_limits import enumerated_complexity, hoeffding_margin, spent
from scipy import optimize

import rademacher as rd

DELTA, DRAWS = 0.08, 16
SIDES = pytest.mark.parametrize("sides", [1, 2])


class Table:
    """A finite class, and what the theorems need to know of it."""

    def __init__(self, n, rate, *, drawn, bounds=(2, 7)):
        self.n, self.drawn, self.span = n, drawn, bounds[1] - bounds[0]
        self.heights = self.span * (np.random.default_rng(0).random((n, 4)) < rate)
        self.function_class = rd.Finite(bounds[0] + self.heights, bounds=bounds)
        self.options = {"delta": DELTA} | ({"draws": DRAWS, "rng": 0} if drawn else {})
        # Signs are drawn on values rounded to 2**-14 of the widest half-range.
        self.rounding = self.span / 2**16
        self.radii = np.ptp(self.heights, axis=1) / 2 + self.rounding

    def complexity(self, draws=DRAWS):
        if not self.drawn:
            return enumerated_complexity(self.heights)
        mean = rd.monte_carlo(self.function_class, draws=draws, rng=0).mean
        return mean + self.rounding * math.sqrt(2 * math.log(4) / self.n)

    def ceiling(self, level, draws=DRAWS):
        """McDiarmid's inequality over every sign drawn."""
        changes = 2 * self.radii / (self.n * draws)
        error = math.sqrt(draws * (changes**2).sum() * math.log(1 / level) / 2)
        return self.complexity(draws) + self.drawn * error

    def sharp(self, level, factor=1, span=None):
        """The sharp deviation of a class `factor` times as complex, with a range of `span`."""
        span = span or self.span
        inflation = 1 + self.drawn * 2 * np.mean((factor * self.radii / span) ** 2) / DRAWS
        tail = span * math.sqrt(2 * math.log(1 / level) / self.n)
        return 2 * factor * self.complexity() + tail * inflation

    def tight(self, delta, sides=1, factor=1, span=None):
        """The same for the tight form, which spends a twentieth on the population's complexity."""
        span, level = span or self.span, delta / 20 / (1 + self.drawn)
        ceiling = self_bounded(factor * self.ceiling(level), self.n, span / 2, level)
        scale = min(span, span / 2 + math.sqrt(2 * span * ceiling))
        scale += self.drawn * 4 * np.mean((factor * self.radii) ** 2) / (span * DRAWS)
        tail = scale * math.sqrt(2 * math.log(sides / (0.95 * delta)) / self.n)
        return 2 * factor * self.complexity() + tail


@pytest.fixture(params=["enumerated", "drawn"])
def table(request):
    return Table(12, 0.3, drawn=False) if request.param == "enumerated" else rare_and_large()


def rare_and_large():
    return Table(4000, 0.02, drawn=True)


def self_bounded(observed, n, step, level):
    """The expectation from which a self-bounding mean falls this low with probability `level`."""

    def surplus(mean):
        return n * (mean - observed) ** 2 / (2 * step * mean) + math.log(level)

    return optimize.brentq(surplus, observed, 1e4)


@SIDES
def test_tight(table, sides):
    result = rd.certify(table.function_class, sides=sides, **table.options)
    assert result.deviation == pytest.approx(table.tight(DELTA, sides), rel=1e-9)
    first = [DELTA / 40] * 2 if table.drawn else [DELTA / 20]
    assert spent(*result.ledger) == pytest.approx(first + [0.95 * DELTA / sides] * sides)


def test_tight_at_its_reference_value():
    intervals = rd.Intervals(np.arange(10_000))
    known = rd.exact(intervals)
    assert known.value == pytest.approx(0.012434, abs=1e-6)
    ceiling = rd.population_complexity(intervals, delta=0.05 / 20).high
    assert ceiling == pytest.approx(0.015479, abs=1e-6)
    assert rd.certify(intervals, complexity=known).deviation == pytest.approx(0.043355, abs=1e-6)


Z = np.linspace(-1, 1, 40)
BALL = rd.L2Ball(Z[:, None], bounds=(-1, 1))


@pytest.mark.parametrize(
    ("function_class", "is_mirrored"),
    [
        (BALL, True),
        (rd.Hull(2 * rd.Stumps(Z[:, None])), True),
        (rd.LipschitzBall(Z, constant=1), True),
        (rd.Thresholds(Z), False),
        (rd.Intervals(Z), False),
        (rd.Finite(np.column_stack([Z, -Z]), bounds=(-1, 1)), False),
        (rd.Lipschitz(np.abs, BALL, constant=1, bounds=(0, 1)), False),
        (rd.Subset(rd.Finite(Z[:, None]), of=BALL), False),
        (BALL | rd.LipschitzBall(Z, constant=1), False),
        (BALL + rd.Thresholds(Z), False),
    ],
)
def test_only_a_class_with_its_mirror_image_gets_the_second_side_free(function_class, is_mirrored):
    one, two = (rd.certify(function_class, sides=sides, rng=0) for sides in (1, 2))
    assert two.sides == 2
    assert two.deviation == one.deviation if is_mirrored else two.deviation > one.deviation


@pytest.mark.parametrize("make", [rd.Thresholds, rd.Intervals])
@pytest.mark.parametrize("z", [np.arange(500), np.arange(500) % 3], ids=["distinct", "tied"])
def test_a_formula_pays_for_distinct_points_whatever_the_ties(make, z):
    twice = 2 * rd.exact(make(np.arange(500))).value
    result = rd.certify(make(z), delta=DELTA)
    assert result.deviation == pytest.approx(twice + hoeffding_margin(500, DELTA / 2))
    assert spent(*result.ledger) == [DELTA / 2] * 2
    stretched = rd.certify(5 - 3 * make(z), delta=DELTA)
    assert stretched.deviation == pytest.approx(3 * result.deviation)
    risk = rd.risk_bound(make(z), loss="margin", margin=0.5, delta=DELTA)
    assert risk.deviation == pytest.approx(2 * twice + hoeffding_margin(500, DELTA))


def test_the_formula_of_one_interval_serves_no_larger_class():
    z = np.arange(200)
    for larger in (rd.Intervals(z, count=3), rd.Intervals(z) + rd.Stumps(z[:, None])):
        result = rd.certify(larger, delta=DELTA, rng=0)
        assert spent(*result.ledger)[:2] == pytest.approx([DELTA / 40] * 2)


@SIDES
def test_sharp(table, sides):
    result = rd.certify(table.function_class, method="sharp", sides=sides, **table.options)
    assert result.deviation == pytest.approx(table.sharp(DELTA / sides), rel=1e-9)
    assert spent(*result.ledger) == pytest.approx([DELTA / sides] * sides)


@SIDES
def test_textbook(table, sides):
    result = rd.certify(table.function_class, method="textbook", sides=sides, **table.options)
    shares = 2 * sides + table.drawn
    level = DELTA / shares
    known = 2 * table.ceiling(level) + 3 * table.span * hoeffding_margin(table.n, level)
    assert result.deviation == pytest.approx(known, rel=1e-9)
    assert spent(*result.ledger) == pytest.approx([level] * shares)


@SIDES
def test_variance(table, sides):
    result = rd.certify(table.function_class, method="variance", sides=sides, **table.options)
    n, span, shares = table.n, table.span, 2 + sides + table.drawn
    level = DELTA / shares
    expected_gap = 2 * self_bounded(table.ceiling(level), n, span / 2, level)
    variance = self_bounded((table.heights**2).mean(axis=0).max(), n, span**2, level)
    rate = math.log(1 / level) / n
    bousquet = math.sqrt(2 * rate * (variance + 2 * span * expected_gap)) + span * rate / 3
    mcdiarmid = span * hoeffding_margin(n, level)
    # The two tables take one tail each.
    assert (bousquet < mcdiarmid) == table.drawn
    assert result.deviation == pytest.approx(expected_gap + min(bousquet, mcdiarmid), rel=1e-9)
    assert spent(*result.ledger) == pytest.approx([level] * shares)


@SIDES
def test_a_given_population_complexity(sides):
    function_class = rare_and_large().function_class
    result = rd.certify(function_class, population_complexity=0.1, sides=sides, delta=DELTA)
    assert result.deviation == pytest.approx(0.2 + 5 * hoeffding_margin(4000, DELTA / sides))
    assert spent(*result.ledger) == pytest.approx([DELTA / sides] * sides)


def test_signs_drawn_on_bits_pay_for_the_rows_that_vary():
    bits = np.repeat([[0, 1], [1, 1]], [90, 110], axis=0)
    estimate = rd.monte_carlo(rd.Finite(bits), draws=DRAWS, rng=0)
    error = math.sqrt(90 * math.log(1 / DELTA) / (2 * DRAWS)) / 200
    assert estimate.ceiling(DELTA) == pytest.approx(estimate.mean + error)


def test_population_complexity_from_an_exact_value():
    # Only one row varies, by 1, so the complexity is 1 / 2n.
    values = np.repeat([[2, 3], [2, 2]], [1, 13], axis=0)
    result = rd.population_complexity(rd.Finite(values, bounds=(2, 7)), delta=DELTA)
    assert result.high == pytest.approx(self_bounded(1 / 28, 14, 5 / 2, DELTA))
    assert spent(*result.ledger) == [DELTA]


def test_population_complexity_is_cut_off_only_at_half_the_range():
    assert rd.population_complexity(rd.Finite([[2, 7], [7, 2]], bounds=(2, 7))).high == 5 / 2


def test_population_complexity_from_drawn_signs():
    table = rare_and_large()
    result = rd.population_complexity(table.function_class, delta=DELTA, rng=0)
    ceiling = table.ceiling(DELTA / 2, draws=1024)
    assert result.high == pytest.approx(self_bounded(ceiling, table.n, 5 / 2, DELTA / 2), rel=1e-9)
    assert spent(*result.ledger) == [DELTA / 2] * 2


def test_population_complexity_by_simulation_pays_for_rows_signs_and_both_sides():
    n, samples, draws = 20, 50, 16

    def sampler(rng):
        return rd.Finite(rng.choice([2, 7], (n, 30)), bounds=(2, 7))

    result = rd.population_complexity(sampler, samples=samples, delta=DELTA, rng=0)
    rows = n * samples
    squares = rows * (5 / 2 / rows) ** 2 + rows * draws * (5 / (rows * draws)) ** 2
    rounding = 5 / 2**16 * math.sqrt(2 * math.log(30) / n)
    margin = math.sqrt(squares * math.log(2 / DELTA) / 2) + rounding
    assert (result.estimate - result.low, result.high - result.estimate) == pytest.approx(
        (margin, margin)
    )
    assert spent(*result.ledger) == [DELTA / 2] * 2


@pytest.mark.parametrize(
    ("options", "factor", "span"),
    [
        ({"loss": "zero-one"}, 1 / 5, 1),
        ({"loss": "margin", "margin": 0.25}, 4, 1),
        ({"loss": "margin", "margin": 0.25, "classes": 3}, 2 * 3 * 4, 1),
        ({"loss": "margin", "margin": 0.25, "classes": 7}, 2 * 7 * 4, 1),
        ({"loss": "absolute", "bounds": (2, 7)}, 1, 5),
        ({"loss": "squared", "bounds": (2, 7)}, 10, 25),
        ({"loss": "hinge", "bounds": (-3, 3)}, 1, 4),
        ({"loss": "logistic", "bounds": (-3, 3)}, 1, 3),
    ],
)
def test_risk_pays_for_the_loss_and_excess_risk_for_the_best_too(table, options, factor, span):
    result = rd.risk_bound(table.function_class, method="contraction", **options, **table.options)
    form = table.sharp if options["loss"] == "zero-one" else table.tight
    assert result.deviation == pytest.approx(form(DELTA, factor=factor, span=span), rel=1e-9)
    excess = form(DELTA / 2, factor=factor, span=span) + span * hoeffding_margin(table.n, DELTA / 2)
    assert result.excess_risk == pytest.approx(excess, rel=1e-9)
    shares = [1] if form == table.sharp else [1 / 40] * 2 + [0.95] if table.drawn else [0.05, 0.95]
    deviation, both = (spent(ledger) for ledger in result.ledger)
    assert deviation == pytest.approx([DELTA * share for share in shares])
    assert both == pytest.approx([DELTA / 2 * share for share in [*shares, 1]])


def test_a_rules_errors_and_the_deviation_are_added_upwards():
    rules = rd.Thresholds(np.arange(300))
    for errors in range(100, 120):
        result = rd.risk_bound(rules, loss="zero-one", errors=errors, method="contraction", rng=0)
        excess = Fraction(result.bound) - Fraction(errors, 300) - Fraction(result.deviation)
        assert 0 <= excess < 1e-15
