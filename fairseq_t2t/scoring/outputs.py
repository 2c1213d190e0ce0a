"""Reading a system's outputs, and finding the one for each item."""

import logging
from collections import Counter
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.fields import as_text, by_name, compose
from fairseq_t2t.records.layouts import GENERATED, in_series
from fairseq_t2t.records.readers.formats import read_rows
from fairseq_t2t.records.readers.row import Row, refusing_bad
from fairseq_t2t.records.record import Fields
from fairseq_t2t.scoring.references import References, Texts, is_table, read_texts, without_spare_lines

logger = logging.getLogger(__name__)

_COLUMNS = (GENERATED, "output")  # Ours, and the E2E challenge's.


def read_hypotheses(given: Texts, references: References, name: str) -> tuple[str, list[str]]:
    """A name for the outputs, and one hypothesis for each item, from one output for each row or for each item."""
    rows: list[Row] = []
    if isinstance(given, str | PathLike) and is_table(Path(given), _COLUMNS):
        name, rows = str(given), list(refusing_bad(read_rows(Path(given), _COLUMNS, GENERATED)))
        texts = _column(rows)
    else:
        name, texts = read_texts(given, name)
    row_count, item_count = len(references.texts), len(references.items)
    texts = without_spare_lines(texts, row_count if len(texts) >= row_count else item_count)
    if len(texts) not in (row_count, item_count):
        raise InputError(
            f"{name}: {len(texts):,} outputs, but {references.name} has {row_count:,} rows and {item_count:,} items; "
            "give one output for each row or for each item, with an empty line for an empty output"
        )
    by_row = len(texts) == row_count
    if rows:
        described = range(row_count) if by_row else [item[0] for item in references.items]
        texts = [texts[index] for index in _order(rows[: len(texts)], references, described)]
    if not by_row:
        return name, texts
    if varied := sum(len({texts[row].strip() for row in item}) > 1 for item in references.items):
        message = "%s: %d of the %d items have different outputs in their rows; each item's first is scored"
        logger.warning(message, name, varied, item_count)
    return name, [texts[item[0]] for item in references.items]


def _column(rows: Sequence[Row]) -> list[str]:
    names = by_name(rows[0].cells, rows[0].place)
    # If its input had a `generated` column, `generate` wrote `generated_2` after it.
    ours = in_series(names, GENERATED)
    column = ours[-1] if ours else "output"
    if len(ours) > 1:
        logger.warning('%s: scoring the column "%s", the last of %s', rows[0].place, column, ", ".join(ours))
    texts = []
    for row in rows:
        cells = by_name(row.cells, row.place)
        if column not in cells:
            raise InputError(
                f'{row.place}: there is no "{column if ours else "generated"}" column; give the outputs that name '
                '(or "output"), or save them one a line in a .txt file'
            )
        texts.append(compose(as_text(cells[column], column, row.place)))
    return texts


def _order(rows: Sequence[Row], references: References, described: Sequence[int]) -> Sequence[int]:
    """Which output row goes with each described reference row. A table that repeats its inputs may have been sorted."""
    found = _inputs(rows, references)
    if found is None:
        return range(len(rows))
    wanted = [references.records[row].fields for row in described]
    if surplus := Counter(found) - Counter(wanted):
        logger.warning(
            "%s: the input here does not match %s (%d rows do not), so outputs are paired with references by position",
            next(row.place for row, fields in zip(rows, found, strict=True) if fields in surplus),
            references.name,
            surplus.total(),
        )
        return range(len(rows))
    waiting: dict[Fields, list[int]] = {}
    for index in reversed(range(len(rows))):
        waiting.setdefault(found[index], []).append(index)
    return [waiting[fields].pop() for fields in wanted]


def _inputs(rows: Sequence[Row], references: References) -> list[Fields] | None:
    """The record that each output row describes, if the rows can be read as the references were."""
    if references.schema is None:
        return None
    columns = {name for record in references.records for name in by_name(record.cells, record.place)}
    try:
        named = (by_name(row.cells, row.place) for row in rows)
        return [references.schema.parse({k: v for k, v in cells.items() if k in columns}, "").fields for cells in named]
    except InputError:
        return None
