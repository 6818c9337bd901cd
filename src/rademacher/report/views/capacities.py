"""The words for a network's capacities."""

import math

from rademacher.core.errors import counted
from rademacher.core.results.base import plain
from rademacher.core.results.capacities import Capacities, Measure
from rademacher.report.text import Scale, confidence
from rademacher.report.views.view import Sheet, View

TITLES = {
    "l1_infinity": "l1-infinity",
    "frobenius": "Frobenius",
    "spectral": "spectral, (2,1)",
    "pac_bayes": "spectral PAC-Bayes",
    "compression": "compression",
}

_PERCENT = Scale(1, percent=True)
_NORMS = {
    "l1-infinity": "log_l1_infinity",
    "Frobenius": "log_frobenius",
    "Spectral": "log_spectral",
    "(2,1)": "log_two_one",
}
_STABILITY = {
    "Cushion": "log_layer_cushion",
    "Interlayer": "log_interlayer_cushion",
    "Contraction": "log_contraction",
    "Smoothness": "log_smoothness",
}


def capacities_view(result: Capacities) -> View:
    """Say how large each capacity is, and whether any of them bounds the error."""
    short = _PERCENT.near(result.margin_error)
    answer = [
        ("Error on these rows", _PERCENT.near(result.error)),
        ("Margin", f"{result.margin:.3g}, which {short} of rows do not exceed"),
        *_verdict(result),
    ]
    totals = [
        (TITLES[measure.name], power_of_ten(measure.log_capacity), _bound(measure, result))
        for measure in result.measures
    ]
    measured = f"Response to noise, at its worst over {counted(result.compression_rows, 'row')}."
    sheets = [
        Sheet(
            "Capacities, over the squared margin.", ("Measure", "Capacity", "True error"), totals
        ),
        _by_layer("Norms by layer, biases included.", _NORMS, result),
        _by_layer(measured, _STABILITY, result),
    ]
    small_print = ["A capacity compares networks and promises nothing.", *result.assumptions]
    if result.ledger:
        small_print.append(
            f"Each bound holds on its own with {confidence(result.delta)}, at its own best margin. "
            "To quote the lowest, use certify_model, which pays for the choice."
        )
    title = f"Network of {counted(len(result.layers), 'layer')}; {counted(result.n, 'example')}"
    return View(title, answer, sheets, small_print, plain(result.measures))


def power_of_ten(log_value: float) -> str:
    """Write exp(log_value) to three digits, even if no float can hold it."""
    if math.isinf(log_value):
        return "infinite" if log_value > 0 else "0"
    exponent, fraction = divmod(log_value / math.log(10), 1)
    if -3 <= exponent < 3:
        return f"{math.exp(log_value):.3g}"
    digits, carry = f"{10**fraction:.2e}".split("e")
    return f"{digits}e{int(exponent) + int(carry)}"


def _verdict(result: Capacities) -> list[tuple[str, str]]:
    useful = [TITLES[measure.name] for measure in result.measures if measure.vacuous is False]
    constant = f"a constant predictor ({_PERCENT.near(result.constant_error)} error)"
    if useful:
        return [("Full bounds", f"better than {constant}: {'; '.join(useful)}")]
    found = f"all vacuous: none beats {constant}" if result.ledger else "none for this network"
    return [("Full bounds", found), ("", "To bound the true error, certify it on held-out rows.")]


def _bound(measure: Measure, result: Capacities) -> str:
    if measure.bound is not None:
        return f"at most {_PERCENT.up(measure.bound)}{' (vacuous)' if measure.vacuous else ''}"
    if measure.name == "compression":
        return "diagnostic only"
    return "needs input_norm=" if result.ledger else "no bound"


def _by_layer(caption: str, columns: dict[str, str], result: Capacities) -> Sheet:
    rows = [
        (layer.name, *(power_of_ten(getattr(layer, field)) for field in columns.values()))
        for layer in result.layers
    ]
    return Sheet(caption, ("Layer", *columns), rows)
