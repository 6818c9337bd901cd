"""From a result to its words."""

from rademacher.core.errors import InputError
from rademacher.core.estimates import Exact, LowerEstimate, MonteCarlo, UpperBound
from rademacher.core.figures import Findings
from rademacher.core.results.base import Result
from rademacher.core.results.capacities import Capacities
from rademacher.core.results.classes import ClassCertificate, PopulationComplexity
from rademacher.core.results.distribution import Distribution
from rademacher.core.results.models import ModelCertificate, RiskBound
from rademacher.core.results.planning import AccuracyPlan, GapPlan
from rademacher.core.results.selection import Selection
from rademacher.core.results.slices import Slices
from rademacher.core.results.thresholds import Threshold
from rademacher.report.views import (
    capacities,
    classes,
    distribution,
    experiments,
    models,
    planning,
    selection,
    slices,
    thresholds,
)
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
        case Exact() | UpperBound() | MonteCarlo() | LowerEstimate():
            return classes.estimate_view(result)
        case ClassCertificate():
            return classes.certificate_view(result)
        case PopulationComplexity():
            return classes.population_view(result)
        case ModelCertificate():
            return models.model_view(result)
        case RiskBound():
            return models.risk_view(result)
        case Capacities():
            return capacities.capacities_view(result)
        case Distribution():
            return distribution.distribution_view(result)
        case Threshold():
            return thresholds.threshold_view(result)
        case Slices():
            return slices.slices_view(result)
        case Findings():
            return experiments.findings_view(result)
    raise InputError(f"Expected a result of rademacher, not a {type(result).__name__}.")


def notes_of(result: object) -> tuple[str, ...]:
    """Return what a result says about its input."""
    return result.notes if isinstance(result, Result) else ()
