import json

import pytest
from reshaping import log_file, refusals

import rademacher as rd
from rademacher.core.errors import InputError
from rademacher.io.logs.formats import promptfoo
from rademacher.io.logs.log_file import LogFile


def row(test, prompt, question, passed, /, **more):
    return {
        "testIdx": test,
        "promptIdx": prompt,
        "promptId": "shared by both providers",
        "vars": {"q": question},
        "testCase": {"vars": {"q": question}, "assert": [{"type": "equals", "value": "4"}]},
        "success": passed,
        "score": 1 if passed else 0.5,
        "failureReason": 0 if passed else 1,
        "error": None if passed else "Expected 4",
        "latencyMs": 400,
        "response": {"cached": False},
    } | more


def output(rows, providers=("small",), version=3, **stated):
    prompts = [{"label": "terse", "provider": name, "metrics": stated} for name in providers]
    return {"evalId": "e", "results": {"version": version, "prompts": prompts, "results": rows}}


def runs_of(document):
    return promptfoo.read(log_file(document, "out.json"))


@pytest.fixture
def read(tmp_path):
    def call(document, **options):
        (tmp_path / "out.json").write_text(json.dumps(document))
        return rd.read(tmp_path / "out.json", **{"metric": "success"} | options)

    return call


def test_real_ragged_output(shared):
    path = shared("data/promptfoo/ragged_v3.json")
    runs = promptfoo.read(LogFile(path))
    attempts = [attempt for run in runs for attempt in run.attempts]
    assert len({run.names[0] for run in runs}) == 8
    assert len({attempt.id for attempt in attempts}) == 8
    assert [(a.scores["success"], a.scores["score"]) for a in attempts] == [(0, 0)] * 30
    with pytest.raises(InputError, match="34 gaps"):
        rd.read(path, metric="success")


def test_a_candidate_is_a_prompt_and_a_provider(read):
    rows = [row(t, p, f"q{t}", p == 1) for t in (1, 0) for p in (1, 0)]
    scores = read(output(rows, ("small", "large")))
    means = dict(zip(scores.names, scores.values.mean(axis=0), strict=True))
    assert means == {"small terse": 0, "large terse": 1}


def test_repeats_do_not_inflate_n(read):
    rows = [row(t, 0, "ab"[t // 3], t < 4) for t in range(6)]
    values = read(output(rows, testPassCount=4, testFailCount=2, score=5)).values
    assert values.ravel() == pytest.approx([1, 1 / 3])


def test_ids_follow_content_and_not_position():
    other = {"vars": {"q": "a"}, "assert": [{"type": "is-json"}]}
    (first,) = runs_of(output([row(0, 0, "a", True), row(1, 0, "a", True, testCase=other)]))
    (second,) = runs_of(output([row(7, 0, "a", True)]))
    assert second.attempts[0].id == first.attempts[0].id != first.attempts[1].id


def test_holes_need_a_decision(read):
    rows = [row(t, p, f"q{t}", True) for t in range(3) for p in range(2)][:-1]
    with pytest.raises(InputError, match="1 gap"):
        read(output(rows, ("small", "large")))
    assert read(output(rows, ("small", "large")), missing="drop").values.shape == (2, 2)


def test_outages_are_unscored_and_cached_answers_have_no_latency():
    rows = [
        row(0, 0, "a", False),
        row(1, 0, "b", False, failureReason=2),
        row(2, 0, "c", True, response={"cached": True}),
    ]
    (run,) = runs_of(output(rows))
    assert [attempt.scores["score"] for attempt in run.attempts] == [0.5, None, 1]
    assert [attempt.latency for attempt in run.attempts] == [0.4, None, None]


def test_headlines_are_the_stated_ones():
    (run,) = runs_of(output([row(0, 0, "a", True)], testPassCount=1, testFailCount=3, score=2))
    assert run.headlines == {("success", None): 0.25, ("score", None): 0.5}


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (output([row(0, 0, "a", True)], version=2), "version 2"),
        (output([]), "no results"),
        (output([row(0, 0, "a", False, failureReason=2)]), "every call ended in an error"),
        (output([row(0, 0, "a", True, gradingResult={"reason": "No assertions"})]), "assertions"),
        (output([row(0, 1, "a", True)]), "no such prompt"),
        (output([row(0, 0, "a", True)] * 2), "two results"),
    ],
)
def test_refusals(read, document, message):
    with pytest.raises(InputError, match=rf"out\.json.*{message}"):
        read(document)


def test_any_shape_is_read_or_refused_by_name():
    rows = [row(0, 0, "a", True, namedScores={"tone": 1}), row(1, 0, "b", False)]
    messages = refusals(promptfoo, output(rows, testPassCount=1, testFailCount=1, score=1.5))
    assert messages
    assert all("odd.json" in message for message in messages)


def test_a_graders_error_is_a_gap(read):
    grading = {"componentResults": [{"metadata": {"graderError": True}}]}
    document = output([row(0, 0, "a", True), row(1, 0, "b", False, gradingResult=grading)])
    with pytest.raises(InputError, match="score is missing"):
        read(document)
    scores = read(document, missing="drop")
    assert scores.values.tolist() == [[1]]
    assert "grader's error" in " ".join(scores.notes)


def test_stripped_variables_neither_merge_tests_nor_split_repeats(read):
    bare = {"vars": {}, "testCase": {"assert": [{"type": "is-json"}]}}
    rows = [row(t, 0, "", t < 3, prompt={"raw": f"q{t // 2}"}, **bare) for t in range(6)]
    assert read(output(rows)).values.ravel().tolist() == [1, 0.5, 0]
    rows = [each | {"prompt": {"raw": "[prompt stripped]"}} for each in rows]
    with pytest.raises(InputError, match="without PROMPTFOO_STRIP_TEST_VARS"):
        read(output(rows))
    rows = [each | {"repeatGroupId": str(each["testIdx"] // 2)} for each in rows]
    assert read(output(rows)).values.ravel().tolist() == [1, 0.5, 0]


def test_json_lines(tmp_path):
    named = [{"provider": {"id": name}, "prompt": {"label": "terse"}} for name in "ab"]
    lines = [json.dumps(row(t, p, f"q{t}", p == 1, **named[p])) for t in (0, 1) for p in (1, 0)]
    (path := tmp_path / "out.jsonl").write_text("\n".join(lines))
    assert promptfoo.recognises(LogFile(path))
    (other := tmp_path / "other.jsonl").write_text('{"success": true}')
    assert not promptfoo.recognises(LogFile(other))
    scores = {
        r.names[0]: [a.scores["success"] for a in r.attempts] for r in promptfoo.read(LogFile(path))
    }
    assert scores == {"a terse": [0, 0], "b terse": [1, 1]}


def altered(rows, **fields):
    """Set fields of each row's test, from lists with one value for each row."""
    for at, each in enumerate(rows):
        each["testCase"] |= {name: values[at] for name, values in fields.items()}
        each["vars"] = each["testCase"]["vars"]
    return rows


def turns(*conversations):
    rows = [row(t, 0, ["Hello", "Go on"][t % 2], t < 3) for t in range(len(conversations))]
    return altered(rows, metadata=[{"conversationId": name} for name in conversations])


def test_a_conversation_counts_once(read):
    scores = read(output(turns("a", "a", "b", "b")))
    assert (scores.values.ravel().tolist(), scores.grouped_by) == ([1, 0.5], "conversationId")
    assert read(output(turns("a", "a", "b", "b")), allow_repeats=True).n == 4


def test_tests_outside_a_conversation_stand_alone(read):
    assert read(output(turns("a", "a", None, None)), group="conversationId").n == 3


@pytest.mark.parametrize("name", [None, "__scenario_0__"])
def test_unnamed_turns_are_related_only_if_a_prompt_shows_the_history(read, name):
    document = output(turns(name, name))
    assert read(document).n == 2
    document["results"]["prompts"][0]["raw"] = "{% for turn in _conversation %}"
    assert read(document).n == 1


def test_tests_without_assertions_are_dropped(read):
    unchecked = row(1, 0, "b", True, gradingResult={"reason": "No assertions"})
    scores = read(output([row(0, 0, "a", False), unchecked]))
    assert (scores.values.tolist(), scores.dropped) == ([[0]], 1)
    outage = row(2, 0, "c", False, failureReason=2)
    with pytest.raises(InputError, match="2 gaps"):
        read(output([row(0, 0, "a", False), unchecked, outage]))


@pytest.mark.parametrize("hidden", ["[REDACTED]", [{"data": "[REDACTED]"}]])
def test_redacted_variables_are_told_apart_by_their_prompts(read, hidden):
    def document(*prompts):
        rows = [row(t, 0, "", t < 3, prompt={"raw": raw}) for t, raw in enumerate(prompts)]
        return output(altered(rows, vars=[{"image": hidden}] * len(rows)))

    assert read(document("See x", "See x", "See y", "See y")).values.tolist() == [[1], [0.5]]
    with pytest.raises(InputError, match="short variable of its own"):
        read(document("[REDACTED]", "[REDACTED]"))


def test_a_redacted_variable_beside_an_id_is_harmless(read):
    rows = [row(t, 0, "", True, prompt={"raw": "[REDACTED]"}) for t in range(3)]
    assert read(output(altered(rows, vars=[{"id": t, "x": "[REDACTED]"} for t in range(3)]))).n == 3


@pytest.mark.parametrize("setting", [{"threshold": 0.5}, {"options": {"provider": "lenient"}}])
def test_a_gate_needs_each_test_graded_alike(tmp_path, setting):
    def saved(name, questions, special):
        rows = [row(test, 0, question, True) for test, question in enumerate(questions)]
        for each in rows:
            each["testCase"] |= setting if each["vars"]["q"] in special else {}
        (tmp_path / name).write_text(json.dumps(output(rows)))
        return tmp_path / name

    def changes(questions, special, metric="success", **more):
        runs = saved("old.json", "abc", "a"), saved("new.json", questions, special)
        found = rd.compare(*runs, margin=0.1, metric=metric, allow_changes=True, **more)
        return len(found.scoring_changes)

    assert changes("cba", "a") == 0
    assert changes("abc", "ab") == 1
    assert changes("abc", "ab", "score") == ("options" in setting)
    assert changes("xyz", "x", unpaired=True) == 0
    assert changes("xyz", "xyz", unpaired=True) == 1
