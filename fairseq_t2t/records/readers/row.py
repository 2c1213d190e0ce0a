"""What every format's reader yields."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.limits import MAX_NAMED_ROWS

Good = TypeVar("Good")

EMPHASISED = "emphasised"
"""The tag of every row that is a document's paragraph: its words in bold or italics."""


@dataclass(frozen=True)
class Row:
    """One row of a file, before a schema gives its columns a meaning."""

    place: str
    """Where the row is, for messages: `valid.csv, row 41`."""
    cells: Mapping[str, object]
    """Values under the user's own headers or keys."""
    has_header: bool = False
    """True in spreadsheets, where every row has every column and an empty cell holds nothing."""
    tags: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class BadRow:
    """A row that cannot be a record, for a fault of its own. A fault of the whole file is an `InputError`."""

    place: str
    cells: Mapping[str, object]
    """As much of it as could be read."""
    message: str
    """The place, the cause and the cure."""

    @property
    def reason(self) -> str:
        """The message without the place."""
        return self.message.removeprefix(self.place).lstrip(":, ")


def refusing_bad(rows: Iterable[Good | BadRow]) -> Iterator[Good]:
    """The rows up to the first bad one, and then one error that names it and the bad ones after it."""
    messages: list[str] = []
    try:
        for row in rows:
            if not isinstance(row, BadRow):
                if not messages:
                    yield row
            elif len(messages) < MAX_NAMED_ROWS:
                messages.append(row.message)
            else:
                messages.append(f"{row.place}: this row is bad too, and the rest were not read; mend those above first")
                break
    except InputError as error:
        if not messages:
            raise
        messages.append(str(error))
    if messages:
        raise InputError("\n".join(messages))
