"""Ways to learn a class's Rademacher complexity, E sup_f (1/n) sum_i sign_i f(z_i)."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from rademacher.classes.base import Builtin, Combination, FunctionClass, Sum, as_builtin
from rademacher.classes.blocks import MatrixClass
from rademacher.classes.family import norm
from rademacher.classes.inclusions import Subset
from rademacher.classes.shapes import Shapes
from rademacher.classes.signs import SignSource
from rademacher.complexity import rules
from rademacher.complexity.randomness import Rng, resolve_seed
from rademacher.complexity.signs import all_signs, normal_batches, sign_batches, sign_sources
from rademacher.core import checks
from rademacher.core.arrays import FloatArray
from rademacher.core.errors import InputError
from rademacher.core.estimates import (
    Evidence,
    Exact,
    LowerEstimate,
    MonteCarlo,
    Noise,
    UpperBound,
    exactly,
)

DEFAULT_DRAWS = 1024
LARGEST_ENUMERATION = 20
# Up to here, trying every sign vector costs about what a Monte Carlo run does.
_CHEAP_ENUMERATION = 14
_DEFAULT_SEARCHES = 16
MOST_DRAWS = 10**9

_Batch = TypeVar("_Batch")


def exact(function_class: FunctionClass) -> Exact:
    """Return the complexity itself: by a formula, or by trying all 2^n signs if n <= 20.

    Parameters
    ----------
    function_class : FunctionClass
        A class with a formula, or one on at most 20 examples whose suprema can be computed.

    Returns
    -------
    Exact
        The complexity is its `value`.

    Raises
    ------
    InputError
        If neither way applies. `monte_carlo` and `upper_bound` take any number of examples.

    Examples
    --------
    >>> round(rd.exact(rd.Thresholds([1, 2])).value, 6)
    0.375
    """
    family = as_builtin(function_class)
    formula = _exact_formula(family)
    if formula is not None:
        return formula
    family.require_suprema()
    if family.n > LARGEST_ENUMERATION:
        raise InputError(
            f"There is no exact formula for {family.without_formula()}, and trying all signs is "
            f"limited to {LARGEST_ENUMERATION} examples, not {family.n:,}. Use monte_carlo() or "
            "upper_bound()."
        )
    _require_draws(family, 2**family.n)
    if isinstance(family, Sum):
        # Term by term, so that a large shift cannot swamp the rest in rounding.
        return exactly(sum(exact(part).value for part in family.parts), family.n, family.label)
    value = _total(family.maximise, all_signs(family.n)) / (family.n * 2**family.n)
    return exactly(max(value, 0.0), family.n, f"{family.label}: all {2**family.n:,} sign vectors")


def monte_carlo(
    function_class: FunctionClass,
    *,
    draws: int = DEFAULT_DRAWS,
    rng: Rng = None,
    noise: Noise = "rademacher",
) -> MonteCarlo:
    """Average the class's true suprema over random signs. `ceiling(delta)` adds a proved error.

    Parameters
    ----------
    function_class : FunctionClass
        A class whose suprema can be computed.
    draws : int
        How many vectors of signs to draw.
    rng : int or Generator, optional
        The seed. By default it is a built-in one, and the result records it.
    noise : {"rademacher", "gaussian"}
        With "gaussian", standard normals replace the signs. That gives the Gaussian complexity,
        which no certificate accepts.

    Returns
    -------
    MonteCarlo
        The average in `mean`. Its `ceiling(delta)` bounds the complexity.

    Examples
    --------
    >>> found = rd.monte_carlo(rd.Thresholds([1, 2, 3, 4]), noise="gaussian", rng=0)
    >>> round(found.mean, 1)
    0.3
    """
    checks.choice(noise, "noise", Noise)
    family = as_builtin(function_class)
    family.require_suprema()
    draws = checks.count(draws, "draws", most=MOST_DRAWS)
    _require_draws(family, draws)
    if noise == "gaussian":
        return _gaussian(family, draws, resolve_seed(rng))
    seed, n, sampler = resolve_seed(rng), family.n, family.sampler()
    batches: Iterable[SignSource] = sign_batches(seed, n=n, draws=draws)
    if isinstance(family, MatrixClass):
        # Each block makes its own signs, so one pass serves many draws however tall the matrix is.
        batches = sign_sources(seed, draws=draws, batch=family.draws_per_pass)
    mean = _total(sampler.draw, batches) / (n * draws)
    return MonteCarlo(mean, draws, sampler.reach / n, n, seed, float(sampler.allowance) / n)


def _gaussian(family: Builtin, draws: int, seed: int) -> MonteCarlo:
    """A centred supremum is Lipschitz in the weights, by the norm of the envelope's radii."""
    n, envelope = family.n, family.envelope()
    centre = envelope.centre

    def centred(weights: FloatArray) -> FloatArray:
        return family.maximise_weighted(weights) - weights @ centre

    mean = _total(centred, normal_batches(seed, n=n, draws=draws)) / (n * draws)
    return MonteCarlo(mean, draws, norm(envelope.radii) / n, n, seed, noise="gaussian")


def upper_bound(function_class: FunctionClass) -> UpperBound:
    """Return a closed-form bound. Printing it shows the derivation and every other known bound.

    Parameters
    ----------
    function_class : FunctionClass
        Any class. No signs are drawn.

    Returns
    -------
    UpperBound
        The least bound in `value`, its steps in `derivation`, and all the bounds in `known`.

    Examples
    --------
    >>> round(rd.upper_bound(rd.L2Ball(np.eye(100), radius=3)).value, 3)
    0.3
    """
    family = as_builtin(function_class)
    return replace(_closed_form(family), known=rules.known_bounds(family))


def _closed_form(family: Builtin) -> UpperBound:
    bound = rules.closed_form(family)
    return UpperBound(bound.value, bound.n, bound.derivation)


def lower_estimate(
    function_class: FunctionClass, *, draws: int = _DEFAULT_SEARCHES, rng: Rng = None
) -> LowerEstimate:
    """Average the best fit to random signs that a search finds. No theorem accepts the result.

    Parameters
    ----------
    function_class : FunctionClass
        A class whose suprema can be computed, or searched for.
    draws : int, default 16
        How many vectors of signs to fit.
    rng : int or numpy.random.Generator, optional
        The seed. By default it is a built-in one, and the result records it.

    Returns
    -------
    LowerEstimate
        What it `found` is, on average, at most the complexity. It shows how loose a bound may be.

    Examples
    --------
    >>> round(rd.lower_estimate(rd.L2Ball(np.eye(100)), rng=0).found, 3)
    0.1
    """
    family = as_builtin(function_class)
    draws = checks.count(draws, "draws", most=MOST_DRAWS)
    _require_draws(family, draws)
    seed, n = resolve_seed(rng), family.n
    found = _total(family.maximise, sign_batches(seed, n=n, draws=draws)) / (n * draws)
    return LowerEstimate(found, draws, n, seed)


def best_evidence(family: Builtin, *, draws: int | None, rng: Rng) -> Evidence:
    """Return the tightest thing known that a theorem accepts. Asking for draws forces them.

    The route is chosen before any sign is drawn, which is what the theorems allow.
    """
    if doubts := family.doubts():
        raise InputError(doubts[0])
    if draws is None:
        if family.obstacle is None and family.n <= _CHEAP_ENUMERATION:
            return exact(family)
        if (formula := _exact_formula(family)) is not None:
            return formula
    elif isinstance(family, Shapes):
        # Its obstacle is only that the usual number of draws is too slow to run unasked.
        return monte_carlo(family, draws=draws, rng=rng)
    above = rules.majorant(family)
    if not above.classes:
        return _closed_form(family)
    sampled = above.classes[0] if len(above.classes) == 1 else Sum(*above.classes)
    if draws is None:  # Take fewer than usual if those would be slow.
        draws = min([DEFAULT_DRAWS, *(max(part.draws_unasked, 1) for part in _swept(sampled))])
    estimate = monte_carlo(sampled, draws=draws, rng=rng)
    return replace(estimate, allowance=estimate.allowance + above.constant)


def _exact_formula(family: Builtin) -> Exact | None:
    try:
        formula = rules.closed_form(family)
    except InputError:  # A class with no range has no closed form, but may still be enumerated.
        return None
    return formula if isinstance(formula, Exact) else None


def _total(per_draw: Callable[[_Batch], FloatArray], batches: Iterable[_Batch]) -> float:
    # An exactly rounded sum does not depend on how the draws were batched.
    return math.fsum(value for batch in batches for value in per_draw(batch).tolist())


def _require_draws(family: Builtin, draws: int) -> None:
    """Refuse at once a number of draws that would take too long."""
    for part in _swept(family):
        part.require_draws(draws)


def _swept(family: Builtin) -> Iterator[Shapes]:
    """Yield the parts whose suprema are found by a slow sweep."""
    if isinstance(family, Shapes):
        yield family
    elif isinstance(family, Combination):
        # A subset's draws never search the class around it.
        for part in family.parts[:1] if isinstance(family, Subset) else family.parts:
            yield from _swept(part)
