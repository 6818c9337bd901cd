"""Whatever a file holds, reading gives scores or an InputError."""

import faulthandler
import io
import json
import random
import re
import sys
import zipfile
from collections import Counter

import numpy as np
import polars as pl
import pytest
import xlsxwriter

import rademacher as rd

TRIALS = 50
PATIENCE_SECONDS = 120
LM_EVAL = "samples_sums_2030-01-01T10-00-00.000001.jsonl"
FRAME = pl.DataFrame({"id": list("wxyz"), "a": [1, 0, 1, 1], "b": [0.5, 0.25, 1.0, 0.0]})
MARKS = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"',;|.%-{}[]<>\\\x85\xa0\xff"),
    *(b"\xef\xbb\xbf", b"\xff\xfe", b"PAR1", b"PK\3\4", b"\xd0\xcf\x11\xe0", b'{"', b"\\ud800"),
]
ODD_VALUES = [
    *(b"", b"0", b"-1", b"1e999", b"NaN", b"null", b"true", b"[]", b"[[1]]", b"{}", b'{"a":1}'),
    *(b'""', b'"id"', b'"\\ud800"', b'"\\u0000"', b"9" * 30, b"9" * 400, b"9" * 5000),
    *("²".encode(), '"²"'.encode(), '"٣"'.encode(), b'"1,5"', b"1e-999%"),
]
TOKEN = re.compile(rb'"[^"]*"|[\w.]+')


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def unzipped(raw):
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def workbook(far_cell=None):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([FRAME.columns, *FRAME.rows()]):
            sheet.write_row(at, 0, row)
        if far_cell is not None:
            sheet.write("XFD1048576", far_cell, book.add_format({"bold": True}))
    # These members are never read, and one holds the time of writing.
    return zipped(
        {n: v for n, v in unzipped(file.getvalue()).items() if not re.search("docProps|theme", n)}
    )


def parquet():
    file = io.BytesIO()
    FRAME.write_parquet(file, metadata={"pandas": '{"index_columns": ["id"]}'})
    return file.getvalue()


def valid_files():
    header = {"version": 2, "status": "success", "eval": {"task": "sums", "model": "toy"}}
    samples = [
        {"id": i, "epoch": 1, "input": f"q{i}", "scores": {"match": {"value": "CI"[i % 2]}}}
        for i in range(4)
    ]
    harness = {"filtered_resps": ["2"], "filter": "none", "metrics": ["acc"]}
    tests = [
        {"testIdx": i, "promptIdx": 0, "vars": {"q": i}, "success": True, "score": 1}
        for i in range(4)
    ]
    metric = {"name": "Bias", "score": 0.1, "threshold": 0.5, "success": True}
    cases = [{"input": f"q{i}", "success": i < 3, "metricsData": [metric]} for i in range(4)]
    prompts = [{"label": "terse", "provider": "small"}]
    return {
        "wide.csv": FRAME.write_csv().encode(),
        "long.csv": FRAME.unpivot(index="id", variable_name="model", value_name="score")
        .write_csv()
        .encode(),
        "regional.csv": FRAME.write_csv(separator=";").replace(".", ",").encode("utf-16"),
        "wide.tsv": FRAME.write_csv(separator="\t").encode(),
        "wide.jsonl": json_lines(FRAME.to_dicts()),
        "wide.xlsx": workbook(),
        "wide.parquet": parquet(),
        "inspect.json": json_lines([header | {"samples": samples}]),
        "inspect.eval": zipped(
            {"header.json": json.dumps(header), "summaries.json": json.dumps(samples)}
        ),
        "promptfoo.json": json_lines(
            [{"evalId": "e", "results": {"version": 3, "prompts": prompts, "results": tests}}]
        ),
        "deepeval.json": json_lines([{"testCases": cases, "conversationalTestCases": []}]),
        "swebench.json": json_lines([{"resolved": list("wx"), "instance_ids": list("wxyz")}]),
        LM_EVAL: json_lines(
            {"doc_id": i, "doc": {"q": i}, "acc": i % 2} | harness for i in range(4)
        ),
    }


VALID = valid_files()
OPTIONS = {
    "long.csv": {"candidate": "model", "score": "score"},
    "promptfoo.json": {"metric": "success"},
}
SCORES = dict.fromkeys(VALID, FRAME.drop("id").to_numpy().tolist()) | {
    "inspect.json": [[1], [0], [1], [0]],
    "inspect.eval": [[1], [0], [1], [0]],
    "promptfoo.json": [[1], [1], [1], [1]],
    "deepeval.json": [[1], [1], [1], [0]],
    "swebench.json": [[1], [1], [0], [0]],
    LM_EVAL: [[0], [1], [0], [1]],
}


def noise(raw, rng):
    if rng.random() < 0.3:
        return rng.choice(MARKS) + rng.randbytes(rng.randrange(200))
    return b"".join(rng.choices([*MARKS, *ODD_VALUES, *VALID.values()], k=rng.randrange(6)))


def truncated(raw, rng):
    at = rng.randrange(len(raw))
    return rng.choice([raw[:at], raw[at:]])


def spliced(raw, rng):
    at = rng.randrange(len(raw))
    patch = rng.choice([rng.randbytes(1), rng.choice(MARKS), b""])
    return raw[:at] + patch + raw[at + rng.choice([0, 1, 1, 1, 8]) :]


def with_odd_value(raw, rng):
    """Replace one word or number, or every copy of it. In an archive, do so inside a member."""
    if raw.startswith(b"PK"):
        members = unzipped(raw)
        name = rng.choice(sorted(members))
        return zipped(members | {name: with_odd_value(members[name], rng)})
    token, value = rng.choice(list(TOKEN.finditer(raw))), rng.choice(ODD_VALUES)
    if rng.random() < 0.3:
        return TOKEN.sub(lambda other: value if other[0] == token[0] else other[0], raw)
    return raw[: token.start()] + value + raw[token.end() :]


@pytest.fixture(autouse=True)
def watchdog():
    """End the run on a hang, even one inside a compiled library."""
    faulthandler.dump_traceback_later(PATIENCE_SECONDS, exit=True, file=sys.__stderr__)
    yield
    faulthandler.cancel_dump_traceback_later()


@pytest.mark.parametrize("name", VALID)
def test_the_undamaged_file_is_read(read, name):
    assert read(VALID[name], name, **OPTIONS.get(name, {})).values.tolist() == SCORES[name]


@pytest.mark.parametrize("damage", [noise, truncated, spliced, with_odd_value])
@pytest.mark.parametrize("name", VALID)
def test_any_bytes_are_read_or_refused(read, name, damage):
    rng = random.Random(f"{name} {damage.__name__}")
    refused = 0
    for _ in range(TRIALS):
        try:
            scores = read(damage(VALID[name], rng), name, **OPTIONS.get(name, {}))
        except rd.InputError:
            refused += 1
        else:
            assert scores.values.shape == (scores.n, len(set(scores.names)))
            if damage is truncated:
                # A cut can lose scores or shorten one number, but it invents nothing else.
                whole = Counter(np.ravel(SCORES[name]).tolist())
                assert (Counter(scores.values.ravel().tolist()) - whole).total() <= 1
    assert refused, "the damage was too slight to test anything"


@pytest.mark.parametrize("value", ODD_VALUES, ids=lambda value: repr(value[:12]))
@pytest.mark.parametrize("name", ["wide.csv", "long.csv", "wide.tsv", "wide.jsonl"])
def test_an_odd_score_is_refused_unless_it_means_a_score(read, name, value):
    raw, options = VALID[name].replace(b"0.25", value), OPTIONS.get(name, {})
    meanings = {b"0": 0, b"true": 1} | ({} if name == "wide.jsonl" else {b"1e-999%": 0})
    if value in meanings:
        expected = [[1, 0.5], [0, meanings[value]], [1, 1], [1, 0]]
        assert read(raw, name, **options).values.tolist() == expected
    else:
        with pytest.raises(rd.InputError):
            read(raw, name, **options)


def test_a_far_stray_cell_is_refused_before_it_is_allocated(read):
    with pytest.raises(rd.InputError, match=r"column XFD and row 1,048,576.*stray"):
        read(workbook(far_cell="x"), "wide.xlsx")


def test_a_far_cell_that_is_only_formatted_is_harmless(read):
    assert read(workbook(far_cell=""), "wide.xlsx").n == 4
