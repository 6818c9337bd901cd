"""The words for a model's certificate, and for a class's risk bound."""

from rademacher.core.errors import counted
from rademacher.core.results.models import ModelCertificate, RiskBound
from rademacher.report.text import Scale, confidence
from rademacher.report.views.view import Sheet, View, scalar_fields, small_print, verdict


def model_view(result: ModelCertificate) -> View:
    """Say how bad the model can truly be, and by which argument."""
    rate = result.loss == "zero-one"
    scale = Scale.showing(abs(result.bound - result.empirical), percent=rate)
    quantity = "error" if rate else f"{result.loss} loss"
    whose = "" if result.subject == "own" else ", for a copy of the model"
    answer = [
        (f"True {quantity}", f"at most {scale.up(result.bound)}{whose}"),
        ("", confidence(result.delta)),
        ("On these rows", scale.near(result.empirical)),
        ("A constant gets", scale.near(result.baseline)),
    ]
    if result.vacuous:
        answer.append(("Vacuous", "the bound is no better than a constant predictor"))
    answer += [("Advice" if index == 0 else "", line) for index, line in enumerate(result.advice)]
    if result.require is not None:
        answer.append(verdict(result.require, f"true {quantity} at most {result.require.value:g}"))
    clipping = []
    if result.bounds is not None:
        clipping = [f"Predictions are clipped to {result.bounds[0]:g} to {result.bounds[1]:g}."]
    routes = Sheet(
        caption="The routes share delta, so the smallest bound holds.",
        header=("Route", "Argument", "Bound"),
        rows=[(route.name, route.detail, scale.up(route.bound)) for route in result.routes],
        text_columns=2,
    )
    return View(
        title=f"{result.model}, {counted(result.n, f'{result.data} row')}",
        answer=answer,
        sheets=[routes] if result.data == "training" else [],
        small_print=[*small_print(result), *clipping],
        records=[scalar_fields(result)],
    )


def risk_view(result: RiskBound) -> View:
    """Say what learning from a class can be trusted to give."""
    scale = Scale.showing(result.deviation / 10)
    answer = [
        ("Any predictor", f"true loss at most {scale.up(result.deviation)} above its sample loss"),
        ("The best fit", f"within {scale.up(result.excess_risk)} of the best in the class"),
        ("", confidence(result.delta)),
    ]
    if result.vacuous:
        answer.append(("Vacuous", "more examples or a smaller class would help"))
    title = f"Class: {result.function_class}; {counted(result.n, 'example')}, {result.loss} loss"
    return View(title, answer, [], small_print(result), [scalar_fields(result)])
