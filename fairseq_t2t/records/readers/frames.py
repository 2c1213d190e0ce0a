"""pandas DataFrames, and what they share with Parquet files: columns of typed values, which nobody spelt."""

from collections.abc import Iterable, Iterator
from typing import Any

from fairseq_t2t.records.fields import is_missing, refuse_repeats


def is_frame(records: object) -> bool:
    return hasattr(records, "itertuples")


def frame_rows(frame: Any) -> Iterator[dict[str, object]]:
    """Each row under its column names. An index is a column if it has a name."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    names = list(map(str, frame.columns))
    refuse_repeats(names, "the DataFrame")
    columns = [list(frame.iloc[:, column].array) for column in range(len(names))]
    columns = [as_integers(values) if were_integers(values) else values for values in columns]
    return (dict(zip(names, values, strict=True)) for values in zip(*columns, strict=True))


def were_integers(values: list[object]) -> bool:
    """Whether a column is whole numbers with gaps, which pandas turns into floats: 2005 into 2005.0."""
    filled = [value for value in values if not is_missing(value)]
    return len(filled) < len(values) and all(isinstance(value, float) and value.is_integer() for value in filled)


def as_integers(values: Iterable[Any]) -> list[Any]:
    return [None if is_missing(value) else int(value) for value in values]
