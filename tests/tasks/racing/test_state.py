"""Scores that were paid for are never lost, and a race resumes only as it began."""

import hashlib
import json
import os
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

import rademacher as rd
from rademacher.tasks.racing.referees import Track

NAMES, N = ["a", "b", "é"], 120
TABLE = np.random.default_rng(0).random((3, N)) ** np.array([[6], [0.4], [0.3]])
VERSION_1 = Path(__file__).with_name("race-version-1.json")


def score(name, rows):
    return TABLE[NAMES.index(name), rows]


class Meter:
    """A scorer that lists the cells that it scored, and may fail on one call."""

    def __init__(self, fail_at=None, error=None):
        self.cells, self.calls, self.fail_at, self.error = [], 0, fail_at, error

    def __call__(self, name, rows):
        self.calls += 1
        if self.calls == self.fail_at:
            raise self.error
        self.cells += [(name, row) for row in rows.tolist()]
        return score(name, rows)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "race.json"


def begun(path, **options):
    race = rd.Race(NAMES, N, state=path, **{"rng": 1} | options)
    name, rows = race.ask()[0]
    race.tell(name, rows, score(name, rows))
    return race


@pytest.mark.parametrize("options", [{}, {"group": np.arange(N) % 50}, {"scope": "benchmark"}])
def test_ctrl_c_reports_and_resuming_pays_for_nothing_twice(path, options):
    meter = Meter(8, KeyboardInterrupt)
    partial = rd.race(meter, NAMES, N, state=path, rng=1, **options)
    assert (partial.stopped, partial.finished) == ("interrupted", False)
    assert partial.evaluations == len(meter.cells) > 0
    result = rd.race(meter, NAMES, N, state=path, **options)
    assert result == rd.race(score, NAMES, N, rng=1, **options)
    assert len(set(meter.cells)) == len(meter.cells) == result.evaluations


@pytest.mark.parametrize(("owner", "step"), [(Track, "extend"), (os, "replace"), (os, "fsync")])
@pytest.mark.parametrize("call", [1, 2])
def test_ctrl_c_inside_our_own_code_leaves_the_race_usable(path, monkeypatch, owner, step, call):
    race, real, calls = rd.Race(NAMES, N, state=path, rng=1), getattr(owner, step), []

    def interrupted(*arguments):
        calls.append(real(*arguments))
        if len(calls) == call:
            raise KeyboardInterrupt

    def finish():
        while work := race.ask():
            for name, rows in work:
                race.tell(name, rows, score(name, rows))

    monkeypatch.setattr(owner, step, interrupted)
    with pytest.raises(KeyboardInterrupt):
        finish()
    finish()
    assert race.result() == rd.Race(NAMES, N, state=path).result()
    assert race.result() == rd.race(score, NAMES, N, rng=1)


def test_an_exception_propagates_with_a_note(path):
    with pytest.raises(ConnectionError) as caught:
        rd.race(Meter(5, ConnectionError), NAMES, N, state=path, rng=1)
    (note,) = caught.value.__notes__
    assert "candidate 'b'" in note
    assert f"40 scores before it went to {path}" in note
    assert rd.Race(NAMES, N, state=path).result().evaluations == 40


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_killing_a_race_at_a_random_moment_never_spoils_its_state(tmp_path):
    unbroken, rng = rd.race(score, NAMES, 40, rng=1), np.random.default_rng(0)
    killed = 0
    for trial in range(50):
        path, (reader, writer) = tmp_path / f"{trial}.json", os.pipe()

        def announcing(name, rows, writer=writer):
            os.write(writer, b".")
            return score(name, rows)

        if (child := os.fork()) == 0:
            try:
                os.write(writer, b".")
                rd.race(announcing, NAMES, 40, state=path, rng=1)
            finally:
                os._exit(0)
        os.close(writer)
        # Waiting for a batch, and then for part of a write, spreads the kills on any machine.
        with open(reader, "rb") as pipe:
            heard = len(pipe.read(rng.integers(1, 9)))
            time.sleep(rng.uniform(0, 0.002))
            os.kill(child, signal.SIGKILL)
            killed += os.WIFSIGNALED(os.waitpid(child, 0)[1])
            batches_done = heard + len(pipe.read()) - 2
        meter = Meter()
        assert rd.race(meter, NAMES, 40, state=path, rng=1) == unbroken
        assert len(meter.cells) <= unbroken.evaluations - 10 * batches_done
    assert killed


def killed(folder, call):
    """Return a copy of the state, as a kill during that call of the scorer would leave it."""
    meter, running = Meter(), folder / "running"
    running.mkdir()

    def copying(name, rows):
        if meter.calls + 1 == call:
            shutil.copytree(running, folder / "left")
        return meter(name, rows)

    rd.race(copying, NAMES, N, state=running / "race.json", rng=1)
    assert not list(running.glob("*.journal"))
    return folder / "left/race.json", folder / "left/.race.json.journal"


def stored(path):
    return rd.Race(NAMES, N, state=path, rng=1).result().evaluations


@pytest.fixture
def _quick_batches(monkeypatch):
    monkeypatch.setattr("rademacher.tasks.racing.state.JOURNAL_SECONDS", np.inf)


@pytest.mark.usefixtures("_quick_batches")
def test_quick_batches_do_not_each_rewrite_the_file(path, monkeypatch):
    targets, replace = [], os.replace
    monkeypatch.setattr(os, "replace", lambda *names: (targets.append(names[1]), replace(*names)))
    result = rd.race(score, NAMES, N, state=path, rng=1)
    assert [each.name for each in targets].count(path.name) == 2
    assert sum(len(run[2]) for run in json.loads(path.read_text())["scores"]) == result.evaluations


def test_slow_batches_need_no_journal(tmp_path, monkeypatch):
    monkeypatch.setattr("rademacher.tasks.racing.state.JOURNAL_SECONDS", 0)
    path, journal = killed(tmp_path, 4)
    assert (journal.exists(), stored(path)) == (False, 30)


@pytest.mark.usefixtures("_quick_batches")
@pytest.mark.parametrize(("cut", "kept"), [(None, 30), (-9, 20), (5, 0)])
def test_a_journal_is_read_as_far_as_it_is_whole(tmp_path, cut, kept):
    path, journal = killed(tmp_path, 4)
    journal.write_bytes(journal.read_bytes()[:cut])
    assert stored(path) == kept
    assert rd.race(score, NAMES, N, state=path) == rd.race(score, NAMES, N, rng=1)


@pytest.mark.usefixtures("_quick_batches")
def test_a_journal_serves_only_the_file_that_it_follows(tmp_path):
    path, journal = killed(tmp_path, 4)
    lines = journal.read_bytes()
    path.unlink()
    assert stored(path) == stored(path) == 0
    rd.Race(NAMES, N, state=path).tell("b", [0], [1])
    journal.write_bytes(lines)
    assert stored(path) == 1


@pytest.mark.usefixtures("_quick_batches")
def test_a_second_writer_cannot_drop_a_journals_scores(path):
    opened = []

    def meddling(name, rows):
        if len(opened) == 1:
            with pytest.raises(rd.InputError, match="has changed since"):
                opened[0].tell("b", [0], [1])
        opened.append(None if opened else rd.Race(NAMES, N, state=path))
        return score(name, rows)

    assert rd.race(meddling, NAMES, N, state=path, rng=1).evaluations == stored(path)


def test_a_write_is_synced_before_and_after_it_replaces_the_file(path, monkeypatch):
    race, steps, replace = begun(path), [], os.replace
    monkeypatch.setattr(os, "fsync", lambda _: steps.append("sync"))
    monkeypatch.setattr(os, "replace", lambda *names: (steps.append("rename"), replace(*names)))
    race.tell("b", [0], [1])
    assert steps == ["sync", "rename", "sync"][: 2 if os.name == "nt" else 3]


def test_a_full_disk_keeps_the_file_and_the_batch_can_be_told_again(path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    race, before = begun(path), path.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(rd.InputError, match="No space left"):
            race.tell("b", [0], [1])
    assert path.read_bytes() == before
    assert not list(path.parent.glob("*.part"))
    race.tell("b", [0], [1])
    assert rd.Race(NAMES, N, state=path).result().evaluations == 11


def test_a_stale_race_is_refused_when_it_writes(path):
    first, second = begun(path), rd.Race(NAMES, N, state=path)
    second.tell("b", [0], [1])
    with pytest.raises(rd.InputError, match=r"has changed since.*one writer at a time"):
        first.tell("b", [1], [1])
    second.tell("b", [2], [1])
    assert rd.Race(NAMES, N, state=path).result().evaluations == 12


def test_a_write_under_way_keeps_others_out(path, monkeypatch):
    race = begun(path)
    monkeypatch.setattr("rademacher.io.durable.LOCK_SECONDS", 0)
    with FileLock(path.with_name(".race.json.lock")), pytest.raises(rd.InputError, match="locked"):
        race.tell("b", [0], [1])


def test_looking_and_repeating_write_nothing(path, monkeypatch):
    begun(path).tell("b", [0], [1])
    monkeypatch.setattr(os, "replace", None)
    race = rd.Race(NAMES, N, state=path)
    race.tell("b", [0], [True])
    assert race.result().evaluations == 11


def test_the_file_stays_put_and_private(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    race = begun("race.json")
    path.chmod(0o600)
    mode = path.stat().st_mode
    monkeypatch.chdir(path.parent.parent)
    race.tell("b", [0], [1])
    assert path.stat().st_mode == mode
    assert rd.Race(NAMES, N, state=path).result().evaluations == 11


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"names": ["b", "a", "é"]}, r"names\[0\]='a', not 'b'"),
        ({"names": ["a", "b"]}, "3 names, not 2"),
        ({"n": N + 1, "group": None}, "n=120, not 121"),
        ({"epsilon": 0.02}, "epsilon=0.01, not 0.02"),
        ({"scope": "benchmark"}, "scope='population'"),
        ({"delta": 0.1}, "delta=0.05"),
        ({"bounds": (0, 2)}, r"bounds=\(0.0, 1.0\)"),
        ({"better": "lower"}, "better='higher'"),
        ({"rng": 2}, "the seed 1, not 2"),
        ({"group": None}, "groups, and now has none"),
        ({"group": np.arange(N) // 4}, "other groups"),
        ({"group": np.arange(N)}, "other groups"),
        ({"budget": 99}, "budget of 100, which cannot be lowered to 99"),
    ],
)
def test_changed_options_are_refused(path, change, message):
    options = {"group": np.arange(N) // 2, "budget": 100}
    begun(path, **options)
    before = path.read_bytes()
    with pytest.raises(rd.InputError, match=message):
        rd.Race(**{"names": NAMES, "n": N, "state": path} | options | change)
    assert path.read_bytes() == before
    rd.Race(NAMES, N, state=path, budget=100, group=[f"g{row // 2}" for row in range(N)])


def test_the_budget_may_be_raised(path):
    meter = Meter()
    for budget in (50, 100, None):
        result = rd.race(meter, NAMES, N, state=path, budget=budget, rng=1)
        assert result == rd.race(score, NAMES, N, budget=budget, rng=1)
        assert (result.stopped == "budget") == (budget is not None)
        assert len(meter.cells) == result.evaluations
        assert json.loads(path.read_text())["budget"] == budget


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: "", "is empty"),
        (lambda text: "id,a,b\n1,0,1\n", "not the state of a race"),
        (lambda text: '{"version": 1}', "not the state of a race"),
        (lambda text: "[" * 100_000, "not the state of a race"),
        (lambda text: text.replace('"version":1', '"version":2'), "version 2.*Upgrade"),
        (lambda text: text.replace('"version":1', '"version":"1"'), "damaged"),
        (lambda text: text[:-40], "damaged.*not complete"),
        (lambda text: text.replace('"seed"', '"sed"'), "damaged.*missing"),
        (lambda text: text.replace('"delta":0.05', '"delta":0.1'), "damaged.*checksum"),
        (lambda text: text.replace('"budget":null', '"budget":900'), "damaged.*checksum"),
        (lambda text: text.replace("[0,0,[", "[1,0,["), "damaged.*checksum"),
    ],
)
def test_other_files_are_refused_and_never_overwritten(path, spoil, message):
    race = begun(path)
    path.write_text(spoiled := spoil(path.read_text()))
    with pytest.raises(rd.InputError, match=message):
        rd.Race(NAMES, N, state=path)
    with pytest.raises(rd.InputError, match="has changed"):
        race.tell("b", [0], [1])
    assert path.read_text() == spoiled


def test_what_could_not_be_resumed_is_refused_before_any_score(path):
    for state, message in (path.parent, "is a folder"), (path / "x", "no folder"), (3, "path of"):
        with pytest.raises(rd.InputError, match=message):
            rd.Race(NAMES, N, state=state)
    with pytest.raises(rd.InputError, match="memory address"):
        rd.Race([score, begun], N, state=path)
    assert not path.exists()


def test_a_large_file_resumes_after_being_laid_out_anew(path, monkeypatch):
    monkeypatch.setattr("rademacher.tasks.racing.state._HEAD_BYTES", 100)
    expected = begun(path).result()
    path.write_text(json.dumps(json.loads(path.read_text()), indent=2), newline="\r\n")
    rd.Race(NAMES, N, state=path).tell("b", [0], [1])
    assert rd.Race(NAMES, N, state=path).result().evaluations == expected.evaluations + 1


def test_many_cells_are_told_whole_or_not_at_all(path):
    race, rows = begun(path, budget=500), np.arange(N)
    with pytest.raises(rd.InputError, match="'é', row 0"):
        race._record({1: (rows, TABLE[1]), 2: (rows, -TABLE[2])})
    assert race.result().evaluations == 10
    race._record({1: (rows, TABLE[1]), 2: (rows, TABLE[2])})
    np.testing.assert_array_equal(rd.Race(NAMES, N, state=path, budget=500)._scores, race._scores)
    assert json.loads(path.read_text())["budget"] == 500


def test_the_checksum_is_the_documented_one():
    document = json.loads(VERSION_1.read_text())
    _, _, *terms, runs, budget, checksum = document.values()
    lines = [json.dumps(v, separators=(",", ":"), sort_keys=True) for v in [*terms, *runs, budget]]
    assert hashlib.sha256("".join(f"{line}\n" for line in lines).encode()).hexdigest() == checksum


def test_a_version_1_file_resumes_to_its_result(path, monkeypatch):
    """Never regenerate the file: it stands for the ones that users hold."""
    shutil.copy(VERSION_1, path)
    monkeypatch.setattr(np.random, "default_rng", None)
    asked = []

    def fixed(name, rows):
        asked.append(len(rows))
        return np.minimum((rows * 7 % 11) / 4 + {"a": 0, "b": 6, "é": 7}[name], 10)

    options = {"bounds": (0, 10), "scope": "benchmark", "group": np.arange(N) % 100}
    result = rd.race(fixed, NAMES, N, state=path, **options)
    assert (result.evaluations, sum(asked)) == (106, 46)
    assert (result.best.name, result.stopped, result.seed) == ("é", "finished", 2026)
    assert [each.evaluations for each in result.candidates] == [48, 48, 10]
    assert (result.best.bound, result.regret) == pytest.approx((7.4971992, 0.0000000), abs=1e-6)


def test_a_rename_that_windows_refuses_for_a_moment_is_tried_again(path, monkeypatch):
    race, replace = begun(path), os.replace

    def busy(*_):
        monkeypatch.setattr(os, "replace", replace)
        raise PermissionError

    monkeypatch.setattr(os, "replace", busy)
    race.tell("b", [0], [1])
    assert rd.Race(NAMES, N, state=path).result().evaluations == 11
