"""Which column of a table holds the texts, when none is called `text`."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.record import Record
from fairseq_t2t.scoring.facts.words import split_words

_FEWEST_WORDS = 4  # in a text, on average


def find_text_column(rows: Sequence[Record], place: Path) -> str:
    """The one column of prose or, of several, the one that repeats far more of the other cells than the rest do."""
    cells: dict[str, list[str]] = defaultdict(list)
    for name, value in (field for row in rows for field in row.fields):
        cells[name].append(value)
    prose = [name for name, values in cells.items() if _is_prose(values, len(rows))]
    if not prose:
        names = ", ".join(f'"{name}"' for name in list(cells)[:20])
        raise InputError(
            f'{place}: no column looks like texts, of {names}; add a "text" column with a text for each row, or name '
            "the column with --target-field"
        )
    repeated = Counter({name: sum(_cells_in(row, name) for row in rows) for name in prose})
    (first, most), *others = repeated.most_common()
    if others and most <= max(2 * others[0][1], len(rows) / 2):
        names = " or ".join(f'"{name}"' for name, _ in repeated.most_common(8))
        raise InputError(f"{place}: the texts could be in {names}; name the column with --target-field")
    return first


def _is_prose(values: Sequence[str], rows: int) -> bool:
    words = [sum(word[0].isalpha() for word in split_words(value)) for value in values if "://" not in value[:10]]
    return sum(words) >= _FEWEST_WORDS * len(values) and len(set(values)) > rows / 4


def _cells_in(row: Record, column: str) -> int:
    text = dict(row.fields).get(column, "").casefold()
    return sum(name != column and len(value) > 1 and value.casefold() in text for name, value in row.fields)
