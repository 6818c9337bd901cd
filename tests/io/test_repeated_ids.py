import json

import numpy as np
import pandas as pd
import pytest

import rademacher as rd
from rademacher.core.errors import InputError
from rademacher.tables import repeats
from rademacher.tables.batch import Batch
from rademacher.tables.frames import as_table
from rademacher.tables.table import Table

COMMANDS = [
    ["slices", "--score", "ok", "--by", "kind"],
    ["threshold", "--score", "risk", "--label", "ok", "--recall", "0.5"],
    ["complexity", "--column", "risk", "--column", "ok", "--draws", "8", "--seed", "0"],
]


def frame(seed=0, n=60, **more):
    rng = np.random.default_rng(seed)
    columns = {
        "kind": rng.choice(list("ab"), n),
        "risk": rng.random(n),
        "ok": rng.integers(2, size=n),
    }
    return pd.DataFrame(columns | more)


def saved(tmp_path, data):
    data.to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


def notes(done):
    assert done.status == 0, done.err
    return " ".join(json.loads(done.out)["notes"])


@pytest.mark.parametrize("command", COMMANDS)
def test_repeats_are_refused_and_each_way_out_works(cli, tmp_path, command):
    data = pd.concat([frame(k, id=range(60), run=f"r{k}") for k in range(2)]).assign(key=range(120))
    call = [command[0], saved(tmp_path, data), *command[1:], "--json"]
    refused = cli(*call)
    said = " ".join((refused.out + refused.err).split())
    assert refused.status != 0
    assert "line 62, column 'id': the id '0' is repeated from line 2 (60 repeats" in said
    assert "Repeats were allowed" in notes(cli(*call, "--allow-repeats"))
    assert "repeat" not in notes(cli(*call, "--id", "key")).replace(str(tmp_path), "")
    assert ("--where" in said) == (cli(*call, "--where", "run=r1").status == 0)


@pytest.mark.parametrize("in_parts", [False, True])
def test_cdf_notes_only_repeats_within_a_group(cli, tmp_path, in_parts):
    data = pd.concat([frame(k, id=range(60), run=f"r{k}") for k in range(2)])
    data.to_parquet(tmp_path / "0.parquet", index=False)
    call = ["cdf", tmp_path if in_parts else tmp_path / "0.parquet", "--column", "risk", "--json"]
    assert "is repeated" in notes(cli(*call))
    assert "is repeated" not in notes(cli(*call, "--by", "run"))
    assert "is repeated" not in notes(cli(*call, "--where", "run=r0"))


def test_complexity_finds_repeats_across_files(cli, tmp_path):
    for k in range(2):
        frame(k, id=range(59 * k, 59 * k + 60)).to_parquet(tmp_path / f"{k}.parquet")
    call = ["complexity", tmp_path, "--draws", "8"]
    assert "the id '59' is repeated" in " ".join(cli(*call).err.split())
    assert "(1 repeat found)" in notes(cli(*call, "--allow-repeats", "--json"))


CASES = {
    "text ids": (frame(question_id=[f"q{i % 50}" for i in range(60)]), 10),
    "long ids": (frame(id=[2**62 + i % 58 for i in range(60)]), 2),
    "ids beside a row key": (frame(row_id=range(60), doc_id=np.arange(60) % 30), 30),
    "ids with gaps in one part": (frame(id=[None, None, *range(50), *range(8)]), 8),
    "a named index": (frame(item=np.arange(60) % 20).set_index("item"), 40),
    "copied frames": (pd.concat([frame()] * 3), 120),
    "a copy among other frames": (pd.concat([frame(), frame(1), frame()]), 60),
    "copied discrete frames": (pd.concat([frame()[["kind", "ok"]]] * 2), 60),
    "different frames": (pd.concat([frame(), frame(1)]), 0),
    "different discrete frames": (pd.concat([frame(), frame(1)])[["kind", "ok"]], 0),
    "an index of dates": (frame(day=np.arange(60) // 5).set_index("day"), 0),
    "a constant id": (frame(model_id="m"), 0),
    "one try at each task": (frame(sample_id=0, task_id=range(60)), 0),
    "a prompt drawn for each question": (frame(prompt_id=np.arange(60) % 5, qid=range(60)), 0),
    "a foreign key": (frame(shop_id=np.arange(60) % 3, order_id=range(60)), 0),
    "an id with a role": (frame(store_id=np.arange(60) % 3), 0),
    "scores named like ids": (frame(prompt=np.arange(60) % 2), 0),
}


@pytest.mark.parametrize("case", CASES)
def test_what_counts_as_a_repeat_whole_and_in_parts(case):
    data, count = CASES[case]
    pieces = [as_table(data.iloc[k : k + 10]) for k in range(0, len(data), 10)]
    whole, split = (
        repeats.find_repeat(source, used=["store_id", "kind", "risk", "ok"])
        for source in (
            Table.of(as_table(data)),
            Table.in_parts("parts", pieces, Batch.select, most_rows=None),
        )
    )
    assert [found.count if found else 0 for found in (whole, split)] == [count, count]
    assert not count or whole.label == split.label


def test_a_named_id_wins_over_a_role():
    with pytest.raises(InputError, match="column 'kind'"):
        rd.slices(frame(), score="ok", by="kind", id="kind")
