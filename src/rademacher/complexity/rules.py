"""The algebra of Rademacher complexity. No rule makes a value stronger than its inputs were.

docs/proofs/theorems.md proves each rule.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from rademacher.classes.base import Builtin, Scaled, Sum, Union
from rademacher.classes.contraction import Lipschitz
from rademacher.classes.family import norm
from rademacher.classes.inclusions import Hull, Subset
from rademacher.classes.networks import L1Network, LayerBound
from rademacher.core.estimates import Bounded, Exact, Step, UpperBound, at_most

_NetworkBound = tuple[str, list[LayerBound]]
_PRODUCT = "the product of twice each radius (Daskalakis's Theorem 7, corrected)"


def closed_form(family: Builtin) -> Bounded:
    """Derive a value or a bound from the class's structure, with no signs drawn."""
    match family:
        case Sum(parts=parts):
            terms = [closed_form(part) for part in parts]
            return _equality("sum: complexities add", sum(term.value for term in terms), terms)
        case Scaled(parts=(part,), factor=factor):
            inner = closed_form(part)
            return _equality(f"scaling by {factor:g}", abs(factor) * inner.value, [inner])
        case Hull(parts=(part,)):
            inner = closed_form(part)
            return _equality("convex hull: the same complexity", inner.value, [inner])
        case Subset(parts=(_, outer)):
            whole = closed_form(outer)
            return _inequality("subset: no more than the whole", whole.value, [whole])
        case Lipschitz(parts=(part,), constant=constant):
            # Contraction holds on average over signs, not draw by draw, so it is never exact.
            inner = closed_form(part)
            return _inequality(f"contraction by {constant:g}", constant * inner.value, [inner])
        case Union():
            bounds = filter(None, (_union(family), family.count_bound()))
            return _unless_trivial(min(bounds, key=lambda bound: bound.value), family)
        case L1Network():
            base = closed_form(family.base)
            best = _by_route(family, base, _network_route(family, base.value))
            return _unless_trivial(best, family)
        case _:
            return _unless_trivial(family.closed_form(), family)


def known_bounds(family: Builtin) -> tuple[Step, ...]:
    """Return every bound that needs no signs, the least first. Each is valid on its own.

    The simple ones are there even where an exact formula is known.
    """
    found = [closed_form(family), *_alternatives(family)]
    steps: dict[str, Step] = {}
    for bound in found:
        if bound is not None and math.isfinite(bound.value):
            steps.setdefault(bound.derivation.rule, bound.derivation)
    return tuple(sorted(steps.values(), key=lambda step: step.value))


def _alternatives(family: Builtin) -> Sequence[Bounded | None]:
    """Return the bounds that `closed_form` chooses among, or passes over as never the best."""
    match family:
        case Scaled(parts=(part,), factor=factor):
            return _carried(part, abs(factor), f"scaling by {factor:g}")
        case Lipschitz(parts=(part,), constant=constant):
            return _carried(part, constant, f"contraction by {constant:g}")
        case Hull(parts=(part,)):
            return _carried(part, 1.0, "convex hull")
        case Subset(parts=(_, outer)):
            return _carried(outer, 1.0, "subset")
        case Sum():
            return [family.count_bound()]
        case Union():
            return [_union(family), family.count_bound(), family.half_range()]
        case L1Network():
            base = closed_form(family.base)
            routes = [*_network_routes(family), (_PRODUCT, family.recursion(plain=True))]
            return [*(_by_route(family, base, route) for route in routes), family.half_range()]
        case _:
            own = family.closed_form(), *family.other_bounds()
            return [*own, family.count_bound(), family.half_range()]


def _carried(part: Builtin, factor: float, rule: str) -> list[Bounded]:
    """Carry a part's other bounds through a rule. `closed_form` has carried its best."""
    best = closed_form(part).derivation
    others = (step for step in known_bounds(part) if step.rule != best.rule)
    return [at_most(factor * step.value, part.n, f"{rule}, after {step.rule}") for step in others]


def _union(union: Union) -> UpperBound:
    """Each part's centred supremum is sub-Gaussian, so their maximum costs sqrt(2 ln J)."""
    parts = [closed_form(part) for part in union.parts]
    choice = norm(union.envelope().radii) * math.sqrt(2 * math.log(len(parts))) / union.n
    rule = f"union: the largest part, plus {choice:.4g} for the choice among {len(parts):,}"
    return _inequality(rule, max(part.value for part in parts) + choice, parts)


def _by_route(network: L1Network, base: Bounded, route: _NetworkBound) -> UpperBound:
    name, layers = route
    steps = [Step(layer.rule, layer.given(base.value)) for layer in reversed(layers)]
    value = steps[0].value
    if layers[0].factor:
        steps.append(base.derivation)
    return UpperBound(value, network.n, Step(f"{network.label}: {name}", value, tuple(steps)))


def _network_routes(network: L1Network) -> list[_NetworkBound]:
    return [
        ("contraction, layer by layer", network.recursion()),
        ("the root-of-depth bound", network.root_depth()),
    ]


def _network_route(network: L1Network, base: float) -> _NetworkBound:
    """Return the smaller bound. Both always hold, so the choice is free."""
    return min(_network_routes(network), key=lambda route: route[1][-1].given(base))


def _unless_trivial(bound: Bounded, family: Builtin) -> Bounded:
    trivial = family.half_range()
    return bound if isinstance(bound, Exact) or bound.value <= trivial.value else trivial


def _inequality(rule: str, value: float, parts: list[Bounded]) -> UpperBound:
    return UpperBound(value, parts[0].n, Step(rule, value, tuple(p.derivation for p in parts)))


def _equality(rule: str, value: float, parts: list[Bounded]) -> Bounded:
    bound = _inequality(rule, value, parts)
    is_exact = all(isinstance(part, Exact) for part in parts)
    return Exact(bound.value, bound.n, bound.derivation) if is_exact else bound


@dataclass(frozen=True)
class Majorant:
    """A complexity is at most `constant` plus those of `classes`, whose suprema are known."""

    classes: tuple[Builtin, ...]
    constant: float = 0.0

    def times(self, factor: float) -> "Majorant":
        """Return the majorant of `factor` times the complexity."""
        return Majorant(tuple(Scaled(c, factor) for c in self.classes), factor * self.constant)


def majorant(family: Builtin) -> Majorant:
    """Apply the same rules as `closed_form`, but stop wherever signs can be drawn."""
    if family.obstacle is None:
        return Majorant((family,))
    match family:
        case Sum(parts=parts):
            terms = [majorant(part) for part in parts]
            classes = tuple(each for term in terms for each in term.classes)
            return Majorant(classes, sum(term.constant for term in terms))
        case Scaled(parts=(part,), factor=factor) | Lipschitz(parts=(part,), constant=factor):
            return majorant(part).times(abs(factor))
        case Hull(parts=(part,)) | Subset(parts=(_, part)):
            return majorant(part)
        case L1Network():
            return _network_majorant(family)
        case _:
            return Majorant((), closed_form(family).value)


def _network_majorant(network: L1Network) -> Majorant:
    """Draw signs for the base, where that can improve on the closed form."""
    base, whole = closed_form(network.base), closed_form(network)
    top = _network_route(network, base.value)[1][-1]
    if isinstance(base, Exact) or not (0 < top.factor < math.inf and top.constant < whole.value):
        return Majorant((), whole.value)
    below = majorant(network.base).times(top.factor)
    return Majorant(below.classes, below.constant + top.constant)
