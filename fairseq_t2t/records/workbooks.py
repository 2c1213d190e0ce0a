"""Writing rows as an Excel workbook in which every cell is text, so that `007` stays and nothing is a formula."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from fairseq_t2t.errors import InputError

_MOST_ROWS = 1_048_575  # under the header
_MOST_CHARACTERS = 32_767
# What XML cannot hold, and the underscore of text that would be taken for such an escape.
_ESCAPED = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def check_fits(number: int, texts: Iterable[str], place: str) -> None:
    """Raise if a sheet cannot hold this row, since openpyxl would cut it in silence."""
    if number > _MOST_ROWS:
        raise InputError(f"{place}: a sheet holds at most {_MOST_ROWS:,} rows; end the output's name in .csv")
    if any(len(_escape(text)) > _MOST_CHARACTERS for text in texts):
        raise InputError(
            f"{place}: a workbook's cell holds at most {_MOST_CHARACTERS:,} characters; end the output's name in .csv"
        )


def write_workbook(path: Path, rows: Iterable[Sequence[str]]) -> None:
    from openpyxl import Workbook  # It is slow to import.
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"

    def cell(text: str) -> object:
        made = WriteOnlyCell(sheet, _escape(text))
        made.data_type = "s"
        return made

    for row in rows:
        sheet.append([cell(text) if text else None for text in row])
    book.save(path)


def _escape(text: str) -> str:
    return _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
