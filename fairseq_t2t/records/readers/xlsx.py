"""Excel workbooks, with each cell as the sheet shows it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter, range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import MAX_COLUMN, MAX_ROW, SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.limits import MAX_DOCUMENT_SIZE
from fairseq_t2t.records.readers.grid import Misread, read_grid
from fairseq_t2t.records.readers.header import SAMPLE_ROWS, count_named, is_filled
from fairseq_t2t.records.readers.number_format import UnsupportedFormat, show_date, show_number
from fairseq_t2t.records.readers.row import BadRow, Row
from fairseq_t2t.records.readers.text import open_bytes
from fairseq_t2t.records.warnings import warn_once

_ROW, _COLUMN, _FORMULA, _VALUE, _MERGED, _STRING = (
    f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("row", "col", "f", "v", "mergeCell", "si")
)


class _Reader(ExcelReader):
    def read_strings(self) -> None:
        """With their escapes whole. openpyxl removes the one that tells a typed `_x000A_` from a line break."""
        if (part := self.package.find(SHARED_STRINGS)) is not None:
            with self.archive.open(part.PartName[1:]) as source:
                for _, element in iterparse(source):
                    if element.tag == _STRING:
                        self.shared_strings.append(Text.from_tree(element).content)
                        element.clear()


@dataclass
class _Layout:
    """What openpyxl's streaming mode leaves out. Rows count from 1 and columns from 0."""

    merges: dict[int, list[tuple[int, int]]] = field(default_factory=dict)
    """For each first row of a merged cell, its column and its last row."""
    unsaved: dict[int, list[int]] = field(default_factory=dict)
    """For each row, the columns of its formulas that have no result."""
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)


def read_xlsx(path: Path, expected: Collection[str]) -> Iterator[Row | BadRow]:
    """The rows of the first visible sheet that has an expected column, or else of the first that has any rows."""
    with open_bytes(path) as file:
        packed = BytesIO(file.read(MAX_DOCUMENT_SIZE + 1))
    if not packed.getbuffer():
        return
    try:
        _check_size(path, packed)
        reader = _Reader(packed, read_only=True, data_only=True, keep_links=False)
        reader.read()
        if (sheet := _choose_sheet(path, reader.wb, expected)) is not None:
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
            sheets.append(((any(count_named(cells, expected) for cells in sample), is_table), sheet))
    if not sheets:
        return None
    _, chosen = max(sheets, key=lambda pair: pair[0])
    if len(sheets) > 1:
        others = ", ".join(f'"{sheet.title}"' for _, sheet in sheets if sheet is not chosen)
        warn_once(f'{path}: reading the sheet "{chosen.title}" and not {others}')
    return chosen


def _rows(path: Path, sheet: Any) -> Iterator[list[str]]:
    """Hidden rows and columns are left empty, so that the others keep their numbers."""
    layout, hidden_rows, hidden_columns = _scan(sheet), 0, set()
    carried: dict[int, tuple[int, str]] = {}  # For each column: the last row of its merged cell, and the value.
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number > MAX_ROW:
            raise ValueError(f"a sheet has at most {MAX_ROW:,} rows")
        cells, faults = _cells(row, number, layout.unsaved.get(number, ()))
        for column, last in layout.merges.pop(number, ()):
            carried[column] = last, cells[column] if column < len(cells) else ""
        carried = {column: merge for column, merge in carried.items() if merge[0] >= number}
        if carried and is_filled(cells):
            cells += [""] * (max(carried) + 1 - len(cells))
            for column, (_, value) in carried.items():
                cells[column] = value
        if number in layout.hidden_rows:
            hidden_rows += is_filled(cells)
            yield []
            continue
        for column in layout.hidden_columns.intersection(range(len(cells))):
            if cells[column]:
                hidden_columns.add(column)
            cells[column] = ""
            faults.pop(column, None)
        yield Misread(cells, faults[min(faults)]) if faults else cells
    if hidden_rows or hidden_columns:
        warn_once(
            f"{path}: hidden cells are left out (rows: {hidden_rows:,}, columns: {len(hidden_columns):,}); "
            "unhide them, or clear the filter, to have them read"
        )


def _scan(sheet: Any) -> _Layout:
    layout, number = _Layout(), 0
    with sheet._get_source() as source:
        for _, element in iterparse(source):
            if element.tag == _MERGED:
                column, first, _, last = range_boundaries(element.get("ref"))
                if last > first:
                    layout.merges.setdefault(first, []).append((column - 1, last))
            elif element.tag == _COLUMN and _is_hidden(element, "width"):
                first, last = (min(max(int(element.get(end)), 1), MAX_COLUMN) for end in ("min", "max"))
                layout.hidden_columns.update(range(first - 1, last))
            elif element.tag == _ROW:
                number = int(element.get("r", number + 1))
                if _is_hidden(element, "ht"):
                    layout.hidden_rows.add(number)
                for column, cell in enumerate(element):
                    if cell.find(_FORMULA) is not None and not cell.findtext(_VALUE) and cell.get("t") != "str":
                        column = coordinate_to_tuple(cell.get("r"))[1] - 1 if cell.get("r") else column
                        layout.unsaved.setdefault(number, []).append(column)
                element.clear()
    return layout


def _is_hidden(element: Any, size: str) -> bool:
    return element.get("hidden") in ("1", "true") or float(element.get(size, 1)) == 0


def _cells(row: Any, number: int, unsaved: Collection[int]) -> tuple[list[str], dict[int, str]]:
    """A row as the sheet shows it, and by column, the faults of the cells that would be misread."""
    cells, faults = [], {}
    for column, cell in enumerate(row):
        try:
            cells.append("" if cell.value is None else _show(cell))
        except UnsupportedFormat:
            cells.append(str(cell.value))
            faults[column] = (
                f"the number format of {cell.coordinate} has a condition, a fraction or a region's own calendar or "
                "digits, so it cannot be read as it is shown; choose another format or save the sheet as CSV"
            )
        if cell.data_type == "e" and cell.value not in (None, "#N/A"):
            faults[column] = f"{cell.coordinate} shows the error {cell.value}; correct or empty the cell"
    for column in unsaved:
        cells[column] = "="
        faults[column] = (
            f"the formula in {get_column_letter(column + 1)}{number} has no saved result; "
            "open the workbook in a spreadsheet program and save it"
        )
    return cells, faults


def _show(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        if "_x" in value:  # An escape is a UTF-16 unit, so two may make one character.
            value = unescape(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return value.replace("\r\n", "\n").replace("\r", "\n")
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if (code := cell.style_array.numFmtId) < BUILTIN_FORMATS_MAX_SIZE and code not in BUILTIN_FORMATS:
        raise UnsupportedFormat  # Its meaning depends on the reader's region, which the file does not record.
    show = show_date if isinstance(value, date | time | timedelta) else show_number
    return show(value, cell.number_format)
