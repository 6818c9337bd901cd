"""Certifying a hold-out, beside only predicting it. Needs PyTorch and XGBoost."""

from measuring import in_fresh_process, peak_megabytes, report, seconds

# isort: split
import sys
from pathlib import Path

import numpy as np
import torch
import xgboost

import rademacher as rd

sys.path.append(str(Path(__file__).parent.parent / "examples"))
from fashion import residual


def batches(rows):
    generator = torch.Generator().manual_seed(0)
    for _ in range(rows // 125):
        X = torch.rand(125, 1, 28, 28, generator=generator)
        yield X, torch.randint(10, (125,), generator=generator)


def compare(name, predict, model, *rows, **options):
    certifying = seconds(lambda: rd.certify_model(model, *rows, data="holdout", **options))
    predicting = seconds(predict)
    report(name, f"{certifying:.2f} s, {certifying / predicting:.2f} times predicting")


def of_network(width):
    model, loader = residual.network(width).eval(), list(batches(10_000))
    predict = torch.no_grad()(lambda: [model(X) for X, _ in loader])
    compare(f"Residual network of width {width}, 10,000 images in batches", predict, model, loader)


def of_booster():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(105_000, 20))
    y = (X[:, 0] * X[:, 1] + rng.normal(size=len(X)) > 0).astype(int)
    model = xgboost.train(
        {"objective": "binary:logistic"}, xgboost.DMatrix(X[:5000], y[:5000]), 500
    )
    X, y = X[5000:], y[5000:]
    name = "XGBoost, 500 trees, 100,000 rows"
    compare(name, lambda: model.predict(xgboost.DMatrix(X)), model, X, y, threshold=0.5)


def peak(rows):
    model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(784, 10))
    rd.certify_model(model, batches(rows), data="holdout")
    return peak_megabytes()


if __name__ == "__main__":
    of_network(16)
    of_network(32)
    of_booster()
    few, many = (in_fresh_process(peak, rows) for rows in (20_000, 120_000))
    report(
        "Peak memory for each further image of 3,136 bytes",
        f"{(many - few) * 2**20 / 1e5:.0f} bytes",
    )
