"""One self-contained HTML page for a file's results."""

import json
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

from fairseq_t2t.decoding.api import Generation
from fairseq_t2t.decoding.explaining import Word
from fairseq_t2t.records.groups import group_numbers
from fairseq_t2t.records.readers.row import BadRow
from fairseq_t2t.scoring.facts import FactReport

MAX_ROWS = 20_000


def render(results: Iterable[Generation | BadRow], title: str) -> str:
    """Rows that fail the fact check come first. Users' text goes in as JSON, and the page sets it only as text."""
    rows = [_bad_row(result) if isinstance(result, BadRow) else _row(result) for result in results]
    rows.sort(key=lambda row: ("false", "unchecked", "true").index(row["facts"]["verdict"]))
    data = json.dumps({"title": title, "rows": rows}, separators=(",", ":")).replace("<", "\\u003c")
    return files(__package__).joinpath("page.html").read_text(encoding="utf-8").replace("__DATA__", data)


def _bad_row(row: BadRow) -> dict[str, Any]:
    return {
        "place": row.place.rpartition(", ")[2],
        "fields": [[name, str(value)] for name, value in row.cells.items() if value not in (None, "")],
        "groups": [],
        "sources": [],
        "text": "",
        "words": [],
        "attention": [],
        "facts": FactReport.of_bad_row(row.reason).as_dict(),
        "faults": row.reason,
    }


def _row(result: Generation) -> dict[str, Any]:
    """Spans count code points. Attention is one letter for each cell, from A (none) to Z (all)."""
    numbers = {source: i for i, source in enumerate(result.sources)}
    return {
        "place": result.record.place.rpartition(", ")[2],
        "fields": result.record.fields,
        "groups": group_numbers(result.record.fields),
        "sources": [[source.field_number, *source.span] for source in result.sources],
        "text": result.text,
        "words": [
            [
                *word.span,
                numbers[word.source],
                round(word.probability, 2),
                round(word.copy_probability, 2),
                _origin(word),
            ]
            for word in result.words
        ],
        "attention": ["".join(chr(65 + round(25 * weight)) for weight in word.attention) for word in result.words],
        "facts": result.facts.as_dict(),
        "faults": result.facts.describe(),
    }


def _origin(word: Word) -> str:
    return "copied" if word.copied else "aligned" if word.aligned else ""
