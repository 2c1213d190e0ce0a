"""Excel workbooks, with each cell as the sheet shows it."""

from collections.abc import Collection, Iterator
from datetime import date, time, timedelta
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils.cell import range_boundaries
from openpyxl.xml.constants import MAX_ROW, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

from fairseq_t2t.data.doubts import warn_once
from fairseq_t2t.data.limits import MAX_DOCUMENT_SIZE
from fairseq_t2t.data.readers.grid import SAMPLE_ROWS, is_filled, names_any, read_grid
from fairseq_t2t.data.readers.number_format import UnsupportedFormat, show_date, show_number
from fairseq_t2t.data.readers.row import Row
from fairseq_t2t.data.readers.text import open_bytes
from fairseq_t2t.errors import InputError

_ROW, _FORMULA, _VALUE, _MERGED = (f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("row", "f", "v", "mergeCell"))


def read_xlsx(path: Path, expected: Collection[str]) -> Iterator[Row]:
    """The rows of the first visible sheet that has an expected column, or else of the first that has any rows."""
    with open_bytes(path) as file:
        packed = BytesIO(file.read(MAX_DOCUMENT_SIZE + 1))
    if not packed.getbuffer():
        return
    try:
        _check_size(path, packed)
        book = load_workbook(packed, read_only=True, data_only=True, keep_links=False)
        if (sheet := _choose_sheet(path, book, expected)) is not None:
            yield from read_grid(_rows(path, sheet), str(path), expected, even=False)
    except InputError:
        raise
    except Exception as error:  # A damaged workbook surfaces as any of a dozen errors of zip, XML and openpyxl.
        raise InputError(
            f"{path}: not an xlsx workbook, or damaged or locked with a password ({error!s:.100}); "
            "save it again as xlsx or CSV"
        ) from error


def _check_size(path: Path, packed: BytesIO) -> None:
    size = len(packed.getbuffer())
    if size > MAX_DOCUMENT_SIZE or sum(part.file_size for part in ZipFile(packed).infolist()) > MAX_DOCUMENT_SIZE:
        raise InputError(
            f"{path}: unpacks to more than the limit of {MAX_DOCUMENT_SIZE:,} bytes; "
            "save the sheet as CSV, which has no such limit"
        )


def _choose_sheet(path: Path, book: Any, expected: Collection[str]) -> Any:
    sheets = []
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs record a size that leaves rows out.
        rows = ([str(value) for value in row if value is not None] for row in islice(sheet.values, MAX_ROW))
        sample = list(islice(filter(is_filled, rows), SAMPLE_ROWS)) if sheet.sheet_state == "visible" else []
        if sample:
            is_table = sum(len(cells) > 1 for cells in sample) > 1
            sheets.append(((any(names_any(cells, expected) for cells in sample), is_table), sheet))
    if not sheets:
        return None
    _, chosen = max(sheets, key=lambda pair: pair[0])
    if len(sheets) > 1:
        others = ", ".join(f'"{sheet.title}"' for _, sheet in sheets if sheet is not chosen)
        warn_once(f'{path}: reading the sheet "{chosen.title}" and not {others}')
    return chosen


def _rows(path: Path, sheet: Any) -> Iterator[list[str]]:
    merges = _scan(path, sheet)
    carried: dict[int, tuple[int, str]] = {}  # For each column: the last row of its merged cell, and the value.
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number > MAX_ROW:
            raise ValueError(f"a sheet has at most {MAX_ROW:,} rows")
        cells = ["" if cell.value is None else _show(cell, path) for cell in row]
        for column, last in merges.pop(number, ()):
            carried[column] = last, cells[column] if column < len(cells) else ""
        carried = {column: merge for column, merge in carried.items() if merge[0] >= number}
        if carried and is_filled(cells):
            cells += [""] * (max(carried) + 1 - len(cells))
            for column, (_, value) in carried.items():
                cells[column] = value
        yield cells


def _scan(path: Path, sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """What openpyxl's streaming mode shows as empty cells: refuse formulas without a result, and find merged rows.

    The result gives, for each first row of a merged cell, its column (from 0) and its last row.
    """
    merges: dict[int, list[tuple[int, int]]] = {}
    with sheet._get_source() as source:
        for _, element in iterparse(source):
            if element.tag == _MERGED:
                column, first, _, last = range_boundaries(element.get("ref"))
                if last > first:
                    merges.setdefault(first, []).append((column - 1, last))
            elif element.tag == _ROW:
                for cell in element:
                    if cell.find(_FORMULA) is not None and not cell.findtext(_VALUE) and cell.get("t") != "str":
                        raise InputError(
                            f"{path}, row {element.get('r')}: the formula in {cell.get('r')} has no saved result; "
                            "open the workbook in a spreadsheet program and save it"
                        )
                element.clear()
    return merges


def _show(cell: Any, path: Path) -> str:
    value = cell.value
    if cell.data_type == "e" and value != "#N/A":
        raise InputError(
            f"{path}, row {cell.row}: {cell.coordinate} shows the error {value}; correct or empty the cell"
        )
    if isinstance(value, str):
        return value.replace("_x000D_", "")  # How Excel stores the carriage return of a line break.
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    try:
        show = show_date if isinstance(value, date | time | timedelta) else show_number
        return show(value, cell.number_format)
    except UnsupportedFormat:
        raise InputError(
            f'{path}, row {cell.row}: the number format "{cell.number_format}" of {cell.coordinate} has a condition '
            "or a fraction, which is not supported; choose another format or save the sheet as CSV"
        ) from None
