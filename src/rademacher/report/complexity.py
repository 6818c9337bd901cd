"""The four kinds of complexity, in words and as bars."""

import math
from typing import Any

from rademacher.core.errors import counted
from rademacher.core.estimates import (
    DEFINITION,
    Evidence,
    Exact,
    LowerEstimate,
    MonteCarlo,
    Noise,
    UpperBound,
    draw_complexity,
    scale_of,
)
from rademacher.core.formatting import Scale, confidence
from rademacher.core.options import DEFAULT_DELTA
from rademacher.core.result import ComplexityReport
from rademacher.core.view import LOW_FIGURE, Sheet, View, scalar_fields

_GAUSSIAN = (
    "Gaussian complexity G is E sup (1/n) sum of a standard normal times f. The Rademacher "
    "complexity is from G / sqrt(2 ln 2n) to sqrt(pi / 2) G. No certificate accepts G."
)


def view_of(estimate: ComplexityReport) -> View:
    """Say what is known of a complexity, and what that proves."""
    match estimate:
        case Exact():
            return _view(estimate, [("Exactly", f"{estimate.value:.10g}")])
        case UpperBound():
            return _upper_bound(estimate)
        case MonteCarlo():
            return _monte_carlo(estimate)
        case LowerEstimate():
            return _lower_estimate(estimate)
    raise NotImplementedError


def draw(estimate: ComplexityReport, ax: Any) -> None:
    """Draw a bar for each figure of a complexity."""
    match estimate:
        case Exact():
            draw_complexity(ax, estimate.n, {"exact": estimate.value})
        case UpperBound():
            draw_complexity(ax, estimate.n, {"upper bound": estimate.value})
        case MonteCarlo():
            figures = {
                "Monte Carlo mean": float(estimate),
                f"ceiling, {confidence(DEFAULT_DELTA)}": estimate.ceiling(DEFAULT_DELTA),
            }
            draw_complexity(ax, estimate.n, figures, estimate.noise)
        case LowerEstimate():
            draw_complexity(ax, estimate.n, {"lower estimate": float(estimate)})
        case _:
            raise NotImplementedError


def _upper_bound(bound: UpperBound) -> View:
    answer = [("At most", scale_of(bound.value).up(bound.value))]
    sheets = [bound.derivation.sheet()]
    if len(bound.known) > 1:
        rows = [(step.rule, scale_of(step.value).up(step.value)) for step in bound.known]
        sheets.append(Sheet("Each holds on its own.", ("Every known bound", "Value"), rows))
    return _view(bound, answer, *sheets)


def _monte_carlo(drawn: MonteCarlo) -> View:
    ceiling = drawn.ceiling(DEFAULT_DELTA)
    scale = scale_of(ceiling)
    estimate = f"{scale.near(float(drawn))} ({drawn.draws:,} draws, seed {drawn.seed})"
    limit = f"{scale.up(ceiling)}, with {confidence(DEFAULT_DELTA)}"
    answer = [("Estimate", estimate), ("At most", limit)]
    if drawn.noise == "gaussian":
        answer.append(_rademacher_line(drawn, scale))
    return _view(drawn, answer, noise=drawn.noise)


def _rademacher_line(gaussian: MonteCarlo, scale: Scale) -> tuple[str, str]:
    """Compare the two complexities, with half of delta on each side."""
    floor = max(gaussian.mean - gaussian._error(DEFAULT_DELTA / 2), 0.0)
    low = scale.down(floor / math.sqrt(2 * math.log(2 * gaussian.n)))
    high = scale.up(math.sqrt(math.pi / 2) * gaussian.ceiling(DEFAULT_DELTA / 2))
    return "Rademacher", f"from {low} to {high}, with {confidence(DEFAULT_DELTA)}"


def _lower_estimate(search: LowerEstimate) -> View:
    found = f"{scale_of(search.found).near(float(search))} ({search.draws:,} searches)"
    caveat = "A lower estimate: a better search may find more. It proves nothing."
    return _view(search, [("Found", found), ("", caveat)])


def _view(
    estimate: Evidence | LowerEstimate,
    answer: list[tuple[str, str]],
    *sheets: Sheet,
    noise: Noise = "rademacher",
) -> View:
    definition = _GAUSSIAN if noise == "gaussian" else DEFINITION
    title = f"{noise.title()} complexity on {counted(estimate.n, 'example')}"
    return View(
        title, answer, sheets, [definition], [scalar_fields(estimate)], figure_size=LOW_FIGURE
    )
