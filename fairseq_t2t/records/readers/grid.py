"""What CSV files and workbooks share: a header, perhaps under a title, and rows of cells below it."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from statistics import median_low

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.fields import check_size, field_name, refuse_repeats
from fairseq_t2t.records.layouts import is_added
from fairseq_t2t.records.readers.footers import Footers
from fairseq_t2t.records.readers.header import (
    SAMPLE_ROWS,
    Sample,
    echoes,
    filled_columns,
    find_header,
    is_filled,
    names_every_column,
    report_title,
    used_columns,
    words_over_numbers,
)
from fairseq_t2t.records.readers.row import BadRow, Row
from fairseq_t2t.records.warnings import warn_once

ROW_NUMBERS = ""
"""The name of a first column without a header, in which pandas and R write row numbers."""

_NO_NAME = " "
"""Holds a bad row's values that have no column. Written out, they have no name again, so the row stays bad."""
_QUOTE = "put quotes around a value that contains the separator"
_MOST_FOOTERS = 20
_NEARLY_ALL = 0.8  # A column that this share of rows fill lacks a name. In fewer, the rows are at fault.

Numbered = tuple[int, Sequence[str]]


class Misread(list[str]):
    """The cells of a row that its format's reader found a fault in."""

    def __init__(self, cells: Iterable[str], fault: str) -> None:
        super().__init__(cells)
        self.fault = fault


def read_grid(
    rows: Iterable[Sequence[str]], source: str, expected: Collection[str], even: bool
) -> Iterator[Row | BadRow]:
    """Rows under their header, numbered as a spreadsheet shows them.

    `expected` holds likely column names. `even` says that the format writes out empty cells at the end of a row.
    """
    numbered = ((number, cells) for number, cells in enumerate(rows, 1) if is_filled(cells))
    sample = list(islice(numbered, SAMPLE_ROWS))
    if not sample:
        return
    index = find_header([cells for _, cells in sample], expected)
    header_number, header = sample[index]
    body = [cells for _, cells in sample[index + 1 :]]
    columns = _columns(sample[index:], source)
    if index:
        report_title(source, header_number)
    longest = max(len(header), median_low(map(len, body))) if len(body) > 1 else len(header) + 1
    width, warned = max(columns, default=0) + 1, not even
    footers = Footers([column for column, name in columns.items() if name and not is_added(field_name(name))])
    subheader = body[0] if _is_subheader(header, body) else None
    names, previous = list(columns.values()), header_number
    for (number, cells), below in _with_last_rows(chain(sample[index + 1 :], numbered)):
        place, fault = f"{source}, row {number}", _fault(cells, header, columns)
        whole = cells if len(cells) >= width else [*cells, *[""] * (width - len(cells))]
        if cells is subheader:
            fault = "this row looks like units or a second row of the header; remove it, or move it down if it is not"
        elif not fault and even and len(cells) > longest:
            fault = f"{len(cells)} cells where the other rows have {longest}; {_QUOTE}"
        fault = fault or footers.fault(whole, number > previous + 1, below)
        values = dict(zip(names, map(whole.__getitem__, columns), strict=True))
        previous = number
        if fault:
            if strays := [cells[column] for column in filled_columns(cells) if column not in columns]:
                values[_NO_NAME] = ",".join(strays)
            yield BadRow(place, values, f"{place}: {fault}")
            continue
        if whole is not cells and not warned:
            warn_once(f"{place}: fewer cells than the header; here and below, the last columns count as empty")
            warned = True
        yield Row(place, values, has_header=True)


def _with_last_rows(rows: Iterator[Numbered]) -> Iterator[tuple[Numbered, Sample | None]]:
    """Each row and, for the last few, the rows below it."""
    held = deque(islice(rows, _MOST_FOOTERS))
    for row in rows:
        held.append(row)
        yield held.popleft(), None
    while held:
        yield held.popleft(), [cells for _, cells in held]


def _columns(sample: Sequence[Numbered], source: str) -> dict[int, str]:
    """The named columns of the sample's first row, which must be a header for the others."""
    rows = [cells for _, cells in sample]
    place, (header, *body) = f"{source}, row {sample[0][0]}", rows
    if isinstance(header, Misread):
        raise InputError(f"{place}: {header.fault}")
    columns = {column: name for column, name in enumerate(header) if field_name(name)}
    check_size(0, len(columns), place)
    if body and not names_every_column(rows) and words_over_numbers(body):
        raise InputError(f"{place}: the header seems to take two rows; join them into one, with a name for each column")
    refuse_repeats(columns.values(), place)
    if 0 not in columns and body and all(cells[0].strip().isdecimal() for cells in body):
        warn_once(f"{place}: the first column has no name and holds row numbers, so it is not a field")
        columns = {0: ROW_NUMBERS, **columns}
    if len(body) > 1 and (unnamed := used_columns(body, _NEARLY_ALL) - columns.keys()):
        number, cells = next(row for row in sample[1:] if min(unnamed) in filled_columns(row[1]))
        raise InputError(
            f"{source}, row {number}: {_unnamed(min(unnamed), cells)}; "
            f"if row {sample[0][0]} is a title, or the upper row of a header of two, remove it"
        )
    return columns


def _is_subheader(header: Sequence[str], body: Sample) -> bool:
    """Whether the first row has words above columns of numbers, and not as a record has that lacks a number."""
    if len(body) < 3 or not (worded := words_over_numbers(body)):
        return False
    several = len({body[0][column] for column in worded}) > 1
    return several or worded == filled_columns(body[0]) or echoes(body[0], header)


def _fault(cells: Sequence[str], header: Sequence[str], columns: Collection[int]) -> str:
    if isinstance(cells, Misread):
        return cells.fault
    if cells == header and len(columns) > 1:
        return "the header is repeated here; remove this row"
    if len(cells) > len(columns) or len(header) > len(columns):
        for column, cell in enumerate(cells):
            if column not in columns and cell.strip():
                return _unnamed(column, cells)
    return ""


def _unnamed(column: int, cells: Sequence[str]) -> str:
    return f'column {column + 1} holds "{cells[column][:40]}" but has no name in the header; name it, or {_QUOTE}'
