"""A test run that DeepEval saved, in its results folder or in `.deepeval`."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from rademacher.core.errors import InputError, counted
from rademacher.core.options import Better
from rademacher.io.logs.documents import Object, as_score, digest, finite, shaped
from rademacher.io.logs.log_file import LogFile
from rademacher.io.logs.runs import Attempt, Run, grouped

TOOL = "DeepEval"


class _Metric(msgspec.Struct, rename="camel"):
    name: str
    score: float | None = None
    threshold: float | None = None
    success: bool | None = None
    strict_mode: bool | None = None
    evaluation_model: str | None = None
    error: str | None = None
    flaky: bool | None = None
    """Such a metric has no say in whether its case succeeds."""


class _Turn(msgspec.Struct):
    role: str
    content: str


class _Case(msgspec.Struct, rename="camel"):
    input: str | None = None
    expected_output: str | None = None
    context: object = None
    scenario: str | None = None
    turns: list[_Turn] = []
    success: bool | None = None
    metrics_data: list[_Metric] | None = None
    completion_time: float | None = None
    token_cost: float | None = None
    """The candidate's cost. The judges' is `evaluationCost`."""
    input_token_count: float | None = None
    output_token_count: float | None = None
    metadata: Object | None = None
    additional_metadata: Object | None = None
    """The name of `metadata` in earlier versions."""


class _TestRun(msgspec.Struct, rename="camel"):
    test_cases: list[_Case]
    conversational_test_cases: list[_Case]
    identifier: str | None = None
    hyperparameters: Object | None = None


def recognises(file: LogFile) -> bool:
    """Tell whether a file is a test run, bare or wrapped as `.latest_test_run.json` is."""
    return file.has_keys("testRunData") or file.has_keys("testCases", "conversationalTestCases")


def read(file: LogFile) -> list[Run]:
    """Return the run in a file. Its metrics are `success` and each metric's own score."""
    source, document = file.source, shaped(file.document, Object, file.source)
    saved = shaped(document.get("testRunData", document), _TestRun, source)
    cases = saved.test_cases + saved.conversational_test_cases
    if not cases:
        raise InputError(f"{source} has no test cases. Finish the run, or leave the file out.")
    results = [metric for case in cases for metric in case.metrics_data or ()]
    metrics = grouped(results, lambda metric: metric.name)
    uses = [Counter(metric.name for metric in case.metrics_data or ()) for case in cases]
    twice = [name for own in uses for name in own if own[name] > 1]
    errors = sum(bool(metric.error) for metric in results)
    note = f"{source} has {counted(errors, 'metric result')} with an error, and no score."
    name = saved.identifier or (saved.hyperparameters or {}).get("model") or file.path.stem
    run = Run(
        source=source,
        names=(str(name), file.path.stem),
        task=TOOL,
        attempts=list(map(_attempt, cases)),
        headline_metric="success",
        unusable=dict.fromkeys(twice, "a test case has two metrics of that name"),
        better={name: way for name, own in metrics.items() if (way := _direction(own))},
        notes=(note,) if errors else (),
    )
    return [run]


def _attempt(case: _Case) -> Attempt:
    # Names and places change with the order of the run, so the question names the example.
    said = [turn.content for turn in case.turns if turn.role == "user"]
    question = case.input or case.scenario or "\n".join(said)
    content = digest([question, case.expected_output, case.context])
    metrics = case.metrics_data or []
    scores = {metric.name: None if metric.error else as_score(metric.score) for metric in metrics}
    # DeepEval fails a case whose judge broke down, which says nothing about the answer.
    success = None if any(metric.error for metric in metrics) else as_score(case.success)
    grading: dict[tuple[str, str | None], str] = {
        ("scorer", metric.name): _settings([metric]) for metric in metrics
    }
    # A case whose application crashed fails before any metric is applied.
    if metrics or success:
        grading["scorer", "success"] = _settings([each for each in metrics if not each.flaky])
    read, written = case.input_token_count, case.output_token_count
    return Attempt(
        id=f"{' '.join(question.split())[:24]}~{content}",
        scores=scores | {"success": success},
        content=content,
        metadata=case.metadata or case.additional_metadata or {},
        latency=finite(case.completion_time),
        cost=finite(case.token_cost),
        tokens=None if read is None or written is None else finite(read + written),
        grading=grading,
    )


def _direction(results: Sequence[_Metric]) -> Better | None:
    """Return the side of its threshold on which a metric passes. Its name cannot tell."""
    is_higher = {
        each.success == (each.score > each.threshold)
        for each in results
        if each.score is not None and each.threshold is not None and each.success is not None
        if each.score != each.threshold and not each.error
    }
    return None if len(is_higher) != 1 else "higher" if is_higher.pop() else "lower"


def _settings(results: Sequence[_Metric]) -> str:
    """Describe the metrics' thresholds and judges, which change a score for the same answer."""
    described = {
        f"{each.name} at {each.threshold}"
        + (", strict" if each.strict_mode else "")
        + (f", by {each.evaluation_model}" if each.evaluation_model else "")
        for each in results
    }
    return "; ".join(sorted(described))
