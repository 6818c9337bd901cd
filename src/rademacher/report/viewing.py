"""From a result to its words."""

from rademacher.core.errors import InputError
from rademacher.core.results.planning import AccuracyPlan, GapPlan
from rademacher.core.results.selection import Selection
from rademacher.report.views import planning, selection
from rademacher.report.views.view import View


def view_of(result: object) -> View:
    """Put any result into words."""
    match result:
        case Selection():
            return selection.selection_view(result)
        case AccuracyPlan():
            return planning.accuracy_view(result)
        case GapPlan():
            return planning.gap_view(result)
    raise InputError(f"Expected a result of rademacher, not a {type(result).__name__}.")
