"""Excel workbooks and Parquet files, read from bytes so that no path is taken for a glob."""

import io
import json
from dataclasses import replace
from itertools import compress

import fastexcel
import polars as pl

from rademacher.core import cells
from rademacher.core.errors import InputError, listing, quote
from rademacher.core.frames import from_frame
from rademacher.core.table import Origin, Table, check_size
from rademacher.io.grid import find_table

PARQUET_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)


def read_workbook(raw: bytes, source: str) -> Table:
    """Return the table on a workbook's only visible sheet that holds more than text."""
    try:
        book = fastexcel.read_excel(raw)
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in book.sheet_names
        ]
        sheets = [sheet for sheet in sheets if sheet.visible == "visible" and sheet.width]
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
    table = find_table(enumerate(map(list, exact.iter_rows()), 1), source, "row")
    if not passed_over:
        return table
    note = f"Left out of {source} as sheets of text: {listing(passed_over)}."
    return replace(table, notes=(*table.notes, note))


def _has_values(sheet: fastexcel.ExcelSheet) -> bool:
    texts = (text.drop_nulls().str.strip_chars() for text in sheet.to_polars())
    return any(cell and cells.is_value(cell) for text in texts for cell in text)


def _unrounded(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """Restore the digits that fastexcel drops when it spells a number."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, text).fill_null("")


def read_parquet(raw: bytes, source: str) -> Table:
    """Return a Parquet file's table. An index that pandas saved is the index here too."""
    try:
        rows = pl.scan_parquet(io.BytesIO(raw)).select(pl.len()).collect().item()
        check_size(source, rows, len(pl.read_parquet_schema(io.BytesIO(raw))))
        frame = pl.read_parquet(io.BytesIO(raw))
        metadata = pl.read_parquet_metadata(io.BytesIO(raw))
    except PARQUET_ERRORS as error:
        raise damaged(source, "a Parquet file", error) from None
    return with_saved_index(from_frame(frame, Origin(source, "row", range(1, rows + 1))), metadata)


def with_saved_index(table: Table, metadata: dict[str, str]) -> Table:
    """Mark the columns that pandas recorded as its index."""
    try:
        saved = json.loads(metadata.get("pandas", "{}")).get("index_columns", ())
        index = tuple(name for name in saved if name in table.names)
    except (ValueError, AttributeError, TypeError) as error:
        raise damaged(table.source, "a Parquet file", error) from None
    return Table(table.origin, table.columns, index=index)


def damaged(source: str, kind: str, error: BaseException) -> InputError:
    """Return the error for a file that its library cannot open."""
    reason = quote(str(error).partition("\n")[0])
    return InputError(f"{source} cannot be opened as {kind}: {reason}. Save it again.")
