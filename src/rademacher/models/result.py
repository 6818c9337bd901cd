"""Guarantees for fitted models, and for learning from a class of predictors."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from rademacher.core.budget import Ledger
from rademacher.core.errors import counted
from rademacher.core.formatting import Scale, confidence
from rademacher.core.options import Better, Bounds, ClassLoss, Data, ModelLoss
from rademacher.core.result import Guaranteed, Requirement
from rademacher.core.view import Sheet, Verdict, View
from rademacher.report.phrases import percent

Subject = Literal["own", "copy"]

# These are not shares of anything, so they are not written as percentages.
_PLAIN_NUMBERS = ("brier", "mcc", "log-loss", "mae", "rmse", "function")
_SEEN_ON = {"split": "On held-out rows", "cross-validation": "Out of fold"}


def loss_words(loss: ModelLoss | None) -> str:
    """Name a model's loss, for a headline."""
    return "error" if loss == "zero-one" else f"clipped {loss} loss"


@dataclass(frozen=True, slots=True)
class RouteFigure:
    """What one argument gave, at its share of delta."""

    name: str
    """The argument's name."""
    bound: float
    """The bound that it gave."""
    delta: float
    """Its share of the chance of failure."""
    detail: str
    """The inequalities behind the bound."""

    @classmethod
    def of(cls, name: str, bound: float, ledger: Ledger) -> "RouteFigure":
        """Describe a bound by the inequalities behind it."""
        detail = "; ".join(dict.fromkeys(spend.inequality for spend in ledger.spends))
        return cls(name, bound, ledger.delta, detail)


@dataclass(frozen=True, kw_only=True, repr=False)
class ModelCertificate(Guaranteed):
    """The model's true mean loss, or its true `metric`, is no worse than `bound`.

    Attributes
    ----------
    bound : float
        The pessimistic limit: a ceiling if `better` is "lower", and a floor if it is "higher".
    better : {"lower", "higher"}
        Which way the quantity is better.
    empirical : float
        The same quantity on the rows that certify: after a split, the held-out ones.
    estimator : object or None
        After a split or cross-validation, the fitted clone, which `bound` concerns. It is left out
        of `to_dict` and of every report.
    share, fitted_rows : float and int, or None
        After a split, the share that was asked for, and the rows that the clone was fitted on.
    model : str
        The name of the model's class.
    data : {"split", "cross-validation", "holdout", "training"}
        What the rows were to the model.
    loss, metric : str or None
        What is bounded. One of the two is None.
    quantity : str or None
        What is bounded, in words: its positive class, and any average over strata or groups. It
        may be None for a loss's plain mean over rows.
    bounds : tuple of float or None
        The range to which predictions were clipped.
    threshold : float or None
        Where the model's output was cut into two classes, if it was.
    unclipped : float or None
        The mean loss on the rows had predictions not been clipped. It is not what is bounded.
    baseline : float or None
        What a constant predictor gets on the rows. It is None for recall and specificity, which
        a constant maximises, and for a function.
    vacuous : bool
        Whether `bound` is no better than `baseline`, or without one, than the worst value.
    subject : {"own", "copy"}
        "own" when the bound concerns the very model that was passed in, or `estimator`, and not
        a rounded or noisy copy.
    routes : tuple of RouteFigure
        Each argument that was tried, with its bound and its share of delta.
    advice : tuple of str
        Why a bound is weak, and what would help. None of it is proved.
    require : Requirement or None
        The gate, if one was set. It follows `better`.
    n : int
        The independent rows, groups or clusters that certify.
    sample : str or None
        How the rows were drawn, if in strata, groups or clusters.
    delta : float
        The chance that the guarantee fails.
    method : str
        "holdout", "bootstrap", "cross-validation", or the route that was asked for.
    guarantee : {"proved", "approximate"}
        Whether the bound holds at every sample size.
    assumptions, notes : tuple of str
        What the guarantee rests on, and what was noticed in the input.
    ledger : tuple of Ledger
        How delta was spent.
    seed : int or None
        The seed that repeats a split or other random step.

    Examples
    --------
    >>> import rademacher as rd
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X, y = [[x + 500 * (x % 2)] for x in range(500)], [0, 1] * 250
    >>> result = rd.certify_model(DecisionTreeClassifier(), X, y, data="split", rng=0)
    >>> result.fitted_rows, result.n, result.vacuous
    (400, 100, False)
    >>> result.estimator.predict([[900]]).tolist()
    [1]
    """

    model: str
    data: Data
    loss: ModelLoss | None = None
    metric: str | None = None
    quantity: str | None = None
    better: Better = "lower"
    bounds: Bounds | None = None
    threshold: float | None = None
    bound: float
    empirical: float
    unclipped: float | None = None
    baseline: float | None
    vacuous: bool
    subject: Subject = "own"
    routes: tuple[RouteFigure, ...]
    advice: tuple[str, ...] = ()
    require: Requirement | None
    sample: str | None = None
    share: float | None = None
    fitted_rows: int | None = None
    _estimator: Any = field(default=None, compare=False)

    @property
    def estimator(self) -> Any:
        """The clone that was fitted and certified, or None if the model came fitted."""
        return self._estimator

    @property
    def basis(self) -> str:
        """The confidence, in words."""
        level = confidence(self.delta)
        return f"approximately {level}" if self.guarantee == "approximate" else level

    def __float__(self) -> float:
        """Return `bound`."""
        return float(self.bound)

    def view(self) -> View:
        """Say how bad the model can truly be, and by which argument."""
        rate = self.metric not in _PLAIN_NUMBERS if self.metric else self.loss == "zero-one"
        scale = Scale.showing(abs(self.bound - self.empirical), percent=rate)
        quantity = self.quantity or loss_words(self.loss)
        is_ceiling = self.better == "lower"
        side, outward = ("at most", scale.up) if is_ceiling else ("at least", scale.down)
        whose = "" if self.subject == "own" else ", for a copy of the model"
        if self.bounds is not None:
            whose += f", with predictions clipped to {self.bounds[0]:g} to {self.bounds[1]:g}"
        if self.threshold is not None:
            whose += f", with its output cut at {self.threshold:.15g}"
        seen = scale.near(self.empirical)
        if self.unclipped is not None and scale.near(self.unclipped) != seen:
            seen += f"; without clipping it is {scale.near(self.unclipped)}, which is not bounded"
        answer = [
            (f"True {quantity}", f"{side} {outward(self.bound)}{whose}"),
            ("", self.basis),
            (_SEEN_ON.get(self.data, "On these rows"), seen),
        ]
        if self.baseline is not None:
            answer.append(("A constant gets", scale.near(self.baseline)))
        if self.data == "split":
            answer.append(("Covers", "result.estimator, and not a model refitted on all rows"))
        if self.data == "cross-validation":
            answer.append(("Covers", "result.estimator, the fit on all rows"))
        if self.vacuous:
            rival = "the worst value" if self.baseline is None else "a constant predictor"
            answer.append(("Vacuous", f"the bound is no better than {rival}"))
        answer += [("Advice" if index == 0 else "", line) for index, line in enumerate(self.advice)]
        if self.require is not None:
            answer.append(self.require.verdict(f"true {quantity} {side} {self.require.value:g}"))
        best = "smallest" if is_ceiling else "largest"
        routes = Sheet(
            caption=f"The routes share delta, so the {best} bound holds.",
            header=("Route", "Argument", "Bound"),
            rows=[(route.name, route.detail, outward(route.bound)) for route in self.routes],
            text_columns=2,
        )
        kind = "training" if self.data == "training" else "holdout"
        rows = f"holdout of {self.sample}" if self.sample else counted(self.n, f"{kind} row")
        if self.data == "cross-validation":
            rows = f"cross-validated on {self.sample or 'the same'}"
        if self.fitted_rows is not None:
            rows = f"fitted on {counted(self.fitted_rows, 'row')}, {rows}"
        title = f"{self.model}, {rows}"
        view = self._brief(title, answer, *([routes] if self.data == "training" else []))
        return replace(view, verdict=self._verdict(quantity, whose, scale))

    def _verdict(self, quantity: str, whose: str, scale: Scale) -> Verdict | None:
        """Only the pessimistic limit is certified, so a miss is never a proof of failure."""
        if self.require is None:
            return None
        wanted, is_ceiling = self.require.value, self.better == "lower"
        if gap := abs(self.bound - wanted):
            # Enough decimals that rounding cannot carry the bound across the requirement.
            fine = Scale.showing(10 * gap, percent=scale.percent)
            scale = max(scale, fine, key=lambda each: each.decimals)
        side, bound = ("at most", scale.up) if is_ceiling else ("at least", scale.down)
        claim = f"is {side}"
        if not self.require.met:
            claim = "may be as high as" if is_ceiling else "may be as low as"
        sentence = f"the true {quantity} of {self.model} {claim} {bound(self.bound)}{whose}"
        sentence += " (approximate)" if self.guarantee == "approximate" else ""
        sentence += f"; it must be {side} {percent(wanted) if scale.percent else f'{wanted:g}'}"
        if self.require.met:
            return Verdict("PASS", sentence)
        is_missed = self.empirical > wanted if is_ceiling else self.empirical < wanted
        seen = f", which even these rows miss, at {scale.near(self.empirical)}"
        return Verdict("INCONCLUSIVE", sentence + seen if is_missed else sentence)

    def draw(self, ax: Any) -> None:
        from rademacher.models.plot import route_bars

        route_bars(self, ax)


@dataclass(frozen=True, kw_only=True, repr=False)
class RiskBound(Guaranteed):
    """Every predictor's true loss is at most its sample loss plus `deviation`. The one with the
    least sample loss is within `excess_risk` of the best in the class.

    Attributes
    ----------
    bound
        A ceiling on the true error of every predictor with `errors` sample errors, or None if no
        count was given. It holds together with `deviation`.
    complexity
        The Rademacher complexity of the losses, or a bound on it. Growth does not use it.
    vacuous
        Whether `deviation`, or `bound`, rules nothing out.

    Examples
    --------
    >>> result = rd.risk_bound(rd.Thresholds(range(100)), loss="zero-one", errors=10)
    >>> round(result.bound, 2), result.vacuous
    (0.28, False)
    """

    function_class: str
    """The class of predictors, in words."""
    loss: ClassLoss
    """The loss that is bounded."""
    complexity: float
    deviation: float
    """The most by which any predictor's true loss exceeds its sample loss."""
    excess_risk: float
    """The most by which the predictor with the least sample loss is truly worse than the best."""
    vacuous: bool
    errors: int | None = None
    """The count of sample errors that `bound` is for, if one was given."""
    bound: float | None = None

    def __float__(self) -> float:
        """Return `bound`, or `deviation` if there is none."""
        return float(self.deviation if self.bound is None else self.bound)

    def view(self) -> View:
        """Say what learning from a class can be trusted to give."""
        scale = Scale.showing(self.deviation / 10)
        loss = "loss" if self.loss in ("zero-one", "margin") else "clipped loss"
        answer = [
            (
                "Any predictor",
                f"true {loss} at most {scale.up(self.deviation)} above its sample loss",
            ),
            ("The best fit", f"within {scale.up(self.excess_risk)} of the best in the class"),
            ("", f"{confidence(self.delta)}, by {self.method}"),
        ]
        if self.bound is not None:
            label = f"With {counted(self.errors or 0, 'error')}"
            answer.insert(0, (label, f"true error at most {scale.up(self.bound)}"))
        if self.vacuous:
            answer.append(("Vacuous", "more examples or a smaller class would help"))
        title = f"Class: {self.function_class}; {counted(self.n, 'example')}, {self.loss} loss"
        return self._brief(title, answer)

    def draw(self, ax: Any) -> None:
        from rademacher.report.figure import bars

        figures = {"complexity": self.complexity, "deviation": self.deviation}
        bars(ax, figures | {"excess risk": self.excess_risk})
        ax.set_xlabel(f"Mean {self.loss} loss")
        ax.set_title(f"n = {self.n:,}, {confidence(self.delta)}")
