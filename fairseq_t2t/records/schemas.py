"""What the columns of a row mean for each kind of task."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import tee
from pathlib import Path

from fairseq_t2t.errors import ColumnError, InputError
from fairseq_t2t.records import layouts
from fairseq_t2t.records.fields import (
    as_text,
    by_name,
    canonical,
    check_size,
    check_words,
    field_key,
    field_name,
    flatten,
    is_list,
)
from fairseq_t2t.records.groups import group_of
from fairseq_t2t.records.layouts import ROLES, TRIPLES, are_barred
from fairseq_t2t.records.meaning import ACT, is_meaning, parse_meaning
from fairseq_t2t.records.passages import locate_answer
from fairseq_t2t.records.readers.formats import read_rows
from fairseq_t2t.records.readers.grid import ROW_NUMBERS
from fairseq_t2t.records.readers.json_rows import parse_object
from fairseq_t2t.records.readers.row import BadRow, Row, refusing_bad
from fairseq_t2t.records.record import Record
from fairseq_t2t.records.triples import Triple, may_be_triples, read_triples, triple_fields
from fairseq_t2t.records.warnings import warn_once


@dataclass(frozen=True, kw_only=True)
class Schema(ABC):
    """Turns rows, from a file in any format or from a caller, into records."""

    encoding: str = "utf-8"
    known_fields: tuple[str, ...] = field(default=(), repr=False)
    """Those of the model that reads the records. They help to find a header, and are fields whatever their names."""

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

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.known_fields)

    def read(self, path: Path, need_target: bool = False) -> Iterator[Record]:
        """Stream a file's records. Bad rows are an error, and with `need_target` a row without a target is bad."""
        return refusing_bad(self.scan(path, need_target))

    def scan(self, path: Path, need_target: bool = False) -> Iterator[Record | BadRow]:
        """Stream a file's rows, good and bad, in order."""
        return self.convert(self.rows(path), path, need_target)

    def rows(self, path: Path, prose: bool = False) -> Iterator[Row | BadRow]:
        expected = {*self.source_columns, self.target_column, *self.known_fields, TRIPLES}
        return read_rows(path, expected, self.target_column, self.encoding, prose)

    def convert(self, rows: Iterable[Row | BadRow], path: Path, need_target: bool = False) -> Iterator[Record | BadRow]:
        count, unanswerable = 0, []
        for row in rows:
            count += 1
            try:
                yield row if isinstance(row, BadRow) else self._convert(row, need_target)
            except layouts.Unanswerable:
                unanswerable.append(row.place.rpartition(", ")[2])
            except InputError as error:
                if isinstance(error, ColumnError) and isinstance(row, Row) and row.has_header:
                    raise
                yield BadRow(row.place, row.cells, str(error))
        if len(unanswerable) == count:
            raise InputError(f"{path}: no question has an answer to ask about; add the answers")
        if unanswerable:
            warn_once(
                f"{path}: {len(unanswerable)} of {count} questions have no answer to ask about and are left out; "
                f"the first is {unanswerable[0]}"
            )

    def parse(self, item: str | Mapping, place: str) -> Record:
        """One record from a mapping, or from a line that holds a JSON object or a meaning representation."""
        if hasattr(item, "items"):  # A mapping, or a row of a DataFrame.
            return self._convert(Row(place, dict(item.items())), False)
        if not isinstance(item, str):
            raise InputError(f"{place}: a record cannot be a {type(item).__name__}; give a dict or a string")
        check_size(len(item), 0, place)
        is_json = item.lstrip().startswith("{")
        return self._convert(parse_object(item.strip(), place) if is_json else self._line(item, place), False)

    def _convert(self, row: Row, need_target: bool) -> Record:
        named = by_name(row.cells, row.place)
        if row.has_header:
            named.pop(ROW_NUMBERS, None)
        target = self.target_column
        columns = [target] if target in named else []
        if special := list(filter(layouts.special_test(target), named)):
            special = [name for name in special if name not in self._known]
            columns += self._reference_columns(named, special)
            for name in set(filter(layouts.is_bookkeeping, special)).difference(columns):
                del named[name]
        if need_target and not columns:
            raise self._missing(target, row)
        texts = layouts.take_references(named, columns, row.place)
        if need_target and not texts:
            raise InputError(f'{row.place}: the target "{columns[0]}" is empty; write its text or remove the row')
        record = self._record(row, named, texts[0] if texts else None)
        return replace(record, other_targets=tuple(texts[1:])) if len(texts) > 1 else record

    def _reference_columns(self, named: Mapping[str, object], special: list[str]) -> list[str]:
        """The columns of texts other than the target itself: numbered ones, and those of published layouts."""
        stems = [self.target_column]
        if self.target_column in layouts.REFERENCES or self.target_column not in named:
            stems += layouts.REFERENCES * self._is_published(named)
        elif self._is_published(named) and self.source_columns and is_list(named.get("references")):
            stems.append("references")
        return list(dict.fromkeys(name for stem in stems for name in layouts.in_series(special, stem)))

    def _is_published(self, named: Mapping[str, object]) -> bool:
        """Whether the row's texts may stand under the names that Hugging Face and GEM give them."""
        return layouts.is_published(named)

    def _missing(self, column: str, row: Row) -> InputError:
        found = ", ".join(f'"{str(key)[:40]}"' for key in list(row.cells)[:20]) or "nothing"
        return ColumnError(f'{row.place}: there is no "{column}" column, only {found}; {self._cure}')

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

    def _reference_columns(self, named: Mapping[str, object], special: list[str]) -> list[str]:
        return super()._reference_columns(named, [name for name in special if field_key(name) not in self._ignored])

    def _from_pairs(
        self, row: Row, named: Mapping[str, object], pairs: list[tuple[str, str]], target: str | None, keep_empty: bool
    ) -> Record:
        fields = canonical(pairs if keep_empty else [pair for pair in pairs if pair[1]], row.place)
        header = tuple([name for name, _ in pairs]) if row.has_header else ()
        if row.has_header and named.keys() != set(header):  # A null, or an empty list, is a blank cell too.
            header += tuple(name for name in named if field_key(name) not in self._ignored and name not in header)
        return Record(fields, target, row.place, row.cells, header=header)


@dataclass(frozen=True)
class MeaningSchema(FieldSchema):
    """A meaning representation in `mr`, or one column for each slot; the target is `ref`."""

    ignore_fields: tuple[str, ...] = ()
    target_column = "ref"
    source_columns = layouts.MEANINGS

    def _is_published(self, named: Mapping[str, object]) -> bool:
        return any(name in named for name in layouts.MEANINGS) or layouts.is_published(named)

    def _record(self, row: Row, named: dict[str, object], target: str | None) -> Record:
        meaning = named.get("mr", named.get("meaning_representation", named))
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
        return self._from_pairs(row, slots, pairs, target, keep_empty)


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

    def scan(self, path: Path, need_target: bool = False) -> Iterator[Record | BadRow]:
        rows = super().scan(path, need_target)
        return self._checked(rows, path) if need_target else rows

    def _checked(self, rows: Iterator[Record | BadRow], path: Path) -> Iterator[Record | BadRow]:
        """Training rows, watched for columns that are not what the user may think."""
        unseen = set(map(field_name, self.ignore_fields))
        for number, record in enumerate(rows):
            if not number and isinstance(record, Record):
                self._report_special(record, path)
            if isinstance(record, BadRow):
                unseen = set()  # It may be the row that has the field.
            elif unseen:
                named = by_name(record.cells, record.place)
                keys = [f"{field_key(name)}." for name in (*named, *dict(flatten(named, record.place)))]
                unseen = {name for name in unseen if not any(key.startswith(f"{field_key(name)}.") for key in keys)}
            yield record
        if unseen:
            raise InputError(f'{path}: no row has the field "{min(unseen)}" that is to be ignored; check its spelling')

    def _report_special(self, record: Record, path: Path) -> None:
        """Name the columns that a user may have meant as fields."""
        names = by_name(record.cells, record.place).keys() - self._known - {self.target_field}
        if layouts.WEBNLG_ID in names:
            return
        special = [*layouts.in_series(names, self.target_field), *sorted(filter(layouts.is_added, names))]
        if listed := ", ".join(f'"{name}"' for name in special if field_key(name) not in self._ignored):
            warn_once(f"{path}: taken as references or earlier output, and not as fields: {listed}; rename any field")

    def _line(self, line: str, place: str) -> Row:
        if "|" in line.partition("[")[0] or line.lstrip().startswith("["):
            return Row(place, {TRIPLES: line})
        cells: dict[str, list[str]] = {}
        for name, value in parse_meaning(line, place):
            cells.setdefault(name, []).append(value)
        return Row(place, {name: ", ".join(values) for name, values in cells.items()})

    def _record(self, row: Row, named: dict[str, object], target: str | None) -> Record:
        if "input_text" in named and (cells := layouts.infobox(named)):
            named = by_name(cells, row.place)
        triples = self._take_triples(named, row.place) if TRIPLES in named or layouts.GEM_INPUT in named else []
        pairs = list(flatten(named, row.place, self._ignored))
        if triples:
            pairs += triple_fields(triples, 1 + max(map(group_of, pairs), default=0))
        return self._from_pairs(row, named, pairs, target, keep_empty=False)

    def _take_triples(self, named: dict[str, object], place: str) -> list[Triple]:
        column = TRIPLES if TRIPLES in named else layouts.GEM_INPUT
        is_entry = layouts.WEBNLG_ID in named
        is_meant = is_entry or (may_be_triples if column == TRIPLES else are_barred)(named[column])
        # A model that learned the column as plain fields goes on reading it so.
        if not is_meant or column in self._ignored or column in self._plain_columns:
            return []
        for name in (layouts.WEBNLG_ID, layouts.CATEGORY) * is_entry:
            named.pop(name, None)
        return read_triples(named.pop(column), place)

    @cached_property
    def _plain_columns(self) -> frozenset[str]:
        names = () if self._known.issuperset(ROLES) else self.known_fields
        return frozenset(name.partition(".")[0] for name in names)


@dataclass(frozen=True)
class QuestionSchema(Schema):
    """A passage in `context` and a part of it in `answer`, perhaps with `answer_start`; the target is `question`."""

    target_column = "question"
    source_columns = ("context", "answer")

    def _line(self, line: str, place: str) -> Row:
        raise InputError(
            f'{place}: expected a JSON object, such as {{"context": "Ada left in 1987.", "answer": "1987"}}'
        )

    def _is_published(self, named: Mapping[str, object]) -> bool:
        return True

    def _record(self, row: Row, named: dict[str, object], target: str | None) -> Record:
        if "answer" not in named and "answers" in named:
            named |= layouts.first_answer(named["answers"], row.place)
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


def detect_schema(path: Path, target_field: str | None = None, encoding: str = "utf-8") -> Schema:
    return detect(path, target_field, encoding)[0]


def detect(
    path: Path, target_field: str | None, encoding: str, known_fields: tuple[str, ...] = ()
) -> tuple[Schema, Iterator[Row | BadRow]]:
    """The schema that a file's columns imply, and its rows, since the standard input cannot be opened again.

    Naming a target that no other schema has makes it a table.
    """
    table = TableSchema(target_field or "text", encoding=encoding, known_fields=known_fields)
    expected = {*layouts.MEANINGS, "ref", "context", "answer", TRIPLES, table.target_field, *known_fields}
    head, rows = tee(read_rows(path, expected, table.target_field, encoding))
    row = next((row for row in head if isinstance(row, Row)), None) or next(refusing_bad(rows))
    names = by_name(row.cells, row.place).keys()
    schema: Schema = table
    if names & set(layouts.MEANINGS) or (layouts.in_series(names, "ref") and not layouts.in_series(names, "text")):
        schema = MeaningSchema(encoding=encoding, known_fields=known_fields)
    elif "context" in names and names & {"answer", "answers"}:
        schema = QuestionSchema(encoding=encoding)
    return schema if not target_field or schema.target_column == table.target_field else table, rows
