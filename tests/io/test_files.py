"""Bytes reach the readers unpacked and in UTF-8, and a plain CSV file needs no other library."""

import bz2
import subprocess
import sys

import pytest

from rademacher.io import files

TEXT = "id,é\nx,1\ny,0\n"


@pytest.mark.parametrize("level", [1, 5, 9])
def test_bzip2_of_any_level_is_read(read, level):
    assert read(bz2.compress(TEXT.encode(), level), "t.csv.bz2").values.tolist() == [[1], [0]]


def test_a_plain_file_that_kept_its_compressed_name_is_read(read):
    assert read(TEXT, "t.csv.gz").names == ("é",)


@pytest.mark.parametrize("encoding", ["utf_8", "cp1252"])
@pytest.mark.parametrize("padding", range(12, 20))
def test_the_first_accent_may_lie_across_the_end_of_a_block(
    tmp_path, monkeypatch, encoding, padding
):
    monkeypatch.setattr(files, "_BLOCK", 16)
    text = "a" * padding + "\né and more\n"
    (path := tmp_path / "t.csv").write_bytes(text.encode(encoding))
    assert files.as_utf_8(files.open_file(str(path))).read().decode() == text


def test_finding_that_a_csv_file_is_no_log_imports_no_format(tmp_path):
    (path := tmp_path / "t.csv").write_text(TEXT, encoding="utf_8")
    code = (
        "import sys; from rademacher.io import files; from rademacher.io.logs import search\n"
        "assert search.find_logs(sys.argv[1:]) is None\n"
        "files.as_utf_8(files.open_file(sys.argv[1])); print(*sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", code, path], capture_output=True, check=True)
    unneeded = {"rademacher.io.logs.formats", "msgspec", "fastexcel", "charset_normalizer", "gzip"}
    assert unneeded.isdisjoint(run.stdout.decode().split())
