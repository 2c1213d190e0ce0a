"""What the columns of a row mean for each kind of task."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fairseq_t2t.data.fields import (
    as_text,
    by_name,
    canonical,
    check_size,
    check_words,
    compose,
    field_key,
    field_name,
    flatten,
)
from fairseq_t2t.data.meaning import ACT, is_meaning, parse_meaning
from fairseq_t2t.data.passages import locate_answer
from fairseq_t2t.data.readers.formats import read_rows
from fairseq_t2t.data.readers.grid import ROW_NUMBERS
from fairseq_t2t.data.readers.json_rows import parse_object
from fairseq_t2t.data.readers.row import Row
from fairseq_t2t.data.records import Record
from fairseq_t2t.errors import InputError


class Schema(ABC):
    """Turns rows, from a file in any format or from a caller, into records."""

    _cure = "add it or rename one"
    """What to do about a missing column."""

    @property
    @abstractmethod
    def target_column(self) -> str:
        """The field name of the column that holds the target."""

    @property
    def source_columns(self) -> tuple[str, ...]:
        """The field names of the input columns, where these are fixed."""
        return ()

    def read(self, path: Path, need_target: bool = False) -> Iterator[Record]:
        """Stream a file's records. With `need_target`, a row without a target is an error."""
        for row in read_rows(path, (*self.source_columns, self.target_column), self.target_column):
            yield self._convert(row, need_target)

    def parse(self, item: str | Mapping, place: str) -> Record:
        """One record from a mapping, or from a line that holds a JSON object or a meaning representation."""
        if isinstance(item, Mapping):
            return self._convert(Row(place, dict(item)), False)
        if not isinstance(item, str):
            raise InputError(f"{place}: a record cannot be a {type(item).__name__}; give a dict or a string")
        check_size(len(item), 0, place)
        is_json = item.lstrip().startswith("{")
        return self._convert(parse_object(item.strip(), place) if is_json else self._line(item, place), False)

    def _convert(self, row: Row, need_target: bool) -> Record:
        named = by_name(row.cells, row.place)
        if row.has_header:
            named.pop(ROW_NUMBERS, None)
        column = self.target_column
        if need_target and column not in named:
            raise self._missing(column, row)
        target = compose(as_text(named.pop(column, None), column, row.place)).strip()
        if need_target and not target:
            raise InputError(f'{row.place}: the target "{column}" is empty; write its text or remove the row')
        check_size(len(target), 0, row.place)
        check_words(target, column, row.place)
        return self._record(row, named, target or None)

    def _missing(self, column: str, row: Row) -> InputError:
        found = ", ".join(f'"{str(key)[:40]}"' for key in list(row.cells)[:20]) or "nothing"
        return InputError(f'{row.place}: there is no "{column}" column, only {found}; {self._cure}')

    def _line(self, line: str, place: str) -> Row:
        """The row for a line that is not a JSON object."""
        return Row(place, {"mr": line})

    @abstractmethod
    def _record(self, row: Row, named: dict[str, object], target: str | None) -> Record:
        """The record for a row, whose cells other than the target are in `named`, under their field names."""


class FieldSchema(Schema):
    """Rows whose fields have names of the user's own, of which those in `ignore_fields` are left out."""

    ignore_fields: tuple[str, ...]

    @cached_property
    def _ignored(self) -> frozenset[str]:
        return frozenset(field_key(field_name(name)) for name in self.ignore_fields)

    def _from_pairs(self, row: Row, pairs: list[tuple[str, str]], target: str | None, keep_empty: bool) -> Record:
        fields = canonical((pair for pair in pairs if pair[1] or keep_empty), row.place)
        header = tuple([name for name, _ in pairs]) if row.has_header else ()
        return Record(fields, target, row.place, row.cells, header=header)


@dataclass(frozen=True)
class MeaningSchema(FieldSchema):
    """A meaning representation in `mr`, or one column for each slot; the target is `ref`."""

    ignore_fields: tuple[str, ...] = ()
    target_column = "ref"
    source_columns = ("mr",)

    def _record(self, row: Row, named: dict[str, object], target: str | None) -> Record:
        meaning = named.get("mr", named)
        if not isinstance(meaning, Mapping):
            fields = parse_meaning(as_text(meaning, "mr", row.place), row.place)
            if self._ignored:
                fields = canonical((pair for pair in fields if field_key(pair[0]) not in self._ignored), row.place)
            return Record(fields, target, row.place, row.cells)
        slots = by_name(meaning, row.place)
        pairs = list(flatten(slots, row.place, self._ignored))
        if (row.has_header and not slots) or any(is_meaning(name) or is_meaning(value) for name, value in pairs):
            raise self._missing("mr", row)
        keep_empty = bool(slots.get(ACT)) and not row.has_header  # As in request(specifier[]).
        return self._from_pairs(row, pairs, target, keep_empty)


@dataclass(frozen=True)
class TableSchema(FieldSchema):
    """Every column is a field, except the target and those in `ignore_fields`."""

    target_field: str = "text"
    ignore_fields: tuple[str, ...] = ()
    _cure = "name the column of texts with --target-field (a .box file needs .summary, or .sent and .nb, beside it)"

    def __post_init__(self) -> None:
        object.__setattr__(self, "target_field", field_name(self.target_field))

    @property
    def target_column(self) -> str:
        return self.target_field

    def read(self, path: Path, need_target: bool = False) -> Iterator[Record]:
        unseen = set(map(field_name, self.ignore_fields)) if need_target else set()
        for record in super().read(path, need_target):
            if unseen:
                named = by_name(record.cells, record.place)
                keys = [f"{field_key(name)}." for name in (*named, *dict(flatten(named, record.place)))]
                unseen = {name for name in unseen if not any(key.startswith(f"{field_key(name)}.") for key in keys)}
            yield record
        if unseen:
            raise InputError(f'{path}: no row has the field "{min(unseen)}" that is to be ignored; check its spelling')

    def _line(self, line: str, place: str) -> Row:
        cells: dict[str, list[str]] = {}
        for name, value in parse_meaning(line, place):
            cells.setdefault(name, []).append(value)
        return Row(place, {name: ", ".join(values) for name, values in cells.items()})

    def _record(self, row: Row, named: dict[str, object], target: str | None) -> Record:
        return self._from_pairs(row, list(flatten(named, row.place, self._ignored)), target, keep_empty=False)


@dataclass(frozen=True)
class QuestionSchema(Schema):
    """A passage in `context` and a part of it in `answer`, perhaps with `answer_start`; the target is `question`."""

    target_column = "question"
    source_columns = ("context", "answer")

    def _line(self, line: str, place: str) -> Row:
        raise InputError(
            f'{place}: expected a JSON object, such as {{"context": "Ada left in 1987.", "answer": "1987"}}'
        )

    def _record(self, row: Row, named: dict[str, object], target: str | None) -> Record:
        if "answer" not in named and isinstance(answers := named.get("answers"), Mapping):
            # SQuAD as Hugging Face's datasets library exports it: {"text": [...], "answer_start": [...]}.
            for column, key in (("answer", "text"), ("answer_start", "answer_start")):
                value = answers.get(key)
                named[column] = next(iter(value), None) if isinstance(value, list) else value
        for spelling in named.keys() & {"answer start", "answer-start", "answerstart"}:
            named.setdefault("answer_start", named[spelling])
        for column in self.source_columns:
            if column not in named:
                raise self._missing(column, row)
        context, answer, offset = (
            as_text(named.get(column), column, row.place) for column in (*self.source_columns, "answer_start")
        )
        check_size(len(context) + len(answer), 0, row.place)
        check_words(context, "context", row.place)
        context, start, end = locate_answer(context, answer, offset, row.place)
        fields = (("context", context), ("answer", context[start:end]))
        return Record(fields, target, row.place, row.cells, start, row.tags)


def detect_schema(path: Path, target_field: str | None = None) -> Schema:
    """The schema that a file's layout and columns imply. Naming a target that no other schema has makes it a table."""
    table = TableSchema(target_field) if target_field else TableSchema()
    row = next(read_rows(path, ("mr", "ref", "context", "answer", table.target_field), table.target_field))
    names = by_name(row.cells, row.place).keys()
    schema: Schema = table
    if "mr" in names or ("ref" in names and "text" not in names):
        schema = MeaningSchema()
    elif "context" in names and names & {"answer", "answers"}:
        schema = QuestionSchema()
    return schema if not target_field or schema.target_column == table.target_field else table
