"""Parquet files, through pyarrow."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.fields import check_size, is_missing, refuse_repeats
from fairseq_t2t.records.readers.frames import as_integers, were_integers
from fairseq_t2t.records.readers.row import Row
from fairseq_t2t.records.readers.text import open_bytes

_BATCH_ROWS = 1024


def read_parquet(path: Path) -> Iterator[Row]:
    try:
        import pyarrow.parquet
    except ImportError:
        raise InputError(f"{path}: Parquet needs pyarrow; run `pip install pyarrow` (the `parquet` extra)") from None
    with open_bytes(path) as file:
        try:
            yield from _rows(path, pyarrow.parquet.ParquetFile(file))
        except InputError:
            raise
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            raise InputError(f"{path}: not a Parquet file, or damaged ({error!s:.100}); copy it again") from None


def _rows(path: Path, file: Any) -> Iterator[Row]:
    names, numbers = file.schema_arrow.names, count(1)
    check_size(0, len(names), str(path))
    refuse_repeats(names, str(path))
    floats = [column.name for column in file.schema_arrow if column.type == "double"]
    whole = {name for name in floats if were_integers(file.read([name]).column(0).to_pylist())}
    for batch in file.iter_batches(_BATCH_ROWS):
        columns = [_values(column, name in whole) for name, column in zip(names, batch.columns, strict=True)]
        for values in zip(*columns, strict=True):
            yield Row(f"{path}, row {next(numbers)}", dict(zip(names, values, strict=True)), has_header=True)


def _values(column: Any, whole: bool) -> list[object]:
    if column.type == "float":  # Widened directly, 12.3 would become 12.300000190734863.
        column = column.cast("string").cast("double")
    values = column.to_pylist()
    if column.type != "double":
        return values
    return as_integers(values) if whole else [None if is_missing(value) else value for value in values]
