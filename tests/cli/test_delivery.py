import gzip
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import rademacher as rd

COMMAND = [sys.executable, "-m", "rademacher", "select"]


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text("a,b\n" + "1,0\n1,1\n0,1\n" * 10)
    Path("d").mkdir()
    rd.select("t.csv").to_frame().select("estimate").write_parquet("d/0.parquet")


def test_data_in_a_given_folder_is_kept_by_any_name(cli):
    Path("d/log.json").write_text('{\n  "results": {}\n}')
    Path("d/t.csv").hardlink_to("t.csv")
    Path("link.md").symlink_to("d/0.parquet")
    for output in ("d/log.json", "d/t.csv", "t.csv", "link.md"):
        run = cli("select", "d", "--output", output)
        assert (run.status, "overwritten" in run.err) == (2, True)


@pytest.mark.parametrize("name", ["d/report.json", "d/report.csv", "d/report.md"])
def test_an_earlier_report_in_a_given_folder_is_replaced(cli, name):
    assert [cli("select", "d", "--output", name).status for _ in range(2)] == [0, 0]


def test_a_file_on_standard_input_is_kept():
    with open("t.csv") as file:
        run = subprocess.run([*COMMAND, "-", "--output", "t.csv"], stdin=file, capture_output=True)
    assert (run.returncode, Path("t.csv").read_text()[:3]) == (2, "a,b")


def test_outputs_are_all_or_none(cli, monkeypatch):
    def replace(draft, target, real=os.replace):
        if Path(target).name == "last.md":
            raise OSError(5, "Input/output error")
        real(draft, target)

    Path("old.json").write_text("kept")
    monkeypatch.setattr(os, "replace", replace)
    outputs = [f"--output={name}" for name in ("old.json", "new.csv", "last.md")]
    assert cli("select", "t.csv", *outputs).status == 2
    assert sorted(os.listdir()) == ["d", "old.json", "t.csv"]
    assert Path("old.json").read_text() == "kept"


def test_an_experiment_writes_all_or_none(cli):
    Path("memorize.csv").mkdir()
    assert cli("experiment", "memorize").status == 2
    assert not Path("memorize.png").exists()


def test_a_file_keeps_its_mode(cli):
    Path("old.json").touch(0o640)
    assert cli("select", "t.csv", "--output", "old.json").status == 0
    assert Path("old.json").stat().st_mode & 0o777 == 0o640


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("argument", ["t.csv", "--help"])
def test_a_full_disk_is_one_error(argument):
    with open("/dev/full", "w") as full:
        run = subprocess.run([*COMMAND, argument], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (run.returncode, run.stderr.count("\n"), "No space" in run.stderr) == (2, 1, True)


def test_a_full_temporary_disk_is_not_blamed_on_the_input(monkeypatch):
    def open_on_a_full_disk(path, mode="r", **options):
        if mode == "wb":
            return open("/dev/full", mode, buffering=0)
        return open(path, mode, **options)

    if not os.path.exists("/dev/full"):
        pytest.skip("needs /dev/full")
    Path("t.csv.gz").write_bytes(gzip.compress(Path("t.csv").read_bytes()))
    monkeypatch.setattr(Path, "open", open_on_a_full_disk)
    with pytest.raises(rd.InputError, match=r"temporary copy of t\.csv\.gz: No space.*TMPDIR"):
        rd.select("t.csv.gz")


def test_too_little_memory_is_one_error(cli, monkeypatch):
    monkeypatch.setattr(rd, "select", lambda *_, **__: np.empty(2**60, np.int8))
    run = cli("select", "t.csv")
    assert (run.status, run.err.count("\n"), "Out of memory" in run.err) == (2, 1, True)


def test_sigterm_removes_temporary_files(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([*COMMAND, "-"], stdin=subprocess.PIPE, env=environment) as process:
        while process.poll() is None and not list(tmp_path.glob("rademacher-*/input")):
            time.sleep(0.05)
        process.terminate()
        assert process.wait() == 143
    assert not list(tmp_path.glob("rademacher-*"))


@pytest.mark.parametrize("command", ["select", "plan"])
def test_filled_gaps_are_in_the_headline(cli, command):
    Path("t.csv").write_text("a,b\n" + "1,\n" * 37 + "1,1\n" * 63)
    arguments = (command, "t.csv", "--missing", "worst")
    assert "37 gaps filled" in cli(*arguments).out.splitlines()[0]
    assert json.loads(cli(*arguments, "--json").out)["filled"] == 37


@pytest.mark.parametrize(("score", "better"), [(0, "higher"), (1, "lower")])
def test_more_examples_are_advised_only_where_they_help(score, better):
    result = rd.select(np.full((5000, 2), score), better=better)
    assert (result.vacuous, result.plan, "more examples" in str(result)) == (True, None, False)
    assert "more examples" in " ".join(str(rd.select(np.eye(3), method="hoeffding")).split())


def test_a_plan_needs_ten_rows():
    assert "cannot be planned for" in rd.select(np.eye(9, 2)).to_markdown()
    with pytest.raises(rd.InputError, match="at least 10"):
        rd.sample_size(np.eye(9, 2))
    assert rd.select(np.eye(10, 2), gap=0.02).plan.n == rd.sample_size(np.eye(10, 2)).n
