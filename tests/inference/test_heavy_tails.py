"""The bootstrap refuses an unbounded mean that rests on a few rows."""

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor

import rademacher as rd
from rademacher.inference.metrics import bootstrap

HEAVY = "too heavy for the bootstrap"
RMSE = {"label": "y", "metric": "rmse", "method": "bootstrap"}


def ceiling(errors, metric="rmse"):
    """Return the 95% ceiling, or NaN for a refusal."""
    table = {"y": errors, "a": np.zeros(len(errors))}
    try:
        return rd.select(table, **RMSE | {"metric": metric}, delta=0.1).candidates[0].high
    except rd.InputError as error:
        if HEAVY not in str(error):
            raise
        return np.nan


def test_a_lognormal_target_seldom_gets_a_wrong_ceiling(monkeypatch):
    samples = np.random.default_rng(0).lognormal(0, 2**0.5, (60, 200)) - np.e
    truth = np.e * np.sqrt(np.expm1(2))
    assert sum(ceiling(each) < truth for each in samples) <= 3
    monkeypatch.setattr(bootstrap, "refuse_heavy_tails", lambda *_: None)
    assert sum(ceiling(each) < truth for each in samples) >= 12


@pytest.mark.parametrize("n", [20, 50, 500])
def test_light_tails_are_let_through(n):
    rng = np.random.default_rng(n)
    for _ in range(10):
        assert ceiling(rng.normal(size=n)) > 0
        assert ceiling(rng.exponential(size=n), "mae") > 0


def test_select_compare_and_models_refuse_alike_and_a_capped_loss_works():
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(300, 2)), rng.lognormal(0, 2, 300)
    model = DummyRegressor(strategy="constant", constant=1.0).fit(-X, y)
    table = {"y": y, "a": np.ones(300), "b": y + rng.normal(size=300)}
    for call in (
        lambda: rd.select(table, **RMSE),
        lambda: rd.compare(table, old="a", new="b", margin=0, **RMSE),
        lambda: rd.certify_model(model, X, y, data="holdout", metric="rmse", method="bootstrap"),
    ):
        with pytest.raises(rd.InputError, match=f'{HEAVY}: .* 12 of 300 rows.*loss="squared"'):
            call()
    capped = rd.select(rd.evaluate({"a": model}, X, y, loss="squared", bounds=(0, 100)))
    assert capped.guarantee == "proved"
    assert capped.best.estimate == pytest.approx(np.minimum((y - 1) ** 2, 100).mean())


@pytest.mark.parametrize("design", [{}, {"strata": "part"}, {"cluster": "part", "largest": 2}])
@pytest.mark.parametrize("sign", [1, -1])
def test_scores_are_refused_on_either_side_until_a_range_is_declared(design, sign):
    rng = np.random.default_rng(2)
    table = {"a": 1e4 + sign * rng.lognormal(0, 2.5, 400).clip(max=5e3)}
    if design:
        table["part"] = np.arange(400) % (2 if "strata" in design else 200)
    with pytest.raises(rd.InputError, match=HEAVY):
        rd.select(table, method="bootstrap", **design)
    assert rd.select(table, method="bootstrap", bounds=(0, 2e4), **design).best.bound > 0


def test_log_loss_is_refused_only_if_one_mistake_holds_it():
    def select(mistakes, metric="log-loss"):
        y = np.arange(2000) % 2
        chances = np.abs(y - np.random.default_rng(3).uniform(1e-5, 1e-3, 2000))
        chances[:mistakes] = 1 - chances[:mistakes]
        order = np.random.default_rng(4).permutation(2000)
        return rd.select({"y": y[order], "a": chances[order]}, **RMSE | {"metric": metric})

    with pytest.raises(rd.InputError, match=f"{HEAVY}.*brier"):
        select(1)
    assert select(1, "brier").best.bound < 0.01
    assert select(5).best.bound < 0.2


@pytest.mark.parametrize("design", [{"group": "part"}, {"cluster": "part", "largest": 2}])
def test_rare_mistakes_in_related_rows_are_let_through(design):
    table = {"a": (np.arange(400) % 151 > 0) * 1, "part": np.arange(400) // 2}
    assert rd.select(table, method="bootstrap", **design).best.bound > 0.95
