import io
import zipfile

import pytest
import xlsxwriter

import rademacher as rd
from rademacher.io import workbook_survey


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


def ods(rows, columns):
    header = '<table:table-cell office:value-type="string"><text:p>a</text:p></table:table-cell>'
    content = (
        '<office:document-content xmlns:office="o" xmlns:table="t" xmlns:text="x">'
        '<table:table table:name="S">'
        f"<table:table-row>{header}</table:table-row>"
        f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell '
        f'table:number-columns-repeated="{columns}" office:value-type="float" office:value="1"/>'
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
