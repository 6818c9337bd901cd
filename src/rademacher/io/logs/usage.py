"""Cost, tokens and latency, which become a run's score only when `metric` names one."""

from dataclasses import replace
from itertools import chain

from rademacher.core.errors import InputError, quote
from rademacher.io.logs.candidates import Candidates
from rademacher.io.logs.metrics import USAGE, metrics_of
from rademacher.io.logs.runs import Run


def is_usage(candidates: Candidates, metric: str | None) -> bool:
    """Whether a metric is what the attempts used up. A log's own scorer of that name wins."""
    return metric in USAGE and metric not in metrics_of(list(chain(*candidates.values())))


def with_usage(candidates: Candidates, metric: str | None) -> Candidates:
    """Score the attempts by their cost, tokens or latency, if that is the metric."""
    if metric is None or not is_usage(candidates, metric):
        return candidates
    scored = {name: [_scored(run, metric) for run in own] for name, own in candidates.items()}
    runs = list(chain(*scored.values()))
    tasks = {run.task for run in runs if any(a.scores[metric] is not None for a in run.attempts)}
    if not tasks:
        raise InputError(
            f"These logs record no {quote(metric)}, and a cached or failed answer has none. Run "
            f"them again with it recorded and no cache, or choose another metric."
        )
    return {
        name: [
            new if new.task in tasks else old for old, new in zip(own, scored[name], strict=True)
        ]
        for name, own in candidates.items()
    }


def _scored(run: Run, metric: str) -> Run:
    counted = run.count_tokens() if metric == "tokens" and run.count_tokens else {}
    attempts = [
        replace(
            each,
            # A crash uses little, which must not pass for thrift.
            scores={
                metric: None if each.has_crashed else counted.get(each.id, getattr(each, metric))
            },
            # A test that nobody meant to score was still paid for.
            missing=None if each.missing == "drop" else each.missing,
        )
        for each in run.attempts
    ]
    notes = run.notes + run.usage_notes
    return replace(run, attempts=attempts, better={metric: "lower"}, notes=notes)
