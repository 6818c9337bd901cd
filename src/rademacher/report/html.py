"""A result as HTML that needs no network: a page to send, or a fragment for a notebook."""

import base64
import shlex
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rademacher import __version__
from rademacher.core.budget import Spend
from rademacher.core.flags import ARGUMENTS
from rademacher.core.formatting import printable
from rademacher.core.view import Reportable, Sheet
from rademacher.report.figure import as_image, as_narrow_svg

_NOTEBOOK_ROWS = 30


def as_page(result: Reportable, inputs: Sequence[Path] = ()) -> str:
    """Return a whole page, with every row, sortable tables, a plot for phones, and its origin."""
    narrow = base64.b64encode(as_narrow_svg(result) or b"").decode()
    return _render(
        "page.html", result, sortable=True, most_rows=None, narrow=narrow, origin=_origin(inputs)
    )


def as_fragment(result: Reportable) -> str:
    """Return a result for a notebook, with no script and shorter tables."""
    return _render(
        "fragment.html", result, sortable=False, most_rows=_NOTEBOOK_ROWS, narrow="", origin=()
    )


def _render(template: str, result: Reportable, **options: object) -> str:
    environment = Environment(
        loader=PackageLoader("rademacher.report"),
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    view = result.view()
    return environment.get_template(template).render(
        view=view,
        sentence=view.sentence or ": ".join(view.answer[0]),
        plot=base64.b64encode(as_image(result, "svg")).decode(),
        notes=getattr(result, "notes", ()),
        ledger=_ledger(result),
        **options,
    )


def _origin(inputs: Sequence[Path]) -> list[tuple[str, str]]:
    """Say where a report came from, as labels and text. An empty label continues the line above."""
    names = ["standard input" if str(path) == "-" else str(path) for path in inputs]
    lines = [("Date", f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC")]
    lines += [("" if index else "Inputs", name) for index, name in enumerate(names)]
    if arguments := ARGUMENTS.get():
        lines.append(("Command", shlex.join(["rademacher", *arguments])))
    return [*lines, ("Version", f"rademacher {__version__}")]


def _argument(spend: Spend) -> str:
    unions = f", with a union over {' and '.join(spend.unions)}" if spend.unions else ""
    code = f" less {spend.nats:,.1f} nats" if spend.nats else ""
    return f"{spend.inequality} at level {spend.level:.3g}{code}{unions}"


def _ledger(result: Reportable) -> Sheet:
    rows = [
        (entry.statement, spend.event, _argument(spend), f"{spend.delta:.3g}")
        for entry in getattr(result, "ledger", ())
        for spend in entry.spends
    ]
    header = ("Statement", "Fails if", "Bounded by", "Chance")
    return Sheet("How each statement spends its chance of failure.", header, rows, text_columns=3)
