"""JSON and JSON Lines."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.fields import field_name, too_deep
from fairseq_t2t.records.layouts import TRIPLES
from fairseq_t2t.records.limits import MAX_NESTING
from fairseq_t2t.records.readers.row import BadRow, Row
from fairseq_t2t.records.readers.squad import is_squad, read_squad

_WRAPPERS = ("data", "rows", "records", "items")
_VISIBLE = re.compile(r"\S")


class TypedNumber(float):
    """A JSON number that prints as it was typed: `1.50`, not `1.5`."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    value = dict(pairs)
    if len(value) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f'the key "{key}" is used twice in one object')
            seen.add(key)
    return value


_DECODER = json.JSONDecoder(
    parse_float=TypedNumber, parse_constant=TypedNumber, object_pairs_hook=_object, strict=False
)


def _values(text: str, place: str) -> Iterator[Any]:
    """Every JSON value in the text, since files named `.json` often hold one after another."""
    position = 0
    while start := _VISIBLE.search(text, position):
        try:
            value, position = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}" if "\n" in text else f"column {error.colno}"
            raise InputError(f"{place}, {where}: not valid JSON ({error.msg}); correct it there") from None
        except RecursionError:
            raise too_deep(place) from None
        except ValueError as error:
            line = text.count("\n", 0, start.start()) + 1
            where = f", in the value that starts on line {line}" if "\n" in text else ""
            raise InputError(f"{place}{where}: {error}; correct it") from None
        yield value


def _row(value: object, place: str) -> Row:
    if not isinstance(value, dict):
        raise InputError(f'{place}: a record must be a JSON object, such as {{"name": "The Eagle"}}')
    # Here as well as in the schemas, since even a bad row's cells and ignored ones are written out again.
    level: Iterable[Any] = value.values()
    for _ in range(MAX_NESTING + 2):
        if not (nested := [item for item in level if type(item) in (dict, list)]):
            return Row(place, value)
        level = chain.from_iterable(item.values() if isinstance(item, dict) else item for item in nested)
    raise too_deep(place)


def _or_bad(read: Callable[[Any, str], Row], given: object, place: str) -> Row | BadRow:
    try:
        return read(given, place)
    except InputError as error:
        return BadRow(place, {}, str(error))


def parse_object(line: str, place: str) -> Row:
    """One line that holds one JSON object."""
    values = list(_values(line, place))
    if len(values) != 1:
        raise InputError(f"{place}: expected one JSON object and found {len(values)} values; give one to a line")
    return _row(values[0], place)


def read_json_lines(path: Path, lines: Iterable[str]) -> Iterator[Row | BadRow]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield _or_bad(parse_object, line, f"{path}, row {number}")


def read_json(path: Path, text: str) -> Iterator[Row | BadRow]:
    """A list of objects (bare, or under a key such as `data`), objects one after another, or SQuAD's layout."""
    values = list(_values(text, str(path)))
    if len(values) == 1 and is_squad(values[0]):
        yield from read_squad(path, values[0])
        return
    for number, value in enumerate(_unwrap(path, values[0]) if len(values) == 1 else values, 1):
        yield _or_bad(_row, value, f"{path}, row {number}")


def _unwrap(path: Path, document: object) -> list[object]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if TRIPLES in map(field_name, document):
        return [document]
    lists = [
        key
        for key, value in document.items()
        if isinstance(value, list) and all(isinstance(item, dict) for item in value)
    ]
    if len(lists) == 1 and (len(document) == 1 or lists[0].lower() in _WRAPPERS):
        return document[lists[0]]
    if any(document[key] for key in lists) or all(isinstance(value, dict | list) for value in document.values()):
        raise InputError(
            f"{path}: cannot tell whether this object is one record or many; save a list of objects, one for each "
            'record (in pandas, orient="records")'
        )
    return [document]
