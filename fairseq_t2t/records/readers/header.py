"""Which of a table's first rows is its header. A sample is those rows, without the empty ones."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from fairseq_t2t.records.fields import field_name
from fairseq_t2t.records.warnings import warn_once

Sample = Sequence[Sequence[str]]

SAMPLE_ROWS = 50
_MOST_TITLES = 10
_NUMERIC = re.compile(r"\W{0,4}\d[\d\W]{0,40}[^\W\d]{0,3}\W{0,2}")  # An amount, a measure, a date or a time.


def is_filled(cells: Sequence[str]) -> bool:
    return any(map(str.strip, cells))


def is_padded(cells: Sequence[str]) -> bool:
    """Whether a space follows every separator, as in a sentence."""
    return len(cells) > 1 and not cells[0].startswith(" ") and all(cell.startswith(" ") for cell in cells[1:])


def count_named(cells: Sequence[str], expected: Collection[str]) -> int:
    """How many of the expected columns the row names."""
    return len({name for cell in cells if len(cell) < 200 and (name := field_name(cell)) and name in expected})


def report_title(source: str, header_number: int) -> None:
    warn_once(f"{source}: row {header_number} is taken as the header, and what is above it as a title")


def find_header(sample: Sample, expected: Collection[str]) -> int:
    """Rows above the header are titles, or the names of groups of columns."""
    index = _by_names(sample, expected)
    if index is None:
        index = _by_width(sample)
    below = range(index, min(len(sample), index + _MOST_TITLES))
    lower = next((lower for lower in below if names_every_column(sample[lower:])), index)
    if lower == index or count_named(sample[lower], expected) < count_named(sample[index], expected):
        return index
    return lower if words_over_numbers(sample[lower:]) or echoes(sample[lower], sample[lower - 1]) else index


def _by_names(sample: Sample, expected: Collection[str]) -> int | None:
    """One expected name may be a value, so it counts only if no row above could be the header."""
    counts = [count_named(cells, expected) for cells in sample]
    if (most := max(counts[:_MOST_TITLES])) > 1:
        return counts.index(most)
    if not any(counts):
        return None
    index, widths = next(index for index, count in enumerate(counts) if count), _widths(sample)
    wide = (above for above in range(index) if widths[above] >= max(widths[index], 2))
    return None if any(names_every_column(sample[above:]) for above in wide) else index


def _by_width(sample: Sample) -> int:
    widths = _widths(sample)
    index = next((index for index, width in enumerate(widths) if width > 1), 0)
    # A single column whose values hold unquoted commas also starts with narrow rows.
    below = widths[index + 1 :]
    is_table = below and 2 * sum(width > 1 for width in below) >= len(below)
    return index if is_table and not is_padded(sample[index]) else 0


def _widths(sample: Sample) -> list[int]:
    filled = list(map(filled_columns, sample))
    margin = min(columns[0] for columns in filled)
    return [columns[-1] + 1 - margin for columns in filled]


def filled_columns(cells: Sequence[str]) -> list[int]:
    return [column for column, cell in enumerate(cells) if cell.strip()]


def used_columns(rows: Sample, share: float = 0.5) -> set[int]:
    """The columns that more than this share of the rows fill."""
    counts = Counter(column for cells in rows for column in filled_columns(cells))
    return {column for column, count in counts.items() if count > share * len(rows)}


def names_every_column(rows: Sample) -> bool:
    """Whether the first row has a cell of its own above each column that the others use."""
    filled = filled_columns(rows[0])
    return len({rows[0][column].strip() for column in filled}) == len(filled) and used_columns(rows[1:]) <= set(filled)


def words_over_numbers(rows: Sample) -> list[int]:
    """If the first row holds no number, those of its filled columns that hold numbers in the others."""

    def holds_numbers(column: int) -> bool:
        filled = [cell.strip() for cells in rows[1:] for cell in cells[column : column + 1] if cell.strip()]
        numbers = sum(bool(_NUMERIC.fullmatch(cell)) for cell in filled)
        return 2 * numbers > len(filled) and numbers >= min(2, len(rows) - 1)

    if any(_NUMERIC.fullmatch(cell.strip()) for cell in rows[0]):
        return []
    words = [column for column in filled_columns(rows[0]) if sum(map(str.isdigit, rows[0][column])) < 2]  # Not codes.
    return list(filter(holds_numbers, words))


def echoes(cells: Sequence[str], above: Sequence[str]) -> bool:
    """Whether a cell repeats the name above it, as one that is merged over two rows does."""
    return any(name.strip() and field_name(cell) == field_name(name) for cell, name in zip(cells, above, strict=False))
