import json

import pytest
from reshaping import read_table

import rademacher as rd
from rademacher.core.errors import InputError

EARLY, LATE = "2030-01-01T10-00-00.000001", "2030-01-02T10-00-00.000001"
TWO_FILTERS = {"strict-match": [1, 0, 0, 0], "flexible-extract": [1, 1, 1, 0]}


def write(folder, scores, *, task="sums_easy", stamp=EARLY, old=False, metric="exact_match"):
    folder.mkdir(exist_ok=True)
    lines = []
    for label, values in scores.items():
        for i, value in enumerate(values):
            doc = {"question": f"{i}+1\u2028?", "topic": ["even", "odd"][i % 2]}
            row = {"doc_id": i, "doc": doc, "resps": [["é"]], "filtered_resps": ["é"]}
            row |= {} if old else {"filter": label, "metrics": [metric], "doc_hash": f"{task}{i}"}
            lines.append(json.dumps(row | {metric: value}, ensure_ascii=False) + "\n")
    path = folder / f"samples_{task}_{stamp}.jsonl"
    path.write_text("".join(lines), encoding="utf-8")
    return path


def write_results(folder, headlines, *, stamp=EARLY, config=None, arguments="", n=4):
    results = {
        "results": {"sums_easy": {"alias": "sums", **headlines}},
        "configs": {"sums_easy": config or {}},
        "versions": {},
        "n-samples": {"sums_easy": {"original": 99, "effective": n}},
        "config": {"model_args": arguments},
        "model_name": "org/tiny",
    }
    (folder / f"results_{stamp}.json").write_text(json.dumps(results, indent=2))


def test_real_logs(shared):
    folder = shared("data/lm_eval")
    for pattern, n in (("*gsm8k*", 3), ("*mmlu*", 9)):
        scores = rd.read(sorted(folder.glob(pattern)))
        assert scores.values.shape == (n, 2)
        assert scores.values.mean(axis=0) == pytest.approx([1 / 3, 2 / 3])
    assert rd.read(folder.glob("*mmlu*"), group="task").values.shape == (3, 2)


@pytest.mark.parametrize(("label", "mean"), [("strict-match", 0.25), ("flexible-extract", 0.75)])
def test_filters_do_not_inflate_n(tmp_path, label, mean):
    write(tmp_path, TWO_FILTERS)
    with pytest.raises(InputError, match=r"'strict-match', 'flexible-extract'. Choose"):
        rd.read(tmp_path)
    scores = rd.read(tmp_path, filter=label)
    assert (scores.values.shape, scores.values.mean()) == ((4, 1), mean)


def test_older_files_take_their_filters_from_the_order_of_rows(tmp_path):
    write(tmp_path, TWO_FILTERS, old=True)
    with pytest.raises(InputError, match="'1', '2'"):
        rd.read(tmp_path)
    assert rd.read(tmp_path, filter="2").values.ravel().tolist() == [1, 1, 1, 0]
    write_results(tmp_path, {"exact_match,strict": 0.25, "exact_match,loose": 0.75})
    assert rd.read(tmp_path, filter="strict").values.ravel().tolist() == [1, 0, 0, 0]


def test_results_name_the_runs_and_check_them(tmp_path):
    for stamp, dtype, stated, n in ((EARLY, "int8", 0.5, 4), (LATE, "half", 0.75, 5)):
        write(tmp_path, {"none": [1, 0, True, False]}, stamp=stamp)
        arguments = f"pretrained=org/tiny,dtype={dtype},api_key=hush{dtype}"
        write_results(tmp_path, {"exact_match,none": stated}, stamp=stamp, arguments=arguments, n=n)
    scores = rd.read(tmp_path)
    assert scores.names == ("org/tiny (dtype=int8)", "org/tiny (dtype=half)")
    _, short, mismatch, _ = scores.notes
    assert "counts 5" in short
    assert f"{LATE}.jsonl states 0.75" in mismatch


@pytest.mark.parametrize(
    ("metric", "value"),
    [("f1", [1, 0]), ("perplexity", -0.5), ("inst_level_acc", [True]), ("m", 1)],
)
def test_metrics_that_are_not_means_are_refused(tmp_path, metric, value):
    write(tmp_path, {"none": [value] * 4}, metric=metric)
    write_results(tmp_path, {}, config={"metric_list": [{"metric": "m", "aggregation": "median"}]})
    with pytest.raises(InputError, match=f"'{metric}'.*must be a mean"):
        rd.read(tmp_path, bounds=(-1, 1))


def test_nan_is_a_gap(tmp_path):
    path = write(tmp_path, {"none": [1, float("nan"), 0]})
    with pytest.raises(InputError, match=r"id '1'.*score is missing"):
        rd.read(path)
    assert rd.read(path, missing="drop").values.ravel().tolist() == [1, 0]


@pytest.mark.parametrize(("size", "problem"), [(-9, "line 4"), (30, "line 1"), (0, "no samples")])
def test_truncated_file(tmp_path, size, problem):
    path = write(tmp_path, {"none": [1, 0, 1, 0]})
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(InputError, match=f"{path.name}.*{problem}"):
        rd.read(tmp_path)


def test_limits(tmp_path, monkeypatch):
    path = write(tmp_path, {"none": [1]})
    with path.open("a") as file:
        file.write('{"doc_id": 1, "resps": ' + "[" * 10**5 + "]" * 10**5 + "}")
    with pytest.raises(InputError, match="line 2 is nested"):
        rd.read(path)
    monkeypatch.setattr("rademacher.io.logs.log_file.LONGEST_LINE", 1000)
    with pytest.raises(InputError, match="line 2 is over the limit"):
        rd.read(path)


def test_a_renamed_file_saved_on_windows(tmp_path):
    raw = write(tmp_path, {"none": [1, 0]}).read_bytes()
    (tmp_path / "mine.txt").write_bytes(b"\xef\xbb\xbf" + raw.replace(b"\n", b"\r\n\r\n"))
    scores = rd.read(tmp_path / "mine.txt")
    assert (scores.names, scores.values.ravel().tolist()) == (("mine",), [1, 0])


def test_folders_and_other_files(tmp_path):
    table, unknown = tmp_path / "table.jsonl", tmp_path / "other.json"
    table.write_text('{"a": 1}\n{"a": 0}\n')
    unknown.write_text('{"what": [1], "version": 2}')
    assert rd.read(table).names == ("a",)
    with pytest.raises(InputError, match="metric cannot be used"):
        rd.read(table, metric="a")
    with pytest.raises(InputError, match=r"other\.json is JSON in an unknown format"):
        rd.read(unknown)
    with pytest.raises(InputError, match="Name ordinary tables one by one"):
        rd.read(tmp_path)
    log = write(tmp_path / "model", {"none": [1, 0]})
    assert "Passed over 2 files" in rd.read(tmp_path).notes[0]
    assert rd.read([tmp_path, log]).names == ("model",)
    with pytest.raises(InputError, match="only logs, or only tables"):
        rd.read([log, table])
    with pytest.raises(InputError, match="cannot be used with evaluation logs"):
        rd.read(log, score="a")


def test_slices_of_logs(tmp_path, cli):
    write(tmp_path, {"none": [1] * 60})
    write(tmp_path, {"none": [0] * 60}, task="sums_hard")
    assert read_table(tmp_path).names[:5] == ("id", "candidate", "task", "score", "latency")
    run = cli("slices", tmp_path, "--score", "score", "--by", "task", "--by", "topic")
    assert run.status == 0
    assert "sums_hard" in run.out
