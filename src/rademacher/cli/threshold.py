"""`rademacher threshold`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import rademacher as rd
from rademacher.cli.common import DEFAULT_OUTPUT, INPUT, Delta, Output, keywords, reads
from rademacher.core.options import DEFAULT_DELTA
from rademacher.tables.options import EXAMPLE_OPTIONS


@reads(EXAMPLE_OPTIONS)
def threshold(
    path: Annotated[Path, INPUT],
    /,
    *,
    score: str,
    label: str,
    precision: float | None = None,
    recall: float | None = None,
    false_positive_rate: Annotated[float | None, Parameter(alias="--fpr")] = None,
    positive: str | None = None,
    reverse: bool = False,
    gate: bool = False,
    delta: Delta = DEFAULT_DELTA,
    output: Output = DEFAULT_OUTPUT,
    **options: Any,
) -> int:
    """Find a decision threshold that truly meets a target.

    Parameters
    ----------
    path
        A table with one row per labelled example.
    score
        The column of scores. Higher means more likely to be positive.
    label
        The column of true labels, with two classes.
    precision
        The least share of flagged rows that must be positive.
    recall
        The least share of positive rows that must be flagged.
    false_positive_rate
        The greatest share of negative rows that may be flagged.
    positive
        The label to flag, unless the labels are 0/1 or true/false.
    reverse
        Low scores mark the positives, as p-values do. The rule is then score < threshold.
    gate
        Exit with status 3 if no threshold is certified.
    """
    output.check([path])
    return output.deliver(rd.threshold(path, **keywords(threshold, locals())))
