"""CSV and TSV, with commas, semicolons, tabs or vertical bars."""

import importlib.util
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.formulas import unprotect
from fairseq_t2t.records.limits import MAX_ROW_CHARACTERS
from fairseq_t2t.records.readers.grid import Misread, read_grid
from fairseq_t2t.records.readers.header import SAMPLE_ROWS, count_named, find_header, is_filled, is_padded
from fairseq_t2t.records.readers.row import BadRow, Row
from fairseq_t2t.records.readers.text import plain_name

# The csv module has one limit on a field's size for the whole program, so this is a private instance of its core.
_spec: Any = importlib.util.find_spec("_csv")
csv = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(csv)
csv.field_size_limit(MAX_ROW_CHARACTERS)

_SEPARATORS = "\t;,|"  # In order of preference when two fit equally well.
_SENTENCE = re.compile(r"""(\S+\s+){4}\S|.*[^\W\d]{2}[.!?।؟]["'”’»]?$|.*[。！？]|[\u0e00-\u0e7f ]{30}""")
_QUOTING = 'put quotes around the whole value and double those inside it: "the ""Eagle"" pub"'


def read_delimited(
    path: Path, head: list[str], rest: Iterator[str], expected: Collection[str]
) -> Iterator[Row | BadRow]:
    """Rows from a file's first lines, which decide the separator, and from the rest of them."""
    separator = max(_SEPARATORS, key=lambda separator: _fit(head, separator, expected))
    sample = _sample(head, separator)
    header = sample[find_header(sample, expected)] if sample else []
    if not plain_name(path).endswith((".csv", ".tsv")) and _is_prose(sample, header, expected):
        raise InputError(
            f"{path}: this is running text, not a table; give a header row and one row for each record, or JSON Lines"
        )
    rows = _split(path, chain(head, rest), separator, is_padded(header), len(header))
    return read_grid(rows, str(path), expected, even=True)


def _is_prose(sample: list[list[str]], header: list[str], expected: Collection[str]) -> bool:
    """Whether most lines hold sentences, and no row of names stands over rows of its own length."""

    def has_sentence(cells: list[str]) -> bool:
        return any(_SENTENCE.match(cell.strip()) for cell in cells)

    if not sample or count_named(header, expected):
        return False
    is_even = len(header) > 1 and 2 * sum(len(cells) == len(header) for cells in sample) > len(sample)
    if is_even and not (is_padded(header) and has_sentence(header)):
        return False
    return 2 * sum(map(has_sentence, sample)) >= len(sample)


def _sample(head: list[str], separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # Reported, with its row, when the file is read in earnest.
        rows.extend(filter(is_filled, csv.reader((line + "\n" for line in head), delimiter=separator)))
    return rows[:SAMPLE_ROWS]


def _fit(head: list[str], separator: str, expected: Collection[str]) -> tuple[float, ...]:
    """How well a separator explains the first lines, strongest evidence first."""
    sample = _sample(head, separator)
    if not sample:
        return ()
    index = find_header(sample, expected)
    header, body = sample[index], sample[index + 1 :] or [sample[index]]
    if len(header) == 1:
        return count_named(header, expected) > 0, False, False, separator == ","
    splits_body = len(body[0]) > 1 and 2 * sum(len(cells) > 1 for cells in body) >= len(body)
    even = sum(len(cells) == len(header) for cells in body) / len(body)
    return count_named(header, expected) > 0, True, splits_body, -index, even, len(header)


def _split(path: Path, lines: Iterable[str], separator: str, padded: bool, width: int) -> Iterator[list[str]]:
    """A fault in quoting spoils its row if it stays on one line. If not, no one can tell where the rows end."""
    number, size = 1, 0
    taken: list[str] = []

    def measured() -> Iterator[str]:
        nonlocal size
        for line in lines:
            size += len(line) + 1
            if size > MAX_ROW_CHARACTERS + 1:
                raise InputError(
                    f"{path}, row {number}: longer than the limit of {MAX_ROW_CHARACTERS:,} characters; "
                    "close the quote that opens in this row, or shorten it"
                )
            taken.append(line)
            yield line + "\n"

    reader = csv.reader(measured(), delimiter=separator, skipinitialspace=padded, strict=True)
    while True:
        fault = ""
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            fault = f"a quote is not closed, or text follows the closing quote; {_QUOTING}"
        else:
            if (len(taken) > 1 or len(cells) < width) and _swallows_cells(taken, cells, separator, padded, width):
                fault = (
                    f"a quote here pairs with a later one, and makes one value of the cells between them; {_QUOTING}. "
                    "If they are one value, put quotes around every cell of the row"
                )
        if fault and is_filled(taken[1:]):
            raise InputError(f"{path}, row {number}: {fault}")
        if fault:
            yield Misread(taken[0].split(separator), fault)
        elif len(taken) > 1 or "'" in taken[0]:
            yield [unprotect(cell) if cell and cell[0] == "'" else cell for cell in cells]
        else:
            yield cells
        number, size = number + 1, 0
        taken.clear()


def _swallows_cells(lines: list[str], cells: list[str], separator: str, padded: bool, width: int) -> bool:
    """Whether a row's quotes are text, such as ditto or inch marks: without them, its lines are rows of the table."""
    if not any(separator in cell for cell in cells):
        return False
    if lines[0].startswith('"') and "".join(lines).count(f'"{separator}"') >= len(cells) - 1 > 0:
        return False
    mark = re.escape(separator)
    between = re.compile(mark if padded or separator == "\t" else f"{mark}(?! )")  # In a sentence, a space follows.
    quoted = re.compile(rf'(?<![^{mark}])"(?!{mark})(?:[^"]|"")*"(?![^{mark}])')
    widths = [len(between.split(quoted.sub("", line))) for line in lines if line.strip()]
    # Texts hold no tabs, so there a row that lacks its last cells counts too.
    least = width // 2 + 1 if separator == "\t" and len(lines) > 1 else width
    return 2 * sum(max(least, 2) <= found <= width for found in widths) > len(widths)
