"""What a quiz is made from: a document's paragraphs, or rows with a `context` and no answer."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import tee

from fairseq_t2t.errors import ColumnError, InputError
from fairseq_t2t.records.fields import as_text, by_name, check_size, check_words, compose, field_key, field_name
from fairseq_t2t.records.layouts import is_added
from fairseq_t2t.records.readers.row import EMPHASISED, BadRow, Row
from fairseq_t2t.records.record import Record
from fairseq_t2t.records.sentences import sentence_spans

_LONGEST = 1500  # characters in a context, which the check reads whole
_REPLACED = ("context", "answer", "answers", "answerstart")


@dataclass(frozen=True)
class Passage:
    place: str
    text: str
    cells: Mapping[str, object] = field(default_factory=dict)
    """Its row's other cells."""
    emphasised: tuple[str, ...] = ()
    is_row: bool = False
    """Whether it is one of the user's rows, and not a paragraph of a document."""

    def sentences(self) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
        """Each one's span, after that of its context: the passage, or a part of a long one."""
        run: list[tuple[int, int]] = []
        for span in sentence_spans(self.text):
            if run and span[1] - run[0][0] > _LONGEST:
                yield from (((run[0][0], run[-1][1]), own) for own in run)
                run = []
            run.append(span)
        yield from (((run[0][0], run[-1][1]), own) for own in run)

    def record(self, context: tuple[int, int], start: int, end: int) -> Record:
        fields, start = (("context", self.text[slice(*context)]), ("answer", self.text[start:end])), start - context[0]
        return Record(fields, None, self.place, {**self.cells, **dict(fields), "answer_start": start}, start)


def lack_answers(rows: Iterable[Row | BadRow]) -> tuple[bool, Iterator[Row | BadRow]]:
    """Whether no row gives an answer, and the rows again."""
    ahead, again = tee(rows)
    cells = (cell for row in ahead if isinstance(row, Row) for cell in row.cells.items())
    return not any(field_name(name) in ("answer", "answers") and _is_filled(value) for name, value in cells), again


def _is_filled(value: object) -> bool:
    return value is not None and bool(str(value).strip())


def read_passages(rows: Iterable[Row | BadRow]) -> Iterator[Passage | BadRow]:
    for row in rows:
        try:
            yield row if isinstance(row, BadRow) else _passage(row)
        except InputError as error:
            if isinstance(error, ColumnError) and isinstance(row, Row) and row.has_header:
                raise
            yield BadRow(row.place, _other_cells(row.cells), str(error))


def _passage(row: Row) -> Passage:
    named = by_name(row.cells, row.place)
    if "context" not in named:
        raise ColumnError(f'{row.place}: there is no "context" column; give the passages in one, or give plain text')
    text = compose(as_text(named["context"], "context", row.place)).strip()
    if EMPHASISED in row.tags:
        return Passage(row.place, text, emphasised=row.tags[EMPHASISED])
    check_size(len(text), 0, row.place)
    check_words(text, "context", row.place)
    if not text:
        raise InputError(f"{row.place}: the context is empty; fill it in or remove the row")
    return Passage(row.place, text, _other_cells(row.cells), is_row=True)


def _other_cells(cells: Mapping[str, object]) -> dict[str, object]:
    """Without those that a quiz writes."""
    names = {name: field_name(str(name)) for name in cells}
    return {name: cells[name] for name, own in names.items() if field_key(own) not in _REPLACED and not is_added(own)}
