"""Reading references, and gathering their rows into the items that are scored."""

import re
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.fields import compose, field_name, is_list
from fairseq_t2t.records.layouts import CATEGORY, MEANINGS
from fairseq_t2t.records.passages import answer_sentence
from fairseq_t2t.records.readers.formats import ENDINGS
from fairseq_t2t.records.readers.text import plain_name, read_lines
from fairseq_t2t.records.readers.webnlg import xml_files
from fairseq_t2t.records.record import Record, group_rows
from fairseq_t2t.records.schemas import Schema, TableSchema, detect_schema
from fairseq_t2t.scoring.plain_references import parallel_files, read_groups
from fairseq_t2t.scoring.protocols import Grouping

File = str | PathLike[str]
Texts = File | Sequence[str]
ReferenceInput = File | Sequence[str | Sequence[str]] | Sequence[Record] | Sequence[PathLike[str]]

_TABLE_ENDINGS = (*(ending for ending in ENDINGS if ending != ".txt"), ".xls", ".ods")


@dataclass(frozen=True)
class References:
    name: str
    texts: Sequence[Sequence[str]]
    """Those of each row."""
    items: Sequence[Sequence[int]]
    """The rows of each item."""
    records: Sequence[Record] = ()
    """One for each row, or none if the references are plain text."""
    schema: Schema | None = None
    most: int | None = None
    """How many of an item's references are used."""

    def of_item(self, rows: Sequence[int]) -> list[str]:
        return [text for row in rows for text in self.texts[row]][: self.most]


def read_references(
    given: ReferenceInput,
    grouping: Grouping,
    sources: Texts | None = None,
    target_field: str | None = None,
    ignore_fields: Sequence[str] = (),
    encoding: str = "utf-8",
) -> References:
    """References from a data file, text files or a list. Rows with equal `sources` are one item."""
    if isinstance(given, str | PathLike):
        references = _from_file(Path(given), grouping, target_field, ignore_fields, encoding)
    else:
        references = _from_list(list(given), grouping, encoding)
    rows = len(references.texts)
    if not rows:
        raise InputError(f"{references.name}: there are no references; give at least one")
    if grouping == "row":
        if sources is not None:
            raise InputError("this protocol scores each row alone; drop --sources, or use --protocol squad-grouped")
        return replace(references, items=_gather(range(rows)))
    if sources is not None:
        name, lines = read_texts(sources, "sources", encoding)
        lines = without_spare_lines(lines, rows)
        if len(lines) != rows:
            raise InputError(f"{name}: {len(lines):,} sources for {rows:,} references; give one for each reference")
        return replace(references, items=_gather(tuple(line.split()) for line in lines))
    if not references.items:
        if grouping == "sentence":
            raise InputError(
                f"{references.name}: has no sentences to group the questions by; "
                "give them with --sources, one a line, or use --protocol squad"
            )
        return replace(references, items=_gather(range(rows)))
    return references


def is_table(path: Path, columns: Collection[str], encoding: str | None = None) -> bool:
    """Whether a file is for the data readers: by its name, or else by a first line of JSON or of column names."""
    if plain_name(path).endswith(_TABLE_ENDINGS) or (path.is_dir() and xml_files(path)):
        return True
    first = next(read_lines(path, encoding), "")
    names = [field_name(cell.strip('"')) for cell in re.split("[\t,;]", first[:10_000])]
    return first.startswith('{"') or (len(names) > 1 and any(name in columns for name in names))


def read_texts(given: Texts, name: str, encoding: str | None = None) -> tuple[str, list[str]]:
    """A name for messages, and the lines of a file or the texts of a list."""
    if isinstance(given, str | PathLike):
        return str(given), [compose(line) for line in read_lines(Path(given), encoding)]
    texts = list(given)
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise InputError(f"{name}, row {number}: expected a text and found a {type(text).__name__}; give strings")
    return name, [compose(text) for text in texts]


def without_spare_lines(lines: list[str], count: int) -> list[str]:
    """The first `count` lines if only empty ones follow, as editors leave them; otherwise all lines."""
    return lines if any(map(str.strip, lines[count:])) else lines[:count]


def _from_file(
    path: Path, grouping: Grouping, target_field: str | None, ignore_fields: Sequence[str], encoding: str
) -> References:
    if not target_field and not (path.exists() and is_table(path, (*MEANINGS, "ref", "text", "context"), encoding)):
        return _from_text_files(parallel_files(path), encoding)
    schema = detect_schema(path, target_field, encoding)
    if ignore_fields:
        if not isinstance(schema, TableSchema):
            raise InputError(f"{path}: only a table's columns can be ignored; drop --ignore-fields")
        schema = replace(schema, ignore_fields=tuple(ignore_fields))
    records = list(_slimmed(schema.read(path, need_target=True)))
    return replace(_from_records(str(path), records, grouping), schema=schema)


def _slimmed(records: Iterable[Record]) -> Iterator[Record]:
    """With one copy of what rows share. Of their cells, scoring reads only the names and WebNLG's category."""
    shared: dict[Hashable, Any] = {}
    for record in records:
        cells = {name: value if name == CATEGORY else None for name, value in record.cells.items()}
        fields = tuple(shared.setdefault(pair, pair) if type(pair) is tuple else pair for pair in record.fields)
        yield replace(record, fields=fields, cells=shared.setdefault(repr(cells), cells))


def _from_text_files(files: Sequence[Path], encoding: str) -> References:
    groups = read_groups(files, encoding)
    return _from_groups(str(files[0]), groups, grouped=len(groups) > 1)


def _from_list(entries: list, grouping: Grouping, encoding: str) -> References:
    if entries and all(isinstance(entry, PathLike) for entry in entries):
        return _from_text_files(list(map(Path, entries)), encoding)
    if entries and all(isinstance(entry, Record) for entry in entries):
        return _from_records("references", entries, grouping)
    nested = [is_list(entry) for entry in entries]
    groups = []
    for number, (entry, is_group) in enumerate(zip(entries, nested, strict=True), 1):
        place, group = read_texts(entry if is_group else [entry], f"references, item {number}")
        if not group or not all(map(str.strip, group)):
            raise InputError(f"{place}: a reference is empty; write its text or remove it")
        groups.append([[text] for text in group])
    return _from_groups("references", groups, grouped=any(nested))


def _from_groups(name: str, groups: list[list[list[str]]], grouped: bool) -> References:
    """Without groups the items are left open, for the protocol to decide."""
    items = _gather(number for number, group in enumerate(groups) for _ in group) if grouped else []
    return References(name, [row for group in groups for row in group], items)


def _from_records(name: str, records: Sequence[Record], grouping: Grouping) -> References:
    texts = []
    for number, record in enumerate(records, 1):
        if not record.target:
            raise InputError(f"{record.place or f'{name}, row {number}'}: the record has no target; give it one")
        texts.append(record.references)
    if grouping == "sentence" and all(record.answer_start is not None for record in records):
        items = _gather(tuple(dict(r.fields)["context"][slice(*answer_sentence(r))].split()) for r in records)
    else:
        rows = [replace(record, place=str(row)) for row, record in enumerate(records)]
        items = [[int(record.place) for record in item] for item in group_rows(rows)]
    return References(name, texts, items, records)


def _gather(keys: Iterable[Hashable]) -> list[list[int]]:
    """The positions of each distinct key, by first appearance."""
    positions: dict[Hashable, list[int]] = {}
    for position, key in enumerate(keys):
        positions.setdefault(key, []).append(position)
    return list(positions.values())
