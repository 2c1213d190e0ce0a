"""One self-contained HTML page for a file's results."""

import json
from collections.abc import Iterable
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from fairseq_t2t.errors import InputError

if TYPE_CHECKING:
    from fairseq_t2t.api import Generation

MAX_ROWS = 20_000


def render(results: Iterable["Generation"], title: str) -> str:
    """Rows that fail the fact check come first. Users' text goes in as JSON, and the page sets it only as text."""
    rows = []
    for number, result in enumerate(results):
        if number == MAX_ROWS:
            raise InputError(f"{result.record.place}: a report holds at most {MAX_ROWS:,} rows; split the file")
        rows.append(_row(result))
    rows.sort(key=lambda row: ("false", "unchecked", "true").index(row["facts"]["verdict"]))
    data = json.dumps({"title": title, "rows": rows}, separators=(",", ":")).replace("<", "\\u003c")
    return files(__package__).joinpath("page.html").read_text(encoding="utf-8").replace("__DATA__", data)


def _row(result: "Generation") -> dict[str, Any]:
    """Spans count code points. Attention is one letter for each cell, from A (none) to Z (all)."""
    numbers = {source: i for i, source in enumerate(result.sources)}
    return {
        "place": result.record.place.rpartition(", ")[2],
        "fields": result.record.fields,
        "sources": [[source.field_number, *source.span] for source in result.sources],
        "text": result.text,
        "words": [
            [*word.span, numbers[word.source], round(word.probability, 2), round(word.copy_probability, 2), word.copied]
            for word in result.words
        ],
        "attention": ["".join(chr(65 + round(25 * weight)) for weight in word.attention) for word in result.words],
        "facts": result.facts.as_dict(),
        "faults": result.facts.describe(),
    }
