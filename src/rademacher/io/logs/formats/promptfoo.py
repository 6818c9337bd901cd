"""What `promptfoo eval` writes to a .json or .jsonl file."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import msgspec

from rademacher.core.errors import InputError, counted
from rademacher.io.logs.documents import Object, as_score, digest, finite, parse_document, shaped
from rademacher.io.logs.log_file import LogFile
from rademacher.io.logs.runs import Attempt, Run, grouped

TOOL = "promptfoo"

_ERROR = 2  # The failureReason of an outage, as against a failed assertion.
_RUNTIME_VARIABLES = ("__", "_conversation", "sessionId")
_STRIPPED = "[prompt stripped]"
_REDACTED = "[REDACTED]"  # Written for whatever looks like a secret, as an image in base64 does.
_CONVERSATION = "conversationId"


class _Grading(msgspec.Struct, rename="camel"):
    reason: Any = None
    metadata: Object | None = None
    component_results: "list[_Grading | None] | None" = None

    @property
    def broke(self) -> bool:
        parts = filter(None, self.component_results or ())
        return bool((self.metadata or {}).get("graderError")) or any(p.broke for p in parts)


class _Test(msgspec.Struct):
    vars: Object | None = None
    metadata: Object | None = None
    options: Object | None = None
    threshold: Any = None
    assertions: Any = msgspec.field(default=None, name="assert")


class _Row(msgspec.Struct, rename="camel"):
    test_idx: int
    prompt_idx: int
    success: Any = None
    score: Any = None
    named_scores: Object | None = None
    test_case: _Test | None = None
    repeat_group_id: Any = None
    vars: Object | None = None
    prompt: Object = {}
    provider: Object = {}
    response: Object | None = None
    metadata: Object | None = None
    grading_result: _Grading | None = None
    failure_reason: int | None = None
    error: Any = None
    latency_ms: Any = None
    cost: Any = None

    @property
    def test(self) -> _Test:
        return self.test_case or _Test()

    @property
    def variables(self) -> Object:
        saved = (self.test.vars or {}) | (self.vars or {})
        return {key: saved[key] for key in sorted(saved) if not key.startswith(_RUNTIME_VARIABLES)}

    @property
    def is_error(self) -> bool:
        if self.failure_reason is not None:
            return self.failure_reason == _ERROR
        # A failed assertion has error text too, but only it has been graded.
        return bool(self.error) and not self.grading_result

    @property
    def grader_broke(self) -> bool:
        return not self.is_error and _Grading(None, self.metadata, [self.grading_result]).broke

    @property
    def is_unchecked(self) -> bool:
        """Whether the test has no assertion, and so passes whatever the answer."""
        if self.grading_result is not None:
            return self.grading_result.reason == "No assertions"
        return self.test_case is not None and self.test_case.assertions == []

    @property
    def is_cached(self) -> bool:
        return bool((self.response or {}).get("cached"))


class _Prompt(msgspec.Struct):
    provider: str | None = None
    label: str | None = None
    raw: str | None = None
    metrics: Object | None = None


class _Summary(msgspec.Struct):
    prompts: list[_Prompt] = []
    results: list[_Row] = []
    timestamp: str | None = None


_REMARKS: dict[str, Callable[[_Row], bool]] = {
    "an error in place of an answer, and no score": lambda row: row.is_error,
    "a grader's error, and no score": lambda row: row.grader_broke,
    "no assertion, and no score, though promptfoo counts a pass": lambda row: row.is_unchecked,
    "a cached answer, and no latency, cost or tokens": lambda row: row.is_cached,
    "no testCase, so repeats cannot be recognised and would inflate n": lambda r: not r.test_case,
}


def recognises(file: LogFile) -> bool:
    """Tell whether a file is promptfoo's output, of any version."""
    match file.document:
        case {"results": {"version": _, "results": _}}:
            return True
    return _has_rows(file)


def read(file: LogFile) -> list[Run]:
    """Return one run for each pair of a prompt and a provider."""
    if _has_rows(file):
        return _read_lines(file)
    source = file.source
    stated = shaped(shaped(file.document, Object, source).get("results"), Object, source)
    if (version := shaped(stated.get("version"), int, source)) != 3:
        raise InputError(
            f"{source} is in version {version} of promptfoo's format, and only version 3 is read."
            " Write it again with a current promptfoo."
        )
    summary = shaped(stated, _Summary, source)
    return _runs(summary.results, dict(enumerate(summary.prompts)), source, summary.timestamp or "")


def _has_rows(file: LogFile) -> bool:
    return {"testIdx", "promptIdx", "success", "provider"} <= (file.first_record or {}).keys()


def _read_lines(file: LogFile) -> list[Run]:
    """Return the runs in JSON Lines output, where only the rows name prompts and providers."""
    lines = ((line, f"{file.path}, line {number}") for number, line in file.lines())
    rows = [shaped(parse_document(line, where), _Row, where) for line, where in lines]
    prompts = {
        row.prompt_idx: _Prompt(
            str(row.provider.get("label") or row.provider.get("id") or ""),
            str(row.prompt.get("label") or ""),
        )
        for row in rows
    }
    return _runs(rows, dict(sorted(prompts.items())), str(file.path), "")


def _runs(rows: list[_Row], prompts: dict[int, _Prompt], source: str, time: str) -> list[Run]:
    _check(rows, prompts, source)
    rows = sorted(rows, key=lambda row: (row.test_idx, row.prompt_idx))
    metrics = sorted({name for row in rows for name in row.named_scores or ()})
    marks = _marks(rows, source)
    conversations = _conversations(rows, prompts)
    columns = {
        column: [_attempt(row, metrics, marks, conversations) for row in own]
        for column, own in grouped(rows, lambda row: row.prompt_idx).items()
    }
    counts = {what: sum(map(applies, rows)) for what, applies in _REMARKS.items()}
    notes = tuple(f"{source} has {counted(n, 'result')} with {k}." for k, n in counts.items() if n)
    if any(row.repeat_group_id is None and _is_redacted(row.variables) for row in rows):
        notes += (f"{source} has redacted variables. Equal prompts are taken for repeats.",)
    elif any(row.test_idx in marks and row.repeat_group_id is None for row in rows):
        notes += (f"{source} has tests with no variables. Equal prompts are taken for repeats.",)
    if idle := len(prompts) - len(columns):
        notes += (f"{source} has {counted(idle, 'prompt')} with no results, left out here.",)
    labels = {
        column: " ".join(filter(None, [prompt.provider, _short(prompt.label or "")]))
        for column, prompt in prompts.items()
    }
    uses = Counter(labels.values())
    return [
        Run(
            source=source,
            names=(label, f"column {column + 1}" if uses[label] > 1 else "", time),
            task="promptfoo",
            attempts=columns[column],
            headlines=_headlines(prompts[column].metrics or {}, columns[column]),
            clusters=(_CONVERSATION,) if conversations else (),
            notes=notes,
        )
        for column, label in labels.items()
        if column in columns
    ]


def _check(rows: list[_Row], prompts: dict[int, _Prompt], source: str) -> None:
    if not rows:
        raise InputError(f"{source} has no results. Finish the run, or leave the file out.")
    for (test, column), count in Counter((row.test_idx, row.prompt_idx) for row in rows).items():
        if count > 1 or column not in prompts:
            fault = "there are two results" if count > 1 else "there is no such prompt"
            raise InputError(
                f"{source}, test {test}, prompt {column}: {fault}. Write it again, to a new file."
            )
    answered = [row for row in rows if not row.is_error]
    if not answered:
        raise InputError(f"{source} has no scores: every call ended in an error. Run it again.")
    if all(row.is_unchecked for row in answered):
        raise InputError(f"{source} has no scores: its tests have no assertions. Add some.")


def _conversations(rows: list[_Row], prompts: dict[int, _Prompt]) -> dict[int, object]:
    """Return the conversation of each test that is a turn of one."""
    has_history = any("_conversation" in f"{each.raw} {each.label}" for each in prompts.values())
    has_history |= any("_conversation" in (row.vars or {}) for row in rows)
    conversations = {}
    for row in rows:
        name = (row.test.metadata or {}).get(_CONVERSATION)
        if has_history and not (row.test.options or {}).get("disableConversationVar"):
            # The tests that name no conversation all share one history.
            conversations[row.test_idx] = "(unnamed)" if name is None else name
        # promptfoo names one for every scenario, whether or not a prompt shows earlier turns.
        elif name is not None and not str(name).startswith("__scenario_"):
            conversations[row.test_idx] = name
    return conversations


def _is_redacted(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(_is_redacted, value.values() if isinstance(value, dict) else value))
    return value == _REDACTED


def _marks(rows: list[_Row], source: str) -> dict[int, object]:
    """Return what tells apart tests with stripped or redacted variables, and unites repeats."""
    bare = [r for r in rows if r.test_case and (not r.variables or _is_redacted(r.variables))]
    tests = [own[0] for own in grouped(bare, lambda row: row.test_idx).values()]
    marks: dict[int, object] = {}
    for alike in grouped(tests, _content).values():
        if len(alike) == 1:
            continue
        own = {row.test_idx: row.prompt.get("raw") for row in alike}
        if all(row.repeat_group_id is not None for row in alike):
            own = {row.test_idx: row.repeat_group_id for row in alike}
        elif alike[0].variables and any(_REDACTED in str(raw) for raw in own.values()):
            raise InputError(
                f"{source} has redacted variables and prompts, so tests cannot be told from "
                "repeats. Give each test a short variable of its own, such as an id."
            )
        elif _STRIPPED in own.values():
            raise InputError(
                f"{source} has neither variables nor prompts, so tests cannot be told from "
                "repeats. Write it again without PROMPTFOO_STRIP_TEST_VARS or "
                "PROMPTFOO_STRIP_PROMPT_TEXT."
            )
        if len(set(map(digest, own.values()))) > 1:
            marks |= own
    return marks


def _content(row: _Row, *marks: object) -> str:
    """Fingerprint a test. Each repeat has a testIdx of its own, so that cannot name it."""
    given = [mark for mark in marks if mark is not None]
    return digest([row.variables, row.test.assertions or [], *given])


def _attempt(
    row: _Row, metrics: list[str], marks: dict[int, object], conversations: dict[int, object]
) -> Attempt:
    variables, conversation = row.variables, conversations.get(row.test_idx)
    content = _content(row, marks.get(row.test_idx), conversation)
    metadata = variables | (row.test.metadata or {})
    start = " ".join(str(next(iter(variables.values()), "test")).split())[:24]
    scores = {"success": row.success, "score": row.score}
    scores |= {f"namedScores.{name}": (row.named_scores or {}).get(name) for name in metrics}
    unscored = row.is_error or row.grader_broke or row.is_unchecked
    return Attempt(
        id=f"{start}~{content}" if row.test_case else f"test {row.test_idx}",
        scores={key: None if unscored else as_score(value) for key, value in scores.items()},
        content=content,
        metadata=metadata | {_CONVERSATION: conversation} if conversations else metadata,
        missing="drop" if row.is_unchecked else None,
        grading={("grader", None): _grader(row), ("threshold", "success"): str(row.test.threshold)},
        **({} if row.is_error or row.is_cached else _usage(row)),
    )


def _usage(row: _Row) -> Object:
    """Return what the provider's call used. The row's own tokenUsage has the graders' too."""
    response, milliseconds = row.response or {}, finite(row.latency_ms)
    counts, cost = response.get("tokenUsage"), finite(response.get("cost"))
    return {
        "latency": None if milliseconds is None else milliseconds / 1000,
        # promptfoo writes a row's cost as 0 where the provider gave none.
        "cost": (finite(row.cost) or None) if cost is None else cost,
        "tokens": (finite(counts.get("total")) or None) if isinstance(counts, dict) else None,
    }


def _grader(row: _Row) -> str:
    """Name the provider that grades a test, without its settings, which may hold a key."""
    provider = (row.test.options or {}).get("provider") or "the default"
    return str(provider.get("id", digest(provider)) if isinstance(provider, dict) else provider)


def _short(label: str) -> str:
    """Shorten a label, which is the whole prompt unless the user gave one."""
    line = " ".join(label.split())
    return line if len(line) <= 60 else f"{line[:40]}~{digest(label)[:6]}"


def _headlines(stated: Object, attempts: list[Attempt]) -> dict[tuple[str, str | None], float]:
    """Return promptfoo's means over rows, unless errors or uneven repeats make ours differ."""
    repeats = set(Counter(attempt.id for attempt in attempts).values())
    if len(repeats) > 1 or any(attempt.scores["success"] is None for attempt in attempts):
        return {}
    passes, failures = finite(stated.get("testPassCount")), finite(stated.get("testFailCount"))
    if passes is None or failures is None or (rows := passes + failures) <= 0:
        return {}
    sums = {"success": passes, "score": finite(stated.get("score"))}
    return {(metric, None): total / rows for metric, total in sums.items() if total is not None}
