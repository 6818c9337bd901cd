"""The headline of a selection that has a gate: a pass, a proved shortfall, or neither."""

import math
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal

from rademacher.core.flags import option
from rademacher.core.formatting import Scale
from rademacher.core.result import Requirement
from rademacher.core.view import Verdict
from rademacher.inference.design import design_of
from rademacher.report.phrases import are_shares, percent, score_scale, stated_confidence
from rademacher.tasks.selection.result import Best, Candidate, Selection

_WORST_FIRST = ("REGRESSION", "FAIL", "INCONCLUSIVE", "PASS")
_MOST_DECIMALS = 12


def verdict_of(result: Selection) -> Verdict | None:
    """Return the word of the gate that did worst, with a sentence for each gate."""
    verdicts = [verdict for _, verdict in gates_of(result)]
    if not verdicts:
        return None
    worst, *rest = sorted(verdicts, key=lambda each: _WORST_FIRST.index(each.word))
    others = (f"The other requirement is {status(each)}. {each.sentence}" for each in rest)
    caveat = ["The runs were NOT scored alike."] if result.scoring_changes else []
    caveat += [f"A {result.limit}."] if result.limit else []
    return Verdict(worst.word, " ".join([worst.sentence, *others, *caveat]))


def gates_of(result: Selection) -> list[tuple[str, Verdict]]:
    """Return what each gate asks for, in words, and its verdict."""
    gates = []
    if (gate := result.afford) is not None:
        gates.append((f"true {_cost(result)} at most {gate.value:,.12g}", _on_cost(result, gate)))
    if (gate := result.require) is not None and result.best is not None:
        side = "at least" if result.better == "higher" else "at most"
        gates.append((f"true score {side} {given(result, gate.value)}", _on_score(result, gate)))
    if (gate := result.require_gain) is not None:
        gates.append((f"every gain at least {given(result, gate.value)}", _on_gains(result, gate)))
    return gates


def status(verdict: Verdict) -> str:
    """Say whether a requirement is met, and if not whether that is proved."""
    words = {"PASS": "met", "INCONCLUSIVE": "NOT met (neither certified nor disproved)"}
    return words.get(verdict.word, "NOT met (disproved)")


def given(result: Selection, value: float) -> str:
    """Write a requirement in the units of the tables, with all of its digits."""
    is_share = are_shares(result.bounds, result.score)
    return percent(value) if is_share else repr(value).removesuffix(".0")


def pick_of(result: Selection) -> Best:
    """Return the pick, for the words and marks that are used only if there is one."""
    assert result.best is not None
    return result.best


def costs_of(candidate: Candidate) -> tuple[float, float]:
    """Return a candidate's mean cost and its ceiling, in a selection that has costs."""
    assert candidate.cost is not None
    assert candidate.cost_high is not None
    return candidate.cost, candidate.cost_high


def cost_cells(candidate: Candidate, afford: Requirement) -> tuple[str, str, str]:
    """Write a mean cost and its ceiling, each on its true side of the budget, and the decision."""
    (cost, ceiling), scale = costs_of(candidate), Scale.showing(afford.value / 10)
    return (
        _beside(cost, afford.value, scale, Scale.near),
        _beside(ceiling, afford.value, scale, Scale.up),
        "yes" if candidate.affordable else "no",
    )


def promise_of(result: Selection, bound: float, scale: Scale) -> str:
    """Write a bound on the bad side of a score."""
    if result.better == "higher":
        return f"at least {scale.down(bound)}"
    return f"at most {scale.up(bound)}"


def scale_of(result: Selection) -> Scale:
    """Return the scale that shows how far the promise, or else the leader's interval, reaches."""
    best, leader = result.best, result.candidates[0]
    margin = abs(best.estimate - best.bound) if best else (leader.high - leader.low) / 2
    return score_scale(margin, result.bounds, result.score)


def with_promise(result: Selection) -> list[Candidate]:
    """Return the candidates as they are shown: the pick's limit on its bad side is its promise."""
    shown = {each.name: each for each in result.candidates}
    if (best := result.best) is not None:
        row, is_higher = shown[best.name], result.better == "higher"
        shown[best.name] = (
            replace(row, low=best.bound) if is_higher else replace(row, high=best.bound)
        )
    return list(shown.values())


def _cost(result: Selection) -> str:
    return "cost, averaged over strata as the score is," if result.strata else "mean cost"


def _on_cost(result: Selection, gate: Requirement) -> Verdict:
    within = f"a true {_cost(result)} of at most {gate.value:,.12g}"
    level = stated_confidence(result)
    if (best := result.best) is not None:
        admitted = sum(bool(each.affordable) for each in result.candidates)
        return Verdict(
            "PASS",
            f"{best.name} has {within}, and a true {result.quantity or 'score'} of "
            f"{promise_of(result, best.bound, scale_of(result))} ({level}). It leads the "
            f"{admitted:,} of {len(result.candidates):,} certified to be affordable.",
        )
    nearest = min(result.candidates, key=lambda each: costs_of(each)[1])
    cost, ceiling, _ = cost_cells(nearest, gate)
    facts = f"The nearest is {nearest.name}, at {cost} on this sample and at most {ceiling}."
    if result.costs_filled:
        facts += " Missing costs count as the largest, so filling them in could help."
    if not result.contenders and not result.costs_filled:
        return Verdict(
            "FAIL",
            f"No candidate here has {within} ({level}). {facts} It takes a cheaper "
            "candidate, or a larger budget.",
        )
    return Verdict(
        "INCONCLUSIVE",
        f"No candidate is certified to have {within} ({level}). {facts} "
        f"{_remedy(result)} So could a lower {option('largest')}, if a limit enforces it.",
    )


def _on_score(result: Selection, gate: Requirement) -> Verdict:
    best, wanted, scale = pick_of(result), given(result, gate.value), scale_of(result)
    row = next(each for each in result.candidates if each.name == best.name)
    named = None if result.score == best.name else result.score
    subject = f"The true {result.quantity or named or 'score'} of {best.name}"
    if len(result.candidates) > 1:
        is_winner = result.afford is None and row.estimate == result.candidates[0].estimate
        subject += ", the best on this sample," if is_winner else ", the pick,"
    floor, ceiling = ("at least", Scale.down), ("at most", Scale.up)
    if result.better == "higher":
        promise, hope, is_short = (floor, best.bound), (ceiling, row.high), row.high < gate.value
    else:
        promise, hope, is_short = (ceiling, best.bound), (floor, row.low), row.low > gate.value
    (side, rounding), value = hope if is_short and not gate.met else promise
    figure = _beside(value, gate.value, scale, rounding)
    level = stated_confidence(result)
    if gate.met or is_short:
        word, verb = ("PASS", "meets") if gate.met else ("FAIL", "misses")
        claim = f"is {side} {figure}, which {verb} the required {wanted} ({level})."
        gaps = " Gaps count as the worst score." if word == "FAIL" and result.filled else ""
        return Verdict(word, f"{subject} {claim}{gaps}")
    known = f"only {side} {figure} is" if math.isfinite(value) else "nothing is"
    return Verdict(
        "INCONCLUSIVE",
        f"{subject} may or may not meet the required {wanted}: {known} certified "
        f"({level}). {_remedy(result)} To add examples until a mean is decided, use watch.",
    )


def _on_gains(result: Selection, gate: Requirement) -> Verdict:
    wanted, count = given(result, gate.value), len(result.gains)
    short = [gain for gain in result.gains if gain.high < gate.value]
    gain = min(short, key=lambda g: g.high) if short else min(result.gains, key=lambda g: g.low)
    scale = score_scale((gain.high - gain.low) / 2, result.bounds, result.score)
    low = _beside(gain.low, gate.value, scale, Scale.down)
    high = _beside(gain.high, gate.value, scale, Scale.up)
    over = f"over {result.baseline} ({result.quantity or result.score or 'mean score'})"
    subject = f"The true gain of {gain.name} {over}"
    level = stated_confidence(result)
    if gate.met:
        if count > 1:
            subject = f"Each of the {count:,} true gains {over}"
        claim = f"is at least {low}, which meets the required {wanted} ({level})."
        return Verdict("PASS", f"{subject} {claim}")
    alike = len(short) or sum(each.low < gate.value for each in result.gains)
    state = "proved to miss it" if short else "not certified"
    tally = f" Gains {state}: {alike:,} of {count:,}." if count > 1 else ""
    if short:
        claim = f"is at most {high}, which misses the required {wanted} ({level})."
        return Verdict("REGRESSION" if gate.value <= 0 else "FAIL", f"{subject} {claim}{tally}")
    advice = " For two runs, `rademacher compare` is sharper and estimates how many."
    return Verdict(
        "INCONCLUSIVE",
        f"{subject} may or may not meet the required {wanted}: its interval is {low} to {high} "
        f"({level}).{tally} {_remedy(result)}{advice if result.tried == 2 else ''}",
    )


def _remedy(result: Selection) -> str:
    gaps = ", or scores for the gaps," if result.filled else ""
    return f"More {design_of(result.grouped_by).unit}s{gaps} could decide."


def _beside(
    value: float, wanted: float, scale: Scale, rounding: Callable[[Scale, float], str]
) -> str:
    """Write a limit with enough decimals to fall on its true side of the requirement."""
    if math.isinf(value):
        return rounding(scale, value)
    target = Decimal(repr(wanted)).scaleb(2 * scale.percent)
    for decimals in range(scale.decimals, _MOST_DECIMALS + 1):
        text = rounding(replace(scale, decimals=decimals), value)
        shown = Decimal(text.removesuffix("%").replace(",", ""))
        if (shown > target, shown < target) == (value > wanted, value < wanted):
            break
    return text
