"""`rademacher experiment`: what each simulation must show, read back from its files."""

import csv
import json

import numpy as np
import pytest

from rademacher.core import extras


@pytest.fixture
def run(cli, tmp_path):
    def table(name, *options):
        done = cli("experiment", name, "--out", tmp_path / "new", "--seed", 0, *options)
        assert done.status == 0, done.err
        assert (tmp_path / "new" / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        with (tmp_path / "new" / f"{name}.csv").open(newline="") as file:
            header, *rows = csv.reader(file)
        assert header[:3] == ["n", "gap", "bound"]
        return dict(zip(header, np.array(rows).T, strict=True)), done.out

    return table


def numbers(table, *names):
    return [table[name].astype(float) for name in names]


@pytest.mark.parametrize("name", ["cdf", "lasso", "network"])
def test_the_bound_is_above_the_gap_and_falls_as_root_n(run, name):
    table, _ = run(name, "--repeats", 2)
    n, gap, worst, bound, misses = numbers(table, "n", "gap", "worst_gap", "bound", "misses")
    assert (n[0], n[-1]) == (10, 10_000)
    assert ((gap > 0) & (gap <= worst) & (worst < bound) & (misses == 0)).all()
    # The tight form's last term also loses up to half of its factor as n grows.
    slope = -0.5 if name == "cdf" else -0.54
    assert np.polyfit(np.log(n), np.log(bound), 1)[0] == pytest.approx(slope, abs=0.03)
    assert np.polyfit(np.log(n), np.log(gap), 1)[0] == pytest.approx(-0.5, abs=0.25)
    if name == "cdf":
        assert (bound < table["lecture_bound"].astype(float) / 2).all()
    else:
        largest, lecture = numbers(table, "class_gap", "lecture_bound")
        assert ((gap <= largest) & (largest < bound) & (bound < lecture)).all()
        assert largest.sum() > 1.2 * gap.sum()
        assert set(table["class_gap_kind"]) == {"exact" if name == "lasso" else "lower_estimate"}


def test_complexity_grows_as_the_root_of_log_dimension(run):
    names = "n", "dimension", "complexity", "closed_form", "gap", "bound"
    n, d, complexity, closed, gap, bound = numbers(run("dimension")[0], *names)
    assert np.corrcoef(np.sqrt(np.log(2 * d)), complexity)[0, 1] > 0.995
    assert closed == pytest.approx(np.sqrt(2 * np.log(2 * d) / n))
    assert ((closed / 2 < complexity) & (complexity < closed) & (gap < bound)).all()


def test_the_memoriser_keeps_a_gap_of_one(run):
    table, out = run("memorize")
    gap, bound, complexity = numbers(table, "gap", "bound", "complexity")
    assert ((gap == 1) & (bound > 1) & (complexity == 0.5)).all()
    assert "vacuous" in out


def test_the_network_fits_random_labels_and_its_bound_is_vacuous(run):
    pytest.importorskip("sklearn")
    table, out = run("random-labels")
    assert table["labels"].tolist() == ["true", "random"]
    training, gap = numbers(table, "training_error", "gap")
    assert (training < 0.01).all()
    assert gap[0] < 0.1 < 0.8 < gap[1]
    assert table["vacuous"][1] == "True"
    assert "vacuous" in out
    capacities = numbers(table, *(name for name in table if name.startswith("log10_")))
    assert len(capacities) == 5
    assert all(true < random for true, random in capacities)


def test_a_missing_extra_is_named(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    done = cli("experiment", "random-labels", "--out", tmp_path)
    assert done.status == 2
    assert 'pip install ".[sklearn]"' in done.err


def test_the_reported_seed_repeats_a_run_and_delta_moves_the_bound(cli, tmp_path):
    def report(*options):
        options = "--n", 50, "--repeats", 1, *options
        return json.loads(cli("experiment", "cdf", "--out", tmp_path, "--json", *options).out)

    first = report()
    assert report("--seed", first["seed"]) == first
    assert report("--delta", 0.001)["rows"][-1]["bound"] > first["rows"][-1]["bound"]


def test_bad_usage(cli, tmp_path):
    taken = tmp_path / "file"
    taken.write_text("mine")
    for arguments, message in [
        (["cdf", "--out", taken], "output folder"),
        (["cdf", "--out", tmp_path, "--delta", 0.95], "use 0.05"),
        (["ridge", "--out", tmp_path], "lasso"),
    ]:
        done = cli("experiment", *arguments)
        assert done.status == 2
        assert message in done.err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
