"""A list of meaning representations, one to a line, whose commas need no quotes."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from fairseq_t2t.records.layouts import MEANINGS
from fairseq_t2t.records.readers.header import report_title
from fairseq_t2t.records.readers.row import Row

_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def _cell(line: str) -> str:
    text = line.strip().rstrip(",;\t ")
    quoted = _QUOTED.fullmatch(text)
    return quoted[1].replace('""', '"') if quoted else text


def _header_row(head: list[str]) -> int:
    """The number of the row that holds only `mr`, with at most a title above it, or 0."""
    filled = [(number, cell) for number, cell in enumerate(map(_cell, head), 1) if cell]
    return next((number for number, cell in filled[:5] if cell.casefold() in MEANINGS), 0)


def holds_meanings(head: list[str]) -> bool:
    """Whether a file that starts with these lines is one column of meaning representations."""
    bracketed = ["[" in line for line in head[_header_row(head) :] if _cell(line)]
    return bool(bracketed) and bracketed[0] and 2 * sum(bracketed) >= len(bracketed)


def read_meaning_lines(path: Path, head: list[str], rest: Iterator[str]) -> Iterator[Row]:
    """Rows of one column, named by the `mr` header if there is one."""
    header_number = _header_row(head)
    header = _cell(head[header_number - 1]) if header_number else "mr"
    if any(map(_cell, head[: max(0, header_number - 1)])):
        report_title(str(path), header_number)
    for number, cell in enumerate(map(_cell, chain(head[header_number:], rest)), header_number + 1):
        if cell:
            yield Row(f"{path}, row {number}", {header: cell}, has_header=True)
