"""The words for a plan."""

from rademacher.core.errors import counted
from rademacher.core.results.base import plain
from rademacher.core.results.planning import AccuracyPlan, GapPlan
from rademacher.report.text import Scale, about, confidence, difference
from rademacher.report.views.view import Sheet, View, sample, small_print


def accuracy_view(plan: AccuracyPlan) -> View:
    """Say how many examples bring every estimate within epsilon."""
    low, high = plan.bounds
    subject = plan.function_class or counted(plan.candidates or 1, "candidate")
    return View(
        title=f"{subject}, values from {low:g} to {high:g}, {plan.method} method",
        answer=[
            ("Examples needed", f"{plan.n:,}"),
            (
                "Then",
                f"every estimate is within {difference(plan.epsilon, plan.bounds)} of the truth",
            ),
            ("", confidence(plan.delta)),
        ],
        sheets=[_curve(plan, "Margin", plan.epsilon)],
        small_print=small_print(plan),
        records=plain(plan.curve),
    )


def gap_view(plan: GapPlan) -> View:
    """Say how many examples would detect a gap, and what the pilot already can."""
    rows = "Examples" if plan.grouped_by is None else "Groups"
    return View(
        title=f"{counted(plan.candidates, 'candidate')}, {sample(plan.pilot_n, plan.grouped_by)}",
        answer=[
            (f"{rows} needed", f"about {about(plan.n)} in all"),
            (
                "To detect",
                f"a gap of {difference(plan.gap, plan.bounds)}, {100 * plan.power:g}% of the time",
            ),
            ("", confidence(plan.delta)),
            ("The pilot detects", f"about {difference(plan.detectable_gap, plan.bounds)}"),
            ("Pairing taken from", " and ".join(plan.pair)),
        ],
        sheets=[_curve(plan, "Detectable gap", plan.gap)],
        small_print=small_print(plan),
        records=plain(plan.curve),
    )


def _curve(plan: AccuracyPlan | GapPlan, heading: str, target: float) -> Sheet:
    scale = Scale.of_scores(target / 2, plan.bounds)
    rows = [(f"{point.n:,}", scale.up(point.margin)) for point in plan.curve]
    return Sheet("What other sample sizes give.", ("Examples", heading), rows, text_columns=0)
