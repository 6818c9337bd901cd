"""Gates on wins less losses, and on a share of the old mean."""

import math

import numpy as np
import pytest

import rademacher as rd
from rademacher.core.errors import Question
from rademacher.tasks.comparison.result import figures_of

OLD = np.random.default_rng(0).uniform(0.2, 0.6, 400)
COST = {"better": "lower", "bounds": (0, 1)}
HALVES = ["a", "b"] * 200


def limits(result):
    return result.gain.low, result.gain.high


def test_48_of_50_a_little_worse_is_a_regression_only_by_wins():
    old = OLD[:50]
    new = old + np.repeat([-0.01, 0.01], [48, 2])
    by_mean, by_wins = (rd.compare(old, new, margin=0.02, wins=wins) for wins in (False, True))
    assert (by_mean.verdict, by_wins.verdict) == ("inconclusive", "regression")
    assert by_wins.gain.estimate == pytest.approx(-0.92)
    assert figures_of(by_wins)[:2] == ("96.0%", "4.0%")
    for result in by_mean, by_wins:
        assert "2 better, 48 worse" in str(result)
    assert "wins=True" in str(by_mean)
    assert "choosing now would void" in str(by_mean)


def test_wins_are_not_suggested_where_they_would_change_nothing():
    assert "wins=True" not in str(rd.compare([1, 0, 1], [0, 1, 1], margin=0.01))
    assert "wins=True" not in str(rd.compare(OLD[:3], OLD[3:6], margin=0.01, wins=True))


@pytest.mark.parametrize("better", ["higher", "lower"])
@pytest.mark.parametrize("design", [{}, {"strata": "half"}, {"by": "half"}])
def test_wins_are_the_gate_on_who_won_with_rounding_as_a_tie(better, design):
    steps = np.resize([1, 0, -1, -1, -1], 400)
    old = 1e6 * (OLD - 0.4)
    new = old * (1 + 1e-9) + (steps if better == "higher" else -steps)
    runs = {"old": old, "new": new, "half": HALVES}
    found = rd.compare(runs, margin=0.1, wins=True, better=better, **design)
    won = {"old": 1 * (steps < 0), "new": 1 * (steps > 0), "half": HALVES}
    expected = rd.compare(won, margin=0.1, **design)
    assert (found.gain, found.worse) == (expected.gain, expected.worse)
    assert (found.fixed, found.broken, found.better) == (80, 240, better)


def test_a_group_is_one_win_by_its_mean():
    runs = {"old": np.repeat(OLD[:20], 3), "g": np.repeat(np.arange(20), 3)}
    runs["new"] = runs["old"] + np.tile([-1, -1, 5], 20)
    result = rd.compare(runs, margin=0, wins=True, group="g")
    assert (result.n, result.fixed, result.verdict) == (20, 20, "pass")


@pytest.mark.parametrize("gate", [{"wins": True}, {"relative": True, "bounds": (0, 100)}])
@pytest.mark.parametrize("better", ["higher", "lower"])
def test_each_limit_takes_the_gaps_against_itself(gate, better):
    def compare(old_gap, new_gap, **options):
        old, new = 100 * OLD, 100 * OLD[::-1]
        old[:10], new[5:25] = old_gap, new_gap
        return rd.compare(old, new, margin=0.1, better=better, **gate, **options)

    worst, best = (0, 100) if better == "higher" else (100, 0)
    expected = compare(best, worst).gain.low, compare(worst, best).gain.high
    assert limits(compare(np.nan, np.nan, missing="worst")) == pytest.approx(expected)


def test_wins_on_a_loss_with_no_proved_mean():
    runs = {"y": OLD, "old": OLD + 2, "new": OLD - 1}
    assert rd.compare(runs, margin=0, label="y", metric="mae", wins=True).fixed == 400


def test_other_candidates_do_not_matter():
    scores = rd.Scores(np.column_stack([OLD / 9, OLD * 1.05, OLD]), ["other", "new", "old"])
    for gate in {"wins": True}, {"relative": True}:
        among = rd.compare(scores, old="old", new="new", margin=0.1, **gate)
        assert limits(among) == limits(rd.compare(OLD, OLD * 1.05, margin=0.1, **gate))


def test_the_question_for_a_range_offers_wins(tmp_path):
    with pytest.raises(Question) as asked:
        rd.compare(OLD, OLD / 2, margin=0.1, better="lower")
    assert {"wins": True} in asked.value.answers.values()
    for answer in asked.value.answers.values():
        assert rd.compare(OLD, OLD / 2, margin=0.1, better="lower", **answer).verdict == "pass"
    paths = tmp_path / "old.csv", tmp_path / "new.csv"
    for path, tokens in zip(paths, (100 * OLD, 90 * OLD), strict=True):
        path.write_text("id,tokens\n" + "".join(f"q{k},{x}\n" for k, x in enumerate(tokens)))
    with pytest.raises(rd.InputError, match="compare with wins=True"):
        rd.compare(*paths, margin=0.1, better="lower")
    assert rd.compare(*paths, margin=0.1, better="lower", wins=True).verdict == "pass"


@pytest.mark.parametrize(
    ("better", "factor", "verdict"),
    [
        ("lower", 1.03, "pass"),
        ("lower", 1.1, "inconclusive"),
        ("lower", 1.2, "regression"),
        ("higher", 0.97, "pass"),
        ("higher", 0.9, "inconclusive"),
        ("higher", 0.8, "regression"),
    ],
)
def test_a_relative_margin_is_a_share_of_the_old_mean(better, factor, verdict):
    result = rd.compare(OLD, OLD * factor, margin=0.1, relative=True, better=better, bounds=(0, 1))
    assert result.verdict == verdict
    assert result.gain.low < result.gain.estimate < result.gain.high
    assert result.gain.estimate == pytest.approx(-abs(factor - 1))
    assert result.new_estimate == pytest.approx(factor * OLD.mean())


def test_a_relative_gain_is_written_in_percent_whatever_the_unit():
    terms = {"margin": "10%", "relative": True, "better": "lower"}
    result = rd.compare(1000 * OLD, 1030 * OLD, bounds=(0, 1000), **terms)
    assert limits(result) == pytest.approx(
        limits(rd.compare(OLD, 1.03 * OLD, bounds=(0, 1), **terms)), abs=1e-5
    )
    low, high = math.floor(1000 * result.gain.low) / 10, math.ceil(1000 * result.gain.high) / 10
    assert figures_of(result)[2:] == (f"{low}% to {high}%", "10%")
    assert figures_of(result)[0] == f"{1000 * OLD.mean():.1f}"
    assert f"at most {-low}% worse" in str(result)
    assert "points" not in str(result)


def test_a_slice_is_judged_by_its_own_old_mean():
    runs = {"old": OLD, "new": OLD * np.resize([1.4, 0.6], 400), "half": HALVES}
    result = rd.compare(runs, margin=0.1, relative=True, by="half", **COST)
    assert result.verdict == "regression"
    assert [(each.name, round(each.estimate, 6)) for each in result.worse] == [("half = a", -0.4)]


def test_one_example_decides_no_share():
    result = rd.compare(OLD[:1], OLD[:1], margin=0.1, relative=True, **COST)
    assert result.verdict == "inconclusive"
    assert result.gain.high <= 1
    assert "INCONCLUSIVE" in str(result)


def test_a_relative_margin_of_ten_is_asked_about():
    with pytest.raises(Question) as asked:
        rd.compare(OLD, OLD, margin=10, relative=True, **COST)
    (answer,) = asked.value.answers.values()
    assert rd.compare(OLD, OLD, relative=True, **COST, **answer).margin == 0.1
    assert rd.compare(OLD, OLD, margin="200%", relative=True, **COST).margin == 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"wins": True, "relative": True}, "cannot be used with wins"),
        ({"wins": True, "quantile": 0.5}, "cannot be used with quantile"),
        ({"relative": True, "quantile": 0.5}, "cannot be used with quantile"),
        ({"relative": True, "method": "bootstrap"}, "cannot be used with the bootstrap"),
        ({"relative": True, "bounds": (-1, 1)}, "cannot be negative"),
        ({"relative": True, "strata": HALVES}, "proved only for a mean"),
        ({"relative": True, "per": OLD, "largest": 1}, "proved only for a mean"),
        ({"relative": True, "margin": "100%"}, "would decide nothing"),
        ({"relative": True, "margin": "5ms"}, "margin"),
        ({"wins": True, "margin": 5}, "would decide nothing"),
        ({"wins": True, "cluster": np.arange(400) // 2, "largest": 2}, "wins counts"),
        ({"wins": True, "per": OLD, "largest": 1}, "wins counts"),
        ({"wins": True, "label": np.arange(400) % 2, "metric": "auc"}, "wins counts"),
    ],
)
def test_what_is_not_proved_is_refused(options, words):
    with pytest.raises(rd.InputError, match=words):
        rd.compare(OLD, OLD[::-1], **{"margin": 0.1} | options)


def test_a_share_of_nothing_is_refused():
    with pytest.raises(rd.InputError, match="is 0, so no change is a share"):
        rd.compare(0 * OLD, OLD, margin=0.1, relative=True)


@pytest.mark.parametrize("noise", [0.0, 0.1])
def test_the_examples_needed_for_a_share_decide_and_a_quarter_of_them_do_not(noise):
    def compare(n):
        old = np.linspace(0.05, 0.15, n)
        new = old * (1.02 + noise * np.resize([-1, 1], n))
        return rd.compare(old, new, margin=0.1, relative=True, **COST)

    needed = compare(100).needed
    assert [compare(n).verdict for n in (needed // 4, needed)] == ["inconclusive", "pass"]


def tries(repeats, seed, gaps=0.0):
    """A run that passes each try of 200 examples with a chance of 0.9."""
    rng, n = np.random.default_rng(seed), 200 * repeats
    correct = np.where(rng.random(n) < gaps, np.nan, rng.random(n) < 0.9)
    return {"id": [f"q{k // repeats}" for k in range(n)], "correct": correct}


@pytest.mark.parametrize("merging", [{"group": "id"}, {"reduce": "mean"}, {"reduce": "pass^2"}])
def test_wins_refuse_runs_with_different_numbers_of_repeats(merging):
    # Counted as they are, these equal models would be a regression by over 30 points.
    with pytest.raises(rd.InputError, match="as many repeats"):
        rd.compare(tries(2, 0), tries(10, 1), margin=0.2, wins=True, **merging)
    assert rd.compare(tries(2, 0), tries(10, 1), margin=0.2, **merging)
    assert rd.compare(tries(10, 0), tries(10, 1), margin=0.2, wins=True, **merging)


def test_a_gap_or_an_absent_example_is_no_difference_in_repeats():
    new = {name: column[4:] for name, column in tries(4, 1, gaps=0.01).items()}
    assert rd.compare(tries(4, 0), new, margin=0.3, wins=True, reduce="mean", missing="worst")


@pytest.mark.parametrize("reduce", ["pass@2", "pass^2"])
def test_wins_fill_the_gaps_of_a_pass_rate_with_0_and_1(reduce):
    runs = tries(4, 0, gaps=0.05), tries(4, 1, gaps=0.05)
    options = {"margin": 0.02, "wins": True, "reduce": reduce, "missing": "worst"}
    assert rd.compare(*runs, **options).gain == rd.compare(*runs, bounds=(0, 1), **options).gain
