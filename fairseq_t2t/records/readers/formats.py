"""Which reader a file gets."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.fields import field_name
from fairseq_t2t.records.layouts import ROLES, TRIPLES, are_barred
from fairseq_t2t.records.readers.delimited import read_delimited
from fairseq_t2t.records.readers.json_rows import read_json, read_json_lines
from fairseq_t2t.records.readers.meaning_lines import holds_meanings, read_meaning_lines
from fairseq_t2t.records.readers.parquet import read_parquet
from fairseq_t2t.records.readers.row import BadRow, Row
from fairseq_t2t.records.readers.text import STANDARD_INPUT, plain_name, read_chunks, read_lines, whole_text
from fairseq_t2t.records.readers.webnlg import XML, read_webnlg, xml_files
from fairseq_t2t.records.readers.wikibio import BOX, read_wikibio, wikibio_files
from fairseq_t2t.records.readers.zhou import SOURCE, read_zhou, zhou_files

_JSON_LINES = (".jsonl", ".ndjson")
_WORKBOOKS = (".xlsx", ".xlsm")
_UNREADABLE = (".xls", ".xlsb", ".ods", ".numbers", ".zip")
ENDINGS = (".csv", ".tsv", ".json", *_JSON_LINES, *_WORKBOOKS, ".parquet", XML, BOX, SOURCE, ".txt")
_MARKUPS = {".md": "markdown", ".markdown": "markdown", ".html": "html", ".htm": "html"}
_TYPESET = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".epub", ".pages", ".pptx")
_CONTEXT_COLUMN = re.compile(r"""(?im)(?:^|[,;\t|])[ "]*context[ "]*[,;\t|]|[,;\t|][ "]*context[ "]*$""")
_HEAD_LINES = 200
_JSON_DOCUMENT = re.compile(r"\{$|\[\s*(\{|$)")


def files_read(path: Path) -> tuple[Path, ...]:
    """Every file that `read_rows` opens for this one."""
    name = plain_name(path)
    if name.endswith(BOX):
        return wikibio_files(path)
    return tuple(zhou_files(path).values()) if name.endswith(SOURCE) else (path,)


def read_rows(
    path: Path, expected: Collection[str], target_field: str, encoding: str | None = None, prose: bool = False
) -> Iterator[Row | BadRow]:
    """Stream a file's rows; there is at least one. `expected` holds column names that help to find a header.

    With `prose`, the file may be a document, whose paragraphs are rows with a `context`.
    """
    rows = _open(path if isinstance(path, Path) else Path(path), expected, target_field, encoding, prose)
    first = next(rows, None)
    if first is None:
        raise InputError(f"{path}: the file is empty or has only a header; add a row for each record")
    yield first
    yield from rows


def _is_header(line: str, expected: Collection[str]) -> bool:
    return all(field_name(name) in expected for name in line.split("|")[::2])


def _has_rows(name: str, head: list[str]) -> bool:
    """For a question model: JSON, or a header with `context` in it, which no sentence has."""
    lines = list(filter(None, map(str.strip, head)))
    if name.endswith((".csv", ".tsv", *_JSON_LINES)) or not lines or re.match(r'\{\s*("|$)|\[\s*(\{|$)', lines[0]):
        return True
    headers = (line for line in lines if _CONTEXT_COLUMN.search(line))
    return lines[0] == "context" or any(all(len(cell.split()) < 4 for cell in re.split("[,;\t|]", h)) for h in headers)


def _document(path: Path, pieces: Iterable[str], markup: str) -> Iterator[Row]:
    from fairseq_t2t.records.readers.prose import read_prose  # Only documents need Markdown.

    if rows := list(read_prose(str(path), whole_text(path, pieces), markup)):
        return iter(rows)
    raise InputError(f"{path}: has no paragraph to ask about; headings, code and tables are passed over")


def _open(
    path: Path, expected: Collection[str], target_field: str, encoding: str | None, prose: bool
) -> Iterator[Row | BadRow]:
    name = plain_name(path)
    if prose and name.endswith(_TYPESET):
        raise InputError(f"{path}: this format is not supported; save the document as plain text, Markdown or HTML")
    if prose and (markup := _MARKUPS.get(Path(name).suffix)):
        return _document(path, read_chunks(path, encoding), markup)
    if path is not STANDARD_INPUT and path.is_dir() and (files := xml_files(path)):
        return chain.from_iterable(read_webnlg(file, target_field) for file in files)
    if name.endswith(XML):
        return read_webnlg(path, target_field)
    if name.endswith(_UNREADABLE):
        raise InputError(f"{path}: this format is not supported; save the table as xlsx, CSV or JSON Lines")
    if name.endswith(BOX):
        return read_wikibio(path, target_field, encoding)
    if name.endswith(SOURCE):
        return read_zhou(path, encoding)
    if name.endswith(".json"):
        return read_json(path, whole_text(path, read_chunks(path, encoding)))
    if name.endswith(".parquet"):
        return read_parquet(path)
    if name.endswith(_WORKBOOKS):
        from fairseq_t2t.records.readers.xlsx import read_xlsx  # openpyxl is slow to import.

        return read_xlsx(path, expected)
    lines = read_lines(path, encoding)
    head = list(islice(lines, _HEAD_LINES))
    if prose and not _has_rows(name, head):
        return _document(path, (line + "\n" for line in chain(head, lines)), "plain")
    start = next(filter(None, map(str.strip, head)), "")
    if start.startswith("```"):
        raise InputError(f"{path}: starts with a Markdown fence; remove the ``` lines above and below the data")
    if _JSON_DOCUMENT.match(start):
        return read_json(path, whole_text(path, (line + "\n" for line in chain(head, lines))))
    if name.endswith(_JSON_LINES) or start.startswith(('{"', '{ "')):
        return read_json_lines(path, chain(head, lines))
    if "mr" in expected and holds_meanings(head):
        return read_meaning_lines(path, head, lines)
    if (
        set(ROLES) <= set(expected)
        and are_barred([line for line in head if line.strip()])
        and not _is_header(start, expected)
    ):
        numbered = enumerate(chain(head, lines), 1)
        return (Row(f"{path}, row {number}", {TRIPLES: line}) for number, line in numbered if line.strip())
    return read_delimited(path, head, lines, expected)
