"""What a reader makes of one row, whatever the file's format."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from hashlib import blake2b

Fields = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Record:
    """One input to describe, with its target text if the row has one."""

    fields: Fields
    """(field, value) pairs, never empty, in an order that does not depend on the file's column order.

    Those of a triple, or of an object in a list, are `groups.Member`s, which also know their group.
    """
    target: str | None = None
    place: str = ""
    """Where the row is, for messages: `valid.csv, row 41`."""
    cells: Mapping[str, object] = field(default_factory=dict)
    """The row as the user wrote it, for writing beside the output."""
    answer_start: int | None = None
    """Question generation only: `fields` is the context and then the answer, which starts at this offset."""
    tags: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Annotations that a corpus gives for each space-separated word of the context, such as `pos`."""
    header: tuple[str, ...] = ()
    """From a spreadsheet whose columns are fields: all their names, so that a blank cell is not a lost column."""
    other_targets: tuple[str, ...] = ()
    """The row's further references, if it has several."""

    @property
    def references(self) -> tuple[str, ...]:
        return () if self.target is None else (self.target, *self.other_targets)


def one_text_each(records: Iterable[Record]) -> Iterator[Record]:
    """A row with several references, as that many rows."""
    for record in records:
        if record.other_targets:
            yield from (replace(record, target=text, other_targets=()) for text in record.references)
        else:
            yield record


def group_rows(records: Iterable[Record]) -> list[list[Record]]:
    """The items of records that are held in memory anyway."""
    rows = list(records)
    return list(stream_items(lambda: rows))


def stream_items(read: Callable[[], Iterable[Record]]) -> Iterator[list[Record]]:
    """Gather rows with the same record into items, numbered by first appearance. Questions are never merged.

    It reads twice, so as to hold only each record's digest and the rows that repeat one.
    """
    firsts: dict[bytes, int] = {}
    repeats: dict[int, list[Record]] = {}
    later: set[int] = set()
    for row, record in enumerate(read()):
        if record.answer_start is None:
            first = firsts.setdefault(blake2b(ascii(record.fields).encode(), digest_size=16).digest(), row)
            if first != row:
                repeats.setdefault(first, []).append(record)
                later.add(row)
    del firsts
    return ([record, *repeats.pop(row, ())] for row, record in enumerate(read()) if row not in later)
