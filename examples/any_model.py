"""Certify a residual network, a pretrained text classifier or a native booster, with no wrapper.

    python examples/any_model.py network [FOLDER]    needs torch and Fashion-MNIST
    python examples/any_model.py text SENTENCES      needs torch and transformers
    python examples/any_model.py booster [FOLDER]    needs xgboost and Fashion-MNIST

Each bound is printed beside the one that select gives the model's own predictions.
"""

import copy
import sys
from pathlib import Path

import fashion
import numpy as np

import rademacher as rd


def show(name, estimate, bound, predictions, y):
    table = {**predictions, "label": y}
    by_select = rd.select(table, label="label", metric="accuracy").best.bound
    print(f"{name}: accuracy {estimate:.4f}, at least {bound:.4f} (select: {by_select:.4f})")


def network(folder=fashion.DEBIAN_FOLDER):
    import torch
    from fashion import residual
    from torch.utils.data import DataLoader

    torch.manual_seed(0)
    model, checkpoints = residual.network(), {}
    optimiser = torch.optim.Adam(model.parameters(), 1e-3)
    training = DataLoader(residual.images(folder, "train", 6000), batch_size=64, shuffle=True)
    for epoch in (1, 2, 3):
        for X, y in training:
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(model(X), y).backward()
            optimiser.step()
        checkpoints[f"epoch {epoch}"] = copy.deepcopy(model).eval()

    loader = DataLoader(residual.images(folder, "t10k"), batch_size=128)
    last = rd.certify_model(model, loader, data="holdout", metric="accuracy")
    best = rd.select(rd.evaluate(checkpoints, loader)).best

    with torch.no_grad():
        predictions = {
            name: np.concatenate([each(X).argmax(dim=1).numpy() for X, _ in loader])
            for name, each in checkpoints.items()
        }
    y = loader.dataset.tensors[1].numpy()
    show("The last epoch", last.empirical, last.bound, {"last": predictions["epoch 3"]}, y)
    show(f"The best of three, {best.name}", best.estimate, best.bound, predictions, y)


def text(sentences):
    """`sentences` is a file whose lines hold a text, a tab, and 1 if it is positive or else 0."""
    import torch
    from transformers import pipeline

    lines = Path(sentences).read_text(encoding="utf-8").splitlines()[:300]
    texts, marks = map(list, zip(*(line.rsplit("\t", 1) for line in lines), strict=True))
    y = np.array(marks, dtype=int)
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    classifier = pipeline("text-classification", name, device="cpu")
    model, tokens = classifier.model, classifier.tokenizer(texts, padding=True, return_tensors="pt")
    words = np.array(["NEGATIVE", "POSITIVE"])[y]

    of_model = rd.certify_model(model, tokens, y, data="holdout", metric="accuracy")
    of_pipeline = rd.certify_model(classifier, texts, words, data="holdout", metric="accuracy")

    with torch.no_grad():
        predictions = {"model": model(**tokens).logits.argmax(dim=1).numpy()}
    show("The model", of_model.empirical, of_model.bound, predictions, y)
    show("Its pipeline", of_pipeline.empirical, of_pipeline.bound, predictions, y)


def booster(folder=fashion.DEBIAN_FOLDER):
    import xgboost

    X, y = (part[:3000] for part in fashion.load(folder, "train"))
    settings = {"objective": "multi:softprob", "num_class": 10, "max_depth": 4, "max_bin": 16}
    model = xgboost.train(settings, xgboost.DMatrix(X, y), num_boost_round=20)

    X, y = fashion.load(folder, "t10k")
    result = rd.certify_model(model, X, y, data="holdout", metric="accuracy")

    predictions = {"booster": model.predict(xgboost.DMatrix(X)).argmax(axis=1)}
    show("The booster", result.empirical, result.bound, predictions, y)


if __name__ == "__main__":
    parts = {"network": network, "text": text, "booster": booster}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        raise SystemExit(__doc__)
    parts[sys.argv[1]](*sys.argv[2:])
