"""A command's input, read to its end before any work starts, so that one bad row costs only that row."""

import argparse
import logging
import pickle
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TypeVar

from fairseq_t2t.errors import ColumnError, InputError
from fairseq_t2t.records.limits import MAX_NAMED_ROWS
from fairseq_t2t.records.readers.row import BadRow, refusing_bad
from fairseq_t2t.records.readers.text import input_path
from fairseq_t2t.records.record import Record
from fairseq_t2t.records.writers import check_row

logger = logging.getLogger(__name__)

Result = TypeVar("Result")


def add_input_arguments(parser: argparse.ArgumentParser, what: str) -> None:
    parser.add_argument("input", type=input_path, help=f"{what}; - is the standard input")
    parser.add_argument("--encoding", default="utf-8", help="that of the data's text files, such as windows-1252")
    parser.add_argument("--strict", action="store_true", help="end with status 1 unless every text is found true")


@dataclass
class Rows:
    """Good and bad rows in their order. They wait in a temporary file, so that memory does not grow with them."""

    file: IO[bytes]
    count: int = 0

    def __iter__(self) -> Iterator[Record | BadRow]:
        self.file.seek(0)
        return (pickle.load(self.file) for _ in range(self.count))

    def records(self) -> Iterator[Record]:
        return (row for row in self if isinstance(row, Record))

    def through(self, work: Callable[[Iterator[Record]], Iterable[Result]]) -> Iterator[Result | BadRow]:
        """Each record's result, with the bad rows back in their places. `work` may read ahead of its results."""
        waiting: deque[BadRow | None] = deque()

        def records() -> Iterator[Record]:
            for row in self:
                waiting.append(row if isinstance(row, BadRow) else None)
                if isinstance(row, Record):
                    yield row

        for result in work(records()):
            yield from iter(waiting.popleft, None)
            yield result
        yield from filter(None, waiting)


@contextmanager
def read_ahead(
    rows: Iterable[Record | BadRow], admit: Callable[[Record], object], output: Path | None
) -> Iterator[Rows]:
    """`admit` raises for a record that the work could not take. A file with no good row is refused."""
    with tempfile.TemporaryFile() as file:
        held, good = Rows(file), False
        named: list[BadRow] = []
        for row in rows:
            row = _admitted(row, admit) if isinstance(row, Record) else row
            good = good or isinstance(row, Record)
            if isinstance(row, BadRow) and len(named) <= MAX_NAMED_ROWS:
                named.append(row)
            held.count += 1
            if output:
                check_row(output, held.count, row.cells, row.place)
            pickle.dump(row, file)
        report_bad(named, good)
        yield held


def report_bad(rows: list[BadRow], any_good: bool) -> None:
    if not any_good:
        next(refusing_bad(rows))
    for row in rows[:MAX_NAMED_ROWS]:
        logger.warning(row.message)


def _admitted(record: Record, admit: Callable[[Record], object]) -> Record | BadRow:
    try:
        admit(record)
    except InputError as error:
        if isinstance(error, ColumnError) and record.header:
            raise
        return BadRow(record.place, record.cells, str(error))
    return record
