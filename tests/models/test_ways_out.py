"""A refusal or a weak bound names what is missing, and what it offers works."""

import copy

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import rademacher as rd
from rademacher.core.errors import Question

torch = pytest.importorskip("torch")

RNG = np.random.default_rng(0)
LABELS = RNG.integers(2, size=1200)
ROWS = RNG.normal(size=(1200, 3)) + LABELS[:, None]
X, FRESH = torch.tensor(ROWS).float().split(600)
Y, FRESH_Y = torch.tensor(LABELS).split(600)
DATASET = torch.utils.data.TensorDataset(FRESH, FRESH_Y)
LOADER = torch.utils.data.DataLoader(DATASET, batch_size=256)


def train(rows, labels, outputs=2, loss=torch.nn.functional.cross_entropy):
    torch.manual_seed(0)
    layers = torch.nn.Linear(3, 8), torch.nn.ReLU(), torch.nn.Linear(8, outputs)
    network = torch.nn.Sequential(*layers)
    for _ in range(30):
        network.zero_grad()
        loss(network(rows), labels).backward()
        for weights in network.parameters():
            weights.data -= 0.5 * weights.grad
    return network


NET = train(X, Y)


def seen(model=NET, labels=Y, **options):
    return rd.certify_model(model, X, labels, data="training", **options)


def refusal(**options):
    with pytest.raises(rd.InputError) as caught:
        seen(**options)
    return str(caught.value)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ("holdout", {}),
        ("holdout", {"group": np.arange(600) // 2}),
        ("training", {}),
        ("split", {}),
        ("cross-validation", {}),
    ],
)
def test_a_gate_that_reads_as_an_accuracy_is_asked_about(data, options):
    model = NET if data in ("holdout", "training") else GaussianNB()

    def gate(**answer):
        rows = ROWS[:600], LABELS[:600]
        return rd.certify_model(model, *rows, data=data, require=0.9, **options, **answer)

    with pytest.raises(Question, match=r"error rate of at most 0\.9") as asked:
        gate()
    as_accuracy, as_error = (gate(**answer) for answer in asked.value.answers.values())
    assert (as_accuracy.better, as_accuracy.require.met) == ("higher", False)
    assert (as_error.better, as_error.require.met) == ("lower", as_error.bound <= 0.9)


def test_the_command_asks_about_such_a_gate(cli, tmp_path):
    frame = pd.DataFrame(ROWS, columns=list("abc"))
    skops.io.dump(GaussianNB().fit(frame[:600], LABELS[:600]), tmp_path / "model.skops")
    frame.assign(label=LABELS)[600:].to_csv(tmp_path / "rows.csv", index=False)
    command = ("model", tmp_path / "model.skops", tmp_path / "rows.csv", "--target", "label")
    command += ("--data", "holdout", "--require", 0.9)
    asked = cli(*command)
    assert asked.status == 2
    assert "--metric accuracy" in asked.err
    assert cli(*command, "--metric", "accuracy").status == 3


@pytest.mark.parametrize(
    ("labels", "require"),
    [(np.arange(1200) % 10, 0.6), ((np.arange(1200) % 20 == 0).astype(int), 0.1)],
)
def test_an_honest_gate_on_the_error_is_let_through(labels, require):
    rows = np.column_stack([labels, ROWS])
    result = rd.certify_model(
        lambda r: r[:, 0].astype(int), rows, labels, data="holdout", require=require
    )
    assert result.require.met


def test_refit_gets_tensors_and_a_seeded_one_repeats():
    first, again = (seen(unlabelled=FRESH, refit=train, method="twin", rng=0) for _ in range(2))
    assert first.bound == again.bound < 0.4
    assert "only if refitting is itself seeded" in " ".join(first.assumptions)


def test_refit_gets_the_dtype_and_shape_of_y_in_every_call():
    column, forms = Y.float()[:, None], []

    def train_logit(rows, labels):
        forms.append((labels.dtype, labels.shape[1:]))
        return train(rows, labels, 1, torch.nn.functional.binary_cross_entropy_with_logits)

    assert seen(train_logit(X, column), column, unlabelled=FRESH, refit=train_logit).bound < 0.4
    assert len(forms) > 2
    assert set(forms) == {(torch.float32, (1,))}


@pytest.mark.parametrize("fresh", [LOADER, DATASET, 600])
def test_unlabelled_rows_must_be_in_memory(fresh):
    assert "torch.cat" in refusal(unlabelled=fresh, refit=train)
    assert torch.equal(torch.cat([batch[0] for batch in LOADER]), FRESH)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"method": "coded"}, {"weight_steps="}),
        ({"method": "twin"}, {"unlabelled=", "refit="}),
        ({"method": "twin", "refit": train}, {"unlabelled="}),
        ({"method": "twin", "unlabelled": FRESH}, {"refit=", "weight_steps="}),
        ({"refit": train}, {"unlabelled="}),
        ({"metric": "f1"}, set()),
    ],
)
def test_a_refusal_names_what_a_module_lacks(options, named):
    message = refusal(**options)
    assert {w for w in ("unlabelled=", "refit=", "weight_steps=", "split") if w in message} == named


def test_advice_names_what_is_missing():
    def named(result):
        words = ("unlabelled=", "refit=", "weight_steps=", "split")
        return {word for word in words if word in " ".join(result.advice)}

    assert named(seen()) == {"unlabelled=", "refit=", "weight_steps="}
    assert named(seen(unlabelled=FRESH)) == {"refit=", "weight_steps="}
    assert named(seen(DecisionTreeClassifier().fit(X, Y))) == {"unlabelled=", "split"}
    rounded = copy.deepcopy(NET)
    for weights in rounded.parameters():
        weights.data = (weights.data / 0.25).round() * 0.25
    assert seen(rounded, method="coded", weight_steps=0.25).bound < 0.6 < seen().bound


def test_a_module_gives_probabilities_through_a_function():
    asked = {"data": "holdout", "metric": "log-loss", "method": "bootstrap"}
    with pytest.raises(rd.InputError, match=r"model.eval\(\)\(rows\).softmax\(1\)"):
        rd.certify_model(NET, LOADER, **asked)
    assert not rd.certify_model(lambda rows: NET.eval()(rows).softmax(1), LOADER, **asked).vacuous


def test_a_module_with_one_output_is_offered_a_sigmoid():
    logistic = torch.nn.functional.binary_cross_entropy_with_logits
    net = train(X, Y[:, None].float(), outputs=1, loss=logistic)
    asked = {"data": "holdout", "metric": "brier"}
    with pytest.raises(rd.InputError, match=r"model.eval\(\)\(rows\).sigmoid\(\)"):
        rd.certify_model(net, LOADER, **asked)
    with pytest.raises(rd.InputError, match="softmax over one output"):
        rd.certify_model(lambda rows: net(rows).softmax(1), LOADER, **asked)
    found = rd.certify_model(lambda rows: net.eval()(rows).sigmoid(), LOADER, **asked)
    brier = ((net(FRESH).sigmoid()[:, 0] - FRESH_Y) ** 2).mean().item()
    assert found.empirical == pytest.approx(brier)


@pytest.mark.parametrize("targets", [FRESH[:, 0], FRESH[:, 0].round()])
def test_a_module_of_amounts_is_told_to_give_bounds(targets):
    net = train(X, X[:, :1], outputs=1, loss=lambda a, b: 0.1 * ((a - b) ** 2).mean())
    for model in (net, lambda rows: net(rows)):
        with pytest.raises(rd.InputError, match="A regressor needs bounds="):
            rd.certify_model(model, FRESH, targets, data="holdout")
    found = rd.certify_model(net, FRESH, targets, data="holdout", bounds=(-9, 9))
    assert found.empirical == pytest.approx(((net(FRESH)[:, 0] - targets) ** 2).mean().item())


def test_capacities_take_the_threshold_that_they_ask_for():
    logistic = torch.nn.functional.binary_cross_entropy_with_logits
    net = train(X, Y[:, None].float(), outputs=1, loss=logistic)
    squashed = torch.nn.Sequential(*net, torch.nn.Sigmoid())
    with pytest.raises(rd.InputError, match=r"threshold=0\.5"):
        rd.capacities(squashed, X, Y)
    assert rd.capacities(squashed, X, Y, threshold=0.5).error == rd.capacities(net, X, Y).error


def test_the_command_says_what_data_takes_and_where_pytorch_is_certified(cli, tmp_path):
    torch.save(NET.state_dict(), tmp_path / "net.pt")
    pd.DataFrame({"x": ROWS[:, 0], "y": LABELS}).to_csv(tmp_path / "rows.csv", index=False)
    command = "model", str(tmp_path / "net.pt"), str(tmp_path / "rows.csv"), "--target", "y"
    asked = " ".join(cli(*command).err.split())
    assert "--data holdout" in asked
    assert "--data training" in asked
    refused = " ".join(cli(*command, "--data", "holdout").err.split())
    assert "A PyTorch model is certified in Python" in refused


@pytest.mark.parametrize("labels", [None, FRESH_Y])
def test_a_dataset_is_to_be_wrapped(labels):
    with pytest.raises(rd.InputError, match="DataLoader"):
        rd.certify_model(NET, DATASET, labels, data="holdout")
    with pytest.raises(rd.InputError, match="DataLoader"):
        rd.evaluate({"net": NET}, DATASET, labels)


def test_an_iterable_dataset_of_batches_is_read():
    class Batches(torch.utils.data.IterableDataset):
        def __iter__(self):
            return iter(LOADER)

    assert rd.certify_model(NET, Batches(), data="holdout").n == 600


@pytest.mark.parametrize("rows", [(LOADER, None), (DATASET, FRESH_Y), (X, None)])
def test_capacities_ask_for_tensors(rows):
    with pytest.raises(rd.InputError, match="Give X and y as tensors"):
        rd.capacities(NET, *rows)


@pytest.mark.parametrize(
    ("loss", "words", "way_out"),
    [("hinge", "risk_bound itself", {"bounds": (-1, 1)}), ("margin", "margin=", {"margin": 1})],
)
def test_a_class_is_told_what_its_loss_lacks(loss, words, way_out):
    ball = rd.L2Ball(ROWS, radius=1)
    with pytest.raises(rd.InputError, match=words):
        rd.risk_bound(ball, loss=loss)
    assert rd.risk_bound(ball, loss=loss, draws=50, **way_out).deviation < 1


def test_batches_with_repeated_ids_are_told_that_a_group_needs_all_the_rows():
    frame = pd.DataFrame({"id": np.arange(1200) // 2, "x": ROWS[:, 0]})

    def certify(*rows, **options):
        return rd.certify_model(lambda r: (r["x"] > 0.5) * 1, *rows, data="holdout", **options)

    with pytest.raises(rd.InputError, match="all the rows at once, not in batches"):
        certify([(frame[:600], LABELS[:600]), (frame[600:], LABELS[600:])])
    assert certify(frame, LABELS, group=frame["id"]).n == 600
