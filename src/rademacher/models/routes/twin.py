"""TWIN: any classifier is nearly as good as a refitted copy that it seldom contradicts."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from rademacher.core.arrays import Array, FloatArray
from rademacher.core.budget import Budget, Certificate
from rademacher.core.errors import InputError, NoRoute, quote
from rademacher.core.flags import as_given
from rademacher.inequalities.mean_bounds import EXACT
from rademacher.inequalities.tally import Tally
from rademacher.models.fitted.answers import Cut, predicted_labels
from rademacher.models.fitted.ask import Predictor
from rademacher.models.fitted.rows import count_rows, fingerprints, is_in_memory, take_rows
from rademacher.models.fitted.training import Training
from rademacher.models.fitted.walk import is_stock, settings_of, sklearn_name
from rademacher.models.guards.batches import require_row_wise
from rademacher.models.risk import RISK

HELD_OUT_SHARE = 0.2
_NATURAL_REPEATS = 0.05
_ASSUMPTIONS = (
    "The unlabelled rows are fresh draws from the same population, unseen by the model.",
    "Refitting starts from nothing: no weight or setting is carried over from all the rows, and "
    "any frozen step was fitted on other rows.",
    "The seed repeats this run only if refitting is itself seeded, inside refit or by the model's "
    "random_state. Rerunning to get a better bound voids the guarantee.",
)
_FALSE_ALARM = 1e-6
_MOST_ROWS = 2000
# Few rows leave a head start intact. The larger size serves a refit that rejects the smaller.
_PROBE_ROWS_PER_CLASS = (10, 100)
_PROBES = 3
_WAY_OUT = (
    "Give refit a function that builds a new, untrained model each time, and trains it only on "
    "the X and y that it is passed."
)


def certify(fit: Training, budget: Budget) -> Certificate[float]:
    """Refit on a random 80% of the rows, and test the twin on the rest."""
    unlabelled, n = fit.unlabelled, len(fit.observed.losses)
    _require_fresh(fit, unlabelled)
    labels = np.asarray(fit.observed.classes)[fit.observed.targets]
    order = np.random.default_rng(fit.seed).permutation(n)
    held, kept = np.split(order, [max(round(n * HELD_OUT_SHARE), 1)])
    # A clone of scikit-learn's own classes forgets its fit. Anything else has to be checked.
    trusted = fit.refit is None and is_stock(fit.model)
    train = _refit if trusted else _checked_refit
    twin = train(fit, take_rows(fit.X, kept), labels[kept])
    cut = _cut_of_twin(fit, twin)
    errors = predicted_labels(twin, take_rows(fit.X, held), cut) != labels[held]
    own = predicted_labels(fit.model, unlabelled, fit.observed.cut)
    differ = predicted_labels(twin, unlabelled, cut) != own
    if not trusted:
        require_no_familiarity(twin, take_rows(fit.X, held), unlabelled, cut)
        # Last, as a refit such as `estimator.fit` overwrites the twin.
        _require_no_head_start(fit, labels, kept, held)
    proof = twin_bound(
        errors.astype(np.float64), differ.astype(np.float64), budget, tried=fit.tried
    )
    return replace(proof, assumptions=_ASSUMPTIONS)


def twin_bound(
    twin_errors: FloatArray, disagreements: FloatArray, budget: Budget, *, tried: int
) -> Certificate[float]:
    """Bound a model's error by a twin's error plus the rate at which the two disagree.

    The twin has not seen the rows behind `twin_errors`, and neither has seen the i.i.d. rows
    behind `disagreements`. Both were picked from `tried` configurations. Kaariainen (2005).
    """
    halves = budget.each(tried, "the models tried").split(1, 1)
    terms = (
        (twin_errors, "the twin's true error is above its bound", "errs", "held-out"),
        (disagreements, "the twin disagrees more often than its bound", "differs", "unlabelled"),
    )
    high, spends = 0.0, []
    for half, (losses, event, verb, rows) in zip(halves, terms, strict=True):
        (upper,), spend = EXACT.upper(Tally.of_losses(losses), half, event)
        seen = f"it {verb} on {losses.mean():.1%} of {len(losses):,} {rows} rows"
        high += float(upper)
        spends.append(replace(spend, inequality=f"{spend.inequality}: {seen}"))
    estimate, n, ledger = float(twin_errors.mean()), len(twin_errors), budget.ledger(RISK, *spends)
    return Certificate(estimate=estimate, low=0.0, high=min(high, 1.0), n=n, ledger=ledger)


def _require_fresh(fit: Training, unlabelled: Any) -> None:
    """Fresh rows repeat training rows about as often as those repeat one another."""
    if not is_in_memory(unlabelled):
        raise InputError(
            "unlabelled must hold the rows themselves, as X does, and not be a "
            f"{quote(type(unlabelled).__name__)}. Join a loader's batches, as in "
            "torch.cat([batch[0] for batch in loader])."
        )
    if not count_rows(unlabelled):
        raise InputError(f"{as_given('unlabelled')} has no rows.")
    trained, fresh = fingerprints(fit.X), fingerprints(unlabelled)
    expected, seen = _repeated_share(trained), np.isin(fresh, trained)
    if seen.mean() > expected + 3 / np.sqrt(min(len(seen), len(np.unique(trained)))):
        raise InputError(
            f"{seen.mean():.0%} of the unlabelled rows are training rows. Give fresh rows, which "
            "the model has not seen."
        )
    # Fresh rows repeat one another about as often as they repeat a training row (Good-Turing).
    repeated, expected = _repeated_share(fresh), max(np.isin(trained, fresh).mean(), expected)
    noise = 3 / np.sqrt(len(trained)) + 4 / np.sqrt(len(fresh))
    if repeated > expected + noise + _NATURAL_REPEATS:
        raise InputError(
            f"{repeated:.0%} of the unlabelled rows are repeated, where about {expected:.0%} would "
            "be by chance. Copies are not independent: give each example once."
        )


def _repeated_share(prints: Array) -> float:
    _, uses = np.unique(prints, return_counts=True)
    return float(uses[uses > 1].sum() / uses.sum())


def _refit(fit: Training, X: Any, y: Any) -> Any:
    """Return a model trained on these rows, by the user's function or else as a clone."""
    if fit.refit is not None:
        if hasattr(fit.y, "new_tensor"):  # A loss in PyTorch needs the dtype and shape that y had.
            y = fit.y.new_tensor(y).reshape(-1, *fit.y.shape[1:])
        twin = fit.refit(X, y)
        if twin is fit.model:
            raise InputError("refit returned the very model being certified. Train a new one.")
        return twin
    if not hasattr(fit.model, "get_params"):
        raise NoRoute(
            "This model cannot be cloned. Give refit=, in Python: a function of X and y that "
            "trains one."
        )
    from sklearn.base import clone

    twin = clone(fit.model)
    # A frozen part survives cloning, even as one of a search's candidates, and may hold the fit.
    frozen = (part for _, part in settings_of(twin) if sklearn_name(part) == "FrozenEstimator")
    if any(hasattr(part, "predict") for part in frozen):
        raise NoRoute(
            "A copy of this model keeps what it learned. Give refit=, in Python, to train another."
        )
    try:
        return twin.fit(X, y)
    except ValueError as error:
        raise NoRoute(f"Refitting on 80% of the rows failed: {error}") from error


def _checked_refit(fit: Training, X: Any, y: Any) -> Any:
    """Refit, and refuse if that trained the model being certified or gave no row-wise twin."""
    rows = _some_rows(fit.X)
    before = [Predictor(fit.model).respond(rows) for _ in range(2)]
    twin = _refit(fit, X, y)
    after = [Predictor(fit.model).respond(rows) for _ in range(2)]
    repeatable = before[0].matches(before[1]) and after[0].matches(after[1])
    if repeatable and not before[0].matches(after[0]):
        raise InputError(f"Refitting changed the model being certified. {_WAY_OUT}")
    require_row_wise(Predictor(twin, "the twin"), fit.unlabelled)
    return twin


def _cut_of_twin(fit: Training, twin: Any) -> Cut | None:
    """A twin is cut where the model is, unless it is another kind of classifier.

    Any rule that is fixed beforehand gives a valid twin.
    """
    is_other = hasattr(twin, "classes_") and type(twin) is not type(fit.model)
    return None if is_other else fit.observed.cut


def require_no_familiarity(twin: Any, held: Any, unlabelled: Any, cut: Cut | None = None) -> None:
    """To an honest twin both sets of rows are new, so it is no surer of one than of the other."""
    ask = Predictor(twin).respond
    first, second = ask(_some_rows(held)), ask(_some_rows(unlabelled))
    if cut is not None and first.scores.shape[1] == cut.columns:
        first, second = first.cut_at(cut.threshold), second.cut_at(cut.threshold)
    if not first.size:
        return
    # Rounding must not break ties in favour of one batch.
    leads = [np.rint(response.leads / (1e-4 * first.size)) for response in (first, second)]
    test = stats.mannwhitneyu(*leads, alternative="greater", method="asymptotic")
    if test.pvalue < _FALSE_ALARM and test.statistic > 0.6 * len(leads[0]) * len(leads[1]):
        raise InputError(
            "The twin is much surer of the rows held out from it than of the unlabelled rows. "
            f"Either those come from another population, or it has seen these. {_WAY_OUT}"
        )


def _require_no_head_start(fit: Training, labels: Array, kept: Array, held: Array) -> None:
    """Taught wrong labels, a model that starts from nothing cannot get the true ones right."""
    majority = np.bincount(fit.observed.targets[held]).max() / len(held)
    by_chance = stats.binom.isf(_FALSE_ALARM, len(held), majority) / len(held)
    halfway = (majority + 1 - fit.observed.losses[held].mean()) / 2
    generator = np.random.default_rng(fit.seed)
    # A model that is barely trained can be right by luck, but seldom several times running.
    for _ in range(_PROBES):
        accuracy = _misled_accuracy(fit, labels, generator.permutation(kept), held)
        if accuracy <= max(by_chance, halfway):
            return
    raise InputError(
        f"Refitting does not start from nothing: taught only wrong labels, the twin still gets "
        f"{accuracy:.0%} of the rows held out from it right. {_WAY_OUT}"
    )


def _misled_accuracy(fit: Training, labels: Array, kept: Array, held: Array) -> float:
    """Train on a few rows of each class, labelled as the next class, and test on true labels."""
    classes, numbers = np.unique(labels[kept], return_inverse=True)
    wrong = np.roll(classes, -1)[numbers]
    for size in _PROBE_ROWS_PER_CLASS:
        places = [np.flatnonzero(numbers == number)[:size] for number in range(len(classes))]
        chosen = np.sort(np.concatenate(places))
        try:
            with warnings.catch_warnings(action="ignore"):
                probe = _refit(fit, take_rows(fit.X, kept[chosen]), wrong[chosen])
                predicted = predicted_labels(
                    probe, take_rows(fit.X, held), _cut_of_twin(fit, probe)
                )
        except Exception:  # An honest procedure may need more rows than these.
            continue
        return float(np.mean(predicted == labels[held]))
    return 0.0


def _some_rows(X: Any) -> Any:
    """Draw at random, as the rows may be sorted."""
    return take_rows(X, np.random.default_rng(0).permutation(count_rows(X))[:_MOST_ROWS])
