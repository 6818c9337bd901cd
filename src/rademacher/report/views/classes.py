"""The words for complexities, and for the guarantees that follow from them."""

from collections.abc import Iterator

from rademacher.core.errors import counted
from rademacher.core.estimates import Exact, LowerEstimate, MonteCarlo, Step, UpperBound
from rademacher.core.options import DEFAULT_DELTA
from rademacher.core.results.classes import ClassCertificate, PopulationComplexity
from rademacher.report.text import Scale, confidence
from rademacher.report.views.view import Sheet, View, scalar_fields, small_print

_DEFINITION = "Complexity is E sup (1/n) sum of sign times f, with no absolute value."


def estimate_view(estimate: Exact | UpperBound | MonteCarlo | LowerEstimate) -> View:
    """Say what is known of a complexity, and how."""
    sheets = []
    match estimate:
        case Exact(value=value):
            answer = [("Exactly", f"{value:.10g}")]
        case UpperBound(value=value):
            answer = [("At most", _scale(value).up(value))]
            sheets.append(_derivation(estimate.derivation))
        case MonteCarlo(mean=mean):
            ceiling = estimate.ceiling(DEFAULT_DELTA)
            scale = _scale(ceiling)
            answer = [
                (
                    "Estimate",
                    f"{scale.near(mean)} ({estimate.draws:,} draws, seed {estimate.seed})",
                ),
                ("At most", f"{scale.up(ceiling)}, with {confidence(DEFAULT_DELTA)}"),
            ]
        case LowerEstimate(found=found):
            answer = [
                ("Found", f"{_scale(found).near(found)} ({estimate.draws:,} searches)"),
                ("", "A lower estimate: a better search may find more. It proves nothing."),
            ]
    title = f"Rademacher complexity on {counted(estimate.n, 'example')}"
    return View(title, answer, sheets, [_DEFINITION], [scalar_fields(estimate)])


def certificate_view(result: ClassCertificate) -> View:
    """Say how complex a class is, and how far its sample means can mislead."""
    scale = _scale(result.value)
    how = {
        "exact": "exact",
        "upper_bound": "an upper bound",
        "monte_carlo": f"Monte Carlo, {result.draws or 0:,} draws",
        "population": "of the population, as given",
    }[result.kind]
    answer = [
        ("Complexity", f"{scale.near(result.value)} ({how})"),
        ("Closed form", f"at most {scale.up(result.upper_bound)}"),
    ]
    if result.bounds is None:
        answer.append(("Deviation", "cannot tell without a declared range"))
    else:
        relation = "within {} of" if result.sides == 2 else "at most {} above"
        claim = relation.format(_scale(result.deviation).up(result.deviation))
        answer.append(("Deviation", f"every true mean is {claim} its sample mean"))
        answer.append(("", f"{confidence(result.delta)}, by the {result.method} theorem"))
        if result.vacuous:
            answer.append(("", "This is vacuous. More examples or a smaller class would help."))
    return View(
        title=_title(result),
        answer=answer,
        sheets=[] if result.derivation is None else [_derivation(result.derivation)],
        small_print=[_DEFINITION, *small_print(result)],
        records=[scalar_fields(result)],
    )


def population_view(result: PopulationComplexity) -> View:
    """Say what the complexity is on average over samples."""
    scale = _scale(result.high)
    limits = f"{scale.down(result.low)} to {scale.up(result.high)}, {confidence(result.delta)}"
    answer = [
        ("Population complexity", limits),
        ("Estimate", f"{scale.near(result.estimate)}, from {counted(result.samples, 'sample')}"),
    ]
    return View(_title(result), answer, [], small_print(result), [scalar_fields(result)])


def _title(result: ClassCertificate | PopulationComplexity) -> str:
    return f"Class: {result.function_class}; {counted(result.n, 'example')}"


def _scale(value: float) -> Scale:
    return Scale.showing(abs(value) / 100)


def _derivation(root: Step) -> Sheet:
    def rows(step: Step, lead: str, indent: str) -> Iterator[tuple[str, str]]:
        yield lead + step.rule, _scale(step.value).up(step.value)
        for index, part in enumerate(step.parts, start=1):
            branch, stem = ("└ ", "  ") if index == len(step.parts) else ("├ ", "│ ")
            yield from rows(part, indent + branch, indent + stem)

    return Sheet("Each rule rests on those below it.", ("Rule", "Bound"), list(rows(root, "", "")))
