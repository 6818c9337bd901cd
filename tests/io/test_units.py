import ast

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rademacher as rd


@pytest.fixture(params=["whole", "in parts"])
def write(request, tmp_path, as_if_large):
    if request.param == "in parts":
        as_if_large(256)

    def call(text):
        (tmp_path / "t.csv").write_text(text)
        return tmp_path / "t.csv"

    return call


def test_percent_is_answered_in_percent(write, cli):
    path = write("cpu\n" + "57%\n" * 100)
    result = rd.quantiles(path, 0.5, column="cpu", require="57%")
    assert (result.unit, result.quantiles[0].high, result.require.met) == ("%", 57, True)
    assert not rd.quantiles(path, 0.5, column="cpu", require="50%").require.met
    with pytest.raises(rd.InputError, match=r"require='0\.8%', or require='80%'"):
        rd.quantiles(path, 0.5, column="cpu", require=0.8)
    out = cli("cdf", path, "--column", "cpu", "--quantile", "0.5", "--require", "80%").out
    assert "in percent" in out
    assert "80%: met" in out


@pytest.mark.parametrize(
    ("usual", "odd", "message"),
    [("5%", "0.5", "no percent sign"), ("5", "5%", "a percent sign"), ("5", "12 ms", "unit 'ms'")],
)
def test_other_units_are_refused(write, usual, odd, message):
    path = write("x\n" + f"{usual}\n" * 200 + f"{odd}\n{usual}\n")
    with pytest.raises(rd.InputError, match=f"line 202.*{message}"):
        rd.cdf_band(path, column="x")


def test_durations_are_answered_in_seconds(tmp_path):
    times = np.arange(1, 101).astype("m8[ms]")
    frame = pl.DataFrame({"t": times})
    frame.write_parquet(path := tmp_path / "t.parquet")
    series = [times, times.astype("m8[ns]"), pd.Series(times), frame["t"], times.tolist()]
    tables = [frame, pd.DataFrame({"t": times}), path]
    for x, column in [(x, None) for x in series] + [(x, "t") for x in tables]:
        result = rd.quantiles(x, 0.5, column=column, require="70ms")
        assert (result.unit, result.quantiles[0].estimate, result.require.met) == ("s", 0.05, True)
    with pytest.raises(rd.InputError, match="'70s' or require='70ms'"):
        rd.quantiles(times, 0.5, require=70)


def test_a_threshold_on_percentages_is_written_in_percent():
    result = rd.threshold(["7.1%"] * 100 + ["90%"] * 100, [0] * 100 + [1] * 100, precision=0.9)
    assert "score > 7.1% (0.071 as a fraction)" in str(result)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("error", ["", "", "timed out"]),
        ("status_code", ["200", "201", "503"]),
        ("success", ["true", "true", "false"]),
        ("Status", ["OK", "OK", "KO"]),
    ],
)
def test_a_gate_does_not_pass_on_failed_requests(write, name, cells):
    path = write(f"ms,{name}\n" + "".join(f"{i % 7},{cells[i % 3]}\n" for i in range(150)))
    gate = {"column": "ms", "require": 10}
    with pytest.raises(rd.InputError, match="50 of 150") as refusal:
        rd.quantiles(path, 0.5, **gate)
    advice = ast.literal_eval(str(refusal.value).rpartition(" add where=")[2])
    assert rd.quantiles(path, 0.5, where=advice, **gate).n == 100
    assert "FAILED" in rd.quantiles(path, 0.5, allow_failures=True, **gate).notes[0]


def test_a_measured_error_is_no_failure(write):
    path = write("ms,error,status\n" + "".join(f"{i % 7},0.{i}5,new\n" for i in range(150)))
    assert not rd.quantiles(path, 0.5, column="ms", require=10).notes


@pytest.mark.parametrize("cell", ["$0.02", "0,02 €"])
def test_a_currency_sign_is_named(cell):
    with pytest.raises(rd.InputError, match="currency sign"):
        rd.read({"cost": [cell] * 3}, score="cost")
