"""The words for an experiment."""

from rademacher.core.figures import Findings
from rademacher.report.views.view import Sheet, View


def findings_view(findings: Findings) -> View:
    """Say what a simulation found, above its measurements."""
    first, *rest = findings.summary
    rows = [
        [f"{value:.5g}" if isinstance(value, float) else str(value) for value in row.values()]
        for row in findings.rows
    ]
    return View(
        title=findings.title,
        answer=[("Finding", first), *(("", line) for line in rest)],
        sheets=[Sheet("What was measured.", list(findings.rows[0]), rows, text_columns=0)],
        small_print=["These are simulations. They illustrate the bounds and certify nothing."],
        records=[dict(row) for row in findings.rows],
        sentence=first,
    )
