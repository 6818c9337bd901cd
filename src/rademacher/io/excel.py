"""Excel and OpenDocument workbooks."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import fastexcel
import numpy as np
import polars as pl

from rademacher.core.errors import InputError, listing, quote
from rademacher.io.files import File, damaged
from rademacher.io.grid import Row, find_header
from rademacher.io.workbook_survey import SheetFacts, Survey
from rademacher.tables.batch import Batch, check_size
from rademacher.tables.cells import is_value
from rademacher.tables.column import Column
from rademacher.tables.units import in_percent

# Seconds in ISO 8601. Nine digits keep within the 292 years that polars holds.
_DURATION = r"^PT(-?[0-9]{1,9}\.[0-9]+)S$"


def read_workbook(file: File) -> Batch:
    """Return the table on a workbook's only visible sheet that holds more than text."""
    raw, source = file.read(), file.name
    facts = Survey(raw, source).sheets
    try:
        book = fastexcel.read_excel(raw)
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in book.sheet_names
        ]
        sheets = [sheet for sheet in sheets if sheet.visible == "visible"]
        for sheet in sheets:
            facts[sheet.name].require_calculated(f"{source}, sheet {quote(sheet.name)}")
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
    table = _table_in(_as_shown(exact, facts[sheets[0].name], source), source)
    table = replace(table, columns=list(map(_with_durations, table.columns)))
    if not passed_over:
        return table
    note = f"Left out of {source} as sheets of text: {listing(passed_over)}."
    return replace(table, notes=(*table.notes, note))


def _table_in(grid: pl.DataFrame, source: str) -> Batch:
    """Return the table in a sheet of text, whose first row is row 1."""
    blank = grid.select(pl.all_horizontal(pl.all().str.strip_chars() == ""))
    filled = np.flatnonzero(~blank.to_series().to_numpy())
    header = find_header(
        (Row(at + 1, list(grid.row(at))) for at in map(int, filled)), source, "row"
    )
    rows = filled[filled >= header.number]
    if len(header.names) == 1 and len(rows):
        rows = np.arange(header.number, rows[-1] + 1)  # In a single column, a blank is a gap.
    if (table := header.table(grid[rows], rows + 1, None)) is None:
        raise InputError(f"{source} has no rows of data.")
    return table


def _has_values(sheet: fastexcel.ExcelSheet) -> bool:
    texts = (text.drop_nulls().str.strip_chars() for text in sheet.to_polars())
    return any(cell and is_value(cell) for text in texts for cell in text)


def _unrounded(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """Restore the digits that fastexcel drops when it spells a number."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, text).fill_null("")


def _as_shown(grid: pl.DataFrame, facts: SheetFacts, source: str) -> pl.DataFrame:
    """Write percentages, days and durations as what they are, and a merged cell in each row."""
    columns = list(map(_without_midnight, grid))
    for column, seconds in facts.seconds.items():
        written = [f"PT{each:.9f}S" for each in seconds.values()]
        columns[column - facts.first_column].scatter([row - 1 for row in seconds], written)
    for column, rows in facts.percent_rows.items():
        text, places = columns[column - facts.first_column], [row - 1 for row in rows]
        numbers = text[places].cast(pl.Float64, strict=False).fill_nan(None)
        pairs = zip(text[places], numbers, strict=True)
        text.scatter(places, [cell if x is None else in_percent(x) for cell, x in pairs])
    for column, merges in facts.merged.items():
        if 0 <= (place := column - facts.first_column) < len(columns):
            columns[place] = _filled_down(columns[place], merges, source)
    return pl.DataFrame(columns)


def _filled_down(text: pl.Series, merges: Sequence[range], source: str) -> pl.Series:
    """Repeat each merged label, which is stored in its first row alone."""
    last_rows = np.zeros(len(text), np.int64)
    for rows in (each for each in merges if len(each) > 1 and 0 < each.start < len(text)):
        if (cell := text[rows.start - 1]) and is_value(cell):
            raise InputError(
                f"{source}, rows {rows.start} to {rows[-1]} share the merged cell {quote(cell)}, "
                "which could be one score or a label of each row. Unmerge it, or in pandas save "
                "with merge_cells=False."
            )
        last_rows[rows.start] = min(rows.stop - 1, len(text))
    is_covered = np.arange(len(text)) < np.maximum.accumulate(last_rows)
    return text.set(pl.Series(is_covered) & (text == ""), None).forward_fill()


def _without_midnight(text: pl.Series) -> pl.Series:
    """Return a column of days without the time that fastexcel adds to each."""
    times = text.str.extract(r"^\d{4}-\d\d-\d\d (\d\d:.*)").drop_nulls()
    is_days = len(times) > 0 and (times == "00:00:00").all()
    return text.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1") if is_days else text


def _with_durations(column: Column) -> Column:
    """Return a column as durations, if all of its filled cells are."""
    text = column.text
    if not text.str.contains(f"^$|{_DURATION}").all() or column.is_empty:
        return column
    seconds = text.str.extract(_DURATION).cast(pl.Float64)
    durations = (1e9 * seconds).round().cast(pl.Int64).cast(pl.Duration("ns"))
    return Column(column.name, durations, replace(column.origin, is_written=False))
