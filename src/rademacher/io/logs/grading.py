"""How runs were graded: where they differ, and how to undo a reducer or a change of name."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from rademacher.core.errors import InputError, quote
from rademacher.core.flags import as_given
from rademacher.io.logs.metrics import Choice, metrics_of
from rademacher.io.logs.runs import EPOCHS, Candidates, Run, grouped, runs_of
from rademacher.tables.options import ReadOptions


def changes_in(runs: Sequence[Run], choice: Choice) -> list[str]:
    """Describe each setting of the chosen metric that two runs of a task state differently."""
    changes: list[str] = []
    for task, own in grouped(runs, lambda run: run.task).items():
        ids = [{attempt.id for attempt in run.attempts if attempt.grading} for run in own]
        are_paired = bool(set.intersection(*ids))
        stated = [_settings(run, choice, are_paired=are_paired) for run in own]
        found: dict[str, str] = {}
        for key in dict.fromkeys(key for each in stated for key in each):
            values = dict.fromkeys("; ".join(sorted(each[key])) for each in stated if key in each)
            if len(values) > 1:
                setting, example = key
                one, other, *_ = map(quote, values)
                where = "" if example is None else f" for id {quote(example)}"
                change = f"the {setting} of {quote(task)} is {one} and {other}{where}"
                found.setdefault(setting, change)
        changes += found.values()
    return changes


def grading_of(runs: Sequence[Run], choice: Choice) -> dict[str, str]:
    """Return the chosen metric's settings by their description, for runs that are not paired."""
    return {
        f"the {setting} of {quote(run.task)}": "; ".join(sorted(values))
        for run in runs
        for (setting, _), values in _settings(run, choice, are_paired=False).items()
    }


def _settings(
    run: Run, choice: Choice, *, are_paired: bool
) -> dict[tuple[str, str | None], set[str]]:
    """Return the values of each setting, by example if examples are paired, and else together."""
    own = [(each.id if are_paired else None, each.grading) for each in run.attempts if each.grading]
    settings = defaultdict(set)
    for example, grading in [(None, run.grading), *own]:
        for (setting, scope), value in grading.items():
            if scope in (None, choice.metric, choice.filters[run.task]):
                settings[setting, example].add(value)
    return settings


def without_reducers(candidates: Candidates, options: ReadOptions) -> Candidates:
    """Give each attempt its own score back, if `reduce` overrides the logs' reducers."""
    for run in runs_of(candidates):
        if run.has_early_stops and options.passes:
            raise InputError(
                f"{run.source} used early stopping, so the number of epochs depends on how they "
                f"went, which would bias {options.reduce}. Run every epoch, or leave out "
                f"{as_given('reduce')}."
            )
    return {
        name: [_unreduced(run) if options.reduce and run.reducers else run for run in runs]
        for name, runs in candidates.items()
    }


def _unreduced(run: Run) -> Run:
    def scorer(metric: str) -> str:
        return metric.removesuffix(f"/{run.reducers[metric]}") if metric in run.reducers else metric

    attempts = [
        replace(each, scores={scorer(m): each.unreduced.get(m, v) for m, v in each.scores.items()})
        for each in run.attempts
    ]
    return replace(
        run,
        attempts=attempts,
        reducers={},
        headline_metric=run.headline_metric and scorer(run.headline_metric),
        strata={scorer(metric): field for metric, field in run.strata.items()},
        better={scorer(metric): way for metric, way in run.better.items()},
        grading={
            (setting, scope and scorer(scope)): value
            for (setting, scope), value in run.grading.items()
            if setting != EPOCHS
        },
    )


def under_one_metric(candidates: Candidates) -> Candidates:
    """Give two candidates one metric, if each has a single one under another name.

    The old names stay in `grading`, so a gate sees that the scorer or the reducer has changed.
    """
    metrics = [metrics_of(runs) for runs in candidates.values()]
    if list(map(len, metrics)) != [1, 1] or metrics[0] == metrics[1]:
        return candidates
    (shared,) = metrics[0]
    return {
        name: [_renamed(run, own, shared) for run in runs]
        for (name, runs), (own,) in zip(candidates.items(), metrics, strict=True)
    }


def _renamed(run: Run, own: str, shared: str) -> Run:
    return replace(
        run,
        attempts=[
            replace(a, scores={shared: a.scores.get(own)}, unreduced={shared: a.unreduced.get(own)})
            for a in run.attempts
        ],
        headlines={},
        headline_metric=None,
        reducers={shared: run.reducers[own]} if own in run.reducers else {},
        strata={shared: run.strata[own]} if own in run.strata else {},
        unusable={shared: run.unusable[own]} if own in run.unusable else {},
        better={shared: run.better[own]} if own in run.better else {},
        grading={**run.grading, ("scorer or reducer", None): own},
    )
