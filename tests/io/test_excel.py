import datetime
import io
import re
import zipfile

import pytest
import xlsxwriter

import rademacher as rd
from rademacher.io import workbook_survey

ONE = 'office:value-type="float" office:value="1"'


def xlsx(results=(0, 0), note="x", edits=(), **options):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, options) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["a", "b", "note"])
        for row, result in enumerate(results, 1):
            sheet.write(row, 0, 1)
            sheet.write_formula(row, 1, "=A2", None, result)
            sheet.write(row, 2, note)
    with zipfile.ZipFile(file) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    for old, new in edits:
        parts = {name: text.replace(old, new) for name, text in parts.items()}
    return zipped(parts)


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return file.getvalue()


def ods(rows, columns, cell=ONE):
    header = '<table:table-cell office:value-type="string"><text:p>a</text:p></table:table-cell>'
    content = (
        '<office:document-content xmlns:office="o" xmlns:table="t" xmlns:text="x">'
        '<table:table table:name="S">'
        f"<table:table-row>{header}</table:table-row>"
        f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell '
        f'table:number-columns-repeated="{columns}" {cell}/>'
        '</table:table-row><table:table-row table:number-rows-repeated="1000000">'
        '<table:table-cell table:number-columns-repeated="1024"/></table:table-row>'
        "</table:table></office:document-content>"
    )
    mime = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": mime, "META-INF/manifest.xml": "<m/>", "content.xml": content})


@pytest.mark.parametrize("stored", ["<v>0</v>", "<v></v>", "<v/>", ""])
def test_a_formula_that_was_never_calculated_is_refused(read, stored):
    with pytest.raises(rd.InputError, match="cell B2 has a formula"):
        read(xlsx(edits=[("</f><v>0</v>", f"</f>{stored}")]), "t.xlsx")


def test_cells_need_not_state_their_places(read):
    unplaced = [(f' r="{column}2"', "") for column in "ABC"]
    with pytest.raises(rd.InputError, match="cell B2 has a formula"):
        read(xlsx(edits=unplaced), "t.xlsx")


def test_calculated_formulas_are_read(read):
    assert read(xlsx([0, 1]), "t.xlsx").values[:, 1].tolist() == [0, 1]
    saved_again = xlsx(edits=[(' fullCalcOnLoad="1"', "")])
    assert read(saved_again, "t.xlsx").values[:, 1].tolist() == [0, 0]


def test_repeated_cells_count_unless_they_are_empty(read):
    assert read(ods(30, 1), "t.ods").n == 30
    with pytest.raises(rd.InputError, match="10,000,000 cells"):
        read(ods(1_000_000, 1000), "t.ods")


@pytest.mark.parametrize("inline", [False, True])
def test_long_text_is_refused(read, monkeypatch, inline):
    raw = xlsx([1] * 4, "y" * 30_000, constant_memory=inline)
    assert read(raw, "t.xlsx").n == 4
    monkeypatch.setattr(workbook_survey, "MOST_BYTES", 30_000)
    with pytest.raises(rd.InputError, match="the limit for a workbook"):
        read(raw, "t.xlsx")


def test_text_counts_as_often_as_it_is_used(read):
    long = "y" * 32_000
    with pytest.raises(rd.InputError, match="128 MiB of text"):
        read(xlsx([1] * 4300, long), "t.xlsx")
    with pytest.raises(rd.InputError, match="128 MiB of text"):
        read(ods(4300, 1, f'office:value-type="string" office:string-value="{long}"'), "t.ods")
    assert read(xlsx([1] * 4300, edits=[(">note<", f">{long}<")]), "t.xlsx").n == 4300


def formatted(path, values, code):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(1, 1, ["x", "a"])
        sheet.write_column(2, 1, values, book.add_format({"num_format": code}))
        sheet.write_column(2, 2, [row % 2 for row in range(len(values))])
    return path


def median(path):
    result = rd.quantiles(path, 0.5, column="x")
    return result.quantiles[0].estimate, result.unit


@pytest.mark.parametrize("code", ["mm:ss.000", "[h]:mm:ss", "[Red][mm]", 45, 46])
@pytest.mark.parametrize("seconds", [0.0004, 1.25, 100_000])
def test_durations_are_read_in_seconds(tmp_path, code, seconds):
    path = formatted(tmp_path / "t.xlsx", [seconds / 86_400] * 9, code)
    assert median(path) == (seconds, "s")


@pytest.mark.parametrize("code", ['0.0 "hours"', "0.0\\s", "[White]0.0", "[$-409]0.0_s", "0.0E+00"])
def test_other_formats_leave_a_number_as_it_is(tmp_path, code):
    assert median(formatted(tmp_path / "t.xlsx", [1.5] * 9, code)) == (1.5, None)


def test_durations_of_opendocument_are_read(tmp_path):
    cell = 'office:value-type="time" office:time-value="PT01H02M03.5S"'
    (path := tmp_path / "t.ods").write_bytes(ods(9, 1, cell))
    assert rd.quantiles(path, 0.5, column="a").quantiles[0].estimate == 3723.5


def test_a_column_of_durations_is_no_candidate(tmp_path):
    assert rd.read(formatted(tmp_path / "t.xlsx", [0.5 / 86_400] * 9, 47)).names == ("a",)


@pytest.mark.parametrize(("hour", "written"), [(0, "2026-03-01"), (6, "2026-03-01 00:00:00")])
def test_a_day_is_found_as_it_is_written(tmp_path, hour, written):
    moments = [datetime.datetime(2026, 3, 1)] * 4 + [datetime.datetime(2026, 3, 2, hour)] * 5
    path = formatted(tmp_path / "t.xlsx", moments, "dd/mm/yyyy hh:mm")
    assert rd.read(path, where=f"x={written}").n == 4


def test_a_merged_cell_fills_its_rows_and_no_others(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B1:C2", "Results")
        sheet.write_row("B3", ["lang", "correct"])
        sheet.merge_range("B4:B6", "en")
        sheet.merge_range("B8:B9", "sw")
        sheet.write_column("C4", [1, 1, 0, 1, 0, 0])
    kept = {lang: rd.read(path, score="correct", where=f"lang={lang}") for lang in ("en", "sw", "")}
    assert {lang: each.values.ravel().tolist() for lang, each in kept.items()} == {
        "en": [1, 1, 0],
        "sw": [0, 0],
        "": [1],
    }


def test_an_opendocument_cell_may_span_rows(tmp_path):
    text = '<table:table-cell office:value-type="string" {}><text:p>{}</text:p></table:table-cell>'
    one = f"<table:table-cell {ONE}/>"
    rows = [
        text.format("", "lang") + text.format("", "correct"),
        text.format('table:number-rows-spanned="2"', "en") + one,
        "<table:covered-table-cell/>" + one,
        text.format("", "sw") + one,
    ]
    with zipfile.ZipFile(io.BytesIO(ods(1, 1))) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    parts["content.xml"] = re.sub(
        "<table:table-row.*</table:table-row>", body, parts["content.xml"]
    )
    (path := tmp_path / "t.ods").write_bytes(zipped(parts))
    assert rd.read(path, score="correct", where="lang=en").n == 2


def test_a_merged_score_is_not_counted_in_each_row(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["id", "q1", "q2", "q3"])
        sheet.write_column("B1", ["correct", 0])
        sheet.merge_range("B3:B4", 1)
    with pytest.raises(rd.InputError, match="rows 3 to 4 share the merged cell '1'"):
        rd.read(path)
