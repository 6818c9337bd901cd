"""The classes that the command line knows by name: built on a table, or planned for."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from rademacher.classes import formulas
from rademacher.classes.balls import KernelBall, L1Ball, L2Ball
from rademacher.classes.base import Builtin
from rademacher.classes.finite import Finite
from rademacher.classes.lipschitz_ball import LipschitzBall
from rademacher.classes.ordered import Intervals, Stumps, Thresholds
from rademacher.classes.shapes import Halfspaces, Rectangles, Trees
from rademacher.core import checks
from rademacher.core.arrays import Array
from rademacher.core.errors import InputError, listing, quote
from rademacher.core.flags import option
from rademacher.core.options import Bounds, ClassName
from rademacher.tables.features import Features

_BALLS: dict[str, Callable[..., Builtin]] = {"l1": L1Ball, "l2": L2Ball, "kernel": KernelBall}
_ON_FEATURES: dict[str, Callable[[Array], Builtin]] = {
    "stumps": Stumps,
    "rectangles": Rectangles,
    "halfspaces": Halfspaces,
}
_OWNERS = {"depth": "trees", "count": "intervals", "constant": "lipschitz"}


def refuse_foreign(name: ClassName, **options: object) -> None:
    """Refuse a depth, a count or a constant that belongs to another class."""
    foreign = {key: value for key, value in options.items() if _OWNERS[key] != name}
    checks.unused(f"with the class {name}", **foreign)


def build(
    name: ClassName,
    features: Features,
    *,
    radius: float | None,
    bounds: Bounds | None,
    depth: int | None = None,
    count: int | None = None,
    constant: float | None = None,
) -> Builtin:
    """Return the named class on a table's numbers."""
    values = features.values
    refuse_foreign(name, depth=depth, count=count, constant=constant)
    if name == "kernel" and values.shape[0] != values.shape[1]:
        raise InputError(
            "The class kernel needs a Gram matrix, n by n, of the kernel's value on each two "
            f"examples, and this table is {values.shape[0]:,} by {values.shape[1]:,}. For linear "
            f"functions of features, use {option('kind', 'l2')}."
        )
    if name in _BALLS:
        return _BALLS[name](values, radius=1.0 if radius is None else radius, bounds=bounds)
    checks.unused(f"with the class {name}", radius=radius)
    if name == "finite":
        table = Finite(values, bounds=bounds)
        if bounds is None and 0 <= table.extremes[0] <= table.extremes[1] <= 1:
            table.declare((0.0, 1.0))  # The default of `select` too.
        return table
    checks.unused(f"with the class {name}, which has its own range", bounds=bounds)
    if name == "trees":
        return Trees(values, depth=2 if depth is None else depth)
    if name in _ON_FEATURES:
        return _ON_FEATURES[name](values)
    if len(features.names) > 1:
        raise InputError(
            f"The class {name} takes one column. Choose one of "
            f"{listing([quote(each) for each in features.names])} with {option('column')}."
        )
    if name == "lipschitz":
        if constant is None:
            raise InputError(
                f"The class lipschitz needs {option('constant')}: the most that a function may "
                f"change for each unit of {quote(features.names[0])}."
            )
        return LipschitzBall(values[:, 0], constant=constant)
    if name == "intervals":
        return Intervals(values[:, 0], count=1 if count is None else count)
    return Thresholds(values[:, 0])


@dataclass(frozen=True)
class WorstCase:
    """A class's range, and bounds that hold on any n examples.

    `log_patterns` is None unless the class has two values. A `symmetric` class holds -f with f.
    `is_formula` says that `certify` too takes `complexity` in place of the sample's own.
    """

    bounds: Bounds
    complexity: Callable[[int], float]
    log_patterns: Callable[[int], float] | None = None
    symmetric: bool = False
    is_formula: bool = False


def worst_case(
    name: ClassName,
    *,
    dimension: int | None,
    radius: float | None,
    input_norm: float | None,
    depth: int | None = None,
    count: int | None = None,
) -> WorstCase:
    """Return what is known of an infinite class before any example is drawn."""
    unneeded = f"with the class {name}"
    refuse_foreign(name, depth=depth, count=count)
    if name == "lipschitz":
        raise InputError(
            "The class lipschitz cannot be planned for: its complexity depends on how far apart "
            "the examples are. Compute it on a sample, with `rademacher complexity` or certify()."
        )
    if name in ("thresholds", "intervals"):
        checks.unused(unneeded, dimension=dimension, radius=radius, input_norm=input_norm)
        return _on_a_line(name, 1 if count is None else checks.count(count, "count"))
    if name in ("l2", "kernel"):
        checks.unused(unneeded, dimension=dimension)
        reach = _reach(radius, input_norm)
        return WorstCase((-reach, reach), lambda n: reach / math.sqrt(n), symmetric=True)
    if dimension is None:
        raise InputError(
            f"Planning for {name} needs the number of features. Give {option('dimension')}."
        )
    features = checks.count(dimension, "dimension")
    if name == "l1":
        reach = _reach(radius, input_norm)
        return WorstCase((-reach, reach), lambda n: reach * _signs(n, 2 * features), symmetric=True)
    checks.unused(unneeded, radius=radius, input_norm=input_norm)
    if name == "rectangles":
        return _counted((0.0, 1.0), lambda m: formulas.log_boxes(m, features))
    if name == "halfspaces":
        return _signed(lambda m: formulas.log_halfspaces(m, features))
    levels = 1 if name == "stumps" else formulas.tree_depth(2 if depth is None else depth)
    return _signed(lambda m: formulas.log_trees(m, features, levels))


def _on_a_line(name: ClassName, count: int) -> WorstCase:
    if name == "thresholds":
        cuts = _counted((0.0, 1.0), lambda m: math.log(m + 1))
        return replace(cuts, complexity=formulas.thresholds, is_formula=True)
    union = _counted((0.0, 1.0), lambda m: formulas.log_sauer(m, 2 * count))
    return replace(union, complexity=formulas.intervals, is_formula=True) if count == 1 else union


def _counted(bounds: Bounds, log_patterns: Callable[[int], float]) -> WorstCase:
    def complexity(n: int) -> float:
        return formulas.massart_of_count(n, log_patterns(n), bounds)

    return WorstCase(bounds, complexity, log_patterns)


def _signed(log_patterns: Callable[[int], float]) -> WorstCase:
    """Rules that give -1 or 1, either way round."""
    return replace(_counted((-1.0, 1.0), log_patterns), symmetric=True)


def _signs(n: int, count: int) -> float:
    return formulas.massart(n, count=count, radius=math.sqrt(n))


def _reach(radius: float | None, input_norm: float | None) -> float:
    radius = 1.0 if radius is None else checks.positive(radius, "radius")
    return radius * (1.0 if input_norm is None else checks.positive(input_norm, "input_norm"))
