"""Excel and OpenDocument workbooks."""

from dataclasses import replace
from itertools import compress

import fastexcel
import polars as pl

from rademacher.core.errors import InputError, listing, quote
from rademacher.io.files import File, damaged
from rademacher.io.grid import read_grid
from rademacher.io.workbook_survey import SheetFacts, survey
from rademacher.tables import cells
from rademacher.tables.batch import Batch, check_size
from rademacher.tables.units import in_percent


def read_workbook(file: File) -> Batch:
    """Return the table on a workbook's only visible sheet that holds more than text."""
    raw, source = file.read(), file.name
    facts = survey(raw, source)
    try:
        book = fastexcel.read_excel(raw)
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in book.sheet_names
        ]
        sheets = [sheet for sheet in sheets if sheet.visible == "visible"]
        _refuse_formulas([sheet.name for sheet in sheets], facts, source)
        sheets = [sheet for sheet in sheets if sheet.width]
        if not sheets:
            raise InputError(f"{source} is empty.")
        passed_over = []
        if len(sheets) > 1 and any(scored := [_has_values(sheet) for sheet in sheets]):
            passed_over = [quote(s.name) for s, has in zip(sheets, scored, strict=True) if not has]
            sheets = list(compress(sheets, scored))
        if len(sheets) > 1:
            raise InputError(
                f"{source} has {len(sheets)} sheets with data: "
                f"{listing([quote(sheet.name) for sheet in sheets])}. Hide the others, or save "
                "the one with the scores as its own file."
            )
        check_size(source, sheets[0].height, sheets[0].width)
        texts = sheets[0].to_polars()
        numbers = book.load_sheet(sheets[0].name, header_row=None, skip_rows=0, dtypes="float")
        exact = pl.DataFrame(list(map(_unrounded, texts, numbers.to_polars())))
    except fastexcel.FastExcelError as error:
        raise damaged(source, "an Excel workbook", error) from None
    table = read_grid(_with_percent_signs(exact, facts[sheets[0].name]), source)
    if not passed_over:
        return table
    note = f"Left out of {source} as sheets of text: {listing(passed_over)}."
    return replace(table, notes=(*table.notes, note))


def _refuse_formulas(sheets: list[str], facts: dict[str, SheetFacts], source: str) -> None:
    for name in sheets:
        if (cell := facts[name].uncalculated) is not None:
            raise InputError(
                f"{source}, sheet {quote(name)}, cell {cell} has a formula that was "
                "never calculated. Write values in place of formulas, or recalculate the whole "
                "workbook in a spreadsheet program and save it."
            )


def _has_values(sheet: fastexcel.ExcelSheet) -> bool:
    texts = (text.drop_nulls().str.strip_chars() for text in sheet.to_polars())
    return any(cell and cells.is_value(cell) for text in texts for cell in text)


def _unrounded(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """Restore the digits that fastexcel drops when it spells a number."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, text).fill_null("")


def _with_percent_signs(grid: pl.DataFrame, facts: SheetFacts) -> pl.DataFrame:
    """Write the cells that are shown in percent as a CSV file would hold them."""
    columns = grid.get_columns()
    for column, rows in facts.percent_rows.items():
        text, places = columns[column - facts.first_column], [row - 1 for row in rows]
        numbers = text[places].cast(pl.Float64, strict=False).fill_nan(None)
        text.scatter(
            places,
            [
                cell if x is None else in_percent(x)
                for cell, x in zip(text[places], numbers, strict=True)
            ],
        )
    return pl.DataFrame(columns)
