"""The rows of a Parquet file, streamed with their types and the file's metadata."""

from pathlib import Path

import numpy as np
import polars as pl

from rademacher.core.arrays import Array, BoolArray
from rademacher.core.errors import InputError, quote
from rademacher.io.columnar import Stored
from rademacher.io.files import File, damaged
from rademacher.io.records.fingerprints import EMPTY, Fingerprints, Wanted
from rademacher.tables.words import names_row_numbers

_BATCH_ROWS = 2**14


class ParquetRecords:
    """The rows of one Parquet file."""

    suffixes = (".parquet", ".pq")

    def __init__(self, file: File) -> None:
        self._stored = Stored(file, is_feather=False, partitions={})

    def fingerprints(self, is_wanted: Wanted) -> Fingerprints:
        """Return what tells the rows apart."""
        with self._stored.reading():
            ranges = [each for each in self._stored.saved_index() if isinstance(each, dict)]
        if ranges and (name := ranges[0].get("name")):
            raise InputError(
                f"{self._stored.file.name} stores its index {quote(name)} as a range, which the "
                "parts could not keep. Save it again with to_parquet(path, index=True)."
            )
        with self._stored.reading():
            scan, columns = self._stored.scan()
            wanted = {name: column for name, column in columns if is_wanted(name)}
            schema = scan.collect_schema()
            telling = [n for n in schema if not (names_row_numbers(n) and schema[n].is_integer())]
            whole = pl.struct(pl.selectors.by_name(telling or list(schema)))
            records = scan.select(whole.hash()).collect(engine="streaming")
            exact, folded = (
                {name: _hashed(scan, column, fold=fold) for name, column in wanted.items()}
                for fold in (False, True)
            )
        positions, names = np.arange(1, len(records) + 1), tuple(name for name, _ in columns)
        return Fingerprints("row", positions, records.to_series().to_numpy(), exact, names, folded)

    def copy(self, is_kept: BoolArray, target: Path) -> None:
        """Write some of the rows."""
        # polars would widen the few Arrow types that it lacks, such as time32.
        from pyarrow import ArrowException, parquet

        file = self._stored.file
        try:
            with (
                parquet.ParquetFile(file.path, pre_buffer=False) as source,
                parquet.ParquetWriter(target, source.schema_arrow) as writer,
            ):
                start = 0
                for batch in source.iter_batches(_BATCH_ROWS):
                    writer.write_batch(batch.filter(is_kept[start : start + len(batch)]))
                    start += len(batch)
        except ArrowException as error:
            raise damaged(file.name, "a Parquet file", error) from None


def _hashed(scan: pl.LazyFrame, column: pl.Expr, *, fold: bool) -> Array:
    (kind,) = scan.select(column).collect_schema().dtypes()
    if kind in (pl.String, pl.Categorical, pl.Enum):
        column = column.cast(pl.String).str.strip_chars().replace("", None)
        if fold:
            column = column.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
    elif kind.is_float():
        column = column.fill_nan(None)
    keys = pl.when(column.is_null()).then(pl.lit(EMPTY, pl.UInt64)).otherwise(column.hash())
    return scan.select(keys).collect(engine="streaming").to_series().to_numpy()
