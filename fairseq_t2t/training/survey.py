"""A look at the data before training: its task, its columns, and how far its texts keep to them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.corpus import Split, find_split, has_split
from fairseq_t2t.records.fields import as_text, by_name, field_name
from fairseq_t2t.records.layouts import GENERATED, latest
from fairseq_t2t.records.passages import answer_sentence
from fairseq_t2t.records.readers.formats import files_read
from fairseq_t2t.records.record import Record, one_text_each
from fairseq_t2t.records.sampling import sample
from fairseq_t2t.records.schemas import MeaningSchema, QuestionSchema, Schema, TableSchema, detect_schema
from fairseq_t2t.records.tokens import tokenise
from fairseq_t2t.tasks.headers import header_line
from fairseq_t2t.training.statements import Kind, Reader, Word, stated
from fairseq_t2t.training.support import Support, check_enough
from fairseq_t2t.training.text_column import find_text_column

_TASKS = {MeaningSchema: "e2e_nlg", TableSchema: "table_to_text", QuestionSchema: "question_gen"}
_SAMPLE = 3_000_000  # characters
_HEAD = 200  # rows in which the column of texts is looked for
_STATED = 0.1  # the share of a column's cells that texts must spell out, for it to count as stated
_MOST_TEXTS = 2 / 3  # that may say more than their rows, before all are cut
_HABIT = 0.9  # A word in this share of the texts is said of any row.
_FREE_WORDS = 3  # that a text may bring for each field that it states, and once more for itself
_ID_NAME = re.compile(r"(id|(^|[\W_])(key|sku|ref|url|link|index))$")
_CODE = re.compile(r"(?=.*\d)(?=.*[^\W\d_])\S{6,}")
_CHARACTERS = 3  # in a subword, roughly
_SAMPLES, _SAMPLE_CHARACTERS = 24, 1500  # rows, and the most in each
_SHOWN = 12  # names in a list


@dataclass(frozen=True)
class Survey:
    data: Path
    """What training is given. A folder with nothing to validate on is given as its training file, to be split."""
    task: str
    rows: int
    usable: int
    """Rows with something to train on."""
    length: float
    """The subwords of a usable row and its text, roughly."""
    wording: Sequence[str] = ()
    """Some texts, without the words that they copy."""
    target_field: str | None = None
    ignored: tuple[str, ...] = ()
    """The user's columns, and the ids."""
    ids: tuple[str, ...] = ()
    stated: tuple[str, ...] = ()
    unstated: tuple[str, ...] = ()
    says_more: float | None = None
    """The share of texts that say things that no column holds. Questions have none."""
    support: Support | None = None
    """Where that share is high, what cuts the texts."""
    headers: str = ""
    """Those of the columns that a model reads, as typed."""
    samples: Sequence[Record] = ()
    """A few of the usable rows."""

    def lines(self) -> Iterator[str]:
        column = f', with their texts in the column "{self.target_field}"' if self.target_field else ""
        yield f"{self.data}: {self.rows:,} rows{column}; the task is {self.task}."
        for heading, names in (
            ("Columns that the texts state", self.stated),
            ("Columns that they seldom spell out, which the model still reads", self.unstated),
            ("Columns that look like ids, which are left out", self.ids),
        ):
            if names:
                more = f" and {len(names) - _SHOWN:,} more" * (len(names) > _SHOWN)
                yield f"{heading}: {', '.join(names[:_SHOWN])}{more}."
        if self.says_more is not None:
            yield f"{self.says_more:.0%} of the texts say things that no column holds."
        if self.support:
            yield (
                f"A model would learn to invent such things, so it gets only what the rows support: parts of about "
                f"{self.usable:,} texts. Its own will be as short. --all-sentences trains on everything."
            )


def survey(
    data: Path,
    target_field: str | None = None,
    ignored: tuple[str, ...] = (),
    encoding: str = "utf-8",
    all_sentences: bool = False,
) -> Survey:
    split = Split(files_read(data)) if data.is_file() else find_split(data, "train")
    if type(split) is Split and data.is_dir() and not has_split(data, "valid"):
        data = split.files[0]
    schema = _schema(split, target_field, ignored, encoding)
    numbers = count()
    counted = (row for row, _ in zip(one_text_each(split.read(schema, True)), numbers, strict=False))
    drawn, _ = sample((replace(row, cells={}) for row in counted), _size, _SAMPLE)
    rows, total = [drawn[number] for number in sorted(drawn)], next(numbers)
    column = schema.target_field if isinstance(schema, TableSchema) else None
    found = Survey(data, _TASKS[type(schema)], total, total, 0, (), column, ignored)
    if not isinstance(schema, QuestionSchema):
        found = _with_columns(found, rows)
        rows = [replace(row, fields=tuple(f for f in row.fields if f[0] not in found.ids)) for row in rows]
    if (found.says_more or 0) >= _MOST_TEXTS and not all_sentences:
        support, seen = Support.learn(rows), len(rows)
        rows = list(support.kept(rows))
        found = replace(found, support=support, usable=round(total * len(rows) / seen))
        check_enough(found.usable, total, split.files[0])
    length = sum(map(_characters, rows)) / len(rows) / _CHARACTERS
    names = {name for row in rows for name, _ in row.fields}
    typed = {field_name(str(key)): str(key) for row in islice(split.read(schema), _HEAD) for key in row.cells}
    short = [row for row in rows if _size(row) <= _SAMPLE_CHARACTERS]
    return replace(
        found,
        length=length,
        wording=list(map(_wording, rows[:: len(rows) // 500 + 1])),
        headers=header_line(header for name, header in typed.items() if name in names),
        samples=short[:: len(short) // _SAMPLES + 1],
    )


def _schema(split: Split, target_field: str | None, ignored: tuple[str, ...], encoding: str) -> Schema:
    schema = detect_schema(split.files[0], target_field, encoding)
    if isinstance(schema, TableSchema | MeaningSchema):
        schema = replace(schema, ignore_fields=ignored)
    elif ignored:
        raise InputError("--ignore-fields is for tables, and questions have only a context and an answer; leave it out")
    if isinstance(schema, TableSchema) and not target_field:
        head = list(islice(split.read(schema), _HEAD))
        if not any(row.target or "text" in map(field_name, map(str, row.cells)) for row in head):
            return replace(schema, target_field=find_text_column(list(map(_with_draft, head)), split.files[0]))
    return schema


def _with_draft(row: Record) -> Record:
    """The column that `generate` wrote is no field, but once corrected it may hold the texts."""
    named = by_name(row.cells, row.place)
    if not (column := latest(named, GENERATED)):
        return row
    return replace(row, fields=(*row.fields, (column, as_text(named[column], column, row.place))))


def _with_columns(found: Survey, rows: Sequence[Record]) -> Survey:
    reader = Reader.learn(rows)
    texts = [[word for own in reader.sentences(row.fields, row.target or "") for word in own.words] for row in rows]
    said = Counter(name for words in texts for name in stated(words))
    cells: dict[str, list[str]] = defaultdict(list)
    for name, value in (field for row in rows for field in dict(row.fields).items()):
        cells[name].append(value)
    silent = [name for name in sorted(cells) if said[name] < _STATED * len(cells[name])]
    ids = tuple(name for name in silent if _is_id(name, cells[name]))
    if any(dict(row.fields).keys() <= set(ids) for row in rows):
        ids = ()
    uses = Counter(text for words in texts for text in {word.text for word in words})
    habits = {text for text, n in uses.items() if n >= _HABIT * len(rows)}
    # Where texts state most of their cells, a stray name is more likely a paraphrase: `Italian` for `Italy`.
    names_count = said.total() < sum(len(own) for name, own in cells.items() if name not in ids) / 2
    return replace(
        found,
        ignored=found.ignored + ids,
        ids=ids,
        stated=tuple(sorted(cells.keys() - silent)),
        unstated=tuple(name for name in silent if name not in ids),
        says_more=sum(_says_more(words, habits, names_count) for words in texts) / len(texts),
    )


def _is_id(name: str, values: Sequence[str]) -> bool:
    """Values that merely differ, as prices do, may still shape a text."""
    different = set(values)
    if len(different) < 3 or any(" " in value for value in different):
        return False
    if _ID_NAME.search(name):
        return len(different) > len(values) / 5
    if len(different) < max(10, len(values)):
        return False
    if all(value.isdecimal() and len(value) < 10 for value in values):
        numbers = list(map(int, values))
        return numbers == sorted(numbers) and numbers[-1] - numbers[0] < 2 * len(numbers)
    return all(map(_CODE.fullmatch, values))


def _says_more(words: Sequence[Word], habits: set[str], names_count: bool) -> bool:
    own = [w for w in words if w.kind in (Kind.NAME, Kind.OTHER) and not w.in_row and w.text not in habits]
    if names_count and any(w.kind is Kind.NAME and (len(w.text) > 1 or w.text.isdecimal()) for w in own):
        return True
    return sum(word.weight for word in own) > _FREE_WORDS * (len(stated(words)) + 1)


def _size(row: Record) -> int:
    return len(row.target or "") + sum(len(name) + len(value) + 4 for name, value in row.fields)


def _characters(row: Record) -> int:
    """Of what a model reads and writes."""
    if row.answer_start is None:
        return _size(row)
    start, end = answer_sentence(row)
    return len(row.target or "") + end - start + len(row.fields[1][1])


def _wording(row: Record) -> str:
    copied = {token for _, value in row.fields for token in tokenise(value)}
    return " ".join(token for token in tokenise(row.target or "") if token not in copied)
