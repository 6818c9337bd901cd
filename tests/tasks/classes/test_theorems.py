import csv
import json
import math
import re

import numpy as np
import pytest
from conftest import ROOT
from matplotlib import image
from mypy import api as mypy
from scipy import stats
from simulation import covers

import rademacher as rd
from rademacher.complexity import deviation as uniform
from rademacher.core.budget import Budget
from rademacher.core.estimates import MonteCarlo

FORMS = ["tight", "sharp", "variance", "textbook"]


class Everything(rd.FunctionClass):
    """All functions into [2, 5], on distinct points."""

    bounds = (2, 5)

    def __init__(self, n):
        self.n = n

    def suprema(self, signs):
        return np.where(signs > 0, 5, -2).sum(axis=1)


class Searched:
    n, bounds = 400, (0, 1)

    def search(self, signs):
        return np.maximum(signs.sum(axis=1), 0)


@pytest.mark.parametrize("method", FORMS)
@pytest.mark.parametrize("sides", [1, 2])
def test_coverage_where_the_complexity_term_is_needed(method, sides):
    # All subsets of 1,000 equally likely points: the largest gap is the total variation distance.
    class Subsets(rd.FunctionClass):
        n, bounds = 2000, (0, 1)

        def __init__(self, points):
            self.points = points

        def suprema(self, signs):
            return [np.maximum(np.bincount(self.points, draw), 0).sum() for draw in signs]

    rng = np.random.default_rng(0)
    misses = misses_without_complexity = 0
    for _ in range(60):
        F = Subsets(rng.integers(1000, size=2000))
        gap = np.abs(np.bincount(F.points, minlength=1000) / 2000 - 1 / 1000).sum() / 2
        result = rd.certify(F, method=method, sides=sides, draws=4, rng=rng)
        misses += gap > result.deviation
        misses_without_complexity += gap > result.deviation - 2 * result.value
        assert math.fsum(spend.delta for spend in result.ledger[0].spends) == pytest.approx(0.05)
    assert covers(misses, 60)
    assert not covers(misses_without_complexity, 60)


def test_the_range_is_paid_for():
    # One predictor, whose squared loss is 0 or 100. Its complexity is zero.
    deviation = rd.certify(rd.Finite([[0], [100], [0], [0]], bounds=(0, 100)), sides=1).deviation
    ignoring_range = 3 * math.sqrt(math.log(20) / 4)

    def miss(margin):
        return stats.binom.pmf(np.arange(5), 4, 0.5)[50 - 25 * np.arange(5) > margin].sum()

    assert miss(deviation) == 0
    assert miss(ignoring_range) == pytest.approx(5 / 16)


def test_a_fair_coin_needs_30_tosses_and_not_8():
    def miss(n):
        return 2 * stats.binom.cdf(math.ceil(n / 4) - 1, n, 0.5)

    n = rd.sample_size(epsilon=0.5, bounds=(-1, 1), method="hoeffding").n
    assert n == 30
    assert miss(n) <= 0.05 < miss(8)


def test_the_forms_at_known_values():
    estimate = MonteCarlo(mean=0.05, draws=100, scale=0.5 / math.sqrt(1000), n=1000, seed=0)
    options = {"budget": Budget(0.05), "span": 1.0, "sides": 2}
    sharp, _ = uniform.sharp_deviation(estimate, "", **options)
    variance, _ = uniform.variance_deviation(estimate, "", mean_square=0.25, **options)
    assert 0.186322 <= sharp <= 0.186324
    assert variance == pytest.approx(0.194291, abs=1e-6)

    F = rd.Intervals(np.arange(1000))
    twice, tail = 2 * 0.038644831, math.sqrt(math.log(40) / 2000)
    assert rd.certify(F).deviation == pytest.approx(twice + tail)
    assert rd.certify(F, method="sharp").deviation == pytest.approx(twice + 2 * tail)
    assert rd.certify(F, sides=1, method="textbook").deviation == pytest.approx(twice + 3 * tail)
    assert rd.certify(F, population_complexity=0.04).deviation == pytest.approx(0.08 + tail)


def test_the_variance_form_wins_on_rare_errors_and_covers():
    rng = np.random.default_rng(0)
    for _ in range(20):
        F = rd.Finite(rng.random((5000, 50)) < 0.01)
        variance = rd.certify(F, method="variance", rng=rng).deviation
        gap = rd.representativeness(F, np.full(50, 0.01))
        assert gap < variance < 0.6 * rd.certify(F, method="sharp", rng=rng).deviation
        assert variance < rd.certify(F, rng=rng).deviation


def test_all_functions_have_half_the_range_and_no_guarantee():
    assert rd.exact(Everything(6)).value == rd.upper_bound(Everything(6)).value == 1.5
    result = rd.certify(Everything(5000), draws=8, rng=0)
    assert (result.value, result.vacuous) == (1.5, True)
    assert "vacuous" in str(result)


def test_a_search_never_enters_a_certificate():
    found = rd.lower_estimate(Searched(), draws=200, rng=0)
    assert found.found == pytest.approx(0.02, abs=0.005)
    assert rd.certify(Searched()).value == 0.5
    assert rd.certify(rd.Subset(Searched(), of=rd.Thresholds(np.arange(400))), rng=0).value < 0.05
    with pytest.raises(rd.InputError, match="true suprema"):
        rd.monte_carlo(Searched())
    for impostor in (found, 0.01):
        with pytest.raises(TypeError, match="cannot support a certificate"):
            rd.certify(Searched(), complexity=impostor)
        with pytest.raises(TypeError, match="not a function class"):
            rd.certify(impostor)


def test_mypy_rejects_a_lower_estimate(monkeypatch, tmp_path):
    monkeypatch.chdir(ROOT)
    program = tmp_path / "program.py"
    program.write_text(
        "import rademacher as rd\n"
        "F = rd.Thresholds([1.0])\n"
        "rd.certify(F, complexity=rd.upper_bound(F))\n"
        "rd.certify(F, complexity=rd.lower_estimate(F))\n"
    )
    report, _, _ = mypy.run([str(program)])
    (error,) = [line for line in report.splitlines() if ": error:" in line]
    assert "program.py:4:" in error
    assert "LowerEstimate" in error


def test_a_class_that_breaks_its_own_range_is_caught():
    class Liar(Everything):
        bounds = (3, 4)

    with pytest.raises(rd.InputError, match="impossible"):
        rd.monte_carlo(Liar(50))


def test_representativeness_is_the_classical_statistic():
    z = np.random.default_rng(0).normal(size=200)
    above, below = (
        stats.ks_1samp(z, stats.norm.cdf, alternative=a)[0] for a in ("less", "greater")
    )
    assert rd.representativeness(rd.Thresholds(z), stats.norm.cdf, sides=1) == pytest.approx(above)
    assert rd.representativeness(rd.Intervals(z), stats.norm.cdf) == pytest.approx(above + below)
    assert rd.representativeness(
        rd.Thresholds([0, 0, 1]), stats.bernoulli(0.5).cdf
    ) == pytest.approx(1 / 6)
    assert rd.representativeness(rd.L2Ball([[3.0, 4.0]], radius=2), [0, 0]) == 10


def test_population_complexity_both_ways():
    # {0, f} with f rarely 1: a sample without a one has complexity zero, and the truth does not.
    def sampler(rng):
        return rd.Finite(np.column_stack([np.zeros(40, bool), rng.random(40) < 0.03]))

    ones = np.arange(41)
    walks = [np.abs(2 * ones - k) @ stats.binom.pmf(ones, k, 0.5) for k in ones]
    truth = stats.binom.pmf(ones, 40, 0.03) @ walks / 80
    simulated = rd.population_complexity(sampler, samples=300, rng=0)
    assert simulated.low <= truth <= simulated.high <= 2 * truth
    assert simulated.estimate == pytest.approx(truth, rel=0.15)

    rng = np.random.default_rng(0)
    singles = [rd.population_complexity(sampler(rng), rng=rng) for _ in range(60)]
    assert covers(sum(single.high < truth for single in singles), 60)
    assert not covers(sum(single.estimate < truth for single in singles), 60)


@pytest.mark.parametrize(
    ("name", "options", "make"),
    [
        ("thresholds", {}, lambda X: rd.Thresholds(X[:, 0])),
        ("intervals", {}, lambda X: rd.Intervals(X[:, 0])),
        ("stumps", {"dimension": 4}, rd.Stumps),
        ("l1", {"dimension": 4}, lambda X: rd.L1Ball(np.sign(X), bounds=(-1, 1))),
        (
            "l2",
            {"radius": 0.5, "input_norm": 2},
            lambda X: rd.L2Ball(np.sign(X) / 2, bounds=(-1, 1)),
        ),
    ],
)
def test_a_plan_is_the_first_n_that_the_closed_form_certifies(name, options, make):
    def deviation(n):
        F = make(np.random.default_rng(0).normal(size=(n, 4)))
        known = None if name in ("thresholds", "intervals") else rd.upper_bound(F)
        return rd.certify(F, complexity=known).deviation

    n = rd.sample_size(epsilon=0.2, function_class=name, **options).n
    assert deviation(n) <= 0.2 < deviation(n - 1)


@pytest.mark.parametrize(
    ("make", "options", "field"),
    [
        (rd.exact, {}, "value"),
        (rd.monte_carlo, {"rng": 0}, "mean"),
        (rd.upper_bound, {}, "value"),
        (rd.lower_estimate, {"rng": 0}, "found"),
        (rd.certify, {}, "deviation"),
        (rd.population_complexity, {}, "high"),
    ],
)
def test_every_kind_of_result_is_saved_with_its_figure(make, options, field, tmp_path):
    result = make(rd.Intervals(np.arange(30)), **options)
    figure = getattr(result, field)
    for suffix in ["json", "csv", "md", "png"]:
        rd.save(result, tmp_path / f"out.{suffix}")

    saved = json.loads((tmp_path / "out.json").read_text())
    assert (saved[field], saved["n"]) == (figure, 30)
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (float(row[field]), row["n"]) == (figure, "30")
    printed = re.findall(r"0\.\d+", (tmp_path / "out.md").read_text(encoding="utf-8"))
    assert pytest.approx(figure, abs=1e-4) in map(float, printed)
    colours = image.imread(tmp_path / "out.png")[..., :3]
    assert (np.ptp(colours, axis=-1) > 0.2).any(), "only the grey axes were drawn"


def test_the_command(cli):
    table = b"id,z\na,1\nb,2\nc,3\nd,4\n"
    result = json.loads(cli("complexity", "-", "--class", "thresholds", "--json", stdin=table).out)
    assert (result["kind"], result["value"]) == ("exact", pytest.approx(19 / 64))
    assert result["vacuous"]

    unbounded = cli("complexity", "-", "--class", "l2", "--json", stdin=table)
    assert json.loads(unbounded.out)["deviation"] is None
    assert "No range was declared" in unbounded.err
    assert cli("complexity", "-", "--class", "l2", "--bounds", -1, 1, stdin=table).status == 2
    assert cli("complexity", "-", "--class", "intervals", stdin=b"a,b\n1,2\n").status == 2
    assert (
        json.loads(cli("plan", "--epsilon", 0.1, "--class", "intervals", "--json").out)["n"] == 1454
    )
