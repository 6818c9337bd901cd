"""What every result offers, and what every result with a guarantee says."""

import math
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np

from rademacher.core.certificate import Ledger
from rademacher.core.options import Guarantee

INDEPENDENT_EXAMPLES = "Examples are independent draws from the population that you care about."


def plain(value: Any) -> Any:
    """Return `value` as strict JSON data, in which an unbounded end is None."""
    if is_dataclass(value):
        public = (field.name for field in fields(value) if not field.name.startswith("_"))
        return {name: plain(getattr(value, name)) for name in public}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    if isinstance(value, float) and math.isinf(value):
        return None
    return value


def plot_of(result: object, ax: Any = None) -> Any:
    """Draw the result on matplotlib axes, new ones by default, and return them."""
    from rademacher.report.plotting import draw

    return draw(result, ax)


def html_of(result: object) -> str:
    """Return the result as a notebook shows it."""
    from rademacher.report.html import as_fragment

    return as_fragment(result)


def text_of(result: object) -> str:
    """Return the result as the command line prints it."""
    from rademacher.report.terminal import as_text

    return as_text(result)


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
    """A frozen answer that prints as the command line does."""

    schema: int = 1
    notes: tuple[str, ...] = ()

    to_dict, plot, __repr__, _repr_html_ = plain, plot_of, text_of, html_of


@dataclass(frozen=True, kw_only=True, repr=False)
class Guaranteed(Result):
    """A result whose statements, one for each entry of `ledger`, each hold at `delta`."""

    n: int
    delta: float
    method: str
    guarantee: Guarantee
    assumptions: tuple[str, ...]
    ledger: tuple[Ledger, ...]
    seed: int | None = None


@dataclass(frozen=True, slots=True)
class Requirement:
    """A gate that the user set, and whether the certificate clears it."""

    value: float
    met: bool
