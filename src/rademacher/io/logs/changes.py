"""How runs of one task differ in the way that they were scored."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rademacher.core.errors import quote
from rademacher.io.logs.candidates import grouped
from rademacher.io.logs.metrics import Choice, metrics_of
from rademacher.io.logs.runs import Run


def changes_in(runs: Sequence[Run], choice: Choice) -> list[str]:
    """Describe each setting of the chosen metric that two runs of a task state differently."""
    changes = []
    for task, own in grouped(runs, lambda run: run.task).items():
        stated = [_settings(run, choice) for run in own]
        for setting in dict.fromkeys(name for each in stated for name in each):
            values = list(dict.fromkeys(each[setting] for each in stated if setting in each))
            if len(values) > 1:
                one, other = map(quote, values[:2])
                changes.append(f"the {setting} of {quote(task)} is {one} and {other}")
    return changes


def _settings(run: Run, choice: Choice) -> dict[str, str]:
    scopes = (None, choice.metric, choice.filters[run.task])
    return {name: value for (name, scope), value in run.grading.items() if scope in scopes}


def under_one_metric(candidates: Mapping[str, list[Run]]) -> dict[str, list[Run]]:
    """Give two candidates one metric, if each has a single one under another name.

    The old names stay in `grading`, so a gate sees that the scorer or the reducer has changed.
    """
    metrics = [metrics_of(runs) for runs in candidates.values()]
    if list(map(len, metrics)) != [1, 1] or metrics[0] == metrics[1]:
        return dict(candidates)
    (shared,) = metrics[0]
    return {
        name: [_renamed(run, own, shared) for run in runs]
        for (name, runs), (own,) in zip(candidates.items(), metrics, strict=True)
    }


def _renamed(run: Run, own: str, shared: str) -> Run:
    return replace(
        run,
        attempts=[replace(each, scores={shared: each.scores.get(own)}) for each in run.attempts],
        headlines={},
        headline_metric=None,
        reducers={shared: run.reducers[own]} if own in run.reducers else {},
        strata={shared: run.strata[own]} if own in run.strata else {},
        unusable={shared: run.unusable[own]} if own in run.unusable else {},
        better={shared: run.better[own]} if own in run.better else {},
        grading={**run.grading, ("scorer or reducer", None): own},
    )
