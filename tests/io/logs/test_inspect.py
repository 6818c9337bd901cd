import json
import struct
import zipfile
import zlib

import numpy as np
import pytest
import zstandard
from reshaping import log_file, refusals

import rademacher as rd
from rademacher.core.errors import InputError
from rademacher.io.logs import archives, documents
from rademacher.io.logs.formats import inspect_ai
from rademacher.io.logs.log_file import LogFile


def sample(key, value, epoch=1, **more):
    scores = {"match": {"value": value}}
    base = {"id": key, "epoch": epoch, "input": f"q{key}", "target": "yes", "metadata": {}}
    return base | {"scores": scores} | more


def log(samples, prompt="Be brief.", reducers=None, **more):
    return {
        "version": 2,
        "status": "success",
        "eval": {"task": "sums", "model": "toy", "config": {"epochs_reducer": reducers}},
        "plan": {"steps": [{"solver": "system_message", "params": {"template": prompt}}]},
        "samples": samples,
    } | more


def run_of(document):
    (run,) = inspect_ai.read(log_file(document, "log.json"))
    return run


def scores(run, metric="match"):
    return [attempt.scores[metric] for attempt in run.attempts]


def saved(path, document):
    path.write_text(json.dumps(document))
    return path


def deflated(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, value in members.items():
            archive.writestr(name, json.dumps(value))
    return path


def in_two_frames(path, members, stated_size=None):
    """Write a Zstandard zip by hand, as zipfile cannot before Python 3.14."""
    body = directory = b""
    for name, value in members.items():
        raw = json.dumps(value).encode()
        packed = zstandard.compress(raw[:9]) + zstandard.compress(raw[9:])
        sizes = (len(packed), stated_size or len(raw), len(name), 0)
        fields = struct.pack("<5H3I2H", 63, 0, 93, 0, 33, zlib.crc32(raw), *sizes)
        place = struct.pack("<3H2I", 0, 0, 0, 0, len(body))
        directory += b"PK\1\2\x3f\0" + fields + place + name.encode()
        body += b"PK\3\4" + fields + name.encode() + packed
    end = struct.pack("<4H2IH", 0, 0, len(members), len(members), len(directory), len(body), 0)
    path.write_bytes(body + directory + b"PK\5\6" + end)
    return path


def members(samples):
    return {"header.json": log(None), "summaries.json": samples}


@pytest.mark.parametrize(
    ("name", "n", "mean"),
    [
        ("2025-02-11T15-18-04-05-00_popularity_mj7khqpMM4GBCfVQozKgzB.eval", 10, 0.8),
        ("log_streaming.eval", 2, 0.75),
        ("data_arc_qwen.json", 3, 1 / 3),
        ("data_arc_sonnet.json", 5, 1.0),
    ],
)
def test_real_logs(shared, name, n, mean):
    values = rd.read(shared(f"data/inspect/{name}")).values
    assert values.shape == (n, 1)
    assert values.mean() == pytest.approx(mean)


def test_real_epochs_are_averaged(shared):
    assert rd.read(shared("data/inspect/log_streaming.eval")).values.tolist() == [[0.5], [1.0]]


def test_real_log_without_scores(shared):
    path = shared("data/inspect/2025-02-11T15-17-00-05-00_popularity_dPiJifoWeEQBrfWsAopzWr.eval")
    with pytest.raises(InputError, match=r"dPiJ.*has no scores"):
        rd.read(path)


def test_real_logs_that_overlap_in_part(shared, tmp_path):
    for name in ("data_arc_qwen.json", "data_arc_sonnet.json"):
        (tmp_path / name).write_bytes(shared(f"data/inspect/{name}").read_bytes())
    with pytest.raises(InputError, match="missing"):
        rd.read(tmp_path)
    values = rd.read(tmp_path, missing="drop").values
    assert values.shape == (3, 2)
    assert sorted(values.mean(axis=0)) == pytest.approx([1 / 3, 1])


def test_values_are_converted_as_inspect_does_or_kept_raw():
    given = ["C", "P", "I", "N", True, "YES", "false", "0.25", 7, np.nan, "c", "maybe", [1, 0]]
    run = run_of(log([sample(key, value) for key, value in enumerate(given)]))
    assert scores(run) == [1, 0.5, 0, 0, 1, 1, 0, 0.25, 7, None, "c", "maybe", [1, 0]]


def test_crashed_and_unlogged_samples_stay_as_unscored():
    document = log([sample(1, "C"), sample(2, None, scores=None, error="boom")])
    document["eval"]["dataset"] = {"sample_ids": [1, 2, 3]}
    assert scores(run_of(document)) == [1, None, None]


def test_last_record_wins():
    run = run_of(log([sample(1, "I"), sample(1, "P", epoch=2), sample(1, "C")]))
    assert scores(run) == [1, 0.5]


def test_dictionary_scores_are_metrics_with_headlines():
    result = {"name": "tone", "scorer": "match", "metrics": {"mean": {"value": 1}}}
    samples = [sample(1, {"tone": "C", "facts": 0.5}), sample(2, {"tone": None, "facts": 0})]
    run = run_of(log([*samples, sample(3, np.nan)], results={"scores": [result]}))
    assert scores(run, "match.tone") == [1, None, None]
    assert scores(run, "match.facts") == [0.5, 0, None]
    assert run.headlines == {("match.tone", None): 1}


def test_other_reducers_follow_the_log(tmp_path):
    samples = [sample(1, "C"), sample(1, "I", 2), sample(2, "I"), sample(2, "I", 2)]
    assert list(run_of(log(samples, reducers=["max"])).unusable) == ["match/max"]
    best = [{"sample_id": 1, "value": "C"}, {"sample_id": 2, "value": "I"}]
    reductions = [{"scorer": "match", "reducer": "max", "samples": best}]
    path = saved(tmp_path / "a.json", log(samples, reducers=["mean", "max"], reductions=reductions))
    assert rd.read(path, metric="match/max").values.tolist() == [[1], [0]]
    assert rd.read(path, metric="match").values.tolist() == [[0.5], [0]]


def test_two_prompts_on_one_model_are_two_candidates(tmp_path):
    saved(tmp_path / "a.json", log([sample(1, "C"), sample(2, "C")], prompt="Be brief."))
    saved(tmp_path / "b.json", log([sample(1, "C"), sample(2, "I")], prompt="Reason first."))
    brief, reasoning = sorted(rd.read(tmp_path).names)
    assert "Be brief." in brief
    assert "Reason first." in reasoning


def test_content_ignores_message_ids_and_system_prompts_but_not_the_question():
    messages = [{"role": "system", "content": "Hi"}, {"id": "x", "role": "user", "content": "q1"}]
    inputs = ["q1", messages, "another"]
    plain, chat, other = run_of(log([sample(k, 1, input=x) for k, x in enumerate(inputs)])).attempts
    assert plain.content == chat.content != other.content


def test_shortened_metadata_is_read_from_the_full_sample(tmp_path):
    summary = sample(1, "C", metadata={"topic": "long..."}, total_time=1.5)
    full = {"samples/1_epoch_1.json": summary | {"metadata": {"topic": "long division"}}}
    (run,) = inspect_ai.read(LogFile(deflated(tmp_path / "a.eval", members([summary]) | full)))
    assert run.attempts[0].metadata == {"topic": "long division"}
    assert run.attempts[0].latency == 1.5


def test_zstandard_member_in_two_frames(tmp_path):
    path = in_two_frames(tmp_path / "a.eval", {"header.json": {"status": "success"}})
    with path.open("rb") as file:
        assert archives.Archive(file, "a.eval").load("header.json") == {"status": "success"}
    in_two_frames(path, members([sample(1, "C"), sample(2, "I")]))
    assert rd.read(path).values.tolist() == [[1], [0]]


@pytest.mark.parametrize("status", ["started", "cancelled", "error"])
def test_unfinished_run(tmp_path, status):
    with pytest.raises(InputError, match=rf"a\.json is an unfinished run.*{status}"):
        rd.read(saved(tmp_path / "a.json", log([sample(1, "C")], status=status)))


def test_archive_with_only_a_journal(tmp_path):
    with pytest.raises(InputError, match=r"a\.eval is an unfinished run"):
        rd.read(deflated(tmp_path / "a.eval", {"_journal/start.json": {}}))


@pytest.mark.parametrize(
    ("name", "write"), [("a.json", saved), ("a.eval", deflated), ("a.eval", in_two_frames)]
)
def test_truncated_log(tmp_path, name, write):
    samples = [sample(1, "C")]
    path = write(tmp_path / name, log(samples) if write is saved else members(samples))
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match=f"{name} is truncated"):
        rd.read(path)


@pytest.mark.parametrize("write", [deflated, in_two_frames])
def test_a_damaged_byte_is_refused_or_harmless(tmp_path, write):
    path = write(tmp_path / "a.eval", members([sample(1, "C"), sample(2, "I")]))
    whole = path.read_bytes()
    outcomes = set()
    for at, byte in enumerate(whole):
        path.write_bytes(whole[:at] + bytes([byte ^ 0x81]) + whole[at + 1 :])
        try:
            outcomes.add(tuple(scores(*inspect_ai.read(LogFile(path)))))
        except InputError:
            outcomes.add("refused")
    assert outcomes == {(1, 0), "refused"}


def test_member_larger_than_it_states(tmp_path):
    path = in_two_frames(tmp_path / "a.eval", {"header.json": " " * 5_000_000}, stated_size=10)
    with pytest.raises(InputError, match=r"a\.eval.*not the one stated"):
        inspect_ai.read(LogFile(path))


@pytest.mark.parametrize(("module", "limit"), [(documents, "LARGEST"), (archives, "MOST_UNPACKED")])
def test_limits_of_size(tmp_path, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 1000)
    path = deflated(tmp_path / "a.eval", members([sample(key, "C") for key in range(50)]))
    with pytest.raises(InputError, match=r"a\.eval.*more than 1,000 bytes"):
        inspect_ai.read(LogFile(path))


@pytest.mark.parametrize("depth", [documents.DEEPEST + 1, 100_000])
def test_limit_of_nesting(tmp_path, depth):
    path = tmp_path / "a.json"
    path.write_text("[" * documents.DEEPEST + "]" * documents.DEEPEST)
    assert isinstance(documents.load_json(path), list)
    path.write_text("[" * depth + "]" * depth)
    with pytest.raises(InputError, match=r"a\.json is nested (more than 200 deep|too deeply)"):
        documents.load_json(path)


def test_any_shape_is_read_or_refused_by_name():
    chat = [{"role": "user", "content": [{"type": "text", "text": "q"}]}]
    result = {"name": "match", "scorer": "match", "metrics": {"accuracy": {"value": 1}}}
    inner = {"name": "accuracy", "params": {"cluster": "passage"}}
    params = {"metric": inner, "group_key": "subject", "all": "groups"}
    result["metrics"]["all"] = {"name": "all", "params": params}
    stopping = {"early_stops": [{"id": 2, "epoch": 1}]}
    reduction = {"scorer": "match", "reducer": "max", "samples": [{"sample_id": 1, "value": 1}]}
    document = log(
        [sample(1, "C", input=chat, total_time=1)],
        reducers=["mean", "max"],
        results={"scores": [result], "headline": {"score": "match"}, "early_stopping": stopping},
        reductions=[reduction],
    )
    document["eval"] |= {"dataset": {"samples": 9}, "shards": {"ledger": [{"shard": "0"}]}}
    messages = refusals(inspect_ai, document)
    assert messages
    assert all("odd.json" in message for message in messages)


@pytest.mark.parametrize(
    ("second", "best"),
    [
        ([sample(2, "C", 2)], 1),
        ([sample(2, np.nan, 2)], 0),
        ([sample(2, None, 2, scores=None, error="boom")], 0),
        ([], 0),
    ],
)
def test_a_reducer_does_not_hide_an_unscored_epoch(tmp_path, second, best):
    reduced = [{"sample_id": key, "value": "C"} for key in (1, 2)]
    reductions = [{"scorer": "match", "reducer": "min", "samples": reduced}]
    samples = [sample(1, "C"), sample(1, "C", 2), sample(2, "C"), *second]
    path = saved(tmp_path / "a.json", log(samples, reducers=["min"], reductions=reductions))
    found = rd.read(path, missing="worst")
    assert found.values.tolist() == [[1], [best]]
    assert (found.best_case is None) == bool(best)


@pytest.mark.parametrize(
    "scorers",
    [
        [{"name": "match"}, {"name": "match"}],
        [{"name": "package/match"}, {"name": "includes"}],
        [{"name": "includes", "score_name": "match"}, {"name": "exact", "score_name": "other"}],
    ],
)
def test_a_score_is_checked_against_its_own_scorer(tmp_path, scorers):
    def changes(place):
        document = log([sample(1, "C")])
        document["eval"]["scorers"] = own = [dict(each) for each in scorers]
        old = saved(tmp_path / "old.json", document)
        own[place]["options"] = {"location": "any"}
        new = saved(tmp_path / "new.json", document)
        return rd.compare(old, new, margin=0.1, allow_changes=True).scoring_changes

    assert "location=any" in changes(0)[0]
    assert not changes(1)


def test_a_letter_stands_for_its_choice():
    keys = [(["x", "y"], "A"), (["y", "x"], "B"), (["x", "y"], "B"), (None, "A"), (None, "B")]
    samples = [
        sample(k, 1, input="q", choices=own, target=key) for k, (own, key) in enumerate(keys)
    ]
    first, shuffled, *others = (each.content for each in run_of(log(samples)).attempts)
    assert first == shuffled
    assert len({first, *others}) == 4
