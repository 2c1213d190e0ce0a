"""Writing the user's rows back out, with our columns beside theirs.

A row's final columns depend on every other row: JSON inputs may bring a new key at any point, and that key may take
the name of one of ours. So rows go to an unnamed temporary file, and the output is made from it at the end.
"""

import csv
import json
import logging
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path

from fairseq_t2t.errors import InputError
from fairseq_t2t.files import atomic_path
from fairseq_t2t.records.fields import as_text, field_name
from fairseq_t2t.records.formulas import protect
from fairseq_t2t.records.layouts import FACTS_OK, latest
from fairseq_t2t.records.readers.json_rows import TypedNumber
from fairseq_t2t.records.workbooks import check_fits, write_workbook

logger = logging.getLogger(__name__)

Row = Mapping[str, object]

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_encode = json.JSONEncoder(ensure_ascii=False).encode


@contextmanager
def open_writer(path: Path, source: Path) -> Iterator[Callable[[Row, Row], None]]:
    """Yield `write(cells, added)`, which takes one row of `source` and our columns for it.

    `path` is CSV, TSV, xlsx or JSON Lines by its suffix, and appears only when the block ends without an error.
    """
    suffix = path.suffix.lower()
    if suffix not in (*_SEPARATORS, ".xlsx", ".jsonl"):
        raise InputError(
            f"{path}: cannot write this kind of file; end the output's name in .csv, .tsv, .xlsx or .jsonl"
        )
    render = _json if suffix == ".jsonl" else _cell
    numbers = count(1)
    theirs: dict[str, object] = {}  # Ordered sets of column names.
    ours: dict[str, object] = {}
    # The spool sits beside the output because the system's temporary folder is often held in memory.
    with atomic_path(path, [source]) as temporary, tempfile.TemporaryFile("w+", dir=temporary.parent) as spool:

        def write(cells: Row, added: Row) -> None:
            check_row(path, number := next(numbers), {**cells, **added}, f"{path}, row {number + 1}")
            cells = _without_earlier(cells, added)
            theirs.update(dict.fromkeys(cells))
            ours.update(dict.fromkeys(added))
            parts = [{name: render(value) for name, value in part.items()} for part in (cells, added)]
            spool.write(json.dumps(parts) + "\n")

        yield write
        names = _free_names(ours, theirs, path)
        spool.seek(0)
        rows = (
            cells | {names[name]: value for name, value in added.items()} for cells, added in map(json.loads, spool)
        )
        columns = [*theirs, *names.values()]
        table = chain([columns], ([row.get(column, "") for column in columns] for row in rows))
        if suffix in _SEPARATORS:
            _write_delimited(temporary, table, _SEPARATORS[suffix])
        elif suffix == ".xlsx":
            write_workbook(temporary, table)
        else:
            with temporary.open("w", encoding="utf-8", errors="backslashreplace") as file:
                file.writelines(_object(row) + "\n" for row in rows)


def check_row(path: Path, number: int, cells: Row, place: str) -> None:
    """Raise if this kind of file cannot hold the row. A command asks before it starts on the work."""
    if path.suffix.lower() == ".xlsx":
        check_fits(number, map(_cell, cells.values()), place)


def _without_earlier(cells: Row, added: Row) -> Row:
    """In a row of an earlier output, the new columns replace those that we added then."""
    names = {field_name(name): name for name in cells}
    if FACTS_OK not in names:
        return cells
    earlier = {names[last] for name in added if (last := latest(names, name))}
    return {name: value for name, value in cells.items() if name not in earlier}


def _free_names(ours: Row, theirs: Row, path: Path) -> dict[str, str]:
    """Name each of our columns so that it differs from all others, by more than case or surrounding spaces."""
    taken = {name.strip().casefold() for name in theirs}
    names = {}
    for name in ours:
        spares = (spare for number in count(2) if (spare := f"{name}_{number}") not in ours)
        names[name] = next(free for free in chain([name], spares) if free.casefold() not in taken)
        if names[name] != name:
            logger.warning("%s: the input has a column %r, so the new one is called %r", path, name, names[name])
    return names


def _write_delimited(path: Path, rows: Iterable[Sequence[str]], separator: str) -> None:
    # Without the byte order mark, Excel guesses a local encoding.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        plain = csv.writer(file, delimiter=separator)
        # Quotes around every cell show the reader that a row's line breaks are not those of a stray quote.
        quoted = csv.writer(file, delimiter=separator, quoting=csv.QUOTE_ALL)
        for row in rows:
            (quoted if any("\n" in cell or "\r" in cell for cell in row) else plain).writerow(map(protect, row))


def _cell(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return _json(value) if isinstance(value, Mapping | list | tuple | int | float) else _typed_text(value)


def _json(value: object) -> str:
    """As `json.dumps`, which would turn a number typed as 1.50 into 1.5."""
    if isinstance(value, TypedNumber):
        return value.text
    if isinstance(value, Mapping):
        return _object({str(key): _json(item) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_json, value))}]"
    return _encode(value if isinstance(value, str | int | float | None) else _typed_text(value))


def _typed_text(value: object) -> str:
    """One of Parquet's own kinds of value, such as a date or a decimal."""
    return repr(value) if isinstance(value, bytes) else as_text(value, "", "")


def _object(members: Mapping[str, str]) -> str:
    """A JSON object, from values that are already JSON."""
    return "{" + ", ".join(f"{_encode(key)}: {text}" for key, text in members.items()) + "}"
