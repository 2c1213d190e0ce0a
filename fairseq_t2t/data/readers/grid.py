"""What CSV files and workbooks share: a header, perhaps under a title, and rows of cells below it."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from statistics import median_low

from fairseq_t2t.data.doubts import warn_once
from fairseq_t2t.data.fields import check_size, field_name, refuse_repeats
from fairseq_t2t.data.readers.row import Row
from fairseq_t2t.errors import InputError

SAMPLE_ROWS = 50
"""How many rows are looked at to find the header."""
ROW_NUMBERS = ""
"""The name of a first column without a header, in which pandas and R write row numbers."""

_DIGIT = re.compile(r"\d")
_TOTAL = re.compile(r"\s*((grand |sub-?)?totals?|sum):?\s*", re.IGNORECASE)
_QUOTE = "put quotes around a value that contains the separator"


def is_filled(cells: Sequence[str]) -> bool:
    return any(map(str.strip, cells))


def names_any(cells: Sequence[str], expected: Collection[str]) -> bool:
    return any(len(cell) < 200 and field_name(cell) in expected for cell in cells)


def find_header(sample: Sequence[Sequence[str]], expected: Collection[str]) -> int:
    """Which of a table's first non-empty rows is its header. Only narrower rows can be titles above it."""
    filled = [[column for column, cell in enumerate(cells) if cell.strip()] for cells in sample]
    margin = min(columns[0] for columns in filled)
    widths = [columns[-1] + 1 - margin for columns in filled]
    for index, cells in enumerate(sample):
        if names_any(cells, expected) and max(widths[:index], default=0) < max(widths[index], 2):
            return index
    index = next((index for index, width in enumerate(widths) if width > 1), 0)
    # A single column whose values hold unquoted commas also starts with narrow rows.
    below = widths[index + 1 :]
    is_table = below and 2 * sum(width > 1 for width in below) >= len(below)
    return index if is_table and not is_padded(sample[index]) else 0


def is_padded(cells: Sequence[str]) -> bool:
    """Whether a space follows every separator, as in a sentence."""
    return len(cells) > 1 and not cells[0].startswith(" ") and all(cell.startswith(" ") for cell in cells[1:])


def report_title(source: str, header_number: int) -> None:
    warn_once(f"{source}: row {header_number} is taken as the header, and what is above it as a title")


def read_grid(rows: Iterable[Sequence[str]], source: str, expected: Collection[str], even: bool) -> Iterator[Row]:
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
    if index:
        report_title(source, header_number)
    columns = _columns(header, body, f"{source}, row {header_number}")
    if _holds_units(body):
        warn_once(f"{source}, row {sample[index + 1][0]}: read as a record; remove it if it holds units")
    longest = max(len(header), median_low(map(len, body))) if len(body) > 1 else len(header) + 1
    shortest = max(columns, default=0) + 1 if even else 0
    for number, cells in chain(sample[index + 1 :], numbered):
        place = f"{source}, row {number}"
        _check_row(cells, header, columns, place)
        if even and len(cells) > longest:
            raise InputError(f"{place}: {len(cells)} cells where the other rows have {longest}; {_QUOTE}")
        if len(cells) < shortest:
            warn_once(f"{place}: fewer cells than the header; here and below, the last columns count as empty")
            shortest = 0
        values = {name: cells[column] if column < len(cells) else "" for column, name in columns.items()}
        yield Row(place, values, has_header=True)


def _columns(header: Sequence[str], body: Sequence[Sequence[str]], place: str) -> dict[int, str]:
    columns = {column: name for column, name in enumerate(header) if field_name(name)}
    check_size(0, len(columns), place)
    refuse_repeats(columns.values(), place)
    if 0 not in columns and body and all(cells[0].strip().isdecimal() for cells in body):
        warn_once(f"{place}: the first column has no name and holds row numbers, so it is not a field")
        return {0: ROW_NUMBERS, **columns}
    return columns


def _holds_units(body: Sequence[Sequence[str]]) -> bool:
    """Whether the first row has only words and signs, and only above columns of numbers."""

    def holds_numbers(column: int) -> bool:
        filled = [cell for cells in body[1:] for cell in cells[column : column + 1] if cell.strip()]
        return len(filled) > 1 and all(map(_DIGIT.search, filled))

    return len(body) > 2 and all(
        not _DIGIT.search(cell) and holds_numbers(column) for column, cell in enumerate(body[0]) if cell.strip()
    )


def _check_row(cells: Sequence[str], header: Sequence[str], columns: Collection[int], place: str) -> None:
    if cells == header and len(columns) > 1:
        raise InputError(f"{place}: the header is repeated here; remove this row")
    for column, cell in enumerate(cells):
        if column not in columns and cell.strip():
            raise InputError(
                f'{place}: column {column + 1} holds "{cell[:40]}" but has no name in the header; name it, or {_QUOTE}'
            )
    if _TOTAL.fullmatch(cells[0]):
        warn_once(f'{place}: read as a record; remove it if "{cells[0]}" sums up other rows')
